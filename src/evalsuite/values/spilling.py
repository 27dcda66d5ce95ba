"""A mapping from texts to numbers that may outgrow memory, as the ids of a large log do."""

import weakref
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sqlite3

_MOST_HELD = 50_000
_SLOTS = 1 << 24


def _as_bytes(key: str) -> bytes:
    return key.encode(errors="surrogatepass")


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
            rows = ((_as_bytes(key), self._held[key]) for key in sorted(self._held))
            self._database.executemany("INSERT OR REPLACE INTO kept VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:  # the temporary folder is full, or cannot be written
            raise OSError(str(error)) from error
        for key in self._held:
            self._may_be_stored[hash(key) % _SLOTS] = 1
        self._held.clear()
