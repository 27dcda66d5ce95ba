"""The one parser of judges' replies."""

import re
from typing import Any

from msgspec import Struct

from evalsuite.i18n import say, say_in_english
from evalsuite.text.lazy import lazy_pattern
from evalsuite.text.looks import comparable, plain_characters
from evalsuite.text.structures import embedded, is_number
from evalsuite.text.thinking import split_thinking, without_later_blocks
from evalsuite.values.quoting import as_text, join_words, quote

_NUMBER = r"[-+]?(?:\d{1,15}(?:\.\d+)?|\.\d+)"
_OUT_OF = r"\s*分?\s*(?:[/／]|out of|[，,（(]\s*满分\s*)\s*"
_RATED = lazy_pattern(rf"({_NUMBER})(?:{_OUT_OF}({_NUMBER}))?\s*(?:分|points?|stars?)?[)）]?")
_WITH_SCALE = rf"{_NUMBER}(?:{_OUT_OF}{_NUMBER}(?:\s*分)?[)）]?|\s*分)"
_CLAUSE_END = r"[*_]*\s*(?:\Z|\n|[,，;；:：。!！(（—]|\.(?!\d)|[-–] (?!\d))"
_BECAUSE = r"[*_]*(?:\s*[,，]\s*|\s+)(?:(?:because|since|as)\b|因为|由于)"
_OPENING_SCORE = lazy_pattern(rf"[\s*_#]*({_WITH_SCALE}(?={_CLAUSE_END}|{_BECAUSE})|{_NUMBER}(?={_BECAUSE}))", re.I)
_GIVEN_SCORE = lazy_pattern(
    rf"(?:\b(?:give|rate|score|award)(?: (?:it|this|the answer))?(?: an?)? |[给打][它这]?|评为|评分为|得分为)[\s*]*"
    rf"({_WITH_SCALE})(?={_CLAUSE_END}|{_BECAUSE})",
    re.I,
)
_DOUBT = lazy_pattern(r"\d|\b(?:not|cannot|never|if|otherwise)\b|n['’]t\b|[不没未否]|无法|如果|若", re.I)
"""A sentence such as "I would not give it 5/5", or one with a second number, gives no score."""
_END_OF_LABEL = lazy_pattern(rf"{_BECAUSE}|{_CLAUSE_END}", re.I)
_TAKES_IT_BACK = lazy_pattern(r"\W*(?:(?:but|however|though|although|or|wait|actually)\b|但|不过|可是|或)", re.I)
_DENIES = lazy_pattern(r"\W*(?:no|false|none|not really|0|否|不是?|没有?|无)\s*(?:[,，.。;；(（]|\Z)", re.I)
"""In "Correct: no", the label is only the question."""
_BRACKETS = lazy_pattern(r"\[\[([^\[\]\n]{1,100})\]\]")
_NAMED = lazy_pattern(
    r"(?:(?<![a-z])(?:score|rating|label|verdict|grade)|得分|评分|分数|结论|标签)"
    r"[*_`\"' ]{0,6}[:：=][\s*_`]{0,9}([^\n]{1,200})",
    re.IGNORECASE,
)
_BROKEN_VERDICT = lazy_pattern(r'\{\s*"(?:score|label|reason)"[^}]*')
_DECORATION = " \t\r\n*_`#>\"'“”.。!！[]"
_LABEL_END = lazy_pattern(r"[(（。]|\.(?:\s|$)| [-–—] (?!\d)|\*\*")
_SCORE_END = lazy_pattern(rf"[,;](?!\d)|[，；]|{_LABEL_END.pattern}")


class Verdict(Struct, frozen=True):
    value: float
    """On the judge's own scale."""
    label: str | None
    reason: str


class Unreadable(ValueError):
    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(say(key, **values))
        self.for_the_judge = say_in_english(key, **values)
        """A judge is asked in the same words whatever the suite's language, so that its verdicts are the same."""


def parse_reply(reply: str, scale: tuple[float, float], labels: dict[str, float] | None) -> Verdict:
    """The last verdict in the reply. If that one is off the scale, an earlier one does not stand in for it."""
    answer = tagged.answer if (tagged := split_thinking(reply)) else reply
    if answer is None:
        raise Unreadable("judge.still-thinking")
    stated, reason = _last_stated(without_later_blocks(answer), labels)
    if labels is not None:
        if (label := _label(stated, labels)) is None:
            raise Unreadable("judge.no-label", stated=quote(stated, 60), labels=", ".join(labels))
        return Verdict(labels[label], label, reason)
    low, high = scale
    rated = (
        None
        if isinstance(stated, bool)
        else _RATED.fullmatch(plain_characters(as_text(stated)).strip(_DECORATION.replace(".", "")).rstrip("."))
    )
    if not rated and not is_number(stated):
        raise Unreadable("judge.no-score", stated=quote(stated, 60))
    value = float(rated[1] if rated else stated)
    if not low <= value <= high or (rated and rated[2] and float(rated[2]) != high):
        raise Unreadable("judge.off-scale", stated=quote(stated, 60), low=low, high=high)
    return Verdict(value, None, reason)


