"""Better, worse or noise: pairs two sets of results by sample."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from evalsuite.i18n import count, say
from evalsuite.metrics import stats
from evalsuite.metrics.run_changes import figure_changes, label_change, label_shifts, result_of
from evalsuite.metrics.tally import Tally
from evalsuite.metrics.wording import dimension, points, value_of
from evalsuite.records.baseline import Baseline
from evalsuite.records.findings import Comparison, MetricChange
from evalsuite.records.slo import TOLERANCE, Slo, Strictness
from evalsuite.values.quoting import first_few, quote

_GRAVITY = ("regressed", "unclear", "improved", "unchanged")


@dataclass
class Snapshot(Baseline):
    """What a comparison needs of a run."""

    slos: list[Slo] = field(default_factory=list)
    """They say which of the figures over a whole run matter, and in which direction."""
    report_only: set[str] = field(default_factory=set)
    unmeasured: set[str] = field(default_factory=set)
    """Samples with an error, which says nothing about whether the agent changed."""
    gap: str = ""
    """Why these results are not the whole picture."""

    @classmethod
    def stored(cls, baseline: Baseline) -> "Snapshot":
        return cls(**vars(baseline))

    @classmethod
    def of(cls, tally: Tally, stopped: str = "") -> "Snapshot":
        ids, overall = list(tally.ids), tally.overall
        if not ids:  # a plain log has no samples to pair
            return cls({}, {"pass_rate": {}, "score": {}})
        grouped = {"pass_rate": overall.passes_by_sample(), "score": overall.scores_by_sample()}
        grouped |= {f"checks.{name}.pass_rate": series.passes_by_sample() for name, series in tally.checks.items()}
        # Rounded as a baseline stores them, so that an unchanged score is exactly unchanged.
        metrics = {
            name: {ids[i]: (round(total, 6), n) for i, (total, n) in rows.items()} for name, rows in grouped.items()
        }
        report_only = {f"checks.{name}.pass_rate" for name in tally.report_only}
        gap = stopped
        if unmeasured := tally.unmeasured():
            why = quote(tally.lapses.first_error, 200)
            gap = say("change.errors", samples=count(len(unmeasured), "sample"), why=why)
        labels = {name: {ids[i]: pairs for i, pairs in own.by_sample().items()} for name, own in tally.labelled.items()}
        figures = {name: figure.value for name, figure in tally.own_figures.items() if figure.value is not None}
        fingerprints = dict(zip(ids, tally.fingerprints, strict=True))
        return cls(fingerprints, metrics, labels, figures, tally.rules.slos, report_only, unmeasured, gap)


class _Paired(NamedTuple):
    """One metric's value for each sample that both runs have it for."""

    ids: list[str]
    before: list[float]
    after: list[float]
    changes: list[float]
    are_single_trials: bool

    def moved(self, direction: int) -> list[str]:
        return [sample for sample, change in zip(self.ids, self.changes, strict=True) if change * direction > 0]

    def p_value(self) -> float:
        if self.are_single_trials:
            return stats.mcnemar(len(self.moved(-1)), len(self.moved(1)))
        return stats.paired_test(self.changes)


def _pair(before: dict[str, tuple[float, int]], after: dict[str, tuple[float, int]], shared: list[str]) -> _Paired:
    ids = [sample for sample in shared if sample in before and sample in after]
    old, new = ([side[sample][0] / side[sample][1] for sample in ids] for side in (before, after))
    changes = [b - a if abs(b - a) > TOLERANCE else 0.0 for a, b in zip(old, new, strict=True)]
    single = all(side[sample] in ((0, 1), (1, 1)) for side in (before, after) for sample in ids)
    return _Paired(ids, old, new, changes, single)


def _changes(before: Snapshot, after: Snapshot, shared: list[str], strictness: Strictness) -> dict[str, MetricChange]:
    pairs = {name: _pair(before.metrics.get(name, {}), rows, shared) for name, rows in after.metrics.items()}
    p_values = {name: paired.p_value() for name, paired in pairs.items() if paired.ids}
    shifted = label_shifts(before, after, after.slos, shared)
    p_values |= {name: shift.p_value for name, (shift, _) in shifted.items()}
    family = [name for name in p_values if name not in ("pass_rate", "score")]
    adjusted = dict(zip(family, stats.holm([p_values[name] for name in family]), strict=True))
    changes = {
        name: _change(paired, p_values[name], adjusted.get(name), strictness, len(family) if name in adjusted else 1)
        for name, paired in pairs.items()
        if paired.ids
    }
    for name, (shift, n) in shifted.items():
        changes[name] = label_change(shift, n, adjusted[name], strictness, len(family))
    return changes


def _change(
    paired: _Paired, p_value: float, p_adjusted: float | None, strictness: Strictness, tests: int
) -> MetricChange:
    """`tests` is how many metrics share the significance level with this one."""
    changes, n, alpha_alone = paired.changes, len(paired.ids), strictness.alpha / tests
    change = math.fsum(changes) / n
    result = result_of(change, p_value if p_adjusted is None else p_adjusted, strictness)
    noise = max(0.0, math.fsum(c * c for c in changes) / n - abs(change) * max(map(abs, changes)))
    return MetricChange(
        before=math.fsum(paired.before) / n,
        after=math.fsum(paired.after) / n,
        change=change,
        n=n,
        test="mcnemar" if paired.are_single_trials else "paired_t",
        worse=paired.moved(-1),
        better=paired.moved(1),
        p_value=p_value,
        p_adjusted=p_adjusted,
        result=result,
        more_samples=stats.samples_to_settle(changes, alpha_alone) - n if result == "unclear" else None,
        detectable_drop=stats.detectable_drop(n, noise, alpha_alone),
    )


