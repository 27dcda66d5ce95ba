"""promptfoo's assertions as checks that give the same verdicts."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalsuite.i18n import say
from evalsuite.importers.moved import CannotMove, Json, as_plain_text
from evalsuite.importers.promptfoo.config import listed, parsed
from evalsuite.importers.promptfoo.providers import path_in
from evalsuite.problems import BadValue
from evalsuite.text.structures import NUMBER
from evalsuite.values.kinds import read_number
from evalsuite.values.quoting import as_text

Check = tuple[str, Json]
"""Its type and its options."""


@dataclass(frozen=True)
class Asserted:
    kind: str
    """Without `not-`."""
    is_negated: bool
    value: Any
    """With its files read and its templates filled in."""
    threshold: Any
    score_counts: bool
    """Whether its test has a threshold, so that more than pass or fail matters."""
    tools: list[Json]

    def number(self, usual: float | None = None) -> float:
        try:
            return read_number(usual if self.threshold is None else self.threshold)
        except BadValue as error:
            raise CannotMove(error.problem.message) from None

    @property
    def text(self) -> str:
        if self.value is None or isinstance(self.value, dict):
            raise CannotMove(say("moved.no-value"))
        return ",".join(map(as_text, listed(self.value)))


def _escaped(text: str) -> str:
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def _contains(one: Asserted) -> Check:
    words, needs_all = [one.text], one.kind.endswith("-all")
    if one.kind.endswith(("-all", "-any")):
        split = one.value if isinstance(one.value, list) else next(csv.reader([one.text], skipinitialspace=True), [])
        words = [as_text(word) if isinstance(one.value, list) else word.strip() for word in split if word != ""]
    case = {"case_sensitive": not one.kind.startswith("i")}
    # Our checks on words give a share as their score, and tidy the ends of a word.
    is_plain = all(word == word.strip() and word.isprintable() and word[:1] not in "[" for word in words)
    if not is_plain or (words[1:] and (one.score_counts or (needs_all and one.is_negated))):
        patterns = list(map(_escaped, words))
        pattern = r"(?s)\A" + "".join(f"(?=.*{one})" for one in patterns) if needs_all else "|".join(patterns)
        return "regex", {"pattern": pattern, **case, "negate": one.is_negated}
    options = {"keywords": words, "literal": True, **case}
    if one.is_negated:
        return "must_not_mention", options | {"negate": False}
    return "must_mention", options | {"whole_word": False} | ({"mode": "any"} if words[1:] and not needs_all else {})


def _equals(one: Asserted) -> Check:
    if isinstance(one.value, dict | list):
        return "equals", {"value": one.value, "exact": True}
    if not one.text.strip():
        return "regex", {"pattern": rf"\A{one.text}\Z"}
    return "equals", {"value": one.text, "exact": True}


def _regex(one: Asserted) -> Check:
    """In JavaScript, `$` does not match before a last line break, and `\\d`, `\\w` and `\\b` know only ASCII."""
    pattern = re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]|(\$)", lambda found: r"\Z" if found[1] else found[0], one.text)
    return "regex", {"pattern": "(?a)" * bool(re.search(r"\\[dwbDWB]", pattern)) + pattern}


def _json(one: Asserted) -> Check:
    where = {"where": "alone" if one.kind == "is-json" else "anywhere"}
    schema = parsed(one.value) if isinstance(one.value, str) else one.value
    return ("json_schema", {"schema": schema, **where}) if schema else ("is_json", where)


def _word_count(one: Asserted) -> Check:
    limits = one.value if isinstance(one.value, dict) else {"min": one.text, "max": one.text}
    low, high = (as_text(limits.get(key, "")) for key in ("min", "max"))
    if not (low or high) or not all(NUMBER.fullmatch(limit) for limit in (low, high) if limit):
        raise CannotMove(say("moved.no-value"))
    condition = f"{low + ' <= ' if low else ''}(output.split() | length){' <= ' + high if high else ''}"
    return "formula", {"value": f"{{{{ {condition} }}}}"}


def _valid_calls(one: Asserted) -> Check:
    if not one.tools:
        raise CannotMove(say("moved.no-tools"))
    forms = [{"properties": {"name": {"const": t["name"]}, "arguments": t.get("parameters", {})}} for t in one.tools]
    schema = {"type": "array", "minItems": 1, "items": {"anyOf": forms}}
    return "json_schema", {"schema": schema, "field": "{{ tool_calls | tojson }}"}


_GRADED_BY_RULE: dict[str, Callable[[Asserted], Check]] = {
    **{f"{case}contains{how}": _contains for case in ("", "i") for how in ("", "-all", "-any")},
    **dict.fromkeys(("is-json", "contains-json"), _json),
    **dict.fromkeys(
        ("is-valid-openai-tools-call", "is-valid-openai-function-call", "is-valid-function-call"), _valid_calls
    ),
    **dict.fromkeys(
        ("similar", "similar:cosine"),
        lambda one: (
            "meaning",
            {"value": one.value if isinstance(one.value, list) else one.text, "min": one.number(0.75)},
        ),
    ),
    "equals": _equals,
    "regex": _regex,
    "word-count": _word_count,
    "starts-with": lambda one: ("starts_with", {"value": one.text, "exact": True}),
    "cost": lambda one: ("cost", {"max": one.number()}),
    "latency": lambda one: ("latency", {"max": one.number()}),
    "levenshtein": lambda one: ("edit_distance", {"value": one.text, "max": int(one.number(5))}),
    "rouge-n": lambda one: ("rouge", {"value": one.text, "min": one.number(0.75)}),
}
_OUR_TEMPLATES = {"formula": "value", "json_schema": "field"}
_AGREES = (
    "The answer does not disagree with this reference answer on any fact. It may say more or less than it does. "
    "The reference answer: {}"
)
_CRITERIA = {
    "llm-rubric": "{}",
    "model-graded-closedqa": "{}",
    "g-eval": "{}",
    "factuality": _AGREES,
    "model-graded-factuality": _AGREES,
    "answer-relevance": "The answer addresses what the user asked.",
    "conversation-relevance": "The answer is relevant to the conversation before it.",
    "context-faithfulness": "Score the share of the answer's claims that the context supports.",
    "context-relevance": "Ignore the answer. Score the share of the context that is needed for what the user asked.",
    "context-recall": "Ignore the answer. Score the share of these statements that the context supports: {}",
}
"""For a judge, and so always in English."""


def is_for_a_judge(kind: str) -> bool:
    return kind in _CRITERIA


def criterion_of(one: Asserted) -> tuple[str, float | None]:
    """With the score that passes, unless the judge is only to say yes or no."""
    value = "\n".join(f"- {as_text(item)}" for item in one.value) if isinstance(one.value, list) else one.value
    if "{}" in (criterion := _CRITERIA[one.kind]) and value is None:
        raise CannotMove(say("moved.no-value"))
    if one.kind == "g-eval" and isinstance(one.value, list):
        criterion = "Score each of these, and give the mean:\n{}"
    if one.kind.endswith(("factuality", "closedqa")) or (one.kind == "llm-rubric" and not one.threshold):
        return criterion.format(as_text(value)), None
    return criterion.format(as_text(value)), one.number({"g-eval": 0.7, "conversation-relevance": 0.5}.get(one.kind, 0))


def check_of(one: Asserted) -> Check:
    if one.kind not in _GRADED_BY_RULE:
        raise CannotMove(say("moved.code") if one.kind in ("javascript", "python", "ruby") else say("moved.no-check"))
    name, options = _GRADED_BY_RULE[one.kind](one)
    options = {key: item if _OUR_TEMPLATES.get(name) == key else as_plain_text(item) for key, item in options.items()}
    return name, options | {"negate": options.get("negate", one.is_negated)}


def field_for(transform: str) -> str:
    """For the few transforms that only pick or tidy a part of the answer."""
    code = transform.strip().removeprefix("return ").rstrip("; ")
    methods = {".trim()": " | trim", ".toLowerCase()": " | lower", ".toUpperCase()": " | upper"}
    if method := next((method for method in methods if code.endswith(method)), None):
        return field_for(code.removesuffix(method)).removesuffix(" }}") + methods[method] + " }}"
    if code == "output":
        return "{{ output }}"
    if (path := path_in(code, r"JSON\.parse\(output\)|output")) is None:
        raise CannotMove(say("moved.transform"))
    if call := re.fullmatch(r"(\[\d+\])\.function(?:Call)?\.(?:(name)|(?:args|arguments)(.*))", path):
        return f"{{{{ tool_calls{call[1]}.{call[2] or 'arguments' + call[3]} }}}}"
    return "{{ data" + ("." if path[:1] not in "[" else "") + path + " }}"
