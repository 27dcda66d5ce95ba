"""The body of a reply, as it arrives."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.net.events import Event, EventReader, is_stream
from evalsuite.net.failures import ConnectionLost, Retryable
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.problems import Unmeasurable

_FIRST_EVENTS = 5
LINGER_SECONDS = 1.0
"""How long a stream is heard out after its end marker. Dify and FastGPT send figures, or an error, after theirs."""


class Incoming:
    def __init__(
        self, read: Callable[[], Awaitable[bytes]], charset: str | None, headers: Mapping[str, str], watch: Stopwatch
    ) -> None:
        """`read` gives the next bytes, and none at the end. It raises ConnectionLost when the connection breaks."""
        self._read, self._charset, self._watch = read, charset, watch
        self._reader, self._is_open = EventReader(), True
        self.headers = headers
        self.received = bytearray()
        self.events: list[Event] = []

    @property
    def is_stream(self) -> bool:
        return is_stream(self._reader, self.events)

    @property
    def text(self) -> str:
        """All that has been read so far."""
        try:
            return self.received.decode(self._charset or "utf-8-sig", errors="replace")
        except LookupError:
            raise Retryable(say("error.reply-encoding", charset=self._charset)) from None

    async def whole_text(self) -> str:
        while await self._next_chunk():
            pass
        return self.text

    async def starts_with(self, is_wanted: Callable[[Event], bool]) -> bool:
        """Whether it is a stream with such an event among its first. `follow` still gives them all."""
        while self._is_open and len(self.events) < _FIRST_EVENTS:
            if self.is_stream and any(is_wanted(event) or event.is_done for event in self.events):
                break
            await self._read_more()
        return self.is_stream and any(map(is_wanted, self.events))

    async def follow(self, take: Callable[[Event], bool]) -> None:
        """Gives `take` each event. It says whether the reply has ended, as some servers never close the connection."""

        async def ends_again() -> bool:
            """False if the reply turns out to go on."""
            with suppress(TimeoutError, ConnectionLost):
                async with asyncio.timeout(LINGER_SECONDS):
                    while self._is_open:
                        if not all([take(event) for event in await self._read_more()][-1:]):
                            return False
            return True

        endings = [take(event) for event in self.events]
        while self._is_open:
            if not any(endings[-1:]):
                endings = [take(event) for event in await self._read_more()]
            elif await self._watch.pause(ends_again):
                return
            else:
                endings = []

    async def _read_more(self) -> list[Event]:
        chunk, now = await self._next_chunk(), self._watch.elapsed_ms()
        self._is_open = bool(chunk)
        self.events += (new := self._reader.feed(chunk, now) if chunk else self._reader.close(now))
        return new

    async def _next_chunk(self) -> bytes:
        self.received += (chunk := await self._read())
        if len(self.received) > limits.REPLY_BYTES:
            raise Unmeasurable(say("error.reply-too-large", megabytes=limits.REPLY_BYTES // 10**6))
        return chunk
