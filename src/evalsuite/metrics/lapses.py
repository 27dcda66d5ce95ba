"""Counts what the metrics do not show: failures that no tag's SLO sees, missing signals, and checks' warnings."""

from collections import Counter
from dataclasses import replace

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.problems import Problem, WarningRecord
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import Rules

_IDS_KEPT = 6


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
        self._warnings: dict[tuple[str, str, str | None], Problem] = {}
        self._warned: Counter[tuple[str, str, str | None]] = Counter()

    def add(self, record: TrialRecord) -> None:
        transcript = record.transcript
        if record.status == "fail" or record.score not in (1, None):
            self._add_failures(record)
        if record.status == "error" and not self.first_error:
            self.first_error = record.error or next((c.reason for c in record.checks if c.status == "error"), "")
        if self._measures and not (record.error or self._rules.logs_a_failure(record)):
            self.successful += 1
            for measure in self._measures:
                if getattr(transcript, measure) is None:
                    self.lacking[measure] += 1
        if transcript.unknown_finish:
            self.unknown_finishes[transcript.unknown_finish] += 1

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
        cause = warning.code, check, warning.file
        if cause in self._warnings or len(self._warnings) < limits.PROBLEMS_SHOWN:
            self._warned[cause] += 1
            if cause not in self._warnings:
                self._warnings[cause] = Problem.from_record(warning)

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
        self._warned += other._warned
        for cause, first in other._warnings.items():
            self._warnings.setdefault(cause, first)

    def has_warning(self, code: str, check: str) -> bool:
        return any(cause[:2] == (code, check) for cause in self._warnings)

    def warnings(self) -> list[Problem]:
        """The first of each cause, with how often it came."""
        return [
            replace(first, message=say("run.warned-often", message=first.message, times=times)) if times > 1 else first
            for cause, first in self._warnings.items()
            for times in [self._warned[cause]]
        ]
