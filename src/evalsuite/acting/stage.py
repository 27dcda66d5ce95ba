"""One trial's own state and tools, from its setup to its teardown."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import cached_property
from typing import Any

from evalsuite.acting.hooks import run_hook
from evalsuite.acting.ledger import Ledger
from evalsuite.acting.tool import Json, Refusal, Tool, what_went_wrong
from evalsuite.acting.world import World
from evalsuite.i18n import say
from evalsuite.plugins.harness import Harness
from evalsuite.problems import Unmeasurable
from evalsuite.processes.threads import in_thread, to_the_end
from evalsuite.records.acting import StateChanges
from evalsuite.records.sample import Sample
from evalsuite.values.jsonio import plain
from evalsuite.values.quoting import quote

_SETUP_GRACE_SECONDS = 5
"""How long a late or interrupted setup may go on, so that the teardown does not run beside it."""


class Stage:
    def __init__(self, world: World, sample: Sample) -> None:
        self.world, self._sample, self._turn = world, sample, sample
        self.tools = dict(world.tools)
        self.ledger = Ledger()
        """The calls that a Python agent has made in this turn."""
        self.has_run_a_tool = self._is_closed = False
        self._fault: Unmeasurable | None = None

    def begin_turn(self, turn: Sample) -> Ledger:
        self._turn, self.ledger = turn, Ledger()
        return self.ledger

    @cached_property
    def state(self) -> Json:
        return self.world.start(self._sample)

    def _run(self, tool: Tool, arguments: Json, turn: Sample) -> Any:
        if self._is_closed:  # a thread cannot be stopped, so an agent that timed out may still be running
            raise Refusal("The trial is over.")
        self.has_run_a_tool = True
        try:
            return tool.run(self.state, arguments, turn)
        except Unmeasurable as error:
            self._fault = error  # the environment broke, which no agent may be blamed for or hide
            raise

    async def call(self, tool: Tool, arguments: Json, turn: Sample) -> Any:
        """Raises Refusal for a call that failed."""
        if not tool.may_block:
            return self._run(tool, arguments, turn)
        result, error, _ = await in_thread(lambda: plain(self._run(tool, arguments, turn)))
        if error:
            raise error if isinstance(error, Unmeasurable) else Refusal(what_went_wrong(error))
        return result

    def functions(self) -> dict[str, Callable[..., Any]]:
        """For `harness.tools`."""
        return {name: self._function(tool) for name, tool in self.tools.items()}

    def _function(self, tool: Tool) -> Callable[..., Any]:
        names = list(tool.parameters.get("properties", ()))

        def function(*listed: Any, **named: Any) -> Any:
            if len(listed) > len(names):
                raise TypeError(f"{tool.name} takes {names}")
            entry = self.ledger.started(tool.name, arguments := dict(zip(names, listed, strict=False)) | named)
            try:
                result = self._run(tool, arguments, self._turn)
            except Exception as error:
                entry.end(None, what_went_wrong(error))
                raise
            entry.end(result)
            return result

        function.__name__ = function.__qualname__ = tool.name
        function.__doc__ = tool.description
        if tool.signature:  # frameworks describe a tool by it
            function.__signature__ = tool.signature  # type: ignore[attr-defined]
            function.__annotations__ = {
                name: p.annotation
                for name, p in tool.signature.parameters.items()
                if p.annotation is not inspect.Parameter.empty
            }
        return function

    @asynccontextmanager
    async def opened(self, harness: Callable[[], Harness], timeout: float) -> AsyncIterator[None]:
        """The teardown runs once the setup has begun, whatever happens, Ctrl-C included."""
        hooks = self.world.hooks
        async with AsyncExitStack() as stack:
            started_by_setup = stack.enter_context(ExitStack())
            if "teardown" in hooks:
                stack.push_async_exit(lambda _, error, __: self._tear_down(harness(), timeout, error))
            if "setup" in hooks:
                await run_hook("setup", hooks["setup"], harness(), timeout, started_by_setup, _SETUP_GRACE_SECONDS)
            if self.world.mcp:
                await self._connect(self.world.mcp, stack, harness(), timeout)
            try:
                yield
            finally:
                self._is_closed = True

    async def _tear_down(self, harness: Harness, timeout: float, earlier: BaseException | None) -> None:
        """Its failure must not hide what went wrong before it."""
        try:
            await to_the_end(run_hook("teardown", self.world.hooks["teardown"], harness, timeout))
        except Unmeasurable as error:
            if earlier is None:
                raise
            if isinstance(earlier, Unmeasurable):
                earlier.args = (f"{earlier}{say('word.semicolon')}{error}",)

    async def _connect(self, settings: Json, stack: AsyncExitStack, harness: Harness, timeout: float) -> None:
        from evalsuite.acting.mcp_tools import Session

        session = Session(settings, self.world.folder, harness.conversation_id)
        stack.push_async_callback(lambda: to_the_end(session.close()))
        try:
            listed = await asyncio.wait_for(session.tools(), timeout)
        except TimeoutError:
            raise Unmeasurable(say("error.mcp", why=say("error.timeout", timeout=timeout))) from None
        for tool in listed:
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise Unmeasurable(say("repeated-tool", name=tool.name))
        harness.tools = self.functions()

    def raise_if_broken(self) -> None:
        if self._fault:
            raise self._fault

    async def changes(self, harness: Callable[[], Harness], timeout: float) -> StateChanges | None:
        """For an agent that acts on this state, or on the real system."""
        world = self.world
        if "snapshot" in world.hooks:
            state = await run_hook("snapshot", world.hooks["snapshot"], harness(), timeout)
            if not isinstance(state := plain(state), dict):
                why = say("error.not-a-state", found=quote(state))
                raise Unmeasurable(say("error.hook", name="snapshot", why=why))
            return world.changes(self._sample, state)
        # What a server's tools did is not in our state.
        return None if world.mcp else world.changes(self._sample, self.state)
