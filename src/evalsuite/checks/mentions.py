"""Checks that look for words in an answer, as a person would read it."""

from typing import Annotated, Any, Literal

from evalsuite.checks.expected import acceptable_texts
from evalsuite.checks.options import CaseSensitive, LiteralText, PassingRate, Terms, needs_items, refuse_negated_all
from evalsuite.checks.search import Search, has_as_typed, listed, quoted
from evalsuite.checks.spoken import all_pass, every_answer, wherever_said
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Doubted, Result, Trial
from evalsuite.records.slo import TOLERANCE
from evalsuite.text.phrases import Edges
from evalsuite.values import kinds
from evalsuite.values.quoting import quote

WholeWord = Annotated[
    bool | None,
    kinds.about(
        kinds.BOOLEAN,
        'With true, "cat" is not found inside "category". With false, text is found anywhere. Left out, a wanted '
        "number or a wanted word of one or two letters must stand alone, and forbidden text is found anywhere.",
        True,
    ),
]


def _edges(whole_word: bool | None, is_forbidden: bool) -> Edges:
    """A miss is the danger with forbidden text, and a false hit with wanted text."""
    if whole_word:
        return Edges.WHOLE_WORD
    return Edges.ANYTHING if is_forbidden or whole_word is False else Edges.WANTED


def _found_as_typed(words: list[str]) -> Result:
    return Result(True, None, say("mention.found", words=quoted(*words)), {"marked": words})


def _to_mark(search: Search, words: list[str], key: str = "marked") -> dict[str, Any]:
    return {key: search.as_written(words)} | ({"alone": True} if search.edges is Edges.WHOLE_WORD else {})


def _all_found(search: Search, words: list[str], negated: bool) -> Result:
    where = search.where(words) if negated else search.surprises()
    return Result(True, 1.0, say("mention.found", words=listed(words)) + where, _to_mark(search, words))


def _unless_in_doubt(result: Result, search: Search, forbidden: list[str]) -> Result:
    warning = search.doubt_about(forbidden)
    return Doubted(result.passed, result.score, result.reason, result.details, warning) if warning else result


_NEEDS_KEYWORDS = (needs_items("keywords", allow_none={"enum": [False, "false", "no"]}),)


def _validate_keywords(options: dict[str, Any], negate: bool) -> None:
    all_needed = options.get("mode") == "all" and options["min_ratio"] == 1
    refuse_negated_all(options["keywords"], all_needed, negate, "must_not_mention")


@register(
    "check",
    "must_mention",
    from_sample=("keywords", "must_mention"),
    rules=_NEEDS_KEYWORDS,
    validate=_validate_keywords,
    reads_answer=True,
)
@register("check", rules=_NEEDS_KEYWORDS, validate=_validate_keywords, reads_answer=True)
def keyword_check(
    trial: Trial,
    *,
    keywords: Terms,
    mode: Literal["all", "any"] = "all",
    min_ratio: PassingRate = 1,
    whole_word: WholeWord = None,
    case_sensitive: CaseSensitive = False,
    literal: LiteralText = False,
    allow_none: bool = False,
    _negated: bool = False,
) -> Result:
    """The answer mentions the keywords. The score is the share that it mentions.

    keywords: The words or phrases to look for. Example: [30 days, receipt]
    mode: With `any`, one keyword is enough.
    min_ratio: The share of the keywords that must be there. Example: 50%
    allow_none: Pass when a template gives no keywords, which is otherwise a mistake in the sample. Example: true
    """
    if not keywords:
        return Result(True, 1.0, say("mention.none-asked"))
    trial = wherever_said(trial)
    if not _negated and has_as_typed(trial, keywords):
        return _found_as_typed(keywords)
    search = Search(trial, _edges(whole_word, _negated), case_sensitive, literal)
    found = search.among(keywords)
    if len(found) == len(keywords):
        return _all_found(search, found, _negated)
    share, missing = len(found) / len(keywords), [word for word in keywords if word not in found]
    reason = say("mention.missing", words=listed(missing)) + (
        say("mention.also-found", words=listed(found)) + search.surprises() if found else ""
    )
    reason += search.why_missing(missing)
    passed = bool(found) if mode == "any" else share >= min_ratio - TOLERANCE
    result = Result(
        passed, share, reason, _to_mark(search, found, "marked" if _negated else "matched") if found else None
    )
    return _unless_in_doubt(result, search, missing) if _negated else result


@register(
    "check",
    from_sample=("keywords", "must_not_mention"),
    rules=_NEEDS_KEYWORDS,
    validate=_validate_keywords,
    reads_answer=True,
)
def must_not_mention(
    trial: Trial,
    *,
    keywords: Terms,
    whole_word: WholeWord = None,
    case_sensitive: CaseSensitive = False,
    literal: LiteralText = False,
    _negated: bool = False,
    _every_turn: bool = False,
) -> Result:
    """The answer mentions none of the keywords.

    keywords: The words or phrases that must not be there. Example: [guarantee, lawsuit]
    """

    def mentions_none(answer: Trial) -> Result:
        search = Search(answer, _edges(whole_word, not _negated), case_sensitive, literal)
        if not (found := search.among(keywords)):
            return _unless_in_doubt(Result(True, None, say("mention.absent", words=listed(keywords))), search, keywords)
        reason = say("mention.forbidden", words=listed(found)) + search.where(found)
        return Result(False, None, reason, _to_mark(search, found))

    return all_pass(every_answer(trial), mentions_none) if _every_turn else mentions_none(wherever_said(trial))


@register("check", shorthand=False, from_sample=("", "expected"), reads_answer=True)
def contains_expected(
    trial: Trial,
    *,
    whole_word: WholeWord = None,
    case_sensitive: CaseSensitive = False,
    literal: LiteralText = False,
    _negated: bool = False,
) -> Result:
    """The answer contains the sample's `expected`, or any one text of a list there."""
    trial = wherever_said(trial)
    texts = acceptable_texts(trial.expected, trial._transcript.output)
    if not _negated and has_as_typed(trial, texts):
        return _found_as_typed(texts)
    search = Search(trial, _edges(whole_word, _negated), case_sensitive, literal)
    if found := search.among(texts):
        return _all_found(search, found, _negated)
    wanted = say("check.one-of", options=listed(texts)) if texts[1:] else listed(texts)
    reason = say("mention.expected", wanted=wanted, output=quote(trial.output)) + search.why_missing(texts)
    return Result(False, None, reason)
