"""`setup`, `snapshot` and `teardown`: functions or commands that work on a real system."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from evalsuite.i18n import say
from evalsuite.plugins import harness as harnesses
from evalsuite.plugins.harness import Harness
from evalsuite.problems import Unmeasurable, describe_exception
from evalsuite.processes.programs import run_program
from evalsuite.processes.threads import AgentLoop, in_thread, to_the_end
from evalsuite.text.structures import structure_or_text

Hook = Callable[[Harness, ExitStack | None], Awaitable[Any]]
"""With a stack, what a command leaves running lasts until that is closed."""


def function_hook(function: Callable[..., Any], loop: AgentLoop) -> Hook:
    takes_harness = bool(inspect.signature(function).parameters)

    async def run(harness: Harness, lasting: ExitStack | None) -> Any:
        harnesses.active.set(harness)
        call = partial(function, harness) if takes_harness else function
        value, error, _ = await (loop.run(call) if inspect.iscoroutinefunction(function) else in_thread(call))
        if inspect.isawaitable(value):  # an async function behind a plain decorator
            value, error, _ = await loop.run(lambda: value)
        if error:
            raise Unmeasurable(describe_exception(error))
        return value

    return run


def command_hook(words: list[str], folder: Path) -> Hook:
    async def run(harness: Harness, lasting: ExitStack | None) -> Any:
        sample = harness.sample
        task = {"id": sample.id, "trial": harness.trial, "conversation_id": harness.conversation_id}
        task |= {name: sample.get(name) for name in ("input", "vars", "initial_state")}
        printed = await run_program(
            words, folder, task, {"EVALSUITE_CONVERSATION_ID": harness.conversation_id}, lasting
        )
        return structure_or_text(printed.decode("utf-8-sig", errors="replace"))

    return run


async def run_hook(
    name: str, hook: Hook, harness: Harness, timeout: float, lasting: ExitStack | None = None, patience: float = 0
) -> Any:
    """A hook that is late or interrupted may go on for `patience` seconds, and has failed even if it then ends."""
    try:
        async with asyncio.timeout(timeout):
            work = hook(harness, lasting)
            return await (to_the_end(work, patience) if patience else work)
    except TimeoutError:
        why = say("error.timeout", timeout=timeout)
    except (Unmeasurable, OSError) as error:
        why = describe_exception(error)
    raise Unmeasurable(say("error.hook", name=name, why=why))
