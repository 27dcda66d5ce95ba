"""`evalsuite promote`: production records as golden samples, for a person to finish."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct

from evalsuite.documents.files import write_atomically, writing
from evalsuite.documents.sheets import with_rows_added, write_sheet
from evalsuite.engine.stored import open_run, question_of
from evalsuite.i18n import say
from evalsuite.problems import Problems, refuse, suggest
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import Rules
from evalsuite.records.sample import ACTING_FIELDS
from evalsuite.samples.layout import NESTED_STATES
from evalsuite.samples.source import Source
from evalsuite.samples.stream import read_named_file
from evalsuite.store.runs import Run
from evalsuite.text.looks import comparable
from evalsuite.text.structures import WrittenFloat, structure_or_text
from evalsuite.values.jsonio import digest
from evalsuite.values.quoting import as_text, shorten

# Each of these checks by itself once it is filled in, which `expected` would not.
_TO_FILL = ("must_mention", "must_not_mention", "must_call", "rubric")
_COLUMNS = ("id", "input", "turns", *ACTING_FIELDS, *_TO_FILL, "tags", "description", "vars")


class Promotion(Struct, frozen=True):
    file: str
    promoted: list[str]
    duplicates: int
    without_input: int


def _key(question: dict[str, Any]) -> str:
    asked = question.get("input") or [turn["input"] for turn in question.get("turns", ())]
    asked = [asked, question["simulated_user"]] if "simulated_user" in question else asked
    said = comparable(" ".join(as_text(structure_or_text(asked)).split()))
    return digest([said, question["initial_state"]] if question.get("initial_state") else said)


def _question(record: TrialRecord, freezes_turns: bool) -> dict[str, Any]:
    question = question_of(record)
    if record.simulated_user and not freezes_turns:
        question = {"simulated_user": record.simulated_user} | ({} if record.input is None else {"input": record.input})
    return question and question | {key: value for key in NESTED_STATES if (value := getattr(record, key)) is not None}


def _complaint(record: TrialRecord, rules: Rules) -> str:
    parts = [say("promote.status", status=record.transcript.status)] if rules.logs_a_failure(record) else []
    if record.status == "fail":
        parts += [f"{check.name}: {check.reason}" for check in record.checks if check.status == "fail"]
    return "; ".join(filter(None, [*parts, record.error]))


def _chosen(run: Run, ids: list[str], statuses: list[str]) -> Iterator[tuple[TrialRecord, str]]:
    rules, missing, known = run.head.rules, set(ids), list[str]()
    for record in run.records():
        complaint, status = _complaint(record, rules), comparable(record.transcript.status or "")
        missing.discard(record.id)
        if len(known) < 5000:
            known.append(record.id)
        if (record.id in ids or status in map(comparable, statuses)) if ids or statuses else complaint:
            yield record, complaint
    for name in missing:
        raise refuse("unknown-id.stored", fix=suggest(name, known), folder=run.folder, name=name)


def promote(
    folder: Path, out: Path, ids: list[str], statuses: list[str], limit: int | None, freezes_turns: bool = False
) -> Promotion:
    run = open_run(folder)
    if out.suffix.lower() not in (".yaml", ".yml", ".csv", ".xlsx"):
        raise refuse("unsupported-file.samples", suffix=out.suffix or out)
    problems, source = Problems(), Source.from_flag("--out", out, may_be_empty=True)
    source = replace(source, acting_fields=frozenset(ACTING_FIELDS))
    present = list(read_named_file(source, problems)) if out.exists() and out.stat().st_size else []
    problems.raise_if_any()
    questions, names = {_key(sample.fields) for sample in present}, {sample.id for sample in present}
    samples: list[dict[str, Any]] = []
    duplicates = without_input = 0
    for record, complaint in _chosen(run, ids, statuses):
        if not (question := _question(record, freezes_turns)):
            without_input += 1
        elif _key(question) in questions:
            duplicates += 1
        elif len(samples) != limit:
            questions.add(_key(question))
            name = record.id if record.id not in names else f"{record.id}-{_key(question)}"
            names.add(name)
            answer = shorten(record.transcript.output or "", 300)
            note = ". ".join(
                filter(
                    None,
                    (
                        say("promote.from", source=record.source),
                        complaint,
                        answer and say("promote.answered", answer=answer),
                    ),
                )
            )
            kept = {
                "tags": [*record.tags, "promoted"],
                "description": note,
                **({} if record.vars is None else {"vars": record.vars}),
            }
            samples.append({"id": name, **question, **dict.fromkeys(_TO_FILL), **kept})
    if samples:
        with writing(out):
            write_atomically(out, _with_samples_added(out, samples))
    return Promotion(str(out), [sample["id"] for sample in samples], duplicates, without_input)


class _Dumper(yaml.SafeDumper):
    """Blanks stay blank, and all text is quoted, so that none reads back as anything else."""


_Dumper.add_representer(WrittenFloat, lambda dumper, number: dumper.represent_float(float(number)))
_Dumper.add_representer(type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", ""))
_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, None if text.isidentifier() else '"'),
)


def _with_samples_added(out: Path, samples: list[dict[str, Any]]) -> bytes:
    exists = out.exists() and out.stat().st_size > 0
    if out.suffix.lower() in (".csv", ".xlsx"):
        rows = [sample | {"tags": "; ".join(sample["tags"])} for sample in samples]
        if exists:
            return with_rows_added(out, rows)
        header = [name for name in _COLUMNS if any(name in row for row in rows)]
        return write_sheet(out.suffix, header, ([row.get(name) for name in header] for row in rows))
    before = out.read_bytes() if exists else say("promote.comment").encode()
    lines = [line for line in before.removeprefix(b"\xef\xbb\xbf").splitlines() if line.strip()[:1] not in b"#"]
    lines = lines[1:] if lines and lines[0].strip() == b"---" else lines
    margin = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    if not all(line[: margin + 1].strip() in (b"", b"-") for line in lines) or (
        lines and lines[0][margin:][:1] != b"-"
    ):
        raise refuse("not-a-plain-list", out=out)
    added = yaml.dump(samples, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**6)
    return before + b"\n" + re.sub(r"(?m)^(?=.)", " " * margin, added).encode()
