"""Reads `slos`, and tests the names in them against the checks and tags that the samples turn out to have."""

import re
from collections.abc import Collection

from evalsuite.config import keys
from evalsuite.documents.conform import conform
from evalsuite.documents.node import Node
from evalsuite.problems import Problems, suggest
from evalsuite.records.slo import (
    CHECK_METRIC,
    MEASURES,
    OVERALL,
    REPEAT_METRIC,
    SIGNAL_METRIC,
    TAG_METRIC,
    Slo,
    is_metric,
)
from evalsuite.values import kinds
from evalsuite.values.quoting import as_text

_SCHEMAS = {"rate": keys.slo(kinds.RATE), "latency_ms": keys.slo(kinds.MILLISECONDS), "amount": keys.slo(kinds.AMOUNT)}
_USUAL = (
    *OVERALL,
    *(f"{signal}.{figure}" for signal in MEASURES for figure in ("p95", "p99", "p50", "mean")),
)


def metric_of(key: str) -> str:
    if is_metric(key):
        return key
    return f"checks.{key}" if re.search(r"\.(pass_rate|score|fallback_rate)$", key) else f"checks.{key}.pass_rate"


def is_off(node: Node) -> bool:
    return as_text(node.value).lower() in ("off", "false")


def read_slo(key: str, node: Node, problems: Problems) -> Slo | None:
    metric = metric_of(key)
    signal = SIGNAL_METRIC.fullmatch(metric)
    about_a_signal = key.startswith(("latency", "cost", "tokens.")) and not key.endswith(("pass_rate", "score"))
    if about_a_signal and not signal and ("." in key or node["max"].value is not None):
        problems.add(f"There is no metric called `{key}`.", node.place, suggest(key, _USUAL))
        return None
    if not isinstance(node.value, dict):
        example = f"{'max' if signal or key == 'error_rate' else 'min'}: {as_text(node.value or '90%')}"
        problems.add(
            "An SLO must say whether its limit is a `min` or a `max`.", node.place, f"Write {key}: {{{example}}}"
        )
        return None
    before = problems.errors
    limits = conform(node, _SCHEMAS.get(signal[1], _SCHEMAS["amount"]) if signal else _SCHEMAS["rate"], problems)
    if problems.errors > before:
        return None
    if not limits.keys() & {"min", "max"}:
        problems.add("This SLO has no limit.", node.place, "Give it a `min` or a `max`.")
        return None
    if limits.get("min", 0) > limits.get("max", float("inf")):
        problems.add("`min` is above `max`, so this SLO can never be met.", node.place, "Swap them.")
    if key == "error_rate" and "min" in limits:
        problems.add("A `min` on `error_rate` would ask for errors.", node.place, "Use `max`.")
    usual_margin = 0.1 if "min" in limits and not signal else limits.get("max", limits.get("min")) / 10
    slo = Slo(key, metric, place=node.place, **{"margin": usual_margin} | limits)
    # A `max` on one check can be meant, as for a check that spots refusals.
    if slo.on_check_results and not slo.min and (key == "pass_rate" or slo.max in (None, 1)):
        problems.warn(
            "slo-cannot-fail", "This SLO is met even if every trial fails.", node.place, "Give it a `min` above 0."
        )
    return slo


def validate_names(
    slos: list[Slo], checks: Collection[str], tags: Collection[str] | None, repeats: int, problems: Problems
) -> None:
    for slo in slos:
        if (check := CHECK_METRIC.fullmatch(slo.metric)) and check[1] not in checks:
            known = [*checks, *_USUAL, *(f"checks.{name}.{part}" for name in checks for part in ("pass_rate", "score"))]
            problems.add(f"There is no metric or check called `{slo.key}`.", slo.place, suggest(slo.key, known))
        if tags is not None and (tag := TAG_METRIC.fullmatch(slo.metric)) and tag[1] not in tags:
            problems.add(
                f"No sample has the tag `{tag[1]}`.", slo.place, suggest(tag[1], tags, "Tag one, or drop this.")
            )
        if (streak := REPEAT_METRIC.fullmatch(slo.metric)) and int(streak[2]) > repeats:
            message = f"`{slo.key}` needs {streak[2]} trials of every sample, but one has just {repeats}."
            problems.add(message, slo.place, f"Set `repeats: {streak[2]}`.")
