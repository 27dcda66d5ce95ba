"""Spans and log records from OTLP JSON, Tempo, Jaeger and the OpenTelemetry SDK."""

from collections.abc import Callable, Iterator
from typing import Any

from evalsuite.records.messages.chat import first_of
from evalsuite.samples.traces.span import Note, Raw, Span, read_id, read_ns

_TIMES = ("timeUnixNano", "time_unix_nano", "timestamp", "observedTimeUnixNano", "observed_timestamp")


def _any_value(value: Raw) -> Any:
    for kind, inner in value.items():
        if kind.startswith("array"):
            return [_any_value(item) for item in inner.get("values", [])]
        if kind.startswith("kvlist"):
            return _attributes(inner.get("values"))
        return int(inner) if kind.startswith("int") else inner
    return None


def _attributes(given: list[Raw] | Raw | None) -> Raw:
    if isinstance(given, dict):
        return given
    return {pair["key"]: _any_value(pair.get("value") or {}) for pair in given or []}


def _error(failed: bool, message: Any, attributes: Raw) -> str | None:
    return str(message or attributes.get("error.type") or "error") if failed or "error.type" in attributes else None


def _ids(record: Raw) -> tuple[str, str]:
    holder = record["context"] if isinstance(record.get("context"), dict) else record
    return read_id(first_of(holder, "traceId", "trace_id"), 32), read_id(first_of(holder, "spanId", "span_id"))


def _resource(holder: Raw) -> Raw:
    resource = holder.get("resource") or {}
    return _attributes(resource.get("attributes", resource if "service.name" in resource else None))


def note(record: Raw, ids: tuple[str, str] | None = None) -> Note:
    attributes = _attributes(record.get("attributes"))
    name = first_of(record, "eventName", "event_name", "name") or attributes.get("event.name") or ""
    moment = next(filter(None, map(record.get, _TIMES)), None)
    return Note(
        *(ids or _ids(record)), name, read_ns(moment) if moment and moment != "0" else 0, attributes, record.get("body")
    )


def span(written: Raw, resource: Raw | None = None) -> Iterator[Span | Note]:
    """Exporters differ in the case of their keys, and in how they write ids, times and statuses."""
    attributes, status, ids = _attributes(written.get("attributes")), written.get("status") or {}, _ids(written)
    status = status if isinstance(status, dict) else {"code": status}
    parent = first_of(written, "parentSpanId", "parent_span_id", "parent_id", "parent")
    start = first_of(written, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
    end = first_of(written, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    as_ns: Callable[[Any], int] = read_ns if resource is None else int  # only OTLP fixes the unit
    code = first_of(status, "code", "status_code") or written.get("status_code")
    yield Span(
        *ids,
        read_id(parent.get("span_id") if isinstance(parent, dict) else parent),
        written.get("name", ""),
        as_ns(start),
        as_ns(end),
        attributes,
        _resource(written) if resource is None else resource,
        _error(
            code == 2 or str(code).upper().endswith("ERROR"), first_of(status, "message", "description"), attributes
        ),
    )
    yield from (note(event, ids) for event in first_of(written, "events", "span_events") or ())


def otlp(export: Raw) -> Iterator[Span | Note]:
    for batch in first_of(export, "resourceSpans", "resource_spans", "batches") or ():
        for scope in first_of(batch, "scopeSpans", "scope_spans", "instrumentationLibrarySpans") or ():
            for written in scope.get("spans", ()):
                yield from span(written, _resource(batch))
    for batch in first_of(export, "resourceLogs", "resource_logs") or ():
        for scope in first_of(batch, "scopeLogs", "scope_logs") or ():
            for record in first_of(scope, "logRecords", "log_records") or ():
                yield note(record | {"body": _any_value(record.get("body") or {})})


def jaeger(trace: Raw) -> Iterator[Span]:
    resources = {
        key: {"service.name": process.get("serviceName")}
        | {tag["key"]: tag["value"] for tag in process.get("tags") or []}
        for key, process in (trace.get("processes") or {}).items()
    }
    for one in trace["spans"]:
        tags = {tag["key"]: tag["value"] for tag in one.get("tags") or []}
        parent = next((reference["spanID"] for reference in one.get("references") or []), "")
        failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
        start = one["startTime"] * 1000
        yield Span(
            read_id(trace["traceID"]),
            read_id(one["spanID"]),
            read_id(parent),
            one.get("operationName", ""),
            start,
            start + one["duration"] * 1000,
            tags,
            resources.get(one.get("processID"), {}),
            _error(failed, tags.get("otel.status_description"), tags),
        )
