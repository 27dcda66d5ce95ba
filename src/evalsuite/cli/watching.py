"""`run --watch`."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from evalsuite.cli import console
from evalsuite.config.source_reader import replaced_by
from evalsuite.problems import SuiteError
from evalsuite.samples.formats import files_of
from evalsuite.workflows import loading

_BESIDE = (".py", ".yaml", ".yml", ".csv", ".xlsx", ".md", ".txt", ".js")


def _named_files(paths: tuple[Path, ...], samples: str | None) -> set[Path]:
    files = set(paths)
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
                files.update(files_of(source) if source.pattern else ())
    return files


def _stamps(files: set[Path], folders: set[Path]) -> dict[Path, int]:
    stamps = {}
    for file in files.union(file for folder in folders for file in folder.glob("[!.~]*") if file.suffix in _BESIDE):
        with suppress(OSError, ValueError):
            stamps[file] = file.stat().st_mtime_ns if file.is_file() else 0
    return stamps


def watch_suites(paths: tuple[Path, ...], samples: str | None) -> NoReturn:
    """Each run is a new process, so that an edited agent is really loaded again."""
    arguments = [argument for argument in sys.argv[1:] if argument != "--watch"]
    folders = {path if path.is_dir() else path.parent for path in paths}
    while True:
        files = _named_files(paths, samples)
        before = _stamps(files, folders)
        subprocess.run([sys.executable, "-m", "evalsuite", *arguments], stdout=console.result_stream(), check=False)
        arguments = [argument for argument in arguments if argument != "--open"]
        console.complain("\nWatching for changes. Ctrl-C stops.")
        while _stamps(files, folders) == before:
            time.sleep(0.3)
        time.sleep(0.2)  # an editor may save in several steps
