"""Reads `slos`, and tests the names in them against the checks and tags that the samples turn out to have."""

import math
import re
from collections.abc import Collection

from evalsuite.config import keys
from evalsuite.config.suite import Suite
from evalsuite.documents.conform import conform
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.problems import suggest
from evalsuite.records.slo import (
    CHECK_METRIC,
    LABEL_FIGURE,
    MEASURES,
    OVER_ALL_LABELS,
    OVERALL,
    REPEAT_METRIC,
    SIGNAL_METRIC,
    TAG_METRIC,
    Slo,
    is_metric,
)
from evalsuite.text.looks import comparable
from evalsuite.values.kinds import Schema
from evalsuite.values.quoting import as_text

USUAL_METRICS = (
    *OVERALL,
    *(f"{signal}.{figure}" for signal in MEASURES for figure in ("p95", "p99", "p50", "mean")),
)


def metric_of(key: str) -> str:
    if is_metric(key):
        return key
    return (
        f"checks.{key}"
        if re.search(r"\.(pass_rate|score|fallback_rate|flip_rate)$", key)
        else f"checks.{key}.pass_rate"
    )


def is_off(node: Node) -> bool:
    return as_text(node.value).lower() in ("off", "false")


def slo_schema(key: str) -> Schema:
    return next((schema for name, schema in keys.OTHER_SLOS.items() if re.match(name, key)), keys.RATE_SLO)


def _metric_behind(key: str, suite: Suite) -> str:
    """The entry of `metrics` that gives this figure. A `classification` is a check too, with a check's figures."""
    name, _, figure = key.partition(".")
    is_its_own = name in suite.own_metrics or (name in suite.metrics and LABEL_FIGURE.fullmatch(figure))
    return name if is_its_own else ""


def read_slo(key: str, node: Node, suite: Suite) -> Slo | None:
    problems, of = suite.problems, _metric_behind(key, suite)
    metric, is_any_number = key if of else metric_of(key), of in suite.own_metrics
    signal = SIGNAL_METRIC.fullmatch(metric)
    about_a_signal = key.startswith(("latency", "cost", "tokens.", "ttft.", "ttft_ms.")) and not key.endswith(
        ("pass_rate", "score")
    )
    if about_a_signal and not (signal or of) and ("." in key or node["max"].value is not None):
        problems.add("unknown-metric", node.place, fix=suggest(key, USUAL_METRICS), key=key)
        return None
    if not isinstance(node.value, dict):
        example = f"{'max' if signal or key == 'error_rate' else 'min'}: {as_text(node.value or '90%')}"
        problems.add("slo-without-direction", node.place, key=key, example=example)
        return None
    before = problems.errors
    limits = conform(node, keys.FIGURE_SLO if is_any_number else slo_schema(key), problems)
    if problems.errors > before:
        return None
    if limits.get("min", -math.inf) > limits.get("max", float("inf")):
        problems.add("min-above-max.slo", node.place)
    usual_margin = 0.1 if "min" in limits and not signal else limits.get("max", limits.get("min")) / 10
    if is_any_number:
        usual_margin = abs(limits.get("max", limits.get("min"))) / 10
    slo = Slo(key, metric, place=node.place, of=of, **{"margin": usual_margin} | limits)
    # A `max` on one check can be meant, as for a check that spots refusals.
    if slo.on_check_results and not (slo.min or is_any_number) and (key == "pass_rate" or slo.max in (None, 1)):
        problems.warn("slo-cannot-fail", node.place)
    return slo


def validate_names(
    suite: Suite, checks: Collection[str], tags: Collection[str] | None, labels: dict[str, set[str]], repeats: int
) -> None:
    """`labels` has the actual ones of each `classification`."""
    problems = suite.problems
    figures = [f"{name}.{figure}" for name in labels for figure in OVER_ALL_LABELS]
    for slo in suite.slos:
        figure = LABEL_FIGURE.fullmatch(slo.figure) if labels.get(slo.of) else None
        if figure and figure[3] and tags is not None and comparable(figure[3]) not in labels[slo.of]:
            problems.add("unknown-label", slo.place, fix=suggest(figure[3], sorted(labels[slo.of])), label=figure[3])
        if (check := CHECK_METRIC.fullmatch(slo.metric)) and check[1] not in checks:
            known = [
                *checks,
                *USUAL_METRICS,
                *(f"checks.{name}.{part}" for name in checks for part in ("pass_rate", "score")),
            ]
            known += [*figures, *suite.own_metrics]
            problems.add("unknown-metric.or-check", slo.place, fix=suggest(slo.key, known), key=slo.key)
        if tags is not None and (tag := TAG_METRIC.fullmatch(slo.metric)) and tag[1] not in tags:
            problems.add("unknown-tag", slo.place, fix=suggest(tag[1], tags, say("unknown-tag.tag-one")), tag=tag[1])
        if (streak := REPEAT_METRIC.fullmatch(slo.metric)) and (needed := int(streak[2])) > repeats:
            problems.add("too-few-repeats", slo.place, key=slo.key, needed=needed, repeats=repeats)
