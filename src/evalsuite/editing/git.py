"""The working directory's changes, as git sees them. Nothing here reaches a remote."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Literal, NamedTuple

from evalsuite.problems import refuse
from evalsuite.state.confinement import is_private
from evalsuite.values.quoting import shorten

_SECONDS = 120
# Of the programs that a repository's settings can name, only its filters run. Git LFS needs those.
_GIT = ("git", "--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.quotePath=false")
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")


class Change(NamedTuple):
    file: str
    kind: Literal["added", "changed", "removed"]
    is_tracked: bool


def _git(*words: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run([*_GIT, *words], capture_output=True, stdin=subprocess.DEVNULL, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(words, 128, b"", str(error).encode())


def _said(*words: str) -> str:
    done = _git(*words)
    return "" if done.returncode else os.fsdecode(done.stdout).rstrip("\n")


def is_repository() -> bool:
    return _said("rev-parse", "--is-inside-work-tree") == "true"


def branch() -> str:
    return _said("branch", "--show-current")


def setting(name: str) -> str:
    return _said("config", name)


def changes() -> list[Change]:
    prefix, found = _said("rev-parse", "--show-prefix"), []
    for entry in filter(None, _said("status", "--porcelain", "-z", "--no-renames", "-uall", "--", ".").split("\0")):
        state, file = entry[:2], entry[3:].removeprefix(prefix)
        if not (is_private(Path(file)) or file.endswith("/")):
            is_new = state == "??" or "A" in state
            found.append(Change(file, "removed" if "D" in state else "added" if is_new else "changed", state != "??"))
    return found


def diff_of(change: Change) -> str:
    against = ("--no-index", "--", os.devnull) if change.kind == "added" else ("HEAD", "--")
    text = _git(*_DIFF, *against, change.file).stdout.decode(errors="replace")
    return text[text.find("\n@@") + 1 :] if "\n@@" in text else ""


def commit(chosen: list[Change], message: str, author: dict[str, str]) -> str:
    """Only these files, whatever else is staged. `author` has settings for a machine where git has none."""
    settings = [word for name, value in author.items() for word in ("-c", f"{name}={value}")]
    if new := [change.file for change in chosen if not change.is_tracked]:
        _git("add", "--intent-to-add", "--", *new)
    done = _git(*settings, "commit", "--only", f"--message={message}", "--", *(change.file for change in chosen))
    if done.returncode:
        raise refuse("cannot-commit", why=shorten((done.stderr or done.stdout).decode(errors="replace").strip(), 2000))
    return _said("rev-parse", "--short", "HEAD")


def merged(mine: str, loaded: str, others: str) -> str | None:
    """None where both changed the same lines."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("mine", "loaded", "others")]
        for file, text in zip(files, (mine, loaded, others), strict=True):
            file.write_bytes(text.encode())
        done = _git("merge-file", "--stdout", *map(str, files))
    return None if done.returncode else done.stdout.decode()
