"""The values of JSON Schema's `format`.

The jsonschema library checks most of them only where further packages happen to be installed, and passes any text
where they are not. A result must not depend on that, so it is given these.
"""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

_TIME = r"\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:[0-5]\d)"
_LABEL = r"[^\W_](?:(?:[^\W_]|-){0,61}[^\W_])?"
_HOST = rf"(?=.{{1,253}}\Z){_LABEL}(?:\.{_LABEL})*"
_EMAIL = rf"""(?:[^\s@"(),:;<>\[\]\\.]+(?:\.[^\s@"(),:;<>\[\]\\.]+)*|"[^"]*")@(?:{_HOST}|\[[^\]]+\])"""
_REFERENCE = r"""(?:[^\s"<>\\^`{|}%]|%[0-9a-f]{2})*"""
_POINTER = r"(?:/(?:[^~/]|~[01])*)*"
_DURATION = r"P(?:\d+W|(?=\d|T\d)(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?=\d)(?:\d+H)?(?:\d+M)?(?:\d+S)?)?)"
_FROM_THE_LIBRARY = ("date", "ipv4", "ipv6", "regex", "uuid")


def _shaped(pattern: str, flags: int = re.ASCII, only_ascii: bool = True) -> Callable[[str], bool]:
    matcher = re.compile(pattern, flags | re.IGNORECASE)
    return lambda text: (text.isascii() or not only_ascii) and matcher.fullmatch(text) is not None


def _is_moment(text: str) -> bool:
    """Raises ValueError for a day or an hour that does not exist. Python has no leap second."""
    is_shaped = _shaped(rf"\d{{4}}-\d\d-\d\dT{_TIME}")(text)
    return is_shaped and bool(datetime.fromisoformat(text.upper().replace(":59:60", ":59:59")))


def _tests() -> dict[str, Callable[[str], bool]]:
    address = rf"[a-z][a-z0-9+.-]*:{_REFERENCE}"
    return {
        "date-time": _is_moment,
        "time": lambda text: _is_moment(f"2026-01-01T{text}"),
        "duration": _shaped(_DURATION),
        "email": _shaped(_EMAIL),
        "idn-email": _shaped(_EMAIL, re.UNICODE, only_ascii=False),
        "hostname": _shaped(_HOST),
        "idn-hostname": _shaped(_HOST, re.UNICODE, only_ascii=False),
        "uri": _shaped(address),
        "iri": _shaped(address, only_ascii=False),
        "uri-reference": _shaped(_REFERENCE),
        "iri-reference": _shaped(_REFERENCE, only_ascii=False),
        "uri-template": _shaped(r"(?:[^\s{}]|\{[^\s{}]+\})*", only_ascii=False),
        "json-pointer": _shaped(_POINTER, only_ascii=False),
        "relative-json-pointer": _shaped(rf"(?:0|[1-9]\d*)(?:#|{_POINTER})", only_ascii=False),
    }


@cache
def format_checker() -> Any:
    from jsonschema import Draft202012Validator, FormatChecker

    checker = FormatChecker(())
    checker.checkers = {name: Draft202012Validator.FORMAT_CHECKER.checkers[name] for name in _FROM_THE_LIBRARY}
    for name, test in _tests().items():
        checker.checks(name, ValueError)(_of_texts(test))
    return checker


def _of_texts(test: Callable[[str], bool]) -> Callable[[object], bool]:
    return lambda value: not isinstance(value, str) or test(value)
