"""Files with their unsaved changes, which outlive the page and the server."""

import os
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from evalsuite.documents.files import write_atomically, write_file, writing
from evalsuite.editing.text_files import decoded, encoded_like, read_content
from evalsuite.problems import SuiteError, refuse, shown_path
from evalsuite.store.runs import RUNS
from evalsuite.store.writer import keep_out_of_git
from evalsuite.values.jsonio import digest

_KEPT_IN = RUNS.parent / "drafts"
_MOST_UNDONE = 200


class _Kept(msgspec.Struct):
    file: str
    encoding: str | None
    loaded: bytes
    text: str


def _shared_start(one: str, other: str) -> int:
    return bisect_left(range(1, min(len(one), len(other)) + 1), True, key=lambda size: one[:size] != other[:size])


class _Step(NamedTuple):
    """Turns one text into another, without a copy of what they share."""

    same_start: int
    same_end: int
    middle: str

    @classmethod
    def between(cls, text: str, wanted: str) -> "_Step":
        start = _shared_start(text, wanted)
        end = _shared_start(text[start:][::-1], wanted[start:][::-1])
        return cls(start, end, wanted[start : len(wanted) - end])

    def taken_from(self, text: str) -> str:
        return text[: self.same_start] + self.middle + text[len(text) - self.same_end :]


class Draft:
    def __init__(self, path: Path, encoding: str | None, loaded: bytes, text: str | None = None) -> None:
        self.path, self.encoding = path, encoding
        self._load(loaded)
        self.text = self.loaded_text if text is None else text
        self._back, self._forth = deque[_Step](maxlen=_MOST_UNDONE), deque[_Step]()
        self._topic = ""

    def _load(self, content: bytes) -> None:
        try:
            self.loaded_text, self._loaded = decoded(content, self.encoding), content
        except (UnicodeError, LookupError):
            raise refuse("wrong-encoding", path=shown_path(self.path)) from None

    @property
    def is_unsaved(self) -> bool:
        return self.text != self.loaded_text

    @property
    def version(self) -> str:
        return digest(self.text)

    @property
    def content(self) -> bytes:
        return encoded_like(self._loaded, self.text, self.encoding) if self.is_unsaved else self._loaded

    def can_go(self, back: bool) -> bool:
        return bool(self._back if back else self._forth)

    def change(self, edit: Callable[[str], str], topic: str = "") -> None:
        """Edits in a row with one topic replace each other, so half a typed word leaves no trace."""
        continues = bool(topic) and topic == self._topic
        before = self._back[-1].taken_from(self.text) if continues else self.text
        text = edit(before)
        encoded_like(self._loaded, text, self.encoding)
        if continues:
            self._back.pop()
        if text != before:
            self._back.append(_Step.between(text, before))
            self._forth.clear()
        self._topic = topic if text != before else ""
        self._become(text)

    def go(self, back: bool) -> None:
        """Undo, or redo."""
        source, other = (self._back, self._forth) if back else (self._forth, self._back)
        if source:
            other.append(_Step.between(text := source.pop().taken_from(self.text), self.text))
            self._topic = ""
            self._become(text)

    def _become(self, text: str) -> None:
        self.text, kept = text, _KEPT_IN / f"{digest(self.path.as_posix())}.json"
        with suppress(SuiteError, OSError):  # in a folder that is read-only, it lasts as long as the server
            if self.is_unsaved:
                write_file(kept, msgspec.json.encode(_Kept(self.path.as_posix(), self.encoding, self._loaded, text)))
                keep_out_of_git()
            else:
                kept.unlink(missing_ok=True)

    def _on_disk(self) -> bytes:
        return read_content(self.path) if os.path.lexists(self.path) else b""

    def others_text(self) -> str | None:
        """What someone else has saved since it was loaded, where that clashes with the unsaved changes."""
        if not self.is_unsaved or (content := self._on_disk()) in (self._loaded, self.content):
            return None
        return decoded(content, self.encoding, "replace")

    def follow_disk(self) -> None:
        """Takes over what is on disk, unless that would lose a change."""
        if (content := self._on_disk()) != self._loaded and (not self.is_unsaved or content == self.content):
            self._load(content)
            self._back.clear()
            self._forth.clear()
            self._topic = ""
            self._become(self.loaded_text)

    def settle(self, others_version: str, choose: Callable[[str], str]) -> None:
        """`choose` is given the other text, which a person has seen. Undo brings back both."""
        others = decoded(content := self._on_disk(), self.encoding, "replace")
        if digest(others) != others_version:
            raise refuse("changed-on-disk", path=shown_path(self.path))
        if (chosen := choose(others)) == others and encoded_like(content, others, self.encoding) != content:
            self.discard()  # it has another encoding now, which the next look at it reports
            return
        self.loaded_text, self._loaded = others, content
        self.change(lambda _: others)
        self.change(lambda _: chosen)

    def discard(self) -> None:
        self.change(lambda _: self.loaded_text)

    def save(self) -> None:
        if self.others_text() is not None:
            raise refuse("changed-on-disk", path=shown_path(self.path))
        if self.is_unsaved:
            with writing(self.path):
                write_atomically(self.path, content := self.content)
            self._load(content)
            self._topic = ""
            self._become(self.text)


def drafts_left_behind() -> list[Draft]:
    drafts = []
    for file in _KEPT_IN.glob("*.json"):
        with suppress(SuiteError, OSError, msgspec.DecodeError):
            kept = msgspec.json.decode(file.read_bytes(), type=_Kept)
            drafts.append(Draft(Path(kept.file), kept.encoding, kept.loaded, kept.text))
    return drafts
