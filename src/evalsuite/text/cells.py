"""A cell of a sheet that holds a number or a date."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

from evalsuite.text.structures import is_number

_ZERO_DECIMALS = re.compile(r"(?<=\d)\.0+(?!\d)")
_LOCAL_DATE = "mm-dd-yy"
"""Excel's usual date format, which it shows in the way of the reader's own country."""


def _as_number(numeric: Callable[[Any, Any], Any], name: str) -> Callable[["Cell", Any], Any]:
    """An operator that takes the cell as its number beside a number, and as text beside anything else."""

    def method(cell: "Cell", other: Any) -> Any:
        if cell.number is not None and is_number(other):
            return numeric(cell.number, float(other) if isinstance(other, float) else other)
        return getattr(str, name)(cell, other) if hasattr(str, name) else NotImplemented

    return method


class Cell(str):
    """Its text is the spelling that ids and fingerprints are made from, so that text must never change.

    In a template it is that text, and beside a number it is the stored number.
    """

    stored: Any
    """What a workbook holds. None for a CSV file, which has only the text."""
    number_format: str

    def __new__(cls, text: str, stored: Any = None, number_format: str = "General") -> Self:
        cell = super().__new__(cls, text)
        cell.stored, cell.number_format = stored, number_format
        return cell

    @property
    def number(self) -> float | None:
        if self.stored is None:
            return float(str(self))
        return self.stored if is_number(self.stored) else None

    def spellings(self) -> list[str]:
        """What Excel shows, and then what it stores."""
        stored, shown = self.stored, []
        if isinstance(stored, datetime) and self.number_format == _LOCAL_DATE:
            year, month, day = stored.year, stored.month, stored.day
            shown = [f"{year}/{month}/{day}", f"{month}/{day}/{year}", f"{day:02}/{month:02}/{year}"]
        elif stored is not None and self.number_format != "General":
            from xlfmt import format_value

            # A duration, or a number too large for its format, is known by its stored value alone.
            with suppress(TypeError, ValueError, ArithmeticError):
                shown = [str(format_value(stored, self.number_format)).strip()]
        if is_number(stored):  # 15.00% is also written 15%
            shown += [_ZERO_DECIMALS.sub("", text) for text in shown]
        in_full = [f"{Decimal(f'{stored:.15g}'):f}"] if isinstance(stored, float) else [str(stored)] * is_number(stored)
        in_full += [stored.date().isoformat()] if isinstance(stored, datetime) and self.isdecimal() else []
        return [text for text in dict.fromkeys([*shown, *in_full, str(self)]) if any(map(str.isalnum, text))]

    def __float__(self) -> float:
        return float(str(self) if self.number is None else self.number)

    __hash__ = str.__hash__
    __eq__, __ne__ = _as_number(operator.eq, "__eq__"), _as_number(operator.ne, "__ne__")
    __lt__, __le__ = _as_number(operator.lt, "__lt__"), _as_number(operator.le, "__le__")
    __gt__, __ge__ = _as_number(operator.gt, "__gt__"), _as_number(operator.ge, "__ge__")
    __add__, __radd__ = _as_number(operator.add, "__add__"), _as_number(operator.add, "__radd__")
    __mul__, __rmul__ = _as_number(operator.mul, "__mul__"), _as_number(operator.mul, "__rmul__")
    __sub__, __rsub__ = _as_number(operator.sub, "__sub__"), _as_number(lambda a, b: b - a, "__rsub__")
    __truediv__ = _as_number(operator.truediv, "__truediv__")
    __rtruediv__ = _as_number(lambda a, b: b / a, "__rtruediv__")


def spellings(text: str) -> list[str]:
    """Each way of writing a wanted or forbidden text. Only a cell has more than one."""
    return text.spellings() if isinstance(text, Cell) else [text]
