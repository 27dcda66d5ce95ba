"""What a worker does. Each task is one of the command line's workflows."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
from msgspec.structs import asdict, replace

from evalsuite.config.suite import Suite
from evalsuite.documents.files import missing_file
from evalsuite.engine.prepared import Prepared
from evalsuite.planning.planner import Planner
from evalsuite.problems import Place, Problem, SuiteError, as_problems, refuse
from evalsuite.records.results import Finished
from evalsuite.records.sample import Sample
from evalsuite.reports.figures import reasons_against
from evalsuite.reports.terminal import estimate_lines
from evalsuite.reports.tried import tried_lines
from evalsuite.ui.offers import offers_in
from evalsuite.ui.orders import (
    Answered,
    Estimated,
    Inspect,
    Inspection,
    Locate,
    Name,
    Progress,
    Start,
    Task,
    Try,
    remarks_on,
    without_values,
)
from evalsuite.values.quoting import shorten
from evalsuite.workflows import loading
from evalsuite.workflows.batch import Watcher
from evalsuite.workflows.flags import batch_of
from evalsuite.workflows.preview import preview
from evalsuite.workflows.trying import try_turns
from evalsuite.workflows.validate import validation_of

_WITHHELD = "code-not-loaded"
_FOR_WANT_OF_CODE = (_WITHHELD, "unknown-check", "unknown-target", "unknown-metric", "no-checks")


def perform(task: Task, suite: Path, tell: Callable[[Progress], None]) -> Any:
    match task:
        case Inspect():
            return _inspect(suite, task)
        case Try():
            tried = try_turns(suite, task.texts)
            answers = [turn.transcript.output if turn.transcript else None for turn in tried.turns]
            details = click.unstyle("\n".join(tried_lines(tried)))
            return Answered(answers, without_values(tried.error), tried.advice, without_values(details))
        case Locate():
            return _place_of(suite, task.id)
        case Name():
            return _names(suite, task)
        case Start(dry_run=True):
            found = batch_of([suite], Watcher(), **asdict(task)).estimates()
            warnings = remarks_on(as_problems(warning for one in found for warning in one.warnings))
            return Estimated([line.strip() for one in found for line in estimate_lines(one)], warnings)
        case Start():
            return [run.folder.as_posix() for run in batch_of([suite], _Teller(tell), **asdict(task)).run()]


def _inspect(path: Path, task: Inspect) -> Inspection:
    suite = loading.load(path)
    found = Inspection([], offers_in(suite.registry))
    try:
        suite.problems.extend(_missing_agents(suite))
        valid = validation_of(suite, strict=False, imports_agent=False)
    except SuiteError as error:
        needs_code = any(problem.code == _WITHHELD for problem in error.problems)
        sure = (problem for problem in error.problems if not (needs_code and problem.code in _FOR_WANT_OF_CODE))
        return replace(found, problems=remarks_on(sure), needs_code=needs_code)
    problems = remarks_on(as_problems(valid.warnings))
    found = replace(found, problems=problems, samples=valid.samples, gates=valid.gates, tables=valid.tables)
    with suppress(SuiteError):  # a damaged run is no problem of the suite
        return replace(found, preview=preview(path, Path(task.against), task.asks_judges) if task.against else None)
    return found


def _missing_agents(suite: Suite) -> Iterator[Problem]:
    """An agent may take seconds to import, so while someone types, only its file is looked for."""
    for config in (config for config in suite.targets if config.entry.name == "python"):
        file = suite.path.parent / config.options["name"].rpartition(":")[0].replace("\\", "/")
        if file.suffix == ".py" and not file.is_file():
            yield from missing_file(file, config.node["python"].place).problems


def _samples(path: Path) -> Iterator[Sample]:
    suite = loading.load(path)
    return Planner(suite, recorded=True).stream.read(suite.sources)


def _place_of(suite: Path, name: str) -> Place:
    """Rows may have moved since a run stored their lines."""
    if (place := next((sample.place() for sample in _samples(suite) if sample.id == name), None)) is None:
        raise refuse("unknown-id", name=name)
    return Place(Path(place.file).as_posix(), place.line, cell=place.cell)


def _names(suite: Path, wanted: Name) -> list[str]:
    lines, file = set(wanted.lines), Path(wanted.file).resolve()
    there = (sample for sample in _samples(suite) if any(row.line in lines for row in sample.rows or [sample]))
    return [one.id for one in there if (Path(one.origin.name).resolve(), one.origin.sheet) == (file, wanted.sheet)]


class _Teller(Watcher):
    def __init__(self, tell: Callable[[Progress], None]) -> None:
        self._tell = tell

    @contextmanager
    def during(self, prepared: Prepared) -> Iterator[Callable[[Finished], None]]:
        latest = deque[tuple[str, str]](maxlen=5)
        progress = Progress(prepared.config.label, 0, prepared.trials, 0, [])

        def count(finished: Finished) -> None:
            nonlocal progress
            wrong = [record for record in finished.records if record.went_wrong]
            latest.extend((one.id, shorten(without_values(reasons_against(one)[0]), 300)) for one in wrong[-5:])
            done = progress.done + finished.trials
            self._tell(progress := replace(progress, done=done, wrong=progress.wrong + len(wrong), latest=list(latest)))

        count(Finished.of([]))
        yield count
