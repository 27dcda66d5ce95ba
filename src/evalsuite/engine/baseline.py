"""A run's baseline: which file, holding the run to it, or saving the run as it."""

from dataclasses import replace
from pathlib import Path

from msgspec import structs

from evalsuite.config.suite import BaselineConfig, Suite
from evalsuite.metrics.comparison import Snapshot, compare
from evalsuite.metrics.tally import Tally
from evalsuite.problems import SuiteError, shown_path
from evalsuite.records.findings import Comparison, Findings
from evalsuite.store.baselines import load_baseline, may_be_replaced, save_baseline
from evalsuite.store.runs import SHARD_BASELINE


class HeldToBaseline:
    def __init__(self, config: BaselineConfig) -> None:
        self.strictness, self._snapshot = config.strictness, Snapshot(*load_baseline(config.file, config.place))

    def compare(self, tally: Tally, partial: bool) -> Comparison:
        return compare(self._snapshot, Snapshot.of(tally), self.strictness, partial)

    def copy_to_shard(self, folder: Path) -> None:
        """`merge` compares the whole run, and may have no checkout to find the baseline in."""
        save_baseline(folder / SHARD_BASELINE, "", self._snapshot.fingerprints, self._snapshot.metrics)


def _chosen(suite: Suite, file: Path | None) -> BaselineConfig | None:
    return replace(suite.baseline or BaselineConfig(file), file=file, place=None) if file else suite.baseline


def to_compare_with(suite: Suite, file: Path | None) -> HeldToBaseline | None:
    """`file` is what --baseline names."""
    try:
        return HeldToBaseline(config) if (config := _chosen(suite, file)) else None
    except SuiteError as error:
        suite.problems.extend(error.problems)
        return None


def to_save_to(suite: Suite, file: Path | None, is_partial: bool) -> Path | None:
    if (config := _chosen(suite, file)) is None:
        fix = "Add `baseline: baseline.json` to the suite."
        suite.problems.add("There is nowhere to save the baseline.", None, fix)
        return None
    if is_partial:
        fix = "Leave out --only, --tag, --limit and --shard."
        suite.problems.add("A run of only some samples cannot become the baseline.", None, fix)
    if not may_be_replaced(config.file):
        suite.problems.add(
            f"{shown_path(config.file)} is not a baseline, so it is not replaced.",
            config.place,
            "Name another file, or delete this one.",
        )
    return config.file


def save(file: Path, suite: str, tally: Tally, findings: Findings) -> Findings:
    """Gives the findings with a word on how that went."""

    def told(*words: str) -> Findings:
        return structs.replace(findings, reasons=[*findings.reasons, *words])

    if findings.verdict == "incomplete":
        return told("The baseline was not saved, because the run is incomplete.")
    if findings.never_broken:
        return told("The baseline was not saved, because a rule under `never` was broken.")
    snapshot = Snapshot.of(tally)
    try:
        save_baseline(file, suite, snapshot.fingerprints, snapshot.metrics)
    except OSError as error:
        unsaved = told(f"The baseline {shown_path(file)} cannot be written: {error.strerror}.")
        return structs.replace(unsaved, verdict="incomplete")
    accepted = ["Its failures are now accepted: later runs fail only if they are worse."] * bool(findings.counts.failed)
    return told(f"Saved as the baseline, {shown_path(file)}.", *accepted)
