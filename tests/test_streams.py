"""Streams, sessions and cookies in `http`, and the one reader of events."""

import itertools
import json
import re

import pytest
import yaml
from conftest import sse
from hypothesis import given
from hypothesis import strategies as st

from evalsuite.net.events import EventReader

AWKWARD = (
    '\ufeff: hello\r\n\r\nevent:text\r\ndata:{"t":\r\ndata: "您好\u2028👋"}\r\n\r\nevent: ping\n\n'
    'data:  two spaces\r\rid: 3\ndata: {"a": 1}\ndata: {"a": 2}\n\nevent: done\ndata: "[DONE]"'
)
FRAMINGS = {
    AWKWARD: [("text", {"t": "您好\u2028👋"}), ("", " two spaces"), ("", {"a": 1}), ("", {"a": 2}), ("done", "[DONE]")],
    '{"t": "您"}\r\n\n{"t": "好"}{"t": "!"}': [("", {"t": "您"}), ("", {"t": "好"}), ("", {"t": "!"})],
    '{\n "t": "您好"\n}\n': [("", {"t": "您好"})],
    '0:"您"\nd:{"end": true}\n': [("0", "您"), ("d", {"end": True})],
    "Plain text,\ndata: and more": [],
}


def read(*chunks):
    reader = EventReader()
    return [event[:2] for event in (*(event for chunk in chunks for event in reader.feed(chunk)), *reader.close())]


@pytest.mark.parametrize("text", FRAMINGS)
def test_events_are_the_same_wherever_the_bytes_are_cut(text):
    sent = text.encode()
    assert read(*(bytes([byte]) for byte in sent)) == FRAMINGS[text]
    for cut in range(len(sent) + 1):
        assert read(sent[:cut], sent[cut:]) == FRAMINGS[text]


@given(st.lists(st.text(), min_size=1), st.sampled_from(["\n", "\r\n", "\r"]), st.lists(st.integers(0, 200)))
def test_any_texts_survive_any_cuts(texts, ending, cuts):
    sent = sse(*({"t": text} for text in texts)).replace(b"\n", ending.encode())
    chunks = (sent[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), None]))
    assert read(*chunks) == [("", {"t": text}) for text in texts]


STREAM = {"text": "t", "when": {"type": "answer"}, "done": {"type": "end"}}
END = {"type": "end"}


def said(text):
    return {"type": "answer", "t": text}


def ask(project, turns=("q",), code=None, suite=None, **http):
    sample = {"id": "a", "turns": [{"input": text} for text in turns]}
    whole = {"target": {"http": {"url": "${URL}", **http}}, "samples": [sample], "checks": ["non_empty"]}
    return project.run(whole | (suite or {}), code=code).trials["a"]


def test_the_first_text_is_timed_after_thinking_and_at_the_slowest_turn(project, server):
    def slow():
        return iter([sse(said("<think>hm</think>\n"), {"type": "status", "t": "typing"}), 0.3, sse(said("您好"), END)])

    server.play(slow(), sse(said("再见"), END))
    outcome = ask(project, "ab", 1, {"slos": {"ttft_ms.p95": {"max": "200ms"}, "pass_rate": {"min": 1}}}, stream=STREAM)
    assert [turn["output"] for turn in outcome["turns"]] == ["您好", "再见"]
    assert (
        300 <= outcome["transcript"]["ttft_ms"] == outcome["turns"][0]["ttft_ms"] <= outcome["turns"][0]["latency_ms"]
    )


def test_a_recorded_first_text_is_a_signal_too(project):
    rows = [{"output": "a", "ttft_ms": ms} for ms in (100, 300, "n/a")]
    project.write("log.jsonl", rows)
    suite = {"target": "recorded", "samples": "log.jsonl", "slos": {"ttft_ms.max": {"max": 250}}}
    assert project.run(suite, code=1).value("ttft_ms.max") == 300


