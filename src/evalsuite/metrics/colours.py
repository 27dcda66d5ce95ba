"""Whether an SLO is met, missed, or cannot be told."""

import math

from evalsuite.i18n import count, say
from evalsuite.metrics.wording import limit_of, value_of
from evalsuite.records.findings import Colour, Metric, SloState
from evalsuite.records.run_head import Rules
from evalsuite.records.slo import TOLERANCE, Slo


def colour_slos(rules: Rules, metrics: dict[str, Metric]) -> dict[str, SloState]:
    return {slo.key: _state_of(slo, metrics[slo.metric], rules.fail_on) for slo in rules.slos}


def _state_of(slo: Slo, figure: Metric, fail_on: str) -> SloState:
    status: Colour = "no_data"
    unknown = 0
    if (value := figure.value) is not None and figure.n >= slo.min_count:
        if not (unknown := _unknown_that_decide(slo, figure, fail_on)):
            miss = max(0 if slo.min is None else slo.min - value, 0 if slo.max is None else value - slo.max)
            status = "green" if miss <= TOLERANCE else "yellow" if miss <= slo.margin + TOLERANCE else "red"
    return SloState(
        min=slo.min,
        max=slo.max,
        value=value,
        n=figure.n,
        status=status,
        unknown=unknown,
        metric=slo.metric,
        margin=slo.margin,
        min_count=slo.min_count,
    )


def passing_range(slo: Slo, fail_on: str) -> tuple[float, float]:
    slack = TOLERANCE + slo.margin * (fail_on == "red")
    return -math.inf if slo.min is None else slo.min - slack, math.inf if slo.max is None else slo.max + slack


def _unknown_that_decide(slo: Slo, figure: Metric, fail_on: str) -> int:
    """The records with no result, where the SLO passes or fails by what they would have been. Otherwise 0."""
    # An error counts as not passed. That is the worst case under a `min` on all trials, and the best under a `max`.
    if slo.of or not (slo.on_status or slo.check or (slo.on_check_results and slo.max is not None)):
        return 0
    unknown, total = figure.errors + figure.missing, figure.n + figure.missing
    lowest = (figure.value or 0) * figure.n / total
    highest = lowest + unknown / total
    low, high = passing_range(slo, fail_on)
    is_sure = (low <= lowest and highest <= high) or highest < low or lowest > high
    return 0 if is_sure else int(unknown)


def describe_slo(key: str, slo: SloState) -> str:
    if slo.status != "no_data":
        return say(
            "slo.state",
            key=key,
            value=value_of(slo.metric, slo.value),
            limit=limit_of(slo),
            status=say(f"word.{slo.status}"),
        )
    if slo.unknown:
        records = count(slo.unknown, "record")
        if slo.metric.startswith(("success", "status.")):
            return say("slo.undecided-status", key=key, records=records)
        return say("slo.undecided-errors", key=key, records=records)
    if 0 < slo.n < slo.min_count:
        return say("slo.too-few", key=key, records=count(slo.n, "record"), min_count=slo.min_count)
    return say("slo.unmeasured", key=key)


def fails(status: str, fail_on: str) -> bool:
    return status in ("red", fail_on)
