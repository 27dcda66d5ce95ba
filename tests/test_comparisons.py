"""Repeats, baselines, compare, targets, replay and audit."""

import json
import re

import pytest
from conftest import MODEL


def suite(count, broken=(), **more):
    samples = [
        {"id": f"s{n:02}", "input": f"q{n}", "output": "rain" if n in broken else "Oslo rain"} for n in range(count)
    ]
    checks = [
        {"keyword_check": {"name": name, "keywords": [word]}} for name, word in (("city", "Oslo"), ("sky", "rain"))
    ]
    return {"target": "recorded", "samples": samples, "checks": checks, "baseline": "base.json", **more}


@pytest.mark.parametrize(
    ("broken", "words", "code"),
    [
        (range(2, 14), "Worse: 12 samples newly fail and 2 newly pass; unlikely to be chance.", 1),
        (range(5), "more samples like these would settle it", 1),
        (range(3), "No clear change: 1 sample newly fails and 0 newly pass", 0),
    ],
)
def test_the_gate_speaks_plainly(project, broken, words, code):
    project.run(suite(40, {0, 1}), "--save-baseline", code=0)
    project.write("suite.yaml", suite(40, broken))
    outcome = project.call("run", "suite.yaml", "--out", "new")
    assert outcome.code == code and words in outcome.out and "can detect a drop of about" in outcome.out
    assert ("city fell" in outcome.out, "sky fell" in outcome.out) == (bool(code), False)
    assert project.call("compare", "base.json", "new", "--out", "sides.html").code == code


def test_unclear_may_be_allowed(project):
    project.run(suite(3), "--save-baseline")
    project.run(suite(3, {0}, baseline={"file": "base.json", "allow_unclear": True}), code=0)


def test_a_baseline_is_stable_and_is_not_replaced_by_accident(project):
    assert "--save-baseline" in project.run(suite(3), code=2).err
    project.run(None, "--save-baseline", code=0)
    saved = (project.folder / "base.json").read_bytes()
    shuffled = suite(3)
    shuffled["samples"].reverse()
    project.run(shuffled, "--save-baseline", code=0)
    project.run(None, "--save-baseline", "--limit", "1", code=2)
    project.run(suite(3, checks=["tool_calls_present"]), "--save-baseline", code=3)
    assert (project.folder / "base.json").read_bytes() == saved


def test_added_edited_and_removed_samples_are_listed_and_must_pass(project):
    project.run(suite(4), "--save-baseline")
    later = suite(5, {4})
    later["samples"][0]["input"] = "edited"
    del later["samples"][1]
    comparison = project.run(later, code=1).json["comparison"]
    assert [comparison[key] for key in ("added", "edited", "removed", "result")] == [
        ["s04"],
        ["s00"],
        ["s01"],
        "unchanged",
    ]
    project.run(later | {"samples": later["samples"][-1:]}, code=3)


def test_repeats(project):
    rows = [
        {"id": name, "trial": n, "output": text}
        for name, texts in {"steady": "xxx", "flaky": "xx "}.items()
        for n, text in enumerate(texts)
    ]
    outcome = project.run(
        {"target": "recorded", "samples": rows, "checks": ["non_empty"], "slos": {"pass^3": {"min": 0.5}}}, code=0
    )
    assert [outcome.value(name) for name in ("pass^2", "pass^3", "pass@2")] == pytest.approx([2 / 3, 0.5, 1])
    assert outcome.json["flaky"] == ["flaky"]


def test_targets_side_by_side(project, server):
    server.reply = lambda body: body["messages"][0]["content"]
    targets = {"old": {"system": "right"}, "new": {"system": "wrong", "model": {"name": "other"}}}
    samples = [{"input": n, "must_mention": "right"} for n in range(8)]
    outcome = project.run({"target": {"model": MODEL}, "targets": targets, "samples": samples}, code=1)
    assert outcome.json["runs"][1]["comparison"]["result"] == "regressed"
    assert {request["model"] for request in server.requests} == {"any", "other"}
    assert "Worse: 8 samples" in (outcome.folder / "compare.html").read_text("utf-8")


