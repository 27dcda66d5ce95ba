"""Checks that an answer is JSON, and of the right shape."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from evalsuite.checks.json_formats import format_checker
from evalsuite.checks.options import cannot_fail
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial, examined
from evalsuite.problems import BadValue, nearest
from evalsuite.text.structures import parse_whole
from evalsuite.values import patterns
from evalsuite.values.jsonio import readable
from evalsuite.values.quoting import quote, shorten


def _parsed(trial: Trial) -> Any:
    found = examined(trial)
    return parse_whole(found) if isinstance(found, str) else found


@register("check", reads_answer=True)
def is_json(trial: Trial) -> Result:
    """The answer is valid JSON. A code fence around it is allowed."""
    try:
        _parsed(trial)
    except ValueError as error:
        return Result(False, None, f"wanted JSON, found {quote(trial.output)} ({error})")
    return Result(True, None, "valid JSON")


@lru_cache(maxsize=256)
def _validator(schema_text: str) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
    from referencing import Registry

    def timed_pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(instance, str) and patterns.search(pattern, instance) is None:
            yield ValidationError(f"{instance!r} does not match {pattern}")

    schema = parse_whole(schema_text)
    dialect = validators.validator_for(schema, Draft202012Validator)
    try:
        dialect.check_schema(schema)
    except SchemaError as error:
        raise BadValue(f"This is not a valid JSON Schema, at {error.json_path}: {shorten(error.message)}.") from None
    known = {*dialect.VALIDATORS, "title", "description", "default", "examples", "definitions", "then", "else"}
    for key, value in _keywords(schema):
        if key in known or key.startswith(("$", "x-")):
            continue
        message = f"`{key}` is not a word of JSON Schema, so it would check nothing."
        if isinstance(value, dict) and "type" in value:
            raise BadValue(message, "Put it under `properties`.")
        if meant := nearest(key, known, 0.8):
            raise BadValue(message, f"Did you mean `{meant}`?")
    if schema.keys().isdisjoint(dialect.VALIDATORS):
        raise cannot_fail(
            "the schema allows anything", "Start it with `type: object`, and list `properties` and `required`."
        )
    # An empty registry keeps `$ref` from fetching anything.
    validator = validators.extend(dialect, {"pattern": timed_pattern})  # type: ignore[no-untyped-call]
    return validator(schema, registry=Registry(), format_checker=format_checker())


def _keywords(schema: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(schema, dict):
        yield from schema.items()
        branches = [branch for key in ("anyOf", "allOf", "oneOf") for branch in schema.get(key, ())]
        for inner in (*schema.get("properties", {}).values(), schema.get("items"), schema.get("not"), *branches):
            yield from _keywords(inner)


def _validate_schema(options: dict[str, Any], negate: bool) -> None:
    _validator(readable(options["schema"]))


@register("check", validate=_validate_schema, reads_answer=True)
def json_schema(trial: Trial, *, schema: dict[str, Any]) -> Result:
    """The answer is JSON that fits this JSON Schema, its `format`s included. A code fence around it is allowed.

    schema: The schema. Example: {type: object, required: [city]}
    """
    try:
        found = _parsed(trial) if schema.get("type") != "string" else examined(trial)
    except ValueError:
        return Result(False, None, f"wanted JSON, found {quote(trial.output)}")
    faults = [
        f"{error.json_path}: {shorten(error.message)}" for error in _validator(readable(schema)).iter_errors(found)
    ]
    return Result(not faults, None, "; ".join(faults[:5]) or "fits the schema")
