"""A place in a suite that a form can read and write, however briefly the suite spells it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalsuite.documents.node import Node


@dataclass(frozen=True)
class Slot:
    node: Node
    id: str
    put: Callable[[Any], Any]
    """Gives the whole suite with another value here. None empties the place."""

    @classmethod
    def whole(cls, root: Node) -> "Slot":
        return cls(root, "", lambda value: value or {})

    @property
    def value(self) -> Any:
        return self.node.value

    def entry(self, key: str, *, stays: bool = False) -> "Slot":
        """A key that `stays` is kept with nothing after it, where others go with their value."""

        def put(value: Any) -> Any:
            return self.without(key) if value is None and not stays else self.put({**(self.value or {}), key: value})

        return Slot(self.node[key], f"{self.id}/{key}", put)

    def without(self, key: str) -> Any:
        return self.put({name: item for name, item in (self.value or {}).items() if name != key} or None)

    def items(self) -> list["Slot"]:
        """A lone value is a list of one."""
        values = [node.value for node in self.node.items()]

        def slot(at: int, node: Node) -> Slot:
            def put(value: Any) -> Any:
                if not isinstance(self.value, list):
                    return self.put([value] if isinstance(value, dict) and isinstance(self.value, str) else value)
                return self.put([*values[:at], *([] if value is None else [value]), *values[at + 1 :]] or None)

            return Slot(node, f"{self.id}/{at}", put)

        return [slot(at, node) for at, node in enumerate(self.node.items())]

    def with_item(self, value: Any) -> Any:
        return self.put([*(node.value for node in self.node.items()), value])

    def spelt_out(self, main: str | None) -> "Slot":
        """A section that may be written as the value of its `main` key alone."""
        if isinstance(self.value, dict) or main is None:
            return self

        def put(section: dict[str, Any] | None) -> Any:
            is_short = section and section.keys() == {main} and not isinstance(section[main], dict)
            return self.put(section[main] if section and is_short else section)

        return Slot(self.node.holding({} if self.value is None else {main: self.node}), self.id, put)

    def options_of(self, name: str) -> "Slot":
        """Those of a check, which is its name alone when it has none."""
        return Slot(
            self.node[name], f"{self.id}/{name}", lambda value: self.put(name if value is None else {name: value})
        )
