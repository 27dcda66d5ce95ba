"""All that the server remembers, and how a call of the page is declared."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from evalsuite.config.environment import variables_in
from evalsuite.documents.files import refuse_outside
from evalsuite.editing.drafts import Draft, drafts_left_behind
from evalsuite.editing.text_files import read_content
from evalsuite.problems import refuse
from evalsuite.state.context import spoken_language
from evalsuite.ui.history import History
from evalsuite.ui.offers import Offers, offers_in
from evalsuite.ui.orders import Order, Progress, Remark, Task
from evalsuite.ui.veil import Veil
from evalsuite.ui.workers import Workers
from evalsuite.workflows import loading
from evalsuite.workflows.review import Added

Call = TypeVar("Call", bound=Callable[..., Any])
Result = TypeVar("Result")
CALLS: dict[str, Callable[..., Any]] = {}
EDITABLE = (".yaml", ".yml", ".csv", ".tsv", ".jsonl", ".ndjson", ".md", ".txt", ".j2")
"""Code is not among them."""


def call(function: Call) -> Call:
    """The page calls it by its name, on a thread. Its parameters after the editor are the keys of the request."""
    CALLS[function.__name__] = function
    return function


def inside(name: str) -> Path:
    """A path that the page has sent, without its links."""
    if "\0" in name:
        raise refuse("outside-folder", path=name)
    refuse_outside(path := Path(name))
    if not path.resolve().is_relative_to(Path.cwd()):
        raise refuse("outside-folder", path=name)
    return path.resolve().relative_to(Path.cwd())


def is_editable(path: Path) -> bool:
    return path.suffix.lower() in EDITABLE and not any(part.startswith(".") for part in path.parts)


@dataclass
class Job:
    """A run that the page has started."""

    number: int
    is_running: bool = True
    progress: Progress | None = None
    folders: list[str] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)


class Editor:
    def __init__(self) -> None:
        self.workers, self.veil, self.history = Workers(), Veil(), History()
        self.lock = threading.RLock()
        """Held while a draft is read or changed."""
        self.drafts = {draft.path: draft for draft in drafts_left_behind() if is_editable(draft.path)}
        self.jobs: dict[str, Job] = {}
        self.trusted: set[str] = set()
        """The suites whose code has been asked for."""
        self.offers: dict[str, Offers] = {}
        self.marks: dict[str, Added] = {}
        """The last few, for undo."""
        self.started = os.urandom(4).hex()

    @cached_property
    def built_in_offers(self) -> Offers:
        return offers_in(loading.registry())

    def draft(self, file: str, encoding: str | None = None) -> Draft:
        if not is_editable(path := inside(file)):
            raise refuse("cannot-edit.kind", path=file)
        with self.lock:
            known = self.drafts.get(path)
            if not known or (encoding and encoding != known.encoding and not known.is_unsaved):
                self.drafts[path] = Draft(path, encoding, read_content(path))
            return self.drafts[path]

    def suite_text(self, path: Path) -> str:
        """As it is now, also if it was opened long ago."""
        with self.lock:
            draft = self.drafts.get(inside(str(path)))
            text = draft.text if draft and draft.is_unsaved else Draft(path, None, read_content(path)).text
        self.veil.learn_suite(path, text)
        return text

    def unsaved(self) -> list[Draft]:
        with self.lock:
            return [draft for draft in self.drafts.values() if draft.is_unsaved]

    def order(self, suite: str, task: Task) -> Order:
        inside(suite)
        unsaved = {draft.path.as_posix(): draft.content for draft in self.unsaved()}
        self.veil.learn_folder(Path(suite).parent)
        return Order(suite, task, spoken_language(), suite in self.trusted, unsaved, variables_in(Path(suite).parent))

    def ask_worker(self, suite: str, job: str, task: Task, result: type[Result]) -> Result:
        order = self.order(suite, task)
        return msgspec.convert(self.workers.take(suite, job).carry_out(order), result)
