"""Reading a run's folder."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise, starmap
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec

from evalsuite.documents.files import reading
from evalsuite.i18n import say
from evalsuite.problems import Place, SuiteError, mistake, refuse, shown_path
from evalsuite.records.findings import EXIT_CODES, INTERRUPTED, Findings, Verdict
from evalsuite.records.results import FORMAT, WRONG, Outline, TrialRecord
from evalsuite.records.run_head import RunHead
from evalsuite.state import secrets
from evalsuite.store.format1 import read_outline, read_summary, read_trial
from evalsuite.values.jsonio import loads

SUMMARY, RESULTS, PLAN = "run.json", "results.jsonl", "plan.json"
SHARD_BASELINE = "baseline.json"
REPORTS = {"html": "report.html", "markdown": "report.md", "junit": "junit.xml"}
"""The file of each reporter that every run's folder gets."""
RUNS = Path(".evalsuite/runs")
Key = tuple[str, int]


class GitConflict(SuiteError):
    pass


def _damaged(path: Path, asked_at: Place | None = None) -> SuiteError:
    return refuse("damaged-file", asked_at, path=shown_path(path))


def seen_from(folder: Path, path: Path) -> str:
    """How a run names another file, so that the two can be moved together. Windows cannot lead to another drive."""
    folder, path = folder.resolve(), path.resolve()
    return Path(os.path.relpath(path, folder) if folder.drive == path.drive else path).as_posix()


def read_stored(path: Path, asked_at: Place | None = None) -> dict[str, Any]:
    """A JSON file of ours. A later format's migrations start here."""
    with reading(path, asked_at):
        content = path.read_bytes()
    try:
        stored: dict[str, Any] = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"))
        number = int(stored["format"])
    except (ValueError, KeyError, TypeError):
        if any(line.startswith(b"<<<<<<< ") for line in content.splitlines()):
            raise GitConflict(mistake("git-conflict", asked_at, path=shown_path(path))) from None
        raise _damaged(path, asked_at) from None
    if number > FORMAT:
        raise refuse("newer-format", asked_at, path=shown_path(path), number=number)
    return stored