def _label(stated: Any, labels: dict[str, float]) -> str | None:
    def plain(word: str) -> str:
        return join_words(comparable(word.strip(_DECORATION)))

    word = as_text(stated)
    exact = (label for label in labels if comparable(label) == comparable(word.strip()))
    return next(exact, None) or next((label for label in labels if plain(label) == plain(word) != ""), None)


def _last_stated(text: str, labels: dict[str, float] | None) -> tuple[Any, str]:
    candidates: list[tuple[int, Any, str]] = []
    prose = text
    for start, end, value in embedded(text):
        # What a JSON verdict quotes in its reason is not a second verdict.
        prose = prose[:start] + " " * (end - start) + prose[end:]
        entries = {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
        order = ("label", "verdict", "结论", "score") if labels else ("score", "rating", "评分", "得分", "分数")
        if (key := next((key for key in order if key in entries), None)) is not None:
            reason = entries.get("reason") or entries.get("reasoning") or entries.get("explanation") or ""
            candidates.append((start, entries[key], as_text(reason)))
    # A broken JSON verdict may hold half a number or quote the answer's fake verdict, so nothing in it is trusted.
    for broken in _BROKEN_VERDICT.finditer(prose):
        candidates.append((broken.start(), broken[0], ""))
        prose = prose[: broken.start()] + " " * len(broken[0]) + prose[broken.end() :]
    candidates += [(match.start(), match[1], text.strip()) for match in _BRACKETS.finditer(prose)]
    for match in _NAMED.finditer(prose):
        if (stated := _named_verdict(match, labels)) is not None:
            candidates.append((match.start(), stated, text.strip()))
    # A bare last line counts only where nothing marks a verdict: it may as well end a sum.
    last_line = prose.strip().rpartition("\n")[2]
    if not candidates and (_label(last_line, labels) if labels else _RATED.fullmatch(last_line.strip("*_` 。"))):
        return last_line, text.strip() if last_line != text.strip() else ""
    if not candidates:
        in_words = _opening_label(prose, labels) if labels else _score_in_words(prose)
        return text.strip() if in_words is None else in_words, text.strip()
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _opening_label(text: str, labels: dict[str, float]) -> str | None:
    """The label of "Yes, because…", unless the reply goes on to take it back or ends in another."""
    opening, rest = [*_END_OF_LABEL.split(text.strip(), maxsplit=1), ""][:2]
    label = _label(opening, labels)
    closing = re.split(r"\b(?:so|is|therefore)\b|所以|因此|[,，:：;；.。!！—]", rest.rstrip(_DECORATION), flags=re.I)[
        -1
    ]
    return (
        None
        if _TAKES_IT_BACK.match(rest) or _DENIES.match(rest) or _label(closing, labels) not in (None, label)
        else label
    )


def _score_in_words(text: str) -> str | None:
    """The score of "4/5, because…" or "I give it 4/5". Any other number in a sentence may be about anything."""
    if given := _GIVEN_SCORE.search(text):
        is_in_doubt = _DOUBT.search(text[: given.start()] + text[given.end() :])
        return None if is_in_doubt else given[1]
    return opening[1] if (opening := _OPENING_SCORE.match(text)) else None


def _named_verdict(match: re.Match[str], labels: dict[str, float] | None) -> str | None:
    """What follows `Score:` or the like, unless that is prose ("Score: see below") or a quotation."""
    is_quoted = match.string[: match.start()].endswith(('"', "“")) and not re.match(r'\w+["”]', match[0])
    line = match[1].strip(_DECORATION.replace(".", ""))
    if is_quoted or "[[" in match[0]:
        return None
    if labels:
        stated = line if _label(line, labels) else _LABEL_END.split(line)[0]
        stated = stated if _label(stated, labels) else _opening_label(line, labels) or stated
        return stated if _label(stated, labels) or not match[0].lower().startswith(("score", "rating")) else None
    stated = opening[1] if (opening := _OPENING_SCORE.match(line)) else _SCORE_END.split(line)[0].strip()
    return stated if re.match(_NUMBER, stated) or (" " not in stated and match[0][:5].lower() == "score") else None
