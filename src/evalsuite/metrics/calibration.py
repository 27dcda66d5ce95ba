"""How far a judge agrees with people, and what the pass rate would be without its errors."""

import math
from collections import Counter
from typing import Literal

from evalsuite.i18n import say
from evalsuite.metrics.series import rate
from evalsuite.metrics.stats import Z
from evalsuite.metrics.wording import percent
from evalsuite.records.findings import Metric
from evalsuite.records.inspections import Agreement, Confusion, ReviewerAgreement

GOOD_ENOUGH = 0.8
"""A judge is fit to gate on when both its sensitivity and its specificity are surely above this."""
Table = Counter[tuple[bool, bool]]
"""Counts by (people passed it, the judge passed it)."""


class CorrectedRate(Metric, frozen=True, kw_only=True):
    method: str


def kappa(table: Table) -> Metric:
    def estimate(cells: dict[tuple[bool, bool], float]) -> tuple[float, float]:
        """Kappa and its large-sample variance times n (Fleiss, Cohen and Everitt)."""
        p = {key: value / sum(cells.values()) for key, value in cells.items()}
        people, judge = (
            {v: sum(x for key, x in p.items() if key[side] == v) for v in (False, True)} for side in (0, 1)
        )
        chance = sum(people[v] * judge[v] for v in (False, True))
        value = (p[True, True] + p[False, False] - chance) / (1 - chance)
        spread = sum(x * ((a == b) - (judge[a] + people[b]) * (1 - value)) ** 2 for (a, b), x in p.items())
        return value, (spread - (value - chance * (1 - value)) ** 2) / (1 - chance) ** 2

    n, keys = table.total(), [(a, b) for a in (False, True) for b in (False, True)]
    if n in (table[True, True], table[False, False]):
        return Metric(None, n, 0, None, None)
    value = estimate({key: table[key] for key in keys})[0]
    # Half a count in each cell keeps perfect agreement on a few labels from looking certain.
    centre, variance = estimate({key: table[key] + 0.5 for key in keys})
    half = Z * math.sqrt(max(variance, 0) / n)
    return Metric(value, n, 0, max(-1, min(value, centre - half)), min(1, max(value, centre + half)))


def between_reviewers(first: str, second: str, table: Table) -> ReviewerAgreement:
    n = table.total()
    return ReviewerAgreement(first, second, n, rate(table[True, True] + table[False, False], n), kappa(table))


def corrected_rate(table: Table, judged_passes: float, judged: float) -> CorrectedRate | None:
    """Rogan and Gladen's estimate, or None for a judge that is not surely better than chance.

    The interval is Fieller's, on adjusted proportions: every true rate that the three counts do not contradict.
    It carries the noise of the labels and of the run.
    """
    good, bad = table[True, True] + table[True, False], table[False, True] + table[False, False]
    if not (good and bad and judged):
        return None

    def adjusted(hits: float, n: float) -> tuple[float, float]:
        p = (hits + 1) / (n + 2)
        return p, Z * Z * p * (1 - p) / (n + 2)

    (seen, v_seen), (hit, v_hit) = adjusted(judged_passes, judged), adjusted(table[True, True], good)
    false, v_false = adjusted(table[False, True], bad)
    skill, lift = hit - false, seen - false
    a, b, c = skill**2 - v_hit - v_false, lift * skill - v_false, lift**2 - v_seen - v_false
    if skill <= 0 or a <= 0:
        return None
    root = math.sqrt(max(0, b * b - a * c))
    value = (judged_passes / judged - table[False, True] / bad) / (table[True, True] / good - table[False, True] / bad)
    value, low, high = (min(1.0, max(0.0, x)) for x in (value, (b - root) / a, (b + root) / a))
    return CorrectedRate(value, round(judged), 0, min(low, value), max(high, value), method="rogan-gladen")


def calibrate(table: Table, judged_passes: float, judged: float) -> Agreement:
    both, missed, let_through, neither = (table[a, b] for a in (True, False) for b in (True, False))
    sensitivity, specificity = rate(both, both + missed), rate(neither, neither + let_through)
    corrected = corrected_rate(table, judged_passes, judged)
    fit: Literal["yes", "no", "unknown"]
    if sensitivity.value is None or specificity.value is None:
        fit, summary = "unknown", say("fit.too-early")
    else:
        lenient, harsh = percent(1 - specificity.value), percent(1 - sensitivity.value)
        habits = say("fit.habits", lenient=lenient, harsh=harsh)
        if min(sensitivity.low or 0, specificity.low or 0) >= GOOD_ENOUGH:
            fit, summary = "yes", say("fit.yes", habits=habits)
        elif min(sensitivity.value, specificity.value) >= GOOD_ENOUGH:
            fit, summary = "unknown", say("fit.promising", habits=habits)
        else:
            fit, summary = "no", say("fit.no", habits=habits)
        if corrected is None:
            summary += say("fit.not-corrected")
    return Agreement(
        summary=summary,
        fit=fit,
        n=table.total(),
        confusion=Confusion(both, missed, let_through, neither),
        agreement=rate(both + neither, table.total()),
        kappa=kappa(table),
        sensitivity=sensitivity,
        specificity=specificity,
        judged_pass_rate=rate(round(judged_passes), round(judged)),
        corrected_pass_rate=corrected,
    )
