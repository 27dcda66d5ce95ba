"""Reads a value by its JSON Schema: converts what people type, validates, and reports in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalsuite.documents.node import Node
from evalsuite.documents.typing_slips import FULL_WIDTH_COLON
from evalsuite.i18n import say, translated
from evalsuite.problems import BadValue, Problem, Problems, mistake, nearest, suggest
from evalsuite.templating.templates import Template, is_template
from evalsuite.values.kinds import READERS, Schema, describe
from evalsuite.values.quoting import as_text, is_blank

KeyPath = tuple[str | int, ...]
Fault = tuple[KeyPath, Problem]

_CONSTRAINTS = {"enum", "minimum", "maximum", "exclusiveMinimum", "minItems", "maxItems", "allOf"}
_CONSTRAINTS |= {"properties", "additionalProperties"}


def _convert(value: Any, schema: Schema, path: KeyPath, faults: list[Fault]) -> Any:
    if kind := schema.get("x-kind"):
        try:
            return READERS[kind](value)
        except BadValue as error:
            faults.append((path if error.item is None else (*path, error.item), error.problem))
    elif "enum" in schema:
        return next((word for word in schema["enum"] if as_text(word).lower() == as_text(value).lower()), value)
    elif isinstance(value, str) and "x-just" in schema:
        return _convert({schema["x-just"]: value}, schema, path, faults)
    elif isinstance(value, dict) and "object" in schema.get("type", ""):
        known, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {key: _convert(item, known.get(key, others), (*path, key), faults) for key, item in value.items()}
    elif isinstance(value, list) and "items" in schema:
        return [_convert(item, schema["items"], (*path, index), faults) for index, item in enumerate(value)]
    return value


def _validate(value: Any, schema: Schema, homes: Mapping[str, str]) -> Iterator[Fault]:
    from jsonschema import Draft7Validator

    # The pattern of a kind says what its reader takes, and the reader has had its say in better words.
    errors = [error for error in Draft7Validator(schema).iter_errors(value) if not _is_a_spelling(error)]
    # A rule between keys may be broken only because one of them is misspelt.
    is_misspelt = any(error.validator == "additionalProperties" for error in errors)
    for error in (error for error in errors if not (is_misspelt and error.validator == "not")):
        path, found, rule = tuple(error.absolute_path), error.instance, error.validator_value
        name = next((f"`{key}`" for key in reversed(path) if isinstance(key, str)), say("word.this"))
        example = say("fix.example", example=_example(error.schema)) if "examples" in error.schema else ""
        known = error.schema.get("properties", {})
        match error.validator:
            case "not" if "x-problem" in error.schema:
                yield path, mistake(error.schema["x-problem"])
            case "additionalProperties":
                for key in found:
                    if key not in known:
                        yield (*path, key), unknown_key(key, found[key], known, homes)
            case "required":
                misspelt = {nearest(key, known) for key in found if key not in known}
                for key in rule:
                    if key not in found and key not in misspelt:
                        about = translated(known[key].get("description", ""))
                        yield path, mistake("missing-key", key=key, about=about, example=_example(known[key]))
            case "enum":
                fix = suggest(as_text(found), map(as_text, rule))
                yield path, mistake("not-a-choice", fix=fix, name=name, found=describe(found))
            case "type":
                types = [rule] if isinstance(rule, str) else rule
                wanted = say("word.or").join(
                    say(f"value.{one}") for one in types if one in ("object", "array", "string")
                ) or say("word.or").join(f"`{one}`" for one in types)
                if isinstance(found, dict) and "array" in rule:
                    example = say("wrong-type.dashes")
                yield (
                    path,
                    mistake(
                        "wrong-type", fix=shape_fix(found, example), name=name, wanted=wanted, found=describe(found)
                    ),
                )
            case "minimum" | "maximum" | "exclusiveMinimum":
                yield (
                    path,
                    mistake(f"out-of-range.{error.validator.lower()}", name=name, limit=rule, found=as_text(found)),
                )
            case "minItems" | "maxItems" | "minProperties" | "maxProperties":
                yield path, mistake("wrong-length", fix=example, name=name)
            case _:
                yield (
                    path,
                    mistake(
                        "breaks-rule",
                        fix=example,
                        name=name,
                        found=describe(found),
                        rule=f"{error.validator}: {as_text(rule)}",
                    ),
                )


def _is_a_spelling(error: Any) -> bool:
    return error.validator == "pattern" and "x-kind" in error.schema


def _example(schema: Schema) -> str:
    return as_text(schema.get("examples", ["..."])[0])


def shape_fix(found: Any, otherwise: str) -> str:
    if isinstance(found, str) and FULL_WIDTH_COLON.match(found):
        return say("fix.full-width-colon")
    if (
        isinstance(found, str)
        and (head := found.partition(":"))[1]
        and head[0].isidentifier()
        and not head[2].startswith("//")
    ):
        return say("fix.space-after-colon")
    return otherwise


def unknown_key(key: str, value: Any, known: Mapping[str, Any], homes: Mapping[str, str]) -> Problem:
    """`homes` has the catalogue's key for where each known key belongs."""
    if key in homes:
        return mistake("misplaced-key", fix=say(homes[key], key=key), key=key)
    if key != key.strip("\u3000\u00a0“”"):
        fix = say("unknown-key.odd-characters")
    elif is_blank(value) and not nearest(key, known):
        fix = say("unknown-key.comma")
    else:
        fix = suggest(key, known, "" if known else say("unknown-key.none-allowed"))
    return mistake("unknown-key", fix=shape_fix(key, fix), key=key)


def spelt_out(node: Node, schema: Schema) -> Node:
    """`name: text` for a section that was written as just that text."""
    return node.holding({schema["x-just"]: node}) if isinstance(node.value, str) and "x-just" in schema else node


def conform(
    node: Node, schema: Schema, problems: Problems, homes: Mapping[str, str] | None = None, templates: bool = False
) -> Any:
    """The converted value. A mapping comes back without its faulty keys; anything else that is faulty is None.

    With `templates`, keys that hold one are left out too: they can be read only once they are filled in.
    """
    node, faults = spelt_out(node, schema), list[Fault]()
    value = _convert(node.value, schema, (), faults)
    unreadable = [path for path, _ in faults]
    for fault in _validate(value, schema, homes or {}):
        if not any(fault[0][: len(path)] == path for path in unreadable):
            faults.append(fault)
    later = {key for key in schema["properties"] if is_template(node[key].value)} if templates else set()
    faults = [fault for fault in faults if not (fault[0] and fault[0][0] in later)]
    problems.extend(problem.at(node.below(path).place) for path, problem in dict.fromkeys(faults))
    if isinstance(value, dict):
        left_out = later | {path[0] for path, _ in faults if path}
        return {key: item for key, item in value.items() if key not in left_out}
    return None if faults else value


def read_value(value: Any, schema: Schema) -> Any:
    """One value that a template gave. Raises BadValue."""
    faults: list[Fault] = []
    value = _convert(value, schema, (), faults)
    if not faults and (schema.get("type") == "array" or not _CONSTRAINTS.isdisjoint(schema)):
        faults = list(_validate(value, schema, {}))
    if faults:
        raise BadValue(faults[0][1])
    return value


def read_template(node: Node, problems: Problems, source: Any = None) -> Template | None:
    try:
        return Template(node.value if source is None else source)
    except BadValue as error:
        problems.add_bad_value(error, node.place)
        return None
