"""`evalsuite review`: answers out to people, and their marks back into the reviews file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from evalsuite.documents.files import write_atomically, write_file, writing
from evalsuite.documents.sheets import with_rows_added, write_sheet
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.engine.stored import open_run, question_of
from evalsuite.i18n import say
from evalsuite.problems import Problems, WarningRecord, refuse, shown_path, suggest
from evalsuite.records.marks import Mark, Marks, spellings_of, whole_answer
from evalsuite.records.results import CheckRecord, TrialRecord
from evalsuite.samples.formats import open_tables
from evalsuite.samples.headers import Headers
from evalsuite.samples.mark_files import COLUMNS, column_names, read_marks
from evalsuite.samples.source import Source
from evalsuite.store.runs import Run
from evalsuite.values.quoting import as_text, header_key
from evalsuite.workflows.suite_files import suite_of

_LOCK_SECONDS = 30
_SHEET = ("id", "check", "question", "output", "verdict", "note", "reviewer", "reference", "criterion")


class ReviewSheet(Struct, frozen=True):
    sheet: str
    rows: int


class Imported(Struct, frozen=True):
    file: str
    suite: str
    added: int
    already_there: int
    warnings: list[WarningRecord]


def reviews_file(suite: Path | None) -> Path | None:
    """The one that the suite names today, so that the line may be added after a run."""
    name = suite and load_yaml(suite, Problems())["reviews"].value
    return suite.parent / as_text(name) if suite and name else None


def marks_in(path: Path | None) -> list[Mark]:
    problems = Problems()
    marks = read_marks(path, "reviews", problems) if path and path.exists() else []
    problems.raise_if_any()
    return marks


def owner_of(sheet: Path, all_sheets: list[Path]) -> str:
    """A mark that names no reviewer is its file's. People's copies of one sheet may differ in their folders alone."""
    has_a_namesake = any(other.stem == sheet.stem for other in all_sheets if other != sheet)
    return sheet.as_posix() if has_a_namesake else sheet.stem


def question_text(record: TrialRecord) -> Any:
    question = question_of(record)
    if turns := question.get("turns"):
        return "\n\n".join(f"[{number}] {as_text(turn['input'])}" for number, turn in enumerate(turns, 1))
    return question.get("input")


def _open_to_marks(record: TrialRecord) -> list[CheckRecord]:
    checks = [] if record.error else record.checks
    return [check for check in checks if (check.review or check.is_judged) and check.status != "skipped"]


def waiting_for_marks(run: Run, marks: Marks, passes_too: bool) -> Iterator[tuple[TrialRecord, CheckRecord]]:
    is_reviewed = False
    for record in run.records():
        for check in _open_to_marks(record):
            is_reviewed = True
            agree = len({mark.passed for mark in marks.holding(record, check)}) == 1
            is_settled = agree or (check.review and check.review.passed is not None)
            if not is_settled and (passes_too or check.status != "pass"):
                yield record, check
    if not is_reviewed:
        raise refuse("nothing-to-review", folder=run.folder)


def write_review_sheet(folder: Path, path: Path, suite: Path | None, passes_too: bool) -> ReviewSheet:
    """It has no judge's verdict, which would sway the reviewer."""
    run = open_run(folder)
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise refuse("unsupported-file.sheet", path=path)
    if path.exists():
        raise refuse("would-overwrite.labels", path=path)
    marks = Marks(marks_in(reviews_file(suite_of(run, suite))))
    rows: dict[tuple[str, str, str], list[Any]] = {}
    for record, check in waiting_for_marks(run, marks, passes_too):
        key = name, of, answer = record.id, check.name, whole_answer(record.transcript, record.turns)
        criterion = record.rubric if of == "rubric" else None
        rows[key] = [name, of, question_text(record), answer, None, None, None, record.expected, criterion]
    header = [say(f"header.{name}") for name in _SHEET]
    choices = {say("header.verdict"): [say("header.pass"), say("header.fail")]}
    write_file(path, write_sheet(path.suffix, header, rows.values(), choices))
    return ReviewSheet(str(path), len(rows))


