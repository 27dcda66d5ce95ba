"""Trace exports as samples, one for each trace."""

from msgspec import Struct

from evalsuite.problems import Problem, mistake
from evalsuite.samples.source import Rows
from evalsuite.samples.traces.signs import is_export as is_export
from evalsuite.samples.traces.span import Note, Span


class _Trace(Struct):
    line: int
    spans: dict[str, Span] = {}
    notes: list[Note] = []


def trace_rows(exports: Rows) -> Rows:
    """Spans come in any order and in any batch, so one file's are gathered before the first sample."""
    from evalsuite.samples.traces.exports import parts_of
    from evalsuite.samples.traces.notes import with_notes
    from evalsuite.samples.traces.runs import describe_run

    traces: dict[str, _Trace] = {}
    shape_errors = (KeyError, TypeError, AttributeError, ValueError, IndexError)
    for export, line, raw in exports:
        try:
            for part in [] if isinstance(export, Problem) else list(parts_of(export)):
                trace = traces.setdefault(part.trace_id, _Trace(line))
                trace.notes.append(part) if isinstance(part, Note) else trace.spans.update({part.id: part})
        except shape_errors:
            export = mistake("bad-trace.other")
        if isinstance(export, Problem):
            yield export, line, raw
    for trace_id, trace in traces.items():
        try:
            if trace_id and (run := describe_run(trace_id, with_notes(trace.spans, trace.notes))):
                yield run, trace.line, ""
        except shape_errors as error:
            yield mistake("bad-trace", trace_id=trace_id, error=error), trace.line, ""
