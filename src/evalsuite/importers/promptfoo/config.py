"""Reads a config and the files that it names. None of them is run."""

import glob
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from evalsuite import limits
from evalsuite.documents.files import read_text
from evalsuite.documents.node import Document
from evalsuite.documents.yaml_reader import parse_yaml
from evalsuite.i18n import say
from evalsuite.importers.moved import CannotMove
from evalsuite.problems import Problem, Problems, SuiteError, shown_path
from evalsuite.state.confinement import is_private

FILE = "file://"
_CODE = re.compile(r"\.(?:[cm]?[jt]s|py|rb|go|sh)(?::[\w.]+)?$")
_NOT_TEXT = re.compile(r"\.(?:pdf|png|jpe?g|gif|webp|bmp|mp[34]|wav|webm|docx?|xlsx?)$", re.IGNORECASE)


class _Unfussy(Problems):
    """What we would take for a slip in a suite is read here as promptfoo reads it."""

    def extend(self, problems: Iterable[Problem]) -> None:
        super().extend(problem for problem in problems if problem.code not in _SLIPS)


_SLIPS = ("hash-starts-comment", "curly-quotes", "full-width-comma", "backslash-in-quotes")


def _as_javascript_has_it(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_javascript_has_it(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_javascript_has_it, value))
    return (int(value) if value.is_integer() else float(value)) if isinstance(value, float) else value


def parsed(text: str, path: Path = Path()) -> Any:
    try:
        return _as_javascript_has_it(json.loads(text))
    except (ValueError, RecursionError):
        root = parse_yaml(text, Document(shown_path(path), path.parent), problems := _Unfussy())
        problems.raise_if_any()
        return _as_javascript_has_it(root.value)


def is_code(name: str) -> bool:
    return _CODE.search(name) is not None


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def paths(self, name: str) -> list[Path]:
        """One, or those that a pattern matches."""
        name = name.removeprefix(FILE)
        if is_code(name):
            raise CannotMove(say("moved.code"))
        if "://" in name:
            raise CannotMove(say("moved.remote"))
        matches = sorted(glob.glob(name, root_dir=self.folder, recursive=True)) if glob.has_magic(name) else []
        return [self.folder / one for one in matches or [name]]

    def text(self, path: Path) -> str:
        if _NOT_TEXT.search(path.name) or is_private(Path(path.name)):
            raise CannotMove(say("moved.not-text", file=path.name))
        try:
            return read_text(path, limits.YAML_BYTES)
        except SuiteError as error:
            raise CannotMove(error.problems[0].message) from None

    def data(self, path: Path) -> Any:
        try:
            if path.suffix == ".jsonl":
                return [parsed(line, path) for line in self.text(path).split("\n") if line.strip()]
            return parsed(self.text(path), path)
        except SuiteError as error:
            raise CannotMove(str(error.problems[0])) from None

    def value(self, value: Any) -> Any:
        """With each `file://` in it replaced by what the file holds."""
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.value, value))
        if not (isinstance(value, str) and value.startswith(FILE)):
            return value
        found = [
            self.data(p) if p.suffix in (".json", ".yaml", ".yml") else self.text(p).strip() for p in self.paths(value)
        ]
        return found if found[1:] else found[0]


def with_references(value: Any, whole: Any, files: Files, depth: int = 0) -> Any:
    """`$ref` replaced by what it points to. One that points nowhere is left, since a JSON Schema has its own."""
    if isinstance(value, list):
        return [with_references(item, whole, files, depth) for item in value]
    if not isinstance(value, dict):
        return value
    rest = {key: with_references(item, whole, files, depth) for key, item in value.items() if key != "$ref"}
    if not isinstance(reference := value.get("$ref"), str) or depth > 8:
        return value | rest
    file, _, pointer = reference.partition("#")
    try:
        found = whole = files.data(files.paths(file)[0]) if file else whole
        for step in filter(None, pointer.split("/")):
            found = found[int(step) if isinstance(found, list) else unquote(step).replace("~1", "/")]
    except (CannotMove, LookupError, TypeError, ValueError):
        return value | rest
    found = with_references(found, whole, files, depth + 1)
    return found | rest if isinstance(found, dict) else found
