"""Finding the other runs that a run has to do with."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from evalsuite.documents.files import cache_folder, write_atomically
from evalsuite.problems import SuiteError
from evalsuite.store.runs import RUNS, SUMMARY, Run
from evalsuite.store.writer import folder_name

_MOST_LOOKED_AT = 200


def runs_in(folder: Path, label: str = "") -> Iterator[Run]:
    """Newest first, where folders are named by their time. With a label, each is in a subfolder of that name."""
    with suppress(OSError):
        for child in islice(sorted(folder.iterdir(), reverse=True), _MOST_LOOKED_AT):
            if run := _opened(child / label):
                yield run


def runs_beside(run: Run) -> Iterator[Run]:
    """Those of the same suite and target, in the folders beside this one's."""
    own, head = run.folder.resolve(), run.head
    cousins = runs_in(own.parent.parent, own.name) if head.label or own.name == folder_name(head.suite) else ()
    for other in (*runs_in(own.parent), *cousins):
        if (other.head.suite, other.head.label) == (head.suite, head.label) and other.folder != own:
            yield other


def _opened(folder: Path) -> Run | None:
    with suppress(SuiteError, OSError):
        return Run.open(folder) if (folder / SUMMARY).is_file() else None
    return None


def _signpost(baseline: str) -> Path:
    return cache_folder() / "baselines" / folder_name(baseline)


def note_origin(baseline: str, folder: Path) -> None:
    """A baseline is kept in git, so it must not name a folder of this machine. The cache does that for it."""
    with suppress(OSError):
        _signpost(baseline).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(_signpost(baseline), os.fsencode(folder.resolve()))


def compared_with(run: Run) -> Run | None:
    """The run with the answers behind this one's comparison, if it is still there."""
    head = run.head
    if not head.held_to_baseline:
        return _opened(run.folder / head.first_target) if head.first_target else None
    candidates = [*runs_beside(run), *runs_in(RUNS / folder_name(head.suite))]
    with suppress(OSError):
        candidates += filter(None, [_opened(Path(os.fsdecode(_signpost(head.held_to_baseline).read_bytes())))])
    savers = [
        other
        for other in candidates
        if (other.head.saved_baseline, other.head.suite) == (head.held_to_baseline, head.suite)
        and other.head.started <= head.started
    ]
    return max(savers, key=lambda other: other.order, default=None)
