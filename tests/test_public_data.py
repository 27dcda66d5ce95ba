"""Other people's data with published answers, and a real model."""

import json
import os

import pytest
from conftest import DATA, needs_data

from evalsuite.net.apis import read_reply
from evalsuite.net.events import events_in
from evalsuite.net.failures import failure
from evalsuite.records.messages import calls_in

LOCAL_MODEL = os.environ.get("EVALSUITE_TEST_MODEL_URL")


def recorded(file, fields, **more):
    return {"target": "recorded", "samples": [{"file": str(DATA / file), "fields": fields}], **more}


@needs_data
def test_gsm8k_marks_and_their_significance(project):
    for system, right in (("6b_verification", 515), ("175b_finetuning", 458), ("175b_verification", 742)):
        fields = {"input": "question", "expected": "ground_truth", "output": f"{system}.solution"}
        assert (
            project.run(recorded("gsm8k/example_model_solutions.jsonl", fields, checks=["number"])).json["counts"][
                "passed"
            ]
            == right
        )
    found = project.call("compare", "out1", "out2", "--format", "json").json
    assert (len(found["newly_failing"]), len(found["newly_passing"])) == (209, 152)
    assert found["metrics"]["pass_rate"]["p_value"] == pytest.approx(0.00315, abs=1e-5)


@needs_data
def test_tau_bench_pass_k(project):
    outcome = project.run(
        recorded(
            "tau-bench/gpt-4o-airline.json",
            {"id": "task_id", "messages": "traj"},
            checks=[{"formula": "{{ reward == 1 }}"}],
        )
    )
    assert [outcome.value(f"pass^{k}") for k in (1, 2, 3, 4)] == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=1e-3)


@needs_data
def test_mt_bench_replies_give_their_recorded_scores(project):
    file = "mt-bench/gpt-4_single-origin.jsonl"
    outcome = project.run(
        recorded(
            file,
            {"output": "judgment"},
            judges={"j": {"reply": "{{ judgment }}", "scale": [1, 10]}},
            checks=[{"judge": "j"}],
        )
    )
    found = [-1 if record["status"] == "error" else round(record["score"] * 9 + 1, 6) for record in outcome.records]
    assert found == [json.loads(line)["score"] for line in (DATA / file).read_bytes().splitlines()]


@needs_data
@pytest.mark.parametrize(("name", "p99"), [("lepton", 4.816542), ("perplexity", 5.837655), ("replicate", 74.945799)])
def test_llmperf_p99(project, name, p99):
    fields = {"latency_ms": "{{ end_to_end_latency_s * 1000 if error_code is none else none }}"}
    outcome = project.run(recorded(f"llmperf/{name}_70b.json", fields, slos={"latency_ms.p99": {"max": "80s"}}), code=0)
    assert outcome.value("latency_ms.p99") == pytest.approx(p99 * 1000, abs=1e-3)


@needs_data
@pytest.mark.parametrize(
    ("name", "tools", "tokens", "asked"),
    [
        ("helm", ["helm_list_releases"], 1833 + 2073, "list all Helm releases"),
        ("tempo_export_with_batches", ["helm_list_releases"], 2269 + 2508, "list all helm releases"),
        ("quo_tav_agent", ["tavily_search", "tavily_extract"], None, "What are the latest AI trends in 2024?"),
    ],
)
def test_trace_exports(project, name, tools, tokens, asked):
    outcome = project.run(recorded(f"traces/{name}.json", {}, checks=[{"non_empty": 100}]), code=0)
    (record,) = outcome.records
    assert ([call["name"] for call in record["transcript"]["tool_calls"]], record["input"].strip()) == (tools, asked)
    assert outcome.value("tokens.total") == tokens
    assert all(isinstance(call["arguments"], dict) for call in record["transcript"]["tool_calls"])


@needs_data
def test_every_recorded_api_reply():
    calls = {}
    for case in map(json.loads, (DATA / "api-replies/replies.jsonl").read_bytes().splitlines()):
        if case["status"] != 200:
            assert case["body"]["error"]["message"] in str(failure(case["status"], json.dumps(case["body"]), {}))
            continue
        events, is_stream = events_in(text := case.get("stream") or json.dumps(case["body"]))
        reply = read_reply(case["api"], text, events if is_stream else None)
        assert (reply.text or reply.open_calls()) and reply.input_tokens and reply.output_tokens, case["case"]
        assert all(call["id"] for call in reply.open_calls()) and not reply.cut_short
        assert all(isinstance(call.arguments, dict) for call in calls_in(reply.messages))
        calls.setdefault(case["case"], []).extend(call["function"] for call in reply.open_calls())
    assert calls["run_stream_sync_streams_real_model"] == [{"name": "get_capital", "arguments": '{"country": "UK"}'}]
    assert [call["name"] for call in calls["anthropic_native_tool_search_streaming"]] == ["get_exchange_rate"]
    assert (len(calls["multiple_parallel_tool_calls"]), calls["anthropic_mcp_servers_stream"]) == (4, [])


@pytest.mark.skipif(not LOCAL_MODEL, reason="no llama.cpp server; EVALSUITE_TEST_MODEL_URL gives its address")
class TestRealModel:
    """The model is tiny: these prove the wire, and say nothing of quality."""

    @pytest.mark.parametrize("stream", [False, True])
    @pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
    def test_a_conversation(self, project, api, stream):
        params = {
            "max_output_tokens" if api == "openai-responses" else "max_tokens": 12,
            "temperature": 0,
            "stream": stream,
        }
        target = {
            "model": {"name": "local", "api": api, "base_url": LOCAL_MODEL, "params": params},
            "system": "Be brief.",
        }
        turns = [{"input": "What is the capital of France?", "must_mention": "Paris"}, {"input": "Thank you."}]
        assert (
            project.run({"target": target, "samples": [{"turns": turns}], "checks": ["non_empty"]}, code=0).value(
                "tokens.total"
            )
            > 20
        )

    def test_a_simulated_conversation(self, project):
        # The grammar keeps the model to one short sentence, which it would not do by itself.
        params = {"max_tokens": 80, "temperature": 0, "grammar": 'root ::= [A-Z] [a-zA-Z ,]{8,60} "."'}
        model = {"name": "local", "base_url": LOCAL_MODEL, "params": params}
        sample = {"id": "a", "simulated_user": {"goal": "You want to know when the shop opens.", "max_turns": 2}}
        outcome = project.run(
            {"target": {"model": model}, "user_model": model, "samples": [sample], "checks": ["non_empty"]}, code=1
        )
        transcript = outcome.trials["a"]["transcript"]
        assert [message["role"] for message in transcript["messages"]] == ["user", "assistant"] * 2
        assert transcript["simulation"]["ran_out"] and outcome.json["user_usage"]["calls"] == 3

    def test_a_judge_with_structured_output(self, project):
        model = {
            "name": "local",
            "base_url": LOCAL_MODEL,
            "params": {"max_tokens": 300, "temperature": 0, "repeat_penalty": 1.3},
        }
        sample = {"id": "a", "input": "Capital of France?", "output": "Paris.", "rubric": "It names a city."}
        result = project.run({"target": "recorded", "judge_model": model, "samples": [sample]}).checks("a")["rubric"]
        assert json.loads(result["details"]["replies"][0])["label"] == result["status"]
