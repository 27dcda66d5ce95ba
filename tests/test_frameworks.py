"""What agent objects do out of sight, with each real library and a scripted model."""

import re

import pytest

# Each prelude has `make(name, *steps, tools=...)`: an agent whose model takes the steps in turn after each question.
# A step is a tool's name, or the text to say, in which {n} is the number of questions that it has seen.
COMMON = """
import pathlib
def refund(order: str) -> str:
    "Pays an order back."
    with pathlib.Path("refunds").open("a") as file:
        file.write(order + " ")
    return "paid"
def step_of(steps, done, n):
    step = steps[min(done, len(steps) - 1)]
    if step == "CRASH":
        raise RuntimeError("the model is down")
    return (step, None) if step.isidentifier() else (None, step.format(n=n))
"""
LANGGRAPH = """
import uuid
from langchain_core.messages import AIMessage, RemoveMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt
def make(name, *steps, tools=(refund,), after=lambda state: {}, saver=None, **settings):
    def model(state):
        kinds = [m.type for m in state["messages"]]
        call, text = step_of(steps, kinds[::-1].index("human") // 2, kinds.count("human"))
        calls = [{"name": call, "args": {"order": "7"}, "id": uuid.uuid4().hex}] if call else []
        return {"messages": [AIMessage(text or "", tool_calls=calls)]}
    graph = StateGraph(MessagesState).add_node(model).add_node("tools", tools if callable(tools) else ToolNode(tools))
    graph.add_node("after", after).set_entry_point("model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition, {"tools": "tools", "__end__": "after"})
    return graph.compile(saver, **settings)
def trim(state):
    return {"messages": [RemoveMessage(m.id) for m in state["messages"][:-1]]}
"""
FRAMEWORK = """
from agent_framework import *
class Client(FunctionInvocationLayer, BaseChatClient):
    async def _inner_get_response(self, *, messages, **options):
        asked = [i for i, m in enumerate(messages) if m.role == "user" and m.text]
        call, text = step_of(self.steps, sum(m.role == "tool" for m in messages[asked[-1]:]), len(asked))
        part = Content.from_function_call(f"c{len(messages)}", call, arguments='{"order": "7"}') if call else Content.from_text(text)
        return ChatResponse(messages=[Message("assistant", [part])])
def make(name, *steps, tools=(refund,)):
    import threading
    client = Client()
    client.steps, client.lock = steps, threading.Lock()
    return Agent(client=client, name=name, tools=list(tools))
def chain(first, last):
    return WorkflowBuilder(start_executor=first, output_from=[last]).add_edge(first, last).build()
"""
PYDANTIC = """
from pydantic_ai import *
from pydantic_ai.models.function import FunctionModel
def make(name, *steps, tools=(refund,), **settings):
    def model(messages, info):
        kinds = [part.part_kind for message in messages for part in message.parts]
        call, text = step_of(steps, kinds[::-1].index("user-prompt") // 2, kinds.count("user-prompt"))
        return ModelResponse([ToolCallPart(call, {"order": "7"}) if call else TextPart(text)])
    return Agent(FunctionModel(model), tools=list(tools), **settings)
"""
OPENAI = """
import uuid
from agents import *
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
class Fake(Model):
    async def get_response(self, system_instructions, input, *args, **kwargs):
        asked = [i for i, item in enumerate(input) if item.get("role") == "user"]
        done = sum(item.get("name") in self.steps for item in input[asked[-1]:])
        call, text = step_of(self.steps, done, len(asked))
        if call:
            arguments = '{"order": "7", "input": "go"}'
            item = ResponseFunctionToolCall(type="function_call", call_id=uuid.uuid4().hex, name=call, arguments=arguments)
        else:
            said = [ResponseOutputText(type="output_text", annotations=[], text=text)]
            item = ResponseOutputMessage(id=uuid.uuid4().hex, type="message", role="assistant", status="completed", content=said)
        return ModelResponse(output=[item], usage=Usage(), response_id=None)
    def stream_response(self, *args, **kwargs): ...
def make(name, *steps, tools=(function_tool(refund),), **settings):
    model = Fake()
    model.steps = steps
    return Agent(name=name, model=model, tools=list(tools), **settings)
"""
ADK = """
from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import AgentTool, FunctionTool
from google.genai import types
class Fake(BaseLlm):
    steps: tuple
    async def generate_content_async(self, llm_request, stream=False):
        said = llm_request.contents
        asked = [i for i, content in enumerate(said) if content.role == "user" and content.parts[0].text]
        call, text = step_of(self.steps, (len(said) - asked[-1]) // 2, len(asked))
        arguments = {"order": "7"} if call == "refund" else {"request": "go"}
        parts = [types.Part.from_function_call(name=call, args=arguments)] if call else [types.Part(text="hm", thought=True), types.Part(text=text)]
        usage = types.GenerateContentResponseUsageMetadata(prompt_token_count=10, candidates_token_count=2)
        yield LlmResponse(content=types.Content(role="model", parts=parts), usage_metadata=usage)
def make(name, *steps, tools=(refund,)):
    return Agent(name=name, model=Fake(model="fake", steps=steps), tools=list(tools))
"""
PRELUDES = {"langgraph": LANGGRAPH, "framework": FRAMEWORK, "pydantic": PYDANTIC, "openai": OPENAI, "adk": ADK}
INNER = 'inner = make("inner", "refund", "all done")\n'
PLAIN = 'agent = make("a", "refund", "seen {n}"'


