"""evalsuite, stopped at one of its writes: python stopping.py kill|fail|count N ARGUMENTS..."""

import atexit
import errno
import os
import signal
import sys

from evalsuite.cli.main import main
from evalsuite.store.writer import Writer

how, stop_at, writes = sys.argv.pop(1), int(sys.argv.pop(1)), 0


def reach_a_write(tear=lambda: None):
    global writes
    if (writes := writes + 1) == stop_at:
        tear()
        if how == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError(errno.ENOSPC, "No space left on device")


def on_event(event, arguments):
    """Each change to a file of the run. The cache is outside it, and a draft that is gone changes nothing."""
    if event in ("os.rename", "os.remove", "os.truncate") and isinstance(path := arguments[0], str | os.PathLike):
        if "/out/" in os.path.abspath(path) and os.path.exists(path) and not str(path).endswith(".lock"):
            reach_a_write()


def add(writer, records, whole=Writer.add):
    reach_a_write(lambda: writer._file.write(b'{"id":"s0","tri'))
    whole(writer, records)


Writer.add = add
sys.addaudithook(on_event)
if how == "count":
    atexit.register(lambda: print(f"\n{writes}", file=sys.stderr))
main()
