"""One thing's results, and its rate and score with their intervals."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from evalsuite.metrics import stats
from evalsuite.records.findings import Metric

Totals = dict[int, tuple[float, int]]
"""Each sample's total and number of trials."""


_UNIT = 1 << 64


class _Sums:
    """Of scores and of their squares. In whole numbers they are the same in any order, which floats' are not."""

    __slots__ = ("_squares", "_total", "size")

    def __init__(self) -> None:
        self.size = self._total = self._squares = 0

    def add(self, score: float) -> None:
        self.size += 1
        self._total += (units := int(score * _UNIT))
        self._squares += units * units

    def merge(self, other: "_Sums") -> None:
        self.size += other.size
        self._total += other._total
        self._squares += other._squares

    def with_ones(self, ones: int) -> tuple[float, float]:
        return (self._total + ones * _UNIT) / _UNIT, (self._squares + ones * _UNIT**2) / _UNIT**2


class _BySample(NamedTuple):
    samples: "array[int]"
    passes: bytearray
    scores: "array[float]"

    @classmethod
    def empty(cls) -> "_BySample":
        return cls(array("I"), bytearray(), array("d"))


class Series:
    """The results of one thing (all trials, a check, a tag), for the trials that it applied to."""

    __slots__ = ("_by_sample", "_flawless", "_passes", "_scores", "errors", "fallbacks", "flips", "paired")

    def __init__(self) -> None:
        self._flawless = 0
        """The passes with a full score, which most results are."""
        self._passes, self._scores = 0, _Sums()
        """Of the others."""
        self._by_sample: _BySample | None = None
        self.errors = self.fallbacks = 0
        self.paired = self.flips = 0
        """The pairwise verdicts, and those among them that changed with the order."""

    def add(self, sample: int | None, status: str, score: float | None) -> None:
        """With no `sample`, the result is only counted."""
        if status == "pass" and score == 1:
            self._flawless += 1
        else:
            self._passes += status == "pass"
            self._scores.add(score or 0)
            self.errors += status == "error"
        if sample is not None:
            self._by_sample = kept = self._by_sample or _BySample.empty()
            kept.samples.append(sample)
            kept.passes.append(status == "pass")
            kept.scores.append(score or 0)

    def merge(self, other: "Series", numbers: Sequence[int]) -> None:
        """`numbers` gives this series' number for each of the other's samples."""
        self._flawless += other._flawless
        self._passes += other._passes
        self._scores.merge(other._scores)
        self.errors += other.errors
        self.fallbacks += other.fallbacks
        self.paired += other.paired
        self.flips += other.flips
        if theirs := other._by_sample:
            self._by_sample = kept = self._by_sample or _BySample.empty()
            kept.samples.extend(numbers[sample] for sample in theirs.samples)
            kept.passes.extend(theirs.passes)
            kept.scores.extend(theirs.scores)

    @property
    def size(self) -> int:
        return self._flawless + self._scores.size

    def passes_by_sample(self) -> Totals:
        return _totals(self._by_sample.samples, self._by_sample.passes) if self._by_sample else {}

    def scores_by_sample(self) -> Totals:
        return _totals(self._by_sample.samples, self._by_sample.scores) if self._by_sample else {}

    def pass_rate(self, repeated: bool) -> Metric:
        figure = rate(self._flawless + self._passes, self.size, self.errors)
        return _with_repeats(figure, self.passes_by_sample()) if repeated else figure

    def score(self, repeated: bool) -> Metric:
        if not (size := self.size):
            return no_figure()
        total, squares = self._scores.with_ones(self._flawless)
        figure = figure_of(total / size, size, self.errors, stats.interval_of_sums(size, total, squares))
        return _with_repeats(figure, self.scores_by_sample()) if repeated else figure


def _totals(samples: Sequence[int], values: Sequence[float]) -> Totals:
    grouped: Totals = {}
    for sample, value in zip(samples, values, strict=True):
        total, size = grouped.get(sample, (0.0, 0))
        grouped[sample] = (total + value, size + 1)
    return grouped


def _with_repeats(figure: Metric, grouped: Totals) -> Metric:
    """A sample's repeats are not independent, which widens the interval."""
    if not grouped:
        return figure
    totals, sizes = zip(*grouped.values(), strict=True)
    return figure_of(figure.value, figure.n, figure.errors, stats.mean_interval(totals, sizes))


def figure_of(value: float | None, n: int, errors: int, interval: tuple[float | None, float | None]) -> Metric:
    return Metric(value, n, errors, *interval)


def no_figure() -> Metric:
    return figure_of(None, 0, 0, (None, None))


def rate(hits: int, n: int, errors: int = 0) -> Metric:
    return figure_of(hits / n, n, errors, stats.wilson(hits / n, n)) if n else no_figure()
