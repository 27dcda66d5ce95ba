"""An answer as a person reads it, and where a phrase is in it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from evalsuite.text.lazy import lazy_pattern
from evalsuite.text.looks import comparable, evened, with_plain_stops
from evalsuite.text.markdown import Shown, has_markup
from evalsuite.text.phrases import Edges, Phrase, is_set_off, occurrences, phrase_of

# Text cut between two letters is spelt the same in parts as whole.
_PART = lazy_pattern(r".{1,256}.*?(?:(?<=\w)(?=\w)|\Z)", re.DOTALL)
_ARTICLE = lazy_pattern(r"\ba(?=\s+[*_`]*[a-z]{2})")
"""The a of "B, a prime" is not the choice A."""


class _View(Struct):
    """One spelling of the answer."""

    source: str
    spell: Callable[[str], str]
    spelt: str
    searched: str
    """`spelt`, with the Chinese comma and full stop made plain where looks do not count."""
    shown: Shown | None = None
    _pieces: dict[str, str] = {}
    """The spellings of those that positions were looked for in. A trial's reasons ask for many of the same."""

    def source_position(self, position: int) -> int:
        """Only a reason needs this, so it is worked out when asked and not kept for every character."""
        for part in _PART.finditer(self.source):
            if part.end() == len(self.source) or position < (size := len(self._spelt(part[0]))):
                cuts = range(len(part[0]) + 1)
                return part.start() + bisect_right(cuts, position, key=partial(self._size, part[0])) - 1
            position -= size
        return 0

    def _size(self, text: str, cut: int) -> int:
        return len(self._spelt(text[:cut]).rstrip())

    def _spelt(self, piece: str) -> str:
        if piece not in self._pieces:
            self._pieces[piece] = self.spell(piece)
        return self._pieces[piece]


class Match(Struct):
    view: _View
    start: int
    end: int
    is_inside: bool = False
    """The phrase is there only as a part of a longer number or word."""

    def span(self) -> tuple[int, int]:
        """Where it is in the answer as that came."""
        view = self.view
        start, end = view.source_position(self.start), view.source_position(self.end)
        if trimmed := view.source[start:end].rstrip(" \t\r\n\xa0\u3000\u200b"):
            end = start + len(trimmed)
        return view.shown.source_span(start, end) if view.shown else (start, end)


class Reading:
    """Each spelling of the answer is made when a phrase first needs it, and then kept for the others."""

    __slots__ = ("_case_sensitive", "_even", "_is_plain", "_shown", "exact", "text")

    def __init__(self, text: str, case_sensitive: bool = False) -> None:
        self.text, self._case_sensitive = text, case_sensitive
        self.exact = comparable(text, case_sensitive)
        self._is_plain: bool | None = None
        self._even: _View | None = None
        self._shown: _View | None = None

    def has(self, text: str, edges: Edges, literal: bool = False) -> bool:
        """Most questions are settled by the text as it came, with no other spelling made."""
        if text == "A" and edges is not Edges.ANYTHING and (choices := _ARTICLE.sub("", self.text)) != self.text:
            return Reading(choices, self._case_sensitive).has(text, edges, literal)
        wanted = comparable(text, self._case_sensitive)
        if wanted in self.exact and (edges is Edges.ANYTHING or is_set_off(wanted, self.exact)):
            return True
        return (match := self.find(text, edges, literal)) is not None and not match.is_inside

    def find(self, text: str, edges: Edges, literal: bool = False) -> Match | None:
        """The first place where the text stands alone, or else one where it is inside something longer."""
        if self._surely_lacks(comparable(text, self._case_sensitive)):
            return None
        phrase, inside = phrase_of(text, edges, self._case_sensitive, literal), None
        for wanted, view in self._views(phrase):
            for start in occurrences(wanted, view.searched):
                if phrase.stands_alone(view.spelt, start, start + len(wanted)):
                    return Match(view, start, start + len(wanted))
                inside = inside or Match(view, start, start + len(wanted), is_inside=True)
            # The 5 of 1**5** stands alone only in the source, so the closest reading that has the phrase decides.
            if inside:
                break
        return inside

    def _surely_lacks(self, wanted: str) -> bool:
        """Plain text can differ from its reading only in its spacing, so it must have each word as it is."""
        if self._is_plain is None:
            self._is_plain = self.text.isascii() and not has_markup(self.text)
        return self._is_plain and wanted.isascii() and not all(map(self.exact.__contains__, wanted.split()))

    def forms(self) -> list[str]:
        """The whole answer as it reads, with and without its markup."""
        return [view.searched for view in self._even_views()]

    def _views(self, phrase: Phrase) -> Iterator[tuple[str, _View]]:
        if phrase.even is not None:
            yield from ((phrase.even, view) for view in self._even_views())
        spell = partial(comparable, case_sensitive=self._case_sensitive)
        yield phrase.exact, _View(self.text, spell, self.exact, self.exact)

    def _even_views(self) -> Iterator[_View]:
        if not (self._shown or self._even) and has_markup(self.text):
            shown = Shown(self.text)
            self._shown = self._evened(shown.text, shown)
        if self._shown:
            yield self._shown
        self._even = self._even or self._evened(self.text)
        yield self._even

    def _evened(self, source: str, shown: Shown | None = None) -> _View:
        spell = partial(evened, case_sensitive=self._case_sensitive)
        spelt = spell(source)
        return _View(source, spell, spelt, with_plain_stops(spelt), shown)
