"""CSV and TSV as a grid. A cell that is not edited keeps its quotes and its padding."""

import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from evalsuite.documents.files import explaining_failures
from evalsuite.documents.sheets import guarded
from evalsuite.editing.grids import Grid, GridChange
from evalsuite.editing.text_files import line_end_of, lines_of
from evalsuite.problems import Place, Problem, SuiteError
from evalsuite.samples.headers import Headers
from evalsuite.samples.source import FileOrigin
from evalsuite.samples.tables import HEADER_SEARCH_ROWS, csv_cells, delimiter_of, table_rows
from evalsuite.text.numbers import whole_number


class CsvGrid:
    def __init__(self, text: str, name: str, usual_delimiter: str, headers: Headers) -> None:
        lines = lines_of(text)
        with explaining_failures(Path(name)):
            records = list(csv_cells(lines, headers, usual_delimiter, name))
        self._delimiter = delimiter_of(lines[:HEADER_SEARCH_ROWS], headers, usual_delimiter)
        self._line_end = line_end_of(text)
        self._cell = re.compile(rf' *"(?:[^"]|"")*"|[^{re.escape(self._delimiter)}]*')
        starts = [*(line for _, line, _ in records), len(lines) + 1]
        self._records = ["".join(lines[start - 1 : end - 1]) for start, end in pairwise(starts)]
        cells_of: list[list[str]] = []
        for cells, line, raw in records:
            if isinstance(cells, Problem):
                raise SuiteError(cells.at(Place(name, line, raw)))
            cells_of.append(cells)
        origin = FileOrigin(name)
        with suppress(SuiteError):  # `validate` reports it, and the grid is where it can be mended
            next(table_rows(iter(records), headers, origin), None)
        self._header = starts.index(origin.header_place.line) if origin.header_place else 0
        self._rows = [at for at in range(self._header + 1, len(records)) if cells_of[at]]
        header = cells_of[self._header] if records else []
        width = max([len(header), *(len(cells_of[at]) for at in self._rows)])
        self.grid = Grid(
            [name.strip() for name in header] + [""] * (width - len(header)),
            [cells_of[at] for at in self._rows],
            [starts[at] for at in self._rows],
        )

    def changed(self, change: GridChange) -> str:
        records, rows, old = self._records[:] or [self._line_end], self._rows[:], self.grid
        lacks_last_end = records[-1][-1] not in "\r\n"
        records[-1] += self._line_end * lacks_last_end
        if added := dict(list(enumerate(change.columns))[len(old.columns) :]):
            records[self._header] = self._with_cells(records[self._header], added)
        for row, cells in change.by_row():
            while row >= len(rows):
                rows.append(len(records))
                records.append((self._delimiter * (len(change.columns) - 1) or '""') + self._line_end)
            before = dict(enumerate(old.rows[row])) if row < len(old.rows) else {}
            edited = {at: _safe(text, before.get(at, "")) for at, text in cells.items() if text != before.get(at, "")}
            records[rows[row]] = self._with_cells(records[rows[row]], edited)
        for row in change.removed:
            records[rows[row]] = ""
        text = "".join(records)
        return re.sub(r"\r?\n\Z|\r\Z", "", text) if lacks_last_end else text

    def _with_cells(self, record: str, texts: dict[int, str]) -> str:
        body = record.rstrip("\r\n")
        cells, at = [], 0
        while at <= len(body) and (cell := self._cell.match(body, at)):
            cells.append(cell[0])
            at = cell.end() + 1
        for column, text in texts.items():
            cells += [""] * (column + 1 - len(cells))
            old = cells[column].lstrip(" ")
            padding = cells[column].removesuffix(old)
            must_quote = old[:1] == '"' or text[:1] == " " or any(sign in text for sign in f'"\r\n{self._delimiter}')
            cells[column] = padding + ('"' + text.replace('"', '""') + '"' if must_quote else text)
        # An empty line would be no row at all.
        return (self._delimiter.join(cells) or '""') + record[len(body) :]


def _safe(text: str, before: str) -> str:
    """Excel must not take it for a formula. A cell that was already written without that guard is left so."""
    return text if guarded(before) != before or whole_number(text) else guarded(text)
