"""One test case or log record."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from evalsuite.core.jsonio import NUMBER, WrittenFloat
from evalsuite.core.paths import MISSING
from evalsuite.core.problems import Place
from evalsuite.core.text import header_key, is_blank

COLUMN_CHECKS = ("must_mention", "must_not_mention", "must_call", "must_not_call", "rubric")
EXPECTATIONS = ("expected", "expected_tool_calls", *COLUMN_CHECKS)
SIGNALS = ("status", "latency_ms", "cost_usd", "input_tokens", "output_tokens", "timestamp")
ANSWER_FIELDS = ("output", "messages", "tool_calls")
FIELDS = (
    *("id", "input", "turns", *EXPECTATIONS, "context", "ground_truth", "vars", "mock_responses"),
    *("description", "tags", "checks", *ANSWER_FIELDS, "trial", *SIGNALS),
)


class Origin(Protocol):
    """The file that rows come from."""

    name: str
    has_cells: bool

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


class Sample(Mapping[str, Any]):
    """Our fields, a file's other columns and the `vars`, each by name: `sample.expected` or `sample["city"]`."""

    __slots__ = ("_columns", "_fault", "_fields", "_line", "_origin", "_raw", "_vars", "id")

    def __init__(
        self,
        fields: dict[str, Any],
        columns: dict[str, Any],
        variables: dict[str, Any],
        origin: Origin,
        line: int,
        raw: Any = None,
    ) -> None:
        self.id: str = fields.get("id", "")
        self._fields, self._columns, self._vars = fields, columns, variables
        self._origin, self._line, self._raw = origin, line, raw
        self._fault = ""  # why a recorded row could not be read

    def lookup(self, name: str) -> Any:
        """The value that a template sees under this name, or MISSING."""
        if name == "vars":
            return self._vars
        if name in self._fields:
            return self._fields[name]
        if name == "id":
            return self.id
        value = column_value(self._columns, name) if self._columns else MISSING
        if (value is MISSING or is_blank(value)) and name in self._vars:
            return self._vars[name]
        return cell_value(value) if self._origin.has_cells else value

    def place(self, column: str | None = None) -> Place:
        return self._origin.place(self._line, self._raw, column)

    def __getitem__(self, name: str) -> Any:
        if (value := self.lookup(name)) is MISSING:
            raise KeyError(name)
        return value

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and ((value := self.lookup(name)) is not MISSING or name in FIELDS):
            return None if value is MISSING else value
        raise AttributeError(f"the sample has no `{name}`")

    def __iter__(self) -> Iterator[str]:
        return iter({"id": None, **self._columns, **self._fields, **self._vars, "vars": None})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True
