"""Trials, or parts of a log, on Dask workers. The cache and the judges stay with the process that started the run."""

import asyncio
import logging
import math
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from evalsuite.config.loader import PRESETS, load_suite
from evalsuite.config.suite import Job
from evalsuite.engine.attempts import Attempt, LocalExecutor, check_locally
from evalsuite.engine.prepared import Prepared, built_ins
from evalsuite.i18n import say
from evalsuite.net.services import Services
from evalsuite.problems import describe_exception, refuse
from evalsuite.processes.threads import AgentLoop
from evalsuite.processes.workers import Pending, WorkerLost, cores
from evalsuite.records.run_head import Selection
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript
from evalsuite.samples.source import FileOrigin
from evalsuite.state.context import Context, spoken_language

try:
    from distributed import Client, LocalCluster, WorkerPlugin, get_worker
except ImportError:
    raise refuse("no-dask") from None

_LARGEST_FILE, _LARGEST_BUNDLE = 5_000_000, 100_000_000
_CONNECT_SECONDS = 15


def _bundle(prepared: Prepared) -> tuple[str, dict[str, bytes]]:
    """The suite's path within its files: what it names, and the small files beside it. Hidden ones stay here."""
    suite = prepared.suite.path.resolve()
    named = {
        path.resolve() for path in (suite, *prepared.suite.files, *prepared.setup.files.values()) if path.is_file()
    }
    paths = {path for path in named if path.parent != PRESETS.resolve() and "site-packages" not in path.parts}
    for top in {suite.parent, *(path.parent for path in paths if path.suffix == ".py")}:
        for folder, folders, names in os.walk(top):
            folders[:] = [n for n in folders if n[0] != "." and n not in ("node_modules", "__pycache__")]
            folders[:] = [
                n for n in folders if not any(Path(folder, n, sign).exists() for sign in ("pyvenv.cfg", "run.json"))
            ]
            found = (Path(folder, name) for name in names if name[0] != ".")
            paths.update(path for path in found if path.is_file() and path.stat().st_size <= _LARGEST_FILE)
    if sum(path.stat().st_size for path in paths) > _LARGEST_BUNDLE:
        raise refuse("folder-too-large")
    root = os.path.commonpath([path.parent for path in paths])
    return str(suite.relative_to(root)), {str(path.relative_to(root)): path.read_bytes() for path in paths}


@dataclass
class _SuiteOnWorker(WorkerPlugin):  # type: ignore[misc]
    """Every worker gets one, also a worker that joins or restarts during the run."""

    path: str
    files: dict[str, bytes] = field(repr=False)
    variables: dict[str, str] = field(repr=False)
    label: str
    selection: Selection
    calls_agent: bool
    signals_only: bool
    language: str

    def setup(self, worker: Any) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="evalsuite-")
        self._lock, self._loop, self.context = threading.Lock(), AgentLoop(), Context(self.language)
        self._ready: tuple[Prepared, LocalExecutor, Services] | None = None
        for name, content in self.files.items():
            (path := Path(self._folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700)

    async def teardown(self, worker: Any) -> None:
        if self._ready:
            with self.context.entered():
                await self._loop.run(self._ready[2].transport.close)
        self.context.close()
        self._folder.cleanup()

    def _load(self) -> tuple[Prepared, LocalExecutor, Services]:
        suite = load_suite(Path(self._folder.name, self.path), built_ins(), self.variables)
        suite.problems.raise_if_any()
        config = next(target for target in suite.targets if target.label == self.label)
        # The files of samples stay with the run, so the planner here is told what they showed.
        prepared = Prepared(suite, config, self.selection, self.calls_agent, signals_only=self.signals_only)
        services = Services(suite.timeout)
        suite.problems.raise_if_any()
        return prepared, LocalExecutor(prepared, services), services

    def attempt(self, sample: Sample, number: int, answer: Attempt | None) -> Attempt:
        with self._lock:
            prepared, executor, _ = self._ready = self._ready or self._load()
            job = prepared.planner.job(sample.without("trial"))
            prepared.suite.problems.raise_if_any()
        assert job
        attempt, error, _ = asyncio.run(self._loop.run(lambda: executor.attempt(job, number, answer)))
        if error:
            raise error
        return attempt  # type: ignore[no-any-return]


def _on_worker(plugin: str, sample: Sample, number: int, answer: Attempt | None) -> Attempt:
    suite: _SuiteOnWorker = get_worker().plugins[plugin]
    with suite.context.entered():
        return suite.attempt(sample, number, answer)


def _local_cluster(workers: int, threads: int, asynchronous: bool) -> Any:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        silence_logs=logging.CRITICAL,
        memory_limit=0,
        asynchronous=asynchronous,
    )


