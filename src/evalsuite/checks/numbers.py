"""Checks on numbers: in the answer, and about it."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from evalsuite.checks.expected import acceptable
from evalsuite.checks.options import NEEDS_A_LIMIT, Filled, rounding, validate_order, within
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial, examined
from evalsuite.problems import BadValue, Unmeasurable
from evalsuite.text.cells import Cell
from evalsuite.text.numbers import Number, last_number
from evalsuite.text.structures import is_number
from evalsuite.values import kinds
from evalsuite.values.quoting import as_text, quote, shorten

Amount = Annotated[float | None, kinds.AMOUNT]
Milliseconds = Annotated[float | None, kinds.MILLISECONDS]


def _number_in(value: Any, decimal: str = ".") -> Number | None:
    if isinstance(value, Cell) and is_number(value.stored):
        stored = Decimal(f"{value.stored:.15g}" if isinstance(value.stored, float) else value.stored)
        is_percent = value.spellings()[0].endswith("%")
        return Number(stored * 100 if is_percent else stored, str(value), is_percent)
    if is_number(value):
        return Number(Decimal(str(value)), str(value))
    return last_number(as_text(value), decimal)


def _in_units_of(wanted: Number, found: Number) -> list[Decimal]:
    """15% agrees with 15 and with 0.15, but not with 0.15%."""
    if wanted.is_percent == found.is_percent:
        return [found.value]
    return [found.value, found.value * 100 if wanted.is_percent else found.value / 100]


def _as_read(number: Number) -> str:
    if number.written.isdecimal() and len(number.written) < 40:
        return number.written
    plain = f"{number.value:f}" if abs(number.value.adjusted()) < 40 else f"{number.value:.6e}"
    plain = shorten(plain.rstrip("0").rstrip(".") if "." in plain and "e" not in plain else plain, 40)
    return plain + "%" * number.is_percent


def _read_from(number: Number) -> str:
    return "" if number.written == _as_read(number) else say("number.written", written=quote(number.written, 60))


def _validate_number(options: dict[str, Any], negate: bool) -> None:
    validate_order(options, negate)
    if "value" in options and _number_in(options["value"]) is None:
        raise BadValue("no-number", value=quote(options["value"]))


@register(
    "check",
    from_sample=("value", "expected"),
    instead_of_sample=("min", "max"),
    rules=tuple(kinds.forbidding("value-and-bounds", "value", bound) for bound in ("min", "max")),
    validate=_validate_number,
    reads_answer=True,
)
def number(
    trial: Trial,
    *,
    value: Filled = None,
    tolerance: Annotated[float, kinds.AMOUNT] = 0,
    min: float | None = None,
    max: float | None = None,
    decimal: Literal[".", ","] = ".",
) -> Result:
    """The last number in the answer agrees with the last in the value, or is within bounds.

    value: A number, or text that ends with one. Default: the sample's `expected`. Example: 1200
    tolerance: How far off it may be, in the number's own unit. Example: 0.01
    min: The lowest, in place of `value`. Example: 0
    max: The highest, in place of `value`. Example: 100
    decimal: The decimal mark, for a number with two readings. With a comma, 1,200 is 1.2 and 1.200 is 1200.
    """
    if (found := _number_in(examined(trial), decimal)) is None:
        return Result(False, None, say("number.none", output=quote(trial.output)))
    if value is None:
        # Only bounds that are plainly those of a rate take 15% as 0.15. Under `max: 10`, that would hide a miss.
        is_rate = found.is_percent and min is not None and max is not None and 0 <= min <= max <= 1
        bounded = within(float(found.value / 100 if is_rate else found.value), min, max)
        return Result(
            bounded.passed,
            None,
            bounded.reason + (say("number.written", written=quote(found.written)) if is_rate else _read_from(found)),
        )
    options = [read for option in acceptable(value, trial.output) if (read := _number_in(option, decimal))]
    passed = any(
        abs(n - w.value) <= tolerance + rounding(float(w.value)) for w in options for n in _in_units_of(w, found)
    )
    wanted = say("word.or").join(_as_read(option) + _read_from(option) for option in options)
    margin = f" ± {tolerance:g}" if tolerance else ""
    return Result(
        passed, None, say("check.wanted-found", wanted=wanted + margin, found=_as_read(found) + _read_from(found))
    )


@register("check", shorthand=False, rules=(NEEDS_A_LIMIT,), validate=validate_order)
def latency(trial: Trial, *, min: Milliseconds = None, max: Milliseconds = None) -> Result:
    """The answer took a time within bounds.

    min: The shortest, in milliseconds or with a unit. Example: 100
    max: The longest, in milliseconds or with a unit. Example: 3s
    """
    if trial.latency_ms is None:
        raise Unmeasurable(say("signal.no-latency"))
    return within(trial.latency_ms, min, max, say("unit.ms"))


@register("check", shorthand=False, rules=(NEEDS_A_LIMIT,), validate=validate_order)
def cost(trial: Trial, *, min: Amount = None, max: Amount = None) -> Result:
    """The answer's cost is within bounds.

    min: The least, in dollars. Example: 0.001
    max: The most, in dollars. Example: 0.05
    """
    if trial.cost_usd is None:
        raise Unmeasurable(say("signal.no-cost"))
    return within(trial.cost_usd, min, max, say("unit.dollars"))