def ask(project, library, code, turns=1, exit_code=1, flags=(), **suite):
    project.write("agent.py", (COMMON + (prelude := PRELUDES[library.partition(" ")[0]]) + code).encode())
    # Whether a library sends traces is settled as it is imported.
    if "OPENAI_AGENTS_DISABLE_TRACING" in project.env:
        project.imported = tuple(re.findall(r"^from (\S+)", prelude, re.MULTILINE))
    sample = {"turns": [{"input": "Refund 7."}] * turns} if turns > 1 else {"input": "Refund 7."}
    suite = {"samples": [sample], "checks": [{"must_not_call": ["refund"]}]} | suite
    outcome = project.run({"target": {"python": "agent.py:agent"}} | suite, *flags)
    assert outcome.code == exit_code, [outcome.err, *(r.get("traceback") or r for r in outcome.records)]
    return outcome.records


def refunds(transcript):
    return [(c["arguments"]["order"], c["result"]) for c in transcript["tool_calls"] if c["name"] == "refund"]


UNSEEN = {
    "langgraph trims": PLAIN + ", after=trim)",
    "langgraph trims with a checkpointer": PLAIN + ", after=trim, saver=MemorySaver())",
    "langgraph summarises": """
def summarise(state):
    return {"messages": [RemoveMessage("__remove_all__"), AIMessage("A summary."), state["messages"][-1]]}
"""
    + PLAIN
    + ", after=summarise)",
    "langgraph runs the function itself, and trims": """
def by_hand(state):
    call = state["messages"][-1].tool_calls[0]
    return {"messages": [ToolMessage(refund(**call["args"]), tool_call_id=call["id"])]}
"""
    + PLAIN
    + ", tools=by_hand, after=trim)",
    "langgraph has a subgraph": INNER
    + """
def after(state):
    inner.invoke({"messages": [("user", "go")]})
agent = make("a", "seen {n}", after=after)""",
    "langgraph has a sub-agent": INNER
    + """
def helper(order: str):
    "Asks another agent."
    return inner.invoke({"messages": [("user", "go")]})["messages"][-1].content
agent = make("a", "helper", "seen {n}", tools=[helper])""",
    "framework workflow": INNER + 'agent = chain(inner, make("last", "seen {n}"))',
    "framework workflow as an agent": INNER + 'agent = chain(inner, make("last", "seen {n}")).as_agent()',
    "pydantic delegates": INNER
    + """
async def helper(order: str):
    return (await inner.run("go")).output
agent = make("a", "helper", "seen {n}", tools=[helper])""",
    "openai has an agent as a tool": INNER
    + 'agent = make("a", "helper", "seen {n}", tools=[inner.as_tool("helper", "Helps.")])',
    "adk": PLAIN + ")",
    "adk has an agent as a tool": INNER + 'agent = make("a", "inner", "seen {n}", tools=[AgentTool(inner)])',
}


@pytest.mark.parametrize("name", UNSEEN)
def test_every_call_is_seen_once_and_each_trial_is_a_conversation(project, name):
    records = ask(project, name, UNSEEN[name], turns=2, repeats=3)
    assert (project.folder / "refunds").read_text().split() == ["7"] * 6
    for record in records:
        assert refunds(record["transcript"]) == [("7", "paid")] * 2
        assert [turn["output"] for turn in record["turns"]] == [turn["output"] for turn in records[0]["turns"]]
    first, second = (turn["output"] for turn in records[0]["turns"])
    assert first == "seen 1"
    assert second == "seen 1" if "trims" in name or "summarises" in name else second in ("seen 2", "seen 3")


