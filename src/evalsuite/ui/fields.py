"""The fields of a form, made from a schema and the value that is written for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from evalsuite.editing.typed import text_of, typed_over
from evalsuite.editing.yaml_edits import content_of
from evalsuite.editing.yaml_values import as_lines
from evalsuite.i18n import translated
from evalsuite.problems import BadValue
from evalsuite.ui.slots import Slot
from evalsuite.values.kinds import Schema

Action = Literal["set", "add", "remove"]
Control = Literal["text", "lines", "choice", "yaml", "group", "list", "kind"]
_LISTS = ("texts", "terms", "words")
_TAKE_STRUCTURES = (None, "filled", "mapping", "hook")


@dataclass(frozen=True)
class Choice:
    value: str
    help: str = ""
    example: str = ""


@dataclass
class Field:
    id: str
    label: str
    control: Control
    line: int
    """0 where the suite has nothing for it."""
    text: str = ""
    help: str = ""
    example: str = ""
    default: str = ""
    is_prominent: bool = False
    """Whether it is shown even while it is empty."""
    choices: list[Choice] = field(default_factory=list)
    takes_names: bool = False
    """Whether a list's new item has a name that is typed, for which the choices are only hints."""
    can_be_removed: bool = False
    check: str = ""
    """Its name in results."""
    children: list["Field"] = field(default_factory=list)

    def within(self) -> Iterator["Field"]:
        yield self
        for child in self.children:
            yield from child.within()


def _is_flat(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _shown(value: Any, between: str) -> str:
    return between.join(map(text_of, value)) if isinstance(value, list) and between else text_of(value)


class Fields:
    """Making a field also notes what editing it does. Each action takes the typed text, and gives the whole suite."""

    def __init__(self) -> None:
        self.actions: dict[tuple[str, Action], Callable[[str], Any]] = {}

    def plain(self, slot: Slot, label: str, control: Control, schema: Schema) -> Field:
        between = "\n" if control == "lines" else ""
        return Field(
            slot.id,
            label,
            control,
            0 if slot.value is None else slot.node.line,
            help=translated(schema.get("description", "")),
            example=_shown(schema.get("examples", [None])[0], between),
            default=_shown(schema.get("default"), between),
        )

    def of(self, slot: Slot, label: str, schema: Schema) -> Field:
        value, kind, types = slot.value, schema.get("x-kind"), schema.get("type", "")
        if "properties" in schema and (
            value is None or isinstance(value, dict) or ("x-just" in schema and _is_flat(value))
        ):
            return self.group(slot.spelt_out(schema.get("x-just")), label, schema)
        if (types == "object" or kind == "mapping") and (value is None or isinstance(value, dict)):
            others = schema.get("additionalProperties")
            return self.named(slot, label, schema, lambda _: others if isinstance(others, dict) else {})
        if "properties" in schema.get("items", ()) and (value is None or isinstance(value, list)):
            return self._sections(slot, label, schema)
        is_a_list = kind in _LISTS or (types == "array" and "x-kind" in schema.get("items", ()))
        if is_a_list and all(_is_flat(item.value) and "\n" not in text_of(item.value) for item in slot.node.items()):
            return self._lines(slot, label, schema)
        if not _is_flat(value) or (types == "array" and value is None):
            return self.as_yaml(slot, label, schema)
        choices = ["true", "false"] if kind == "boolean" else list(map(text_of, schema.get("enum", ())))
        made = self.plain(slot, label, "choice" if choices else "text", schema)
        made.text, made.choices = text_of(value), list(map(Choice, choices))

        def put(text: str) -> Any:
            text = text if "\n" in text.strip() else text.strip()
            return slot.put(typed_over(value, text, may_be_json=kind in _TAKE_STRUCTURES))

        self.actions[slot.id, "set"] = put
        return made

    def _lines(self, slot: Slot, label: str, schema: Schema) -> Field:
        made = self.plain(slot, label, "lines", schema)
        made.text = _shown(slot.value, "\n")
        old = {text_of(item.value): item.value for item in slot.node.items()}

        def put(text: str) -> Any:
            items = [old.get(line, typed_over(None, line)) for line in map(str.strip, text.split("\n")) if line]
            is_lone = len(items) == 1 and not isinstance(slot.value, list) and schema.get("type") != "array"
            return slot.put(items[0] if is_lone else items or None)

        self.actions[slot.id, "set"] = put
        return made

    def as_yaml(self, slot: Slot, label: str, schema: Schema) -> Field:
        """For a structure that no schema describes."""
        made = self.plain(slot, label, "yaml", schema)
        made.text = "" if slot.value is None else "\n".join(as_lines(slot.value))
        self.actions[slot.id, "set"] = lambda text: slot.put(content_of(text).value)
        return made

    def group(self, slot: Slot, label: str, schema: Schema, staying: str = "") -> Field:
        made, known = self.plain(slot, label, "group", schema), schema["properties"]
        made.line = made.line if slot.value else 0
        for key in dict.fromkeys([*known, *(slot.value or ())]):
            made.children.append(child := self.of(slot.entry(key, stays=key == staying), key, known.get(key, {})))
            child.is_prominent = key in schema.get("required", ())
            if key not in known:
                child.line = slot.node[key].line
                self.removable(child, partial(slot.without, key))
        return made

    def named(self, slot: Slot, label: str, schema: Schema, schema_of: Callable[[str], Schema]) -> Field:
        made = self.plain(slot, label, "list", schema)
        made.takes_names = True
        for key in slot.value or ():
            child = self.of(slot.entry(key, stays=True), key, schema_of(key))
            child.line = slot.node[key].line
            made.children.append(self.removable(child, partial(slot.without, key)))

        def add(name: str) -> Any:
            if not name.strip() or name.strip() in (slot.value or ()):
                raise BadValue("cannot-edit.name")
            return slot.entry(name.strip(), stays=True).put(None)

        self.actions[slot.id, "add"] = add
        return made

    def _sections(self, slot: Slot, label: str, schema: Schema) -> Field:
        made, first = self.plain(slot, label, "list", schema), next(iter(schema["items"]["properties"]))
        made.takes_names = True
        for item in slot.items():
            child = self.of(item, text_of(item.node[first].value), schema["items"])
            made.children.append(self.removable(child, partial(item.put, None)))
        self.actions[slot.id, "add"] = lambda name: slot.with_item({first: name.strip()})
        return made

    def removable(self, made: Field, remove: Callable[[], Any]) -> Field:
        self.actions[made.id, "remove"], made.can_be_removed = lambda _: remove(), True
        return made
