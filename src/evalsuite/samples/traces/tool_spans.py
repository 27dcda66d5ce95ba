"""The call that a tool's span records. Instrumentations wrap its arguments, or leave them out."""

from typing import Any

from evalsuite.records.messages.chat import BARE_ARGUMENT, ToolCall, first_of
from evalsuite.samples.traces.conventions import HIDDEN, content
from evalsuite.samples.traces.payloads import unquoted
from evalsuite.samples.traces.span import Raw, Span
from evalsuite.values.jsonio import structure_or_literal

_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args"),
    *("tool_arguments", "traceloop.entity.input", "input.value"),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result", "tool_response"),
    *("traceloop.entity.output", "gen_ai.output", "output.value"),
)


def name_of(span: Span) -> str:
    return str(first_of(span.attributes, *_NAMES) or span.name.removeprefix("execute_tool "))


def is_hidden(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(is_hidden, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and HIDDEN.fullmatch(value) is not None


def _parameters(span: Span) -> list[str]:
    schema = unquoted(span.attributes.get("tool.parameters"))
    return list(schema.get("properties", schema)) if isinstance(schema, dict) else []


def _unwrapped(given: Any, parameters: list[str]) -> Raw | None:
    """None where they are not all known."""
    if isinstance(given, dict) and "input_str" in given and given.keys() & {"inputs", "kwargs", "tags"}:  # OpenLLMetry
        inputs = given.get("inputs", (given.get("kwargs") or {}).get("inputs"))
        return _unwrapped(structure_or_literal(given["input_str"]) if inputs is None else inputs, parameters)
    if isinstance(given, dict) and isinstance(given.get("args"), list) and isinstance(given.get("kwargs"), dict):
        listed, named = given["args"], given["kwargs"]  # smolagents, and decorators of any function
        if len(listed) == 1 and not named:
            return _unwrapped(listed[0], parameters)
        return dict(zip(parameters, listed, strict=False)) | named if len(listed) <= len(parameters) else None
    if isinstance(given, dict):
        return given
    if given is None or is_hidden(given) or (isinstance(given, str) and given.lstrip().startswith("{")):
        return None  # the last was cut short by the exporter
    return {parameters[0] if len(parameters) == 1 else BARE_ARGUMENT: given}


def _result(span: Span) -> Any:
    result = content(span.attributes, *_RESULTS)
    held = unquoted(result)
    if isinstance(held, dict) and held.keys() == {"output", "kwargs"}:  # OpenLLMetry
        result = held = held["output"]
    message = held.get("kwargs", held) if isinstance(held, dict) else {}
    return message["content"] if isinstance(message, dict) and {"tool_call_id", "content"} <= message.keys() else result


def tool_call_of(span: Span, asked: ToolCall | None = None) -> Raw:
    """`asked` is the model's request for it, which knows the arguments where the span does not."""
    attributes = span.attributes
    arguments = _unwrapped(structure_or_literal(content(attributes, *_ARGUMENTS)), _parameters(span))
    # Google ADK writes empty mappings when it is told to record no content.
    if attributes.get("gcp.vertex.agent.tool_call_args") == attributes.get("gcp.vertex.agent.tool_response") == "{}":
        arguments = None
    if (arguments is None or BARE_ARGUMENT in arguments) and asked and isinstance(asked.arguments, dict):
        arguments = asked.arguments or arguments
    return with_known_arguments({"name": name_of(span), "result": _result(span), "error": span.error}, arguments)


def with_known_arguments(call: Raw, arguments: Any) -> Raw:
    if not (arguments is None or is_hidden(arguments)):
        return call | {"arguments": arguments}
    known = (
        {key: value for key, value in arguments.items() if not is_hidden(value)} if isinstance(arguments, dict) else {}
    )
    return call | {"arguments": known, "lacks_arguments": True}
