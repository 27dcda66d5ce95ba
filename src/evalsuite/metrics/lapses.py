"""Counts what the metrics do not show: failures that no tag's SLO sees, missing signals, and checks' warnings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter, countOf

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.problems import Problem, WarningRecord
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import Rules

_IDS_KEPT = 6
_Cause = tuple[str, str, str | None]
"""A warning's code, its check and its file."""


class Lapses:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._tags = {slo.tag for slo in rules.slos if slo.tag}
        self._measures = dict.fromkeys(slo.measure for slo in rules.slos if slo.measure)
        self.breaches: Counter[str] = Counter()
        self.breaching: dict[str, list[str]] = {}
        """The first samples that broke each rule under `never`."""
        self.failures: Counter[str] = Counter()
        """By check, in trials that have no tag with an SLO."""
        self.required_failures: Counter[str] = Counter()
        self.low_scores = 0
        """Such trials in which no one check failed."""
        self.successful = 0
        self.lacking: Counter[str] = Counter()
        """For each measure with an SLO, the successful records without it."""
        self.unknown_finishes: Counter[str] = Counter()
        self.first_error = ""
        self.broken_metrics: list[str] = []
        """Why a plugin's metric gave no figure."""
        self._warnings: dict[_Cause, Problem] = {}
        self._warned: Counter[_Cause] = Counter()

    def add(self, records: Sequence[TrialRecord]) -> None:
        for record in records:
            if record.status == "fail" or record.score not in (1, None):
                self._add_failures(record)
            if record.status == "error" and not self.first_error:
                self.first_error = record.error or next((c.reason for c in record.checks if c.status == "error"), "")
            if record.transcript.unknown_finish:
                self.unknown_finishes[record.transcript.unknown_finish] += 1
        if self._measures:
            failed = self._rules.logged_failures(records)
            successful = [one.transcript for one in records if not (one.error or one.transcript.status in failed)]
            self.successful += len(successful)
            for measure in self._measures:
                self.lacking[measure] += countOf(map(attrgetter(measure), successful), None)

    def _add_failures(self, record: TrialRecord) -> None:
        for breach in record.breaches:
            self.breaches[breach.name] += 1
            samples = self.breaching.setdefault(breach.name, [])
            if len(samples) < _IDS_KEPT and record.id not in samples:
                samples.append(record.id)
        if self._tags.isdisjoint(record.tags):
            failed = [check for check in record.checks if check.status == "fail" and check.decides]
            for check in failed:
                (self.required_failures if check.required else self.failures)[check.name] += 1
            self.low_scores += record.status == "fail" and not failed

    def add_warning(self, check: str, warning: WarningRecord) -> None:
        if self._has_room_for(cause := (warning.code, check, warning.file)):
            self._warned[cause] += 1
            if cause not in self._warnings:
                self._warnings[cause] = Problem.from_record(warning)

    def _has_room_for(self, cause: _Cause) -> bool:
        return cause in self._warnings or len(self._warnings) < limits.PROBLEMS_SHOWN

    def merge(self, other: "Lapses") -> None:
        self.breaches += other.breaches
        for name, samples in other.breaching.items():
            self.breaching[name] = list(dict.fromkeys([*self.breaching.get(name, ()), *samples]))[:_IDS_KEPT]
        self.failures += other.failures
        self.required_failures += other.required_failures
        self.low_scores += other.low_scores
        self.successful += other.successful
        self.lacking += other.lacking
        self.unknown_finishes += other.unknown_finishes
        self.first_error = self.first_error or other.first_error
        for cause, first in other._warnings.items():
            if self._has_room_for(cause):
                self._warned[cause] += other._warned[cause]
                self._warnings.setdefault(cause, first)

    def checks_warned_of(self, code: str) -> set[str]:
        return {check for its_code, check, _ in self._warnings if its_code == code}

    def warnings(self) -> list[Problem]:
        """The first of each cause, with how often it came."""
        return [
            replace(first, message=say("run.warned-often", message=first.message, times=times)) if times > 1 else first
            for cause, first in self._warnings.items()
            for times in [self._warned[cause]]
        ]
