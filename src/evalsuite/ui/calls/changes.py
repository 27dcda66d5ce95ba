"""Looking at what has changed, and committing it."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from evalsuite.editing import git
from evalsuite.problems import SuiteError, refuse
from evalsuite.ui.editor import EDITABLE, Editor, call
from evalsuite.ui.folder import suite_files

_MOST_FILES = 300
_MOST_CHARACTERS = 200_000
_SHOWN = (*EDITABLE, ".py", ".gitignore", "baseline.json")
"""Another kind of file may be one of credentials."""


class Changed(Struct, frozen=True):
    file: str
    kind: str
    diff: str
    has_a_key: bool
    is_ours: bool
    """Whether it belongs with a suite, and so is probably meant to be committed."""


class Changes(Struct, frozen=True):
    is_repository: bool
    branch: str = ""
    knows_author: bool = True
    files: list[Changed] = []
    more: int = 0


def _changed(editor: Editor, change: git.Change, suites: list[Path]) -> Changed:
    diff = git.diff_of(change)[:_MOST_CHARACTERS] if change.file.lower().endswith(_SHOWN) else ""
    editor.veil.learn_folder(Path(change.file).parent)
    editor.veil.learn_text(f"diff of {change.file}", diff)
    added = "\n".join(line for line in diff.split("\n") if line.startswith("+"))
    is_ours = any(Path(change.file).parent == suite.parent for suite in suites) or Path(change.file) in editor.drafts
    return Changed(change.file, change.kind, diff, editor.veil.hide(added) != added, is_ours)


@call
def list_changes(editor: Editor) -> Changes:
    if not git.is_repository():
        return Changes(False)
    found, knows_author = git.changes(), bool(git.setting("user.name") and git.setting("user.email"))
    suites = list(suite_files())
    for suite in suites:
        with suppress(SuiteError):
            editor.suite_text(suite)
    shown = [_changed(editor, change, suites) for change in found[:_MOST_FILES]]
    return Changes(True, git.branch(), knows_author, shown, len(found) - len(shown))


@call
def commit(editor: Editor, files: list[str], message: str, name: str = "", email: str = "") -> str:
    chosen = [change for change in git.changes() if change.file in files]
    if not (chosen and message.strip()) or len(chosen) < len(set(files)):
        raise refuse("cannot-commit.incomplete")
    return git.commit(chosen, message.strip(), {"user.name": name, "user.email": email} if name and email else {})
