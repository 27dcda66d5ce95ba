"""Lists of spans, Langfuse, LangSmith and log records."""

import json

import pytest
from conftest import DATA, needs_data

START = 1_780_000_000 * 10**9


def span(number, attributes, parent=1, **more):
    ids = {
        "trace_id": "ab" * 16,
        "span_id": f"{number:016x}",
        "parent_span_id": f"{parent:016x}" if number > 1 else None,
    }
    times = {"start_time": START + number, "end_time": START + (number + 1 if number > 1 else 10**9)}
    return {**ids, **times, "name": "step", "attributes": attributes, **more}


AGENT = span(1, {"openinference.span.kind": "AGENT", "input.value": "q", "output.value": "a"})


def read(project, export, check="non_empty", **sample):
    project.write("trace.json", json.dumps(export))
    source = {"file": "trace.json", "fields": sample}
    (record,) = project.run({"target": "recorded", "samples": [source], "checks": [check]}).records
    return record


def essentials(record):
    transcript = record["transcript"]
    calls = transcript.get("tool_calls")
    return (
        record.get("input"),
        transcript["output"],
        calls and [(c["name"], c["arguments"], c["result"]) for c in calls],
    )


@needs_data
@pytest.mark.parametrize(
    ("name", "tools", "said", "sent"),
    [
        ("any-agent-openai", "get_current_time write_file", "Write the year to a file", 1020),
        ("any-agent-smolagents", "get_current_time write_file final_answer", "Write the year to a file", None),
        ("strands-pydantic-ai", "get_weather", "Pretty typical Seattle weather", 1251),
        ("strands-claude-adot", "Agent Agent Bash Bash", "473.15 kilometers", None),
        ("langfuse-3", "searchLangfuseDocs", "A dataset is a collection of dataset items", None),
    ],
)
def test_published_exports(project, name, tools, said, sent):
    record = read(project, json.loads((DATA / f"traces/{name}.json").read_bytes()), {"must_mention": said})
    calls = record["transcript"]["tool_calls"]
    assert (record["status"], [call["name"] for call in calls], type(record["input"])) == ("pass", tools.split(), str)
    assert all(call["arguments"] and "lacks_arguments" not in call for call in calls)
    assert sent in (None, record["transcript"]["input_tokens"])


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ({"input_str": "{'city': 'Oslo'}", "tags": [], "inputs": {"city": "Oslo"}}, "pass"),
        ({"input_str": "{'city': 'Oslo'}", "tags": []}, "pass"),
        ({"args": [], "kwargs": {"city": "Oslo"}, "sanitize_inputs_outputs": True}, "pass"),
        ({"args": ["Oslo"], "kwargs": {}}, "pass"),
        ("Oslo", "pass"),
        ("Bergen", "fail"),
        ({"city": "Oslo", "token": "[REDACTED]"}, "pass"),
        ({"city": "Bergen", "token": "[REDACTED]"}, "fail"),
        ({"city": "[REDACTED]"}, "error"),
        ("__REDACTED__", "error"),
        ('{"city": "Os', "error"),
        (None, "error"),
    ],
)
def test_arguments_are_unwrapped_and_unknown_ones_are_no_failure(project, written, status):
    value = written if written is None or isinstance(written, str) else json.dumps(written)
    tool = span(2, {"openinference.span.kind": "TOOL", "tool.name": "weather", "input.value": value})
    wanted = "{{ [{'name': 'weather', 'arguments': {'city': 'Oslo'}}] if id else [] }}"
    assert read(project, [AGENT, tool], "tool_call_args_match", expected_tool_calls=wanted)["status"] == status


def test_a_formula_cannot_pass_on_arguments_that_were_not_recorded(project):
    tool = span(2, {"openinference.span.kind": "TOOL", "tool.name": "refund"})
    check = {"formula": "{{ tool_calls[0].arguments.amount | default(0) < 500 }}"}
    assert read(project, [AGENT, tool], check)["status"] == "error"
    assert read(project, [AGENT, tool], {"must_call": "refund"})["status"] == "pass"


def test_a_retriever_fills_the_context(project):
    documents = {f"retrieval.documents.{n}.document.content": f"d{n}" for n in (10, 2)}
    export = {"spans": [AGENT, span(2, {"openinference.span.kind": "RETRIEVER", **documents})]}
    assert read(project, export)["transcript"]["context"] == ["d2", "d10"]


