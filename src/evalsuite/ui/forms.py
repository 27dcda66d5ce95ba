"""A suite as a form. The parts whose schema a name picks are here, and the rest follows from the schemas alone."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from evalsuite.config import keys
from evalsuite.config.acting_keys import ENVIRONMENT
from evalsuite.config.slo_reader import USUAL_METRICS, slo_schema
from evalsuite.documents.node import Node
from evalsuite.editing.record_grids import is_a_sample
from evalsuite.editing.typed import text_of
from evalsuite.i18n import translated
from evalsuite.problems import BadValue
from evalsuite.ui.fields import Action, Choice, Field, Fields
from evalsuite.ui.offers import Offer, Offers
from evalsuite.ui.slots import Slot
from evalsuite.values.kinds import Schema, named

_SCHEMAS = {
    "scorer": keys.SCORER,
    "judge_model": keys.MODEL,
    "user_model": keys.MODEL,
    "embedding_model": keys.EMBEDDING_MODEL,
    "environment": ENVIRONMENT,
    "judges": named(keys.BUILT_IN_JUDGE),
    "baseline": keys.BASELINE,
}


def _choices(offers: dict[str, Offer]) -> list[Choice]:
    def example(name: str, offer: Offer) -> str:
        return name if offer.example == {} else f"{name}: {text_of(offer.example)}"

    return [Choice(name, translated(offer.summary), example(name, offer)) for name, offer in offers.items()]


def _bring_forward(options: list[Field]) -> None:
    """The first options are the usual ones, unless they have a default."""
    for option in options[:2]:
        option.is_prominent |= not (option.default or option.children)


class Form:
    def __init__(self, root: Node, offers: Offers) -> None:
        """The root is a mapping, or empty."""
        self._fields, self._offers, whole = Fields(), offers, Slot.whole(root)
        known = keys.SUITE["properties"]
        self.parts = [self._part(whole.entry(key), key, schema) for key, schema in known.items()]
        for key in (key for key in root.value or () if key not in known):
            stray = replace(self._fields.of(whole.entry(key), key, {}), line=root[key].line)
            self.parts.append(self._fields.removable(stray, partial(whole.without, key)))

    def after(self, field: str, action: Action, text: str) -> Any:
        """The suite's content."""
        if (act := self._fields.actions.get((field, action))) is None:
            raise BadValue("cannot-edit")
        return act(text)

    def field_at(self, line: int, message: str) -> str:
        """Several fields may share a line. A problem goes to the one that it names, or else to the outermost."""
        there = [one for part in self.parts for one in part.within() if one.line == line]
        quoted = set(re.findall(r'[`"]([^`"]+)[`"]', message))
        named_ones = [one for one in there if not one.children and {one.label, one.text} & quoted]
        missing = [child for one in there for child in one.children if child.label in quoted and not child.line]
        filled = [one for one in there if not one.children]
        return next((one.id for one in (*named_ones, *missing, *(filled if len(filled) == 1 else there))), "")

    def _part(self, slot: Slot, key: str, schema: Schema) -> Field:
        match key:
            case "target":
                return self._target(slot, schema)
            case "samples":
                return self._sources(slot, schema)
            case "checks" | "never":
                return self._checks(slot, key, schema, self._offers.checks if key == "checks" else self._offers.never)
            case "metrics" if slot.value is None or isinstance(slot.value, dict):
                return self._metrics(slot, schema)
            case "slos" if slot.value is None or isinstance(slot.value, dict):
                made = self._fields.named(slot, key, schema, slo_schema)
                return replace(made, choices=list(map(Choice, USUAL_METRICS)))
        return self._fields.of(slot, key, schema | _SCHEMAS.get(key, {}))

    def _target(self, slot: Slot, schema: Schema) -> Field:
        offers, value = self._offers.targets, slot.value
        written = [value] if isinstance(value, str) else list(value) if isinstance(value, dict) else []
        # `model` may stand beside another kind.
        name = next((name for name in sorted(written, key="model".__eq__) if name in offers), "")
        if value is not None and not name:
            return self._fields.as_yaml(slot, "target", schema)
        made = self._fields.plain(slot, "target", "kind", schema)
        made.text, made.choices = name, _choices(offers)
        self._fields.actions[slot.id, "set"] = lambda kind: slot.put(
            {kind: None} if kind in offers and offers[kind].schema["properties"] else kind or None
        )
        if name:
            options = replace(slot, node=slot.node.holding({})) if isinstance(value, str) else slot
            options = replace(options, id=f"{slot.id}:{name}")
            made.children = self._fields.group(options, name, offers[name].schema, staying=name).children
            _bring_forward(made.children)
            for option in (one for child in made.children for one in child.children if one.label == "output"):
                option.is_prominent = True  # without it, a whole reply counts as the answer
        return made

    def _sources(self, slot: Slot, schema: Schema) -> Field:
        """Samples that are written in the suite are edited in the grid."""
        made = replace(self._fields.plain(slot, "samples", "list", schema), takes_names=True)
        for item in (item for item in slot.items() if not is_a_sample(item.value)):
            entry = item.spelt_out("file")
            child = self._fields.group(entry, text_of(entry.value.get("file")), keys.FILE_ENTRY, staying="file")
            made.children.append(self._fields.removable(child, partial(item.put, None)))
        self._fields.actions[slot.id, "add"] = lambda name: slot.with_item(name.strip())
        return made

    def _checks(self, slot: Slot, key: str, schema: Schema, offers: dict[str, Offer]) -> Field:
        made = replace(self._fields.plain(slot, key, "list", schema), choices=_choices(offers))
        for item in slot.items():
            made.children.append(self._fields.removable(self._check(item, key, offers), partial(item.put, None)))
        self._fields.actions[slot.id, "add"] = slot.with_item
        return made

    def _metrics(self, slot: Slot, schema: Schema) -> Field:
        """A new one is named after its kind."""
        offers, names = self._offers.metrics, list(slot.value or ())
        made = replace(self._fields.plain(slot, "metrics", "list", schema), choices=_choices(offers))
        for name in names:
            child = replace(self._check(slot.entry(name), "metrics", offers), label=name, check=name)
            made.children.append(self._fields.removable(child, partial(slot.without, name)))

        def add(kind: str) -> Any:
            return slot.entry(f"{kind}_{len(names) + 1}" if kind in names else kind).put(kind)

        self._fields.actions[slot.id, "add"] = add
        return made

    def _check(self, item: Slot, key: str, offers: dict[str, Offer]) -> Field:
        names = list(item.value) if isinstance(item.value, dict) else [text_of(item.value)]
        offer = offers.get(name := names[0]) if len(names) == 1 else None
        if offer is None or not (offer.main or isinstance(item.node[name].value, dict | None)):
            return self._fields.as_yaml(item, ", ".join(names), {})
        options = item.options_of(name).spelt_out(offer.main)
        made = self._fields.group(options, name, offer.schema)
        _bring_forward([child for child in made.children if child.label not in keys.COMMON_OPTIONS])
        own = options.node["name"].value or options.node[offer.judge_option or "name"].value
        check = f"never.{name}" if key == "never" else text_of(own or name)
        return replace(made, line=item.node.line, help=translated(offer.summary), check=check)
