"""Python functions, the harness, and each framework's real library."""

import pytest
from conftest import MODEL


def agent(project, code, samples, **more):
    project.write("agent.py", code)
    return {"target": {"python": "agent.py:agent"}, "samples": samples, **more}


def asking(*inputs):
    return [{"id": text, "input": text} for text in inputs]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_crash_a_hang_or_a_print_spoils_one_trial_at_most(project, kind):
    code = f"""
        import os, sys, time
        print("at import")
        {kind} agent(text):
            os.write(1, b"noise")
            if text == "hang": time.sleep(600)
            if text == "exit": sys.exit(0)
            if text == "interrupt": raise KeyboardInterrupt
            if text == "boom": raise RuntimeError("pool exhausted")
            return None if text == "none" else text
        """
    outcome = project.run(
        agent(
            project,
            code,
            asking("hang", "exit", "interrupt", "boom", "none", "ok"),
            checks=["non_empty"],
            timeout=1,
            concurrency=1,
        ),
        code=3,
    )
    assert (outcome.json["counts"]["errored"], outcome.statuses["ok"]) == (5, "pass")
    assert outcome.trials["boom"]["error"] == "RuntimeError: pool exhausted (at agent.py:8)"
    assert outcome.trials["hang"]["transcript"]["latency_ms"] >= 990


def test_concurrency_is_reached_and_bounded_and_inputs_are_copies(project):
    code = """
        import threading
        barrier, room = threading.Barrier(3, timeout=20), threading.Semaphore(3)
        def agent(state):
            assert room.acquire(blocking=False)
            barrier.wait()
            state["seen"].append(1)
            room.release()
            return {"count": len(state["seen"])}
        """
    suite = agent(
        project,
        code,
        [{"input": {"seen": []}}],
        checks=[{"equals": {"field": "count", "value": 1}}],
        repeats=9,
        concurrency=3,
    )
    assert project.run(suite, code=0).json["counts"]["passed"] == 9


def test_each_turn_sees_its_own_calls_and_the_history(project):
    code = """
        def agent(text, harness):
            call = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": text, "arguments": "{}"}}]}
            return [*harness.history, {"role": "user", "content": text}, call, {"role": "assistant", "content": f"after {len(harness.history)}"}]
        """
    turns = [
        {"input": "first", "expected": "after 0"},
        {"input": "second", "expected": "after 3", "must_not_call": "first"},
    ]
    outcome = project.run(
        agent(project, code, [{"id": "a", "turns": turns, "must_call": ["first", "second"]}], checks=["equals"]), code=0
    )
    assert [(c["name"], c.get("turn")) for c in outcome.trials["a"]["checks"]] == [
        ("equals", 1),
        ("equals_2", 2),
        ("must_call", None),
        ("must_not_call", 2),
    ]


def test_scripts(project, server):
    code = """
        from evalsuite import current_harness
        def agent(text):
            try:
                return " ".join(current_harness().llm(prompt) for prompt in text.split("|") if prompt) or "quiet"
            except Exception:
                return "swallowed"
        """
    script = {"plan": ["1", "2"], "check": "ok"}
    samples = [
        {"id": name, "input": text, "mock_responses": script}
        for name, text in {"a": "plan|check the plan|plan|plan", "lost": "other", "unused": ""}.items()
    ]
    suite = agent(project, code, samples, checks=[{"equals": "1 ok 2 2"}], repeats=2)
    outcome = project.run(suite, code=3)
    assert [r["status"] for r in outcome.records if r["id"] == "a"] == ["pass", "pass"]
    assert '"plan", "check"' in outcome.trials["lost"]["error"] and "never asked" in outcome.trials["unused"]["error"]
    suite["target"]["model"] = MODEL
    real = project.run(suite, "--no-mocks", "--only", "lost", code=1)
    assert (real.trials["lost"]["transcript"]["output"], real.value("tokens.total")) == ("hello", 30)


