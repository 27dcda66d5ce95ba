"""Finds the files of a source, and picks the reader for each."""

import atexit
import glob
import gzip
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import IO, cast

from evalsuite.documents.files import as_text_stream, missing_file, open_binary, reading, refuse_outside
from evalsuite.documents.node import Node
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.i18n import say
from evalsuite.problems import Problems, mistake, refuse, shown_path
from evalsuite.samples import traces
from evalsuite.samples.fields import WORD_LISTS
from evalsuite.samples.headers import Headers
from evalsuite.samples.json_rows import bounded_lines, json_rows, jsonl_rows
from evalsuite.samples.part_rows import part_rows
from evalsuite.samples.source import FileOrigin, Row, Rows, Source, Table
from evalsuite.samples.tables import csv_cells, table_rows
from evalsuite.values.batches import read_ahead
from evalsuite.values.quoting import header_key

STDIN = "-"
_GZIP = b"\x1f\x8b"
_FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
}
_OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers", ".et", ".xlsb", ".parquet", ".docx", ".pdf")


@cache
def _saved_stdin() -> Path:
    """Standard input as a file, because a run may read its samples twice."""
    with tempfile.NamedTemporaryFile(prefix="evalsuite-", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        shutil.copyfileobj(sys.stdin.buffer, copy)
    return Path(copy.name)


def files_of(source: Source) -> list[Path]:
    if source.part:
        return [source.part.path]
    if source.pattern == STDIN:
        return [_saved_stdin()]
    pattern = source.pattern.replace("\\", "/")
    refuse_outside(path := source.folder / Path(pattern).expanduser(), asked_at := source.node["file"].place)
    if path.is_file():
        return [path]
    if not glob.has_magic(pattern):
        raise missing_file(path, asked_at)
    matches = [source.folder / name for name in sorted(glob.glob(pattern, root_dir=source.folder, recursive=True))]
    # Excel keeps a ~$ file beside each open workbook.
    if not (matches := [match for match in matches if match.is_file() and not match.name.startswith("~$")]):
        raise refuse("missing-file.pattern", asked_at, pattern=source.pattern)
    return matches


def format_of(path: Path) -> str | None:
    return next((_FORMATS[s.lower()] for s in reversed(path.suffixes) if s.lower() in _FORMATS), None)


def _list_columns(source: Source) -> frozenset[str]:
    columns = (source.fields.get(name, name) for name in WORD_LISTS)
    return frozenset(header_key(column) for column in columns if isinstance(column, str))


def node_rows(nodes: list[Node]) -> Rows:
    for node in nodes:
        yield node.value if isinstance(node.value, dict) else mistake("not-a-sample"), node.line, node


def name_of(source: Source, path: Path) -> str:
    return source.part.name if source.part else "stdin" if source.pattern == STDIN else shown_path(path)


def open_tables(source: Source, path: Path, headers: Headers, problems: Problems) -> Iterator[Table]:
    """Each table's rows must be read before the next table is asked for."""
    name, kind = name_of(source, path), format_of(path)
    if path.suffix.lower() in _OTHER_SPREADSHEETS:
        raise refuse("unsupported-file", source.node["file"].place, suffix=path.suffix)
    if kind == "xlsx":
        from evalsuite.samples.workbook import SheetOrigin, workbook_tables

        blank = SheetOrigin(name, separator=source.separator, list_columns=_list_columns(source))
        with reading(path, source.node["file"].place):
            yield from workbook_tables(path, source, headers, blank, problems)
    elif kind == "yaml":
        root = load_yaml(path, problems, source.node["file"].place, source.encoding)
        origin = FileOrigin(name, separator=source.separator, reads_chinese=source.is_chinese)
        yield Table(origin, node_rows((root if root["samples"].value is None else root["samples"]).items()))
    else:
        lists = _list_columns(source)
        origin = FileOrigin(name, separator=source.separator, list_columns=lists, reads_chinese=source.is_chinese)
        if source.part and source.part.kind:
            rows = part_rows(source.part, headers, origin)
        else:
            rows = _text_rows(source, path, kind, headers, origin)
        yield Table(origin, read_ahead(_guarded(rows, path, source, name)))


def _guarded(rows: Rows, path: Path, source: Source, name: str) -> Rows:
    with reading(Path(name) if source.pattern == STDIN else path, source.node["file"].place):
        try:
            yield from rows
        except zlib.error as error:
            raise OSError(say("cannot-read.compressed")) from error


def _text_rows(source: Source, path: Path, kind: str | None, headers: Headers, origin: FileOrigin) -> Rows:
    with open_binary(path) as stored:
        binary = cast(IO[bytes], gzip.GzipFile(fileobj=stored)) if stored.peek(2)[:2] == _GZIP else stored
        stream = as_text_stream(binary, source.encoding)
        if kind in (None, "json", "jsonl"):
            stream.reconfigure(errors="surrogateescape")  # type: ignore[attr-defined]
            kind = _by_content(stream.read(1 << 16), kind)
            stream.seek(0)
            if kind != "jsonl":
                stream.reconfigure(errors="strict")  # type: ignore[attr-defined]
        if kind in ("csv", "tsv"):
            origin.has_cells = True
            cells = csv_cells(bounded_lines(stream, origin.name), headers, "\t" if kind == "tsv" else ",", origin.name)
            yield from table_rows(cells, headers, origin)
        else:
            lines = bounded_lines(stream, origin.name)
            rows = json_rows(stream, origin.name) if kind == "json" else jsonl_rows(lines)
            head, is_export = _starts_an_export(rows, source)
            yield from traces.trace_rows(chain(head, rows)) if is_export else chain(head, rows)


def line_format(source: Source, path: Path) -> tuple[str, str] | None:
    """The kind and encoding of a file that can be cut between any two of its records."""
    kind = format_of(path)
    if source.conversation or kind in ("xlsx", "yaml") or path.suffix.lower() in _OTHER_SPREADSHEETS:
        return None
    with open_binary(path) as stored:
        stream = as_text_stream(stored, source.encoding, "surrogateescape")
        encoding = stream.encoding  # type: ignore[attr-defined]
        if stored.peek(2)[:2] == _GZIP or not '\n"'.encode(encoding).endswith(b'\n"'):
            return None
        if kind not in ("csv", "tsv"):
            kind = _by_content(stream.read(1 << 16), kind)
            stream.seek(0)
        rows = jsonl_rows(bounded_lines(stream, path.name))
        return None if kind == "json" or (kind == "jsonl" and _starts_an_export(rows, source)[1]) else (kind, encoding)


def _by_content(start: str, named: str | None) -> str:
    """Logs are called .log, .json or nothing at all, whichever form of JSON they hold."""
    if "\0" in start[:100]:
        raise UnicodeError
    lines = [line for line in map(str.strip, start.split("\n")[:50]) if line and line[0] != "#"]
    if not lines:
        return "jsonl"
    if lines[0] == "{" or lines[0][:2] in ("[", "[{", "[]", "[ "):
        return "json"
    if len(lines) > 1 and any(line[0] == "{" and line[-1] == "}" for line in lines[: 1 if named else 2]):
        return "jsonl"
    return named or ("jsonl" if lines[0][0] == "{" else "csv")


def _starts_an_export(rows: Rows, source: Source) -> tuple[list[Row], bool]:
    """Whether these are traces, with the rows that it took to tell."""
    head = []
    for row in rows:
        head.append(row)
        if isinstance(row[0], dict):
            break
    is_mapped = not source.fields.keys().isdisjoint(("input", "output", "messages"))
    return head, bool(head) and traces.is_export(head[-1][0], is_mapped)
