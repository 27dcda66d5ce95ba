"""A file of samples as rows of text, and changes to those."""

from collections.abc import Iterator

from msgspec import Struct

from evalsuite import limits
from evalsuite.problems import BadValue


class Grid(Struct, frozen=True):
    columns: list[str]
    rows: list[list[str]]
    lines: list[int]
    """Where each row starts in the file."""
    title: str = ""
    """That of a workbook's sheet."""


class GridChange(Struct, frozen=True):
    columns: list[str] = []
    """The grid's own, followed by any new ones."""
    cells: list[tuple[int, int, str]] = []
    """Row, column and text. A row past the last one is added."""
    removed: list[int] = []

    def by_row(self) -> Iterator[tuple[int, dict[int, str]]]:
        rows: dict[int, dict[int, str]] = {}
        for row, column, text in self.cells:
            if not (0 <= row < limits.SHOWN_ROWS and 0 <= column < len(self.columns)):
                raise BadValue("cannot-edit")
            rows.setdefault(row, {})[column] = text
        return iter(sorted(rows.items()))
