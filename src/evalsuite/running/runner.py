"""`evalsuite run`, for one suite and one target."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from evalsuite.analysis.verdict import decide
from evalsuite.analysis.wording import format_time
from evalsuite.core.model_config import ModelConfig
from evalsuite.core.problems import Place, Problem, SuiteError, refuse, refuse_warnings, shown_path
from evalsuite.core.records import FORMAT, Summary, TrialRecord
from evalsuite.llm.prices import cost_of
from evalsuite.running import baseline
from evalsuite.running.earlier import stored_answers, unfinished, vet_resume
from evalsuite.running.engine import Engine, Work
from evalsuite.running.options import Options, carrying_on, refuse_rescoring_in_place
from evalsuite.running.prepared import Prepared
from evalsuite.running.stored import recount
from evalsuite.samples.stream import UNREADABLE_RECORD
from evalsuite.store.runs import PLAN, Earlier, Run, read_stored
from evalsuite.store.writer import Writer, new_folder
from evalsuite.suite.model import Job, Suite, TargetConfig


def _source(run: Run, seen_from: Path) -> dict[str, str]:
    return {"folder": os.path.relpath(run.folder.resolve(), seen_from.resolve()), "started": run.summary["started"]}


class Runner:
    """Making one validates everything; `run` then makes the calls."""

    def __init__(self, suite: Suite, config: TargetConfig, options: Options, validate_first: bool = False) -> None:
        self._options = options = carrying_on(options)
        self.earlier = Run.open(source) if (source := options.resume or options.rescore) else None
        selection = options.selection
        if self.earlier:
            selection = selection.or_else(self.earlier.summary["selection"])
        if self.earlier and options.rescore and not self.earlier.summary["recorded"]:
            selection.repeats = selection.repeats or self.earlier.summary["repeats"]
        self.prepared = prepared = Prepared(suite, config, selection, calls_agent=not options.rescore)
        self._held_to = self._save_to = None
        if options.save_baseline:
            self._save_to = baseline.to_save_to(suite, options.baseline, selection.filters)
        elif not options.beside_baseline:
            self._held_to = baseline.to_compare_with(suite, options.baseline)
        if validate_first or prepared.may_spend or suite.problems.errors or options.dry_run or options.strict:
            self._vet_models(prepared.validate())
        if options.strict:
            refuse_warnings([warning for warning in suite.problems.warnings if warning.code != UNREADABLE_RECORD])
        if self.earlier and options.resume:
            vet_resume(prepared, self.earlier)
        self.spent, self._has_superseded_lines = 0.0, False
        self.rules = replace(prepared.rules, strict=options.strict)
        self.tally = self.rules.tally()

    def _vet_models(self, models: list[tuple[Place, ModelConfig]]) -> None:
        options, problems = self._options, []
        for place, model in models:
            if model.lacks_key and not options.dry_run:
                fix = f"Set {model.lacks_key}, or put it in a file called .env beside the suite."
                problems.append(Problem(f"There is no key for the model {model.name}.", place, fix))
            if options.max_cost is not None and cost_of(model, 1, 1) is None:
                fix = "Give it a price, in dollars for a million tokens: `price: {input: 0.25, output: 2}`."
                problems.append(
                    Problem(f"--max-cost cannot be kept, as the price of {model.name} is unknown.", place, fix)
                )
        if problems:
            raise SuiteError(*dict.fromkeys(problems))

    def run(self, on_results: Callable[[list[TrialRecord]], None], report: Callable[[Run], None]) -> Run:
        """`report` is called while the folder is still locked."""
        options, prepared, began = self._options, self.prepared, time.time()
        folder = self.earlier.folder if self.earlier and options.resume else options.out
        refuse_rescoring_in_place(self.earlier.folder if self.earlier and options.rescore else None, folder)
        try:
            folder, is_new = (folder, False) if folder else (new_folder(prepared.suite.name), True)
        except OSError as error:
            raise refuse(f"Results cannot be written here: {error.strerror}.", "Choose a folder with --out.") from None
        with ExitStack() as stack:
            writer = stack.enter_context(closing(Writer(folder, is_new)))

            def count(records: list[TrialRecord]) -> None:
                for record in records:
                    self.tally.add(record)
                on_results(records)

            def store(records: list[TrialRecord], jobs: list[Job]) -> None:
                writer.add(records)
                count(records)

            def hold(record: TrialRecord) -> None:
                self._has_superseded_lines = True
                writer.add([record])

            engine = Engine(
                prepared, cache=options.cache, max_cost=options.max_cost, cluster=options.cluster, hold=hold
            )
            try:
                engine.drive(self._open(writer, stack, count, began), store)
                if engine.interrupted and self._has_superseded_lines:
                    self.tally = recount(Run(folder, {"state": "running"}), self.rules)
                run = writer.finish(self._conclude(engine, began, folder), tidy=self._has_superseded_lines)
            except OSError as error:
                again = f"What was written is safe. Fix that, then run again with --resume {folder}"
                fix = again if writer.has_begun or options.resume else "Fix that, then run the same command again."
                raise OSError(f"Results cannot be written to {folder}: {error.strerror}. {fix}") from error
            self.spent = engine.budget.spent
            report(run)
            return run

    def _open(
        self, writer: Writer, stack: ExitStack, keep: Callable[[list[TrialRecord]], None], began: float
    ) -> Iterator[Work]:
        prepared, options = self.prepared, self._options
        earlier = stack.enter_context(closing(Earlier(self.earlier))) if self.earlier else None
        work: Iterator[Work] = ((job, n, None) for job in prepared.jobs() for n in prepared.trial_numbers(job))
        head = self._head(began, writer.folder) | self._decide("The run has not finished.")
        # Recorded answers cost nothing to read again, and their judges' replies are cached.
        if earlier and options.resume and not prepared.recorded:
            self._has_superseded_lines = True
            writer.carry_on(earlier.whole_bytes)
            work = unfinished(prepared, earlier, keep)
            # Until every line is graded by today's checks, the run must not claim that it is.
            head["grading"] = head["grading"] if head["grading"] == earlier.run.summary["grading"] else "mixed"
        else:
            writer.start_afresh()
            work = stored_answers(prepared, earlier) if earlier and options.rescore else work
        if earlier and options.rescore and (plan := earlier.run.folder / PLAN).exists():
            writer.begin(head, read_stored(plan, "a run's plan"))  # the answers are to that run's questions
        elif prepared.plan is not None:
            writer.begin(head, {"format": FORMAT, "samples": prepared.plan})
        return work

    def _head(self, began: float, folder: Path) -> Summary:
        prepared, suite, rescored = self.prepared, self.prepared.suite, self._options.rescore and self.earlier
        return {
            "format": FORMAT,
            "suite": suite.name,
            "verdict": "incomplete",
            "state": "running",
            "description": suite.description,
            "file": shown_path(suite.path),
            "folder": str(folder),
            "label": prepared.config.label,
            "started": format_time(began),
            "recorded": prepared.recorded,
            "repeats": prepared.planner.repeats,
            "selection": asdict(prepared.selection),
            "rules": self.rules.to_json(),
            "target": rescored.summary["target"] if rescored else prepared.identity,
            "target_version": rescored.summary.get("target_version") if rescored else prepared.version,
            "grading": prepared.grading,
            **({"rescored_from": _source(rescored, folder)} if rescored else {}),
        }

    def _decide(self, stopped: str, comparison: dict[str, Any] | None = None) -> Summary:
        saving, known = (
            self._options.save_baseline or self._options.beside_baseline,
            self.prepared.suite.problems.warnings,
        )
        return decide(self.rules, self.tally, comparison=comparison, saving=saving, stopped=stopped, known=known)

    def _conclude(self, engine: Engine, began: float, folder: Path) -> Summary:
        prepared, held_to = self.prepared, self._held_to
        stopped, state = "", "finished"
        if engine.interrupted:
            stopped, state = "The run was interrupted.", "interrupted"
        elif engine.services.halted:
            stopped, state = f"The run stopped early. {engine.services.halted}", "stopped"
        summary: Summary = self._head(began, folder) | {"state": state, "seconds": round(time.time() - began, 3)}
        if engine.interrupted and self.earlier and self.earlier.summary["grading"] != summary["grading"]:
            summary["grading"] = "mixed"
        comparison = None
        if held_to:
            comparison = held_to.compare(self.tally, partial=prepared.selection.filters or bool(stopped))
            summary["baseline"] = held_to.settings()
        summary |= self._decide(stopped, comparison)
        if too_old := prepared.planner.stream.too_old:
            summary["notes"].append(f"Records left out as older than `since`: {too_old:,}.")
        if shard := prepared.selection.shard:
            summary["all_samples"] = prepared.all_samples.hexdigest()
            summary["notes"].append(
                f"This is shard {shard[0]} of {shard[1]}; `evalsuite merge` gives the whole run's verdict."
            )
            if held_to:
                held_to.copy_to_shard(folder)
            if not (self.tally.trials or stopped):
                summary |= {"verdict": "pass", "reasons": ["This shard has no samples."]}
        if self._save_to:
            baseline.save(self._save_to, self.tally, summary)
        return summary
