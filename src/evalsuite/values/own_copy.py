"""A private copy of a large mapping, which copies only the parts that are used."""

from collections.abc import Iterator
from threading import RLock
from typing import Any

_SMALL = 500
"""The most values, at any depth, of a mapping that is copied at once."""
_copying = RLock()


def own(value: Any) -> Any:
    """A copy that can be changed at any depth without changing the original."""
    if isinstance(value, dict):
        # A small record is copied whole, because libraries that are written in C read a dict past its methods.
        return {key: own(item) for key, item in value.items()} if _is_small(value) else OwnCopy(value)
    return [own(item) for item in value] if isinstance(value, list) else value


def _is_small(mapping: dict[str, Any]) -> bool:
    waiting: list[Any] = [mapping]
    left = _SMALL
    while waiting:
        part = waiting.pop()
        if (left := left - len(part)) < 0:
            return False
        items = dict.values(part) if isinstance(part, dict) else part
        waiting += [item for item in items if isinstance(item, dict | list)]
    return True


class OwnCopy(dict[str, Any]):
    """It is a real dict, as users' code expects. A value stays shared with the original until it is first handed out.

    So every method that hands out a value is overridden. Overriding `__iter__` makes `dict()`, `|`, `**` and `copy`
    go through `__getitem__` too.
    """

    __slots__ = ("_original",)

    def __init__(self, original: Any) -> None:
        self._original: dict[str, Any] = original if type(original) is dict else dict(original)
        super().__init__(self._original)

    def __getitem__(self, key: str) -> Any:
        with _copying:  # an agent's parallel calls must all get the same copy
            value = super().__getitem__(key)
            if isinstance(value, dict | list) and value is self._original.get(key):
                self[key] = value = own(value)
        return value

    def __iter__(self) -> Iterator[str]:
        return super().__iter__()

    def __reduce__(self) -> Any:
        return dict, (dict(self),)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 (this is `get`)

    def setdefault(self, key: str, default: Any = None) -> Any:
        super().setdefault(key, default)
        return self[key]

    def pop(self, key: str, *default: Any) -> Any:
        self.get(key)
        return super().pop(key, *default)

    def popitem(self) -> tuple[str, Any]:
        self.get(next(reversed(self), ""))
        return super().popitem()

    def values(self) -> Any:
        self._own_all()
        return super().values()

    def items(self) -> Any:
        self._own_all()
        return super().items()

    def _own_all(self) -> None:
        for key in self:
            self.get(key)
