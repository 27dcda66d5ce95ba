"""Marking answers, one at a time."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from evalsuite.editing import git
from evalsuite.editing.typed import text_of
from evalsuite.engine.stored import open_run
from evalsuite.metrics.wording import value_of
from evalsuite.problems import SuiteError, refuse
from evalsuite.records.marks import Mark, Marks, whole_answer
from evalsuite.records.results import CheckRecord, Status, TrialRecord
from evalsuite.ui.editor import Editor, call, inside
from evalsuite.values.jsonio import digest
from evalsuite.workflows import loading
from evalsuite.workflows.calibrate import against_labels
from evalsuite.workflows.review import add_marks, marks_in, question_text, reviews_file, take_back, waiting_for_marks

_AT_A_TIME = 100
_MOST_UNDONE = 20


class Question(Struct, frozen=True):
    """It has nothing of the judge's verdict, which would sway the reviewer."""

    id: str
    trial: int
    check: str
    question: str
    answer: str
    reference: str
    context: str
    criterion: str


class Queue(Struct, frozen=True):
    waiting: int
    questions: list[Question]
    reviewer: str


class Agreement(Struct, frozen=True):
    check: str
    marks: int
    rate: float | None
    text: str
    summary: str


class Judged(Struct, frozen=True):
    receipt: str
    verdict: Status | None
    reason: str


def _file(suite: str) -> Path:
    if (path := reviews_file(inside(suite))) is None:
        raise refuse("no-reviews")
    if (path := inside(str(path))).suffix.lower() not in (".csv", ".xlsx"):
        raise refuse("unsupported-file.reviews")
    return path


def _question(record: TrialRecord, check: CheckRecord, criteria: dict[str, str]) -> Question:
    return Question(
        record.id,
        record.trial,
        check.name,
        text_of(question_text(record)),
        whole_answer(record.transcript, record.turns),
        text_of(record.expected),
        text_of(record.context if record.transcript.context is None else record.transcript.context),
        text_of(record.rubric) if check.name == "rubric" and record.rubric else criteria.get(check.name, ""),
    )


def _criteria(path: Path) -> dict[str, str]:
    """What each judge is asked, by its check's name."""
    return {
        check.name: check.judge.prompt.source if check.judge.prompt else text_of(check.options.get("rubric"))
        for check in loading.load(path).checks
        if check.judge
    }


@call
def review_queue(editor: Editor, suite: str, run: str) -> Queue:
    """Passes and failures come mixed, in an order that says nothing and is the same each time."""
    criteria = _criteria(inside(suite))
    waiting = waiting_for_marks(open_run(inside(run)), Marks(marks_in(_file(suite))), passes_too=True)
    questions = (_question(record, check, criteria) for record, check in waiting)
    unique = {digest([one.id, one.check, one.answer]): one for one in questions}
    return Queue(len(unique), [unique[key] for key in sorted(unique)[:_AT_A_TIME]], git.setting("user.name"))


@call
def mark_answer(
    editor: Editor, suite: str, run: str, id: str, trial: int, check: str, passed: bool, reviewer: str, note: str = ""
) -> Judged:
    records = (record for record in open_run(inside(run)).records() if (record.id, record.trial) == (id, trial))
    found = ((record, result) for record in records for result in record.checks if result.name == check)
    if (pair := next(found, None)) is None:
        raise refuse("unknown-id.stored", folder=run, name=id)
    (record, result), path = pair, _file(suite)
    mark = Mark(id, check, passed, whole_answer(record.transcript, record.turns), reviewer.strip(), note.strip())
    added, receipt = add_marks(path, [mark]), os.urandom(8).hex()
    with editor.lock:
        editor.marks = dict([*editor.marks.items(), (receipt, added)][-_MOST_UNDONE:])
    return Judged(receipt, None, "") if result.is_for_people else Judged(receipt, *result.own_verdict)


@call
def unmark(editor: Editor, receipt: str) -> None:
    if (added := editor.marks.get(receipt)) is None:
        raise refuse("cannot-unmark")
    take_back(added)


@call
def agreements(editor: Editor, suite: str, run: str) -> list[Agreement]:
    found, folder = [], inside(run)
    judged = {c.name for record in open_run(folder).records() for c in record.checks if _has_a_judge(c)}
    for name in sorted(judged):
        with suppress(SuiteError):  # it has no marks yet
            measured = against_labels(folder, name, [], inside(suite))
            rate = measured.agreement
            found.append(Agreement(name, measured.n, rate.value, value_of("rate", rate.value), measured.summary))
    return found


def _has_a_judge(check: CheckRecord) -> bool:
    return check.is_judged or (check.review is not None and not check.is_for_people)
