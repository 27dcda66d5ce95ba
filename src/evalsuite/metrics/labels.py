"""The figures of a `classification`. docs/statistics.md gives the methods and their measured behaviour."""

import math
import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evalsuite.metrics import stats
from evalsuite.metrics.series import figure_of, no_figure
from evalsuite.records.findings import Matrix, Metric
from evalsuite.records.slo import LABEL_FIGURE, OVER_ALL_LABELS, TOLERANCE
from evalsuite.text.looks import comparable

Pair = tuple[str, str]
"""The actual label and the predicted one, as they are compared. A blank is none."""
Pairs = tuple[Pair, ...]
"""Those of one sample's trials, sorted."""
_MOST_LISTED, _MOST_IN_A_MATRIX = 200, 100
_SHUFFLES = 2000


class Margins:
    """All that the figures need of a confusion matrix."""

    def __init__(self, samples: Counter[Pairs]) -> None:
        self.actual, self.predicted, self.right = Counter[str](), Counter[str](), Counter[str]()
        for pairs, times in samples.items():
            self.add(pairs, times)
        self.labels = sorted(label for label in self.actual if label)

    def add(self, pairs: Pairs, times: int) -> None:
        for actual, predicted in pairs:
            self.actual[actual] += times
            self.predicted[predicted] += times
            if actual == predicted != "":
                self.right[actual] += times

    def of_label(self, figure: str, label: str) -> tuple[int, int]:
        """A count and what it is a share of."""
        right, actual, predicted = self.right[label], self.actual[label], self.predicted[label]
        return (
            (2 * right, actual + predicted) if figure == "f1" else (right, actual if figure == "recall" else predicted)
        )

    def chance(self) -> float:
        return sum(self.actual[label] * self.predicted[label] for label in self.labels) / self.actual.total() ** 2

    def value(self, name: str) -> float:
        figure, _, label = name.partition(".")
        if figure in ("accuracy", "kappa"):
            accuracy, chance = self.right.total() / self.actual.total(), self.chance() if figure == "kappa" else 0
            return (accuracy - chance) / (1 - chance) if chance < 1 else 0.0
        labels = [comparable(label)] if label else self.labels
        shares = (self.of_label(figure, one) for one in labels)
        return math.fsum(part / whole for part, whole in shares if whole) / len(labels)


def _variances(samples: Counter[Pairs], margins: Margins) -> dict[str, float]:
    """By the jackknife, which leaves out one sample at a time, with all its repeats."""
    n, without = samples.total(), defaultdict[str, list[tuple[float, int]]](list)
    for pairs, times in samples.items() if n > 1 else ():
        margins.add(pairs, -1)
        for figure in OVER_ALL_LABELS:
            without[figure].append((margins.value(figure), times))
        margins.add(pairs, 1)
    means = {figure: math.fsum(value * times for value, times in values) / n for figure, values in without.items()}
    return {
        figure: (n - 1) / n * math.fsum(times * (value - means[figure]) ** 2 for value, times in values)
        for figure, values in without.items()
    }


def _around(rate: float, variance: float, most: float) -> tuple[float, float]:
    """Wilson's interval at the number of trials that would be as precise, which is never taken to be above `most`."""
    return stats.wilson(rate, min(most, rate * (1 - rate) / variance) if variance > 1e-15 and 0 < rate < 1 else most)


