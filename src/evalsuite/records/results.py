"""What one trial gave. `store/format1.py` stores it as a line of results.jsonl, which docs/results.md describes."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from evalsuite.problems import WarningRecord
from evalsuite.records.transcript import Transcript

FORMAT = 1
"""The format number of runs and baselines. Keys may be added under it; any other change needs a migration."""
LACKS_FIELD = "when-lacks-field"
"""The code of the warning on a check that was skipped because of a gap in the answer."""

Status = Literal["pass", "fail", "error", "skipped"]
WRONG = ("fail", "error")
_GRAVITY: tuple[Status, ...] = ("fail", "error", "pass", "skipped")


class Reviewed(Struct, frozen=True, omit_defaults=True):
    """People have a say in a check. While they have not agreed on this answer, `passed` is None."""

    passed: bool | None = None
    reviewers: list[str] = []
    judge: Status | None = None
    """The judge's own verdict, which their marks override."""
    judge_reason: str = ""


class CheckRecord(Struct, frozen=True, omit_defaults=True):
    name: str
    status: Status
    score: float | None
    reason: str
    weight: int | float = 1
    required: bool = False
    turn: int | None = None
    """Counted from 1."""
    turn_of: str | None = None
    """The name that this check has on an earlier turn."""
    never: bool = False
    fallback: bool = False
    """Whether the judge's fallback gave this result."""
    warning: WarningRecord | None = None
    details: Any = None
    review: Reviewed | None = None
    labels: tuple[str | None, str | None] | None = None
    """For a `classification`, the actual and the predicted one."""

    @property
    def is_judged(self) -> bool:
        return self.fallback or (isinstance(self.details, dict) and "replies" in self.details)

    @property
    def is_for_people(self) -> bool:
        return self.review is not None and self.review.judge is None

    @property
    def is_waiting(self) -> bool:
        """For a first mark."""
        return self.review == Reviewed()

    @property
    def own_verdict(self) -> tuple[Status, str]:
        """With its reason. Neither a person's nor a fallback's says anything about the judge."""
        if self.review:
            return self.review.judge or "error", self.review.judge_reason
        return "error" if self.fallback else self.status, self.reason

    @property
    def decides(self) -> bool:
        """Whether it has a say in its trial's status."""
        return self.weight > 0 or self.required


class Answer(Struct, frozen=True, omit_defaults=True):
    """What the target gave in one trial, as the cache keeps it."""

    transcript: Transcript
    turns: list[Transcript] | None = None
    error: str = ""


class TrialRecord(Struct, frozen=True, omit_defaults=True, kw_only=True):
    id: str
    trial: int
    status: Status
    score: float | None
    checks: list[CheckRecord]

    # The sample's own fields, so that a report needs no suite.
    input: Any = None
    turn_inputs: list[Any] | None = None
    tags: list[str] = []
    description: Any = None
    vars: dict[str, Any] | None = None
    context: Any = None
    expected: Any = None
    expected_tool_calls: Any = None
    must_mention: Any = None
    must_not_mention: Any = None
    must_call: Any = None
    must_not_call: Any = None
    rubric: Any = None
    initial_state: Any = None
    expected_state: Any = None
    simulated_user: Any = None
    scripted: bool = False
    """Whether `mock_responses` stood in for the model."""

    transcript: Transcript
    turns: list[Transcript] | None = None
    error: str = ""
    """Why the target gave no answer."""

    source: str
    fingerprint: str = ""
    traceback: str = ""
    retries: int = 0
    cached: bool = False

    @property
    def answer(self) -> Answer:
        return Answer(self.transcript, self.turns, self.error)

    @property
    def went_wrong(self) -> bool:
        return self.status in WRONG

    @property
    def breaches(self) -> list[CheckRecord]:
        """The rules under `never` that it broke."""
        return [check for check in self.checks if check.never and check.status == "fail"]


class Finished(NamedTuple):
    """Trials that have just been graded."""

    trials: int
    wrong: int
    records: list[TrialRecord]
    """Those that were graded in this process."""

    @classmethod
    def of(cls, records: list[TrialRecord]) -> "Finished":
        return cls(len(records), sum([record.status in WRONG for record in records]), records)


class _Signals(Struct, frozen=True, gc=False):
    status: str | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None


class Outline(Struct, frozen=True, gc=False):
    """The little that a report needs of most trials. It is several times quicker to read than the whole record."""

    id: str
    trial: int
    status: Status
    transcript: _Signals


def across_turns(name: str, results: list[CheckRecord]) -> list[CheckRecord]:
    """A check's results on each turn that it applied to."""
    return [result for result in results if name in (result.name, result.turn_of) and result.status != "skipped"]


def gravest(results: list[CheckRecord]) -> CheckRecord:
    """Of results that must all pass, the one that stands for them. A sure failure outranks an error."""
    return min(results, key=lambda result: (_GRAVITY.index(result.status), result.warning is None))
