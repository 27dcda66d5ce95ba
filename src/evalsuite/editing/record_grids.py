"""YAML and JSON lines as a grid, with a column for each key."""

import re
from pathlib import Path
from typing import Any

import msgspec

from evalsuite import limits
from evalsuite.editing.grids import Grid, GridChange
from evalsuite.editing.text_files import line_end_of, lines_of
from evalsuite.editing.typed import text_of, typed_over
from evalsuite.editing.yaml_edits import content_of, rewritten
from evalsuite.problems import BadValue, refuse
from evalsuite.samples.fields import WORD_LISTS
from evalsuite.samples.json_rows import jsonl_rows
from evalsuite.text.lists import split_list
from evalsuite.text.structures import structure_or_text
from evalsuite.values.jsonio import dumps
from evalsuite.values.quoting import header_key

Record = dict[str, Any]
_TEXTS = ("input", "output", "rubric", "description")


def _cell(key: str, value: Any) -> str:
    if isinstance(value, list) and value and header_key(key) in WORD_LISTS:
        if split_list(listed := "; ".join(words := list(map(text_of, value)))) == words:
            return listed
    return text_of(value)


def _value(key: str, old: Any, text: str) -> Any:
    is_listed = header_key(key) in WORD_LISTS and not isinstance(old, str)
    # Half of a JSON list would be read as words that no answer has, and a check on those could never fail.
    if (is_listed or isinstance(old, dict | list)) and text.lstrip()[:1] in "[{" and "{{" not in text[:2]:
        if isinstance(structure := structure_or_text(text), str):
            raise BadValue("cannot-edit.json", name=key)
        return structure
    if is_listed:
        return split_list(text)
    is_text = header_key(key) in _TEXTS and not isinstance(old, dict | list)
    return text if is_text else typed_over(old, text, may_be_json=True)


def _grid(records: list[Record], lines: list[int]) -> Grid:
    keys = dict.fromkeys(key for record in records for key in record) or ["input"]
    columns = sorted(keys, key=lambda key: key not in ("id", "input"))
    return Grid(columns, [[_cell(key, record.get(key)) for key in columns] for record in records], lines)


def _changed(records: list[Record], change: GridChange) -> dict[int, Record | None]:
    """By row, with None for one that is removed. An empty cell is a key that is left out."""
    changed: dict[int, Record | None] = {}
    last = max((row for row, _, _ in change.cells), default=-1)
    changed |= {row: {} for row in range(len(records), min(last, limits.SHOWN_ROWS))}
    for row, cells in change.by_row():
        changed[row] = record = dict(records[row]) if row < len(records) else {}
        for key, text in ((change.columns[column], text) for column, text in cells.items()):
            if text == _cell(key, record.get(key)):
                continue
            if text:
                record[key] = _value(key, record.get(key), text)
            else:
                del record[key]
    return changed | dict.fromkeys(change.removed)


class YamlGrid:
    """A list of samples, alone or under `samples`."""

    def __init__(self, text: str, path: Path, *, is_suite: bool) -> None:
        self._text, root = text, content_of(text, path)
        self._root, self._is_wrapped = root.value, isinstance(root.value, dict)
        self._items = (root["samples"] if self._is_wrapped else root).items()
        is_a_row = is_a_sample if is_suite else lambda item: isinstance(item, dict)
        self._rows = [at for at, item in enumerate(self._items) if is_a_row(item.value)]
        self._records = [self._items[at].value for at in self._rows]
        self.grid = _grid(self._records, [self._items[at].line for at in self._rows])

    def changed(self, change: GridChange) -> str:
        items = dict(enumerate(item.value for item in self._items))
        for row, record in _changed(self._records, change).items():
            if record is None:
                del items[self._rows[row]]
            else:
                items[self._rows[row] if row < len(self._rows) else len(self._items) + row] = record
        samples = list(items.values())
        return rewritten(
            self._text, self._root, self._root | {"samples": samples or None} if self._is_wrapped else samples
        )


def is_a_sample(item: Any) -> bool:
    """Of the items under a suite's `samples`, the others name files."""
    return isinstance(item, dict) and "file" not in item


class JsonLinesGrid:
    """Lines that a run cannot read are left as they are, and are not shown."""

    def __init__(self, text: str, name: str = "") -> None:
        self._lines, self._line_end = lines_of(text), line_end_of(text)
        read = list(jsonl_rows(self._lines))
        self._records = {line - 1: record for record, line, _ in read if isinstance(record, dict)}
        if read and not self._records:  # such as one JSON list, or CSV in a .txt file, which a new line would spoil
            raise refuse("cannot-edit.shape", path=name)
        self.grid = _grid(list(self._records.values()), [at + 1 for at in self._records])

    def changed(self, change: GridChange) -> str:
        lines, rows = self._lines[:], list(self._records)
        for row, record in _changed(list(self._records.values()), change).items():
            if record is None:
                lines[rows[row]] = ""
            elif row < len(rows):
                lines[rows[row]] = _with_members(lines[rows[row]], self._records[rows[row]], record)
            else:
                ends_open = bool(lines) and lines[-1][-1:] not in "\r\n"
                lines.append(self._line_end * ends_open + _with_members("{}", {}, record) + self._line_end)
        return "".join(lines)


_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],]')


def _members(line: str) -> list[str]:
    """The text between the commas of the outermost object."""
    members, depth, start = [], 0, line.index("{") + 1
    for token in _TOKEN.finditer(line):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if (depth, token[0]) in ((1, ","), (0, "}")):
            members.append(line[start : token.start()])
            start = token.end()
    return [member for member in members if member.strip()]


def _with_members(line: str, old: Record, new: Record) -> str:
    """The other members keep their numbers' digits and their escapes."""
    written, space = dict(zip(old, _members(line), strict=True)), "" if re.match(r'\s*\{"[^"]*":\S', line) else " "

    def member(key: str) -> str:
        if key in old and old[key] is new[key]:
            return written[key]
        value = msgspec.json.format(dumps(new[key]), indent=0 if space else -1)
        return f"{space}{dumps(key).decode()}:{space}{value.decode()}"

    opening = line.removesuffix(line.partition("{")[2].lstrip(" "))
    return opening + ",".join(map(member, new)).lstrip(" ") + line[line.rindex("}") :]
