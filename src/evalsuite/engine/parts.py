"""Grading one part of the recorded answers. A local worker or a cluster's does this."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from evalsuite.config.loader import load_suite
from evalsuite.config.source_reader import replaced_by
from evalsuite.config.suite import Job, Suite
from evalsuite.engine.driver import Engine, work_on
from evalsuite.engine.exits import exits_guarded
from evalsuite.engine.prepared import Prepared, built_ins
from evalsuite.metrics.tally import Tally
from evalsuite.problems import Problems, SuiteError
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import Rules, Selection
from evalsuite.samples.ids import PartIds, Stems
from evalsuite.samples.part_rows import content_of
from evalsuite.samples.source import FileOrigin, Part
from evalsuite.state.context import Context, current
from evalsuite.values.jsonio import stored_lines


class SuiteOrder(NamedTuple):
    """How to load the run's suite."""

    path: Path
    variables: tuple[tuple[str, str], ...]
    samples: str | None
    """What --samples named."""


class Order(NamedTuple):
    suite: SuiteOrder
    label: str
    grading: str
    rules: Rules
    by_sample: bool
    concurrency: int
    """This worker's share of the run's."""
    source: int
    since: float | None
    """As the run worked it out, because "24h" means something else each second."""
    part: Part
    results: Path
    """Where its lines go."""
    only_reads: bool
    """For its ids, where users' code must not be shown a sample twice."""
    ids: list[str] | None = None


class GradedPart(Struct):
    tally: Tally
    stems: Stems
    warnings: Problems
    tables: list[FileOrigin]
    too_old: int
    lacks_something: bool
    """Whether these samples alone would be refused, for a name, a column or a tag that none of them has."""


@lru_cache(maxsize=1)
def _loaded(order: SuiteOrder, context: Context) -> Suite:
    """Its plugins and secrets belong to the context."""
    suite = load_suite(order.path, built_ins(), dict(order.variables))
    suite.problems.raise_if_any()
    return replace(suite, sources=replaced_by(order.samples, suite.sources)) if order.samples else suite


def grade_part(order: Order) -> GradedPart | None:
    """None where it takes one process that reads everything, be it only to word a mistake."""
    with exits_guarded(), suppress(SuiteError, FileNotFoundError, PermissionError):
        return _graded(order) if crc32(content_of(order.part)) == order.part.checksum else None
    return None


def _graded(order: Order) -> GradedPart | None:
    whole = _loaded(order.suite, current())
    source = replace(whole.sources[order.source], part=order.part, since=order.since)
    suite = replace(whole, sources=[source], problems=Problems(), concurrency=order.concurrency)
    config = next(target for target in suite.targets if target.label == order.label)
    ids = PartIds(suite.problems, order.ids)
    prepared = Prepared(suite, config, Selection(), signals_only=order.rules.is_log, ids=ids)
    planner, tally = prepared.planner, Tally(order.rules, order.by_sample)
    if prepared.grading != order.grading:
        return None
    with order.results.open("wb", buffering=1 << 18) as results:

        def keep(records: list[TrialRecord], jobs: list[Job]) -> None:
            results.write(stored_lines(records))
            tally.add(records)

        jobs = (job for job in planner.each_job() if not order.only_reads)
        (engine := Engine(prepared)).drive(work_on(prepared, jobs), keep)
    if engine.interrupted:
        raise KeyboardInterrupt
    # A pattern is given up after its first few time-outs, which are counted over the whole run.
    if suite.problems.errors or planner.has_numbered_trials or current().pattern_timeouts:
        return None
    with suppress(SuiteError):
        planner.validate_as_a_whole()
    stream = planner.stream
    lacks_something = bool(suite.problems.errors or stream.lacking.errors)
    return GradedPart(tally, ids.stems, suite.problems, stream.tables, stream.too_old, lacks_something)
