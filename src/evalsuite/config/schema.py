"""The JSON Schema of a whole suite, for editors. It is put together from the parts that the loader validates with."""

from typing import Any

from evalsuite.config import keys
from evalsuite.config.check_reader import options_schema
from evalsuite.config.target_reader import target_schema
from evalsuite.i18n import translated
from evalsuite.plugins.registry import Entry, Registry
from evalsuite.samples import fields
from evalsuite.values import kinds
from evalsuite.values.kinds import Schema

_CHECK = {"$ref": "#/definitions/check"}
_CHECKS = {"anyOf": [{"type": "array", "items": _CHECK}, {"type": ["string", "null"]}]}
_TEXT = {"type": "string"}
_TEMPLATE = {"type": "string", "pattern": "\\{[{%]"}


def _help(schema: Schema) -> Schema:
    return {key: schema[key] for key in ("description", "examples", "default") if key in schema}


def example_of(entry: Entry) -> Any:
    """The shortest way to write this check."""
    options, required = entry.options["properties"], entry.options.get("required", ())
    if entry.main_option and len(required) <= 1 and (required or entry.from_sample):
        return options[entry.main_option]["examples"][0] if required in ((), [entry.main_option]) else {}
    needed = required or [key for key in ("max",) if key in options]
    return {key: options[key]["examples"][0] for key in needed}


def _check(entry: Entry) -> Schema:
    schema = options_schema(entry)
    own = {
        key: {**_help(option), "anyOf": [option, _TEMPLATE]}
        if "enum" in option or option.get("type") == "array"
        else option
        for key, option in entry.options["properties"].items()
    }
    common = {key: {"$ref": f"#/definitions/{key}"} for key in keys.COMMON_OPTIONS}
    forms = [{**schema, "properties": own | common}, {"type": "null"}]
    if entry.main_option:
        forms.append({"allOf": [own[entry.main_option], {"not": {"type": "object"}}]})
    return {
        "description": entry.summary or f"The check `{entry.name}`.",
        "examples": [example_of(entry)],
        "anyOf": forms,
    }


def with_help_translated(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(with_help_translated, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: translated(part) if key == "description" and isinstance(part, str) else with_help_translated(part)
        for key, part in schema.items()
    }


def suite_schema(registry: Registry) -> Schema:
    schema: Schema = with_help_translated(_in_english(registry))
    return schema


def _in_english(registry: Registry) -> Schema:
    checks = {name: _check(entry) for name, entry in registry.checks.items()}
    bare = [{"const": name, "description": checks[name]["description"]} for name in checks]
    sample = fields.SCHEMAS | {"checks": {**_help(fields.SCHEMAS["checks"]), **_CHECKS}}
    turn = kinds.section({name: sample[name] for name in (*fields.TURN_FIELDS, *fields.RECORDED_TURN_FIELDS)})
    sample["turns"] = {**sample["turns"], "items": {"anyOf": [turn, _TEXT]}}
    source = {"anyOf": [kinds.section(sample), keys.FILE_ENTRY, _TEXT]}
    model = {"anyOf": [keys.MODEL, _TEXT]}
    judge = keys.JUDGE["properties"]
    judge = judge | {
        "fallback": {**_help(judge["fallback"]), "allOf": [_CHECK]},
        "model": {**_help(judge["model"]), "anyOf": [judge["model"], _TEXT]},
    }
    targets = [
        {"description": entry.summary, **(_target(entry) if entry.main_option else {"const": name})}
        for name, entry in registry.targets.items()
    ]
    rule = kinds.section({name: _rule(entry) for name, entry in registry.never.items()})
    parts: dict[str, Schema] = {
        "target": {"anyOf": [*targets, {"enum": list(registry.targets)}]},
        "samples": {
            "anyOf": [{"type": "array", "items": {"$ref": "#/definitions/source"}}, {"$ref": "#/definitions/source"}]
        },
        "checks": _CHECKS,
        "never": {"anyOf": [{"type": "array", "items": rule}, rule]},
        "scorer": keys.SCORER,
        "judge_model": model,
        "judges": kinds.named({"anyOf": [kinds.section(judge), _TEXT]}),
        "slos": kinds.named({"anyOf": [keys.slo({"type": ["number", "string"]}), {"enum": ["off", False]}]}),
        "baseline": {"anyOf": [keys.BASELINE, _TEXT]},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "evalsuite suite",
        **kinds.section(
            {key: {**_help(s), **parts[key]} if key in parts else s for key, s in keys.SUITE["properties"].items()}
        ),
        "definitions": {
            "check": {"anyOf": [*bare, {**kinds.section(checks), "minProperties": 1, "maxProperties": 1}]},
            "source": source,
            **keys.COMMON_OPTIONS,
        },
    }


def _rule(entry: Entry) -> Schema:
    main = entry.options["properties"][entry.main_option]
    forms = [main, {"type": "array", "items": main}, entry.options]
    return {"description": entry.summary, "examples": main["examples"], "anyOf": forms}


def _target(entry: Entry) -> Schema:
    # Beside `targets`, the shared `target` may leave out what each variant gives.
    options = dict(target_schema(entry)["properties"])
    if model := options.get("model"):
        options["model"] = {**_help(model), "anyOf": [{**model, "required": []}, _TEXT]}
    return kinds.section(options)
