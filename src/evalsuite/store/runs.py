"""Reading a run's folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from evalsuite.core import secrets
from evalsuite.core.jsonio import loads
from evalsuite.core.problems import Place, refuse, shown_path
from evalsuite.core.records import FORMAT, Summary, TrialRecord
from evalsuite.documents.files import reading

SUMMARY, RESULTS, PLAN = "run.json", "results.jsonl", "plan.json"
SHARD_BASELINE = "baseline.json"
REPORTS = {"html": "report.html", "markdown": "report.md", "junit": "junit.xml"}
"""The file of each reporter that every run's folder gets."""
RUNS = Path(".evalsuite/runs")
Key = tuple[str, int]
UNEVENTFUL = re.compile(rb'''\{"id":"([^"\\&<>'\x7f\xc2\xef]*)","trial":(\d+),"status":"(pass|skipped)"''')
"""The start of most lines says all that a report needs, so they go unparsed. Its id needs no escape, in JSON or XML."""


def read_stored(path: Path, what: str, asked_at: Place | None = None) -> dict[str, Any]:
    """A JSON file of ours. A later format's migrations start here."""
    with reading(path, asked_at):
        content = path.read_bytes()
    try:
        stored: dict[str, Any] = orjson.loads(content.removeprefix(b"\xef\xbb\xbf"))
        number = int(stored["format"])
    except (ValueError, KeyError, TypeError):
        fix = (
            "It has an unresolved git conflict." if b"<<<<<<<" in content else "It is damaged, or another kind of file."
        )
        raise refuse(f"{shown_path(path)} cannot be read as {what}.", fix, asked_at) from None
    if number > FORMAT:
        raise refuse(f"{shown_path(path)} has format {number}, from a newer evalsuite.", "Upgrade evalsuite.", asked_at)
    return stored


@dataclass(eq=False)
class Run:
    """A stored run, as reporters see it."""

    folder: Path
    summary: Summary

    @classmethod
    def open(cls, path: Path) -> "Run":
        if str(path) == "latest" and not path.exists():
            path = max(RUNS.glob(f"**/{SUMMARY}"), key=os.path.getmtime, default=path)
        folder = path.parent if path.name in (SUMMARY, RESULTS) else path
        if not (folder / SUMMARY).is_file():
            inside = sorted(found.parent for found in folder.glob(f"*/{SUMMARY}"))
            fix = f"Name one run in it, such as {inside[-1]}." if inside else "A run is a folder with a run.json in it."
            raise refuse(f"{path} is not a run.", fix)
        summary = read_stored(folder / SUMMARY, "a run")
        if not summary.keys() >= {"suite", "verdict", "rules"}:
            raise refuse(f"{folder / SUMMARY} cannot be read as a run.", "It is damaged, or another kind of file.")
        return cls(folder, summary | {"warnings": summary.get("warnings", [])})

    @property
    def is_open(self) -> bool:
        """Whether its process is still at work or was killed, so that run.json lags behind the results."""
        return bool(self.summary["state"] == "running")

    @property
    def page(self) -> Path:
        return self.folder / REPORTS["html"]

    def index(self) -> tuple[dict[Key, int], int]:
        """Where each trial's newest line starts, and where the last whole line ends. Torn lines are passed over."""
        offsets: dict[Key, int] = {}
        end = 0
        with reading(self.folder / RESULTS), (self.folder / RESULTS).open("rb") as file:
            for line in file:
                if not line.endswith(b"\n"):
                    break
                try:
                    record = orjson.loads(line)
                    offsets[record["id"], record["trial"]] = end
                except (ValueError, KeyError, TypeError):
                    pass
                end += len(line)
        return offsets, end

    def lines(self) -> Iterator[bytes]:
        """Each trial's line, once."""
        path = self.folder / RESULTS
        with reading(path), path.open("rb", buffering=1 << 18) as file:
            if not self.is_open and path.stat().st_size == self.summary["results_bytes"]:
                yield from file
                return
            offsets = self.index()[0]
            if not self.is_open and len(offsets) != self.summary["counts"]["trials"]:
                raise refuse(
                    f"{shown_path(path)} does not hold the trials that run.json counts.", "Run again with --resume."
                )
            for offset in sorted(offsets.values()):
                file.seek(offset)
                yield file.readline()

    def trials(self) -> Iterator[TrialRecord]:
        """Each line of results.jsonl, parsed."""
        try:
            yield from map(loads, self.lines())
        except ValueError:
            raise refuse(f"{shown_path(self.folder / RESULTS)} is damaged.", "Run again with --resume.") from None


class Earlier:
    """An earlier run's trials, fetched one at a time."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.offsets, self.whole_bytes = run.index()
        self._file = (run.folder / RESULTS).open("rb")

    def get(self, key: Key) -> TrialRecord | None:
        if (key := (secrets.hide(key[0]), key[1])) not in self.offsets:
            return None
        self._file.seek(self.offsets[key])
        record: TrialRecord = loads(self._file.readline())
        return record

    def close(self) -> None:
        self._file.close()
