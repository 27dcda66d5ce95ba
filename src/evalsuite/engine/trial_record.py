"""A finished attempt as a line of results.jsonl."""

from typing import Any

from msgspec.structs import replace

from evalsuite.checks.classification import with_labels
from evalsuite.checks.grading import out_of_turns, score_trial, with_one_of_each_rule, with_turns_averaged
from evalsuite.checks.review import with_marks
from evalsuite.config.suite import Job
from evalsuite.engine.attempts import Attempt
from evalsuite.engine.prepared import Prepared
from evalsuite.records.results import CheckRecord, Status, TrialRecord
from evalsuite.records.sample import ACTING_FIELDS, EXPECTATIONS

_SHOWN_FIELDS = frozenset(("input", "tags", "description", "vars", "context", *EXPECTATIONS, *ACTING_FIELDS))


def record_of(prepared: Prepared, job: Job, number: int, attempt: Attempt) -> TrialRecord:
    results: list[Any] = attempt.results
    if prepared.suite.metrics:
        results = list(map(with_labels, results, job.steps))
    if marks := prepared.suite.scorer.turn_average:
        results = with_turns_averaged(results, marks)
    if prepared.suite.reviews and not attempt.error:
        results = with_marks(_record(prepared, job, number, attempt, results), job, prepared.suite.marks)
    if prepared.suite.has_never:
        results = with_one_of_each_rule(results)
    if (simulation := attempt.transcript.simulation) and simulation.ran_out:
        results = [*results, out_of_turns(len(simulation.inputs))]
    return _record(prepared, job, number, attempt, results)


def _record(prepared: Prepared, job: Job, number: int, attempt: Attempt, results: list[CheckRecord]) -> TrialRecord:
    sample = job.sample
    status: Status
    pass_score = prepared.suite.scorer.pass_score_of(job)
    status, score = ("error", 0.0) if attempt.error else score_trial(results, pass_score)
    record = TrialRecord(
        id=sample.id,
        trial=number,
        status=status,
        score=score,
        checks=results,
        turn_inputs=[turn.input for turn in job.turns] if job.turns else None,
        scripted="mock_responses" in sample.fields and not (prepared.recorded or prepared.selection.no_mocks),
        transcript=attempt.transcript,
        turns=attempt.turns or None,
        error=attempt.error,
        source=sample.origin.label(sample.line),
        fingerprint=job.fingerprint,
        traceback=attempt.traceback,
        retries=attempt.retries,
        cached=attempt.cached,
    )
    if _SHOWN_FIELDS.isdisjoint(fields := sample.fields):
        return record
    return replace(record, **{name: fields[name] for name in _SHOWN_FIELDS.intersection(fields)})
