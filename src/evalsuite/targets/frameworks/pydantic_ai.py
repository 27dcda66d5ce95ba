"""Agents of Pydantic AI."""

from typing import Any

import pydantic_ai as library
from msgspec.structs import replace

from evalsuite.acting.ledger import Ledger, observe, with_usage
from evalsuite.records.messages import Message, as_messages, images_in, text_of
from evalsuite.records.transcript import WAITING, Transcript, from_parts
from evalsuite.targets.agent import Conversation
from evalsuite.values.jsonio import plain, readable


async def _call_tool(
    ledger: Ledger, run: Any, toolset: Any, name: str, tool_args: Any, *more: Any, **named: Any
) -> Any:
    return await ledger.running(name, tool_args, run)


observe(library.FunctionToolset, "call_tool", _call_tool)


def _content(message: Message) -> Any:
    images = [
        library.BinaryContent.from_data_uri(url) if url.startswith("data:") else library.ImageUrl(url)
        for url in images_in(message)
    ]
    return [text_of(message), *images] if images else text_of(message)


def _native(message: Message) -> Any:
    if message["role"] == "assistant":
        return library.ModelResponse([library.TextPart(text_of(message))])
    if message["role"] == "system":
        return library.ModelRequest([library.SystemPromptPart(text_of(message))])
    return library.ModelRequest([library.UserPromptPart(_content(message))])


def _refusals(waiting: Any) -> Any:
    """Nobody is there to approve anything, and a model refuses a call that has no result."""
    parts = [
        library.ToolReturnPart(call.tool_name, "The tool call was denied.", call.tool_call_id)
        for call in (*waiting.approvals, *waiting.calls)
    ]
    return library.ModelRequest(list(parts))


def _output_tools(agent: Any, result: Any) -> set[str]:
    """The library takes a structured answer through a tool of its own, which is no action of the agent's."""
    toolset = getattr(getattr(agent, "wrapped", agent), "_output_toolset", None)
    return {tool.name for tool in getattr(toolset, "_tool_defs", ())} | {
        getattr(result, "_output_tool_name", None) or ""
    }


async def ask(agent: Any, question: Any, conversation: Conversation, ledger: Ledger) -> Transcript:
    *before, last = as_messages(question)
    result = await agent.run(_content(last), message_history=[*(conversation.memory or ()), *map(_native, before)])
    is_waiting = isinstance(result.output, library.DeferredToolRequests)
    conversation.memory = [*result.all_messages(), *([_refusals(result.output)] if is_waiting else [])]
    output, ours = None if is_waiting else plain(result.output), _output_tools(agent, result)
    messages = [
        message | {"parts": [part for part in message["parts"] if part.get("tool_name") not in ours]}
        for message in plain(result.new_messages())
    ]
    transcript = from_parts({"messages": messages, "output": output}, [last])
    if is_waiting:
        transcript = replace(transcript, status=WAITING)
    elif not isinstance(output, str):
        transcript = replace(transcript, output=readable(output))
    usage = result.usage() if callable(result.usage) else result.usage
    return with_usage(transcript, usage.input_tokens, usage.output_tokens)