def test_the_official_client_accepts_the_scripted_endpoint(project):
    code = """
        import openai
        def agent(text, harness):
            client, asked = openai.OpenAI(base_url=harness.llm_base_url, api_key="x"), [{"role": "user", "content": text}]
            whole = client.chat.completions.create(model="m", messages=asked).choices[0].message.content
            pieces = "".join(c.choices[0].delta.content or "" for c in client.chat.completions.create(model="m", messages=asked, stream=True))
            with client.responses.stream(model="m", input=text) as stream:
                streamed = stream.get_final_response().output_text
            plain = client.responses.create(model="m", input=text).output_text
            with client.chat.completions.stream(model="m", messages=asked) as stream:
                tool = stream.get_final_completion().choices[0].message.tool_calls[0].function.name
            return " ".join([whole, pieces, streamed, plain, tool])
        """
    script = {"天气": ["晴", "b", "c", "d", {"tool_calls": [{"name": "look"}]}]}
    project.run(
        agent(project, code, [{"input": "天气", "mock_responses": script}], checks=[{"equals": "晴 b c d look"}]),
        code=0,
    )


TOOL = '''
def weather(city: str) -> str:
    """The weather."""
    return "sunny"
'''
# Each stands in for the model alone: it calls the tool, then says how many questions it has seen.
LANGGRAPH = """
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
def model(state):
    if state["messages"][-1].type == "human":
        return {"messages": [AIMessage("", tool_calls=[{"name": "weather", "args": {"city": "Oslo"}, "id": "1"}])]}
    return {"messages": [AIMessage(f"seen {sum(m.type == 'human' for m in state['messages'])}")]}
graph = StateGraph(MessagesState).add_node(model).add_node("tools", ToolNode([weather])).set_entry_point("model")
agent = graph.add_conditional_edges("model", tools_condition).add_edge("tools", "model").compile(SAVER)
"""
FRAMEWORKS = {
    "langgraph": LANGGRAPH.replace("SAVER", "None"),
    "langgraph with a checkpointer": LANGGRAPH.replace("SAVER", "MemorySaver()"),
    "agent framework": """
from agent_framework import Agent, BaseChatClient, ChatResponse, Content, FunctionInvocationLayer, Message
class Client(FunctionInvocationLayer, BaseChatClient):
    async def _inner_get_response(self, *, messages, **options):
        said = [Content.from_text_reasoning(text="hmm"), Content.from_text(f"seen {sum(m.role == 'user' for m in messages)}")]
        call = [Content.from_function_call(str(len(messages)), "weather", arguments='{"city": "Oslo"}')]
        return ChatResponse(messages=[Message("assistant", call if messages[-1].role == "user" else said)])
agent = Agent(client=Client(), tools=[weather])
""",
    "pydantic ai": """
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
def model(messages, info):
    kinds = [part.part_kind for message in messages for part in message.parts]
    asked = kinds[-1] == "user-prompt"
    return ModelResponse([ToolCallPart("weather", {"city": "Oslo"}) if asked else TextPart(f"seen {kinds.count('user-prompt')}")])
agent = Agent(FunctionModel(model), tools=[weather])
""",
    "openai agents": """
from agents import Agent, Model, ModelResponse, Usage, function_tool
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
class Fake(Model):
    async def get_response(self, system_instructions, input, *args, **kwargs):
        text = ResponseOutputText(type="output_text", annotations=[], text=f"seen {sum(i.get('role') == 'user' for i in input)}")
        said = ResponseOutputMessage(id=f"m{len(input)}", type="message", role="assistant", status="completed", content=[text])
        call = ResponseFunctionToolCall(type="function_call", call_id=str(len(input)), name="weather", arguments='{"city": "Oslo"}')
        return ModelResponse(output=[call if input[-1].get("role") == "user" else said], usage=Usage(), response_id=None)
    def stream_response(self, *args, **kwargs): ...
agent = Agent(name="a", model=Fake(), tools=[function_tool(weather)])
""",
}


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_an_agent_object_has_one_conversation_for_each_trial(project, name):
    wanted = [{"name": "weather", "arguments": {"city": "Oslo"}}]
    turns = [{"input": "Oslo?", "expected": f"seen {n}", "expected_tool_calls": wanted} for n in (1, 2)]
    checks = [
        "equals",
        {"tool_call_args_match": {"extra_calls": False}},
        {"formula": "{{ tool_calls[1].result == 'sunny' }}"},
    ]
    outcome = project.run(agent(project, TOOL + FRAMEWORKS[name], [{"turns": turns}], checks=checks, repeats=2))
    assert outcome.code == 0, [(r.get("traceback"), r["checks"]) for r in outcome.records]


