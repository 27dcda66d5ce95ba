"""`evalsuite run`, for one suite and one target."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evalsuite.config.suite import Job, Suite, TargetConfig
from evalsuite.engine import baseline
from evalsuite.engine.driver import Engine, Sink, Work, work_on
from evalsuite.engine.earlier import stored_answers, unfinished, validate_resume
from evalsuite.engine.early_stop import EarlyStop, SavedTrials
from evalsuite.engine.options import Options, carrying_on, refuse_rescoring_in_place
from evalsuite.engine.own_metrics import OwnMetrics
from evalsuite.engine.prepared import Prepared
from evalsuite.engine.spreading import InParts, Joined, files_to_spread
from evalsuite.engine.stored import snapshot_of, tally_of
from evalsuite.i18n import count, say
from evalsuite.metrics.comparison import compare
from evalsuite.metrics.measurements import Scratch
from evalsuite.metrics.pairing import Snapshot
from evalsuite.metrics.tally import Tally
from evalsuite.metrics.verdict import decide
from evalsuite.metrics.wording import format_time
from evalsuite.net.prices import cost_of
from evalsuite.problems import Place, SuiteError, mistake, os_reason, refuse, refuse_warnings, shown_path
from evalsuite.processes.workers import LocalWorkers, Workers, cores
from evalsuite.records.findings import Comparison, Findings
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.results import FORMAT, Finished, TrialRecord
from evalsuite.records.run_head import RescoredFrom, RunHead
from evalsuite.records.slo import Strictness
from evalsuite.samples.stream import UNREADABLE_RECORD
from evalsuite.state.context import current
from evalsuite.store.format1 import read_trial
from evalsuite.store.runs import PLAN, Earlier, Run, read_stored, seen_from
from evalsuite.store.writer import Writer, new_folder


def _source(run: Run, folder: Path) -> RescoredFrom:
    return RescoredFrom(seen_from(folder, run.folder), run.head.started)


class FirstTarget(NamedTuple):
    """The run that a suite's other `targets` are set beside."""

    snapshot: Snapshot
    folder: Path


class _Ending(NamedTuple):
    interrupted: bool
    halted: str
    """Why it could not go on."""
    saved: SavedTrials | None = None