def test_replay_from_a_run_and_from_a_log(project):
    live = suite(1, target={"python": "agent.py:answer"}, baseline=None)
    project.write("agent.py", "def answer(q): return {'output': q + ' Oslo rain', 'tool_calls': ['look']}")
    project.run(live, code=0)
    project.write("agent.py", "def answer(q): return {'output': q + ' rain', 'tool_calls': []}")
    live["samples"][0]["input"] = "edited since"
    project.write("suite.yaml", live)
    shown = project.call("replay", "suite.yaml", "s00", "--from", "out1")
    assert shown.code == 1 and all(
        part in shown.out for part in ("Dropped: city", "- q0 Oslo rain", "+ q0 rain", "- look({})")
    )
    project.write("log.jsonl", [{"id": "r1", "input": "Oslo", "output": "rain"}])
    found = project.call("replay", "suite.yaml", "r1", "--from", "log.jsonl", "--format", "json")
    assert (found.code, found.json["improved"]) == (0, ["city"])
    assert "Did you mean `s00`" in project.call("replay", "suite.yaml", "s0", "--from", "out1").err


def test_audit_calls_nothing_and_finds_weak_and_clashing_samples(project, server):
    samples = [
        {"id": "quiet", "input": "a", "must_not_call": "refund"},
        {"id": "echo", "input": "Is Paris big?", "must_mention": "Paris"},
        {"id": "refuse", "input": "退款", "must_mention": "抱歉"},
        {"id": "judged", "input": "b", "rubric": "Good."},
        {"id": "yes", "input": "Open?", "must_mention": "daily"},
        {"id": "no", "input": " open? ", "must_mention": "shut", "must_not_mention": "Daily"},
    ]
    project.write("suite.yaml", {"target": {"model": MODEL}, "judge_model": MODEL, "samples": samples})
    outcome = project.call("audit", "suite.yaml", "--format", "json", "--out", "audit.html")
    assert (outcome.code, outcome.json["weak_samples"], outcome.json["resting_on_judges"]) == (
        1,
        ["quiet", "echo", "refuse"],
        ["judged"],
    )
    assert outcome.json["duplicates"] == [["yes", "no"]] == [c["ids"] for c in outcome.json["contradictions"]]
    assert server.requests == []
    server.play("pass")
    assert "judged" in project.call("audit", "suite.yaml", "--judges", "--format", "json").json["weak_samples"]


def test_audit_damages_passing_answers(project):
    samples = [
        {
            "id": c,
            "output": f"{c} 25",
            "must_mention": c,
            "must_call": "look",
            "tool_calls": [{"name": "look", "arguments": {"c": c}}],
        }
        for c in ("Oslo", "Lima")
    ]
    project.run({"target": "recorded", "samples": samples, "checks": ["non_empty"]}, code=0)
    damage = project.call("audit", "suite.yaml", "--run", "out1", "--format", "json").json["damage"]
    caught = {kind: figure["value"] for kind, figure in damage["by_kind"].items()}
    assert caught == {
        "a tool call dropped": 1,
        "an argument changed": 0,
        "a number changed": 0,
        "another sample's answer": 1,
    }
    assert damage["never_fail"] == ["non_empty"]
    assert "50%" in project.call("audit", "suite.yaml", "--run", "out1", "--out", "audit.html").out


def test_a_sample_that_the_baseline_skipped_must_pass(project):
    project.run(
        suite(2, {1}, checks=[{"keyword_check": {"keywords": "Oslo", "when": "{{ id == 's00' }}"}}]),
        "--save-baseline",
        code=0,
    )
    project.run(suite(2, {1}, checks=[{"keyword_check": "Oslo"}]), code=1)


def refunds(field, empty=0, **more):
    """Ten answers that fail `receipt` if it applies, and twenty plain ones of which some may be empty."""
    checks = ["non_empty", {"keyword_check": {"name": "receipt", "keywords": ["receipt"], "when": "{{ data.refund }}"}}]
    answers = [{field: True}] * 10 + ["" if n < empty else "fine" for n in range(20)]
    samples = [{"id": n, "input": "q", "output": answer} for n, answer in enumerate(answers)]
    return {"target": "recorded", "checks": checks, "samples": samples, **more}


def banner(project):
    return re.search(r'<header class="banner (\w+)"', (project.folder / "sides.html").read_text())[1]


