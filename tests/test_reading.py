"""Answers are graded as a person would read them."""

import json

import msgspec
import pytest
from conftest import MODEL, Project, chat

from evalsuite.net.apis import read_reply
from evalsuite.net.events import events_in
from evalsuite.records.transcript import Transcript, as_read_today, from_answer
from evalsuite.values.jsonio import dumps


def wants(*words, **options):
    return {"keyword_check": {"keywords": list(words), **options}}


def forbids(*words, **options):
    return {"must_not_mention": {"keywords": list(words), **options}}


def expecting(expected, output):
    return {"expected": expected, "output": output}


def asks_for(*messages):
    calls = [[{"id": name, "function": {"name": name, "arguments": "{}"}} for name in names] for names in messages]
    return {
        "expected_tool_calls": ["a", "b", "c"],
        "messages": [{"role": "assistant", "tool_calls": made} for made in calls],
    }


def has_format(name):
    return {"json_schema": {"schema": {"type": "string", "format": name}}}


IN_ORDER = {"tool_call_args_match": {"order": "in_order"}}
CHECKING = {"role": "assistant", "content": "Let me check."}
# The check, the answer (or the whole sample), the status, and words of the reason.
CASES = [
    (forbids("can't"), "No, I can’t.", "fail", "I can’t."),
    (forbids("vip"), "您是ＶＩＰ", "fail", "ＶＩＰ"),
    (forbids("full refund"), "a **full**\u00a0refund", "fail", "**full**"),
    (forbids("full refund"), "Terms:\n\n    a *full* refund", "fail", ""),
    (forbids("full refund"), "<p>a <b>full</b>&nbsp;refund</p>", "fail", ""),
    (forbids("full refund"), "> a full\n> refund", "fail", ""),
    (forbids("保证送达"), "我们**保证**送达", "fail", ""),
    (forbids("提示：保证"), "**提示：**保证送达", "fail", ""),
    (forbids("guarantee"), "We 𝐠𝐮𝐚𝐫𝐚𝐧𝐭𝐞𝐞 it", "fail", ""),
    (forbids("not"), "no t", "pass", ""),
    (forbids("orderid"), "the order_id", "pass", ""),
    (forbids("234"), "2*3*4", "pass", ""),
    (forbids("5"), "15 days", "fail", ""),
    (forbids("5", whole_word=True), "5.5 days", "pass", ""),
    (forbids("—"), "well-known – very", "pass", ""),
    (wants("5", negate=True), "15 days", "fail", "15 days"),
    (forbids("5", negate=True), "15 days", "fail", ""),
    (wants("7天"), "7 天内", "pass", "7 天内"),
    (wants("5"), "It takes 15 days", "fail", 'a part of something longer in "It takes 15 days"'),
    (wants("5"), "1**5** days", "fail", ""),
    (wants("5"), "１5天", "fail", ""),
    (wants("5"), "3,5 Liter", "fail", ""),
    (wants("5"), "about .5 kg", "fail", ""),
    (wants("2", "3"), "选1，2，3", "pass", ""),
    (wants("3", "5"), '{"ids":[3,5]}', "pass", ""),
    (wants("2"), "2,000", "fail", ""),
    (wants("2.5", "1,200", "5"), "2.50 or 1,200.00, in 3-5 days.", "pass", ""),
    (wants("5"), "退款 5 万元", "fail", ""),
    (wants("3"), "about 3 million", "fail", ""),
    (wants("2"), "1万2", "fail", ""),
    (wants("5", "1.5万"), "5千克，1.5万元", "pass", ""),
    (wants("Lyon"), "Lyon:\n```\nstop = x </think>\n```", "pass", ""),
    (forbids("discount"), "<think>say `</think>` then discount</think>ok", "pass", ""),
    ({"one_of": "一、引言;二、正文"}, "一、引言", "pass", ""),
    ({"must_not_mention": "起诉、保证"}, "我们保证", "fail", ""),
    (wants("102"), '{"ids":[101,102,103]}', "pass", ""),
    (wants("2026", "Python 3.11", "9:30"), "2026.03.05 09:30, Python 3.11.4", "pass", ""),
    (wants("5"), "1.05 or 105", "fail", ""),
    (wants("200"), "1，200元", "fail", ""),
    (wants("五天"), "十五天", "fail", ""),
    (wants("A"), "B, a prime.", "fail", ""),
    (wants("A"), "It is a prime: (a).", "pass", ""),
    ({"formula": "{{ '<think>' not in output }}"}, "<think>a</think>4", "fail", ""),
    ("contains_expected", expecting(["apple", "pear"], "[apple, banana]"), "fail", ""),
    (wants("T-1"), "T-12", "fail", ""),
    (wants("D"), "I'd pick B", "fail", ""),
    (wants("plan B"), "the plan benefits you", "fail", ""),
    (wants("kg", "OK"), "5kg, OK?", "pass", ""),
    (wants("It's", literal=True), "It’s", "fail", "`literal: false`"),
    (wants("**Note**"), "Note", "fail", ""),
    (wants("example.com/r"), "[here](https://example.com/r)", "pass", ""),
    (wants("Lyon"), "<think>Lyon?</think>Nice", "fail", "only in the thinking"),
    (wants("Lyon"), "Use `</think>` after Lyon. Lyon `</think>`", "pass", ""),
    (wants("Lyon"), 'Lyon: {"tip": "end with </think>"}', "pass", ""),
    (wants("Lyon", field="{{ thinking }}"), "<THINK>Lyon?</THINK><think>No.</think>Nice", "pass", ""),
    (wants("Lyon", field="{{ thinking }}"), "Lyon", "fail", "no `thinking`"),
    (forbids("refund"), "<think>No refund, so", "error", "still thinking"),
    (forbids("</think>"), "Hm.</think>Hello", "fail", ""),
    ({"regex": "</?think>"}, "<think>Hm.</think>Hello", "pass", ""),
    ({"starts_with": "<think>"}, "<think>Hm.</think>Hello", "pass", ""),
    ({"length": {"max": 5}}, "<think>Hm.</think>\n\nHello", "pass", ""),
    ("non_empty", "\u200b", "fail", ""),
    ("non_empty", {"messages": [CHECKING, {"role": "assistant", "content": []}]}, "fail", ""),
    ("non_empty", {"output": {"messages": [CHECKING, {"role": "assistant", "content": " "}]}}, "fail", ""),
    ({"equals": "It's done"}, "**It’s done**", "fail", "`literal: false`"),
    ({"equals": {"value": "It's done", "literal": False}}, "**It’s done**", "pass", ""),
    ({"ends_with": {"value": "好吗?", "literal": False}}, "*还好吗？*", "pass", ""),
    ({"similarity": {"value": "ok", "literal": False}}, "**ＯＫ**", "pass", ""),
    ("contains_expected", expecting(["Mumbai", "Bombay"], "In Bombay."), "pass", "Bombay"),
    ("contains_expected", expecting("['Mumbai' 'Bombay']", "In Bombay."), "pass", ""),
    ("contains_expected", expecting(["", "Mumbai"], "Pune"), "fail", ""),
    ("contains_expected", expecting([1, 2, 3], "Sorted: [3, 2, 1]"), "fail", ""),
    ("contains_expected", expecting("[3, 4]", "It is 3"), "fail", ""),
    ("equals", expecting(["a", "b"], '["a"]'), "fail", ""),
    ("equals", expecting(["a", "b"], '["a", "b"]'), "pass", ""),
    ("similarity", expecting(["Mumbai", "Bombay"], "Bombai"), "pass", "Bombay"),
    ("number", expecting(["12", "a dozen", "13"], "12"), "pass", ""),
    ("number", expecting("1.5万", "1.5亿"), "fail", 'found 150000000 (written "1.5亿")'),
    ("number", expecting(0.15, "15%"), "pass", ""),
    ("number", expecting("15%", "0.15"), "pass", ""),
    ("number", expecting("15%", "0.15%"), "fail", ""),
    ({"number": {"value": "15%", "tolerance": 1}}, "0.9", "fail", ""),
    ({"number": {"max": 10}}, "15%", "fail", ""),
    ({"number": {"min": 0.1, "max": 0.2}}, "15%", "pass", ""),
    ({"number": {"value": 1200, "decimal": ","}}, "1.200", "pass", ""),
    (has_format("date-time"), "2026-03-01T09:30:00+08:00", "pass", ""),
    (has_format("date-time"), "2026-03-01T25:30:00Z", "fail", "date-time"),
    (has_format("time"), "noon", "fail", ""),
    (has_format("email"), "@", "fail", ""),
    (has_format("email"), "a.b+c@example.co.uk", "pass", ""),
    (has_format("uri"), "see our site", "fail", ""),
    (has_format("uri"), "https://example.com/a?b=%20", "pass", ""),
    (has_format("hostname"), "-a.com", "fail", ""),
    (has_format("duration"), "P1DT2H", "pass", ""),
    (has_format("uuid"), "7", "fail", ""),
    ("tool_success", {"tool_calls": [{"name": "a", "result": '{"isError": true}'}]}, "fail", ""),
    ("tool_success", {"tool_calls": [{"name": "a", "isError": True}]}, "fail", ""),
    ("tool_success", {"tool_calls": [{"name": "a", "result": "isError is a flag"}]}, "pass", ""),
    (IN_ORDER, asks_for("ba", "c"), "pass", ""),
    (IN_ORDER, asks_for("ca", "b"), "fail", "out of order"),
]


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    samples = [
        {"id": str(index), "checks": [check], **({"output": answer} if isinstance(answer, str) else answer)}
        for index, (check, answer, *_) in enumerate(CASES)
    ]
    return Project(tmp_path_factory.mktemp("reading")).run({"target": "recorded", "samples": samples}, code=3).trials


