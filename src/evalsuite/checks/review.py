"""People's marks, which decide `review` and override judges."""

from msgspec.structs import replace

from evalsuite.config.suite import Job, Step
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial
from evalsuite.problems import Unmeasurable
from evalsuite.records.marks import REVIEW, Mark, Marks, spellings_of
from evalsuite.records.results import Answer, CheckRecord, Reviewed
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


def with_marks(results: list[CheckRecord], job: Job, answer: Answer, marks: Marks) -> list[CheckRecord]:
    """The results are those of the job's steps."""
    for_people = [step for step in job.steps if step.check.entry.is_for_people]

    def marked(step: Step, result: CheckRecord) -> CheckRecord:
        if not step.check.takes_marks or result.status == "skipped":
            return result
        is_meant_by_blank = step.check.entry.is_for_people and (result.name == REVIEW or len(for_people) == 1)
        ever = [*marks.of(job.sample.id, result.name), *(marks.of(job.sample.id, "") if is_meant_by_blank else ())]
        answers = spellings_of(answer.transcript, answer.turns, result.turn) if ever else set()
        if holding := [mark for mark in ever if mark.output in answers]:
            return _decided(result, holding, is_a_judge=step.check.judge is not None)
        if step.check.judge:
            return result
        return replace(result, reason=say("review.changed") if ever else result.reason, review=Reviewed())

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
        places = say("word.list-comma").join(str(mark.place) for mark in marks)
        return replace(result, status="error", score=0.0, reason=say("review.disagree", marks=reason, places=places))
    if is_a_judge:
        reason = say("review.overrides", marks=reason, judge=judge_reason)
    return replace(result, status="pass" if passed else "fail", score=float(passed), reason=reason)
