"""`evalsuite calibrate`: a stored run's judge against people's labels."""

import random
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from msgspec.structs import asdict, replace

from evalsuite.documents.files import write_atomically, write_file, writing
from evalsuite.documents.sheets import write_sheet
from evalsuite.engine.stored import open_run
from evalsuite.i18n import say
from evalsuite.metrics.calibration import Table, between_reviewers, calibrate
from evalsuite.problems import Problems, SuiteError, refuse, suggest
from evalsuite.records.inspections import Calibration, Disagreement, LabellingSheet
from evalsuite.records.marks import Mark, Marks, spellings_of, whole_answer
from evalsuite.records.results import CheckRecord, Status, TrialRecord
from evalsuite.records.slo import CHECK_METRIC
from evalsuite.reports import pages
from evalsuite.samples.mark_files import read_marks
from evalsuite.store.runs import Run
from evalsuite.values.quoting import as_text, first_few, shorten
from evalsuite.workflows.publishing import refuse_replacing_work
from evalsuite.workflows.review import marks_in, owner_of, question_text, reviews_file
from evalsuite.workflows.suite_files import suite_of


def _validate_check(run: Run, name: str) -> None:
    known = dict.fromkeys(match[1] for match in map(CHECK_METRIC.fullmatch, run.findings.metrics) if match)
    if name not in known:
        raise refuse("unknown-check.in-run", fix=suggest(name, known), folder=run.folder, name=name)


def _result(record: TrialRecord, name: str) -> CheckRecord | None:
    return next((c for c in record.checks if c.name == name and c.status != "skipped"), None)


def _read_labels(paths: list[Path], name: str, problems: Problems) -> list[Mark]:
    marks = []
    for path in paths:
        given: dict[tuple[str, int | None, str], bool] = {}
        for mark in read_marks(path, "--labels", problems, takes_labels=True):
            if (
                mark.output is None
                and given.setdefault((mark.id, mark.trial, mark.reviewer), mark.passed) != mark.passed
            ):
                problems.add("labels-disagree", mark.place, id=mark.id)
            if mark.check in ("", name):
                marks.append(replace(mark, reviewer=mark.reviewer or owner_of(path, paths)))
    problems.raise_if_any()
    return marks


def _take(waiting: list[Mark], record: TrialRecord, result: CheckRecord) -> dict[str, set[bool]]:
    """Each reviewer's verdicts on this answer. A label with no trial number is about the sample's first."""
    answers = spellings_of(record.transcript, record.turns, result.turn)
    fitting = [mark for mark in waiting if mark.output in (None, *answers) and mark.trial in (None, record.trial)]
    numbered = {mark.reviewer for mark in fitting if mark.trial is not None}
    verdicts: dict[str, set[bool]] = {}
    for mark in fitting:
        if mark.trial is not None or mark.reviewer not in numbered:
            waiting.remove(mark)
            verdicts.setdefault(mark.reviewer, set()).add(mark.passed)
    return verdicts


def _reviews_of(run: Run, suite: Path | None, problems: Problems, is_needed: bool) -> Path | None:
    """Labels and a stored run are enough, whatever has become of its suite since."""
    try:
        return reviews_file(suite_of(run, suite))
    except SuiteError as error:
        if is_needed or suite:
            raise
        problems.warn("unread-reviews", error.problems[0].place, why=error.problems[0].message)
        return None


def against_labels(
    folder: Path, name: str, paths: list[Path], suite: Path | None = None, page: Path | None = None
) -> Calibration:
    refuse_replacing_work(page)
    _validate_check(run := open_run(folder), name)
    problems = Problems()
    if not ((reviews := _reviews_of(run, suite, problems, is_needed=not paths)) or paths):
        raise refuse("sheet-or-labels")
    marks = Marks(replace(mark, reviewer=mark.reviewer or str(reviews)) for mark in marks_in(reviews))
    waiting: dict[str, list[Mark]] = {}
    for mark in _read_labels(paths, name, problems):
        waiting.setdefault(mark.id, []).append(mark)
    table, verdicts, pairs = Table(), Counter[str](), defaultdict[tuple[str, str], Table](Table)
    errors, disputed, disagreements, seen, counted = 0, [], [], set(), set[Mark]()
    for record in run.records():
        if (result := _result(record, name)) is None:
            continue
        status, reason = result.own_verdict
        verdicts[status] += 1
        seen.add(record.id)
        # Attempts that gave the same answer share its marks, which count once.
        waiting.setdefault(record.id, []).extend(new := [m for m in marks.holding(record, result) if m not in counted])
        counted.update(new)
        if not (given := waiting[record.id] and _take(waiting[record.id], record, result)):
            continue
        votes = {reviewer: own.pop() for reviewer, own in sorted(given.items()) if len(own) == 1}
        for first, second in combinations(votes, 2):
            pairs[first, second][votes[first], votes[second]] += 1
        if 2 * sum(votes.values()) == len(votes):
            disputed.append(record.id)
        elif status == "error":
            errors += 1
        else:
            table[label := 2 * sum(votes.values()) > len(votes), status == "pass"] += 1
            if label != (status == "pass"):
                disagreements.append(_disagreement(record, label, status, reason))
    if not (table or errors or disputed):
        raise refuse("no-labels", path=first_few(list(map(str, paths)) or [str(reviews)]), name=name)
    passes, judged = verdicts["pass"], verdicts["pass"] + verdicts["fail"]
    # Repeats of one sample are not independent, so the run counts as no more than its samples.
    scale = min(1, len(seen) / (judged or 1))
    found = Calibration(
        **asdict(calibrate(table, passes * scale, judged * scale)),
        check=name,
        errors=errors,
        unmatched=[sample for sample, labels in waiting.items() if labels],
        disagreements=disagreements,
        disputed=disputed,
        reviewers=[between_reviewers(first, second, both) for (first, second), both in sorted(pairs.items())],
        warnings=problems.warning_records(),
    )
    if page:
        write_file(page, pages.page("calibration", found=found))
    return found


def _disagreement(record: TrialRecord, label: bool, judge: Status, reason: str) -> Disagreement:
    asked, answer = as_text("" if record.input is None else record.input), record.transcript.output or ""
    return Disagreement(
        record.id, "pass" if label else "fail", judge, reason, shorten(asked, 500), shorten(answer, 1000)
    )


def labelling_sheet(folder: Path, name: str, path: Path, size: int, seed: int) -> LabellingSheet:
    """A random sample of the answers, with nothing of the judge's in it."""
    _validate_check(run := open_run(folder), name)
    if path.exists():
        raise refuse("would-overwrite.labels", path=path)
    chance, kept, eligible = random.Random(seed), list[TrialRecord](), 0
    for record in run.records():
        if not record.error and _result(record, name):
            eligible += 1
            if len(kept) < size:
                kept.append(record)
            elif (slot := chance.randrange(eligible)) < size:
                kept[slot] = record
    chance.shuffle(kept)
    header = [
        say(f"header.{key}") for key in ("id", "trial", "label", "question", "answer", "reference", "source-text")
    ]
    rows = (
        [
            r.id,
            r.trial,
            None,
            question_text(r),
            whole_answer(r.transcript, r.turns) if r.turns else r.transcript.output,
            r.expected,
            r.context if r.transcript.context is None else r.transcript.context,
        ]
        for r in kept
    )
    choices = {say("header.label"): [say("header.pass"), say("header.fail")]}
    with writing(path):
        write_atomically(path, write_sheet(path.suffix, header, rows, choices))
    return LabellingSheet(name, str(path), len(kept))
