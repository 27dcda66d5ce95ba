"""A stream that the suite describes, under `http.stream`."""

import re
from typing import Any

from evalsuite.net.events import Event
from evalsuite.targets.streams.advice import WHOLE_EVENT
from evalsuite.targets.streams.translation import Translation, reported
from evalsuite.values import kinds, paths
from evalsuite.values.kinds import about
from evalsuite.values.quoting import as_text, is_blank

_TOOL = re.compile("(?i)tool|function_?call")
_CONDITION = {
    **kinds.named({"type": ["string", "number", "boolean", "array"]}),
    "minProperties": 1,
    "type": ["object", "string"],
}
STREAM = kinds.section(
    {
        "text": about(kinds.FILLED_TEXT, "The path of the text in an event. Default: the whole event.", "delta.text"),
        "when": about(_CONDITION, "Which events hold the answer. `event` also matches their name.", {"type": "answer"}),
        "done": about(_CONDITION, "The event that ends the stream. Without it, a cut cannot be seen.", {"type": "end"}),
        "error": about(kinds.FILLED_TEXT, "The path of an error's message in an event.", "error.message"),
        "cumulative": about(kinds.BOOLEAN, "Each event holds all the text so far.", True, default=False),
    }
)


def value_at(event: Event, path: str) -> Any:
    """None where there is none."""
    found = event.data if path == WHOLE_EVENT else paths.lookup(event.data, path)
    return None if found is paths.MISSING else found


def is_about_a_tool(event: Event) -> bool:
    labels = (event.name, *(event.fields.get(key) for key in ("type", "event")))
    return any(_TOOL.search(str(word)) for word in (*labels, *(key for key, value in event.fields.items() if value)))


def _matches(event: Event, condition: dict[str, Any] | str) -> bool:
    if isinstance(condition, str):
        return condition in (event.name, event.text.strip())

    def holds(path: str, wanted: Any) -> bool:
        found = [value_at(event, path), *([event.name or "message"] if path == "event" else [])]
        choices = wanted if isinstance(wanted, list) else [wanted]
        return not {as_text(value) for value in found if value is not None}.isdisjoint(map(as_text, choices))

    return all(holds(path, wanted) for path, wanted in condition.items())


class Described(Translation):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        self._settings = settings
        self._is_quoted: bool | None = None
        self.draft.is_one_message, self.draft.reveals_tools = True, False

    def take(self, event: Event) -> bool:
        settings, draft = self._settings, self.draft
        self._raise_if_error(event)
        if draft.has_ended:
            return False
        draft.has_ended = _matches(event, settings["done"]) if "done" in settings else event.is_done
        if event.is_done or not _matches(event, settings.get("when", {})):
            return False
        text = self._text_in(event)
        if text is None or isinstance(text, dict | list):
            return False
        if not settings.get("cumulative"):
            draft.text.add(as_text(text), event.at_ms)
        elif text != "":
            draft.text.restate(as_text(text), event.at_ms)
        return True

    def close(self, is_stream: bool) -> None:
        self.draft.has_ended |= "done" not in self._settings

    def _text_in(self, event: Event) -> Any:
        if (path := self._settings.get("text", WHOLE_EVENT)) != WHOLE_EVENT:
            found = value_at(event, path)
            is_in_pieces = "[*]" in path and isinstance(found, list) and all(isinstance(one, str) for one in found)
            return "".join(found) if is_in_pieces and found else found
        if event.fields:
            return None
        if self._is_quoted is None:
            self._is_quoted = event.text.startswith('"') and event.data != event.text
        # In plain text, a piece such as [1] or "yes" only happens to be JSON.
        return event.data if self._is_quoted else event.text

    def _raise_if_error(self, event: Event) -> None:
        if "error" in self._settings and (message := value_at(event, self._settings["error"])):
            if not is_blank(message):
                raise reported(message)
        # A tool that failed is no failure of the agent's.
        if event.is_error and not is_about_a_tool(event):
            raise reported(event.data)
