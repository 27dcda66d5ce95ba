"""SLOs over time, and when each breach began."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import asdict, replace

from evalsuite.i18n import say
from evalsuite.metrics.colours import colour_slos
from evalsuite.metrics.measurements import Scratch
from evalsuite.metrics.tally import Tally
from evalsuite.records.findings import Findings, SloState
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import Rules

ALL, UNNAMED, OTHERS = "all", "(none)", "(others)"
_GROUP_WORDS = {ALL: "word.all", UNNAMED: "monitor.unnamed", OTHERS: "monitor.others"}
MOST_WINDOWS = 10_000
_WINDOWS_SHOWN = 36
_ROUND_WIDTHS = (60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400)


def group_title(name: str) -> str:
    """For people. JSON and Prometheus keep the name, which is the same in every language."""
    return say(_GROUP_WORDS[name]) if name in _GROUP_WORDS else name


def fitting_width(span: float) -> float:
    return next((width for width in _ROUND_WIDTHS if span / width < _WINDOWS_SHOWN), span / _WINDOWS_SHOWN)


def slo_states(tally: Tally) -> dict[str, SloState]:
    return colour_slos(tally.rules, tally.metrics())


class Window(Struct, frozen=True):
    start: float
    records: int
    slos: dict[str, SloState]


class Breach(SloState, frozen=True, kw_only=True):
    """An unbroken stretch in which an SLO was missed, with its state in the last window of that stretch."""

    group: str
    slo: str
    began: float
    ended: float | None


class Group(Struct, frozen=True):
    records: int
    slos: dict[str, SloState]
    windows: list[Window]


class Monitoring(Findings, frozen=True, kw_only=True):
    """The findings of a whole log, and its SLOs by group and by window."""

    suite: str
    window_seconds: float
    by: str | None
    groups: dict[str, Group]
    breaches: list[Breach]


class Windows:
    """Records by the stretch of time that they fall in. Stretches start at round times, in UTC."""

    def __init__(self, rules: Rules, width: float, by_sample: bool, scratch: Scratch | None = None) -> None:
        self._rules, self.width = rules, width
        self._tallies: dict[int, Tally] = defaultdict(partial(Tally, rules, by_sample, scratch))

    def add(self, records: Sequence[TrialRecord]) -> dict[float | None, list[int]]:
        """Gives their places in the list, by the start of their window. One with no time has none."""
        places, width = defaultdict[float | None, list[int]](list), self.width
        for place, record in enumerate(records):
            moment = record.transcript.timestamp
            places[None if moment is None else moment // width * width].append(place)
        for start, own in places.items():
            if start is not None:
                self._tallies[round(start / width)].measure([records[place] for place in own])
        return places

    def merge(self, other: "Windows") -> None:
        for index, tally in other._tallies.items():
            self._tallies[index].merge(tally)

    def judged(self, earliest: float, latest: float) -> list[Window]:
        """Every window of the period, the silent ones too."""
        silent = slo_states(Tally(self._rules))
        return [
            Window(index * self.width, tally.trials, slo_states(tally))
            if (tally := self._tallies.get(index))
            else Window(index * self.width, 0, silent)
            for index in range(int(earliest // self.width), int(latest // self.width) + 1)
        ]


def breaches(windows: list[Window], keys: Iterable[str], group: str = "") -> list[Breach]:
    """Only a green window ends a breach; a silent one does not."""
    found: list[Breach] = []
    for key in keys:
        ongoing: Breach | None = None
        for window in windows:
            state = window.slos[key]
            if state.status == "green" and ongoing:
                found.append(replace(ongoing, ended=window.start))
                ongoing = None
            elif state.status in ("yellow", "red"):
                began = ongoing.began if ongoing else window.start
                ongoing = Breach(**asdict(state), group=group, slo=key, began=began, ended=None)
        found += [ongoing] if ongoing else []
    return found


def gravest_first(found: list[Breach]) -> list[Breach]:
    """Those that are still going on, then the red ones, then the longest."""
    return sorted(
        found, key=lambda b: (b.ended is not None, b.status != "red", b.began - (b.ended or b.began), -b.began)
    )
