"""The one shape that every answer takes, whichever target or log it came from."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.problems import Unmeasurable
from evalsuite.records.acting import Simulation, StateChanges
from evalsuite.records.messages import Message, ToolCall, as_messages, calls_in, last_answer, read_call, read_messages
from evalsuite.records.messages.chat import error_in
from evalsuite.records.messages.thinking import as_spoken, thinking_of, thoughts_in
from evalsuite.records.sample import ANSWER_PARTS
from evalsuite.text.structures import find_structure, is_missing, is_number, structure_or_text
from evalsuite.text.thinking import split_thinking
from evalsuite.values.jsonio import plain, readable
from evalsuite.values.quoting import as_text

WAITING = "waiting"
"""The status of an agent that has stopped for a person."""
SPENDING = ("cost_usd", "input_tokens", "output_tokens")


class Transcript(Struct, frozen=True, omit_defaults=True):
    """None always means "not reported", which is not the same as empty."""

    output: str | None = None
    data: Any = None
    messages: list[Message] | None = None
    tool_calls: list[ToolCall] | None = None
    context: Any = None
    status: str | None = None
    latency_ms: int | float | None = None
    cost_usd: int | float | None = None
    input_tokens: int | float | None = None
    output_tokens: int | float | None = None
    timestamp: int | float | None = None
    cut_short: str | None = None  # "truncated" or "refused"
    thinking: str | None = None
    reply: str | None = None
    """The last message as it came, where thinking was taken out of its text."""
    interim: list[str] | None = None
    """What the agent said before its answer, in a trace, which has no `messages` to hold that."""
    unknown_finish: str | None = None
    """A finish reason of the model's that we do not know to be a success or a failure."""
    ttft_ms: int | float | None = None
    """The time to the first text of a streamed answer."""
    unsplit_tokens: int | float | None = None
    """The total, from a platform that does not tell input from output."""
    state: StateChanges | None = None
    simulation: Simulation | None = None

    @property
    def tokens(self) -> float | None:
        if self.input_tokens is None and self.output_tokens is None:
            return self.unsplit_tokens
        return (self.input_tokens or 0) + (self.output_tokens or 0)


def as_read_today(stored: Transcript) -> Transcript:
    """An earlier version left the thinking in its answers, and missed the errors that a tool's result tells of."""
    if calls := stored.tool_calls:
        stored = replace(stored, tool_calls=[replace(c, error=c.error or error_in(c.result)) for c in calls])
    return stored if stored.thinking or stored.reply else _with_thinking_apart(stored)


def _with_thinking_apart(transcript: Transcript, told: Any = None) -> Transcript:
    """`told` is what the agent gave under a `thinking` of its own."""
    tagged = split_thinking(transcript.output) if transcript.output else None
    if not (tagged or told or transcript.messages):
        return transcript
    thoughts = [told if isinstance(told, str) else "", *thoughts_in(transcript.messages or [])]
    if transcript.messages:
        transcript = replace(transcript, messages=list(map(as_spoken, transcript.messages)))
    if tagged:
        transcript = replace(transcript, reply=transcript.output, output=tagged.answer)
        thoughts += [] if tagged.thinking in thoughts[0] else [tagged.thinking]
    return replace(transcript, thinking=thinking_of(thoughts))


def from_parts(parts: dict[str, Any], prompt: list[Message] | None = None) -> Transcript:
    """From `output`, `messages`, `tool_calls`, `context` and `thinking`. An echo of `prompt` is left out."""
    output, given_calls = parts.get("output"), parts.get("tool_calls")
    text = messages = calls = None
    if parts.get("messages") is not None:
        messages = _without_echo(read_messages(parts["messages"]), prompt or [])
        text, calls = last_answer(messages), calls_in(messages)
    if given_calls is not None:
        if not isinstance(given_calls, list):
            raise Unmeasurable(say("error.calls-not-list"))
        if given_calls or calls is None:
            calls = list(map(read_call, given_calls))
    transcript = Transcript(output if isinstance(output, str) else text, None, messages, calls, parts.get("context"))
    if messages or "thinking" in parts or "<" in (transcript.output or ""):
        transcript = _with_thinking_apart(transcript, parts.get("thinking"))
    if isinstance(output, str) or is_missing(output):
        return transcript
    return replace(transcript, data=output, output=transcript.output or as_text(output))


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
        raise Unmeasurable(say("error.returned-nothing", answer=answer))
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
        transcript = replace(transcript, data=answer if in_text is None else in_text)
    if not (transcript.output or isinstance(answer.get("output"), str) or ends_in_silence(transcript)):
        transcript = replace(transcript, output=readable(others) if others else "")
    spent = {name: answer[name] for name in SPENDING if is_number(answer.get(name)) and answer[name] >= 0}
    return replace(transcript, status=answer["status"] if isinstance(answer.get("status"), str) else None, **spent)


def _within_limit(answer: Any) -> Any:
    if limits.is_too_deep(answer):
        raise Unmeasurable(say("error.answer-too-deep", limit=limits.NESTING))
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


def left_waiting(transcript: Transcript) -> Transcript:
    """The calls that have no result were asked for, and have not succeeded."""
    why, calls = say("calls.waiting"), transcript.tool_calls
    calls = calls and [replace(call, error=call.error or why) if call.result is None else call for call in calls]
    return replace(transcript, status=WAITING, tool_calls=calls)


def join_turns(prompts: list[Any], turns: list[Transcript]) -> Transcript:
    """A conversation as one transcript: the last answer, and every call, message and cost."""
    last = turns[-1]
    unknown_finish = next((turn.unknown_finish for turn in turns if turn.unknown_finish), None)
    reports_tools = all(turn.tool_calls is not None for turn in turns)
    whole = Transcript(
        output=last.output,
        data=last.data,
        messages=[m for prompt, turn in zip(prompts, turns, strict=False) for m in conversation(prompt, turn)],
        tool_calls=[call for turn in turns for call in turn.tool_calls or []] if reports_tools else None,
        context=last.context,
        status=unknown_finish or last.status,
        timestamp=turns[0].timestamp,
        cut_short=next((turn.cut_short for turn in turns if turn.cut_short), None),
        thinking=thinking_of([turn.thinking or "" for turn in turns]),
        reply=last.reply,
        unknown_finish=unknown_finish,
        ttft_ms=max((turn.ttft_ms for turn in turns if turn.ttft_ms is not None), default=None),
    )
    whole = with_totals(whole, turns, ("latency_ms", *SPENDING))
    if whole.tokens is None and None not in (tokens := [turn.tokens for turn in turns]):
        return replace(whole, unsplit_tokens=sum(filter(None, tokens)))
    return whole


def with_totals(transcript: Transcript, parts: Sequence[Any], names: tuple[str, ...] = SPENDING) -> Transcript:
    """Fills in each figure that it lacks with the sum of its parts'. One unknown part leaves the sum unknown."""
    lacking = {name: [getattr(part, name) for part in parts] for name in names if getattr(transcript, name) is None}
    return replace(
        transcript, **{name: sum(amounts) for name, amounts in lacking.items() if amounts and None not in amounts}
    )


def from_text(text: str, prompt: list[Message]) -> Transcript:
    """An answer that came as text, which may be JSON."""
    answer = structure_or_text(text)
    if text[:1] == text[-1:] == '"' and isinstance(quoted := structure_or_text(f"[{text}]"), list) and len(quoted) == 1:
        answer = as_text(quoted[0])
    return from_answer(answer, prompt)
