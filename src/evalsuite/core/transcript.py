"""The one shape that every answer takes, whichever target or log it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalsuite.core import limits
from evalsuite.core.jsonio import plain, readable
from evalsuite.core.messages import Message, ToolCall, as_messages, calls_in, last_answer, read_call, read_messages
from evalsuite.core.messages.thinking import as_spoken, thinking_of, thoughts_in
from evalsuite.core.problems import Unmeasurable
from evalsuite.core.sample import ANSWER_PARTS, SIGNALS
from evalsuite.core.text import as_text
from evalsuite.text.structures import find_structure, is_missing, is_number, structure_or_text
from evalsuite.text.thinking import split_thinking

SPENDING = ("cost_usd", "input_tokens", "output_tokens")
_STORED = (
    "output",
    "data",
    "messages",
    "tool_calls",
    "context",
    "cut_short",
    "thinking",
    "reply",
    "interim",
    "unknown_finish",
    *SIGNALS,
)


@dataclass(slots=True)
class Transcript:
    """None always means "not reported", which is not the same as empty."""

    output: str | None = None
    data: Any = None
    messages: list[Message] | None = None
    tool_calls: list[ToolCall] | None = None
    context: Any = None
    status: str | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    timestamp: float | None = None
    cut_short: str | None = None  # "truncated" or "refused"
    thinking: str | None = None
    reply: str | None = None
    """The last message as it came, where thinking was taken out of its text."""
    interim: list[str] | None = None
    """What the agent said before its answer, in a trace, which has no `messages` to hold that."""
    unknown_finish: str | None = None
    """A finish reason of the model's that we do not know to be a success or a failure."""

    def to_json(self) -> dict[str, Any]:
        # Spelt out, as a loop over the names takes three times as long for each of a million records.
        stored: dict[str, Any] = {}
        if self.output is not None:
            stored["output"] = self.output
        if self.data is not None:
            stored["data"] = self.data
        if self.messages is not None:
            stored["messages"] = self.messages
        if self.tool_calls is not None:
            stored["tool_calls"] = list(map(ToolCall.to_json, self.tool_calls))
        if self.context is not None:
            stored["context"] = self.context
        if self.cut_short is not None:
            stored["cut_short"] = self.cut_short
        if self.thinking is not None:
            stored["thinking"] = self.thinking
        if self.reply is not None:
            stored["reply"] = self.reply
        if self.interim is not None:
            stored["interim"] = self.interim
        if self.unknown_finish is not None:
            stored["unknown_finish"] = self.unknown_finish
        if self.status is not None:
            stored["status"] = self.status
        if self.latency_ms is not None:
            stored["latency_ms"] = self.latency_ms
        if self.cost_usd is not None:
            stored["cost_usd"] = self.cost_usd
        if self.input_tokens is not None:
            stored["input_tokens"] = self.input_tokens
        if self.output_tokens is not None:
            stored["output_tokens"] = self.output_tokens
        if self.timestamp is not None:
            stored["timestamp"] = self.timestamp
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Transcript":
        transcript = cls(**{name: stored[name] for name in _STORED if name in stored})
        if "tool_calls" in stored:
            transcript.tool_calls = list(map(ToolCall.from_json, stored["tool_calls"]))
        # A run that an earlier version stored has the thinking in its answers still.
        return transcript if transcript.thinking or transcript.reply else _with_thinking_apart(transcript)


def _with_thinking_apart(transcript: Transcript, told: Any = None) -> Transcript:
    """`told` is what the agent gave under a `thinking` of its own."""
    tagged = split_thinking(transcript.output) if transcript.output else None
    if not (tagged or told or transcript.messages):
        return transcript
    thoughts = [told if isinstance(told, str) else "", *thoughts_in(transcript.messages or [])]
    if transcript.messages:
        transcript.messages = list(map(as_spoken, transcript.messages))
    if tagged:
        transcript.reply, transcript.output = transcript.output, tagged.answer
        thoughts += [] if tagged.thinking in thoughts[0] else [tagged.thinking]
    transcript.thinking = thinking_of(thoughts)
    return transcript


def from_parts(parts: dict[str, Any], prompt: list[Message] | None = None) -> Transcript:
    """From `output`, `messages`, `tool_calls`, `context` and `thinking`. An echo of `prompt` is left out."""
    output, messages, calls = parts.get("output"), parts.get("messages"), parts.get("tool_calls")
    transcript = Transcript(None, None, None, None, parts.get("context"))
    if messages is not None:
        transcript.messages = _without_echo(read_messages(messages), prompt or [])
        transcript.tool_calls = calls_in(transcript.messages)
        transcript.output = last_answer(transcript.messages)
    if calls is not None:
        if not isinstance(calls, list):
            raise Unmeasurable("`tool_calls` must be a list of {name, arguments}.")
        if calls or transcript.tool_calls is None:
            transcript.tool_calls = list(map(read_call, calls))
    if isinstance(output, str):
        transcript.output = output
    if messages or "thinking" in parts or "<" in (transcript.output or ""):
        transcript = _with_thinking_apart(transcript, parts.get("thinking"))
    if not (isinstance(output, str) or is_missing(output)):
        transcript.data = output
        transcript.output = transcript.output or as_text(output)
    return transcript


