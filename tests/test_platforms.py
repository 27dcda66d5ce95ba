"""The platforms' targets: on recorded and documented replies, and on servers made with the official SDKs."""

import json

import pytest
from conftest import DATA, needs_data, serving, sse

KEYED = {"url": "${URL}", "api_key": "app-secret-123", "retries": 1}
TARGETS = {
    "dify": {"dify": KEYED},
    "workflow": {"dify": KEYED | {"app": "workflow", "inputs": {"query": "{{ input }}"}}},
    "coze": {"coze": KEYED | {"bot_id": 7379462189365198898}},
    "fastgpt": {"fastgpt": KEYED},
    "ragflow": {"ragflow": KEYED | {"chat_id": "c1"}},
    "ag_ui": {"ag_ui": "${URL}"},
    "vercel": {"vercel": "${URL}"},
    "a2a": {"a2a": "${URL}"},
    "http": {"http": {"url": "${URL}", "retries": 0}},
    **{
        api: {
            "model": {"api": api, "name": "m", "base_url": "${URL}", "retries": 0},
            "tools": [{"name": "get_country"}, {"name": "get_user_country"}],
        }
        for api in ("gemini", "bedrock", "openai")
    },
}


def ask(project, target, turns=1, **suite):
    sample = {"id": "a", **({"turns": [{"input": f"q{n}"} for n in range(turns)]} if turns > 1 else {"input": "q0"})}
    outcome = project.run(
        {
            "target": TARGETS.get(target) if isinstance(target, str) else target,
            "samples": [sample],
            "checks": ["non_empty"],
        }
        | suite
    )
    assert outcome.code != 2, outcome.err
    assert not project.holds("app-secret-123")
    return outcome.trials["a"]


def essentials(trial):
    transcript = trial["transcript"]
    calls = transcript.get("tool_calls")
    split = transcript.get("input_tokens"), transcript.get("output_tokens")
    return transcript | {
        "calls": calls and [(call["name"], call["arguments"]) for call in calls],
        "tokens": transcript.get("unsplit_tokens") or split,
        "passages": len(transcript.get("context") or ()),
    }


DALLE = ("dalle3", {"prompt": "cute Japanese anime girl with white hair, blue eyes, bunny girl suit"})
KNOWN = {
    "dify-chat.sse": {"output": " I'm glad to meet you", "tokens": (1033, 135), "passages": 1, "cost_usd": 0.001303},
    "dify-agent-tool.sse": {"ends": "bunny girl suit .", "calls": [DALLE], "tokens": (1033, 135), "passages": 1},
    "dify-chatflow.sse": {"output": " I", "tokens": 50, "thinking": "The user greeted me, so"},
    "dify-workflow.sse": {"target": "workflow", "output": "Bonjour le monde", "tokens": 150},
    "dify-blocking.json": {"ends": "listed here:...", "tokens": (1033, 128), "passages": 1, "calls": None},
    "dify-error-400.json": {"error": "Your quota for Dify Hosted OpenAI"},
    "coze-chat.sse": {"output": "2024 年 10 月 1 日是星期三。", "tokens": (614, 19), "calls": []},
    "coze-tool.sse": {
        "output": "这是一幅非常漂亮的森林图片，里面有小溪、石头和青苔覆盖的树木。",
        "tokens": (2197, 111),
    },
    "coze-failed.sse": {"error": "event interval error (5000)"},
    "coze-error-200.json": {"error": "json fail (4000)"},
    "ragflow-deltas.sse": {"output": "Hello! 👋 Welcome!", "calls": None},
    "ragflow-cumulative.sse": {"output": "Hello! 👋 Welcome!"},
    "ag-ui-tool.sse": {
        "target": "ag_ui",
        "ends": "reservation or directions?",
        "tokens": (463, 422),
        "calls": [("SearchRestaurants", {"request": {"Location": "Seattle", "Cuisine": "Italian"}})],
    },
    "ag-ui-interrupt.sse": {
        "target": "ag_ui",
        "output": "",
        "status": "waiting",
        "tokens": (182, 155),
        "calls": [("delete_file", {"filename": "report-draft.txt"})],
    },
    "vercel-tools.sse": {
        "output": "The temperature in Paris is 30°C.\n",
        "calls": [("get_capital", {"country": "France"}), ("get_temperature", {"city": "Paris"})],
    },
    "vercel-error.sse": {"error": "An error occurred."},
    "a2a-1.0-stream.sse": {"output": "It is 30°C in Paris.", "status": "success", "calls": None},
    "a2a-0.3-stream.sse": {"output": "It is 30°C in Paris.", "status": "success"},
    "a2a-1.0-input-required.json": {"output": "Which city?", "status": "waiting"},
    "a2a-1.0-error.json": {"error": "-32009"},
    "gemini-tool-call.sse": {"output": "", "calls": [("get_country", {})], "tokens": (29, 212)},
    "gemini-text.sse": {"output": "The capital of Mexico is Mexico City.", "tokens": (257, 8)},
    "gemini-thoughts.sse": {"length": 1938, "tokens": (34, 1256)},
    "gemini-safety.json": {"status": "refused", "input_tokens": 14},
    "gemini-prompt-blocked.json": {"status": "refused", "tokens": (None, None)},
    "gemini-error-429.json": {"error": "Tried 1"},
    "bedrock-tool-call.json": {
        "ends": "to answer that question.",
        "length": 68,
        "calls": [("get_user_country", {})],
        "tokens": (397, 130),
    },
    "bedrock-max-tokens.json": {"output": "The capital of France is", "status": "truncated", "tokens": (13, 5)},
    "bedrock-error-400.json": {"error": "The provided model identifier is invalid."},
    "openrouter-error-200.sse": {"target": "openai", "error": "Token limit reached"},
}


