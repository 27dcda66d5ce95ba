"""Processes that call our own functions side by side.

They are fresh interpreters. Those of `multiprocessing` would either fork a process that has threads, or run the
caller's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from evalsuite.i18n import say
from evalsuite.processes.own_modules import start_module
from evalsuite.state.context import current

_Item = TypeVar("_Item")
_Result = TypeVar("_Result", covariant=True)


class WorkerLost(Exception):
    """A call gave no result. Its text says why."""


class Pending(Protocol[_Result]):
    def result(self, timeout: float | None = None) -> _Result: ...


class Workers(Protocol):
    size: int
    share_our_folder: bool
    """Whether a relative path means the same to them."""

    def submit(self, function: Callable[..., _Item], *arguments: Any) -> Pending[_Item]: ...
    def close(self) -> None: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(items: Iterable[_Item], workers: Workers) -> Iterator[_Item]:
    """The same items, made early enough to keep the workers busy, and no earlier."""
    waiting = deque[_Item]()
    for item in items:
        waiting.append(item)
        if len(waiting) > workers.size + 1:
            yield waiting.popleft()
    yield from waiting


class LocalWorkers:
    """Each is started when it is first needed, and has a thread here that waits for it."""

    share_our_folder = True

    def __init__(self, size: int) -> None:
        self.size, self._language = size, current().language
        own_folders = [*current().modules.folders, "", os.getcwd()]
        self._path = os.pathsep.join(folder for folder in sys.path if folder not in own_folders)
        self._own, self._lock = threading.local(), threading.Lock()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._threads, self._is_closed = ThreadPoolExecutor(size), False

    def submit(self, function: Callable[..., _Item], *arguments: Any) -> Pending[_Item]:
        return self._threads.submit(self._call, pickle.dumps((function, arguments)), say("run.worker-died"))

    def _process(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if not (hasattr(self._own, "process") or self._is_closed):
                env = os.environ | {"PYTHONPATH": self._path}
                self._own.process = start_module("evalsuite.processes.worker", self._language or "", env=env)
                self._processes.append(self._own.process)
        process: subprocess.Popen[bytes] = self._own.process
        return process

    def _call(self, order: bytes, if_it_dies: str) -> Any:
        try:
            process = self._process()
            assert process.stdin and process.stdout
            process.stdin.write(order)
            process.stdin.flush()
            result, failure = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise WorkerLost(if_it_dies) from error
        if failure:
            raise WorkerLost(failure)
        return result

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError, ValueError):
                process.communicate()
