"""The kinds of value that people type (text, lists, rates, durations), each a schema and a reader.

A schema names its reader under `x-kind`, so editors, the validator and the loader share one description.
"""

import re
from collections.abc import Callable
from typing import Any

from evalsuite.i18n import say
from evalsuite.problems import Ambiguous, BadValue
from evalsuite.text.cells import Cell
from evalsuite.text.digits import has_two_readings
from evalsuite.text.lists import split_list
from evalsuite.text.looks import comparable, plain_characters
from evalsuite.text.numbers import whole_number
from evalsuite.text.structures import is_nan, is_number, structure_or_text
from evalsuite.values import patterns, spellings
from evalsuite.values.jsonio import structure_or_literal
from evalsuite.values.quoting import as_text, is_blank, quote

Schema = dict[str, Any]
READERS: dict[str, Callable[[Any], Any]] = {}

_SCALAR = ["string", "number", "boolean"]
_LIST_SEPARATOR = re.compile(r"[;；\r\n]")
_ZERO = re.compile(r"[-+]?0+(?:[.,]0*)?%?")
_DURATION = re.compile(r"(.*?)\s*([a-z]+|毫秒|秒|分钟|小时|天)?")
_SECONDS_IN = {
    unit: seconds
    for seconds, units in {
        0.001: "ms millisecond milliseconds 毫秒",
        1.0: "s sec secs second seconds 秒",
        60.0: "m min mins minute minutes 分钟",
        3600.0: "h hr hour hours 小时",
        86400.0: "d day days 天",
        604800.0: "w week weeks",
    }.items()
    for unit in units.split()
}
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "是"), True) | dict.fromkeys(("false", "no", "off", "否"), False)


def kind(name: str, reader: Callable[[Any], Any], json_type: str | list[str], **accepted: Any) -> Schema:
    """`accepted` says in JSON Schema what the reader takes. tests/test_schema.py holds the two together."""
    READERS[name] = reader
    return {"type": json_type, "x-kind": name, **accepted}


def describe(value: Any) -> str:
    """A value in the words of someone who does not know about types."""
    if isinstance(value, dict):
        return say("value.mapping")
    if isinstance(value, list):
        return say("value.array")
    return say("value.nothing") if is_blank(value) else quote(value, 60)


def read_text(value: Any) -> str:
    if isinstance(value, dict) and len(value) == 1:
        ((before, after),) = value.items()
        sentence = f"{before}: {'' if after is None else as_text(after)}"
        raise BadValue("colon-in-text.split", sentence=quote(sentence.strip()))
    if isinstance(value, dict | list) or value is None:
        raise BadValue("not-text", found=describe(value))
    return as_text(value)


def _read_filled(value: Any) -> Any:
    if is_blank(value):
        raise BadValue("blank")
    return value


def read_filled_text(value: Any) -> str:
    return read_text(_read_filled(value))


def split_plainly(value: Any) -> list[Any]:
    """A list from a list, or from one text with an item on each line or between semicolons.

    It suits items that may be whole sentences. Format 1 split every list so, and fingerprints still do.
    """
    if isinstance(parsed := structure_or_literal(value), list):
        return parsed
    if isinstance(value, str):
        return [item.strip() for item in _LIST_SEPARATOR.split(value) if item.strip()]
    return [] if value is None else [value]


def split_cell(value: Any) -> list[Any]:
    """The same, for words and names, in any of the ways in which people list those."""
    return split_list(value) if isinstance(value, str) else split_plainly(value)


def read_texts(value: Any) -> list[str]:
    texts: list[str] = []
    for index, item in enumerate(split_plainly(value)):
        try:
            # A template among the items may give a list of its own.
            texts += (
                read_texts(item) if isinstance(item, list) else ["null" if item is None else read_filled_text(item)]
            )
        except BadValue as error:
            error.item = index
            raise
    return texts


def read_terms(value: Any) -> list[str]:
    return read_texts(split_cell(value))


def read_number(value: Any) -> float:
    if is_number(value):
        return value  # type: ignore[no-any-return]
    if isinstance(value, Cell) and is_number(value.stored):
        return value.stored  # type: ignore[no-any-return]
    if isinstance(value, str) and (number := whole_number(value)) and not number.is_percent:
        if "," in (written := number.written) and has_two_readings(written.lstrip("-")):
            one, other = written.replace(",", ""), written.replace(",", ".")
            raise Ambiguous("ambiguous-number", value=quote(value), one=one, other=other)
        if is_number(read := float(number.value)):
            return read
    raise BadValue("not-a-number", found=describe(value))


def refuse_grouping_point(value: Any) -> None:
    """For where a point may group thousands: in a count, or in a file that writes decimals with commas."""
    # A workbook's cell is a subclass of str, and has just one reading.
    if type(value) is str and "." in value and has_two_readings(value.strip().lstrip("-+")):
        one, other = value.replace(".", ""), float(value)
        raise Ambiguous("ambiguous-number.point", value=quote(value), one=one, other=other)


def read_amount(value: Any) -> float:
    if (number := read_number(value)) < 0:
        raise BadValue("negative", value=as_text(value))
    return number


def read_integer(value: Any) -> int:
    if type(value) is int:
        return value
    refuse_grouping_point(value)
    # No count has a fraction, so a lone comma groups thousands.
    grouped = type(value) is str and has_two_readings(value.strip().lstrip("-+"))
    number = read_number(value.replace(",", "") if grouped else value)
    if number != int(number):
        raise BadValue("not-whole", value=as_text(value))
    return int(number)


