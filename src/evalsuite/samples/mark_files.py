"""Reads people's marks and labels from a sheet that they have filled in."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalsuite.documents.sheets import unguarded
from evalsuite.i18n import say_in
from evalsuite.problems import BadValue, Place, Problem, Problems, SuiteError
from evalsuite.records.marks import Mark, in_a_cell
from evalsuite.samples.formats import open_tables
from evalsuite.samples.headers import Headers
from evalsuite.samples.source import FileOrigin, Source
from evalsuite.text.looks import comparable
from evalsuite.values import kinds
from evalsuite.values.quoting import as_text, first_few, header_key, is_blank, quote

COLUMNS = ("id", "check", "verdict", "output", "reviewer", "note")
"""Those of a reviews file."""
_VERDICTS = dict.fromkeys(("pass", "passed", "1", "y", "ok", "good", "correct", "✓", "✔", "√", "✅"), True)
_VERDICTS |= dict.fromkeys(("通过", "对", "正确", "合格"), True)
_VERDICTS |= dict.fromkeys(("fail", "failed", "0", "n", "bad", "incorrect", "wrong", "✗", "✘", "×", "❌"), False)
_VERDICTS |= dict.fromkeys(("不通过", "未通过", "失败", "错", "错误", "不合格"), False)


def column_names() -> dict[str, str]:
    """Each column by its header in any language."""
    names = (*COLUMNS, "label", "trial")
    return {header_key(say_in(language, f"header.{name}")): name for name in names for language in ("zh", "en")}


def _verdict(word: Any) -> bool:
    known = _VERDICTS.get(comparable(as_text(word).strip(" \t\n.。\u3000\ufe0f")))
    return kinds.read_boolean(word) if known is None else known


def _text(value: Any) -> str:
    return "" if value is None else unguarded(str(as_text(value))).strip()


def _rows(path: Path, flag: str, problems: Problems) -> Iterator[tuple[FileOrigin, dict[str, Any], Place]]:
    """With the place of each row's verdict."""
    names, source = column_names(), replace(Source.from_flag(flag, path), sheets=[])
    for origin, rows in open_tables(source, path, Headers(frozenset(names), reads_chinese=False), problems):
        for values, line, raw in rows or ():
            if isinstance(values, Problem):
                problems.extend([values.at(origin.place(line, raw))])
                continue
            ours = {names[key]: column for column in values if (key := header_key(column)) in names}
            place = origin.place(line, raw, ours.get("label") or ours.get("verdict"))
            row = dict.fromkeys(names[key] for key in map(header_key, origin.header) if key in names)
            yield origin, row | {name: values[column] for name, column in ours.items()}, place


def headers_in(path: Path) -> list[list[str]]:
    """Those of each sheet, and none for a file that is no table."""
    source, found = Source.from_flag("--out", path), []
    with suppress(SuiteError):
        for origin, rows in open_tables(source, path, Headers(frozenset(column_names())), Problems()):
            next(rows or iter(()), None)
            found.append(origin.header)
    return found


def read_marks(path: Path, flag: str, problems: Problems, takes_labels: bool = False) -> list[Mark]:
    """A `verdict` is about one check and one `output`. A `label` is about its sample's answer in the run at hand."""
    marks, has_column, first = [], False, None
    for origin, row, place in _rows(path, flag, problems):
        is_label, first = takes_labels and "label" in row, first or origin
        has_column |= "id" in row and (is_label or "verdict" in row)
        if is_blank(word := row.get("label" if is_label else "verdict")) or "id" not in row:
            continue
        try:
            passed = _verdict(word)
        except BadValue:
            problems.add("bad-label", place, word=quote(word))
            continue
        if not (name := _text(row["id"])) and not is_label:
            problems.add("mark-without-id", place)
        try:
            trial = None if is_blank(row.get("trial")) else kinds.read_integer(row["trial"])
        except BadValue as error:
            problems.add_bad_value(error, place)
            continue
        output = None if is_label or "output" not in row else in_a_cell(_text(row["output"]))
        check = "" if is_label else _text(row.get("check"))
        marks.append(
            Mark(name, check, passed, output, _text(row.get("reviewer")), _text(row.get("note")), trial, place)
        )
    if first and not has_column:
        key = "not-marks.labels" if takes_labels else "not-marks"
        problems.add(key, first.header_place or Place(first.name), columns=first_few(first.header or ["?"], 20))
    return marks
