"""Which file a suite is in."""

import os
from pathlib import Path

from evalsuite.store.runs import Run


def suite_file(path: Path) -> Path:
    """A folder stands for the suite.yaml in it."""
    return path / "suite.yaml" if os.path.isfile(path / "suite.yaml") else path


def suite_of(run: Run, named: Path | None) -> Path | None:
    if named:
        return suite_file(named)
    # A run from before `suite_file` was stored names its suite as seen from a folder that is most likely above its own.
    own = [run.folder.resolve() / run.head.suite_file] if run.head.suite_file else []
    guesses = [start / run.head.file for start in run.folder.resolve().parents]
    return next((Path(os.path.normpath(path)) for path in own or guesses if path.is_file()), None)
