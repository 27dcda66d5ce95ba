"""Plugins' metrics, which are given all the trials of a run at once."""

import copy
from collections.abc import Iterable
from typing import Any

from evalsuite.config.suite import Job, Suite
from evalsuite.i18n import say
from evalsuite.metrics.tally import Tally
from evalsuite.plugins.trial import Trial
from evalsuite.problems import Unmeasurable, describe_exception
from evalsuite.records.findings import Metric
from evalsuite.records.results import TrialRecord
from evalsuite.state import secrets
from evalsuite.text.structures import is_number
from evalsuite.values.jsonio import plain
from evalsuite.values.quoting import quote, shorten


class OwnMetrics:
    def __init__(self, suite: Suite) -> None:
        self._metrics = suite.own_metrics
        self._trials: list[Trial] = []
        self._errors = 0

    def add(self, records: Iterable[TrialRecord], jobs: Iterable[Job]) -> None:
        for record, job in zip(records, jobs, strict=True) if self._metrics else ():
            if record.error:
                self._errors += 1
            else:
                self._trials.append(Trial(job.sample, record.transcript, record.trial, record.turns))

    def work_out(self, tally: Tally) -> None:
        # In the order of the files, however the trials finished or were shared out.
        self._trials.sort(key=lambda t: (t._sample.origin.title, t._sample.line, t._sample.id, t.number))
        for name, metric in self._metrics.items() if self._trials else ():
            try:
                figures = _figures(name, metric.entry.function(list(self._trials), **copy.deepcopy(metric.options)))
            except (Exception, SystemExit) as error:
                why = secrets.hide(shorten(describe_exception(error), 600))
                tally.lapses.broken_metrics.append(say("run.broken-metric", name=name, why=why))
                continue
            tally.own_figures |= {key: Metric(value, len(self._trials), self._errors) for key, value in figures.items()}


def _figures(name: str, returned: Any) -> dict[str, float]:
    value = plain(returned)
    figures = {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
    if not (figures and all(map(is_number, figures.values()))):
        raise Unmeasurable(say("run.no-number", found=quote(value)))
    return figures
