"""Which trials explain a missed SLO, and the filters under which a page lists them."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from evalsuite.records.results import WRONG, TrialRecord
from evalsuite.records.run_head import Rules, status_key
from evalsuite.records.slo import STATUS_METRIC, Slo


class Blame(NamedTuple):
    rank: Callable[[TrialRecord], float | None]
    """Higher is worse, and None is no part of the trouble."""
    filters: dict[str, str]


def status_group(status: str) -> str:
    return f"status-{status_key(status)}"


def cell_group(name: str, row: int, column: int) -> str:
    return f"cell-{row}-{column}-{name}"


def blame_for(slo: Slo, rules: Rules) -> Blame:
    if slo.measure:
        value_in = attrgetter(f"transcript.{slo.measure}")
        if slo.max is not None:
            return Blame(value_in, {"sort": f"-{slo.measure}"})
        return Blame(lambda record: (value := value_in(record)) and -value, {"sort": slo.measure})
    if slo.max is not None and (named := STATUS_METRIC.fullmatch(slo.metric)):
        key, shown = status_key(named[1]), {"show": status_group(named[1])}
        return Blame(lambda record: status_key(record.transcript.status or "") == key or None, shown)
    if slo.on_status:
        return Blame(lambda record: rules.logs_a_failure(record) or None, {"show": "unsuccessful"})
    if slo.metric == "error_rate":
        return Blame(lambda record: record.status == "error" or None, {"show": "error"})
    if slo.of in rules.own_metrics:
        return Blame(lambda record: None, {})
    if name := slo.check:
        return Blame(lambda r: any(c.name == name and c.status in WRONG for c in r.checks) or None, {"check": name})
    if tag := slo.tag:
        return Blame(lambda record: (record.went_wrong and tag in record.tags) or None, {"show": "wrong", "tag": tag})
    return Blame(lambda record: record.went_wrong or None, {"show": "wrong"})
