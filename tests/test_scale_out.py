"""Shards, and a real Dask scheduler with two workers on loopback."""

import json
import subprocess
import sys

import pytest
from conftest import line_count, wait_for
from distributed import Client


def test_merged_shards_equal_the_whole_run(project):
    def suite(broken):
        rows = [
            {
                "id": f"s{n}",
                "trial": t,
                "output": "x" * ((n + t) % broken > 0),
                "latency_ms": n / 7,
                "tags": [f"t{n % 2}"],
            }
            for n in range(20)
            for t in (0, 1)
        ]
        return {"target": "recorded", "samples": rows, "checks": ["non_empty"], "baseline": "base.json"}

    project.run(suite(19), "--save-baseline")
    whole = project.run(suite(2), code=1)
    for number in (1, 2, 3):
        project.run(None, "--shard", f"{number}/3")
    merged = project.call("merge", "out5", "out3", "out4", "--out", "all", "--format", "json", folder="all")
    unequal = {key for key in whole.json if whole.json[key] != merged.json[key]}
    assert merged.code == 1 and unequal <= {"started", "seconds", "folder"} and merged.records == whole.records
    assert "2/3 is missing" in project.call("merge", "out3", "out5", "--out", "bad").err
    assert "more than once" in project.call("merge", "out3", "out4", "out5", "out5", "--out", "bad").err
    project.run(suite(2) | {"checks": [{"non_empty": 2}]}, "--shard", "3/3")
    assert "differ in their checks" in project.call("merge", "out3", "out4", "out6", "--out", "bad").err
    assert not (project.folder / "bad").exists()


def cluster_suite(project, count):
    project.write("helpers/__init__.py", "WORD = 'found'")
    project.write(
        "mine.py", "from evalsuite import check\n@check\ndef is_found(trial): return trial.data['word'] == 'found'"
    )
    code = """
        import os, time
        from helpers import WORD
        def answer(text):
            began = time.time()
            time.sleep(0.1)
            return {"word": WORD, "pid": os.getpid(), "file": __file__, "span": [began, time.time()]}
        """
    project.write("agent.py", code)
    samples = [{"id": str(n), "input": str(n)} for n in range(count)]
    return {
        "plugins": ["mine.py"],
        "target": {"python": "agent.py:answer"},
        "samples": samples,
        "checks": ["is_found"],
        "concurrency": 3,
    }


def test_a_local_cluster_with_the_cache(project):
    first = project.run(cluster_suite(project, 12), "--cluster", "local", "--cache", code=0)
    again = project.run(None, "--cache", code=0)
    assert {name: r["transcript"] for name, r in first.trials.items()} == {
        name: r["transcript"] for name, r in again.trials.items()
    }


@pytest.fixture
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    file = folder / "scheduler.json"

    def start(role, *flags):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.dask_{role}",
            "--host",
            "127.0.0.1",
            "--scheduler-file",
            file,
            "--no-dashboard",
        ]
        return subprocess.Popen(
            [*command, "--dashboard-address", "127.0.0.1:0", *flags], cwd=folder, stderr=subprocess.DEVNULL
        )

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--no-nanny", "--nthreads", "2") for _ in range(2)),
    ]
    try:
        address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_worker_killed_mid_run_loses_no_trial(project, cluster):
    address, workers = cluster
    project.write("suite.yaml", cluster_suite(project, 90))
    results = project.folder / "out" / "results.jsonl"
    with project.start("run", "suite.yaml", "--cluster", address, "--out", "out") as process:
        wait_for(
            lambda: results.exists() and all(b'"pid":%d' % worker.pid in results.read_bytes() for worker in workers)
        )
        workers[0].kill()
        assert line_count(results) < 90
        assert process.wait(120) == 0, process.stderr.read()
    records = [json.loads(line) for line in results.read_bytes().splitlines()]
    assert sorted(int(record["id"]) for record in records) == list(range(90))
    answers = [record["transcript"]["data"] for record in records]
    assert not any(answer["file"].startswith(str(project.folder)) for answer in answers)
    spans = [answer["span"] for answer in answers]
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= 3


def test_a_log_is_spread_over_workers_that_share_its_file(project, cluster):
    project.write(
        "mine.py",
        "import os, time\nfrom evalsuite import Result, check\n@check\ndef slow(trial):\n    time.sleep(0.02)\n    return Result(trial.output != '7', reason=str(os.getpid()))",
    )
    project.write("rows.jsonl", [{"input": str(n % 50), "output": str(n), "latency_ms": n} for n in range(80)])
    suite = {"plugins": ["mine.py"], "target": "recorded", "samples": "rows.jsonl", "checks": ["slow"]}
    (address, workers), whole = cluster, project.run(suite, code=1)
    spread = project.run(None, "--cluster", address, code=1)
    assert {record["checks"][0]["reason"] for record in spread.records} == {str(worker.pid) for worker in workers}
    assert [(r["id"], r["source"]) for r in spread.records] == [(r["id"], r["source"]) for r in whole.records]
    assert spread.json["metrics"] == whole.json["metrics"]
