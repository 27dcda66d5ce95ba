"""The suites in the folder and the files of each, found without loading any."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from evalsuite.config.source_reader import read_sources
from evalsuite.documents.node import Node
from evalsuite.editing.text_files import read_content
from evalsuite.problems import Problems, SuiteError
from evalsuite.samples.formats import files_of
from evalsuite.samples.source import Source
from evalsuite.ui.editor import EDITABLE, inside, is_editable

_MOST_FOLDERS = 5000
_MOST_FILES = 200
_NOT_THEIRS = ("node_modules", "site-packages", "__pycache__", "venv")
_KEYS = [re.compile(rb"""\b%s["']?\s*(?::|\xef\xbc\x9a)""" % key) for key in (b"targets?", b"samples")]


class SampleFile(NamedTuple):
    path: Path
    source: Source


def suite_files() -> Iterator[Path]:
    for folder, below, names in islice(os.walk("."), _MOST_FOLDERS):
        below[:] = sorted(name for name in below if name[0] != "." and name not in _NOT_THEIRS)
        for path in (Path(folder, name) for name in sorted(names) if name.lower().endswith((".yaml", ".yml"))):
            with suppress(SuiteError):
                if path.is_file() and is_editable(inside(str(path))) and _is_a_suite(path):
                    yield path


def _is_a_suite(path: Path) -> bool:
    if path.name == "suite.yaml":
        return True
    content = read_content(path).replace(b"\0", b"")  # which makes UTF-16 readable enough
    return all(key.search(content) for key in _KEYS)


def sample_files(root: Node) -> list[SampleFile]:
    found: dict[Path, SampleFile] = {}
    with suppress(SuiteError):
        for source in read_sources(root["samples"], Problems(), frozenset(), root["language"].value == "zh"):
            with suppress(SuiteError):
                for file in files_of(source)[:_MOST_FILES] if source.pattern else ():
                    found.setdefault(path := inside(str(file)), SampleFile(path, source))
    return list(found.values())


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.endswith(EDITABLE):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _names_in(item)


def text_files(suite: Path, root: Node) -> list[Path]:
    """Those that it names, and the notes and prompts beside it."""
    beside = sorted(path for path in suite.parent.iterdir() if path.suffix in (".md", ".txt", ".j2"))
    found = []
    for path in islice([suite, *(suite.parent / name for name in _names_in(root.value)), *beside], _MOST_FILES):
        with suppress(SuiteError, OSError):
            found += [own] if is_editable(own := inside(str(path))) and own.is_file() else []
    return list(dict.fromkeys(found))
