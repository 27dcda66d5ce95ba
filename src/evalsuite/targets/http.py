"""Any service that takes JSON, and gives JSON or a stream."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Annotated, Any
from urllib.parse import quote as url_quote
from urllib.parse import urlencode

from evalsuite.config import keys
from evalsuite.i18n import say
from evalsuite.net.incoming import Incoming
from evalsuite.net.transport import Request, cookie_jar
from evalsuite.plugins.registry import target
from evalsuite.problems import Unmeasurable, refuse
from evalsuite.records.messages import as_messages
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.http_replies import Replies
from evalsuite.targets.streams.advice import as_line, sessions_in
from evalsuite.targets.streams.described import STREAM, value_at
from evalsuite.text.structures import structure_or_text
from evalsuite.values import kinds
from evalsuite.values.kinds import about
from evalsuite.values.quoting import as_text, is_blank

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
        "stream": about(
            STREAM, "How to read a reply that is a stream.", {"text": "delta.text", "done": {"type": "end"}}
        ),
        "session": about(
            kinds.FILLED_TEXT, "The path of the id that later turns send as `session_id`.", "data.session"
        ),
        "cookies": about(kinds.BOOLEAN, "Keep the server's cookies within each trial.", True, default=False),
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


@dataclass
class _Memory:
    """What a trial's earlier turns were given."""

    cookies: Any
    session: Any = None
    likely_paths: list[str] = field(default_factory=list)
    """Where the last reply seemed to have an id, for the message when `session` finds none."""


class _Service(Agent):
    uses_http = True

    def __init__(self, settings: dict[str, Any], setup: Setup) -> None:
        self._method, self._retries = settings.get("method", "POST"), settings.get("retries", ModelConfig.retries)
        self._replies, self._session = Replies(settings), settings.get("session")
        self._keeps_cookies = settings.get("cookies", False)
        # Without `session`, a sample's own column may have this name.
        template = partial(setup.template, own_names=["session_id"] if self._session else [])
        url = settings["url"].replace("{{", "{{ (").replace("}}", ") | urlencode | replace('/', '%2F') }}")
        self._url = template(url, "http", "url")
        self._headers = template(settings.get("headers", {}), "http", "headers")
        usual = None if self._method == "GET" and self._url.names else {"input": "{{ input }}"}
        self._body = template(structure_or_text(settings.get("body", usual)), "http", "body")
        names = {*self._url.names, *self._headers.names, *self._body.names}
        if self._session and "session_id" not in names:
            raise refuse("session-unused", setup.place("http", "session"))
        if "stream" in settings and (clash := next((k for k in ("output", "messages") if k in settings), None)):
            raise refuse("path-beside-stream", setup.place("http", clash), key=clash)
        self._server_remembers = bool(self._session or self._keeps_cookies or "conversation_id" in names)

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        if self._session and conversation.history and conversation.memory.session is None:
            lines = [as_line("session", path) for path in conversation.memory.likely_paths]
            advice = say("advice.instead", line=lines[0]) if lines else say("advice.find-session")
            raise Unmeasurable(say("error.no-session", path=self._session, advice=advice).strip())
        prompt, began = [*conversation.history, *as_messages(turn.input)], conversation.watch.elapsed_ms()

        async def read(incoming: Incoming) -> Transcript:
            transcript = await self._replies.read(incoming, prompt, conversation, began)
            if self._session:
                given: Iterator[Any] = (value_at(event, self._session) for event in reversed(incoming.events))
                given = chain(given, [incoming.headers.get(self._session)])
                memory = conversation.memory
                memory.session = next((value for value in given if not is_blank(value)), memory.session)
                memory.likely_paths = [] if memory.session else list(sessions_in(incoming.events))
            return transcript

        return await conversation.send(partial(self._request, turn, conversation), read, self._server_remembers)

    def advice_on(self, reply: str, conversation_id: str) -> Iterator[str]:
        return self._replies.advice_on(reply, conversation_id)

    def _request(self, turn: Sample, conversation: Conversation) -> Request:
        memory = conversation.memory = conversation.memory or _Memory(cookie_jar() if self._keeps_cookies else None)
        own = {"session_id": memory.session} if self._session else {}
        # An address and a header have no way to say null.
        in_text = {name: "" if value is None else value for name, value in own.items()}
        url, headers = (conversation.render(part, turn, **in_text) for part in (self._url, self._headers))
        headers = {name: as_text(value) for name, value in headers.items() if value != "" or not own}
        body = conversation.render(self._body, turn, **own)
        form = any("x-www-form-urlencoded" in value for value in headers.values())
        if isinstance(body, dict) and (form or self._method == "GET"):
            pairs = {key: as_text(value) for key, value in body.items() if value is not None or not own}
            query = urlencode(pairs, quote_via=url_quote)
            url, body = (url, query.encode()) if form else (f"{url}{'&' if '?' in url else '?'}{query}", None)
        elif isinstance(body, str) and isinstance(self._body.source, str) and self._body.source.lstrip()[:2] != "{{":
            body = body.encode()  # the author wrote the whole body out as text
        return Request(url, body, headers, self._retries, self._method, memory.cookies)
