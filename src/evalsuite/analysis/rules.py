"""What a suite says about turning results into a verdict."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from evalsuite.analysis.series import Metric
from evalsuite.analysis.tally import Tally
from evalsuite.core.records import TrialRecord
from evalsuite.core.slo import SUCCESS, Slo
from evalsuite.text.looks import comparable


@dataclass
class Rules:
    """Everything that turns results into a verdict. A run stores it, so that shards can be judged once merged."""

    slos: list[Slo] = field(default_factory=list)
    fail_on: str = "yellow"
    success_statuses: list[str] = field(default_factory=lambda: [SUCCESS])
    is_log: bool = False
    """Stored as `signals_only`."""
    strict: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "slos": [asdict(slo) | {"place": None} for slo in self.slos],
            "fail_on": self.fail_on,
            "success_statuses": self.success_statuses,
            "signals_only": self.is_log,
            **({"strict": True} if self.strict else {}),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Rules":
        slos = [Slo(**slo) for slo in stored["slos"]]
        return cls(slos, stored["fail_on"], stored["success_statuses"], stored["signals_only"], "strict" in stored)

    @cached_property
    def successes(self) -> frozenset[str]:
        return frozenset(map(comparable, self.success_statuses))

    @property
    def allows_errors(self) -> bool:
        return any(slo.metric == "error_rate" for slo in self.slos)

    def logs_a_failure(self, record: TrialRecord) -> bool:
        status = record["transcript"].get("status")
        return status is not None and comparable(status) not in self.successes

    def tally(self) -> Tally:
        return Tally(self.successes, not self.is_log, self.slos)

    def metrics(self, tally: Tally) -> dict[str, Metric]:
        return tally.metrics(slo.metric for slo in self.slos)
