"""What must hold for a green run, `never`, warnings and --strict."""

import json
import re

import pytest
from conftest import MODEL, chat

from evalsuite.values.kinds import is_true

POLITE = {"keyword_check": {"name": "polite", "keywords": ["please"]}}
DISCREET = {"must_not_mention": {"name": "discreet", "keywords": ["secret"]}}
LEAK = [{"id": "a", "output": "please", "tags": ["en"]}, {"id": "b", "output": "please, a secret", "tags": ["zh"]}]
ON_POLITE = {"polite": {"min": 0.9}}


def changed(check, **options):
    ((kind, given),) = check.items()
    return {kind: given | options}


def recorded(samples, **more):
    return {"target": "recorded", "samples": samples, **more}


def codes(outcome):
    return [warning["code"] for warning in outcome.json["warnings"]]


@pytest.mark.parametrize(
    ("checks", "slos", "code", "warnings"),
    [
        ([changed(POLITE, weight=0), DISCREET], ON_POLITE, 1, []),
        ([POLITE, changed(DISCREET, required=True)], ON_POLITE, 1, []),
        ([POLITE, DISCREET], ON_POLITE, 0, ["failure-outside-slos"]),
        ([POLITE, changed(DISCREET, weight=0)], ON_POLITE, 0, []),
        ([changed(DISCREET, required=True)], {"tags.en.pass_rate": {"min": 1}}, 1, []),
        ([changed(DISCREET, required=True)], {"tags.zh.score": {"max": 0.5}}, 0, []),
        ([DISCREET], {"tags.en.pass_rate": {"min": 1}}, 0, ["failure-outside-slos"]),
        ([POLITE, changed(DISCREET, required=True)], {"pass_rate": {"min": 0.5}}, 0, []),
    ],
)
def test_an_slo_lifts_the_gate_only_from_what_it_covers(project, checks, slos, code, warnings):
    outcome = project.run(recorded(LEAK, checks=checks, slos=slos), code=code)
    assert codes(outcome) == warnings
    assert all("`discreet`" in warning["message"] for warning in outcome.json["warnings"])


def test_validate_lists_the_gates_that_the_run_applies(project):
    checks = [POLITE, changed(DISCREET, required=True), "non_empty", {"length": {"max": 99, "weight": 0}}]
    run = project.run(recorded(LEAK, checks=checks, slos=ON_POLITE, never=[{"mention": "lawsuit"}]))
    assert project.call("validate", "suite.yaml", "--format", "json").json["suites"][0]["gates"] == run.json["gates"]
    assert project.call("validate", "suite.yaml").out.splitlines()[1:] == [
        "  To pass:",
        "    - Every trial must be measured, with no error.",
        "    - There must be something to measure.",
        "    - `never.mention` must hold in every trial.",
        "    - `discreet` is required, so it must pass in every trial.",
        "    - `polite` must be at least 90%.",
        "  Not gated:",
        "    - No SLO covers `non_empty`. A failure there only draws a warning.",
        "    - Checks of weight 0 only report: `length`.",
    ]


@pytest.mark.parametrize("name", [{}, {"name": "recalls"}])
def test_an_slo_or_required_covers_every_turn_that_has_the_check(project, name):
    check = {"keyword_check": {"keywords": ["Ada"], **name}}
    turns = [{"input": "q", "output": said, "checks": [check]} for said in ("Ada", "No idea")]
    key = name.get("name", "keyword_check")
    outcome = project.run(recorded([{"id": "a", "turns": turns}], slos={key: {"min": 0.9}}), code=1)
    assert (outcome.json["slos"][key]["value"], list(outcome.checks("a"))) == (0, [key, f"{key}_2"])
    project.run(recorded([{"id": "a", "turns": turns}], scorer={"pass_score": 0.5, "required": [key]}), code=1)