@needs_data
@pytest.mark.parametrize("name", KNOWN)
def test_a_published_reply_gives_its_known_answer(project, server, name):
    wanted, ending = dict(KNOWN[name]), name.rpartition("-")[2][:3]
    reply = int(ending) if ending.isdecimal() else 200, (DATA / "streams" / name).read_bytes()
    server.reply = lambda body: reply if body else {"url": server.url}
    trial = ask(project, wanted.pop("target", name.partition("-")[0]))
    error, found = wanted.pop("error", ""), essentials(trial)
    assert (error in trial.get("error", ""), bool(error)) == (True, "error" in trial), trial.get("error")
    output = found.get("output", "")
    found |= {"ends": output[-len(wanted.get("ends", "")) :], "length": len(output)}
    assert {key: found.get(key) for key in wanted} == wanted


def dify(event, **fields):
    return {"event": event, "conversation_id": "c1", **fields}


def test_dify_carries_on_as_one_user_and_takes_a_replaced_answer(project, server):
    log = {
        "id": "l",
        "label": "CALL refund",
        "status": "success",
        "data": {"output": {"tool_call_input": {"order": 7}, "tool_response": "tool invoke error: no"}},
    }
    node = {"id": "n", "node_type": "tool", "title": "search", "inputs": {"q": "x"}, "outputs": {"text": "found"}}
    server.play(
        sse(
            dify("agent_log", data=log),
            dify("node_finished", data=node),
            dify("message", answer="secret"),
            dify("message_replace", answer="Sorry."),
            dify("message_end"),
        )
    )
    turn = ask(project, "dify", turns=2)["turns"][1]
    assert turn["output"] == "Sorry."
    assert [(c["name"], c["arguments"], bool(c["error"])) for c in turn["tool_calls"]] == [
        ("refund", {"order": 7}, True),
        ("search", {"q": "x"}, False),
    ]
    first, second = server.requests
    assert second == first | {"query": "q1", "conversation_id": "c1"}


def chunk(text):
    return "answer", {"choices": [{"delta": {"content": text}}]}


@pytest.mark.parametrize(
    ("target", "reply", "error"),
    [
        ("dify", sse(dify("message", answer="a"), dify("error", status=500, message="boom")), "boom"),
        (
            "dify",
            sse(
                dify("message", answer="a"),
                dify("message_end"),
                dify("workflow_finished", data={"status": "failed", "error": "node died"}),
            ),
            "node died",
        ),
        ("dify", sse(dify("message", answer="a")), "stopped before its end"),
        ("dify", b"<html>Sign in</html>", "Check `url`"),
        (
            "coze",
            sse(("conversation.message.delta", {"type": "answer", "content": "a"}), ("done", "[DONE]")),
            "stopped before",
        ),
        ("coze", {"code": 4100, "msg": "authentication is invalid"}, "Check the key"),
        ("fastgpt", sse(chunk("a"), ("error", {"message": "no model"}), ("answer", "[DONE]")), "no model"),
        ("fastgpt", sse(chunk("a")), "stopped before its end"),
        (
            "ragflow",
            sse({"code": 0, "data": {"answer": "**ERROR**: timeout", "id": "m"}}, {"code": 0, "data": True}),
            "timeout",
        ),
        ("ragflow", {"code": 102, "message": "You do not own the chat"}, "do not own"),
        ("ag_ui", sse({"type": "RUN_STARTED"}, {"type": "RUN_ERROR", "message": "boom"}), "boom"),
        ("vercel", sse({"type": "text-delta", "delta": "a"}, {"type": "abort"}, "[DONE]"), "abort"),
        ("vercel", sse(dify("message", answer="a"), dify("message_end")), "`dify:`"),
    ],
)
def test_a_failure_inside_a_200_is_an_error_and_is_not_sent_again(project, server, target, reply, error):
    server.play(reply)
    assert error in ask(project, target)["error"]
    assert len(server.requests) == 1


