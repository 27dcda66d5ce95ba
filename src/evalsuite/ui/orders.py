"""What the server asks of a worker, and what comes back."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from evalsuite.problems import Problem
from evalsuite.records.findings import GateRecord
from evalsuite.records.previews import TableReading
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


def remarks_on(problems: Iterable[Problem]) -> list[Remark]:
    records = ((problem.to_record(), problem.is_warning) for problem in problems)
    return [Remark(r.code, r.message, r.fix, r.file or "", r.line or 0, r.cell, warns) for r, warns in records]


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
    unsaved: dict[str, bytes] = {}


class Inspection(Struct, frozen=True):
    problems: list[Remark]
    offers: Offers | None = None
    needs_code: bool = False
    samples: int | None = None
    gates: list[GateRecord] = []
    tables: list[TableReading] = []
    preview: Preview | None = None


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
