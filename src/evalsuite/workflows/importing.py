"""`evalsuite import`."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalsuite import limits
from evalsuite.config.check_reader import read_check
from evalsuite.config.environment import Environment
from evalsuite.config.suite import Suite
from evalsuite.documents.files import read_text, write_file
from evalsuite.documents.node import Node
from evalsuite.editing.yaml_values import as_lines
from evalsuite.i18n import say
from evalsuite.importers.adk import from_adk, is_an_eval_set
from evalsuite.importers.moved import Json, Loss, Moved
from evalsuite.importers.promptfoo.config import is_code, parsed
from evalsuite.importers.promptfoo.suite import from_promptfoo
from evalsuite.problems import Place, Problems, SuiteError, describe_exception, refuse, shown_path
from evalsuite.values.quoting import printable
from evalsuite.workflows import loading

_SUITE, _SAMPLES = "suite.yaml", "samples.yaml"
_ORDER = ("name", "description", "target", "targets", "samples", "checks")


class Imported(Struct, frozen=True):
    suite: str
    samples: int
    not_imported: list[Loss]


class _Objections:
    """Tries a check as a suite would read it."""

    def __init__(self) -> None:
        self._registry = loading.registry()
        self._root = Node.at({"judge_model": "any", "embedding_model": "any"}, Place(_SUITE), Path())
        self._environment = Environment(Path(os.devnull))

    def __call__(self, check: Json) -> str:
        suite = Suite(Path(_SUITE), self._root, Problems(), self._registry, self._environment, "")
        read_check(Node.at(check, Place(_SUITE), Path()), suite)
        try:
            suite.problems.raise_if_any()
        except SuiteError as error:
            return error.problems[0].message
        return ""


def _data_in(path: Path) -> Any:
    return parsed(read_text(path, limits.YAML_BYTES), path)


def _seen_from(out: Path, target: str) -> str:
    file, colon, name = target.rpartition(":")
    if not (colon and file and name.replace(".", "").isidentifier()):
        raise refuse("bad-python-name", Place("--target"), name=target)
    return f"{Path(os.path.relpath(file, out)).as_posix()}:{name}" if file.endswith(".py") else target


def _moved(path: Path, out: Path, target: str | None) -> Moved:
    if is_code(path.name):
        raise refuse("cannot-import.code", path=shown_path(path))
    if is_an_eval_set(data := _data_in(path)):
        if target is None:
            raise refuse("cannot-import.target")
        config = _data_in(beside) if (beside := path.with_name("test_config.json")).is_file() else None
        return from_adk(data, path.name.partition(".")[0], config, _seen_from(out, target))
    if not (isinstance(data, dict) and data.keys() & {"providers", "prompts", "tests", "redteam"}):
        raise refuse("cannot-import", path=shown_path(path))
    moved = from_promptfoo(data, path, out, _Objections())
    if target:
        raise refuse("cannot-import.own-target")
    return moved


def _comment(text: str) -> str:
    return "# " + " ".join(printable(text).split()) + "\n"


def _suite_text(moved: Moved, path: Path) -> str:
    name = path.resolve().parent.name if path.stem.startswith("promptfooconfig") else path.name.partition(".")[0]
    settings = {"name": name or "suite", "samples": _SAMPLES} | moved.settings
    keys = sorted(settings, key=lambda key: _ORDER.index(key) if key in _ORDER else len(_ORDER))
    head = _comment(say("moved.from", file=path.name))
    head += "".join(
        _comment(say("moved.mark", what=loss.what, where=loss.where, why=loss.why)) for loss in moved.losses
    )
    return head + "".join("\n" + "\n".join(as_lines({key: settings[key]})) + "\n" for key in keys)


def import_suite(path: Path, out: Path, target: str | None) -> Imported:
    if taken := [str(out / name) for name in (_SUITE, _SAMPLES) if os.path.lexists(out / name)]:
        raise refuse("would-overwrite.starter", taken=", ".join(taken))
    try:
        moved = _moved(path, out, target)
    except (AttributeError, LookupError, TypeError) as error:  # a part has a shape that its own tool refuses too
        raise refuse("cannot-import.shape", path=shown_path(path), why=describe_exception(error)) from error
    write_file(out / _SAMPLES, "\n".join("\n".join(as_lines([sample])) + "\n" for sample in moved.samples))
    write_file(out / _SUITE, _suite_text(moved, path))
    return Imported(str(out / _SUITE), len(moved.samples), moved.losses)
