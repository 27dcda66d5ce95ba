"""Figures as people read them."""

import re
from datetime import UTC, datetime

from evalsuite.i18n import count, say
from evalsuite.records.findings import Metric, SloState
from evalsuite.records.slo import CHECK_METRIC, Slo, is_metric
from evalsuite.values.quoting import between

_A_SHARE = re.compile(r"(?:.*_)?rate|agreement|sensitivity|specificity|[^.]+\.(?:accuracy|precision|recall)(?:\..+)?")


def percent(rate: float) -> str:
    """Never rounds up to 100% or down to 0%."""
    for places in (1, 2, 4):
        text = f"{rate * 100:.{places}f}".rstrip("0").rstrip(".")
        if text not in ("0", "100") or rate in (0, 1):
            break
    return f"{text}%"


def points(change: float) -> str:
    size = f"{abs(change) * 100:.1f}".removesuffix(".0")
    return count(float(size), "point")


def value_of(metric: str, value: float | None) -> str:
    if value is None:
        return say("word.no-data")
    if metric.startswith(("latency_ms.", "ttft_ms.")):
        return (
            f"{round(value / 1000, 2):,g} s"
            if value >= 1000
            else f"{value:.3g} ms"
            if value < 100
            else f"{value:.0f} ms"
        )
    if metric.startswith("cost_usd."):
        return f"${value:,.2f}" if value >= 1 or not value else f"${value:.6f}".rstrip("0").ljust(5, "0")
    if metric.startswith("tokens."):
        return f"{value:,.0f}"
    if metric.endswith("score"):
        return f"{value:.3f}".removesuffix("0")
    return percent(value) if is_metric(metric) or _A_SHARE.fullmatch(metric) else f"{round(value, 3) or value:,g}"


def interval_of(metric: str, figure: Metric) -> str:
    return say("word.to").join(
        value_of(metric, end) for end in (figure.low, figure.high) if isinstance(end, int | float)
    )


def limit_of(slo: Slo | SloState) -> str:
    return between(*(None if limit is None else value_of(slo.metric, limit) for limit in (slo.min, slo.max)))


def dimension(metric: str) -> str:
    """A metric's short name."""
    check = CHECK_METRIC.fullmatch(metric)
    return check[1] if check and check[2] == "pass_rate" else metric


def format_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
