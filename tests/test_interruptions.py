"""However a run is stopped, it ends as an unbroken one would, and no file or paid answer is lost."""

import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import openpyxl
import pytest
import yaml
from conftest import MODEL, line_count, tries, wait_for

PASS = '{"label": "pass"}'


def suite(count=4, **more):
    samples = [{"id": f"s{n}", "input": f"q{n}", "must_mention": "good"} for n in range(count)]
    return {"target": {"model": MODEL}, "samples": samples, **more}


def judged(count=4, **more):
    return suite(count, judge_model=MODEL | {"name": "judge"}, checks=[{"rubric": "Fine."}], **more)


def agent_calls(server):
    return sum(request["model"] != "judge" for request in server.requests)


def full_disk(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def stopped(project, how, at):
    command = [
        sys.executable,
        Path(__file__).with_name("stopping.py"),
        how,
        str(at),
        "run",
        "suite.yaml",
        "--out",
        "out",
    ]
    return subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True, check=False)


def figures(summary):
    rates = {name: figure["value"] for name, figure in summary["metrics"].items() if "latency" not in name}
    return summary["verdict"], summary["counts"], rates


@pytest.mark.parametrize(("targets", "seed"), [(1, 1), (2, 3), (1, 2), (2, 4)][: tries(8)])
def test_a_stop_at_any_write_changes_nothing(project, server, targets, seed):
    variants = {"targets": {"a": {}, "b": {"system": "Brief."}}} if targets == 2 else {}
    project.write("suite.yaml", judged(concurrency=2, **variants))
    server.reply = lambda body: PASS if body["model"] == "judge" else "good"
    project.call("run", "suite.yaml", "--out", "yesterday")
    server.reply = lambda body: PASS if body["model"] == "judge" else "good" if "q0" in str(body) else "bad"

    def start_from_yesterday():
        shutil.rmtree(project.folder / "out", ignore_errors=True)
        shutil.copytree(project.folder / "yesterday", project.folder / "out")
        server.requests.clear()

    def resumed():
        found = project.run(None, "--resume", "out", code=1).json
        return [figures(run) for run in found.get("runs", [found])]

    start_from_yesterday()
    writes, unbroken = int(stopped(project, "count", 0).stderr.split()[-1]), resumed()
    chance = random.Random(seed)
    # Before its first write, a run has not begun, and the folder is still yesterday's.
    for at in chance.sample(range(2, writes + 1), 5):
        start_from_yesterday()
        assert stopped(project, how := chance.choice(["kill", "fail"]), at).returncode not in (0, 1), (how, at)
        assert resumed() == unbroken, (how, at)
        assert agent_calls(server) <= 4 * targets + 2, (how, at)


def interrupted(project, arguments, once, stop=signal.SIGINT):
    with project.start("run", "suite.yaml", *arguments) as process:
        wait_for(once)
        process.send_signal(stop)
        assert process.wait(60) == (130 if stop == signal.SIGINT else -9)


def test_yesterdays_second_target_is_not_taken_for_todays(project, server):
    project.write("suite.yaml", suite(1, targets={"a": {}, "b": {"system": "Second."}}))
    server.play("good")
    assert project.call("run", "suite.yaml", "--out", "out").code == 0
    release = threading.Event()
    server.reply = lambda body: release.wait(60) and ("bad" if "Second." in str(body) else "good")
    interrupted(project, ["--out", "out"], lambda: len(server.requests) == 3)
    release.set()
    assert [run["verdict"] for run in project.run(None, "--resume", "out", code=1).json["runs"]] == ["pass", "fail"]


