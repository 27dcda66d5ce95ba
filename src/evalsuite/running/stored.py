"""What a stored run's results give back: its figures, and its questions."""

from pathlib import Path
from typing import Any

from evalsuite.analysis.rules import Rules
from evalsuite.analysis.tally import Tally
from evalsuite.analysis.verdict import decide, known_before
from evalsuite.core.records import TrialRecord
from evalsuite.store.runs import Run


def question_of(record: TrialRecord) -> dict[str, Any]:
    """A sample's `input` or `turns`; empty when the record has neither."""
    if record.get("turn_inputs"):
        return {"turns": [{"input": asked} for asked in record["turn_inputs"]]}
    if record.get("input") is not None:
        return {"input": record["input"]}
    spoken = [m for m in record["transcript"].get("messages", ()) if m["role"] != "system"]
    if not (asked := [index for index, message in enumerate(spoken) if message["role"] == "user"]):
        return {}
    return {"input": spoken[0]["content"] if asked[-1] == 0 else spoken[: asked[-1] + 1]}


def recount(run: Run, rules: Rules | None = None) -> Tally:
    tally = (rules or Rules.from_json(run.summary["rules"])).tally()
    for record in run.trials():
        tally.add(record)
    return tally


def open_run(path: Path) -> Run:
    """A stored run. One that was killed gets its figures from the results that reached the disk."""
    run = Run.open(path)
    if run.is_open:
        rules, known = Rules.from_json(run.summary["rules"]), known_before(run.summary)
        run.summary |= decide(rules, recount(run), stopped="The run has not finished.", known=known)
    return run
