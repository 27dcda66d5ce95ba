"""A word or phrase that a check looks for, and whether it stands by itself where it occurs."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache

from msgspec import Struct

from evalsuite.text import digits
from evalsuite.text.lazy import lazy_pattern
from evalsuite.text.looks import UNSPACED, comparable, evened, with_plain_stops
from evalsuite.text.numbers import has_a_scale

_LETTER = rf"[^\W{UNSPACED}]"
_LATIN = "[A-Za-zÀ-ÖØ-öø-ɏ]"
_SHORT_START = lazy_pattern(rf"{_LATIN}{{1,2}}(?!{_LATIN}|[0-9'])")
_SHORT_END = lazy_pattern(rf"(?<!{_LATIN})(?<![0-9']){_LATIN}{{1,2}}\Z")
_NUMERALS = "一二两三四五六七八九十百千万"
_NUMERAL_START = lazy_pattern(rf"[{_NUMERALS}]+(?:[天个年月日元件次岁折小分周]|\Z)")
_NUMERAL_END = lazy_pattern(rf"\A[{_NUMERALS}]+\Z")
_END_OF_WORD = lazy_pattern(r"[.,;:!?]?(?:[ \n]|\Z)")
_RUN = lazy_pattern(digits.RUN)
_NEAR = 64
"""How far from a match the rest of its number is looked for."""


class Edges(Enum):
    """What may stand right beside a match."""

    ANYTHING = "anything"
    WANTED = "wanted"
    """Not the rest of a longer number, nor more letters beside a Latin word of one or two."""
    WHOLE_WORD = "whole word"
    """Not the rest of a longer number, nor of any word."""


class Phrase(Struct, frozen=True):
    exact: str
    """As it was typed, apart from its case."""
    even: str | None
    """Without the differences of look. None when those count."""
    before: re.Pattern[str] | None
    after: re.Pattern[str] | None
    starts_with_number: bool
    ends_with_number: bool

    def stands_alone(self, text: str, start: int, end: int) -> bool:
        if (self.before and not self.before.match(text, start)) or (self.after and not self.after.match(text, end)):
            return False
        if self.starts_with_number and not _starts_a_number(text, start):
            return False
        return not self.ends_with_number or _ends_a_number(text, end)


@lru_cache(maxsize=4096)
def phrase_of(text: str, edges: Edges, case_sensitive: bool = False, literal: bool = False) -> Phrase:
    even = with_plain_stops(evened(text, case_sensitive))
    is_exact = literal or not any(map(str.isalnum, text))
    before, after = _word_edges(even, edges)
    first, last = (edges is not Edges.ANYTHING and "0" <= character <= "9" for character in (even[:1], even[-1:]))
    return Phrase(
        exact=comparable(text, case_sensitive),
        even=None if is_exact else even,
        before=re.compile(before) if before else None,
        after=re.compile(after) if after else None,
        starts_with_number=first,
        ends_with_number=last,
    )


def _word_edges(text: str, edges: Edges) -> tuple[str, str]:
    """The patterns that must hold where a match starts, and where it ends."""
    if edges is Edges.WHOLE_WORD:
        starts, ends = re.match(_LETTER, text[:1]), re.match(_LETTER, text[-1:])
        return f"(?<!{_LETTER})" if starts else "", f"(?!{_LETTER})" if ends else ""
    if edges is Edges.ANYTHING:
        return "", ""
    # The d of I'd is no word, nor the A of A4. A unit may follow its number, as in 5kg.
    before = f"(?<!{_LATIN})(?<!{_LATIN}['’])" if _SHORT_START.match(text) else ""
    if _NUMERAL_START.match(text):
        before = f"(?<![{_NUMERALS}])"
    if _NUMERAL_END.search(text[-2:]):
        return before, f"(?![{_NUMERALS}])"
    last = _SHORT_END.search(text[-4:])
    return before, "" if not last else f"(?!{_LATIN}|[0-9])" if len(last[0]) == 1 else f"(?!{_LATIN})"


def _number_at(text: str, position: int) -> tuple[int, int]:
    """The span of the number that has a digit at this position."""
    for run in _RUN.finditer(text, max(0, position - _NEAR), position + _NEAR):
        if run.start() <= position < run.end():
            return next(span for span in digits.numbers_in_run(text, *run.span()) if position < span[1])
    return position, position + 1


def _starts_a_number(text: str, start: int) -> bool:
    if text[start - 1 : start] == "0" and not re.search(r"[0-9.,]", text[max(0, start - 2) : start - 1]):
        return True  # 9:30 is in 09:30
    before = text[max(0, start - 2) : start]
    if not before or before[-1] not in ".,":
        return not (before[-1:].isdecimal() or (before[:-1].isdecimal() and has_a_scale(text, start - 1)))
    is_bare_decimal = before[-1] == "." and not before[:-1].strip(" \n($")
    return not is_bare_decimal and _number_at(text, start)[0] == start


def _ends_a_number(text: str, end: int) -> bool:
    """Zeros after the decimal mark add nothing, so 25 is in 25.00, and 2.5 in 2.50."""
    has_more_digits = text[end : end + 2].lstrip(".,")[:1].isdecimal()
    first, last = _number_at(text, end - 1) if has_more_digits else (end, end)
    if has_a_scale(text, last):
        return False
    if last == end:
        return True
    shorter, whole = text[first:end], text[first:last]
    return not text[end:last].strip(".,0") and digits.value_of(shorter) == digits.value_of(whole) is not None


def is_set_off(wanted: str, text: str) -> bool:
    """Words between spaces stand alone under every rule. Only a number might have a scale after its space."""
    start = text.find(wanted)
    if start < 0 or text[start - 1 : start] not in " \n" or wanted[-1].isdecimal():
        return False
    return _END_OF_WORD.match(text, start + len(wanted)) is not None


def occurrences(wanted: str, text: str) -> Iterator[int]:
    position = -1
    while (position := text.find(wanted, position + 1)) >= 0:
        yield position
