"""Starting and stopping runs, and what can be done with a stored one."""

import threading
from contextvars import copy_context
from itertools import count

from msgspec.structs import replace

from evalsuite.problems import SuiteError, refuse
from evalsuite.ui.editor import Editor, Job, call, inside, is_editable
from evalsuite.ui.history import RunRow, rows_of
from evalsuite.ui.orders import Estimated, Progress, Refused, Start, remarks_on
from evalsuite.workflows.promote import Promotion, promote

_MOST_LISTED = 100
_numbers = count(1)


def _within_folder(flags: Start) -> Start:
    for folder in filter(None, (flags.failed, flags.resume, flags.rescore)):
        inside(folder)
    return flags


@call
def list_runs(editor: Editor, suite: str) -> list[RunRow]:
    return rows_of(editor.history.runs_of(inside(suite))[:_MOST_LISTED])


@call
def estimate_run(editor: Editor, suite: str, flags: Start) -> Estimated:
    editor.trusted.add(suite)
    return editor.ask_worker(suite, "estimate", replace(_within_folder(flags), dry_run=True), Estimated)


@call
def start_run(editor: Editor, suite: str, flags: Start) -> Job:
    """Of the files as they are saved, so that the command line would give the same."""
    editor.trusted.add(suite)
    order = replace(editor.order(suite, replace(_within_folder(flags), dry_run=False)), unsaved={})
    with editor.lock:
        if suite in editor.jobs and editor.jobs[suite].is_running:
            raise refuse("already-running")
        job = editor.jobs[suite] = Job(next(_numbers))
        worker = editor.workers.take(suite, "run")

    def note(progress: Progress) -> None:
        job.progress = progress

    def follow() -> None:
        try:
            job.folders = worker.carry_out(order, note)
        except Refused as error:
            job.problems = error.problems
        except SuiteError as error:
            job.problems = remarks_on(error.problems)
        finally:
            job.is_running = False

    threading.Thread(target=copy_context().run, args=(follow,), daemon=True).start()
    return job


@call
def stop_run(editor: Editor, suite: str) -> None:
    editor.workers.stop(suite, "run")


@call
def promote_record(editor: Editor, run: str, id: str, file: str, mask: bool) -> Promotion:
    if not is_editable((path := inside(file)).with_suffix(".csv")):  # `promote` checks its ending, and takes .xlsx too
        raise refuse("outside-folder", path=file)
    with editor.lock:
        if any(draft.path == path for draft in editor.unsaved()):
            raise refuse("unsaved", path=file)
        return promote(inside(run), path, [id], [], None, mask=mask)
