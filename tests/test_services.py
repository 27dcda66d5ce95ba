"""The model, http and command targets."""

import json
import os
import sys
from pathlib import Path

import pytest
from conftest import MODEL, chat, wait_for

TOOLS = [{"name": "look", "parameters": {"city": "string"}, "returns": "sun in {{ city }}"}, {"name": "hand_over"}]
ONE = [{"id": "a", "input": "hi"}]


def model_suite(model=(), samples=ONE, checks=("non_empty",), **target):
    return {"target": {"model": MODEL | dict(model), **target}, "samples": samples, "checks": list(checks)}


LOOPS = {
    "openai": ("/v1/chat/completions", chat(calls=[("look", {"city": "Oslo"})]), chat("done")),
    "openai-responses": (
        "/v1/responses",
        {
            "output": [
                {"type": "reasoning", "id": "sig"},
                {"type": "function_call", "call_id": "c", "name": "look", "arguments": '{"city": "Oslo"}'},
            ]
        },
        {"output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}]},
    ),
    "anthropic": (
        "/v1/messages",
        {
            "content": [
                {"type": "thinking", "signature": "sig"},
                {"type": "tool_use", "id": "c", "name": "look", "input": {"city": "Oslo"}},
            ]
        },
        {"content": [{"type": "text", "text": "done"}]},
    ),
}


@pytest.mark.parametrize("api", LOOPS)
def test_the_tool_loop_with_an_image(project, server, api):
    path, *replies = LOOPS[api]
    server.play(*replies)
    project.write("dot.png", b"PNG!")
    asked = [
        {
            "role": "user",
            "content": [{"type": "text", "text": "Where?"}, {"type": "image_url", "image_url": {"url": "dot.png"}}],
        }
    ]
    checks = [{"equals": "done"}, "has_image_content", {"formula": "{{ tool_calls[0].result == 'sun in Oslo' }}"}]
    outcome = project.run(
        model_suite({"api": api, "api_key": "a-test-key"}, [{"input": asked}], checks, system="Be brief.", tools=TOOLS),
        code=0,
    )
    second, (route, headers) = json.dumps(server.requests[1]), server.heads[1]
    assert all(
        part in second for part in ("Be brief.", "UE5HIQ==", "sun in Oslo", "same" if api == "openai" else "sig")
    )
    assert route == path and "a-test-key" in headers["x-api-key" if api == "anthropic" else "Authorization"]
    assert "temperature" not in second and ("max_tokens" in second) == (api == "anthropic")
    assert outcome.value("cost_usd.total") is None


def test_the_loop_ends_at_a_tool_with_no_result_or_at_max_steps(project, server):
    server.play(chat(calls=[("look", {"city": "a"}), ("hand_over", {})]))
    project.run(model_suite(checks=[{"must_call": "hand_over"}], tools=TOOLS), code=0)
    server.play(chat(calls=[("look", {"city": "a"})]))
    assert "max_steps" in project.run(model_suite(tools=TOOLS, max_steps=2), code=3).trials["a"]["error"]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("reply", "mark", "code"),
    [
        (chat("half", finish="length"), "truncated", 0),
        (chat(finish="length"), "truncated", 3),
        (chat(refusal="No."), "refused", 0),
    ],
)
def test_replies_cut_short_are_marked(project, server, reply, mark, code):
    server.play(reply)
    outcome = project.run(model_suite(), code=code)
    assert outcome.trials["a"]["transcript"]["cut_short"] == mark and mark in outcome.json["notes"][0]


def test_cost_comes_from_the_price_or_the_library(project, server):
    assert project.run(model_suite({"price": {"input": 1, "output": 2}})).value("cost_usd.total") == pytest.approx(
        20e-6
    )
    assert 0 < project.run(model_suite({"name": "gpt-4o-mini"})).value("cost_usd.total") < 1e-4


def test_azure_addresses_and_proxies(project, server):
    project.env["http_proxy"] = server.url.removesuffix("/v1")
    address = "http://127.0.0.1:9/openai/deployments/d?api-version=1"
    project.run(model_suite({"base_url": address, "api_key": "azure-key"}), code=0)
    assert server.heads[0][0] == "http://127.0.0.1:9/openai/deployments/d/chat/completions?api-version=1"
    assert server.heads[0][1]["api-key"] == "azure-key"


NOW = {"retry-after-ms": 1}


