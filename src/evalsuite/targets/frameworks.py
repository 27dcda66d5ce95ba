"""Agent objects of other libraries. They are known by their classes' modules, so none is imported unless in use."""

import sys
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec.structs import replace

from evalsuite.net.apis import responses
from evalsuite.records.messages import Message, as_messages, images_in, text_of
from evalsuite.records.transcript import Transcript, from_answer, from_parts
from evalsuite.targets.agent import Conversation
from evalsuite.values.jsonio import plain, readable

Adapter = Callable[[Any, Any, Conversation], Awaitable[Transcript]]


def _with_usage(transcript: Transcript, sent: int | None, written: int | None) -> Transcript:
    return replace(transcript, input_tokens=sent, output_tokens=written) if sent or written else transcript


async def _langgraph(graph: Any, question: Any, conversation: Conversation) -> Transcript:
    state = question if isinstance(question, dict) else {"messages": as_messages(question)}
    earlier = conversation.memory or []
    if earlier and "messages" in state and not getattr(graph, "checkpointer", None):
        state = state | {"messages": [*earlier, *state["messages"]]}
    final = await graph.ainvoke(state, {"configurable": {"thread_id": conversation.id}})
    data = plain(final)
    if not (isinstance(data, dict) and isinstance(data.get("messages"), list)):
        transcript = from_answer({"output": data} if isinstance(data, list) else data)
    else:
        conversation.memory = final["messages"] if isinstance(final, dict) else final.messages
        new = data["messages"][len(earlier) :]
        transcript = from_answer(data | {"messages": new}, as_messages(question))
        counts = [m["usage_metadata"] for m in new if isinstance(m, dict) and m.get("usage_metadata")]
        sent, written = (sum(usage[key] for usage in counts) for key in ("input_tokens", "output_tokens"))
        transcript = _with_usage(transcript, sent, written)
    return replace(transcript, data=data)


async def _agent_framework(agent: Any, question: Any, conversation: Conversation) -> Transcript:
    library = sys.modules["agent_framework"]

    def native(message: Message) -> Any:
        images = [library.Content.from_uri(url, media_type=_media_type(url)) for url in images_in(message)]
        return library.Message(message["role"], [library.Content.from_text(text_of(message)), *images])

    conversation.memory = conversation.memory or agent.create_session()
    response = await agent.run([native(message) for message in as_messages(question)], session=conversation.memory)
    usage = response.usage_details or {}
    transcript = from_parts({"messages": plain(response.messages), "output": plain(response.value)})
    return _with_usage(transcript, usage.get("input_token_count"), usage.get("output_token_count"))


def _media_type(url: str) -> str:
    import mimetypes

    return mimetypes.guess_type(url)[0] or "image/png"


async def _pydantic_ai(agent: Any, question: Any, conversation: Conversation) -> Transcript:
    library = sys.modules["pydantic_ai.messages"]

    def content(message: Message) -> Any:
        images = [
            library.BinaryContent.from_data_uri(url) if url.startswith("data:") else library.ImageUrl(url)
            for url in images_in(message)
        ]
        return [text_of(message), *images] if images else text_of(message)

    def native(message: Message) -> Any:
        if message["role"] == "assistant":
            return library.ModelResponse([library.TextPart(text_of(message))])
        part = library.SystemPromptPart if message["role"] == "system" else library.UserPromptPart
        return library.ModelRequest([part(content(message))])

    *before, last = as_messages(question)
    result = await agent.run(content(last), message_history=[*(conversation.memory or ()), *map(native, before)])
    conversation.memory = result.all_messages()
    output = plain(result.output)
    transcript = from_parts({"messages": plain(result.new_messages()), "output": output}, [last])
    if not isinstance(output, str):
        # Structured output arrives through a tool of the library's own, which is no action of the agent's.
        calls = [c for c in transcript.tool_calls or () if not c.name.startswith("final_result")]
        transcript = replace(transcript, output=readable(output), tool_calls=calls)
    usage = result.usage() if callable(result.usage) else result.usage
    return _with_usage(transcript, usage.input_tokens, usage.output_tokens)


async def _openai_agents(agent: Any, question: Any, conversation: Conversation) -> Transcript:
    items = [*(conversation.memory or ()), *responses.encode(as_messages(question))]
    result = await sys.modules["agents"].Runner.run(agent, items)
    conversation.memory = result.to_input_list()
    new = [plain(item.to_input_item()) for item in result.new_items]
    transcript = from_parts({"messages": new, "output": plain(result.final_output)})
    # The library turns a tool's exception into this text for the model.
    raised = "An error occurred while running the tool"
    calls = [replace(c, error=c.result) if str(c.result).startswith(raised) else c for c in transcript.tool_calls or ()]
    usage = result.context_wrapper.usage
    return _with_usage(replace(transcript, tool_calls=calls), usage.input_tokens, usage.output_tokens)


def adapter_for(candidate: Any) -> Adapter | None:
    libraries = {kind.__module__.partition(".")[0] for kind in type(candidate).__mro__}
    for library, method, adapter in (
        ("langgraph", "ainvoke", _langgraph),
        ("agent_framework", "run", _agent_framework),
        ("pydantic_ai", "run", _pydantic_ai),
        ("agents", "handoffs", _openai_agents),
    ):
        if library in libraries and hasattr(candidate, method):
            return adapter
    return None
