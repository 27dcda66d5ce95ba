"""The differences between two states, and making changes to one."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalsuite.records.acting import Change
from evalsuite.values import paths
from evalsuite.values.jsonio import plain
from evalsuite.values.own_copy import own
from evalsuite.values.quoting import as_text

Steps = Sequence[str | int]


def _as_they_lie(mapping: dict[Any, Any]) -> dict[str, Any]:
    """Without making an OwnCopy copy them. What two states still share then needs no comparing."""
    return {str(key): value for key, value in dict.items(mapping)}


def differences(before: Any, after: Any, path: Steps = ()) -> Iterator[Change]:
    """As JSON values: 1 is 1.0 but not true, and the order of a list matters."""
    if before is after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        old, new = _as_they_lie(before), _as_they_lie(after)
        for key, value in old.items():
            if key not in new:
                yield Change([*path, key], "removed", before=plain(value))
            elif value is not new[key]:
                yield from differences(value, new[key], [*path, key])
        yield from (Change([*path, key], "added", after=plain(value)) for key, value in new.items() if key not in old)
    elif isinstance(before, list | tuple) and isinstance(after, list | tuple):
        yield from _in_lists(before, after, path)
    elif isinstance(before, bool) != isinstance(after, bool) or plain(before) != plain(after):
        yield Change(list(path), "changed", plain(before), plain(after))


def _in_lists(before: Sequence[Any], after: Sequence[Any], path: Steps) -> Iterator[Change]:
    """An item put in or taken out is one change, though all after it have moved."""
    shared, tail = min(len(before), len(after)), 0
    if len(before) != len(after):
        head = next((index for index in range(shared) if any(differences(before[index], after[index]))), shared)
        while tail < shared - head and not any(differences(before[-1 - tail], after[-1 - tail])):
            tail += 1
    paired = shared - tail
    for index in range(paired):
        yield from differences(before[index], after[index], [*path, index])
    for index in reversed(range(paired, len(before) - tail)):
        yield Change([*path, index], "removed", before=plain(before[index]))
    for index in range(paired, len(after) - tail):
        yield Change([*path, index], "added", after=plain(after[index]))


def apply(change: Change, state: Any) -> None:
    *above, last = change.path
    for step in above:
        state = state[step]
    if change.kind == "removed":
        del state[last]
    elif change.kind == "added" and isinstance(state, list):
        state.insert(int(last), own(change.after))
    else:
        state[last] = own(change.after)


def put(state: Any, steps: Sequence[Any], value: Any) -> None:
    """Sets a value, and makes any mapping that is missing above it. None removes it. Raises LookupError."""
    step, *rest = steps
    if isinstance(state, list) and as_text(step).removeprefix("-").isdecimal():
        key: Any = int(step)
    elif isinstance(state, dict):
        key = as_text(step)
        if value is None and key not in state:
            return
        if rest and state.get(key) is None:
            state[key] = {}
    else:
        raise LookupError(step)
    if rest:
        put(state[key], rest, value)
    elif value is None:
        del state[key]
    else:
        state[key] = own(value)


def merge_into(state: dict[str, Any], over: dict[str, Any], is_top: bool = True) -> None:
    """Raises LookupError. A key may be a path, but further down a new one, such as an email address, is only a key."""
    for key, value in over.items():
        steps = paths.parse(key)
        if key not in state and steps[1:] and (is_top or steps[0] in state):
            if isinstance(value, dict) and isinstance(inner := paths.lookup(state, key), dict):
                merge_into(inner, value, is_top=False)
            else:
                put(state, steps, value)
        elif isinstance(value, dict) and isinstance(state.get(key), dict):
            merge_into(state[key], value, is_top=False)
        else:
            state[key] = own(value)


def path_text(path: Steps) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
