"""What an agent did to its environment, and what a simulated user said to it."""

from typing import TYPE_CHECKING, Any, Literal, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    from evalsuite.records.sample import Sample


class Change(Struct, frozen=True, omit_defaults=True):
    path: list[str | int]
    kind: Literal["changed", "added", "removed"]
    before: Any = None
    after: Any = None


class StateChanges(Struct, frozen=True):
    start: str
    """A digest of the state that they were made to."""
    changes: list[Change]


class Simulation(Struct, frozen=True, omit_defaults=True):
    prompt: str
    """All that the simulator was told."""
    inputs: list[Any]
    """The user's side of each turn."""
    usage: list[dict[str, Any]]
    last_words: str = ""
    """Its last message, which was not sent on."""
    ran_out: bool = False
    """It had not finished after the last turn that was allowed."""


class World(Protocol):
    """A suite's `environment`, as far as checks need it. Each method gives a state that the caller may change."""

    def end_state(self, sample: "Sample", changes: StateChanges | None) -> dict[str, Any]: ...
    def has_tool(self, name: str) -> bool: ...
    def tool_like(self, name: str) -> str | None:
        """The tool of which this name is probably a misspelling."""

    def expected_state(self, sample: "Sample", calls: list[dict[str, Any]]) -> dict[str, Any]: ...
