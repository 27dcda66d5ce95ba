"""What `validate` and `--dry-run` find out before any call. A field's name is its key in their JSON."""

from msgspec import Struct

from evalsuite.problems import WarningRecord
from evalsuite.records.findings import GateRecord


class ColumnReading(Struct, frozen=True):
    column: str
    read_as: str | None
    """A field, "conversation", "template" or "where"; None if nothing in the suite names it."""


class TableReading(Struct, frozen=True):
    file: str
    sheet: str | None
    columns: list[ColumnReading] | None
    """None for a sheet that is not read."""


class Validation(Struct, frozen=True):
    file: str
    suite: str
    samples: int
    checks: list[str]
    gates: list[GateRecord]
    tables: list[TableReading]
    warnings: list[WarningRecord]


class Validations(Struct, frozen=True):
    valid: bool
    suites: list[Validation]
    warnings: list[WarningRecord]


class Size(Struct, frozen=True):
    samples: int
    trials: int


class Estimate(Struct, frozen=True, kw_only=True):
    suite: str
    label: str
    dry_run: bool = True
    counts: Size
    warnings: list[WarningRecord]
    calls: dict[str, int]
    """For "target", "judges" and any simulated "user", as is the cost."""
    cost_usd: dict[str, float | None]
    assumes: str