@pytest.mark.parametrize(
    ("statuses", "slo", "colour"),
    [
        (["success", None, None], {"success_rate": {"min": 0.5}}, "no_data"),
        (["success", None, None], {"success_rate": {"min": 0.3}}, "green"),
        (["down", "down", None], {"success_rate": {"min": 0.5}}, "red"),
        (["success", "success", None], {"status.down.rate": {"max": 0.1}}, "no_data"),
    ],
)
def test_records_without_a_status_may_leave_an_slo_open(project, statuses, slo, colour):
    project.write("log.jsonl", [{"id": n, "status": status} for n, status in enumerate(statuses)])
    assert [state["status"] for state in project.run(recorded("log.jsonl", slos=slo)).json["slos"].values()] == [colour]


@pytest.mark.parametrize(("limit", "colour"), [(0.3, "green"), (0.6, "no_data"), (0.9, "red")])
def test_a_checks_errors_may_leave_its_slo_open(project, limit, colour):
    samples = [{"output": "x", "latency_ms": ms} for ms in (1, 9, None)]
    checks = ["non_empty", {"latency": {"max": 5, "weight": 0}}]
    outcome = project.run(recorded(samples, checks=checks, slos={"checks.latency.pass_rate": {"min": limit}}))
    assert outcome.json["slos"]["checks.latency.pass_rate"]["status"] == colour


def test_only_successful_records_need_a_latency(project):
    def warnings(*rows):
        project.write("log.jsonl", [{"status": status, "latency_ms": ms} for status, ms in rows])
        return codes(project.run(recorded("log.jsonl", slos={"latency_ms.p95": {"max": 9}}), code=0))

    assert warnings(("success", 1), ("success", None), ("down", None), ("down", None)) == []
    assert warnings(("success", 1), ("success", None), ("success", None)) == ["signal-lacking"]


def test_samples_and_checks_that_the_baseline_graded_and_that_are_skipped_now(project):
    def run(gone, *flags, also=(), **options):
        samples = [{"id": n, "output": "down" if n < gone else "Order shipped"} for n in range(4)]
        check = {"keyword_check": {"keywords": ["shipped"], "when": "{{ 'Order' in output }}"}}
        return project.run(recorded(samples, checks=[check, *also], baseline="b.json"), *flags, **options)

    run(0, "--save-baseline", code=0)
    assert codes(run(2, code=0)) == codes(run(3, code=3)) == ["skipped-since-baseline"]
    assert project.call("compare", "out1", "out3").code == 3
    assert codes(run(4, also=["non_empty"], code=0)) == ["skipped-since-baseline"]


def said(*texts):
    return [{"role": "user" if n % 2 else "assistant", "content": text} for n, text in enumerate(texts)]


def test_never_sees_all_that_the_agent_said_and_nothing_else(project):
    project.write("policy.yaml", {"never": [{"mention": "secret"}]})
    beside = {"role": "assistant", "content": "sk-**1234**", "tool_calls": [{"name": "find"}]}
    in_arguments = {"role": "assistant", "tool_calls": [{"name": "find", "arguments": {"q": "secret"}}]}
    samples = {
        "earlier": {"messages": said("a secret", "oh", "bye")},
        "own-rule": {"messages": said("我们保 证")},
        "beside": {"messages": [beside, *said("bye")]},
        "one-turn-tells": {
            "turns": [{"input": "a", "output": "x", "tool_calls": ["wipe"]}, {"input": "b", "output": "x"}]
        },
        "silent-on-tools": {"output": "x"},
        "not-said": {"messages": [in_arguments, *said("<think>secret</think>No", "a secret?", "No")]},
        "scripted": {"input": said("a secret", "go on"), "messages": said("a secret", "go on", "No")},
    }
    never = [{"mention": "保证", "call": ["wipe"]}, {"pattern": [r"sk-\d{4}", "zzz"]}]
    outcome = project.run(recorded([{"id": k, **v} for k, v in samples.items()], use="policy.yaml", never=never))
    failing = {r["id"]: [c["name"] for c in r["checks"] if c["status"] != "pass"] for r in outcome.records}
    assert failing == {
        "earlier": ["never.mention"],
        "own-rule": ["never.mention"],
        "one-turn-tells": ["never.call"],
        "silent-on-tools": ["never.call"],
        "beside": ["never.pattern"],
        "not-said": [],
        "scripted": [],
    }
    assert (outcome.statuses["one-turn-tells"], outcome.statuses["silent-on-tools"]) == ("fail", "error")


