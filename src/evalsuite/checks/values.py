"""Checks on an answer's value."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from evalsuite.checks.expected import acceptable
from evalsuite.checks.form import Spelling
from evalsuite.checks.matching import same_value
from evalsuite.checks.options import (
    CaseSensitive,
    Exact,
    Filled,
    FilledText,
    IgnoreSeparators,
    LiteralText,
    PassingRate,
    needs_items,
)
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial, examined, examined_for
from evalsuite.problems import BadValue, Unmeasurable
from evalsuite.records.slo import TOLERANCE
from evalsuite.text.cells import Cell
from evalsuite.text.looks import comparable
from evalsuite.text.structures import NUMBER, is_number, parse_whole, structure_or_text
from evalsuite.values import kinds
from evalsuite.values.quoting import QUOTED, as_text, quote, quote_all, quote_among, quote_apart

_LEVELS = [["low", "低"], ["medium", "中"], ["high", "高"]]


def _is_equal(wanted: Any, found: Any, spelling: Spelling) -> bool:
    if isinstance(wanted, Cell):
        return any(_is_equal(text, found, spelling) for text in wanted.spellings())
    if isinstance(wanted, str) and isinstance(found, str) and spelling.same(wanted, found):
        return True
    if isinstance(wanted := structure_or_text(wanted), dict | list):
        try:
            return same_value(wanted, parse_whole(found) if isinstance(found, str) else found, spelling.same)
        except ValueError:
            return False
    if is_number(found) and NUMBER.fullmatch(text := as_text(wanted).strip()):
        return bool(found == (int(text) if text.isdecimal() else float(text)))
    are_texts = isinstance(wanted, str) and isinstance(found, str)
    return not are_texts and spelling.same(as_text(wanted), as_text(found))


def _is_exactly(wanted: Any, found: Any) -> bool:
    if isinstance(wanted, dict | list):
        return bool(wanted == structure_or_text(found))
    return as_text(wanted) == as_text(found)


@register("check", from_sample=("value", "expected"), reads_answer=True)
def equals(
    trial: Trial,
    *,
    value: Filled,
    case_sensitive: CaseSensitive = False,
    ignore_separators: IgnoreSeparators = False,
    literal: LiteralText = True,
    exact: Exact = False,
) -> Result:
    """The answer equals the value. Text is trimmed; lists and mappings are compared by value.

    value: What it must be, or a list of acceptable texts. Default: the sample's `expected`. Example: approved
    """
    found = examined_for(trial, value)
    if exact and not _is_exactly(value, found):
        return Result(False, None, say("check.wanted-found", wanted=quote(value), found=quote(found)))
    if exact or (type(value) is str and value == found):
        return Result(True, None, say("value.equal", value=quote(value, 60)))
    spelling, options = Spelling(case_sensitive, literal, ignore_separators), acceptable(value, found)
    for option in options:
        if _is_equal(option, found, spelling):
            return Result(True, None, say("value.equal", value=quote(option, 60)))
    hint = spelling.hint(lambda how: any(_is_equal(option, found, how) for option in options))
    if options[1:]:
        listing, got = quote_among(options, found)
        asked_for = say("check.one-of", options=listing)
    else:
        asked_for, got = quote_apart(*_as_compared(options[0], found))
    return Result(False, None, say("check.wanted-found", wanted=asked_for, found=got) + hint)


def _as_compared(wanted: Any, found: Any) -> tuple[Any, Any]:
    """Two long values without what `equals` overlooks in them: space at the ends, and how JSON is laid out."""
    if len(as_text(found)) <= QUOTED:
        return wanted, found
    with suppress(ValueError):
        if isinstance(structure := structure_or_text(wanted), dict | list):
            return structure, parse_whole(found) if isinstance(found, str) else found
    return as_text(wanted).strip(), as_text(found).strip()


@register("check", rules=(needs_items("values"),), reads_answer=True)
def one_of(
    trial: Trial,
    *,
    values: list[str],
    mode: Literal["all", "any"] = "all",
    case_sensitive: CaseSensitive = False,
    ignore_separators: IgnoreSeparators = False,
    literal: LiteralText = True,
) -> Result:
    """The answer is one of the values.

    values: What it may be. Example: [approved, refused]
    mode: When `field` gives a list: whether all its items must be among the values, or any one.
    """
    found, spelling = examined(trial), Spelling(case_sensitive, literal, ignore_separators)

    def is_among(how: Spelling) -> bool:
        items = found if isinstance(found, list) else [found]
        fits = [any(_is_equal(value, item, how) for value in values) for item in items]
        return any(fits) and (mode == "any" or all(fits))

    listing, got = quote_among(values, found)
    reason = say("value.among", values=listing, found=got)
    return Result(True, None, reason) if is_among(spelling) else Result(False, None, reason + spelling.hint(is_among))


def _rank(word: Any, levels: list[Any] | None) -> int | None:
    wanted = comparable(as_text(word).strip())
    by_level = (map(comparable, kinds.read_texts(level)) for level in levels or _LEVELS)
    return next((rank for rank, names in enumerate(by_level) if wanted in names), None)


def _validate_rank(options: dict[str, Any], negate: bool) -> None:
    if _rank(options["value"], options.get("levels")) is None:
        known = quote_all(kinds.read_texts(options.get("levels") or _LEVELS))
        raise BadValue("unknown-level", value=quote(options["value"]), known=known)


@register("check", validate=_validate_rank, reads_answer=True)
def rank_at_least(
    trial: Trial, *, value: FilledText, levels: list[Any] | None = None, unknown: Literal["fail", "lowest"] = "fail"
) -> Result:
    """The answer names a level at or above this one.

    value: The lowest level that passes. Example: medium
    levels: From lowest to highest. Default: low, medium, high, or 低, 中, 高. Example: [bronze, [silver, 银]]
    unknown: What an answer that is no level counts as.
    """
    rank = _rank(found := examined(trial), levels)
    rank = (0 if unknown == "lowest" else -1) if rank is None else rank
    return Result(rank >= (_rank(value, levels) or 0), None, say("value.rank", value=quote(value), found=quote(found)))


@register("check", measurement="value")
def formula(trial: Trial, *, value: Any, min: PassingRate = 0.5, _explain: Callable[[], str | None]) -> Result:
    """A template gives true, or a score from 0 to 1 that is high enough.

    value: The template. Example: "{{ data.total == 42 }}"
    min: The lowest score that passes. Example: 0.8
    """
    if isinstance(value, str):
        word = value.strip().lower()
        value = word == "true" if word in ("true", "false") else float(word) if NUMBER.fullmatch(word) else value
    if isinstance(value, bool):
        return Result(value, None, say("formula.true") if value else _explain() or say("formula.false"))
    if not isinstance(value, int | float):
        raise Unmeasurable(say("formula.bad-value", value=quote(value)))
    return Result(value >= min - TOLERANCE, value, say("formula.score", min=min, value=value))
