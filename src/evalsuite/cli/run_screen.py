"""What `evalsuite run` shows while it works."""

import os
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path

from evalsuite.cli import console
from evalsuite.config.suite import Suite
from evalsuite.engine.prepared import Prepared
from evalsuite.i18n import say
from evalsuite.problems import WarningRecord, as_problems
from evalsuite.reports import github, terminal
from evalsuite.reports.lines import line_of
from evalsuite.reports.sides import Side
from evalsuite.store.runs import REPORTS, Run
from evalsuite.workflows.batch import Watcher
from evalsuite.workflows.publishing import find_reporter, make_report


class Screen(Watcher):
    def __init__(self, output_format: str) -> None:
        self._format = output_format
        self._told: list[WarningRecord] = []
        self.side_by_side_pages: list[Path] = []

    def loaded(self, suite: Suite) -> None:
        if self._format not in ("text", "json"):
            find_reporter(suite.registry, self._format)

    def advised(self, advice: str) -> None:
        console.complain(advice)

    def during(self, prepared: Prepared) -> AbstractContextManager[console.Progress]:
        console.show_warnings(warnings := prepared.suite.problems.warnings)
        self._told = [warning.to_record() for warning in warnings]
        return closing(console.Progress(prepared.trials))

    def finished(self, run: Run, suite: Suite) -> None:
        console.show_warnings(as_problems(warning for warning in run.findings.warnings if warning not in self._told))
        if self._format == "text":
            console.put("\n".join(terminal.run_lines(run)))
        elif self._format != "json":
            for piece in make_report(run, find_reporter(suite.registry, self._format)):
                console.put_bytes(piece)
        if self._format != "text" and run.verdict == "incomplete":
            console.complain("\n".join(map(line_of, run.findings.reasons)))
        _tell_github(run)

    def compared(self, sides: list[Side], page: Path) -> None:
        self.side_by_side_pages.append(page)
        if self._format == "text":
            console.put(
                "\n".join(["", *terminal.side_by_side_lines(sides), "  " + say("screen.side-by-side", page=page)])
            )


def _tell_github(run: Run) -> None:
    if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
        with suppress(OSError), open(summary_file, "ab") as file:
            file.write((run.folder / REPORTS["markdown"]).read_bytes() + b"\n")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for annotation in github.annotations(run):
            console.complain(annotation)
