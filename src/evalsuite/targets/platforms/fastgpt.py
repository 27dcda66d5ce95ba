"""Apps on FastGPT."""

from typing import Annotated, Any

from evalsuite.net.events import Event
from evalsuite.plugins.registry import register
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
from evalsuite.targets.streams.draft import Call
from evalsuite.targets.streams.translation import Translation, reported
from evalsuite.values import kinds
from evalsuite.values.kinds import about

_OPTIONS = options(
    address("The address of its API, up to `/api`.", "https://cloud.fastgpt.cn/api"),
    "api_key",
    api_key=API_KEY,
    app_id=about(kinds.FILLED_TEXT, "The app's id, if the key is the account's and not the app's.", "66c5a1"),
    variables=about(kinds.MAPPING, "The app's variables; templates.", {"city": "{{ city }}"}),
)


@register("target", gives_way=True)
def fastgpt(settings: Annotated[Settings, _OPTIONS], *, _setup: Setup) -> Agent:
    """An app on FastGPT.

    settings: Its address and key. Example: {url: "https://cloud.fastgpt.cn/api", api_key: "${FASTGPT_KEY}"}
    """
    return _FastGpt(settings, _setup)


class _FastGpt(Platform):
    def __init__(self, settings: Settings, setup: Setup) -> None:
        super().__init__(settings, setup)
        self._variables = self.template("variables", {})
        self.needs_input()

    def compose(self, turn: Sample, conversation: Conversation) -> tuple[str, Any]:
        body = {
            "chatId": conversation.id,
            "stream": True,
            "detail": True,
            "variables": conversation.render(self._variables, turn),
            "messages": [{"role": "user", "content": question_in(turn)}],
        }
        body |= {"appId": self.settings["app_id"]} if "app_id" in self.settings else {}
        return base_of(self.settings["url"], "/v1(/chat/completions)?") + "/v1/chat/completions", body

    def translation(self, sent: Any) -> Translation:
        return _Events()


class _Events(Translation):
    """Its `usage` is a constant, so tokens come from its nodes."""

    def __init__(self) -> None:
        super().__init__()
        self.draft.is_one_message, self.draft.reveals_tools = True, False

    def take(self, event: Event) -> bool:
        draft, fields = self.draft, event.fields
        if event.name == "error" or fields.get("error") or ("code" in fields and "statusText" in fields):
            is_the_key = "unAuth" in str(fields.get("statusText"))
            raise reported(event.data, 401 if is_the_key else None)
        draft.reveals_tools |= bool(event.name)  # without `detail`, events have no names and tell of no tools
        match event.name:
            case _ if event.is_done:
                draft.has_ended = True
            case "" | "answer" | "fastAnswer" if "choices" in fields:
                self._take_answer(fields, event.at_ms)
            case "toolCall" | "toolParams" | "toolResponse":
                tool = fields["tool"]
                call = draft.call(tool["id"], tool.get("functionName"))
                if event.name == "toolResponse":
                    draft.settle(call.id, tool.get("response"))
                else:
                    call.name = call.name or tool["toolName"]
                    call.arguments += tool.get("params") or ""
            case "interactive":
                self._take_interactive(fields["interactive"], event.at_ms)
            case "flowResponses":
                self._take_run(event.data)
            case _:
                return event.name == "flowNodeStatus"
        return not event.is_done

    def _take_answer(self, chunk: dict[str, Any], at_ms: float) -> None:
        draft = self.draft
        for choice in chunk["choices"][:1]:
            said = choice.get("delta") or choice.get("message") or {}
            draft.thinking.append(said.get("reasoning_content") or "")
            content = said.get("content") or ""
            for part in content if isinstance(content, list) else [{"text": {"content": content}}]:
                draft.text.add((part.get("text") or {}).get("content") or "", at_ms)
                draft.thinking.append((part.get("reasoning") or {}).get("content") or "")
                if part.get("interactive"):
                    self._take_interactive(part["interactive"], at_ms)
            self.finish_with(choice.get("finish_reason"))
            if "message" in choice:
                draft.has_ended, draft.reveals_tools = True, False
                self._take_run(chunk.get("responseData") or [])

    def _take_interactive(self, form: dict[str, Any], at_ms: float) -> None:
        self.draft.status = WAITING
        if question := (form.get("params") or {}).get("description"):
            self.draft.text.add(f"\n{question}" if self.draft.text else question, at_ms)

    def _take_run(self, nodes: list[dict[str, Any]]) -> None:
        self._take_nodes(nodes)
        # An app may be set to hide its tools' events.
        if not any(isinstance(step, Call) for step in self.draft.steps):
            for number, tool in enumerate(tool for node in nodes for tool in node.get("toolDetail") or ()):
                self.draft.call(number, tool.get("moduleName") or "tool").arguments = tool.get("toolInput")
                self.draft.settle(number, tool.get("toolRes"), tool.get("errorText"))
        if nodes and (error := nodes[-1].get("errorText")):
            raise reported(error)

    def _take_nodes(self, nodes: list[dict[str, Any]]) -> None:
        for node in nodes:
            if "quoteList" in node:
                quotes = node["quoteList"] or ()
                self.draft.retrieved(["\n".join(filter(None, (one.get("q"), one.get("a")))) for one in quotes])
            for sent, written in (("inputTokens", "outputTokens"), ("toolCallInputTokens", "toolCallOutputTokens")):
                self.draft.count(input_tokens=node.get(sent), output_tokens=node.get(written))
            self.draft.count(unsplit_tokens=node.get("tokens"))
            self._take_nodes(
                [inner for key in ("toolDetail", "pluginDetail", "loopDetail") for inner in node.get(key) or ()]
            )
