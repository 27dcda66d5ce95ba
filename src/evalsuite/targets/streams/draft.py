"""What a streamed turn has shown so far, which becomes its transcript."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from evalsuite.net.timed_text import TimedText
from evalsuite.records.messages.chat import MessageBuilder
from evalsuite.records.slo import SUCCESS
from evalsuite.records.transcript import WAITING, Transcript, from_parts, left_waiting
from evalsuite.text.structures import is_number


@dataclass(eq=False)
class Call:
    id: str
    name: str = ""
    arguments: Any = ""
    """A mapping, or JSON text that may still be growing."""


@dataclass
class Outcome:
    call: Call
    result: Any
    error: Any


@dataclass
class Draft:
    is_one_message: bool = False
    """Whether the platform shows all of a turn's text as one answer, even where tools were called in between."""
    reveals_tools: bool = True
    steps: list[TimedText | Call | Outcome] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    context: list[Any] | None = None
    data: Any = None
    """An answer that is structured."""
    session: Any = None
    """What the server gave to carry the conversation on."""
    status: str = SUCCESS
    unknown_finish: str | None = None
    has_ended: bool = False
    figures: dict[str, float] = field(default_factory=dict)
    """Tokens and cost, by their names in a transcript."""
    _answer: TimedText = field(default_factory=TimedText)
    _calls: dict[str, Call] = field(default_factory=dict)
    _outcomes: dict[str, Outcome] = field(default_factory=dict)

    @property
    def text(self) -> TimedText:
        """The message that is being written."""
        if self.is_one_message:
            return self._answer
        if not (self.steps and isinstance(text := self.steps[-1], TimedText)):
            self.steps.append(text := TimedText())
        return text

    def call(self, call_id: Any, name: Any = None) -> Call:
        """The call of this id, which is new if there is none yet."""
        if (call := self._calls.get(key := str(call_id))) is None:
            self.steps.append(call := self._calls.setdefault(key, Call(key)))
        call.name = str(name or call.name)
        return call

    def settle(self, call_id: Any, result: Any, error: Any = None) -> None:
        """A later result replaces an earlier one. That of an earlier turn's call is no part of this turn."""
        if outcome := self._outcomes.get(key := str(call_id)):
            outcome.result, outcome.error = result, error
        elif call := self._calls.get(key):
            self.steps.append(self._outcomes.setdefault(key, Outcome(call, result, error)))

    def discard_from(self, step: int) -> None:
        """A call that has run stays, because what it did cannot be taken back."""
        gone = [call for call in self.open_calls if call in self.steps[step:]]
        self.steps[step:] = [one for one in self.steps[step:] if not (isinstance(one, TimedText) or one in gone)]
        self.steps.append(TimedText())
        for call in gone:
            del self._calls[call.id]

    @property
    def open_calls(self) -> list[Call]:
        return [call for key, call in self._calls.items() if key not in self._outcomes]

    def retrieved(self, passages: list[Any]) -> None:
        known = self.context or []
        self.context = [*known, *(passage for passage in passages if passage and passage not in known)]

    def count(self, **figures: Any) -> None:
        """Adds each that is a number."""
        for name, amount in figures.items():
            if is_number(amount) and amount >= 0:
                self.figures[name] = self.figures.get(name, 0) + amount

    def transcript(self, began_ms: float, is_streamed: bool = True) -> Transcript:
        steps = [step for step in (*self.steps, self._answer) if step]
        out = MessageBuilder()
        for step in steps:
            if isinstance(step, TimedText):
                out.begin("assistant")
                out.text(str(step))
            elif isinstance(step, Call):
                out.call(step.id, {"name": step.name, "arguments": step.arguments})
            else:
                out.result(step.call.id, step.result, step.error)
        parts = {"messages": out.messages, "output": self.data, "context": self.context}
        transcript = from_parts(parts | {"thinking": "".join(self.thinking)})
        first = next((step.first_ms for step in reversed(steps) if isinstance(step, TimedText)), None)
        figures = {n: v for n, v in self.figures.items() if n != "unsplit_tokens" or "input_tokens" not in self.figures}
        transcript = replace(
            transcript,
            tool_calls=transcript.tool_calls if self.reveals_tools else None,
            status=self.status,
            cut_short=self.status if self.status in ("truncated", "refused") else None,
            ttft_ms=round(first - began_ms, 3) if is_streamed and first is not None else None,
            unknown_finish=self.unknown_finish,
            **figures,
        )
        return left_waiting(transcript) if self.status == WAITING else transcript
