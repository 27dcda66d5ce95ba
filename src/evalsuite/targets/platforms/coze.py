"""Bots on Coze (扣子)."""

from typing import Annotated, Any
from urllib.parse import urlencode

from evalsuite.net.events import Event
from evalsuite.plugins.registry import register
from evalsuite.records.messages import text_of
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import WAITING
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.platforms.platform import (
    API_KEY,
    Platform,
    Settings,
    address,
    base_of,
    messages_in,
    options,
)
from evalsuite.targets.streams.translation import Translation, reported
from evalsuite.text.structures import structure_or_text
from evalsuite.values import kinds, paths
from evalsuite.values.kinds import about

_OPTIONS = options(
    address("Its host.", "https://api.coze.cn"),
    "api_key",
    "bot_id",
    api_key=API_KEY,
    bot_id=about(kinds.FILLED_TEXT, "The number at the end of the bot's address.", "7379462189365198898"),
)
_AS_HTTP_STATUS = {
    **dict.fromkeys((4100, 4101), 401),
    **dict.fromkeys((4011, 4019, 4022), 402),
    **dict.fromkeys((4009, 4016, 4020), 429),
}
"""Coze's codes for a bad key, an empty account, and being busy."""


@register("target", gives_way=True)
def coze(settings: Annotated[Settings, _OPTIONS], *, _setup: Setup) -> Agent:
    """A bot on Coze.

    settings: Its host, key and id. Example: {url: "https://api.coze.cn", api_key: "${COZE_KEY}", bot_id: "7379462"}
    """
    return _Coze(settings, _setup)


class _Coze(Platform):
    needs_session = True

    def __init__(self, settings: Settings, setup: Setup) -> None:
        super().__init__(settings, setup)
        self.needs_input()

    def compose(self, turn: Sample, conversation: Conversation) -> tuple[str, Any]:
        query = "?" + urlencode({"conversation_id": conversation.memory}) if conversation.memory else ""
        messages = [{"role": m["role"], "content": text_of(m), "content_type": "text"} for m in messages_in(turn)]
        body = {"bot_id": self.settings["bot_id"], "user_id": conversation.id, "stream": True}
        return f"{base_of(self.settings['url'], '/v3(/chat)?')}/v3/chat{query}", body | {
            "additional_messages": messages
        }

    def translation(self, sent: Any) -> Translation:
        return _Events()


def _failure(error: dict[str, Any]) -> Exception:
    return reported(f"{error.get('msg')} ({error.get('code')})", _AS_HTTP_STATUS.get(error.get("code", 0)))


class _Events(Translation):
    def __init__(self) -> None:
        super().__init__()
        self.draft.is_one_message = True
        self._answers: list[str] = []
        self._has_outcome = False

    def take(self, event: Event) -> bool:
        draft, fields = self.draft, event.fields
        if event.name == "error" or (not event.name and fields.get("code")):
            raise _failure(fields) if "msg" in fields else reported(event.data)
        draft.session = fields.get("conversation_id") or draft.session
        match event.name.removeprefix("conversation."):
            case "message.delta" if fields.get("type") == "answer":
                draft.text.add(fields.get("content") or "", event.at_ms)
            case "message.completed":
                self._take_message(fields, event.at_ms)
            case "chat.completed":
                usage = fields.get("usage") or {}
                draft.count(input_tokens=usage.get("input_count"), output_tokens=usage.get("output_count"))
                self._has_outcome = True
            case "chat.failed":
                raise _failure(fields["last_error"])
            case "chat.canceled":
                raise reported("canceled")
            case "chat.requires_action":
                self._take_pending(fields["required_action"]["submit_tool_outputs"]["tool_calls"])
            case "done":
                draft.has_ended = self._has_outcome
        return event.name.startswith("conversation.")

    def _take_message(self, message: dict[str, Any], at_ms: float) -> None:
        draft, content = self.draft, message.get("content") or ""
        told = structure_or_text(content)
        match message.get("type"):
            case "answer":
                self._answers.append(content)
                draft.text.restate("\n".join(self._answers), at_ms)
                draft.thinking.append(message.get("reasoning_content") or "")
            case "function_call":
                draft.call(len(draft.steps), told["name"]).arguments = told.get("arguments")
            case "tool_response" if draft.open_calls:
                draft.settle(draft.open_calls[0].id, content)
            case "verbose" | "knowledge" if isinstance(told, dict) and told.get("msg_type") == "knowledge_recall":
                chunks = paths.lookup(told, "data.chunks[*].slice")
                draft.retrieved(chunks if isinstance(chunks, list) else [])
            case "knowledge":
                draft.retrieved([content])

    def _take_pending(self, calls: list[dict[str, Any]]) -> None:
        draft = self.draft
        announced = [call.name for call in draft.open_calls]
        for function in (call["function"] for call in calls if call.get("function")):
            if function["name"] in announced:
                announced.remove(function["name"])
            else:
                draft.call(len(draft.steps), function["name"]).arguments = function.get("arguments")
        draft.status, draft.has_ended = WAITING, True
        self._has_outcome = True
