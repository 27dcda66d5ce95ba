"""Agents, apps and runners of Google's Agent Development Kit."""

import base64
import copy
import mimetypes
from contextvars import ContextVar
from typing import Any

from google.adk.events import Event
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools import BaseTool
from google.genai import types
from msgspec.structs import replace

from evalsuite.acting.ledger import Ledger, observe, with_usage
from evalsuite.net.failures import broke_off
from evalsuite.net.finishes import meaning_of
from evalsuite.records.messages import Message, as_messages, images_in, text_of
from evalsuite.records.transcript import WAITING, Transcript, from_parts
from evalsuite.targets.agent import Conversation
from evalsuite.values.jsonio import plain

_OWN_TOOLS = ("adk_request_", "set_model_response")
"""Through these the library asks a person, or takes a structured answer."""
_running: ContextVar[Any] = ContextVar("evalsuite_adk_tool")
_SAID = {"text", "function_call", "function_response"}


async def _run_tool(ledger: Ledger, run: Any, tool: Any, *, args: Any, **more: Any) -> Any:
    if _running.get(None) is tool:  # a subclass has handed on to its base
        return await run()
    token = _running.set(tool)
    try:
        return await (run() if tool.name.startswith(_OWN_TOOLS) else ledger.running(tool.name, args, run))
    finally:
        _running.reset(token)


def _observe_tools(kind: Any) -> None:
    """Each kind of tool has its own way to run, and the user may have written more."""
    for subclass in kind.__subclasses__():
        if "run_async" in vars(subclass):
            observe(subclass, "run_async", _run_tool)
        _observe_tools(subclass)


def _runner(agent: Any) -> Any:
    if isinstance(agent, Runner):
        return agent
    sessions = InMemorySessionService()
    if hasattr(agent, "root_agent") and hasattr(agent, "plugins"):
        return Runner(app=agent, session_service=sessions)
    return Runner(app_name="agents", agent=agent, session_service=sessions)


def _image(url: str) -> types.Part:
    kind, marker, data = url.removeprefix("data:").partition(";base64,")
    if marker:
        return types.Part.from_bytes(data=base64.b64decode(data), mime_type=kind)
    return types.Part.from_uri(file_uri=url, mime_type=mimetypes.guess_type(url)[0] or "image/png")


def _content(message: Message) -> types.Content:
    parts = [types.Part(text=text_of(message)), *map(_image, images_in(message))]
    return types.Content(role="model" if message["role"] == "assistant" else "user", parts=parts)


def _said_in(event: Any) -> dict[str, Any]:
    def is_said(part: dict[str, Any]) -> bool:
        tool = part.get("function_call") or part.get("function_response") or {}
        is_pending = tool.get("id") in event.actions.requested_tool_confirmations and "function_response" in part
        return bool(part.keys() & _SAID) and not (tool.get("name", "").startswith(_OWN_TOOLS) or is_pending)

    parts = [plain(part.model_dump(exclude_none=True)) for part in (event.content and event.content.parts) or ()]
    for result in (part["function_response"] for part in parts if "function_response" in part):
        # The library wraps a result that is not a mapping.
        if (response := result.get("response", {})).keys() == {"result"}:
            result["response"] = response["result"]
    return {"role": "model", "parts": list(filter(is_said, parts))}


async def ask(agent: Any, question: Any, conversation: Conversation, ledger: Ledger) -> Transcript:
    _observe_tools(BaseTool)
    *before, last = as_messages(question)
    ids = {"user_id": conversation.id, "session_id": conversation.id}
    if conversation.memory is None:
        conversation.memory = _runner(agent)
        state = copy.deepcopy(conversation.sample.variables.get("session_state"))
        state = state if isinstance(state, dict) else None
        await conversation.memory.session_service.create_session(
            app_name=conversation.memory.app_name, state=state, **ids
        )
    runner = conversation.memory
    for message in before:
        session = await runner.session_service.get_session(app_name=runner.app_name, **ids)
        author = runner.agent.name if message["role"] == "assistant" else "user"
        await runner.session_service.append_event(session, Event(author=author, content=_content(message)))
    events = [event async for event in runner.run_async(new_message=_content(last), **ids) if not event.partial]
    output = next((event.output for event in reversed(events) if getattr(event, "output", None) is not None), None)
    said = list(map(_said_in, events))
    transcript = from_parts({"messages": said})
    if not transcript.output and output is not None:
        transcript = from_parts({"messages": said, "output": plain(output)})
    if any(event.long_running_tool_ids for event in events):
        transcript = replace(transcript, status=WAITING)
    elif events and (code := events[-1].error_code):
        if (meaning := meaning_of(getattr(code, "name", code))) not in ("truncated", "refused"):
            raise broke_off(f"{code} {events[-1].error_message or ''}".strip())
        transcript = replace(transcript, status=meaning, cut_short=meaning)
    usages = [event.usage_metadata for event in events if event.usage_metadata]
    written = sum((usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0) for usage in usages)
    return with_usage(transcript, sum(usage.prompt_token_count or 0 for usage in usages), written)
