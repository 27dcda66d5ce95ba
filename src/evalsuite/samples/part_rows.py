"""The rows of one part of a file, just as they would come if the whole were read."""

import io
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from evalsuite.documents.files import open_binary
from evalsuite.problems import Problem, SuiteError
from evalsuite.samples.headers import Headers
from evalsuite.samples.json_rows import bounded_lines, jsonl_rows
from evalsuite.samples.source import FileOrigin, Part, Rows
from evalsuite.samples.tables import HEADER_SEARCH_ROWS, Cells, delimited_cells, delimiter_of, is_filled, table_rows


def content_of(part: Part) -> bytes:
    with open_binary(part.path) as file:
        file.seek(part.start)
        return file.read(part.end - part.start)


def _text_of(part: Part, errors: str) -> IO[str]:
    encoding = part.encoding.removesuffix("-sig") if part.start else part.encoding
    return io.TextIOWrapper(io.BytesIO(content_of(part)), encoding, errors)


def part_rows(part: Part, headers: Headers, origin: FileOrigin) -> Rows:
    if part.kind == "jsonl":
        yield from jsonl_rows(bounded_lines(_text_of(part, "surrogateescape"), part.name), part.lines.start)
        return
    origin.has_cells = True
    with io.TextIOWrapper(open_binary(part.path), part.encoding) as whole:
        lines = bounded_lines(whole, part.name)
        first = list(islice(lines, HEADER_SEARCH_ROWS))
        delimiter = delimiter_of(first, headers, "\t" if part.kind == "tsv" else ",")
        # The header is somewhere among these.
        head = list(islice(filter(is_filled, delimited_cells(chain(first, lines), delimiter)), HEADER_SEARCH_ROWS))
    own = (cells for cells in _whole_records(part, delimiter) if head and cells[1] > head[-1][1])
    yield from (row for row in table_rows(chain(head, own), headers, origin) if row[1] in part.lines)


def _whole_records(part: Part, delimiter: str) -> Iterator[Cells]:
    """The file was cut where its quotes were balanced. A stray one can put that place within a cell."""
    last: list[str] | Problem = []
    lines = bounded_lines(_text_of(part, "strict"), part.name)
    for cells in delimited_cells(lines, delimiter, part.name, part.lines.start):
        last = cells[0]
        yield cells
    if isinstance(last, Problem) and not part.is_last:
        raise SuiteError(last)
