"""Agents of OpenAI's Agents SDK."""

from dataclasses import dataclass
from typing import Any

import agents as library
from agents.lifecycle import RunHooksBase
from msgspec.structs import replace

from evalsuite.acting.ledger import Ledger, observe, with_usage
from evalsuite.net.apis import responses
from evalsuite.records.messages import as_messages
from evalsuite.records.transcript import WAITING, Transcript, from_parts
from evalsuite.targets.agent import Conversation
from evalsuite.values.jsonio import plain

_RAISED = "An error occurred while running the tool"
"""The library turns a tool's exception into this text for the model."""


async def _on_start(ledger: Ledger, run: Any, hooks: Any, context: Any, agent: Any, tool: Any) -> Any:
    if call_id := getattr(context, "tool_call_id", None):
        ledger.started(tool.name, context.tool_arguments, call_id)
    return await run()


async def _on_end(ledger: Ledger, run: Any, hooks: Any, context: Any, agent: Any, tool: Any, result: Any) -> Any:
    if entry := ledger.latest(getattr(context, "tool_call_id", None)):
        entry.end(result, str(result) if str(result).startswith(_RAISED) else None)
    return await run()


observe(RunHooksBase, "on_tool_start", _on_start)
observe(RunHooksBase, "on_tool_end", _on_end)


@dataclass
class _Thread:
    agent: Any
    """The one that the conversation was last handed to."""
    items: list[Any]


def _with_refusals(items: list[Any]) -> list[Any]:
    """Nobody is there to approve anything, and a model refuses a call that has no result."""
    answered = {item["call_id"] for item in items if item.get("type") == "function_call_output"}
    pending = [
        item["call_id"] for item in items if item.get("type") == "function_call" and item["call_id"] not in answered
    ]
    return items + [
        {"type": "function_call_output", "call_id": one, "output": "It was not approved."} for one in pending
    ]


async def ask(agent: Any, question: Any, conversation: Conversation, ledger: Ledger) -> Transcript:
    thread: _Thread = conversation.memory or _Thread(agent, [])
    asked: list[Any] = [*thread.items, *responses.encode(as_messages(question))]
    result = await library.Runner.run(thread.agent, asked)
    conversation.memory = _Thread(result.last_agent, _with_refusals(result.to_input_list()))
    new = [plain(item.to_input_item()) for item in result.new_items if item.type != "tool_approval_item"]
    transcript = from_parts({"messages": new, "output": plain(result.final_output)})
    calls = [
        replace(c, error=c.result) if str(c.result).startswith(_RAISED) else c for c in transcript.tool_calls or ()
    ]
    if waiting := getattr(result, "interruptions", None):
        transcript = replace(transcript, status=WAITING)
        for request in waiting:
            ledger.asked(request.name, request.arguments, request.call_id)
    usage = result.context_wrapper.usage
    return with_usage(replace(transcript, tool_calls=calls), usage.input_tokens, usage.output_tokens)
