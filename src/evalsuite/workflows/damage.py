"""Ways to spoil a good answer, for the audit."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from evalsuite.records.transcript import Transcript
from evalsuite.text.looks import plain_characters
from evalsuite.text.numbers import last_number
from evalsuite.values.quoting import as_text

_MOST_TRIED = 20
_DIGITS = re.compile(r"\d+|[一二两三四五六七八九十]+")
_OTHER_DIGITS = str.maketrans("0123456789一二两三四五六七八九", "1234567891二三三四五六七八九一")


def _other_value(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    return value + 1 if isinstance(value, int | float) else "something else"


def _with_other_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_other_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_other_numbers(item) for item in value]
    return value + 1 if type(value) in (int, float) else value


def _with_another_number(text: str) -> str | None:
    """The text with a change in the number that a check would read from it, rather than in a citation mark."""
    if (number := last_number(text)) is None:
        return None
    for run in reversed(list(_DIGITS.finditer(text))[-_MOST_TRIED:]):
        other = plain_characters(run[0]).translate(_OTHER_DIGITS) if run[0] != "十" else "二十"
        changed = text[: run.start()] + other + text[run.end() :]
        if (read := last_number(changed)) and read.value != number.value:
            return changed
    return None


def damaged(answer: Transcript, others: Iterable[Transcript]) -> Iterator[tuple[str, Transcript]]:
    """Each kind of damage that this answer can take. Its messages are dropped, as they would tell the old story."""
    base = replace(answer, messages=None, reply=None)
    if calls := answer.tool_calls:
        yield "a tool call dropped", replace(base, tool_calls=calls[:-1])
        for index, call in reversed(list(enumerate(calls))):
            if isinstance(call.arguments, dict) and call.arguments:
                key = next(iter(call.arguments))
                other_call = replace(call, arguments=call.arguments | {key: _other_value(call.arguments[key])})
                yield "an argument changed", replace(base, tool_calls=[*calls[:index], other_call, *calls[index + 1 :]])
                break
    if answer.state and answer.state.changes:
        yield "nothing done", replace(base, state=replace(answer.state, changes=[]))
    text = answer.output or ""
    if answer.data is not None and text.startswith(("{", "[")):
        if (data := _with_other_numbers(answer.data)) != answer.data:
            yield "a number changed", replace(base, data=data, output=as_text(data))
    elif (changed := _with_another_number(text)) is not None:
        yield "a number changed", replace(base, output=changed)
    if other := next((other for other in others if other.output != answer.output), None):
        yield "another sample's answer", replace(base, output=other.output, data=other.data)
