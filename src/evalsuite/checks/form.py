"""What the checks of form share. They mind an answer's look unless told otherwise, and say when only that differs."""

from collections.abc import Callable
from typing import NamedTuple

from evalsuite.i18n import say
from evalsuite.text.looks import comparable, evened, with_plain_stops
from evalsuite.text.markdown import has_markup
from evalsuite.text.reading import Reading
from evalsuite.values.quoting import join_words


def _reads_as_it_is(text: str) -> bool:
    return text.isascii() and text.isprintable() and "  " not in text and not has_markup(text)


class Spelling(NamedTuple):
    """Which differences between two texts count."""

    case_sensitive: bool
    literal: bool = True
    ignore_separators: bool = False

    def pairs(self, wanted: str, found: str) -> list[tuple[str, str]]:
        """The two texts, spelt in each way in which they may agree."""
        pairs = [(comparable(wanted, self.case_sensitive), comparable(found, self.case_sensitive))]
        if (
            not self.literal
            and not (_reads_as_it_is(wanted) and _reads_as_it_is(found))
            and any(map(str.isalnum, wanted))
        ):
            even = with_plain_stops(evened(wanted, self.case_sensitive))
            pairs += [(even, form) for form in Reading(found, self.case_sensitive).forms()]
        return pairs

    def same(self, wanted: str, found: str) -> bool:
        """Space at either end never counts."""
        tidy: Callable[[str], str] = join_words if self.ignore_separators else str.strip
        return any(tidy(one) == tidy(other) for one, other in self.pairs(wanted, found))

    def hint(self, passes: Callable[["Spelling"], bool]) -> str:
        """For the reason of a check that failed."""
        if self.literal and passes(self._replace(literal=False)):
            return say("form.only-look")
        return ""
