"""Checks on an answer's value."""

from collections.abc import Callable
from typing import Any, Literal

from evalsuite.checks.matching import same_value
from evalsuite.checks.options import (
    CaseSensitive,
    Filled,
    FilledText,
    IgnoreSeparators,
    PassingRate,
    vet_list,
)
from evalsuite.core import kinds
from evalsuite.core.problems import BadValue, Unmeasurable
from evalsuite.core.registry import register
from evalsuite.core.slo import TOLERANCE
from evalsuite.core.text import as_text, join_words, quote, quote_all
from evalsuite.core.trial import Result, Trial, examined
from evalsuite.text.looks import comparable
from evalsuite.text.structures import NUMBER, is_number, parse_whole, structure_or_text

_LEVELS = [["low", "低"], ["medium", "中"], ["high", "高"]]


def _spelling(case_sensitive: bool, ignore_separators: bool) -> Callable[[str], str]:
    if ignore_separators:
        return lambda text: join_words(comparable(text, case_sensitive))
    return lambda text: comparable(text.strip(), case_sensitive)


def _is_equal(wanted: Any, found: Any, spelling: Callable[[str], str]) -> bool:
    if isinstance(wanted, str) and isinstance(found, str) and spelling(wanted) == spelling(found):
        return True
    if isinstance(wanted := structure_or_text(wanted), dict | list):
        try:
            return same_value(wanted, parse_whole(found) if isinstance(found, str) else found, spelling)
        except ValueError:
            return False
    if is_number(found) and NUMBER.fullmatch(text := as_text(wanted).strip()):
        return bool(found == (int(text) if text.isdecimal() else float(text)))
    return spelling(as_text(wanted)) == spelling(as_text(found))


@register("check", from_sample=("value", "expected"), reads_answer=True)
def equals(
    trial: Trial, *, value: Filled, case_sensitive: CaseSensitive = False, ignore_separators: IgnoreSeparators = False
) -> Result:
    """The answer equals the value. Text is trimmed; lists and mappings are compared by value.

    value: What it must be. Default: the sample's `expected`. Example: approved
    """
    found = examined(trial)
    if (type(value) is str and value == found) or _is_equal(value, found, _spelling(case_sensitive, ignore_separators)):
        return Result(True, None, f"equals {quote(value, 60)}")
    return Result(False, None, f"wanted {quote(value)}, found {quote(found)}")


@register("check", vet=lambda options, negate: vet_list(options["values"], "values"), reads_answer=True)
def one_of(
    trial: Trial,
    *,
    values: list[str],
    mode: Literal["all", "any"] = "all",
    case_sensitive: CaseSensitive = False,
    ignore_separators: IgnoreSeparators = False,
) -> Result:
    """The answer is one of the values.

    values: What it may be. Example: [approved, refused]
    mode: When `field` gives a list: whether all its items must be among the values, or any one.
    """
    found, spelling = examined(trial), _spelling(case_sensitive, ignore_separators)
    fits = [
        any(_is_equal(v, item, spelling) for v in values) for item in (found if isinstance(found, list) else [found])
    ]
    return Result(
        any(fits) and (mode == "any" or all(fits)), None, f"wanted one of {quote_all(values)}, found {quote(found)}"
    )


def _rank(word: Any, levels: list[Any] | None) -> int | None:
    wanted = comparable(as_text(word).strip())
    spellings = (map(comparable, kinds.read_texts(level)) for level in levels or _LEVELS)
    return next((rank for rank, names in enumerate(spellings) if wanted in names), None)


def _vet_rank(options: dict[str, Any], negate: bool) -> None:
    if _rank(options["value"], options.get("levels")) is None:
        known = quote_all(kinds.read_texts(options.get("levels") or _LEVELS))
        raise BadValue(f"{quote(options['value'])} is not one of the levels.", f"They are: {known}.")


@register("check", vet=_vet_rank, reads_answer=True)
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
    return Result(rank >= (_rank(value, levels) or 0), None, f"wanted {quote(value)} or above, found {quote(found)}")


@register("check")
def formula(trial: Trial, *, value: Any, min: PassingRate = 0.5, _explain: Callable[[], str | None]) -> Result:
    """A template gives true, or a score from 0 to 1 that is high enough.

    value: The template. Example: "{{ data.total == 42 }}"
    min: The lowest score that passes. Example: 0.8
    """
    if isinstance(value, str):
        word = value.strip().lower()
        value = word == "true" if word in ("true", "false") else float(word) if NUMBER.fullmatch(word) else value
    if isinstance(value, bool):
        return Result(value, None, "the formula is true" if value else _explain() or "wanted true, found false")
    if not isinstance(value, int | float):
        raise Unmeasurable(f"A formula must give true, false or a score, but it gave {quote(value)}.")
    return Result(value >= min - TOLERANCE, value, f"wanted a score of at least {min:g}, found {value:.4g}")
