"""Any service that takes and gives JSON."""

from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote as url_quote
from urllib.parse import urlencode

from msgspec.structs import replace

from evalsuite.config import keys
from evalsuite.i18n import say
from evalsuite.net.failures import Retryable, broke_off
from evalsuite.net.finishes import meaning_of
from evalsuite.net.transport import Request
from evalsuite.plugins.registry import target
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import as_messages
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.sample import ANSWER_PARTS, Sample
from evalsuite.records.transcript import Transcript, from_answer, from_text
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.text.structures import structure_or_text
from evalsuite.values import kinds, paths
from evalsuite.values.kinds import about
from evalsuite.values.quoting import as_text, quote

_SERVICE = kinds.section(
    {
        "url": about(keys.ADDRESS, "The address.", "${AGENT_URL}/chat"),
        "method": about(
            kinds.choice("POST", "GET", "PUT", "PATCH"), "GET sends `body` as the query.", "GET", default="POST"
        ),
        "headers": keys.MODEL["properties"]["headers"],
        "body": about({}, 'A template. Default: {"input": the input}.', {"question": "{{ input }}"}),
        "output": about(kinds.FILLED_TEXT, "The path of the answer in the reply.", "choices[0].message.content"),
        "messages": about(kinds.FILLED_TEXT, "The path of the messages.", "trace.messages"),
        "tool_calls": about(kinds.FILLED_TEXT, "The path of the tool calls.", "trace.calls"),
        "context": about(kinds.FILLED_TEXT, "The path of the retrieved text.", "sources[*].text"),
        "thinking": about(kinds.FILLED_TEXT, "The path of the agent's thinking, where it has one.", "trace.reasoning"),
        "retries": keys.MODEL["properties"]["retries"],
    },
    "url",
)


@target
def http(service: Annotated[dict[str, Any], _SERVICE], *, _setup: Setup) -> Agent:
    """A web service.

    service: Its address, the request, and the paths into its reply. Example: {url: "${AGENT_URL}", output: reply}
    """
    return _Service(service, _setup)


class _Service(Agent):
    uses_http = True

    def __init__(self, settings: dict[str, Any], setup: Setup) -> None:
        self._method, self._retries = settings.get("method", "POST"), settings.get("retries", ModelConfig.retries)
        url = settings["url"].replace("{{", "{{ (").replace("}}", ") | urlencode | replace('/', '%2F') }}")
        self._url = setup.template(url, "http", "url")
        self._headers = setup.template(settings.get("headers", {}), "http", "headers")
        usual = None if self._method == "GET" and self._url.names else {"input": "{{ input }}"}
        self._body = setup.template(structure_or_text(settings.get("body", usual)), "http", "body")
        self._paths = {part: path for part, path in settings.items() if part in (*ANSWER_PARTS, "thinking")}

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        url, headers, body = (conversation.render(part, turn) for part in (self._url, self._headers, self._body))
        headers = {name: as_text(value) for name, value in headers.items()}
        form = any("x-www-form-urlencoded" in value for value in headers.values())
        if isinstance(body, dict) and (form or self._method == "GET"):
            query = urlencode({key: as_text(value) for key, value in body.items()}, quote_via=url_quote)
            url, body = (url, query.encode()) if form else (f"{url}{'&' if '?' in url else '?'}{query}", None)
        elif isinstance(body, str) and isinstance(self._body.source, str) and self._body.source.lstrip()[:2] != "{{":
            body = body.encode()  # the author wrote the whole body out as text
        prompt = [*conversation.history, *as_messages(turn.input)]
        request = Request(url, body, headers, self._retries, self._method)
        transcript: Transcript = await conversation.services.transport.send(
            request, lambda text: self._read_with_finish(text, prompt, conversation), conversation.watch
        )
        return transcript

    def _read_with_finish(self, text: str, prompt: list[Any], conversation: Conversation) -> Transcript:
        """A service that answers in OpenAI's shape says how its model finished, as a model's own API does."""
        reason = paths.lookup(text, "choices[0].finish_reason") if "finish_reason" in text else None
        finish = meaning_of(None if reason is paths.MISSING else reason)
        if finish == "failed":
            with suppress(Unmeasurable):
                conversation.partial = self._read(text, prompt)
            raise broke_off(reason)
        transcript = self._read(text, prompt)
        if finish == "unknown":
            return replace(transcript, status=str(reason), unknown_finish=str(reason))
        return transcript

    def _read(self, text: str, prompt: list[Any]) -> Transcript:
        if not self._paths:
            return from_text(text, prompt)
        if isinstance(reply := structure_or_text(text), str):
            raise Retryable(say("error.reply-not-json", text=quote(text, 200)))
        parts = {part: paths.lookup(reply, path) for part, path in self._paths.items()}
        for part, value in parts.items():
            # OpenAI-shaped services leave `tool_calls` out when there are none. Any other gap may be a typo.
            *above, last = paths.parse(self._paths[part])
            holder = paths.follow(reply, tuple(above))
            if value is paths.MISSING and last == "tool_calls" and isinstance(holder, dict) and "role" in holder:
                value = None
            if value is paths.MISSING and part == "thinking":
                value = parts[part] = None
            if value is paths.MISSING:
                raise Unmeasurable(say("error.reply-lacks", path=self._paths[part], reply=quote(reply, 300)))
            if value is None and part in ("output", "tool_calls"):
                parts[part] = "" if part == "output" else []
        kept = () if "output" in parts else ANSWER_PARTS
        whole = reply if isinstance(reply, dict) else {}
        return from_answer({k: v for k, v in whole.items() if k not in ANSWER_PARTS or k in kept} | parts, prompt)
