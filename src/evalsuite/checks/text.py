"""Checks on the form of an answer's text."""

import re
from typing import Annotated, Literal
from unicodedata import normalize

from evalsuite.checks.expected import acceptable_texts
from evalsuite.checks.form import Spelling
from evalsuite.checks.options import (
    NEEDS_A_LIMIT,
    CaseSensitive,
    Exact,
    FilledText,
    LiteralText,
    PassingRate,
    validate_order,
    validate_pattern,
    within,
)
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial, examined, examined_for
from evalsuite.problems import Unmeasurable
from evalsuite.records.slo import TOLERANCE
from evalsuite.text.cells import spellings
from evalsuite.text.likeness import likeness
from evalsuite.text.looks import UNSPACED, comparable, visible
from evalsuite.values import kinds, patterns
from evalsuite.values.quoting import QUOTED, as_text, quote, quote_apart, shorten

_LONGEST_COMPARED = 10**10


@register("check", reads_answer=True)
def non_empty(trial: Trial, *, min_length: Annotated[int, {**kinds.INTEGER, "minimum": 1}] = 1) -> Result:
    """The answer is not blank.

    min_length: The fewest characters, not counting space at either end. Example: 20
    """
    size = len(visible(trial.output).strip())
    if size == 2 and trial._transcript.data in ([], {}):
        size = 0
    return Result(size >= min_length, None, say("text.min-length", min_length=min_length, size=size))


@register("check", reads_answer=True)
def starts_with(
    trial: Trial,
    *,
    value: FilledText,
    case_sensitive: CaseSensitive = False,
    literal: LiteralText = True,
    exact: Exact = False,
) -> Result:
    """The answer starts with this text.

    value: The opening. Example: Dear
    """
    text, spelling = as_text(examined_for(trial, value)), Spelling(case_sensitive, literal)

    def opens(how: Spelling) -> bool:
        if exact:
            return text.startswith(value)
        pairs = (pair for wanted in spellings(value) for pair in how.pairs(wanted, text))
        return any(found.lstrip().startswith(wanted.lstrip()) for wanted, found in pairs)

    asked_for, got = quote(value), quote(text.strip(), len(value) + 30)
    if not (passed := opens(spelling)) and len(value) > QUOTED:
        asked_for, got = quote_apart(value.lstrip(), text.strip())
    reason = say("text.starts", value=asked_for, text=got)
    return Result(passed, None, reason if passed else reason + spelling.hint(opens))


@register("check", reads_answer=True)
def ends_with(
    trial: Trial, *, value: FilledText, case_sensitive: CaseSensitive = False, literal: LiteralText = True
) -> Result:
    """The answer ends with this text.

    value: The ending. Example: Anything else?
    """
    text, spelling = as_text(examined_for(trial, value)), Spelling(case_sensitive, literal)

    def closes(how: Spelling) -> bool:
        pairs = (pair for wanted in spellings(value) for pair in how.pairs(wanted, text))
        return any(found.rstrip().endswith(wanted.rstrip()) for wanted, found in pairs)

    asked_for, got = quote(value), quote(text.strip(), from_end=True)
    if not (passed := closes(spelling)) and len(value) > QUOTED:
        asked_for, got = quote_apart(value.rstrip(), text.strip(), from_end=True)
    reason = say("text.ends", value=asked_for, text=got)
    return Result(passed, None, reason if passed else reason + spelling.hint(closes))


@register("check", validate=validate_pattern, reads_answer=True)
def regex(trial: Trial, *, pattern: Annotated[str, kinds.PATTERN], case_sensitive: CaseSensitive = True) -> Result:
    r"""The answer has a match for this regular expression.

    pattern: The expression, best in single quotes. Example: 'T-\d+'
    """
    text = as_text(examined_for(trial, pattern))
    match = patterns.search(normalize("NFC", pattern), normalize("NFC", text), not case_sensitive)
    if match is None:
        return Result(False, None, say("pattern.missing", pattern=pattern, text=quote(text)))
    return Result(
        True,
        None,
        say("pattern.found", pattern=pattern, match=quote(match)),
        {"marked": [shorten(match, 1000)], "alone": True},
    )


@register("check", shorthand=False, rules=(NEEDS_A_LIMIT,), validate=validate_order, reads_answer=True)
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
            return Result(False, None, say("text.not-a-list", output=quote(trial.output)))
        return within(len(items), min, max, say("unit.items"))
    text = comparable(trial.output.strip(), True)
    if unit == "words":
        pieces = re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", text)
        return within(sum(any(map(str.isalnum, piece)) for piece in pieces), min, max, say("unit.words"))
    return within(len(text), min, max, say("unit.characters"))


@register("check", from_sample=("value", "expected"), reads_answer=True)
def similarity(
    trial: Trial,
    *,
    value: FilledText,
    min: PassingRate = 0.8,
    case_sensitive: CaseSensitive = False,
    literal: LiteralText = True,
) -> Result:
    """The answer is spelt nearly like the value; meaning plays no part. The score is the similarity.

    value: The text to compare with. Default: the sample's `expected`. Example: Returns are free for 30 days.
    min: The least similarity: twice the characters that both have in order, over their total length. Example: 90%
    """
    spelling, scores = Spelling(case_sensitive, literal), {}
    for text in (text for option in acceptable_texts(value, trial.output) for text in spellings(option)):
        if len(text) * len(trial.output) > _LONGEST_COMPARED:
            raise Unmeasurable(say("text.too-long"))
        pairs = spelling.pairs(text, trial.output)
        scores[text] = max(likeness(wanted.strip(), found.strip()) for wanted, found in pairs)
    closest, score = max(scores.items(), key=lambda item: item[1])
    return Result(score >= min - TOLERANCE, score, say("text.similarity", min=min, closest=quote(closest), score=score))
