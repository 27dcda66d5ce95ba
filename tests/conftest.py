"""A project folder driven through the real command line, and a scriptable HTTP server on loopback."""

import functools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from hypothesis import settings

from evalsuite.state.context import Context

pytest_plugins = ["browsing", "editor"]


def tries(thorough):
    """How many random cases a test takes. A quarter keeps CI within its ten minutes."""
    return thorough if os.environ.get("EVALSUITE_TEST_THOROUGH") else thorough // 4


settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=tries(400), database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that the tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("EVALSUITE_TEST_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no public data sets; EVALSUITE_TEST_DATA names their folder")
_FOREIGN = (
    "OPENAI_",
    "ANTHROPIC_",
    *("GEMINI_", "GOOGLE_", "AWS_"),
    "GITHUB_",
    "EVALSUITE_LANGUAGE",
    "LANGSMITH_",
    "LANGCHAIN_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
)


@dataclass
class Outcome:
    code: int
    out: str
    err: str
    folder: Path

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def records(self):
        return [json.loads(line) for line in (self.folder / "results.jsonl").read_bytes().splitlines()]

    @property
    def trials(self):
        return {record["id"]: record for record in self.records}

    @property
    def statuses(self):
        return {record["id"]: record["status"] for record in self.records}

    def checks(self, sample):
        return {check["name"]: check for check in self.trials[sample]["checks"]}

    def value(self, metric):
        return self.json["metrics"][metric]["value"]


@functools.cache
def _warm_process(thread, imported):
    command = [sys.executable, ROOT / "tests/warm.py", *imported]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _in_a_fork(arguments, folder, environment, stdin, imported):
    warm = _warm_process(threading.get_ident(), imported)
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        for path, content in zip(streams, (stdin, b"", b""), strict=True):
            path.write_bytes(content)
        print(json.dumps([arguments, str(folder), environment, list(map(str, streams))]), file=warm.stdin, flush=True)
        (watchdog := threading.Timer(150, os.kill, (int(warm.stdout.readline()), signal.SIGKILL))).start()
        code = int(warm.stdout.readline())
        watchdog.cancel()
        return code, streams[1].read_bytes().decode(), streams[2].read_bytes().decode()


class Project:
    def __init__(self, folder):
        self.folder, self._runs = folder, 0
        self.imported = ()
        """Slow modules that the agent needs, to be imported once for all such tests."""
        self.env = {key: value for key, value in os.environ.items() if not key.upper().startswith(_FOREIGN)}
        self.env |= {"XDG_CACHE_HOME": str(folder / ".cache"), "NO_COLOR": "1", "OPENAI_AGENTS_DISABLE_TRACING": "1"}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content, ensure_ascii=False, indent=1)
        elif isinstance(content, list):
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "evalsuite", *map(str, arguments)]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **streams | options)

    def call(self, *arguments, stdin=b"", folder="", fresh=False, **options):
        """With `fresh`, or with settings that Python reads as it starts, it is a new interpreter and not a fork."""
        changed = {name for name, value in self.env.items() if os.environ.get(name) != value}
        changed.discard("PYTHONDONTWRITEBYTECODE")
        if fresh or options or any(name.startswith(("PYTHON", "LC_", "LANG", "TZ")) for name in changed):
            with self.start(*arguments, **options) as process:
                try:
                    out, err = (stream.decode() for stream in process.communicate(stdin, timeout=150))
                finally:
                    process.kill()
            code = process.returncode
        else:
            code, out, err = _in_a_fork(list(map(str, arguments)), self.folder, self.env, stdin, self.imported)
        assert "Traceback (most recent" not in err or "--debug" in arguments, err
        assert "something unexpected" not in err, err
        return Outcome(code, out, err, self.folder / folder)

    def run(self, suite=None, *flags, code=None, **options):
        """Runs suite.yaml into out1, out2 and so on."""
        if suite is not None:
            self.write("suite.yaml", suite)
        self._runs += 1
        resumed = flags[flags.index("--resume") + 1] if "--resume" in flags else None
        out = resumed or f"out{self._runs}"
        outcome = self.call("run", "suite.yaml", "--format", "json", "--out", out, *flags, folder=out, **options)
        assert code in (None, outcome.code), outcome.err + outcome.out[:1500]
        return outcome

    def holds(self, text):
        """The files that we wrote and that contain this text."""
        return [
            p.name
            for p in self.folder.rglob("*")
            if p.is_file() and p.name not in ("suite.yaml", ".env") and text.encode() in p.read_bytes()
        ]


@pytest.fixture(autouse=True)
def context():
    """For tests that call evalsuite's insides, as a command would have one."""
    with closing(Context()) as fresh, fresh.entered():
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def wheel_site(tmp_path_factory):
    """A folder for PYTHONPATH, with the wheel installed in it."""
    from hatchling.builders.wheel import WheelBuilder

    folder = tmp_path_factory.mktemp("wheel")
    shutil.unpack_archive(
        next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])), folder, "zip"
    )
    return folder


def chat(content=None, calls=(), finish="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    if calls:
        message["tool_calls"] = [
            {"id": "same", "type": "function", "function": {"name": n, "arguments": json.dumps(a)}} for n, a in calls
        ]
    return {
        "choices": [{"message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5},
    }


def sse(*events):
    """Each is text, JSON, or a name and one of those."""
    named = (event if isinstance(event, tuple) else ("", event) for event in events)
    texts = ((name, data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)) for name, data in named)
    return "".join((f"event: {name}\n" if name else "") + f"data: {text}\n\n" for name, text in texts).encode()


class Server(ThreadingHTTPServer):
    """`reply` maps a request's body to text, a JSON body, raw bytes, (status, body, headers), or None to hang up.

    A body that is an iterator is streamed: its bytes are sent, and its floats are pauses.
    """

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.heads, self.lock = [], [], threading.Lock()
        self.reply = lambda body: "hello"

    def play(self, *replies):
        queue = list(replies)
        self.reply = lambda body: queue.pop(0) if queue[1:] else queue[0]

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = (
            dict(parse_qsl(sent.decode()))
            if "form" in self.headers.get("Content-Type", "")
            else json.loads(sent or "{}")
        )
        with self.server.lock:
            self.server.requests.append(body)
            self.server.heads.append((self.path, self.headers))
        if (reply := self.server.reply(body)) is None:
            return
        status, content, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
        if isinstance(content, Iterator):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in content:
                time.sleep(piece) if isinstance(piece, float) else self.wfile.write(piece)
            return
        content = chat(content) if isinstance(content, str) else content
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *args):
        pass


@pytest.fixture
def server(project):
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        project.env["URL"] = running.url
        yield running
        running.shutdown()


MODEL = {"name": "any", "base_url": "${URL}"}


@contextmanager
def serving(make_app):
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        running = uvicorn.Server(uvicorn.Config(make_app(url), log_level="error"))
        (thread := threading.Thread(target=running.run, args=([listener],), daemon=True)).start()
        wait_for(lambda: running.started)
        yield url
        running.should_exit = True
        thread.join()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def line_count(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0
