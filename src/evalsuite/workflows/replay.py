"""`evalsuite replay`: one past input, through today's target."""

import difflib
from pathlib import Path

from msgspec.structs import replace

from evalsuite.config.loader import load_suite
from evalsuite.config.suite import Job
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.engine.attempts import Attempt
from evalsuite.engine.driver import Work, run_each
from evalsuite.engine.prepared import Prepared, built_ins
from evalsuite.engine.stored import question_of
from evalsuite.planning.planner import Planner
from evalsuite.problems import Problems, WarningRecord, refuse, suggest
from evalsuite.records.inspections import Replay, ReplayedCheck
from evalsuite.records.results import TrialRecord
from evalsuite.records.sample import ANSWER_FIELDS, EXPECTATIONS, SIGNALS, Sample
from evalsuite.samples.formats import format_of
from evalsuite.samples.layout import NESTED_STATES
from evalsuite.samples.source import FileOrigin, Source
from evalsuite.store.runs import RESULTS, SUMMARY, Run
from evalsuite.targets.recorded import Recorded
from evalsuite.values.jsonio import readable
from evalsuite.workflows import loading


def _not_found(sample_id: str, source: Path, known: list[str]) -> Exception:
    return refuse("unknown-id.stored", fix=suggest(sample_id, known[:5000]), folder=source, name=sample_id)


def _from_run(source: Path, sample_id: str, trial: int | None) -> TrialRecord:
    known, run = [], Run.open(source)
    for record in run.records():
        if record.id == sample_id and trial in (None, record.trial):
            return record
        known.append(record.id)
    if sample_id in known:
        raise refuse("unknown-trial", sample_id=sample_id, trial=trial, source=source)
    raise _not_found(sample_id, run.folder, known)


def _from_log(source: Path, sample_id: str, prepared: Prepared) -> Sample:
    """A log is read as it stands, or through the `fields` of a suite that names it."""
    suite, sources = prepared.suite, [Source.from_flag("--from", source)]
    if format_of(source) == "yaml" and load_yaml(source, Problems())["target"].value is not None:
        suite = load_suite(source, built_ins())
        sources = suite.sources
    known = []
    for sample in Planner(suite, recorded=True).stream.read(sources):
        if sample.id == sample_id:
            return sample
        known.append(sample.id)
    suite.problems.raise_if_any()
    raise _not_found(sample_id, source, known)


def replay(suite: Path, sample_id: str, source: Path, trial: int | None, label: str | None, no_mocks: bool) -> Replay:
    prepared = loading.prepare(suite, label, calls_agent=True, no_mocks=no_mocks)
    if prepared.recorded:
        raise refuse("cannot-replay.recorded")
    today = next(iter([job.sample for job in prepared.jobs() if job.sample.id == sample_id]), None)
    logged: Attempt | None = None
    if source.is_dir() or source.name in (SUMMARY, RESULTS, "latest"):
        before = _from_run(source, sample_id, trial)
        kept = {
            key: getattr(before, key)
            for key in (*EXPECTATIONS, "context", "vars", *(NESTED_STATES if prepared.world.has_state else ()))
        } | {"tags": before.tags or None}
        fields = {key: value for key, value in kept.items() if value is not None}
        past = Sample(sample_id, fields, {}, prepared.suite.variables | (before.vars or {}), FileOrigin(str(source)), 0)
        logged = None if before.checks else Attempt.of(before.answer)
    else:
        past = _from_log(source, sample_id, prepared)
        logged = Attempt.of(Recorded(prepared.world).known_answer(Job(past, [])))
        before = TrialRecord(
            id=sample_id,
            trial=0,
            status="skipped",
            score=None,
            checks=[],
            input=past.input,
            transcript=logged.transcript,
            source=str(source),
        )
    sample = today or past
    if before.scripted and not (prepared.selection.no_mocks or sample.get("mock_responses")):
        raise refuse("cannot-replay.script", sample_id=sample_id)
    if today and today.input != before.input:
        # Today's reference answers belong to today's question.
        sample = replace(
            today, fields=today.fields | {key: past.fields[key] for key in EXPECTATIONS if key in past.fields}
        )
    asked = question_of(before) or {key: past.fields[key] for key in ("turns",) if key in past.fields}
    if not asked:
        raise refuse("cannot-replay.no-input", sample_id=sample_id)
    if "turns" in asked and [turn["input"] for turn in asked["turns"]] == [
        turn["input"] for turn in sample.get("turns") or ()
    ]:
        asked = {"turns": sample.get("turns")}
    sample = sample.without("input", "turns", "simulated_user", "trial", *ANSWER_FIELDS, *SIGNALS)
    job = prepared.new_planner("skip").job(replace(sample, id=sample_id, fields=sample.fields | asked))
    prepared.suite.problems.raise_if_any()
    assert job
    records: list[TrialRecord] = []
    # A log has no grades, so today's checks grade its answer too.
    for answer in (logged, None) if logged else (None,):
        run_each(prepared, [Work(job, before.trial, answer)], lambda record, _: records.append(record))
    return _differences(records[0] if logged else before, records[-1], prepared.suite.problems.warning_records())


def _diff(before: list[str], after: list[str]) -> list[str]:
    return list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]


def _differences(before: TrialRecord, after: TrialRecord, warnings: list[WarningRecord]) -> Replay:
    old = {check.name: check.status for check in before.checks}
    checks = [ReplayedCheck(new.name, old.get(new.name), new.status, new.reason) for new in after.checks]
    texts = [(record.transcript.output or "").splitlines() for record in (before, after)]
    calls = [
        [f"{call.name}({readable(call.arguments)})" for call in record.transcript.tool_calls or ()]
        for record in (before, after)
    ]
    dropped = [check.name for check in checks if (check.before, check.after) == ("pass", "fail")]
    unmeasured = after.status in ("error", "skipped")
    return Replay(
        id=after.id,
        verdict="incomplete" if unmeasured else "fail" if dropped or after.status == "fail" else "pass",
        dropped=dropped,
        not_run=[name for name in old if name not in {check.name for check in checks}],
        improved=[check.name for check in checks if (check.before, check.after) == ("fail", "pass")],
        checks=checks,
        answer_diff=_diff(*texts),
        tool_calls_diff=_diff(*calls),
        before=before,
        after=after,
        warnings=warnings,
    )
