"""Apps made with Vercel's AI SDK, which answer with its UI message stream."""

from typing import Annotated, Any

from evalsuite.net.events import Event
from evalsuite.net.timed_text import TimedText
from evalsuite.plugins.registry import register
from evalsuite.records.messages import text_of
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import WAITING
from evalsuite.targets.agent import Agent, Conversation, Setup, new_id
from evalsuite.targets.platforms.platform import (
    Platform,
    Settings,
    address,
    messages_in,
    options,
)
from evalsuite.targets.streams.draft import Outcome
from evalsuite.targets.streams.translation import Translation, reported

_OPTIONS = options(address("The address of the app's chat route.", "http://localhost:3000/api/chat"))


@register("target", gives_way=True)
def vercel(settings: Annotated[Settings, _OPTIONS], *, _setup: Setup) -> Agent:
    """An app made with Vercel's AI SDK.

    settings: Its address, alone or with headers. Example: {url: "http://localhost:3000/api/chat"}
    """
    return _Vercel(settings, _setup)


class _Vercel(Platform):
    """The caller keeps the conversation, and sends all of it with each turn."""

    def __init__(self, settings: Settings, setup: Setup) -> None:
        super().__init__(settings, setup)
        self.needs_input()

    def compose(self, turn: Sample, conversation: Conversation) -> tuple[str, Any]:
        asked = [
            {"id": new_id(), "role": m["role"], "parts": [{"type": "text", "text": text_of(m)}]}
            for m in messages_in(turn)
        ]
        messages = [*(conversation.memory or ()), *asked]
        return self.settings["url"], {
            "id": conversation.id,
            "trigger": "submit-message",
            "messages": messages,
        }

    def translation(self, sent: Any) -> Translation:
        return _Events(sent["messages"])


class _Events(Translation):
    def __init__(self, before: list[dict[str, Any]]) -> None:
        super().__init__()
        self._before, self._step_start, self._is_in_text = before, 0, False

    def take(self, event: Event) -> bool:
        draft, fields = self.draft, event.fields
        call_id = fields.get("toolCallId")
        match kind := fields.get("type"):
            case "start-step":
                self._step_start = len(draft.steps)
                draft.steps.append(TimedText())
            case "reset-step":
                draft.discard_from(self._step_start)
            case "text-delta":
                draft.text.add(fields["delta"], event.at_ms)
            case "text-start" | "text-end":
                self._is_in_text = kind == "text-start"
            case "tool-input-start":
                draft.call(call_id, fields["toolName"])
            case "reasoning-delta":
                draft.thinking.append(fields["delta"])
            case "tool-input-available" | "tool-input-error":
                draft.call(call_id, fields["toolName"]).arguments = fields.get("input")
                if kind == "tool-input-error":
                    draft.settle(call_id, None, fields["errorText"])
            case "tool-output-available":
                draft.settle(call_id, fields.get("output"))
            case "tool-output-error" | "tool-output-denied":
                draft.settle(call_id, None, fields.get("errorText") or "denied")
            case "tool-approval-request":
                draft.status = WAITING
            case "source-url" | "source-document":
                draft.retrieved([" ".join(filter(None, (fields.get("title"), fields.get("url"))))])
            case "error":
                raise reported(fields["errorText"])
            case "abort":
                raise reported(fields.get("reason") or "abort")
            case "finish":
                self.finish_with(str(fields.get("finishReason") or "").replace("-", "_"))
                draft.has_ended = True
            case _:
                draft.has_ended |= event.is_done and not self._is_in_text  # an app may leave `finish` out
                return kind == "start"
        return True

    def close(self, is_stream: bool) -> None:
        """A call with no result is left out of the history, because models refuse one."""
        parts: list[dict[str, Any]] = []
        for step in filter(None, self.draft.steps):
            if isinstance(step, TimedText):
                parts += [{"type": "step-start"}, {"type": "text", "text": str(step)}]
            elif isinstance(step, Outcome):
                ending = {"errorText": step.error} if step.error else {"output": step.result}
                state = "output-error" if step.error else "output-available"
                call = {"type": f"tool-{step.call.name}", "toolCallId": step.call.id, "input": step.call.arguments}
                parts.append(call | {"state": state} | ending)
        self.draft.session = [
            *self._before,
            *([{"id": new_id(), "role": "assistant", "parts": parts}] if parts else []),
        ]
