"""An agent that the caller of the library hands over, in place of the suite's target."""

import inspect
import os
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from evalsuite.core.jsonio import digest
from evalsuite.core.problems import Place
from evalsuite.core.registry import Entry
from evalsuite.documents.node import Node
from evalsuite.suite.model import TargetConfig
from evalsuite.targets.agent import Agent, Setup
from evalsuite.targets.python import PythonAgent, python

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
    return digest([agent.__qualname__, _instructions(agent.__code__), _plain_values(agent)])


def _instructions(code: CodeType) -> list[Any]:
    """A notebook's function has no file to compare."""
    constants = [
        _instructions(c) if isinstance(c, CodeType) else sorted(map(repr, c)) if isinstance(c, frozenset) else repr(c)
        for c in code.co_consts
    ]
    return [code.co_code.hex(), code.co_names, constants]


def _plain_values(function: FunctionType) -> list[Any]:
    """The texts and numbers that it reads from outside itself, such as a prompt."""
    values = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    values += [function.__globals__.get(name) for name in function.__code__.co_names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that has no value yet
            values.append(cell.cell_contents)
    return [repr(value) for value in values if isinstance(value, _PLAIN)]
