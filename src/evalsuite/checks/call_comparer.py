"""Compares expected tool calls with those that were made."""

from collections.abc import Container, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from evalsuite.checks.matching import value_key
from evalsuite.i18n import say
from evalsuite.plugins.trial import unrecorded_arguments
from evalsuite.records.messages import ToolCall
from evalsuite.records.messages.chat import BARE_ARGUMENT
from evalsuite.text.looks import comparable
from evalsuite.values.quoting import quote, quote_apart

Expected = dict[str, Any]


def _named(given: Any, keys: Sequence[str]) -> Any:
    is_bare = isinstance(given, dict) and BARE_ARGUMENT in given and len(keys) == 1
    return {keys[0]: given[BARE_ARGUMENT]} if is_bare else given


class Closest(NamedTuple):
    call: int
    arguments: list[str]
    """Those in which it differs."""


def _worded(key: str, asked: dict[str, Any], given: dict[str, Any]) -> str:
    if key not in asked:
        return say("calls.argument-extra", key=key)
    if key not in given:
        return say("calls.argument-missing", key=key, value=quote(asked[key]))
    asked_for, got = quote_apart(asked[key], given[key])
    return say("calls.argument-differs", key=key, value=asked_for, given=got)


class CallComparer:
    def __init__(self, calls: list[ToolCall], ignored: list[str], extra_arguments: bool, case_sensitive: bool) -> None:
        self._calls, self._ignored, self._extra_arguments = calls, ignored, extra_arguments
        self._key_of = partial(value_key, spelling=partial(comparable, case_sensitive=case_sensitive))
        self._by_name: dict[str, list[int]] = {}
        for index, call in enumerate(calls):
            self._by_name.setdefault(comparable(call.name), []).append(index)
        self._by_values: dict[tuple[str, tuple[str, ...]], dict[Hashable, list[int]]] = {}
        """For a tool and the arguments that an expectation lists, its calls by the values of those."""

    def fitting(self, wanted: Expected) -> list[int]:
        """The calls that would meet it, in order."""
        name = comparable(wanted["name"])
        if not self._compares_arguments(wanted):
            return self._by_name.get(name, [])
        keys = tuple(sorted(key for key in wanted["arguments"] if key not in self._ignored))
        if (name, keys) not in self._by_values:
            by_values = self._by_values[name, keys] = {}
            for index in self._by_name.get(name, ()):
                given = _named(self._calls[index].arguments, keys)
                if self._calls[index].lacks_arguments and not self._extra_arguments:
                    continue
                if isinstance(given, dict) and given.keys() >= set(keys) and not self._extra(given, keys):
                    by_values.setdefault(self._key_of([given[key] for key in keys]), []).append(index)
        return self._by_values[name, keys].get(self._key_of([wanted["arguments"][key] for key in keys]), [])

    def closest(self, unpaired: dict[int, Expected], spare: Container[int]) -> dict[int, Closest]:
        """For expectations with no call of their own, the spare call that comes closest. None serves two of them."""
        candidates = []
        for number, wanted in unpaired.items():
            for index in (index for index in self._namesakes(wanted) if index in spare):
                if self._may_fit(wanted, self._calls[index]):
                    raise unrecorded_arguments(wanted["name"])
                candidates.append((number, Closest(index, self._differing(wanted, self._calls[index]))))
        chosen: dict[int, Closest] = {}
        for number, near in sorted(candidates, key=lambda candidate: len(candidate[1].arguments)):
            if number not in chosen and all(near.call != other.call for other in chosen.values()):
                chosen[number] = near
        return chosen

    def complaint(self, wanted: Expected, closest: Closest | None) -> str:
        """Why it has no call of its own."""
        name = wanted["name"]
        if closest is None:
            return say("calls.too-few", name=name) if self._namesakes(wanted) else say("calls.not-called", name=name)
        if not closest.arguments:
            return f"{name}: {say('calls.out-of-order')}"
        asked = wanted["arguments"]
        if not isinstance(given := _named(self._calls[closest.call].arguments, list(asked)), dict):
            return f"{name}: {say('calls.not-json', given=quote(given))}"
        return f"{name}: {', '.join(_worded(key, asked, given) for key in closest.arguments)}"

    def _namesakes(self, wanted: Expected) -> list[int]:
        return self._by_name.get(comparable(wanted["name"]), [])

    def _may_fit(self, wanted: Expected, call: ToolCall) -> bool:
        """Whether nothing that was recorded of it says otherwise."""
        if not (call.lacks_arguments and self._compares_arguments(wanted)):
            return False
        known = {key: value for key, value in wanted["arguments"].items() if key in call.arguments}
        return not self._differing({"arguments": known}, call)

    def _compares_arguments(self, wanted: Expected) -> bool:
        return "arguments" in wanted and self._ignored != ["true"]

    def _extra(self, given: dict[str, Any], listed: Container[str]) -> list[str]:
        return [] if self._extra_arguments else [key for key in given if key not in listed and key not in self._ignored]

    def _differing(self, wanted: Expected, call: ToolCall) -> list[str]:
        """The arguments that are wrong, missing or one too many."""
        if not self._compares_arguments(wanted):
            return []
        if not isinstance(given := _named(call.arguments, list(wanted["arguments"])), dict):
            return list(wanted["arguments"]) or [BARE_ARGUMENT]
        wrong = [
            key
            for key, value in wanted["arguments"].items()
            if key not in self._ignored and not (key in given and self._key_of(value) == self._key_of(given[key]))
        ]
        return wrong + self._extra(given, wanted["arguments"])
