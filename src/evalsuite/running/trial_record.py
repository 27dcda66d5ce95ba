"""A finished attempt as a line of results.jsonl."""

from typing import Any

from evalsuite.checks.grading import score_trial, with_one_of_each_rule
from evalsuite.core.records import TrialRecord
from evalsuite.core.sample import EXPECTATIONS
from evalsuite.running.attempts import Attempt
from evalsuite.running.prepared import Prepared
from evalsuite.suite.model import Job

_SHOWN_FIELDS = frozenset(("input", "tags", "description", "vars", "context", *EXPECTATIONS))


def record_of(prepared: Prepared, job: Job, number: int, attempt: Attempt) -> TrialRecord:
    sample, fields = job.sample, job.sample.fields
    results: list[Any] = attempt.results
    if prepared.suite.has_never:
        results = with_one_of_each_rule(results)
    status, score = ("error", 0.0) if attempt.error else score_trial(results, prepared.suite.scorer.pass_score)
    record = {"id": sample.id, "trial": number, "status": status, "score": score, "checks": results}
    for name in fields:
        if name in _SHOWN_FIELDS:
            record[name] = fields[name]
    if "mock_responses" in fields and not (prepared.recorded or prepared.selection.no_mocks):
        record["scripted"] = True
    if job.turns:
        record["turn_inputs"] = [turn.input for turn in job.turns]
    if attempt.error or attempt.turns:
        record |= attempt.to_json()
    else:
        record["transcript"] = attempt.transcript.to_json()
    record["source"] = sample.origin.label(sample.line)
    if job.fingerprint:
        record["fingerprint"] = job.fingerprint
    if attempt.traceback or attempt.retries or attempt.cached:
        record |= {name: value for name in ("traceback", "retries", "cached") if (value := getattr(attempt, name))}
    return record
