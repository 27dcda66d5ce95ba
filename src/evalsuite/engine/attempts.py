"""One trial: ask the agent, and run the checks that need no model. This is the part that a cluster takes over."""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from evalsuite.checks.grading import run_steps, unchecked
from evalsuite.config.suite import Job, Step
from evalsuite.engine.prepared import Prepared
from evalsuite.i18n import say
from evalsuite.net.prices import ANSWER_TOKENS
from evalsuite.net.script import Script
from evalsuite.net.services import Services
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.plugins.trial import Trial
from evalsuite.problems import Hopeless, Unmeasurable, describe_exception
from evalsuite.records.messages import as_messages
from evalsuite.records.results import Answer, CheckRecord
from evalsuite.records.transcript import Transcript, as_read_today, conversation, join_turns
from evalsuite.targets.agent import Conversation
from evalsuite.values.quoting import shorten


@dataclass(slots=True)
class Attempt:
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
    results: list[CheckRecord | None] = field(default_factory=list)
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
    whole = Trial(job.sample, attempt.transcript, number, attempt.turns)
    if attempt.error:
        attempt.results = [_breach(step, whole) or unchecked(step, say("check.no-answer")) for step in job.steps]
    elif job.turns:
        attempt.results = [run_steps([step], trial_for(step, job, attempt, whole))[0] for step in job.steps]
    elif job.steps:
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
        replies, timeout = self._prepared.script_of(job), self._prepared.suite.timeout
        talk = Conversation(job.sample, number, self._services, Script(replies) if replies else None, Stopwatch())
        turns: list[Transcript] = []
        try:
            try:
                async with asyncio.timeout(timeout) as talk.watch.deadline:
                    await self._converse(job, talk, turns)
            except Unmeasurable:
                if talk.script:
                    talk.script.validate(finished=False)
                raise
            if talk.script:
                talk.script.validate(finished=True)
            attempt = Attempt(Transcript())
        except Exception as error:
            timed_out = talk.watch.deadline is not None and talk.watch.deadline.expired()
            message = say("error.timeout", timeout=timeout) if timed_out else describe_exception(error)
            attempt = Attempt(
                Transcript(), None, shorten(message, 2000), getattr(error, "traceback", ""), isinstance(error, Hopeless)
            )
            turns += filter(None, [talk.broken_off_turn()])
        if turns:
            attempt.transcript = join_turns([turn.input for turn in job.turns], turns) if job.turns else turns[0]
            attempt.turns = turns if job.turns else None
        if attempt.error:
            # A quick crash must not make the agent look fast, but a time-out counts at the time that it took.
            latency = talk.watch.elapsed_ms() if timed_out else None
            attempt.transcript = replace(attempt.transcript, latency_ms=latency, status=attempt.transcript.cut_short)
            attempt.timed_out = timed_out
        attempt.retries, attempt.unreported_usd = talk.watch.retries, talk.tab.estimate(ANSWER_TOKENS)
        return attempt

    async def _converse(self, job: Job, talk: Conversation, turns: list[Transcript]) -> None:
        for turn in job.turns or [job.sample]:
            began = talk.watch.elapsed_ms()
            transcript = await self._prepared.agent.answer(turn, talk)
            if transcript.latency_ms is None:
                transcript = replace(transcript, latency_ms=round(talk.watch.elapsed_ms() - began, 3))
            turns.append(transcript)
            talk.partial, talk.calls_so_far = None, list
            if job.turns:
                said = conversation(None, transcript)
                talk.history += [*as_messages(turn.input), *(message for message in said if message["role"] != "user")]
