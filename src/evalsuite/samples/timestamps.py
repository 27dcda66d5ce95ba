"""Times as logs write them, as epoch seconds. A time with no zone is in the file's `timezone`, or else UTC."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Any

from evalsuite.i18n import say
from evalsuite.problems import Ambiguous, BadValue
from evalsuite.samples.zones import split_zone
from evalsuite.text.looks import plain_characters
from evalsuite.text.structures import NUMBER, is_number
from evalsuite.values.quoting import quote

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?(.*)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)\b(.*)")
_CLOCK = re.compile(r"[T ,]*(?:(上午|下午)? ?(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s?([AP]M)?)?", re.IGNORECASE)
_CHINESE_CLOCK = re.compile(r"(\d\d?)[时点](\d\d?)分(?:(\d\d?)秒)?")
_MONTH_NAME = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_COMPACT = re.compile(r"20\d\d[01]\d[0-3]\d(?:\d{6})?")
_LATEST = 1e11  # the year 5138 in seconds, and 1973 in milliseconds


def read_timestamp(value: Any, dates: str | None = None, zone: tzinfo | None = None) -> float:
    if type(value) is str and value[4:5] == "-":
        return _from_text(value.rstrip(), dates, zone)
    if type(value) is int and _COMPACT.fullmatch(str(value)):
        value = str(value)
    if isinstance(value, str):
        value = value.strip()
        if _COMPACT.fullmatch(value):
            return _from_text(f"{value[:8]}T{value[8:] or '00'}", dates, zone)
        if not NUMBER.fullmatch(value):
            return _from_text(value, dates, zone)
        value = float(value)
    if not is_number(value) or value < 0:
        raise _not_a_time(value)
    if 20_000 < value < 1e8:
        raise Ambiguous("ambiguous-time.number", fix=say("not-a-time.fix"), value=value)
    while value >= _LATEST:
        value /= 1000
    return float(value)


def _not_a_time(value: Any) -> BadValue:
    return BadValue("not-a-time", value=quote(value))


def _from_text(text: str, dates: str | None, zone: tzinfo | None) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _as_people_write_it(text, dates, zone)
    if not 0 <= (seconds := (moment if moment.tzinfo else moment.replace(tzinfo=zone or UTC)).timestamp()) < _LATEST:
        raise _not_a_time(text)
    return seconds


def _as_people_write_it(text: str, dates: str | None, zone: tzinfo | None) -> datetime:
    written = split_zone(_CHINESE_CLOCK.sub(_with_colons, plain_characters(text[:200])))
    try:
        moment = datetime.fromisoformat(_respell(written.time, dates)).replace(tzinfo=written.zone or zone)
    except Ambiguous:
        raise
    except (ValueError, OverflowError):
        raise _not_a_time(text) from None
    if written.abbreviation and zone is None:
        raise Ambiguous("ambiguous-time.zone", abbreviation=written.abbreviation, text=quote(text))
    # When the clocks go back, one hour comes twice, and only the abbreviation tells which is meant.
    second = moment.replace(fold=1)
    return second if second.tzname() == written.abbreviation != moment.tzname() else moment


def _with_colons(clock: re.Match[str]) -> str:
    return ":".join(part.zfill(2) for part in clock.groups() if part)


def _with_month_name(text: str) -> datetime:
    from dateutil.parser import parse

    # Apache writes 01/Mar/2026:07:30:00. Two defaults give two results for a text that lacks a part of its date.
    text = re.sub(r"(?<=/\d{4}):", " ", text)
    one, other = (parse(text, default=datetime(year, n, n), tzinfos=_no_zone) for year, n in ((2000, 1), (2004, 3)))
    if one != other or not _MONTH_NAME.search(text) or not re.search(r"\d{4}|\d\d? [a-z]{3} \d\d ", text, re.I):
        raise ValueError(text)
    return one


def _no_zone(name: str | None, offset: int | None) -> None:
    """The zone has been taken off already. The library would read one that is left, GMT+8, as eight hours west."""
    if name or offset is not None:
        raise ValueError(name)


def _respell(text: str, dates: str | None) -> str:
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, parts.groups()[:3])
    elif parts := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, parts.groups()[:3])
        if dates is None and ((first != second and max(first, second) <= 12) or year < 100):
            raise Ambiguous("ambiguous-time.date", text=quote(text))
        day, month = (first, second) if dates == "day-first" or (not dates and first > 12) else (second, first)
        year += 2000 * (year < 100)
    else:
        return _with_month_name(text).isoformat()
    if not (clock := _CLOCK.fullmatch(parts[4])):
        raise ValueError(text)
    hour, half_of_day = int(clock[2] or 0), (clock[1] or clock[4] or "").upper()
    hour = hour % 12 + 12 * (half_of_day in ("PM", "下午")) if half_of_day else hour
    return f"{year:04}-{month:02}-{day:02}T{hour:02}{clock[3] or ':00'}"