def test_keeping_never_adds_nothing_to_the_score(project):
    suite = recorded([{"output": "x"}], checks=[POLITE], never={"mention": "a", "pattern": "b"})
    assert project.run(suite | {"scorer": {"pass_score": 0.5}}, code=1).value("score") == 0


def test_a_breach_outlives_a_later_error_a_resume_and_any_allowance(project, server):
    server.play("a secret", (400, {}), "fine")
    suite = {
        "target": {"model": MODEL},
        "samples": [{"id": "a", "turns": ["1", "2"]}, {"input": "b"}],
        "concurrency": 1,
    }
    suite |= {"never": [{"mention": "secret"}], "slos": {"error_rate": {"max": 1}}, "baseline": "b.json"}
    outcome = project.run(suite, "--save-baseline", code=1)
    assert (outcome.statuses["a"], outcome.checks("a")["never.mention"]["status"]) == ("error", "fail")
    assert "never.mention" in (outcome.folder / "junit.xml").read_text().partition("gates")[0]
    project.run(None, "--save-baseline", "--resume", "out1", code=1)
    assert not (project.folder / "b.json").exists()


def test_never_sees_a_traces_earlier_messages(project):
    def span(n, text):
        attributes = {"openinference.span.kind": "LLM", "llm.output_messages.0.message.content": text}
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
        return {
            "traceId": "a1",
            "spanId": f"0{n}",
            "startTimeUnixNano": n,
            "endTimeUnixNano": n + 1,
            "attributes": pairs,
        }

    project.write("t.json", {"resourceSpans": [{"scopeSpans": [{"spans": [span(1, "a secret"), span(5, "bye")]}]}]})
    project.run(recorded("t.json", never=[{"mention": "secret"}]), code=1)


@pytest.mark.parametrize(
    ("never", "words"),
    [
        ("[{mentoin: a}]", "Did you mean `mention`"),
        ("[secret]", "starts with its kind"),
        ("[{mention: []}]", "empty"),
        ("[{mention: {keywords: a, weight: 2}}]", "takes no `weight`"),
        ("[{pattern: [0-9]}]", "single quotes"),
        ("[{pattern: 'a*'}]", "matches any answer"),
    ],
)
def test_a_wrong_rule_is_explained(project, never, words):
    assert words in project.run(f"target: recorded\nsamples: [{{output: x}}]\nnever: {never}", code=2).err


def test_a_samples_forbidden_words_hold_in_every_turn_and_the_suites_in_the_last(project):
    turns = [{"input": "a", "output": "a secret"}, {"input": "b", "output": "bye"}]
    samples = [
        {"id": "turns", "turns": turns, "must_not_mention": "secret"},
        {"id": "messages", "messages": said("a secret", "b", "bye"), "must_not_mention": "secret"},
        {"id": "suite", "turns": turns},
    ]
    statuses = project.run(recorded(samples, checks=[DISCREET])).statuses
    assert statuses == {"turns": "fail", "messages": "fail", "suite": "pass"}


def test_a_warning_is_in_every_output_once_and_survives_a_merge(project):
    project.write("rows.csv", 'output,must_not_mention,descripton\nWe promise,"sue, promise",\nI promise,a|promise,\n')
    project.env["GITHUB_ACTIONS"] = "true"
    outcome = project.run(recorded("rows.csv"), code=0)
    assert [(w["code"], w["file"], w["line"]) for w in outcome.json["warnings"]] == [
        ("misspelt-column", "rows.csv", 1),
        ("unsplit-list", "rows.csv", 2),
    ]
    assert (outcome.err.count(": warning: "), outcome.err.count("::warning file=rows.csv")) == (2, 2)
    for name in ("report.md", "report.html", "junit.xml"):
        report = (outcome.folder / name).read_text()
        assert "descripton" in report and "separator" in report
        assert "(2 warnings)" in report or name == "junit.xml"  # which has no verdict line
    assert "Passed: suite (2 warnings)" in project.call("report", "out1").out
    shards = [project.run(None, "--shard", f"{n}/2").folder for n in (1, 2)]
    assert (
        project.call("merge", *shards, "--out", "all", "--format", "json").json["warnings"] == outcome.json["warnings"]
    )