@pytest.mark.parametrize("after", ["out2", "other.json"])
@pytest.mark.parametrize("before", ["out1", "refund.json"])
def test_compare_does_not_praise_an_agent_that_escapes_a_check(project, before, after):
    for field in ("refund", "other"):
        project.run(refunds(field), "--save-baseline", "--baseline", f"{field}.json", code=0)
    outcome = project.call("compare", before, after, "--out", "sides.html")
    assert (outcome.code, outcome.out[0], banner(project)) == (3, "!", "incomplete")
    assert "now lack what its `when` reads" in outcome.out and "`receipt` no longer applies to 10" in outcome.out
    found = project.call("compare", before, after, "--format", "json").json
    assert (found["result"], found["checks_removed"]) == ("no_data", []) and "Better" not in outcome.out


@pytest.mark.parametrize("after", ["out2", "after.json"])
@pytest.mark.parametrize(("empty", "code", "result"), [(0, 0, "unchanged"), (10, 1, "regressed")])
def test_escaping_a_failed_check_is_no_gain_and_hides_no_loss(project, after, empty, code, result):
    right = [{"id": f"r{n}", "input": "q", "output": {"refund": True, "text": "receipt"}} for n in range(15)]
    for name, one in (("before", refunds("refund")), ("after", refunds("other", empty))):
        project.run(one | {"samples": one["samples"] + right}, "--save-baseline", "--baseline", f"{name}.json")
    outcome = project.call("compare", "out1", after, "--format", "json")
    found = outcome.json
    assert (outcome.code, found["result"], found["newly_passing"]) == (code, result, [])
    assert found["escaped"] == [str(n) for n in range(10)] and found["metrics"]["pass_rate"]["n"] == 35
    assert any(line.startswith("Not compared, because they failed a check before") for line in found["advice"])
    assert any("35 samples" in line for line in found["advice"])


def test_escaping_the_only_shared_check_is_given_as_the_cause(project):
    before, after = (one | {"samples": one["samples"][:10]} for one in (refunds("refund"), refunds("other")))
    project.run(before | {"checks": before["checks"][1:]}, code=1)
    project.run(after, code=0)
    outcome = project.call("compare", "out1", "out2")
    assert outcome.code == 3 and outcome.out.startswith("! Most answers that `receipt` graded before now lack")


def test_a_baseline_that_names_lacking_checks_may_be_replaced(project):
    for field in ("other", "refund"):
        project.run(refunds(field), "--save-baseline", "--baseline", "base.json", code=0)


def test_a_proven_drop_is_told_before_an_escaped_check(project):
    project.run(refunds("refund", baseline="base.json"), "--save-baseline", code=0)
    reasons = project.run(refunds("other", empty=20, baseline="base.json"), code=3).json["reasons"]
    assert sum("now lack what" in reason for reason in reasons) == 1 and reasons[-1].startswith("Worse")
    project.run(refunds("other", empty=20), code=1)
    outcome = project.call("compare", "out1", "out3", "--out", "sides.html")
    assert (outcome.code, outcome.out[:7], banner(project)) == (1, "✗ Worse", "fail")
    assert "now lack what its `when` reads" in outcome.out


def test_a_run_says_once_that_a_check_was_escaped(project):
    project.run(refunds("refund", baseline="base.json"), "--save-baseline", code=0)
    (reason,) = project.run(refunds("other", baseline="base.json"), code=3).json["reasons"]
    assert "now lack what its `when` reads" in reason


def test_a_target_that_escapes_a_check_is_not_called_better(project):
    targets = {field: {"echo": json.dumps({field: True})} for field in ("refund", "other")}
    samples = [{"input": f"q{n}"} for n in range(10)]
    _, other = project.run({"targets": targets, "checks": refunds("")["checks"], "samples": samples}).json["runs"]
    assert other["comparison"]["result"] == "no_data" and "now lack what" in other["comparison"]["summary"]


def test_a_breach_is_marked_as_a_failure_though_the_drop_is_unclear(project):
    project.run(suite(40, baseline=None), code=0)
    breaking = suite(40, range(3), baseline=None, never=[{"pattern": "^rain$"}])
    project.run(breaking, code=1)
    outcome = project.call("compare", "out1", "out2", "--out", "sides.html")
    assert (outcome.code, outcome.out[0], banner(project)) == (1, "✗", "fail")
    assert project.call("compare", "out1", "out2", "--format", "json").json["result"] == "unclear"
