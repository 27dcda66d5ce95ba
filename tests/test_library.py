"""evalsuite called from Python, and from pytest."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import MODEL, ROOT, wait_for

import evalsuite

SAMPLES = [{"id": name, "input": name, "must_mention": "good"} for name in ("a", "b")]
SUITE = {"samples": SAMPLES}


@pytest.fixture(autouse=True)
def inside_the_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("XDG_CACHE_HOME", project.env["XDG_CACHE_HOME"])


def test_the_examples_in_the_manual(project):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.S)
    assert len(examples) == 4
    project.write("examples.py", "\n".join(examples))
    ran = subprocess.run([sys.executable, "examples.py"], env=project.env, capture_output=True, check=False)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")


def test_the_library_and_the_command_give_the_same_run(project):
    rows = [{"id": n, "output": "good" * (n % 3), "must_mention": "good"} for n in range(9)]
    by_command = project.run({"target": "recorded", "samples": rows}, "--limit", "6", code=1)
    run = evalsuite.run("suite.yaml", limit=6)
    its_own = ("started", "seconds", "folder", "suite_file")
    assert run.summary | dict.fromkeys(its_own) == by_command.json | dict.fromkeys(its_own)
    assert (run.folder / run.summary["suite_file"]).samefile(by_command.folder / by_command.json["suite_file"])
    assert (list(run.trials()), run.exit_code) == (by_command.records, 1)
    assert evalsuite.compare("out1", run) == project.call("compare", "out1", run.folder, "--format", "json").json


def write_agent(project, folder, word):
    project.write(f"{folder}/tools.py", f"WORD = {word!r}")
    project.write(f"{folder}/agent.py", "async def answer(text):\n    import tools\n    return tools.WORD")
    return project.write(f"{folder}/suite.yaml", SUITE | {"target": {"python": "agent.py:answer"}})


def test_a_call_leaves_the_process_as_it_was_and_sees_an_edit(project):
    evalsuite.run(SUITE, target=lambda text: "good")  # loads evalsuite's own modules
    before = list(sys.path), signal.getsignal(signal.SIGINT), os.getcwd(), os._exit, threading.active_count()
    for word, verdict in (("good", "pass"), ("poor", "fail")):
        assert evalsuite.run(write_agent(project, "one", word)).verdict == verdict
        assert not {"agent", "tools"} & sys.modules.keys()
    wait_for(lambda: threading.active_count() <= before[-1])
    assert (sys.path, signal.getsignal(signal.SIGINT), os.getcwd(), os._exit) == before[:-1]


def test_a_module_that_the_caller_imported_stays(project, monkeypatch):
    suite = write_agent(project, "one", "poor")
    monkeypatch.syspath_prepend(suite.parent)
    monkeypatch.setitem(sys.modules, "tools", None)
    del sys.modules["tools"]
    tools = __import__("tools")
    tools.WORD = "good"
    assert evalsuite.run(suite).verdict == "pass" and sys.modules["tools"] is tools


def test_suites_with_files_of_one_name_do_not_mix_across_threads(project):
    suites = [write_agent(project, f"suite{n}", "good" if n % 2 else "poor") for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert [run.verdict for run in pool.map(evalsuite.run, suites)] == ["fail", "pass"] * 2


def test_calls_run_at_once_and_keep_their_secrets_apart(server):
    both, key = threading.Barrier(2, timeout=60), "sk-one-call-only"

    def reply(body):
        both.wait()
        return f"good {key}"

    server.reply = reply
    model = MODEL | {"base_url": server.url}
    suites = [{"samples": SAMPLES[:1], "target": {"model": model | own}} for own in ({"api_key": key}, {})]
    with ThreadPoolExecutor(2) as pool:
        outputs = [next(run.trials())["transcript"]["output"] for run in pool.map(evalsuite.run, suites)]
    assert outputs == ["good [hidden]", f"good {key}"]


def test_inside_an_event_loop_a_run_can_be_cancelled_and_resumed():
    asked, release = [], threading.Event()

    def agent(text):
        asked.append(text)
        return "good" if text == "a" or release.wait(60) else None

    async def main():
        task = asyncio.create_task(evalsuite.run_async(SUITE, target=agent, out="out", concurrency=1))
        await asyncio.to_thread(wait_for, lambda: asked == ["a", "b"])
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert evalsuite.open_run("out").exit_code == 130
        release.set()
        return evalsuite.run(SUITE, target=agent, resume="out")

    assert (asyncio.run(main()).verdict, asked) == ("pass", ["a", "b", "b"])


def saying(word):
    return lambda text: word


class Parrot:
    def __init__(self, word):
        self.word = word

    def __call__(self, text):
        return self.word


@pytest.mark.parametrize(
    ("good", "poor", "cached"),
    [
        (lambda text: "good", lambda text: "poor", 2),
        (saying("good"), saying("poor"), 2),
        (Parrot("good"), Parrot("poor"), 0),
    ],
    ids=["code", "closure", "object"],
)
def test_another_agent_never_gets_this_ones_answers(good, poor, cached):
    evalsuite.run(SUITE, target=good, cache=True, out="out")
    assert evalsuite.run(SUITE, target=good, cache=True).summary["cached"] == cached
    assert evalsuite.run(SUITE, target=poor, cache=True).verdict == "fail"
    with pytest.raises(evalsuite.SuiteError, match="the target has changed"):
        evalsuite.run(SUITE, target=poor, resume="out")


def test_several_targets_have_the_gravest_verdict(project):
    project.write("agent.py", "def good(text): return 'good'\ndef poor(text): return 'poor'")
    runs = evalsuite.run(SUITE | {"targets": {name: {"python": f"agent.py:{name}"} for name in ("good", "poor")}})
    assert (runs.verdict, runs.exit_code, [run.verdict for run in runs.runs]) == ("fail", 1, ["pass", "fail"])
    assert (runs.folder / "compare.html").exists() and len(list(runs.trials())) == 4


def test_a_dry_run_makes_no_call():
    assert evalsuite.run(SUITE, target=lambda text: pytest.fail("called"), dry_run=True)["calls"]["target"] == 2


def test_problems_and_warnings_are_data_with_no_secret_in_them(project):
    project.write(
        "suite.yaml", "target:\n  model: {name: m, api_key: hunter2-hunter2, colour: red}\nsamples: rows.csv\n"
    )
    project.write("rows.csv", "input,must_mention,descripton\nq,a,\n")
    with pytest.raises(evalsuite.SuiteError) as raised:
        evalsuite.run("suite.yaml")
    assert (raised.value.problems[0].file, raised.value.problems[0].line) == ("suite.yaml", 2)
    assert "hunter2" not in repr(raised.value) + str(raised.value)
    (warning,) = evalsuite.validate("suite.yaml", target=saying("a"))
    assert (warning.code, warning.file, warning.line) == ("misspelt-column", "rows.csv", 1)


@pytest.mark.parametrize(
    "flags", [{"limit": 0}, {"repeats": "2"}, {"shard": "3/2"}, {"max_cost": 0}, {"only": "c"}, {"cluster": "local"}]
)
def test_a_wrong_keyword_is_refused_before_any_call(flags):
    with pytest.raises(evalsuite.SuiteError):
        evalsuite.run(SUITE, target=lambda text: pytest.fail("called"), **flags)


def under_pytest(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    # Looking through the plugins of every agent framework takes longer than the test.
    command += [word for name in ("langsmith_plugin", "anyio", "hypothesispytest") for word in ("-p", f"no:{name}")]
    env = {key: value for key, value in project.env.items() if not key.startswith("PYTEST")}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("agent", "more", "code", "words"),
    [
        ("return 'good'", {}, 0, "3 passed"),
        ("return 'good' * (text == 'a')", {}, 1, "2 failed, 1 passed"),
        ("return 'good' * (text == 'a')", {"slos": {"pass_rate": {"min": 0.5}}}, 0, "2 passed, 1 xfailed"),
        ("return 'good'", {"slos": {"cost_usd.total": {"max": 1}}}, 1, "1 failed, 2 passed"),
        ("import os; os._exit(0)", {}, 1, "3 failed"),
        ("return 'good'", {"sampels": 1}, 2, "Did you mean `samples`?"),
    ],
    ids=["passes", "fails", "accepted", "incomplete", "exits", "mistaken"],
)
def test_pytest_passes_exactly_when_the_command_does(project, agent, more, code, words):
    project.write("agent.py", f"def answer(text): {agent}")
    project.write("test_other.py", "def test_not_asked_for(): assert False")
    project.write("suite.yaml", SUITE | {"target": {"python": "agent.py:answer"}} | more)
    ran = under_pytest(project, "--evalsuite", "suite.yaml")
    assert ran.returncode == code and words in ran.stdout, ran.stdout + ran.stderr


def test_without_its_flag_the_plugin_imports_nothing_more(project):
    project.write(
        "test_mine.py",
        "import sys\ndef test_it(): assert {m for m in sys.modules if 'evalsuite' in m} == {'evalsuite', 'evalsuite.pytest_plugin'}",
    )
    assert under_pytest(project).returncode == 0


def wrapping(function):
    return lambda text: function(text)


def in_a_notebook(word):
    names = {}
    exec(
        f"P = {word!r}\nclass Voice:\n  def say(self): return ''.join(P for _ in [1])\ndef agent(q): return Voice().say()",
        names,
    )
    return names["agent"]


@pytest.mark.parametrize("make", [lambda word: wrapping(saying(word)), in_a_notebook], ids=["wrapped", "notebook"])
def test_the_cache_follows_what_a_function_calls(make):
    runs = [evalsuite.run(SUITE, target=make(word), cache=True) for word in ("good", "good", "poor")]
    assert [(run.verdict, run.summary["cached"]) for run in runs] == [("pass", 0), ("pass", 2), ("fail", 0)]


def test_an_agent_cannot_end_the_caller_with_exit_0(project):
    script = f"import evalsuite, os, sys\nsys.exit(evalsuite.run({SUITE!r}, target=lambda text: os._exit(0)).exit_code)"
    assert subprocess.run([sys.executable, "-W", "error", "-c", script], env=project.env, check=False).returncode == 3


def test_another_module_of_the_same_name_is_not_taken_for_the_agents(project, monkeypatch):
    other = types.ModuleType("tools")
    other.__file__, other.WORD = str(project.write("elsewhere/tools.py", "")), "good"
    monkeypatch.setitem(sys.modules, "tools", other)
    with pytest.raises(evalsuite.SuiteError, match="already loaded"):
        evalsuite.run(write_agent(project, "one", "poor"))


def test_an_agent_may_run_a_suite_from_its_own_folder(project):
    write_agent(project, ".", "good")
    project.write(
        "outer.py",
        "import evalsuite\ndef answer(text): return 'good' * (evalsuite.run('suite.yaml').verdict == 'pass')",
    )
    assert evalsuite.run(SUITE | {"concurrency": 1}, target="outer.py:answer").verdict == "pass"


def test_a_tiny_cost_survives_the_cache_and_a_template(project):
    project.write("own.txt.j2", "{% for n, s in run.slos.items() %}{{ limit_of(s) }}{% endfor %}")
    suite = SUITE | {"slos": {"cost_usd.mean": {"max": 0.00005}}}
    for cached in (0, 2):
        run = evalsuite.run(
            suite, target=lambda q: {"output": "good", "cost_usd": 0.000045}, cache=True, template="own.txt.j2"
        )
        assert (run.verdict, run.summary["cached"]) == ("pass", cached)
    assert (run.folder / "own.txt").read_text() == "at most $0.00005"


@pytest.mark.parametrize("choice", [["-m", "unit"], ["-k", "nothing"], ["--lf"]])
def test_no_filter_of_pytests_switches_the_gate_off(project, choice):
    project.write("suite.yaml", {"target": "recorded", "samples": [{"output": "poor", "must_mention": "good"}]})
    project.write("test_mine.py", "import os\ndef test_it(): assert os.path.exists('fixed')")
    assert under_pytest(project, "test_mine.py").returncode == 1
    project.write("fixed", "")
    ran = under_pytest(project, "test_mine.py", "--evalsuite", "suite.yaml", *choice)
    assert ran.returncode == 1 and "FAILED suite.yaml::verdict" in ran.stdout, ran.stdout


def test_the_flag_in_addopts_adds_to_the_tests_and_raises_no_warning(project):
    project.write("pytest.ini", "[pytest]\naddopts = --evalsuite suite.yaml -W error")
    project.write("rows.csv", "output,must_mention\ngood,good\n")
    project.write("suite.yaml", {"target": "recorded", "samples": "rows.csv"})
    project.write("test_mine.py", "def test_it(): pass")
    assert "3 passed in" in (ran := under_pytest(project)).stdout, ran.stdout


def test_a_plugin_may_treat_a_call_as_a_dataclass(project):
    project.write(
        "own.py",
        """
        from dataclasses import asdict
        from evalsuite import check

        @check
        def first_is_t(trial):
            return asdict(trial.tool_calls[0])["name"] == "t"
        """,
    )
    samples = [{"output": "a", "tool_calls": ["t"]}]
    project.run({"target": "recorded", "plugins": ["own.py"], "checks": ["first_is_t"], "samples": samples}, code=0)


def test_rescoring_recorded_trials_with_a_live_suite_reads_them_all(project):
    rows = [{"id": "a", "trial": n, "input": "q", "output": text} for n, text in enumerate(("yes", "no", "no"))]
    project.run({"target": "recorded", "samples": rows, "checks": [{"must_mention": "yes"}]}, code=1)
    project.write("agent.py", "def answer(text): return text")
    live = {"target": {"python": "agent.py:answer"}, "samples": [{"id": "a", "input": "q"}]}
    assert len(project.run(live | {"checks": [{"must_mention": "yes"}]}, "--rescore", "out1", code=1).records) == 3
