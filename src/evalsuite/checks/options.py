"""The option types and the rules that several checks share."""

import math
from typing import Annotated, Any

from evalsuite.plugins.trial import Result
from evalsuite.problems import BadValue
from evalsuite.records.slo import TOLERANCE
from evalsuite.values import kinds, patterns

Filled = Annotated[Any, kinds.FILLED]
Terms = Annotated[list[str], kinds.TERMS]
FilledText = Annotated[str, kinds.FILLED_TEXT]
PassingRate = Annotated[float, {**kinds.RATE, "exclusiveMinimum": 0}]
CaseSensitive = Annotated[bool, kinds.about(kinds.BOOLEAN, "Tell upper case from lower case.", True)]
LiteralText = Annotated[
    bool,
    kinds.about(kinds.BOOLEAN, "Mind the look too: Markdown, spacing, full-width forms, and curly quotes.", True),
]
IgnoreSeparators = Annotated[bool, kinds.about(kinds.BOOLEAN, "Treat `_`, `-` and space alike.", True)]


def cannot_fail(because: str, fix: str) -> BadValue:
    return BadValue(f"This check cannot fail: {because}.", fix)


def validate_list(items: list[str] | None, noun: str) -> None:
    if not items:
        raise BadValue(
            f"The list of {noun} is empty or blank.",
            "Fill it in. If only some samples have any, limit the check with `when`.",
        )


def refuse_negated_all(items: list[str], all_needed: bool, negate: bool, instead: str) -> None:
    if negate and all_needed and len(items) > 1:
        raise BadValue(
            'Negating "all of these" passes as soon as just one is absent, which is rarely meant.',
            f"To forbid each of them, use `{instead}`.",
        )


def validate_bounds(options: dict[str, Any], negate: bool) -> None:
    low, high = options.get("min"), options.get("max")
    if high is None and not low:
        raise cannot_fail("it has no limit", "Give it a `max`, or a `min` above 0.")
    validate_order(options)


def validate_order(options: dict[str, Any]) -> None:
    if options.get("min", -math.inf) > options.get("max", math.inf):
        raise BadValue("`min` is above `max`, so this check cannot pass.", "Swap them.")


def validate_pattern(options: dict[str, Any], negate: bool) -> None:
    if patterns.matches_anything(options["pattern"]):
        raise BadValue(
            "This check cannot fail: the pattern matches any answer, even an empty one.", "Use + in place of * or ?."
        )


def within(found: float, low: float | None, high: float | None, unit: str) -> Result:
    wanted = " and ".join(f"{word} {n:,.10g}" for word, n in (("at least", low), ("at most", high)) if n is not None)
    passed = (low is None or found >= low - TOLERANCE) and (high is None or found <= high + TOLERANCE)
    return Result(passed, None, f"wanted {wanted}{unit}, found {found:,.10g}")
