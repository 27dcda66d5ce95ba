"""Runs of digits with points and commas in them: where one number ends, and what it is worth."""

import re
from collections.abc import Iterator
from decimal import Decimal

RUN = r"[0-9]+(?:[.,][0-9]+)*"
_GROUPED_BY_COMMAS = re.compile(r"[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?")
_GROUPED_BY_POINTS = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")
_POINT = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_COMMA = re.compile(r"[0-9]+,[0-9]+")
_TWO_READINGS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_ITEM = re.compile(r"[^,]+")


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
    """The span of each number in the run `text[start:end]`. In 1,2,3 and in [3,5], the commas make a list."""
    run = text[start:end]
    is_bracketed = text[start - 1 : start] + text[end : end + 1] in ("[]", "()") and start > 0
    if "," in run and (value_of(run) is None or (is_bracketed and not _GROUPED_BY_COMMAS.fullmatch(run))):
        yield from (item.span() for item in _ITEM.finditer(text, start, end))
    else:
        yield start, end
