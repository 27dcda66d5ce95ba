"""Users' regular expressions: compiled once, and stopped when they run away."""

import math
import re
from functools import lru_cache
from typing import Any

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.problems import BadValue, Unmeasurable
from evalsuite.state import secrets
from evalsuite.state.context import current

# After this many time-outs a pattern is no longer tried, or a long run would spend hours on it.
_PATIENCE = 3
_HARMLESS_STEPS = 10_000_000


@lru_cache(maxsize=1024)
def compiled(pattern: str, ignore_case: bool = False) -> Any:
    import regex

    # The engine unrolls counted repeats as it compiles, which no time-out covers.
    counts = sorted(int(digits[:9]) or 1 for digits in re.findall(r"(?<!\\)\{(\d+)", pattern))
    if math.prod(counts[-3:]) > 1_000_000:
        raise BadValue("bad-pattern.repeats")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError, OverflowError) as error:
        raise BadValue("bad-pattern", error=error) from None


@lru_cache(maxsize=1024)
def _longest_harmless(pattern: str) -> int:
    """With no group and no count, the start and each repeat can end in no more places than the text has."""
    if not pattern or "(" in pattern or "{" in pattern or "\\X" in pattern:  # \X repeats within itself
        return 0
    return int((_HARMLESS_STEPS / len(pattern)) ** (1 / (1 + sum(map(pattern.count, "*+?")))))


def matches_anything(pattern: str) -> bool:
    return all(search(pattern, text) is not None for text in ("", "x", " 晴\n\n9!", "Ab cd" * 400))


def search(pattern: str, text: str, ignore_case: bool = False) -> str | None:
    """The first match, fit to quote. One engine serves every length, as engines differ on what a word is."""
    timeouts = current().pattern_timeouts
    if timeouts.get(pattern, 0) >= _PATIENCE:
        raise Unmeasurable(say("error.slow-pattern.given-up", pattern=pattern, times=_PATIENCE))
    # Watching the clock costs more than most searches do.
    seconds = None if len(text) < _longest_harmless(pattern) else limits.REGEX_SECONDS
    try:
        match = compiled(pattern, ignore_case).search(text, timeout=seconds)
    except TimeoutError:
        timeouts[pattern] += 1
        raise Unmeasurable(say("error.slow-pattern", pattern=pattern, seconds=limits.REGEX_SECONDS)) from None
    return secrets.part_of(text, *match.span()) if match else None
