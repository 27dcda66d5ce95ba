"""Which trials explain a missed SLO, and the filters under which a page lists them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from evalsuite.records.results import WRONG, TrialRecord
from evalsuite.records.run_head import Rules, status_key
from evalsuite.records.slo import STATUS_METRIC, Slo

Records = Sequence[TrialRecord]


class Blame(NamedTuple):
    ranks: Callable[[Records], Iterable[float | None]]
    """One for each trial. Higher is worse, and None is no part of the trouble."""
    filters: dict[str, str]


def status_group(status: str) -> str:
    return f"status-{status_key(status)}"


def cell_group(name: str, row: int, column: int) -> str:
    return f"cell-{row}-{column}-{name}"


def _each(is_to_blame: Callable[[TrialRecord], bool], **filters: str) -> Blame:
    return Blame(lambda records: [is_to_blame(record) or None for record in records], filters)


def _by_status(statuses_to_blame: Callable[[Records], set[str]], **filters: str) -> Blame:
    def ranks(records: Records) -> list[float | None]:
        statuses = statuses_to_blame(records)
        return [record.transcript.status in statuses or None for record in records]

    return Blame(ranks, filters)


def _spellings(key: str, records: Records) -> set[str]:
    statuses = {record.transcript.status for record in records}
    return {status for status in statuses if status and status_key(status) == key}


def blame_for(slo: Slo, rules: Rules) -> Blame:
    if slo.measure:
        values_in = partial(map, attrgetter(f"transcript.{slo.measure}"))
        if slo.max is not None:
            return Blame(values_in, {"sort": f"-{slo.measure}"})
        return Blame(lambda records: [value and -value for value in values_in(records)], {"sort": slo.measure})
    if slo.max is not None and (named := STATUS_METRIC.fullmatch(slo.metric)):
        return _by_status(partial(_spellings, status_key(named[1])), show=status_group(named[1]))
    if slo.on_status:
        return _by_status(rules.logged_failures, show="unsuccessful")
    if slo.metric == "error_rate":
        return _each(lambda record: record.status == "error", show="error")
    if slo.of in rules.own_metrics:
        return _each(lambda record: False)
    if name := slo.check:
        return _each(lambda record: any(c.name == name and c.status in WRONG for c in record.checks), check=name)
    if tag := slo.tag:
        return _each(lambda record: record.went_wrong and tag in record.tags, show="wrong", tag=tag)
    return _each(lambda record: record.went_wrong, show="wrong")
