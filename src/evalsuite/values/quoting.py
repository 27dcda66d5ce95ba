"""How values are named and quoted in messages."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from evalsuite.i18n import say
from evalsuite.state import secrets
from evalsuite.values.jsonio import readable

QUOTED = 120
"""How many characters of a value a message quotes."""
_CONTEXT = 30
_SEPARATORS = re.compile(r"[\s_-]+")


def as_text(value: Any) -> str:
    """The text that was typed, or readable JSON for a structure."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    return readable(value)


def join_words(text: str) -> str:
    """One spelling for `db pool`, `db-pool` and `db_pool`."""
    return _SEPARATORS.sub("_", text.strip())


def header_key(name: str) -> str:
    """A column's name, whatever its case, padding, or space for `_`."""
    return join_words(unicodedata.normalize("NFKC", name).strip("\ufeff\u200b").casefold())


def shorten(text: str, width: int = QUOTED, from_end: bool = False) -> str:
    if len(text) <= width:
        return text
    # Mask first: half a key would no longer be recognised.
    text = secrets.hide(text)
    return "…" + text[1 - width :] if from_end else text[: width - 1] + "…"


def quote(value: Any, width: int = QUOTED, from_end: bool = False) -> str:
    if isinstance(value, str):
        return f'"{value if len(value) <= width else shorten(value, width, from_end)}"'
    return shorten(as_text(value), width)


def quote_apart(wanted: Any, found: Any, width: int = QUOTED, from_end: bool = False) -> list[str]:
    """Both, quoted. Long ones are quoted from just before the place where they part."""
    texts = [value if isinstance(value, str) else readable(value, sort_keys=True) for value in (wanted, found)]
    alike = _alike_for(*(text[::-1] if from_end else text for text in texts))
    if alike < width - _CONTEXT or max(map(len, texts)) <= width:
        return [quote(wanted, width, from_end), quote(found, width, from_end)]
    quoted = []
    for value, text in zip((wanted, found), texts, strict=True):
        if from_end:
            part = shorten(secrets.part_of(text, 0, len(text) - alike + _CONTEXT) + "…", width, from_end)
        else:
            part = shorten("…" + secrets.part_of(text, alike - _CONTEXT, len(text)), width)
        quoted.append(f'"{part}"' if isinstance(value, str) else part)
    return quoted


def quote_among(options: list[Any], found: Any) -> list[str]:
    """The options and the value, quoted. Where one is like it for longer than a quote, only those two are."""
    text = as_text(found)
    if len(text) > QUOTED and options:
        closest = max(options, key=lambda option: _alike_for(as_text(option), text))
        if _alike_for(as_text(closest), text) >= QUOTED - _CONTEXT:
            wanted, got = quote_apart(closest, found)
            return [wanted + ", …" * (len(options) > 1), got]
    return [quote_all(options), quote(found)]


def _alike_for(one: str, other: str) -> int:
    """Most checks overlook case, so a difference in case counts only where there is no other."""
    lowered = one.lower(), other.lower()
    pairs = zip(*((one, other) if lowered[0] == lowered[1] else lowered), strict=False)
    return next((at for at, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)))


def quote_all(values: Iterable[Any]) -> str:
    return shorten(say("word.list-comma").join([quote(value) for value in values]), 400)


def first_few(names: list[str], most: int = 5) -> str:
    shown, more = (
        say("word.list-comma").join(shorten(secrets.hide(name), 40) for name in names[:most]),
        len(names) - most,
    )
    return say("word.and-more", shown=shown, more=more) if more > 0 else shown


def between(low: str | None, high: str | None) -> str:
    if low is None or high is None:
        return say("word.at-most", high=high) if low is None else say("word.at-least", low=low)
    return say("word.between", low=low, high=high)


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Without the characters that steer a terminal or that XML forbids."""
    return text if text.isprintable() else _UNPRINTABLE.sub("�", text)
