"""Programs, started with no shell, each in a process group of its own."""

import asyncio
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.problems import BadValue, Unmeasurable
from evalsuite.values import kinds, spellings
from evalsuite.values.jsonio import dumps
from evalsuite.values.quoting import shorten

JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts")
CODE = (".py", *JAVASCRIPT, ".sh", ".rb", ".jar", ".go", ".rs", ".java", ".php")
_WORDS: dict[str, Any] = {"minItems": 1, "items": {"type": kinds.TEXT["type"]}, "pattern": spellings.FILLED}
_STDERR_KEPT = 8000


def _read_words(value: Any) -> list[str]:
    try:
        words = (
            shlex.split(value)
            if isinstance(value, str)
            else list(map(kinds.read_text, value if isinstance(value, list) else ()))
        )
    except ValueError:
        words = []
    if not words:
        raise BadValue("bad-command")
    return words


WORDS = kinds.kind("words", _read_words, ["array", "string"], **_WORDS)


def located(words: list[str], folder: Path) -> list[str]:
    """With the program's full path. Raises BadValue."""
    program = shutil.which(folder / words[0]) if os.path.dirname(words[0]) else shutil.which(words[0])
    if program is None:
        raise BadValue("missing-program", program=words[0], name=Path(words[0]).name)
    return [str(program), *words[1:]]


class _Child(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.out, self.errors = bytearray(), bytearray()
        self.ended, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self.errors = (self.errors + data)[-_STDERR_KEPT:]
        elif len(self.out) <= limits.REPLY_BYTES:
            self.out += data
        else:
            self.ended.set()

    def process_exited(self) -> None:
        self.ended.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


def kill_family(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


async def run_program(
    words: list[str], folder: Path, task: Any, variables: dict[str, str], family_lasts: ExitStack | None = None
) -> bytes:
    """What it printed, given `task` as JSON. What it starts is killed when it ends, or else with `family_lasts`."""
    environment = {"PYTHONIOENCODING": "utf-8", **os.environ, **variables}
    starting = asyncio.ensure_future(
        asyncio.get_running_loop().subprocess_exec(_Child, *words, cwd=folder, env=environment, start_new_session=True)
    )
    try:
        process, child = await asyncio.shield(starting)
        stdin: Any = process.get_pipe_transport(0)
        stdin.write(dumps(task) + b"\n")
        stdin.close()
        await child.ended.wait()
    finally:
        process, child = await starting
        if family_lasts and process.get_returncode() == 0:
            family_lasts.callback(process.close)
            family_lasts.callback(kill_family, process.get_pid())
        else:
            kill_family(process.get_pid())
            with suppress(TimeoutError):
                await asyncio.wait_for(child.drained.wait(), 1)
            process.close()
    if len(child.out) > limits.REPLY_BYTES:
        raise Unmeasurable(say("error.printed-too-much", megabytes=limits.REPLY_BYTES // 10**6))
    if code := process.get_returncode():
        said = child.errors.decode(errors="replace").strip().splitlines()
        last_words = " | ".join(line.strip() for line in said[-4:] if not line.startswith("Traceback"))
        raise Unmeasurable(say("error.exit-code", code=code, last_words=shorten(last_words, 600, from_end=True)))
    return bytes(child.out)
