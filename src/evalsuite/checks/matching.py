"""Comparing values, and pairing expected tool calls with actual ones."""

from collections.abc import Callable
from typing import Any

from evalsuite.text.structures import is_number


def same_value(wanted: Any, found: Any, spelling: Callable[[str], str]) -> bool:
    """Equal by value and type: 1 is 1.0, but neither is true or "1"."""
    if isinstance(wanted, str):
        return isinstance(found, str) and spelling(wanted) == spelling(found)
    if isinstance(wanted, dict):
        same_keys = isinstance(found, dict) and wanted.keys() == found.keys()
        return same_keys and all(same_value(item, found[key], spelling) for key, item in wanted.items())
    if isinstance(wanted, list):
        same_size = isinstance(found, list) and len(wanted) == len(found)
        return same_size and all(same_value(a, b, spelling) for a, b in zip(wanted, found, strict=True))
    return bool(is_number(found) and wanted == found) if is_number(wanted) else wanted is found


def best_pairing(fits: list[list[int]]) -> dict[int, int]:
    """The most expectations that can each have a call of their own. `fits[e]` lists the calls that suit `e`."""
    call_of: dict[int, int] = {}
    owner: dict[int, int] = {}
    for start in range(len(fits)):
        # Search for a chain of swaps that ends at a free call.
        reached_from: dict[int, int] = {}
        queue, free = [start], None
        for expectation in queue:
            for call in fits[expectation]:
                if call not in reached_from:
                    reached_from[call] = expectation
                    if call not in owner:
                        free = call
                        break
                    queue.append(owner[call])
            if free is not None:
                break
        while free is not None:
            expectation = owner[free] = reached_from[free]
            call_of[expectation], free = free, call_of.get(expectation)
    return call_of


def best_pairing_in_order(fits: list[list[int]]) -> dict[int, int]:
    """The same, where the calls must come in the expectations' order: a longest common subsequence."""
    chains: list[tuple[tuple[int, int], ...]] = [()]  # for each length, the chain that ends earliest
    for expectation, calls in enumerate(fits):
        for size in range(len(chains) - 1, -1, -1):
            after = chains[size][-1][1] if size else -1
            if (call := next((c for c in calls if c > after), None)) is None:
                continue
            if size + 1 == len(chains):
                chains.append((*chains[size], (expectation, call)))
            elif call < chains[size + 1][-1][1]:
                chains[size + 1] = (*chains[size], (expectation, call))
    return dict(chains[-1])
