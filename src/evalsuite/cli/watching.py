"""`run --watch`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NoReturn

from watchfiles import Change, watch

from evalsuite.cli import console
from evalsuite.config.source_reader import replaced_by
from evalsuite.i18n import say
from evalsuite.problems import SuiteError
from evalsuite.samples.formats import files_of
from evalsuite.workflows import loading
from evalsuite.workflows.suite_files import suite_file

_BESIDE = (".py", ".yaml", ".yml", ".csv", ".xlsx", ".md", ".txt", ".js")


def _named_files(paths: tuple[Path, ...], samples: str | None) -> set[Path]:
    """Some may be patterns."""
    files = {*paths, *(suite_file(path).with_name(".env") for path in paths if path.name)}
    for path in paths:
        # A suite that is broken now is watched all the same.
        with suppress(SuiteError):
            suite = loading.load(path)
            files.update(suite.files)
            for value in (value for target in suite.targets for value in target.options.values()):
                # Any word may name a file. Asking the target would load the agent into this process.
                words = [word for word in (value if isinstance(value, list) else [value]) if isinstance(word, str)]
                files.update(suite.path.parent / word.partition(":")[0] for word in words)
            for source in replaced_by(samples, suite.sources) if samples else suite.sources:
                files.update([source.folder / source.pattern, *files_of(source)] if source.pattern else ())
    return files


def _changes(files: set[Path], folders: set[Path]) -> Iterator[set[Any]]:
    """To the files, and to the likely ones in the folders. An empty set says that there was none for a moment."""
    files, folders = ({Path(os.path.realpath(path)) for path in paths} for paths in (files, folders))

    holders = {file.parent for file in files} - folders

    def matters(change: Change, name: str) -> bool:
        path = Path(name)
        is_named = path in files or path in holders or any(fnmatchcase(name, str(file)) for file in files)
        return (is_named and not (path in holders and change == Change.modified)) or (
            path.parent in folders and path.suffix in _BESIDE and path.name[0] not in ".~"
        )

    # Folders are watched, because an editor may save by putting a new file in the old one's place.
    # So are the folders above those of the samples, which may be replaced whole.
    watched = filter(os.path.isdir, folders | holders | {holder.parent for holder in holders})
    return watch(*watched, watch_filter=matters, recursive=False, step=200, rust_timeout=200, yield_on_timeout=True)


def watch_suites(paths: tuple[Path, ...], samples: str | None) -> NoReturn:
    """Each run is a new process, so that an edited agent is really loaded again."""
    arguments = [argument for argument in sys.argv[1:] if argument != "--watch"]
    folders = {path if path.is_dir() else path.parent for path in paths if path.parent.is_dir()} or {Path()}
    while True:
        changes = _changes(_named_files(paths, samples), folders)
        next(changes)  # The watch begins here, so that an edit during the run counts.
        subprocess.run([sys.executable, "-m", "evalsuite", *arguments], stdout=console.result_stream(), check=False)
        arguments = [argument for argument in arguments if argument != "--open"]
        console.complain("\n" + say("screen.watching"))
        next(filter(None, changes))
