"""A suite that has been made from another tool's, and what had to stay behind."""

import re
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from evalsuite.templating.templates import is_template

Json = dict[str, Any]
USUAL_JUDGE = {"name": "gpt-5.4-mini"}


class Loss(Struct, frozen=True):
    what: str
    where: str
    why: str


class CannotMove(Exception):
    """Its text says why."""


@dataclass
class Moved:
    settings: Json = field(default_factory=dict)
    """The suite, less its samples."""
    samples: list[Json] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)

    def lose(self, what: str, where: str, why: object) -> None:
        if (loss := Loss(what, where, str(why))) not in self.losses:
            self.losses.append(loss)

    def leave_to_people(self, sample: Json) -> None:
        """For a sample that nothing else would grade."""
        sample.setdefault("checks", []).append("review")
        self.settings["reviews"] = "reviews.csv"


def as_plain_text(value: Any) -> Any:
    """So that braces in it are not taken for a template."""
    if isinstance(value, list):
        return list(map(as_plain_text, value))
    if isinstance(value, dict):
        return {key: as_plain_text(item) for key, item in value.items()}
    return re.sub(r"\{(?=[{%])", "{{ '{' }}", value) if is_template(value) else value


def unique(name: str, taken: Any) -> str:
    return next(one for n in range(1, len(taken) + 2) if (one := name if n == 1 else f"{name}-{n}") not in taken)
