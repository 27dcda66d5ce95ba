"""Reading what a web service answers: one JSON document, plain text, or a stream."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from evalsuite.i18n import say
from evalsuite.net.events import Event, events_in
from evalsuite.net.failures import Retryable, broke_off
from evalsuite.net.finishes import meaning_of
from evalsuite.net.incoming import Incoming
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import read_call
from evalsuite.records.sample import ANSWER_PARTS
from evalsuite.records.transcript import Transcript, from_answer, from_text
from evalsuite.targets.agent import Conversation
from evalsuite.targets.streams.advice import advice_on, answer_path, as_line, not_understood, sessions_in
from evalsuite.targets.streams.chunks import Chunks, is_chunk
from evalsuite.targets.streams.described import Described, is_about_a_tool, value_at
from evalsuite.targets.streams.translation import follow, reported
from evalsuite.text.structures import structure_or_text
from evalsuite.values import paths
from evalsuite.values.quoting import as_text, quote

_ENVELOPE = {"error", "code", "msg", "message", "detail", "success", "status", "request_id", "requestId", "timestamp"}


def _has_no_answer(event: Event, *labels: str) -> bool:
    """It has nothing but what wraps an error, or else nothing but these labels."""
    filled = {key for key, value in event.fields.items() if value not in (None, "", {}, [])}
    return bool(filled) and filled <= (set(labels) or _ENVELOPE)


class Replies:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._stream, self._session = settings.get("stream"), settings.get("session", "")
        self._paths = {part: path for part, path in settings.items() if part in (*ANSWER_PARTS, "thinking")}

    async def read(self, incoming: Incoming, prompt: list[Any], conversation: Conversation, began: float) -> Transcript:
        if self._stream is not None:
            return self._with_parts(await follow(incoming, Described(self._stream), conversation, began), incoming)
        if await incoming.starts_with(is_chunk):
            return self._with_parts(await follow(incoming, Chunks(), conversation, began), incoming)
        await incoming.follow(lambda event: event.is_done)
        events = [event for event in incoming.events if not event.is_done]
        # Such as "data: 5 rows found", which no blank line ends.
        is_prose = (
            len(incoming.events) == 1
            and isinstance(incoming.events[0].data, str)
            and not incoming.text.endswith(("\n\n", "\n\r\n"))
        )
        if is_prose or not incoming.is_stream:
            # An agent may report a `status` of its own, which is a signal.
            if (
                len(events) == 1
                and events[0].is_error
                and _has_no_answer(events[0])
                and events[0].fields.keys() & {"error", "code", "success"}
            ):
                raise reported(events[0].data, events[0].fields.get("code"))
            return self._read_with_finish(incoming.text, prompt, conversation)
        if failed := next((event for event in events if event.is_error), None):
            raise reported(failed.data)
        if (
            len(events) != 1
            or not isinstance(events[0].data, dict | list)
            or _has_no_answer(events[0], "type", "event")
        ):
            raise not_understood(incoming)
        return self._read_with_finish(events[0].text, prompt, conversation)

    def _with_parts(self, transcript: Transcript, incoming: Incoming) -> Transcript:
        """In a stream, what a path finds is gathered from every event."""
        found = {
            part: [value for event in incoming.events if (value := value_at(event, path)) is not None]
            for part, path in self._paths.items()
        }
        items = {
            part: [i for v in values for i in (v if isinstance(v, list) else [v])] for part, values in found.items()
        }
        if items.get("thinking"):
            transcript = replace(transcript, thinking="".join(map(as_text, items["thinking"])))
        if found.get("context"):
            transcript = replace(transcript, context=items["context"])
        # A path that finds nothing among events about tools is misspelt, and proves nothing.
        is_blind = not found.get("tool_calls") and any(map(is_about_a_tool, incoming.events))
        if "tool_calls" in items and transcript.tool_calls is None and not is_blind:
            transcript = replace(transcript, tool_calls=list(map(read_call, items["tool_calls"])))
        return transcript

    def _read_with_finish(self, text: str, prompt: list[Any], conversation: Conversation) -> Transcript:
        """A service that answers in OpenAI's shape says how its model finished, as a model's own API does."""
        reason = paths.lookup(text, "choices[0].finish_reason") if "finish_reason" in text else None
        finish = meaning_of(None if reason is paths.MISSING else reason)
        if finish == "failed":
            with suppress(Unmeasurable):
                conversation.partial = self._read(text, prompt)
            raise broke_off(reason)
        transcript = self._read(text, prompt)
        if finish == "unknown":
            return replace(transcript, status=str(reason), unknown_finish=str(reason))
        return transcript

    def _read(self, text: str, prompt: list[Any]) -> Transcript:
        if not self._paths:
            return from_text(text, prompt)
        if isinstance(reply := structure_or_text(text), str):
            raise Retryable(say("error.reply-not-json", text=quote(text, 200)))
        parts = {part: paths.lookup(reply, path) for part, path in self._paths.items()}
        for part, value in parts.items():
            # OpenAI-shaped services leave `tool_calls` out when there are none. Any other gap may be a typo.
            *above, last = paths.parse(self._paths[part])
            holder = paths.follow(reply, tuple(above))
            if value is paths.MISSING and last == "tool_calls" and isinstance(holder, dict) and "role" in holder:
                value = None
            if value is paths.MISSING and part == "thinking":
                value = parts[part] = None
            if value is paths.MISSING:
                raise Unmeasurable(say("error.reply-lacks", path=self._paths[part], reply=quote(reply, 300)))
            if value is None and part in ("output", "tool_calls"):
                parts[part] = "" if part == "output" else []
        kept = () if "output" in parts else ANSWER_PARTS
        whole = reply if isinstance(reply, dict) else {}
        return from_answer({k: v for k, v in whole.items() if k not in ANSWER_PARTS or k in kept} | parts, prompt)

    def advice_on(self, reply: str, conversation_id: str) -> Iterator[str]:
        events, is_stream = events_in(reply)
        if any(event.is_error for event in events):
            return
        if re.match(r"(?i)\s*<(!doctype )?html", reply):
            yield say("advice.web-page")
        if is_stream and self._stream is None and events[1:] and not any(map(is_chunk, events)):
            yield advice_on(reply, events)
        elif (
            len(events) == 1 and self._stream is None and not {"output", "messages"} & {*self._paths, *events[0].fields}
        ):
            if not events[0].fields.keys() & {"role", "detail"} and (path := answer_path(events[0].data)):
                yield say("advice.output", path=path, line=as_line("output", path))
        issued = [path for path, value in sessions_in(events).items() if value != conversation_id]
        if issued and not self._session:
            yield say("advice.session", path=issued[0], line=as_line("session", issued[0]))
        elif issued and all(value_at(event, self._session) is None for event in events):
            yield say("advice.other-session", path=self._session, line=as_line("session", issued[0]))
