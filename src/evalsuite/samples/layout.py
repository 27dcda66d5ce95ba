"""Decides, once for each set of columns, which field each column is read as."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from evalsuite.problems import Place, Problems, refuse
from evalsuite.samples.fields import WORD_LISTS
from evalsuite.samples.headers import chinese_field, is_plain_chinese
from evalsuite.samples.near_misses import near_misses
from evalsuite.samples.source import FileOrigin, Source
from evalsuite.values.quoting import header_key

Reader = Callable[[Any], Any]

NESTABLE = ("ground_truth", "vars", "input")
NESTED_STATES = ("initial_state", "expected_state")
"""Their columns end in paths, which keep their case."""
# For the busiest fields, the type of value that their readers would hand back unchanged.
_READY: dict[str, type] = {
    **dict.fromkeys(("id", "status", "input", "output", "expected"), str),
    **dict.fromkeys(("latency_ms", "cost_usd"), float),
    "tool_calls": list,
}
_MOST_KEPT = 1000


class Layout(Struct):
    """What to do with each column."""

    ours: list[tuple[str, str, Reader, type | None]] = []
    nested: list[tuple[str, str, str]] = []
    joined: list[tuple[str, str]] = []
    """The columns of a list that may have several, such as 分类 beside 标签."""
    others: list[str] = []


class Layouts:
    def __init__(
        self,
        source: Source,
        origin: FileOrigin,
        readers: dict[str, Reader],
        taken: set[str],
        in_use: set[str],
        problems: Problems,
    ) -> None:
        """The `taken` columns feed another field, and so are not also their own. Those `in_use` are named anywhere."""
        self._source, self._origin, self._readers, self._problems = source, origin, readers, problems
        self._taken, self._in_use = taken, in_use
        self.known: dict[tuple[str, ...], Layout] = {}
        self.columns: dict[str, None] = {}
        """Those of all the rows so far."""

    def add(self, columns: tuple[str, ...], line: int, raw: Any) -> Layout:
        source, origin = self._source, self._origin
        keys = {column: header_key(column) for column in columns}
        layout = self._by_english_names(keys)
        named = {header_key(wanted): name for name, wanted in source.fields.items() if isinstance(wanted, str)}
        read_as = {column: name for column, name, *_ in layout.ours}
        read_as |= {column: f"{name}.{key}" for column, name, key in layout.nested}
        read_as |= {column: named[key] for column, key in keys.items() if key in named}
        if origin.reads_chinese:
            read_as |= self._add_chinese(layout, set(read_as.values()), origin.header_place or origin.place(line, raw))
        present = {*keys.values(), *read_as.values()}
        for column in layout.others if not source.inline and len(self.columns) <= _MOST_KEPT else ():
            key = keys[column]
            if not (column in self.columns or column in read_as or key in self._in_use or key in self._readers):
                place = origin.header_place or origin.place(line, raw, column)
                self._problems.extend(near_misses(column, present, source, origin.reads_chinese, place))
        if len(self.known) < _MOST_KEPT:
            self.known[columns] = layout
            self.columns |= dict.fromkeys(columns)
            origin.read_as |= read_as
            origin.used_by |= {column: user for column in layout.others if (user := self._user_of(keys[column]))}
        return layout

    def _by_english_names(self, keys: dict[str, str]) -> Layout:
        layout = Layout()
        for column, key in keys.items():
            outer, _, inner = key.partition(".")
            ours = key not in self._source.fields and key not in self._taken
            if ours and key in self._readers and (column == key or key not in keys):
                ready = None if self._origin.has_cells else _READY.get(key)
                layout.ours.append((column, key, self._readers[key], ready))
            elif ours and inner and outer in NESTABLE:
                layout.nested.append((column, outer, inner))
            elif ours and inner and outer in NESTED_STATES and outer in self._readers:
                layout.nested.append((column, outer, re.split("[.．]", column, maxsplit=1)[-1].strip()))
            else:
                layout.others.append(column)
        return layout

    def _add_chinese(self, layout: Layout, present: set[str], place: Place) -> dict[str, str]:
        """Such a column also stays under its own name, for the templates and plugins that use that."""
        by_field: dict[str, list[str]] = {}
        for column in layout.others:
            if (name := chinese_field(column)) and name not in self._source.fields:
                if header_key(column) not in self._taken:
                    by_field.setdefault(name, []).append(column)
        read_as: dict[str, str] = {}
        for name, columns in by_field.items():
            if name not in self._readers:
                self._problems.warn("no-user-model", place)
            elif name in WORD_LISTS:
                layout.joined += [(column, name) for column in columns]
                read_as |= dict.fromkeys(columns, name)
            elif name not in present:
                first, *others = list(filter(is_plain_chinese, columns)) or columns
                if others:
                    raise refuse("repeated-column.meaning", place, first=first, second=others[0], name=name)
                layout.ours.append((first, name, self._readers[name], None))
                read_as[first] = name
        return read_as

    def _user_of(self, key: str) -> str | None:
        """What else in the suite names this column."""
        if key == header_key(self._source.conversation or ""):
            return "conversation"
        if isinstance(where := self._source.where, dict) and key in map(header_key, where):
            return "where"
        return "template" if key in self._in_use else None
