"""One call of `run`: every suite with every target, validated together before any is run."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from evalsuite.config.suite import Suite
from evalsuite.documents.files import write_file
from evalsuite.engine.options import Options, refuse_rescoring_in_place, starting_like, with_failures_of
from evalsuite.engine.prepared import Prepared, targets_of
from evalsuite.engine.runner import FirstTarget, Runner
from evalsuite.engine.spreading import advice_on_jobs
from evalsuite.engine.stored import snapshot_of
from evalsuite.problems import Problem, SuiteError, refuse
from evalsuite.processes.workers import Workers
from evalsuite.records.previews import Estimate
from evalsuite.records.results import Finished
from evalsuite.reports.sides import Side, sides_page
from evalsuite.state import secrets
from evalsuite.state.context import current
from evalsuite.store.runs import SUMMARY, Run
from evalsuite.store.writer import clear_runs, folder_name, new_folder, was_stopped_while_clearing
from evalsuite.workflows.loading import SuiteSource
from evalsuite.workflows.publishing import write_reports

_Work = TypeVar("_Work")


class Watcher:
    """Hears how a batch goes. This one does nothing with that."""

    def loaded(self, suite: Suite) -> None:
        """It may add to the suite's problems."""

    def advised(self, advice: str) -> None:
        """About the command, and not about the suite or its results, so no run stores it."""

    def during(self, prepared: Prepared) -> AbstractContextManager[Callable[[Finished], None]]:
        """Stays open while one run's trials do, and gives what to call with those that finish."""
        return nullcontext(lambda finished: None)

    def finished(self, run: Run, suite: Suite) -> None:
        pass

    def compared(self, sides: list[Side], page: Path) -> None:
        """The runs of one suite's `targets` have been set side by side."""


class _Planned(Struct):
    source: SuiteSource
    label: str
    options: Options


