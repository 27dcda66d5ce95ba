"""One test case or log record."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from evalsuite.problems import Place
from evalsuite.records.acting import World
from evalsuite.text.structures import NUMBER, WrittenFloat
from evalsuite.values.paths import MISSING
from evalsuite.values.quoting import header_key, is_blank

COLUMN_CHECKS = ("must_mention", "must_not_mention", "must_call", "must_not_call", "rubric")
EXPECTATIONS = ("expected", "expected_tool_calls", *COLUMN_CHECKS)
SELF_CHECKING = (*COLUMN_CHECKS, "expected_state")
"""Each of these fields brings the check of its name."""
ACTING_FIELDS = {"initial_state": "environment", "expected_state": "environment", "simulated_user": "user_model"}
"""Each is a field only in a suite that has this key. Other suites may have columns of these names."""
SIGNALS = ("status", "latency_ms", "cost_usd", "input_tokens", "output_tokens", "timestamp")
ANSWER_FIELDS = ("output", "messages", "tool_calls")
ANSWER_PARTS = frozenset((*ANSWER_FIELDS, "context"))
INTERIM = "interim_messages"
"""The column of a trace's row that has what the agent said before its answer."""
FIELDS = (
    *("id", "input", "turns", *EXPECTATIONS, "context", "ground_truth", "vars", "mock_responses"),
    *("description", "tags", "checks", *ANSWER_FIELDS, "trial", *SIGNALS),
)


class Origin(Protocol):
    """The file that rows come from."""

    name: str
    has_cells: bool
    separator: str | None
    sheet: str
    header: list[str]
    header_place: Place | None
    read_as: dict[str, str]

    @property
    def title(self) -> str: ...
    def place(self, line: int, raw: Any, column: str | None = None) -> Place: ...
    def label(self, line: int) -> str: ...


class _CellNumber(WrittenFloat):
    """A cell has no type, so its 2 equals both 2 and "2" in a template."""

    def __eq__(self, other: object) -> bool:
        return self.text == other if isinstance(other, str) else float(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __index__(self) -> int:
        return int(float(self))

    __hash__ = float.__hash__


def cell_value(text: Any) -> Any:
    """What a template sees for a spreadsheet cell."""
    if not isinstance(text, str):
        return text
    if NUMBER.fullmatch(text) and len(text) < 16:
        return _CellNumber(text)
    return {"true": True, "false": False, "": None}.get(text.lower(), text) if len(text) < 6 else text


def column_value(columns: Mapping[str, Any], name: str) -> Any:
    if name in columns:
        return columns[name]
    wanted = header_key(name)
    return next((value for column, value in columns.items() if header_key(column) == wanted), MISSING)


class Sample(Struct, frozen=True, eq=False):
    id: str
    fields: dict[str, Any]
    """Those of FIELDS that it has. None of them is None."""
    columns: dict[str, Any]
    """The file's other columns."""
    variables: dict[str, Any]
    """The suite's `vars`, with its own over them."""
    origin: Origin
    line: int
    raw: Any = None
    """What the origin needs to quote it."""
    fault: str = ""
    """Why a recorded row could not be read."""
    first_read: dict[str, Any] | None = None
    """The fields that format 1 read in another way, as it read them."""
    world: World | None = None
    rows: "list[Sample] | None" = None
    """Its turns, where each is a row of a table."""

    def identifying_fields(self) -> dict[str, Any]:
        """What ids and fingerprints are made from. Reading a cell better is no edit of its sample."""
        return self.fields | self.first_read if self.first_read else self.fields

    def without(self, *names: str) -> "Sample":
        return replace(self, fields={name: value for name, value in self.fields.items() if name not in names})

    def lookup(self, name: str) -> Any:
        """The value that a template sees under this name, or MISSING."""
        if name == "vars":
            return self.variables
        if name in self.fields:
            return self.fields[name]
        if name == "id":
            return self.id
        value = column_value(self.columns, name) if self.columns else MISSING
        if (value is MISSING or is_blank(value)) and name in self.variables:
            return self.variables[name]
        return cell_value(value) if self.origin.has_cells else value

    def get(self, name: str) -> Any:
        return None if (value := self.lookup(name)) is MISSING else value

    @property
    def input(self) -> Any:
        return self.get("input")

    def names(self) -> list[str]:
        return list({"id": None, **self.columns, **self.fields, **self.variables, "vars": None})

    def place(self, column: str | None = None) -> Place:
        return self.origin.place(self.line, self.raw, column)


class SampleView(Mapping[str, Any]):
    """A sample as users' code sees it: `sample.expected` or `sample["city"]`, for any field, column or variable.

    It is a class of its own because `__getattr__` slows every attribute of its class, and would lose to any of
    Sample's that has a column's name.
    """

    __slots__ = ("_sample", "id")

    def __init__(self, sample: Sample) -> None:
        self._sample, self.id = sample, sample.id

    def __getitem__(self, name: str) -> Any:
        if (value := self._sample.lookup(name)) is MISSING:
            raise KeyError(name)
        return value

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and (name in FIELDS or name in self):
            return self._sample.get(name)
        raise AttributeError(f"the sample has no `{name}`")

    def __iter__(self) -> Iterator[str]:
        return iter(self._sample.names())

    def __len__(self) -> int:
        return len(self._sample.names())
