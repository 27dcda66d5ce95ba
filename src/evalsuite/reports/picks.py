"""Small collections that pick among any number of trials. A trial is known by where its line starts."""

import heapq
import math
from collections.abc import Iterable


class Highest:
    """The trials that rank highest. Of equals, the earlier ones stay."""

    def __init__(self, most: int) -> None:
        self._most, self._floor = most, -math.inf
        self._heap: list[tuple[float, int]] = []

    def add(self, rank: float | None, offset: int) -> None:
        if rank is not None and rank > self._floor:
            if len(self._heap) < self._most:
                heapq.heappush(self._heap, (rank, -offset))
            else:
                heapq.heappushpop(self._heap, (rank, -offset))
                self._floor = self._heap[0][0]

    def merge(self, later: "Highest") -> None:
        for rank, offset in sorted(later._heap, reverse=True):
            self.add(rank, -offset)

    @staticmethod
    def among(parts: Iterable["Highest"], most: int) -> list[int]:
        return [-offset for _, offset in heapq.nlargest(most, (entry for part in parts for entry in part._heap))]


class Share:
    """So many trials, taken at even steps. A `share` of 1 takes the first ones."""

    def __init__(self, most: int, share: float = 1) -> None:
        self._most, self._share, self._due = most, share, 1.0
        self.offsets: list[int] = []

    def add(self, offset: int) -> None:
        if self._due >= 1 and len(self.offsets) < self._most:
            self.offsets.append(offset)
            self._due -= 1
        self._due += self._share

    def merge(self, later: "Share") -> None:
        """A share may come to a few too many, since cutting those off would lose the end."""
        self.offsets += later.offsets if self._share < 1 else later.offsets[: self._most - len(self.offsets)]
