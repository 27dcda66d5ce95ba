"""Langfuse's observations and LangSmith's runs, as spans with OpenInference's attributes."""

from collections.abc import Iterator
from typing import Any

from evalsuite.records.messages.chat import first_of
from evalsuite.records.sample import FIELDS
from evalsuite.samples.traces.payloads import messages_in, reply_in, unquoted
from evalsuite.samples.traces.span import FINAL_OUTPUT, Raw, Span, read_ns

_KINDS = {
    "generation": "LLM",
    "llm": "LLM",
    "tool": "TOOL",
    "retriever": "RETRIEVER",
    "agent": "AGENT",
    "chain": "CHAIN",
}


def _mapping(value: Any) -> Raw:
    return found if isinstance(found := unquoted(value), dict) else {}


def _attributes(kind: str | None, given: Any, made: Any) -> Raw:
    attributes = {"openinference.span.kind": kind, "input.value": unquoted(given), "output.value": unquoted(made)}
    if kind in ("LLM", "AGENT", "CHAIN"):
        said = reply_in(made) if kind == "LLM" else messages_in(made)
        # An agent's output is often its whole conversation.
        asked = max((index for index, message in enumerate(said) if message["role"] == "user"), default=-1)
        question = [{"role": "user", "content": given}] if kind == "LLM" and isinstance(unquoted(given), str) else []
        attributes["gen_ai.input.messages"] = messages_in(given) or question
        attributes["gen_ai.output.messages"] = said[asked + 1 :]
    if made == "":
        attributes[FINAL_OUTPUT] = True
    return {key: value for key, value in attributes.items() if value is not None}


def _usage(model: Any, sent: Any, written: Any, cost: Any) -> Raw:
    """Both platforms write 0 where they have no figure."""
    names = "llm.model_name", "llm.token_count.prompt", "llm.token_count.completion", "llm.cost.total"
    return {name: value for name, value in zip(names, (model, sent, written, cost), strict=True) if value}


def _columns(record: Raw, *left_out: str) -> Raw:
    return {key: value for key, value in record.items() if key not in left_out and (key == "tags" or key not in FIELDS)}


def _observation(step: Raw) -> Span:
    usage, own = _mapping(step.get("usageDetails")) | _mapping(step.get("usage")), _mapping(step.get("metadata"))
    attributes = _attributes(_KINDS.get(step["type"].lower()), step.get("input"), step.get("output")) | _usage(
        step.get("model"),
        first_of(step, "inputUsage", "promptTokens") or usage.get("input"),
        first_of(step, "outputUsage", "completionTokens") or usage.get("output"),
        first_of(step, "totalCost", "calculatedTotalCost") or _mapping(step.get("costDetails")).get("total"),
    )
    # It keeps the attributes of the OpenTelemetry span that it was made from, where a tool's name may be.
    tool = {
        key: value for key, value in _mapping(own.get("attributes")).items() if "tool" in key or key.endswith(".kind")
    }
    return Span(
        step["traceId"],
        step["id"],
        step.get("parentObservationId") or f"trace {step['traceId']}",
        step.get("name") or "",
        read_ns(step["startTime"]),
        read_ns(step.get("endTime") or step["startTime"]),
        tool | attributes,
        _mapping(own.get("resourceAttributes")),
        (step.get("statusMessage") or "error") if step.get("level") == "ERROR" else None,
    )


def langfuse_trace(export: Raw) -> Iterator[Span]:
    trace = export.get("trace") or export
    # A list of traces has only the ids of their observations.
    steps = [_observation(step) for step in export["observations"] if isinstance(step, dict)]
    own_id, known = f"trace {trace['id']}", {step.id for step in steps}
    for step in steps:
        step.trace_id, step.parent = trace["id"], step.parent if step.parent in known else own_id
    start = min((step.start_ns for step in steps), default=0) or read_ns(trace["timestamp"])
    end = max((step.end_ns for step in steps), default=start + round((trace.get("latency") or 0) * 1e9))
    last = max((step for step in steps if step.parent == own_id), key=lambda step: step.end_ns, default=None)
    attributes = _attributes("AGENT", trace.get("input"), trace.get("output"))
    resource = next((step.resource for step in steps if step.resource), {})
    error, columns = last.error if last else None, _columns(trace, "observations")
    yield Span(trace["id"], own_id, "", trace.get("name") or "", start, end, attributes, resource, error, columns)
    yield from steps


def langsmith_run(run: Raw, parent: Raw | None = None) -> Iterator[Span]:
    run = run | {"trace_id": run.get("trace_id") or (parent or {}).get("trace_id") or run["id"]}
    kind, given, made = _KINDS.get(run["run_type"]), run.get("inputs"), run.get("outputs")
    if kind == "TOOL":
        given = given["input"] if isinstance(given, dict) and given.keys() == {"input"} else given
        made = made["output"] if isinstance(made, dict) and made.keys() == {"output"} else made
    model = _mapping(_mapping(run.get("extra")).get("metadata")).get("ls_model_name")
    usage = _usage(model, run.get("prompt_tokens"), run.get("completion_tokens"), run.get("total_cost"))
    above = run.get("parent_run_id") or (parent or {}).get("id") or ""
    start, end = read_ns(run["start_time"]), read_ns(run.get("end_time") or run["start_time"])
    attributes, columns = _attributes(kind, given, made) | usage, {} if above else _columns(run, "child_runs")
    has_failed = run.get("status") in ("error", "pending") or not run.get("end_time")
    name, error = run.get("name") or "", run.get("error") or ((run.get("status") or "pending") if has_failed else None)
    yield Span(run["trace_id"], run["id"], above, name, start, end, attributes, {}, error, columns)
    for child in run.get("child_runs") or ():
        yield from langsmith_run(child, run)
