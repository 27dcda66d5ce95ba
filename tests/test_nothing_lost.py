"""Resume, cache, rescore and budgets: no paid call is lost, and every count is exact."""

import random
import resource
import signal
import threading
from collections import Counter

import pytest
from conftest import MODEL, line_count, wait_for


def suite(count=3, **more):
    samples = [{"id": f"s{n}", "input": f"q{n}"} for n in range(count)]
    return {
        "target": {"model": MODEL | {"price": {"input": 1e5, "output": 0}}},
        "samples": samples,
        "checks": ["non_empty"],
        **more,
    }


def asked(server):
    return Counter(request["messages"][-1]["content"] for request in server.requests)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_faults_and_a_kill_end_with_every_trial_once(project, server, stop):
    chance, release, answered = random.Random(5), threading.Event(), Counter()
    faults = [(429, {}, {"retry-after-ms": 5}), (500, {}, {"retry-after-ms": 5}), None, b'{"choices": [', (400, {})]

    def flaky(body):
        if len(server.requests) > 70:
            release.wait(60)
        if not release.is_set() and chance.random() < 0.3:
            return chance.choice(faults)
        answered[body["messages"][-1]["content"]] += 1
        return "fine"

    server.reply = flaky
    project.write("suite.yaml", suite(120))
    results = project.folder / "out" / "results.jsonl"
    with project.start("run", "suite.yaml", "--out", "out") as process:
        wait_for(lambda: len(server.requests) > 70 and line_count(results) > 20)
        assert "Another run" in project.run(None, "--resume", "out", code=2).err
        process.send_signal(stop)
        assert process.wait(60) == (130 if stop == signal.SIGINT else -9)
    release.set()
    with results.open("ab") as file:
        file.write(b'{"id":"s119","trial":0,"sta')
    partial = project.call("report", "out", "--format", "json").json
    assert (partial["verdict"], partial["counts"]["trials"]) == ("incomplete", line_count(results))
    assert "unfinished" in project.call("run", "suite.yaml", "--out", "out").err
    outcome = project.run(None, "--resume", "out", code=0)
    assert sorted(record["id"] for record in outcome.records) == sorted(f"s{n}" for n in range(120))
    assert outcome.json["counts"] == {
        "samples": 120,
        "trials": 120,
        "passed": 120,
        "failed": 0,
        "errored": 0,
        "skipped": 0,
    }
    assert answered.total() <= 120 + 8


def test_a_full_disk_loses_nothing_that_was_written(project, server):
    server.play("x" * 2000)
    limited = project.run(
        suite(40, concurrency=1), code=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    )
    assert "--resume out1" in limited.err
    assert len(project.run(None, "--resume", "out1", code=0).records) == 40
    assert len(server.requests) == 41


def test_resume_refuses_what_changed_and_allows_a_new_key(project, server):
    server.play("fine", (400, {}), "fine")
    project.run(suite(concurrency=1), code=3)
    changed = suite(4)
    changed["target"]["system"], changed["samples"][0]["input"] = "New.", "edited"
    said = project.run(changed, "--resume", "out1", code=2).err
    assert all(words in said for words in ("target has changed (system)", "samples changed (s0)", "were added (s3)"))
    stricter = suite(checks=[{"equals": "other"}])
    stricter["target"]["model"]["api_key"] = "a-new-key"
    assert project.run(stricter, "--resume", "out1", code=1).json["counts"]["failed"] == 3
    assert asked(server) == {"q0": 1, "q1": 2, "q2": 1}


def test_resume_asks_a_broken_judge_again_but_not_the_agent(project, server):
    server.play("an answer", (400, {}), '{"label": "pass"}')
    project.run(suite(1, judge_model=MODEL, checks=[{"rubric": "Good."}]), code=3)
    project.run(None, "--resume", "out1", code=0)
    assert asked(server)["q0"] == 1


def test_the_cache_is_opt_in_per_trial_and_keeps_no_errors(project, server):
    server.play((400, {}), "fine")
    first = project.run(suite(2, repeats=2, concurrency=1), "--cache", code=3)
    second = project.run(None, "--cache", code=0)
    assert len(server.requests) == 5
    assert second.records[-1]["transcript"] == first.records[-1]["transcript"]
    project.run(None, code=0)
    assert len(server.requests) == 9


def test_rescore_makes_no_call_and_grades_no_stale_answer(project, server):
    project.run(suite(checks=[{"equals": "bye"}]), code=1)
    again = suite(4, checks=[{"equals": "hello"}])
    again["samples"][0]["input"] = "edited"
    assert project.run(again, "--rescore", "out1", code=3).statuses == {
        "s0": "error",
        "s1": "pass",
        "s2": "pass",
        "s3": "error",
    }
    assert len(server.requests) == 3


def test_dry_run_and_max_cost(project, server):
    estimate = project.run(
        suite(5, repeats=2, concurrency=1, judge_model=MODEL, checks=[{"rubric": "Good."}]), "--dry-run", code=0
    )
    assert (estimate.json["counts"]["trials"], estimate.json["calls"]) == (10, {"target": 10, "judges": 10})
    assert estimate.json["cost_usd"]["target"] > 0 and estimate.json["cost_usd"]["judges"] is None
    assert "price" in project.run(None, "--max-cost", "2", code=2).err
    assert server.requests == [] and not estimate.folder.exists()
    stopped = project.run(suite(5, slos={"error_rate": {"max": 1}}), "--max-cost", "2", code=3)
    assert (stopped.json["counts"]["passed"], len(server.requests)) == (2, 2)
    project.run(None, "--resume", "out3", code=0)
    assert len(server.requests) == 5


def test_a_masked_answer_is_never_graded_in_place_of_the_real_one(project, server):
    server.play("I work for contoso")
    chosen = suite(1, checks=[{"must_not_mention": "contoso"}])
    chosen["target"]["model"]["headers"] = {"X-Tenant": "contoso"}
    project.run(chosen, "--cache", code=1)
    project.run(None, "--cache", code=1)
    project.run(None, "--rescore", "out1", code=3)


def test_variants_share_one_budget_but_not_their_cached_answers(project, server):
    variants = {name: {"model": {"headers": {"X-V": name}}} for name in "abc"}
    project.run(suite(1, targets=variants), "--cache", "--max-cost", "2", code=3)
    assert [headers["X-V"] for _, headers in server.heads] == ["a", "b"]
