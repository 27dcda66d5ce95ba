"""A tool, wherever it came from."""

import inspect
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from evalsuite.problems import describe_exception
from evalsuite.records.sample import Sample

Json = dict[str, Any]


class Refusal(Exception):
    """A call failed, and this is all that the agent is told."""


class WrongArguments(Refusal):
    """The call does not fit the tool's parameters."""


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: Json
    run: Callable[[Json, Json, Sample], Any]
    """Of the state, the arguments and the sample. What it raises makes a failed call."""
    may_block: bool = True
    ends_turn: bool = False
    """It gives no result, so the model is not asked again."""
    signature: inspect.Signature | None = None
    """That of its Python function, without `state`."""

    @property
    def declaration(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def what_went_wrong(error: BaseException) -> str:
    """For the agent. The text of a KeyError is only the key."""
    is_worded = isinstance(error, Refusal | ValueError | RuntimeError | PermissionError) or type(error) is Exception
    return str(error) if is_worded and str(error) else describe_exception(error)
