"""Records as format 1 stores them, and back. A field's name is its key, and one at its default is left out."""

from dataclasses import replace
from typing import Any

import msgspec
from msgspec import structs

from evalsuite.core.findings import Findings
from evalsuite.core.jsonio import dumps, loads
from evalsuite.core.records import FORMAT, TrialRecord
from evalsuite.core.run_head import RunHead
from evalsuite.text.structures import written_float

_ADDED_LATER: dict[str, Any] = {"warnings": [], "gates": [], "never_broken": {}, "cached": 0}
"""What the first runs of this format lack."""

read_trial = msgspec.json.Decoder(TrialRecord, float_hook=written_float).decode
"""A line of results.jsonl. Raises ValueError for any other text."""


def summary_of(head: RunHead, findings: Findings) -> dict[str, Any]:
    """The contents of run.json."""
    # A line of the suite is no part of its rules, which shards must agree on.
    rules = structs.replace(head.rules, slos=[replace(slo, place=None) for slo in head.rules.slos])
    first = {"format": FORMAT, "suite": head.suite, "verdict": findings.verdict}
    return first | _as_json(structs.replace(head, rules=rules)) | _as_json(findings)


def _as_json(record: msgspec.Struct) -> dict[str, Any]:
    stored: dict[str, Any] = loads(dumps(record))
    return stored


def read_summary(stored: dict[str, Any]) -> tuple[RunHead, Findings]:
    """Raises ValueError for what is not a run.json."""
    return msgspec.convert(stored, RunHead), msgspec.convert(_ADDED_LATER | stored, Findings)
