"""A stream that the suite describes, under `http.stream`."""

from typing import Any

from evalsuite.net.events import Event
from evalsuite.targets.streams.advice import WHOLE_EVENT
from evalsuite.targets.streams.translation import Translation, reported
from evalsuite.values import kinds, paths
from evalsuite.values.kinds import about
from evalsuite.values.quoting import as_text, is_blank

_CONDITION = {**kinds.named({"type": ["string", "number", "boolean", "array"]}), "minProperties": 1}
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


def _matches(event: Event, condition: dict[str, Any]) -> bool:
    def holds(path: str, wanted: Any) -> bool:
        found = [value_at(event, path), *([event.name or "message"] if path == "event" else [])]
        choices = wanted if isinstance(wanted, list) else [wanted]
        return not {as_text(value) for value in found if value is not None}.isdisjoint(map(as_text, choices))

    return all(holds(path, wanted) for path, wanted in condition.items())


class Described(Translation):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        self._settings = settings
        self.draft.is_one_message, self.draft.reveals_tools = True, False

    def take(self, event: Event) -> bool:
        settings, draft = self._settings, self.draft
        self._raise_if_error(event)
        if draft.has_ended:
            return False
        draft.has_ended = _matches(event, settings["done"]) if "done" in settings else event.is_done
        if event.is_done or not _matches(event, settings.get("when", {})):
            return False
        text = value_at(event, settings.get("text", WHOLE_EVENT))
        if text is None or isinstance(text, dict | list):
            return False
        if not settings.get("cumulative"):
            draft.text.add(as_text(text), event.at_ms)
        elif text != "":
            draft.text.restate(as_text(text), event.at_ms)
        return True

    def close(self, is_stream: bool) -> None:
        self.draft.has_ended |= "done" not in self._settings

    def _raise_if_error(self, event: Event) -> None:
        if "error" in self._settings and (message := value_at(event, self._settings["error"])):
            if not is_blank(message):
                raise reported(message)
        is_named_so = "error" in (event.name, event.fields.get("type"), event.fields.get("event"))
        if is_named_so or ("error" not in self._settings and event.fields.get("error")):
            raise reported(event.data)