class Batch:
    """Making one validates everything. `run` then makes the calls, or `estimates` counts them."""

    def __init__(
        self, sources: list[SuiteSource], options: Options, watcher: Watcher, template: Path | None = None
    ) -> None:
        _refuse_clashes(sources, options)
        self._sources, self._options, self._watcher, self._template = sources, options, watcher, template
        self._spent = 0.0
        self._firsts: dict[Path, FirstTarget] = {}
        self._sides: dict[Path, list[Side]] = {}
        if (root := options.resume) and was_stopped_while_clearing(root):
            self._options = replace(options, resume=None, out=root)
        self._in_order, self.has_several = self._runners()

    def _load(self, source: SuiteSource) -> Suite:
        with source.speaking():
            self._watcher.loaded(suite := source.load())
            if self._template and not self._template.is_file():
                suite.problems.add("missing-file.template", template=self._template)
            return replace(suite, language=current().language)

    def _runners(self) -> tuple[Iterator[Runner], bool]:
        """The runners, each made just before its turn, and whether there are several."""
        named: dict[str, tuple[SuiteSource, str, bool]] = {}
        problems: list[Problem] = []
        for source in self._sources:
            try:
                suite = self._load(source)
                if len(self._sources) == 1 and not any(config.label for config in suite.targets):
                    options = self._or_refuse(self._narrowed(self._options, [""]))
                    return iter([Runner(suite, targets_of(suite)[0], options)]), False
                for index, config in enumerate(targets_of(suite)):
                    name = folder_name("-".join(filter(None, (suite.name * (len(self._sources) > 1), config.label))))
                    while name.lower() in map(str.lower, named):
                        name += "_"
                    named[name] = source, config.label, not index
            except SuiteError as error:
                problems += error.problems
        # Each run offers to be resumed by its own folder, which stands for the whole command's.
        if (folder := self._options.resume) and folder.name in named and (folder / SUMMARY).exists():
            self._options = replace(self._options, resume=folder.parent)
        planned: list[_Planned] = []
        for name, (source, label, is_first_target) in named.items():
            # A suite's targets are compared, so they all run the samples that any of them failed.
            siblings = [other for other, (its_source, *_) in named.items() if its_source is source]
            if not (own := self._narrowed(self._options_within(name, planned, is_first_target), siblings)):
                continue
            planned.append(plan := _Planned(source, label, own))
            try:
                self._runner(plan, validate_first=True)
            except SuiteError as error:
                problems += error.problems
        if problems:
            raise SuiteError(*dict.fromkeys(problems))
        return self._in_turn(self._or_refuse(planned)), True

    def _narrowed(self, options: Options, subfolders: list[str]) -> Options | None:
        """By --failed."""
        if (root := options.failed) is None:
            return options
        is_one_run = len(self._sources) == 1 and not (root / subfolders[0]).is_dir()
        return with_failures_of(options, [root] if is_one_run else [root / name for name in subfolders])

    def _or_refuse(self, work: _Work | None) -> _Work:
        if not work:
            raise refuse("nothing-selected.none-failed", folder=self._options.failed)
        return work

    def _runner(self, plan: _Planned, validate_first: bool = False) -> Runner:
        # Loaded afresh, so that no Python file of another suite or target is taken for this one's.
        suite = self._load(plan.source)
        config = next(config for config in suite.targets if config.label == plan.label)
        with current().speaking(suite.language):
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
                root = root or new_folder(self._load(plan.source).name if len(self._sources) == 1 else "suites")
                plan.options.out = root / plan.options.out
            yield self._runner(plan)

    def estimates(self) -> list[Estimate]:
        from evalsuite.workflows.estimate import estimate

        return [estimate(runner.prepared, runner.earlier, bool(self._options.rescore)) for runner in self._in_order]

    def run(self) -> list[Run]:
        """An interrupted run is the last."""
        if current().must_stop:
            raise KeyboardInterrupt  # it came during validation, and `out` still holds the run before
        runs: list[Run] = []
        for runner in self._in_order:
            with current().speaking(runner.prepared.suite.language):
                runs.append(self._run_one(runner))
            if runs[-1].head.state == "interrupted":
                break
        for group in self._sides.values():
            if len(group) > 1 and (first := group[0].run):
                name = "compare.html" if len(self._sources) == 1 else f"compare-{first.folder.name}.html"
                with current().speaking(first.head.language):
                    write_file(page := first.folder.parent / name, sides_page(group, first.folder.parent))
                    self._watcher.compared(group, page)
        return runs

    def _run_one(self, runner: Runner) -> Run:
        suite, label = runner.prepared.suite, runner.prepared.config.label

        def report(run: Run, workers: Workers) -> None:
            write_reports(run, suite.registry, self._template, workers)

        with self._watcher.during(runner.prepared) as on_results:
            run = runner.run(on_results, report, against=self._firsts.get(suite.path) if label else None)
        if label:
            if suite.path not in self._firsts:
                snapshot = snapshot_of(runner.tally, run.head, run.findings, run.folder)
                self._firsts[suite.path] = FirstTarget(snapshot, run.folder)
            self._sides.setdefault(suite.path, []).append(Side(label, run, secrets.hide_within(runner.beside_first)))
        self._spent += runner.spent
        self._watcher.finished(run, suite)
        # Only now, since a `trial` column shows only as it is read.
        if advice := advice_on_jobs(runner.prepared, self._options):
            self._watcher.advised(advice)
        return run


def _refuse_clashes(sources: list[SuiteSource], options: Options) -> None:
    if options.resume and (options.rescore or options.out not in (None, options.resume)):
        raise refuse("flags-clash.resume")
    if options.save_baseline and not options.baseline and any(source.samples for source in sources):
        raise refuse("flags-clash.samples")
    if options.save_baseline and options.baseline and len(sources) > 1:
        raise refuse("flags-clash.baseline")
    if options.stop_early and (options.save_baseline or options.selection.shard):
        raise refuse("flags-clash.stop-early")
    if options.cluster and any(source.agent is not None or not isinstance(source.suite, Path) for source in sources):
        raise refuse("flags-clash.cluster")
