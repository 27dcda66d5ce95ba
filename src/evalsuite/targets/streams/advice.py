"""Looks at a reply that was not understood, and works out the lines that a suite needs for it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from evalsuite.i18n import say
from evalsuite.net.events import DONE, Event
from evalsuite.net.incoming import Incoming
from evalsuite.problems import Unmeasurable
from evalsuite.values.quoting import quote, shorten

WHOLE_EVENT = "."
SESSION_KEY = re.compile(
    r"(?i)(?:[a-z]+[-_])?(session|conversation|conv|thread|chat|dialog|context)[-_]?(id|uuid)|session|sid"
)
_TEXT_KEY = re.compile(r"(?i)(text|content|answer|delta|token|chunk|piece|reply|response|output|result|message|msg)$")
_NOT_THE_ANSWER = re.compile(r"(?i)think|thought|reason|status|progress|typing|tool|debug|log|ping|source|suggest|err")
_LABEL_KEY = re.compile(
    r"(?i)(^|[._])(id|uuid|role|model|object|at|time|timestamp|name|url|finish_reason)$|[a-z]I[dD]$"
)
_KIND_KEYS = ("type", "event", "kind", "event_type", "eventType", "msg_type", "status", "data.type")
_ENDS = re.compile(r"(?i)done|end|finish|complete|stop|final|close|last")
_PLATFORMS = {
    "dify": re.compile(r'"event": ?"(message_end|agent_thought|workflow_finished)"'),
    "coze": re.compile(r"event: ?conversation\.chat\."),
    "ag_ui": re.compile(r'"type": ?"RUN_(STARTED|FINISHED)"'),
    "vercel": re.compile(r'"type": ?"(text-delta|start-step)"'),
}
_EVENTS_SHOWN, _EVENTS_STUDIED = 3, 2000


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each single value with its path. Of a list, only the first item is looked at."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        yield from leaves(value[0], f"{path}[0]") if value else ()
    else:
        yield path or WHOLE_EVENT, value


def _kind_of(event: Event, values: dict[str, Any]) -> tuple[str, str] | None:
    own = next(((key, values[key]) for key in _KIND_KEYS if isinstance(values.get(key), str)), None)
    return own if own and event.name in ("", "message") else ("event", event.name) if event.name else None


def _likelihood(path: str, kind: str, texts: list[str]) -> tuple[bool, bool, int]:
    is_plausible = not _NOT_THE_ANSWER.search(f"{path} {kind}")
    return is_plausible, bool(_TEXT_KEY.search(path)) or path == WHOLE_EVENT, len(set(texts))


def _may_be_text(path: str, value: Any) -> bool:
    is_label = path in _KIND_KEYS or _LABEL_KEY.search(path) or SESSION_KEY.fullmatch(path.rpartition(".")[2])
    return isinstance(value, str) and bool(value) and not is_label


def stream_settings(events: list[Event]) -> dict[str, Any] | None:
    """The likeliest `stream` for these events."""
    has_marker = any(event.is_done for event in events[-1:])
    events = [
        event
        for event in events[:_EVENTS_STUDIED] + events[_EVENTS_STUDIED:][-1:]
        if not (event.is_done or event.is_error)
    ]
    values = [dict(leaves(event.data)) for event in events]
    kinds = list(map(_kind_of, events, values))
    texts: dict[tuple[str, tuple[str, str] | None], list[str]] = defaultdict(list)
    for kind, found in zip(kinds, values, strict=True):
        for path in (path for path, value in found.items() if _may_be_text(path, value)):
            texts[path, kind].append(found[path])
    if not texts:
        return None
    path, kind = max(texts, key=lambda key: _likelihood(key[0], key[1][1] if key[1] else "", texts[key]))
    settings: dict[str, Any] = {"text": path} | ({"when": dict([kind])} if kind else {})
    if end := _end_in(values, kinds) or (has_marker and DONE):
        settings["done"] = end
    pieces = texts[path, kind]
    if len(set(pieces)) > 1 and all(later.startswith(earlier) for earlier, later in pairwise(pieces)):
        settings["cumulative"] = True
    return settings


def _end_in(values: list[dict[str, Any]], kinds: list[tuple[str, str] | None]) -> dict[str, Any] | None:
    """It may be followed by such things as suggested questions."""
    times = Counter(kinds)
    if kind := next((kind for kind in reversed(kinds) if kind and _ENDS.search(kind[1]) and times[kind] == 1), None):
        return dict([kind])
    for path, value in values[-1].items():
        is_flag = value is True and _ENDS.search(path)
        is_word = isinstance(value, str) and re.search("(?i)stat|reason", path) and _ENDS.search(value)
        if (is_flag or is_word) and all(found.get(path) != value for found in values[:-1]):
            return {path: value}
    return None


def answer_path(reply: Any) -> str | None:
    """The likeliest `output` for a reply that is one JSON document."""
    texts = {path: value for path, value in leaves(reply) if _may_be_text(path, value)}
    return max(texts, key=lambda path: (*_likelihood(path, "", [])[:2], len(texts[path])), default=None)


def sessions_in(events: list[Event]) -> dict[str, Any]:
    """What looks like the id of a conversation, by its path."""
    found = (leaf for event in events[:_EVENTS_STUDIED] + events[-1:] for leaf in leaves(event.data))
    return {path: value for path, value in found if value and SESSION_KEY.fullmatch(path.rpartition(".")[2])}


def as_line(key: str, value: Any) -> str:
    """YAML on one line, with quotes only where they are needed."""
    if isinstance(value, dict):
        return f"{key}: {{{', '.join(as_line(name, item) for name, item in value.items())}}}"
    is_plain = isinstance(value, str) and re.fullmatch(r"(?i)(?!(true|false|null|yes|no|on|off)$)[a-z_][\w.-]*", value)
    return f"{key}: {value if is_plain else json.dumps(value, ensure_ascii=False)}"


def advice_on(text: str, events: list[Event]) -> str:
    if platform := next((name for name, sign in _PLATFORMS.items() if sign.search(text)), None):
        return say("advice.platform", name=platform)
    if settings := stream_settings(events):
        lines = say("advice.lines", lines="    " + as_line("stream", settings))
        return lines if "done" in settings else lines + "\n" + say("advice.no-end")
    return say("advice.no-text")


def not_understood(incoming: Incoming) -> Unmeasurable:
    if not incoming.is_stream:
        return Unmeasurable(say("error.other-reply", text=quote(incoming.text, 300)))
    shown = (f"{event.name} {event.text}".strip() for event in incoming.events[:_EVENTS_SHOWN])
    first = "\n".join("    " + shorten(" ".join(event.splitlines()), 300) for event in shown)
    advice = advice_on(incoming.text, incoming.events)
    return Unmeasurable(say("error.unknown-stream", first=first, advice=advice))