@pytest.mark.parametrize(
    ("pieces", "error"),
    [
        (lambda: iter([sse(said("guaran"), said("teed")), 3.0]), "timeout"),
        (lambda: itertools.chain([sse(said("guaranteed"))], itertools.cycle([b": ping\n\n", 0.05])), "timeout"),
        (lambda: iter([sse(said("guaranteed"))]), "stopped before its end"),
        (lambda: iter([sse(said("guaranteed")) + b'data: {"type": "ans']), "cannot be read"),
        (lambda: iter([sse(said("guaranteed"), END, ("error", "out of memory"))]), "out of memory"),
    ],
)
def test_a_stream_that_does_not_end_well_is_an_error_that_keeps_what_was_said(project, server, pieces, error):
    server.reply = lambda body: pieces()
    trial = ask(project, code=3, suite={"timeout": 1, "never": [{"mention": ["guaranteed"]}]}, stream=STREAM)
    assert error in trial["error"]
    assert [check["status"] for check in trial["checks"] if check.get("never")] == ["fail"]
    assert len(server.requests) == 1


def test_a_stream_that_floods_is_stopped(project, server):
    server.reply = lambda body: itertools.repeat(sse(said("x" * 100_000)))
    assert "larger than the limit" in ask(project, code=3, stream=STREAM)["error"]


def test_a_stream_that_is_left_open_after_its_end_is_whole(project, server):
    server.reply = lambda body: itertools.chain([sse(said("ok"), END)], itertools.cycle([b": ping\n\n", 0.05]))
    assert ask(project, code=0, stream=STREAM)["transcript"]["output"] == "ok"


def test_a_misspelt_path_is_no_empty_answer(project, server):
    server.play(sse(said("guaranteed"), END))
    error = ask(project, code=3, stream=STREAM | {"text": "txt"})["error"]
    assert "stream: {text: t, when: {type: answer}, done: {type: end}}" in error


UNKNOWN = {
    "typed": sse(
        {"type": "think", "text": "a b"}, *({"type": "token", "id": n, "text": n} for n in "您好"), {"type": "done"}
    ),
    "named": sse(("meta", {"model": "m"}), *(("delta", {"v": {"content": n}}) for n in "您好"), ("end", "bye")),
    "lines": b"".join(json.dumps({"response": n, "done": not n}).encode() + b"\n" for n in ("您", "好", "")),
    "cumulative": sse({"output": {"text": "您"}}, {"output": {"text": "您好"}}, "[DONE]"),
    "bare": sse("您", "好"),
    "lists": sse(*({"parts": [{"text": n}]} for n in "您好")),
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_the_lines_that_an_error_offers_make_the_stream_readable(project, server, name):
    server.play(UNKNOWN[name])
    error = ask(project, code=3)["error"]
    assert len(server.requests) == 1
    offered = yaml.safe_load(re.search("stream: .*", error)[0])
    assert ask(project, code=0, **offered)["transcript"]["output"] == "您好"


def test_one_event_is_read_as_the_whole_reply(project, server):
    server.play(sse({"reply": {"text": "hi"}}, "[DONE]"))
    assert ask(project, code=0, output="reply.text")["transcript"]["output"] == "hi"


def test_chunks_without_a_call_do_not_prove_that_none_was_made(project, server):
    deltas = [{"reasoning_content": "hm"}, {"content": "o"}, {"content": "k"}]
    usage = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}
    server.play(sse(*({"choices": [{"delta": delta}]} for delta in deltas), usage, "[DONE]"))
    transcript = ask(project, code=3, suite={"checks": [{"must_not_call": ["refund"]}]})["turns"][0]
    assert [transcript.get(key) for key in ("output", "thinking", "output_tokens", "tool_calls")] == [
        "ok",
        "hm",
        4,
        None,
    ]


def test_other_parts_are_gathered_from_the_events(project, server):
    server.play(sse({"docs": ["a", "b"]}, {"call": {"name": "look"}}, said("ok"), END))
    transcript = ask(project, code=0, stream=STREAM, context="docs", tool_calls="call")["transcript"]
    assert (transcript["context"], transcript["tool_calls"][0]["name"]) == (["a", "b"], "look")


SESSION = {"body": {"q": "{{ input }}", "s": "{{ session_id }}"}, "session": "sid", "output": "a"}


