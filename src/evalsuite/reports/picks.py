"""Small collections that pick among any number of trials. A trial is known by where its line starts."""

import heapq
import math
from collections.abc import Iterable


class Highest:
    """The trials that rank highest. Of equals, the earlier ones stay."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._heap: list[tuple[float, int]] = []

    def add(self, ranks: Iterable[float | None], offsets: Iterable[int]) -> None:
        floor = self._heap[0][0] if len(self._heap) == self._most else -math.inf
        ranked = zip(ranks, offsets, strict=True)
        self._take([(rank, -offset) for rank, offset in ranked if rank is not None and rank > floor])

    def merge(self, later: "Highest") -> None:
        self._take(later._heap)

    def _take(self, entries: list[tuple[float, int]]) -> None:
        for entry in entries:
            (heapq.heappush if len(self._heap) < self._most else heapq.heappushpop)(self._heap, entry)

    @staticmethod
    def among(parts: Iterable["Highest"], most: int) -> list[int]:
        return [-offset for _, offset in heapq.nlargest(most, (entry for part in parts for entry in part._heap))]


class Share:
    """So many trials, taken at even steps. A `share` of 1 takes the first ones."""

    def __init__(self, most: int, share: float = 1) -> None:
        self._most, self._share, self._seen = most, share, 0
        self.offsets: list[int] = []

    def add(self, offsets: list[int]) -> None:
        before, self._seen = self._seen, self._seen + len(offsets)
        while len(self.offsets) < self._most and (due := math.ceil(len(self.offsets) / self._share)) < self._seen:
            self.offsets.append(offsets[due - before])

    def merge(self, later: "Share") -> None:
        """A share may come to a few too many, since cutting those off would lose the end."""
        self.offsets += later.offsets if self._share < 1 else later.offsets[: self._most - len(self.offsets)]
