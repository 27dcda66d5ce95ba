"""Tells a trace export from an ordinary row, and which kind it is."""

from typing import Any, Literal

from evalsuite.records.sample import EXPECTATIONS

Kind = Literal[
    "otlp", "jaeger", "console", "wrapper", "span", "log", "span list", "langfuse", "observation", "langsmith"
]
_NEVER_A_ROW = ("otlp", "jaeger", "console")
_OTLP = {"resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs"}
_STARTS = {"start_time", "startTime", "startTimeUnixNano", "start_time_unix_nano"}


def inside(wrapper: dict[str, Any]) -> list[Any]:
    inner = (
        wrapper.get("trace")
        or wrapper.get("result")
        or wrapper.get("data")
        or wrapper.get("runs")
        or wrapper.get("traces")
    )
    return inner if isinstance(inner, list) and inner else [inner]


def kind_of(value: Any) -> Kind | None:
    if not isinstance(value, dict):
        return None
    keys = value.keys()
    if keys & _OTLP:
        return "otlp"
    if {"traceID", "spans"} <= keys:
        return "jaeger"
    if isinstance(value.get("context"), dict) and {"trace_id", "span_id"} <= value["context"].keys():
        return "console"
    if not keys.isdisjoint(EXPECTATIONS):
        return "wrapper" if _is_of(inside(value)[0], _NEVER_A_ROW) else None
    if isinstance(value.get("observations"), list) and (
        keys >= {"id", "timestamp", "projectId"}
        or any(kind_of(one) == "observation" for one in value["observations"][:1])
    ):
        return "langfuse"
    if {"traceId", "id", "type", "startTime"} <= keys:
        return "observation"
    if {"run_type", "inputs", "start_time"} <= keys:
        return "langsmith"
    if keys & {"input", "output", "messages"}:
        return "wrapper" if _is_of(inside(value)[0], _NEVER_A_ROW) else None
    if keys & {"span_id", "spanId"} and keys & {"trace_id", "traceId"}:
        return "span" if keys & _STARTS and "name" in keys else "log" if "body" in keys else None
    if isinstance(spans := value.get("spans"), list) and spans and kind_of(spans[0]):
        return "span list"
    return "wrapper" if kind_of(inside(value)[0]) else None


def _is_of(value: Any, kinds: tuple[str | None, ...]) -> bool:
    return (kind := kind_of(value)) in kinds or (kind == "wrapper" and _is_of(inside(value)[0], kinds))


def is_export(value: Any, is_mapped: bool = False) -> bool:
    """Most kinds can be read as plain rows too, and are, where the suite's `fields` says where the answer is.

    A list of Langfuse's observations always is, since each has an `input` and an `output`.
    """
    return _is_of(value, _NEVER_A_ROW) if is_mapped else not _is_of(value, ("observation", None))
