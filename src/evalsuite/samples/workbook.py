"""Rows from an Excel workbook, where a number or a date keeps both its value and its format."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

from evalsuite import limits
from evalsuite.problems import Place, Problems, SuiteError, mistake, refuse, shown_path
from evalsuite.samples.headers import Headers
from evalsuite.samples.sheet_choice import Glimpse, choose_sheets
from evalsuite.samples.source import FileOrigin, Rows, Source, Table, Uncalculated
from evalsuite.samples.tables import HEADER_SEARCH_ROWS, Cells, table_rows
from evalsuite.text.cells import Cell
from evalsuite.values.batches import read_ahead

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(
    rb'<(?:\w+:)?c (?=[^>]*\br="([A-Z]+\d+)")([^>]*)>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*'
    rb"(<(?:\w+:)?v ?/>|<(?:\w+:)?v>([^<]*)</(?:\w+:)?v>)?\s*</(?:\w+:)?c>"
)
_ASKS_TO_RECALCULATE = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_CHINESE_DATES = {
    31: 'yyyy"年"m"月"d"日"',
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    32: 'h"时"mm"分"',
}
"""Chinese Excel's built-in formats by their numbers. openpyxl does not know them, and gives a date's day number."""
_WIDEST_MERGE = 200
Range = tuple[int, int, int, int]


@dataclass
class SheetOrigin(FileOrigin):
    has_cells: bool = True

    def label(self, line: int) -> str:
        return str(self.place(line, None))

    def place(self, line: int, raw: Any, column: str | None = None) -> Place:
        """`column` is a header, or the field that one was read as."""
        if column not in self.header:
            column = next((header for header, name in self.read_as.items() if name == column), None)
        return self.place_of_cell(line, raw, self.header.index(column) if column in self.header else 0)

    def place_of_cell(self, line: int, raw: Any, index: int) -> Place:
        return Place(self.name, line, " | ".join(raw or []), f"{self.sheet}!{get_column_letter(index + 1)}{line}")


def _read(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return str(unescape(value or "")).replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).lower()
    if (style := _CHINESE_DATES.get(cell.style_array.numFmtId)) and isinstance(value, int | float) and 0 < value < 1e6:
        return Cell(_spelling(cell), from_excel(value, cell.parent.parent.epoch), style)
    return Cell(_spelling(cell), value, cell.number_format or "General")


def _spelling(cell: Any) -> str:
    """A number or a date as text. Ids and fingerprints are made from this, so it must not change."""
    value = cell.value
    if isinstance(value, timedelta):
        hours, seconds = divmod(round(value.total_seconds()), 3600)
        return f"{hours}:{seconds // 60:02}" + f":{seconds % 60:02}" * ("s" in cell.number_format)
    if isinstance(value, datetime) and "年" in cell.number_format and value.time() == time():
        return f"{value.year}年{value.month}月{value.day}日"
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if not isinstance(value, int | float):
        return str(value)
    style = cell.number_format or ""
    if digits := re.fullmatch(r"(0+)(?:\.(0+))?(%?)", style):
        scaled, places = value * (100 if digits[3] else 1), len(digits[2] or "")
        # A format pads (007, 1.10); where it would round, the full number is kept.
        if abs(round(scaled, places) - scaled) < 1e-9:
            return f"{scaled:0{len(digits[1])}.{places}f}{digits[3]}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"


def _scan(archive: zipfile.ZipFile, sheet: Any) -> tuple[list[Range], set[str]]:
    """The merged ranges, and the formulas that were never calculated. Streaming mode tells of neither."""
    book = next(name for name in archive.namelist() if name.endswith("workbook.xml"))
    is_unopened = _ASKS_TO_RECALCULATE.search(archive.read(book)) is not None
    merged, uncalculated, tail = set(), set(), b""
    with archive.open(sheet._worksheet_path) as stream:
        while chunk := stream.read(1 << 20):
            text = tail + chunk
            for reference, attributes, stored, result in _FORMULA.findall(text) if b"f>" in text else ():
                is_empty_text = stored and b't="str"' in attributes and not is_unopened
                # XlsxWriter stores 0 for each formula, and asks whoever opens the workbook to calculate it.
                if (not result and not is_empty_text) or (result == b"0" and is_unopened):
                    uncalculated.add(reference.decode())
            merged.update(_MERGED.findall(text))
            tail = text[-20_000:]
    return [range_boundaries(reference.decode()) for reference in merged], uncalculated


def _cells(sheet: Any, merged: list[Range], uncalculated: set[str], origin: SheetOrigin) -> Iterator[Cells]:
    origin.has_uncalculated = bool(uncalculated)
    starts: dict[int, list[tuple[int, int]]] = {}
    for left, top, right, bottom in merged:
        starts.setdefault(top, []).append((left - 1, bottom))
        for line in range(top, min(bottom, top + HEADER_SEARCH_ROWS) + 1) if right > left else ():
            origin.merged_across |= {(line, index): left - 1 for index in range(left, min(right, left + _WIDEST_MERGE))}
    carried: dict[int, tuple[str, int]] = {}
    width = 0
    sheet.reset_dimensions()
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = [_read(cell) for cell in row]
        for index in range(len(cells)) if uncalculated else ():
            if f"{get_column_letter(index + 1)}{line}" in uncalculated:
                cells[index] = formula = Uncalculated("=…")
                formula.place = origin.place_of_cell(line, cells, index)
        if any(cells):
            cells += [""] * (width - len(cells))
            width = len(cells)
            for column, (text, bottom) in carried.items():
                if line <= bottom:
                    cells[column] = text
        carried |= {column: (cells[column], bottom) for column, bottom in starts.get(line, ()) if column < len(cells)}
        broken = next((cell for cell in row if cell.data_type == "e"), None)
        fault = broken and mistake("cell-error", cell=broken.coordinate, value=broken.value)
        yield fault or cells, line, cells


@contextmanager
def _as_a_workbook(name: str) -> Iterator[None]:
    try:
        yield
    except SuiteError:
        raise
    except Exception as error:  # a damaged workbook can raise almost anything inside the library
        raise refuse("not-a-workbook", Place(name)) from error


def _glimpse(sheet: Any) -> Glimpse:
    sheet.reset_dimensions()
    rows = ([_read(cell) for cell in row] for row in islice(sheet.iter_rows(), 4 * HEADER_SEARCH_ROWS))
    filled = (cells for cells in rows if any(map(str.strip, cells)))
    return Glimpse(sheet.title, sheet.sheet_state == "visible", list(islice(filled, HEADER_SEARCH_ROWS)))


def _rows(archive: zipfile.ZipFile, sheet: Any, headers: Headers, origin: SheetOrigin) -> Rows:
    with _as_a_workbook(origin.name):
        yield from table_rows(_cells(sheet, *_scan(archive, sheet), origin), headers, origin)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[tuple[zipfile.ZipFile, list[Any]]]:
    """With its sheets."""
    warnings.filterwarnings("ignore", module="openpyxl")
    with path.open("rb") as stream:
        with _as_a_workbook(name):
            archive = zipfile.ZipFile(stream)
            if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_UNPACKED_BYTES:
                raise refuse("file-too-large.workbook", Place(name))
            sheets = load_workbook(stream, read_only=True, data_only=True).worksheets
        yield archive, sheets


def sheets_as_text(path: Path, most_rows: int) -> dict[str, list[list[str]]]:
    """Each visible sheet from its first row on, whether it has samples or not."""
    found = {}
    with _opened(path, name := shown_path(path)) as (_, sheets), _as_a_workbook(name):
        for sheet in (sheet for sheet in sheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()
            found[sheet.title] = [[str(_read(cell)) for cell in row] for row in islice(sheet.iter_rows(), most_rows)]
    return found


def workbook_tables(
    path: Path, source: Source, headers: Headers, blank: SheetOrigin, problems: Problems
) -> Iterator[Table]:
    """One for each sheet. Their origins are copies of `blank`."""
    with _opened(path, blank.name) as (archive, sheets):
        with _as_a_workbook(blank.name):
            chosen = choose_sheets(list(map(_glimpse, sheets)), source, headers, problems)
        for sheet in sheets:
            origin = deepcopy(blank)
            origin.sheet = sheet.title
            yield Table(origin, read_ahead(_rows(archive, sheet, headers, origin)) if sheet.title in chosen else None)
