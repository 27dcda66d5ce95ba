"""What the trials of one run share: the connection pool, the cache, the money spent and the reason to stop."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from msgspec import Struct

from evalsuite.i18n import say
from evalsuite.net.apis import APIS, build_request, read_reply
from evalsuite.net.apis.reply import Json, Reply
from evalsuite.net.cache import Cache
from evalsuite.net.embeddings import Embeddings
from evalsuite.net.failures import broke_off
from evalsuite.net.incoming import Incoming
from evalsuite.net.prices import VERDICT_TOKENS, cost_of, likely_output, likely_tokens
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.net.transport import Request, Transport
from evalsuite.problems import Hopeless, Unmeasurable
from evalsuite.records.messages import Message
from evalsuite.records.model_config import ModelConfig

_ABOUT_THE_SCHEMA = re.compile(
    r"response_format|json_?schema|json mode|output_config|text\.format|structured output", re.I
)


class BrokenOff(Unmeasurable):
    """Every try ended in a finish reason that means failure."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message)
        self.reply = reply


class Tab(Struct):
    """Calls that are probably billed, though no answer came of them."""

    unanswered: list[tuple[ModelConfig, list[Json]]] = []
    wasted: float = 0

    def estimate(self, usual_output: int) -> float:
        costs = (
            cost_of(model, likely_tokens(sent), likely_output(model, usual_output)) for model, sent in self.unanswered
        )
        return self.wasted + sum(cost or 0 for cost in costs)


class Services:
    def __init__(self, timeout: float) -> None:
        self.transport, self.cache = Transport(), Cache()
        self.timeout = timeout
        self.judge_spending = 0.0
        self.halted = ""
        self.is_offline = False
        """Whether only the cache may answer."""
        self._embeddings: Embeddings | None = None
        self._without_schema: set[tuple[str, str]] = set()

    def halt(self, reason: str) -> None:
        self.halted = self.halted or reason

    def _refuse_unless_askable(self, model: ModelConfig) -> None:
        if self.is_offline:
            raise Unmeasurable(say("error.not-asked"))
        if model.lacks_key:
            raise Hopeless(say("error.no-key", name=model.name, variable=model.lacks_key))

    def embeddings(self, model: ModelConfig) -> Embeddings:
        """A suite has one such model."""

        async def send(request: Request, read: Callable[[Incoming], Awaitable[Any]]) -> Any:
            self._refuse_unless_askable(model)
            try:
                async with asyncio.timeout(self.timeout) as deadline:
                    body = await self.transport.send(request, read, Stopwatch(deadline))
            except TimeoutError:
                raise Unmeasurable(say("error.no-reply", timeout=self.timeout)) from None
            self.judge_spending += cost_of(model, likely_tokens(request.body["input"]), 0) or 0
            return body

        self._embeddings = self._embeddings or Embeddings(model, self.cache, send)
        return self._embeddings

    async def ask(
        self,
        model: ModelConfig,
        history: list[Json],
        tools: list[Json],
        watch: Stopwatch,
        tab: Tab,
        schema: Json | None = None,
    ) -> Reply:
        self._refuse_unless_askable(model)
        broken: list[Reply] = []

        request = build_request(model, history, tools, schema)

        async def read(incoming: Incoming) -> Reply:
            await incoming.follow(lambda event: event.is_done)
            reply = read_reply(model.api, incoming.text, incoming.events if incoming.is_stream else None, request.url)
            tokens = reply.input_tokens, reply.output_tokens, reply.cache_read_tokens, reply.cache_write_tokens
            reply.cost_usd = cost_of(model, *tokens)
            if reply.finish == "failed":
                broken.append(reply)
                tab.wasted += reply.cost_usd or 0
                raise broke_off(reply.finish_reason)
            return reply

        # A call that is cancelled, as one that times out is, stays on the tab.
        tab.unanswered.append(call := (model, [*history, *tools]))
        try:
            reply = await self.transport.send(request, read, watch)
        except Unmeasurable as error:
            tab.unanswered.remove(call)
            if broken and not isinstance(error, Hopeless):
                raise BrokenOff(str(error), broken[-1]) from None
            raise
        tab.unanswered.remove(call)
        return reply

    async def ask_judge(self, model: ModelConfig, messages: list[Message], schema: Json) -> Reply:
        """Asks for structured output, and in words alone where the server does not have it."""
        identity, tab = (model.base_url, model.name), Tab()
        wanted = None if identity in self._without_schema else schema
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                reply = await self.ask(model, APIS[model.api].encode(messages), [], Stopwatch(deadline), tab, wanted)
        except TimeoutError:
            raise Unmeasurable(say("error.no-reply", timeout=self.timeout)) from None
        except Unmeasurable as error:
            if not (wanted and _ABOUT_THE_SCHEMA.search(str(error))):
                raise
            self._without_schema.add(identity)
            return await self.ask_judge(model, messages, schema)
        finally:
            self.judge_spending += tab.estimate(VERDICT_TOKENS)
        self.judge_spending += reply.cost_usd or 0
        return reply


active: ContextVar[Services] = ContextVar("evalsuite_services")
current_services = active.get