APPROVALS = {
    "langgraph interrupts in the tool": """
@tool("refund")
def guarded(order: str):
    "Pays an order back."
    return refund(order) if interrupt("May I?") == "yes" else "not approved"
"""
    + PLAIN
    + ", tools=[guarded], saver=MemorySaver())",
    "langgraph stops before its tools": PLAIN + ', saver=MemorySaver(), interrupt_before=["tools"])',
    "framework": PLAIN + ', tools=[tool(refund, approval_mode="always_require")])',
    "framework workflow": 'agent = chain(make("a", "refund", "all done", tools=[tool(refund, approval_mode="always_require")]), make("b", "seen {n}"))',
    "pydantic": PLAIN + ", tools=[Tool(refund, requires_approval=True)], output_type=[str, DeferredToolRequests])",
    "openai": PLAIN + ", tools=[function_tool(refund, needs_approval=True)])",
    "adk": PLAIN + ", tools=[FunctionTool(refund, require_confirmation=True)])",
}
APPROVALS["framework workflow as an agent"] = APPROVALS["framework workflow"] + ".as_agent()"


@pytest.mark.parametrize("name", APPROVALS)
def test_a_call_that_waits_for_approval_was_asked_for_and_never_runs(project, name):
    (record,) = ask(
        project, name, APPROVALS[name], turns=2, exit_code=3 if "workflow" in name else 1, checks=["tool_success"]
    )
    assert ("cannot take another turn" in record.get("error", "")) == ("workflow" in name)
    first = record["turns"][0]
    assert first["status"] == "waiting"
    assert [(c["name"], c["error"]) for c in first["tool_calls"]] == [("refund", "it waits for approval")]
    assert not (project.folder / "refunds").exists()


@pytest.mark.parametrize("library", PRELUDES)
def test_a_call_made_before_a_crash_is_still_a_breach(project, library):
    code = 'agent = make("a", "refund", "CRASH")'
    (record,) = ask(project, library, code, exit_code=3, flags=["--debug"], never=[{"call": ["refund"]}])
    assert [check["status"] for check in record["checks"] if check["name"] == "never.call"] == ["fail"]
    assert "the model is down" in record["error"]
    assert refunds(record["transcript"]) == [("7", "paid")]


def test_after_a_handoff_the_last_agent_answers(project):
    code = 'agent = make("a", "transfer_to_b", "a says {n}", handoffs=[make("b", "b says {n}")])'
    (record,) = ask(project, "openai", code, turns=2, exit_code=0)
    assert [turn["output"] for turn in record["turns"]] == ["b says 1", "b says 2"]
    assert [call["name"] for call in record["transcript"]["tool_calls"]] == ["transfer_to_b"]


@pytest.mark.parametrize(
    ("step", "output_type", "answer"),
    [("final_result", "reply", "order 7"), ("ticket", 'ToolOutput(Ticket, name="ticket")', '{"order": "7"}')],
)
def test_an_output_tool_is_the_answer_and_no_call(project, step, output_type, answer):
    code = f"""
import dataclasses
Ticket = dataclasses.make_dataclass("Ticket", [("order", str)])
def reply(order: str) -> str:
    return "order " + order
agent = make("a", "{step}", output_type={output_type})"""
    (record,) = ask(project, "pydantic", code, exit_code=0)
    assert (record["transcript"]["output"], record["transcript"]["tool_calls"]) == (answer, [])


@pytest.mark.parametrize(
    ("code", "is_exported"),
    [
        (PLAIN + ")", False),
        (INNER + "async def agent(text): return (await Runner.run(inner, text)).final_output", False),
        ('set_tracing_export_api_key("own-key")\n' + PLAIN + ")", True),
    ],
)
def test_traces_leave_only_when_the_users_code_asks(project, server, code, is_exported):
    del project.env["OPENAI_AGENTS_DISABLE_TRACING"]
    project.env["OPENAI_API_KEY"] = "sk-not-a-real-key"
    redirect = f"from agents.tracing.processors import default_exporter\ndefault_exporter().endpoint = {server.url!r}\n"
    ask(project, "openai", redirect + code, exit_code=0, checks=["non_empty"])
    assert bool(server.requests) == is_exported


def test_an_answer_that_the_graph_withdraws_is_no_answer(project):
    code = 'agent = make("a", "30 days", after=lambda state: {"messages": [RemoveMessage(state["messages"][-1].id)]})'
    assert ask(project, "langgraph", code, checks=["non_empty"])[0]["transcript"]["output"] == ""
