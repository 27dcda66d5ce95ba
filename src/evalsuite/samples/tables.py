"""Rows from CSV and TSV, and what every table shares: finding the header and naming the cells."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from evalsuite import limits
from evalsuite.documents.typing_slips import too_deep
from evalsuite.i18n import say
from evalsuite.problems import Place, Problem, SuiteError, caution, mistake, refuse
from evalsuite.samples.fields import WORD_LISTS
from evalsuite.samples.headers import Headers, chinese_field
from evalsuite.samples.json_rows import too_long
from evalsuite.samples.source import FileOrigin, Rows, Spread, Uncalculated
from evalsuite.values.jsonio import nests_too_deeply
from evalsuite.values.quoting import header_key, quote

Cells = tuple[list[str] | Problem, int, Any]
HEADER_SEARCH_ROWS = 30


def is_filled(row: Cells) -> bool:
    return isinstance(row[0], Problem) or any(map(str.strip, row[0]))


def table_rows(table: Iterator[Cells], headers: Headers, origin: FileOrigin, live: bool = False) -> Rows:
    """A `live` table cannot be read ahead, so its first row is the header."""
    filled = filter(is_filled, table)
    head = list(islice(filled, 1 if live else HEADER_SEARCH_ROWS))
    candidates = {index: row[0] for index, row in enumerate(head) if isinstance(row[0], list)}
    if not candidates:
        yield from ((cells, line, raw) for cells, line, raw in head if isinstance(cells, Problem))
        return
    headers = headers.for_table(candidates.values())
    origin.reads_chinese = bool(headers.reads_chinese)
    start = max(candidates, key=lambda index: headers.strength(candidates[index]))
    # A data row may happen to hold our names. An earlier row that has one too, and is as wide, is the header.
    widths = {index: sum(map(bool, cells)) for index, cells in candidates.items()}
    start = next((i for i in candidates if widths[i] >= widths[start] and headers.strength(candidates[i])[0]), start)
    if formula := next((cell for cell in candidates[start] if isinstance(cell, Uncalculated)), None):
        raise SuiteError(formula.problem())
    header = [cell.strip() for cell in candidates[start]]
    keys = [header_key(name) for name in header]
    if twice := next((name for name, key in zip(header, keys, strict=True) if key and keys.count(key) > 1), None):
        raise refuse("repeated-column", origin.place(*head[start][1:]), name=twice)
    origin.header, origin.header_place = header, origin.place(*head[start][1:])
    origin.has_semicolons = isinstance(head[start][2], str) and ";" in head[start][2]
    if origin.reads_chinese and _translates(candidates.get(start + 1, []), header, headers):
        del head[start + 1]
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
        elif cells[0].strip() == header[0] and _is_another_header(cells[:width], header, headers):
            raise refuse("second-header", origin.place(line, raw))
        elif cells[0].strip() != header[0] or [cell.strip() for cell in cells[:width]] != header:
            values: dict[str, Any] = dict(zip(header, cells, strict=False))
            if values.pop("", None) is not None or len(cells) > width:
                unnamed.read(cells, line, raw, values)
            yield values, line, raw


def _is_another_header(cells: list[str], header: list[str], headers: Headers) -> bool:
    """The rows under it would be read by the first, where a forbidden word may be a wanted one."""
    known = [(headers.meaning(cell), headers.meaning(name)) for cell, name in zip(cells, header, strict=False)]
    return sum(mine is not None for mine, _ in known) > 1 and any(mine not in (None, theirs) for mine, theirs in known)


def _translates(cells: list[str], header: list[str], headers: Headers) -> bool:
    """Many teams put the English headers under the Chinese ones."""
    pairs = [(headers.meaning(cell), headers.meaning(name)) for cell, name in zip(cells, header, strict=False)]
    return sum(mine is not None and mine == theirs for mine, theirs in pairs) > 1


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
            is_a_list = origin.reads_chinese and chinese_field(owner) in WORD_LISTS
            if is_a_list or header_key(owner) in origin.list_columns:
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


def delimiter_of(first_lines: list[str], headers: Headers, usual: str) -> str:
    if any("\0" in line for line in first_lines):
        raise UnicodeError
    csv.field_size_limit(2 * limits.RECORD_BYTES)  # our own limit on the whole record comes first

    def fit(delimiter: str) -> tuple[tuple[int, int], int]:
        rows = list(csv.reader(first_lines, delimiter=delimiter, skipinitialspace=True)) or [[]]
        best = max(rows, key=headers.strength)
        names, width = headers.strength(best)
        # One known name alone on its line is a one-column file, whatever its other lines contain.
        return (names, width if names else 0), sum(len(cells) == len(best) for cells in rows) * (len(best) > 1)

    return max((usual, ",", ";", "\t", "|"), key=fit)


def csv_cells(
    lines: Iterable[str], headers: Headers, usual: str, name: str = "", live: bool = False
) -> Iterator[Cells]:
    lines = iter(lines)
    head = list(islice(lines, 1 if live else HEADER_SEARCH_ROWS))
    yield from delimited_cells(chain(head, lines), delimiter_of(head, headers, usual), name)


def delimited_cells(lines: Iterable[str], delimiter: str, name: str = "", first_line: int = 1) -> Iterator[Cells]:
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        size = 0
        for line in lines:
            size = size * bool(taken) + (len(line) if line.isascii() else len(line.encode(errors="replace")))
            if size > limits.RECORD_BYTES:
                raise too_long(
                    Place(name, reader.line_num + first_line - len(taken)), say("record-too-long.open-quote")
                )
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + first_line
        cells: list[str] | Problem
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = mistake("unclosed-quote.row")
        yield cells, line, taken[0]
        taken.clear()
