"""Whole-process time and memory, beside two peers: python tests/benchmarks/speed.py [PART...]

The parts are peers, logs, huge, stored, scale, state and cluster. Each tool, this checkout too, is installed into an
environment of its own, under the user's cache folder. docs/performance.md has the output.
"""

import json
import os
import random
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent.resolve()
PEERS = {
    "agent_framework_peer": ["agent-framework-core>=1.26,<2", "openai>=3,<4"],
    "pydantic_evals_peer": ["pydantic-evals>=2.82,<3", "openai>=3,<4"],
}
CHECKS = [
    {"keyword_check": ["sunny"]},
    {"regex": r"\d+ degrees"},
    "non_empty",
    "equals",
    {"must_call": ["get_weather"]},
]
CPU_AGENT = "def answer(text):\n    return str(sum(n * n for n in range(5_000_000)))\n"
REWRITING_LOOP = """
import orjson
with open("rows.jsonl", "rb") as rows, open("copy.jsonl", "wb") as copy:
    for line in rows:
        copy.write(orjson.dumps(orjson.loads(line)) + b"\\n")
"""


@dataclass
class Measured:
    rounds: list[float] = field(default_factory=list)
    mebibytes: float = 0
    printed: bytes = b""

    @property
    def seconds(self):
        return statistics.median(self.rounds)


def measure(commands, times=1):
    """The commands take turns, to share any slow spell."""
    runs = [Measured() for _ in commands]
    for _ in range(times):
        shutil.rmtree("out", ignore_errors=True)
        for command, run in zip(commands, runs, strict=True):
            began = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
                run.printed, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
            run.rounds.append(time.perf_counter() - began)
            run.mebibytes = max(run.mebibytes, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024))
    return runs


def ours(suite, *flags):
    Path("suite.yaml").write_text(json.dumps(suite))
    return [evalsuite(), "run", "suite.yaml", "--out", "out", "--format", "json", *flags]


def passed(printed):
    return json.loads(printed)["counts"]["passed"]


def answers(count, padding="", live=False):
    for n in range(count):
        right = f"It is sunny in city {n}, at {n % 40} degrees."
        said = f"It is raining in city {n}." if n % 10 == 9 else right
        recorded = {"input": f"Weather in city {n}?", "output": said + padding, "tool_calls": [{"name": "get_weather"}]}
        yield {"id": str(n), "expected": right, **({"input": said} if live else recorded)}


def suite_of(rows, **more):
    with open("rows.jsonl", "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return {"target": "recorded", "samples": "rows.jsonl", "checks": CHECKS, **more}


def environment(name, *requirements, afresh=False):
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "evalsuite-benchmark" / name
    if afresh or not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *requirements], check=True, stderr=subprocess.DEVNULL)
        (folder / "ready").touch()
    return folder / "bin"


@cache
def evalsuite():
    return environment("evalsuite", f"{HERE.parents[1]}[cluster]", afresh=True) / "evalsuite"


