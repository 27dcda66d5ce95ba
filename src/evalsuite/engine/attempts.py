"""One trial: ask the agent, and run the checks that need no model. This is the part that a cluster takes over."""

from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from evalsuite.checks.grading import run_steps, unchecked
from evalsuite.config.suite import Job, Step
from evalsuite.engine.asking import Asking
from evalsuite.engine.prepared import Prepared
from evalsuite.i18n import say
from evalsuite.net.prices import ANSWER_TOKENS
from evalsuite.net.services import Services
from evalsuite.plugins.trial import Trial
from evalsuite.problems import Hopeless, describe_exception
from evalsuite.records.results import Answer, CheckRecord
from evalsuite.records.transcript import Transcript, as_read_today
from evalsuite.values.quoting import shorten


class Attempt(Struct):
    transcript: Transcript
    turns: list[Transcript] | None = None
    error: str = ""
    traceback: str = ""
    hopeless: bool = False
    retries: int = 0
    cached: bool = False
    timed_out: bool = False
    unreported_usd: float = 0
    """What its calls that brought no answer probably cost."""
    results: list[CheckRecord | None] = []
    """One for each step; None where a judge has yet to be asked."""

    @property
    def answer(self) -> Answer:
        return Answer(self.transcript, self.turns, self.error)

    @classmethod
    def of(cls, stored: Answer) -> "Attempt":
        turns = list(map(as_read_today, stored.turns)) if stored.turns else None
        return cls(as_read_today(stored.transcript), turns, stored.error)


class Executor(Protocol):
    """Where trials run."""

    async def attempt(self, job: Job, number: int, answer: Attempt | None) -> Attempt:
        """With an `answer` that is known already, only the checks are run."""

    async def close(self) -> None: ...


def trial_for(step: Step, job: Job, attempt: Attempt, whole: Trial) -> Trial:
    if step.turn is None or not (job.turns and attempt.turns):
        return whole
    return Trial(job.turns[step.turn], attempt.turns[step.turn], whole.number)


def check_locally(job: Job, number: int, attempt: Attempt) -> Attempt:
    if not job.steps:
        return attempt
    whole = Trial(job.sample, attempt.transcript, number, attempt.turns)
    if attempt.error:
        attempt.results = [_breach(step, whole) or unchecked(step, say("check.no-answer")) for step in job.steps]
    elif job.turns:
        attempt.results = [run_steps([step], trial_for(step, job, attempt, whole))[0] for step in job.steps]
    else:
        attempt.results = run_steps(job.steps, whole)
    return attempt


def _breach(step: Step, trial: Trial) -> CheckRecord | None:
    """What the agent did before it broke off still counts against `never`."""
    result = run_steps([step], trial)[0] if step.check.is_never else None
    return result if result and result.status == "fail" else None


class LocalExecutor:
    def __init__(self, prepared: Prepared, services: Services) -> None:
        self._prepared, self._services = prepared, services

    async def attempt(self, job: Job, number: int, answer: Attempt | None) -> Attempt:
        return check_locally(job, number, answer or await self._ask(job, number))

    async def close(self) -> None:
        pass

    async def _ask(self, job: Job, number: int) -> Attempt:
        asking = Asking(self._prepared, self._services, job, number)
        try:
            await asking.ask()
            attempt = Attempt(asking.transcript())
        except Exception as error:
            # A quick crash must not make the agent look fast, but a time-out counts at the time that it took.
            so_far, took = asking.transcript(), asking.timed_out_after_ms
            attempt = Attempt(replace(so_far, latency_ms=took, status=so_far.cut_short), timed_out=took is not None)
            attempt.error, attempt.traceback = shorten(describe_exception(error), 2000), getattr(error, "traceback", "")
            attempt.hopeless = isinstance(error, Hopeless)
        attempt.turns = asking.turns if asking.has_turns and asking.turns else None
        attempt.retries, attempt.unreported_usd = asking.talk.watch.retries, asking.talk.tab.estimate(ANSWER_TOKENS)
        return attempt
