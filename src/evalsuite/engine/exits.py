"""Keeps the user's code from ending this process, which would give CI an exit code that is not our verdict."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from evalsuite.i18n import say
from evalsuite.state.context import is_active

exit_at_once = os._exit
_lock = threading.Lock()
_guarded: list[int] = []
"""This process's id, once for each command or call that is under way."""


def _refuse_exit(status: int) -> NoReturn:
    # A forked child is free, and so is a failing exit from outside any run, such as a watchdog's.
    if os.getpid() not in _guarded or (status and not is_active()):
        exit_at_once(status)
    raise SystemExit(say("error.exit", status=status))


def _install(function: Callable[[int], NoReturn]) -> None:
    for module in (os, sys.modules[os.name]):  # posix or nt, where `os` has it from
        vars(module)["_exit"] = function


@contextmanager
def exits_guarded() -> Iterator[None]:
    """Meanwhile `os._exit` raises SystemExit, which spoils one trial as `sys.exit` does."""
    with _lock:
        _guarded.append(os.getpid())
        _install(_refuse_exit)
    try:
        yield
    finally:
        with _lock:
            _guarded.pop()
            if not _guarded:
                _install(exit_at_once)
