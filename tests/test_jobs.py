"""--jobs, --stop-early and bounded memory."""

import csv
import gzip
import io
import json
import math
import os
import pickle
import random
import signal
import subprocess
import sys
from concurrent.futures import Future
from pathlib import Path

import numpy
import pytest
from conftest import line_count, tries, wait_for
from hypothesis import given
from hypothesis import strategies as st

import evalsuite
from evalsuite.engine import runner, spreading
from evalsuite.engine.stored import recount
from evalsuite.metrics import labels, measurements, stats
from evalsuite.metrics.comparison import compare
from evalsuite.metrics.pairing import Snapshot
from evalsuite.records.slo import Strictness
from evalsuite.reports import causes, overview
from evalsuite.samples.ids import Names, Stems
from evalsuite.store import matching
from evalsuite.values import spilling
from evalsuite.workflows.compare import _compared

LOG = {"target": "recorded", "use": "observable"}
CHECKED = {"target": "recorded", "checks": ["contains_expected", {"rouge": {"weight": 0}}]}


def random_rows(chance):
    ids, inputs = chance.choice(["unique", "unique", "none", "some", "repeated"]), chance.choice([0, 3, 1000])
    for n in range(chance.randint(1, 60)):
        row = {"status": chance.choice(["success"] * 6 + ["Success", "failed"]), "latency_ms": chance.randint(1, 50)}
        row |= {"timestamp": 1772323200 + 97 * n, "cost_usd": chance.random(), "expected": chance.choice("是否")}
        row |= {"output": chance.choice(["是", "否", '是, "真的"\n第二行', "a\r\nb"]), "tags": chance.choice("xy")}
        row["id"] = {"unique": f"s{n}", "repeated": f"s{chance.choice([1, '1-2', n])}"}.get(
            ids, f"s{n}" * (ids == "some" and n % 2)
        )
        row["input"] = f"q{chance.randrange(inputs)}" if inputs else ""
        yield row | ({"latency_ms": "slow"} if chance.random() < 0.04 else {})


def with_oddities(chance, rows):
    """What only some rows have, and so only some parts."""
    oddities = [
        {"tier": "gold"},
        {"tags": "rare"},
        {"checks": "[{non_empty: {when: '{{ tier }}'}}]"},
        {"contexts": "a"},
        {"contexts": "a", "context": "a"},
    ]
    for oddity in chance.sample(oddities, chance.choice([0, 0, 1, 2, 3])):
        start = chance.randrange(len(rows))
        for row in rows[start : start + chance.choice([1, 5, 60])]:
            row |= oddity
    return rows


def as_file(chance, rows):
    ending = chance.choice(["\n", "\r\n"])
    if chance.random() < 0.5:
        lines = [json.dumps({k: v for k, v in row.items() if v != ""}, ensure_ascii=False) for row in rows]
        for odd in chance.sample(["", "# a remark", '{"id": "torn', "[1]\r{}"], chance.randint(0, 3)):
            lines.insert(chance.randint(1, len(lines)), odd)
        return "jsonl", ending.join(lines) + chance.choice(["", ending])
    text = io.StringIO()
    table = csv.writer(text, delimiter=chance.choice(",;\t"), lineterminator=ending)
    header = list(dict.fromkeys(column for row in rows for column in row))
    table.writerows([*[["Exported today"], []] * chance.randint(0, 1), header])
    table.writerows(map(row.get, header) for row in rows)
    return "csv", text.getvalue().replace("failed", 'a 5" disk', chance.randint(0, 1))


class InProcess:
    """Workers that cost no start, with everything copied as it would be between processes."""

    share_our_folder = True

    def __init__(self, size):
        self.size = size

    def submit(self, function, *arguments):
        (done := Future()).set_result(pickle.loads(pickle.dumps(function(*pickle.loads(pickle.dumps(arguments))))))
        return done

    def close(self):
        pass


def outcome_of(folder, jobs):
    try:
        run = evalsuite.run(folder / "suite.yaml", out=folder / "out", jobs=jobs)
    except evalsuite.SuiteError as error:
        return str(error)
    found = overview.overview_of(run)
    summary = {key: value for key, value in run.summary.items() if key not in ("started", "seconds")}
    return summary, (run.folder / "results.jsonl").read_bytes(), found.causes.in_order(), found.windows


