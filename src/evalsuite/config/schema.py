"""The JSON Schema of a whole suite: the parts that the loader validates with, joined as the loader picks them."""

import re
from typing import Any

from jsonschema import Draft7Validator

from evalsuite.config import keys
from evalsuite.config.acting_keys import ENVIRONMENT
from evalsuite.config.as_typed import (
    TEMPLATE,
    VARIABLE,
    as_typed,
    either,
    help_in,
    or_blank,
    or_null,
    with_help_translated,
)
from evalsuite.config.check_reader import options_schema
from evalsuite.config.judge_reader import built_in_judges
from evalsuite.config.metric_reader import metric_schema
from evalsuite.config.target_reader import target_schema
from evalsuite.plugins.registry import Entry, Registry
from evalsuite.records.sample import ACTING_FIELDS, FIELDS
from evalsuite.samples import fields
from evalsuite.samples.layout import NESTABLE, NESTED_STATES
from evalsuite.values import kinds, spellings
from evalsuite.values.kinds import Schema, named, section

_NO_MAPPING = {"not": {"type": "object"}}
_NULL = {"type": "null"}
_FILLED = {"type": "string", "pattern": spellings.FILLED}
_AS_IN_A_CELL = either({"type": "string", "pattern": r"[:\[]|^\s*(- |$)"}, {"enum": [None, False, 0, {}]})
_WITH_A_TEMPLATE = either(
    TEMPLATE,
    {"type": "array", "contains": {"$ref": "#/definitions/with-a-template"}},
    {"type": "object", "not": {"additionalProperties": {"not": {"$ref": "#/definitions/with-a-template"}}}},
)
_NESTED = rf"^({'|'.join((*NESTABLE, *NESTED_STATES))})\."


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _one_or_more(item: Schema, **limits: int) -> Schema:
    return either({"type": "array", "items": item, **limits}, item)


def example_of(entry: Entry) -> Any:
    """The shortest way to write this check."""
    options, required = entry.options["properties"], entry.options.get("required", ())
    if entry.main_option and len(required) <= 1 and (required or entry.from_sample):
        return options[entry.main_option]["examples"][0] if required in ((), [entry.main_option]) else {}
    needed = required or [key for key in ("max",) if key in options]
    return {key: options[key]["examples"][0] for key in needed}


def _forms(entry: Entry, common: dict[str, Schema]) -> list[Schema]:
    """Its options as a mapping, and the value of its main option alone."""
    own = {key: _option(option, key != entry.judge_option) for key, option in entry.options["properties"].items()}
    whole: Schema = options_schema(entry) | {"properties": own | common}
    main = entry.main_option
    if not main or set(whole.get("required", ())) - {main}:
        return [whole]
    forbidden = [
        rule["not"]["properties"][main] for rule in whole.get("allOf", ()) if rule["not"]["required"] == [main]
    ]
    return [whole, {"allOf": [own[main], _NO_MAPPING, *({"not": value} for value in forbidden)]}]


def _option(option: Schema, takes_templates: bool) -> Schema:
    return (
        as_typed(option, TEMPLATE)
        if takes_templates
        else {**help_in(option), "allOf": [as_typed(option), {"not": TEMPLATE}]}
    )


def _check(registry: Registry) -> Schema:
    common = {key: _ref(key) for key in keys.COMMON_OPTIONS}
    checks, bare = {}, []
    for name, entry in registry.checks.items():
        forms, description = _forms(entry, common), entry.summary or f"`{name}`"
        if Draft7Validator(options_schema(entry)).is_valid({}):
            bare.append({"const": name, "description": description})
            forms.append(_NULL)
        else:
            forms[1:] = [{"allOf": [*form["allOf"], {"not": _NULL}]} for form in forms[1:]]
        checks[name] = {"description": description, "examples": [example_of(entry)], "anyOf": forms}
    return either(*bare, {**section(checks), "minProperties": 1, "maxProperties": 1})


def _rule(entry: Entry) -> Schema:
    forms, main = _forms(entry, {}), entry.options["properties"][entry.main_option]
    if main.get("x-kind") == "pattern":
        forms.append({"type": "array", "minItems": 1, "items": either(*forms)})
    return {"description": entry.summary, "examples": main["examples"], "anyOf": forms}


def _metric(registry: Registry) -> Schema:
    kinds_of, bare = {}, []
    for name, entry in registry.metrics.items():
        options = as_typed(metric_schema(entry))
        for key in entry.defaults if entry.labels_trials else ():
            options["properties"][key] = {**help_in(options["properties"][key]), "allOf": [_ref("with-a-template")]}
        forms = [options, *([_NO_MAPPING] if entry.main_option else [])]
        if not entry.options.get("required"):
            bare.append({"const": name, "description": entry.summary})
            forms.append(_NULL)
        kinds_of[name] = {"description": entry.summary or f"`{name}`", "examples": [{}], "anyOf": forms}
    return either(*bare, {**section(kinds_of), "minProperties": 1, "maxProperties": 1})


def _in_any_spelling(name: str) -> str:
    """A sample's keys are read as a sheet's headers are."""
    return "^" + spellings.any_case([name]).replace("_", "[ _-]") + "$"


