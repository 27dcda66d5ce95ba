"""The time zone at the end of a time, and the one that a suite names."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from typing import NamedTuple

from evalsuite.i18n import say
from evalsuite.problems import BadValue, did_you_mean, suggest
from evalsuite.text.lazy import lazy_pattern
from evalsuite.values.quoting import quote

_OFFSET = r"(?:UTC|GMT)?\s?(?P<sign>[-+−])(?P<hours>\d{1,2}?)(?::?(?P<minutes>\d\d))?(?![\d:.])"
_CLOCK = r"\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AP]\.?M\b\.?)?"
# Go writes both an offset and an abbreviation, a browser adds the zone's name in brackets, and `date` the year.
_ZONE = lazy_pattern(
    rf"""{_CLOCK}(?P<zone>\s*\(?(?:{_OFFSET})?\)?
        (?:\s*[\[(]?(?P<name>[A-Za-z]+(?:/[A-Za-z_+-]+){{1,2}}|北京时间|[A-Za-z]{{1,5}}\b)[\])]?(?![^()]*\)))?
        (?:\s*[(（](?P<remark>[^()]*)[)）])?(?:\s[-+]\d\d|\sm=[-+][\d.]+)?)(?:\s+\d{{4}})?\Z""",
    re.VERBOSE | re.IGNORECASE,
)


class Zoned(NamedTuple):
    time: str
    """The text without its zone."""
    zone: tzinfo | None = None
    abbreviation: str = ""
    """Such as CST, which is in use in China, Cuba and the United States."""


def split_zone(text: str) -> Zoned:
    if not (found := _ZONE.search(text)):
        return Zoned(text)
    time, name = text[: found.start("zone")] + text[found.end("zone") :], found["name"] or found["remark"] or ""
    if found["sign"]:
        return Zoned(time, _offset(found))
    if name.upper() in ("Z", "UT", "UTC", "GMT"):
        return Zoned(time, UTC)
    return Zoned(time, read_zone(name)) if "/" in name or name == "北京时间" else Zoned(time, None, name)


def read_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    name = "Asia/Shanghai" if name.strip() == "北京时间" else name.strip()
    if offset := re.fullmatch(_OFFSET, name, re.IGNORECASE):
        return _offset(offset)
    # The database has names such as EST too, but an abbreviation is what `timezone` is there to settle.
    if "/" in name or name.upper() in ("UTC", "GMT"):
        try:
            return ZoneInfo(name)
        except (LookupError, ValueError, OSError):
            if alike := [known for known in available_timezones() if known.lower() == name.lower().replace(" ", "_")]:
                return ZoneInfo(alike[0])
    places = sorted(known for known in available_timezones() if "/" in known)
    fix = did_you_mean("Asia/Shanghai") if "beijing" in name.lower() else suggest(name, places, say("bad-offset.fix"))
    raise BadValue("unknown-zone", fix=fix, name=quote(name))


def _offset(found: re.Match[str]) -> tzinfo:
    hours, minutes = int(found["hours"]), int(found["minutes"] or 0)
    if hours > 23 or minutes > 59:
        raise BadValue("bad-offset", found=quote(found[0]))
    return timezone(timedelta(hours=hours, minutes=minutes) * (1 if found["sign"] == "+" else -1))
