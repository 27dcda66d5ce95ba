"""A model with a prompt and mock tools: an agent that needs no code."""

import base64
import copy
import mimetypes
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import structs

from evalsuite import limits
from evalsuite.acting.stage import Stage
from evalsuite.acting.tool import Refusal
from evalsuite.config.acting_keys import TOOL
from evalsuite.documents.files import refuse_outside
from evalsuite.i18n import say
from evalsuite.net.apis import APIS
from evalsuite.net.apis.reply import Json, Reply, unknown_finish
from evalsuite.net.services import BrokenOff
from evalsuite.net.tool_names import ToolNames
from evalsuite.plugins.registry import register
from evalsuite.problems import Unmeasurable, refuse
from evalsuite.records.messages import Message, as_messages, images_in, read_call, text_of
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, from_parts, with_totals
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.templating.templates import Template
from evalsuite.text.structures import structure_or_text
from evalsuite.values import kinds
from evalsuite.values.quoting import as_text


@register(
    "target",
    has_tools=True,
    rules=tuple(kinds.forbidding(f"text-and-file.{key}", key, f"{key}_file") for key in ("system", "prompt"))
    + tuple(kinds.forbidding("text-and-file.messages", "messages", key) for key in ("prompt", "prompt_file")),
)
def model(
    settings: dict[str, Any],
    *,
    system: str | None = None,
    system_file: str | None = None,
    prompt: str | None = None,
    prompt_file: str | None = None,
    messages: Annotated[Any, {"type": ["array", "string"]}] = None,
    tools: Annotated[list[Json] | None, {"type": "array", "items": TOOL}] = None,
    max_steps: Annotated[int, {**kinds.INTEGER, "minimum": 1}] = 10,
    _setup: Setup,
) -> Agent:
    """A model, with a prompt and mock tools.

    settings: Which model, and where it is. Example: {name: gpt-5.4-mini}
    system: The system prompt; a template. Example: You report the weather.
    system_file: A file that holds the system prompt. Example: prompts/system.md
    prompt: The user's message; a template. Default: the input. Example: "Translate: {{ input }}"
    prompt_file: A file that holds the user's message. Example: prompts/ask.md
    messages: Chat messages with templates, in place of `prompt`. Example: [{role: user, content: "{{ input }}"}]
    tools: The tools that the model may call. Example: [{name: GetWeather, parameters: {city: string}, returns: sunny}]
    max_steps: The most model calls in one turn.
    """
    texts = _setup.text("system", system, system_file), _setup.text("prompt", prompt, prompt_file)
    if texts[1] and not texts[1].names:
        raise refuse("constant-prompt", _setup.place("prompt"))
    asking = texts[1] if messages is None else _setup.template(messages, "messages")
    return ModelAgent(_setup, settings, texts[0], asking, max_steps, has_messages=messages is not None)


