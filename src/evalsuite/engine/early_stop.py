"""--stop-early."""

from evalsuite.engine.baseline import HeldToBaseline
from evalsuite.engine.prepared import Prepared
from evalsuite.metrics.prospects import Prospects
from evalsuite.metrics.tally import Tally


class EarlyStop:
    def __init__(self, prepared: Prepared, held_to: HeldToBaseline | None) -> None:
        """The suite's samples must have been validated, which counts them."""
        self._trials, planner = prepared.trials or 0, prepared.planner
        baseline = (held_to.snapshot, held_to.strictness) if held_to else None
        self._prospects = Prospects(self._trials, planner.repeats, dict(planner.check_roles), baseline)
        self._next_look = 0
        self.reasons: list[str] = []
        """Why the run must fail, once that is sure."""

    def is_due(self, tally: Tally) -> bool:
        if tally.trials >= self._next_look and not self.reasons:
            # A look works through all the results so far, so they get rarer, at a cost of 1% more trials.
            self._next_look = tally.trials + 1 + tally.trials // 100
            self.reasons = self._prospects.lost_gates(tally)
        return bool(self.reasons)

    def conclude(self, tally: Tally) -> tuple[list[str], int]:
        """The reasons as they stand now that the trials in flight have ended, and the number that never started."""
        return self._prospects.lost_gates(tally) or self.reasons, self._trials - tally.trials
