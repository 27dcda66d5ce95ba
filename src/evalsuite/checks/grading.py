"""Runs checks and scores a trial. Negation, weights, errors and fallbacks are settled here and nowhere else."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from evalsuite.checks.conditions import skipped_for_a_gap
from evalsuite.config.suite import Check, Step
from evalsuite.i18n import say
from evalsuite.planning.steps import fill_in, holds, validate_options
from evalsuite.plugins.trial import Doubted, Result, Trial, examining, scope_value
from evalsuite.problems import Problem, Unmeasurable, caution, describe_exception
from evalsuite.records.results import CheckRecord, Status, across_turns, gravest
from evalsuite.records.slo import TOLERANCE
from evalsuite.templating.sandbox import Absent
from evalsuite.templating.templates import Template
from evalsuite.text.thinking import names_a_tag
from evalsuite.values import paths
from evalsuite.values.jsonio import plain
from evalsuite.values.paths import MISSING
from evalsuite.values.quoting import quote, shorten


class Unanswered(Unmeasurable):
    """A judge gave no verdict. `unreachable` says that it could not be asked, which a fallback may make up for."""

    def __init__(self, message: str, details: dict[str, Any] | None = None, unreachable: bool = False) -> None:
        super().__init__(message)
        self.details, self.unreachable = details, unreachable


def check_record(step: Step, status: Status, score: float | None, reason: str, details: Any = None) -> CheckRecord:
    check, turn = step.check, None if step.turn is None else step.turn + 1
    weight = 1 if check.weight == 1 else check.weight  # only the whole number counts as the default
    return CheckRecord(
        check.name, status, score, reason, weight, check.required, turn, check.turn_of, check.is_never, details=details
    )


def unchecked(step: Step, why: str) -> CheckRecord:
    """The result of a check that had no answer to look at."""
    return _skipped(step) if step.options is None else check_record(step, "error", 0.0, why)


def out_of_turns(turns: int) -> CheckRecord:
    """A conversation that does not end fails its trial, whatever the checks say."""
    reason = say("check.out-of-turns", turns=turns)
    return CheckRecord("max_turns", "fail", 0.0, reason, required=True)


def run_steps(steps: list[Step], trial: Trial) -> list[CheckRecord | None]:
    """A result for each step, and None for one that has to wait."""
    return [None if step.check.entry.waits else _run(step, trial) for step in steps]


def _run(step: Step, trial: Trial) -> CheckRecord:
    try:
        if step.direct:
            return _settle(step, step.direct(trial))
        return _unless_skipped(step, trial) or _settle(step, _call(step, trial))
    except (Exception, SystemExit) as error:
        return _failure(step, trial, error)


def _skipped(step: Step) -> CheckRecord:
    return check_record(step, "skipped", None, say("check.skipped"))


async def run_waiting_step(step: Step, trial: Trial) -> CheckRecord:
    """For a check that is a coroutine, such as a judge."""
    try:
        return _unless_skipped(step, trial) or _settle(step, await _call(step, trial))
    except (Exception, SystemExit) as error:
        return _failure(step, trial, error)


def _unless_skipped(step: Step, trial: Trial) -> CheckRecord | None:
    """The result of a check that does not apply."""
    if step.options is None:
        return _skipped(step)
    when, scope = step.check.when, partial(scope_value, trial)
    if not (isinstance(when, Template) and when.names & step.check.answer_names) or holds(when, scope):
        return None
    return _with_warning(_skipped(step), skipped_for_a_gap(step.check, when, scope))


def _with_warning(result: CheckRecord, warning: Problem | None) -> CheckRecord:
    return replace(result, warning=warning.to_record()) if warning else result


def _call(step: Step, trial: Trial) -> Any:
    """What the check's function returns."""
    check, options = step.check, step.options or {}
    if step.fault:
        raise Unmeasurable(step.fault)
    if check.per_trial or check.examines:
        if (reply := trial._transcript.reply) and any(names_a_tag(str(t.source)) for t in check.per_trial.values()):
            trial = Trial(trial._sample, replace(trial._transcript, output=reply), trial.number, trial._turns)
        scope = partial(scope_value, trial)
        if check.per_trial:
            validate_options(
                check, options := fill_in(check, check.per_trial, scope, options, trial._sample.origin.separator)
            )
        if check.examines:
            trial = examining(trial, _field(check, check.examines, trial))
        if measurement := check.entry.measurement:
            options = options | {"_explain": partial(check.per_trial[measurement].explain, scope)}
    return check.entry.function(trial, **options)


def _field(check: Check, field: Template | str, trial: Trial) -> Any:
    if isinstance(field, Template):
        value = field.render(partial(scope_value, trial))
    elif trial.output is not None:
        data = trial.data
        value = paths.lookup(data, field)
        if value is MISSING and field.startswith("data."):
            value = paths.lookup(data, field.removeprefix("data."))
        # A recorded row's columns count as data, but the column that holds the expectation is not the agent's.
        own_column = (
            value is not MISSING
            and trial._sample.columns.get(field, MISSING) is value
            and trial._transcript.data is None
        )
        if own_column and data.get("output") is trial.output and any(field in t.names for t in check.templates):
            value = MISSING
    if value is MISSING or value is None:
        raise Absent(field if isinstance(field, str) else field.source)
    return value


