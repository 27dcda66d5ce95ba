"""A mapping from texts to numbers that may outgrow memory, as the ids of a large log do."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from evalsuite.i18n import say
from evalsuite.problems import os_reason
from evalsuite.values.batches import batches

if TYPE_CHECKING:
    import sqlite3

_MOST_HELD = 50_000
_SLOTS = 1 << 24
_ROWS_OF_A_STATEMENT = 400
"""A statement costs more than a row does, and an older SQLite takes no more than 999 values in one."""


def as_blobs(texts: list[str]) -> list[bytearray]:
    """An id may hold half an emoji, which SQLite's text cannot."""
    return [bytearray(text, "utf-8", "surrogatepass") for text in texts]


def temporary_database(table: str) -> "sqlite3.Connection":
    """It has no name, and goes when it is closed."""
    import sqlite3

    database = sqlite3.connect("", check_same_thread=False)
    database.executescript(f"PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; CREATE TABLE {table}")
    return database


@contextmanager
def on_disk() -> Iterator[None]:
    """The temporary folder may be full, or closed to us."""
    import sqlite3

    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        raise OSError(say("cannot-write.temporary", why=os_reason(error))) from error


class SpillingDict:
    """Past a size, its older entries move to a temporary SQLite database."""

    def __init__(self) -> None:
        self._held: dict[str, int] = {}
        self._may_be_stored = bytearray()
        """By a key's hash. Most keys that are asked for are new, and this spares them a query."""

    @cached_property
    def _database(self) -> "sqlite3.Connection":
        database = temporary_database("kept (key BLOB PRIMARY KEY, value) WITHOUT ROWID")
        weakref.finalize(self, database.close)
        return database

    def get(self, key: str) -> int | None:
        if (value := self._held.get(key)) is None and self._may_be_stored and self._may_be_stored[hash(key) % _SLOTS]:
            return self._any_stored([key])
        return value

    def put(self, key: str, value: int) -> None:
        self._held[key] = value
        if len(self._held) >= _MOST_HELD:
            self._spill()

    def put_if_all_new(self, keys: list[str]) -> bool:
        """Many at once, with the value 0. If one is there already or comes twice, none is put."""
        new, may_be_stored = dict.fromkeys(keys, 0), self._may_be_stored
        if len(new) < len(keys) or not self._held.keys().isdisjoint(new):
            return False
        doubtful = sorted([key for key in keys if may_be_stored[hash(key) % _SLOTS]]) if may_be_stored else []
        if any(self._any_stored(some) is not None for some in batches(doubtful, _ROWS_OF_A_STATEMENT)):
            return False
        self._held |= new
        if len(self._held) >= _MOST_HELD:
            self._spill()
        return True

    def _any_stored(self, keys: list[str]) -> int | None:
        """The value of one of them."""
        query = f"SELECT value FROM kept WHERE key IN ({','.join('?' * len(keys))}) LIMIT 1"
        row = self._database.execute(query, as_blobs(keys)).fetchone()
        return row[0] if row else None

    def _spill(self) -> None:
        with on_disk():
            # In order, each page of the table is visited once.
            for keys in batches(sorted(self._held), _ROWS_OF_A_STATEMENT):
                values = chain.from_iterable(zip(as_blobs(keys), map(self._held.get, keys), strict=True))
                rows = ",".join(["(?,?)"] * len(keys))
                self._database.execute(f"INSERT OR REPLACE INTO kept VALUES {rows}", list(values))
        self._may_be_stored = may_be_stored = self._may_be_stored or bytearray(_SLOTS)
        for key in self._held:
            may_be_stored[hash(key) % _SLOTS] = 1
        self._held.clear()
