"""Streams in small batches. A stage that runs many times in a row stays in the processor's caches."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int = 32) -> Iterator[list[Item]]:
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


def read_ahead(items: Iterable[Item]) -> Iterator[Item]:
    return chain.from_iterable(batches(items))
