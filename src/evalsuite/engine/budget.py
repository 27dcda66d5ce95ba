"""What a run has spent, against --max-cost."""

from evalsuite.engine.attempts import Attempt
from evalsuite.i18n import say
from evalsuite.net.services import Services

_BLIND_TIMEOUTS = 3


class Budget:
    """It halts the run's services once the limit is reached, or cannot be kept."""

    def __init__(self, limit: float | None, services: Services) -> None:
        self._limit, self._services = limit, services
        self._on_target = self._dearest = 0.0
        self._blind_timeouts = 0
        self.in_flight = self.finished = 0

    @property
    def spent(self) -> float:
        return self._on_target + self._services.judge_spending

    def may_overspend(self) -> bool:
        """Whether the trials in flight could use up what is left. Until one has shown its cost, any could."""
        if self._limit is None or not self.in_flight:
            return False
        return not self.finished or self.spent * (1 + self.in_flight / self.finished) >= self._limit

    def halt_if_spent(self) -> None:
        if self._limit is not None and self.spent >= self._limit:
            self._services.halt(say("error.spent"))

    def add(self, attempt: Attempt, is_scripted: bool) -> None:
        reported = attempt.transcript.cost_usd
        cost = (reported or 0) + attempt.unreported_usd
        # An agent that calls its own model gives no estimate, so its time-out counts as its dearest trial so far.
        is_blind = attempt.timed_out and not (attempt.unreported_usd or is_scripted)
        self._on_target += max(cost, self._dearest) if is_blind else cost
        self._dearest = max(self._dearest, cost)
        if simulation := attempt.transcript.simulation:
            self._on_target += sum(call["cost_usd"] or 0 for call in simulation.usage)
        self._blind_timeouts += is_blind and not self._dearest
        if self._limit is None or is_scripted:
            return
        if reported is None and not attempt.error:
            self._services.halt(say("error.no-cost"))
        elif self._blind_timeouts >= _BLIND_TIMEOUTS:
            self._services.halt(say("error.no-cost-in-time"))
