"""Cuts a suite's files of samples into parts."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple
from zlib import crc32

from evalsuite import limits
from evalsuite.documents.files import open_binary
from evalsuite.problems import SuiteError
from evalsuite.samples.formats import files_of, line_format, name_of
from evalsuite.samples.source import Part, Source

LARGEST_PART = 2_000_000
_LARGEST_WHOLE_FILE = 4 * LARGEST_PART


class InputFile(NamedTuple):
    source: int
    """Its place among the suite's."""
    path: Path
    name: str
    size: int
    line_format: tuple[str, str] | None

    def parts(self, size: int) -> Iterator[Part]:
        """A log that is growing ends with the part that reaches its measured size."""
        with open_binary(self.path) as file:
            if not (self.line_format and self.size):
                yield Part(self.path, self.name, 0, self.size, crc32(file.read(self.size)))
                return
            start, line = 0, 1
            while start < self.size and (content := _records(file, size, self.line_format[0] != "jsonl")):
                end = start + len(content)
                # As Python reads text, where a carriage return alone ends a line too.
                breaks = content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
                lines, is_last = range(line, line + breaks + (not content.endswith(b"\n"))), end >= self.size
                yield Part(self.path, self.name, start, end, crc32(content), *self.line_format, lines, is_last)
                start, line = end, line + breaks


def _records(file: IO[bytes], size: int, has_quoted_lines: bool) -> bytes:
    """About so many bytes, up to the end of a record."""
    pieces = [file.read(size), file.readline(limits.RECORD_BYTES + 1)]
    quotes = sum(piece.count(b'"') for piece in pieces) if has_quoted_lines else 0
    more = 0
    while quotes % 2 and more < LARGEST_PART and (line := file.readline(limits.RECORD_BYTES + 1)):
        pieces.append(line)
        quotes, more = quotes + line.count(b'"'), more + len(line)
    return b"".join(pieces)


def input_files(sources: list[Source]) -> list[InputFile] | None:
    """None unless each can be cut, or is small enough to be a part. One process then reads them, or says why not."""
    if any(source.inline or source.sheets is not None for source in sources):
        return None
    try:
        files = [
            InputFile(number, path.absolute(), name_of(source, path), path.stat().st_size, line_format(source, path))
            for number, source in enumerate(sources)
            for path in files_of(source)
        ]
    except (SuiteError, OSError, UnicodeError):
        return None
    return files if all(file.line_format or file.size <= _LARGEST_WHOLE_FILE for file in files) else None
