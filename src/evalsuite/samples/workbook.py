"""Rows from an Excel workbook, with each cell as the text that its author sees."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape

from evalsuite.core import limits
from evalsuite.core.problems import Place, Problems, SuiteError, refuse, suggest
from evalsuite.core.text import header_key
from evalsuite.samples.source import FileOrigin, Malformed, Rows, Source
from evalsuite.samples.tables import HEADER_SEARCH_ROWS, Cells, header_strength, table_rows

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NOT_CALCULATED = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


@dataclass
class SheetOrigin(FileOrigin):
    has_cells: bool = True
    sheet: str = ""

    def label(self, line: int) -> str:
        return str(self.place(line, None))

    def place(self, line: int, raw: Any, column: str | None = None) -> Place:
        index = self.header.index(column) if column in self.header else 0
        return Place(self.name, line, " | ".join(raw or []), f"{self.sheet}!{get_column_letter(index + 1)}{line}")


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return str(unescape(value or "")).replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).lower()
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


def _scan(archive: zipfile.ZipFile, sheet: Any, origin: SheetOrigin) -> list[tuple[int, int, int, int]]:
    """The merged ranges. Streaming mode reads those, and formulas that were never calculated, as blanks."""
    merged, tail = set(), b""
    with archive.open(sheet._worksheet_path) as stream:
        while chunk := stream.read(1 << 20):
            if formula := _NOT_CALCULATED.search(text := tail + chunk):
                place = Place(origin.name, cell=f"{sheet.title}!{formula[1].decode()}")
                raise refuse("This formula has no stored result.", "Open the workbook and save it again.", place)
            merged.update(_MERGED.findall(text))
            tail = text[-2000:]
    return [range_boundaries(reference.decode()) for reference in merged]


def _cells(sheet: Any, merged: list[tuple[int, int, int, int]]) -> Iterator[Cells]:
    starts: dict[int, list[tuple[int, int]]] = {}
    for column, top, _, bottom in merged:
        starts.setdefault(top, []).append((column - 1, bottom))
    carried: dict[int, tuple[str, int]] = {}
    width = 0
    sheet.reset_dimensions()
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        if any(cells):
            cells += [""] * (width - len(cells))
            width = len(cells)
            for column, (text, bottom) in carried.items():
                if line <= bottom:
                    cells[column] = text
        carried |= {column: (cells[column], bottom) for column, bottom in starts.get(line, ()) if column < len(cells)}
        broken = next((cell for cell in row if cell.data_type == "e"), None)
        fault = broken and Malformed(
            f"The cell {broken.coordinate} shows the error {broken.value}.", "Fix its formula."
        )
        yield fault or cells, line, cells


def _choose_sheet(book: Any, source: Source, known: set[str], problems: Problems) -> Any:
    if source.sheet is not None:
        for sheet in book.worksheets:
            if header_key(sheet.title) == header_key(source.sheet):
                return sheet
        message = f"The workbook has no sheet called `{source.sheet}`."
        raise refuse(message, suggest(source.sheet, book.sheetnames), source.node["sheet"].place)

    def has_header(sheet: Any) -> bool:
        rows = islice(sheet.iter_rows(), HEADER_SEARCH_ROWS)
        return any(header_strength([_shown(cell) for cell in row], known)[0] for row in rows)

    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    first, *others = [sheet for sheet in visible if has_header(sheet)] or visible[:1]
    if others:
        message = f"Only the sheet `{first.title}` is read, but `{others[0].title}` has samples too."
        problems.warn(message, source.node.place, "List the file once for each sheet, with `sheet:` beside `file:`.")
    return first


def workbook_rows(path: Path, source: Source, known: set[str], origin: SheetOrigin, problems: Problems) -> Rows:
    warnings.filterwarnings("ignore", module="openpyxl")
    with path.open("rb") as stream:
        try:
            archive = zipfile.ZipFile(stream)
            if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_UNPACKED_BYTES:
                raise refuse("This workbook unpacks to more than the limit of 1 GB.", "Use CSV.", Place(origin.name))
            sheet = _choose_sheet(load_workbook(stream, read_only=True, data_only=True), source, known, problems)
            origin.sheet = sheet.title
            yield from table_rows(_cells(sheet, _scan(archive, sheet, origin)), known, origin)
        except SuiteError:
            raise
        except Exception as error:  # a damaged workbook can raise almost anything inside the library
            fix = "It may be damaged, protected by a password, or another format. Save it again as .xlsx."
            raise refuse("This file cannot be opened as an Excel workbook.", fix, Place(origin.name)) from error
