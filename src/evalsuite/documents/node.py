"""A value from a user's file that knows where it was written."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalsuite.problems import Place


@dataclass
class Document:
    name: str
    folder: Path
    source_lines: list[str] = field(default_factory=list)
    # Kept beside the data, by each container's id, so that the data stays plain lists and dicts.
    lines: dict[int, dict[Any, int]] = field(default_factory=dict)
    keep_alive: list[Any] = field(default_factory=list)
    fixed_place: Place | None = None

    def place(self, line: int) -> Place:
        text = self.source_lines[line - 1] if 0 < line <= len(self.source_lines) else ""
        return self.fixed_place or Place(self.name, line, text)

    def remember(self, container: Any, lines: dict[Any, int]) -> None:
        self.lines[id(container)] = lines
        self.keep_alive.append(container)


@dataclass(frozen=True, slots=True)
class Node:
    value: Any
    document: Document
    line: int

    @classmethod
    def at(cls, value: Any, place: Place, folder: Path) -> "Node":
        """A value that has one place for all its parts, such as a cell."""
        return cls(value, Document(place.file, folder, fixed_place=place), place.line)

    @property
    def place(self) -> Place:
        return self.document.place(self.line)

    def __getitem__(self, key: str | int) -> "Node":
        """The child, or an empty node at this place."""
        value = self.value
        has = key in value if isinstance(value, dict) else isinstance(value, list) and key in range(len(value))
        return Node(value[key] if has else None, self.document, self._lines().get(key, self.line))

    def _lines(self) -> dict[Any, int]:
        return self.document.lines.get(id(self.value), {})

    def below(self, path: Iterable[str | int]) -> "Node":
        node = self
        for key in path:
            node = node[key]
        return node

    def entries(self) -> Iterator[tuple[str, "Node"]]:
        return ((key, self[key]) for key in (self.value if isinstance(self.value, dict) else ()))

    def items(self) -> list["Node"]:
        """A list's items; a lone value is a list of one."""
        if isinstance(self.value, list):
            return [self[index] for index in range(len(self.value))]
        return [] if self.value is None else [self]

    def holding(self, children: dict[str, "Node"]) -> "Node":
        """A new mapping at this place, whose children keep their own."""
        value = {key: child.value for key, child in children.items()}
        self.document.remember(value, {key: child.line for key, child in children.items()})
        return Node(value, self.document, self.line)

    def merged_over(self, base: "Node") -> "Node":
        if not (isinstance(self.value, dict) and isinstance(base.value, dict)):
            return base if self.value is None else self
        return self.holding(dict(base.entries()) | {key: new.merged_over(base[key]) for key, new in self.entries()})

    def with_texts(self, change: Callable[["Node"], Any]) -> "Node":
        """A copy with each text replaced."""
        if isinstance(self.value, dict):
            return self.holding({key: child.with_texts(change) for key, child in self.entries()})
        if isinstance(self.value, list):
            value = [child.with_texts(change).value for child in self.items()]
            self.document.remember(value, self._lines())
            return Node(value, self.document, self.line)
        return Node(change(self), self.document, self.line) if isinstance(self.value, str) else self
