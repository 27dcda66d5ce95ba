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
    turn_of: NotRequired[str]
    """The name that this check has on an earlier turn."""
    never: NotRequired[bool]
    fallback: NotRequired[bool]
    warning: NotRequired[dict[str, Any]]
    details: NotRequired[dict[str, Any]]


USUAL_KEYS = len(CheckRecord.__required_keys__)
"""A result with no more keys than this has no weight, turn or other particular to look at."""
TrialRecord = dict[str, Any]
Summary = dict[str, Any]
"""The contents of run.json."""

LACKS_FIELD = "when-lacks-field"
"""The code of the warning on a check that was skipped because of a gap in the answer."""
_GRAVITY = ("fail", "error", "pass", "skipped")


def gravest(results: list[CheckRecord]) -> CheckRecord:
    """Of results that must all pass, the one that stands for them. A sure failure outranks an error."""
    return min(results, key=lambda result: (_GRAVITY.index(result["status"]), "warning" not in result))


def breaches_in(record: TrialRecord) -> list[CheckRecord]:
    """The rules under `never` that a trial broke."""
    return [check for check in record["checks"] if "never" in check and check["status"] == "fail"]
