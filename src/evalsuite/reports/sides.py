"""Runs side by side, for `compare` and `targets`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args
from urllib.parse import quote

from evalsuite.i18n import say
from evalsuite.records.findings import Comparison, Metric
from evalsuite.reports.figures import breakdown
from evalsuite.reports.gathering import MOST_TRIALS
from evalsuite.reports.packing import pack
from evalsuite.reports.pages import SHOWN_WITHOUT_SCRIPT, page
from evalsuite.store.runs import Run, seen_from
from evalsuite.values.jsonio import digest, dumps, loads

_FIGURES = ("latency_ms.p50", "latency_ms.p95", "ttft_ms.p50", "cost_usd.total", "tokens.total")
Move = Literal["worse", "better", "new", "unmeasured", "changed"]
_MOVES: tuple[Move, ...] = get_args(Move)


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


class _Answers(NamedTuple):
    """Of one run, by sample."""

    offsets: dict[str, list[int]]
    digests: dict[str, set[str]]


def _answers(run: Run | None) -> _Answers:
    found = _Answers(defaultdict(list), defaultdict(set))
    for offset, record in run.placed_records() if run and not run.head.rules.is_log else ():
        calls = [(call.name, call.arguments) for call in record.transcript.tool_calls or ()]
        found.offsets[record.id].append(offset)
        found.digests[record.id].add(digest([record.transcript.output, calls, [c.status for c in record.checks]]))
    return found


def _moves(comparison: Comparison, first: _Answers, own: _Answers) -> dict[str, Move]:
    edited = set(comparison.edited)
    shared = (name for name in own.digests if name in first.digests and name not in edited)
    moves: dict[str, Move] = {name: "changed" for name in shared if own.digests[name] != first.digests[name]}
    # A sample that failed already can still lose or gain a check. Its pass or fail has the last word.
    moves |= {name: "better" for figure in comparison.metrics.values() for name in figure.better}
    moves |= {name: "worse" for figure in comparison.metrics.values() for name in figure.worse}
    for move, names in zip(
        _MOVES,
        (comparison.newly_failing, comparison.newly_passing, comparison.new_failures, comparison.unmeasured),
        strict=False,
    ):
        moves |= dict.fromkeys(names, move)
    return moves


def could_not_measure(sides: list[Side]) -> bool:
    return any(side.run.verdict == "incomplete" for side in sides if side.run) or any(
        side.comparison.result == "no_data" or side.comparison.mostly_skipped for side in sides if side.comparison
    )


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
    answers = [_answers(side.run) for side in sides]
    moves = [
        _moves(s.comparison, answers[0], own) if s.comparison else {} for s, own in zip(sides, answers, strict=True)
    ]
    samples = list(dict.fromkeys(name for move in _MOVES for own in moves for name in own if own[name] == move))

    def lines() -> Iterator[bytes]:
        for name in samples[:MOST_TRIALS]:
            trials = [
                list(map(loads, side.run.lines_at(own.offsets.get(name, ())))) if side.run else []
                for side, own in zip(sides, answers, strict=True)
            ]
            yield dumps({"id": name, "moves": [own.get(name) for own in moves], "sides": trials}) + b"\n"

    return page(
        "sides",
        "sides_page",
        sides=columns,
        unmeasured=len(sides) == 2 and could_not_measure(sides),
        lines=[
            say("word.labelled", label=side.name, text=side.comparison.summary)
            if sides[2:]
            else side.comparison.summary
            for side in sides
            if side.comparison
        ],
        moves=_MOVES,
        rows=rows,
        totals=[Counter(own.values()) for own in moves],
        moved=len(samples),
        first_moved=[
            (name, next(own[name] for own in moves if name in own)) for name in samples[:SHOWN_WITHOUT_SCRIPT]
        ],
        names={
            kind: list(dict.fromkeys(row.name for s in sides if s.run for row in breakdown(s.run.findings, kind)))
            for kind in ("checks", "tags")
        },
        packed=pack(lines),
        facts={"sides": [side.name for side in sides], "hasAnswers": [bool(side.run) for side in sides]},
    )
