"""HTTP with bounded retries. One rate-limited request slows every request to that host."""

import asyncio
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from evalsuite import limits
from evalsuite.i18n import count, say
from evalsuite.net.failures import Retryable, UnknownModel, failure
from evalsuite.problems import Hopeless, Unmeasurable, describe_exception
from evalsuite.values.jsonio import dumps

if TYPE_CHECKING:
    import aiohttp

LONGEST_WAIT = 120


@dataclass
class Stopwatch:
    """A trial's time. Waiting to retry is neither the agent's latency nor part of its time limit."""

    deadline: asyncio.Timeout | None = None
    started: float = field(default_factory=time.perf_counter)
    waited: float = 0
    retries: int = 0

    def elapsed_ms(self) -> float:
        return round((time.perf_counter() - self.started - self.waited) * 1000, 3)

    async def pause(self, until: Callable[[], Any]) -> None:
        began = time.perf_counter()
        due = self.deadline.when() if self.deadline else None
        if self.deadline and due is not None:
            self.deadline.reschedule(None)
        await until()
        self.waited += (spent := time.perf_counter() - began)
        if self.deadline and due is not None:
            self.deadline.reschedule(due + spent)


class _Host:
    """After a rate limit, requests wait, and half as many may be in flight until successes win the room back."""

    def __init__(self, proxy: str | None) -> None:
        self.proxy = proxy
        self.in_flight, self.room, self.closed_until = 0, math.inf, 0.0
        self.has_answered = self.has_succeeded = False
        self.hopeless = ""

    def is_open(self) -> bool:
        return self.in_flight < self.room and time.monotonic() >= self.closed_until

    async def opening(self) -> None:
        while not self.is_open():
            await asyncio.sleep(max(self.closed_until - time.monotonic(), 0.01))

    def slow_down(self, seconds: float) -> None:
        if time.monotonic() >= self.closed_until:
            self.room = max(1.0, min(self.room, self.in_flight + 1) / 2)
        self.closed_until = max(self.closed_until, time.monotonic() + seconds)


@dataclass(frozen=True)
class Request:
    url: str
    body: Any
    headers: dict[str, str]
    retries: int
    method: str = "POST"


class Transport:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._hosts: dict[Any, _Host] = {}

    def open(self) -> "aiohttp.ClientSession":
        import aiohttp

        if self._session is None:
            # No cookies: they would carry one trial's conversation into another.
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(total=None, sock_connect=30),
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        return self._session

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _host(self, request: Request) -> _Host:
        address = urlsplit(request.url)
        key = (address.netloc, *map(request.headers.get, ("Authorization", "x-api-key")))
        if key not in self._hosts:
            # Looked up once for each host: aiohttp's own `trust_env` costs a thread switch on every request.
            from urllib.request import getproxies, proxy_bypass

            proxies = {} if proxy_bypass(address.netloc) else getproxies()
            self._hosts[key] = _Host(proxies.get(address.scheme) or proxies.get("all"))
        return self._hosts[key]

    async def send(self, request: Request, read: Callable[[str], Any], watch: Stopwatch) -> Any:
        """What `read` makes of a successful reply. It too may raise Retryable."""
        host = self._host(request)
        for attempt in range(request.retries + 1):
            if not host.is_open():
                await watch.pause(host.opening)
            if host.hopeless:
                raise Hopeless(host.hopeless)
            try:
                return read(await self._once(request, host))
            except Hopeless as error:
                host.hopeless = "" if isinstance(error, UnknownModel) else str(error)
                raise
            except Retryable as error:
                last = error
            wait = min(0.5 * 2**attempt, 8) * random.uniform(0.6, 1) if last.wait is None else last.wait
            if wait > LONGEST_WAIT:
                raise Unmeasurable(say("error.long-wait", why=last, wait=wait, longest_wait=LONGEST_WAIT))
            if last.rate_limited:
                host.slow_down(wait)
            if attempt < request.retries:
                watch.retries += 1
                await watch.pause(lambda: asyncio.sleep(wait))  # noqa: B023 (awaited at once)
        message = say("error.tried", why=last, times=count(request.retries + 1, "try"))
        if not host.has_answered:
            host.hopeless = say("error.check-address", message=message)
            raise Hopeless(host.hopeless)
        raise Unmeasurable(message)

    async def _once(self, request: Request, host: _Host) -> str:
        import aiohttp

        body, headers = request.body, request.headers
        if body is not None and not any(name.lower() == "content-type" for name in headers):
            headers = {"Content-Type": "application/json", **headers}
        data = body if body is None or isinstance(body, bytes) else dumps(body)
        host.in_flight += 1
        try:
            # A redirect is not followed: it would hand the keys to another address.
            async with self.open().request(
                request.method, request.url, data=data, headers=headers, proxy=host.proxy, allow_redirects=False
            ) as response:
                host.has_answered = True
                received = bytearray()
                while chunk := await response.content.readany():
                    received += chunk
                    if len(received) > limits.REPLY_BYTES:
                        raise Unmeasurable(say("error.reply-too-large", megabytes=limits.REPLY_BYTES // 10**6))
        except (aiohttp.InvalidURL, ValueError) as error:
            raise Unmeasurable(say("error.cannot-send", why=describe_exception(error))) from None
        except (aiohttp.ClientError, OSError) as error:
            host.has_answered |= not isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            raise Retryable(say("error.connection", why=describe_exception(error))) from None
        finally:
            host.in_flight -= 1
        try:
            text = received.decode(response.charset or "utf-8-sig", errors="replace")
        except LookupError:
            raise Retryable(say("error.reply-encoding", charset=response.charset)) from None
        if response.status >= 300:
            moved = say("error.moved", address=response.headers.get("Location")) if response.status < 400 else text
            raise failure(response.status, moved, response.headers, host.has_succeeded)
        host.has_succeeded = True
        host.room += 1 / host.room
        return text