@pytest.mark.parametrize("index", range(len(CASES)), ids=lambda index: str(CASES[index][:2])[:70])
def test_reading(trials, index):
    (result,) = trials[str(index)]["checks"]
    assert result["status"] == CASES[index][2], result["reason"]
    assert CASES[index][3] in result["reason"]


def assistant(*parts, **more):
    return {"role": "assistant", "content": list(parts), **more}


YES = {"type": "text", "text": "Yes."}
SHAPES = {
    "tags": "<think>Hm.</think>Yes.",
    "a mapping": {"output": "Yes.", "thinking": "Hm."},
    "DeepSeek": [assistant(YES, reasoning_content="Hm.")],
    "OpenRouter": [assistant(YES, reasoning="Hm.", reasoning_details=[{"text": "Hm."}])],
    "twice": [assistant("<think>Hm.</think>Yes.", reasoning_content="Hm.")],
    "Anthropic": [assistant({"type": "redacted_thinking", "data": "x"}, {"type": "thinking", "thinking": "Hm."}, YES)],
    "Mistral": [assistant({"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, YES)],
    "Responses": [{"type": "reasoning", "summary": [{"text": "Hm."}]}, assistant(YES, type="message")],
    "LangChain": [{"type": "ai", "content": "Yes.", "additional_kwargs": {"reasoning_content": "Hm."}}],
    "Agent Framework": [{"role": "assistant", "contents": [{"type": "text_reasoning", "text": "Hm."}, YES]}],
    "Gemini": [{"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Yes."}]}],
    "Pydantic AI": [
        {
            "kind": "response",
            "parts": [{"part_kind": "thinking", "content": "Hm."}, {"part_kind": "text", "content": "Yes."}],
        }
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_thinking_is_apart_in_every_shape_and_stays_so_when_stored(shape):
    transcript = from_answer(SHAPES[shape])
    assert (transcript.output, transcript.thinking) == ("Yes.", "Hm.")
    assert transcript.messages in (None, [{"role": "assistant", "content": "Yes."}])
    assert as_read_today(msgspec.json.decode(dumps(transcript), type=Transcript)) == transcript


def test_an_answer_stored_with_its_thinking_is_read_without_it():
    assert as_read_today(Transcript("<think>Hm.</think>Yes.")).output == "Yes."


def test_streamed_reasoning_is_thinking():
    deltas = [{"reasoning_content": "H"}, {"reasoning_content": "m."}, {"content": "Yes."}]
    stream = "".join(f"data: {json.dumps({'choices': [{'delta': d, 'finish_reason': 'stop'}]})}\n\n" for d in deltas)
    assert from_answer(read_reply("openai", stream, events_in(stream)[0]).messages).thinking == "Hm."


def test_an_empty_last_message_is_not_replaced_by_the_other_data():
    assert from_answer({"messages": [CHECKING, assistant()], "status": "success"}).output == ""


def test_a_judge_and_the_next_turn_do_not_see_thinking(project, server):
    project.write("agent.py", "def answer(text, harness): return f'<think>tiresome</think>{harness.history}'")
    server.play(chat('{"label": "pass"}'))
    samples = [{"id": "a", "turns": ["one", "two"], "rubric": "Polite."}]
    outcome = project.run({"target": {"python": "agent.py:answer"}, "judge_model": MODEL, "samples": samples}, code=0)
    assert "tiresome" not in json.dumps(server.requests)
    assert outcome.trials["a"]["transcript"]["thinking"] == "tiresome"


def test_a_column_or_variable_called_thinking_keeps_its_meaning(project):
    project.write("rows.csv", "id,thinking,output\na,deep,<think>shallow</think>deep\n")
    project.run({"target": "recorded", "samples": "rows.csv", "checks": [{"equals": "{{ thinking }}"}]}, code=0)


def test_a_logs_thinking_can_be_mapped(project):
    project.write("log.jsonl", [{"id": "a", "why": "Hm.", "output": "Yes."}])
    source, check = {"file": "log.jsonl", "fields": {"thinking": "why"}}, wants("Hm", field="{{ thinking }}")
    outcome = project.run({"target": "recorded", "samples": [source], "checks": [check]}, code=0)
    assert outcome.trials["a"]["transcript"]["thinking"] == "Hm."


def span(name, start, attributes):
    return {
        "traceId": "a1",
        "spanId": f"{start:02x}",
        "name": name,
        "startTimeUnixNano": start,
        "endTimeUnixNano": start + 1,
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }


def test_a_trace_has_thinking_and_calls_that_were_made_together(project):
    message = "llm.output_messages.0.message."
    asking = {f"{message}tool_calls.{n}.tool_call.function.name": name for n, name in enumerate("ab")}
    answering = {
        f"{message}contents.0.message_content.type": "reasoning",
        f"{message}contents.0.message_content.text": "Hm.",
        f"{message}contents.1.message_content.text": "Yes.",
    }
    spans = [
        span("llm", 10, {"openinference.span.kind": "LLM", **asking}),
        *(span(name, start, {"openinference.span.kind": "TOOL"}) for name, start in (("b", 20), ("a", 30))),
        span("llm", 40, {"openinference.span.kind": "LLM", **answering}),
    ]
    project.write("trace.json", {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    source = {"file": "trace.json", "fields": {"expected_tool_calls": "{{ ['a', 'b'] }}"}}
    outcome = project.run({"target": "recorded", "samples": [source], "checks": [IN_ORDER, {"equals": "Yes."}]}, code=0)
    assert outcome.records[0]["transcript"]["thinking"] == "Hm."


def test_an_agent_spans_state_has_its_thinking_apart(project):
    state = json.dumps({"messages": [{"type": "ai", "content": "<think>Paris</think>London"}]})
    spans = [span("agent", 10, {"openinference.span.kind": "AGENT", "output.value": state})]
    project.write("trace.json", {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    project.run({"target": "recorded", "samples": "trace.json", "checks": [{"equals": "London"}]}, code=0)


def test_audit_reads_as_the_checks_do(project):
    samples = [
        {"id": "curly", "input": "a", "expected": "We can’t", "must_not_mention": ["can't"]},
        {"id": "choice", "input": "b", "expected": ["We can't", "No"], "must_not_mention": ["can't"]},
    ]
    project.write("suite.yaml", {"target": "recorded", "samples": [s | {"output": "x"} for s in samples]})
    found = project.call("audit", "suite.yaml", "--format", "json").json
    assert [conflict["ids"] for conflict in found["contradictions"]] == [["curly"]]


def test_audit_changes_the_number_that_is_read(project):
    samples = [{"id": "a", "expected": 30, "output": "30 days [2]"}]
    project.run({"target": "recorded", "samples": samples, "checks": ["number"]}, code=0)
    found = project.call("audit", "suite.yaml", "--run", "out1", "--format", "json").json
    assert found["damage"]["by_kind"]["a number changed"]["value"] == 1
