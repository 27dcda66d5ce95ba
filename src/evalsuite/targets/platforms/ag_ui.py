"""Agents that speak AG-UI."""

from dataclasses import dataclass, field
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
from evalsuite.targets.streams.draft import Call
from evalsuite.targets.streams.translation import Translation, reported
from evalsuite.values.quoting import as_text

_OPTIONS = options(address("The agent's address.", "http://localhost:8000/agent"))


@register("target", gives_way=True)
def ag_ui(settings: Annotated[Settings, _OPTIONS], *, _setup: Setup) -> Agent:
    """An agent that speaks AG-UI.

    settings: Its address, alone or with headers. Example: {url: "http://localhost:8000/agent"}
    """
    return _AgUi(settings, _setup)


@dataclass
class _Thread:
    """The caller keeps the conversation, and sends all of it with each turn."""

    messages: list[dict[str, Any]] = field(default_factory=list)
    state: Any = field(default_factory=dict)
    interrupts: list[str] = field(default_factory=list)


class _AgUi(Platform):
    def __init__(self, settings: Settings, setup: Setup) -> None:
        super().__init__(settings, setup)
        self.needs_input()

    def compose(self, turn: Sample, conversation: Conversation) -> tuple[str, Any]:
        thread = conversation.memory or _Thread()
        messages = thread.messages + [
            {"id": new_id(), "role": m["role"], "content": text_of(m)} for m in messages_in(turn)
        ]
        body = {"threadId": conversation.id, "runId": new_id(), "messages": messages, "state": thread.state}
        if thread.interrupts:
            # Nobody is there to approve anything.
            body["resume"] = [{"interruptId": name, "status": "cancelled"} for name in thread.interrupts]
        return self.settings["url"], body | {"tools": [], "context": [], "forwardedProps": {}}

    def translation(self, sent: Any) -> Translation:
        return _Events(_Thread(sent["messages"], sent["state"]))


class _Events(Translation):
    def __init__(self, before: _Thread) -> None:
        super().__init__()
        self._before, self._after = before, _Thread(state=before.state)
        self._snapshot: list[dict[str, Any]] = []
        self._message_id = self._call_id = None
        self._of_others: set[Any] = set()
        """The ids of messages that are not the agent's."""
        self._ids: dict[int, str] = {}
        """The server's id for each step of the draft that it gave one."""

    def take(self, event: Event) -> bool:
        draft, fields = self.draft, event.fields
        match kind := fields.get("type"):
            case "TEXT_MESSAGE_START" | "TEXT_MESSAGE_CHUNK" if fields.get("role") not in (None, "assistant"):
                self._of_others.add(fields.get("messageId"))
            case "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK" if fields.get("delta"):
                if fields.get("messageId") not in self._of_others:
                    self._say(fields.get("messageId") or self._message_id, fields["delta"], event.at_ms)
            case "CUSTOM" if fields.get("name") == "on_interrupt":  # as LangGraph's adapter tells of one
                draft.status = WAITING
            case "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK":
                self._call_id = fields.get("toolCallId") or self._call_id
                draft.call(self._call_id, fields.get("toolCallName")).arguments += fields.get("delta") or ""
            case "TOOL_CALL_RESULT":
                draft.settle(fields["toolCallId"], fields.get("content"), fields.get("error"))
            case "MESSAGES_SNAPSHOT":
                self._snapshot = fields["messages"]
            case "STATE_SNAPSHOT":
                self._after.state = fields["snapshot"]
            case "RUN_ERROR":
                raise reported(fields)
            case "RUN_FINISHED":
                self._take_ending(fields, event.at_ms)
            case str() if kind.startswith(("REASONING_", "THINKING_")):
                draft.thinking.append(fields.get("delta") or "")
        return isinstance(kind, str) and kind.isupper()

    def _say(self, message_id: Any, text: str, at_ms: float) -> None:
        said = self.draft.text
        said.add(f"\n{text}" if said and message_id != self._message_id else text, at_ms)
        self._ids.setdefault(len(self.draft.steps) - 1, message_id)
        self._message_id = message_id

    def _take_ending(self, ending: dict[str, Any], at_ms: float) -> None:
        draft, outcome = self.draft, ending.get("outcome") or {}
        outcome = {"type": outcome} if isinstance(outcome, str) else outcome
        for usage in ending.get("usage") or ():
            draft.count(input_tokens=usage.get("inputTokens"), output_tokens=usage.get("outputTokens"))
        self._take_snapshot(at_ms)
        if outcome.get("type") == "cancelled":
            raise reported("cancelled")
        if outcome.get("type") == "interrupt":
            draft.status = WAITING
            self._after.interrupts = [interrupt["id"] for interrupt in outcome.get("interrupts") or ()]
        self._after.messages = [*self._before.messages, *self._said()]
        draft.session, draft.has_ended = self._after, True

    def _take_snapshot(self, at_ms: float) -> None:
        """Some servers tell of a call, or of the answer itself, only there."""
        draft, messages = self.draft, self._snapshot
        asked = max((index for index, message in enumerate(messages) if message["role"] == "user"), default=-1)
        known = {message["id"] for message in self._before.messages}
        texts = [step for step in draft.steps if isinstance(step, TimedText)]
        steps_before = len(draft.steps)
        for message in (message for message in messages[asked + 1 :] if message.get("id") not in known):
            if message["role"] == "tool":
                draft.settle(message["toolCallId"], message.get("content"), message.get("error"))
            elif message["role"] == "assistant":
                if message.get("content") and not texts:
                    self._say(message.get("id"), message["content"], at_ms)
                for call in message.get("toolCalls") or ():
                    draft.call(call["id"], call["function"]["name"]).arguments = call["function"]["arguments"]
        if texts and draft.steps[steps_before - 1] is texts[-1]:
            draft.steps.append(draft.steps.pop(steps_before - 1))  # the answer stays last

    def _said(self) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = []
        for index, step in enumerate(self.draft.steps):
            if isinstance(step, TimedText):
                messages.append({"id": self._ids.get(index) or new_id(), "role": "assistant", "content": str(step)})
            elif isinstance(step, Call):
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"id": new_id(), "role": "assistant"})
                function = {"name": step.name, "arguments": step.arguments or "{}"}
                messages[-1].setdefault("toolCalls", []).append(
                    {"id": step.id, "type": "function", "function": function}
                )
            else:
                result = as_text(step.result or "")
                messages.append({"id": new_id(), "role": "tool", "toolCallId": step.call.id, "content": result})
        return messages
