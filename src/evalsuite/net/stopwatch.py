"""The time that a trial takes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct, field

_Value = TypeVar("_Value")


class Stopwatch(Struct):
    """A trial's time. Waiting to retry is neither the agent's latency nor part of its time limit."""

    deadline: asyncio.Timeout | None = None
    started: float = field(default_factory=time.perf_counter)
    waited: float = 0
    retries: int = 0

    def elapsed_ms(self) -> float:
        return round((time.perf_counter() - self.started - self.waited) * 1000, 3)

    async def pause(self, until: Callable[[], Awaitable[_Value]]) -> _Value:
        began = time.perf_counter()
        due = self.deadline.when() if self.deadline else None
        if self.deadline and due is not None:
            self.deadline.reschedule(None)
        try:
            return await until()
        finally:
            self.waited += (spent := time.perf_counter() - began)
            if self.deadline and due is not None and not self.deadline.expired():
                self.deadline.reschedule(due + spent)
