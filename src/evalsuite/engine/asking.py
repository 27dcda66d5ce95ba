"""Asking the agent for one trial: its turns, its environment, and its simulated user."""

import asyncio

from msgspec.structs import replace

from evalsuite.acting.stage import Stage
from evalsuite.config.suite import Job
from evalsuite.engine.prepared import Prepared
from evalsuite.engine.simulator import Simulator
from evalsuite.i18n import say
from evalsuite.net.script import Script
from evalsuite.net.services import Services
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.problems import Unmeasurable
from evalsuite.records.acting import StateChanges
from evalsuite.records.messages import as_messages
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, conversation, join_turns
from evalsuite.targets.agent import Conversation


class Asking:
    """What it has gathered stays there to be read when `ask` raises."""

    def __init__(self, prepared: Prepared, services: Services, job: Job, number: int) -> None:
        self._prepared, self._job, self._timeout = prepared, job, prepared.suite.timeout
        replies, stage = prepared.script_of(job), Stage(prepared.world, job.sample)
        self.talk = Conversation(job.sample, number, services, Script(replies) if replies else None, Stopwatch(), stage)
        self.turns: list[Transcript] = []
        self.timed_out_after_ms: float | None = None
        self._state: StateChanges | None = None
        self._user: Simulator | None = None
        self._ran_out = False
        if (user := job.sample.fields.get("simulated_user")) and (model := prepared.suite.user_model):
            self._user = Simulator(user["goal"], model, prepared.user_script_of(job), services, self.talk.tab)

    @property
    def has_turns(self) -> bool:
        return bool(self._job.turns or self._user)

    def transcript(self) -> Transcript:
        if not self.turns:
            whole = Transcript()
        elif self.has_turns:
            inputs = self._user.inputs if self._user else [turn.input for turn in self._job.turns or ()]
            whole = join_turns(inputs, self.turns)
        else:
            whole = self.turns[0]
        if self._state or self._user:
            return replace(whole, state=self._state, simulation=self._user and self._user.record(self._ran_out))
        return whole

    async def ask(self) -> None:
        talk, world = self.talk, self._prepared.world
        async with talk.stage.opened(lambda: talk.harness, self._timeout):
            try:
                await self._in_time()
            except Exception:
                self.turns += filter(None, [talk.broken_off_turn()])
                talk.stage.raise_if_broken()
                if talk.script and self.timed_out_after_ms is None:
                    talk.script.validate(finished=False)
                raise
            talk.stage.raise_if_broken()
            if talk.script:
                talk.script.validate(finished=True)
            if world.has_state:
                self._state = await self._end_state()

    async def _end_state(self) -> StateChanges | None:
        """Where the agent has tools of its own, the calls that it reports are played."""
        stage, agent, own = self.talk.stage, self._prepared.agent, None
        is_direct = agent.is_handed_tools or stage.has_run_a_tool or "snapshot" in stage.world.hooks
        if is_direct or agent.can_fetch_tools:
            own = await stage.changes(lambda: self.talk.harness, self._timeout)
        if is_direct or (own and own.changes):
            return own
        return stage.world.played(self._job.sample, self.transcript()).state or own

    async def _in_time(self) -> None:
        """The agent's time starts once its environment is ready."""
        watch = self.talk.watch
        began = watch.elapsed_ms()
        try:
            async with asyncio.timeout(self._timeout) as watch.deadline:
                if self._user:
                    await self._simulate(self._user)
                else:
                    for turn in self._job.turns or [self._job.sample]:
                        await self._turn(turn)
        except Exception:
            if not (watch.deadline and watch.deadline.expired()):
                raise
            self.timed_out_after_ms = round(watch.elapsed_ms() - began, 3)
            raise Unmeasurable(say("error.timeout", timeout=self._timeout)) from None
        finally:
            watch.deadline = None

    async def _simulate(self, user: Simulator) -> None:
        sample, watch = self._job.sample, self.talk.watch
        text = sample.fields["input"] if "input" in sample.fields else await watch.pause(user.next_message)
        while text is not None and len(self.turns) < sample.fields["simulated_user"]["max_turns"]:
            user.says(text)
            await self._turn(replace(sample, fields=sample.fields | {"input": text}))
            user.hears(self.turns[-1].output)
            text = None if self.talk.is_over else await watch.pause(user.next_message)
        self._ran_out = text is not None

    async def _turn(self, turn: Sample) -> None:
        talk = self.talk
        began = talk.watch.elapsed_ms()
        transcript = await self._prepared.agent.answer(turn, talk)
        if transcript.latency_ms is None:
            transcript = replace(transcript, latency_ms=round(talk.watch.elapsed_ms() - began, 3))
        self.turns.append(transcript)
        talk.partial, talk.calls_so_far = None, list
        if self.has_turns:
            said = conversation(None, transcript)
            talk.history += [*as_messages(turn.input), *(message for message in said if message["role"] != "user")]