def _bound(marks: list[Mark], run: Run, problems: Problems) -> list[Mark]:
    """Each with the answer that it is about. One that fits no answer of this run is kept, as it may fit another's."""
    records: dict[str, list[TrialRecord]] = {mark.id: [] for mark in marks}
    for record in run.records():
        records.get(record.id, []).append(record)
    bound = []
    for mark in marks:
        own = [record for record in records[mark.id] if mark.trial in (None, record.trial) and not record.error]
        if mark.output is None:
            if len(answers := {whole_answer(record.transcript, record.turns) for record in own}) != 1:
                problems.add("mark-without-answer", mark.place, id=mark.id)
                continue
            mark = replace(mark, output=answers.pop())
        checks = [(record, check) for record in own for check in _open_to_marks(record)]
        names = {check.name for _, check in checks}
        if not own:
            problems.warn("stale-mark.id", mark.place, instance=mark.id)
        elif mark.check and mark.check not in names:
            problems.warn(
                "idle-mark", mark.place, fix=suggest(mark.check, names, say("idle-mark.fix")), name=mark.check
            )
        elif checks and not any(mark.output in spellings_of(r.transcript, r.turns, c.turn) for r, c in checks):
            problems.warn("stale-mark", mark.place, instance=mark.id)
        bound.append(mark)
    return bound


def import_marks(folder: Path, sheets: list[Path], suite: Path | None, reviewer: str | None) -> Imported:
    """All the sheets are added, or none is."""
    run, problems, marks = open_run(folder), Problems(), list[Mark]()
    if (suite := suite_of(run, suite)) is None:
        raise refuse("suite-gone", file=run.head.file)
    if (path := reviews_file(suite)) is None:
        raise refuse("no-reviews", load_yaml(suite, Problems()).place)
    for sheet in sheets:
        read = read_marks(sheet, "--marks", problems)
        if not read and not problems.errors:
            problems.warn("no-marks", path=sheet)
        marks += [replace(mark, reviewer=mark.reviewer or reviewer or owner_of(sheet, sheets)) for mark in read]
    marks = _bound(marks, run, problems)
    problems.raise_if_any()
    added = add_marks(path, marks).marks
    return Imported(shown_path(path), shown_path(suite), added, len(marks) - added, problems.warning_records())


def _row(mark: Mark) -> tuple[str, ...]:
    return mark.id, mark.check, "pass" if mark.passed else "fail", mark.output or "", mark.reviewer, mark.note


class Added(NamedTuple):
    path: Path
    marks: int
    """How many were new."""
    before: bytes | None
    after: bytes | None


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def add_marks(path: Path, marks: list[Mark]) -> Added:
    with writing(path), _alone_with(path):
        present, before = set(map(_row, marks_in(path))), _content(path)
        if rows := [row for row in dict.fromkeys(map(_row, marks)) if row not in present]:
            write_atomically(path, _with_marks_added(path, rows))
        return Added(path, len(rows), before, _content(path))


def take_back(added: Added) -> None:
    """Unless someone has changed the file since."""
    with writing(path := added.path), _alone_with(path):
        if _content(path) != added.after:
            raise refuse("cannot-unmark")
        if added.before is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, added.before)


def _with_marks_added(path: Path, rows: list[tuple[str, ...]]) -> bytes:
    names, source = column_names(), Source.from_flag("reviews", path)
    tables = open_tables(source, path, Headers(frozenset(names), reads_chinese=False), Problems())
    for table, read in tables if path.exists() else ():
        if read is not None and (list(read) or table.header):
            columns = [names.get(header_key(name)) for name in table.header]
            lacking = [name for index, name in enumerate(COLUMNS) if any(row[index] for row in rows)]
            if lacking := [name for name in lacking if name not in columns]:
                raise refuse("not-marks.column", table.header_place, name=lacking[0])
            arranged = [[row[COLUMNS.index(name)] if name in COLUMNS else None for name in columns] for row in rows]
            return with_rows_added(path, {table.sheet: arranged}, table.header_line)
    return write_sheet(path.suffix, list(COLUMNS), map(list, rows))


@contextmanager
def _alone_with(path: Path) -> Iterator[None]:
    """The lock is a file beside it, which works on a shared drive too, and is gone afterwards."""
    from filelock import SoftFileLock, Timeout

    lock = SoftFileLock(path.with_name(f".{path.name}.lock"), timeout=_LOCK_SECONDS)
    try:
        with lock:
            yield
    except Timeout:
        raise refuse("reviews-locked", path=shown_path(path), lock=lock.lock_file) from None
