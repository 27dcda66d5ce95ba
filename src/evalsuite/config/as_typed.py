"""A part's schema as an editor needs it.

The loader validates a value once its reader has converted it, and its templates and variables are filled in. An editor
sees what was typed, so it must allow for those.
"""

from typing import Any

from evalsuite.i18n import translated
from evalsuite.values import spellings
from evalsuite.values.kinds import Schema
from evalsuite.values.quoting import as_text

TEMPLATE = {"type": "string", "pattern": spellings.TEMPLATE}
VARIABLE = {"type": "string", "pattern": spellings.VARIABLE}
_HELP = ("description", "examples", "default")


def either(*forms: Schema) -> Schema:
    return {"anyOf": list(forms)}


def help_in(schema: Schema) -> Schema:
    return {key: schema[key] for key in _HELP if key in schema}


def _or(schema: Schema, *others: Schema) -> Schema:
    return {**help_in(schema), **either({key: part for key, part in schema.items() if key not in _HELP}, *others)}


def or_null(schema: Schema) -> Schema:
    return _or(schema, {"type": "null"})


def or_blank(schema: Schema) -> Schema:
    return _or(schema, {"type": ["null", "string"], "pattern": spellings.BLANK})


def as_typed(schema: Schema, filled_in_later: Schema | None = None) -> Schema:
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {key: as_typed(part, filled_in_later) for key, part in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = as_typed(schema[key], filled_in_later)
    if too_low := _texts_below_the_least(schema):
        schema["not"] = {"type": "string", "pattern": too_low}
    others = (
        [{"type": "string", "pattern": f"^(?:{spellings.any_case(map(as_text, schema['enum']))})$"}]
        if "enum" in schema
        else []
    )
    takes_any_text = "string" in schema.get("type", "string") and schema.get("pattern") in (None, spellings.FILLED)
    is_one_value = filled_in_later is TEMPLATE or not {"x-kind", "x-just", "enum"}.isdisjoint(schema)
    if filled_in_later and is_one_value and (others or not takes_any_text):
        others.append(filled_in_later)
    return _or(schema, *others) if others else schema


def _texts_below_the_least(schema: Schema) -> str:
    """`minimum` does not apply to a number that is written as text, such as 0% or 0s."""
    if schema.get("exclusiveMinimum") == 0 or schema.get("minimum") == 1:
        return f"{spellings.NEGATIVE}|{spellings.ZERO}"
    return spellings.NEGATIVE if schema.get("minimum") == 0 and schema.get("pattern") == spellings.INTEGER else ""


def with_help_translated(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(with_help_translated, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: translated(part) if key == "description" and isinstance(part, str) else with_help_translated(part)
        for key, part in schema.items()
    }
