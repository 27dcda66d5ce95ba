"""A unique id for each sample."""

import operator
from itertools import compress, repeat
from typing import Any

from msgspec import Struct

from evalsuite.problems import Problem, Problems, mistake
from evalsuite.records.sample import Origin, Sample
from evalsuite.values.jsonio import digest
from evalsuite.values.spilling import SpillingDict

_MOST_LINES = 1 << 40  # a file and a line share one number
_IDENTIFYING = frozenset(("id", "input", "turns", "messages", "simulated_user"))


class Names:
    """The ids that are taken, each with a number that says where."""

    def __init__(self) -> None:
        self.taken, self._copies = SpillingDict(), SpillingDict()

    def take(self, stem: str, where: int, is_bare: bool, trial: str = "") -> str:
        """The stem, or if that is taken, the first free one of `stem-2`, `stem-3` and so on."""
        name = stem
        while self.taken.get(name + trial) is not None:
            self._copies.put(stem + trial, copy := (self._copies.get(stem + trial) or 1) + 1)
            name = f"{stem}-{copy}"
        # Every row of a bare log has the same stem, and the counter alone keeps those ids apart.
        if name is stem or not is_bare:
            self.taken.put(name + trial, where)
        return name


class Ids:
    """Gives each sample its id, and refuses one that is taken."""

    def __init__(self, problems: Problems, may_repeat: bool | None = None) -> None:
        """While `may_repeat` is None, repeats wait for `settle`."""
        self._problems, self._may_repeat = problems, may_repeat
        self._repeats: list[Problem] = []
        self._names = Names()
        self._origins: list[Origin] = []
        self._file_start = 0

    def settle(self, may_repeat: bool) -> None:
        self._may_repeat, repeats, self._repeats = may_repeat, self._repeats, []
        self._problems.extend([] if may_repeat else repeats)

    def forget(self) -> None:
        """Frees their memory once the last sample is read."""
        self._names = Names()

    def assign(self, sample: Sample) -> str:
        fields, stem = sample.fields, _stem_of(sample)
        if not self._origins or self._origins[-1] is not sample.origin:
            self._file_start = len(self._origins) * _MOST_LINES
            self._origins.append(sample.origin)
        trial = f"\0{fields['trial']}" if fields.get("trial") else ""
        name = self._names.take(stem, self._file_start + sample.line, _IDENTIFYING.isdisjoint(fields), trial)
        if name is not stem and sample.id and not self._may_repeat:
            file, line = divmod(self._names.taken.get(stem + trial) or 0, _MOST_LINES)
            first = self._origins[file].label(line)
            self._repeats.append(mistake("repeated-id", sample.place("id"), name=stem, first=first))
            if self._may_repeat is False:
                self.settle(may_repeat=False)
        return name


class Stems(Struct):
    """What the samples of one part of the input would be called, were each the only one."""

    names: list[str] = []
    are_given: bytearray = bytearray()
    are_bare: bytearray = bytearray()

    def settled(self, so_far: Names, may_repeat: bool) -> list[str] | None:
        """Their ids, after those of the parts before. None if one is repeated that must not be."""
        if so_far.taken.put_if_all_new(self.names):
            return self.names
        ids = list(map(so_far.take, self.names, repeat(0), map(bool, self.are_bare)))
        repeats_one = not may_repeat and any(compress(map(operator.ne, ids, self.names), self.are_given))
        return None if repeats_one else ids


class PartIds(Ids):
    """A part cannot know the ids before it. It notes its stems, and uses those unless it is `told` better."""

    def __init__(self, problems: Problems, told: list[str] | None) -> None:
        super().__init__(problems)
        self.stems, self._told = Stems(), told

    def assign(self, sample: Sample) -> str:
        stems = self.stems
        stems.names.append(_stem_of(sample))
        stems.are_given.append(sample.id != "")
        stems.are_bare.append(_IDENTIFYING.isdisjoint(sample.fields))
        return (self._told or stems.names)[len(stems.names) - 1]


def _stem_of(sample: Sample) -> str:
    return sample.id or _derived_id(sample.identifying_fields())


def _derived_id(fields: dict[str, Any]) -> str:
    if "input" in fields:
        return digest(fields["input"])
    if "turns" in fields:
        return digest([turn.get("input") for turn in fields["turns"]])
    if "simulated_user" in fields:
        return digest(fields["simulated_user"]["goal"])
    for message in fields.get("messages", ()):
        if isinstance(message, dict) and (message.get("role") or message.get("type")) in ("user", "human"):
            return digest(message.get("content") or message)
    return "row"
