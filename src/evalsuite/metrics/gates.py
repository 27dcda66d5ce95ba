"""What must hold for a run to pass, and what is not gated. `validate` prints this list, and the verdict follows it."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from evalsuite.i18n import count, say
from evalsuite.metrics.colours import describe_slo, fails
from evalsuite.metrics.comparison import lost_grading, skipped_check_warnings
from evalsuite.metrics.tally import Tally
from evalsuite.metrics.wording import limit_of
from evalsuite.problems import Problem, caution
from evalsuite.records.findings import Comparison, Counts, GateRecord, SloState
from evalsuite.records.run_head import Rules
from evalsuite.records.slo import ABOUT_JUDGES, Role, Slo
from evalsuite.samples.stream import UNREADABLE_RECORD
from evalsuite.values.quoting import first_few


class Failed(NamedTuple):
    reason: str


class Unmeasured(NamedTuple):
    reason: str


Objections = Iterator[Failed | Unmeasured | Problem]
"""A Problem here is a warning."""


class Evidence(Struct, frozen=True):
    tally: Tally
    counts: Counts
    slos: dict[str, SloState]
    comparison: Comparison | None
    known: list[Problem]


class Gate(Struct, frozen=True):
    rule: str
    """In plain words."""
    judge: Callable[[Evidence], Objections]
    is_gated: bool = True
    """Whether it can stop a run from passing. The others can only warn."""
    sees_errors: bool = False
    """Whether a trial that could not be measured counts against it as a failure would."""
    is_final: bool = False
    """Whether no further trial could make up for its failing."""

    def to_record(self) -> GateRecord:
        return GateRecord(self.rule, self.is_gated)


def gates_of(rules: Rules, checks: Mapping[str, Role], has_baseline: bool) -> list[Gate]:
    # An SLO on a check that cannot fail a trial says nothing about the checks that can.
    on_results = [slo for slo in rules.slos if slo.on_check_results]
    lifting = [slo for slo in on_results if slo.of in rules.own_metrics or _has_weight(slo.check, checks)]
    gates = [Gate(say("gate.something"), partial(_something_measured, rules), sees_errors=True)]
    gates += [
        Gate(say("gate.never", name=name), partial(_no_breach, name), is_final=True)
        for name, role in checks.items()
        if role.never
    ]
    if has_baseline:
        gates += _baseline_gates(lifting, checks)
    elif lifting:
        gates += _gates_outside(lifting, on_results, checks)
    elif checks:
        gates.append(Gate(say("gate.every-trial"), _every_trial_passed, is_final=True))
    gates += [_slo_gate(slo, rules) for slo in rules.slos]
    limited = {slo.check for slo in rules.slos if slo.check}
    if idle := [name for name, r in checks.items() if not (r.weighted or r.required or {name, r.turn_of} & limited)]:
        gates.append(Gate(say("gate.report-only", names=_named(idle)), lambda _: iter(()), False, True))
    if not rules.allows_errors:
        return [Gate(say("gate.no-errors"), _no_errors), *gates]
    if not all(gate.sees_errors for gate in gates):
        rule = say("gate.errors-allowed")
        gates.append(Gate(rule, _errors_let_through, is_gated=False))
    return gates


def _has_weight(name: str | None, checks: Mapping[str, Role]) -> bool:
    return name is None or any(role.weighted for key, role in checks.items() if name in (key, role.turn_of))


def _covers_all(slos: list[Slo]) -> bool:
    return any(not (slo.check or slo.tag) for slo in slos)


def _named(names: list[str]) -> str:
    return first_few([f"`{name}`" for name in names], 12)


def _something_measured(rules: Rules, evidence: Evidence) -> Objections:
    tally, counts = evidence.tally, evidence.counts
    by_checks = any(slo.on_check_results for slo in rules.slos) and any(series.size for series in tally.checks.values())
    yield from map(Unmeasured, tally.lapses.broken_metrics)
    if not counts.trials:
        yield Unmeasured(say("run.nothing"))
    elif tally.checks and not (by_checks or counts.passed or counts.failed):
        if rules.allows_errors or not counts.errored:
            yield Unmeasured(say("run.nothing-applied"))


def _no_errors(evidence: Evidence) -> Objections:
    if errored := evidence.counts.errored:
        yield Unmeasured(say("run.errors", errored=errored, trials=count(evidence.counts.trials, "trial")))


def _errors_let_through(evidence: Evidence) -> Objections:
    is_told = any(warning.code == UNREADABLE_RECORD for warning in evidence.known)
    if (errored := evidence.counts.errored) and not is_told:
        yield caution("errors-allowed", trials=count(errored, "trial"))


def _no_breach(name: str, evidence: Evidence) -> Objections:
    if times := evidence.tally.lapses.breaches[name]:
        samples = evidence.tally.lapses.breaching[name]
        shown = first_few(samples[:5]) + (", …" if samples[5:] else "")
        yield Failed(say("run.breach", name=name, trials=count(times, "trial"), samples=shown))


def _every_trial_passed(evidence: Evidence) -> Objections:
    if failed := evidence.counts.failed:
        yield Failed(say("run.failures", failed=failed, trials=count(evidence.counts.trials, "trial")))


def _slo_gate(slo: Slo, rules: Rules) -> Gate:
    fail_on = rules.fail_on

    def judge(evidence: Evidence) -> Objections:
        if not evidence.counts.trials:
            return
        state = evidence.slos[slo.key]
        # Errors are not results, so too many of them make a run incomplete, not failed.
        if state.status == "no_data" or (slo.metric == "error_rate" and state.status != "green"):
            yield Unmeasured(describe_slo(slo.key, state))
        elif fails(state.status, fail_on):
            yield Failed(describe_slo(slo.key, state))

    has_margin = fail_on == "red" and slo.metric != "error_rate"
    limit = limit_of(slo)
    rule = (
        say("gate.slo-with-margin", key=slo.key, limit=limit)
        if has_margin
        else say("gate.slo", key=slo.key, limit=limit)
    )
    # An error predicts no label, which is the best that can happen to a precision.
    is_blind = slo.of in rules.own_metrics or (slo.of and slo.metric.startswith(f"{slo.of}.precision"))
    return Gate(rule, judge, sees_errors=not (is_blind or slo.measure or slo.metric.endswith(ABOUT_JUDGES)))


def _gates_outside(lifting: list[Slo], slos: list[Slo], checks: Mapping[str, Role]) -> list[Gate]:
    """For the checks that SLOs on only some checks or tags leave out."""
    if _covers_all(lifting):
        return []
    covered = {slo.check for slo in slos if slo.check}
    outside = {name: role for name, role in checks.items() if not (role.never or {name, role.turn_of} & covered)}
    tags = [slo.tag for slo in slos if slo.tag]
    where = say("gate.outside-tags", tags=_named(tags)) if tags else ""
    gates = [
        Gate(say("gate.required", name=name, where=where), partial(_required_passed, name), is_final=True)
        for name, role in outside.items()
        if role.required
    ]
    if free := [name for name, role in outside.items() if role.weighted and not role.required]:
        rule = say("gate.uncovered", names=_named(free), where=where)
        gates.append(Gate(rule, partial(_failures_outside, list(outside)), is_gated=False))
    return gates


def _required_passed(name: str, evidence: Evidence) -> Objections:
    if times := evidence.tally.lapses.required_failures[name]:
        yield Failed(say("run.required-failed", name=name, trials=count(times, "trial")))


def _failures_outside(names: list[str], evidence: Evidence) -> Objections:
    lapses = evidence.tally.lapses
    for name in (name for name in names if lapses.failures[name]):
        yield caution("failure-outside-slos.check", name=name, trials=count(lapses.failures[name], "trial"))
    if lapses.low_scores:
        yield caution("failure-outside-slos.score", trials=count(lapses.low_scores, "trial"))


def _baseline_gates(lifting: list[Slo], checks: Mapping[str, Role]) -> list[Gate]:
    gates = [
        Gate(say("gate.no-worse"), _no_worse),
        Gate(say("gate.still-graded"), _still_graded),
    ]
    if not lifting:
        gates.append(Gate(say("gate.new-samples"), partial(_new_samples, True)))
    elif not _covers_all(lifting):
        rule = say("gate.new-samples-by-slos")
        gates.append(Gate(rule, partial(_new_samples, False), is_gated=False))
    if required := [name for name, role in checks.items() if role.required and not role.never]:
        rule = say("gate.chance", names=_named(required))
        gates.append(Gate(rule, partial(_taken_for_chance, required), is_gated=False))
    return gates


def _no_worse(evidence: Evidence) -> Objections:
    if comparison := evidence.comparison:
        if comparison.result == "no_data":
            yield Unmeasured(comparison.summary)
        elif comparison.fails:
            yield Failed(comparison.summary)


def _still_graded(evidence: Evidence) -> Objections:
    if not (comparison := evidence.comparison):
        return
    yield from map(Unmeasured, lost_grading(comparison))
    if skipped := comparison.skipped:
        yield caution("skipped-since-baseline", samples=count(len(skipped), "sample"), names=first_few(skipped))
    yield from skipped_check_warnings(comparison)


def _new_samples(must_pass: bool, evidence: Evidence) -> Objections:
    if not (evidence.comparison and (new := evidence.comparison.new_failures)):
        return
    if must_pass:
        yield Failed(say("run.new-failures", number=len(new), names=first_few(new)))
    else:
        yield caution("failure-outside-slos.new", samples=count(len(new), "sample"), names=first_few(new))


def _taken_for_chance(required: list[str], evidence: Evidence) -> Objections:
    if not (comparison := evidence.comparison) or comparison.fails:
        return
    for name in required:
        if (change := comparison.metrics.get(f"checks.{name}.pass_rate")) and (worse := change.worse):
            yield caution("new-required-failure", name=name, worse=first_few(worse))
