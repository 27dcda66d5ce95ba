"""The new lines of logs that grow, rotate and get truncated."""

import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from evalsuite import limits
from evalsuite.problems import SuiteError, shown_path
from evalsuite.samples.formats import STDIN, files_of, format_of
from evalsuite.samples.headers import Headers
from evalsuite.samples.json_rows import jsonl_rows
from evalsuite.samples.source import FileOrigin, Rows, Source
from evalsuite.samples.tables import csv_cells, table_rows

_CHUNK = 1 << 20
_OPENING = 256


@dataclass
class _Log:
    origin: FileOrigin
    file: IO[bytes] | None = None
    opening: bytes = b""
    unfinished: bytes = b""
    lines_read: int = 0
    header: list[str] = field(default_factory=list)

    def read(self) -> bytes:
        assert self.file
        position = self.file.tell()
        self.file.seek(0)
        opening = self.file.read(_OPENING)
        # Truncated in place, and perhaps already longer than it was.
        if os.fstat(self.file.fileno()).st_size < position or not opening.startswith(self.opening):
            position, self.unfinished, self.lines_read, self.header = 0, b"", 0, []
        self.opening = opening
        self.file.seek(position)
        return self.file.read(_CHUNK)

    def rows(self, chunk: bytes, headers: Headers, encoding: str | None) -> Rows:
        *whole, self.unfinished = (self.unfinished + chunk).split(b"\n")
        if len(self.unfinished) > limits.RECORD_BYTES:
            whole, self.unfinished = [*whole, self.unfinished[:100]], b""
        lines = [line.decode(encoding or "utf-8", "replace") + "\n" for line in whole]
        first, self.lines_read = self.lines_read + 1, self.lines_read + len(lines)
        if not self.origin.has_cells:
            return jsonl_rows(lines, first)
        earlier = self.header
        self.header = earlier or [line.lstrip("\ufeff") for line in lines[:1]]
        cells = csv_cells([*self.header, *lines[not earlier :]], headers, ",", live=True)
        rows = table_rows(cells, headers, self.origin, live=True)
        return ((values, line + first - 1 - len(earlier), raw) for values, line, raw in rows)


class Tail:
    def __init__(self, source: Source, headers: Headers) -> None:
        self.source, self._headers = source, headers
        self._logs: dict[tuple[int, int], _Log] = {}
        self._piped: queue.Queue[bytes] = queue.Queue(64)
        self._stdin = _Log(FileOrigin("stdin", separator=source.separator))
        if source.pattern == STDIN:
            threading.Thread(target=self._read_stdin, daemon=True).start()

    def _read_stdin(self) -> None:
        while chunk := os.read(sys.stdin.fileno(), _CHUNK):
            self._piped.put(chunk)

    def _paths(self) -> list[Path]:
        try:
            return [path for path in files_of(self.source) if path.suffix != ".gz"]
        except SuiteError:  # between a rotation's two steps there is no file
            return []

    def news(self) -> Iterator[tuple[FileOrigin, Rows]]:
        """What has been written since the last call, in pieces of bounded size."""
        if self.source.pattern == STDIN:
            for _ in range(self._piped.qsize()):
                yield self._stdin.origin, self._stdin.rows(self._piped.get(), self._headers, self.source.encoding)
            return
        present = set()
        for path in self._paths():
            with suppress(OSError):
                # Known by inode, so a renamed file is not read twice, and is read to its end before it is let go.
                present.add(key := ((status := path.stat()).st_dev, status.st_ino))
                if key not in self._logs:
                    has_cells = format_of(path) in ("csv", "tsv")
                    origin = FileOrigin(shown_path(path), has_cells, separator=self.source.separator)
                    self._logs[key] = _Log(origin, path.open("rb"))
        for key, log in list(self._logs.items()):
            grew = False
            while chunk := log.read():
                grew = True
                yield log.origin, log.rows(chunk, self._headers, self.source.encoding)
            if key not in present and not grew and log.file:
                log.file.close()
                del self._logs[key]
