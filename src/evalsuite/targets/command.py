"""A program, started once for each turn."""

import asyncio
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from evalsuite import limits
from evalsuite.documents.files import content_hash, missing_file
from evalsuite.i18n import say
from evalsuite.plugins.registry import target
from evalsuite.problems import BadValue, Hopeless, Unmeasurable, shown_path
from evalsuite.records.messages import as_messages
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, from_text
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.own_files import CODE, code_within_reach, files_of_command, with_imports
from evalsuite.values import kinds, spellings
from evalsuite.values.jsonio import dumps
from evalsuite.values.quoting import shorten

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


@target
def command(
    words: Annotated[list[str], kinds.kind("words", _read_words, ["array", "string"], **_WORDS)], *, _setup: Setup
) -> Agent:
    """A program in any language: the task as JSON on its standard input, the answer on its standard output.

    words: The program and its arguments. No shell is used; it starts in the suite's folder. Example: [node, agent.js]
    """
    folder = _setup.folder.resolve()
    program = shutil.which(folder / words[0]) if os.path.dirname(words[0]) else shutil.which(words[0])
    if program is None:
        raise BadValue("missing-program", program=words[0], name=Path(words[0]).name)
    if words[1:] and words[1].endswith(CODE) and words[1][0] != "-" and not (folder / words[1]).exists():
        raise missing_file(_setup.folder / words[1], _setup.place("command"))
    relative = [word for word in words if not (os.path.isabs(word) or word.endswith(".log"))]
    _setup.files |= {word: folder / word for word in relative if os.path.isfile(folder / word)}
    known = files_of_command(words, folder)
    reached = code_within_reach(known, folder) - {path.resolve() for path in _setup.suite.plugin_files()}
    _setup.further_files |= known | with_imports(reached, [folder])
    # Only what is surely the program is watched during the run: a coding agent may edit the rest.
    return _Command([str(program), *words[1:]], folder, [path for path in known if path.suffix in CODE])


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


def _kill_family(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


class _Command(Agent):
    def __init__(self, words: list[str], folder: Path, code: list[Path]) -> None:
        self._words, self._folder = words, folder
        self._code = {path: (_stamp(path), content_hash(path)) for path in code}

    def _refuse_an_edit(self) -> None:
        """The program is started anew for each turn, so an edit would put two versions' answers in one run."""
        for path, (stamp, content) in self._code.items():
            if _stamp(path) != stamp and content_hash(path) != content:
                raise Hopeless(say("error.edited", path=shown_path(path)))

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        task = {
            "id": turn.id,
            "input": turn.input,
            "trial": conversation.trial,
            "vars": turn.variables,
            "history": conversation.history,
        }
        environment = {"PYTHONIOENCODING": "utf-8", **os.environ, "EVALSUITE_CONVERSATION_ID": conversation.id}
        if address := conversation.script_address():
            # The script needs no key, and the real one must not reach a program that ignores the address.
            bypass = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1")))
            environment |= {
                "OPENAI_BASE_URL": address,
                "OPENAI_API_KEY": "scripted",
                "no_proxy": bypass,
                "NO_PROXY": bypass,
            }
        starting = asyncio.ensure_future(
            asyncio.get_running_loop().subprocess_exec(
                _Child, *self._words, cwd=self._folder, env=environment, start_new_session=True
            )
        )
        try:
            process, child = await asyncio.shield(starting)
            stdin: Any = process.get_pipe_transport(0)
            stdin.write(dumps(task) + b"\n")
            stdin.close()
            await child.ended.wait()
        finally:
            # Whether it ended, timed out or was interrupted, nothing that it started may outlive it.
            process, child = await starting
            _kill_family(process.get_pid())
            with suppress(TimeoutError):
                await asyncio.wait_for(child.drained.wait(), 1)
            process.close()
        self._refuse_an_edit()
        if len(child.out) > limits.REPLY_BYTES:
            raise Unmeasurable(say("error.printed-too-much", megabytes=limits.REPLY_BYTES // 10**6))
        if code := process.get_returncode():
            said = child.errors.decode(errors="replace").strip().splitlines()
            last_words = " | ".join(line.strip() for line in said[-4:] if not line.startswith("Traceback"))
            raise Unmeasurable(say("error.exit-code", code=code, last_words=shorten(last_words, 600, from_end=True)))
        try:
            text = child.out.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise Unmeasurable(say("error.output-encoding")) from None
        return from_text(text, [*conversation.history, *as_messages(turn.input)])