def _in_a_context(language: str, function: Callable[..., Any], *arguments: Any) -> Any:
    with closing(Context(language)) as context, context.entered():
        return function(*arguments)


class _OnCluster(NamedTuple):
    future: Any

    def result(self, timeout: float | None = None) -> Any:
        try:
            return self.future.result(timeout)
        except TimeoutError:
            raise
        except (Exception, asyncio.CancelledError) as error:
            raise WorkerLost(say("error.cluster", why=describe_exception(error))) from error


class ClusterWorkers:
    """For the parts of a log. The scheduler gives a lost worker's part to another."""

    share_our_folder = False

    def __init__(self, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._closing = ExitStack()
        try:
            own = self._closing.enter_context(_local_cluster(cores(), 1, False)) if address == "local" else None
            self._client = Client(own or address, timeout=_CONNECT_SECONDS, set_as_default=False)
            self._closing.callback(self._client.close)
            self._client.wait_for_workers(1, timeout=4 * _CONNECT_SECONDS)
            self.size = sum(self._client.nthreads().values())
        except Exception as error:
            self.close()
            raise refuse("cluster-unusable", address=address, why=describe_exception(error)) from error

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Pending[Any]:
        # As one function, since Dask would look for tasks of its own inside the arguments.
        call = partial(_in_a_context, spoken_language(), function, *arguments)
        return _OnCluster(self._client.submit(call, pure=False))

    def close(self) -> None:
        self._closing.close()


class ClusterExecutor:
    def __init__(self, client: Any, own_cluster: Any, plugin: str) -> None:
        self._client, self._own_cluster, self._plugin = client, own_cluster, plugin

    @classmethod
    async def start(cls, prepared: Prepared, address: str) -> "ClusterExecutor":
        suite, cluster = prepared.suite, None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        path, files = (str(suite.path.resolve()), {}) if address == "local" else _bundle(prepared)
        if address == "local":
            workers = min(cores(), suite.concurrency)
            cluster = await _local_cluster(workers, math.ceil(suite.concurrency / workers), asynchronous=True)
        try:
            client = await Client(cluster or address, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False)
            await client.wait_for_workers(1, timeout=4 * _CONNECT_SECONDS)
            name = f"evalsuite-{os.urandom(8).hex()}"
            given = (suite.environment.used, prepared.config.label, prepared.selection, prepared.calls_agent)
            await client.register_plugin(
                _SuiteOnWorker(path, files, *given, prepared.planner.signals_only, spoken_language()), name=name
            )
        except Exception as error:
            raise refuse("cluster-unusable", address=address, why=describe_exception(error)) from error
        return cls(client, cluster, name)

    async def attempt(self, job: Job, number: int, answer: Attempt | None) -> Attempt:
        whole = job.sample
        origin = FileOrigin(whole.origin.name, whole.origin.has_cells, separator=whole.origin.separator)
        sample = replace(whole, origin=origin, raw=None, world=None)
        try:
            # The scheduler runs a lost worker's trials again elsewhere; each future still resolves once.
            attempt: Attempt = await self._client.submit(_on_worker, self._plugin, sample, number, answer, pure=False)
        except Exception as error:
            failed = Attempt(Transcript(), error=say("error.cluster", why=describe_exception(error)))
            failed.hopeless = self._client.status != "running"
            return check_locally(job, number, failed)
        return attempt

    async def close(self) -> None:
        if self._client.status == "running":
            await self._client.unregister_worker_plugin(self._plugin)
        await self._client.close()
        if self._own_cluster:
            await self._own_cluster.close()
