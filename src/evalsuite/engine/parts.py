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
    source: int
    since: float | None
    """As the run worked it out, because "24h" means something else each second."""
    part: Part
    results: Path
    """Where its lines go."""
    only_reads: bool
    """For its ids, where a plugin must not be shown a sample twice."""
    ids: list[str] | None = None


class GradedPart(Struct):
    tally: Tally
    stems: Stems
    warnings: Problems
    tables: list[FileOrigin]
    too_old: int
    lacks_nothing: bool
    """Whether these samples alone have every name, column and tag that the suite asks for."""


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
    suite = replace(whole, sources=[source], problems=Problems())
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
    if suite.problems.errors or planner.has_numbered_trials:
        return None
    with suppress(SuiteError):
        planner.validate_as_a_whole()
    stream = planner.stream
    lacks_nothing = not (suite.problems.errors or stream.lacking.errors)
    return GradedPart(tally, ids.stems, suite.problems, stream.tables, stream.too_old, lacks_nothing)
