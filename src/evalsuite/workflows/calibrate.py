"""`evalsuite calibrate`: a stored run's judge against people's labels."""

import random
from collections import Counter
from pathlib import Path

from msgspec.structs import asdict

from evalsuite.documents.files import write_atomically, write_file, writing
from evalsuite.documents.sheets import unguarded, write_sheet
from evalsuite.engine.stored import open_run, question_of
from evalsuite.metrics.calibration import calibrate
from evalsuite.problems import BadValue, Problems, refuse, suggest
from evalsuite.records.inspections import Calibration, Disagreement, LabellingSheet
from evalsuite.records.results import CheckRecord, Status, TrialRecord
from evalsuite.records.sample import column_value
from evalsuite.records.slo import CHECK_METRIC
from evalsuite.reports import html
from evalsuite.samples.source import Source
from evalsuite.samples.stream import read_named_file
from evalsuite.store.runs import Run
from evalsuite.text.looks import comparable
from evalsuite.values import kinds
from evalsuite.values.quoting import as_text, is_blank, quote, shorten

_LABELS = dict.fromkeys(("pass", "passed", "1", "y", "good", "correct", "通过", "对", "正确", "合格"), True)
_LABELS |= dict.fromkeys(
    ("fail", "failed", "0", "n", "bad", "incorrect", "wrong", "不通过", "未通过", "失败", "错", "错误", "不合格"), False
)


def _validate_check(run: Run, name: str) -> None:
    known = dict.fromkeys(match[1] for match in map(CHECK_METRIC.fullmatch, run.findings.metrics) if match)
    if name not in known:
        raise refuse("unknown-check.in-run", fix=suggest(name, known), folder=run.folder, name=name)


def _result(record: TrialRecord, name: str) -> CheckRecord | None:
    return next((c for c in record.checks if c.name == name and c.status != "skipped"), None)


def _read_labels(path: Path) -> dict[tuple[str, int | None], bool]:
    problems = Problems()
    source = Source.from_flag("--labels", path)
    source.fields = {"vars.label": "label", "vars.id": "id"}
    labels: dict[tuple[str, int | None], bool] = {}
    for row in read_named_file(source, problems):
        if is_blank(word := row.variables.get("label")):
            continue
        written = as_text(column_value(row.columns, "id") or row.variables.get("id")).strip()
        key = (unguarded(written), row.get("trial"))
        try:
            label = _LABELS.get(comparable(as_text(word).strip()))
            label = kinds.read_boolean(word) if label is None else label
        except BadValue:
            problems.add("bad-label", row.place("label"), word=quote(word))
            continue
        if labels.setdefault(key, label) != label:
            problems.add("labels-disagree", row.place(), id=key[0])
    problems.raise_if_any()
    return labels


def against_labels(folder: Path, name: str, path: Path, page: Path | None = None) -> Calibration:
    _validate_check(run := open_run(folder), name)
    labels = _read_labels(path)
    table, verdicts = Counter[tuple[bool, bool]](), Counter[str]()
    errors, disagreements, seen = 0, [], set()
    for record in run.records():
        if (result := _result(record, name)) is None:
            continue
        # A fallback's verdict says nothing about the judge.
        status: Status = "error" if result.fallback else result.status
        verdicts[status] += 1
        seen.add(record.id)
        # A label with no trial number is about the sample's first answer.
        label = labels.pop((record.id, record.trial), None)
        if label is None and (label := labels.pop((record.id, None), None)) is None:
            continue
        if status == "error":
            errors += 1
            continue
        table[label, status == "pass"] += 1
        if label != (status == "pass"):
            asked, answer = as_text("" if record.input is None else record.input), record.transcript.output or ""
            people: Status = "pass" if label else "fail"
            disagreements.append(
                Disagreement(record.id, people, status, result.reason, shorten(asked, 500), shorten(answer, 1000))
            )
    if not (table or errors):
        raise refuse("no-labels", path=path, name=name)
    passes, judged = verdicts["pass"], verdicts["pass"] + verdicts["fail"]
    # Repeats of one sample are not independent, so the run counts as no more than its samples.
    scale = min(1, len(seen) / (judged or 1))
    agreement = asdict(calibrate(table, passes * scale, judged * scale))
    found = Calibration(
        **agreement, check=name, errors=errors, unmatched=[key[0] for key in labels], disagreements=disagreements
    )
    if page:
        write_file(page, html.page("calibration", found=found))
    return found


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
    header = ["id", "trial", "label", "question", "answer", "reference", "source text"]
    rows = (
        [
            r.id,
            r.trial,
            None,
            next(iter(question_of(r).values()), None),
            r.transcript.output,
            r.expected,
            r.context if r.transcript.context is None else r.transcript.context,
        ]
        for r in kept
    )
    with writing(path):
        write_atomically(path, write_sheet(path.suffix, header, rows))
    return LabellingSheet(name, str(path), len(kept))
