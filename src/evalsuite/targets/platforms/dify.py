"""Dify's chat apps, agents, chatflows and workflows."""

import re
from typing import Annotated, Any

from evalsuite.i18n import say
from evalsuite.net.events import Event
from evalsuite.plugins.registry import register
from evalsuite.problems import Unmeasurable, refuse
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import WAITING
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.platforms.platform import (
    API_KEY,
    Platform,
    Settings,
    address,
    base_of,
    options,
    question_in,
)
from evalsuite.targets.streams.translation import Translation, reported
from evalsuite.text.structures import structure_or_text
from evalsuite.values import kinds
from evalsuite.values.kinds import about
from evalsuite.values.quoting import as_text, is_blank, quote

_TOOL_FAILURE = re.compile(
    "tool invoke error|tool parameters validation error|there is not a tool named|unknown error:"
)
"""Dify tells of a failed tool only in the text of its result."""
_OPTIONS = options(
    address("The address of its API, up to `/v1`.", "https://api.dify.ai/v1"),
    "api_key",
    api_key=API_KEY,
    app=about(kinds.choice("chat", "workflow"), "Agents and chatflows count as `chat`.", "workflow", default="chat"),
    inputs=about(kinds.MAPPING, "The app's variables; templates.", {"city": "{{ city }}"}),
    output=about(kinds.FILLED_TEXT, "The output variable of a workflow that holds the answer.", "result"),
)


@register("target", gives_way=True)
def dify(settings: Annotated[Settings, _OPTIONS], *, _setup: Setup) -> Agent:
    """An app on Dify.

    settings: Its address and key. Example: {url: "https://api.dify.ai/v1", api_key: "${DIFY_KEY}"}
    """
    return _Dify(settings, _setup)


class _Dify(Platform):
    def __init__(self, settings: Settings, setup: Setup) -> None:
        super().__init__(settings, setup)
        self._is_workflow = settings.get("app") == "workflow" or settings["url"].rstrip("/").endswith("/workflows/run")
        self.needs_session = not self._is_workflow
        base = base_of(settings["url"], "/chat-messages|/workflows/run")
        self._url = base + ("/workflows/run" if self._is_workflow else "/chat-messages")
        self._inputs = self.template("inputs", {})
        if not self._is_workflow:
            self.needs_input()
        elif not self._inputs.names:
            raise refuse("workflow-without-inputs", setup.place("dify", "inputs"))

    def compose(self, turn: Sample, conversation: Conversation) -> tuple[str, Any]:
        body = {
            "inputs": conversation.render(self._inputs, turn),
            "user": conversation.id,
            "response_mode": "streaming",
        }
        if not self._is_workflow:
            body["query"] = question_in(turn)
            body |= {"conversation_id": conversation.memory} if conversation.memory else {}
        return self._url, body

    def translation(self, sent: Any) -> Translation:
        return _Events(self._is_workflow, self.settings.get("output"))


