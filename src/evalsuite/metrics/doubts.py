"""Warnings about a run's evidence itself, whatever its gates are."""

from collections.abc import Iterator

from evalsuite.metrics.tally import Tally
from evalsuite.problems import Problem
from evalsuite.records.run_head import Rules
from evalsuite.values.quoting import count, quote

_MOST_FINISHES = 5


def doubts_about(rules: Rules, tally: Tally) -> Iterator[Problem]:
    lapses = tally.lapses
    yield from lapses.warnings()
    for measure, lacking in lapses.lacking.items():
        if lacking > lapses.successful / 2 and tally.signals[measure]:
            slo = next(slo for slo in rules.slos if slo.measure == measure)
            message = (
                f"{lacking:,} of {count(lapses.successful, 'record')} that did not fail have no `{measure}`, "
                f"so `{slo.key}` is judged on just {len(tally.signals[measure]):,}."
            )
            yield Problem(message, slo.place, "Record it each time, or map its column with `fields`.", "signal-lacking")
    for reason, times in lapses.unknown_finishes.most_common(_MOST_FINISHES):
        message = f"The model ended {count(times, 'answer')} with {quote(reason, 60)}, which evalsuite does not know."
        fix = "Such an answer is graded, but may be unfinished. Ask the provider what that finish reason means."
        yield Problem(message, None, fix, "unknown-finish-reason")
