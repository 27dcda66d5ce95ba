"""Ctrl-C, and the other ways in which a run is told to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from evalsuite.state.context import current


def _signals() -> list[signal.Signals]:
    if threading.current_thread() is not threading.main_thread():
        return []
    # A closed terminal stops the run too, unless `nohup` said otherwise.
    hangs_up = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hangs_up else [])]


@contextmanager
def stopping(stop: Callable[[], None]) -> Iterator[None]:
    """Within it, the first signal calls `stop`, so that what is finished can be kept. A second does not wait."""
    was_told = False

    def interrupt(number: int, frame: Any) -> None:
        nonlocal was_told
        if was_told:
            raise KeyboardInterrupt
        was_told = True
        stop()

    current().on_stop = stop
    if current().must_stop:
        stop()
    usual = {number: signal.signal(number, interrupt) for number in _signals()}
    try:
        yield
    finally:
        current().on_stop = None
        for number, handler in usual.items():
            signal.signal(number, handler)
