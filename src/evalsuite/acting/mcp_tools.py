"""Tools from an MCP server, through the official SDK."""

import asyncio
import os
import sys
import tempfile
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from evalsuite.acting.tool import Json, Refusal, Tool
from evalsuite.i18n import say
from evalsuite.problems import Unmeasurable, describe_exception, refuse
from evalsuite.processes.programs import kill_family
from evalsuite.records.sample import Sample
from evalsuite.values.jsonio import plain
from evalsuite.values.quoting import as_text, shorten

try:
    import anyio
    import httpx2
    from mcp import Client, MCPError, StdioServerParameters
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client
    from mcp.types import CONNECTION_CLOSED, REQUEST_TIMEOUT
except ImportError:
    raise refuse("no-mcp") from None

_TELLING_ITS_ID = ["/bin/sh", "-c", 'echo $$ >"$0"; exec "$@"']
"""The SDK does not say which process it started, and leaves that one's children running if it ends by itself."""


class Session:
    """One trial's. It lives in a task of its own, because the SDK must be opened and closed by one task."""

    def __init__(self, settings: Json, folder: Path, conversation_id: str) -> None:
        self._settings, self._folder, self._id = settings, folder, conversation_id
        self._loop, self._scope = asyncio.get_running_loop(), anyio.CancelScope()
        self._tools: asyncio.Future[list[Tool]] = self._loop.create_future()
        self._task = self._loop.create_task(self._serve())

    async def tools(self) -> list[Tool]:
        return await asyncio.shield(self._tools)

    async def close(self) -> None:
        self._tools.cancel()
        self._scope.cancel()
        await self._task

    async def _serve(self) -> None:
        with (
            tempfile.TemporaryDirectory(prefix="evalsuite-") as scratch,
            open(Path(scratch, "log"), "w+", errors="replace") as log,
        ):
            try:
                with self._scope:
                    async with AsyncExitStack() as stack:
                        client = await stack.enter_async_context(
                            Client(await self._transport(stack, Path(scratch, "id"), log))
                        )
                        self._tools.set_result(await self._listed(client))
                        await anyio.sleep_forever()
            except Exception as error:
                log.seek(0)
                why = shorten(" | ".join(log.read().strip().splitlines()[-3:]), 600, from_end=True)
                why = why or describe_exception(error)
                if url := self._settings.get("url"):
                    why = say("error.mcp-address", why=why, url=url.partition("?")[0])
                if not self._tools.done():
                    self._tools.set_exception(_failure(why))
            finally:
                with suppress(OSError, ValueError):
                    kill_family(int(Path(scratch, "id").read_text()))

    async def _transport(self, stack: AsyncExitStack, id_file: Path, log: Any) -> Any:
        if "url" in self._settings:
            http = httpx2.AsyncClient(headers=self._settings.get("headers"), timeout=None)
            return streamable_http_client(self._settings["url"], http_client=await stack.enter_async_context(http))
        before = [] if sys.platform == "win32" else [*_TELLING_ITS_ID, str(id_file)]
        program, *words = before + list(self._settings["command"])
        variables = {**os.environ, "EVALSUITE_CONVERSATION_ID": self._id}
        return stdio_client(StdioServerParameters(command=program, args=words, env=variables, cwd=self._folder), log)

    async def _listed(self, client: Any) -> list[Tool]:
        pages = [await client.list_tools()]
        while cursor := pages[-1].next_cursor:
            pages.append(await client.list_tools(cursor=cursor))
        listed = (tool for page in pages for tool in page.tools)
        return [Tool(t.name, t.description or "", t.input_schema, partial(self._call, client, t.name)) for t in listed]

    def _call(self, client: Any, name: str, state: Json, given: Json, sample: Sample) -> Any:
        try:
            result = asyncio.run_coroutine_threadsafe(client.call_tool(name, plain(given)), self._loop).result()
        except MCPError as error:
            is_gone = error.code in (CONNECTION_CLOSED, REQUEST_TIMEOUT)
            raise (_failure(error.message) if is_gone else Refusal(error.message)) from None
        except Exception as error:
            raise _failure(describe_exception(error)) from None
        text = "\n".join(part.text for part in result.content if part.type == "text")
        text = text or ("" if result.structured_content is None else as_text(result.structured_content))
        if result.is_error:
            raise Refusal(text or "The tool failed.")
        return text


def _failure(why: str) -> Unmeasurable:
    return Unmeasurable(say("error.mcp", why=why))