def _without_echo(messages: list[Message], prompt: list[Message]) -> list[Message]:
    """Agents often return the whole conversation. Earlier turns' calls are not this turn's."""
    asked = [message for message in prompt if message["role"] == "user"]
    users = [index for index, message in enumerate(messages) if message["role"] == "user"]
    if asked and len(users) >= len(asked):
        end = users[len(asked) - 1]
        if messages[end]["content"] == asked[-1]["content"] or len(users) == len(asked) > 1:
            return messages[end + 1 :]
    history = list(map(as_spoken, prompt[:-1]))
    if history and list(map(as_spoken, messages[: len(history)])) == history:
        return messages[len(history) :]
    return messages


def from_answer(answer: Any, prompt: list[Message] | None = None) -> Transcript:
    """A transcript from whatever a live agent returned."""
    if isinstance(answer, Transcript):
        return answer
    if isinstance(answer, str):
        return _with_thinking_apart(Transcript(answer))
    if is_missing(answer):
        raise Unmeasurable(f"The agent returned nothing ({answer}). It must return its answer.")
    answer = _within_limit(plain(answer))
    if isinstance(answer, dict) and _is_message(answer):
        answer = [answer]
    if isinstance(answer, list):
        return from_parts({"messages": answer}, prompt)
    if not isinstance(answer, dict):
        return from_parts({"output": answer})
    transcript = from_parts(answer, prompt)
    others = {key: value for key, value in answer.items() if key not in ANSWER_PARTS}
    if transcript.data is None:
        own_text = isinstance(answer.get("output"), str) or not others
        in_text = _within_limit(find_structure(transcript.output or "")) if own_text else None
        transcript.data = answer if in_text is None else in_text
    if not (transcript.output or isinstance(answer.get("output"), str) or ends_in_silence(transcript)):
        transcript.output = readable(others) if others else ""
    if isinstance(answer.get("status"), str):
        transcript.status = answer["status"]
    for name in SPENDING:
        if is_number(answer.get(name)) and answer[name] >= 0:
            setattr(transcript, name, answer[name])
    return transcript


def _within_limit(answer: Any) -> Any:
    if limits.is_too_deep(answer):
        raise Unmeasurable(f"The answer is nested more than {limits.NESTING} levels deep.")
    return answer


def ends_in_silence(transcript: Transcript) -> bool:
    """Whether the agent's last message was its answer, though an empty one. Its other data then does not stand in."""
    last = (transcript.messages or [{}])[-1]
    return last.get("role") == "assistant" and "tool_calls" not in last


def _is_message(answer: dict[str, Any]) -> bool:
    from_assistant = answer.get("role") == "assistant" or answer.get("type") == "ai"
    return from_assistant and not {"output", "messages"} & answer.keys()


def conversation(prompt: Any, transcript: Transcript) -> list[Message]:
    """The question and everything that followed it."""
    said = transcript.messages
    if said and any(message["role"] == "user" for message in said):
        return said
    if transcript.output is not None and not (said and (last_answer(said) or not transcript.output)):
        said = [*(said or []), {"role": "assistant", "content": transcript.output}]
    return [*as_messages(prompt), *(said or [])]


def join_turns(prompts: list[Any], turns: list[Transcript]) -> Transcript:
    """A conversation as one transcript: the last answer, and every call, message and cost."""
    last = turns[-1]
    whole = Transcript(last.output, last.data, status=last.status, context=last.context, timestamp=turns[0].timestamp)
    whole.messages = [m for prompt, turn in zip(prompts, turns, strict=False) for m in conversation(prompt, turn)]
    whole.thinking, whole.reply = thinking_of([turn.thinking or "" for turn in turns]), last.reply
    whole.cut_short = next((turn.cut_short for turn in turns if turn.cut_short), None)
    whole.unknown_finish = next((turn.unknown_finish for turn in turns if turn.unknown_finish), None)
    whole.status = whole.unknown_finish or whole.status
    if all(turn.tool_calls is not None for turn in turns):
        whole.tool_calls = [call for turn in turns for call in turn.tool_calls or []]
    return with_totals(whole, turns, ("latency_ms", *SPENDING))


def with_totals(transcript: Transcript, parts: Sequence[Any], names: tuple[str, ...] = SPENDING) -> Transcript:
    """Fills in each figure that it lacks with the sum of its parts'. One unknown part leaves the sum unknown."""
    for name in names if parts else ():
        amounts = [getattr(part, name) for part in parts]
        if getattr(transcript, name) is None and None not in amounts:
            setattr(transcript, name, sum(amounts))
    return transcript


def from_text(text: str, prompt: list[Message]) -> Transcript:
    """An answer that came as text, which may be JSON."""
    answer = structure_or_text(text)
    if text[:1] == text[-1:] == '"' and isinstance(quoted := structure_or_text(f"[{text}]"), list) and len(quoted) == 1:
        answer = as_text(quoted[0])
    return from_answer(answer, prompt)
