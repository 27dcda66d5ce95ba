"""Spans from OTLP JSON, Tempo, Jaeger and the OpenTelemetry SDK's console exporter, in one shape."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalsuite.records.messages.chat import first_of
from evalsuite.samples.timestamps import read_timestamp

Raw = dict[str, Any]
_HEX = re.compile(r"[0-9a-fA-F]*")


@dataclass(slots=True)
class Span:
    trace_id: str
    id: str
    parent: str
    name: str
    start_ns: int
    end_ns: int
    attributes: dict[str, Any]
    resource: dict[str, Any]
    error: str | None


def _id(text: str | None) -> str:
    text = (text or "").removeprefix("0x")
    return text.lower() if _HEX.fullmatch(text) else base64.b64decode(text, b"-_").hex()


def _any_value(value: Raw) -> Any:
    for kind, inner in value.items():
        if kind.startswith("array"):
            return [_any_value(item) for item in inner.get("values", [])]
        if kind.startswith("kvlist"):
            return _attributes(inner.get("values"))
        return int(inner) if kind.startswith("int") else inner
    return None


def _attributes(pairs: list[Raw] | None) -> Raw:
    return {pair["key"]: _any_value(pair.get("value") or {}) for pair in pairs or []}


def _error(failed: bool, message: Any, attributes: Raw) -> str | None:
    return str(message or attributes.get("error.type") or "error") if failed or "error.type" in attributes else None


def _otlp(batch: Raw) -> Iterator[Span]:
    resource = _attributes((batch.get("resource") or {}).get("attributes"))
    for scope in first_of(batch, "scopeSpans", "scope_spans", "instrumentationLibrarySpans") or []:
        for span in scope.get("spans", []):
            attributes, status = _attributes(span.get("attributes")), span.get("status") or {}
            for event in span.get("events") or []:
                # Message content may be on an event of the span.
                attributes = {
                    k: v for k, v in _attributes(event.get("attributes")).items() if k.startswith("gen_ai.")
                } | attributes
            yield Span(
                _id(first_of(span, "traceId", "trace_id")),
                _id(first_of(span, "spanId", "span_id")),
                _id(first_of(span, "parentSpanId", "parent_span_id")),
                span.get("name", ""),
                int(first_of(span, "startTimeUnixNano", "start_time_unix_nano")),
                int(first_of(span, "endTimeUnixNano", "end_time_unix_nano")),
                attributes,
                resource,
                _error(status.get("code") in (2, "STATUS_CODE_ERROR"), status.get("message"), attributes),
            )


def _jaeger(trace: Raw) -> Iterator[Span]:
    resources = {
        key: {"service.name": process.get("serviceName")}
        | {tag["key"]: tag["value"] for tag in process.get("tags") or []}
        for key, process in (trace.get("processes") or {}).items()
    }
    for span in trace["spans"]:
        tags = {tag["key"]: tag["value"] for tag in span.get("tags") or []}
        parent = next((reference["spanID"] for reference in span.get("references") or []), "")
        failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
        start = span["startTime"] * 1000
        yield Span(
            _id(trace["traceID"]),
            _id(span["spanID"]),
            _id(parent),
            span.get("operationName", ""),
            start,
            start + span["duration"] * 1000,
            tags,
            resources.get(span.get("processID"), {}),
            _error(failed, tags.get("otel.status_description"), tags),
        )


def _console(span: Raw) -> Span:
    attributes, status = span.get("attributes") or {}, span.get("status") or {}
    return Span(
        _id(span["context"]["trace_id"]),
        _id(span["context"]["span_id"]),
        _id(span.get("parent_id")),
        span["name"],
        round(read_timestamp(span["start_time"]) * 1e6) * 1000,
        round(read_timestamp(span["end_time"]) * 1e6) * 1000,
        attributes,
        (span.get("resource") or {}).get("attributes", {}),
        _error(status.get("status_code") == "ERROR", status.get("description"), attributes),
    )


def spans_in(export: Raw) -> Iterator[Span]:
    if (batches := first_of(export, "resourceSpans", "resource_spans", "batches")) is not None:
        for batch in batches:
            yield from _otlp(batch)
    elif "traceID" in export:
        yield from _jaeger(export)
    elif "context" in export:
        yield _console(export)
    else:
        inner = first_of(export, "trace", "result") or export["data"]
        for item in inner if isinstance(inner, list) else [inner]:
            yield from spans_in(item)
