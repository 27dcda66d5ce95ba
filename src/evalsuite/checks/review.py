"""People's marks, which decide `review` and override judges."""

from msgspec.structs import replace

from evalsuite.config.suite import Job, Step
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial
from evalsuite.problems import Unmeasurable
from evalsuite.records.marks import Mark, Marks
from evalsuite.records.results import CheckRecord, Reviewed, TrialRecord
from evalsuite.values import kinds
from evalsuite.values.quoting import shorten


@register(
    "check",
    rules=(kinds.forbidding("negated-review", "negate"),),
    reads_answer=True,
    is_for_people=True,
    gives_way=True,
)
def review(trial: Trial) -> Result:
    """A person has marked this answer `pass` in the suite's `reviews` file. Until someone marks it, it is an error."""
    raise Unmeasurable(say("review.waiting"))


def with_marks(record: TrialRecord, job: Job, marks: Marks) -> list[CheckRecord]:
    """The record's checks are still the results of the job's steps."""
    results = [
        replace(result, review=Reviewed()) if step.check.entry.is_for_people and result.status != "skipped" else result
        for step, result in zip(job.steps, record.checks, strict=True)
    ]
    record = replace(record, checks=results)

    def marked(step: Step, result: CheckRecord) -> CheckRecord:
        if not step.check.takes_marks or result.status == "skipped":
            return result
        if holding := marks.holding(record, result):
            return _decided(result, holding, is_a_judge=step.check.judge is not None)
        has_changed = result.is_for_people and marks.of(record, result)
        return replace(result, reason=say("review.changed")) if has_changed else result

    return list(map(marked, job.steps, results))


def _said(mark: Mark) -> str:
    who = mark.reviewer or say("review.someone")
    said = say("review.pass", who=who) if mark.passed else say("review.fail", who=who)
    return say("review.with-note", said=said, note=shorten(mark.note, 500)) if mark.note else said


def _decided(result: CheckRecord, marks: list[Mark], is_a_judge: bool) -> CheckRecord:
    judge, judge_reason = result.own_verdict if is_a_judge else (None, "")
    passed = marks[0].passed if len({mark.passed for mark in marks}) == 1 else None
    found = Reviewed(passed, list(dict.fromkeys(mark.reviewer for mark in marks)), judge, judge_reason)
    reason = say("word.semicolon").join(dict.fromkeys(map(_said, marks)))
    result = replace(result, fallback=False, warning=None, review=found)
    if passed is None:
        file = marks[0].place.file if marks[0].place else ""
        return replace(
            result, status="error", score=0.0, reason=say("review.disagree", marks=reason, file=file, id=marks[0].id)
        )
    if is_a_judge:
        reason = say("review.overrides", marks=reason, judge=judge_reason)
    return replace(result, status="pass" if passed else "fail", score=float(passed), reason=reason)
