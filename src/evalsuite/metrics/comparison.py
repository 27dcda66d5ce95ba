"""Better, worse or noise: the verdict on two sets of results, and its wording."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from evalsuite.i18n import count, say
from evalsuite.metrics import stats
from evalsuite.metrics.pairing import OVERALL, Paired, Pairing, Snapshot
from evalsuite.metrics.run_changes import figure_changes, label_change, label_shifts, result_of
from evalsuite.metrics.wording import dimension, points, value_of
from evalsuite.problems import Problem, caution
from evalsuite.records.findings import Comparison, MetricChange
from evalsuite.records.slo import Slo, Strictness
from evalsuite.values.quoting import first_few

_GRAVITY = ("regressed", "unclear", "improved", "unchanged")


def _changes(pairing: Pairing, slos: list[Slo], strictness: Strictness) -> dict[str, MetricChange]:
    pairs = {name: paired for name, paired in pairing.metrics.items() if paired.changes}
    p_values = {name: paired.p_value() for name, paired in pairs.items()}
    shifted = label_shifts(pairing, slos)
    p_values |= {name: shift.p_value for name, (shift, _) in shifted.items()}
    family = [name for name in p_values if name not in OVERALL]
    adjusted = dict(zip(family, stats.holm([p_values[name] for name in family]), strict=True))
    changes = {
        name: _change(paired, p_values[name], adjusted.get(name), strictness, len(family) if name in adjusted else 1)
        for name, paired in pairs.items()
    }
    for name, (shift, n) in shifted.items():
        changes[name] = label_change(shift, n, adjusted[name], strictness, len(family))
    return changes


def _change(
    paired: Paired, p_value: float, p_adjusted: float | None, strictness: Strictness, tests: int
) -> MetricChange:
    """`tests` is how many metrics share the significance level with this one."""
    changes, n, alpha_alone = paired.changes, paired.changes.total(), strictness.alpha / tests
    change = stats.mean(changes)
    result = result_of(change, p_value if p_adjusted is None else p_adjusted, strictness)
    noise = max(0.0, math.fsum(c * c for c in changes.elements()) / n - abs(change) * max(map(abs, changes)))
    return MetricChange(
        before=stats.mean(paired.before),
        after=stats.mean(paired.after),
        change=change,
        n=n,
        test="mcnemar" if paired.are_single_trials else "paired_t",
        worse=paired.worse,
        better=paired.better,
        p_value=p_value,
        p_adjusted=p_adjusted,
        result=result,
        more_samples=stats.samples_to_settle(changes, alpha_alone) - n if result == "unclear" else None,
        detectable_drop=stats.detectable_drop(n, noise, alpha_alone),
    )


def compare(
    before: Snapshot,
    after: Snapshot,
    strictness: Strictness,
    partial: bool = False,
    parts: Iterable[tuple[Snapshot, Snapshot]] | None = None,
) -> Comparison:
    """With `partial`, the later run was filtered. With `parts`, the samples are in those and not in the two."""
    pairing = Pairing(after, partial)
    for part in [(before, after)] if parts is None else parts:
        pairing.add(*part)
    metrics = _changes(pairing, after.slos, strictness)
    if pairing.compared and not partial:  # they are figures of a whole run
        metrics |= figure_changes(before, after, pairing.later_samples, strictness)
    overall = metrics.get("pass_rate") or next(iter(metrics.values()), None)
    gating = [figure for name, figure in metrics.items() if _can_fail(name, after)]
    result = min((figure.result for figure in gating), key=_GRAVITY.index, default=None)
    # What was measured can show a drop, but it cannot show that the rest is well.
    gap = "" if result == "regressed" else after.gap(pairing.later_errors) or before.gap(pairing.earlier_errors)
    result = None if gap else result
    passed_over = {
        name: samples
        for name, samples in pairing.passed_over.items()
        if samples and name.startswith("checks.") and name not in after.report_only
    }
    comparison = Comparison(
        result=result or "no_data",
        fails=result == "regressed" or (result == "unclear" and not strictness.allow_unclear),
        metrics=metrics,
        newly_failing=overall.worse if overall else [],
        newly_passing=overall.better if overall else [],
        added=pairing.added,
        removed=pairing.removed,
        edited=pairing.edited,
        compared=pairing.compared,
        skipped=pairing.skipped,
        mostly_skipped=len(pairing.skipped) > pairing.graded / 2,
        checks_skipped={dimension(name): samples for name, samples in passed_over.items()},
        mostly_lacking=[
            dimension(name)
            for name, samples in passed_over.items()
            if dimension(name) in after.lacking_fields and len(samples) > pairing.metrics[name].changes.total()
        ],
        escaped=pairing.escaped,
        unmeasured=pairing.unmeasured,
        new_failures=pairing.new_failures,
        checks_added=[dimension(n) for n in after.metrics if n not in before.metrics and n in pairing.measured],
        checks_removed=[dimension(name) for name in before.metrics if name not in pairing.metrics and not partial],
        detectable_drop=overall.detectable_drop if overall else None,
    )
    lost = lost_grading(comparison)
    if lost and not comparison.fails:
        return replace(comparison, result="no_data", summary=" ".join(lost), advice=_advice(comparison, []))
    summary = say("change.unmeasured", why=gap) if gap else _headline(comparison, overall)
    return replace(comparison, summary=summary, advice=[*lost, *_advice(comparison, gating)])


def lost_grading(comparison: Comparison) -> list[str]:
    """Why its figures cannot show that all is well: most of what could fail is no longer checked.

    A result of `no_data` gives its cause in its summary.
    """
    if comparison.result == "no_data":
        return []
    reasons = [say("run.mostly-skipped")] if comparison.mostly_skipped else []
    return reasons + [say("run.mostly-lacking", name=name) for name in comparison.mostly_lacking]


def skipped_check_warnings(comparison: Comparison) -> list[Problem]:
    return [
        caution(
            "skipped-since-baseline.check",
            fix=say("skipped-since-baseline.fix"),
            name=name,
            samples=count(len(samples), "sample"),
            names=first_few(samples),
        )
        for name, samples in comparison.checks_skipped.items()
    ]


def _can_fail(metric: str, after: Snapshot) -> bool:
    return after.report_only.isdisjoint((metric, f"checks.{metric.partition('.')[0]}.pass_rate"))


def _headline(comparison: Comparison, overall: MetricChange | None) -> str:
    if overall is None or comparison.result == "no_data":
        if comparison.skipped:
            return say("change.all-skipped")
        if comparison.mostly_lacking:
            return say("run.mostly-lacking", name=comparison.mostly_lacking[0])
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
        if name not in OVERALL and figure.result in ("regressed", "unclear")
    ]
    if comparison.result == "unclear" and (open_ones := [f for f in gating if f.more_samples is not None]):
        figure = min(open_ones, key=lambda f: f.more_samples or 0)
        more = figure.more_samples or 0
        advice.append(say("change.more-samples", samples=count(more, "more-sample")))
        if figure.better:
            times = math.ceil(1 + more / figure.n)
            advice.append(say("change.more-repeats", times=times))
    samples = count(comparison.compared - len(comparison.escaped), "sample")
    if gating and (drop := comparison.detectable_drop):
        size = points(round(drop, 2) or max(drop, 0.001))
        advice.append(say("change.detectable", samples=samples, size=size))
    elif any(figure.test == "none" for figure in gating):
        advice.append(say("change.untested"))
    elif gating:
        advice.append(say("change.undetectable", samples=samples))
    for key in ("added", "removed", "edited", "skipped", "escaped", "unmeasured", "checks_added", "checks_removed"):
        if names := getattr(comparison, key):
            advice.append(say(f"not-compared.{key}", names=first_few(names)))
    return advice
