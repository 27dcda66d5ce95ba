"""Limits on input, each well above real use. docs/limits.md states them."""

from typing import Any

YAML_BYTES = 20_000_000
YAML_VALUES = 2_000_000
NESTING = 100
RECORD_BYTES = 50_000_000
WORKBOOK_UNPACKED_BYTES = 1_000_000_000
STATE_BYTES = 100_000_000
SIMULATED_TURNS = 100
REPLY_BYTES = 20_000_000
TEMPLATE_STEPS = 100_000
TEMPLATE_CHARACTERS = 10_000_000
REGEX_SECONDS = 1.0
LABELS = 1000
JOBS = 256
REPEATS = 1000
CONCURRENCY = 10_000
PROBLEMS_SHOWN = 50
EDITED_BYTES = 20_000_000
EXPORTED_ROWS = 1_048_575
SHOWN_ROWS = 100_000
PREVIEWED_TRIALS = 1000


def is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(NESTING):
        inside = (item for v in level for item in (v.values() if isinstance(v, dict) else v))
        if not (level := [item for item in inside if isinstance(item, dict | list)]):
            return False
    return True


def may_be_too_deep(text: str) -> bool:
    """A quick look at JSON text, which spares most values the walk."""
    return len(text) > 2 * NESTING and text.count("{") + text.count("[") > NESTING


def is_too_long(record: str) -> bool:
    return len(record) > RECORD_BYTES // 4 and len(record.encode(errors="replace")) > RECORD_BYTES
