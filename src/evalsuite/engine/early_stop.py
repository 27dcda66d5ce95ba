"""--stop-early."""

from typing import NamedTuple

from msgspec.structs import replace

from evalsuite.engine.baseline import HeldToBaseline
from evalsuite.engine.prepared import Prepared
from evalsuite.i18n import count, say
from evalsuite.metrics.prospects import Prospects
from evalsuite.metrics.tally import Tally
from evalsuite.records.findings import Findings


class SavedTrials(NamedTuple):
    trials: int
    reasons: list[str]
    """Why the run must fail without them."""

    @property
    def words(self) -> str:
        return say("run.stopped-early", trials=count(self.trials, "trial"))

    def as_failure(self, findings: Findings) -> Findings:
        # The statistics of a part would seem to doubt what is certain.
        comparison = findings.comparison and replace(findings.comparison, advice=[])
        reasons = [*self.reasons, self.words]
        return replace(findings, verdict="fail", reasons=reasons, comparison=comparison, saved_trials=self.trials)


class EarlyStop:
    def __init__(self, prepared: Prepared, held_to: HeldToBaseline | None) -> None:
        """The suite's samples must have been validated, which counts them."""
        self._trials, planner = prepared.trials or 0, prepared.planner
        baseline = (held_to.snapshot, held_to.strictness) if held_to else None
        # Recorded samples may have different numbers of trials.
        samples = self._trials if prepared.recorded else self._trials // planner.repeats
        self._prospects = Prospects(self._trials, samples, planner.repeats, dict(planner.check_roles), baseline)
        self._next_look = 0
        self._reasons: list[str] = []

    @property
    def is_due(self) -> bool:
        return bool(self._reasons)

    def look_at(self, tally: Tally) -> None:
        if tally.trials >= self._next_look and not self._reasons:
            # A look works through all the results so far, so they get rarer, at a cost of 1% more trials.
            self._next_look = tally.trials + 1 + tally.trials // 100
            self._reasons = self._prospects.lost_gates(tally)

    def saved(self, tally: Tally) -> SavedTrials | None:
        """Once the trials in flight have ended."""
        if not (self._reasons and (left := self._trials - tally.trials)):
            return None
        reasons = self._prospects.lost_gates(tally) or self._reasons
        if errored := tally.counts().errored:
            reasons = [*reasons, say("run.errors", errored=errored, trials=count(tally.trials, "trial"))]
        return SavedTrials(left, reasons)
