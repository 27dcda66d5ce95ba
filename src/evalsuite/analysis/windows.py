"""SLOs over time, and when each breach began."""

from collections.abc import Iterable
from typing import Any

from evalsuite.analysis.colours import colour_slos
from evalsuite.analysis.rules import Rules
from evalsuite.analysis.tally import Tally
from evalsuite.core.records import TrialRecord

MOST_WINDOWS = 10_000
_WINDOWS_SHOWN = 36
_ROUND_WIDTHS = (60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400)


def fitting_width(span: float) -> float:
    return next((width for width in _ROUND_WIDTHS if span / width < _WINDOWS_SHOWN), span / _WINDOWS_SHOWN)


def slo_states(rules: Rules, tally: Tally) -> dict[str, dict[str, Any]]:
    return colour_slos(rules, rules.metrics(tally))


class Windows:
    """Records by the stretch of time that they fall in. Stretches start at round times, in UTC."""

    def __init__(self, rules: Rules, width: float) -> None:
        self._rules, self.width = rules, width
        self._tallies: dict[int, Tally] = {}

    def add(self, record: TrialRecord) -> None:
        if (moment := record["transcript"].get("timestamp")) is not None:
            if (index := int(moment // self.width)) not in self._tallies:
                self._tallies[index] = self._rules.tally()
            self._tallies[index].add(record)

    def judged(self, earliest: float, latest: float) -> list[dict[str, Any]]:
        """Every window of the period, the silent ones too."""
        empty = self._rules.tally()
        silent = slo_states(self._rules, empty)
        return [
            {
                "start": index * self.width,
                "records": self._tallies.get(index, empty).trials,
                "slos": slo_states(self._rules, self._tallies[index]) if index in self._tallies else silent,
            }
            for index in range(int(earliest // self.width), int(latest // self.width) + 1)
        ]


def breaches(windows: list[dict[str, Any]], keys: Iterable[str]) -> list[dict[str, Any]]:
    """Each unbroken stretch in which an SLO was missed. Only a green window ends one; a silent one does not."""
    found = []
    for key in keys:
        current: dict[str, Any] | None = None
        for window in windows:
            slo = window["slos"][key]
            if slo["status"] == "green" and current:
                current["ended"], current = window["start"], None
            elif slo["status"] in ("yellow", "red"):
                if current is None:
                    found.append(current := {"slo": key, "began": window["start"], "ended": None})
                current |= slo
    return found
