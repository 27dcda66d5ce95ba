"""What a stored run's results give back: its figures, and its questions."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evalsuite.i18n import say
from evalsuite.metrics.measurements import Scratch
from evalsuite.metrics.pairing import Snapshot
from evalsuite.metrics.tally import Tally
from evalsuite.metrics.verdict import decide, known_before
from evalsuite.records.findings import Findings
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import Rules, RunHead
from evalsuite.store.format1 import summary_of
from evalsuite.store.runs import Run
from evalsuite.values.batches import batches


def question_of(record: TrialRecord) -> dict[str, Any]:
    """A sample's `input` or `turns`; empty when the record has neither."""
    simulation = record.transcript.simulation
    if inputs := record.turn_inputs or (simulation and simulation.inputs):
        return {"turns": [{"input": asked} for asked in inputs]}
    if record.input is not None:
        return {"input": record.input}
    spoken = [m for m in record.transcript.messages or () if m["role"] != "system"]
    if not (asked := [index for index, message in enumerate(spoken) if message["role"] == "user"]):
        return {}
    return {"input": spoken[0]["content"] if asked[-1] == 0 else spoken[: asked[-1] + 1]}


def tally_of(records: Iterable[TrialRecord], rules: Rules, by_sample: bool = True) -> Tally:
    tally = Tally(rules, by_sample, Scratch())
    for batch in batches(records):
        tally.add(batch)
    return tally


def recount(run: Run, by_sample: bool = True) -> Tally:
    tally, own = tally_of(run.records(), run.head.rules, by_sample), run.head.rules.own_metrics
    tally.own_figures = {name: figure for name, figure in run.findings.metrics.items() if name.partition(".")[0] in own}
    return tally


def snapshot_of(tally: Tally, head: RunHead, findings: Findings, folder: Path) -> Snapshot:
    """Of a run that may not have finished."""
    why = say("change.stopped-early", folder=folder) if findings.saved_trials else findings.reasons[0]
    return Snapshot.of(tally, "" if head.state == "finished" else why)


def open_run(path: Path) -> Run:
    """A stored run. One that was killed gets its figures from the results that reached the disk."""
    run = Run.open(path)
    if not run.is_open:
        return run
    known = known_before(run.findings)
    findings = decide(run.head.rules, recount(run), stopped=say("run.unfinished"), known=known)
    return Run(run.folder, run.head, findings, summary_of(run.head, findings))
