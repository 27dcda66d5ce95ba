"""Imports the user's Python: plugins and agents."""

import importlib
import importlib.util
import inspect
import re
import sys
import traceback
from functools import lru_cache, reduce
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from evalsuite.config.keys import COMMON_OPTIONS
from evalsuite.documents.files import missing_file, refuse_outside
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.plugins.registry import Entry, Registry
from evalsuite.problems import (
    BadValue,
    Place,
    Problem,
    Problems,
    SuiteError,
    describe_exception,
    mistake,
    refuse,
    shown_path,
    suggest,
)
from evalsuite.state.context import current
from evalsuite.values.jsonio import digest

ENTRY_POINT_GROUPS = ("evalsuite.plugins", "evalsuite")
OUR_CODE = Path(__file__).parents[1]


def import_user_module(reference: str, folder: Path, asked_at: Place) -> ModuleType:
    """A `file.py` relative to the folder, or a `package.module`."""
    is_file, path = reference.endswith(".py"), folder / reference.replace("\\", "/")
    if is_file:
        refuse_outside(path, asked_at)
        if not path.is_file():
            raise missing_file(path, asked_at)
    if (confined := current().confinement) and not confined.runs_code:
        raise refuse("code-not-loaded", asked_at, reference=reference)
    # An edit within the same second, of the same length, would be hidden by Python's bytecode cache.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    current().modules.search_in(folder)
    try:
        if is_file:
            return _import_file(path.resolve())
        current().modules.search_in(Path.cwd())
        return importlib.import_module(reference)
    except (SuiteError, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise SuiteError(import_problem(reference, error, asked_at)) from error
    finally:
        sys.dont_write_bytecode = writes_bytecode


def find_user_object(name: str, folder: Path, asked_at: Place) -> tuple[Any, dict[str, Path]]:
    """What `file.py:name` names, and its module's file."""
    module_name, colon, attribute = name.rpartition(":")
    if not (colon and attribute.replace(".", "").isidentifier()):
        raise BadValue("bad-python-name", name=name)
    module = import_user_module(module_name, folder, asked_at)
    try:
        return reduce(getattr, attribute.split("."), module), {
            module_name: Path(module.__file__)
        } if module.__file__ else {}
    except AttributeError:
        own = [key for key, value in vars(module).items() if key[0] != "_" and not inspect.ismodule(value)]
        raise BadValue(
            "unknown-function", fix=suggest(attribute, own), module_name=module_name, attribute=attribute
        ) from None


def _import_file(path: Path) -> ModuleType:
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    if packages and re.search(rb"(?m)^from \.", path.read_bytes()):  # such imports work only within its package
        current().modules.search_in(top := packages[-1].parent)
        return importlib.import_module(".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"))
    current().modules.search_in(path.parent)
    name = path.stem
    if name in sys.stdlib_module_names or getattr(sys.modules.get(name), "__file__", str(path)) != str(path):
        name = f"{name}_{digest(str(path))}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def user_frame(error: BaseException) -> Place | None:
    """The last line of the user's own code that an exception passed through."""
    if isinstance(error, SyntaxError) and error.filename:
        return Place(shown_path(Path(error.filename)), error.lineno or 0, error.text or "")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if "site-packages" not in path.parts and not path.is_relative_to(OUR_CODE):
            if any(path.is_relative_to(folder) for folder in current().modules.folders):
                return Place(shown_path(path), frame.lineno or 0, frame.line or "")
    return None


def import_problem(reference: str, error: BaseException, asked_at: Place | None) -> Problem:
    fix = say("cannot-load.ask-author")
    if inside := user_frame(error):
        line = inside.text.strip()
        fix = say("cannot-load.stopped-at", where=inside, line=line) + f"\n  {fix}"
    if isinstance(error, ModuleNotFoundError):
        fix = say("cannot-load.install", name=error.name)
    return mistake("cannot-load", asked_at, fix=fix, reference=reference, why=describe_exception(error))


def _validate(entries: list[Entry]) -> None:
    for entry in entries:
        try:
            options = entry.options["properties"]
        except Exception as error:
            raise BadValue("unreadable-signature", name=entry.name, why=describe_exception(error)) from error
        if entry.kind == "check" and (taken := options.keys() & COMMON_OPTIONS.keys()):
            raise BadValue("option-name-taken", name=entry.name, taken=min(taken))


@lru_cache(maxsize=1)
def _installed_on(search_path: tuple[str, ...]) -> list[Any]:
    """Finding them opens a file of every installed package, and one command may load its suites several times."""
    from importlib.metadata import entry_points

    installed = entry_points()
    return [point for group in ENTRY_POINT_GROUPS for point in installed.select(group=group)]


def load_plugins(registry: Registry, listed: list[Node], problems: Problems) -> None:
    for point in _installed_on(tuple(sys.path)):
        try:
            _validate(registry.add(point.load()))
        except Exception as error:
            problems.extend([import_problem(say("cannot-load.installed", name=point.name), error, None)])
    for node in listed:
        try:
            entries = registry.add(import_user_module(str(node.value), node.document.folder, node.place))
            _validate(entries)
            if not entries:
                problems.add("empty-plugin", node.place, plugin=node.value)
        except BadValue as error:
            problems.add_bad_value(error, node.place)
        except SuiteError as error:
            problems.extend(error.problems)