class Labelled:
    """It can be merged."""

    def __init__(self) -> None:
        self._numbers: dict[Pair, int] = {}
        self._times: Counter[Pair] = Counter()
        self._samples, self._pairs = array("I"), array("I")
        self._spellings: dict[str, str] = {}
        self.errors = 0

    def add(self, sample: int | None, labels: tuple[str | None, str | None], is_error: bool) -> None:
        actual, predicted = labels[0] or "", labels[1] or ""
        self._spell(key := comparable(actual), actual)
        self._times[pair := (key, comparable(predicted))] += 1
        if sample is not None:
            self._samples.append(sample)
            self._pairs.append(self._numbers.setdefault(pair, len(self._numbers)))
        self.errors += is_error

    @property
    def label_count(self) -> int:
        return len(self._spellings)

    def _spell(self, key: str, spelling: str) -> None:
        """The same in whatever order they come, and in lower case if any sample has it so."""
        self._spellings[key] = max(spelling, self._spellings.get(key, ""))

    def merge(self, other: "Labelled", numbers: Sequence[int]) -> None:
        ours = [self._numbers.setdefault(pair, len(self._numbers)) for pair in other._numbers]
        self._samples.extend(numbers[sample] for sample in other._samples)
        self._pairs.extend(ours[pair] for pair in other._pairs)
        self._times.update(other._times)
        for key, spelling in other._spellings.items():
            self._spell(key, spelling)
        self.errors += other.errors

    def _known(self, pair: Pair) -> Pair:
        """All predictions that are no actual label are one wrong answer."""
        return pair if pair[1] in self._spellings else (pair[0], "")

    def by_sample(self, whole: "Labelled") -> dict[int, Pairs]:
        """Only the `whole` run knows all the actual labels."""
        known, grouped = list(map(whole._known, self._numbers)), defaultdict(list)
        for sample, pair in zip(self._samples, self._pairs, strict=True):
            grouped[sample].append(known[pair])
        return {sample: tuple(sorted(pairs)) for sample, pairs in grouped.items()}

    def _cells(self) -> Counter[Pair]:
        cells = Counter[Pair]()
        for pair, times in self._times.items():
            cells[self._known(pair)] += times
        return cells

    def matrix(self) -> Matrix | None:
        labels, cells = sorted(filter(None, self._spellings)), self._cells()
        if not 0 < len(labels) <= _MOST_IN_A_MATRIX:
            return None
        counts = [[cells[actual, predicted] for predicted in (*labels, "")] for actual in labels]
        return Matrix([self._spellings[label] for label in labels], counts)

    def figures(self, repeated: bool, asked: Iterable[str]) -> dict[str, Metric]:
        samples = Counter(self.by_sample(self).values() if repeated else {(p,): n for p, n in self._cells().items()})
        margins, trials = Margins(samples), self._times.total()
        if not margins.labels:
            return {}
        # Repeats of one sample are not independent, so a count is worth no more than its samples.
        worth, variances = samples.total() / trials, _variances(samples, margins)
        figures = {name: self._overall(name, margins, variances.get(name, 0), worth) for name in OVER_ALL_LABELS}
        listed = sorted(margins.labels, key=lambda label: -margins.actual[label])[:_MOST_LISTED]
        names = [f"{figure}.{self._spellings[label]}" for label in sorted(listed) for figure in OVER_ALL_LABELS[2:]]
        for match in filter(None, map(LABEL_FIGURE.fullmatch, [*names, *asked])):
            if match[3] and comparable(match[3]) in margins.labels:
                figures[match[0]] = self._of_label(match[2], comparable(match[3]), margins, worth)
        return figures

    def _overall(self, name: str, margins: Margins, variance: float, worth: float) -> Metric:
        value, trials = margins.value(name), margins.actual.total()
        if name in ("accuracy", "kappa"):
            if (chance := margins.chance() if name == "kappa" else 0) == 1:
                return no_figure()
            ends = _around(margins.value("accuracy"), variance * (1 - chance) ** 2, trials * worth)
            low, high = ((end - chance) / (1 - chance) for end in ends)
            return figure_of(value, trials, self.errors, (max(-1, low), high))
        # A mean over labels is only as sure as its rare labels are.
        sizes = [margins.predicted[label] if name == "precision" else margins.actual[label] for label in margins.labels]
        most = worth * len(sizes) ** 2 / math.fsum(1 / max(size, 1) for size in sizes)
        return figure_of(value, trials, self.errors, _around(value, variance, most))

    def _of_label(self, figure: str, label: str, margins: Margins, worth: float) -> Metric:
        part, whole = margins.of_label(figure, label)
        if not whole:  # it was never predicted
            return figure_of(0.0, margins.actual[label], self.errors, (0.0, 1.0))
        if figure != "f1":
            return figure_of(part / whole, whole, self.errors, stats.wilson(part / whole, whole * worth))
        # F1 rises with the share of hits among the hits and both kinds of miss, and that share is a plain rate.
        either = whole - part // 2
        low, high = (2 * end / (1 + end) for end in stats.wilson(part / 2 / either, either * worth))
        return figure_of(part / whole, either, self.errors, (low, high))


class Shift(NamedTuple):
    before: float
    after: float
    p_value: float
    noise: float
    """The standard deviation of the change, were the two runs alike."""


def shifts(samples: Counter[tuple[Pairs, Pairs]], names: list[str]) -> dict[str, Shift]:
    """A paired permutation test: were the two runs alike, any sample's two results could change places."""
    old, new = (Margins(Counter(pair[side] for pair in samples.elements())) for side in (0, 1))
    old.labels = new.labels = sorted({*old.labels, *new.labels})
    if not old.labels:
        return {}
    seen = {name: (old.value(name), new.value(name)) for name in names}
    moved = sorted((pair, times) for pair, times in samples.items() if pair[0] != pair[1])
    chance, swapped, changes = random.Random(0), [0] * len(moved), defaultdict(list)
    for _ in range(_SHUFFLES if moved else 1):
        for at, ((was, now), times) in enumerate(moved):
            more = chance.getrandbits(times).bit_count() - swapped[at]
            swapped[at] += more
            for margins, sign in ((old, 1), (new, -1)) if more else ():
                margins.add(was, -sign * more)
                margins.add(now, sign * more)
        for name in names:
            changes[name].append(new.value(name) - old.value(name))

    def shift(name: str) -> Shift:
        (was, now), drawn = seen[name], changes[name]
        as_large = sum(abs(change) >= abs(now - was) - TOLERANCE for change in drawn)
        return Shift(
            was, now, (as_large + 1) / (len(drawn) + 1), math.sqrt(math.fsum(c * c for c in drawn) / len(drawn))
        )

    return {name: shift(name) for name in names}
