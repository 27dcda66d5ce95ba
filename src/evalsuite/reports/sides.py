"""Runs side by side, for `compare` and `targets`."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args
from urllib.parse import quote

from evalsuite.i18n import say
from evalsuite.records.findings import Change, Comparison, Metric
from evalsuite.records.results import TrialRecord
from evalsuite.reports.figures import breakdown
from evalsuite.reports.gathering import MOST_TRIALS
from evalsuite.reports.packing import pack
from evalsuite.reports.pages import SHOWN_WITHOUT_SCRIPT, page
from evalsuite.store.matching import Placed, matched_trials
from evalsuite.store.runs import Run, seen_from
from evalsuite.values.jsonio import digest, dumps, loads

_FIGURES = ("latency_ms.p50", "latency_ms.p95", "ttft_ms.p50", "cost_usd.total", "tokens.total")
Move = Literal["worse", "better", "new", "unmeasured", "changed"]
_MOVES: tuple[Move, ...] = get_args(Move)
Standing = Change | Literal["fail", "incomplete"]


class Side(NamedTuple):
    name: str
    run: Run | None
    """A baseline has none: it holds results, but no answers."""
    comparison: Comparison | None
    """With the first side."""


class _Column(NamedTuple):
    name: str
    comparison: Comparison | None
    metrics: dict[str, Metric]
    run: Run | None
    link: str


def _column(side: Side, with_first: Comparison, has_baseline: bool, folder: Path) -> _Column:
    link = quote(seen_from(folder, side.run.page)) if side.run else ""
    if side.run and not has_baseline:
        return _Column(side.name, side.comparison, side.run.findings.metrics, side.run, link)
    metrics = {name: Metric(f.after if side.comparison else f.before, f.n, 0) for name, f in with_first.metrics.items()}
    return _Column(side.name, side.comparison, metrics, side.run, link)


class _Moved(NamedTuple):
    """A sample that is not the same on every side. Each list has an item for each side."""

    name: str
    moves: list[Move | None]
    offsets: list[list[int]]

    def rank(self) -> tuple[int, int, list[int]]:
        return min((_MOVES.index(move), side, self.offsets[side]) for side, move in enumerate(self.moves) if move)


def _by_sample(trials: Placed) -> dict[str, Placed]:
    samples: dict[str, Placed] = defaultdict(dict)
    for offset, record in trials.items():
        samples[record.id][offset] = record
    return samples


def _answer(record: TrialRecord) -> str:
    calls = [(call.name, call.arguments) for call in record.transcript.tool_calls or ()]
    return digest([record.transcript.output, calls, [check.status for check in record.checks]])


def _moved(sides: list[Side]) -> Iterator[_Moved]:
    named = [_moves(side.comparison) if side.comparison else {} for side in sides]
    edited = [set(side.comparison.edited if side.comparison else ()) for side in sides]
    without_trials = {name for own in named for name in own}
    for part in matched_trials([side.run for side in sides]):
        samples = list(map(_by_sample, part))
        for name in sorted({name for own in samples for name in own}):
            without_trials.discard(name)
            first, *_ = answers = [set(map(_answer, own[name].values())) for own in samples]
            moves: list[Move | None] = [
                graded.get(name) or ("changed" if first and own and own != first and name not in skip else None)
                for graded, own, skip in zip(named, answers, edited, strict=True)
            ]
            if any(moves):
                yield _Moved(name, moves, [list(own[name]) for own in samples])
    yield from (_Moved(name, [own.get(name) for own in named], [[] for _ in sides]) for name in sorted(without_trials))


def _moves(comparison: Comparison) -> dict[str, Move]:
    # A sample that failed already can still lose or gain a check. Its pass or fail has the last word.
    moves: dict[str, Move] = {name: "better" for figure in comparison.metrics.values() for name in figure.better}
    moves |= {name: "worse" for figure in comparison.metrics.values() for name in figure.worse}
    for move, names in zip(
        _MOVES,
        (comparison.newly_failing, comparison.newly_passing, comparison.new_failures, comparison.unmeasured),
        strict=False,
    ):
        moves |= dict.fromkeys(names, move)
    return moves


def standing(before: Side, after: Side) -> Standing:
    """What the exit code, the terminal's mark and the page's banner all follow."""
    found, verdicts = after.comparison, [side.run.verdict for side in (before, after) if side.run]
    if not found or found.result == "no_data" or found.mostly_skipped or "incomplete" in verdicts:
        return "incomplete"
    is_proven = found.result != "unclear" or (after.run and after.run.findings.never_broken)
    return "fail" if found.fails and is_proven else found.result


def sides_page(sides: list[Side], folder: Path) -> str:
    """`folder` is where the page will be."""
    comparisons = [side.comparison for side in sides if side.comparison]
    has_baseline = not all(side.run for side in sides)
    columns = [_column(side, side.comparison or comparisons[0], has_baseline, folder) for side in sides]
    rows = [
        *dict.fromkeys(["pass_rate", "success_rate", "score", *(name for c in comparisons for name in c.metrics)]),
        *_FIGURES,
    ]
    rows = [name for name in rows if any(name in column.metrics and column.metrics[name].n for column in columns)]
    totals = [Counter[Move | None]() for _ in sides]

    def counted() -> Iterator[_Moved]:
        for sample in _moved(sides):
            for total, move in zip(totals, sample.moves, strict=True):
                total[move] += 1
            yield sample

    shown = heapq.nsmallest(MOST_TRIALS, counted(), key=_Moved.rank)

    def lines() -> Iterator[bytes]:
        for name, moves, offsets in shown:
            trials = [
                list(map(loads, side.run.lines_at(own))) if side.run else []
                for side, own in zip(sides, offsets, strict=True)
            ]
            yield dumps({"id": name, "moves": moves, "sides": trials}) + b"\n"

    return page(
        "sides",
        "sides_page",
        sides=columns,
        standing=standing(*sides) if len(sides) == 2 else "unchanged",
        lines=[
            say("word.labelled", label=side.name, text=side.comparison.summary)
            if sides[2:]
            else side.comparison.summary
            for side in sides
            if side.comparison
        ],
        moves=_MOVES,
        rows=rows,
        totals=totals,
        moved=totals[0].total(),
        first_moved=[(one.name, next(filter(None, one.moves))) for one in shown[:SHOWN_WITHOUT_SCRIPT]],
        names={
            kind: list(dict.fromkeys(row.name for s in sides if s.run for row in breakdown(s.run.findings, kind)))
            for kind in ("checks", "tags")
        },
        packed=pack(lines),
        facts={"sides": [side.name for side in sides], "hasAnswers": [bool(side.run) for side in sides]},
    )
