"""A run's page."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from evalsuite.plugins.registry import reporter
from evalsuite.problems import SuiteError
from evalsuite.records.results import WRONG, TrialRecord
from evalsuite.reports.blame import cell_group, status_group
from evalsuite.reports.gathering import MOST_TRIALS
from evalsuite.reports.overview import Overview, overview_of
from evalsuite.reports.packing import Packed, pack, pack_numbers
from evalsuite.reports.pages import SHOWN_WITHOUT_SCRIPT, page
from evalsuite.reports.trend import trend_of
from evalsuite.store.format1 import read_outline, read_trial
from evalsuite.store.neighbours import compared_with
from evalsuite.store.runs import Run
from evalsuite.text.looks import comparable
from evalsuite.values.jsonio import dumps, loads

_MOST_EARLIER = 2000


@reporter
def html(run: Run) -> str:
    """One page with everything, which needs no network."""
    return run_page(run)


def run_page(run: Run, actions: Sequence[str] = ()) -> str:
    """`actions` are buttons on each trial, for an editor that shows the page."""
    overview, findings = overview_of(run), run.findings
    moved = [*findings.comparison.newly_failing, *findings.comparison.newly_passing] if findings.comparison else []
    source = compared_with(run) if moved else None
    earlier = _earlier_lines(source, set(moved[:_MOST_EARLIER])) if source else {}

    def lines_at(offsets: list[int]) -> Iterable[bytes]:
        lines = run.lines_at(offsets)
        return map(partial(_with_earlier, earlier), lines) if earlier else lines

    packed = _as_many_as_fit(overview, lines_at)
    groups = _groups(run, overview, packed.lines)
    return page(
        "run",
        "run_page",
        head=run.head,
        run=findings,
        overview=overview,
        trend=trend_of(run),
        first_trials=map(read_trial, packed.lines[:SHOWN_WITHOUT_SCRIPT]),
        packed=packed,
        groups=groups,
        earlier_is_gone=bool(moved and not earlier),
        facts={
            "groups": pack_numbers(groups),
            "isLog": run.head.rules.is_log,
            "repeats": run.head.repeats,
            "earlier": source.head.label or source.head.started[:16].replace("T", " ") if source and earlier else None,
            "actions": actions,
        },
    )


def _as_many_as_fit(overview: Overview, lines_at: Callable[[list[int]], Iterable[bytes]]) -> Packed:
    """Fewer are picked where they do not fit, because cutting the list short would lose the end of a log."""
    most = MOST_TRIALS
    while True:
        wanted, others = overview.picked(most)
        packed = pack(partial(lines_at, wanted), partial(lines_at, others))
        if packed.has_all:
            return packed
        most = len(packed.lines) * 9 // 10


def _earlier_lines(source: Run, samples: set[str]) -> dict[str, list[bytes]]:
    lines = defaultdict(list)
    with suppress(SuiteError, ValueError):  # another run's damage must not cost this one its page
        for line in source.lines():
            if (name := read_outline(line).id) in samples:
                lines[name].append(line)
    return lines


def _with_earlier(earlier: dict[str, list[bytes]], line: bytes) -> bytes:
    """Of several earlier attempts, it gets one that ended otherwise."""
    outline = read_outline(line)
    if not (attempts := earlier.get(outline.id)):
        return line
    unlike = min(attempts, key=lambda attempt: read_outline(attempt).status == outline.status)
    return dumps(loads(line) | {"earlier": loads(unlike)}) + b"\n"


def _groups(run: Run, overview: Overview, lines: list[bytes]) -> dict[str, list[int]]:
    """For each set of trials that the page can be asked to show, the numbers of their lines."""
    rules, change = run.head.rules, run.findings.comparison
    samples = {"flaky": set(run.findings.flaky)}
    samples |= {"newly": set(change.newly_failing), "better": set(change.newly_passing)} if change else {}
    samples = {group: names for group, names in samples.items() if names}
    matrices = run.findings.confusion.items()
    places = {name: {comparable(label): at for at, label in enumerate(matrix.labels)} for name, matrix in matrices}
    groups = defaultdict(list)
    for number, line in enumerate(lines):
        outline = read_outline(line)
        names: list[str] = [outline.status, *(group for group in samples if outline.id in samples[group])]
        if outline.status in WRONG:
            names += ["wrong", *(cause.group for cause in overview.causes.of(read_trial(line)))]
        if (status := outline.transcript.status) is not None:
            names += [status_group(status), "unsuccessful" if rules.logs_a_failure(outline) else "successful"]
        if places:
            names += _cells_of(read_trial(line), places)
        for name in names:
            groups[name].append(number)
    return groups


def _cells_of(record: TrialRecord, places: dict[str, dict[str, int]]) -> Iterable[str]:
    for check in record.checks:
        if check.labels and (own := places.get(check.name)):
            row, column = (own.get(comparable(label or ""), len(own)) for label in check.labels)
            yield cell_group(check.name, row, column)
