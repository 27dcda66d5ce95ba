"""Agents that speak A2A, in version 1.0 or 0.3, over JSON-RPC."""

import asyncio
from functools import partial
from typing import Annotated, Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from evalsuite.i18n import say
from evalsuite.net.events import Event
from evalsuite.net.incoming import Incoming
from evalsuite.net.transport import Request
from evalsuite.plugins.registry import register
from evalsuite.problems import Hopeless, Unmeasurable
from evalsuite.records.sample import Sample
from evalsuite.records.slo import SUCCESS
from evalsuite.records.transcript import WAITING, Transcript
from evalsuite.targets.agent import Agent, Conversation, Setup, new_id
from evalsuite.targets.platforms.platform import (
    Platform,
    Settings,
    address,
    options,
    question_in,
)
from evalsuite.targets.streams.translation import Translation, follow, reported
from evalsuite.text.structures import structure_or_text
from evalsuite.values.quoting import as_text, quote

_OPTIONS = options(address("Where the agent's card is served.", "http://localhost:9999"))
_CARDS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_METHODS = {"SendMessage": "message/send", "SendStreamingMessage": "message/stream", "GetTask": "tasks/get"}
"""Each with its name in version 0.3."""
_LOCAL = {"localhost", "127.0.0.1", "::1"}
_RUNNING, _WAITING = ("submitted", "working"), ("input-required", "auth-required")


@register("target", gives_way=True)
def a2a(settings: Annotated[Settings, _OPTIONS], *, _setup: Setup) -> Agent:
    """An agent that speaks A2A.

    settings: The address of its card, alone or with headers. Example: {url: "http://localhost:9999"}
    """
    return _A2a(settings, _setup)


class _Card(NamedTuple):
    url: str
    is_old: bool
    streams: bool


def _read_card(card: Any, served_at: str, has_headers: bool) -> _Card:
    fields = card if isinstance(card, dict) else {}
    usual = {"url": fields.get("url"), "transport": fields.get("preferredTransport") or "JSONRPC"}
    offered = fields.get("supportedInterfaces") or [usual, *(fields.get("additionalInterfaces") or ())]
    usable = [
        one for one in offered if one.get("url") and (one.get("protocolBinding") or one.get("transport")) == "JSONRPC"
    ]
    if not usable:
        raise Hopeless(say("error.no-card", url=served_at, card=quote(card, 300)))
    chosen = max(usable, key=lambda one: str(one.get("protocolVersion", "0")))
    named, served = urlsplit(urljoin(served_at, chosen["url"])), urlsplit(served_at)
    # A card made inside a container names the address that it has in there.
    if named.hostname == "0.0.0.0" or (named.hostname in _LOCAL and served.hostname not in _LOCAL):
        named = named._replace(scheme=served.scheme, netloc=served.netloc)
    if served.scheme == "https" and named.netloc == served.netloc:
        named = named._replace(scheme="https")  # behind a proxy, it does not know that it is served so
    if has_headers and named.hostname != served.hostname and not {named.hostname, served.hostname} <= _LOCAL:
        raise Hopeless(say("error.card-elsewhere", host=named.netloc))
    is_old = str(chosen.get("protocolVersion", "0")).startswith("0")
    return _Card(named.geturl(), is_old, bool((fields.get("capabilities") or {}).get("streaming")))


