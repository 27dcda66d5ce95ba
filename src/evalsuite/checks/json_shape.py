"""Checks that an answer is JSON, and of the right shape."""

from collections.abc import Iterator
from functools import lru_cache
from json import JSONDecodeError
from typing import Annotated, Any, Literal

from evalsuite.checks.json_formats import format_checker
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial, examined
from evalsuite.problems import BadValue, did_you_mean, nearest
from evalsuite.state.context import spoken_language
from evalsuite.text.structures import embedded, parse_whole
from evalsuite.values import kinds, patterns
from evalsuite.values.jsonio import readable
from evalsuite.values.quoting import quote, quote_all, shorten

Where = Annotated[
    Literal["fenced", "alone", "anywhere"],
    kinds.about(
        kinds.choice("fenced", "alone", "anywhere"),
        "Whether the JSON may be in a code fence, must be all of the answer, or may be an object within other text.",
        "anywhere",
    ),
]


def _parsed(trial: Trial, where: Where) -> list[Any]:
    """One value, or with `anywhere` each that is there. Raises ValueError for none."""
    if not isinstance(found := examined(trial), str):
        return [found]
    if where == "anywhere":
        within = [one for *_, value in embedded(found) for one in (value if isinstance(value, list) else [value])]
        if within:
            return within
    if where == "anywhere" or (where == "alone" and found.lstrip().startswith("```")):
        raise JSONDecodeError("", found, 0)
    return [parse_whole(found)]


def _where_it_breaks(error: ValueError) -> str:
    if not isinstance(error, JSONDecodeError):
        return f" ({error})"
    return say("json.breaks-at", line=error.lineno, column=error.colno)


@register("check", shorthand=False, reads_answer=True)
def is_json(trial: Trial, *, where: Where = "fenced") -> Result:
    """The answer is valid JSON. A code fence around it is allowed."""
    try:
        _parsed(trial, where)
    except ValueError as error:
        return Result(False, None, say("json.invalid", output=quote(trial.output)) + _where_it_breaks(error))
    return Result(True, None, say("json.valid"))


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
        raise BadValue("bad-json-schema", json_path=error.json_path, message=shorten(error.message)) from None
    known = {*dialect.VALIDATORS, "title", "description", "default", "examples", "definitions", "then", "else"}
    for key, value in _keywords(schema):
        if key in known or key.startswith(("$", "x-")):
            continue
        is_a_property = isinstance(value, dict) and "type" in value
        if (meant := nearest(key, known, 0.8)) or is_a_property:
            fix = did_you_mean(meant) if meant and not is_a_property else say("unknown-schema-word.under-properties")
            raise BadValue("unknown-schema-word", fix=fix, key=key)
    if schema.keys().isdisjoint(dialect.VALIDATORS):
        raise BadValue("cannot-fail.schema")
    # An empty registry keeps `$ref` from fetching anything.
    validator = validators.extend(dialect, {"pattern": timed_pattern})  # type: ignore[no-untyped-call]
    return validator(schema, registry=Registry(), format_checker=format_checker())


def _keywords(schema: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(schema, dict):
        yield from schema.items()
        branches = [branch for key in ("anyOf", "allOf", "oneOf") for branch in schema.get(key, ())]
        for inner in (*schema.get("properties", {}).values(), schema.get("items"), schema.get("not"), *branches):
            yield from _keywords(inner)


def _in_words(error: Any) -> str:
    """The library has its own words, but only English ones."""
    if spoken_language() == "en":
        return shorten(error.message)
    found, rule = error.instance, error.validator_value
    if error.validator == "required" and isinstance(rule, list):
        return say("json.lacks", names=quote_all(name for name in rule if name not in found))
    return say("json.breaks", found=quote(found, 60), word=error.validator, rule=shorten(readable(rule), 60))


def _validate_schema(options: dict[str, Any], negate: bool) -> None:
    _validator(readable(options["schema"]))


@register("check", validate=_validate_schema, reads_answer=True)
def json_schema(trial: Trial, *, schema: dict[str, Any], where: Where = "fenced") -> Result:
    """The answer is JSON that fits this JSON Schema, its `format`s included. A code fence around it is allowed.

    schema: The schema. Example: {type: object, required: [city]}
    """
    try:
        found = _parsed(trial, where) if schema.get("type") != "string" or where != "fenced" else [examined(trial)]
    except ValueError:
        return Result(False, None, say("json.invalid", output=quote(trial.output)))
    errors = min((list(_validator(readable(schema)).iter_errors(one)) for one in found), key=len)
    faults = [f"{error.json_path}: {_in_words(error)}" for error in errors]
    return Result(not faults, None, say("word.semicolon").join(faults[:5]) or say("json.fits"))