class _Events(Translation):
    def __init__(self, is_workflow: bool, output: str | None) -> None:
        super().__init__()
        self._is_workflow, self._output, self._is_agent = is_workflow, output, False
        self.draft.is_one_message = True
        self._awaited = {"workflow_finished" if is_workflow else "message_end"}
        """A chatflow sends both, in either order."""

    def take(self, event: Event) -> bool:
        draft, fields = self.draft, event.fields
        kind, data = fields.get("event"), fields.get("data") or {}
        if kind == "error" or (not kind and "code" in fields and "message" in fields):
            raise reported(fields, fields.get("status"))
        draft.session = fields.get("conversation_id") or draft.session
        if "mode" in fields or (not kind and ("answer" in fields or "outputs" in data)):
            self._take_blocking(fields, event.at_ms)
            return True
        match kind:
            case "message" if not self._is_agent:
                draft.text.add(fields["answer"], event.at_ms)
            case "agent_message":
                self._is_agent = True
                draft.text.add(fields["answer"], event.at_ms)
            case "message" | "message_replace" if fields["answer"] or kind == "message_replace":
                draft.text.restate(fields["answer"], event.at_ms)
            case "text_chunk" if self._is_workflow:
                draft.text.add(data["text"], event.at_ms)
            case "reasoning_chunk":
                draft.thinking.append(data["reasoning"])
            case "agent_thought":
                self._take_thought(fields)
            case "agent_log":
                self._take_agent_log(data)
            case "node_started" | "node_finished":
                self._take_node(data, is_finished=kind == "node_finished")
            case "workflow_started":
                self._awaited.add("workflow_finished")
            case "message_end":
                self._take_metadata(fields.get("metadata") or {})
            case "workflow_finished":
                self._take_result(data, event.at_ms)
            case "workflow_paused":
                draft.status = WAITING
        self._awaited.discard(str(kind))
        draft.has_ended = not self._awaited or draft.status == WAITING
        return isinstance(kind, str)

    def _take_blocking(self, reply: dict[str, Any], at_ms: float) -> None:
        self.draft.reveals_tools, self.draft.has_ended = False, True
        if "answer" in reply:
            self.draft.text.add(reply["answer"], at_ms)
            self._take_metadata(reply.get("metadata") or {})
        else:
            self._take_result(reply["data"], at_ms)

    def _take_thought(self, thought: dict[str, Any]) -> None:
        """It comes again as it fills. Its input and observation are keyed by the tools' names, or are plain."""
        names = [name for name in (thought.get("tool") or "").split(";") if name]
        inputs, results = (structure_or_text(thought.get(key) or "") for key in ("tool_input", "observation"))
        ids = [f"{thought['id']}-{number}" for number in range(len(names))]
        for call_id, name in zip(ids, names, strict=True):
            self.draft.call(call_id, name).arguments = _own_part(inputs, name)
        for call_id, name in zip(ids, names, strict=True) if results else ():
            self._settle(call_id, _own_part(results, name))

    def _take_agent_log(self, log: dict[str, Any]) -> None:
        """The steps of an Agent node. Its two strategies name their fields differently."""
        logged = log["data"] if isinstance(log.get("data"), dict) else {}
        told = logged["output"] if isinstance(logged.get("output"), dict) else {}
        label = str(log.get("label", ""))
        if not label.startswith("CALL "):
            return
        call = self.draft.call(log.get("id") or log.get("message_id"), label.removeprefix("CALL "))
        call.arguments = told.get("tool_call_input") or logged.get("tool_call_args") or call.arguments
        if log.get("status") != "start":
            self._settle(call.id, told.get("tool_response", logged.get("output")), log.get("error"))

    def _settle(self, call_id: str, result: Any, error: Any = None) -> None:
        self.draft.settle(call_id, result, error or bool(_TOOL_FAILURE.match(str(result))))

    def _take_node(self, node: dict[str, Any], is_finished: bool) -> None:
        outputs = node.get("outputs") or {}
        if node.get("node_type") == "knowledge-retrieval" and is_finished:
            self.draft.retrieved([passage.get("content") for passage in outputs.get("result") or ()])
        if node.get("node_type") in ("tool", "http-request"):
            call = self.draft.call(node["id"], node.get("title") or node["node_type"])
            call.arguments = node.get("inputs") or call.arguments
            if is_finished:
                self.draft.settle(call.id, outputs, node.get("error") or node.get("status") in ("failed", "exception"))

    def _take_metadata(self, metadata: dict[str, Any]) -> None:
        draft, usage = self.draft, metadata.get("usage") or {}
        draft.count(input_tokens=usage.get("prompt_tokens"), output_tokens=usage.get("completion_tokens"))
        if "total_tokens" in usage:
            draft.figures["unsplit_tokens"] = usage["total_tokens"]
        if usage.get("currency") == "USD" and usage.get("total_price") is not None:
            draft.count(cost_usd=float(usage["total_price"]))
        if "retriever_resources" in metadata:
            draft.retrieved([passage.get("content") for passage in metadata["retriever_resources"] or ()])

    def _take_result(self, result: dict[str, Any], at_ms: float) -> None:
        draft, status = self.draft, result.get("status")
        if result.get("total_tokens") is not None:
            draft.figures.setdefault("unsplit_tokens", result["total_tokens"])
        if status in ("failed", "stopped"):
            raise reported(result.get("error") or status)
        if status not in (None, "succeeded"):
            draft.status = WAITING if status == "paused" else str(status)
        if not self._is_workflow:
            return
        answer = outputs = result.get("outputs") or {}
        if self._output and self._output not in outputs and draft.status != WAITING:
            raise Unmeasurable(say("error.reply-lacks", path=self._output, reply=quote(outputs, 300)))
        if self._output or len(outputs) == 1:
            answer = outputs.get(self._output or next(iter(outputs)))
        has_any = any(not is_blank(value) for value in outputs.values())
        draft.text.restate(as_text(answer) if has_any and answer is not None else "", at_ms)
        draft.data = answer if has_any and isinstance(answer, dict | list) else None


def _own_part(value: Any, tool: str) -> Any:
    return value[tool] if isinstance(value, dict) and tool in value else value
