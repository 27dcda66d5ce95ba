"""Runs of digits with points and commas in them: where one number ends, and what it is worth."""

from collections.abc import Iterator
from decimal import Decimal

from evalsuite.text.lazy import lazy_pattern

RUN = r"[0-9]+(?:[.,][0-9]+)*"
_GROUPED_BY_COMMAS = lazy_pattern(r"[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?")
_GROUPED_BY_POINTS = lazy_pattern(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")
_POINT = lazy_pattern(r"[0-9]+(?:\.[0-9]+)?")
_COMMA = lazy_pattern(r"[0-9]+,[0-9]+")
_TWO_READINGS = lazy_pattern(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_DIGITS = lazy_pattern(r"[0-9]+")
_ITEM = lazy_pattern(r"[^,]+")


def has_two_readings(run: str) -> bool:
    """1,200 and 1.200 are each twelve hundred in one country, and 1.2 in another."""
    return _TWO_READINGS.fullmatch(run) is not None


def value_of(run: str, decimal: str = ".") -> Decimal | None:
    """None for a run that is no single number, such as 1,2,3. `decimal` settles only those with two readings."""
    if has_two_readings(run):
        return Decimal(run.replace(decimal, ".") if decimal in run else run[:-4] + run[-3:])
    if _POINT.fullmatch(run) or _GROUPED_BY_COMMAS.fullmatch(run):
        return Decimal(run.replace(",", ""))
    if _COMMA.fullmatch(run) or _GROUPED_BY_POINTS.fullmatch(run):
        return Decimal(run.replace(".", "").replace(",", "."))
    return None


def numbers_in_run(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span of each number in a run. 1,2,3 and [3,5] are lists, and 2026.03.05 has three parts."""
    run = text[start:end]
    around = text[max(0, start - 1) : start] + text[end : end + 1]
    is_a_list = around == "[]" or (around == "()" and not _GROUPED_BY_COMMAS.fullmatch(run))
    if value_of(run) is not None and not (is_a_list and "," in run):
        yield start, end
        return
    for item in _ITEM.finditer(text, start, end):
        parts = [item] if _POINT.fullmatch(item[0]) else _DIGITS.finditer(text, *item.span())
        yield from (part.span() for part in parts)
