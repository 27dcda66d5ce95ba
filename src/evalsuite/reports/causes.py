"""Failures, gathered by their kind."""

import math
import re
from collections import Counter
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from evalsuite.i18n import say
from evalsuite.records.results import TrialRecord
from evalsuite.reports.figures import Complaint, complaints
from evalsuite.values.quoting import shorten

EXAMPLES, _CAUSES_OF_A_CHECK = 8, 40
# What is left of a reason without its values and later clauses tells its kind.
_PARTICULARS = re.compile(r'(; |；).*|"[^"]*"?|[\[{].*|\d[\d,.]*', re.DOTALL)
_Kind = tuple[str, str, str | None]


class Example(NamedTuple):
    id: str
    trial: int
    offset: int


class Cause(Struct):
    """The trials that one check objected to, for one kind of reason."""

    group: str
    """Its name in a page's address."""
    check: str
    status: str
    reason: str
    is_rest: bool
    """Whether it gathers the kinds that a check has beyond the limit."""
    count: int = 0
    examples: list[Example] = []


class Causes:
    def __init__(self, is_part: bool = False) -> None:
        """Those of a part keep every kind, since only the whole can tell which are beyond the limit."""
        self._most_kinds = math.inf if is_part else _CAUSES_OF_A_CHECK
        self._by_kind: dict[_Kind, Cause] = {}
        self._kinds_of: Counter[str] = Counter()

    def add(self, record: TrialRecord, offset: int) -> None:
        for cause in self.of(record):
            cause.count += 1
            if len(cause.examples) < EXAMPLES:
                cause.examples.append(Example(record.id, record.trial, offset))

    def merge(self, later: "Causes") -> None:
        for kind, theirs in later._by_kind.items():
            ours = self._cause_for(kind, theirs.reason)
            ours.count += theirs.count
            ours.examples = sorted([*ours.examples, *theirs.examples], key=attrgetter("offset"))[:EXAMPLES]

    def of(self, record: TrialRecord) -> list[Cause]:
        """Each once. A page's counts and its lists both come from here, so they cannot differ."""
        return list({cause.group: cause for cause in map(self._cause_of, complaints(record))}.values())

    def _cause_of(self, complaint: Complaint) -> Cause:
        check, status, reason = complaint
        return self._cause_for((check, status, _PARTICULARS.sub("", reason[:200])), reason)

    def _cause_for(self, kind: _Kind, reason: str) -> Cause:
        check, status, _ = kind
        if kind not in self._by_kind and self._kinds_of[check] >= self._most_kinds:
            kind, reason = (check, status, None), say("report.other-reasons")
        if kind not in self._by_kind:
            self._kinds_of[check] += 1
            group = f"cause-{len(self._by_kind) + 1}"
            self._by_kind[kind] = Cause(group, check, status, shorten(reason, 300), kind[2] is None)
        return self._by_kind[kind]

    def in_order(self) -> list[Cause]:
        return sorted(self._by_kind.values(), key=lambda cause: (cause.status != "error", cause.is_rest, -cause.count))
