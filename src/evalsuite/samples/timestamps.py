"""Times as logs write them, as epoch seconds. A time with no zone is UTC."""

import re
from datetime import UTC, datetime
from typing import Any

from evalsuite.core.problems import Ambiguous, BadValue
from evalsuite.core.text import quote
from evalsuite.text.structures import NUMBER, is_number

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?(.*)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)\b(.*)")
_CLOCK = re.compile(r"[T ,]*(?:(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?(Z|UTC|GMT|[-+]\d\d:?\d\d)?)?", re.I)
_COMPACT = re.compile(r"20\d\d[01]\d[0-3]\d(?:\d{6})?")
_LATEST = 1e11  # the year 5138 in seconds, and 1973 in milliseconds


def read_timestamp(value: Any, dates: str | None = None) -> float:
    if type(value) is str and value[4:5] == "-":
        return _from_text(value.rstrip(), dates)
    if type(value) is int and _COMPACT.fullmatch(str(value)):
        value = str(value)
    if isinstance(value, str):
        value = value.strip()
        if _COMPACT.fullmatch(value):
            return _from_text(f"{value[:8]}T{value[8:] or '00'}", dates)
        if not NUMBER.fullmatch(value):
            return _from_text(value, dates)
        value = float(value)
    if not is_number(value) or value < 0:
        raise _not_a_time(value)
    if 20_000 < value < 1e8:
        raise Ambiguous(f"{value:.0f} could be a spreadsheet's day number or epoch seconds.", _FIX)
    while value >= _LATEST:
        value /= 1000
    return float(value)


_FIX = "Write it like 2026-03-01T09:30:00Z, or as epoch seconds or milliseconds."


def _not_a_time(value: Any) -> BadValue:
    return BadValue(f"{quote(value)} is not a date and time.", _FIX)


def _from_text(text: str, dates: str | None) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        try:
            moment = datetime.fromisoformat(_respell(text, dates))
        except Ambiguous:
            raise
        except ValueError:
            raise _not_a_time(text) from None
    if not 0 <= (seconds := (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()) < _LATEST:
        raise _not_a_time(text)
    return seconds


def _respell(text: str, dates: str | None) -> str:
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, parts.groups()[:3])
    elif parts := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, parts.groups()[:3])
        if dates is None and ((first != second and max(first, second) <= 12) or year < 100):
            fix = "Add `dates: day-first` or `dates: month-first` beside `file`, or write the year first."
            raise Ambiguous(f"The date {quote(text)} is ambiguous: the day or the month could come first.", fix)
        day, month = (first, second) if dates == "day-first" or (not dates and first > 12) else (second, first)
        year += 2000 * (year < 100)
    else:
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(text).isoformat()
    if not (clock := _CLOCK.fullmatch(parts[4])):
        raise ValueError(text)
    hour = int(clock[1] or 0)
    hour = hour % 12 + 12 * (clock[3].upper() == "PM") if clock[3] else hour
    zone = clock[4] if clock[4] and clock[4][0] in "+-" else ""
    return f"{year:04}-{month:02}-{day:02}T{hour:02}{clock[2] or ':00'}{zone}"
