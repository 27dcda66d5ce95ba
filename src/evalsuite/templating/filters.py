"""The filters that we add for users' templates. Their docstrings are their reference."""

from collections.abc import Iterable
from typing import Any

from jinja2 import Undefined

from evalsuite.i18n import say
from evalsuite.templating.sandbox import Missing, present
from evalsuite.text.structures import is_number, structure_or_text
from evalsuite.values import paths
from evalsuite.values.quoting import as_text, quote, quote_all


def pick(data: Any, *alternatives: str) -> Any:
    """The value at the first of these paths that has one: `data | pick('hypotheses', 'causes')`."""
    if isinstance(data, Undefined):
        return data
    for path in alternatives:
        if (found := paths.lookup(data, path)) not in (paths.MISSING, None, "", []):
            return found
    return Missing(name=alternatives[0])


def values_text(data: Any) -> str:
    """Every value in a structure, one a line, without the keys."""
    if isinstance(data, dict | list):
        return "\n".join(map(values_text, data.values() if isinstance(data, dict) else data))
    return "" if data is None else as_text(present(data))


def count_of(value: Any) -> float:
    """How many: the length of a list, or a number as it stands."""
    return value if is_number(value) else len(value)


def distinct(items: Any) -> list[Any]:
    """The different items of a list, whatever their case. A lone value is a list of one, and a missing one of none."""
    items = [] if items is None or isinstance(items, Undefined) else present(items)
    return list(
        {as_text(item).strip().casefold(): item for item in (items if isinstance(items, list) else [items])}.values()
    )


def mean(numbers: Iterable[float], empty: float = 0) -> float:
    """The average of a list of numbers, or `empty` when it has none."""
    numbers = list(numbers)
    return sum(numbers) / len(numbers) if numbers else empty


def ratio(part: float, whole: float) -> float:
    """One number over another, kept from 0 to 1. Zero over zero is 1."""
    return 1.0 if part >= whole else max(0.0, part / whole) if whole else 0.0


def closeness(one: float, other: float) -> float:
    """The smaller of two numbers over the larger."""
    return ratio(min(one, other), max(one, other))


def excess(amount: float, allowed: float) -> float:
    """How far a number is above an allowance, as a share of it, from 0 to 1."""
    return 0.0 if amount <= allowed else ratio(amount - allowed, allowed)


def translate(word: Any, table: dict[str, Any]) -> Any:
    """The table's entry for a word, whatever its case: `risk | translate({'low': 1, 'high': 0})`."""
    wanted = as_text(present(word)).strip().casefold()
    for key, entry in table.items():
        if str(key).casefold() == wanted:
            return entry
    return Missing(
        hint=say("error.not-in-table", table=quote_all(map(str, table)), word=quote(word)), name=as_text(word)
    )


def fromjson(text: Any) -> Any:
    """The list or mapping that a text spells as JSON."""
    return structure_or_text(present(text))


FILTERS = (pick, fromjson, values_text, count_of, distinct, mean, ratio, closeness, excess, translate)