def test_messages_in_log_records(project):
    def log(number, name, body):
        def value(item):
            if isinstance(item, dict):
                return {"kvlistValue": {"values": [{"key": k, "value": value(v)} for k, v in item.items()]}}
            return (
                {"arrayValue": {"values": list(map(value, item))}} if isinstance(item, list) else {"stringValue": item}
            )

        return {"traceId": "ab" * 16, "spanId": f"{number:016x}", "eventName": name, "body": value(body)}

    call = {"id": "1", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
    records = [
        log(2, "gen_ai.user.message", {"content": "q"}),
        log(2, "gen_ai.choice", {"message": {"tool_calls": [call]}}),
        log(6, "gen_ai.choice", {"message": {"content": "<think>hm</think>sunny"}}),
    ]
    chat, tool = (
        {"gen_ai.operation.name": "chat"},
        {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weather"},
    )
    export = [{"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}, span(2, chat), span(4, tool), span(6, chat)]
    record = read(project, export)
    assert (*essentials(record), record["transcript"]["thinking"]) == (
        "q",
        "sunny",
        [("weather", {"city": "Oslo"}, None)],
        "hm",
    )


def langsmith_runs():
    """As LangChain's own tracer records them, with nothing sent anywhere."""
    from langchain_core.documents import Document
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import RunnableLambda
    from langchain_core.tools import tool
    from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

    class Manual(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document("Oslo is in Norway.")]

    @tool
    def weather(city: str):
        """The weather."""
        return "sunny"

    call = {"name": "weather", "args": {"city": "Oslo"}, "id": "1"}
    model = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("It is sunny.")]))

    def agent(state):
        Manual().invoke("Oslo")
        asked = model.invoke(state["messages"])
        return {"messages": [*state["messages"], asked, weather.invoke(asked.tool_calls[0]), model.invoke("more")]}

    RunnableLambda(agent).invoke(
        {"messages": [("user", "q")]}, {"callbacks": [collector := RunCollectorCallbackHandler()]}
    )

    def as_json(run):
        kept = {
            key: getattr(run, key)
            for key in (
                "id",
                "trace_id",
                "parent_run_id",
                "name",
                "run_type",
                "inputs",
                "outputs",
                "start_time",
                "end_time",
            )
        }
        plain = json.dumps(
            kept, default=lambda value: value.model_dump() if hasattr(value, "model_dump") else str(value)
        )
        return json.loads(plain) | {"child_runs": list(map(as_json, run.child_runs))}

    return as_json(collector.traced_runs[0])


def test_langsmith_runs_nested_listed_or_alone(project):
    root = langsmith_runs()
    alone = root | {"child_runs": None}
    for export in (root, [*root["child_runs"], alone], alone):
        record = read(project, export)
        assert essentials(record) == ("q", "It is sunny.", [("weather", {"city": "Oslo"}, "sunny")])
        assert record["transcript"].get("context") == (None if export is alone else ["Oslo is in Norway."])
    bare = alone | {"outputs": {"output": "It is sunny."}}
    assert read(project, bare, {"must_not_call": "refund"})["status"] == "error"


def test_a_row_that_the_suite_maps_itself_stays_a_row(project):
    run = {"id": "r", "run_type": "chain", "inputs": {}, "outputs": {"a": "mine"}, "start_time": "2026-03-01T09:30:00"}
    assert read(project, run, output="outputs.a")["transcript"]["output"] == "mine"
    assert read(project, {"output": "mine", "spans": [AGENT]})["transcript"]["output"] == "mine"


@pytest.mark.parametrize(
    "extra",
    [
        {"traces": []},
        {"traceId": "t", "type": "GENERATION", "startTime": "2026-03-01T09:30:00Z"},
        {"trace_id": "ab", "span_id": "cd", "name": "n", "start_time": 1},
    ],
)
def test_rows_that_only_resemble_traces_stay_rows(project, extra):
    project.write(
        "rows.jsonl",
        [{"id": name, "input": "q", "output": text} | extra for name, text in zip("ab", ("x", ""), strict=True)],
    )
    assert project.run({"target": "recorded", "samples": "rows.jsonl", "checks": ["non_empty"]}).statuses == {
        "a": "pass",
        "b": "fail",
    }


def test_a_run_that_never_ended_is_no_success(project):
    run = {
        "id": "r",
        "run_type": "chain",
        "inputs": {},
        "outputs": {"generation": "so far"},
        "start_time": "2026-03-01T09:30:00",
    }
    assert [read(project, run)["transcript"][key] for key in ("status", "output")] == ["error", "so far"]
