"""How figures over a whole run have changed. They are no sums over samples, so the usual paired tests do not apply."""

import math

from evalsuite.metrics import stats
from evalsuite.metrics.labels import Shift, shifts
from evalsuite.metrics.pairing import Pairing, Snapshot
from evalsuite.records.findings import Change, MetricChange
from evalsuite.records.slo import OVER_ALL_LABELS, TOLERANCE, Slo, Strictness


def result_of(change: float, p_value: float, strictness: Strictness) -> Change:
    if p_value <= strictness.alpha and change:
        return "regressed" if change < 0 else "improved"
    return "unclear" if change < -strictness.max_drop - TOLERANCE else "unchanged"


def label_shifts(pairing: Pairing, slos: list[Slo]) -> dict[str, tuple[Shift, int]]:
    """Each with its number of samples. A single label's figure is tested only where an SLO names it."""
    found: dict[str, tuple[Shift, int]] = {}
    for name, pairs in pairing.labels.items():
        figures = list(dict.fromkeys([*OVER_ALL_LABELS, *(slo.figure for slo in slos if slo.of == name)]))
        found |= {f"{name}.{figure}": (shift, pairs.total()) for figure, shift in shifts(pairs, figures).items()}
    return found


def label_change(shift: Shift, n: int, p_adjusted: float, strictness: Strictness, tests: int) -> MetricChange:
    result = result_of(change := shift.after - shift.before, p_adjusted, strictness)
    needed = n * (stats.sigmas(strictness.alpha / tests) * shift.noise / change) ** 2 if result == "unclear" else None
    return MetricChange(
        before=shift.before,
        after=shift.after,
        change=change,
        n=n,
        test="permutation",
        worse=[],
        better=[],
        p_value=shift.p_value,
        p_adjusted=p_adjusted,
        result=result,
        more_samples=None if needed is None else max(1, math.ceil(needed) - n),
        detectable_drop=None,
    )


def figure_changes(before: Snapshot, after: Snapshot, samples: int, strictness: Strictness) -> dict[str, MetricChange]:
    """Of plugins' metrics. Higher is better, unless an SLO gives one only a `max`."""
    changes = {}
    for name in (name for name in after.figures if name in before.figures):
        old, new = before.figures[name], after.figures[name]
        sign = -1 if any(slo.metric == name and slo.min is None for slo in after.slos) else 1
        changes[name] = MetricChange(
            before=old,
            after=new,
            change=new - old,
            n=samples,
            test="none",
            worse=[],
            better=[],
            p_value=1,
            result=result_of(sign * (new - old) / max(1, abs(old)), 1, strictness),
            detectable_drop=None,
        )
    return changes
