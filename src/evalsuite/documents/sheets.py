"""Writing spreadsheets in which users' text stays text."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from evalsuite.i18n import say
from evalsuite.problems import refuse
from evalsuite.text.structures import is_number
from evalsuite.values.batches import batches
from evalsuite.values.quoting import as_text, printable, shorten

_LONGEST_CELL = 32_767  # Excel's limit
_FORMULA_CELL = re.compile(rb"<(?:\w+:)?f[ />]")
_UNKEPT_PART = re.compile(r"xl/(?:media|charts|drawings/drawing|threadedComments|slicer|ctrlProps|embeddings|richData)")
_FORMULA = re.compile(r"\s*[=+\-@]")


def _csv_cell(value: Any) -> Any:
    if value is None or is_number(value):
        return value
    return guarded(printable(as_text(value)))


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that our CSV files put before text that would run as a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def _csv_text(rows: Iterable[list[Any]], delimiter: str = ",", line_end: str = "\r\n") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=line_end).writerows(
        [_csv_cell(value) for value in row] for row in rows
    )
    return buffer.getvalue()


def csv_pieces(header: list[str], rows: Iterable[list[Any]]) -> Iterator[bytes]:
    # Without the mark, Excel reads Chinese as nonsense.
    yield _csv_text([header]).encode("utf-8-sig")
    yield from (_csv_text(some).encode() for some in batches(rows))


def _put(cell: Any, value: Any) -> Any:
    if value is None or is_number(value):
        cell.value = value
    else:
        cell.value = shorten(printable(as_text(value)), _LONGEST_CELL)
        cell.data_type, cell.number_format = "s", "@"
    return cell


def _saved(book: Any) -> bytes:
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def write_sheet(
    suffix: str, header: list[str], rows: Iterable[list[Any]], choices: dict[str, list[str]] | None = None
) -> bytes:
    """A workbook with `choices` is one to fill in: those columns offer them, and long texts can be read whole."""
    if suffix.lower() != ".xlsx":
        return b"".join(csv_pieces(header, rows))
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    sheet = book.create_sheet("evalsuite")
    sheet.freeze_panes = "A2"
    for column, name in enumerate(header, 1):
        sheet.column_dimensions[letter := get_column_letter(column)].width = 28
        if offered := (choices or {}).get(name):
            listed, cells = f'"{",".join(offered)}"', f"{letter}2:{letter}1048576"
            sheet.data_validations.append(DataValidation("list", listed, allow_blank=True, sqref=cells))
    wrapped = Alignment(wrap_text=True, vertical="top")
    for row in chain([header], rows):
        cells_of_row = [None if value is None else _put(WriteOnlyCell(sheet), value) for value in row]
        for cell in filter(None, cells_of_row) if choices else ():
            cell.alignment = wrapped
        sheet.append(cells_of_row)
    return _saved(book)


def with_rows_added(path: Path, rows: dict[str, list[list[Any]]], header_line: str) -> bytes:
    """The content of a file that a person may have edited, with more rows under each of these sheets.

    A CSV file has one sheet, with no name, and its `header_line` shows what stands between its cells.
    """
    if path.suffix.lower() == ".xlsx":
        from openpyxl import load_workbook

        _refuse_what_saving_loses(path)
        book = load_workbook(path, rich_text=True)
        for title, added in rows.items():
            _add_to_sheet(book[title], added)
        return _saved(book)
    before = path.read_bytes()
    encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(before[:2], "utf-8")
    text = before.decode(encoding)
    line_end = "\n" if "\n" in text and "\r\n" not in text else "\r\n"
    more = _csv_text(rows[""], max(",;\t|", key=header_line.count), line_end)
    return before + (("" if text.endswith("\n") else line_end) + more).encode(encoding, "replace")


def _add_to_sheet(sheet: Any, rows: list[list[Any]]) -> None:
    """Right under the last row that has a value, though borders and colours may go on far below it."""
    filled = (cell.row for row in sheet.iter_rows() for cell in row if cell.value is not None)
    last = max([0, *filled, *(merged.max_row for merged in sheet.merged_cells.ranges)])
    for line, row in enumerate(rows, last + 1):
        for column, value in enumerate(row, 1):
            if value is not None:
                _put(sheet.cell(line, column), value)
    for table in (table for table in sheet.tables.values() if re.search(rf"[A-Z]{last}$", table.ref)):
        if not table.totalsRowCount:
            table.ref = table.ref.removesuffix(str(last)) + str(last + len(rows))
            if table.autoFilter:
                table.autoFilter.ref = table.ref


def _refuse_what_saving_loses(path: Path) -> None:
    """openpyxl cannot keep a formula's stored result, nor the parts of a workbook that it does not know."""
    import zipfile

    with zipfile.ZipFile(path) as archive:
        sheets = [archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        has_formulas = any(map(_FORMULA_CELL.search, sheets))
        has_more = any(map(_UNKEPT_PART.match, archive.namelist())) or any(b"<x14:" in sheet for sheet in sheets)
    if has_formulas or has_more:
        other = path.with_stem(f"{path.stem}-new")
        lost = say("would-lose.formulas") if has_formulas else say("would-lose.extras")
        raise refuse("would-lose", path=path, lost=lost, other=other)
