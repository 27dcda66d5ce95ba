"""Checks on the words of an answer."""

import re
from functools import lru_cache
from typing import Annotated, Any, Literal
from unicodedata import normalize

from evalsuite.checks.options import (
    CaseSensitive,
    FilledText,
    PassingRate,
    cannot_fail,
    vet_bounds,
    vet_list,
    vet_negated_all,
    within,
)
from evalsuite.core import kinds, patterns
from evalsuite.core.problems import Unmeasurable
from evalsuite.core.registry import register
from evalsuite.core.slo import TOLERANCE
from evalsuite.core.text import as_text, quote, quote_all
from evalsuite.core.trial import Result, Trial, comparable_output, examined
from evalsuite.text.looks import UNSPACED, comparable

WholeWord = Annotated[bool, kinds.about(kinds.BOOLEAN, 'Do not find "cat" inside "category".', True)]
_LETTER = rf"[^\W{UNSPACED}]"
_LONGEST_COMPARED = 10**10


@lru_cache(maxsize=1024)
def _whole(word: str) -> re.Pattern[str]:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, word[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
    return re.compile(before + re.escape(word) + after)


def _found(trial: Trial, keywords: list[str], whole_word: bool, case_sensitive: bool) -> list[str]:
    text, found = comparable_output(trial, case_sensitive), []
    for word in keywords:
        wanted = comparable(word, case_sensitive)
        if wanted in text and (not whole_word or _whole(wanted).search(text)):
            found.append(word)
    return found


@lru_cache(maxsize=1024)
def _all_found(*keywords: str) -> Result:
    return Result(True, 1.0, f"found {quote_all(keywords)}")


def _vet_keywords(options: dict[str, Any], negate: bool) -> None:
    if not options.get("allow_none"):
        vet_list(options.get("keywords"), "keywords")
    all_needed = options.get("mode") == "all" and options["min_ratio"] == 1
    vet_negated_all(options["keywords"], all_needed, negate, "must_not_mention")


@register("check", "must_mention", from_sample=("keywords", "must_mention"), vet=_vet_keywords, reads_answer=True)
@register("check", vet=_vet_keywords, reads_answer=True)
def keyword_check(
    trial: Trial,
    *,
    keywords: list[str],
    mode: Literal["all", "any"] = "all",
    min_ratio: PassingRate = 1,
    whole_word: WholeWord = False,
    case_sensitive: CaseSensitive = False,
    allow_none: bool = False,
) -> Result:
    """The answer mentions the keywords. The score is the share that it mentions.

    keywords: The words or phrases to look for. Example: [30 days, receipt]
    mode: With `any`, one keyword is enough.
    min_ratio: The share of the keywords that must be there. Example: 50%
    allow_none: Pass when a template gives no keywords, which is otherwise a mistake in the sample. Example: true
    """
    if not keywords:
        return Result(True, 1.0, "no keywords were asked for")
    found = _found(trial, keywords, whole_word, case_sensitive)
    if len(found) == len(keywords):
        return _all_found(*found)
    share = len(found) / len(keywords)
    missing = quote_all(word for word in keywords if word not in found)
    reason = f"missing {missing}" + (f"; found {quote_all(found)}" if found else "")
    return Result(bool(found) if mode == "any" else share >= min_ratio - TOLERANCE, share, reason)


@register("check", from_sample=("keywords", "must_not_mention"), vet=_vet_keywords, reads_answer=True)
def must_not_mention(
    trial: Trial, *, keywords: list[str], whole_word: WholeWord = False, case_sensitive: CaseSensitive = False
) -> Result:
    """The answer mentions none of the keywords.

    keywords: The words or phrases that must not be there. Example: [guarantee, lawsuit]
    """
    found = _found(trial, keywords, whole_word, case_sensitive)
    return Result(
        not found, None, f"must not mention {quote_all(found)}, but does" if found else f"none of {quote_all(keywords)}"
    )


@register("check", shorthand=False, from_sample=("", "expected"), reads_answer=True)
def contains_expected(trial: Trial, *, case_sensitive: CaseSensitive = False) -> Result:
    """The answer contains the sample's `expected`."""
    expected = as_text(trial.expected).strip()
    passed = comparable(expected, case_sensitive) in comparable_output(trial, case_sensitive)
    return Result(
        passed, None, f"found {quote(expected)}" if passed else f"wanted {quote(expected)} in {quote(trial.output)}"
    )


@lru_cache(maxsize=4096)
def _long_enough(size: int, least: int) -> Result:
    return Result(size >= least, None, f"wanted a length of at least {least}, found {size}")


@register("check", reads_answer=True)
def non_empty(trial: Trial, *, min_length: Annotated[int, {**kinds.INTEGER, "minimum": 1}] = 1) -> Result:
    """The answer is not blank.

    min_length: The fewest characters, not counting space at either end. Example: 20
    """
    size = len(trial.output.strip())
    if size == 2 and trial._transcript.data in ([], {}):
        size = 0
    return _long_enough(size, min_length)


@register("check", reads_answer=True)
def starts_with(trial: Trial, *, value: FilledText, case_sensitive: CaseSensitive = False) -> Result:
    """The answer starts with this text.

    value: The opening. Example: Dear
    """
    passed = comparable_output(trial, case_sensitive).lstrip().startswith(comparable(value, case_sensitive).lstrip())
    return Result(
        passed, None, f"wanted it to start with {quote(value)}, found {quote(trial.output.strip(), len(value) + 30)}"
    )


@register("check", reads_answer=True)
def ends_with(trial: Trial, *, value: FilledText, case_sensitive: CaseSensitive = False) -> Result:
    """The answer ends with this text.

    value: The ending. Example: Anything else?
    """
    passed = comparable_output(trial, case_sensitive).rstrip().endswith(comparable(value, case_sensitive).rstrip())
    return Result(
        passed, None, f"wanted it to end with {quote(value)}, found {quote(trial.output.strip(), from_end=True)}"
    )


def _vet_pattern(options: dict[str, Any], negate: bool) -> None:
    if all(patterns.search(options["pattern"], text) is not None for text in ("", "x", " 晴\n\n9!", "Ab cd" * 400)):
        raise cannot_fail("the pattern matches any answer, even an empty one", "Use + in place of * or ?.")


@register("check", vet=_vet_pattern, reads_answer=True)
def regex(trial: Trial, *, pattern: Annotated[str, kinds.PATTERN], case_sensitive: CaseSensitive = True) -> Result:
    r"""The answer has a match for this regular expression.

    pattern: The expression, best in single quotes. Example: 'T-\d+'
    """
    match = patterns.search(normalize("NFC", pattern), normalize("NFC", trial.output), not case_sensitive)
    if match is None:
        return Result(False, None, f"wanted a match for {pattern} in {quote(trial.output)}")
    return Result(True, None, f"{pattern} matches {quote(match)}")


@register("check", shorthand=False, vet=vet_bounds, reads_answer=True)
def length(
    trial: Trial,
    *,
    min: int | None = None,
    max: int | None = None,
    unit: Literal["characters", "words", "items"] = "characters",
) -> Result:
    """The answer's length is within bounds.

    min: The shortest. Example: 10
    max: The longest. Example: 500
    unit: What to count. Each Chinese or Japanese character is a word; `items` are those of a list. Example: words
    """
    if unit == "items":
        items = trial.data
        is_the_whole_reply = isinstance(items, dict) and items is not examined(trial) and "output" in items
        if is_the_whole_reply or not isinstance(items, list | dict):
            return Result(False, None, f"wanted a list, found {quote(trial.output)}")
        return within(len(items), min, max, " items")
    text = comparable(trial.output.strip(), True)
    if unit == "words":
        pieces = re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", text)
        return within(sum(any(map(str.isalnum, piece)) for piece in pieces), min, max, " words")
    return within(len(text), min, max, " characters")


@register("check", from_sample=("value", "expected"), reads_answer=True)
def similarity(
    trial: Trial, *, value: FilledText, min: PassingRate = 0.8, case_sensitive: CaseSensitive = False
) -> Result:
    """The answer is spelt nearly like the value; meaning plays no part. The score is the similarity.

    value: The text to compare with. Default: the sample's `expected`. Example: Returns are free for 30 days.
    min: The least similarity: twice the characters that both have in order, over their total length. Example: 90%
    """
    from rapidfuzz.distance import Indel

    wanted, found = comparable(as_text(value), case_sensitive).strip(), comparable_output(trial, case_sensitive).strip()
    if len(wanted) * len(found) > _LONGEST_COMPARED:
        raise Unmeasurable("The texts are too long to compare (the limit is about 100,000 characters each).")
    score = Indel.normalized_similarity(wanted, found)
    return Result(score >= min - TOLERANCE, score, f"wanted {min:.0%} like {quote(value)}, found {score:.0%}")
