"""A run's baseline: which file, holding the run to it, or saving the run as it."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evalsuite.config.suite import BaselineConfig, Suite
from evalsuite.documents.files import refuse_outside
from evalsuite.i18n import say
from evalsuite.metrics.comparison import compare
from evalsuite.metrics.pairing import Snapshot
from evalsuite.metrics.tally import Tally
from evalsuite.problems import SuiteError, os_reason, shown_path
from evalsuite.records.findings import Comparison, Findings
from evalsuite.store.baselines import load_baseline, may_be_replaced, save_baseline
from evalsuite.store.neighbours import note_origin
from evalsuite.store.runs import SHARD_BASELINE


class HeldToBaseline:
    def __init__(self, config: BaselineConfig) -> None:
        self.strictness, self.snapshot = config.strictness, Snapshot.stored(load_baseline(config.file, config.place))
        self.digest = self.snapshot.digest

    def compare(self, tally: Tally, is_filtered: bool, stopped: str = "") -> Comparison:
        return compare(self.snapshot, Snapshot.of(tally, stopped), self.strictness, is_filtered or bool(stopped))

    def copy_to_shard(self, folder: Path) -> None:
        """`merge` compares the whole run, and may have no checkout to find the baseline in."""
        save_baseline(folder / SHARD_BASELINE, "", self.snapshot)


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
        suite.problems.add("no-baseline-file")
        return None
    refuse_outside(config.file, config.place)
    if is_partial:
        suite.problems.add("partial-baseline")
    if not may_be_replaced(config.file):
        suite.problems.add("not-a-baseline.kept", config.place, file=shown_path(config.file))
    return config.file


class Saved(NamedTuple):
    words: list[str]
    """How it went."""
    digest: str = ""
    could_not_write: bool = False


def save(file: Path, suite: str, tally: Tally, findings: Findings, folder: Path) -> Saved:
    """`folder` holds the run."""
    if findings.verdict == "incomplete":
        return Saved([say("run.baseline-incomplete")])
    if findings.never_broken:
        return Saved([say("run.baseline-breach")])
    try:
        save_baseline(file, suite, Snapshot.of(tally))
    except OSError as error:
        return Saved([say("run.baseline-unwritten", file=shown_path(file), why=os_reason(error))], could_not_write=True)
    note_origin(digest := load_baseline(file).digest, folder)
    accepted = [say("run.baseline-accepts")] if findings.counts.failed else []
    return Saved([say("run.baseline-saved", file=shown_path(file)), *accepted], digest)