def test_any_split_of_any_input_gives_the_run_of_one_process(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "LocalWorkers", InProcess)
    monkeypatch.setattr("evalsuite.workflows.batch.write_reports", lambda *arguments: None)
    monkeypatch.setattr(causes, "_CAUSES_OF_A_CHECK", 1)
    were_spread, grade = [], spreading.InParts.grade
    monkeypatch.setattr(
        spreading.InParts, "grade", lambda *args: were_spread.append(bool(done := grade(*args))) or done
    )
    for seed in range(tries(200)):
        chance, folder = random.Random(seed), tmp_path / str(seed)
        folder.mkdir()
        names, rows, is_log = [], list(random_rows(chance)), chance.random() < 0.4
        rows = rows if is_log else with_oddities(chance, rows)
        for part in filter(None, (rows[: (cut := chance.choice([0, len(rows) // 2]))], rows[cut:])):
            kind, text = as_file(chance, part)
            names.append({"file": f"{len(names)}.{kind}", "encoding": chance.choice(["utf-8", "utf-8-sig", "gbk"])})
            (folder / names[-1]["file"]).write_bytes(text.encode(names[-1]["encoding"]))
            names[-1] |= chance.choice([{}, {}, {"where": {"status": "success"}}, {"since": "2026-03-01T00:10:00Z"}])
        more = [{}, {"slos": {"tags.y.pass_rate": {"min": 0.3}}}, {"metrics": {"label": "classification"}}]
        more += [{"slos": {"tags.rare.pass_rate": {"min": 0.3}}}, {"scorer": {"required": ["non_empty"]}}]
        more += [{"checks": ["equals", {"non_empty": {"when": "{{ tier }}"}}]}]
        (folder / "suite.yaml").write_text(
            json.dumps((LOG if is_log else CHECKED | chance.choice(more)) | {"samples": names})
        )
        monkeypatch.setattr(overview, "_STRETCH_BYTES", 10**9)
        whole = outcome_of(folder, 1)
        monkeypatch.setattr(overview, "_STRETCH_BYTES", chance.randint(1, 5000))
        assert outcome_of(folder, chance.randint(2, 5)) == whole, seed
    assert sum(were_spread) > len(were_spread) / 2 > tries(50)


def graded_rows(chance, samples, repeats):
    skill, answered = chance.random(), chance.choice([1, 1, 0.9])
    for name, trial in chance.sample([(n, t) for n in samples for t in range(repeats)], len(samples) * repeats):
        row = {"id": f"s{name}天"[: 3 + name % 2], "trial": trial, "expected": "abcz"[name % 3 if name else 3]}
        row |= {"input": "q" * (chance.random() < 0.95), "style": chance.random() < 0.7}
        said = row["expected"] if chance.random() < skill else chance.choice("abcz")
        yield row | ({"output": said} if chance.random() < answered else {})


def test_runs_compared_in_parts_give_the_comparison_of_the_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("evalsuite.workflows.batch.write_reports", lambda *arguments: None)
    monkeypatch.setattr(labels, "_SHUFFLES", 20)
    results = set()
    for seed in range(tries(30)):
        chance, runs = random.Random(seed), []
        more = chance.choice([{}, {"slos": {"error_rate": {"max": 0.5}}}, {"metrics": {"label": "classification"}}])
        for side in "ab":
            rows = graded_rows(chance, chance.sample(range(24), 20), chance.choice([1, 1, 2]))
            (path := tmp_path / f"{side}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            checks = ["equals", {"non_empty": {"when": "{{ style }}"}}, {"rouge": {"weight": 0}}][
                : chance.randint(1, 3)
            ]
            runs.append(
                evalsuite.run(
                    {"target": "recorded", "samples": str(path), "checks": checks} | more, out=tmp_path / side
                )
            )
        monkeypatch.setattr(matching, "_SAMPLES_AT_ONCE", chance.randint(1, 7))
        whole = compare(*(Snapshot.of(recount(run)) for run in runs), Strictness())
        assert _compared(*runs, Strictness()) == whole, seed
        results.add(whole.result)
    assert results >= {"regressed", "improved", "unchanged", "no_data"}


@given(st.lists(st.one_of(st.floats(0, 1e18), st.integers(0, 3).map(float)), min_size=1), st.floats(0, 100))
def test_percentiles_stay_exact_on_disk(values, percent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(measurements, "_MOST_WAITING", 2)
        patch.setattr(measurements, "_SORTED_AT_ONCE", 3)
        kept = measurements.Measurements(measurements.Scratch())
        for number, value in enumerate(values, 1):
            kept.add([value])
            assert kept.ordered().total == math.fsum(values[:number])
        ordered = kept.ordered()
    assert [ordered[rank] for rank in range(len(ordered))] == sorted(values) and ordered.total == math.fsum(values)
    assert stats.percentile(ordered, percent) == pytest.approx(numpy.percentile(values, percent))
    assert ordered.below(values[0]) == sorted(values).index(values[0])


@given(st.lists(st.sampled_from(["a", "a-2", "a-3", "b", "天", "\ud800"])))
def test_ids_are_the_same_once_they_are_on_disk(stems):
    held = Names()
    wanted = [held.take(stem, 0, False) for stem in stems]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spilling, "_MOST_HELD", 2)
        patch.setattr(spilling, "_SLOTS", 4)
        spilt, in_parts = Names(), Names()
        parts = [Stems(stems[n : n + 2], bytearray(2), bytearray(2)) for n in range(0, len(stems), 2)]
        assert [name for part in parts for name in part.settled(in_parts, may_repeat=True)] == wanted
        assert [spilt.take(stem, 0, False) for stem in stems] == wanted and len(set(wanted)) == len(stems)


PLUGIN = """
import os, time
from evalsuite import Result, check

@check
def where(trial):
    print("noise")
    if trial.output == "die":
        os.kill(os.getpid(), 9)
    if trial.output == "hang":
        open(f"hung-{os.getpid()}", "w").close()
        time.sleep(600)
    return Result(True, reason=str(os.getpid()))
"""


def with_plugin(project, last="ok"):
    project.write("mine.py", PLUGIN)
    project.write("rows.jsonl", [{"id": f"s{n}", "output": last if n == 39 else "ok"} for n in range(40)])
    project.write(
        "suite.yaml", {"plugins": ["mine.py"], "target": "recorded", "samples": "rows.jsonl", "checks": ["where"]}
    )


def processes(outcome):
    return {record["checks"][0]["reason"] for record in outcome.records}


def test_plugins_run_on_workers_only_when_asked(project):
    with_plugin(project)
    alone, outcome = project.run(code=0), project.run(None, "--jobs", 2, code=0)
    assert len(processes(alone)) == 1 and "its own copy" in outcome.err and "its own copy" not in alone.err
    assert len(processes(outcome)) == 2 and outcome.json["counts"]["passed"] == 40
    assert [record["source"] for record in outcome.records] == [f"rows.jsonl:{n}" for n in range(1, 41)]
    assert not list(outcome.folder.glob(".parts*"))


@pytest.mark.parametrize(
    ("more", "flags", "cause"),
    [
        ({}, [], None),
        ({}, ["--limit", 1], "--limit"),
        ({"samples": "rows.jsonl.gz"}, [], "compressed"),
        ({"samples": "trials.jsonl"}, [], "`trial`"),
        ({"samples": [{"input": "a", "expected": "a"}], "target": {"python": "agent.py:echo"}}, [], "--concurrency"),
    ],
)
def test_jobs_that_go_unused_are_explained(project, more, flags, cause):
    rows = project.write("rows.jsonl", [{"id": "s", "output": "a", "expected": "a"}])
    rows.with_suffix(".jsonl.gz").write_bytes(gzip.compress(rows.read_bytes()))
    project.write("trials.jsonl", [{"id": "s", "trial": n, "output": "a", "expected": "a"} for n in range(2)])
    project.write("agent.py", "def echo(text):\n    return text\n")
    suite = CHECKED | {"samples": "rows.jsonl"} | more
    told = project.run(suite, *flags, "--jobs", 2, code=0).err
    assert ("one process" in told and cause in told) if cause else "--jobs" not in told
    assert "one process" not in project.run(suite, *flags, code=0).err


def test_a_script_is_not_run_again_whatever_its_start_method(project):
    with_plugin(project)
    script = "import multiprocessing, evalsuite\nmultiprocessing.set_start_method('spawn')\n"
    project.write("go.py", script + "print(evalsuite.run('suite.yaml', jobs=2).verdict)")
    done = subprocess.run(
        [sys.executable, "go.py"], cwd=project.folder, env=project.env, capture_output=True, check=True
    )
    assert done.stdout == b"pass\n"


def test_a_dead_worker_makes_the_run_incomplete(project):
    with_plugin(project, "die")
    outcome = project.run(None, "--jobs", 2, code=3)
    assert "worker" in outcome.json["reasons"][0] and len(outcome.records) == outcome.json["counts"]["trials"] < 40
    with_plugin(project)
    project.run(code=0)
    assert project.call("compare", "out2", "out1", "--format", "json").json["removed"] == []


def test_ctrl_c_stops_the_workers_and_the_run_can_be_resumed(project):
    with_plugin(project, "hang")
    with project.start("run", "suite.yaml", "--jobs", 2, "--out", "out") as process:
        (hung,) = wait_for(lambda: list(project.folder.glob("hung-*")))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130 and b"Traceback" not in process.stderr.read()
    with pytest.raises(ProcessLookupError):
        os.kill(int(hung.name.partition("-")[2]), 0)
    with_plugin(project)
    assert project.run(None, "--resume", "out", "--jobs", 2, code=0).json["counts"]["passed"] == 40


def test_piped_and_numbered_answers(project):
    rows = [{"id": f"s{n // 2}", "trial": n % 2, "output": "a", "expected": "ab"[n == 3]} for n in range(8)]
    piped = project.write("rows.jsonl", rows).read_bytes()
    outcome = project.run(CHECKED | {"samples": "rows.jsonl"}, "--samples", "-", "--jobs", 2, stdin=piped, code=1)
    assert (outcome.json["counts"]["samples"], outcome.json["flaky"], outcome.value("pass^2")) == (4, ["s1"], 0.75)


def asking(project, answers, **more):
    project.write(
        "agent.py",
        "def answer(text):\n    print(text, file=open('calls', 'a'))\n    assert text != '!'\n    return {'output': text, 'cost_usd': 1}",
    )
    samples = [{"id": str(n), "input": text, "expected": "y"} for n, text in enumerate(answers)]
    Path(project.folder, "calls").unlink(missing_ok=True)
    return {"target": {"python": "agent.py:answer"}, "samples": samples, "checks": ["equals"], "concurrency": 1} | more


@pytest.mark.parametrize(
    ("answers", "more", "saved"),
    [
        ("ynyyyyyyyy", {}, 8),
        ("nnnyyyyyyy", {"slos": {"pass_rate": {"min": 0.8}}}, 7),
        ("nnyyyyyyyy", {"slos": {"pass_rate": {"min": 0.8}}}, 0),
        ("nnnyyyyyyy", {"slos": {"pass_rate": {"min": 0.8}}, "fail_on": "red"}, 0),
        ("!!!yyyyyyy", {"slos": {"pass_rate": {"min": 0.8}}}, 0),
        ("yyyyyyyyyy", {"slos": {"cost_usd.total": {"max": 3}}}, 6),
        ("yyyyyyyyyy", {"slos": {"cost_usd.p50": {"max": 0.6}}}, 4),
        ("yxyyyyyyyy", {"slos": {"pass_rate": {"min": 0.5}}, "never": [{"mention": ["x"]}]}, 8),
        ("nnyyy", {"slos": {"pass^2": {"min": 0.8}}, "repeats": 2}, 6),
    ],
)
def test_it_stops_once_a_gate_is_lost_and_no_sooner(project, answers, more, saved):
    outcome = project.run(suite := asking(project, answers, **more), "--stop-early")
    assert outcome.json.get("saved_trials", 0) == saved
    assert line_count(project.folder / "calls") == len(answers) * suite.get("repeats", 1) - saved
    if saved:
        assert outcome.code == 1 and f"saved {saved} trials" in outcome.json["reasons"][-1]
        resumed = project.run(None, "--resume", "out1", code=1)
        assert line_count(project.folder / "calls") == resumed.json["counts"]["trials"] == 10


def test_it_stops_once_the_baseline_is_out_of_reach(project):
    project.run(suite := asking(project, "y" * 20, baseline={"file": "base.json"}), "--save-baseline", code=0)
    assert "--stop-early" in project.run(None, "--save-baseline", "--stop-early", code=2).err
    project.write("agent.py", "def answer(text): return 'n'")
    assert project.run(suite, "--stop-early", code=1).json["saved_trials"] == 18


def test_a_run_that_is_stopped_early_would_not_have_passed(tmp_path):
    stopped = 0
    for seed in range(tries(120)):
        chance = random.Random(seed)
        rows = [row | {"id": f"s{n}"} for n, row in enumerate([*random_rows(chance), *random_rows(chance)])]
        (path := tmp_path / f"{seed}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        limits = {"pass_rate": chance.random(), "tags.x.score": chance.random(), "success_rate": chance.random()}
        slos = {key: {chance.choice(["min", "max"]): limit} for key, limit in limits.items()}
        slos = dict([chance.choice([*slos.items(), ("latency_ms.p90", {"max": chance.randint(30, 50)})])])
        suite = CHECKED | {"samples": str(path), "slos": {"score": {"min": 0.01}, "error_rate": {"max": 0.5}} | slos}
        try:
            early = evalsuite.run(suite, out=tmp_path / "out", stop_early=True)
        except evalsuite.SuiteError:
            continue
        if early.summary.get("saved_trials"):
            stopped += 1
            assert evalsuite.run(suite, out=tmp_path / "out").verdict != "pass", seed
    assert stopped


def test_an_early_stop_never_leaves_lines_of_other_checks(project):
    project.run(suite := asking(project, "yn" * 10, checks=["non_empty"], slos={"pass_rate": {"min": 0.9}}), code=0)
    outcome = project.run(suite | {"checks": ["equals"]}, "--resume", "out1", "--stop-early", code=1)
    assert outcome.value("pass_rate") == 0.5


def test_neither_an_outage_nor_uneven_repeats_look_like_a_lost_cause(project):
    project.run(asking(project, "!" * 4 + "y" * 6, slos={"cost_usd.p50": {"max": 0.5}}), "--stop-early", code=3)
    rows = [{"id": "bad", "trial": n, "output": "n"} for n in range(40)]
    rows += [{"id": f"s{n // 2}", "trial": n % 2, "output": "y"} for n in range(60)]
    project.write("rows.jsonl", [row | {"expected": "y"} for row in rows])
    project.run(CHECKED | {"samples": "rows.jsonl", "slos": {"pass^2": {"min": 0.9}}}, "--stop-early", code=0)


def test_a_limit_holds_for_all_the_parts_together(project):
    project.write("rows.jsonl", [{"id": n, "output": str(n), "expected": str(n)} for n in range(1100)])
    project.run(
        {"target": "recorded", "samples": "rows.jsonl", "metrics": {"m": "classification"}}, "--jobs", 2, code=2
    )


def test_old_rows_do_not_hide_a_mistake_in_the_suite(project):
    project.write("rows.jsonl", [{"id": n, "output": "leak", "timestamp": 1772323200 + n} for n in range(100)])
    samples = {"file": "rows.jsonl", "since": "2026-03-01T00:01:00Z"}
    checks = ["non_empty", {"must_not_mention": {"name": "no_leak", "keywords": ["leak"], "weight": 0}}]
    suite = {"target": "recorded", "samples": [samples], "checks": checks, "scorer": {"required": ["no_leek"]}}
    assert "Did you mean `no_leak`" in project.run(suite, "--jobs", 2, code=2).err


def test_a_slow_pattern_is_given_up_as_in_one_process(project):
    project.write("rows.jsonl", [{"id": n, "output": "a" * 200 + "!" if n in (1, 2, 3) else "a"} for n in range(600)])
    suite = {"target": "recorded", "samples": "rows.jsonl", "checks": [{"regex": "^(a|aa)+$"}]}
    outcome = project.run(suite, "--jobs", 2, code=3)
    assert outcome.json["counts"]["errored"] == 599
    assert ["was not tried" in record["checks"][0]["reason"] for record in outcome.records[3:5]] == [False, True]


def test_python_tools_take_one_process_unless_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(spreading, "_WORTH_SPREADING", 1)
    monkeypatch.setattr(runner, "cores", lambda: 2)
    code = "import itertools\nNUMBERS = itertools.count()\ndef order(state):\n    state['number'] = next(NUMBERS)"
    (tmp_path / "shop.py").write_text(code)
    rows = [{"id": n, "tool_calls": [{"name": "order"}], "expected_state": {"number": n}} for n in range(60)]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    suite = {"target": "recorded", "samples": "rows.jsonl", "environment": {"state": {}, "tools": "shop.py"}}
    (tmp_path / "suite.yaml").write_text(json.dumps(suite))
    assert evalsuite.run(tmp_path / "suite.yaml", out=tmp_path / "out").verdict == "pass"


def test_the_workers_share_the_concurrency(project):
    code = "import asyncio\nfrom evalsuite import Result, check\nWAITING = []\n@check\nasync def waits(trial):\n"
    code += "    WAITING.append(1)\n    await asyncio.sleep(0.01)\n    at_once = len(WAITING)\n    WAITING.pop()\n"
    project.write("mine.py", code + "    return Result(True, reason=str(at_once))")
    project.write("rows.jsonl", [{"id": n, "output": "a"} for n in range(120)])
    suite = {"plugins": ["mine.py"], "target": "recorded", "samples": "rows.jsonl", "checks": ["waits"]}
    assert max(processes(project.run(suite, "--jobs", 2, "--concurrency", 4, code=0))) == "2"


def test_a_target_that_was_stopped_early_is_not_called_unchanged(project):
    suite = asking(project, "y" * 20) | {"targets": {"wrong": {"echo": "n"}, "right": {"echo": "y"}}}
    del suite["target"]
    _, right = project.run(suite, "--stop-early", code=1).json["runs"]
    assert right["comparison"]["result"] == "no_data" and "stopped early" in right["comparison"]["summary"]


def test_a_reader_that_has_had_enough_is_not_told_of_a_crash(project):
    project.write("rows.jsonl", [{"id": n, "output": "a " * 500, "expected": "a"} for n in range(300)])
    project.run(CHECKED | {"samples": "rows.jsonl"}, code=0)
    with project.start("report", "out1", "--format", "csv") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 3)


def test_a_temporary_folder_that_cannot_be_used_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    monkeypatch.setattr(measurements, "_MOST_WAITING", 2)
    with pytest.raises(OSError, match="TMPDIR"):
        evalsuite.run(LOG | {"samples": [{"status": "success", "latency_ms": 1}] * 9}, out=tmp_path / "out")


def test_a_pattern_of_graphemes_is_timed(project):
    samples = [{"output": "a" + "\u0301" * 60_000}]
    outcome = project.run({"target": "recorded", "samples": samples, "checks": [{"regex": r"\X\d"}]})
    assert "too long" in outcome.records[0]["checks"][0]["reason"]


def test_shards_must_be_held_to_one_baseline(project):
    for number, answer in ((1, "y"), (2, "n")):
        suite = CHECKED | {"samples": [{"id": n, "expected": "y", "output": answer} for n in range(20)]}
        project.run(suite, "--save-baseline", "--baseline", f"{number}.json", code=0)
    for number in (1, 2):
        project.call("run", "suite.yaml", "--shard", f"{number}/2", "--baseline", f"{number}.json", "--out", number)
    outcome = project.call("merge", 2, 1, "--out", "whole")
    assert outcome.code == 2 and "baseline" in outcome.err


def test_a_plugin_sees_each_sample_once_and_under_its_own_id(project):
    code = "from evalsuite import check\n@check\ndef noted(trial):\n    with open('seen', 'a') as file:\n        file.write(trial.sample.id + '\\n')\n    return True"
    project.write("mine.py", code)
    project.write("rows.jsonl", [{"output": "a", "tags": tag} for tag in "x" * 10 + "y" * 10])
    slos = {f"tags.{tag}.pass_rate": {"min": 1} for tag in "xy"}
    outcome = project.run(
        {"plugins": ["mine.py"], "target": "recorded", "samples": "rows.jsonl", "checks": ["noted"], "slos": slos},
        "--jobs",
        2,
        code=0,
    )
    assert sorted((project.folder / "seen").read_text().split()) == sorted(outcome.trials)
