"""What today's checks would make of a stored run's answers. No agent is asked, and nothing is stored."""

from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from evalsuite import limits
from evalsuite.config.suite import Job
from evalsuite.engine.driver import run_each
from evalsuite.engine.earlier import stored_answers
from evalsuite.records.results import CheckRecord, Status, TrialRecord
from evalsuite.reports.figures import reasons_against
from evalsuite.store.runs import Earlier, Run
from evalsuite.values.quoting import as_text, shorten
from evalsuite.workflows import loading
from evalsuite.workflows.review import question_text

_MOST_FLIPS = 50


@dataclass
class Passes:
    passed: int = 0
    of: int = 0

    def add(self, status: Status) -> None:
        self.passed += status == "pass"
        self.of += status != "skipped"


@dataclass
class Shift:
    before: Passes = field(default_factory=Passes)
    after: Passes = field(default_factory=Passes)
    unasked: int = 0
    """The answers that wait for a judge. They are in neither count."""


@dataclass(frozen=True)
class Flip:
    id: str
    question: str
    answer: str
    before: Status
    after: Status
    reasons: list[str]


@dataclass
class Preview:
    trials: Shift = field(default_factory=Shift)
    checks: dict[str, Shift] = field(default_factory=dict)
    flipped: int = 0
    flips: list[Flip] = field(default_factory=list)
    unanswered: int = 0
    """The trials for which that run has no answer, such as those of new samples."""
    is_cut: bool = False

    def add(self, before: TrialRecord | None, after: TrialRecord, unasked: set[str]) -> None:
        if before is None or after.error:
            self.unanswered += 1
            return
        for check in before.checks:
            if check.name not in unasked:
                self.checks.setdefault(check.name, Shift()).before.add(check.status)
        for check in after.checks:
            shift = self.checks.setdefault(check.name, Shift())
            if check.name in unasked:
                shift.unasked += 1
            else:
                shift.after.add(check.status)
        if unasked:
            self.trials.unasked += 1
            return
        self.trials.before.add(before.status)
        self.trials.after.add(after.status)
        if before.status != after.status:
            self.flipped += 1
            self.flips += [_flip(before, after)] if len(self.flips) < _MOST_FLIPS else []


def _flip(before: TrialRecord, after: TrialRecord) -> Flip:
    question, answer = as_text(question_text(after) or ""), after.transcript.output or ""
    reasons = reasons_against(after) if after.went_wrong else []
    return Flip(after.id, shorten(question, 200), shorten(answer, 400), before.status, after.status, reasons)


def _had_no_reply(result: CheckRecord) -> bool:
    return result.fallback or (result.is_judged and result.status == "error" and not result.review)


def preview(suite: Path, folder: Path, asks_judges: bool) -> Preview:
    """Unless it `asks_judges`, they answer only from the cache."""
    run, found, loaded = Run.open(folder), Preview(), loading.load(suite)
    label = run.head.label if any(config.label == run.head.label for config in loaded.targets) else None
    prepared = loading.with_target(loaded, label, calls_agent=False, no_mocks=False)
    with closing(Earlier(run)) as earlier:

        def take(record: TrialRecord, job: Job) -> None:
            unasked = {
                result.name
                for step, result in zip(job.steps, record.checks, strict=True)
                if not asks_judges and step.check.judge and step.check.judge.can_be_asked and _had_no_reply(result)
            }
            found.add(earlier.get((record.id, record.trial)), record, unasked)

        work = stored_answers(prepared, earlier)
        run_each(prepared, islice(work, limits.PREVIEWED_TRIALS), take, offline=not asks_judges)
        found.is_cut = next(work, None) is not None
    return found
