"""Drives trials through an executor, a bounded number at a time, and hands each result on as it finishes."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from evalsuite.checks.grading import run_waiting_step, unchecked
from evalsuite.config.suite import Job
from evalsuite.engine.attempts import Attempt, Executor, LocalExecutor, check_locally, trial_for
from evalsuite.engine.budget import Budget
from evalsuite.engine.identity import CacheKeys
from evalsuite.engine.prepared import Prepared
from evalsuite.engine.stopping import stopping
from evalsuite.engine.trial_record import record_of
from evalsuite.i18n import say
from evalsuite.net import services as shared
from evalsuite.net.services import Services
from evalsuite.plugins.trial import Trial
from evalsuite.records.results import Answer, TrialRecord
from evalsuite.records.transcript import Transcript
from evalsuite.store.format1 import as_record
from evalsuite.values.batches import batches


class Work(Struct, frozen=True):
    """A trial that has yet to be run."""

    job: Job
    number: int
    known: Attempt | None = None
    """Its answer, where that need not be asked for."""


Sink = Callable[[list[TrialRecord], list[Job]], None]
"""Takes the trials that have just finished, and their jobs."""


def work_on(prepared: Prepared, jobs: Iterable[Job]) -> Iterator[Work]:
    """Every trial of these jobs."""
    agent, repeats = prepared.agent, prepared.suite.repeats
    for job in jobs:
        known = agent.known_answer(job)
        for number in agent.trial_numbers(job, repeats):
            yield Work(job, number, Attempt(known.transcript, known.turns, known.error) if known else None)


class Engine:
    def __init__(
        self,
        prepared: Prepared,
        *,
        cache: bool = False,
        max_cost: float | None = None,
        cluster: str | None = None,
        hold: Callable[[TrialRecord], None] | None = None,
        has_enough: Callable[[], bool] = lambda: False,
    ) -> None:
        """`hold` stores a paid answer whose judges are still to be asked. Once it `has_enough`, no trial starts."""
        self._has_enough = has_enough
        self._prepared, self._cluster, self._hold = prepared, cluster, hold
        caching = cache and prepared.calls_agent
        self._cache_keys = (
            CacheKeys(prepared.setup, prepared.agent, prepared.identity, prepared.version) if caching else None
        )
        self.services = Services(prepared.suite.timeout)
        self.budget = Budget(max_cost, self.services)
        self.interrupted = False

    def drive(self, work: Iterator[Work], sink: Sink) -> None:
        asyncio.run(self._drive(work, sink))

    async def _drive(self, work: Iterator[Work], sink: Sink) -> None:
        shared.active.set(self.services)
        prepared, loop = self._prepared, asyncio.get_running_loop()
        executor: Executor = LocalExecutor(prepared, self.services)
        if self._cluster:
            from evalsuite.engine.cluster import ClusterExecutor

            executor = await ClusterExecutor.start(prepared, self._cluster)
        elif prepared.agent.uses_http:
            self.services.transport.open()  # now, so that importing the client is no trial's latency

        if not (self._cluster or prepared.may_spend or prepared.suite.judges):
            work = self._graded_at_once(work, sink)

        async def worker() -> None:
            for one in work:
                if self._has_enough():
                    return
                while self.budget.may_overspend():
                    await asyncio.sleep(0.01)
                self.budget.in_flight += 1
                attempt = await self._trial(executor, one.job, one.number, one.known)
                sink([record_of(prepared, one.job, one.number, attempt)], [one.job])
                self.budget.in_flight -= 1
                self.budget.finished += 1
                if self.interrupted or self._has_enough():
                    return

        workers = [loop.create_task(worker()) for _ in range(min(prepared.suite.concurrency, prepared.trials or 10**9))]

        def stop() -> None:
            self.interrupted = True
            for task in workers:
                loop.call_soon_threadsafe(task.cancel)

        try:
            with stopping(stop):
                try:
                    await asyncio.gather(*workers)
                except asyncio.CancelledError:
                    self.interrupted = True
                finally:
                    for task in workers:
                        if not task.cancelling():
                            task.cancel()
                    await asyncio.gather(*workers, return_exceptions=True)
        finally:
            await executor.close()
            await self.services.transport.close()

    def _graded_at_once(self, work: Iterator[Work], sink: Sink) -> Iterator[Work]:
        """Known answers have nothing to wait for, pay for or cache. Yields the rare one with a check that waits."""
        for batch in batches(work):
            attempts = [one.known and check_locally(one.job, one.number, one.known) for one in batch]
            records, jobs = [], []
            for one, attempt in zip(batch, attempts, strict=True):
                if attempt and all(attempt.results):
                    records.append(record_of(self._prepared, one.job, one.number, attempt))
                    jobs.append(one.job)
                else:
                    yield Work(one.job, one.number, attempt)
            if records:
                sink(records, jobs)
            if self.interrupted or self._has_enough():
                return

    async def _trial(self, executor: Executor, job: Job, number: int, answer: Attempt | None) -> Attempt:
        prepared, services, key = self._prepared, self.services, None
        self.budget.halt_if_spent()
        if services.halted and (answer is None or not answer.error):
            # An answer that was already paid for is kept, though its judges are not asked.
            why = say("error.not-run", why=services.halted)
            answer = answer or Attempt(Transcript(), error=why)
            return _unjudged(job, check_locally(job, number, answer), why)
        if self._cache_keys and answer is None:
            key = self._cache_keys.key(job, prepared.request(job), number)
            if (kept := services.cache.get(key)) is not None:
                with suppress(ValueError):  # an entry that cannot be read is as good as none
                    answer = replace(Attempt.of(as_record(kept, Answer)), cached=True)
        attempt = await executor.attempt(job, number, answer)
        if answer is None:
            self._account(job, attempt, key)
            if self._hold and not all(attempt.results):
                self._hold(record_of(prepared, job, number, _unjudged(job, attempt, say("run.not-judged-yet"))))
        if not all(attempt.results):
            whole = Trial(job.sample, attempt.transcript, number, attempt.turns)
            waiting = [index for index, result in enumerate(attempt.results) if result is None]
            asked = (run_waiting_step(job.steps[i], trial_for(job.steps[i], job, attempt, whole)) for i in waiting)
            for index, result in zip(waiting, await asyncio.gather(*asked), strict=True):
                attempt.results[index] = result
        return attempt

    def _account(self, job: Job, attempt: Attempt, cache_key: str | None) -> None:
        self.budget.add(attempt, is_scripted=bool(self._prepared.script_of(job)))
        if attempt.hopeless:
            self.services.halt(attempt.error)
        if cache_key and not attempt.error:
            self.services.cache.put(cache_key, attempt.answer)


def _unjudged(job: Job, attempt: Attempt, why: str) -> Attempt:
    results = [result or unchecked(step, why) for result, step in zip(attempt.results, job.steps, strict=True)]
    return replace(attempt, results=list(results))


def run_each(
    prepared: Prepared, work: Iterable[Work], take: Callable[[TrialRecord, Job], None], offline: bool = False
) -> str:
    """For commands that keep no run, and so have nothing to save when interrupted. Gives why it halted, if it did."""

    def sink(records: list[TrialRecord], jobs: list[Job]) -> None:
        for record, job in zip(records, jobs, strict=True):
            take(record, job)

    engine = Engine(prepared)
    engine.services.is_offline = offline
    engine.drive(iter(work), sink)
    if engine.interrupted:
        raise KeyboardInterrupt
    return engine.services.halted
