"""A mapping from texts to numbers that may outgrow memory, as the ids of a large log do."""

import weakref
from operator import methodcaller
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sqlite3

_MOST_HELD = 50_000
_SLOTS = 1 << 24
_as_bytes = methodcaller("encode", "utf-8", "surrogatepass")


class SpillingDict:
    """Past a size, its older entries move to a temporary SQLite database."""

    def __init__(self) -> None:
        self._held: dict[str, int] = {}
        self._database: sqlite3.Connection | None = None
        self._may_be_stored = bytearray()
        """By a key's hash. Most keys that are asked for are new, and this spares them a query."""

    def get(self, key: str) -> int | None:
        if (value := self._held.get(key)) is None and self._database and self._may_be_stored[hash(key) % _SLOTS]:
            row = self._database.execute("SELECT value FROM kept WHERE key = ?", (_as_bytes(key),)).fetchone()
            return row[0] if row else None
        return value

    def put(self, key: str, value: int) -> None:
        self._held[key] = value
        if len(self._held) >= _MOST_HELD:
            self._spill()

    def put_if_all_new(self, keys: list[str]) -> bool:
        """Many at once, with the value 0. If one is there already or comes twice, none is put."""
        new, may_be_stored = dict.fromkeys(keys, 0), self._may_be_stored
        doubtful = [key for key in keys if may_be_stored[hash(key) % _SLOTS]] if may_be_stored else []
        if len(new) < len(keys) or not self._held.keys().isdisjoint(new) or set(map(self.get, doubtful)) - {None}:
            return False
        self._held |= new
        if len(self._held) >= _MOST_HELD:
            self._spill()
        return True

    def _spill(self) -> None:
        import sqlite3

        try:
            if self._database is None:
                self._database = sqlite3.connect("", check_same_thread=False)
                weakref.finalize(self, self._database.close)
                self._database.execute("PRAGMA journal_mode = OFF")
                self._database.execute("CREATE TABLE kept (key BLOB PRIMARY KEY, value) WITHOUT ROWID")
                self._may_be_stored = bytearray(_SLOTS)
            # In order, each page of the table is visited once.
            keys = sorted(self._held)
            rows = zip(map(_as_bytes, keys), map(self._held.get, keys), strict=True)
            self._database.executemany("INSERT OR REPLACE INTO kept VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:  # the temporary folder is full, or cannot be written
            raise OSError(str(error)) from error
        for key in self._held:
            self._may_be_stored[hash(key) % _SLOTS] = 1
        self._held.clear()
