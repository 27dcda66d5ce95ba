"""Runs the user's code away from our own event loop, so that a hung agent cannot hang the run."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from evalsuite import limits
from evalsuite.state.context import current

Outcome = tuple[Any, BaseException | None, float]
"""What came back or was raised, and how many milliseconds it took."""

_Value = TypeVar("_Value")
_UNRESPONSIVE_SECONDS = 0.25


async def _outcome(future: "Future[Outcome]") -> Outcome:
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        current().left_code_running = True
        raise


async def in_thread(function: Callable[[], Any]) -> Outcome:
    future: Future[Outcome] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        began, value, raised = time.perf_counter(), None, None
        try:
            value = function()
        except BaseException as error:
            raised = error
        future.set_result((value, raised, (time.perf_counter() - began) * 1000))

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await _outcome(future)


class AgentLoop:
    """One event loop for all of an agent's coroutines, as its shared clients expect."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None

    def _running(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            loop = self._loop = asyncio.new_event_loop()
            # Frameworks run blocking steps here, and the default of a few threads would cap `concurrency`.
            loop.set_default_executor(ThreadPoolExecutor(limits.CONCURRENCY))

            is_wanted = True

            def retire() -> None:
                nonlocal is_wanted
                is_wanted = False
                loop.stop()

            def serve() -> None:
                while is_wanted:
                    with suppress(SystemExit, KeyboardInterrupt):  # from a task that the agent started
                        loop.run_forever()
                loop.close()

            current().cleanups.callback(loop.call_soon_threadsafe, retire)
            threading.Thread(target=serve, daemon=True).start()
        return self._loop

    async def run(self, start: Callable[[], Awaitable[Any]]) -> Outcome:
        async def work() -> Outcome:
            began, value, raised = time.perf_counter(), None, None
            try:
                value = await start()
            except BaseException as error:
                raised = error
            return value, raised, (time.perf_counter() - began) * 1000

        loop = self._running()
        try:
            return await _outcome(asyncio.run_coroutine_threadsafe(work(), loop))
        except asyncio.CancelledError:
            # A coroutine that blocks takes its loop with it. Later trials get a new one.
            alive = threading.Event()
            loop.call_soon_threadsafe(alive.set)
            if loop is self._loop and not alive.wait(_UNRESPONSIVE_SECONDS):
                self._loop = None
            raise


async def to_the_end(work: Awaitable[_Value], patience: float | None = None) -> _Value:
    """An interruption takes effect only once the work is done, or has had `patience` more seconds."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task], timeout=patience)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        raise
