"""Checks on what the agent did."""

from collections.abc import Iterable
from itertools import accumulate, islice
from operator import attrgetter
from typing import Any, Literal

from evalsuite.checks.call_comparer import CallComparer
from evalsuite.checks.matching import best_pairing, best_pairing_in_order
from evalsuite.checks.options import (
    NEEDS_A_LIMIT,
    CaseSensitive,
    PassingRate,
    Terms,
    needs_items,
    refuse_negated_all,
    validate_order,
    within,
)
from evalsuite.i18n import count, say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial, calls_of
from evalsuite.problems import BadValue
from evalsuite.records.messages import ToolCall, images_in
from evalsuite.records.slo import TOLERANCE
from evalsuite.text.looks import comparable
from evalsuite.values.quoting import quote, shorten

_MOST_COMPLAINTS = 30  # more than fit in a reason
NEEDS_TOOLS = (needs_items("tools"),)
_NAME = attrgetter("name")


def _listed(names: Iterable[str]) -> str:
    return shorten(", ".join(names), 200) or say("calls.none")


def _names(calls: list[ToolCall]) -> str:
    return _listed(map(_NAME, calls))


def _called(calls: list[ToolCall], tools: list[str]) -> list[str]:
    names = {comparable(call.name) for call in calls}
    return [tool for tool in tools if comparable(tool) in names]


def validate_tools(options: dict[str, Any], negate: bool) -> None:
    for name in options["tools"]:
        if set(name) & set(",，"):
            raise BadValue("bad-tool-name", name=quote(name))
    refuse_negated_all(options["tools"], options.get("mode") == "all", negate, "must_not_call")


@register("check", "must_call", from_sample=("tools", "must_call"), rules=NEEDS_TOOLS, validate=validate_tools)
@register("check", rules=NEEDS_TOOLS, validate=validate_tools)
def tool_called_check(trial: Trial, *, tools: Terms, mode: Literal["all", "any"] = "all") -> Result:
    """The agent called these tools. Names ignore case.

    tools: The tools' names. Example: [GetLocationCode, GetWeather]
    mode: With `any`, one of them is enough.
    """
    calls = calls_of(trial)
    called = _called(calls, tools)
    if len(called) == len(tools) or (called and mode == "any"):
        return Result(True, None, say("calls.made", tools=", ".join(called)))
    missing = (say("word.or") if mode == "any" else ", ").join(tool for tool in tools if tool not in called)
    return Result(False, None, say("calls.missing", missing=missing, calls=_names(calls)))


@register("check", from_sample=("tools", "must_not_call"), rules=NEEDS_TOOLS, validate=validate_tools)
def must_not_call(trial: Trial, *, tools: Terms) -> Result:
    """The agent called none of these tools.

    tools: The tools' names. Example: [refund]
    """
    called = _called(calls_of(trial), tools)
    return Result(
        not called,
        None,
        say("calls.forbidden", tools=", ".join(called)) if called else say("calls.absent", tools=", ".join(tools)),
    )


@register("check")
def tool_calls_present(trial: Trial) -> Result:
    """The agent called at least one tool."""
    return Result(bool(calls_of(trial)), None, say("calls.wanted-any", calls=_names(calls_of(trial))))


def _validate_expected_calls(options: dict[str, Any], negate: bool) -> None:
    refuse_negated_all(options["_expected"], True, negate, "must_not_call")


@register("check", shorthand=False, from_sample=("_expected", "expected_tool_calls"), validate=_validate_expected_calls)
def tool_call_args_match(
    trial: Trial,
    *,
    order: Literal["any", "in_order"] = "any",
    extra_calls: bool = True,
    extra_arguments: bool = True,
    ignore_arguments: list[str] | None = None,
    case_sensitive: CaseSensitive = False,
    partial_credit: bool = True,
    _expected: list[dict[str, Any]],
) -> Result:
    """Each of the sample's `expected_tool_calls` has a call of its own. The score is the share that do.

    order: With `in_order`, the calls must come in the listed order. Calls made in one message have none.
    extra_calls: Whether other calls are allowed as well. Example: false
    extra_arguments: Whether a call may have more top-level arguments than are listed. Example: false
    ignore_arguments: Arguments not to compare; `true` compares none. Example: [request_id]
    partial_credit: With false, the score is 0 unless everything is right. Example: false
    """
    expected, calls, ignored = _expected, calls_of(trial), ignore_arguments or []
    if not expected:
        return Result(not calls, None, say("calls.wanted-none", calls=_names(calls)))
    comparer = CallComparer(calls, ignored, extra_arguments, case_sensitive)
    fits = [comparer.fitting(wanted) for wanted in expected]
    message_of = list(accumulate(not call.with_previous for call in calls))
    pairs = best_pairing_in_order(fits, message_of) if order == "in_order" else best_pairing(fits)
    spare = dict.fromkeys(sorted(set(range(len(calls))).difference(pairs.values())))
    unpaired = dict(islice((item for item in enumerate(expected) if item[0] not in pairs), _MOST_COMPLAINTS))
    closest = comparer.closest(unpaired, spare)
    complaints = [comparer.complaint(wanted, closest.get(index)) for index, wanted in unpaired.items()]
    for near in closest.values():
        del spare[near.call]
    if spare and not extra_calls:
        complaints.append(say("calls.unexpected", calls=_names([calls[i] for i in spare])))
    reason = shorten(say("word.semicolon").join(complaints), 600) or say(
        "calls.all-made", calls=count(len(expected), "expected-call")
    )
    details: dict[str, Any] = {"pairs": [list(pair) for pair in sorted(pairs.items())]}
    if unpaired:
        details["closest"] = [[index, *near] for index, near in sorted(closest.items())]
    if spare and not extra_calls:
        details["has_unexpected"] = True
    return Result(not complaints, len(pairs) / len(expected) if partial_credit else None, reason, details)


@register("check")
def tool_success(trial: Trial, *, min: PassingRate = 1) -> Result:
    """The tool calls ended without an error. The score is the share that did, and 1 with no calls.

    min: The share that must succeed. Example: 80%
    """
    calls = calls_of(trial)
    failed = [call for call in calls if call.error]
    share = 1 - len(failed) / len(calls) if calls else 1.0
    first = say("calls.first-error", name=failed[0].name, error=quote(failed[0].error)) if failed else ""
    return Result(
        share >= min - TOLERANCE,
        share,
        say("calls.failed", failed=len(failed), calls=count(len(calls), "call")) + first,
    )


@register("check", shorthand=False, rules=(NEEDS_A_LIMIT,), validate=validate_order)
def tool_call_count(trial: Trial, *, min: int | None = None, max: int | None = None) -> Result:
    """The number of tool calls is within bounds.

    min: The fewest. Example: 1
    max: The most. Example: 5
    """
    return within(len(calls_of(trial)), min, max, say("unit.calls"))


@register("check")
def has_image_content(trial: Trial) -> Result:
    """A message of the conversation holds an image."""
    images = sum(len(images_in(message)) for message in trial.messages)
    return Result(images > 0, None, say("calls.images", images=images))