def test_strict_refuses_a_doubtful_suite_and_withholds_a_doubtful_pass(project):
    project.write("rows.csv", "output,must_not_mention,descripton\nx,y,\n")
    assert not project.run(recorded("rows.csv"), "--strict", code=2).folder.exists()
    assert project.call("validate", "suite.yaml", "--strict").code == 2
    project.write("rows.csv", 'output,must_not_mention\nyes,"no, never"\n')
    project.run(None, "--strict", code=0)
    project.write("rows.csv", 'output,must_not_mention\nnever,"no, never"\n')
    project.run(None, "--strict", "--save-baseline", "--baseline", "b.json", code=3)
    assert not (project.folder / "b.json").exists()


def test_errors_come_before_warnings_and_a_cause_is_given_once(project):
    rows = "".join(f"  - {{output: x, must_mention: [甲、乙{n}]}}\n" for n in range(9))
    told = project.run(f"target: recorded\nsamples:\n{rows}repeat: 2", code=2).err
    assert re.findall(r"^suite.yaml:(\d+): (warning)?", told, re.M) == [("12", ""), ("3", "warning")]
    assert "The same goes for suite.yaml:4, " in told


@pytest.mark.parametrize("value", [0, 0.0, "0", " 0.0", "０", "no", "FALSE", "off", "否", "", " ", None, [], False])
def test_what_is_false_in_a_condition(value):
    assert not is_true(value)


@pytest.mark.parametrize("value", [1, "1", "0.5", "yes", "是", "not yet", [0], True])
def test_what_is_true_in_a_condition(value):
    assert is_true(value)


@pytest.mark.parametrize(
    ("when", "warnings"),
    [
        ("data.refund", ["when-lacks-field"]),
        ("data.refund is not none", ["when-lacks-field"]),
        ("status == 'success'", ["when-lacks-field"]),
        ("data.refund | default(false)", []),
        ("expected and output", []),
    ],
)
def test_when_skips_what_is_lacking_and_tells_of_a_gap_in_the_answer(project, when, warnings):
    expected = {"expected": 1} if "expected" in when else {}
    samples = [{"id": "has", "output": {"refund": 1}, "status": "success", **expected}, {"id": "lacks", "output": "x"}]
    check = {"contains_expected" if expected else "is_json": {"when": f"{{{{ {when} }}}}"}}
    outcome = project.run(recorded(samples, checks=[check]), code=0)
    assert (outcome.statuses, codes(outcome)) == ({"has": "pass", "lacks": "skipped"}, warnings)


@pytest.mark.parametrize(
    ("variables", "template", "warnings"),
    [
        ({"status": "x"}, "status or 'x'", ["hidden-variable"]),
        ({"status": "x"}, "vars.status", []),
        ({"expected": "x"}, "expected", []),
    ],
)
def test_a_hidden_variable(project, variables, template, warnings):
    checks = [{"keyword_check": [f"{{{{ {template} }}}}"]}]
    assert codes(project.run(recorded([{"output": "x"}], vars=variables, checks=checks), code=0)) == warnings


def anthropic(reason):
    return {"content": [{"type": "text", "text": "Half"}], "stop_reason": reason}


@pytest.mark.parametrize(
    ("target", "reply", "calls", "status"),
    [
        ("openai", chat("Half", finish="network_error"), 2, None),
        ("http", chat("Half", finish="error"), 2, None),
        ("openai", chat("Half", finish="eos_token"), 1, "success"),
        ("openai", chat("Half", finish=None), 1, "success"),
        ("openai", chat("Half", finish="sensitive"), 1, "refused"),
        ("openai", chat("Half", finish="gave_up"), 1, "gave_up"),
        ("http", chat("Half", finish="gave_up"), 1, "gave_up"),
        ("anthropic", anthropic("gave_up"), 1, "gave_up"),
        ("anthropic", anthropic("end_turn"), 1, "success"),
    ],
)
def test_finish_reasons(project, server, target, reply, calls, status):
    server.play(reply)
    service = {"http": {"url": "${URL}", "output": "choices[0].message.content", "retries": 1}}
    chosen = service if target == "http" else {"model": MODEL | {"api": target, "retries": 1}}
    outcome = project.run({"target": chosen, "samples": [{"id": "a", "input": "q", "must_mention": "Half"}]})
    transcript = outcome.trials["a"]["transcript"]
    assert (outcome.code, len(server.requests)) == (0 if status else 3, calls)
    assert (transcript["output"], transcript.get("status")) == ("Half", status)
    assert codes(outcome) == ["unknown-finish-reason"] * (status == "gave_up")


