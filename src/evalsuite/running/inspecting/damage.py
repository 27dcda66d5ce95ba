"""Ways to spoil a good answer, for the audit."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from evalsuite.core.text import as_text
from evalsuite.core.transcript import Transcript

_DIGITS = re.compile(r"[0-9]+")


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


def damaged(answer: Transcript, others: Iterable[Transcript]) -> Iterator[tuple[str, Transcript]]:
    """Each kind of damage that this answer can take. Its messages are dropped, as they would tell the old story."""
    base = replace(answer, messages=None)
    if calls := answer.tool_calls:
        yield "a tool call dropped", replace(base, tool_calls=calls[:-1])
        for index, call in reversed(list(enumerate(calls))):
            if isinstance(call.arguments, dict) and call.arguments:
                key = next(iter(call.arguments))
                changed = replace(call, arguments=call.arguments | {key: _other_value(call.arguments[key])})
                yield "an argument changed", replace(base, tool_calls=[*calls[:index], changed, *calls[index + 1 :]])
                break
    text = answer.output or ""
    if answer.data is not None and text.startswith(("{", "[")):
        if (data := _with_other_numbers(answer.data)) != answer.data:
            yield "a number changed", replace(base, data=data, output=as_text(data))
    elif numbers := list(_DIGITS.finditer(text)):
        last = numbers[-1]
        other_digits = "".join(str(int(digit) % 9 + 1) for digit in last[0])
        yield "a number changed", replace(base, output=text[: last.start()] + other_digits + text[last.end() :])
    if other := next((other for other in others if other.output != answer.output), None):
        yield "another sample's answer", replace(base, output=other.output, data=other.data)
