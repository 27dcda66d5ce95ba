"""The spans in any export that we know."""

from collections.abc import Iterator

from evalsuite.samples.traces import otel, platforms
from evalsuite.samples.traces.signs import inside, kind_of
from evalsuite.samples.traces.span import FINAL_OUTPUT, Note, Raw, Span
from evalsuite.values.quoting import as_text


def parts_of(export: Raw) -> Iterator[Span | Note]:
    match kind_of(export):
        case "otlp":
            yield from otel.otlp(export)
        case "jaeger":
            yield from otel.jaeger(export)
        case "console" | "span":
            yield from otel.span(export)
        case "log":
            yield otel.note(export)
        case "span list":
            yield from _span_list(export)
        case "langfuse":
            yield from platforms.langfuse_trace(export)
        case "langsmith":
            yield from platforms.langsmith_run(export)
        case "wrapper":
            yield from (part for item in inside(export) for part in parts_of(item))
        case _ if export and export.get("data") != []:
            raise ValueError("not a trace")


def _span_list(export: Raw) -> Iterator[Span | Note]:
    """any-agent keeps the answer beside its spans."""
    for part in (part for written in export["spans"] for part in parts_of(written)):
        if isinstance(part, Span) and not part.parent and export.get("final_output") is not None:
            part.attributes |= {"output.value": as_text(export["final_output"]), FINAL_OUTPUT: True}
        yield part
