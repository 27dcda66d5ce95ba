"""Keeps the user's code from ending this process, which would give CI an exit code that is not our verdict."""

import os
import sys
from typing import NoReturn

exit_at_once = os._exit


def guard_against_exits() -> None:
    """From here on `os._exit` raises SystemExit, which spoils one trial as `sys.exit` does. A forked child is free."""
    ours = os.getpid()

    def refuse_exit(status: int) -> NoReturn:
        if os.getpid() != ours:
            exit_at_once(status)
        raise SystemExit(f"os._exit({status}) was called")

    os._exit = refuse_exit
    setattr(sys.modules[os.name], "_exit", refuse_exit)  # noqa: B010 (posix or nt, where `os` has it from)
