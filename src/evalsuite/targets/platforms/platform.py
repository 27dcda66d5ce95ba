"""What asking any platform involves."""

import re
from typing import Any

from evalsuite.config import keys
from evalsuite.i18n import say
from evalsuite.net.incoming import Incoming
from evalsuite.net.transport import Request
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message, as_messages, images_in, text_of
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.streams.translation import Translation, follow
from evalsuite.templating.templates import Template
from evalsuite.values import kinds
from evalsuite.values.kinds import Schema, about
from evalsuite.values.quoting import as_text

Settings = dict[str, Any]
API_KEY = about(kinds.FILLED_TEXT, "The key. Keep it in `.env`, and name it here.", "${AGENT_KEY}")


def options(url: Schema, *required: str, **own: Schema) -> Schema:
    """A platform that needs only its address may be written as just that."""
    common = {key: keys.MODEL["properties"][key] for key in ("headers", "retries")}
    common["body"] = about(kinds.MAPPING, "More fields for the request; templates.", {"model": "fast"})
    schema = kinds.section({"url": url, **own, **common}, "url", *required)
    return schema if required else kinds.or_just("url", schema)


def address(description: str, example: str) -> Schema:
    return about(keys.ADDRESS, description, example)


def base_of(url: str, ending: str) -> str:
    """People often paste the whole address of the call. `ending` is a pattern for the part that is ours to add."""
    return re.sub(f"(?:{ending})$", "", url.partition("?")[0].rstrip("/"))


def messages_in(turn: Sample) -> list[Message]:
    messages = as_messages(turn.input)
    if any(map(images_in, messages)):
        raise Unmeasurable(say("error.text-only"))
    return messages


def question_in(turn: Sample) -> str:
    """For a server that keeps the history itself, and so cannot be handed one."""
    if len(messages := messages_in(turn)) != 1:
        raise Unmeasurable(say("error.one-message"))
    return text_of(messages[0])


class Platform(Agent):
    """`conversation.memory` holds the `session` of the last reply's draft."""

    uses_http = True
    needs_session = False
    """Whether a later turn can be sent only with an id that the server has issued."""

    def __init__(self, settings: Settings, setup: Setup) -> None:
        self.settings, self._setup = settings, setup
        key = settings.get("api_key", "").strip().removeprefix("Bearer ")
        self._own_headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._headers, self._more = self.template("headers", {}), self.template("body", {})

    def template(self, key: str, default: Any) -> Template:
        return self._setup.template(self.settings.get(key, default), self._setup.config.entry.name, key)

    def needs_input(self) -> None:
        """So that a sample with none is refused before the run."""
        self._setup.template("{{ input }}", self._setup.config.entry.name)

    def compose(self, turn: Sample, conversation: Conversation) -> tuple[str, Any]:
        """The address and the body."""
        raise NotImplementedError

    def translation(self, sent: Any) -> Translation:
        """For the reply to this body."""
        raise NotImplementedError

    def request(self, url: str, body: Any, turn: Sample, conversation: Conversation, **headers: str) -> Request:
        given = {name: as_text(value) for name, value in conversation.render(self._headers, turn).items()}
        ours = {"Accept": "text/event-stream, application/json", **self._own_headers, **headers}
        ours = {name: value for name, value in ours.items() if name.lower() not in map(str.lower, given)}
        retries = self.settings.get("retries", ModelConfig.retries)
        return Request(url, body, ours | given, retries, "GET" if body is None else "POST")

    def more_fields(self, turn: Sample, conversation: Conversation) -> dict[str, Any]:
        return dict(conversation.render(self._more, turn))

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        if self.needs_session and conversation.history and not conversation.memory:
            raise Unmeasurable(say("error.no-conversation"))
        began, sent = conversation.watch.elapsed_ms(), list[Any]()

        def build() -> Request:
            url, body = self.compose(turn, conversation)
            sent.append(body | self.more_fields(turn, conversation))
            return self.request(url, sent[-1], turn, conversation)

        async def read(incoming: Incoming) -> Transcript:
            transcript = await follow(incoming, translation := self.translation(sent[-1]), conversation, began)
            conversation.memory = translation.draft.session or conversation.memory
            return transcript

        return await conversation.send(build, read)