@dataclass(frozen=True, eq=False)
class Run:
    """A stored run. Users see `verdict`, `exit_code`, `folder`, `summary` and `trials()`. The rest is private."""

    folder: Path
    head: RunHead
    findings: Findings
    summary: dict[str, Any]
    """The contents of run.json."""

    @classmethod
    def open(cls, path: Path) -> "Run":
        if str(path) == "latest" and not path.exists():
            path = max(RUNS.glob(f"**/{SUMMARY}"), key=os.path.getmtime, default=path)
        folder = path.parent if path.name in (SUMMARY, RESULTS) else path
        if not (folder / SUMMARY).is_file():
            inside = sorted(found.parent for found in folder.glob(f"*/{SUMMARY}"))
            fix = say("not-a-run.name-one", example=inside[-1]) if inside else say("not-a-run.what-is")
            raise refuse("not-a-run", fix=fix, path=path)
        try:
            summary = read_stored(folder / SUMMARY)
            return cls(folder, *read_summary(summary), summary | {"warnings": summary.get("warnings", [])})
        except ValueError:
            raise _damaged(folder / SUMMARY) from None

    def __repr__(self) -> str:
        return f"<Run {self.head.suite}: {self.verdict}, in {self.folder}>"

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def verdict(self) -> Verdict:
        return self.findings.verdict

    @property
    def exit_code(self) -> int:
        """What `evalsuite run` ends with."""
        return INTERRUPTED if self.head.state == "interrupted" else EXIT_CODES[self.verdict]

    def trials(self) -> Iterator[dict[str, Any]]:
        """Each line of results.jsonl, parsed."""
        with self._parsing():
            yield from map(loads, self.lines())

    def records(self) -> Iterator[TrialRecord]:
        with self._parsing():
            yield from map(read_trial, self.lines())

    def placed_records(self, stretch: range | None = None) -> Iterator[tuple[int, TrialRecord]]:
        """Each trial, after where its line starts."""
        with self._parsing():
            for offset, line in self._placed_lines(stretch):
                yield offset, read_trial(line)

    def records_at(self, offsets: list[int]) -> dict[int, TrialRecord]:
        with self._parsing():
            return dict(zip(offsets, map(read_trial, self.lines_at(offsets)), strict=True))

    def outlined(self, stretch: range | None = None) -> Iterator[tuple[int, Outline | TrialRecord]]:
        """The same, with only the outline of a trial that did not go wrong."""
        with self._parsing():
            for offset, line in self._placed_lines(stretch):
                yield offset, read_trial(line) if (outline := read_outline(line)).status in WRONG else outline

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except ValueError:
            raise refuse("damaged-results", path=shown_path(self.folder / RESULTS)) from None

    @property
    def is_open(self) -> bool:
        """Whether its process is still at work or was killed, so that run.json lags behind the results."""
        return self.head.state == "running"

    @property
    def page(self) -> Path:
        return self.folder / REPORTS["html"]

    @property
    def order(self) -> tuple[str, float]:
        """Sorts runs by age, also those that began in one second."""
        return self.head.started, (self.folder / SUMMARY).stat().st_mtime

    def lines(self) -> Iterator[bytes]:
        """Each trial's line, once."""
        return map(itemgetter(1), self._placed_lines())

    def lines_at(self, offsets: Iterable[int]) -> Iterator[bytes]:
        return _lines_at(self.folder / RESULTS, offsets)

    def _is_intact(self) -> bool:
        with reading(path := self.folder / RESULTS):
            return not self.is_open and path.stat().st_size == self.head.results_bytes

    def stretches(self, size: int) -> list[range | None]:
        """Its results cut between lines, into about so many bytes each. None stands for all of them."""
        if not self._is_intact() or (end := self.head.results_bytes or 0) <= size:
            return [None]
        cuts = [0]
        with reading(path := self.folder / RESULTS), path.open("rb") as file:
            while cuts[-1] < end:
                cuts.append(min(end, file.seek(cuts[-1] + size) + len(file.readline())))
        return list(starmap(range, pairwise(cuts)))

    def _placed_lines(self, stretch: range | None = None) -> Iterator[tuple[int, bytes]]:
        path, offset = self.folder / RESULTS, stretch.start if stretch else 0
        if stretch or self._is_intact():
            with reading(path), path.open("rb", buffering=1 << 18) as file:
                file.seek(offset)
                for line in io.BytesIO(file.read(len(stretch))) if stretch else file:
                    yield offset, line
                    offset += len(line)
            return
        offsets = sorted(Index(self.folder).offsets.values())
        if not self.is_open and len(offsets) != self.findings.counts.trials:
            raise refuse("damaged-results.count", path=shown_path(path))
        yield from zip(offsets, self.lines_at(offsets), strict=True)


def _lines_at(path: Path, offsets: Iterable[int]) -> Iterator[bytes]:
    with reading(path), path.open("rb") as file:
        for offset in offsets:
            file.seek(offset)
            yield file.readline()


class Index:
    """Where each trial's newest line starts in a folder's results. Torn lines are passed over."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / RESULTS
        self.offsets: dict[Key, int] = {}
        self.whole_bytes = 0
        """Where the last whole line ends."""
        with reading(self._path), self._path.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n"):
                    break
                with suppress(ValueError):
                    outline = read_outline(line)
                    self.offsets[outline.id, outline.trial] = self.whole_bytes
                self.whole_bytes += len(line)

    def lines(self) -> Iterator[bytes]:
        return _lines_at(self._path, sorted(self.offsets.values()))


class Earlier:
    """An earlier run's trials, fetched one at a time."""

    def __init__(self, run: Run) -> None:
        self.run, self.index = run, Index(run.folder)
        self._file = (run.folder / RESULTS).open("rb")

    def get(self, key: Key) -> TrialRecord | None:
        if (offset := self.index.offsets.get((secrets.hide(key[0]), key[1]))) is None:
            return None
        self._file.seek(offset)
        try:
            return read_trial(self._file.readline())
        except ValueError as error:
            raise refuse(
                "damaged-results.line", path=shown_path(self.run.folder / RESULTS), id=key[0], error=error
            ) from None

    def close(self) -> None:
        self._file.close()
