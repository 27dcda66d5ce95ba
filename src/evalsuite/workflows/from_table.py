"""`evalsuite init --from`: a suite for a workbook or CSV file that a team already has."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalsuite.i18n import count, say
from evalsuite.importers.workbook import Survey, survey
from evalsuite.problems import Problem, Problems, SuiteError, refuse
from evalsuite.records.previews import TableReading
from evalsuite.records.sample import ANSWER_FIELDS, COLUMN_CHECKS, Sample
from evalsuite.samples.ids import Ids
from evalsuite.samples.stream import SampleStream
from evalsuite.state.context import current, spoken_language
from evalsuite.values.quoting import as_text, first_few
from evalsuite.workflows.from_curl import Pasted, init_from_curl
from evalsuite.workflows.init import Draft, Started, explained, write_starter
from evalsuite.workflows.loading import SuiteSource
from evalsuite.workflows.validate import validate_suites

_MODEL = {"name": "gpt-5.4-mini"}
_SHORT_ANSWER = 30
"""A reference answer that is longer is a sentence, which no agent repeats word for word."""


@dataclass(frozen=True)
class FromTable:
    started: Started
    tables: list[TableReading]
    problems: list[Problem]
    """What `validate` says of the new suite."""
    language: str | None


def _has(samples: list[Sample], name: str) -> list[bool]:
    return [any(name in part.fields for part in (sample, *(sample.rows or ()))) for sample in samples]


def _entry(found: Survey, table: Path, folder: Path) -> dict[str, Any]:
    entry: dict[str, Any] = {"file": Path(os.path.relpath(table, folder)).as_posix()}
    if table.suffix.lower() in (".xlsx", ".xlsm"):
        entry["sheets"] = "all"  # also for one, so that a sheet that is added later is not forgotten
    if found.source.conversation:
        entry["conversation"] = found.source.conversation
    return entry | ({"fields": found.guesses} if found.guesses else {})


def _checks(samples: list[Sample], notes: list[str]) -> list[Any]:
    checks: list[Any] = ["non_empty"]
    parts = [part for sample in samples for part in sample.rows or [sample]]
    if lengths := sorted(len(as_text(part.fields["expected"])) for part in parts if "expected" in part.fields):
        is_short = lengths[len(lengths) // 2] <= _SHORT_ANSWER
        name, options = ("contains_expected", {}) if is_short else ("similarity", {"min": "50%"})
        options |= {} if all(_has(samples, "expected")) else {"when": "{{ expected is not none }}"}
        checks.append({name: options} if options else name)
        notes.append(say("table.short-answers") if is_short else say("table.long-answers"))
    checked = zip(*(_has(samples, name) for name in (*COLUMN_CHECKS, "expected", "checks")), strict=True)
    if bare := [sample.id for sample, has in zip(samples, checked, strict=True) if not any(has)]:
        notes.append(say("table.unchecked", samples=count(len(bare), "sample"), ids=first_few(bare)))
    return checks


def _draft(found: Survey, samples: list[Sample], table: Path, folder: Path, notes: list[str]) -> Draft:
    parts = [
        explained(say("table.about-samples"), samples=[_entry(found, table, folder)]),
        explained(say("table.about-checks"), checks=_checks(samples, notes)),
    ]
    for name, key in (("rubric", "judge_model"), ("simulated_user", "user_model")):
        if any(_has(samples, name)):
            parts.append(explained(say("table.about-model", name=name), **{key: _MODEL}))
            notes.append(say("table.needs-model", name=name, key=key))
    parts.append(explained(say("table.about-reviews"), reviews="reviews.csv"))
    parts.append(explained(say("table.about-slos"), slos={"pass_rate": {"min": "100%"}}))
    return Draft(parts, found.source.is_chinese or spoken_language() == "zh")


def init_from_table(table: Path, folder: Path, curl: Pasted | None, services: list[str]) -> FromTable:
    if (suite := folder / "suite.yaml").exists():
        raise refuse("would-overwrite.starter", taken=suite)
    found = survey(table, "--from", {}, guesses_questions=True)
    with current().speaking("zh" if found.source.is_chinese else current().language):
        source = replace(found.source, acting_fields=frozenset(["simulated_user"]), may_be_empty=False)
        stream = SampleStream({}, problems := Problems(), Ids(problems, may_repeat=True))
        if not (samples := list(stream.read([source]))):
            problems.raise_if_any()
        tables = [one.reading() for one in stream.tables if one.has_cells]
        notes = [say("table.guessed", column=column, name=name) for name, column in found.guesses.items()]
        if unread := {c.column: None for one in tables for c in one.columns or () if c.read_as is None}:
            notes.append(say("table.unread", columns=first_few(list(unread), 20), column=next(iter(unread))))
        draft = _draft(found, samples, table, folder, notes)
        if curl:
            started = init_from_curl(curl, folder, services, draft)
        elif any(any(_has(samples, name)) for name in ANSWER_FIELDS):
            target = explained(say("table.about-recorded"), target="recorded")
            started = write_starter(folder, draft.files(folder, target), services)
        else:
            target = explained(say("table.about-target"), target={"model": _MODEL})
            started = write_starter(folder, draft.files(folder, target), services)
            notes.append(say("table.needs-target", suite=suite))
        return FromTable(Started(started.files, [*notes, *started.notes]), tables, _problems(suite), current().language)


def _problems(suite: Path) -> list[Problem]:
    try:
        return list(map(Problem.from_record, validate_suites([SuiteSource(suite)], strict=False).warnings))
    except SuiteError as error:
        return list(error.problems)
