"""Metric names, and limits on them."""

import re
from dataclasses import dataclass

from evalsuite.core.problems import Place

TOLERANCE = 1e-9
OVERALL = ("pass_rate", "score", "error_rate", "success_rate")
SUCCESS = "success"
MEASURES = ("latency_ms", "cost_usd", "tokens")
SIGNAL_METRIC = re.compile(rf"({'|'.join(MEASURES)})\.(mean|max|total|p(?:100|\d\d?(?:\.\d+)?))")
REPEAT_METRIC = re.compile(r"pass([\^@])([1-9]\d{0,3})")
CHECK_METRIC = re.compile(r"checks\.(.+)\.(pass_rate|score|fallback_rate)", re.DOTALL)
TAG_METRIC = re.compile(r"tags\.(.+)\.(pass_rate|score)", re.DOTALL)
STATUS_METRIC = re.compile(r"status\.(.+)\.rate", re.DOTALL)


def is_metric(name: str) -> bool:
    forms = (SIGNAL_METRIC, REPEAT_METRIC, CHECK_METRIC, TAG_METRIC, STATUS_METRIC)
    return name in OVERALL or any(form.fullmatch(name) for form in forms)


@dataclass(frozen=True)
class Slo:
    key: str
    """As the suite wrote it."""
    metric: str
    min: float | None = None
    max: float | None = None
    margin: float = 0
    min_count: int = 1
    place: Place | None = None

    @property
    def on_check_results(self) -> bool:
        return self.metric.startswith(("pass", "score", "checks.", "tags.")) and not self.metric.endswith(
            "fallback_rate"
        )


@dataclass(frozen=True)
class Strictness:
    """How large and how sure a drop from the baseline must be to fail a run."""

    max_drop: float = 0.05
    alpha: float = 0.05
    allow_unclear: bool = False
