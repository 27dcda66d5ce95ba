"""Starts workers ahead of their orders, so that no one waits for Python to import evalsuite."""

import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from evalsuite.problems import refuse
from evalsuite.processes.own_modules import start_module
from evalsuite.processes.programs import kill_family
from evalsuite.ui.orders import Order, Progress, Refused, Reply

SECONDS_TO_STOP = 5


class Worker:
    def __init__(self) -> None:
        self._process = start_module("evalsuite.ui.worker")
        self.was_stopped = False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def carry_out(self, order: Order, on_progress: Callable[[Progress], None] = lambda progress: None) -> Any:
        """Its result, as JSON has it."""
        orders, replies = self._process.stdin, self._process.stdout
        assert orders and replies
        with suppress(OSError, ValueError):  # it has been stopped, or has died
            orders.write(msgspec.json.encode(order) + b"\n")
            orders.flush()
        # A child that the agent forked holds the pipe open after the worker has crashed.
        threading.Thread(target=self._end_with_its_family, daemon=True).start()
        with replies:
            for line in (line for line in replies if line.endswith(b"\n")):
                if (reply := msgspec.json.decode(line, type=Reply)).progress:
                    on_progress(reply.progress)
                elif reply.problems:
                    raise Refused(reply.problems)
                else:
                    return reply.result
        raise refuse("stopped") if self.was_stopped else refuse("crashed", code=self._process.wait())

    def _end_with_its_family(self) -> None:
        self._process.wait()
        kill_family(self._process.pid)
        self._close_orders()

    def _close_orders(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def stop(self, seconds: float = SECONDS_TO_STOP) -> None:
        """As Ctrl-C would, and by force after these seconds."""
        self.was_stopped = True
        if seconds:
            self._close_orders()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        if self.is_alive:
            kill_family(self._process.pid)


class Workers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spare = Worker()
        self._by_job: dict[tuple[str, str], Worker] = {}

    def take(self, suite: str, job: str) -> Worker:
        """One that is still busy with the same job for this suite is out of date, and is ended."""
        with self._lock:
            worker, self._spare = self._spare if self._spare.is_alive else Worker(), Worker()
            self._by_job = {key: other for key, other in self._by_job.items() if other.is_alive}
            earlier, self._by_job[suite, job] = self._by_job.get((suite, job)), worker
        if earlier:
            earlier.stop(0)
        return worker

    def stop(self, suite: str, job: str) -> None:
        if worker := self._by_job.get((suite, job)):
            worker.stop()

    def close(self) -> None:
        self._spare.stop(0)
        for worker in list(self._by_job.values()):
            worker.stop()
