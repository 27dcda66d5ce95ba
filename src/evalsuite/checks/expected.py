"""What counts as the expected answer: one value, or any text of a list."""

import re
from typing import Any

from evalsuite.text.cells import Cell
from evalsuite.text.lists import printed_list
from evalsuite.text.structures import is_number, parse_whole
from evalsuite.values.quoting import as_text

_IN_BRACKETS = re.compile(r"\[[^\[\],]*,[^\[\]]*\]")
_LIST_OF_TEXTS = re.compile(r"""\[\s*["'][^\[\]]*["']\s*\]""")
_LIST_OF_NUMBERS = re.compile(r"\[[-\d.\s]+,[-\d.,\s]+\]")


def acceptable(expected: Any, answer: Any) -> list[Any]:
    """A list of texts gives the acceptable answers, unless the answer is itself a list, to be compared with it."""
    if isinstance(expected, str) and "[" not in expected:
        return [expected]
    items = printed_list(expected) if isinstance(expected, str) else expected
    if not isinstance(items, list) or not all(isinstance(item, str | int | float) for item in items):
        return [expected]
    are_numbers = all(map(is_number, items))
    # In a cell, [3, 4] is more likely a point or a range than a choice.
    if (are_numbers and items is not expected) or _is_a_list(answer, are_numbers):
        return [expected]
    return [item for item in items if as_text(item).strip()] or [expected]


def acceptable_texts(expected: Any, answer: Any) -> list[str]:
    return [item if isinstance(item, Cell) else as_text(item).strip() for item in acceptable(expected, answer)]


def _is_a_list(answer: Any, of_numbers: bool) -> bool:
    if not isinstance(answer, str) or "[" not in answer:
        return isinstance(answer, list)
    try:
        return isinstance(parse_whole(answer), list)
    except ValueError:
        if _IN_BRACKETS.fullmatch(answer.strip()):
            return True
        return (_LIST_OF_NUMBERS if of_numbers else _LIST_OF_TEXTS).search(answer) is not None
