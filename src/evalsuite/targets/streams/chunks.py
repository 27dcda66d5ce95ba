"""OpenAI's chunks, which many services imitate."""

from typing import Any

from evalsuite.net.apis import chat
from evalsuite.net.events import Event
from evalsuite.targets.streams.translation import Translation, reported


def is_chunk(event: Event) -> bool:
    choices = event.fields.get("choices")
    return isinstance(choices, list) and all(isinstance(one, dict) and "message" not in one for one in choices)


class Chunks(Translation):
    def __init__(self) -> None:
        super().__init__()
        self._chunks: list[dict[str, Any]] = []
        self._has_delta, self._last_ms = False, 0.0

    def take(self, event: Event) -> bool:
        draft = self.draft
        if event.is_error:
            raise reported(event.data)
        if not is_chunk(event):
            draft.has_ended |= event.is_done and self._has_delta
            return False
        self._chunks.append(event.data)
        self._last_ms = event.at_ms
        self._has_delta |= any("delta" in choice for choice in event.data["choices"])
        draft.text.add(chat.text_in(event.data), event.at_ms)
        if reason := chat.finish_in([event.data]):
            self.finish_with(reason)
            draft.has_ended = self._has_delta
        return self._has_delta

    def close(self, is_stream: bool) -> None:
        draft, message = self.draft, chat.message_in(self._chunks)
        draft.thinking.append(message.get("reasoning_content") or message.get("reasoning") or "")
        if refusal := message.get("refusal"):
            draft.text.add(refusal, self._last_ms)
            draft.status = "refused"
        for number, call in enumerate(message["tool_calls"]):
            draft.call(number, call["function"]["name"]).arguments = call["function"]["arguments"]
        # An agent behind this shape runs its own tools unseen, so having shown none proves nothing.
        draft.reveals_tools = bool(message["tool_calls"])
        usage: dict[str, Any] = next(filter(None, (chunk.get("usage") for chunk in reversed(self._chunks))), {})
        draft.count(input_tokens=usage.get("prompt_tokens"), output_tokens=usage.get("completion_tokens"))
