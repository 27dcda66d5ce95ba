"""A model that plays the user. It sees what a customer would, and nothing else."""

import asyncio
import re
from typing import Any

from evalsuite.i18n import say
from evalsuite.net.apis import APIS
from evalsuite.net.services import Services, Tab
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.problems import Hopeless, Unmeasurable
from evalsuite.records.acting import Simulation
from evalsuite.records.messages import Message, as_messages, text_of
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.transcript import from_parts
from evalsuite.values.quoting import as_text

STOP = "###STOP###"
PROMPT = f"""You are a customer who is talking to an assistant. This is what you want, and what you know:

{{goal}}

Write only your next message, briefly, in the language of the lines above. Never play the assistant, and never invent \
facts that those lines do not give. Once you have what you want, or it is clear that you will not get it, write {STOP} \
and nothing else."""
_OPENING = "(The conversation begins. Write your first message.)"
_SILENCE = "(The assistant said nothing.)"
_STOPS = re.compile(r"[#＃]{3}\s*(?:STOP|ＳＴＯＰ)\s*[#＃]{3}", re.IGNORECASE)


class Simulator:
    """Its roles are the conversation's, swapped: it writes as the `assistant`, and reads the agent as the `user`."""

    def __init__(self, goal: str, model: ModelConfig, script: list[Any] | None, services: Services, tab: Tab) -> None:
        self._model, self._script, self._services, self._tab = model, script, services, tab
        self._prompt = PROMPT.format(goal=goal)
        self._messages: list[Message] = [
            {"role": "system", "content": self._prompt},
            {"role": "user", "content": _OPENING},
        ]
        self._usage: list[dict[str, Any]] = []
        self._asked, self._last_words = 0, ""
        self.inputs: list[Any] = []

    def says(self, text: Any) -> None:
        self.inputs.append(text)
        spoken = [text_of(message) for message in as_messages(text) if message["role"] == "user"]
        self._messages.append({"role": "assistant", "content": "\n".join(spoken) or "…"})

    def hears(self, answer: str | None) -> None:
        self._messages.append({"role": "user", "content": (answer or "").strip() or _SILENCE})

    async def next_message(self) -> str | None:
        """None once it is done."""
        try:
            text = self._last_words = await self._written()
            if not text:
                raise Unmeasurable(say("error.user-silent"))
            if _STOPS.search(text) and not self.inputs:
                raise Unmeasurable(say("error.user-stopped"))
        except Unmeasurable as error:
            why = say("error.user", why=error)
            raise (Hopeless if isinstance(error, Hopeless) else Unmeasurable)(why) from None
        return None if _STOPS.search(text) else text

    async def _written(self) -> str:
        self._asked += 1
        if self._script:
            return as_text(self._script[min(self._asked, len(self._script)) - 1]).strip()
        history, timeout = APIS[self._model.api].encode(self._messages), self._services.timeout
        try:
            async with asyncio.timeout(timeout) as deadline:
                reply = await self._services.ask(self._model, history, [], Stopwatch(deadline), self._tab)
        except TimeoutError:
            raise Unmeasurable(say("error.no-reply", timeout=timeout)) from None
        self._usage.append(reply.usage())
        if reply.cut_short:
            raise Unmeasurable(say(f"error.user.{reply.cut_short}"))
        return (from_parts({"messages": reply.messages}).output or "").strip()

    def record(self, ran_out: bool) -> Simulation:
        unsent = "" if self.inputs and self.inputs[-1] is self._last_words else self._last_words
        return Simulation(self._prompt, self.inputs, self._usage, unsent, ran_out)
