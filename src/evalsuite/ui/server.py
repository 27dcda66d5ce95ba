"""The web server."""

import asyncio
import inspect
import os
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from aiohttp import web

from evalsuite.problems import BadValue, SuiteError, describe_exception, mistake, os_reason, refuse
from evalsuite.state.confinement import Confinement
from evalsuite.state.context import Context
from evalsuite.state.language import language_called
from evalsuite.ui import calls, pages
from evalsuite.ui.editor import CALLS, Editor
from evalsuite.ui.guard import Guard, add_headers
from evalsuite.ui.orders import Refused, remarks_on
from evalsuite.values.jsonio import dumps

Result = TypeVar("Result")
_LARGEST_REQUEST = 100_000_000
_THREADS = 32  # a question to an agent that hangs holds one
_TYPES = {".js": "text/javascript", ".css": "text/css"}
assert calls.MODULES


@cache
def _request_type(call: Callable[..., Any]) -> type[msgspec.Struct]:
    _, *parameters = inspect.signature(call).parameters.values()
    fields = [(one.name, one.annotation, *[one.default] * (one.default is not one.empty)) for one in parameters]
    return msgspec.defstruct(call.__name__, fields)  # type: ignore[arg-type]


class _Site:
    def __init__(self, editor: Editor, language: str | None) -> None:
        self._editor, self._language = editor, language

    async def _on_a_thread(self, request: web.Request, work: Callable[[], Result]) -> Result:
        """In the language of the page, and confined to the folder."""
        preferred = language_called(request.headers.get("Accept-Language", "").partition(",")[0])
        language = language_called(request.cookies.get("evalsuite-language")) or self._language or preferred
        with closing(Context(language or "en", Confinement(Path.cwd()))) as context, context.entered():
            return await asyncio.to_thread(work)

    def _answer(self, call: Callable[..., Any], body: bytes) -> str:
        """With its `result`, or with the `problems` that a person has to see."""
        veil = self._editor.veil
        try:
            given = msgspec.json.decode(veil.reveal(body.decode()) or "{}", type=_request_type(call))
            reply = {"result": call(self._editor, **msgspec.structs.asdict(given))}
        except Refused as error:
            reply = {"problems": error.problems}
        except SuiteError as error:
            reply = {"problems": remarks_on(error.problems)}
        except BadValue as error:
            reply = {"problems": remarks_on([error.problem])}
        except Exception as error:
            reply = {"problems": remarks_on([mistake("went-wrong", why=describe_exception(error))])}
        return veil.hide(dumps(reply).decode())

    async def call(self, request: web.Request) -> web.Response:
        if (call := CALLS.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        text = await self._on_a_thread(request, partial(self._answer, call, await request.read()))
        return web.json_response(text=text)

    async def _page(self, request: web.Request, make: Callable[[], pages.Page]) -> web.Response:
        def respond() -> web.Response:
            try:
                page = make()
            except SuiteError as error:
                return web.Response(status=404, text=self._editor.veil.hide(str(error)))
            headers = {"Content-Security-Policy": page.policy}
            body = self._editor.veil.hide(page.html).encode(errors="replace")
            return web.Response(body=body, content_type="text/html", charset="utf-8", headers=headers)

        return await self._on_a_thread(request, respond)

    async def editor(self, request: web.Request) -> web.Response:
        return await self._page(request, pages.editor_page)

    async def report(self, request: web.Request) -> web.Response:
        return await self._page(request, partial(pages.report_page, self._editor, request.match_info["folder"]))

    async def comparison(self, request: web.Request) -> web.Response:
        runs = request.query.get("before", ""), request.query.get("after", "")
        return await self._page(request, partial(pages.comparison_page, self._editor, *runs))


async def _asset(path: Path, request: web.Request) -> web.Response:
    return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")


def _application(site: _Site, guard: Guard) -> web.Application:
    application = web.Application(middlewares=[guard.admit], client_max_size=_LARGEST_REQUEST)
    application.on_response_prepare.append(add_headers)
    router = application.router
    router.add_get("/", site.editor)
    router.add_post("/calls/{name}", site.call)
    router.add_get("/runs/compare.html", site.comparison)
    router.add_get("/runs/{folder:.+}/report.html", site.report)
    for path in (path for path in pages.PACKAGE.glob("*/web/**/*") if path.suffix in _TYPES):
        router.add_get(f"/{path.relative_to(pages.PACKAGE).as_posix()}", partial(_asset, path))
    return application


async def _serve(listener: socket.socket, editor: Editor, language: str | None, ready: Callable[[str], None]) -> None:
    guard, loop, ended = Guard(listener.getsockname()[1]), asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    with suppress(NotImplementedError):  # on Windows
        loop.add_signal_handler(signal.SIGTERM, ended.set)
    runner = web.AppRunner(_application(_Site(editor, language), guard), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        ready(guard.address)
        await ended.wait()
    finally:
        editor.workers.close()
        await runner.cleanup()


def serve(folder: Path, port: int, language: str | None, ready: Callable[[str], None]) -> None:
    """Until Ctrl-C. `ready` is given the address."""
    if not folder.is_dir():
        raise refuse("not-a-folder", path=folder)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise refuse("port-in-use", port=port, why=os_reason(error)) from None
    os.chdir(folder)
    with listener, suppress(KeyboardInterrupt):
        asyncio.run(_serve(listener, Editor(), language, ready))
