"""`evalsuite promote`: production records as golden samples, for a person to finish."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalsuite.engine.stored import open_run, question_of
from evalsuite.i18n import say
from evalsuite.problems import Place, WarningRecord, caution, refuse, suggest
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import Rules
from evalsuite.samples.layout import NESTED_STATES
from evalsuite.store.runs import Run
from evalsuite.text.looks import comparable
from evalsuite.text.personal import masked
from evalsuite.text.structures import structure_or_text
from evalsuite.values.jsonio import digest
from evalsuite.values.quoting import as_text, first_few, shorten
from evalsuite.workflows.sample_files import TO_FILL, Row, SampleFile


class Promotion(Struct, frozen=True):
    file: str
    promoted: list[str]
    duplicates: int
    without_input: int
    warnings: list[WarningRecord]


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


def _within(value: Any, change: Callable[[str], str]) -> Any:
    """With each text in it changed. A phone number may be stored as a number."""
    if isinstance(value, dict):
        return {change(key): _within(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_within(item, change) for item in value]
    if isinstance(value, str) or type(value) is int:
        return value if (changed := change(str(value))) == str(value) else changed
    return value


def _sample(record: TrialRecord, question: dict[str, Any], complaint: str, hide: Callable[[str], str]) -> Row:
    answer = shorten(hide(record.transcript.output or ""), 300)
    parts = say("promote.from", source=record.source), complaint, answer and say("promote.answered", answer=answer)
    sample = {"id": record.id, **question, **dict.fromkeys(TO_FILL), "tags": [*record.tags, "promoted"]}
    sample |= {"description": ". ".join(filter(None, parts)), **({} if record.vars is None else {"vars": record.vars})}
    hidden: Row = _within(sample, hide)
    return hidden


def promote(
    folder: Path,
    out: Path,
    ids: list[str],
    statuses: list[str],
    limit: int | None,
    freezes_turns: bool = False,
    mask: bool = False,
) -> Promotion:
    run = open_run(folder)
    file, samples = SampleFile(out, run.head), list[Row]()
    present = file.samples()
    questions, names = {_key(sample.fields) for sample in present}, {sample.id for sample in present}
    duplicates = without_input = 0
    for record, complaint in _chosen(run, ids, statuses):
        if not (question := _question(record, freezes_turns)):
            without_input += 1
            continue
        sample = _sample(record, question, complaint, masked if mask else str)
        if not questions.isdisjoint((_key(question), key := _key(sample))):
            duplicates += 1
        elif len(samples) != limit:
            questions.add(key)
            names.add(name := sample["id"] if sample["id"] not in names else f"{sample['id']}-{key}")
            samples.append(sample | {"id": name})
    if samples:
        file.add(samples)
    personal = [masked(sample["id"]) for sample in samples if _within(sample, masked) != sample]
    warnings = [caution("personal-data", Place(str(out)), ids=first_few(personal)).to_record()] if personal else []
    return Promotion(str(out), [sample["id"] for sample in samples], duplicates, without_input, warnings)