def _sample() -> Schema:
    known = {name: or_blank(as_typed(schema)) for name, schema in fields.SCHEMAS.items()}
    known["checks"] = {**help_in(known["checks"]), **either(_AS_IN_A_CELL, _one_or_more(_ref("check")))}
    turn = section({name: known[name] for name in (*fields.TURN_FIELDS, *fields.RECORDED_TURN_FIELDS)}, "input")
    turns = {
        "type": [*kinds.TEXT["type"], "array", "null"],
        "items": either(turn, {"not": {"type": ["object", "null"]}}),
    }
    known["turns"] = {**help_in(known["turns"]), **either(turns, turn)}
    spelt = {_in_any_spelling(name): _ref(f"sample/properties/{name}") for name in known}
    return {**section(known), "patternProperties": spelt | {_NESTED: {}}}


def _file() -> Schema:
    schema = as_typed(keys.FILE_ENTRY)
    names = either({"enum": [*FIELDS, *ACTING_FIELDS, "thinking"]}, {"pattern": _NESTED})
    origin = either({"not": {"type": ["array", "object"]}}, _ref("with-a-template"))
    schema["properties"]["fields"] |= {"propertyNames": names, "additionalProperties": origin}
    return schema


def _judge(schema: Schema) -> Schema:
    schema = as_typed(schema)
    own = schema["properties"]
    own["fallback"] = {**help_in(own["fallback"]), "allOf": [_ref("check")]}
    own["model"] = {**help_in(own["model"]), **either(_without_required(as_typed(keys.MODEL, VARIABLE)), _NULL)}
    mark = either(kinds.NUMBER, kinds.RATE)  # With labels, it may be one of those.
    return schema | {"if": {"required": ["labels"]}, "else": {"properties": {"min": mark}}}


def _target(registry: Registry) -> Schema:
    forms: list[Schema] = []
    for name, entry in registry.targets.items():
        schema = as_typed(target_schema(entry), VARIABLE)
        if not schema.get("required"):
            forms.append({"const": name, "description": entry.summary})
            # With nothing to set, the name may still have its colon.
            schema["properties"].setdefault(name, {**_NULL, "description": entry.summary or name, "examples": [None]})
            schema["required"] = [name]
        forms.append({"description": entry.summary, **schema})
    return either(*forms)


def _without_required(schema: Any) -> Any:
    """For a part that is merged over another, which may give what it leaves out."""
    if isinstance(schema, list):
        return list(map(_without_required, schema))
    if not isinstance(schema, dict):
        return schema
    as_they_are = ("examples", "default", "not", "items", "properties")
    loosened = {
        key: part if key in as_they_are else _without_required(part)
        for key, part in schema.items()
        if key != "required"
    }
    if "properties" in schema:
        loosened["properties"] = {key: _without_required(or_null(part)) for key, part in schema["properties"].items()}
    return loosened


def _slos(registry: Registry) -> Schema:
    off = either({"const": False}, {"type": "string", "pattern": spellings.one_of(["off", "false"])})
    by_name = {name: either(as_typed(slo), off) for name, slo in keys.OTHER_SLOS.items()}
    has_plugins = not all(entry.labels_trials for entry in registry.metrics.values())
    return {
        **named(either(as_typed(keys.FIGURE_SLO if has_plugins else keys.RATE_SLO), off)),
        "patternProperties": by_name,
    }


def suite_schema(registry: Registry) -> Schema:
    rule = {**section({name: _rule(entry) for name, entry in registry.never.items()}), "minProperties": 1}
    bare_rules = [name for name, entry in registry.never.items() if not entry.options.get("required")]
    built_in = "^(" + "|".join(map(re.escape, built_in_judges().value)) + ")$"
    parts: dict[str, Schema] = {
        "target": {"allOf": [_ref("part-of-a-target")]},
        "targets": named(either(_ref("part-of-a-target"), _NULL)),
        "samples": _one_or_more(either(_ref("sample"), _ref("file"), _FILLED), minItems=1),
        "checks": either({"type": "array", "items": _ref("check")}, {"allOf": [{"type": "string"}, _ref("check")]}),
        "never": _one_or_more(either(_ref("rule"), {"enum": bare_rules})),
        "metrics": named(_metric(registry)),
        "embedding_model": as_typed(keys.EMBEDDING_MODEL, VARIABLE),
        "scorer": as_typed(keys.SCORER),
        "judge_model": as_typed(keys.MODEL, VARIABLE),
        "user_model": as_typed(keys.MODEL, VARIABLE),
        "environment": as_typed(ENVIRONMENT, VARIABLE),
        "judges": {**named(_judge(keys.JUDGE)), "patternProperties": {built_in: _judge(keys.BUILT_IN_JUDGE)}},
        "slos": _slos(registry),
        "baseline": as_typed(keys.BASELINE),
    }
    # A key with nothing under it, as when its lines are commented out, is as good as absent.
    top = {
        key: {**help_in(schema), **either(parts.get(key) or as_typed(schema), *[_NULL] * (key != "samples"))}
        for key, schema in keys.SUITE["properties"].items()
    }
    schema: Schema = with_help_translated(
        {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "evalsuite suite",
            **section(top, "samples"),
            "if": {"required": ["targets"], "properties": {"targets": {"type": "object", "minProperties": 1}}},
            "then": {
                "if": {"properties": {"target": _NULL}},
                "then": {"properties": {"targets": named(_ref("target"))}},
            },
            "else": {"required": ["target"], "properties": {"target": _ref("target")}},
            "definitions": {
                "check": _check(registry),
                "rule": rule,
                "sample": _sample(),
                "file": _file(),
                "with-a-template": _WITH_A_TEMPLATE,
                "target": _target(registry),
                "part-of-a-target": _without_required(_target(registry)),
                **{key: _option(option, key in ("when", "field")) for key, option in keys.COMMON_OPTIONS.items()},
            },
        }
    )
    return schema
