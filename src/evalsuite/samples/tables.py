"""Rows from CSV and TSV, and what every table shares: finding the header and naming the cells."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from evalsuite import limits
from evalsuite.documents.typing_slips import too_deep
from evalsuite.i18n import say
from evalsuite.problems import Place, Problem, SuiteError, caution, mistake, refuse
from evalsuite.samples.json_rows import too_long
from evalsuite.samples.source import FileOrigin, Rows, Spread, Uncalculated
from evalsuite.values.jsonio import nests_too_deeply
from evalsuite.values.quoting import header_key, quote

Cells = tuple[list[str] | Problem, int, Any]
HEADER_SEARCH_ROWS = 30


def header_strength(cells: list[str], known: set[str]) -> tuple[int, int]:
    """How much a row looks like the header: the names that we know in it, then its width up to two."""
    names = [header_key(cell[:200]) for cell in cells if cell.strip()]
    return sum(name in known for name in names), min(len(names), 2)


def table_rows(table: Iterator[Cells], known: set[str], origin: FileOrigin, live: bool = False) -> Rows:
    """A `live` table cannot be read ahead, so its first row is the header."""
    filled = (row for row in table if isinstance(row[0], Problem) or any(map(str.strip, row[0])))
    head = list(islice(filled, 1 if live else HEADER_SEARCH_ROWS))
    candidates = {index: row[0] for index, row in enumerate(head) if isinstance(row[0], list)}
    if not candidates:
        yield from ((cells, line, raw) for cells, line, raw in head if isinstance(cells, Problem))
        return
    start = max(candidates, key=lambda index: header_strength(candidates[index], known))
    # A data row may happen to hold our names. An earlier row that has one too, and is as wide, is the header.
    widths = {index: sum(map(bool, cells)) for index, cells in candidates.items()}
    start = next(
        (i for i in candidates if widths[i] >= widths[start] and header_strength(candidates[i], known)[0]), start
    )
    if formula := next((cell for cell in candidates[start] if isinstance(cell, Uncalculated)), None):
        raise SuiteError(formula.problem())
    header = [cell.strip() for cell in candidates[start]]
    keys = [header_key(name) for name in header]
    if twice := next((name for name, key in zip(header, keys, strict=True) if key and keys.count(key) > 1), None):
        raise refuse("repeated-column", origin.place(*head[start][1:]), name=twice)
    origin.header, origin.header_place = header, origin.place(*head[start][1:])
    origin.has_semicolons = isinstance(head[start][2], str) and ";" in head[start][2]
    unnamed = _UnnamedColumns(header, head[start][1], origin)
    while not header[-1]:
        header = header[:-1]
    width = len(header)
    for cells, line, raw in chain(head[start + 1 :], filled):
        if isinstance(cells, Problem):
            yield cells, line, raw
        elif len(cells) > width and isinstance(raw, str) and any(map(str.strip, cells[len(keys) :])):
            yield mistake("too-many-cells", cells=len(cells), width=width), line, raw
        elif max(map(len, cells)) > limits.NESTING and any(map(nests_too_deeply, cells)):
            yield too_deep(), line, raw
        elif cells[0].strip() != header[0] or [cell.strip() for cell in cells[:width]] != header:
            values: dict[str, Any] = dict(zip(header, cells, strict=False))
            if values.pop("", None) is not None or len(cells) > width:
                unnamed.read(cells, line, raw, values)
            yield values, line, raw


class _UnnamedColumns:
    """Cells under a merged header join that column where it holds a list. Any others draw a warning."""

    def __init__(self, header: list[str], line: int, origin: FileOrigin) -> None:
        self._header, self._line, self._origin = header, line, origin
        self._reported: set[int] = set()

    def read(self, cells: list[str], line: int, raw: Any, values: dict[str, Any]) -> None:
        header, origin = self._header, self._origin
        for index, cell in enumerate(cells):
            if (index < len(header) and header[index]) or not cell.strip():
                continue
            owner = (
                header[origin.merged_across[self._line, index]] if (self._line, index) in origin.merged_across else ""
            )
            if header_key(owner) in origin.list_columns:
                earlier = values[owner]
                values[owner] = Spread([*earlier, cell] if isinstance(earlier, Spread) else [earlier, cell])
            # pandas numbers its rows in a first column with no name.
            elif index not in self._reported and not (index == 0 and cell.isdecimal()):
                self._reported.add(index)
                key = "unnamed-column.merged" if owner else "unnamed-column"
                place = origin.place_of_cell(line, raw, index)
                origin.doubts.append(
                    caution(key, place, say("unnamed-column.fix"), instance=quote(cell, 60), owner=owner)
                )


def csv_cells(lines: Iterable[str], known: set[str], usual: str, name: str = "", live: bool = False) -> Iterator[Cells]:
    csv.field_size_limit(2 * limits.RECORD_BYTES)  # our own limit on the whole record comes first
    lines = iter(lines)
    head = list(islice(lines, 1 if live else HEADER_SEARCH_ROWS))
    if any("\0" in line for line in head):
        raise UnicodeError

    def fit(delimiter: str) -> tuple[tuple[int, int], int]:
        rows = list(csv.reader(head, delimiter=delimiter, skipinitialspace=True)) or [[]]
        best = max(rows, key=lambda cells: header_strength(cells, known))
        names, width = header_strength(best, known)
        # One known name alone on its line is a one-column file, whatever its other lines contain.
        return (names, width if names else 0), sum(len(cells) == len(best) for cells in rows) * (len(best) > 1)

    delimiter = max((usual, ",", ";", "\t", "|"), key=fit)
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        size = 0
        for line in chain(head, lines):
            size = size * bool(taken) + (len(line) if line.isascii() else len(line.encode(errors="replace")))
            if size > limits.RECORD_BYTES:
                raise too_long(Place(name, reader.line_num + 1 - len(taken)), say("record-too-long.open-quote"))
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        cells: list[str] | Problem
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = mistake("unclosed-quote.row")
        yield cells, line, taken[0]
        taken.clear()
