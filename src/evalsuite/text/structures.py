"""The JSON in a text. Its numbers keep the spelling that they were typed with."""

import json
import math
import re
from typing import Any

NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt"/\\])+')
_FENCE = re.compile(r"```[\w-]*[ \t]*\r?\n?(.*?)```", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*["}]|\[\s*\{\s*"')


class WrittenFloat(float):
    """A number that remembers how it was typed, so that `1.10` is still "1.10" where text is wanted."""

    text: str

    def __new__(cls, text: str | float) -> "WrittenFloat":
        number = super().__new__(cls, text)
        number.text = text if isinstance(text, str) else str(text)
        return number

    def __str__(self) -> str:
        return self.text


def written_float(text: str) -> float:
    number = float(text)
    return number if repr(number) == text else WrittenFloat(text)


decoder = json.JSONDecoder(parse_float=written_float)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def parse_whole(text: str) -> Any:
    """Parse text that is nothing but JSON, in a code fence or not. Raises ValueError otherwise."""
    text = text.strip()
    fenced = _FENCE.fullmatch(text)
    try:
        return json.loads(fenced[1] if fenced else text, parse_constant=_refuse_constant)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def structure_or_text(value: Any) -> Any:
    """The mapping or list that a text spells as JSON; anything else unchanged."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return decoder.decode(value)
        except (ValueError, RecursionError):
            return value
    return value


def embedded(text: str) -> list[tuple[int, int, Any]]:
    """The JSON objects (and lists of them) that stand in prose, each with its start and end."""
    found: list[tuple[int, int, Any]] = []
    position = failures = 0
    while failures < 100 and (start := _OBJECT_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
            found.append((start.start(), position, value))
        except (ValueError, RecursionError) as error:
            # Go on after the damage: a part of a broken object is not the answer.
            position, failures = max(start.end(), getattr(error, "pos", len(text))), failures + 1
    return found


def find_structure(text: str) -> Any:
    """The mapping or list in an answer: all of it, its first code fence, or the first object in its prose."""
    if "{" not in text and "[" not in text:
        return None
    for candidate in (text, *_FENCE.findall(text)):
        if not isinstance(value := structure_or_text(candidate), str):
            return value
    return next((value for _, _, value in embedded(text)), None)


def is_number(value: Any) -> bool:
    return (
        isinstance(value, int | float) and not isinstance(value, bool) and (type(value) is int or math.isfinite(value))
    )


def is_missing(value: Any) -> bool:
    """JSON's null, or the NaN that pandas writes for an empty cell."""
    return value is None or is_nan(value)


def is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def unescaped(text: str) -> str:
    """The text with JSON's escapes read, so that a word inside a string is as the reader of that JSON would see it."""
    if "\\" not in text or '"' not in text:
        return text
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)
