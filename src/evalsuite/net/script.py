"""One trial's `mock_responses`."""

import threading
from collections import Counter
from typing import Any

from evalsuite.i18n import say
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message, read_messages, text_of
from evalsuite.text.looks import comparable
from evalsuite.values.jsonio import plain
from evalsuite.values.quoting import as_text, quote, quote_all


def prompt_text(prompt: Any) -> str:
    prompt = plain(prompt)
    if isinstance(prompt, list):
        try:
            return "\n".join(map(text_of, read_messages(prompt)))
        except Unmeasurable:
            pass  # markers can be found in any shape
    return as_text(prompt)


class Script:
    def __init__(self, replies: dict[str, list[Any]]) -> None:
        self._replies = replies
        self._asked: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._fault = ""

    def next_reply(self, prompt: str) -> Any:
        text = comparable(prompt, case_sensitive=True)
        # Where two markers start together, the longer is the more exact.
        found = [
            (at, -len(marker), marker) for marker in self._replies if (at := text.find(comparable(marker, True))) >= 0
        ]
        if not found:
            self._fault = say("error.no-marker", markers=quote_all(self._replies), prompt=quote(prompt, 200))
            raise Unmeasurable(self._fault)
        marker = min(found)[2]
        with self._lock:
            self._asked[marker] += 1
            return self._replies[marker][min(self._asked[marker], len(self._replies[marker])) - 1]

    def next_message(self, prompt: str) -> Message:
        """A reply that is `{tool_calls: [...]}` calls those tools; any other is text."""
        reply = self.next_reply(prompt)
        if not (isinstance(reply, dict) and "tool_calls" in reply and reply.keys() <= {"tool_calls", "content"}):
            return {"role": "assistant", "content": as_text(reply)}
        message = read_messages([{"role": "assistant", **reply}])[0]
        for index, call in enumerate(message.get("tool_calls", ())):
            call["id"] = call["id"] or f"call_{self._asked.total()}_{index}"
        return message

    def validate(self, finished: bool) -> None:
        """A prompt with no marker spoils the trial even if the agent caught the error."""
        if self._fault:
            raise Unmeasurable(self._fault)
        if finished and not self._asked:
            raise Unmeasurable(say("error.script-unused"))