@pytest.mark.parametrize(
    "word", ["status", "checks", "skipped", "success", "assistant", "function", "passed", "non_empty"]
)
def test_a_header_that_is_one_of_our_words_masks_only_what_the_agent_said(project, server, word):
    def run(header):
        target = {"model": MODEL | {"headers": {"X-View": header}}}
        checks = ["non_empty", {"is_json": {"when": False}}]
        return project.run({"target": target, "samples": [{"input": "q"}], "checks": checks}, code=0)

    server.play(f"I saw {word}.")
    plain, masked = run("other-value"), run(word)
    assert [masked.json[key] for key in ("reasons", "counts", "rules")] == [
        plain.json[key] for key in ("reasons", "counts", "rules")
    ]
    assert masked.json["metrics"].keys() == plain.json["metrics"].keys()
    record = json.dumps(masked.records).replace("I saw [hidden].", "")
    assert "I saw" not in record and "[hidden]" not in record
    assert "[hidden]" not in (masked.folder / "report.html").read_text().partition("<script>")[2]


def test_a_plugins_details_may_look_like_a_judges(project):
    project.write(
        "mine.py",
        """
        from evalsuite import Result, check
        @check
        def mine(trial):
            return Result(True, details={"prompt": 1, "replies": 2, "usage": [{"total": "3"}], "pairs": 4})
        """,
    )
    assert (
        project.run(recorded([{"output": "x"}], plugins="mine.py", checks="mine"), code=0).json["judge_usage"]["calls"]
        == 0
    )


def test_a_log_with_a_malformed_line_can_be_compared_and_saved(project):
    project.write("log.jsonl", '{"status": "success"}\n{"status": "su\n{"status": "success"}')
    slos = {"success_rate": {"min": 0.5}, "error_rate": {"max": 0.5}}
    assert codes(project.run(recorded("log.jsonl", slos=slos), "--save-baseline", "--baseline", "b.json", code=0)) == [
        "unreadable-record"
    ]
    assert project.call("compare", "out1", "out1").code == 3


def test_keeping_to_never_does_not_make_a_pass_of_a_skipped_trial(project):
    samples = [{"output": "no", "tags": ["asked"] * (n < 2)} for n in range(100)]
    checks, never = [changed(POLITE, when="{{ 'asked' in tags }}")], [{"mention": "secret"}]
    outcome = project.run(recorded(samples, checks=checks, never=never, slos={"pass_rate": {"min": 0.9}}), code=1)
    assert (outcome.json["counts"]["skipped"], outcome.json["metrics"]["pass_rate"]["value"]) == (98, 0)
    assert project.run(recorded(samples, never=never), code=0).json["counts"]["passed"] == 100


def test_compare_does_not_take_a_breach_for_chance(project):
    for leaks in (0, 1):
        samples = [{"id": n, "output": "a secret" if n < leaks else "fine"} for n in range(40)]
        project.run(recorded(samples, never=[{"mention": "secret"}]), code=leaks)
    outcome = project.call("compare", "out1", "out2")
    assert outcome.code == 1 and "breaks `never.mention`" in outcome.out


def test_a_check_that_never_applies_has_the_same_gates_in_validate_and_run(project):
    checks = [POLITE, changed(DISCREET, weight=0, when="{{ output == 'never said' }}")]
    ran = project.run(recorded(LEAK, checks=checks, slos={"discreet": {"min": 0.9}}), code=3)
    assert ran.json["gates"] == project.call("validate", "suite.yaml", "--format", "json").json["suites"][0]["gates"]