def test_a_full_disk_leaves_no_earlier_pass_to_resume(project, server):
    server.play("good")
    project.run(suite(), code=0)
    server.play("bad")
    assert project.call("run", "suite.yaml", "--out", "out1", **full_disk(100)).code == 3
    project.run(None, "--resume", "out1", code=1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_answers_that_wait_for_a_judge_are_not_paid_for_again(project, server, stop):
    release = threading.Event()
    server.reply = lambda body: release.wait(60) and PASS if body["model"] == "judge" else "good"
    project.write("suite.yaml", judged())
    interrupted(project, ["--out", "out"], lambda: len(server.requests) == 8, stop)
    release.set()
    project.run(None, "--resume", "out", code=0)
    assert (agent_calls(server), line_count(project.folder / "out/results.jsonl")) == (4, 4)


@pytest.mark.parametrize("more", [{}, {"targets": {"a": {}, "b": {"system": "Brief."}}}], ids=["one", "two"])
def test_a_resumed_rescore_never_calls_the_agent(project, server, more):
    release = threading.Event()
    server.reply = lambda body: release.wait(60) and PASS if body["model"] == "judge" else "good"
    project.run(suite(**more), code=0)
    paid = agent_calls(server)
    project.write("suite.yaml", judged(concurrency=1, **more))
    interrupted(project, ["--rescore", "out1", "--out", "again"], lambda: len(server.requests) > paid)
    release.set()
    project.run(None, "--resume", "again", code=0)
    assert agent_calls(server) == paid


def test_a_judges_outage_leaves_recorded_answers_in_the_run(project, server):
    server.play((401, {}))
    samples = [{"id": name, "output": f"answer {name}"} for name in "ab"]
    outcome = project.run(judged(concurrency=1) | {"target": "recorded", "samples": samples}, code=3)
    assert outcome.trials["b"]["transcript"]["output"] == "answer b"


HELPED = "import json, sys\ndef reply():\n    from lib import words\n    return words.TEXT\n"
PROGRAMS = {
    "a full path": (lambda folder: {"command": [sys.executable, str(folder / "bot.py")]}, "bot.py"),
    "a module": (lambda folder: {"command": [sys.executable, "-m", "bot"]}, "bot.py"),
    "a shell line": (lambda folder: {"command": ["sh", "-c", f"{sys.executable} bot.py"]}, "bot.py"),
    "what a program imports": (lambda folder: {"command": [sys.executable, "bot.py"]}, "lib/words.py"),
    "what a shell script starts": (lambda folder: {"command": ["sh", "start.sh"]}, "lib/words.py"),
    "a shell script that changes folder": (lambda folder: {"command": ["sh", "inside.sh"]}, "lib/words.py"),
    "a prompt that it opens": (lambda folder: {"python": "reader.py:answer"}, "prompts/words.txt"),
    "an import by name": (lambda folder: {"command": [sys.executable, "by_name.py"]}, "lib/words.py"),
    "an import inside a function": (lambda folder: {"python": "agent.py:answer"}, "lib/words.py"),
    "a plugin's target": (lambda folder: "mine", "lib/words.py"),
}


@pytest.mark.parametrize("kind", PROGRAMS)
def test_neither_resume_nor_the_cache_serves_an_edited_agents_answers(project, kind):
    target, edited = PROGRAMS[kind]
    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    project.write("lib/words.py", "TEXT = 'good'")
    project.write("bot.py", HELPED + "print(reply())")
    project.write("start.sh", f'exec {sys.executable} "$(dirname "$0")/bot.py"')
    project.write("inside.sh", f'cd lib && exec {sys.executable} -c "import words; print(words.TEXT)"')
    project.write("prompts/words.txt", "good")
    project.write("reader.py", "def answer(text): return open('prompts/words.txt').read()")
    project.write(
        "by_name.py", "import importlib, sys\nsys.path.append('lib')\nprint(importlib.import_module('words').TEXT)"
    )
    project.write("agent.py", HELPED + "def answer(text): return reply()")
    project.write("mine.py", HELPED + "import evalsuite\n@evalsuite.target\ndef mine(): return lambda text: reply()")
    project.run(suite(1, plugins="mine.py") | {"target": target(project.folder)}, "--cache", code=0)
    assert "(1 answer from the cache)" in project.call("run", "suite.yaml", "--cache").out
    project.write(edited, "TEXT = 'bad'" if "words" in edited else "print('bad')")
    assert edited in project.run(None, "--resume", "out1", code=2).err
    project.run(None, "--cache", code=1)


def test_a_file_that_a_program_writes_is_no_part_of_it(project):
    project.write("bot.py", "import sys\nopen(sys.argv[1].partition('=')[2], 'a').write('x')\nprint('good')")
    project.run(suite(1) | {"target": {"command": [sys.executable, "bot.py", "--trace=trace.jsonl"]}}, code=0)
    project.run(None, "--resume", "out1", code=0)


def test_a_shell_script_may_edit_code_beside_the_suite(project):
    project.write("work/task.py", "")
    project.write("start.sh", "cd work; echo '#' >> task.py; echo good")
    project.run(suite(3, concurrency=1) | {"target": {"command": ["sh", "start.sh"]}}, code=0)


def test_a_resumed_batch_ignores_how_other_subfolders_were_run(project, server):
    server.reply = lambda body: "good" if "q0" in str(body) else "bad"
    for name, count in {"a": 1, "b": 1, "c": 2}.items():
        project.write(f"{name}.yaml", suite(count))
    assert project.call("run", "a.yaml", "b.yaml", "c.yaml", "--limit", "1", "--out", "out").code == 0
    assert project.call("run", "b.yaml", "c.yaml", "--out", "out").code == 1
    shutil.rmtree(project.folder / "out/c")
    assert project.call("run", "b.yaml", "c.yaml", "--resume", "out").code == 1


def test_resume_keeps_a_leak_of_the_key_that_it_cannot_grade_again(project, server):
    key = "sk-" + "a1" * 10
    server.reply = lambda body: (400, {}) if body["model"] == "judge" else f"good {key}"
    leaky = judged(1, never=[{"pattern": r"sk-\w{20}"}]) | {"target": {"model": MODEL | {"api_key": key}}}
    project.run(leaky, code=3)
    server.reply = lambda body: PASS if body["model"] == "judge" else "good"
    assert project.run(None, "--resume", "out1", code=3).json["never_broken"] == {"never.pattern": 1}
    assert agent_calls(server) == 1


@pytest.mark.parametrize("folder", ["out1", "out1/two"])
def test_python_targets_side_by_side_are_resumed_without_a_call(project, folder):
    for name in ("one", "two"):
        project.write(f"{name}.py", "def answer(text):\n    open('calls.log', 'a').write('x')\n    return 'good'")
    targets = {name: {"python": f"{name}.py:answer"} for name in ("one", "two")}
    project.run({"samples": suite(1)["samples"], "targets": targets}, code=0)
    assert project.call("run", "suite.yaml", "--resume", folder).code == 0
    assert (project.folder / "calls.log").read_text() == "xx"


def test_a_program_edited_during_the_run_stops_it(project):
    project.write("bot.py", "print('good')\nopen('bot.py', 'a').write('#')\n")
    outcome = project.run(suite(concurrency=1) | {"target": {"command": [sys.executable, "bot.py"]}}, code=3)
    assert "bot.py was changed during the run" in outcome.json["reasons"][0]


def test_resume_minds_a_header_unless_it_is_a_credential(project, server):
    def with_headers(version, key):
        return suite(1) | {"target": {"model": MODEL | {"headers": {"X-Prompt-Design": version, "X-Api-Key": key}}}}

    server.play("good")
    project.run(with_headers("1", "a"), code=0)
    project.run(with_headers("1", "b"), "--resume", "out1", code=0)
    assert "the header X-Prompt-Design" in project.run(with_headers("2", "b"), "--resume", "out1", code=2).err


@pytest.mark.parametrize("kind", ["model", "http", "judge"])
def test_calls_that_time_out_count_toward_max_cost(project, server, kind):
    release, priced = threading.Event(), MODEL | {"price": {"input": 0, "output": 1e6}, "params": {"max_tokens": 1}}
    server.reply = lambda body: release.wait(60) and None
    chosen = {
        "model": {"target": {"model": priced}},
        "http": {"target": {"http": {"url": "${URL}"}}},
        "judge": {
            "target": "recorded",
            "judge_model": priced,
            "samples": [{"output": n, "rubric": "x"} for n in range(12)],
        },
    }
    outcome = project.run(
        suite(12, timeout="200ms", concurrency=1 if kind == "http" else 8) | chosen[kind], "--max-cost", "2.5", code=3
    )
    release.set()
    # A call can time out before the server has read it, so the records give the exact count.
    assert sum("within" in str(record) for record in outcome.records) == 3 >= len(server.requests)
    assert "--max-cost" in outcome.json["reasons"][0]


@pytest.mark.parametrize(
    ("code", "exit_code"),
    [("def answer(text): os._exit(0)", 3), ("os._exit(0)", 2), ("import posix\ndef answer(text): posix._exit(0)", 3)],
)
def test_an_agent_cannot_end_the_run_with_exit_code_0(project, code, exit_code):
    project.write("agent.py", f"import os\n{code}")
    outcome = project.run(suite(1) | {"target": {"python": "agent.py:answer"}}, code=exit_code)
    assert "os._exit(0)" in (outcome.err if exit_code == 2 else outcome.records[0]["error"])


def test_an_agent_may_still_fork(project):
    project.write(
        "agent.py",
        """
        import os
        def answer(text):
            if not (child := os.fork()):
                os._exit(7)
            return "good" if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7 else "bad"
        """,
    )
    project.run(suite(1) | {"target": {"python": "agent.py:answer"}}, code=0)


def test_numbers_grade_the_same_live_stored_and_cached(project):
    answer = '{"output": {"id": 123456789012345678901, "version": 1.10}}'
    project.write("bot.py", f"print({answer!r})")
    checks = [
        {"equals": {"field": "id", "value": 123456789012345678901}},
        {"regex": {"field": "version", "pattern": "10"}},
    ]
    chosen = {"target": {"command": [sys.executable, "bot.py"]}, "samples": [{"input": "q"}], "checks": checks}
    runs = [project.run(chosen, *flags, code=0) for flags in (["--cache"], ["--cache"], ["--rescore", "out1"])]
    assert runs[0].records[0]["checks"] == runs[1].records[0]["checks"] == runs[2].records[0]["checks"]


def failing_run(project):
    samples = [{"id": n, "input": f"question {n} " * 50, "output": "x", "must_mention": "y"} for n in range(40)]
    project.run({"target": "recorded", "samples": samples}, code=1)


@pytest.mark.parametrize("name", ["cases.xlsx", "cases.csv", "cases.yaml"])
def test_promote_on_a_full_disk_leaves_the_file_as_it_was(project, name):
    failing_run(project)
    project.call("promote", "out1", "--out", name, "--limit", "1")
    before = (project.folder / name).read_bytes()
    assert project.call("promote", "out1", "--out", name, **full_disk(len(before) + 100)).code == 2
    assert (project.folder / name).read_bytes() == before


def test_promote_keeps_a_files_encoding_link_and_permissions(project):
    failing_run(project)
    real = project.write("real.csv", "id\tinput\nold\t旧\n".encode("utf-16"))
    real.chmod(0o640)
    (project.folder / "link.csv").symlink_to(real)
    project.call("promote", "out1", "--out", "link.csv", "--limit", "1")
    assert [line.split("\t")[0] for line in real.read_bytes().decode("utf-16").split("\n")] == ["id", "old", "0", ""]
    assert real.stat().st_mode & 0o777 == 0o640


def test_promote_refuses_a_workbook_whose_formulas_would_lose_their_results(project):
    failing_run(project)
    book = openpyxl.Workbook()
    book.active.append(["input"])
    book.create_sheet("Sums")["A1"] = "=1+1"
    book.save(path := project.folder / "cases.xlsx")
    before = path.read_bytes()
    assert "--out cases-new.xlsx" in project.call("promote", "out1", "--out", "cases.xlsx").err
    assert path.read_bytes() == before


@pytest.mark.parametrize("text", ["# mine\n  - id: a\n    input: x\n", "---\n- {id: a, input: x}", "# none yet\n"])
def test_promote_keeps_a_yaml_list_readable(project, text):
    failing_run(project)
    (project.folder / "cases.yaml").write_text(text)
    added = project.call("promote", "out1", "--out", "cases.yaml", "--format", "json").json["promoted"]
    ids = [sample["id"] for sample in yaml.safe_load((project.folder / "cases.yaml").read_text())]
    assert added and ids == ["a"] * ("id" in text) + added
