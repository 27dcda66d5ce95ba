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


def _is(secret: str, given: str | None) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())


class Guard:
    """A browser sends cookies to every port of a host. So ours only opens pages, and a call needs the token itself."""

    def __init__(self, port: int) -> None:
        self._host, self._cookie = f"127.0.0.1:{port}", f"evalsuite-{port}"
        self._token, self._pass = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self.address = f"http://{self._host}/?token={self._token}"

    def _admits(self, request: web.Request) -> bool:
        headers, own = request.headers, f"http://{self._host}"
        if headers.get("Host") != self._host or headers.get("Origin", own) != own:
            return False
        if _is(self._token, request.query.get("token") or headers.get("X-Token")):
            return True
        is_from_us = headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        return request.method in ("GET", "HEAD") and is_from_us and _is(self._pass, request.cookies.get(self._cookie))

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._admits(request):
            return web.Response(status=403, text="\n\n".join(say_in(one, "editor.forbidden") for one in LANGUAGES))
        response = await handler(request)
        if _is(self._token, request.query.get("token")):
            response.set_cookie(self._cookie, self._pass, httponly=True, samesite="Strict")
        return response


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
