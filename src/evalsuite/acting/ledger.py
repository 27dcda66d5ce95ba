"""Tool calls as they happen. An agent's final messages leave out those that were trimmed, or made by a sub-agent."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from evalsuite.problems import describe_exception
from evalsuite.records.messages import ToolCall, read_call
from evalsuite.records.transcript import Transcript
from evalsuite.values.jsonio import plain
from evalsuite.values.quoting import as_text

active: ContextVar["Ledger"] = ContextVar("evalsuite_ledger")


class Entry(Struct):
    call: ToolCall
    id: str | None = None
    was_asked: bool = False
    has_started: bool = False
    has_ended: bool = False

    def end(self, result: Any, error: str | None = None) -> None:
        told = read_call({"name": self.call.name, "result": plain(result), "error": error})
        text = "" if told.result is None else as_text(told.result)
        self.call, self.has_ended = replace(self.call, result=text, error=told.error), True


class Ledger:
    def __init__(self) -> None:
        self._entries: list[Entry] = []

    def calls(self) -> list[ToolCall]:
        return [entry.call for entry in self._entries]

    def asked(self, name: str, arguments: Any, call_id: str | None = None, with_previous: bool = False) -> None:
        """A message asks for it. That may be seen only after the tool has started."""
        entry = self._counterpart(name, call_id, lambda other: not other.was_asked)
        call = read_call({"name": name, "arguments": plain(arguments), "with_previous": with_previous})
        entry.call = replace(call, result=entry.call.result, error=entry.call.error)
        entry.was_asked, entry.id = True, call_id

    def started(self, name: str, arguments: Any, call_id: str | None = None) -> Entry:
        entry = self._counterpart(name, call_id, lambda other: not (other.has_started or other.has_ended))
        if not entry.was_asked:
            entry.call = read_call({"name": name, "arguments": plain(arguments)})
        entry.has_started = True
        return entry

    def _counterpart(self, name: str, call_id: str | None, is_free: Callable[[Entry], bool]) -> Entry:
        """The entry that the other half of this call has made, or else a new one."""
        for entry in self._entries:
            if entry.call.name == name and is_free(entry) and (None in (call_id, entry.id) or call_id == entry.id):
                return entry
        self._entries.append(entry := Entry(ToolCall(name, {}, None, None), call_id))
        return entry

    def latest(self, call_id: str | None) -> Entry | None:
        return next((entry for entry in reversed(self._entries) if call_id and entry.id == call_id), None)

    async def running(self, name: str, arguments: Any, run: Callable[[], Awaitable[Any]], read: Any = plain) -> Any:
        """`read` turns what the tool gives into its result."""
        entry = self.started(name, arguments)
        try:
            value = await run()
        except Exception as error:
            entry.end(None, describe_exception(error))
            raise
        entry.end(read(value))
        return value

    def added_to(self, transcript: Transcript) -> Transcript:
        """The transcript's own record of a call wins, as it has the arguments that the model wrote."""
        told, calls = list(transcript.tool_calls or ()), self.calls()
        paired: dict[int, ToolCall] = {}
        failed: dict[int, ToolCall] = {}
        for is_exact in (True, False):
            for index, call in enumerate(calls):
                alike = (c for c in told if c.name == call.name and (c.arguments == call.arguments or not is_exact))
                if index not in paired and (twin := next(alike, None)):
                    told.remove(twin)
                    if call.error and not twin.error:  # most agents tell their model of a failure as a plain result
                        failed[id(twin)] = twin = replace(twin, error=call.error)
                    paired[index] = call if twin.result is None and call.result is not None else twin
        if len(paired) == len(calls):
            return (
                replace(transcript, tool_calls=[failed.get(id(c), c) for c in transcript.tool_calls or ()])
                if failed
                else transcript
            )
        return replace(transcript, tool_calls=[paired.get(index, call) for index, call in enumerate(calls)] + told)


def observe(owner: type, method: str, observer: Callable[..., Awaitable[Any]]) -> None:
    """Has `observer(ledger, run, *arguments)` make each call of an async method that happens within a trial.

    These libraries' own hooks belong to one agent, and never hear of an agent that a tool or a workflow runs.
    """
    if hasattr(original := getattr(owner, method), "is_observed"):
        return

    @wraps(original)
    async def observed(*arguments: Any, **keywords: Any) -> Any:
        run = partial(original, *arguments, **keywords)
        return await (observer(ledger, run, *arguments, **keywords) if (ledger := active.get(None)) else run())

    observed.is_observed = True  # type: ignore[attr-defined]
    setattr(owner, method, observed)


def with_usage(transcript: Transcript, sent: int | None, written: int | None) -> Transcript:
    return replace(transcript, input_tokens=sent, output_tokens=written) if sent or written else transcript
