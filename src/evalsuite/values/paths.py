"""Paths into data: `info.task.actions`, `a[0].b`, `items[:3].name`, `headers["x.y"]`."""

import re
from functools import lru_cache
from typing import Any, Final

from evalsuite.text.structures import structure_or_text

MISSING: Final[Any] = type("Missing", (), {"__repr__": lambda self: "MISSING"})()

Step = str | int | slice
_STEP = re.compile(r"""\[(-?\d{1,9})\]|\[(\*|-?\d{0,9}:-?\d{0,9})\]|\["(.*?)"\]|\['(.*?)'\]|([^.\[]+|\[[^.\[]*)""")


@lru_cache(maxsize=1024)
def parse(path: str) -> tuple[Step, ...]:
    steps: list[Step] = []
    for index, span, double_quoted, single_quoted, key in _STEP.findall(path.removeprefix("$.")):
        if index:
            steps.append(int(index))
        elif span:
            start, _, stop = span.strip("*").partition(":")
            steps.append(slice(int(start) if start else None, int(stop) if stop else None))
        else:
            steps.append(double_quoted or single_quoted or key)
    return tuple(steps)


def lookup(data: Any, path: str) -> Any:
    """The value at a path, or MISSING."""
    if isinstance(data, dict) and path in data:
        return data[path]
    return follow(data, parse(path))


def follow(data: Any, steps: tuple[Step, ...]) -> Any:
    if not steps:
        return data
    step, rest = steps[0], steps[1:]
    data = structure_or_text(data)
    if isinstance(data, list):
        if isinstance(step, slice):
            return [found for item in data[step] if (found := follow(item, rest)) is not MISSING]
        index = int(step) if isinstance(step, int) or step.isdecimal() else len(data)
        return follow(data[index], rest) if -len(data) <= index < len(data) else MISSING
    if isinstance(data, dict):
        # A key may itself hold dots or brackets, as `gen_ai.usage.input_tokens` does.
        key = ""
        for used, part in enumerate(steps, 1):
            key += f"[{part}]" if isinstance(part, int) else f".{part}" if key and str(part)[:1] != "[" else str(part)
            if key in data and (found := follow(data[key], steps[used:])) is not MISSING:
                return found
    return MISSING
