"""Trace exports as samples, one for each trace."""

from typing import Any

from evalsuite.problems import Problem, mistake
from evalsuite.samples.source import Rows


def is_export(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if value.keys() & {"resourceSpans", "resource_spans", "batches"} or {"traceID", "spans"} <= value.keys():
        return True
    if isinstance(value.get("context"), dict) and {"trace_id", "span_id"} <= value["context"].keys():
        return True
    inner = value.get("trace") or value.get("result") or value.get("data")
    return is_export(inner[0] if isinstance(inner, list) and inner else inner)


def trace_rows(exports: Rows) -> Rows:
    """Spans come in any order and in any batch, so one file's are gathered before the first sample."""
    from evalsuite.samples.traces.runs import describe_run
    from evalsuite.samples.traces.spans import Span, spans_in

    traces: dict[str, tuple[int, dict[str, Span]]] = {}
    shape_errors = (KeyError, TypeError, AttributeError, ValueError, IndexError)
    for export, line, raw in exports:
        try:
            for span in [] if isinstance(export, Problem) else list(spans_in(export)):
                traces.setdefault(span.trace_id, (line, {}))[1][span.id] = span
        except shape_errors:
            export = mistake("bad-trace.other")
        if isinstance(export, Problem):
            yield export, line, raw
    for trace_id, (line, spans) in traces.items():
        try:
            if run := describe_run(trace_id, spans):
                yield run, line, ""
        except shape_errors as error:
            yield mistake("bad-trace", trace_id=trace_id, error=error), line, ""
