"""Grades recorded answers in parts, side by side, with the figures and lines that one process would give.

Each part is graded as if nothing came before it. Where the whole turns out to need more than a merge, such as a
faulty sample to report, the attempt is dropped and one process does the run. No agent or judge is called here.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from evalsuite import limits
from evalsuite.engine.options import Options
from evalsuite.engine.parts import GradedPart, Order, SuiteOrder, grade_part
from evalsuite.engine.prepared import Prepared
from evalsuite.engine.stopping import stopping
from evalsuite.i18n import say
from evalsuite.metrics.tally import Tally
from evalsuite.problems import Problems
from evalsuite.processes.workers import Pending, WorkerLost, Workers, ahead
from evalsuite.records.results import Finished
from evalsuite.samples.ids import Names
from evalsuite.samples.parts import LARGEST_PART, InputFile, input_files
from evalsuite.samples.source import FileOrigin, Part
from evalsuite.samples.stream import unreadable_warnings
from evalsuite.store.format1 import with_id_suffix
from evalsuite.store.writer import Writer

_WORTH_SPREADING = 4_000_000
"""Bytes of samples. A worker takes about as long to start as to grade half of that."""
_PARTS_FOR_A_WORKER = 12
"""Many, so that one worker does not wait long for the last part of another."""


def files_to_spread(prepared: Prepared, options: Options, jobs: int) -> list[InputFile] | None:
    """None for a run that takes one process."""
    if not (prepared.suite.is_as_on_disk and (jobs > 1 or options.cluster)) or _obstacle(prepared, options):
        return None
    files = input_files(prepared.suite.sources)
    is_asked_for = options.jobs or options.cluster
    return files if files and (is_asked_for or sum(file.size for file in files) >= _WORTH_SPREADING) else None


def advice_on_jobs(prepared: Prepared, options: Options) -> str:
    """For someone who asked for several: that the run took one process all the same, or that it may differ from one."""
    if options.cluster or (options.jobs or 1) == 1:
        return ""
    if obstacle := _obstacle(prepared, options):
        return say("one-process", why=say(obstacle))
    files = input_files(prepared.suite.sources) or []
    if len(files) < 2 and not any(file.line_format for file in files):
        return say("one-process", why=say("one-process.files"))
    return say("jobs.own-state") if prepared.runs_users_code else ""


def _obstacle(prepared: Prepared, options: Options) -> str:
    """The key of the words for what keeps a run in one process, whatever its files are like."""
    suite = prepared.suite
    if suite.calls_judges or not (prepared.recorded or options.rescore):
        return "one-process.calls"
    if prepared.selection.filters or options.rescore or options.stop_early:
        return "one-process.flags"
    return "one-process.whole" if suite.own_metrics or suite.reviews or prepared.planner.has_numbered_trials else ""


class _NeedsOneProcess(Exception):
    pass


class _Interrupted(Exception):
    pass


class _Settled(NamedTuple):
    """A part whose ids are known."""

    file: InputFile
    order: Order
    graded: GradedPart
    ids: list[str]
    regraded: Pending[GradedPart | None] | None


class Joined(NamedTuple):
    """What the parts came to, beside their lines and their tally."""

    interrupted: bool
    halted: str
    """Why a part was not graded."""
    is_in_doubt: bool
    """Whether only reading all the samples can tell what mistakes and warnings there are."""
    warnings: Problems
    tables: list[FileOrigin]
    too_old: int


class InParts:
    def __init__(self, prepared: Prepared, workers: Workers, writer: Writer, tally: Tally) -> None:
        self._prepared, self._workers, self._writer, self._tally = prepared, workers, writer, tally
        self._warnings, self._too_old = Problems(), 0
        self._tables: dict[InputFile, list[FileOrigin]] = {}
        self._is_interrupted = self._is_in_doubt = False

    def grade(self, files: list[InputFile], on_results: Callable[[Finished], None]) -> Joined | None:
        """None if one process must start again, with a new tally and an empty draft."""

        def stop() -> None:
            self._is_interrupted = True

        halted = ""
        try:
            with stopping(stop), suppress(_Interrupted):
                for part in ahead(self._settled(files), self._workers):
                    on_results(self._take(part))
        except WorkerLost as why:
            halted = str(why)
        except _NeedsOneProcess:
            return None
        tables = [table for of_a_file in self._tables.values() for table in of_a_file]
        for table in tables:
            self._warnings.extend(unreadable_warnings(table.unreadable))
        return Joined(self._is_interrupted, halted, self._is_in_doubt, self._warnings, tables, self._too_old)

    def _orders(self, files: list[InputFile]) -> Iterator[tuple[InputFile, Order]]:
        numbers = count()
        size = min(LARGEST_PART, sum(file.size for file in files) // (_PARTS_FOR_A_WORKER * self._workers.size))
        for file in files:
            for part in file.parts(size):
                yield file, self._order(file.source, part, self._writer.file_for_part(next(numbers)))

    def _order(self, source: int, part: Part, results: Path) -> Order:
        prepared, suite = self._prepared, self._prepared.suite
        path = suite.path if self._workers.share_our_folder else suite.path.absolute()
        return Order(
            suite=SuiteOrder(path, tuple(suite.environment.used.items()), suite.samples_given),
            label=prepared.config.label,
            grading=prepared.grading,
            rules=self._tally.rules,
            by_sample=self._tally.by_sample,
            concurrency=max(1, suite.concurrency // self._workers.size),
            source=source,
            since=suite.sources[source].since,
            part=part,
            results=results,
            only_reads=prepared.runs_users_code,
        )

    def _settled(self, files: list[InputFile]) -> Iterator[_Settled]:
        names, is_log = Names(), self._tally.rules.is_log
        sent = ((file, order, self._workers.submit(grade_part, order)) for file, order in self._orders(files))
        for file, order, pending in ahead(sent, self._workers):
            graded = self._awaited(pending)
            if (ids := graded.stems.settled(names, may_repeat=is_log)) is None:
                raise _NeedsOneProcess
            # A check may read its sample's id. A plain log has no checks, so its lines need only be renamed.
            is_done = not order.only_reads and (is_log or ids == graded.stems.names)
            again = None if is_done else self._workers.submit(grade_part, order._replace(ids=ids, only_reads=False))
            yield _Settled(file, order, graded, ids, again)

    def _awaited(self, pending: Pending[GradedPart | None]) -> GradedPart:
        while not self._is_interrupted:
            with suppress(TimeoutError):
                if (graded := pending.result(timeout=0.1)) is None:
                    raise _NeedsOneProcess
                return graded
        raise _Interrupted

    def _take(self, part: _Settled) -> Finished:
        graded = self._awaited(part.regraded) if part.regraded else part.graded
        with part.order.results.open("rb") as lines:
            if part.regraded or part.ids == graded.stems.names:
                self._writer.add_lines(lines.read())
            else:
                suffixes = map(str.removeprefix, part.ids, graded.stems.names)
                self._writer.add_lines(b"".join(map(with_id_suffix, lines, suffixes)))
        part.order.results.unlink()
        self._tally.merge(graded.tally)
        if any(labelled.label_count > limits.LABELS for labelled in self._tally.labelled.values()):
            raise _NeedsOneProcess
        self._note_reading(part.file, graded)
        counts = graded.tally.counts()
        return Finished(counts.trials, counts.failed + counts.errored, [])

    def _note_reading(self, file: InputFile, graded: GradedPart) -> None:
        # What one part lacks, another may have. And a column draws a warning only if its first row gives cause.
        has_new_warning = bool(self._tables) and not graded.warnings.causes <= self._warnings.causes
        self._is_in_doubt |= graded.lacks_something or has_new_warning
        self._warnings.note_new_causes(graded.warnings)
        self._too_old += graded.too_old
        if file not in self._tables:
            self._tables[file] = graded.tables
            return
        for first, later in zip(self._tables[file], graded.tables, strict=True):
            first.take_in(later)