class Runner:
    """Making one validates everything; `run` then makes the calls."""

    def __init__(self, suite: Suite, config: TargetConfig, options: Options, validate_first: bool = False) -> None:
        self._options = options = carrying_on(options)
        self.earlier = Run.open(source) if (source := options.resume or options.rescore) else None
        selection = options.selection
        if self.earlier:
            selection = selection.or_else(self.earlier.head.selection)
        if self.earlier and options.rescore and not (self.earlier.head.recorded and config.recorded):
            selection = replace(selection, repeats=selection.repeats or self.earlier.head.repeats)
        self.prepared = prepared = Prepared(suite, config, selection, calls_agent=not options.rescore)
        if prepared.world.is_real and prepared.calls_agent and not prepared.recorded:
            if options.cache:
                raise refuse("flags-clash.real-cache")
            if options.cluster:
                raise refuse("flags-clash.real-cluster")
        self._held_to = self._save_to = None
        if options.save_baseline:
            self._save_to = baseline.to_save_to(suite, options.baseline, selection.filters)
        elif not options.beside_baseline:
            self._held_to = baseline.to_compare_with(suite, options.baseline)
        looks_ahead = options.dry_run or options.strict or options.stop_early
        if validate_first or prepared.may_spend or suite.problems.errors or looks_ahead:
            self._validate_models(prepared.validate())
        if options.strict:
            refuse_warnings([warning for warning in suite.problems.warnings if warning.code != UNREADABLE_RECORD])
        if self.earlier and options.resume:
            validate_resume(prepared, self.earlier)
        self.beside_first: Comparison | None = None
        self.spent, self._has_superseded_lines = 0.0, False
        self.rules = replace(prepared.rules, strict=options.strict)
        self.tally = self._new_tally()
        # Lines that other checks graded must all be graded again, and that costs no call of the agent.
        is_regrading = self.earlier and options.resume and self.earlier.head.grading != prepared.grading
        self._early_stop = EarlyStop(prepared, self._held_to) if options.stop_early and not is_regrading else None

    def _new_tally(self) -> Tally:
        prepared = self.prepared
        is_compared = self._held_to or self._save_to or prepared.config.label
        by_sample = bool(is_compared) or not prepared.recorded or prepared.planner.has_numbered_trials
        # Each look at an early stop sorts the measurements, which would add a copy of them to the file.
        return Tally(self.rules, by_sample, None if self._options.stop_early else Scratch())

    def _validate_models(self, models: list[tuple[Place, ModelConfig]]) -> None:
        options, problems = self._options, []
        for place, model in models:
            if model.lacks_key and not options.dry_run:
                problems.append(mistake("no-key", place, name=model.name, variable=model.lacks_key))
            if options.max_cost is not None and cost_of(model, 1, 1) is None:
                problems.append(mistake("no-price", place, name=model.name))
        if problems:
            raise SuiteError(*dict.fromkeys(problems))

    def run(
        self,
        on_results: Callable[[Finished], None],
        report: Callable[[Run, Workers], None],
        against: FirstTarget | None = None,
    ) -> Run:
        """`report` is called while the folder is still locked."""
        options, prepared, began = self._options, self.prepared, time.time()
        folder = self.earlier.folder if self.earlier and options.resume else options.out
        refuse_rescoring_in_place(self.earlier.folder if self.earlier and options.rescore else None, folder)
        try:
            folder, is_new = (folder, False) if folder else (new_folder(prepared.suite.name), True)
        except OSError as error:
            raise refuse("cannot-write.here", why=os_reason(error)) from None
        jobs = options.jobs or (1 if prepared.runs_users_code or current().confinement else cores())
        with closing(Writer(folder, is_new)) as writer, closing(LocalWorkers(jobs)) as workers:
            try:
                ending = self._in_parts(writer, workers, on_results) or self._in_one_process(writer, on_results, began)
                head, findings = self._conclude(ending, began, folder)
                if against:
                    # Variants are for choosing between, so this comparison informs and gates nothing.
                    own = snapshot_of(self.tally, head, findings, folder)
                    beside = compare(against.snapshot, own, Strictness(), partial=bool(own.stopped))
                    self.beside_first = replace(beside, fails=False)
                    head = replace(head, first_target=seen_from(folder, against.folder))
                    findings = replace(findings, comparison=findings.comparison or self.beside_first)
                run = writer.finish(head, findings, tidy=self._has_superseded_lines)
            except OSError as error:
                again = say("cannot-write.then-resume", folder=folder)
                fix = again if writer.has_begun or options.resume else say("cannot-write.then-rerun")
                raise OSError(say("cannot-write.midway", folder=folder, why=os_reason(error), advice=fix)) from error
            report(run, workers)
            return run

    def _in_parts(self, writer: Writer, workers: Workers, on_results: Callable[[Finished], None]) -> _Ending | None:
        """None if the run takes one process."""
        if not (files := files_to_spread(self.prepared, self._options, workers.size)):
            return None
        writer.start_afresh()
        with ExitStack() as stack:
            if address := self._options.cluster:
                from evalsuite.engine.cluster import ClusterWorkers

                workers = stack.enter_context(closing(ClusterWorkers(address)))
            joined = InParts(self.prepared, workers, writer, self.tally).grade(files, on_results)
        if joined is None:
            self.tally = self._new_tally()
            return None
        if self.prepared.plan is None:
            self._settle_reading(joined)
        return _Ending(joined.interrupted, joined.halted)

    def _settle_reading(self, joined: Joined) -> None:
        """For samples that were not validated before the run."""
        if joined.is_in_doubt and not (joined.interrupted or joined.halted):
            self.prepared.validate()
        else:
            self.prepared.suite.problems.note_new_causes(joined.warnings)
            self.prepared.planner.stream.take_over(joined.tables, joined.too_old)

    def _in_one_process(self, writer: Writer, on_results: Callable[[Finished], None], began: float) -> _Ending:
        options, prepared, own_metrics = self._options, self.prepared, OwnMetrics(self.prepared.suite)
        early_stop = self._early_stop

        def tally(records: list[TrialRecord], jobs: list[Job]) -> None:
            self.tally.add(records)
            own_metrics.add(records, jobs)
            on_results(Finished.of(records))
            if early_stop:
                early_stop.look_at(self.tally)

        def store(records: list[TrialRecord], jobs: list[Job]) -> None:
            writer.add(records)
            tally(records, jobs)

        def hold(record: TrialRecord) -> None:
            self._has_superseded_lines = True
            writer.add([record])

        engine = Engine(
            prepared,
            cache=options.cache,
            max_cost=options.max_cost,
            cluster=options.cluster,
            hold=hold,
            has_enough=lambda: early_stop is not None and early_stop.is_due,
        )
        with ExitStack() as stack:
            engine.drive(self._open(writer, stack, tally, began), store)
        saved = early_stop.saved(self.tally) if early_stop else None
        has_uncounted_lines = (engine.interrupted or saved) and self._has_superseded_lines
        # That recorded answers are repeats of each other shows only as they are read.
        if has_uncounted_lines or (prepared.planner.has_numbered_trials and not self.tally.by_sample):
            self.tally = tally_of(map(read_trial, writer.lines(self._has_superseded_lines)), self.rules)
        own_metrics.work_out(self.tally)
        self.spent = engine.budget.spent
        return _Ending(engine.interrupted, engine.services.halted, saved)

    def _open(self, writer: Writer, stack: ExitStack, keep: Sink, began: float) -> Iterator[Work]:
        prepared, options = self.prepared, self._options
        earlier = stack.enter_context(closing(Earlier(self.earlier))) if self.earlier else None
        head, findings = self._head(began, writer.folder), self._decide(say("run.unfinished"))
        # Recorded answers cost nothing to read again, and their judges' replies are cached.
        if earlier and options.resume and not prepared.recorded:
            self._has_superseded_lines = True
            writer.carry_on(earlier.index.whole_bytes)
            work = unfinished(prepared, earlier, keep)
            # Until every line is graded by today's checks, the run must not claim that it is.
            head = head if head.grading == earlier.run.head.grading else replace(head, grading="mixed")
        else:
            writer.start_afresh()
            work = (
                stored_answers(prepared, earlier) if earlier and options.rescore else work_on(prepared, prepared.jobs())
            )
        if earlier and options.rescore and (plan := earlier.run.folder / PLAN).exists():
            writer.begin(head, findings, read_stored(plan))  # the answers are to that run's questions
        elif prepared.plan is not None:
            writer.begin(head, findings, {"format": FORMAT, "samples": prepared.plan})
        return work

    def _head(self, began: float, folder: Path) -> RunHead:
        prepared, suite = self.prepared, self.prepared.suite
        rescored = self.earlier if self._options.rescore else None
        return RunHead(
            suite=suite.name,
            state="running",
            description=suite.description,
            file=shown_path(suite.path),
            suite_file=seen_from(folder, suite.path),
            folder=str(folder),
            label=prepared.config.label,
            started=format_time(began),
            recorded=prepared.recorded,
            repeats=prepared.planner.repeats,
            selection=prepared.selection,
            rules=self.rules,
            target=rescored.head.target if rescored else prepared.identity,
            target_version=rescored.head.target_version if rescored else prepared.version,
            grading=prepared.grading,
            language=current().language,
            headers=prepared.planner.stream.own_headers(),
            rescored_from=_source(rescored, folder) if rescored else None,
        )

    def _decide(self, stopped: str, comparison: Comparison | None = None) -> Findings:
        saving = self._options.save_baseline or self._options.beside_baseline
        known = self.prepared.suite.problems.warnings
        return decide(self.rules, self.tally, comparison=comparison, saving=saving, stopped=stopped, known=known)

    def _conclude(self, ending: _Ending, began: float, folder: Path) -> tuple[RunHead, Findings]:
        prepared, held_to = self.prepared, self._held_to
        head, stopped = replace(self._head(began, folder), state="finished", seconds=round(time.time() - began, 3)), ""
        saved = None if ending.interrupted or ending.halted else ending.saved
        if ending.interrupted:
            is_mixed = self.earlier and self.earlier.head.grading != head.grading
            head = replace(head, state="interrupted", grading="mixed" if is_mixed else head.grading)
            stopped = say("run.interrupted")
        elif ending.halted:
            head, stopped = replace(head, state="stopped"), say("run.stopped", why=ending.halted)
        elif saved:
            head, stopped = replace(head, state="stopped"), saved.words
        head, comparison = replace(head, samples_version=self.tally.samples_version()), None
        if held_to:
            comparison = held_to.compare(self.tally, prepared.selection.filters, stopped)
            head = replace(head, baseline=held_to.strictness, held_to_baseline=held_to.digest)
        findings, notes = self._decide(stopped, comparison), list[str]()
        if saved:
            findings = saved.as_failure(findings)
        if too_old := prepared.planner.stream.too_old:
            notes.append(say("run.too-old", too_old=too_old))
        if replace(prepared.selection, shard=None).filters:
            notes.append(say("run.filtered", samples=count(self.tally.samples, "sample")))
        if shard := prepared.selection.shard:
            number, total = shard
            head = replace(head, all_samples=prepared.all_samples.hexdigest())
            notes.append(say("run.shard", number=number, total=total))
            if held_to:
                held_to.copy_to_shard(folder)
            if not (self.tally.trials or stopped):
                findings = replace(findings, verdict="pass", reasons=[say("run.empty-shard")])
        if self._save_to:
            kept = baseline.save(self._save_to, head.suite, self.tally, findings, folder)
            verdict = "incomplete" if kept.could_not_write else findings.verdict
            findings = replace(findings, verdict=verdict, reasons=[*findings.reasons, *kept.words])
            head = replace(head, saved_baseline=kept.digest)
        return head, replace(findings, notes=[*findings.notes, *notes])
