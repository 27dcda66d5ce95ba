"""Using an earlier run's answers: --resume and --rescore."""

from collections.abc import Iterator
from typing import Any

from evalsuite.engine.attempts import Attempt
from evalsuite.engine.driver import Sink, Work
from evalsuite.engine.identity import HARNESS_MODEL
from evalsuite.engine.prepared import Prepared
from evalsuite.i18n import say
from evalsuite.problems import SuiteError, mistake
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import TargetVersion
from evalsuite.records.transcript import Transcript
from evalsuite.state import secrets
from evalsuite.store.runs import PLAN, Earlier, Run, read_stored
from evalsuite.values.jsonio import digest, stored
from evalsuite.values.quoting import first_few


def validate_resume(prepared: Prepared, run: Run) -> None:
    """One run's results must all come from one agent on one set of samples."""
    changes, before, now = [], run.head.target, prepared.identity
    if version := run.head.target_version:
        before, now = _with_version(before, version), _with_version(now, prepared.version)
    if differing := sorted(key for key in before.keys() | now.keys() if before.get(key) != now.get(key)):
        differing = [say("cannot-resume.harness-model") if key == HARNESS_MODEL else key for key in differing]
        changes.append(say("cannot-resume.target", differing=first_few(differing)))
    if prepared.selection != run.head.selection:
        changes.append(say("cannot-resume.selection"))
    if not (prepared.recorded or run.head.recorded):
        if (repeats := run.head.repeats) != prepared.suite.repeats:
            changes.append(say("cannot-resume.repeats", before=repeats, now=prepared.suite.repeats))
        old, new = read_stored(run.folder / PLAN)["samples"], secrets.hide_within(prepared.plan or {})
        edited = [name for name in new if name in old and old[name] != new[name]]
        groups = {
            "edited": edited,
            "added": [n for n in new if n not in old],
            "removed": [n for n in old if n not in new],
        }
        changes += [say(f"cannot-resume.{what}", names=first_few(names)) for what, names in groups.items() if names]
    if changes:
        raise SuiteError(*(mistake("cannot-resume", folder=run.folder, change=change) for change in changes))


def _with_version(identity: dict[str, str], version: TargetVersion) -> dict[str, Any]:
    files = {name: (identity.get(name), content) for name, content in version.files.items()}
    return identity | files | {say("cannot-resume.header", name=name): value for name, value in version.headers.items()}


def unfinished(prepared: Prepared, earlier: Earlier, keep: Sink) -> Iterator[Work]:
    """The trials left to do. An answer that was paid for is used again even when its checks must run again."""
    same_grading = earlier.run.head.grading == prepared.grading
    for job in prepared.jobs():
        for number in prepared.trial_numbers(job):
            record = earlier.get((job.sample.id, number))
            # Asking again could make a breach of `never` vanish with the error that followed it.
            if record is None or (record.error and not record.breaches):
                yield Work(job, number, None)
            elif same_grading and _is_settled(record):
                keep([record], [job])
            else:
                yield Work(job, number, None if _is_masked(record) else Attempt.of(record.answer))


def _is_settled(record: TrialRecord) -> bool:
    """A masked answer cannot be graded again, and a new one would hide that the agent leaked what was masked."""
    has_errors = any(check.status == "error" for check in record.checks)
    return not has_errors or bool(record.breaches and _is_masked(record))


def stored_answers(prepared: Prepared, earlier: Earlier) -> Iterator[Work]:
    for job in prepared.jobs():
        asked = [job.sample.input, [turn.input for turn in job.turns] if job.turns else None]
        user = job.sample.fields.get("simulated_user")
        for number in prepared.trial_numbers(job):
            record = earlier.get((job.sample.id, number))
            if record is None:
                answer = Attempt(Transcript(), error=say("error.not-stored", folder=earlier.run.folder))
            elif not (_same(asked, [record.input, record.turn_inputs]) and _same(user, record.simulated_user)):
                answer = Attempt(Transcript(), error=say("error.input-changed"))
            elif _is_masked(record):
                answer = Attempt(Transcript(), error=say("error.masked"))
            else:
                answer = Attempt.of(record.answer)
            yield Work(job, number, answer)


def _is_masked(record: TrialRecord) -> bool:
    return not record.error and secrets.was_masked(stored(record.transcript))


def _same(asked: object, kept: object) -> bool:
    return stored(asked) == stored(kept) or digest(asked) == digest(kept)
