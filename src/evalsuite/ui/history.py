"""The stored runs of a suite."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from evalsuite.engine.stored import open_run
from evalsuite.metrics.wording import value_of
from evalsuite.problems import SuiteError
from evalsuite.records.findings import Counts, Verdict
from evalsuite.records.run_head import State
from evalsuite.reports.figures import caveats, verdict_word
from evalsuite.reports.trend import main_rate, why_apart
from evalsuite.store.runs import RUNS, SUMMARY, Run
from evalsuite.workflows.suite_files import suite_of

_MOST_LOOKED_AT = 1000


class RunRow(Struct, frozen=True):
    folder: str
    batch: str
    """The folder of all the runs that one command made."""
    started: str
    answered: str
    """When the agent was asked, which for a run that was graded again is earlier."""
    label: str
    state: State
    verdict: Verdict
    headline: str
    rate: float | None
    rate_text: str
    counts: Counts
    is_partial: bool
    is_log: bool
    is_rescored: bool
    is_beside_another: bool
    """Whether it is of a later one of the suite's `targets`. Only the first can be the baseline."""
    is_latest: bool
    """Whether its verdict is the suite's now. A suite has one such run for each of its `targets`."""
    can_resume: bool
    saved_baseline: bool
    is_comparable: bool
    """With the latest run of its target."""


class History:
    def __init__(self) -> None:
        self._opened: dict[Path, tuple[int, Run, Path | None]] = {}

    def runs_of(self, suite: Path) -> list[Run]:
        """Newest first. The command line keeps its runs wherever it was called from."""
        stamped = []
        for pattern in (f"*/*/{SUMMARY}", f"*/*/*/{SUMMARY}"):
            for summary in (file for folder in suite.parents for file in (folder / RUNS).glob(pattern)):
                with suppress(OSError):
                    stamped.append((summary.stat().st_mtime_ns, summary.parent))
        runs = []
        for stamp, folder in sorted(stamped, reverse=True)[:_MOST_LOOKED_AT]:
            with suppress(SuiteError):
                if self._opened.get(folder, (0,))[0] != stamp:
                    self._opened[folder] = stamp, (run := Run.open(folder)), suite_of(run, None)
                if self._opened[folder][2] == suite.resolve():
                    runs.append(self._opened[folder][1])
        return sorted(runs, key=lambda run: run.head.started, reverse=True)


def _batch(run: Run) -> Path:
    return run.folder.parent if run.head.label else run.folder


def rows_of(runs: list[Run]) -> list[RunRow]:
    """Newest answers first. Neither a few samples nor old answers that were graded again make a new verdict."""
    answered: dict[str, str] = {}
    for head in (run.head for run in reversed(runs)):
        source = head.rescored_from.started if head.rescored_from else head.started
        answered[head.started] = answered.get(source, source)
    runs = sorted(runs, key=lambda run: answered[run.head.started], reverse=True)
    newest = next((_batch(run) for run in runs if not run.head.selection.filters), None)
    latest = {run.head.label: run for run in runs if _batch(run) == newest}
    return [_row(run, answered[run.head.started], latest.get(run.head.label)) for run in runs]


def _recounted(run: Run) -> Run:
    with suppress(SuiteError):
        return open_run(run.folder) if run.is_open else run
    return run


def _row(stored: Run, answered: str, latest: Run | None) -> RunRow:
    run = _recounted(stored)
    head, findings, metric = run.head, run.findings, main_rate(run)
    rate = findings.metrics[metric].value
    return RunRow(
        folder=run.folder.as_posix(),
        batch=_batch(run).as_posix(),
        started=head.started,
        answered=answered,
        label=head.label,
        state=head.state,
        verdict=run.verdict,
        headline=verdict_word(run.verdict) + caveats(findings.warnings, findings.cached),
        rate=rate,
        rate_text=value_of(metric, rate),
        counts=findings.counts,
        is_partial=head.selection.filters,
        is_log=head.rules.is_log,
        is_rescored=head.rescored_from is not None,
        is_beside_another=bool(head.first_target),
        is_latest=stored is latest,
        can_resume=head.state != "finished" or (findings.counts.errored > 0 and not head.recorded),
        saved_baseline=bool(head.saved_baseline),
        is_comparable=latest is not None and not why_apart(run, latest),
    )


def is_older_than(run: RunRow, files: list[Path]) -> bool:
    began = datetime.fromisoformat(run.started).timestamp() + 1  # it is stored in whole seconds
    return any(os.path.getmtime(file) > began for file in files if file.exists())
