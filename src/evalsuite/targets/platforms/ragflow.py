"""Chat assistants on RAGFlow."""

import re
from typing import Annotated, Any
from urllib.parse import quote as url_quote

from evalsuite.i18n import say
from evalsuite.net.events import Event
from evalsuite.plugins.registry import register
from evalsuite.problems import Unmeasurable
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript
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
from evalsuite.values import kinds
from evalsuite.values.kinds import about

_OPTIONS = options(
    address("Its host.", "http://ragflow.example.com"),
    "api_key",
    "chat_id",
    api_key=API_KEY,
    chat_id=about(kinds.FILLED_TEXT, "The id of the chat assistant.", "d90fd732646f11f1803d2fb3c77f9b23"),
)
_BAD_KEY = 109
_GREETS = re.compile("(?i)your assistant|(how|what) can I|你的助[理手]|可以帮")


@register("target", gives_way=True)
def ragflow(settings: Annotated[Settings, _OPTIONS], *, _setup: Setup) -> Agent:
    """A chat assistant on RAGFlow.

    settings: Its host, key and id. Example: {url: "http://ragflow.example.com", api_key: "${RAG_KEY}", chat_id: d90fd7}
    """
    return _RagFlow(settings, _setup)


class _Greeting(Unmeasurable):
    """An older server answers a call that has no session with only its greeting, and a session to ask in."""

    def __init__(self, session: str) -> None:
        super().__init__(say("error.only-greeting"))
        self.session = session


class _RagFlow(Platform):
    needs_session = True

    def __init__(self, settings: Settings, setup: Setup) -> None:
        super().__init__(settings, setup)
        self.needs_input()
        host = base_of(settings["url"], "/api(/v1(/chats?/.*)?)?")
        self._url = f"{host}/api/v1/chats/{url_quote(settings['chat_id'], safe='')}/completions"

    def compose(self, turn: Sample, conversation: Conversation) -> tuple[str, Any]:
        session = {"session_id": conversation.memory} if conversation.memory else {}
        return self._url, {"question": question_in(turn), "stream": True, **session}

    def translation(self, sent: Any) -> Translation:
        return _Events(may_greet="session_id" not in sent)

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        try:
            return await super().answer(turn, conversation)
        except _Greeting as greeting:
            conversation.memory, conversation.partial = greeting.session, None
        return await super().answer(turn, conversation)


class _Events(Translation):
    """A reply in one piece would be simpler, but would give no time to the first text."""

    def __init__(self, may_greet: bool) -> None:
        super().__init__()
        self.draft.is_one_message, self.draft.reveals_tools = True, False
        self._may_greet, self._is_thinking = may_greet, False
        self._replies: list[dict[str, Any]] = []
        self._pieces: list[str] = []
        self._is_in_deltas = False

    def take(self, event: Event) -> bool:
        draft, data = self.draft, event.fields.get("data")
        if code := event.fields.get("code"):
            raise reported(event.data, 401 if code in (_BAD_KEY, 401) else None)
        if not (isinstance(data, dict) and "answer" in data):
            draft.has_ended |= data is True
            return False
        self._replies.append(data)
        draft.session = data.get("session_id") or draft.session
        if "chunks" in (reference := data.get("reference") or {}):
            chunks = reference["chunks"].values() if isinstance(reference["chunks"], dict) else reference["chunks"]
            draft.retrieved([chunk.get("content") or chunk.get("content_with_weight") for chunk in chunks])
        self._take_text(data, event.at_ms)
        return True

    def _take_text(self, data: dict[str, Any], at_ms: float) -> None:
        draft, text = self.draft, data["answer"] or ""
        self._is_thinking = bool(data.get("start_to_think") or self._is_thinking) and not data.get("end_to_think")
        if self._is_thinking:
            draft.thinking.append(text)
            return
        self._pieces.append(text)
        if text and (data.get("final") is not False or self._restates(text)):
            draft.text.restate(text, at_ms)
        else:
            draft.text.add(text, at_ms)

    def _restates(self, text: str) -> bool:
        """A newer server sends pieces, or with `legacy` all the text so far. Nothing but the text says which."""
        if not self._is_in_deltas:
            so_far = str(self.draft.text).removesuffix("</think>")
            self._is_in_deltas = bool(self.draft.thinking) or not text.startswith(so_far)
        return not self._is_in_deltas

    def close(self, is_stream: bool) -> None:
        self.draft.has_ended |= not is_stream
        draft, (first, *later) = self.draft, self._replies
        if self._is_in_deltas and not (self._replies[-1].get("final") and self._replies[-1]["answer"]):
            # The first pieces may have looked like restatements, as those of "哈哈哈" do.
            draft.text.restate("".join(self._pieces), 0)
        if "**ERROR**" in (text := str(draft.text)):
            raise reported(text[text.index("**ERROR**") :])
        is_greeting = first["id"] is None if "id" in first else _GREETS.search(text)
        if self._may_greet and not later and draft.session and is_greeting:
            raise _Greeting(draft.session)
