"""Where samples come from, and the rows that a reader makes of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from evalsuite.documents.node import Node
from evalsuite.problems import Place, Problem, mistake
from evalsuite.records.previews import ColumnReading, TableReading
from evalsuite.records.sample import Sample
from evalsuite.templating.templates import Template

UNREADABLE_SHOWN = 5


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


class Part(NamedTuple):
    """A file, or some of its lines, for one worker to read."""

    path: Path
    name: str
    """The file as results name it."""
    start: int
    end: int
    checksum: int
    """Of those bytes. A worker on another machine may have another file at this path."""
    kind: str = ""
    """How its lines are read. A whole file has none, and is read as usual."""
    encoding: str = ""
    lines: range = range(0)
    is_last: bool = True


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
    sheets: list[str] | None = None
    """Those to read, where an empty list is all that have samples."""
    conversation: str | None = None
    """The column whose value is shared by the turns of one sample."""
    is_chinese: bool = False
    """Whether its suite says so, whatever language a command is asked to speak."""
    encoding: str | None = None
    dates: str | None = None
    timezone: tzinfo | None = None
    separator: str | None = None
    may_be_empty: bool = False
    acting_fields: frozenset[str] = frozenset()
    """Those of ACTING_FIELDS that its suite has."""
    part: Part | None = None
    """What is read in place of its files."""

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
    unreadable: list[list[Problem]] = field(default_factory=list)
    """What was wrong with each of its first unreadable records."""
    sheet: str = ""
    reads_chinese: bool = False
    read_as: dict[str, str] = field(default_factory=dict)
    """The field of each column that has one, once a row has been read."""
    used_by: dict[str, str] = field(default_factory=dict)
    """What in the suite names each of the others, if anything does."""

    @property
    def title(self) -> str:
        return f"{self.name} [{self.sheet}]" if self.sheet else self.name

    @property
    def header_line(self) -> str:
        return self.header_place.text if self.header_place else ""

    def take_in(self, later: "FileOrigin") -> None:
        """What a later part of the same file showed."""
        self.read_as |= later.read_as
        self.used_by |= later.used_by
        self.unreadable += later.unreadable[: UNREADABLE_SHOWN - len(self.unreadable)]

    def reading(self) -> TableReading:
        columns = [ColumnReading(name, (self.used_by | self.read_as).get(name)) for name in self.header if name]
        return TableReading(self.name, self.sheet or None, columns or None)

    def label(self, line: int) -> str:
        return f"{self.name}:{line}"

    def place_of_cell(self, line: int, raw: Any, index: int) -> Place:
        return self.place(line, raw)

    def place(self, line: int, raw: Any, column: str | None = None) -> Place:
        if isinstance(raw, Node):
            return (raw[column] if column else raw).place
        return Place(self.name, line, (raw or "").strip().partition("\n")[0][:400])


class Table(NamedTuple):
    """A file's rows, or one sheet's."""

    origin: FileOrigin
    rows: Rows | None
    """None for a sheet that is not read."""


class Read(Struct, frozen=True):
    """A row as a sample, before it is filtered and given its id."""

    sample: Sample
    faults: list[Problem]
    is_wanted: bool = True
    """Whether `where` keeps it."""
    conversation: str = ""
