"""The option types and the rules that several checks share."""

import math
from typing import Annotated, Any

from evalsuite.i18n import say
from evalsuite.plugins.trial import Result
from evalsuite.problems import BadValue
from evalsuite.records.slo import TOLERANCE
from evalsuite.values import kinds, patterns, spellings
from evalsuite.values.quoting import between

Filled = Annotated[Any, kinds.FILLED]
Terms = Annotated[list[str], kinds.TERMS]
FilledText = Annotated[str, kinds.FILLED_TEXT]
PassingRate = Annotated[float, {**kinds.RATE, "exclusiveMinimum": 0}]
CaseSensitive = Annotated[bool, kinds.about(kinds.BOOLEAN, "Tell upper case from lower case.", True)]
LiteralText = Annotated[
    bool,
    kinds.about(kinds.BOOLEAN, "Mind the look too: Markdown, spacing, full-width forms, and curly quotes.", True),
]
Exact = Annotated[bool, kinds.about(kinds.BOOLEAN, "Every character counts: its case, and space at the ends.", True)]
IgnoreSeparators = Annotated[bool, kinds.about(kinds.BOOLEAN, "Treat `_`, `-` and space alike.", True)]


NEEDS_A_LIMIT = kinds.forbidding("cannot-fail.no-limit", max=False, min={"enum": [0, "0"]})


def needs_items(option: str, **unless: kinds.Schema) -> kinds.Schema:
    empty = {"type": ["array", "string", "null"], "items": {"type": "array", "maxItems": 0}, "pattern": spellings.BLANK}
    return kinds.forbidding("empty-list", option, **{option: empty}, **unless)


def refuse_negated_all(items: list[str], all_needed: bool, negate: bool, instead: str) -> None:
    if negate and all_needed and len(items) > 1:
        raise BadValue("negated-all", instead=instead)


def validate_order(options: dict[str, Any], negate: bool) -> None:
    if options.get("min", -math.inf) > options.get("max", math.inf):
        raise BadValue("min-above-max.check")


def validate_pattern(options: dict[str, Any], negate: bool) -> None:
    if patterns.matches_anything(options["pattern"]):
        raise BadValue("cannot-fail.pattern")


def rounding(wanted: float) -> float:
    """What arithmetic may be off by. It shrinks with a tiny number, or 0 would agree with 6.6e-34."""
    return min(TOLERANCE, abs(wanted) / 10**6) or TOLERANCE


def within(found: float, low: float | None, high: float | None, unit: str = "") -> Result:
    """`unit` is in the spoken language already."""
    passed = (low is None or found >= low - rounding(low)) and (high is None or found <= high + rounding(high))
    wanted = between(*(None if limit is None else f"{limit:,.10g}" for limit in (low, high)))
    return Result(passed, None, say("check.bounds", wanted=wanted, unit=unit, found=found))
