"""A policy on one tool: what must come before it, how often it is called, and with what."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Annotated, Any

from evalsuite.checks.options import FilledText, validate_order, within
from evalsuite.i18n import count, say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Doubted, Result, Trial, calls_of, unrecorded_arguments
from evalsuite.problems import BadValue, caution, did_you_mean
from evalsuite.records.messages import ToolCall
from evalsuite.records.messages.chat import BARE_ARGUMENT
from evalsuite.text.looks import comparable
from evalsuite.text.structures import is_number
from evalsuite.values import kinds, paths, patterns
from evalsuite.values.kinds import about
from evalsuite.values.quoting import as_text, between, quote, quote_all, shorten

_LIMITS = kinds.section(
    {
        "min": about(kinds.NUMBER, "The lowest value.", 1),
        "max": about(kinds.NUMBER, "The highest value.", 500),
        "one_of": about(kinds.TERMS, "The values that are allowed.", ["card", "voucher"]),
        "pattern": about(kinds.PATTERN, "A regular expression that must be found in it.", "^A[0-9]+$"),
    }
)
_ARGUMENTS = kinds.named(_LIMITS | {"minProperties": 1})
_COUNT = {**kinds.INTEGER, "minimum": 0}


def _validate(options: dict[str, Any], negate: bool) -> None:
    if not (options.get("after") or options["at_least"] or "at_most" in options or options.get("arguments")):
        raise BadValue("cannot-fail.no-rule")
    counts = {"min": options["at_least"], "max": options.get("at_most", options["at_least"])}
    for limits in (counts, *options.get("arguments", {}).values()):
        validate_order(limits, negate)


def _number(value: Any) -> float | None:
    try:
        return kinds.read_number(value) if is_number(value) or isinstance(value, str) else None
    except BadValue:
        return None


def _wanted_instead(value: Any, limits: dict[str, Any]) -> str | None:
    """None if it keeps them."""
    number, is_single = _number(value), not (value is None or isinstance(value, dict | list))
    low, high = limits.get("min"), limits.get("max")
    if (low, high) != (None, None) and (number is None or not within(number, low, high).passed):
        return between(*(None if limit is None else f"{limit:,.10g}" for limit in (low, high)))
    if (allowed := limits.get("one_of")) is not None:
        is_text = is_single and comparable(as_text(value)) in map(comparable, allowed)
        if not (is_text or (is_number(value) and number in map(_number, allowed))):
            return say("rule.one-of", values=quote_all(allowed))
    if "pattern" in limits and not (is_single and patterns.search(limits["pattern"], as_text(value)) is not None):
        return say("rule.matching", pattern=limits["pattern"])
    return None


def _argument_breaches(call: ToolCall, rules: dict[str, dict[str, Any]], unknown: list[str]) -> Iterator[str]:
    given = call.arguments if isinstance(call.arguments, dict) else {}
    for name, limits in rules.items():
        value = given[BARE_ARGUMENT] if BARE_ARGUMENT in given and len(rules) == 1 else paths.lookup(given, name)
        if value is paths.MISSING and call.lacks_arguments:
            unknown.append(name)
        elif wanted := _wanted_instead(None if value is paths.MISSING else value, limits):
            found = say("state.nothing") if value is paths.MISSING else quote(value)
            yield say("state.differs", path=name, wanted=wanted, found=found)


@register("check", shorthand=False, validate=_validate, gives_way=True)
def tool_rule(
    trial: Trial,
    *,
    tool: FilledText,
    after: Annotated[list[str] | None, kinds.TERMS] = None,
    at_least: Annotated[int, _COUNT] = 0,
    at_most: Annotated[int | None, _COUNT] = None,
    arguments: Annotated[dict[str, Any] | None, _ARGUMENTS] = None,
) -> Result:
    """Every call of a tool keeps these rules. A call that failed counts as a call.

    tool: The tool's name. Example: refund
    after: Tools that must each have succeeded before it, in an earlier message. Example: [verify_identity]
    at_least: The fewest calls.
    at_most: The most calls. Example: 1
    arguments: For each argument, its `min`, `max`, `one_of` or `pattern`. Example: {amount: {max: 500}}
    """
    calls, breaches, unknown = calls_of(trial), list[str](), list[str]()
    succeeded_in: dict[str, int] = {}
    made = 0
    for number, (call, message) in enumerate(
        zip(calls, accumulate(not c.with_previous for c in calls), strict=True), 1
    ):
        if comparable(call.name) == comparable(tool):
            made += 1
            early = [name for name in after or () if succeeded_in.get(comparable(name), message) == message]
            own = [say("rule.too-early", name=name) for name in early]
            own += _argument_breaches(call, arguments or {}, unknown)
            breaches += [say("rule.call", number=number, tool=call.name, why=why) for why in own]
        if not call.error:
            succeeded_in.setdefault(comparable(call.name), message)
    if made < at_least or (at_most is not None and made > at_most):
        breaches.insert(0, f"`{tool}`: " + within(made, at_least or None, at_most, say("unit.calls")).reason)
    if unknown and not breaches:
        raise unrecorded_arguments(tool)
    kept = say("rule.kept", tool=tool, calls=count(made, "call"))
    reason = shorten(say("word.semicolon").join(breaches), 600) or kept
    if not made and (world := trial._sample.world) and (meant := world.tool_like(tool)):
        return Doubted(not breaches, None, reason, warning=caution("misspelt-tool", fix=did_you_mean(meant), name=tool))
    return Result(not breaches, None, reason)
