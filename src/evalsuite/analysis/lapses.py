"""Counts what the metrics do not show: failures that no tag's SLO sees, missing signals, and checks' warnings."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from evalsuite.core import limits
from evalsuite.core.problems import Problem
from evalsuite.core.records import TrialRecord, breaches_in
from evalsuite.core.slo import Slo
from evalsuite.text.looks import comparable

_SIGNALS_OF = {"latency_ms": ("latency_ms",), "cost_usd": ("cost_usd",), "tokens": ("input_tokens", "output_tokens")}
_IDS_KEPT = 6


class Lapses:
    def __init__(self, successes: Collection[str], slos: Collection[Slo]) -> None:
        self._successes = successes
        self._tags = {slo.tag for slo in slos if slo.tag}
        self._measures = {slo.measure: _SIGNALS_OF[slo.measure] for slo in slos if slo.measure}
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
        self._warnings: dict[tuple[str, str, str], Problem] = {}
        self._warned: Counter[tuple[str, str, str]] = Counter()

    def add(self, record: TrialRecord) -> None:
        transcript = record["transcript"]
        if record["status"] == "fail" or record["score"] not in (1, None):
            self._add_failures(record)
        if self._measures and "error" not in record:
            if (status := transcript.get("status")) is None or comparable(status) in self._successes:
                self.successful += 1
                for measure, signals in self._measures.items():
                    if transcript.keys().isdisjoint(signals):
                        self.lacking[measure] += 1
        if "unknown_finish" in transcript:
            self.unknown_finishes[transcript["unknown_finish"]] += 1

    def _add_failures(self, record: TrialRecord) -> None:
        for breach in breaches_in(record):
            self.breaches[breach["name"]] += 1
            samples = self.breaching.setdefault(breach["name"], [])
            samples += [record["id"]] * (len(samples) < _IDS_KEPT and record["id"] not in samples)
        if self._tags.isdisjoint(record.get("tags", ())):
            failed = [c for c in record["checks"] if c["status"] == "fail" and (c.get("weight", 1) or "required" in c)]
            for check in failed:
                (self.required_failures if "required" in check else self.failures)[check["name"]] += 1
            self.low_scores += record["status"] == "fail" and not failed

    def add_warning(self, check: str, warning: dict[str, Any]) -> None:
        cause = warning["code"], check, warning["file"]
        if cause in self._warnings or len(self._warnings) < limits.PROBLEMS_SHOWN:
            self._warned[cause] += 1
            if cause not in self._warnings:
                self._warnings[cause] = Problem.from_json(warning)

    def has_warning(self, code: str, check: str) -> bool:
        return any(cause[:2] == (code, check) for cause in self._warnings)

    def warnings(self) -> list[Problem]:
        """The first of each cause, with how often it came."""
        return [
            replace(first, message=f"{first.message} The like happened in {times:,} trials.") if times > 1 else first
            for cause, first in self._warnings.items()
            for times in [self._warned[cause]]
        ]