def _settle(step: Step, found: Any) -> CheckRecord:
    if not isinstance(found, Result):
        found = plain(found)
        if not isinstance(found, int | float):
            raise Unmeasurable(say("check.bad-return", found=quote(found)))
        found = Result(found) if isinstance(found, bool) else Result(score=found)
    passed, score, reason = found.passed, found.score, found.reason
    if score is None:
        if passed is None:
            raise Unmeasurable(say("check.empty-result"))
        score = 1.0 if passed else 0.0
    elif -TOLERANCE <= score <= 1 + TOLERANCE:
        score = 1.0 if score > 1 else float(score) if score > 0 else 0.0
        passed = score >= 0.5 if passed is None else passed
    else:
        raise Unmeasurable(say("check.bad-score", score=score))
    check = step.check
    if not reason:
        summary = check.entry.summary or check.name
        reason = say("check.yes", summary=summary) if passed else say("check.no", summary=summary)
    if check.negate:
        passed, score, reason = not passed, 1 - score, say("check.negated", reason=reason)
    details = (found.details if check.entry.is_built_in else plain(found.details)) if found.details else None
    result = check_record(step, "pass" if passed else "fail", score, str(reason), details)
    return _with_warning(result, found.warning) if isinstance(found, Doubted) else result


def _failure(step: Step, trial: Trial, error: BaseException) -> CheckRecord:
    if isinstance(error, Absent):
        chains = [chain for template in step.check.templates for chain in template.chains if error.name in chain]
        own = [chain for chain in chains if chain[0] not in step.check.answer_names]
        if own == chains and any(paths.follow(trial._sample.lookup(c[0]), c[1:]) is MISSING for c in own):
            return check_record(step, "error", 0.0, say("check.sample-lacks", name=error.name))
        # Not negated: leaving a field out must never be a way to pass.
        return check_record(step, "fail", 0.0, error.why or say("check.answer-lacks", name=error.name))
    result = check_record(step, "error", 0.0, shorten(describe_exception(error), 2000))
    if not isinstance(error, Unanswered):
        return result
    if error.unreachable and step.fallback and (used := _run(step.fallback, trial)).status in ("pass", "fail"):
        found = Result(used.status == "pass", used.score, say("check.fallback", error=error, reason=used.reason))
        result = _with_warning(replace(_settle(step, found), fallback=True), _fallback_warning(step.check))
    return replace(result, details=error.details or None)


def _fallback_warning(check: Check) -> Problem | None:
    if not (check.judge and check.judge.model):
        return None  # a suite that names no model has chosen its fallback, and nothing went wrong
    return caution("fallback-used", check.node.place, name=check.name)


def with_one_of_each_rule(results: list[CheckRecord]) -> list[CheckRecord]:
    """Rules of one kind under `never` give one result."""
    rules: dict[str, list[CheckRecord]] = {}
    for result in results:
        if result.never:
            rules.setdefault(result.name, []).append(result)
    return [*(result for result in results if not result.never), *map(gravest, rules.values())]


def with_turns_averaged(results: list[CheckRecord], marks: dict[str, float]) -> list[CheckRecord]:
    """The turns' mean score on a check decides for all of them. A required check is not excused."""
    for name, mark in marks.items():
        turns = across_turns(name, results)
        mean = sum(turn.score or 0 for turn in turns) / max(len(turns), 1)
        verdict: Status = "pass" if mean >= mark - TOLERANCE else "fail"
        overruled = [one for one in turns if one.status not in (verdict, "error")]
        if verdict == "pass":
            overruled = [one for one in overruled if not (one.required or one.never)]
        else:
            overruled = [one for one in overruled if (one.score or 0) < mark]
        results = [
            replace(one, status=verdict, reason=say("check.averaged", reason=one.reason, mean=mean, mark=mark))
            if one in overruled
            else one
            for one in results
        ]
    return results


def score_trial(results: list[CheckRecord], pass_score: float | None) -> tuple[Status, float | None]:
    earned = possible = 0.0
    counted = failed = vetoed = False
    for result in results:
        if result.status == "skipped" or not (result.weight or result.required):
            continue
        if result.status == "error":
            return "error", 0.0
        # Keeping to `never` must not make a pass of a trial whose own checks were all skipped.
        if result.never and result.status == "pass" and any(other.decides and not other.never for other in results):
            continue
        counted = True
        earned += result.weight * (result.score or 0)
        possible += result.weight
        if result.status == "fail":
            failed, vetoed = True, vetoed or result.required
    if not counted:
        return "skipped", None
    score = round(earned / possible, 12) if possible else float(not failed)
    passed = not failed if pass_score is None else not vetoed and score >= pass_score - TOLERANCE
    return "pass" if passed else "fail", score
