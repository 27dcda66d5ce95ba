"""Intervals and tests. docs/statistics.md gives the methods and their measured behaviour."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

Z = 1.959963984540054
"""The normal quantile of a 95% interval."""
_Z_POWER = 0.8416212335729143  # 80% power


def wilson(rate: float, n: float) -> tuple[float, float]:
    spread = Z * Z / n
    centre, half = rate + spread / 2, math.sqrt(spread * (rate * (1 - rate) + spread / 4))
    return 0.0 if rate <= 0 else (centre - half) / (1 + spread), 1.0 if rate >= 1 else (centre + half) / (1 + spread)


def mean_interval(totals: Sequence[float], sizes: Sequence[int] | None = None) -> tuple[float, float]:
    """For a mean of values from 0 to 1, given each sample's total and, with repeats, its number of trials.

    It is Wilson's interval at the number of pass/fail trials that would be as precise. One imagined sample at 0
    and one at 1 join the spread, so that a few alike samples never look certain. For single pass/fail trials
    this is exactly Wilson's interval.
    """
    samples, total = len(totals), math.fsum(totals)
    if not sizes:
        return interval_of_sums(samples, total, math.fsum(value * value for value in totals))
    typical = (trials := sum(sizes)) / samples
    centre = (total + typical) / (trials + 2 * typical)
    spread = math.fsum((t - centre * size) ** 2 for t, size in zip(totals, sizes, strict=True)) / typical**2
    effective = _as_precise(samples, centre, spread)
    return wilson(total / trials, min(effective, trials) if trials > samples else effective)


def interval_of_sums(samples: int, total: float, squares: float) -> tuple[float, float]:
    """The same without repeats, from the sum of the values and that of their squares."""
    centre = (total + 1) / (samples + 2)
    return wilson(total / samples, _as_precise(samples, centre, squares - 2 * centre * total + samples * centre**2))


def _as_precise(samples: int, centre: float, spread: float) -> float:
    return samples * centre * (1 - centre) * (samples + 2) / (spread + centre**2 + (1 - centre) ** 2)


class Ranked(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, rank: int, /) -> float: ...


def percentile(ordered: Ranked, percent: float) -> float:
    position = (len(ordered) - 1) * percent / 100
    lower = ordered[below := math.floor(position)]
    return lower + (ordered[min(below + 1, len(ordered) - 1)] - lower) * (position - below)


@lru_cache(maxsize=100_000)
def all_pass(trials: int, passes: int, k: int) -> float:
    """The chance that k of these trials, drawn without replacement, all pass."""
    return math.comb(passes, k) / math.comb(trials, k)


def _incomplete_beta(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (Lentz's method)."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(1 - x, b, a)
    front = math.exp(math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)) / a
    fraction, c, d = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        term = (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) * x / ((a + step - 1) * (a + step))
        d, c = 1 / (1 + term * d or 1e-300), 1 + term / c or 1e-300
        fraction *= c * d
        if abs(c * d - 1) < 1e-14:
            break
    return front / fraction


def mcnemar(worse: int, better: int) -> float:
    """The exact two-sided p-value."""
    fewer, more = sorted((worse, better))
    return min(1.0, 2 * _incomplete_beta(0.5, more, fewer + 1)) if more > fewer else 1.0


def mean(values: Counter[float]) -> float:
    return math.fsum(values.elements()) / values.total()


def paired_test(changes: Counter[float]) -> float:
    """The two-sided p-value of the paired t-test, but never below the exact sign test's for the same samples.

    Three samples that all drop by the same amount have no spread, and the t-test alone would call that certain.
    """
    n, moved = changes.total(), sum(times for change, times in changes.items() if abs(change) > 1e-12)
    if moved < 2:
        return 1.0
    centre = mean(changes)
    squares = math.fsum((change - centre) ** 2 for change in changes.elements())
    return max(_incomplete_beta(squares / (squares + n * centre * centre), (n - 1) / 2, 0.5), 0.5 ** (moved - 1))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, p_values[index] * (len(p_values) - rank)))
    return adjusted


def sigmas(alpha: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(1 - alpha / 2) + _Z_POWER


def fewest_flips(alpha: float) -> int:
    """How many samples must all move one way before that is significant."""
    return math.ceil(1 - math.log2(alpha))


def detectable_drop(samples: int, noise: float, alpha: float) -> float | None:
    """The drop that shows as `regressed` about four times in five; None if no drop would.

    `noise` is the mean squared change of a sample that is not part of a net change. The drop is taken to break
    some samples outright, which adds its own variance: n d² = s² (noise + d - d²).
    """
    flips, s2 = fewest_flips(alpha), sigmas(alpha) ** 2
    if samples < flips:
        return None
    drop = (s2 + math.sqrt(s2 * s2 + 4 * (samples + s2) * s2 * noise)) / (2 * (samples + s2))
    return min(1.0, max(drop, flips / samples))


def samples_to_settle(changes: Counter[float], alpha: float) -> int:
    """About how many samples in all would make a change like this one significant, four times in five."""
    n, centre = changes.total(), mean(changes)
    variance = math.fsum(change * change for change in changes.elements()) / n - centre * centre
    by_spread, by_flips = sigmas(alpha) ** 2 * variance / centre**2, fewest_flips(alpha) * n / (n - changes[0])
    return max(n + 1, math.ceil(max(by_spread, by_flips)))
