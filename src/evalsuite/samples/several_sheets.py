"""The sheets of one workbook need not all have every column that the suite names."""

from collections.abc import Iterator
from dataclasses import replace

from evalsuite.problems import Problem, caution, mistake, nearest, suggest
from evalsuite.records.sample import FIELDS
from evalsuite.samples.headers import chinese_field, may_name_conversations
from evalsuite.samples.source import FileOrigin, Source
from evalsuite.values.quoting import first_few, header_key


def fitted(source: Source, header: list[str]) -> Source:
    """Without the columns that this sheet lacks. One that is nearly there stays, so that the slip is reported."""
    keys = set(map(header_key, header))

    unknown = [key for key in keys if key not in FIELDS and not chinese_field(key)]

    def is_there(column: str) -> bool:
        first_name = header_key(column.partition(".")[0])
        return not keys.isdisjoint({header_key(column), first_name}) or nearest(first_name, unknown, 0.75) is not None

    kept = {name: column for name, column in source.fields.items() if not isinstance(column, str) or is_there(column)}
    conversation = source.conversation if source.conversation and is_there(source.conversation) else None
    return replace(source, fields=kept, conversation=conversation)


def _named(source: Source) -> dict[tuple[str, ...], str]:
    """Each column that it names, by the keys that lead there."""
    named: dict[tuple[str, ...], str] = {("fields", name): str(column) for name, column in source.fields.items()}
    return named | ({("conversation",): source.conversation} if source.conversation else {})


def absent_columns(source: Source, sheets: list[tuple[FileOrigin, Source]]) -> Iterator[Problem]:
    """A column must be in one sheet at least. Another sheet may have it under a name of its own, and lose a check."""
    for keys, column in _named(source).items():
        place, lacking = source.node.below(keys).place, [sheet for sheet, own in sheets if keys not in _named(own)]
        if len(lacking) == len(sheets):
            fix = suggest(column, dict.fromkeys(name for sheet in lacking for name in sheet.header if name))
            yield mistake("unknown-column", place, fix=fix, file=source.pattern, name=column)
            continue
        beside_it = {name for sheet, _ in sheets if sheet not in lacking for name in sheet.header}
        for sheet in (sheet for sheet in lacking if keys[-1] not in sheet.read_as.values()):
            unread = [one.column for one in sheet.reading().columns or () if one.read_as is None]
            if keys == ("conversation",):
                unread = list(filter(may_name_conversations, unread))
            if its_own := [name for name in unread if name not in beside_it]:
                yield caution("absent-column", place, sheet=sheet.sheet, name=column, columns=first_few(its_own))
