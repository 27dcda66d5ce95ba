"""Whether an SLO is met, missed, or cannot be told."""

import math
from typing import Any

from evalsuite.analysis.rules import Rules
from evalsuite.analysis.series import Metric
from evalsuite.analysis.wording import limit_of, value_of
from evalsuite.core.slo import TOLERANCE, Slo
from evalsuite.core.text import count


def colour_slos(rules: Rules, metrics: dict[str, Metric]) -> dict[str, dict[str, Any]]:
    judged = {}
    for slo in rules.slos:
        figure = metrics[slo.metric]
        found = {"value": figure["value"], "n": figure["n"], **_colour(slo, figure, rules.fail_on)}
        judged[slo.key] = {
            **slo.limits,
            **found,
            "metric": slo.metric,
            "margin": slo.margin,
            "min_count": slo.min_count,
        }
    return judged


def _colour(slo: Slo, figure: Metric, fail_on: str) -> dict[str, Any]:
    if (value := figure["value"]) is None or figure["n"] < slo.min_count:
        return {"status": "no_data"}
    if unknown := _unknown_that_decide(slo, figure, fail_on):
        return {"status": "no_data", "unknown": unknown}
    miss = max(0 if slo.min is None else slo.min - value, 0 if slo.max is None else value - slo.max)
    return {"status": "green" if miss <= TOLERANCE else "yellow" if miss <= slo.margin + TOLERANCE else "red"}


def _unknown_that_decide(slo: Slo, figure: Metric, fail_on: str) -> int:
    """The records with no result, where the SLO passes or fails by what they would have been. Otherwise 0."""
    # An error counts as not passed. That is the worst case under a `min` on all trials, and the best under a `max`.
    if not (slo.on_status or slo.check or (slo.on_check_results and slo.max is not None)):
        return 0
    unknown, total = figure["errors"] + figure.get("missing", 0), figure["n"] + figure.get("missing", 0)
    lowest = figure["value"] * figure["n"] / total
    highest = lowest + unknown / total
    slack = TOLERANCE + slo.margin * (fail_on == "red")
    low, high = -math.inf if slo.min is None else slo.min - slack, math.inf if slo.max is None else slo.max + slack
    is_sure = (low <= lowest and highest <= high) or highest < low or lowest > high
    return 0 if is_sure else int(unknown)


def describe_slo(key: str, slo: dict[str, Any]) -> str:
    if slo["status"] != "no_data":
        return f"{key} is {value_of(slo['metric'], slo['value'])}; it must be {limit_of(slo)} ({slo['status']})."
    if "unknown" in slo:
        lack = "no `status`" if slo["metric"].startswith(("success", "status.")) else "an error"
        return f"{key} could go either way: {count(slo['unknown'], 'record')} with {lack} would decide it (no_data)."
    too_few = f"has {count(slo['n'], 'record')}, and needs {slo['min_count']:,}"
    return f"{key} {too_few if 0 < slo['n'] < slo['min_count'] else 'could not be measured'} (no_data)."


def fails(status: str, fail_on: str) -> bool:
    return status in ("red", fail_on)
