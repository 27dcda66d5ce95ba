"""Records as format 1 stores them, and back. A field's name is its key, and one at its default is left out."""

from dataclasses import replace
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from evalsuite.records.findings import Findings
from evalsuite.records.results import FORMAT, Outline, TrialRecord
from evalsuite.records.run_head import RunHead
from evalsuite.text.structures import written_float
from evalsuite.values.jsonio import dumps, loads

_ADDED_LATER: dict[str, Any] = {"warnings": [], "gates": [], "never_broken": {}, "cached": 0}
"""What the first runs of this format lack."""

_Record = TypeVar("_Record")
_decode_trial = msgspec.json.Decoder(TrialRecord, float_hook=written_float).decode


read_outline = msgspec.json.Decoder(Outline).decode


def read_trial(line: bytes) -> TrialRecord:
    """A line of results.jsonl. Raises ValueError for any other text."""
    try:
        return _decode_trial(line)
    except msgspec.ValidationError:
        # The first version stored a whole number of more than 64 bits as text.
        return msgspec.json.Decoder(TrialRecord, float_hook=written_float, strict=False).decode(line)


def as_record(value: Any, kind: type[_Record]) -> _Record:
    """For JSON that has been parsed already. Raises ValueError if it has another shape."""
    return msgspec.json.Decoder(kind, float_hook=written_float).decode(dumps(value))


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


def with_id_suffix(line: bytes, suffix: str) -> bytes:
    """A line starts with its id and its trial, and a quote within the id is escaped."""
    return line.replace(b'","trial":', suffix.encode() + b'","trial":', 1)