def compare(before: Snapshot, after: Snapshot, strictness: Strictness, partial: bool = False) -> Comparison:
    """With `partial`, the later run was filtered, so samples that it lacks were not removed."""
    old, new = before.fingerprints, after.fingerprints
    edited = sorted(sample for sample in old.keys() & new.keys() if old[sample] != new[sample])
    shared = sorted((old.keys() & new.keys()).difference(edited))
    errored = before.unmeasured | after.unmeasured
    unmeasured, shared = [s for s in shared if s in errored], [s for s in shared if s not in errored]
    added, removed = sorted(new.keys() - old.keys()), [] if partial else sorted(old.keys() - new.keys())
    metrics = _changes(before, after, shared, strictness)
    if shared and not partial:  # they are figures of a whole run
        metrics |= figure_changes(before, after, after.slos, strictness)
    overall = metrics.get("pass_rate") or next(iter(metrics.values()), None)
    gating = [figure for name, figure in metrics.items() if _can_fail(name, after)]
    result = min((figure.result for figure in gating), key=_GRAVITY.index, default=None)
    # What was measured can show a drop, but it cannot show that the rest is well.
    gap = "" if result == "regressed" else after.gap or before.gap
    result = None if gap else result
    passes = after.metrics.get("pass_rate", {})
    # A sample that no check applied to before has no result to compare with either.
    unproven = [*added, *edited, *(s for s in shared if s not in before.metrics.get("pass_rate", {}))]
    graded = [sample for sample in shared if sample in before.metrics.get("pass_rate", {})]
    skipped = [sample for sample in graded if sample not in passes]
    comparison = Comparison(
        result=result or "no_data",
        fails=result == "regressed" or (result == "unclear" and not strictness.allow_unclear),
        metrics=metrics,
        newly_failing=overall.worse if overall else [],
        newly_passing=overall.better if overall else [],
        added=added,
        removed=removed,
        edited=edited,
        compared=len(shared),
        skipped=skipped,
        mostly_skipped=len(skipped) > len(graded) / 2,
        checks_skipped=_checks_skipped(before, after, [sample for sample in graded if sample in passes]),
        unmeasured=unmeasured,
        new_failures=[s for s in unproven if s in passes and s not in errored and passes[s][0] < passes[s][1]],
        checks_added=[dimension(name) for name in after.metrics if name not in before.metrics and after.metrics[name]],
        checks_removed=[dimension(name) for name in before.metrics if name not in after.metrics and not partial],
        detectable_drop=overall.detectable_drop if overall else None,
    )
    summary = say("change.unmeasured", why=gap) if gap else _headline(comparison, overall)
    return replace(comparison, summary=summary, advice=_advice(comparison, gating))


def _can_fail(metric: str, after: Snapshot) -> bool:
    return after.report_only.isdisjoint((metric, f"checks.{metric.partition('.')[0]}.pass_rate"))


def _checks_skipped(before: Snapshot, after: Snapshot, samples: list[str]) -> dict[str, list[str]]:
    """For each check that gates, the samples that it graded before and passes over now, though others grade them."""
    gone = {
        dimension(name): [sample for sample in samples if sample in before.metrics[name] and sample not in rows]
        for name, rows in after.metrics.items()
        if name.startswith("checks.") and name in before.metrics and name not in after.report_only
    }
    return {name: passed_over for name, passed_over in gone.items() if passed_over}


def _headline(comparison: Comparison, overall: MetricChange | None) -> str:
    if overall is None or comparison.result == "no_data":
        if comparison.skipped:
            return say("change.all-skipped")
        return say("change.nothing-shared")
    down, up = len(comparison.newly_failing), len(comparison.newly_passing)
    how = "flipped" if overall.test == "mcnemar" else "shifted"
    moves = say(f"change.{how}", worse=count(down, f"{how}-worse"), better=count(up, f"{how}-better"))
    if comparison.result != overall.result or overall.test == "none":
        name, figure = next(item for item in comparison.metrics.items() if item[1].result == comparison.result)
        name, size = dimension(name), f"{abs(figure.change):.3g}" if figure.test == "none" else points(figure.change)
        moves = (
            say("change.fell", name=name, size=size) if figure.change < 0 else say("change.rose", name=name, size=size)
        )
    if comparison.result == "unchanged" and not (down or up):
        return say("change.none")
    return say(f"change.{comparison.result}", moves=moves)


def _advice(comparison: Comparison, gating: list[MetricChange]) -> list[str]:
    advice = [
        say(
            "change.check-fell",
            name=dimension(name),
            before=value_of(name, figure.before),
            after=value_of(name, figure.after),
            result=say(f"status.{figure.result}"),
        )
        for name, figure in comparison.metrics.items()
        if name not in ("pass_rate", "score") and figure.result in ("regressed", "unclear")
    ]
    if comparison.result == "unclear" and (open_ones := [f for f in gating if f.more_samples is not None]):
        figure = min(open_ones, key=lambda f: f.more_samples or 0)
        more = figure.more_samples or 0
        advice.append(say("change.more-samples", samples=count(more, "more-sample")))
        if figure.better:
            times = math.ceil(1 + more / figure.n)
            advice.append(say("change.more-repeats", times=times))
    samples = count(comparison.compared, "sample")
    if gating and (drop := comparison.detectable_drop):
        size = points(round(drop, 2) or drop)
        advice.append(say("change.detectable", samples=samples, size=size))
    elif any(figure.test == "none" for figure in gating):
        advice.append(say("change.untested"))
    elif gating:
        advice.append(say("change.undetectable", samples=samples))
    for key in ("added", "removed", "edited", "skipped", "unmeasured", "checks_added", "checks_removed"):
        if names := getattr(comparison, key):
            advice.append(say(f"not-compared.{key}", names=first_few(names)))
    return advice
