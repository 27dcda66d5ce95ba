"""A suite's earlier runs, with those apart whose figures mean something else."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from evalsuite.i18n import say
from evalsuite.records.findings import Metric
from evalsuite.store.neighbours import runs_beside
from evalsuite.store.runs import Run, seen_from

_MOST_RUNS = 20


class Point(NamedTuple):
    started: str
    figure: Metric
    link: str
    why_apart: str


class Trend(NamedTuple):
    metric: str
    points: list[Point]
    """Comparable runs, oldest first. The run itself is the last, unless it could not be measured."""
    apart: list[Point]


def why_apart(other: Run, run: Run) -> str:
    """Empty if their figures can be compared."""
    then, now = other.head, run.head
    if then.state != "finished":
        return say("trend.unfinished")
    if replace(then.selection, repeats=None) != replace(now.selection, repeats=None):
        return say("trend.filtered") if then.selection.filters else say("trend.other-selection")
    if (then.grading, then.rules.success_statuses) != (now.grading, now.rules.success_statuses):
        return say("trend.other-checks")
    # A log has new records every day, and that is what its trend is for.
    if not (now.rules.is_log or (now.recorded and run.findings.period)):
        sizes = {other.findings.counts.samples, run.findings.counts.samples}
        if len(sizes) > 1 or len({then.samples_version, now.samples_version} - {""}) > 1:
            return say("trend.other-samples")
    return say("trend.incomplete") if other.verdict == "incomplete" and other.findings.counts.errored else ""


def main_rate(run: Run) -> str:
    return "success_rate" if run.head.rules.is_log else "pass_rate"


def trend_of(run: Run) -> Trend:
    metric = main_rate(run)

    def point(other: Run) -> Point:
        link = quote(seen_from(run.folder, Path(other.page)))
        return Point(other.head.started, other.findings.metrics[metric], link, why_apart(other, run))

    earlier = sorted((other for other in runs_beside(run) if other.order <= run.order), key=lambda other: other.order)
    points = list(map(point, [*earlier, run] if earlier else []))
    comparable, apart = ([p for p in points if bool(p.why_apart) == is_apart] for is_apart in (False, True))
    return Trend(metric, comparable[-_MOST_RUNS:], apart[-_MOST_RUNS:])
