"""One thing's results in a few bytes each, and its rate and score with their intervals."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from evalsuite.metrics import stats
from evalsuite.records.findings import Metric

Totals = dict[int, tuple[float, int]]
"""Each sample's total and number of trials."""


class Series:
    """The results of one thing (all trials, a check, a tag), for the trials that it applied to."""

    __slots__ = ("_passes", "_samples", "_scores", "errors", "fallbacks", "flawless", "flips", "paired")

    def __init__(self) -> None:
        self.flawless = array("I")
        """The sample of each pass with a full score. Most results are these, and they need nothing more kept."""
        self._samples, self._passes, self._scores = array("I"), bytearray(), array("d")
        self.errors = self.fallbacks = 0
        self.paired = self.flips = 0
        """The pairwise verdicts, and those among them that changed with the order."""

    def add(self, sample: int, status: str, score: float | None) -> None:
        if status == "pass" and score == 1:
            self.flawless.append(sample)
            return
        self._samples.append(sample)
        self._passes.append(status == "pass")
        self._scores.append(score or 0)
        self.errors += status == "error"

    def merge(self, other: "Series", numbers: Sequence[int]) -> None:
        """`numbers` gives this series' number for each of the other's samples."""
        self.flawless.extend(numbers[sample] for sample in other.flawless)
        self._samples.extend(numbers[sample] for sample in other._samples)
        self._passes += other._passes
        self._scores += other._scores
        self.errors += other.errors
        self.fallbacks += other.fallbacks
        self.paired += other.paired
        self.flips += other.flips

    @property
    def size(self) -> int:
        return len(self.flawless) + len(self._samples)

    def passes_by_sample(self) -> Totals:
        return self._by_sample(self._passes)

    def scores_by_sample(self) -> Totals:
        return self._by_sample(self._scores)

    def _by_sample(self, values: Sequence[float]) -> Totals:
        grouped: Totals = {sample: (float(n), n) for sample, n in Counter(self.flawless).items()}
        for sample, value in zip(self._samples, values, strict=True):
            total, size = grouped.get(sample, (0, 0))
            grouped[sample] = (total + value, size + 1)
        return grouped

    def pass_rate(self, repeated: bool) -> Metric:
        if repeated:
            return self._mean(self._passes, repeated)
        return rate(len(self.flawless) + self._passes.count(1), self.size, self.errors)

    def score(self, repeated: bool) -> Metric:
        return self._mean(self._scores, repeated)

    def _mean(self, values: Sequence[float], repeated: bool) -> Metric:
        if not self.size:
            return no_figure()
        if repeated:
            totals, sizes = zip(*self._by_sample(values).values(), strict=True)
            interval = stats.mean_interval(totals, sizes)
        else:
            interval = stats.mean_interval(values, ones=len(self.flawless))
        return figure_of(math.fsum(chain([len(self.flawless)], values)) / self.size, self.size, self.errors, interval)


def figure_of(value: float | None, n: int, errors: int, interval: tuple[float | None, float | None]) -> Metric:
    return Metric(value, n, errors, *interval)


def no_figure() -> Metric:
    return figure_of(None, 0, 0, (None, None))


def rate(hits: int, n: int, errors: int = 0) -> Metric:
    return figure_of(hits / n, n, errors, stats.wilson(hits / n, n)) if n else no_figure()
