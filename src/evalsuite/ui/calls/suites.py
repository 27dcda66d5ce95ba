"""Listing suites, making one, and looking one over."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from evalsuite.documents.files import write_file
from evalsuite.documents.node import Node
from evalsuite.editing.typed import text_of
from evalsuite.editing.yaml_edits import content_of
from evalsuite.problems import Place, SuiteError, refuse
from evalsuite.ui.calls.documents import form_of, root_of
from evalsuite.ui.editor import Editor, call, inside, is_editable
from evalsuite.ui.folder import sample_files, suite_files, text_files
from evalsuite.ui.history import RunRow, is_older_than, rows_of
from evalsuite.ui.orders import Answered, Inspect, Inspection, Locate, Name, Refused, Remark, Try
from evalsuite.workflows import STARTERS
from evalsuite.workflows.from_curl import Pasted, init_from_curl, keep_secret
from evalsuite.workflows.from_table import init_from_table
from evalsuite.workflows.init import starter_files, write_starter

_RUNS_IN_A_TREND = 40


class Listed(Struct, frozen=True):
    file: str
    name: str
    description: str
    sample_files: list[str]
    runs: list[RunRow]
    was_edited_since: bool


class Listing(Struct, frozen=True):
    folder: str
    suites: list[Listed]


class Upload(Struct, frozen=True):
    name: str
    content: bytes


class Made(Struct, frozen=True):
    suite: str
    notes: list[str]


def _listed(editor: Editor, path: Path) -> Listed:
    root = Node.at(None, Place(""), path.parent)
    with suppress(SuiteError):
        root = content_of(editor.suite_text(path), path)
    rows = rows_of(editor.history.runs_of(path)[:_RUNS_IN_A_TREND])
    samples = [one.path for one in sample_files(root)]
    return Listed(
        path.as_posix(),
        text_of(root["name"].value) or path.stem,
        text_of(root["description"].value),
        [file.as_posix() for file in samples],
        rows,
        any(is_older_than(row, [*text_files(path, root), *samples]) for row in rows if row.is_latest),
    )


@call
def list_suites(editor: Editor) -> Listing:
    return Listing(Path.cwd().name, [_listed(editor, path) for path in suite_files()])


@call
def make_suite(editor: Editor, folder: str, starter: str = "", curl: str = "", table: Upload | None = None) -> Made:
    if not is_editable(suite := inside(folder.strip()) / "suite.yaml"):
        raise refuse("outside-folder", path=folder)
    pasted = Pasted(curl, "cURL") if curl.strip() else None
    if table:
        notes = _from_upload(table, suite.parent, pasted)
    elif pasted:
        notes = init_from_curl(pasted, suite.parent, []).notes
    elif starter in STARTERS:
        notes = write_starter(suite.parent, starter_files(starter), []).notes
    else:
        raise refuse("nothing-to-start-from")
    editor.veil.learn_folder(suite.parent)
    return Made(suite.as_posix(), notes)


def _from_upload(upload: Upload, folder: Path, curl: Pasted | None) -> list[str]:
    path = inside(str(folder / Path(upload.name.replace("\\", "/")).name))
    if path.suffix.lower() not in (".xlsx", ".xlsm", ".csv", ".tsv"):
        raise refuse("unsupported-file", suffix=path.suffix or path.name)
    if (is_there := path.exists()) and path.read_bytes() != upload.content:
        raise refuse("would-overwrite.starter", taken=path)
    if not is_there:
        write_file(path, upload.content)
    try:
        return init_from_table(path, folder, curl, []).started.notes
    except SuiteError as error:
        if not is_there:
            path.unlink()
        if error.problems[0].code == "wrong-encoding":  # its usual advice is for a suite that exists
            raise refuse("wrong-encoding.upload", name=path.name) from None
        raise


@call
def inspect_suite(
    editor: Editor, suite: str, page: str = "", against: str | None = None, asks_judges: bool = False
) -> Inspection:
    """A newer inspection from the same page ends this one, unless judges are being paid for it."""
    task = Inspect(against and str(inside(against)), asks_judges)
    try:
        found = editor.ask_worker(suite, "judges" if asks_judges else f"inspect for {page}", task, Inspection)
    except Refused as error:
        found = Inspection(error.problems)
    if found.offers:
        editor.offers[suite] = found.offers
    with editor.lock:
        form = form_of(editor, suite, root_of(editor.draft(suite)))

    def placed(remark: Remark) -> Remark:
        is_own = remark.line and Path(remark.file) == Path(suite)
        return replace(remark, field=form.field_at(remark.line, remark.message)) if form and is_own else remark

    return replace(found, problems=list(map(placed, found.problems)), offers=None)


@call
def load_code(editor: Editor, suite: str) -> None:
    editor.trusted.add(suite)


@call
def try_agent(editor: Editor, suite: str, texts: list[str]) -> Answered:
    editor.trusted.add(suite)
    return editor.ask_worker(suite, "try", Try(texts), Answered)


@call
def stop_trying(editor: Editor, suite: str) -> None:
    editor.workers.stop(suite, "try")


@call
def locate_sample(editor: Editor, suite: str, id: str) -> Place:
    return editor.ask_worker(suite, "locate", Locate(id), Place)


@call
def name_samples(editor: Editor, suite: str, file: str, sheet: str, lines: list[int]) -> list[str]:
    return editor.ask_worker(suite, "name", Name(file, sheet, lines), list[str])


@call
def set_key(editor: Editor, suite: str, name: str, value: str) -> None:
    """It is never read back."""
    if not re.fullmatch(r"[A-Za-z_]\w*", name := name.strip(), re.ASCII) or not value.strip().isprintable():
        raise refuse("bad-variable")
    if (file := (folder := inside(suite).parent) / ".env").is_symlink():
        raise refuse("outside-folder", path=file)
    keep_secret(folder, {name: value.strip()})
    editor.veil.learn_folder(folder)
