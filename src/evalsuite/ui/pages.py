"""The editor's own page, and the reports that it shows in a frame."""

import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from evalsuite.engine.stored import open_run
from evalsuite.i18n import patterns_under
from evalsuite.problems import SuiteError
from evalsuite.records.slo import Strictness
from evalsuite.reports.html import run_page
from evalsuite.reports.pages import page_words
from evalsuite.reports.sides import sides_page
from evalsuite.samples.headers import CHINESE
from evalsuite.state.context import spoken_language
from evalsuite.state.secrets import register
from evalsuite.store.runs import Run
from evalsuite.ui.editor import Editor, inside
from evalsuite.ui.guard import NOTHING_ELSE
from evalsuite.workflows.compare import compare_stored
from evalsuite.workflows.suite_files import suite_of

PACKAGE = Path(__file__).parents[1]
# A report's own policy, which is in the page, narrows its scripts down to one hash.
_REPORT_POLICY = f"{NOTHING_ELSE}; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


class Page(NamedTuple):
    html: str
    policy: str


def editor_page() -> Page:
    nonce = secrets.token_urlsafe(16)  # for the styles that the text editor makes
    fields = {f"field.{name}": meaning for name, meaning in patterns_under("field.").items()}
    fields |= {f"header.{header}": name for name, headers in CHINESE.items() for header in headers}
    words = json.dumps(page_words() | fields | patterns_under("ui.", "editor")).replace("<", "\\u003c")
    shell = (PACKAGE / "ui/web/index.html").read_text(encoding="utf-8")
    html = shell.format(language="zh-Hans" if spoken_language() == "zh" else "en", nonce=nonce, words=words)
    own = "script-src 'self'; connect-src 'self'; frame-src 'self'; img-src data:"
    return Page(html, f"{NOTHING_ELSE}; {own}; style-src 'self' 'nonce-{nonce}'")


def _opened(editor: Editor, folder: str) -> Run:
    run = open_run(inside(folder))
    with suppress(SuiteError):
        editor.veil.learn_folder(inside(str(suite_of(run, None) or folder)).parent)
    for key in editor.veil.keys:
        register(key)
    return run


def report_page(editor: Editor, folder: str) -> Page:
    """Made afresh from the results. A stored page could have been replaced by anything."""
    run = _opened(editor, folder)
    return Page(run_page(run, ("promote",) if run.head.rules.is_log else _actions(run.head.recorded)), _REPORT_POLICY)


def _actions(is_recorded: bool) -> tuple[str, ...]:
    return ("edit", "edit-check", *["promote"] * is_recorded)


def comparison_page(editor: Editor, before: str, after: str) -> Page:
    _opened(editor, before)
    strictness = _opened(editor, after).head.baseline or Strictness()
    return Page(sides_page(compare_stored(inside(before), inside(after), strictness).sides, Path()), _REPORT_POLICY)
