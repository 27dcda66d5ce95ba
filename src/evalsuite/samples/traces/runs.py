"""One trace as one recorded answer."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from msgspec.structs import asdict

from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message, ToolCall, calls_in, last_answer, text_of
from evalsuite.records.messages.chat import first_of
from evalsuite.records.messages.thinking import as_spoken, thinking_of, thoughts_in
from evalsuite.records.sample import INTERIM
from evalsuite.samples.traces.conventions import USAGE_KEYS, messages_of, passages_of, role_of, usage_of, value_of
from evalsuite.samples.traces.span import FINAL_OUTPUT, Span
from evalsuite.samples.traces.tool_spans import name_of, tool_call_of, with_known_arguments


def _ancestors(span: Span, spans: dict[str, Span]) -> Iterator[Span]:
    for _ in spans:  # bounded, in case parents form a loop
        if (parent := spans.get(span.parent)) is None or parent is span:
            return
        yield (span := parent)


def _counted_once(candidates: list[Span], spans: dict[str, Span]) -> list[Span]:
    """One call can be recorded by nested spans, or side by side by two instrumentations. Keep one record of each."""
    outer = {ancestor.id for span in candidates for ancestor in _ancestors(span, spans)}
    kept: list[Span] = []
    for span in (span for span in candidates if span.id not in outer):
        twin = kept[-1] if kept else None
        if not (twin and twin.name != span.name and twin.end_ns >= span.end_ns and _work(twin) == _work(span)):
            kept.append(span)
    return kept


def _work(span: Span) -> Any:
    if role_of(span) == "tool":
        return [tool_call_of(span)[key] for key in ("name", "arguments")]
    return [usage_of(span, key) for key in ("input_tokens", "output_tokens")]


def _tool_calls(tools: list[Span], agents: list[Span], models: list[Span], spans: dict[str, Span]) -> list[Any] | None:
    if tools:
        # A span inside another for the same tool is the same call.
        names = {span.id: name_of(span) for span in tools}
        distinct = [
            span
            for span in tools
            if not any(names.get(outer.id) == names[span.id] for outer in _ancestors(span, spans))
        ]
        requests = _requests(distinct, _counted_once(models, spans))
        calls = {span.id: tool_call_of(span, requests.get(span.id)) for span in distinct}
        by_end = sorted(models, key=lambda model: model.end_ns)
        for earlier, later in pairwise(distinct):
            calls[later.id]["with_previous"] = _asked_for_together(earlier, later, by_end)
        return [calls[span.id] for span in distinct]
    replies = [messages_of(span, "output") for span in _counted_once(models, spans)]
    if not models:
        replies = [messages_of(span, "output") for span in agents]
        # Its answer alone does not show that it called nothing.
        if not any(calls_in(reply or []) for reply in replies):
            return None
    if not any(replies) and any("tool" in str(s.attributes.get("gen_ai.response.finish_reasons")) for s in models):
        return None
    return [
        with_known_arguments({key: v for key, v in asdict(call).items() if v is not False}, call.arguments)
        for reply in replies
        for call in calls_in(reply or [])
    ]


def _requests(tools: list[Span], models: list[Span]) -> dict[str, ToolCall]:
    """The model's request for each tool's span, where the two are as many and so can be paired in order."""
    asked = [call for model in models for call in calls_in([m for m in _said_by(model) if m["role"] == "assistant"])]
    requests: dict[str, ToolCall] = {}
    for name in {call.name for call in asked}:
        own, ran = [call for call in asked if call.name == name], [span.id for span in tools if name_of(span) == name]
        requests |= dict(zip(ran, own, strict=True)) if len(ran) == len(own) else {}
    return requests


def _asked_for_together(earlier: Span, later: Span, models_by_end: list[Span]) -> bool:
    """Whether one reply of the model asked for both, or, where its content was not recorded, they ran side by side."""
    first, second = (bisect_right(models_by_end, s.start_ns, key=lambda m: m.end_ns) for s in (earlier, later))
    if first and first == second and (reply := _said_by(models_by_end[first - 1])):
        asked = Counter(call.name for call in calls_in(reply))
        return Counter(name_of(span) for span in (earlier, later)) <= asked
    return later.start_ns < earlier.end_ns and later.parent == earlier.parent


def _thinking(agents: list[Span], models: list[Span]) -> str | None:
    return thinking_of([thought for span in (*models, *agents) for thought in thoughts_in(_said_by(span))])


def _interim(models: list[Span], answer: Any) -> list[str]:
    replies = (m for span in models for m in _said_by(span) if m["role"] == "assistant" and text_of(m) != answer)
    return list(dict.fromkeys(filter(None, (text_of(as_spoken(message)) for message in replies))))


def _said_by(span: Span) -> list[Message]:
    """A span that the answer is not taken from may be in a shape that we cannot read, and then shows no thinking."""
    try:
        return messages_of(span, "output") or []
    except Unmeasurable:
        return []


def _question(agents: list[Span], models: list[Span]) -> Any:
    for span in (*agents[:1], *models):
        if asked := [text_of(m) for m in messages_of(span, "input") or [] if m["role"] == "user"]:
            return asked[-1]
        if span not in models and isinstance(value := value_of(span, "input"), str):
            return value
    return value_of(agents[0], "input") if agents else None


def _answer(agents: list[Span], models: list[Span]) -> Any:
    for span in agents[:1]:
        if span.attributes.get(FINAL_OUTPUT) and span.attributes.get("output.value") == "":
            return ""
        if answer := last_answer(messages_of(span, "output") or []) or value_of(span, "output"):
            if isinstance(answer, str) or not models or span.attributes.get(FINAL_OUTPUT):
                return answer
    if models and max(models, key=lambda span: span.end_ns).error:
        return None  # what it had said before that was not its answer
    replies = [reply for span in sorted(models, key=lambda s: s.end_ns) if (reply := messages_of(span, "output"))]
    if replies:
        return last_answer([message for reply in replies for message in reply])
    return value_of(agents[0], "output") if agents else None


def describe_run(trace_id: str, spans: dict[str, Span]) -> dict[str, Any] | None:
    """The sample's row, or None for a trace with no agent, model or tool in it (a health check, say)."""
    ordered = sorted(spans.values(), key=lambda span: (span.start_ns, -span.end_ns))
    ours = [span for span in ordered if role_of(span)]
    if not ours:
        return None
    models, tools = ([s for s in ours if role_of(s) == role] for role in ("model", "tool"))
    outermost = [span for span in ours if not any(map(role_of, _ancestors(span, spans)))] or ours
    agents = [span for span in outermost if role_of(span) == "agent"]
    start, end = min(s.start_ns for s in outermost), max(s.end_ns for s in outermost)
    # A tool or model call that failed and was got over does not fail the run.
    deciding = agents or [max(outermost, key=lambda span: span.end_ns)]
    failed = any(span.error for last in deciding for span in (last, *_ancestors(last, spans)))
    try:
        said = {"input": _question(agents, models), "output": _answer(agents[::-1], models)}
        said["tool_calls"] = _tool_calls(tools, agents, models, spans)
        if thinking := _thinking(agents, models):
            said["thinking"] = thinking
        if interim := _interim(models, said["output"]):
            said[INTERIM] = interim
    except Unmeasurable as error:
        raise ValueError(error) from error
    model_names = (first_of(span.attributes, "gen_ai.request.model", "llm.model_name") for span in models)
    attributes = {
        key: value
        for span in (*_ancestors(outermost[0], spans), outermost[0])
        for key, value in (span.resource | span.attributes).items()
        if len(str(value)) < 200
    }
    if retrieved := [found for span in ordered if (found := passages_of(span)) is not None]:
        said["context"] = list(dict.fromkeys(passage for passages in retrieved for passage in passages))
    row = {
        **outermost[0].columns,
        "id": trace_id,
        **said,
        "status": "error" if failed else "success",
        "latency_ms": (end - start) / 1e6,
        "timestamp": start / 1e9,
        "model": next(filter(None, model_names), None),
        "service": attributes.get("service.name"),
        "attributes": attributes,
    }
    for name in USAGE_KEYS:
        counting = _counted_once([span for span in ours if usage_of(span, name) is not None], spans)
        row[name] = sum(usage_of(span, name) or 0 for span in counting) if counting else None
    return row
