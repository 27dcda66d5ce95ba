"""An agent that the caller of the library hands over, in place of the suite's target."""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from evalsuite.config.suite import TargetConfig
from evalsuite.documents.node import Node
from evalsuite.plugins.registry import Entry
from evalsuite.problems import Place
from evalsuite.targets.agent import Agent, Setup
from evalsuite.targets.python import PythonAgent, python
from evalsuite.values.jsonio import digest

_PLAIN = (str, int, float, bool)


def given_target(agent: Any) -> TargetConfig:
    """For a function or an agent object, or for its name as `python:` takes it."""

    def build(*, _setup: Setup) -> Agent:
        if isinstance(agent, str):
            return python(agent, _setup=_setup)
        if inspect.isfunction(agent) and os.path.isfile(file := inspect.getfile(agent)):
            _setup.files[Path(file).name] = Path(file)
        return PythonAgent(agent, _setup.suite.judge_model, _setup)

    node = Node.at({"python": agent if isinstance(agent, str) else _version(agent)}, Place("target="), Path())
    return TargetConfig("", Entry("target", "python", build), {}, node)


def _version(agent: Any) -> str:
    """What `resume` and `cache` know it by. An object's settings cannot be seen, so it is new each time."""
    if not inspect.isfunction(agent):
        return os.urandom(8).hex()
    return digest(_described(agent, set()))


def _described(value: Any, seen: set[int]) -> Any:
    """A function's code, and what it reaches by name: the caller's other functions and classes, texts and numbers."""
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, tuple):
        return [_described(item, seen) for item in value]
    if isinstance(value, partial):
        return _described((value.func, value.args, tuple(value.keywords.items())), seen)
    if inspect.ismethod(value) or isinstance(value, staticmethod | classmethod):
        return _described(value.__func__, seen)
    if id(value) in seen or not (inspect.isfunction(value) or inspect.isclass(value)):
        return None
    seen.add(id(value))
    if inspect.isclass(value):
        # A class that was defined in no module at all says that it is from `builtins`.
        return (
            None
            if value.__module__ != "builtins" and _is_installed(value.__module__)
            else _described(tuple(vars(value).values()), seen)
        )
    reached = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # a variable that has no value yet
            reached.append(cell.cell_contents)
    # A library's decorator holds the caller's function in its closure, but the library itself is not followed.
    if _is_installed(value.__globals__.get("__name__", "")):
        return _described(tuple(reached), seen)
    codes = list(_with_nested(value.__code__))
    reached += [value.__globals__.get(name) for code in codes for name in code.co_names]
    return [list(map(_instructions, codes)), _described(tuple(reached), seen)]


def _is_installed(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module.partition(".")[0] in (*sys.stdlib_module_names, "evalsuite") or "site-packages" in file


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _instructions(code: CodeType) -> list[Any]:
    """A notebook's function has no file to compare."""
    constants = [c for c in code.co_consts if not isinstance(c, CodeType)]
    return [
        code.co_code.hex(),
        code.co_names,
        [sorted(map(repr, c)) if isinstance(c, frozenset) else repr(c) for c in constants],
    ]