def test_fastgpt_gives_its_calls_passages_and_real_tokens(project, server):
    nodes = [{"quoteList": [{"q": "Q", "a": "A"}]}, {"inputTokens": 30, "outputTokens": 4}]
    tools = [
        ("toolCall", {"functionName": "look", "params": ""}),
        ("toolParams", {"params": '{"a"'}),
        ("toolParams", {"params": ": 1}"}),
        ("toolResponse", {"response": "seen"}),
    ]
    server.play(
        sse(
            *((name, {"tool": {"id": "t", **tool}}) for name, tool in tools),
            chunk("您"),
            chunk("好"),
            ("answer", "[DONE]"),
            ("flowResponses", nodes),
        )
    )
    found = essentials({"transcript": ask(project, "fastgpt", turns=2)["turns"][0]})
    assert [found[key] for key in ("output", "calls", "context", "tokens")] == [
        "您好",
        [("look", {"a": 1})],
        ["Q\nA"],
        (30, 4),
    ]
    assert server.requests[0]["chatId"] == server.requests[1]["chatId"]
    assert server.heads[0][0] == "/v1/chat/completions"


def ragflow(*answers, **fields):
    return sse(
        *({"code": 0, "data": {"answer": a, "session_id": "s1", "id": "m", **fields}} for a in answers),
        {"code": 0, "data": True},
    )


def test_ragflows_greeting_is_not_the_answer(project, server):
    server.play(ragflow("Hi! How can I help?", id=None), ragflow("Thirty", "Thirty days."))
    assert ask(project, "ragflow")["transcript"]["output"] == "Thirty days."
    assert [body.get("session_id") for body in server.requests] == [None, "s1"]


def test_ragflows_pieces_may_repeat(project, server):
    server.play(ragflow("哈", "哈", "，好", final=False))
    assert ask(project, "ragflow")["transcript"]["output"] == "哈哈，好"


@pytest.mark.parametrize(
    ("target", "reply"),
    [
        (
            "coze",
            sse(
                (
                    "conversation.chat.requires_action",
                    {
                        "required_action": {
                            "submit_tool_outputs": {"tool_calls": [{"function": {"name": "refund", "arguments": "{}"}}]}
                        }
                    },
                ),
                ("done", "[DONE]"),
            ),
        ),
        (
            "vercel",
            sse(
                {"type": "tool-input-available", "toolCallId": "1", "toolName": "refund", "input": {}},
                {"type": "tool-approval-request", "toolCallId": "1"},
                {"type": "finish"},
            ),
        ),
        (
            "dify",
            sse(
                dify("node_started", data={"id": "n", "node_type": "tool", "title": "refund"}), dify("workflow_paused")
            ),
        ),
    ],
)
def test_a_pause_for_a_person_is_waiting(project, server, target, reply):
    server.play(reply)
    transcript = ask(project, target)["transcript"]
    assert (transcript["status"], [(c["name"], bool(c["error"])) for c in transcript["tool_calls"]]) == (
        "waiting",
        [("refund", True)],
    )


def test_vercel_is_sent_its_history_without_a_discarded_step(project, server):
    steps = [{"type": "start-step"}, {"type": "text-delta", "delta": "oops"}, {"type": "reset-step"}]
    server.play(sse(*steps, {"type": "text-delta", "delta": "ok"}, {"type": "finish"}, "[DONE]"))
    assert ask(project, "vercel", turns=2)["transcript"]["output"] == "ok"
    assert [message["parts"][-1]["text"] for message in server.requests[1]["messages"]] == ["q0", "ok", "q1"]


def test_a_server_made_with_the_ag_ui_sdk(project):
    from ag_ui import core
    from ag_ui.encoder import EventEncoder
    from starlette.applications import Starlette
    from starlette.responses import StreamingResponse
    from starlette.routing import Route

    async def agent(request):
        given = core.RunAgentInput.model_validate(await request.json())
        ids, n = {"thread_id": given.thread_id, "run_id": given.run_id}, len(given.messages)
        events = [
            core.RunStartedEvent(**ids),
            core.ToolCallChunkEvent(tool_call_id=f"c{n}", tool_call_name="look", delta='{"a"'),
            core.ToolCallChunkEvent(delta=": 1}"),
            core.ToolCallResultEvent(message_id=f"r{n}", tool_call_id=f"c{n}", content="seen"),
            core.TextMessageChunkEvent(message_id=f"m{n}", delta=" ".join(m.role for m in given.messages)),
            core.TextMessageChunkEvent(delta=f" {json.dumps(given.state)}"),
            core.StateSnapshotEvent(snapshot={"n": n}),
            core.RunFinishedEvent(**ids),
        ]
        return StreamingResponse(map(EventEncoder().encode, events), media_type="text/event-stream")

    with serving(lambda url: Starlette(routes=[Route("/", agent, methods=["POST"])])) as url:
        trial = ask(project, {"ag_ui": url}, turns=2)
    assert [turn["output"] for turn in trial["turns"]] == ["user {}", 'user assistant tool assistant user {"n": 1}']
    assert essentials(trial)["calls"] == [("look", {"a": 1})] * 2


