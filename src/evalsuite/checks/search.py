"""Looks for words in one trial's answer, and explains a result that might surprise."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from evalsuite.i18n import say
from evalsuite.plugins.trial import Trial, reading_of
from evalsuite.problems import Problem, caution
from evalsuite.state.secrets import part_of
from evalsuite.text.cells import Cell, spellings
from evalsuite.text.lists import MaybeSeveral, pieces_of
from evalsuite.text.looks import comparable
from evalsuite.text.phrases import Edges, is_set_off
from evalsuite.text.reading import Reading
from evalsuite.text.structures import unescaped
from evalsuite.values.quoting import quote, quote_all, shorten

_MOST_EXPLAINED, _MOST_MARKED = 3, 20
_CONTEXT = 24


class _Sighting(NamedTuple):
    written: str
    """As the answer wrote it."""
    excerpt: str
    """With the text around it."""


def listed(words: list[str]) -> str:
    """A cell is named as Excel shows it."""
    return quoted(*[word.spellings()[0] if type(word) is Cell else word for word in words])


@lru_cache(maxsize=1024)
def quoted(*words: str) -> str:
    return quote_all(words)


def has_as_typed(trial: Trial, words: list[str]) -> bool:
    """The usual pass, which needs no reading and no explaining: every word is there as typed, between spaces."""
    answer = trial._transcript.output or ""
    return all(type(word) is not Cell and is_set_off(word, answer) for word in words)


class Search:
    __slots__ = ("_case_sensitive", "_literal", "_otherwise_written", "_trial", "edges")

    def __init__(self, trial: Trial, edges: Edges, case_sensitive: bool, literal: bool) -> None:
        self._trial, self.edges, self._case_sensitive, self._literal = trial, edges, case_sensitive, literal
        self._otherwise_written: list[str] = []

    def among(self, words: list[str]) -> list[str]:
        """Those that the answer has."""
        found = []
        for word in words:
            for text in spellings(word):
                reading = reading_of(self._trial, text, self._case_sensitive)
                if reading.has(text, self.edges, self._literal):
                    found.append(word)
                    if text not in reading.text and comparable(text, self._case_sensitive) not in reading.exact:
                        self._otherwise_written.append(word)
                    break
                if (inside_json := unescaped(reading.text)) != reading.text:
                    if Reading(inside_json, self._case_sensitive).has(text, self.edges, self._literal):
                        found.append(word)
                        break
        return found

    def surprises(self) -> str:
        """Where the answer has those of the found words that are not in it as they were typed."""
        return self.where(self._otherwise_written) if self._otherwise_written else ""

    def where(self, words: list[str]) -> str:
        excerpts = dict.fromkeys(seen.excerpt for seen in self._sightings(words[:_MOST_EXPLAINED], self._literal))
        return say("mention.where", excerpts=quote_all(excerpts)) if excerpts else ""

    def as_written(self, words: list[str]) -> list[str]:
        """These found words as the answer has them, for a report to mark."""
        answer, words = self._trial._transcript.output or "", words[:_MOST_MARKED]
        if all(type(word) is not Cell and word in answer for word in words):
            return words
        return [shorten(seen.written, 1000) for seen in self._sightings(words, self._literal)]

    def doubt_about(self, forbidden: list[str]) -> Problem | None:
        """A list typed with commas is one phrase, and a forbidden phrase that never occurs always passes."""
        for phrase in forbidden:
            for piece in pieces_of(phrase) if type(phrase) is MaybeSeveral else ():
                if reading_of(self._trial, piece, self._case_sensitive).has(piece, Edges.WANTED, self._literal):
                    place = self._trial._sample.place("must_not_mention")
                    return caution("unsplit-list", place, phrase=quote(phrase), piece=quote(piece))
        return None

    def why_missing(self, words: list[str]) -> str:
        """What might make a person think that these are there."""
        return "".join(map(self._why_missing, words[:_MOST_EXPLAINED]))

    def _why_missing(self, word: str) -> str:
        for seen in self._sightings([word], self._literal, inside=True):
            return say("mention.inside", word=listed([word]), excerpt=quote(seen.excerpt))
        for seen in self._sightings([word], literal=False) if self._literal else ():
            return say("mention.only-look", written=quote(seen.written))
        if type(word) is MaybeSeveral and self.among(pieces := list(pieces_of(word))) == pieces:
            return say("mention.unsplit", word=listed([word]))
        if thinking := self._trial.thinking:
            if any(Reading(thinking, self._case_sensitive).has(text, self.edges) for text in spellings(word)):
                return say("mention.only-thinking", word=listed([word]))
        return ""

    def _sightings(self, words: list[str], literal: bool, inside: bool = False) -> Iterator[_Sighting]:
        """The first for each word that has one."""
        for word in words:
            for text in spellings(word):
                reading = reading_of(self._trial, text, self._case_sensitive)
                if (match := reading.find(text, self.edges, literal)) and match.is_inside == inside:
                    answer, (start, end) = reading.text, match.span()
                    low, high = max(0, start - _CONTEXT), end + _CONTEXT
                    excerpt = (
                        "…" * (low > 0) + part_of(answer, low, high).replace("\n", " ") + "…" * (high < len(answer))
                    )
                    yield _Sighting(part_of(answer, start, end), excerpt)
                    break
