"""What must hold for a run to pass, and what is not gated. `validate` prints this list, and the verdict follows it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from evalsuite.metrics.colours import describe_slo, fails
from evalsuite.metrics.tally import Tally
from evalsuite.metrics.wording import limit_of
from evalsuite.problems import Problem
from evalsuite.records.findings import Comparison, Counts, GateRecord, SloState
from evalsuite.records.results import LACKS_FIELD
from evalsuite.records.run_head import Rules
from evalsuite.records.slo import Role, Slo
from evalsuite.samples.stream import UNREADABLE_RECORD
from evalsuite.values.quoting import count, first_few


class Failed(NamedTuple):
    reason: str


class Unmeasured(NamedTuple):
    reason: str


Objections = Iterator[Failed | Unmeasured | Problem]
"""A Problem here is a warning."""


@dataclass(frozen=True)
class Evidence:
    tally: Tally
    counts: Counts
    slos: dict[str, SloState]
    comparison: Comparison | None
    known: list[Problem]


@dataclass(frozen=True)
class Gate:
    rule: str
    """In plain words."""
    judge: Callable[[Evidence], Objections]
    is_gated: bool = True
    """Whether it can stop a run from passing. The others can only warn."""
    sees_errors: bool = False
    """Whether a trial that could not be measured counts against it as a failure would."""

    def to_record(self) -> GateRecord:
        return GateRecord(self.rule, self.is_gated)


def gates_of(rules: Rules, checks: Mapping[str, Role], has_baseline: bool) -> list[Gate]:
    # An SLO on a check that cannot fail a trial says nothing about the checks that can.
    lifting = [slo for slo in rules.slos if slo.on_check_results and _has_weight(slo.check, checks)]
    gates = [Gate("There must be something to measure.", partial(_something_measured, rules), sees_errors=True)]
    gates += [
        Gate(f"`{name}` must hold in every trial.", partial(_no_breach, name))
        for name, role in checks.items()
        if role.never
    ]
    if has_baseline:
        gates += _baseline_gates(lifting, checks)
    elif lifting:
        gates += _gates_outside(lifting, [slo for slo in rules.slos if slo.on_check_results], checks)
    elif checks:
        gates.append(Gate("Every trial must pass.", _every_trial_passed))
    gates += [_slo_gate(slo, rules.fail_on) for slo in rules.slos]
    limited = {slo.check for slo in rules.slos if slo.check}
    if idle := [name for name, r in checks.items() if not (r.weighted or r.required or {name, r.turn_of} & limited)]:
        gates.append(Gate(f"Checks of weight 0 only report: {_named(idle)}.", lambda _: iter(()), False, True))
    if not rules.allows_errors:
        return [Gate("Every trial must be measured, with no error.", _no_errors), *gates]
    if not all(gate.sees_errors for gate in gates):
        rule = "A trial that could not be measured is held to `error_rate` alone, and draws a warning."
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
    if not counts.trials:
        yield Unmeasured("There is nothing to measure (no_data).")
    elif tally.checks and not (by_checks or counts.passed or counts.failed):
        if rules.allows_errors or not counts.errored:
            yield Unmeasured("No check applied to any sample (no_data).")


def _no_errors(evidence: Evidence) -> Objections:
    if errored := evidence.counts.errored:
        yield Unmeasured(f"{errored:,} of {count(evidence.counts.trials, 'trial')} could not be measured.")


def _errors_let_through(evidence: Evidence) -> Objections:
    is_told = any(warning.code == UNREADABLE_RECORD for warning in evidence.known)
    if (errored := evidence.counts.errored) and not is_told:
        message = f"{count(errored, 'trial')} could not be measured, and might have failed a gate."
        yield Problem(
            message, None, "`error_rate` lets errors through. The report gives their causes.", "errors-allowed"
        )


def _no_breach(name: str, evidence: Evidence) -> Objections:
    if times := evidence.tally.lapses.breaches[name]:
        samples = evidence.tally.lapses.breaching[name]
        shown = first_few(samples[:5]) + ", …" * bool(samples[5:])
        yield Failed(f"`{name}` was broken in {count(times, 'trial')}: {shown}.")


def _every_trial_passed(evidence: Evidence) -> Objections:
    if failed := evidence.counts.failed:
        yield Failed(f"{failed:,} of {count(evidence.counts.trials, 'trial')} failed, and every trial must pass.")


def _slo_gate(slo: Slo, fail_on: str) -> Gate:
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
    rule = f"`{slo.key}` must be {limit_of(slo)}{', or within its margin' * has_margin}."
    return Gate(rule, judge, sees_errors=slo.measure is None and not slo.metric.endswith("fallback_rate"))


def _gates_outside(lifting: list[Slo], slos: list[Slo], checks: Mapping[str, Role]) -> list[Gate]:
    """For the checks that SLOs on only some checks or tags leave out."""
    if _covers_all(lifting):
        return []
    covered = {slo.check for slo in slos if slo.check}
    outside = {name: role for name, role in checks.items() if not (role.never or {name, role.turn_of} & covered)}
    tags = [slo.tag for slo in slos if slo.tag]
    where = f" outside the {'tags' if tags[1:] else 'tag'} {_named(tags)}" if tags else ""
    gates = [
        Gate(f"`{name}` is required, so it must pass in every trial{where}.", partial(_required_passed, name))
        for name, role in outside.items()
        if role.required
    ]
    if free := [name for name, role in outside.items() if role.weighted and not role.required]:
        rule = f"No SLO covers {_named(free)}{where}. A failure there only draws a warning."
        gates.append(Gate(rule, partial(_failures_outside, list(outside)), is_gated=False))
    return gates


def _required_passed(name: str, evidence: Evidence) -> Objections:
    if times := evidence.tally.lapses.required_failures[name]:
        yield Failed(f"`{name}` is required and no SLO covers it, but it failed in {count(times, 'trial')}.")


def _failures_outside(names: list[str], evidence: Evidence) -> Objections:
    lapses = evidence.tally.lapses
    for name in (name for name in names if lapses.failures[name]):
        message = f"`{name}` failed in {count(lapses.failures[name], 'trial')}, where no SLO covers it."
        fix = (
            f"Make it `required`, or add an SLO on `{name}` or on `pass_rate`. If it only reports, give it `weight: 0`."
        )
        yield Problem(message, None, fix, "failure-outside-slos")
    if lapses.low_scores:
        message = f"{count(lapses.low_scores, 'trial')} fell short of `pass_score`, where no SLO covers that."
        yield Problem(message, None, "Add an SLO on `pass_rate`.", "failure-outside-slos")


def _baseline_gates(lifting: list[Slo], checks: Mapping[str, Role]) -> list[Gate]:
    gates = [
        Gate("The results must be no worse than the baseline's, beyond chance.", _no_worse),
        Gate(
            "Most of the samples that the baseline graded must still be graded. Each that is not draws a warning.",
            _still_graded,
        ),
    ]
    if not lifting:
        gates.append(Gate("A sample that has no result in the baseline must pass.", partial(_new_samples, True)))
    elif not _covers_all(lifting):
        rule = "A sample that has no result in the baseline is held to the SLOs alone. A failure draws a warning."
        gates.append(Gate(rule, partial(_new_samples, False), is_gated=False))
    if required := [name for name, role in checks.items() if role.required and not role.never]:
        rule = f"A new failure of {_named(required)} that could be chance only draws a warning."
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
    fix = "Look at the `when` of the checks, and at what the agent answered. If this is meant, save the baseline again."
    if comparison.mostly_skipped and comparison.result != "no_data":
        yield Unmeasured("Most of the samples that the baseline graded are skipped now (no_data).")
    if skipped := comparison.skipped:
        message = f"{count(len(skipped), 'sample')} that the baseline graded got no check now: {first_few(skipped)}."
        yield Problem(message, None, fix, "skipped-since-baseline")
    for name, samples in comparison.checks_skipped.items():
        message = f"`{name}` no longer applies to {count(len(samples), 'sample')}: {first_few(samples)}."
        yield Problem(message, None, fix, "skipped-since-baseline")
        still_graded = comparison.metrics.get(f"checks.{name}.pass_rate")
        if len(samples) > (still_graded.n if still_graded else 0) and evidence.tally.lapses.has_warning(
            LACKS_FIELD, name
        ):
            yield Unmeasured(
                f"Most answers that `{name}` graded in the baseline now lack what its `when` reads (no_data)."
            )


def _new_samples(must_pass: bool, evidence: Evidence) -> Objections:
    if not (evidence.comparison and (new := evidence.comparison.new_failures)):
        return
    if must_pass:
        yield Failed(f"Samples with no baseline result must pass, and {len(new):,} did not: {first_few(new)}.")
    else:
        message = f"{count(len(new), 'sample')} with no baseline result did not pass: {first_few(new)}."
        yield Problem(message, None, "Add an SLO on `pass_rate`, or save the baseline again.", "failure-outside-slos")


def _taken_for_chance(required: list[str], evidence: Evidence) -> Objections:
    if not (comparison := evidence.comparison) or comparison.fails:
        return
    for name in required:
        if (change := comparison.metrics.get(f"checks.{name}.pass_rate")) and (worse := change.worse):
            message = (
                f"The required check `{name}` newly fails on {first_few(worse)}, which the baseline takes for chance. "
                "What must not happen even once belongs under `never`."
            )
            yield Problem(message, None, "For example: `never: [{mention: [internal price]}]`", "new-required-failure")
