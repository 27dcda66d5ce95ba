"""The one parser of judges' replies."""

import re
from dataclasses import dataclass
from typing import Any

from evalsuite.core.text import as_text, join_words, quote
from evalsuite.text.looks import comparable
from evalsuite.text.structures import embedded, is_number

_NUMBER = r"[-+]?(?:\d{1,15}(?:\.\d+)?|\.\d+)"
_RATED = re.compile(rf"({_NUMBER})(?:\s*(?:/|out of)\s*({_NUMBER}))?\s*(?:分|points?|stars?)?")
_BRACKETS = re.compile(r"\[\[([^\[\]\n]{1,100})\]\]")
_NAMED = re.compile(
    r"(?:(?<![a-z])(?:score|rating|label|verdict|grade)|得分|评分|分数|结论|标签)"
    r"[*_`\"' ]{0,6}[:：=][\s*_`]{0,9}([^\n]{1,200})",
    re.IGNORECASE,
)
_BROKEN_VERDICT = re.compile(r'\{\s*"(?:score|label|reason)"[^}]*')
_DECORATION = " \t\r\n*_`#>\"'“”.。!！[]"
_LABEL_END = re.compile(r"[(（。]|\.(?:\s|$)| [-–—] (?!\d)|\*\*")
_SCORE_END = re.compile(rf"[,;](?!\d)|[，；]|{_LABEL_END.pattern}")


@dataclass(frozen=True)
class Verdict:
    value: float
    """On the judge's own scale."""
    label: str | None
    reason: str


class Unreadable(ValueError):
    pass


def parse_reply(reply: str, scale: tuple[float, float], labels: dict[str, float] | None) -> Verdict:
    """The last verdict in the reply. If that one is off the scale, an earlier one does not stand in for it."""
    # Some servers put the opening tag in the prompt, so only the closing one is sure to be here.
    text = re.split(r"</think(?:ing)?>", reply)[-1]
    if re.search(r"<think(?:ing)?>", text):
        raise Unreadable("the reply stops while the judge is still thinking")
    stated, reason = _last_stated(text, labels)
    if labels is not None:
        if (label := _label(stated, labels)) is None:
            raise Unreadable(f"{quote(stated, 60)} is not one of the labels ({', '.join(labels)})")
        return Verdict(labels[label], label, reason)
    low, high = scale
    rated = (
        None
        if isinstance(stated, bool)
        else _RATED.fullmatch(as_text(stated).strip(_DECORATION.replace(".", "")).rstrip("."))
    )
    if not rated and not is_number(stated):
        raise Unreadable(f"there is no score in {quote(stated, 60)}")
    value = float(rated[1] if rated else stated)
    if not low <= value <= high or (rated and rated[2] and float(rated[2]) != high):
        raise Unreadable(f"{quote(stated, 60)} is off the scale from {low:g} to {high:g}")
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
        order = ("label", "verdict", "score") if labels else ("score", "rating")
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
    if not candidates and (_label(last_line, labels) if labels else _RATED.fullmatch(last_line.strip("*_` "))):
        return last_line, text.strip() if last_line != text.strip() else ""
    if not candidates:
        return text.strip(), text.strip()
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _named_verdict(match: re.Match[str], labels: dict[str, float] | None) -> str | None:
    """What follows `Score:` or the like, unless that is prose ("Score: see below") or a quotation."""
    is_quoted = match.string[: match.start()].endswith(('"', "“")) and not re.match(r'\w+["”]', match[0])
    line = match[1].strip(_DECORATION.replace(".", ""))
    if is_quoted or "[[" in match[0]:
        return None
    if labels:
        stated = line if _label(line, labels) else _LABEL_END.split(line)[0]
        return stated if _label(stated, labels) or not match[0].lower().startswith(("score", "rating")) else None
    stated = _SCORE_END.split(line)[0].strip()
    return stated if re.match(_NUMBER, stated) or (" " not in stated and match[0][:5].lower() == "score") else None
