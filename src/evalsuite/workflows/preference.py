"""`compare --judge`: the pairwise judge on the answers of two stored runs."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from evalsuite.checks.judged import pairwise
from evalsuite.config.loader import load_suite
from evalsuite.config.suite import Judge, Suite
from evalsuite.documents.node import Node
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.i18n import say
from evalsuite.metrics import stats
from evalsuite.metrics.series import figure_of, no_figure, rate
from evalsuite.metrics.wording import interval_of, value_of
from evalsuite.net import services as shared
from evalsuite.net.services import Services
from evalsuite.plugins.trial import Trial
from evalsuite.problems import Problems, Unmeasurable, refuse
from evalsuite.records.findings import Change, Preference
from evalsuite.records.results import TrialRecord
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript
from evalsuite.samples.source import FileOrigin
from evalsuite.state import secrets
from evalsuite.store.runs import Earlier, Run
from evalsuite.values.jsonio import digest
from evalsuite.values.quoting import as_text
from evalsuite.workflows import loading
from evalsuite.workflows.suite_files import suite_of


def _with_judge(run: Run, named: Path | None) -> Suite:
    """Only its model is read, so none of its code runs."""
    if (path := suite_of(run, named)) is None:
        raise refuse("suite-gone", file=run.head.file)
    root = load_yaml(path, Problems())
    kept = {key: root[key] for key in ("judge_model", "concurrency", "timeout")}
    blank = {"target": Node.at("recorded", root.place, path.parent)}
    suite = load_suite(path, loading.registry(), content=root.holding(kept | blank))
    suite.problems.raise_if_any()
    if suite.judge_model is None:
        raise refuse("no-judge-model", root.place, name="--judge")
    if variable := suite.judge_model.lacks_key:
        raise refuse("no-key", root["judge_model"].place, name=suite.judge_model.name, variable=variable)
    return suite


def _pairs(before: Earlier, after: Run) -> Iterator[tuple[TrialRecord, TrialRecord]]:
    """The answers to the same question, attempt by attempt."""
    for new in after.records():
        old = before.get((new.id, new.trial))
        if old and digest([old.input, old.turn_inputs]) == digest([new.input, new.turn_inputs]):
            yield old, new


def _to_be_judged(record: TrialRecord) -> Transcript:
    """Any turn of a conversation may have changed, so the whole of it is the answer."""
    if not (record.turns and record.turns[1:]):
        return record.transcript
    simulation = record.transcript.simulation
    said = zip(record.turn_inputs or (simulation.inputs if simulation else ()), record.turns, strict=False)
    return Transcript("\n\n".join(f"User: {as_text(asked)}\nAgent: {turn.output or ''}" for asked, turn in said))


class _Poll:
    def __init__(self, judge: Judge, criterion: str) -> None:
        self._judge, self._criterion = judge, criterion
        self._scores: dict[str, list[float]] = defaultdict(list)
        self._asked = self._flips = 0
        self._errors: list[str] = []

    async def take(self, pairs: Iterator[tuple[TrialRecord, TrialRecord]]) -> None:
        for old, new in pairs:
            try:
                score = await self._score(old, new)
            except Unmeasurable as error:
                self._errors.append(str(error))
            else:
                self._scores[new.id].append(score)

    async def _score(self, old: TrialRecord, new: TrialRecord) -> float:
        if why := old.error or new.error or shared.current_services().halted:
            raise Unmeasurable(why)
        given = {"input": new.input, "expected": new.expected, "context": new.context}
        sample = Sample(new.id, {k: v for k, v in given.items() if v is not None}, {}, {}, FileOrigin(""), 0)
        ours, theirs = (Trial(sample, _to_be_judged(record), new.trial) for record in (new, old))
        if ours.output == theirs.output:
            return 0.5
        result = await pairwise(ours, against=theirs.output, rubric=self._criterion, _judge=self._judge)
        self._asked += 1
        self._flips += bool(result.details and result.details["flipped"])
        return result.score or 0

    def outcome(self) -> Preference:
        each = Counter(score for scores in self._scores.values() for score in scores)
        totals, sizes = list(map(sum, self._scores.values())), list(map(len, self._scores.values()))
        win_rate, flips, errors = no_figure(), rate(self._flips, self._asked), len(self._errors)
        result: Change | None = None
        summary = say("preference.nothing")
        if sizes:
            low, high = stats.mean_interval(totals, sizes)
            win_rate = figure_of(sum(totals) / sum(sizes), sum(sizes), errors, (low, high))
            result = "regressed" if high < 0.5 else None if errors else "improved" if low > 0.5 else "unchanged"
            summary = say(
                "preference.figures",
                rate=value_of("rate", win_rate.value),
                interval=interval_of("rate", win_rate),
                wins=each[1],
                ties=each[0.5],
                losses=each[0],
                flips=value_of("rate", flips.value or 0),
            )
            summary = say(f"preference.{result}", figures=summary) if result else summary
        if self._flips > self._asked / 2:
            summary += say("preference.by-position")
        if errors:
            summary += say("preference.errors", errors=errors, why=secrets.hide(self._errors[0]))
        lost = sorted(name for name, scores in self._scores.items() if sum(scores) < len(scores) / 2)
        return Preference(summary, result or "no_data", win_rate, flips, each[1], each[0.5], each[0], errors, lost)


def preference(before: Run, after: Run, criterion: str, named_suite: Path | None) -> Preference:
    suite = _with_judge(after, named_suite)
    poll = _Poll(Judge("pairwise", model=suite.judge_model), criterion)

    async def ask(pairs: Iterator[tuple[TrialRecord, TrialRecord]]) -> None:
        shared.active.set(services := Services(suite.timeout))
        try:
            await asyncio.gather(*(poll.take(pairs) for _ in range(suite.concurrency)))
        finally:
            await services.transport.close()

    with closing(Earlier(before)) as earlier:
        asyncio.run(ask(_pairs(earlier, after)))
    return poll.outcome()
