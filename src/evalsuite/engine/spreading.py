"""Grades recorded answers in parts, side by side, with the figures and lines that one process would give.

Each part is graded as if nothing came before it. Where the whole turns out to need more than a merge, such as a
mistake to report, the attempt is dropped and one process does the run. Nothing that costs money is done here.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from evalsuite import limits
from evalsuite.engine.options import Options
from evalsuite.engine.parts import GradedPart, Order, SuiteOrder, grade_part
from evalsuite.engine.prepared import Prepared
from evalsuite.engine.stopping import stopping
from evalsuite.metrics.tally import Tally
from evalsuite.problems import Problems
from evalsuite.processes.workers import Pending, WorkerLost, Workers, ahead
from evalsuite.records.results import Finished
from evalsuite.samples.ids import Names
from evalsuite.samples.parts import LARGEST_PART, InputFile, input_files
from evalsuite.samples.source import FileOrigin
from evalsuite.samples.stream import unreadable_warnings
from evalsuite.store.format1 import with_id_suffix
from evalsuite.store.writer import Writer

_WORTH_SPREADING = 4_000_000
"""Bytes of samples. A worker takes about as long to start as to grade half of that."""
_PARTS_FOR_A_WORKER = 4


def files_to_spread(prepared: Prepared, options: Options, jobs: int) -> list[InputFile] | None:
    """None for a run that takes one process."""
    suite = prepared.suite
    needs_one = suite.calls_judges or suite.own_metrics or suite.reviews or prepared.planner.has_numbered_trials
    is_ordered = prepared.selection.filters or options.rescore or options.stop_early
    if not (prepared.recorded and suite.is_as_on_disk and (jobs > 1 or options.cluster)) or needs_one or is_ordered:
        return None
    files = input_files(suite.sources)
    is_asked_for = options.jobs or options.cluster
    return files if files and (is_asked_for or sum(file.size for file in files) >= _WORTH_SPREADING) else None


class _NeedsOneProcess(Exception):
    pass


class _Interrupted(Exception):
    pass


@dataclass
class _Seen:
    """Of one file."""

    tables: list[FileOrigin] = field(default_factory=list)
    lacks_nothing: bool = False


class _Settled(NamedTuple):
    """A part whose ids are known."""

    file: InputFile
    order: Order
    graded: GradedPart
    ids: list[str]
    regraded: Pending[GradedPart | None] | None


class InParts:
    def __init__(self, prepared: Prepared, workers: Workers, writer: Writer, tally: Tally) -> None:
        self._prepared, self._workers, self._writer, self._tally = prepared, workers, writer, tally
        self._warnings, self._too_old = Problems(), 0
        self._seen: dict[InputFile, _Seen] = {}
        self.interrupted = False
        self.halted = ""
        """Why a part was not graded."""

    def grade(self, files: list[InputFile], on_results: Callable[[Finished], None]) -> bool:
        """False if one process must start again, with a new tally and an empty draft."""

        def stop() -> None:
            self.interrupted = True

        try:
            with stopping(stop), suppress(_Interrupted):
                for part in ahead(self._settled(files), self._workers):
                    on_results(self._take(part))
        except WorkerLost as why:
            self.halted = str(why)
        except _NeedsOneProcess:
            return False
        if not (self.interrupted or self.halted or all(seen.lacks_nothing for seen in self._seen.values())):
            return False
        tables = [table for seen in self._seen.values() for table in seen.tables]
        for table in tables:
            self._warnings.extend(unreadable_warnings(table.unreadable))
        self._prepared.suite.problems.note_new_causes(self._warnings)
        self._prepared.planner.stream.take_over(tables, self._too_old)
        return True

    def _orders(self, files: list[InputFile]) -> Iterator[tuple[InputFile, Order]]:
        prepared, suite, tally, numbers = self._prepared, self._prepared.suite, self._tally, count()
        path = suite.path if self._workers.share_our_folder else suite.path.absolute()
        named = SuiteOrder(path, tuple(suite.environment.used.items()), suite.samples_given)
        shared = named, prepared.config.label, prepared.grading, tally.rules, tally.by_sample
        size = min(LARGEST_PART, sum(file.size for file in files) // (_PARTS_FOR_A_WORKER * self._workers.size))
        for file in files:
            for part in file.parts(size):
                results = self._writer.file_for_part(next(numbers))
                since = suite.sources[file.source].since
                yield file, Order(*shared, file.source, since, part, results, only_reads=prepared.has_plugins)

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
        while not self.interrupted:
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
        self._warnings.note_new_causes(graded.warnings)
        self._too_old += graded.too_old
        seen = self._seen.setdefault(part.file, _Seen(graded.tables))
        seen.lacks_nothing |= graded.lacks_nothing
        for first, later in zip(seen.tables, graded.tables, strict=True) if seen.tables is not graded.tables else ():
            first.take_in(later)
        counts = graded.tally.counts()
        return Finished(counts.trials, counts.failed + counts.errored, [])
