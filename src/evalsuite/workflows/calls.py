"""Runs one call of the library on a thread and in a context of its own.

The caller's event loop and signal handlers are then left alone, and calls side by side share nothing.
"""

import asyncio
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import closing
from contextvars import copy_context
from dataclasses import replace
from typing import Generic, TypeVar

from evalsuite.engine.exits import exits_guarded
from evalsuite.problems import Problem, SuiteError, refuse
from evalsuite.state.context import Context
from evalsuite.state.language import language_called
from evalsuite.workflows.languages import language_of

_Result = TypeVar("_Result")


def _masked(problems: Iterable[Problem]) -> list[Problem]:
    """For the caller, who reads them once the secrets are no longer known."""
    return [replace(Problem.from_record(one.to_record(), one.is_warning), language=one.language) for one in problems]


class Call(Generic[_Result]):
    def __init__(
        self, work: Callable[[], _Result], language: str | None = None, subjects: Iterable[object] = ()
    ) -> None:
        """`subjects` are the suites or runs that the call is about."""
        if language is not None and not language_called(language):
            raise refuse("unknown-language", name=language)
        self._context, self._future = Context(language_called(language)), Future[_Result]()
        self._future.set_running_or_notify_cancel()
        threading.Thread(target=copy_context().run, args=(self._do, work, subjects), daemon=True).start()

    def _do(self, work: Callable[[], _Result], subjects: Iterable[object]) -> None:
        try:
            with closing(self._context), self._context.entered(), exits_guarded():
                try:
                    with self._context.speaking(language_of(subjects)):
                        result = work()
                except SuiteError as error:
                    raise SuiteError(*_masked(error.problems)) from None
        except BaseException as error:
            self._future.set_exception(error)
        else:
            self._future.set_result(result)

    def result(self) -> _Result:
        """Ctrl-C stops the run, so that it can be resumed, and is then raised."""
        try:
            return self._future.result()
        except KeyboardInterrupt:
            self._context.stop()
            wait([self._future])
            raise

    async def result_async(self) -> _Result:
        """Cancelling does the same."""
        finished = asyncio.wrap_future(self._future)
        try:
            return await asyncio.shield(finished)
        except asyncio.CancelledError:
            self._context.stop()
            await asyncio.gather(finished, return_exceptions=True)
            raise