@pytest.mark.parametrize(
    ("first", "calls", "code"),
    [
        ((529, {}, NOW), 2, 0),
        ((429, {}, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), 2, 0),
        ((400, {}, {"x-should-retry": "true", **NOW}), 2, 0),
        (b"<html>", 2, 0),
        ((500, {}, {"x-should-retry": "false"}), 1, 3),
        ((429, {}, {"Retry-After": 121}), 1, 3),
        ((400, {}), 1, 3),
        ({"error": {"message": "in a 200"}}, 1, 3),
        (b" " * 21_000_000, 1, 3),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_retried(project, server, first, calls, code):
    server.play(first, "fine")
    project.run(model_suite(), code=code)
    assert len(server.requests) == calls


def test_a_wait_is_neither_latency_nor_part_of_the_timeout(project, server):
    server.play((429, {}, {"Retry-After": 3}), "fine")
    outcome = project.run(model_suite() | {"timeout": 2}, code=0)
    assert outcome.value("latency_ms.max") < 3000 <= outcome.json["seconds"] * 1000


@pytest.mark.parametrize(
    "reply",
    [
        (401, {"error": {"message": "bad key sk-4471-secret, team-9-secret"}}),
        (429, {"error": {"code": "insufficient_quota"}}),
    ],
)
def test_a_hopeless_run_stops_with_one_message_and_no_secret(project, server, reply):
    server.play(reply)
    project.write(".env", "KEY=sk-4471-secret")
    suite = model_suite(
        {"api_key": "${KEY}", "headers": {"X-Team": "team-9-secret"}}, [{"input": n} for n in range(200)]
    )
    project.write("suite.yaml", suite)
    outcome = project.call("run", "suite.yaml", "--out", "out")
    assert (outcome.code, outcome.out.count("The server answered")) == (3, 1)
    assert len(server.requests) <= 8 and "200 of 200" in outcome.out
    assert "-secret" not in outcome.out + outcome.err and project.holds("-secret") == []


def test_a_missing_key_is_found_before_any_call(project):
    project.write("suite.yaml", {"target": {"model": "gpt-4o"}, "samples": ONE, "checks": ["non_empty"]})
    project.env["https_proxy"] = "http://127.0.0.1:9"  # so that even a bug here stays on loopback
    assert "OPENAI_API_KEY" in project.run(code=2).err


def test_http_templates_paths_and_history(project, server):
    server.reply = lambda body: {
        "r": {"text": f"{len(body['past'])} {body['q']}", "calls": None, "docs": [{"t": "source"}]}
    }
    http = {
        "url": "${URL}/{{ id }}",
        "body": {"q": "{{ input }}", "past": "{{ history }}", "c": "{{ conversation_id }}"},
        "output": "r.text",
        "tool_calls": "r.calls",
        "context": "r.docs[*].t",
    }
    turns = [
        {"input": 'say "{{ hi }}"', "expected": '0 say "{{ hi }}"'},
        {"input": "b", "expected": "2 b", "must_not_call": "x"},
    ]
    outcome = project.run(
        {"target": {"http": http}, "samples": [{"id": "a/b c", "turns": turns}], "checks": ["equals"]}, code=0
    )
    assert server.heads[0][0] == "/v1/a%2Fb%20c" and server.requests[0]["c"] == server.requests[1]["c"]
    assert outcome.records[0]["transcript"]["context"] == ["source"]
    wrong = project.run(
        {"target": {"http": http | {"tool_calls": "r.cals"}}, "samples": ONE, "checks": [{"must_not_call": "x"}]},
        code=3,
    )
    assert "r.cals" in wrong.trials["a"]["error"]


PROGRAM = """
import json, subprocess, sys, time
task = json.load(sys.stdin)
if task["input"] == "fail": sys.exit("out of cheese")
if task["input"] in ("hang", "leave"):
    open(task["input"] + ".pid", "w").write(str(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid))
if task["input"] == "hang": time.sleep(600)
while task["input"] == "flood": print("x" * 10**6)
print(json.dumps({"output": task["input"] + task["vars"]["end"], "tool_calls": []}))
"""


def is_gone(pid_file):
    status = Path(f"/proc/{pid_file.read_text()}/stat")
    try:
        os.kill(int(pid_file.read_text()), 0)
        return status.exists() and status.read_text().split()[2] == "Z"
    except OSError:
        return True


def command_suite(project, *inputs):
    project.write("agent.py", PROGRAM)
    samples = [{"id": text, "input": text} for text in inputs]
    return {
        "target": {"command": [sys.executable, "agent.py"]},
        "vars": {"end": "!"},
        "samples": samples,
        "checks": [{"equals": "{{ input }}!"}],
    }


def test_a_command_leaves_no_child_behind(project):
    outcome = project.run(
        command_suite(project, "$(晴); `x`", "fail", "hang", "leave", "flood") | {"timeout": 4}, code=3
    )
    assert outcome.statuses == {
        "$(晴); `x`": "pass",
        "fail": "error",
        "hang": "error",
        "leave": "pass",
        "flood": "error",
    }
    assert "out of cheese" in outcome.trials["fail"]["error"] and "20 MB" in outcome.trials["flood"]["error"]
    wait_for(lambda: is_gone(project.folder / "hang.pid") and is_gone(project.folder / "leave.pid"))


def test_an_interrupted_command_leaves_no_child_behind(project):
    project.write("suite.yaml", command_suite(project, "hang"))
    with project.start("run", "suite.yaml") as process:
        wait_for(lambda: (project.folder / "hang.pid").exists() and (project.folder / "hang.pid").read_text())
        process.terminate()
        assert process.wait(60) == 130
    wait_for(lambda: is_gone(project.folder / "hang.pid"))


def test_an_unmapped_output_is_still_the_answer(project, server):
    server.play({"output": "lawsuit", "trace": {"calls": []}})
    target = {"http": {"url": "${URL}", "tool_calls": "trace.calls"}}
    project.run({"target": target, "samples": ONE, "checks": [{"must_not_mention": "lawsuit"}]}, code=1)


def test_a_failed_call_beside_a_final_one_counts(project, server):
    server.play(chat(calls=[("invented", {}), ("hand_over", {})]))
    assert project.run(model_suite(checks=["tool_success"], tools=TOOLS), code=1).trials["a"]["score"] == 0.5


def test_a_prompt_built_from_columns_can_be_rescored_and_resumed(project, server):
    project.write("rows.csv", "question\nWhy?\n")
    project.run(model_suite(samples="rows.csv", prompt="Answer: {{ question }}"), code=0)
    project.run(None, "--rescore", "out1", code=0)
    project.run(None, "--resume", "out2", code=0)
    assert [request["messages"][0]["content"] for request in server.requests] == ["Answer: Why?"]
