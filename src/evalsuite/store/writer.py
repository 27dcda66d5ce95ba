"""Writing a run's folder: one writer at a time, and never at the cost of an earlier run."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any

from msgspec.structs import replace

from evalsuite.documents.files import refuse_outside, write_atomically
from evalsuite.problems import SuiteError, os_reason, refuse
from evalsuite.records.findings import Findings
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import RunHead
from evalsuite.store.format1 import summary_of
from evalsuite.store.runs import PLAN, REPORTS, RESULTS, RUNS, SUMMARY, Index, Run
from evalsuite.values.jsonio import stored, stored_lines

_LOCK, _CLEARING, _PARTS = ".lock", ".clearing", ".parts-"


def folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip(".-")[:60] or "suite"


def new_folder(suite: str) -> Path:
    parent, stamp = RUNS / folder_name(suite), time.strftime("%Y-%m-%dT%H-%M-%S", time.gmtime())
    refuse_outside(parent)
    parent.mkdir(parents=True, exist_ok=True)
    for attempt in count(1):
        with suppress(FileExistsError):
            (folder := parent / (stamp if attempt == 1 else f"{stamp}-{attempt}")).mkdir()
            break
    keep_out_of_git()
    return folder


def keep_out_of_git() -> None:
    """Runs hold users' questions and answers, and belong in no repository."""
    if not os.path.lexists(ignored := RUNS.parent / ".gitignore"):
        ignored.write_text("*\n")


def never_began(folder: Path) -> bool:
    """Whether a run was to be written here, and was stopped before its first result could be."""
    if not folder.is_dir() or (folder / RESULTS).exists():
        return False
    return (folder / SUMMARY).exists() or all(entry.name.startswith(".") for entry in folder.iterdir())


def clear_runs(root: Path, folders: list[Path]) -> None:
    """Before the first of several runs starts, so that none of yesterday's can be taken for one of today's."""
    with ExitStack() as stack:
        held = [folder for folder in (root, *folders) if (folder / SUMMARY).exists()]
        writers = [stack.enter_context(closing(Writer(folder))) for folder in held]
        for writer in writers:
            writer.refuse_replacing_work()
        if writers:
            (root / _CLEARING).touch()
        for writer in writers:
            writer.clear()
        (root / _CLEARING).unlink(missing_ok=True)


def was_stopped_while_clearing(root: Path) -> bool:
    return (root / _CLEARING).exists()


class Writer:
    """Results go to a draft until `begin`, so a run that is refused halfway leaves the folder as it was."""

    def __init__(self, folder: Path, is_new: bool = False) -> None:
        self.folder = folder
        self._made = is_new or not folder.exists()
        self._draft = folder / f".{RESULTS}.draft"
        self._parts = folder.absolute() / f"{_PARTS}{os.urandom(4).hex()}"
        self._file: IO[bytes] | None = None
        self.has_begun = False
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = self._take_lock()
        except OSError as error:
            raise refuse("cannot-write.results", folder=folder, why=os_reason(error)) from None

    def _take_lock(self) -> Any:
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / _LOCK, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise refuse("folder-in-use", folder=self.folder) from None
        return lock

    def refuse_replacing_work(self) -> None:
        """A finished run in the folder may be replaced. Anything else there is someone's work."""
        if any((self.folder / name).exists() for name in (SUMMARY, RESULTS, PLAN)):
            try:
                earlier = Run.open(self.folder)
            except SuiteError:
                raise refuse("would-overwrite.other-files", folder=self.folder) from None
            was_paid_for = not (earlier.head.recorded or earlier.head.rescored_from)
            if (
                earlier.head.state != "finished"
                and was_paid_for
                and not never_began(self.folder)
                and Index(self.folder).offsets
            ):
                raise refuse("would-overwrite.unfinished", folder=self.folder)

    def start_afresh(self) -> None:
        self.refuse_replacing_work()
        if self._file:
            self._file.close()
        self._file = self._draft.open("wb", buffering=1 << 18)

    def file_for_part(self, number: int) -> Path:
        """Where a worker writes. One that cannot see this folder fails to."""
        self._parts.mkdir(exist_ok=True)
        return self._parts / str(number)

    def clear(self) -> None:
        """The results go first: a folder without them is one whose run never began, whenever we are stopped."""
        for name in (RESULTS, *REPORTS.values(), PLAN, SUMMARY):
            (self.folder / name).unlink(missing_ok=True)

    def carry_on(self, whole_bytes: int) -> None:
        os.truncate(self.folder / RESULTS, whole_bytes)
        self._file = (self.folder / RESULTS).open("ab")

    def begin(self, head: RunHead, findings: Findings, plan: dict[str, Any] | None = None) -> None:
        """From here on the folder is this run's, and each result reaches the disk as it is added."""
        assert self._file
        self._file.close()
        if is_draft := Path(self._file.name) == self._draft:
            self.clear()
        for name in REPORTS.values():
            (self.folder / name).unlink(missing_ok=True)
        self._write_summary(replace(head, state="running"), findings)
        if plan is not None:
            write_atomically(self.folder / PLAN, stored(plan))
        if is_draft:
            self._draft.replace(self.folder / RESULTS)
        self._file, self.has_begun, self._made = (self.folder / RESULTS).open("ab", buffering=0), True, False

    def add(self, records: list[TrialRecord]) -> None:
        self.add_lines(stored_lines(records))

    def add_lines(self, lines: bytes) -> None:
        assert self._file
        left = memoryview(lines)
        while left:  # only a filling disk takes a part, and the next write says so
            left = left[self._file.write(left) :]

    def lines(self, may_be_superseded: bool) -> Iterator[bytes]:
        """Each trial's that has been added so far."""
        assert self._file
        self._file.flush()
        if may_be_superseded and self.has_begun:
            yield from Index(self.folder).lines()
            return
        with open(self._file.name, "rb") as file:
            yield from file

    def finish(self, head: RunHead, findings: Findings, tidy: bool = False) -> Run:
        """With `tidy`, lines that were torn or superseded are dropped first."""
        assert self._file
        if not self.has_begun:
            self.begin(head, findings)
        self._file.close()
        if tidy:
            with self._draft.open("wb") as draft:
                draft.writelines(Index(self.folder).lines())
            self._draft.replace(self.folder / RESULTS)
        self._write_summary(replace(head, results_bytes=(self.folder / RESULTS).stat().st_size), findings)
        # Read back, so that reports are made from what is stored, with its secrets masked.
        return Run.open(self.folder)

    def _write_summary(self, head: RunHead, findings: Findings) -> None:
        write_atomically(self.folder / SUMMARY, stored(summary_of(head, findings), indent=True))

    def close(self) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
        self._draft.unlink(missing_ok=True)
        for parts in self.folder.glob(f"{_PARTS}*"):  # also those of a run that was killed
            shutil.rmtree(parts, ignore_errors=True)
        self._lock.release()
        if self._made:
            with suppress(OSError):
                (self.folder / _LOCK).unlink(missing_ok=True)
                self.folder.rmdir()
