"""Turns the rows of one file into samples: matches headers, applies `fields` and `where`, reads each value."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import Struct

from evalsuite.documents.sheets import unguarded
from evalsuite.documents.typing_slips import too_deep
from evalsuite.problems import BadValue, Problems, SuiteError, Unmeasurable, refuse, suggest
from evalsuite.records.sample import (
    ACTING_FIELDS,
    SIGNALS,
    Sample,
    cell_value,
    column_value,
)
from evalsuite.samples.fields import CALL_LISTS, SCHEMAS, WORD_LISTS
from evalsuite.samples.layout import NESTED_STATES, Layout, Layouts, Reader
from evalsuite.samples.source import FileOrigin, Source, Spread, Uncalculated
from evalsuite.samples.timestamps import read_timestamp
from evalsuite.templating.sandbox import Absent
from evalsuite.templating.templates import Template
from evalsuite.text.cells import Cell
from evalsuite.text.lists import split_list
from evalsuite.text.looks import comparable
from evalsuite.text.structures import NUMBER, is_missing, is_nan, structure_or_text
from evalsuite.values import kinds, paths
from evalsuite.values.jsonio import nests_too_deeply
from evalsuite.values.paths import MISSING
from evalsuite.values.quoting import as_text, header_key, is_blank

Fault = tuple[str | None, BadValue]
"""The column, and what is wrong with its value."""

_TRIMMED_CELLS = {"id", "input", "expected", "rubric"}
_PARSED_FROM_TEXT = {
    "turns",
    "messages",
    "ground_truth",
    "vars",
    "mock_responses",
    "checks",
    *CALL_LISTS,
    *ACTING_FIELDS,
}
_LISTS = frozenset((*WORD_LISTS, *CALL_LISTS))
# These are compared as Excel shows them, or read as the number that it stores. Any other field takes the text.
_KEEP_THEIR_CELL = {"expected", "must_mention", "must_not_mention", "trial", *SIGNALS} - {"status", "timestamp"}


class _Row(Struct):
    """What has been read of one row so far."""

    fields: dict[str, Any] = {}
    faults: list[Fault] = []
    first_read: dict[str, Any] = {}


def column_or_path(values: dict[str, Any], name: str) -> Any:
    if name in values:
        return values[name]
    if (found := paths.follow(values, steps := paths.parse(name))) is not MISSING:
        return found
    if (found := column_value(values, name)) is not MISSING or len(steps) < 2:
        return found
    return paths.follow(column_value(values, str(steps[0])), steps[1:])


class RowMapper:
    def __init__(
        self, source: Source, origin: FileOrigin, variables: dict[str, Any], in_use: Collection[str], problems: Problems
    ) -> None:
        self._source, self._origin, self._variables, self._problems = source, origin, variables, problems
        unused = ACTING_FIELDS.keys() - source.acting_fields
        self._readers = {
            name: kinds.READERS[schema["x-kind"]] for name, schema in SCHEMAS.items() if name not in unused
        }
        self._readers["timestamp"] = lambda value: read_timestamp(value, source.dates, source.timezone)
        self._mapped = {name: origin for name, origin in source.fields.items() if origin is not None}
        # Each column, path or name that the suite asks for and that no row has shown yet, with where it was asked.
        self._unseen: dict[str, tuple[str, ...]] = {}
        for name, wanted in self._mapped.items():
            self._unseen |= dict.fromkeys(_names_in(wanted), ("fields", name))
        taken = set(map(header_key, self._unseen))
        if (where := source.where) is not None:
            self._unseen |= dict.fromkeys(_names_in(where) if isinstance(where, Template) else where, ("where",))
        if source.conversation:
            self._unseen[source.conversation] = ("conversation",)
            taken.add(header_key(source.conversation))
        self._in_use = {*map(header_key, in_use), *map(header_key, self._unseen)}
        self._layouts = Layouts(source, origin, self._readers, taken, self._in_use, problems)
        self._uncalculated: set[str] = set()

    def sample(self, values: dict[str, Any], line: int, raw: Any) -> tuple[Sample, list[Fault]]:
        layout = self._layouts.known.get(columns := tuple(values)) or self._layouts.add(columns, line, raw)
        if self._origin.has_uncalculated:
            self._blank_uncalculated(values, layout)
        row = _Row()
        fields, faults = row.fields, row.faults
        for column, name, reader, ready in layout.ours:
            value = values[column]
            if ready is str:
                is_ready = type(value) is str and value and value == value.strip()
            elif ready is float:
                is_ready = type(value) in (int, float) and 0 <= value < 1e18
            else:
                is_ready = type(value) is ready
            if is_ready:
                fields[name] = value
            else:
                self._read(value, column, name, reader, row)
        for column, name in layout.joined:
            earlier = fields.pop(name, [])
            self._read(values[column], column, name, self._readers[name], row)
            if items := list(dict.fromkeys([*earlier, *fields.get(name, ())])):
                fields[name] = items
        for column, name, key in layout.nested:
            self._nest(values[column], name, key, fields)
        for name, wanted in self._mapped.items():
            try:
                value = self._mapped_value(wanted, values)
            except Unmeasurable as error:
                faults.append((None, BadValue("template-fails.field", name=name, why=error)))
                continue
            if name in self._readers:
                column = wanted if isinstance(wanted, str) else name
                self._read(value, column, name, self._readers[name], row)
            elif name == "thinking":
                fields[name] = value
            else:
                outer, _, inner = name.partition(".")
                self._nest(value, outer, inner, fields)
        if self._source.sheets is not None and (sheet := self._origin.sheet.strip()):
            fields["tags"] = list(dict.fromkeys([*fields.get("tags", ()), sheet]))
        variables = self._variables | fields["vars"] if "vars" in fields else self._variables
        others = {column: values[column] for column in layout.others} if layout.others else {}
        if "thinking" in fields:
            others["thinking"] = fields.pop("thinking")
        sample = Sample(fields.get("id", ""), fields, others, variables, self._origin, line, raw, "", row.first_read)
        if self._unseen:
            for name in list(self._unseen):
                if column_or_path(values, name) is not MISSING or name in variables or (
                    self._unseen[name] == ("where",) and name in fields
                ):  # fmt: skip
                    del self._unseen[name]
        return sample, faults

    def _read(self, value: Any, column: str, name: str, reader: Reader, row: _Row) -> None:
        if type(value) is str:
            if not value or value.isspace():
                # An empty answer is an answer, and an empty input that was typed on purpose is an input.
                if name == "output" or (name == "input" and not self._origin.has_cells):
                    row.fields[name] = value
                elif name == "tool_calls":
                    row.fields[name] = []
                return
            if self._origin.has_cells and name in _TRIMMED_CELLS:
                value = unguarded(value).strip()
                if name == "expected" and NUMBER.fullmatch(value):
                    value = Cell(value)
            elif value[0] == "'" and self._origin.has_cells and name in WORD_LISTS and unguarded(value) != value:
                self._read(unguarded(value), column, name, reader, row)
                _note_first_read(row, name, reader, kinds.split_plainly(value))
                return
        elif is_missing(value):
            if value is not None:
                _note_first_read(row, name, reader, value)
            return
        elif isinstance(value, Cell) and name not in _KEEP_THEIR_CELL:
            value = str(value)
        try:
            if name in _PARSED_FROM_TEXT and isinstance(value, str) and nests_too_deeply(value):
                raise BadValue(too_deep())
            if self._origin.has_semicolons and name in ("latency_ms", "cost_usd"):
                kinds.refuse_grouping_point(value)
            row.fields[name] = reader(self._items(value, name, reader, row) if name in _LISTS else value)
        except BadValue as error:
            row.faults.append((column, error))

    def _items(self, value: Any, name: str, reader: Reader, row: _Row) -> Any:
        """The items of a list that was typed as text."""
        if type(value) is list and name != "tool_calls" and any(map(is_nan, value)):
            _note_first_read(row, name, reader, value)
            return [item for item in value if not is_nan(item)]
        if not isinstance(value, str | Spread):
            return value
        if name in CALL_LISTS and isinstance(value, str) and not isinstance(structure_or_text(value), str):
            return value
        cells = value if isinstance(value, Spread) else [value]
        items = [item for cell in cells for item in split_list(cell, self._origin.separator)]
        if items != (plainly := kinds.split_plainly(cells[0])):
            _note_first_read(row, name, reader, plainly if cells[0].strip() else None)
        # A lone word, such as "none", may mean that there are no calls.
        return value if name in CALL_LISTS and len(items) == 1 and items == plainly else items

    def _blank_uncalculated(self, values: dict[str, Any], layout: Layout) -> None:
        """A formula with no result stops the run, unless its column is one that the suite does not read."""
        for column, cell in values.items():
            for formula in (c for c in (cell if isinstance(cell, Spread) else [cell]) if isinstance(c, Uncalculated)):
                if column not in layout.others or column in self._origin.read_as or header_key(column) in self._in_use:
                    raise SuiteError(formula.problem())
                if column not in self._uncalculated:
                    self._uncalculated.add(column)
                    self._problems.extend([replace(formula.problem(), is_warning=True)])
                values[column] = ""

    def _nest(self, value: Any, name: str, key: str, fields: dict[str, Any]) -> None:
        if not is_blank(value) and isinstance(outer := fields.get(name, {}), dict):
            read = _state_value if name in NESTED_STATES else cell_value
            fields[name] = outer | {key: read(structure_or_text(value)) if self._origin.has_cells else value}

    def _scope(self, values: dict[str, Any], name: str) -> Any:
        if (value := column_value(values, name)) is MISSING:
            return self._variables if name == "vars" else self._variables.get(name)
        return cell_value(value) if self._origin.has_cells else value

    def _mapped_value(self, wanted: str | Template, values: dict[str, Any]) -> Any:
        if isinstance(wanted, str):
            return None if (found := column_or_path(values, wanted)) is MISSING else found
        try:
            return wanted.render(partial(self._scope, values))
        except Absent:
            return None

    def conversation(self, values: dict[str, Any]) -> str:
        name = column_or_path(values, self._source.conversation or "")
        return "" if name is MISSING or is_missing(name) else unguarded(str(as_text(name))).strip()

    def selects(self, sample: Sample, values: dict[str, Any]) -> bool:
        """Whether `where` keeps this row. It sees the file's columns, and our fields where no column has the name."""
        where = self._source.where

        def scope(name: str) -> Any:
            if name in sample.fields and (name in self._mapped or name == "tags" or name not in values):
                return sample.fields[name]
            return self._scope(values, name)

        if isinstance(where, Template):
            try:
                return kinds.is_true(where.render(scope))
            except Absent:
                return False
            except Unmeasurable as error:
                raise refuse("template-fails.where", sample.place(), error=error) from None
        for name, wanted in (where or {}).items():
            found = sample.fields[name] if name in sample.fields else column_or_path(values, name)
            if _spellings(None if found is MISSING else found).isdisjoint(_spellings(wanted)):
                return False
        return True

    def report_unseen(self, problems: Problems) -> bool:
        """Report what the suite asked for and no row had."""
        for name, asked_at in self._unseen.items() if self._layouts.columns else ():
            problems.add(
                "unknown-column",
                self._source.node.below(asked_at).place,
                fix=suggest(name, self._layouts.columns),
                file=self._origin.title,
                name=name,
            )
        return bool(self._unseen and self._layouts.columns)


def _state_value(cell: Any) -> Any:
    """As it would be written in JSON, since tools work with it."""
    value = cell_value(str(cell).strip() if isinstance(cell, str) else cell)
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(value)
    return None if value == "null" else value


def _note_first_read(row: _Row, name: str, reader: Reader, value: Any) -> None:
    with suppress(BadValue):  # format 1 refused it, and so stored nothing of it
        row.first_read[name] = None if value is None else reader(value)


def _names_in(wanted: str | Template) -> list[str]:
    if isinstance(wanted, str):
        return [wanted]
    return [".".join(chain) for chain in wanted.chains if chain[0] != "vars"]


def _spellings(value: Any) -> set[str]:
    items = value if isinstance(value, list) else [value]
    return {"" if item is None else comparable(as_text(item).strip()) for item in items}
