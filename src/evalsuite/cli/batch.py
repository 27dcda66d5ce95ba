"""One call of `run`: every suite with every target, validated together before any is run."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from evalsuite.analysis.comparison import Snapshot
from evalsuite.cli import console, loading
from evalsuite.cli.publishing import find_reporter, print_report, write_reports
from evalsuite.core import secrets
from evalsuite.core.findings import EXIT_CODES
from evalsuite.core.jsonio import stored
from evalsuite.core.problems import Problem, SuiteError, as_problems
from evalsuite.core.run_head import Selection
from evalsuite.reports import github, terminal
from evalsuite.reports.sides import Side, sides_page
from evalsuite.running.options import Options, refuse_rescoring_in_place, starting_like
from evalsuite.running.prepared import targets_of
from evalsuite.running.runner import Runner
from evalsuite.store.runs import REPORTS, SUMMARY, Run
from evalsuite.store.writer import clear_runs, folder_name, new_folder, was_stopped_while_clearing
from evalsuite.suite.model import Suite


@dataclass
class _Planned:
    path: Path
    label: str
    options: Options


class Batch:
    def __init__(self, paths: list[Path], **flags: Any) -> None:
        self._paths, self._spent = paths, 0.0
        self._format, self._template, self._open = (
            flags.pop(key) for key in ("output_format", "template", "open_report")
        )
        self._samples, self._concurrency = flags.pop("samples"), flags.pop("concurrency")
        chosen = {key: flags.pop(key) for key in ("limit", "shard", "repeats", "no_mocks")}
        self._options = Options(Selection(list(flags.pop("only")), list(flags.pop("tags")), **chosen), **flags)
        if (root := self._options.resume) and was_stopped_while_clearing(root):
            self._options = replace(self._options, resume=None, out=root)

    def _load(self, path: Path) -> Suite:
        suite = loading.load(path, self._samples)
        suite.concurrency = self._concurrency or suite.concurrency
        if self._format not in ("text", "json"):
            find_reporter(suite.registry, self._format)
        if self._template and not self._template.is_file():
            suite.problems.add(f"The template {self._template} does not exist.")
        return suite

    def _runners(self) -> tuple[Iterator[Runner], bool]:
        """The runners, each made just before its turn, and whether there are several."""
        named: dict[str, tuple[Path, str, bool]] = {}
        problems: list[Problem] = []
        for path in self._paths:
            try:
                suite = self._load(path)
                if len(self._paths) == 1 and not suite.root["targets"].value:
                    return iter([Runner(suite, targets_of(suite)[0], self._options)]), False
                for index, config in enumerate(targets_of(suite)):
                    name = folder_name("-".join(filter(None, (suite.name * (len(self._paths) > 1), config.label))))
                    while name.lower() in map(str.lower, named):
                        name += "_"
                    named[name] = path, config.label, not index
            except SuiteError as error:
                problems += error.problems
        # Each run offers to be resumed by its own folder, which stands for the whole command's.
        if (folder := self._options.resume) and folder.name in named and (folder / SUMMARY).exists():
            self._options = replace(self._options, resume=folder.parent)
        planned: list[_Planned] = []
        for name, (path, label, is_first_target) in named.items():
            planned.append(plan := _Planned(path, label, self._options_within(name, planned, is_first_target)))
            try:
                self._runner(plan, validate_first=True)
            except SuiteError as error:
                problems += error.problems
        if problems:
            raise SuiteError(*dict.fromkeys(problems))
        return self._in_turn(planned), True

    def _runner(self, plan: _Planned, validate_first: bool = False) -> Runner:
        # Loaded afresh, so that no Python file of another suite or target is taken for this one's.
        suite = self._load(plan.path)
        config = next(config for config in suite.targets if config.label == plan.label)
        return Runner(suite, config, plan.options, validate_first)

    def _options_within(self, name: str, before: list[_Planned], is_first_target: bool) -> Options:
        """For one of several runs, each in a subfolder."""
        shared = self._options
        options = replace(shared, out=Path(name), rescore=shared.rescore and shared.rescore / name)
        if root := shared.resume:
            options.resume = options.out = root / name
            # The interruption may have come before this one's turn.
            if root.is_dir() and not (root / name / SUMMARY).exists():
                # Only a run of this command shows how it was started. Other subfolders may be from any day.
                first = before[0].options.out if before else None
                begun = Run.open(first).head if first and (first / SUMMARY).exists() else None
                options = starting_like(options, begun, sibling=name)
        if options.save_baseline and not is_first_target:
            options.beside_baseline, options.save_baseline = True, False
        return options

    def _in_turn(self, planned: list[_Planned]) -> Iterator[Runner]:
        root = self._options.resume or self._options.out
        if root and not (self._options.resume or self._options.dry_run):
            refuse_rescoring_in_place(self._options.rescore, root)
            clear_runs(root, [root / plan.options.out for plan in planned if plan.options.out])
        for plan in planned:
            if plan.options.max_cost is not None:
                plan.options.max_cost -= self._spent
            if plan.options.out and not (plan.options.dry_run or self._options.resume):
                root = root or new_folder(self._load(plan.path).name if len(self._paths) == 1 else "suites")
                plan.options.out = root / plan.options.out
            yield self._runner(plan)

    def run(self) -> int:
        runners, several = self._runners()
        if self._options.dry_run:
            from evalsuite.running.estimate import estimate

            estimates = [estimate(runner.prepared, runner.earlier, bool(self._options.rescore)) for runner in runners]
            console.show_warnings([warning for found in estimates for warning in as_problems(found["warnings"])])
            findings = {"runs": estimates} if several else estimates[0]
            console.show(
                self._format, findings, lambda _: (line for e in estimates for line in terminal.estimate_lines(e))
            )
            return 0
        runs: list[Run] = []
        firsts: dict[Path, Snapshot] = {}
        sides: dict[Path, list[Side]] = {}
        for runner in runners:
            runs.append(run := self._run_one(runner, firsts, sides))
            if run.head.state == "interrupted":
                break
        pages = [self._publish_sides(group) for group in sides.values() if len(group) > 1]
        if self._format == "json":
            console.say_bytes(
                stored({"runs": [run.summary for run in runs]} if several else runs[0].summary, indent=True)
            )
        if runs[-1].head.state == "interrupted":
            return 130
        if self._open:
            for page in pages or [run.page for run in runs]:
                console.open_in_browser(page)
        return max(EXIT_CODES[run.findings.verdict] for run in runs)

    def _run_one(self, runner: Runner, firsts: dict[Path, Snapshot], sides: dict[Path, list[Side]]) -> Run:
        suite, label = runner.prepared.suite, runner.prepared.config.label
        console.show_warnings(shown := suite.problems.warnings)
        with closing(console.Progress(runner.prepared.trials)) as progress:
            report = partial(write_reports, registry=suite.registry, template=self._template)
            run = runner.run(progress, report, against=firsts.get(suite.path) if label else None)
        if label:
            if suite.path not in firsts:
                firsts[suite.path] = Snapshot.of(runner.tally)
            sides.setdefault(suite.path, []).append(Side(label, run, secrets.hide_within(runner.beside_first)))
        self._spent += runner.spent
        told = [warning.to_record() for warning in shown]
        console.show_warnings(as_problems(warning for warning in run.findings.warnings if warning not in told))
        if self._format == "text":
            console.say("\n".join(terminal.run_lines(run)))
        elif self._format != "json":
            print_report(run, find_reporter(suite.registry, self._format))
        if self._format != "text" and run.findings.verdict == "incomplete":
            console.complain("\n".join(map(terminal.line_of, run.findings.reasons)))
        _tell_github(run)
        return run

    def _publish_sides(self, sides: list[Side]) -> Path:
        first = sides[0].run
        assert first
        page = first.folder.parent / ("compare.html" if len(self._paths) == 1 else f"compare-{first.folder.name}.html")
        console.write_file(page, sides_page(sides))
        if self._format == "text":
            console.say("\n".join(["", *terminal.side_by_side_lines(sides), f"  Side by side: {page}"]))
        return page


def _tell_github(run: Run) -> None:
    if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
        with suppress(OSError), open(summary_file, "ab") as file:
            file.write((run.folder / REPORTS["markdown"]).read_bytes() + b"\n")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for annotation in github.annotations(run):
            console.complain(annotation)