class _A2a(Platform):
    def __init__(self, settings: Settings, setup: Setup) -> None:
        super().__init__(settings, setup)
        self.needs_input()
        self._card: _Card | None = None

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        card = self._card = self._card or await self._fetch_card(turn, conversation)
        watch, events = conversation.watch, _Events()
        began = watch.elapsed_ms()

        def call(method: str, params: dict[str, Any]) -> Request:
            body = {"jsonrpc": "2.0", "id": 1, "method": _METHODS[method] if card.is_old else method, "params": params}
            return self.request(card.url, body, turn, conversation, **{} if card.is_old else {"A2A-Version": "1.0"})

        def send() -> Request:
            part = {"text": question_in(turn)} | ({"kind": "text"} if card.is_old else {})
            sender = {"role": "user", "kind": "message"} if card.is_old else {"role": "ROLE_USER"}
            message = {"messageId": new_id(), "parts": [part], **sender, **(conversation.memory or {})}
            return call(
                "SendStreamingMessage" if card.streams else "SendMessage",
                {"message": message, **self.more_fields(turn, conversation)},
            )

        async def read(incoming: Incoming) -> Transcript:
            return await follow(incoming, events, conversation, began)

        transcript, pause = await conversation.send(send, read), 0.1
        while events.state in _RUNNING:
            conversation.partial = transcript
            await asyncio.sleep(pause := min(pause * 1.5, 2))
            transcript = await conversation.send(partial(call, "GetTask", {"id": events.task}), read, False)
        waiting = {"taskId": events.task} if events.state in _WAITING else {}
        context = events.context or (conversation.memory or {}).get("contextId")
        conversation.memory = ({"contextId": context} if context else {}) | waiting
        return transcript

    async def _fetch_card(self, turn: Sample, conversation: Conversation) -> _Card:
        url = self.settings["url"].rstrip("/")
        failures = []
        for place in [url] if url.endswith(".json") else [url + name for name in _CARDS]:
            request = partial(self.request, place, None, turn, conversation)
            try:
                card = structure_or_text(await conversation.send(request, Incoming.whole_text, False))
            except Hopeless:
                raise
            except Unmeasurable as error:
                failures.append(say("error.no-card", url=place, card=error))
            else:
                return _read_card(card, place, bool(self.settings.get("headers")))
        raise Unmeasurable(failures[0])


def _text_of(parts: list[dict[str, Any]]) -> str:
    return "".join(as_text(part["data"]) if "data" in part else part.get("text", "") for part in parts)


class _Events(Translation):
    """It lasts for a whole task, which may take several replies."""

    def __init__(self) -> None:
        super().__init__()
        self.draft.is_one_message, self.draft.reveals_tools = True, False
        self.task = self.context = self.state = ""
        self._artifacts: dict[str, list[str]] = {}

    def take(self, event: Event) -> bool:
        if error := event.fields.get("error"):
            raise reported(f"{error['message']} ({error.get('code')})" if isinstance(error, dict) else error)
        if not isinstance(result := event.fields.get("result"), dict):
            return False
        wrapped = (result[key] for key in ("task", "message", "statusUpdate", "artifactUpdate") if key in result)
        result = next(wrapped, result)
        self.context = result.get("contextId") or self.context
        self.task = result.get("taskId") or result.get("id") or self.task
        for artifact in result.get("artifacts") or ([result["artifact"]] if "artifact" in result else ()):
            name = artifact.get("artifactId", "")
            pieces, text = self._artifacts.get(name, []) if result.get("append") else [], _text_of(artifact["parts"])
            extends_the_last = bool(pieces) and name == next(reversed(self._artifacts))
            self._artifacts[name] = pieces
            pieces += filter(None, [text])
            if extends_the_last:
                self.draft.text.add(text, event.at_ms)
                continue
            self.draft.text.restate(self._all_text(), event.at_ms)
        if "parts" in result:
            self._take_status("completed", _text_of(result["parts"]), event.at_ms)
        elif status := result.get("status"):
            state = status["state"].removeprefix("TASK_STATE_").lower().replace("_", "-")
            self._take_status(state, _text_of((status.get("message") or {}).get("parts") or []), event.at_ms)
        return True

    def _all_text(self, last: str = "") -> str:
        return "\n".join(filter(None, (*map("".join, self._artifacts.values()), last)))

    def _take_status(self, state: str, said: str, at_ms: float) -> None:
        draft, self.state = self.draft, state
        if state in _RUNNING:
            draft.has_ended, draft.status = False, SUCCESS
            return
        if state not in ("completed", "rejected", *_WAITING):
            raise reported(f"{state}: {said}" if said else state)
        if said and (state != "completed" or not self._artifacts):
            draft.text.restate(self._all_text(said), at_ms)
        draft.status = WAITING if state in _WAITING else "refused" if state == "rejected" else SUCCESS
        draft.has_ended = True

    def close(self, is_stream: bool) -> None:
        # A task that is still running is asked for again, until it ends or the time is up.
        self.draft.has_ended |= bool(self.task) and self.state in _RUNNING and not is_stream
