"""Writing spreadsheets in which users' text stays text."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evalsuite.i18n import say
from evalsuite.problems import refuse
from evalsuite.text.structures import is_number
from evalsuite.values.quoting import as_text, header_key, printable, shorten

_LONGEST_CELL = 32_767  # Excel's limit
_FORMULA_CELL = re.compile(rb"<(?:\w+:)?f[ />]")
_UNKEPT_PART = re.compile(r"xl/(?:media|charts|drawings/drawing|threadedComments|slicer|ctrlProps|embeddings|richData)")
_FORMULA = re.compile(r"\s*[=+\-@]")


def _csv_cell(value: Any) -> Any:
    if value is None or is_number(value):
        return value
    text = printable(as_text(value))
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that our CSV files put before text that would run as a formula."""
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell


def _csv_text(rows: Iterable[list[Any]], delimiter: str = ",", line_end: str = "\r\n") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=line_end).writerows(
        [_csv_cell(value) for value in row] for row in rows
    )
    return buffer.getvalue()


def _workbook_cells(sheet: Any, row: list[Any]) -> list[Any]:
    from openpyxl.cell import WriteOnlyCell

    def text_cell(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, shorten(printable(as_text(value)), _LONGEST_CELL))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    return [value if value is None or is_number(value) else text_cell(value) for value in row]


def _saved(book: Any) -> bytes:
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def write_sheet(suffix: str, header: list[str], rows: Iterable[list[Any]]) -> bytes:
    if suffix.lower() != ".xlsx":
        # Without the mark, Excel reads Chinese as nonsense.
        return (_csv_text([header]) + _csv_text(rows)).encode("utf-8-sig")
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("evalsuite")
    sheet.freeze_panes = "A2"
    for column in range(1, len(header) + 1):
        sheet.column_dimensions[get_column_letter(column)].width = 28
    sheet.append(_workbook_cells(sheet, header))
    for row in rows:
        sheet.append(_workbook_cells(sheet, row))
    return _saved(book)


def with_rows_added(path: Path, rows: list[dict[str, Any]]) -> bytes:
    """The content of a sheet that a person may have edited, with more rows under its own columns."""

    def arranged(header: list[Any]) -> list[list[Any]]:
        names = [header_key(str(name)) for name in header]
        if not all(name in names for row in rows for name in ("input", "turns") if name in row):
            raise refuse("no-input-column", path=path)
        return [[row.get(name) for name in names] for row in rows]

    if path.suffix.lower() == ".xlsx":
        from openpyxl import load_workbook

        _refuse_what_saving_loses(path)
        sheet = (book := load_workbook(path, rich_text=True)).worksheets[0]
        for row in arranged([cell.value for cell in sheet[1]]):
            sheet.append(_workbook_cells(sheet, row))
        return _saved(book)
    before = path.read_bytes()
    encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(before[:2], "utf-8")
    text = before.decode(encoding).removeprefix("\ufeff")
    delimiter = max(",;\t|", key=text.partition("\n")[0].count)
    line_end = "\n" if "\n" in text and "\r\n" not in text else "\r\n"
    added = _csv_text(arranged(next(csv.reader(io.StringIO(text), delimiter=delimiter), [])), delimiter, line_end)
    return before + (("" if text.endswith("\n") else line_end) + added).encode(encoding, "replace")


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
