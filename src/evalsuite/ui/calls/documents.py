"""Opening, editing and saving files."""

import difflib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from msgspec import Struct

from evalsuite import limits
from evalsuite.documents.files import reading
from evalsuite.documents.node import Node
from evalsuite.editing import git
from evalsuite.editing.csv_grid import CsvGrid
from evalsuite.editing.drafts import Draft
from evalsuite.editing.grids import Grid, GridChange
from evalsuite.editing.record_grids import JsonLinesGrid, YamlGrid, is_a_sample
from evalsuite.editing.text_files import with_line_ends_of, with_plain_line_ends
from evalsuite.editing.yaml_edits import content_of, rewritten
from evalsuite.problems import SuiteError, refuse
from evalsuite.samples.formats import format_of
from evalsuite.samples.headers import Headers
from evalsuite.samples.source import Source
from evalsuite.ui.editor import Editor, Job, call, inside
from evalsuite.ui.fields import Action, Field
from evalsuite.ui.folder import sample_files, text_files
from evalsuite.ui.forms import Form
from evalsuite.ui.orders import Remark, remarks_on
from evalsuite.values.jsonio import digest

_MOST_DIFF_LINES = 2000


class View(Struct, frozen=True):
    """A file of a suite, and how the page shows it."""

    suite: str
    file: str
    shape: Literal["form", "grid", "text"]


class Conflict(Struct, frozen=True):
    others_version: str
    mine: str
    others: str
    """Each as a diff from what was loaded."""
    can_merge: bool


@dataclass
class Document:
    stamp: str
    version: str = ""
    is_unsaved: bool = False
    can_undo: bool = False
    can_redo: bool = False
    is_read_only: bool = False
    conflict: Conflict | None = None
    problems: list[Remark] = field(default_factory=list)
    """Why it cannot be shown in that shape."""
    text: str | None = None
    grids: list[Grid] | None = None
    form: list[Field] | None = None
    sample_files: list[str] | None = None
    text_files: list[str] | None = None


class Pulse(Struct, frozen=True):
    stamps: dict[str, str]
    unsaved: list[str]
    jobs: dict[str, Job]


def _stamp(editor: Editor, path: Path) -> str:
    """Changes when the file does, on disk or in another tab."""
    draft = editor.drafts.get(path)
    with suppress(OSError):
        facts = os.stat(path)
        return f"{editor.started} {facts.st_mtime_ns} {facts.st_size} {draft and draft.version}"
    return ""


def root_of(draft: Draft) -> Node | None:
    with suppress(SuiteError):
        return content_of(draft.text, draft.path)
    return None


def form_of(editor: Editor, suite: str, root: Node | None) -> Form | None:
    if root is None or not isinstance(root.value, dict | None):
        return None
    return Form(root, editor.offers.get(suite, editor.built_in_offers))


def _source(editor: Editor, view: View) -> Source | None:
    root = None if view.file == view.suite else root_of(editor.draft(view.suite))
    return next((one.source for one in (sample_files(root) if root else ()) if one.path == inside(view.file)), None)


def _draft(editor: Editor, view: View) -> Draft:
    source = _source(editor, view)
    return editor.draft(view.file, source.encoding if source else None)


def _table(editor: Editor, view: View, text: str) -> CsvGrid | YamlGrid | JsonLinesGrid:
    if (kind := format_of(path := Path(view.file))) in ("csv", "tsv"):
        source = _source(editor, view)
        return CsvGrid(text, view.file, "\t" if kind == "tsv" else ",", Headers.of(source) if source else Headers())
    if kind != "yaml":
        return JsonLinesGrid(text, view.file)
    content, is_suite = content_of(text, path).value, view.file == view.suite
    if not is_suite and isinstance(content, dict) and "samples" not in content:
        raise refuse("cannot-edit.shape", path=view.file)  # it is one sample, and a new row would hide it from runs
    return YamlGrid(text, path, is_suite=is_suite)


def _workbook(path: Path) -> list[Grid]:
    from openpyxl.utils import get_column_letter

    from evalsuite.samples.workbook import sheets_as_text

    with reading(path):
        sheets = sheets_as_text(path, limits.SHOWN_ROWS)
    grids = []
    for title, rows in sheets.items():
        while rows and not any(rows[-1]):
            rows.pop()
        width = max((at for row in rows for at, cell in enumerate(row, 1) if cell), default=1)
        columns = list(map(get_column_letter, range(1, width + 1)))
        grids.append(Grid(columns, [row[:width] for row in rows], list(range(1, len(rows) + 1)), title))
    return grids


def _diff(before: str, after: str) -> str:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=2)
    return "\n".join(islice(lines, 2, _MOST_DIFF_LINES))