class ModelAgent(Agent):
    uses_http = is_handed_tools = True

    def __init__(
        self,
        setup: Setup,
        settings: Json,
        system: Template | None,
        prompt: Template | None,
        steps: int,
        has_messages: bool,
    ) -> None:
        self.model, self._folder = setup.model(settings), setup.folder
        self._system, self._prompt, self.max_steps = system, prompt, steps
        if prompt is None:
            setup.template("{{ input }}", "model")
        self._has_messages = has_messages
        setup.templates += setup.world.templates

    def opening(self, turn: Sample, conversation: Conversation) -> list[Message]:
        """The messages that start a turn."""
        filled_in = conversation.render(self._prompt, turn) if self._prompt else turn.input
        asked = as_messages(copy.deepcopy(structure_or_text(filled_in)) if self._has_messages else filled_in)
        if self._system and not conversation.history:
            asked.insert(0, {"role": "system", "content": as_text(conversation.render(self._system, turn))})
        for message in asked:
            for part in message["content"] if images_in(message) else ():
                if "image_url" in part:
                    part["image_url"]["url"] = _embedded(part["image_url"]["url"], self._folder)
        return asked

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        assert self.model
        api, script = APIS["openai" if conversation.script else self.model.api], conversation.script
        names = ToolNames([tool.declaration for tool in conversation.stage.tools.values()], api.TAKES_ANY_ARGUMENT_NAME)
        opening, began = names.sent(self.opening(turn, conversation)), conversation.watch.elapsed_ms()
        history = conversation.memory = [*(conversation.memory or ()), *api.encode(opening)]
        model = replace(self.model, params=names.in_params(self.model.params))
        said: list[Message] = []
        replies: list[Reply] = []
        for _ in range(self.max_steps):
            if script:
                message = script.next_message("\n".join(map(text_of, history)))
                reply = Reply([message], [message])
            else:
                try:
                    reply = await conversation.ask(model, history, names.tools)
                except BrokenOff as error:
                    said += names.received(error.reply.messages)
                    conversation.partial = with_totals(from_parts({"messages": said}), replies)
                    raise
            replies.append(reply)
            history += reply.native
            as_called = reply.open_calls()
            reply.messages = names.received(reply.messages)
            said += reply.messages
            transcript = conversation.partial = _transcript(said, replies, began)
            if reply.cut_short == "truncated" and not (transcript.output or "").strip():
                raise Unmeasurable(say("error.truncated"))
            results = [await _run_tool(call, turn, conversation.stage) for call in reply.open_calls()]
            history += api.encode(list(map(_in_answer_to, as_called, results)))
            said += filter(None, results)
            if reply.cut_short or not (results or reply.paused) or None in results:
                conversation.is_over = None in results
                return _transcript(said, replies, began) if any(results) else transcript
        raise Unmeasurable(say("error.max-steps", max_steps=self.max_steps))


async def _run_tool(entry: Json, turn: Sample, stage: Stage) -> Message | None:
    """None for a tool that ends the turn."""
    call, result = read_call(entry), {"role": "tool", "tool_call_id": entry["id"]}
    try:
        if (tool := stage.tools.get(call.name)) is None:
            raise Refusal(f"There is no tool called {call.name}.")
        if not (isinstance(call.arguments, dict) or tool.ends_turn):
            raise Refusal("The arguments are not a valid JSON object.")
        value = await stage.call(tool, call.arguments if isinstance(call.arguments, dict) else {}, turn)
    except Refusal as refusal:
        return result | {"content": str(refusal), "error": str(refusal)}
    return None if tool.ends_turn else result | {"content": as_text(value)}


def _in_answer_to(call: Json, result: Message | None) -> Message:
    """Vendors refuse a later turn while a call has no result. Gemini pairs them by the tool's name."""
    result = result or {"role": "tool", "tool_call_id": call["id"], "content": "Done."}
    return result | {"tool_name": call["function"]["name"]}


def _transcript(said: list[Message], replies: list[Reply], began: float) -> Transcript:
    cut_short, unknown = replies[-1].cut_short, unknown_finish(replies)
    status = cut_short or unknown or "success"
    transcript = structs.replace(
        from_parts({"messages": said}), status=status, cut_short=cut_short, unknown_finish=unknown
    )
    first_text = replies[-1].first_text_ms
    ttft = None if first_text is None else round(first_text - began, 3)
    return with_totals(structs.replace(transcript, ttft_ms=ttft), replies)


def _embedded(address: str, folder: Path) -> str:
    """An image file as a data URL."""
    if address.startswith(("data:", "http://", "https://")):
        return address
    path, kind = folder / address, mimetypes.guess_type(address)[0] or ""
    refuse_outside(path)
    if not (kind.startswith("image/") and path.is_file() and path.stat().st_size <= limits.REPLY_BYTES):
        raise Unmeasurable(say("error.not-an-image", address=address, megabytes=limits.REPLY_BYTES // 10**6))
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
