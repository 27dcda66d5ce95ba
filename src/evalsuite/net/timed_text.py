"""A text that arrives in pieces, and when the answer in it began."""

from evalsuite.text.thinking import split_thinking


class TimedText:
    def __init__(self) -> None:
        self._pieces: list[tuple[str, float]] = []
        self._joined, self._pieces_joined = "", 0

    def __str__(self) -> str:
        self._joined += "".join(piece for piece, _ in self._pieces[self._pieces_joined :])
        self._pieces_joined = len(self._pieces)
        return self._joined

    def __bool__(self) -> bool:
        return bool(self._pieces)

    def add(self, piece: str, at_ms: float) -> None:
        if piece:
            self._pieces.append((piece, at_ms))

    def restate(self, whole: str, at_ms: float) -> None:
        """Where it is more than a longer form of the text so far, the user has seen text since the first of that."""
        if whole.startswith(so_far := str(self)):
            self.add(whole[len(so_far) :], at_ms)
        else:
            began = self.first_ms
            self._pieces, self._joined, self._pieces_joined = [], "", 0
            self.add(whole, at_ms if began is None else began)

    @property
    def first_ms(self) -> float | None:
        """When the first text came that is neither blank nor thinking."""
        whole = str(self)
        answer = (tagged.answer or "") if (tagged := split_thinking(whole)) else whole.lstrip()
        before = len(whole) - len(answer)
        for piece, at_ms in self._pieces:
            if (before := before - len(piece)) < 0:
                return at_ms
        return None
