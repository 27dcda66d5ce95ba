"""Runs side by side, for `compare` and `targets`."""

from collections.abc import Container
from typing import NamedTuple

from evalsuite.records.findings import Comparison, Metric
from evalsuite.records.results import TrialRecord
from evalsuite.reports.html import page
from evalsuite.store.runs import Run

_MOST_FLIPPED = 200
_FIGURES = ("latency_ms.p50", "latency_ms.p95", "ttft_ms.p50", "cost_usd.total", "tokens.total")


class Side(NamedTuple):
    name: str
    run: Run | None
    """A baseline has none: it holds results, but no answers."""
    comparison: Comparison | None
    """With the first side."""


class _Column(NamedTuple):
    name: str
    comparison: Comparison | None
    metrics: dict[str, Metric]
    trials: dict[str, TrialRecord]


def _column(side: Side, with_first: Comparison, flipped: Container[str]) -> _Column:
    if not side.run:
        metrics = {
            name: Metric(f.after if side.comparison else f.before, f.n, 0) for name, f in with_first.metrics.items()
        }
        return _Column(side.name, side.comparison, metrics, {})
    trials: dict[str, TrialRecord] = {}
    for record in side.run.records():
        if record.id in flipped and (record.id not in trials or record.status != "pass"):
            trials[record.id] = record
    return _Column(side.name, side.comparison, side.run.findings.metrics, trials)


def sides_page(sides: list[Side]) -> str:
    comparisons = [side.comparison for side in sides if side.comparison]
    moved = [*(c.newly_failing for c in comparisons), *(c.newly_passing for c in comparisons)]
    changed = list(dict.fromkeys(name for names in moved for name in names))
    flipped = dict.fromkeys(changed[:_MOST_FLIPPED])
    columns = [_column(side, side.comparison or comparisons[0], flipped) for side in sides]
    rows = [*dict.fromkeys(name for comparison in comparisons for name in comparison.metrics), *_FIGURES]
    rows = [name for name in rows if any(name in column.metrics and column.metrics[name].n for column in columns)]
    return page("sides", sides=columns, rows=rows, flipped=flipped, left_out=len(changed) - len(flipped))
