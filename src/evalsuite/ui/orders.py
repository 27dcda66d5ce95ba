"""What the server asks of a worker, and what comes back."""

import os
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from evalsuite.problems import Problem
from evalsuite.records.findings import GateRecord
from evalsuite.records.previews import TableReading
from evalsuite.state.context import confinement
from evalsuite.ui.offers import Offers
from evalsuite.workflows.preview import Preview


class Remark(Struct, frozen=True):
    """A problem, as the page shows it."""

    code: str
    message: str
    fix: str = ""
    file: str = ""
    line: int = 0
    cell: str = ""
    is_warning: bool = False
    field: str = ""


def without_values(message: str) -> str:
    return confined.without_values(message) if (confined := confinement()) else message


def remarks_on(problems: Iterable[Problem]) -> list[Remark]:
    remarks = []
    for problem in problems:
        record = problem.to_record()
        message, fix = without_values(record.message), without_values(record.fix)
        file = (record.file or "").replace(os.sep, "/")
        remarks.append(Remark(record.code, message, fix, file, record.line or 0, record.cell, problem.is_warning))
    return remarks


class Inspect(Struct, frozen=True, tag=True):
    against: str | None = None
    """A run, to see what the checks would make of its answers."""
    asks_judges: bool = False


class Try(Struct, frozen=True, tag=True):
    texts: list[str]


class Locate(Struct, frozen=True, tag=True):
    id: str


class Name(Struct, frozen=True, tag=True):
    """The ids of the samples on these lines."""

    file: str
    sheet: str
    lines: list[int]


class Start(Struct, frozen=True, tag=True):
    """Flags of `run`."""

    only: list[str] = []
    tags: list[str] = []
    limit: int | None = None
    failed: str | None = None
    resume: str | None = None
    rescore: str | None = None
    no_mocks: bool = False
    save_baseline: bool = False
    dry_run: bool = False


Task = Inspect | Try | Locate | Name | Start


class Order(Struct, frozen=True):
    suite: str
    task: Task
    language: str
    runs_code: bool
    unsaved: dict[str, bytes]
    variables: dict[str, str]


class Inspection(Struct, frozen=True):
    problems: list[Remark]
    offers: Offers | None = None
    needs_code: bool = False
    samples: int | None = None
    gates: list[GateRecord] = []
    tables: list[TableReading] = []
    preview: Preview | None = None


class Answered(Struct, frozen=True):
    answers: list[str | None]
    error: str
    advice: list[str]
    details: str


class Estimated(Struct, frozen=True):
    lines: list[str]
    problems: list[Remark]


class Progress(Struct, frozen=True):
    title: str
    done: int
    total: int | None
    wrong: int
    latest: list[tuple[str, str]]
    """The last few that went wrong, each with why."""


class Reply(Struct, frozen=True, omit_defaults=True):
    """One with no `progress` is the last."""

    progress: Progress | None = None
    result: Any = None
    problems: list[Remark] = []


class Refused(Exception):
    """A worker found problems."""

    def __init__(self, problems: list[Remark]) -> None:
        self.problems = problems
