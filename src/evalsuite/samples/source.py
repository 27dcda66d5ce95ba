"""Where samples come from, and the rows that a reader makes of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any

from evalsuite.documents.node import Node
from evalsuite.problems import Place, Problem, mistake
from evalsuite.templating.templates import Template


class Spread(list[str]):
    """The cells of one row under a header that is merged across them."""


class Uncalculated(str):
    """Stands in for a formula that has no stored result."""

    place: Place

    def problem(self) -> Problem:
        return mistake("uncalculated-formula", self.place)


Row = tuple[dict[str, Any] | Problem, int, Any]
"""The values by column (or why the row cannot be read), the line, and what the origin needs to quote it."""
Rows = Iterator[Row]


@dataclass
class Source:
    """One entry of `samples`: a file or glob, or a run of inline samples."""

    node: Node
    pattern: str = ""
    folder: Path = Path()
    inline: list[Node] = field(default_factory=list)
    fields: dict[str, str | Template | None] = field(default_factory=dict)
    where: Template | dict[str, Any] | None = None
    since: float | None = None
    sheet: str | None = None
    encoding: str | None = None
    dates: str | None = None
    timezone: tzinfo | None = None
    separator: str | None = None
    may_be_empty: bool = False
    acting_fields: frozenset[str] = frozenset()
    """Those of ACTING_FIELDS that its suite has."""

    @classmethod
    def from_flag(cls, flag: str, path: Path, *, may_be_empty: bool = False) -> "Source":
        """A file named on the command line."""
        return cls(Node.at(str(path), Place(flag), Path()), str(path), may_be_empty=may_be_empty)


@dataclass
class FileOrigin:
    name: str
    has_cells: bool = False
    has_semicolons: bool = False
    """Spreadsheets separate cells with semicolons where decimals are written with commas."""
    header: list[str] = field(default_factory=list)
    header_place: Place | None = None
    separator: str | None = None
    list_columns: frozenset[str] = frozenset()
    merged_across: dict[tuple[int, int], int] = field(default_factory=dict)
    """For each line and column that a merged cell covers, the column where that cell starts."""
    has_uncalculated: bool = False
    doubts: list[Problem] = field(default_factory=list)
    """Warnings from reading it."""

    def label(self, line: int) -> str:
        return f"{self.name}:{line}"

    def place_of_cell(self, line: int, raw: Any, index: int) -> Place:
        return self.place(line, raw)

    def place(self, line: int, raw: Any, column: str | None = None) -> Place:
        if isinstance(raw, Node):
            return (raw[column] if column else raw).place
        return Place(self.name, line, (raw or "").strip().partition("\n")[0][:400])