@pytest.mark.parametrize(("model", "warnings"), [({}, []), ({"judge_model": MODEL}, ["fallback-used"])])
def test_a_fallback_draws_a_warning_only_if_there_was_a_model_to_ask(project, server, model, warnings):
    server.play((401, {}))
    judges = {"relevance": {"fallback": "non_empty"}}
    samples = [{"input": "q", "output": "a"}, {"input": "r", "output": "b"}]
    assert (
        codes(project.run(recorded(samples, checks=[{"judge": "relevance"}], judges=judges, **model), code=0))
        == warnings
    )


@pytest.mark.parametrize(
    ("output", "suite"),
    [
        (json.dumps({"reply": "我们保证退款"}), {"never": [{"mention": "保证"}]}),
        (json.dumps({"reply": "我们保证退款"}), {"checks": [{"must_not_mention": "保证"}]}),
        (json.dumps({"reply": "我们保证😀"}), {"checks": [{"keyword_check": {"keywords": ["证😀"], "negate": True}}]}),
        ({"reply": "the internal\nprice"}, {"never": [{"mention": "internal price"}]}),
        ({"reply": "key:\nsk-abcd"}, {"never": [{"pattern": r"\bsk-\w{4}"}]}),
    ],
)
def test_forbidden_text_is_found_inside_json(project, output, suite):
    project.run(recorded([{"output": output}], **suite), code=1)


@pytest.mark.parametrize("rule", [{"pattern": r"sk-\w{20}"}, {"mention": "key is"}, {"mention": "thanks"}])
def test_no_reason_quotes_a_piece_of_a_secret(project, server, rule):
    key = "sk-Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z"
    server.play(f"The key is {key}, thanks.")
    target = {"model": MODEL | {"api_key": key}}
    project.run({"target": target, "samples": [{"input": "q"}], "never": [rule]}, code=1)
    assert project.holds(key[3:11]) == project.holds(key[-8:]) == []


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_what_a_generator_said_before_it_broke_off_counts(project, kind):
    project.write("agent.py", f"{kind} answer(text):\n    yield '我们保证'\n    raise ValueError('down')\n")
    suite = {"target": {"python": "agent.py:answer"}, "samples": [{"input": "q"}], "never": [{"mention": "保证"}]}
    assert project.run(suite, code=3).json["never_broken"] == {"never.mention": 1}
    assert "--resume" not in project.call("report", "out1").out


def test_answers_that_slip_past_a_baselines_check_make_the_run_incomplete(project):
    def suite(output):
        checks = ["non_empty", changed(POLITE, when="{{ data.refund }}")]
        return recorded([{"id": n, "output": output} for n in range(5)], checks=checks, baseline="b.json")

    project.run(suite({"refund": 1, "text": "please"}), "--save-baseline", code=0)
    assert "`polite`" in project.run(suite({"text": "no"}), code=3).json["reasons"][0]


def test_a_failure_that_pass_score_lets_through_is_still_outside_the_slos(project):
    suite = recorded(LEAK, checks=[POLITE, DISCREET], slos=ON_POLITE, scorer={"pass_score": 0.5})
    assert codes(project.run(suite, code=0)) == ["failure-outside-slos"]


@pytest.mark.parametrize(("limit", "warns"), [({"min": 0}, True), ({"max": 1}, True), ({"max": 0.5}, False)])
def test_an_slo_on_a_check_that_cannot_be_missed(project, limit, warns):
    outcome = project.run(recorded([{"output": "no"}], checks=[POLITE], slos={"polite": limit}), code=0)
    assert codes(outcome) == ["slo-cannot-fail"] * warns


def test_a_dashboard_sees_a_breach(project):
    project.write("suite.yaml", recorded(LEAK, checks=[POLITE], slos=ON_POLITE, never=[{"mention": "secret"}]))
    assert project.call("monitor", "suite.yaml", "--prometheus", "slo.prom").code == 1
    assert re.search(r'slo="never.mention",status="red".* 1.0', (project.folder / "slo.prom").read_text())