def test_pydantic_ai_structured_output_is_data_and_no_tool_call(project):
    code = """
        from pydantic import BaseModel
        from pydantic_ai import Agent
        from pydantic_ai.models.test import TestModel
        class City(BaseModel):
            name: str
        agent = Agent(TestModel(custom_output_args={"name": "Oslo"}), output_type=City)
        """
    checks = [{"equals": {"field": "name", "value": "Oslo"}}, {"tool_call_count": {"max": 0}}]
    assert project.run(agent(project, code, asking("a"), checks=checks), code=0).value("tokens.total") > 0


def test_a_live_agent_may_be_held_to_signals_alone(project):
    project.run(
        agent(project, "def agent(text): return text", asking("a"), slos={"latency_ms.max": {"max": "1m"}}), code=0
    )


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize("kind", ["live", "recorded"])
@pytest.mark.parametrize("checked", [True, False])
def test_every_sample_runs_once_when_the_only_slo_is_on_a_signal(project, size, kind, checked):
    project.write("agent.py", "def answer(text): return 'no'")
    own = {"must_mention": ["yes"]} if checked else {}
    project.write(
        "rows.jsonl", [{"id": str(n), "input": "q", "output": "no", "latency_ms": 1, **own} for n in range(size)]
    )
    target = {"python": "agent.py:answer"} if kind == "live" else "recorded"
    outcome = project.run(
        {"target": target, "samples": "rows.jsonl", "slos": {"latency_ms.p50": {"max": "1m"}}}, code=int(checked)
    )
    assert sorted(int(record["id"]) for record in outcome.records) == list(range(size))


def test_the_cache_minds_the_agents_own_modules_and_what_the_harness_shows(project):
    project.write("helper.py", "WORD = 'one'")
    project.write("mine.py", "from evalsuite import check\n@check\ndef fine(trial): return True")
    project.write(
        "agent.py",
        """
        import helper
        def blind(text): return helper.WORD
        def seeing(text, harness): return harness.sample.expected
        """,
    )

    def answer(function, expected):
        suite = {"plugins": ["mine.py"], "target": {"python": f"agent.py:{function}"}, "checks": ["fine"]}
        (record,) = project.run(suite | {"samples": [{"input": "q", "expected": expected}]}, "--cache", code=0).records
        return record["transcript"]["output"], "cached" in record

    assert [answer("seeing", expected) for expected in "aab"] == [("a", False), ("a", True), ("b", False)]
    assert answer("blind", "a") == ("one", False)
    project.write("mine.py", "from evalsuite import check\n@check\ndef fine(trial): return 0.9")
    assert answer("blind", "b") == ("one", True)
    project.write("helper.py", "WORD = 'two'")
    assert answer("blind", "b") == ("two", False)
    project.write("helper.py", "from mine import WORD")
    for word in ("three", "four"):
        project.write("mine.py", f"from evalsuite import check\nWORD = '{word}'\n@check\ndef fine(trial): return 1")
        assert answer("blind", "b") == (word, False)


def test_resume_knows_the_code_that_ran_and_not_the_code_as_it_is_now(project):
    code = "def agent(text):\n    open(__file__, 'a').write('# edited')\n    raise ValueError\n"
    project.run(agent(project, code, asking("a"), checks=["non_empty"]), code=3)
    assert "agent.py" in project.run(None, "--resume", "out1", code=2).err
