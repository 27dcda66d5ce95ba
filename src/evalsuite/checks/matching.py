"""Comparing values, and pairing expected tool calls with actual ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from evalsuite.text.structures import is_number


def same_value(wanted: Any, found: Any, same_text: Callable[[str, str], bool]) -> bool:
    """Equal by value and type: 1 is 1.0, but neither is true or "1"."""
    if isinstance(wanted, str):
        return isinstance(found, str) and same_text(wanted, found)
    if isinstance(wanted, dict):
        same_keys = isinstance(found, dict) and wanted.keys() == found.keys()
        return same_keys and all(same_value(item, found[key], same_text) for key, item in wanted.items())
    if isinstance(wanted, list):
        same_size = isinstance(found, list) and len(wanted) == len(found)
        return same_size and all(same_value(a, b, same_text) for a, b in zip(wanted, found, strict=True))
    return bool(is_number(found) and wanted == found) if is_number(wanted) else wanted is found


def value_key(value: Any, spelling: Callable[[str], str]) -> Hashable:
    """Equal for two values just when `same_value` holds, so that calls can be looked up and not compared in pairs."""
    if isinstance(value, dict):
        return frozenset((key, value_key(item, spelling)) for key, item in value.items())
    if isinstance(value, list):
        return "list", *(value_key(item, spelling) for item in value)
    return spelling(value) if isinstance(value, str) else (is_number(value), value)


def best_pairing(fits: list[list[int]]) -> dict[int, int]:
    """The most expectations that can each have a call of their own. `fits[e]` lists the calls that suit `e`."""
    pairing = _Pairing(dict(enumerate(fits)))
    # Alike expectations share one list. Once one of them finds no call, none of the rest will.
    exhausted: set[int] = set()
    for expectation, calls in enumerate(fits):
        if id(calls) not in exhausted and not pairing.add(expectation):
            exhausted.add(id(calls))
    return pairing.call_of


class _Pairing:
    def __init__(self, fits: dict[int, list[int]]) -> None:
        self._fits = fits
        self.call_of: dict[int, int] = {}
        self._owner: dict[int, int] = {}
        self._untried: dict[int, Iterator[int]] = {}

    def add(self, newcomer: int) -> bool:
        """Looks for a chain of swaps that ends at a free call, so that no earlier expectation loses its own."""
        calls = self._fits[newcomer]
        for call in self._untried.setdefault(id(calls), iter(calls)):
            if call not in self._owner:  # a call that has an owner never loses it, so none is tried twice here
                self._swap(call, {call: newcomer})
                return True
        reached_from: dict[int, int] = {}
        queue = [newcomer]
        for expectation in queue:
            for call in self._fits[expectation]:
                if call not in reached_from:
                    reached_from[call] = expectation
                    if call not in self._owner:
                        self._swap(call, reached_from)
                        return True
                    queue.append(self._owner[call])
        return False

    def _swap(self, call: int, reached_from: dict[int, int]) -> None:
        free: int | None = call
        while free is not None:
            expectation = self._owner[free] = reached_from[free]
            self.call_of[expectation], free = free, self.call_of.get(expectation)


class _Chain(NamedTuple):
    """Pairs in order: those of one message, after those of the messages before it."""

    last_expectation: int
    pairs: dict[int, int]
    earlier: "_Chain | None"


def _in_step(fits: list[list[int]], message_of: Sequence[int]) -> int:
    """How many of the first calls, each alone in its message, are just what is expected there."""
    for index, calls in enumerate(fits):
        is_alone = index < len(message_of) and message_of[index] not in message_of[index + 1 : index + 2]
        if not is_alone or bisect_left(calls, index) == bisect_right(calls, index):
            return index
    return len(fits)


def best_pairing_in_order(fits: list[list[int]], message_of: Sequence[int]) -> dict[int, int]:
    """The same, where the calls must come in the expectations' order. Those of one message have no order.

    It is a longest common subsequence: `chains[n]` is the chain of n pairs that uses the earliest expectations.
    """
    in_step = _in_step(fits, message_of)
    suited: dict[int, dict[int, list[int]]] = {}
    for expectation, calls in islice(enumerate(fits), in_step, None):
        for call in calls[bisect_left(calls, in_step) :]:
            suited.setdefault(message_of[call], {}).setdefault(expectation, []).append(call)
    chains = [_Chain(-1, {}, None)]
    for message in sorted(suited):
        candidates, room = list(suited[message]), len({call for calls in suited[message].values() for call in calls})
        sizes = [bisect_left(chains, e, key=attrgetter("last_expectation")) - 1 for e in candidates]
        # Longest first, so that no chain is extended twice by one message.
        for size in sorted(set(sizes), reverse=True):
            base, pairing = chains[size], _Pairing(suited[message])
            for index in range(bisect_left(sizes, size), len(candidates)):
                if pairing.add(expectation := candidates[index]):
                    length = size + len(pairing.call_of)
                    if length == len(chains) or expectation < chains[length].last_expectation:
                        chains[length : length + 1] = [_Chain(expectation, dict(pairing.call_of), base)]
                    if len(pairing.call_of) == room:
                        break
    pairs = {index: index for index in range(in_step)}
    chain: _Chain | None = chains[-1]
    while chain:
        pairs, chain = pairs | chain.pairs, chain.earlier
    return pairs
