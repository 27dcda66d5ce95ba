"""A private copy of a large mapping, which copies only the parts that are used."""

from collections.abc import Iterator
from typing import Any


def own(value: Any) -> Any:
    """A copy that can be changed at any depth without changing the original."""
    if isinstance(value, dict):
        return OwnCopy(value)
    return [own(item) for item in value] if isinstance(value, list) else value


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
