"""People's verdicts on answers."""

from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from evalsuite.problems import Place
from evalsuite.records.messages import text_of
from evalsuite.records.results import CheckRecord, TrialRecord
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


def _answers(transcript: Transcript, turns: list[Transcript] | None) -> list[str]:
    if turns:
        return [turn.output or "" for turn in turns]
    before_a_question = (said for said, following in pairwise(transcript.messages or ()) if following["role"] == "user")
    return [*(text_of(said) for said in before_a_question if said["role"] == "assistant"), transcript.output or ""]


def whole_answer(transcript: Transcript, turns: list[Transcript] | None) -> str:
    """What a reviewer is shown. A conversation's last words alone may stay the same while the rest changes."""
    answers = _answers(transcript, turns)
    return in_a_cell("\n\n".join(f"[{n}] {text}" for n, text in enumerate(answers, 1)) if answers[1:] else answers[0])


def spellings_of(transcript: Transcript, turns: list[Transcript] | None, turn: int | None) -> set[str]:
    """What a mark's `output` may be, for a check on the whole sample or on the `turn` with this number."""
    whole = whole_answer(transcript, turns)
    return {whole, in_a_cell(turns[turn - 1].output or "")} if turns and turn else {whole}


class Marks:
    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self.all = list(marks)
        self._by_id: dict[str, list[Mark]] = {}
        for mark in self.all:
            self._by_id.setdefault(mark.id, []).append(mark)

    def of(self, record: TrialRecord, check: CheckRecord) -> list[Mark]:
        """On any answer that the sample has had. A blank `check` means `review`, or the only check for people."""
        for_people = [other.name for other in record.checks if other.is_for_people]
        names = (check.name, "") if for_people == [check.name] or check.name == REVIEW else (check.name,)
        return [mark for name in _ids_of(record) for mark in self._by_id.get(name, ()) if mark.check in names]

    def holding(self, record: TrialRecord, check: CheckRecord) -> list[Mark]:
        """On the answer that it has now."""
        ever = self.of(record, check)
        answers = spellings_of(record.transcript, record.turns, check.turn) if ever else ()
        return [mark for mark in ever if mark.output in answers]


def _ids_of(record: TrialRecord) -> list[str]:
    """An id gains or loses its sheet's name, which is among its tags, when another sheet gains or loses that id."""
    sheets = [f"{tag.strip()}/" for tag in record.tags]
    return list(dict.fromkeys([record.id, *map(record.id.removeprefix, sheets), *(s + record.id for s in sheets)]))
