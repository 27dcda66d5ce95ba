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
from evalsuite.reports.trend import why_apart
from evalsuite.store.runs import RUNS, SUMMARY, Run
from evalsuite.workflows.review import suite_of

_MOST_LOOKED_AT = 1000


class RunRow(Struct, frozen=True):
    folder: str
    started: str
    label: str
    state: State
    verdict: Verdict
    headline: str
    reason: str
    rate: float | None
    rate_text: str
    counts: Counts
    is_partial: bool
    is_log: bool
    is_rescored: bool
    can_resume: bool
    saved_baseline: bool
    is_comparable: bool
    """With the newest run that is whole."""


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


def rows_of(runs: list[Run]) -> list[RunRow]:
    whole = next((run for run in runs if run.head.state == "finished" and not run.head.selection.filters), None)
    return [_row(_recounted(run), whole) for run in runs]


def _recounted(run: Run) -> Run:
    with suppress(SuiteError):
        return open_run(run.folder) if run.is_open else run
    return run


def _row(run: Run, whole: Run | None) -> RunRow:
    head, findings = run.head, run.findings
    metric = "success_rate" if head.rules.is_log else "pass_rate"
    rate = findings.metrics[metric].value
    return RunRow(
        folder=run.folder.as_posix(),
        started=head.started,
        label=head.label,
        state=head.state,
        verdict=run.verdict,
        headline=verdict_word(run.verdict) + caveats(findings.warnings, findings.cached),
        reason=" ".join(findings.reasons),
        rate=rate,
        rate_text=value_of(metric, rate),
        counts=findings.counts,
        is_partial=head.selection.filters,
        is_log=head.rules.is_log,
        is_rescored=head.rescored_from is not None,
        can_resume=head.state != "finished" or (findings.counts.errored > 0 and not head.recorded),
        saved_baseline=bool(head.saved_baseline),
        is_comparable=whole is not None and head.label == whole.head.label and not why_apart(run, whole),
    )


def is_older_than(run: Run, files: list[Path]) -> bool:
    began = datetime.fromisoformat(run.head.started).timestamp() + 1  # it is stored in whole seconds
    return any(os.path.getmtime(file) > began for file in files if file.exists())
