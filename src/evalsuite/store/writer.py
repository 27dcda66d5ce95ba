"""Writing a run's folder: one writer at a time, and never at the cost of an earlier run."""

import os
import re
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO, Any

from evalsuite.core.jsonio import stored, stored_lines
from evalsuite.core.problems import SuiteError, refuse
from evalsuite.core.records import Summary, TrialRecord
from evalsuite.documents.files import write_atomically
from evalsuite.store.runs import PLAN, REPORTS, RESULTS, RUNS, SUMMARY, Run

_LOCK = ".lock"


def folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip(".-")[:60] or "suite"


def new_folder(suite: str) -> Path:
    parent, stamp = RUNS / folder_name(suite), time.strftime("%Y-%m-%dT%H-%M-%S", time.gmtime())
    parent.mkdir(parents=True, exist_ok=True)
    for attempt in count(1):
        with suppress(FileExistsError):
            (folder := parent / (stamp if attempt == 1 else f"{stamp}-{attempt}")).mkdir()
            break
    # Runs hold users' questions and answers, and belong in no repository.
    (RUNS.parent / ".gitignore").write_text("*\n")
    return folder


class Writer:
    """Results go to a draft until `begin`, so a run that is refused halfway leaves the folder as it was."""

    def __init__(self, folder: Path, is_new: bool = False) -> None:
        self.folder = folder
        self._made = is_new or not folder.exists()
        self._draft = folder / f".{RESULTS}.draft"
        self._file: IO[bytes] | None = None
        self._at_once = False
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = self._take_lock()
        except OSError as error:
            raise refuse(f"Results cannot be written to {folder}: {error.strerror}.", "Choose another --out.") from None

    def _take_lock(self) -> Any:
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / _LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise refuse(f"Another run is writing to {self.folder}.", "Wait for it, or choose another --out.") from None
        return lock

    def start_afresh(self) -> None:
        """A finished run in the folder will be replaced. Anything else there is someone's work."""
        if any((self.folder / name).exists() for name in (SUMMARY, RESULTS, PLAN)):
            try:
                earlier = Run.open(self.folder)
            except SuiteError:
                raise refuse(f"{self.folder} has results that are not a run's.", "Choose another --out.") from None
            if earlier.summary["state"] != "finished" and not earlier.summary["recorded"] and earlier.index()[0]:
                fix = f"Finish it with --resume {self.folder}, delete it, or choose another --out."
                raise refuse(f"{self.folder} holds an unfinished run.", fix)
        self._file = self._draft.open("wb", buffering=1 << 18)

    def carry_on(self, whole_bytes: int) -> None:
        os.truncate(self.folder / RESULTS, whole_bytes)
        self._file = (self.folder / RESULTS).open("ab")

    def begin(self, summary: Summary, plan: dict[str, Any] | None = None) -> None:
        """From here on the folder is this run's, and each result reaches the disk as it is added."""
        assert self._file
        self._file.close()
        write_atomically(self.folder / SUMMARY, stored(summary, indent=True))
        if Path(self._file.name) == self._draft:
            self._draft.replace(self.folder / RESULTS)
        for name in REPORTS.values():
            (self.folder / name).unlink(missing_ok=True)
        if plan is None:
            (self.folder / PLAN).unlink(missing_ok=True)
        else:
            write_atomically(self.folder / PLAN, stored(plan))
        self._file, self._at_once, self._made = (self.folder / RESULTS).open("ab", buffering=0), True, False

    def add(self, records: list[TrialRecord]) -> None:
        assert self._file
        lines = stored_lines(records)
        while lines:  # only a filling disk takes a part, and the next write says so
            del lines[: self._file.write(lines)]

    def finish(self, summary: Summary, tidy: bool = False) -> Run:
        """With `tidy`, lines that were torn or superseded are dropped first."""
        assert self._file
        if not self._at_once:
            self.begin(summary | {"state": "running"})
        self._file.close()
        if tidy:
            with self._draft.open("wb") as draft:
                draft.writelines(Run(self.folder, {"state": "running"}).lines())
            self._draft.replace(self.folder / RESULTS)
        summary["results_bytes"] = (self.folder / RESULTS).stat().st_size
        write_atomically(self.folder / SUMMARY, stored(summary, indent=True))
        # Read back, so that reports are made from what is stored, with its secrets masked.
        return Run.open(self.folder)

    def close(self) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
        self._draft.unlink(missing_ok=True)
        self._lock.release()
        if self._made:
            with suppress(OSError):
                (self.folder / _LOCK).unlink(missing_ok=True)
                self.folder.rmdir()
