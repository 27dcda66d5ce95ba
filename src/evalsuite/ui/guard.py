"""Who may talk to the server. A suite runs code, so whoever may is as powerful as a shell."""

import hmac
import secrets
from collections.abc import Awaitable, Callable

from aiohttp import web

from evalsuite.i18n import say_in
from evalsuite.state.language import LANGUAGES

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
_HEADERS = {
    "Content-Security-Policy": NOTHING_ELSE,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, port: int) -> None:
        self._host, self._token = f"127.0.0.1:{port}", secrets.token_urlsafe(32)
        self._cookie = f"evalsuite-{port}"  # cookies are shared by all the ports of a host
        self.address = f"http://{self._host}/?token={self._token}"

    def _is_the_token(self, given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), self._token.encode())

    def _admits(self, request: web.Request) -> bool:
        headers, own = request.headers, f"http://{self._host}"
        if headers.get("Host") != self._host or headers.get("Origin", own) != own:
            return False
        if self._is_the_token(request.query.get("token")):
            return True
        # A page on another port is the same site, so its requests would carry the cookie.
        is_from_us = headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        return is_from_us and self._is_the_token(request.cookies.get(self._cookie))

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._admits(request):
            return web.Response(status=403, text="\n\n".join(say_in(one, "editor.forbidden") for one in LANGUAGES))
        response = await handler(request)
        if self._is_the_token(request.query.get("token")):
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="Strict")
        return response


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
