"""What `audit`, `calibrate` and `replay` find. A field's name is its key in their JSON."""

from typing import Literal

from msgspec import Struct

from evalsuite.problems import WarningRecord
from evalsuite.records.findings import Metric, Verdict
from evalsuite.records.results import Status, TrialRecord
from evalsuite.records.transcript import Transcript


class Weakness(Struct, frozen=True):
    id: str
    passed_by: list[str]
    source: str


class Contradiction(Struct, frozen=True):
    ids: list[str]
    reason: str


class MissedDamage(Struct, frozen=True):
    id: str
    damage: str


class Damage(Struct, frozen=True):
    caught: Metric
    by_kind: dict[str, Metric]
    never_fail: list[str]
    missed: list[MissedDamage]


class Audit(Struct, frozen=True, omit_defaults=True, kw_only=True):
    suite: str
    verdict: Verdict
    samples: int
    weak_samples: list[str]
    weaknesses: list[Weakness]
    resting_on_judges: list[str]
    unmeasured: dict[str, str]
    """For each sample that could not be tried on a useless answer, why."""
    duplicates: list[list[str]]
    contradictions: list[Contradiction]
    damage: Damage | None = None
    warnings: list[WarningRecord]


class Confusion(Struct, frozen=True):
    both_pass: int
    only_people_pass: int
    only_judge_passes: int
    both_fail: int


class Agreement(Struct, frozen=True, kw_only=True):
    """How a judge's verdicts stand to people's labels."""

    summary: str
    fit: Literal["yes", "no", "unknown"]
    n: int
    confusion: Confusion
    agreement: Metric
    kappa: Metric
    sensitivity: Metric
    specificity: Metric
    judged_pass_rate: Metric
    corrected_pass_rate: Metric | None


class Disagreement(Struct, frozen=True):
    id: str
    label: Status
    judge: Status
    reason: str
    input: str
    output: str


class ReviewerAgreement(Struct, frozen=True):
    """Of two people, on the answers that both marked."""

    first: str
    second: str
    n: int
    agreement: Metric
    kappa: Metric


class Calibration(Agreement, frozen=True, kw_only=True):
    check: str
    errors: int
    unmatched: list[str]
    disagreements: list[Disagreement]
    disputed: list[str]
    """The answers on which people are evenly split, and which are left out."""
    reviewers: list[ReviewerAgreement]
    warnings: list[WarningRecord]


class LabellingSheet(Struct, frozen=True):
    check: str
    sheet: str
    rows: int


class ReplayedCheck(Struct, frozen=True):
    name: str
    before: Status | None
    after: Status
    reason: str


class Replay(Struct, frozen=True, kw_only=True):
    id: str
    verdict: Verdict
    dropped: list[str]
    not_run: list[str]
    improved: list[str]
    checks: list[ReplayedCheck]
    answer_diff: list[str]
    tool_calls_diff: list[str]
    before: TrialRecord
    after: TrialRecord
    warnings: list[WarningRecord]


class TriedTurn(Struct, frozen=True):
    input: str
    replies: list[str]
    """As they came from a server."""
    transcript: Transcript | None


class Tried(Struct, frozen=True):
    transcript: Transcript
    turns: list[TriedTurn]
    error: str
    advice: list[str]
    """What the suite seems to lack."""
