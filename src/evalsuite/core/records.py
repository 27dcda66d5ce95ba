"""Results as they are stored: a line of results.jsonl is a TrialRecord. docs/results.md describes the keys."""

from typing import Any, NotRequired, TypedDict

FORMAT = 1
"""The format number of runs and baselines. Keys may be added under it; any other change needs a migration."""


class CheckRecord(TypedDict):
    name: str
    status: str
    score: float | None
    reason: str
    weight: NotRequired[float]
    required: NotRequired[bool]
    turn: NotRequired[int]
    fallback: NotRequired[bool]
    details: NotRequired[dict[str, Any]]


USUAL_KEYS = len(CheckRecord.__required_keys__)
"""A result with no more keys than this has no weight, turn or other particular to look at."""
TrialRecord = dict[str, Any]
Summary = dict[str, Any]
"""The contents of run.json."""
