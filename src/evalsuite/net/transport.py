"""HTTP with bounded retries. One rate-limited request slows every request to that host."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from msgspec import Struct

from evalsuite.i18n import count, say
from evalsuite.net.failures import ConnectionLost, Retryable, UnknownModel, failure
from evalsuite.net.incoming import Incoming
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.problems import Hopeless, Unmeasurable, describe_exception
from evalsuite.values.jsonio import dumps

if TYPE_CHECKING:
    from http.cookies import BaseCookie

    import aiohttp

LONGEST_WAIT = 120
Read = TypeVar("Read")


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


class Request(Struct, frozen=True):
    url: str
    body: Any
    headers: dict[str, str]
    retries: int
    method: str = "POST"
    cookies: "aiohttp.CookieJar | None" = None
    """Those of one trial. The reply's are added to them."""


class Transport:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._hosts: dict[Any, _Host] = {}
        self.overhear: Callable[[str], None] | None = None
        """Is given each reply as it came, however it ended."""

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
        key = (address.netloc, *map(request.headers.get, ("Authorization", "x-api-key", "x-goog-api-key")))
        if key not in self._hosts:
            # Looked up once for each host: aiohttp's own `trust_env` costs a thread switch on every request.
            from urllib.request import getproxies, proxy_bypass

            proxies = {} if proxy_bypass(address.netloc) else getproxies()
            self._hosts[key] = _Host(proxies.get(address.scheme) or proxies.get("all"))
        return self._hosts[key]

    async def send(
        self,
        request: Request,
        read: Callable[[Incoming], Awaitable[Read]],
        watch: Stopwatch,
        renew: Callable[[], Request | None] | None = None,
    ) -> Read:
        """What `read` makes of a successful reply. It too may raise Retryable.

        After a failure that the server may have acted on, `renew` gives the request to send next, or None for none.
        """
        host = self._host(request)
        for attempt in range(request.retries + 1):
            if not host.is_open():
                await watch.pause(host.opening)
            if host.hopeless:
                raise Hopeless(host.hopeless)
            try:
                return await self._once(request, host, read, watch)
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
                if renew and not last.was_turned_away:
                    if (renewed := renew()) is None:
                        raise Unmeasurable(say("error.not-resent", why=last))
                    request = renewed
                watch.retries += 1
                await watch.pause(lambda: asyncio.sleep(wait))  # noqa: B023 (awaited at once)
        message = say("error.tried", why=last, times=count(request.retries + 1, "try"))
        if not host.has_answered:
            host.hopeless = say("error.check-address", message=message)
            raise Hopeless(host.hopeless)
        raise Unmeasurable(message)

    async def _once(
        self, request: Request, host: _Host, read: Callable[[Incoming], Awaitable[Read]], watch: Stopwatch
    ) -> Read:
        host.in_flight += 1
        try:
            async with await self._begin(request, host) as response:
                host.has_answered = True
                incoming = Incoming(partial(_next_bytes, response), response.charset, response.headers, watch)
                try:
                    if response.status >= 300:
                        raise await _refusal(request, response, incoming, host)
                    host.has_succeeded = True
                    host.room += 1 / host.room
                    return await read(incoming)
                finally:
                    if self.overhear:
                        self.overhear(incoming.received.decode(errors="replace"))
        finally:
            host.in_flight -= 1

    async def _begin(self, request: Request, host: _Host) -> "aiohttp.ClientResponse":
        import aiohttp
        from yarl import URL

        body, headers, jar = request.body, request.headers, request.cookies
        if body is not None and not any(name.lower() == "content-type" for name in headers):
            headers = {"Content-Type": "application/json", **headers}
        data = body if body is None or isinstance(body, bytes) else dumps(body)
        try:
            if jar:
                headers = _with_cookies(headers, jar.filter_cookies(URL(request.url)))
            # A redirect is not followed: it would hand the keys to another address.
            response = await self.open().request(
                request.method, request.url, data=data, headers=headers, proxy=host.proxy, allow_redirects=False
            )
        except (aiohttp.InvalidURL, ValueError) as error:
            raise Unmeasurable(say("error.cannot-send", why=describe_exception(error))) from None
        except (aiohttp.ClientError, OSError) as error:
            never_arrived = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            host.has_answered |= not never_arrived
            why = say("error.connection", why=describe_exception(error))
            raise ConnectionLost(why, was_turned_away=never_arrived) from None
        if jar is not None:
            jar.update_cookies(response.cookies, response.url)
        return response


def cookie_jar() -> "aiohttp.CookieJar":
    import aiohttp

    # Unsafe here means only that an address in numbers, such as 10.0.0.5, may set cookies too.
    return aiohttp.CookieJar(unsafe=True, quote_cookie=False)


def _with_cookies(headers: dict[str, str], kept: "BaseCookie[str]") -> dict[str, str]:
    """Those that the suite wrote stay as they were written, unless the server has replaced them."""
    written = [pair.strip() for name, value in headers.items() if name.lower() == "cookie" for pair in value.split(";")]
    pairs = [pair for pair in written if pair.partition("=")[0] not in kept]
    pairs += [f"{name}={cookie.coded_value}" for name, cookie in kept.items()]
    others = {name: value for name, value in headers.items() if name.lower() != "cookie"}
    return others | {"Cookie": "; ".join(pairs)} if pairs else others


async def _next_bytes(response: "aiohttp.ClientResponse") -> bytes:
    import aiohttp

    try:
        return await response.content.readany()
    except (aiohttp.ClientError, OSError):
        raise ConnectionLost(say("error.connection-lost")) from None


async def _refusal(
    request: Request, response: "aiohttp.ClientResponse", incoming: Incoming, host: _Host
) -> Unmeasurable:
    text = await incoming.whole_text()
    if response.status < 400:
        text = say("error.moved", address=response.headers.get("Location"))
    return failure(response.status, text or response.reason, response.headers, host.has_succeeded, request.url)