@pytest.mark.parametrize(("version", "streams"), [("1.0", True), ("1.0", False), ("0.3", True), ("0.3", False)])
def test_a_server_made_with_the_a2a_sdk(project, version, streams):
    from a2a import types
    from a2a.helpers import new_task_from_user_message
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from starlette.applications import Starlette

    seen = []

    class Weather(AgentExecutor):
        async def execute(self, context, queue):
            if (task := context.current_task) is None:
                await queue.enqueue_event(task := new_task_from_user_message(context.message))
            seen.append((task.context_id, task.id))
            update = TaskUpdater(queue, task.id, task.context_id)
            await update.start_work(update.new_agent_message([types.Part(text="Looking it up")]))
            if context.get_user_input() == "q0":
                return await update.requires_input(update.new_agent_message([types.Part(text="Which city?")]))
            await update.add_artifact([types.Part(text="晴")], "a")
            await update.add_artifact([types.Part(text="天")], "a", append=True)
            return await update.complete()

        async def cancel(self, context, queue): ...

    def app(url):
        interface = types.AgentInterface(url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version=version)
        card = types.AgentCard(name="w", supported_interfaces=[interface], capabilities={"streaming": streams})
        handler = DefaultRequestHandler(Weather(), InMemoryTaskStore(), card)
        return Starlette(
            routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True)]
        )

    with serving(app) as url:
        trial = ask(project, {"a2a": url}, turns=3)
    assert [(t["output"], t["status"]) for t in trial["turns"]] == [
        ("Which city?", "waiting"),
        *[("晴天", "success")] * 2,
    ]
    assert (seen[0] == seen[1], seen[1][0] == seen[2][0], seen[1][1] == seen[2][1]) == (True, True, False)


def test_an_a2a_task_that_is_still_running_is_asked_for_again(project, server):
    task = {"id": "t", "kind": "task", "status": {"state": "working"}}
    done = task | {"status": {"state": "completed"}, "artifacts": [{"parts": [{"text": "ok"}]}]}
    server.play((404, {}), {"url": server.url}, {"result": task}, {"result": task}, {"result": done})
    assert ask(project, "a2a")["transcript"]["output"] == "ok"
    assert [body.get("method") for body in server.requests] == [None, None, "message/send", "tasks/get", "tasks/get"]


def test_headers_are_not_sent_to_another_host_that_a_card_names(project, server):
    server.play({"url": "http://agent.invalid/rpc"})
    assert (
        "another host"
        in ask(project, {"a2a": {"url": "${URL}", "headers": {"Authorization": "Bearer abcdefg"}}})["error"]
    )


def test_a_chatflow_that_fails_long_after_its_message_is_an_error(project, server):
    failed = dify("workflow_finished", data={"status": "failed", "error": "node died"})
    server.play(
        iter([sse(dify("workflow_started"), dify("message", answer="a"), dify("message_end")), 1.2, sse(failed)])
    )
    assert "node died" in ask(project, "dify")["error"]


def test_a_resumed_task_is_heard_to_its_end(project, server):
    def status(state, **more):
        return sse({"result": {"id": "t", "status": {"state": state}, **more}})

    done = status("completed", artifacts=[{"parts": [{"text": "ok"}]}])
    server.play({"url": server.url}, iter([status("input-required"), 0.05, status("working"), 1.2, done]))
    assert ask(project, "a2a")["transcript"]["output"] == "ok"


def test_a_server_that_greets_and_then_fails_is_given_up_on(project, server):
    server.reply = lambda body: (500, {}, {"Retry-After": 0}) if "session_id" in body else ragflow("Hi!", id=None)
    assert "only its greeting" in ask(project, "ragflow")["error"]
    assert len(server.requests) == 3


def test_a_rate_limit_inside_a_stream_does_not_repeat_a_later_turn(project, server):
    server.play(sse(dify("message", answer="a"), dify("message_end")), sse(dify("error", status=429, message="slow")))
    assert "not sent again" in ask(project, "dify", turns=2)["error"]
