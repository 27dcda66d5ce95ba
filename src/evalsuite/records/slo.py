"""Metric names, and limits on them."""

import re
from dataclasses import dataclass, replace

from evalsuite.problems import Place

TOLERANCE = 1e-9
OVERALL = ("pass_rate", "score", "error_rate", "success_rate")
SUCCESS = "success"
MEASURES = ("latency_ms", "cost_usd", "tokens", "ttft_ms")
FIGURE = r"(mean|max|total|p(?:100|\d\d?(?:\.\d+)?))"
SIGNAL_METRIC = re.compile(rf"({'|'.join(MEASURES)})\.{FIGURE}")
REPEAT_METRIC = re.compile(r"pass([\^@])([1-9]\d{0,3})")
CHECK_METRIC = re.compile(r"checks\.(.+)\.(pass_rate|score|fallback_rate|flip_rate)", re.DOTALL)
TAG_METRIC = re.compile(r"tags\.(.+)\.(pass_rate|score)", re.DOTALL)
STATUS_METRIC = re.compile(r"status\.(.+)\.rate", re.DOTALL)
LABEL_FIGURE = re.compile(r"(accuracy|kappa)|(precision|recall|f1)(?:\.(.+))?", re.DOTALL)
"""What follows the name of a `classification`."""
OVER_ALL_LABELS = ("accuracy", "kappa", "precision", "recall", "f1")
ABOUT_JUDGES = ("fallback_rate", "flip_rate")


def is_metric(name: str) -> bool:
    forms = (SIGNAL_METRIC, REPEAT_METRIC, CHECK_METRIC, TAG_METRIC, STATUS_METRIC)
    return name in OVERALL or any(form.fullmatch(name) for form in forms)


@dataclass(frozen=True)
class Slo:
    key: str
    """As the suite wrote it."""
    metric: str
    min: int | float | None = None
    max: int | float | None = None
    margin: int | float = 0
    min_count: int = 1
    place: Place | None = None
    of: str = ""
    """The entry of the suite's `metrics` that gives it."""

    @property
    def on_check_results(self) -> bool:
        is_of_checks = self.metric.startswith(("pass", "score", "checks.", "tags."))
        return bool(self.of) or (is_of_checks and not self.metric.endswith(ABOUT_JUDGES))

    @property
    def check(self) -> str | None:
        """The check whose results it limits."""
        match = CHECK_METRIC.fullmatch(self.metric) if self.on_check_results else None
        return self.of or (match[1] if match else None)

    @property
    def figure(self) -> str:
        """What follows the name of its measure, or of its entry of `metrics`."""
        return self.metric.partition(".")[2]

    @property
    def tag(self) -> str | None:
        return match[1] if (match := TAG_METRIC.fullmatch(self.metric)) else None

    @property
    def measure(self) -> str | None:
        """One of MEASURES."""
        return match[1] if (match := SIGNAL_METRIC.fullmatch(self.metric)) else None

    @property
    def on_status(self) -> bool:
        return self.metric == "success_rate" or STATUS_METRIC.fullmatch(self.metric) is not None


@dataclass(frozen=True)
class Strictness:
    """How large and how sure a drop from the baseline must be to fail a run."""

    max_drop: float = 0.05
    alpha: float = 0.05
    allow_unclear: bool = False


@dataclass(frozen=True)
class Role:
    """What a check can do to its trial, which is all that the gates need to know of it."""

    weighted: bool = True
    required: bool = False
    never: bool = False
    turn_of: str | None = None
    """The name that it has on an earlier turn. An SLO on that name covers this one too."""

    def joined_with(self, other: "Role") -> "Role":
        """Samples may give one name to checks of different weights, and it then has the powers of them all."""
        return replace(self, weighted=self.weighted or other.weighted, required=self.required or other.required)
