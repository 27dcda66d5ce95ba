"""What a baseline holds."""

from dataclasses import dataclass, field

from evalsuite.values.jsonio import digest

MetricTotals = dict[str, dict[str, tuple[float, int]]]


@dataclass
class Baseline:
    fingerprints: dict[str, str] = field(default_factory=dict)
    metrics: MetricTotals = field(default_factory=dict)
    """For each metric and sample: the total, and the number of trials."""
    labels: dict[str, dict[str, tuple[tuple[str, str], ...]]] = field(default_factory=dict)
    """For each `classification` and sample: each trial's actual and predicted label."""
    figures: dict[str, float] = field(default_factory=dict)
    """Those of plugins' metrics."""
    lacking_fields: set[str] = field(default_factory=set)
    """Checks that can fail a trial, and were skipped because an answer lacks what their `when` reads."""

    @property
    def digest(self) -> str:
        """For what `load_baseline` gives, so that it survives git's changes to line ends."""
        return digest([self.fingerprints, self.metrics, *filter(None, (self.labels, self.figures))], 10)
