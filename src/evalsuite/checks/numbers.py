"""Checks on numbers: in the answer, and about it."""

import re
import unicodedata
from decimal import Decimal
from typing import Annotated, Any

from evalsuite.checks.options import Filled, vet_bounds, vet_order, within
from evalsuite.core import kinds
from evalsuite.core.problems import BadValue, Unmeasurable
from evalsuite.core.registry import register
from evalsuite.core.slo import TOLERANCE
from evalsuite.core.text import as_text, quote, shorten
from evalsuite.core.trial import Result, Trial, examined
from evalsuite.text.structures import is_number

Amount = Annotated[float | None, kinds.AMOUNT]
Milliseconds = Annotated[float | None, kinds.MILLISECONDS]

# A dash after a digit, letter or bracket is a range, a hyphen or a subtraction, not a sign.
_NUMBER = re.compile(
    r"((?<![0-9A-Za-z)\]%-])[-−–][$€£¥]?)?"
    r"((?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![0-9A-Za-z.])\.[0-9]+)([eE][-+]?[0-9]{1,3}(?![0-9A-Za-z]))?"
)
_FULL_WIDTH = {ord(c): unicodedata.normalize("NFKC", c) for c in "０１２３４５６７８９．－＄￥"}


def last_number(value: Any) -> Decimal | None:
    if is_number(value):
        return Decimal(str(value))
    if not (found := _NUMBER.findall(as_text(value).translate(_FULL_WIDTH))):
        return None
    sign, digits, exponent = found[-1]
    return Decimal(("-" if sign else "") + digits.replace(",", "") + exponent)


def _vet_number(options: dict[str, Any], negate: bool) -> None:
    vet_order(options)
    if "value" in options and options.keys() & {"min", "max"}:
        raise BadValue("`number` takes a `value`, or `min` and `max`, not both.", "Remove one.")
    if "value" in options and last_number(options["value"]) is None:
        raise BadValue(f"There is no number in {quote(options['value'])}.", "Write it in digits.")


@register("check", from_sample=("value", "expected"), vet=_vet_number, reads_answer=True)
def number(
    trial: Trial,
    *,
    value: Filled = None,
    tolerance: Annotated[float, kinds.AMOUNT] = 0,
    min: float | None = None,
    max: float | None = None,
) -> Result:
    """The last number in the answer agrees with the last in the value, or is within bounds.

    value: A number, or text that ends with one. Default: the sample's `expected`. Example: 1200
    tolerance: How far off it may be, in the number's own unit. Example: 0.01
    min: The lowest, in place of `value`. Example: 0
    max: The highest, in place of `value`. Example: 100
    """
    found, wanted = last_number(examined(trial)), None if value is None else last_number(value)
    if found is None:
        return Result(False, None, f"wanted a number, found none in {quote(trial.output)}")
    if wanted is None:
        return within(float(found), min, max, "")
    margin = f" ± {tolerance:g}" if tolerance else ""
    return Result(
        abs(found - wanted) <= tolerance + TOLERANCE, None, f"wanted {wanted}{margin}, found {shorten(str(found), 40)}"
    )


@register("check", shorthand=False, vet=vet_bounds)
def latency(trial: Trial, *, min: Milliseconds = None, max: Milliseconds = None) -> Result:
    """The answer took a time within bounds.

    min: The shortest, in milliseconds or with a unit. Example: 100
    max: The longest, in milliseconds or with a unit. Example: 3s
    """
    if trial.latency_ms is None:
        raise Unmeasurable("No `latency_ms` was recorded.")
    return within(trial.latency_ms, min, max, " ms")


@register("check", shorthand=False, vet=vet_bounds)
def cost(trial: Trial, *, min: Amount = None, max: Amount = None) -> Result:
    """The answer's cost is within bounds.

    min: The least, in dollars. Example: 0.001
    max: The most, in dollars. Example: 0.05
    """
    if trial.cost_usd is None:
        raise Unmeasurable("The cost is unknown. Give the model a `price`, or report `cost_usd` with the answer.")
    return within(trial.cost_usd, min, max, " dollars")
