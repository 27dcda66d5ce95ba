"""Warnings about a run's evidence itself, whatever its gates are."""

from collections.abc import Iterator

from evalsuite.i18n import count
from evalsuite.metrics.tally import Tally
from evalsuite.problems import Problem, caution
from evalsuite.records.run_head import Rules
from evalsuite.values.quoting import quote

_MOST_FINISHES = 5


def doubts_about(rules: Rules, tally: Tally) -> Iterator[Problem]:
    lapses = tally.lapses
    yield from lapses.warnings()
    for measure, lacking in lapses.lacking.items():
        if lacking > lapses.successful / 2 and tally.signals[measure]:
            slo = next(slo for slo in rules.slos if slo.measure == measure)
            yield caution(
                "signal-lacking",
                slo.place,
                lacking=lacking,
                records=count(lapses.successful, "record"),
                measure=measure,
                key=slo.key,
                measured=len(tally.signals[measure]),
            )
    for reason, times in lapses.unknown_finishes.most_common(_MOST_FINISHES):
        yield caution("unknown-finish-reason", answers=count(times, "answer"), reason=quote(reason, 60))
