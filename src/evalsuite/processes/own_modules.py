"""One of our modules as a process of its own, which takes orders and replies through its standard streams."""

import os
import subprocess
import sys
from collections.abc import Mapping


def start_module(name: str, *arguments: str, env: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
    """In a session of its own, Ctrl-C reaches only us, and we decide what is kept."""
    # -P keeps a file of the folder, such as yaml.py, from being imported in place of a library.
    command = [sys.executable, "-P", "-m", name, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, start_new_session=True)


def private_pipes() -> tuple[int, int]:
    """The descriptors for orders and for replies. Whatever a user's code reads or prints then stays out of both."""
    pipes = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes
