"""People's verdicts on answers."""

from collections.abc import Iterable

from msgspec import Struct

from evalsuite.problems import Place
from evalsuite.records.transcript import Transcript
from evalsuite.state import secrets
from evalsuite.values.jsonio import digest
from evalsuite.values.quoting import printable

REVIEW = "review"
"""The check that a mark is for when it names none."""
_LONGEST = 30_000
"""A cell holds little more."""


class Mark(Struct, frozen=True):
    id: str
    check: str
    passed: bool
    output: str | None
    """As `in_a_cell` gives it. None for a label that is about whatever the sample's answer was."""
    reviewer: str = ""
    note: str = ""
    trial: int | None = None
    place: Place | None = None


def in_a_cell(answer: str) -> str:
    """An answer without what a stored run or a spreadsheet would change in it."""
    text = printable(secrets.hide(answer).replace("\r\n", "\n").replace("\r", "\n")).strip()
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 100]}… ({digest(text)})"


def whole_answer(transcript: Transcript, turns: list[Transcript] | None) -> str:
    """What a reviewer is shown. A conversation's last words alone may stay the same while the rest changes."""
    if turns and len(turns) > 1:
        return in_a_cell("\n\n".join(f"[{number}] {turn.output or ''}" for number, turn in enumerate(turns, 1)))
    return in_a_cell(transcript.output or "")


def spellings_of(transcript: Transcript, turns: list[Transcript] | None, turn: int | None) -> set[str]:
    """What a mark's `output` may be, for a check on the whole sample or on the `turn` with this number."""
    own = turns[turn - 1] if turns and turn else transcript
    return {whole_answer(transcript, turns), in_a_cell(own.output or "")}


class Marks:
    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self.all = list(marks)
        self._by_sample: dict[tuple[str, str], list[Mark]] = {}
        for mark in self.all:
            self._by_sample.setdefault((mark.id, mark.check), []).append(mark)

    def of(self, sample: str, check: str) -> list[Mark]:
        """On any answer that the sample has had."""
        return self._by_sample.get((sample, check), [])
