"""What a check is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from evalsuite.i18n import say
from evalsuite.problems import Problem, Unmeasurable
from evalsuite.records.acting import World
from evalsuite.records.messages import Message, ToolCall
from evalsuite.records.sample import ANSWER_PARTS, SIGNALS, Sample, SampleView
from evalsuite.records.transcript import Transcript, conversation
from evalsuite.text.reading import Reading
from evalsuite.text.structures import find_structure
from evalsuite.text.thinking import names_a_tag
from evalsuite.values.paths import MISSING
from evalsuite.values.quoting import as_text

YIELDING_NAMES = frozenset(("thinking", "ttft_ms"))
"""Parts of an answer that got their names after suites could use them. A column or variable of that name wins."""
ANSWER_NAMES = frozenset((*ANSWER_PARTS, "data", "trial", *SIGNALS, *YIELDING_NAMES))
"""Names in a template whose values are known only once the agent has answered."""


@dataclass(slots=True)
class Result:
    """A check's finding. With only a `score` (0 to 1), it passes at 0.5; with only `passed`, it scores 1 or 0."""

    passed: bool | None = None
    score: float | None = None
    reason: str = ""
    details: dict[str, Any] | None = None


@dataclass(slots=True)
class Doubted(Result):
    """A result that stands, but that the suite's author should look at."""

    warning: Problem | None = None


def unrecorded_arguments(tool: str) -> Unmeasurable:
    return Unmeasurable(say("error.arguments-unrecorded", tool=tool))


class _KnownArguments(dict[str, Any]):
    """Asking for any other makes the check an error, since that argument may have been there."""

    def __init__(self, known: Any, tool: str = "") -> None:
        super().__init__(known)
        self._tool = tool

    def __missing__(self, key: str) -> Any:
        raise unrecorded_arguments(self._tool)

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or bool(self.__missing__(str(key)))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key]


@dataclass(slots=True)
class CallView:
    """A tool call as templates and plugins see it: `call.name` or `call["name"]`."""

    name: str
    arguments: Any
    result: Any
    error: str | None

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "arguments": self.arguments, "result": self.result, "error": self.error}

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]


class Trial:
    """One attempt at one sample. Reading a part that the agent did not report makes the check an error."""

    __slots__ = ("_examined", "_reading", "_sample", "_transcript", "_turns", "number")

    def __init__(
        self, sample: Sample, transcript: Transcript, number: int = 0, turns: list[Transcript] | None = None
    ) -> None:
        self._sample, self.number = sample, number
        self._transcript, self._turns = transcript, turns
        self._examined: Any = MISSING
        self._reading: Reading | None = None

    @property
    def sample(self) -> SampleView:
        return SampleView(self._sample)

    @property
    def input(self) -> Any:
        return self._sample.input

    @property
    def expected(self) -> Any:
        return self._sample.get("expected")

    @property
    def output(self) -> str:
        """The answer as text; under `field`, that field as text."""
        if (output := self._transcript.output) is None:
            if self._transcript.reply is not None:
                raise Unmeasurable(say("error.only-thinking"))
            raise Unmeasurable(say("error.nothing-recorded"))
        return output

    @property
    def thinking(self) -> str | None:
        """What the agent reasoned on the way, which is no part of its answer."""
        return self._transcript.thinking

    @property
    def data(self) -> Any:
        """The structured answer or the JSON in the text; under `field`, that field."""
        transcript = self._transcript
        if transcript.data is not None:
            return transcript.data
        if (found := find_structure(transcript.output or "")) is not None:
            return found
        # A recorded row is a mapping like any that an agent returns.
        if transcript.output is not None and "output" in self._sample.fields and self._sample.columns:
            return {**self._sample.columns, "output": transcript.output}
        return None

    @property
    def messages(self) -> list[Message]:
        """The conversation in OpenAI's chat shape."""
        return conversation(self.input, self._transcript)

    @property
    def tool_calls(self) -> list[CallView]:
        return [
            CallView(
                call.name,
                _KnownArguments(call.arguments, call.name) if call.lacks_arguments else call.arguments,
                call.result,
                call.error,
            )
            for call in calls_of(self)
        ]

    @property
    def context(self) -> Any:
        return self._sample.get("context") if self._transcript.context is None else self._transcript.context

    @property
    def state(self) -> dict[str, Any]:
        """The environment's, at the end."""
        return world_of(self).end_state(self._sample, self._transcript.state)

    @property
    def status(self) -> str | None:
        return self._transcript.status

    @property
    def latency_ms(self) -> float | None:
        return self._transcript.latency_ms

    @property
    def ttft_ms(self) -> float | None:
        return self._transcript.ttft_ms

    @property
    def cost_usd(self) -> float | None:
        return self._transcript.cost_usd

    @property
    def input_tokens(self) -> float | None:
        return self._transcript.input_tokens

    @property
    def output_tokens(self) -> float | None:
        return self._transcript.output_tokens

    @property
    def timestamp(self) -> float | None:
        return self._transcript.timestamp


def calls_of(trial: Trial) -> list[ToolCall]:
    if (calls := trial._transcript.tool_calls) is None:
        raise Unmeasurable(say("error.tools-unreported"))
    return calls


def world_of(trial: Trial) -> World:
    if trial._sample.world is None:
        raise Unmeasurable(say("no-environment", name="state"))
    return trial._sample.world


def scope_value(trial: Trial, name: str) -> Any:
    """The value that a check's template sees under this name, or MISSING."""
    if name == "state" and trial._sample.world:
        return trial.state
    if name in YIELDING_NAMES:
        own = trial._sample.lookup(name)
        return own if own is not MISSING or getattr(trial, name) is None else getattr(trial, name)
    if name in ANSWER_NAMES:
        return trial.number if name == "trial" else getattr(trial, name)
    return trial._sample.lookup(name)


def examining(trial: Trial, value: Any) -> Trial:
    """The same trial with one field in place of the answer."""
    view = Trial(trial._sample, replace(trial._transcript, output=as_text(value), data=value, reply=None), trial.number)
    view._examined = value
    return view


def examined(trial: Trial) -> Any:
    """What a check looks at, with its type: the `field` if it has one, else the answer's text."""
    return trial.output if trial._examined is MISSING else trial._examined


def examined_for(trial: Trial, wanted: Any) -> Any:
    """The same, except that a keyword or pattern that names a thinking tag is given the whole reply."""
    reply = trial._transcript.reply
    return reply if reply is not None and isinstance(wanted, str) and names_a_tag(wanted) else examined(trial)


def reading_of(trial: Trial, wanted: str, case_sensitive: bool) -> Reading:
    """The usual reading is made once, and shared by all the checks of a trial."""
    if (reply := trial._transcript.reply) is not None and names_a_tag(wanted):
        return Reading(reply, case_sensitive)
    if case_sensitive:
        return Reading(trial.output, True)
    if trial._reading is None:
        trial._reading = Reading(trial.output)
    return trial._reading
