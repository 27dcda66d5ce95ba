"""What a run is a run of, and how it was started. With its findings, this makes run.json."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Literal

from msgspec import Struct, field

from evalsuite.problems import BadValue
from evalsuite.records.results import Outline, TrialRecord
from evalsuite.records.slo import Slo, Strictness
from evalsuite.text.looks import comparable

State = Literal["running", "finished", "interrupted", "stopped"]
status_key = lru_cache(maxsize=256)(comparable)
"""A log has a handful of statuses, and each of its records is asked for one several times."""


def read_shard(text: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(r"(\d{1,5})/(\d{1,5})", text)) or not 1 <= int(parts[1]) <= int(parts[2]):
        raise BadValue("bad-shard", text=text)
    return int(parts[1]), int(parts[2])


class Selection(Struct, frozen=True):
    """Which trials to run, and how. A resumed run keeps the one that it began with."""

    only: list[str] = []
    tags: list[str] = []
    limit: int | None = None
    shard: tuple[int, int] | None = None
    """Which one, of how many."""
    repeats: int | None = None
    no_mocks: bool = False
    failed: list[str] = []
    """The samples that went wrong in an earlier run. Unlike those under `only`, they need not exist any more."""

    @property
    def filters(self) -> bool:
        return bool(self.only or self.tags or self.limit or self.shard or self.failed)

    def or_else(self, earlier: "Selection") -> "Selection":
        return Selection(*(getattr(self, name) or getattr(earlier, name) for name in self.__struct_fields__))


class Rules(Struct, frozen=True, omit_defaults=True, dict=True):
    """Everything that turns results into a verdict. A run stores it, so that shards can be judged once merged."""

    slos: list[Slo]
    fail_on: str
    success_statuses: list[str]
    is_log: bool = field(name="signals_only")
    """A plain log has no checks, and no samples to tell apart."""
    strict: bool = False
    own_metrics: list[str] = []
    """The names of those that plugins work out."""

    @cached_property
    def successes(self) -> frozenset[str]:
        return frozenset(map(comparable, self.success_statuses))

    @property
    def allows_errors(self) -> bool:
        return any(slo.metric == "error_rate" for slo in self.slos)

    def logs_a_failure(self, record: Outline | TrialRecord) -> bool:
        return bool(self.logged_failures([record]))

    def logged_failures(self, records: Iterable[Outline | TrialRecord]) -> set[str]:
        """Those of their statuses that are no success, as they are spelt."""
        statuses = {record.transcript.status for record in records}
        return {status for status in statuses if status is not None and status_key(status) not in self.successes}


class TargetVersion(Struct, frozen=True):
    """Digests of what can tell two versions of a target apart, beside its settings."""

    files: dict[str, str]
    headers: dict[str, str]


class RescoredFrom(Struct, frozen=True):
    folder: str
    """Seen from this run's folder."""
    started: str


class RunHead(Struct, frozen=True, omit_defaults=True, kw_only=True):
    suite: str
    state: State
    description: str
    file: str
    suite_file: str = ""
    """The same file, seen from the run's folder."""
    folder: str
    label: str
    """The target's name under `targets`."""
    started: str
    recorded: bool
    repeats: int
    selection: Selection
    rules: Rules
    target: dict[str, str]
    """A digest of each of the target's settings."""
    target_version: TargetVersion | None = None
    grading: str
    """A digest of the checks, or "mixed" while a resumed run has results of two gradings."""
    rescored_from: RescoredFrom | None = None
    seconds: float | None = None
    baseline: Strictness | None = None
    held_to_baseline: str = ""
    saved_baseline: str = ""
    """Digests of a baseline's results, by which a run that was held to it finds the run that saved it."""
    first_target: str = ""
    """The folder of the run that it was set beside, seen from its own."""
    samples_version: str = ""
    """A digest of its samples, without their answers."""
    all_samples: str | None = None
    """For a shard, a digest of every shard's samples."""
    results_bytes: int | None = None
    language: str | None = None
    """That of its reasons and reports, where one was named."""
    headers: dict[str, str] = {}
    """What its samples' files call our fields and the `conversation`, where they have their own names."""

    @property
    def title(self) -> str:
        return f"{self.suite} / {self.label}" if self.label else self.suite
