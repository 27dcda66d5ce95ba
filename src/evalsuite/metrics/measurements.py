"""Any number of latencies or costs, with exact percentiles in bounded memory. What does not fit goes to a file."""

import math
import tempfile
import weakref
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import IO

from msgspec import Struct

from evalsuite.values.spilling import on_disk

_MOST_WAITING = 256
"""The most values that wait in memory, since a log has many windows, each with its own."""
_SORTED_AT_ONCE = 100_000
_WIDTH = array("d").itemsize


class Scratch:
    """A nameless file of numbers, which goes when nothing needs it any more."""

    def __init__(self) -> None:
        self._size = 0

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="evalsuite-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, values: "array[float]") -> int:
        """Gives the place of the first."""
        with on_disk():
            self._file.seek((first := self._size) * _WIDTH)
            self._file.write(values)
            self._file.flush()
        self._size += len(values)
        return first

    def get(self, first: int, count: int) -> "array[float]":
        self._file.seek(first * _WIDTH)
        return array("d", self._file.read(count * _WIDTH))


class _Run(Struct, frozen=True):
    """Sorted values in a file, which can be bisected as a list can."""

    scratch: Scratch
    first: int
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> float:
        return self.scratch.get(self.first + index, 1)[0]


class Ordered:
    """Several sorted runs, read as if they were one."""

    def __init__(self, runs: "list[_Run | array[float]]", total: float) -> None:
        self._runs, self.total = [run for run in runs if len(run)], total

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def below(self, limit: float) -> int:
        return sum(bisect_left(run, limit) for run in self._runs)

    def __getitem__(self, rank: int) -> float:
        """Halves the range of values that the one of this rank is in, until only one is left."""
        if not self._runs[1:]:
            return self._runs[0][rank]
        low, high = min(run[0] for run in self._runs), max(run[len(run) - 1] for run in self._runs)
        while low < high:
            middle = min(low / 2 + high / 2, math.nextafter(high, low))
            cuts = [(run, bisect_right(run, middle)) for run in self._runs]
            if sum(cut for _, cut in cuts) > rank:
                high = max(run[cut - 1] for run, cut in cuts if cut)
            else:
                low = min(run[cut] for run, cut in cuts if cut < len(run))
        return low


class Measurements:
    """Without a `scratch` it keeps everything in memory, and can be sent to another process."""

    __slots__ = ("_ordered", "_recent", "_scratch", "_spilled")

    def __init__(self, scratch: Scratch | None = None) -> None:
        self._recent = array("d")
        self._scratch = scratch
        self._spilled = array("Q")
        """The place and the size of each batch, in turn."""
        self._ordered: Ordered | None = None

    def __len__(self) -> int:
        return len(self._recent) + sum(self._spilled[1::2])

    def add(self, values: Iterable[float]) -> None:
        self._recent.extend(values)
        if self._scratch and len(self._recent) >= _MOST_WAITING:
            self._spilled.extend((self._scratch.put(self._recent), len(self._recent)))
            del self._recent[:]

    def merge(self, other: "Measurements") -> None:
        for batch in other._batches():
            self.add(batch)

    def _batches(self) -> "Iterator[array[float]]":
        if self._scratch:
            yield from map(self._scratch.get, self._spilled[::2], self._spilled[1::2])
        yield self._recent

    def ordered(self) -> Ordered:
        if self._ordered is None or len(self._ordered) != len(self):
            self._ordered = Ordered(list(self._runs()), math.fsum(chain.from_iterable(self._batches())))
        return self._ordered

    def _runs(self) -> "Iterator[_Run | array[float]]":
        if not (self._scratch and self._spilled):
            yield array("d", sorted(self._recent))
            return
        values: list[float] = []
        for batch in self._batches():
            values += batch
            if len(values) >= _SORTED_AT_ONCE or batch is self._recent:
                values.sort()
                yield _Run(self._scratch, self._scratch.put(array("d", values)), len(values))
                values.clear()