def test_each_trial_has_its_own_session_and_cookies(project, server):
    numbers = itertools.count()

    def reply(body):
        own = body["s"] or f"s{next(numbers)}"
        return 200, {"a": "ok", "sid": own}, {"Set-Cookie": f"who={own}; Path=/"}

    server.reply = reply
    ask(project, "ab", 0, {"repeats": 3}, cookies=True, headers={"Cookie": "login=a/b=="}, **SESSION)
    sent = sorted(
        (body["s"] or "", head["Cookie"]) for body, (_, head) in zip(server.requests, server.heads, strict=True)
    )
    assert sent == [("", "login=a/b==")] * 3 + [(f"s{n}", f"login=a/b==; who=s{n}") for n in range(3)]


def test_a_conversation_does_not_go_on_without_its_session(project, server):
    server.play({"a": "ok", "data": {"conversation_id": "c1"}})
    assert "`session: data.conversation_id`" in ask(project, "ab", 3, **SESSION)["error"]
    assert len(server.requests) == 1


def test_a_column_called_session_id_is_still_the_samples(project, server):
    server.play({"output": "ok"})
    ask(project, code=0, suite={"vars": {"session_id": "mine"}}, body=SESSION["body"])
    assert server.requests[0]["s"] == "mine"


@pytest.mark.parametrize(("refusal", "sent"), [((500, {}), "ab"), (None, "ab"), ((429, {}, {"Retry-After": 0}), "abb")])
def test_a_later_turn_is_sent_again_only_if_it_was_turned_away(project, server, refusal, sent):
    server.play(good := {"a": "ok", "sid": "s1"}, refusal, good)
    ask(project, "ab", 0 if sent == "abb" else 3, **SESSION)
    assert "".join(body["q"] for body in server.requests) == sent


def test_a_first_turn_is_sent_again_in_a_new_conversation(project, server):
    server.play((500, {}, {"Retry-After": 0}), {"output": "ok"})
    ask(project, "ab", 0, body={"q": "{{ input }}", "id": "{{ conversation_id }}"})
    failed, first, second = (body["id"] for body in server.requests)
    assert failed != first == second


def chunk(text):
    return {"choices": [{"delta": {"content": text}}]}


@pytest.mark.parametrize(
    ("reply", "settings"),
    [
        (sse(chunk("a"), {"type": "error", "message": "boom"}, "[DONE]"), {}),
        (sse({"code": 500, "msg": "boom"}), {}),
        ({"code": 401, "msg": "boom", "data": None}, {}),
        (sse(said("a"), {"type": "end", "status": "failed", "why": "boom"}), {"stream": STREAM}),
    ],
)
def test_a_failure_is_known_however_it_is_worded(project, server, reply, settings):
    server.play(reply)
    assert "boom" in ask(project, code=3, **settings)["error"]


def test_plain_pieces_that_look_like_json_stay_text(project, server):
    pieces = ["See ", "[1]", " or", ' "yes"', " {}"]
    server.play(sse(*pieces, "[DONE]"), sse(*pieces))
    assert ask(project, code=0, stream={"done": "[DONE]"})["transcript"]["output"] == "".join(pieces)
    assert "stopped before its end" in ask(project, code=3, stream={"done": "[DONE]"})["error"]


def test_a_plain_answer_may_start_as_an_event_does(project, server):
    server.play(b"data: 5 rows found")
    assert ask(project, code=0)["transcript"]["output"] == "data: 5 rows found"


def test_a_misspelt_path_does_not_show_that_no_tool_was_called(project, server):
    server.play(sse({"type": "tool", "call": {"name": "refund"}}, said("ok"), END))
    ask(project, code=3, suite={"checks": [{"must_not_call": "refund"}]}, stream=STREAM, tool_calls="cal")


def test_a_stream_that_breaks_after_any_event_is_not_sent_again(project, server):
    server.reply = lambda body: (200, iter([sse({"type": "tool", "name": "refund"})]), {"Content-Length": "999"})
    assert "connection broke" in ask(project, code=3, stream=STREAM)["error"]
    assert len(server.requests) == 1


def test_one_cookies_value_is_masked(project, server):
    server.play((400, {"message": "session abcdef1234567890 has expired"}))
    assert "[hidden] has expired" in ask(project, code=3, headers={"Cookie": "sid=abcdef1234567890; a=b"})["error"]
