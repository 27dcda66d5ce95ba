"""What a sample needs other rows for: the turns of its conversation, and an id that no other sheet has."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from evalsuite.problems import mistake
from evalsuite.records.sample import ANSWER_FIELDS, EXPECTATIONS, SIGNALS, Sample
from evalsuite.samples.fields import TURN_FIELDS
from evalsuite.samples.source import Read

_OF_ONE_TURN = {"input", "checks", *EXPECTATIONS, *ANSWER_FIELDS, *SIGNALS} - {"timestamp"}


def as_conversations(rows: Iterable[Read], column: str) -> Iterator[Read]:
    """The rows of several conversations may be mixed, so all are read first."""
    groups: dict[tuple[str, Any], list[Read]] = {}
    name, trial = "", None
    for row in rows:
        own_trial = row.sample.fields.get("trial")
        if row.conversation and row.conversation != name:
            name, trial = row.conversation, own_trial
        trial = trial if own_trial is None else own_trial
        if name:
            groups.setdefault((name, trial), []).append(row)
        else:
            yield replace(
                row, faults=row.faults or [mistake("no-conversation", row.sample.place(column), column=column)]
            )
    for (name, _), group in groups.items():
        # A filter takes or leaves a conversation whole, since its topic often stands in the first row alone.
        faults, is_wanted = [fault for row in group for fault in row.faults], any(row.is_wanted for row in group)
        yield Read(_joined(name, [row.sample for row in group]), faults, is_wanted)


def _joined(name: str, rows: list[Sample]) -> Sample:
    if len(rows) == 1:
        return replace(rows[0], id=name, fields=rows[0].fields | {"id": name})
    fields = {key: value for row in reversed(rows) for key, value in row.fields.items() if key not in _OF_ONE_TURN}
    fields["id"] = name
    fields["turns"] = [{key: row.fields[key] for key in TURN_FIELDS if key in row.fields} for row in rows]
    if tags := list(dict.fromkeys(tag for row in rows for tag in row.fields.get("tags", ()))):
        fields["tags"] = tags
    # As with other columns, `ground_truth.city` may stand in any of its rows.
    for key in ("expected_state", "initial_state", "ground_truth"):
        if key in fields:
            fields[key] = {path: value for row in rows for path, value in row.fields.get(key, {}).items()}
    return replace(rows[0], id=name, fields=fields, first_read=None, rows=rows)


def told_apart_by_sheet(samples: list[Sample]) -> Iterator[Sample]:
    """Each sheet tends to count from 1."""
    sheets: dict[str, set[str]] = {}
    for sample in samples:
        sheets.setdefault(sample.id, set()).add(sample.origin.sheet)
    for sample in samples:
        if sample.id and len(sheets[sample.id]) > 1:
            name = f"{sample.origin.sheet.strip()}/{sample.id}"
            sample = replace(sample, id=name, fields=sample.fields | {"id": name})
        yield sample
