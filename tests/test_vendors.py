"""Gemini, Bedrock, and where the servers that imitate OpenAI differ."""

import json
import re

import pytest
from conftest import MODEL, chat, sse

from evalsuite.net.failures import Rejected, Retryable, failure
from evalsuite.problems import Hopeless

TOOL = {"name": "查天气", "parameters": {"城市": "string"}, "returns": "{{ arguments['城市'] }}晴"}


def run(project, api, code=0, **params):
    target = {
        "model": MODEL | {"api": api, "api_key": "k-123456", "params": params},
        "system": "Be brief.",
        "tools": [TOOL],
    }
    wanted = [{"name": "查天气", "arguments": {"城市": "北京"}}]
    suite = {"target": target, "samples": [{"input": "q", "expected_tool_calls": wanted}]}
    return project.run(suite | {"checks": ["tool_call_args_match", {"equals": "晴"}]}, code=code).records[0][
        "transcript"
    ]


def as_declared(name, schema):
    assert re.fullmatch("[a-zA-Z][a-zA-Z0-9_]*", name + "".join(schema["properties"]))
    return name, {next(iter(schema["properties"])): "北京"}


def test_gemini_gets_its_parts_back_unchanged(project, server):
    parts = []

    def reply(body):
        tool = body["tools"][0]["functionDeclarations"][0]
        name, arguments = as_declared(tool["name"], tool["parametersJsonSchema"])
        parts[:] = [{"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "sig"}]
        said = [{"text": "晴"}] if body["contents"][1:] else parts
        return sse({"candidates": [{"content": {"parts": said}}]}, {"candidates": [{"finishReason": "STOP"}]})

    server.reply = reply
    assert run(project, "gemini", stream=True)["ttft_ms"] > 0
    result = {"functionResponse": {"name": parts[0]["functionCall"]["name"], "response": {"result": "北京晴"}}}
    assert server.requests[1]["contents"][1:] == [
        {"role": "model", "parts": parts},
        {"role": "user", "parts": [result]},
    ]
    assert server.requests[1].keys() == {"contents", "systemInstruction", "tools"}
    assert (server.heads[0][0], server.heads[0][1]["x-goog-api-key"]) == (
        "/v1/models/any:streamGenerateContent?alt=sse",
        "k-123456",
    )


def test_bedrock_gets_its_reasoning_back_and_a_result(project, server):
    reasoning = {"reasoningContent": {"reasoningText": {"text": "hm", "signature": "sig"}}}

    def reply(body):
        tool = body["toolConfig"]["tools"][0]["toolSpec"]
        name, arguments = as_declared(tool["name"], tool["inputSchema"]["json"])
        call = {"toolUse": {"toolUseId": "t1", "name": name, "input": arguments}}
        return {"output": {"message": {"content": [{"text": "晴"}] if body["messages"][1:] else [reasoning, call]}}}

    server.reply = reply
    assert run(project, "bedrock")["thinking"] == "hm"
    _, said, result = server.requests[1]["messages"]
    assert said["content"][0] == reasoning
    assert result == {"role": "user", "content": [{"toolResult": {"toolUseId": "t1", "content": [{"text": "北京晴"}]}}]}


def test_streamed_calls_with_one_index_go_back_whole(project, server):
    def reply(body):
        if body["messages"][2:]:
            return chat("晴")
        tool = body["tools"][0]["function"]
        assert (tool["name"].isascii(), tool["description"]) == (True, "查天气")
        calls = [
            {
                "index": 0,
                "id": city,
                "function": {"name": tool["name"], "arguments": json.dumps({"城市": city})},
                "extra_content": {"sig": city},
            }
            for city in ("北京", "上海")
        ]
        deltas = [{"reasoning_content": "hm"}, *({"tool_calls": [call]} for call in calls)]
        return sse(
            *({"choices": [{"delta": d}]} for d in deltas), {"choices": [{"finish_reason": "tool_calls"}]}, "[DONE]"
        )

    server.reply = reply
    assert [call["result"] for call in run(project, "openai")["tool_calls"]] == ["北京晴", "上海晴"]
    said, result, _ = server.requests[1]["messages"][2:]
    assert (said["reasoning_content"], [c["extra_content"]["sig"] for c in said["tool_calls"]]) == (
        "hm",
        ["北京", "上海"],
    )
    assert result.keys() == {"role", "tool_call_id", "content"}


@pytest.mark.parametrize("api", ["gemini", "bedrock"])
def test_either_can_judge(project, server, api):
    said = [{"text": '{"reason": "fine", "verdict": "pass"}'}]
    server.play({"candidates": [{"content": {"parts": said}}], "output": {"message": {"content": said}}})
    suite = {"target": "recorded", "judge_model": MODEL | {"api": api}, "samples": [{"output": "a", "rubric": "Fine."}]}
    project.run(suite, code=0)
    assert ("responseJsonSchema" in json.dumps(server.requests[0])) == (api == "gemini")


@pytest.mark.parametrize(
    ("status", "error", "host", "kind"),
    [
        (429, {"code": "insufficient_quota"}, "api.openai.com", Hopeless),
        (429, {"code": "insufficient_quota"}, "dashscope-intl.aliyuncs.com", Retryable),
        (429, {"code": "1113"}, "open.bigmodel.cn", Hopeless),
        (429, {"code": "1302"}, "open.bigmodel.cn", Retryable),
        (403, {"metadata": {"reasons": ["violence"]}}, "openrouter.ai", Rejected),
        (403, {"message": "no"}, "openrouter.ai", Hopeless),
        (400, {"details": [{"reason": "API_KEY_INVALID"}]}, "gemini", Hopeless),
    ],
)
def test_what_a_first_refusal_means(status, error, host, kind):
    assert type(failure(status, json.dumps({"error": error}), {}, False, f"https://{host}/v1")) is kind


def test_geminis_wait_is_in_its_body():
    assert failure(429, json.dumps([{"error": {"details": [{"retryDelay": "34.4s"}]}}]), {}).wait == 34.4
