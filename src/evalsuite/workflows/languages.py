"""The language that a suite or a stored run names. It is needed before either is loaded, to word what is wrong."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from evalsuite import limits
from evalsuite.documents.files import as_text_stream
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.problems import Problems, SuiteError
from evalsuite.state.language import language_called
from evalsuite.store.runs import RESULTS, SUMMARY, Run
from evalsuite.workflows.suite_files import suite_file

_LANGUAGE_LINE = re.compile(r"^(?:language|语言)\W+(\w+)", re.MULTILINE)


def language_of(subjects: Iterable[object]) -> str | None:
    """That of the first to name one. Each is a path, or a suite as a mapping; anything else names none."""
    return next(filter(None, map(_language_of, subjects)), None)


def _language_of(subject: object) -> str | None:
    if isinstance(subject, Mapping):
        return language_called(subject.get("language"))
    if isinstance(subject, str | os.PathLike):
        path = Path(subject)
        # To word why a suite is no run would read the whole catalogue of problems.
        if path.name in (SUMMARY, RESULTS, "latest") or os.path.isfile(path / SUMMARY):
            with suppress(SuiteError, OSError):
                return Run.open(path).head.language
        with suppress(SuiteError, OSError):
            return _written_in(suite_file(path))
    return None


def _written_in(path: Path) -> str | None:
    """A suite that is too broken to parse, or is not UTF-8, must still be explained in its own language."""
    if not path.is_file():
        return None
    with path.open("rb") as binary, as_text_stream(binary, errors="replace") as stream:
        text = stream.read(limits.YAML_BYTES)
    if line := _LANGUAGE_LINE.search(text):
        return language_called(line[1])
    return language_called(load_yaml(path, Problems())["language"].value) if "language" in text else None