def _is_percent(value: Any) -> bool:
    return isinstance(value, str) and value.strip().endswith(("%", "％"))


def read_number_or_percent(value: Any) -> float:
    return read_number(value.strip()[:-1]) / 100 if _is_percent(value) else read_number(value)


def read_rate(value: Any) -> float:
    if 1 < (rate := read_number_or_percent(value)) <= 100 and not _is_percent(value):
        share = rate / 100
        raise BadValue("not-a-rate.percent", rate=rate, share=share)
    if not 0 <= rate <= 1:
        raise BadValue("not-a-rate", value=as_text(value))
    return rate


def read_duration(value: Any, unit_seconds: float = 1.0) -> float:
    """A length of time, in the unit that a bare number stands for."""
    if type(value) is str and (parts := _DURATION.fullmatch(value.strip().lower())) and parts[2]:
        if parts[2] not in _SECONDS_IN or not parts[1] or re.search(r"\d\s*(?:[dhms]|天|小时|分钟?|秒)\s*\d", parts[1]):
            raise BadValue("not-a-duration", value=quote(value))
        return read_amount(parts[1]) * (_SECONDS_IN[parts[2]] / unit_seconds)
    return read_amount(value)


def read_milliseconds(value: Any) -> float:
    return read_duration(value, 0.001)


def read_boolean(value: Any) -> bool:
    if (answer := _BOOLEANS.get(as_text(value).strip().lower())) is None:
        raise BadValue("not-true-or-false", found=describe(value))
    return answer


def is_true(value: Any) -> bool:
    """Nothing, zero and "no" are false, whether they are written as text or not. Anything else is true."""
    if not isinstance(value, str):
        return bool(value) and not is_nan(value)
    word = comparable(plain_characters(value).strip())
    return bool(word) and _BOOLEANS.get(word, True) and not _ZERO.fullmatch(word)


def read_alpha(value: Any) -> float:
    if not 0 < (alpha := read_rate(value)) <= 0.5:
        raise BadValue("out-of-range.alpha")
    return alpha


def read_mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value := structure_or_text(value), dict):
        raise BadValue("not-a-mapping", found=describe(value))
    return value


def read_pattern(value: Any) -> str:
    if isinstance(value, list):
        raise BadValue("bad-pattern.list")
    patterns.compiled(pattern := read_filled_text(value))
    return pattern


_ITEM = {"type": [*_SCALAR, "array", "null"], "pattern": spellings.FILLED}
_ITEMS = {**_ITEM, "items": _ITEM}
_A_DURATION = {"minimum": 0, "pattern": spellings.duration(_SECONDS_IN)}

TEXT = kind("text", read_text, _SCALAR)
FILLED_TEXT = kind("filled-text", read_filled_text, _SCALAR, pattern=spellings.FILLED)
FILLED = kind("filled", _read_filled, [*_SCALAR, "array", "object"], pattern=spellings.FILLED)
TEXTS = kind("texts", read_texts, [*_SCALAR, "array", "null"], items=_ITEMS)
TERMS = kind("terms", read_terms, [*_SCALAR, "array", "null"], items=_ITEMS)
NUMBER = kind("number", read_number, ["number", "string"], pattern=spellings.NUMBER)
AMOUNT = kind("amount", read_amount, ["number", "string"], minimum=0, pattern=spellings.AMOUNT)
INTEGER = kind("integer", read_integer, ["integer", "string"], pattern=spellings.INTEGER)
RATE = kind("rate", read_rate, ["number", "string"], minimum=0, maximum=1, pattern=spellings.RATE)
SECONDS = kind("seconds", read_duration, ["number", "string"], **_A_DURATION)
MILLISECONDS = kind("milliseconds", read_milliseconds, ["number", "string"], **_A_DURATION)
BOOLEAN = kind("boolean", read_boolean, ["boolean", "string"], pattern=spellings.one_of(_BOOLEANS))
MAPPING = kind("mapping", read_mapping, ["object", "string"], pattern=spellings.MAPPING)
PATTERN = kind("pattern", read_pattern, _SCALAR, pattern=spellings.FILLED)


def about(schema: Schema, description: str, example: Any, **more: Any) -> Schema:
    return {**schema, "description": description, "examples": [example], **more}


def section(properties: dict[str, Schema], *required: str) -> Schema:
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {**schema, "required": list(required)} if required else schema


def named(values: Schema) -> Schema:
    return {"type": "object", "additionalProperties": values}


def choice(*values: str) -> Schema:
    return {"enum": list(values)}


def or_just(key: str, schema: Schema) -> Schema:
    """A section that may also be written as the text of this one key."""
    pattern = schema["properties"][key].get("pattern")
    return {**schema, "type": ["object", "string"], "x-just": key, "pattern": pattern}


def forbidding(problem: str, *given: str, **values: Schema | bool) -> Schema:
    """A rule against a mapping that has all the `given` keys, and whose keys fit `values` where it has them.

    False there means that the key is absent. `problem` is the catalogue's key for a breach.
    """
    return {"not": {"type": "object", "required": list(given), "properties": values}, "x-problem": problem}


def with_rules(schema: Schema, *rules: Schema) -> Schema:
    return {**schema, "allOf": [*schema.get("allOf", ()), *rules]} if rules else schema
