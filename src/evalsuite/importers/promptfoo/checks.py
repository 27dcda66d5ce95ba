"""The checks of one test: its assertions with their weights and names, and the judges and models that those need."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from evalsuite.i18n import say
from evalsuite.importers.moved import USUAL_JUDGE, CannotMove, Json, Moved, as_plain_text, unique
from evalsuite.importers.promptfoo.assertions import Asserted, Check, check_of, criterion_of, field_for, is_for_a_judge
from evalsuite.importers.promptfoo.cases import Assertion, Case
from evalsuite.importers.promptfoo.config import FILE, Files, listed
from evalsuite.importers.promptfoo.nunjucks import filled_in
from evalsuite.importers.promptfoo.providers import Provider, model_of
from evalsuite.problems import SuiteError
from evalsuite.records.slo import MEASURES, is_metric
from evalsuite.text.structures import is_number
from evalsuite.values.quoting import as_text

_USUAL_EMBEDDING = {"name": "text-embedding-3-large"}
_LEFT_OUT = {"negate": False, "weight": 1}


def threshold_of(case: Case) -> Any:
    """A test that is one `assert-set` has that set's."""
    sets = [one.written for one in case.assertions if one.written.get("type") == "assert-set"]
    own = case.written.get("threshold")
    return sets[0].get("threshold") if own is None and len(sets) == len(case.assertions) == 1 else own


def _weight(written: Json) -> float:
    return weight if is_number(weight := written.get("weight", 1)) else 1


class Checks:
    def __init__(self, files: Files, moved: Moved, tools: list[Json], objection_to: Callable[[Json], str]) -> None:
        """`objection_to` says why a suite would refuse a check, if it would."""
        self._files, self._moved, self._tools, self._objection_to = files, moved, tools, objection_to

    def of(self, case: Case) -> tuple[list[tuple[Assertion, Json]], bool]:
        """With whether they are all of its assertions."""
        checks, names, is_whole = [], set[str](), True
        for assertion in self._flat(case.assertions, case):
            try:
                name, options = self._check(assertion.written, case)
                if metric := filled_in(as_text(assertion.written.get("metric") or ""), case.variables).strip():
                    metric += "-check" * (is_metric(metric) or metric in MEASURES)
                    names.add(own := unique(metric, names))
                    options["name"] = own
                check = {name: {key: item for key, item in options.items() if _LEFT_OUT.get(key, ...) != item}}
                if name != "judge" and (objection := self._objection_to(check)):
                    raise CannotMove(objection)
                checks.append((assertion, check))
            except (CannotMove, SuiteError) as why:
                self._moved.lose(str(assertion.written.get("type") or "$ref"), assertion.where, why)
                is_whole = False
        return checks, is_whole

    def _flat(self, assertions: list[Assertion], case: Case) -> Iterator[Assertion]:
        """The members of an `assert-set` share its weight. One with a threshold has no like among other checks."""
        for one in assertions:
            written = one.written
            if written.get("type") != "assert-set" or written.get("threshold") not in (None, threshold_of(case)):
                yield one
                continue
            parts = listed(written.get("assert"))
            members = [part if isinstance(part, dict) else {"type": str(part)} for part in parts]
            total = sum(map(_weight, members)) or 1
            for number, member in enumerate(members):
                shared = {
                    "metric": written.get("metric"),
                    **member,
                    "weight": _weight(written) * _weight(member) / total,
                }
                yield from self._flat([replace(one, written=shared, where=f"{one.where}.assert[{number}]")], case)

    def _check(self, written: Json, case: Case) -> Check:
        kind, value = str(written.get("type")).removeprefix("not-"), written.get("value")
        if kind not in ("javascript", "python", "ruby"):
            value = [self._value(item, case) for item in value] if isinstance(value, list) else self._value(value, case)
        is_negated, counts = kind != written.get("type"), threshold_of(case) is not None
        one = Asserted(kind, is_negated, value, written.get("threshold"), counts, self._tools)
        if written.get("contextTransform"):
            raise CannotMove(say("moved.transform"))
        name, options = self._judged(one, written, case) if is_for_a_judge(kind) else check_of(one)
        if name == "meaning":
            self._settle_embedding(self._grader(written, case, "embedding") or _USUAL_EMBEDDING)
        transforms = [part["transform"] for part in (case.options, written) if part.get("transform")]
        if transforms[1:] or (transforms and "field" in options):
            raise CannotMove(say("moved.transform"))
        if transforms:
            options["field"] = field_for(str(transforms[0]))
        return name, options | {"weight": options.get("weight", _weight(written))}

    def _value(self, value: Any, case: Case) -> Any:
        if not isinstance(value, str):
            return self._files.value(value)
        return self._files.value(value) if value.startswith(FILE) else filled_in(value, case.variables)

    def _grader(self, written: Json, case: Case, kind: str) -> Json | None:
        given = self._files.value(written.get("provider") or case.options.get("provider"))
        if isinstance(given, dict) and not given.keys().isdisjoint(("text", "embedding")):
            given = given.get(kind)
        elif given and (kind == "embedding") != any(
            word in Provider.of(given).id for word in ("embed", "similarity", "extraction")
        ):
            given = None
        return model_of(Provider.of(given), self._files) if given else None

    def _settle_embedding(self, model: Json) -> None:
        if "api" in model or self._moved.settings.setdefault("embedding_model", model) != model:
            raise CannotMove(say("moved.embedding"))

    def _judged(self, one: Asserted, written: Json, case: Case) -> Check:
        own_prompt = self._files.value(written.get("rubricPrompt") or case.options.get("rubricPrompt"))
        if is_own := own_prompt and one.kind == "llm-rubric":
            one = replace(one, value=_from_rubric_prompt(own_prompt, one.value, case))
        criterion, mark = criterion_of(one)
        if own_prompt and not is_own:
            criterion = _from_rubric_prompt(own_prompt, one.value, case) + "\n\n" + criterion
        settings, model = self._moved.settings, self._grader(written, case, "text") or USUAL_JUDGE
        is_usual = settings.setdefault("judge_model", model) == model
        if mark is None and is_usual:
            return "rubric", {"rubric": as_plain_text(criterion), "negate": one.is_negated}
        judge: Json = {"prompt": as_plain_text(criterion)} | ({"min": mark} if mark else {})
        judge |= ({"labels": {"pass": 1, "fail": 0}} if mark is None else {}) | (
            {} if is_usual else {"model": {"api": "openai"} | model}
        )
        judges = settings.setdefault("judges", {})
        name = next((name for name, known in judges.items() if known == judge), None) or unique(one.kind, judges)
        judges[name] = judge
        # With no threshold, promptfoo passes any score.
        return "judge", {"judge": name, "negate": one.is_negated} | ({"weight": 0} if mark == 0 else {})


def _from_rubric_prompt(prompt: Any, rubric: Any, case: Case) -> str:
    """The answer itself reaches the judge apart from its instructions, where it cannot pass for one."""
    text = "\n\n".join(
        as_text(part.get("content", part) if isinstance(part, dict) else part) for part in listed(prompt)
    )
    ours = dict.fromkeys(("output", "completion"), "(the answer above)")
    ours |= dict.fromkeys(("rubric", "criteria", "ideal"), rubric or "")
    return str(filled_in(text, {"input": "(the conversation above)"} | case.variables | ours))
