"""A model's reply, whichever protocol carried it."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from evalsuite.net.finishes import Finish, meaning_of
from evalsuite.records.messages import Message, text_of

Json = dict[str, Any]


class Reply(Struct):
    messages: list[Message]
    native: list[Json]
    """The reply as the vendor wants it back in the next request, reasoning and signatures included."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cut_short: str | None = None
    paused: bool = False
    cost_usd: float | None = None
    finish_reason: str | None = None
    hosted: Collection[str] = ()
    """The ids of the calls that the vendor ran itself."""
    first_text_ms: float | None = None
    """When a stream's first text came, by the trial's stopwatch."""

    def __post_init__(self) -> None:
        if self.cut_short is None and self.finish in ("truncated", "refused"):
            self.cut_short = self.finish

    @property
    def finish(self) -> Finish:
        return meaning_of(self.finish_reason)

    @property
    def text(self) -> str:
        return "\n".join(text for m in self.messages if m["role"] == "assistant" and (text := text_of(m)))

    def open_calls(self) -> list[Json]:
        """The calls that are ours to answer."""
        return [
            call for message in self.messages for call in message.get("tool_calls", ()) if call["id"] not in self.hosted
        ]

    def usage(self) -> Json:
        return {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens, "cost_usd": self.cost_usd}


def unknown_finish(replies: list[Reply]) -> str | None:
    return next((str(reply.finish_reason) for reply in replies if reply.finish == "unknown"), None)


def count_in(usage: Any, *path: str) -> int | None:
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if type(usage) is int and usage >= 0 else None
