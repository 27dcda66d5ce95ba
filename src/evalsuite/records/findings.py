"""What a run's trials add up to: its figures, its comparison with a baseline, and its verdict."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from evalsuite.problems import WarningRecord

Verdict = Literal["pass", "fail", "incomplete"]
Colour = Literal["green", "yellow", "red", "no_data"]
Change = Literal["regressed", "unclear", "improved", "unchanged"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "incomplete": 3}
INTERRUPTED = 130


class Metric(Struct, frozen=True, omit_defaults=True):
    value: int | float | None
    n: int
    errors: int
    low: int | float | UnsetType | None = UNSET
    high: int | float | UnsetType | None = UNSET
    """The 95% interval of a rate or score, or None with no data. Other figures leave it unset."""
    missing: int = 0
    """For a rate of statuses, the records that have no status."""


class SloState(Struct, frozen=True, omit_defaults=True, kw_only=True):
    min: int | float | None = None
    max: int | float | None = None
    value: int | float | None
    n: int
    status: Colour
    unknown: int = 0
    """The records with no result, where those would decide it."""
    metric: str
    margin: int | float
    min_count: int


class Counts(Struct, frozen=True):
    samples: int
    trials: int
    passed: int
    failed: int
    errored: int
    skipped: int


class MetricChange(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One metric, over the samples that two runs share."""

    before: float
    after: float
    change: float
    n: int
    test: Literal["mcnemar", "paired_t", "permutation", "none"]
    worse: list[str]
    better: list[str]
    p_value: float
    p_adjusted: float | None = None
    """For a check, corrected for the number of checks."""
    result: Change
    more_samples: int | None = None
    """How many more would settle an unclear result."""
    detectable_drop: float | None

    @property
    def deciding_p(self) -> float:
        return self.p_value if self.p_adjusted is None else self.p_adjusted


class Preference(Struct, frozen=True):
    """What a judge makes of the later run's answers against the earlier one's."""

    summary: str
    result: Change | Literal["no_data"]
    win_rate: Metric
    """A tie counts half."""
    flip_rate: Metric
    wins: int
    ties: int
    losses: int
    errors: int
    lost: list[str]


class Comparison(Struct, frozen=True, kw_only=True):
    summary: str = ""
    advice: list[str] = []
    result: Change | Literal["no_data"]
    fails: bool
    metrics: dict[str, MetricChange]
    newly_failing: list[str]
    newly_passing: list[str]
    added: list[str]
    removed: list[str]
    edited: list[str]
    compared: int
    skipped: list[str] = []
    """Samples that were graded before, and that no check applies to now."""
    mostly_skipped: bool = False
    checks_skipped: dict[str, list[str]] = {}
    mostly_lacking: list[str] = []
    """Checks that now skip most of their samples, because answers lack what their `when` reads."""
    escaped: list[str] = []
    """Samples left out of `pass_rate` and `score`: they failed a check, and now lack what its `when` reads."""
    unmeasured: list[str] = []
    """Samples that are left out, because one of the runs has an error for them."""
    new_failures: list[str]
    """Samples that have no earlier result, and did not pass."""
    checks_added: list[str]
    checks_removed: list[str]
    detectable_drop: float | None
    pairwise: Preference | UnsetType = UNSET


class GateRecord(Struct, frozen=True):
    rule: str
    gated: bool


class JudgeUsage(Struct, frozen=True):
    calls: int
    input_tokens: int | float
    output_tokens: int | float
    cost_usd: float | None


class Histogram(Struct, frozen=True):
    low: float
    high: float
    counts: list[int]

    def edge(self, number: int) -> float:
        """The lowest value of that bin."""
        return self.low + (self.high - self.low) * number / len(self.counts)


class Matrix(Struct, frozen=True):
    labels: list[str]
    counts: list[list[int]]
    """A row for each actual label, and a column for each predicted one. The last column is every other answer."""


class Findings(Struct, frozen=True, omit_defaults=True, kw_only=True):
    verdict: Verdict
    reasons: list[str]
    warnings: list[WarningRecord]
    gates: list[GateRecord]
    never_broken: dict[str, int]
    """For each rule under `never`, the trials that broke it."""
    counts: Counts
    cached: int
    saved_trials: int = 0
    """Those that --stop-early did not start."""
    metrics: dict[str, Metric]
    confusion: dict[str, Matrix] = {}
    slos: dict[str, SloState]
    comparison: Comparison | None = None
    flaky: list[str]
    notes: list[str]
    judge_usage: JudgeUsage
    user_usage: JudgeUsage | None = None
    """That of the simulated users."""
    distributions: dict[str, Histogram]
    period: tuple[int | float, int | float] | None
    """The earliest and the latest timestamp."""
