"""What the trials of one run share: the connection pool, the cache, the money spent and the reason to stop."""

import asyncio
import re
from contextvars import ContextVar
from functools import partial

from evalsuite.core.messages import Message
from evalsuite.core.model_config import ModelConfig
from evalsuite.core.problems import Hopeless, Unmeasurable
from evalsuite.llm.apis import APIS, build_request, read_reply
from evalsuite.llm.apis.reply import Json, Reply
from evalsuite.llm.cache import Cache
from evalsuite.llm.prices import cost_of
from evalsuite.llm.transport import Stopwatch, Transport

_ABOUT_THE_SCHEMA = re.compile(r"response_format|json_schema|output_config|text\.format|structured output", re.I)


class Services:
    def __init__(self, timeout: float) -> None:
        self.transport, self.cache = Transport(), Cache()
        self.timeout = timeout
        self.judge_spending = 0.0
        self.halted = ""
        self._without_schema: set[tuple[str, str]] = set()

    def halt(self, reason: str) -> None:
        self.halted = self.halted or reason

    async def ask(
        self, model: ModelConfig, history: list[Json], tools: list[Json], watch: Stopwatch, schema: Json | None = None
    ) -> Reply:
        if model.lacks_key:
            raise Hopeless(f"There is no key for {model.name}: set {model.lacks_key}.")
        request = build_request(model, history, tools, schema)
        reply: Reply = await self.transport.send(request, partial(read_reply, model.api), watch)
        tokens = reply.input_tokens, reply.output_tokens, reply.cache_read_tokens, reply.cache_write_tokens
        reply.cost_usd = cost_of(model, *tokens)
        return reply

    async def ask_judge(self, model: ModelConfig, messages: list[Message], schema: Json) -> Reply:
        """Asks for structured output, and in words alone where the server does not have it."""
        identity = (model.base_url, model.name)
        wanted = None if identity in self._without_schema else schema
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                reply = await self.ask(model, APIS[model.api].encode(messages), [], Stopwatch(deadline), wanted)
        except TimeoutError:
            raise Unmeasurable(f"No reply within {self.timeout:g} s.") from None
        except Unmeasurable as error:
            if not (wanted and _ABOUT_THE_SCHEMA.search(str(error))):
                raise
            self._without_schema.add(identity)
            return await self.ask_judge(model, messages, schema)
        self.judge_spending += reply.cost_usd or 0
        return reply


active: ContextVar[Services] = ContextVar("evalsuite_services")
current_services = active.get