def _conflict(editor: Editor, draft: Draft) -> Conflict | None:
    if (others := draft.others_text()) is None:
        return None
    editor.veil.learn_text(f"others' {draft.path}", draft.loaded_text + "\n" + others)
    can_merge = git.merged(draft.text, draft.loaded_text, others) is not None
    return Conflict(digest(others), _diff(draft.loaded_text, draft.text), _diff(draft.loaded_text, others), can_merge)


def _document(editor: Editor, view: View, draft: Draft) -> Document:
    draft.follow_disk()
    conflict = _conflict(editor, draft)
    can_undo, can_redo = draft.can_go(back=True), draft.can_go(back=False)
    found = Document(_stamp(editor, draft.path), draft.version, draft.is_unsaved, can_undo, can_redo, False, conflict)
    if format_of(draft.path) == "yaml":
        editor.veil.learn_suite(draft.path, draft.text)
    else:
        editor.veil.learn_text(str(draft.path), draft.text)
        editor.veil.learn_folder(draft.path.parent)
    if view.shape == "grid":
        try:
            found.grids = [_table(editor, view, draft.text).grid]
        except SuiteError as error:
            found.problems = remarks_on(error.problems)
        return found
    found.text = with_plain_line_ends(draft.text)
    if view.shape == "form" and (root := root_of(draft)) and (form := form_of(editor, view.suite, root)):
        samples = [one.path for one in sample_files(root)]
        has_own = any(is_a_sample(item.value) for item in root["samples"].items()) or not samples
        found.form = form.parts
        found.sample_files = [path.as_posix() for path in samples] + [view.suite] * has_own
        found.text_files = [path.as_posix() for path in text_files(Path(view.suite), root)]
    return found


@call
def open_document(editor: Editor, view: View) -> Document:
    if format_of(path := inside(view.file)) == "xlsx":
        editor.veil.learn_folder(path.parent)
        return Document(_stamp(editor, path), is_read_only=True, grids=_workbook(path))
    with editor.lock:
        return _document(editor, view, _draft(editor, view))


def _edited(editor: Editor, view: View, version: str, edit: Callable[[str], str], topic: str = "") -> Document:
    with editor.lock:
        if (draft := _draft(editor, view)).version != version:
            raise refuse("changed-elsewhere", path=view.file)
        draft.change(edit, topic)
        return _document(editor, view, draft)


@call
def edit_text(editor: Editor, view: View, version: str, text: str, topic: str = "") -> Document:
    return _edited(editor, view, version, lambda old: with_line_ends_of(old, text), topic)


@call
def edit_field(
    editor: Editor, view: View, version: str, field: str, action: Action, text: str = "", topic: str = ""
) -> Document:
    def edit(old: str) -> str:
        if (form := form_of(editor, view.suite, root := content_of(old, Path(view.file)))) is None:
            raise refuse("cannot-edit")
        return rewritten(old, root.value, form.after(field, action, text))

    return _edited(editor, view, version, edit, topic)


@call
def edit_grid(editor: Editor, view: View, version: str, change: GridChange) -> Document:
    return _edited(editor, view, version, lambda old: _table(editor, view, old).changed(change))


@call
def undo(editor: Editor, view: View, back: bool) -> Document:
    with editor.lock:
        (draft := _draft(editor, view)).go(back)
        return _document(editor, view, draft)


@call
def settle(editor: Editor, view: View, others_version: str, keep: Literal["mine", "others", "both"]) -> Document:
    def choose(others: str) -> str:
        if keep != "both":
            return others if keep == "others" else draft.text
        if (both := git.merged(draft.text, draft.loaded_text, others)) is None:
            raise refuse("changed-on-disk", path=view.file)
        return both

    with editor.lock:
        (draft := _draft(editor, view)).settle(others_version, choose)
        return _document(editor, view, draft)


@call
def discard(editor: Editor, file: str) -> None:
    with editor.lock:
        editor.draft(file).discard()


@call
def save(editor: Editor, files: list[str]) -> list[str]:
    """Gives those that were left alone, because someone else has changed them too."""
    in_conflict, wanted = [], set(map(inside, files))
    with editor.lock:
        for draft in (draft for draft in editor.unsaved() if draft.path in wanted):
            if draft.others_text() is None:
                draft.save()
            else:
                in_conflict.append(draft.path.as_posix())
    return in_conflict


@call
def pulse(editor: Editor, files: list[str]) -> Pulse:
    with editor.lock:
        stamps = {file: _stamp(editor, inside(file)) for file in files}
        return Pulse(stamps, [draft.path.as_posix() for draft in editor.unsaved()], dict(editor.jobs))
