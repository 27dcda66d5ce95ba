"""The verdict that a run's gates add up to, with the figures that go into run.json beside it."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from msgspec.structs import replace

from evalsuite.i18n import count, say
from evalsuite.metrics.colours import colour_slos, describe_slo
from evalsuite.metrics.doubts import doubts_about
from evalsuite.metrics.gates import Evidence, Failed, Unmeasured, gates_of
from evalsuite.metrics.measurements import Ordered
from evalsuite.metrics.tally import Tally
from evalsuite.problems import Problem
from evalsuite.records.findings import Comparison, Counts, Findings, Histogram, JudgeUsage, SloState
from evalsuite.records.run_head import Rules
from evalsuite.records.transcript import WAITING
from evalsuite.state import secrets

_BINS = 24


def decide(
    rules: Rules,
    tally: Tally,
    *,
    comparison: Comparison | None = None,
    saving: bool = False,
    stopped: str = "",
    known: Iterable[Problem] = (),
) -> Findings:
    """With `saving`, this run becomes the baseline. `known` are the warnings from reading the suite and its samples."""
    metrics, counts, known = tally.metrics(), tally.counts(), list(known)
    slos = colour_slos(rules, metrics)
    evidence = Evidence(tally, counts, slos, comparison, known)
    gates = gates_of(rules, tally.roles, has_baseline=saving or comparison is not None)
    found = [objection for gate in gates for objection in gate.judge(evidence)]
    unmeasured = ([secrets.hide(stopped)] if stopped else []) + [f.reason for f in found if isinstance(f, Unmeasured)]
    failed = [objection.reason for objection in found if isinstance(objection, Failed)]
    doubts = [*(objection for objection in found if isinstance(objection, Problem)), *doubts_about(rules, tally)]
    warnings = [w.to_record() for w in known] + [replace(doubt.to_record(), from_results=True) for doubt in doubts]
    if rules.strict and warnings and not (unmeasured or failed):
        unmeasured.append(say("run.strict", warnings=len(warnings)))
    return Findings(
        verdict="incomplete" if unmeasured else "fail" if failed else "pass",
        reasons=[*unmeasured, *failed] or _why_it_passed(counts, slos, comparison),
        warnings=warnings,
        gates=[gate.to_record() for gate in gates],
        never_broken=dict(tally.lapses.breaches),
        counts=counts,
        cached=tally.notes["cached"],
        metrics=metrics,
        confusion={name: matrix for name, labelled in tally.labelled.items() if (matrix := labelled.matrix())},
        slos=slos,
        comparison=comparison,
        flaky=tally.flaky(),
        notes=_notes(tally),
        judge_usage=_usage(tally.judge_usage),
        user_usage=_usage(tally.user_usage) if tally.user_usage["calls"] else None,
        distributions={name: _histogram(values.ordered()) for name, values in tally.signals.items() if values},
        period=(tally.earliest, tally.latest) if tally.earliest <= tally.latest else None,
    )


def known_before(findings: Findings) -> list[Problem]:
    """A stored run's warnings that its results cannot give again."""
    return [Problem.from_record(warning) for warning in findings.warnings if not warning.from_results]


def _why_it_passed(counts: Counts, slos: dict[str, SloState], comparison: Comparison | None) -> list[str]:
    reasons = [comparison.summary] if comparison else []
    if counts.passed or counts.failed:
        checked = counts.trials - counts.skipped
        reasons.append(say("run.passed", passed=counts.passed, trials=count(checked, "trial")))
    missed = [say("run.only-red", state=describe_slo(key, slo)) for key, slo in slos.items() if slo.status != "green"]
    return reasons + (missed if missed or not slos else [say("run.slos-met")])


def _notes(tally: Tally) -> list[str]:
    notes = [
        say("note.fallback", name=name, fallbacks=series.fallbacks, trials=count(series.size, "trial"))
        for name, series in tally.checks.items()
        if series.fallbacks
    ]
    notes += [say("note.never-applied", name=name) for name, series in tally.checks.items() if not series.size]
    kinds = ("truncated", "refused", "waiting", "unreviewed", "cached", "retries")
    times = tally.notes + Counter(waiting=tally.statuses[WAITING])
    return notes + [say(f"note.{kind}", times=times[kind]) for kind in kinds if times[kind]]


def _histogram(ordered: Ordered) -> Histogram:
    """The last bin also holds the highest 1%, so that one outlier cannot flatten the picture."""
    low, high = ordered[0], ordered[math.ceil((len(ordered) - 1) * 0.99)]
    empty = Histogram(low, high, [0] * _BINS)
    starts = [0, *(ordered.below(empty.edge(number)) for number in range(1, _BINS)), len(ordered)]
    return replace(empty, counts=[end - start for start, end in pairwise(starts)])


def _usage(usage: Counter[str]) -> JudgeUsage:
    cost = None if usage["unpriced"] or not usage["calls"] else usage["cost_usd"]
    return JudgeUsage(usage["calls"], usage["input_tokens"], usage["output_tokens"], cost)
