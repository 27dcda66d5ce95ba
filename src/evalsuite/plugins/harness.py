"""What an agent can know about the trial that it is running in."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from evalsuite.i18n import say
from evalsuite.records.sample import Sample, SampleView


class Harness:
    """Given to a Python agent as its second argument, and by `current_harness()`."""

    def __init__(
        self, sample: Sample, conversation_id: str, ask: Callable[[Any], str], address: Callable[[], str | None]
    ) -> None:
        self.sample = SampleView(sample)
        self.conversation_id = conversation_id
        self.trial = 0
        """Counted from 0."""
        self.history: list[dict[str, Any]] = []
        self.state: dict[str, Any] = {}
        """This trial's copy of the `environment`'s."""
        self.tools: dict[str, Callable[..., Any]] = {}
        """The `environment`'s, by name. Their calls join the transcript."""
        self._ask, self._address = ask, address

    def llm(self, prompt: Any) -> str:
        """The sample's next scripted reply to a text or a list of messages, or the real model's without a script."""
        return self._ask(prompt)

    @property
    def llm_base_url(self) -> str | None:
        """An OpenAI-compatible address that gives the same replies as `llm`."""
        return self._address()


active: ContextVar[Harness] = ContextVar("evalsuite_harness")


def current_harness() -> Harness:
    """The harness of the trial that this code is running in."""
    try:
        return active.get()
    except LookupError:
        raise RuntimeError(say("error.no-harness")) from None