def race(count, times, url=None):
    """One workload: on recorded answers, or on calls to the model at `url`."""
    model = {"target": {"model": {"name": "m", "base_url": url}, "tools": [{"name": "get_weather"}]}} if url else {}
    own = ours(suite_of(answers(count, live=bool(url)), **model, concurrency=64))
    theirs = [
        [
            environment(name, *needs) / "python",
            HERE / f"peers/{name}.py",
            "rows.jsonl",
            "peer.json",
            *filter(None, [url]),
        ]
        for name, needs in PEERS.items()
    ]
    clients = ("sockets", "aiohttp") if url else ()
    bare = [[evalsuite().with_name("python"), HERE / "bare_calls.py", client, "rows.jsonl", url] for client in clients]
    own, *rest = measure([own, *theirs, *bare], times)
    others, floors = rest[: len(theirs)], rest[len(theirs) :]
    assert {passed(own.printed), *(int(other.printed) for other in others)} == {count - count // 10}
    faster = min(others, key=lambda other: other.seconds)
    cells = " | ".join(f"{run.seconds:.2f} s, {run.mebibytes:.0f} MiB" for run in (own, *others))
    print(f"| {count:,} {'calls' if url else 'recorded'} | {cells} | {ratio(faster, own)} |", flush=True)
    for client, floor in zip(clients, floors, strict=True):
        assert int(floor.printed) == count
        print(f"The calls alone, with {client}: {floor.seconds:.2f} s, {ratio(faster, floor)}")


def ratio(slow, quick):
    each_round = [a / b for a, b in zip(slow.rounds, quick.rounds, strict=True)]
    return f"{slow.seconds / quick.seconds:.2f}x ({min(each_round):.1f} to {max(each_round):.1f})"


def peers():
    print("| Workload | evalsuite | agent-framework-core | pydantic-evals | Against the faster |")
    for count, times in ((1, 61), (10_000, 5), (100_000, 3)):
        race(count, times)
    with subprocess.Popen([sys.executable, HERE / "slow_model.py"], stdout=subprocess.PIPE, text=True) as server:
        try:
            race(1000, 3, server.stdout.readline().strip())
        finally:
            server.kill()


def log_records(count):
    chance = random.Random(1)
    for n in range(count):
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1772323200 + n // 10))
        signals = {"latency_ms": round(chance.lognormvariate(7, 0.6)), "cost_usd": round(chance.random() / 50, 5)}
        yield {"id": f"request-{n}", "timestamp": moment, "status": "success" if n % 25 else "critic_end", **signals}


def show(name, command, times=1):
    (run,) = measure([command], times)
    assert run.printed
    print(f"| {name} | {run.seconds:.2f} s | {run.mebibytes:.0f} MiB |", flush=True)


def log_of(count):
    return suite_of(log_records(count), checks=[], use="observable")


def logs():
    suite = log_of(200_000)
    show("200,000 log records", ours(suite))
    show("200,000 log records, --jobs 1", ours(suite, "--jobs", "1"))
    own, loop = measure([ours(log_of(2_000_000)), [evalsuite().with_name("python"), "-c", REWRITING_LOOP]], 3)
    assert json.loads(own.printed)["counts"]["trials"] == 2_000_000
    print(f"| 2,000,000 log records | {own.seconds:.2f} s | {own.mebibytes:.0f} MiB |")
    print(f"A loop that only rewrites them takes {loop.seconds:.2f} s, {ratio(own, loop)}", flush=True)


def huge():
    show("10,000,000 log records", ours(log_of(10_000_000)))


def kept_as(folder, command):
    measure([command])
    shutil.rmtree(folder, ignore_errors=True)
    return Path("out").rename(folder)


def stored():
    """The commands that read a run or a log, each at two sizes."""
    for count in (20_000, 200_000):
        before, after = (kept_as(name, ours(suite_of(answers(count)))) for name in ("before", "after"))
        show(f"compare, {count:,} answers", [evalsuite(), "compare", before, after, "--out", "sides.html"])
        show(f"report as CSV, {count:,} answers", [evalsuite(), "report", before, "--out", f"{count}.csv"])
    for count in (100_000, 1_000_000):
        suite = log_of(count)
        shards = [kept_as(f"shard-{number}", ours(suite, "--shard", f"{number}/2")) for number in (1, 2)]
        show(f"merge, {count:,} log records", [evalsuite(), "merge", *shards, "--out", "out"])
        show(f"monitor, {count:,} log records", [evalsuite(), "monitor", "suite.yaml", "--out", "out"])


def chinese_answers(count):
    for n in range(count):
        said = f"## 退货说明\n\n订单 **{n}** 可以在**３０ 天**内退货：\n\n- 运费 `１２.００` 元\n- 见[政策](/help)"
        wanted = ["7天内退货" if n % 10 == 9 else "30天内退货", "12.00元"]
        yield {"id": str(n), "output": said, "must_mention": wanted, "must_not_mention": ["保证"]}


def scale():
    show("20,000 answers in Chinese Markdown", ours(suite_of(chinese_answers(20_000), checks=["non_empty"])))
    show("2,000 answers of 50 KB", ours(suite_of(answers(2000, padding=" and so on" * 5000))))
    lines = ["target: recorded", f"checks: {json.dumps(CHECKS)}", "samples:"]
    for row in answers(10_000):
        lines += [f"  {'-' if key == 'id' else ' '} {key}: {value}" for key, value in row.items()]
    Path("inline.yaml").write_text("\n".join(lines))
    show("validate 10,000 inline samples", [evalsuite(), "validate", "inline.yaml"])


def state():
    if not (data := os.environ.get("EVALSUITE_TEST_DATA")):
        print("The state replay is skipped: EVALSUITE_TEST_DATA names the folder that holds tau-bench.")
        return
    suite = runpy.run_path(str(HERE.parent / "airline.py"))["suite"](Path(data) / "tau-bench")
    show("200 tau-bench conversations, replayed", ours(suite), times=3)


def cluster():
    Path("agent.py").write_text(CPU_AGENT)
    suite = suite_of(answers(60, live=True), target={"python": "agent.py:answer"}, checks=["non_empty"], concurrency=4)
    alone, shared = measure([ours(suite), ours(suite, "--cluster", "local")])
    assert passed(alone.printed) == passed(shared.printed) == 60
    print(f"CPU-bound agent: {alone.seconds:.1f} s alone, {shared.seconds:.1f} s on a cluster, {ratio(alone, shared)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        parts = {part.__name__: part for part in (peers, logs, huge, stored, scale, state, cluster)}
        for name in sys.argv[1:] or parts:
            parts[name]()
