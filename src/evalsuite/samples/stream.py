"""All of a suite's samples, one at a time, each with a unique id."""

from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evalsuite.documents.conform import unknown_key
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.problems import Ambiguous, Problem, Problems, SuiteError, mistake
from evalsuite.records.sample import ACTING_FIELDS, SIGNALS, Origin, Sample
from evalsuite.samples.fields import SCHEMAS, lacks_its_key
from evalsuite.samples.formats import files_of, node_rows, open_tables
from evalsuite.samples.headers import Headers
from evalsuite.samples.ids import Ids
from evalsuite.samples.joining import as_conversations, told_apart_by_sheet
from evalsuite.samples.mapping import Fault, RowMapper
from evalsuite.samples.several_sheets import absent_columns, fitted
from evalsuite.samples.source import UNREADABLE_SHOWN, FileOrigin, Read, Rows, Source
from evalsuite.values.quoting import first_few, header_key

UNREADABLE_RECORD = "unreadable-record"
"""The code of a warning that is about what was recorded, and not about the suite."""
_MOST_TABLES = 1000
# What was readable in a faulty row still counts: dropping a slow failure would flatter the figures.
_KEPT = ("id", "input", "tags", "trial", *SIGNALS)


class SampleStream:
    """`recorded` rows that cannot be read come through with a fault, to be counted. Otherwise they are problems."""

    def __init__(
        self,
        variables: dict[str, Any],
        problems: Problems,
        ids: Ids,
        *,
        recorded: bool = False,
        in_use: Collection[str] = (),
        homes: dict[str, str] | None = None,
    ) -> None:
        self._variables, self._problems, self._recorded = variables, problems, recorded
        self._in_use, self._homes, self._ids = in_use, homes or {}, ids
        self._rows = self._selected = self.too_old = self.unreadable = 0
        self.lacking = Problems()
        """What a part of a file would be refused for as a whole. Another part may have what it lacks."""
        self.tables: list[FileOrigin] = []
        """The files and sheets that it has come to."""

    def read(self, sources: list[Source]) -> Iterator[Sample]:
        for source in sources:
            self._rows = self._selected = 0
            errors = self._problems.errors
            try:
                if source.inline:
                    yield from self.from_rows(source, FileOrigin(source.node.document.name), node_rows(source.inline))
                for path in files_of(source) if source.pattern else ():
                    yield from self._from_file(source, path)
            except SuiteError as error:
                if error.problems[-1].place is None:
                    raise
                self._problems.extend(error.problems)
            if self._selected or errors != self._problems.errors or source.since is not None or source.may_be_empty:
                continue
            last = next((table for table in reversed(self.tables) if table.header), None)
            problems = self._of_the_whole(source)
            if self._rows:
                problems.add("where-selects-nothing", source.node["where"].place, rows=self._rows)
            elif last and not any(map(self.headers(source).meaning, last.header)):
                problems.extend([unknown_headers(last)])
            else:
                problems.add("no-samples.file", source.node.place, file=source.pattern)

    def _of_the_whole(self, source: Source) -> Problems:
        return self.lacking if source.part else self._problems

    def headers(self, source: Source) -> Headers:
        return Headers.of(source, self._in_use)

    def take_over(self, tables: list[FileOrigin], too_old: int) -> None:
        """From workers, who have read the files in its place."""
        self.tables, self.too_old = tables, too_old

    def own_headers(self) -> dict[str, str]:
        """By field, where a table has another name for it. The first table wins."""
        own: dict[str, str] = {}
        for table in (table for table in self.tables if table.has_cells):
            for column, name in (table.used_by | table.read_as).items():
                if name not in (header_key(column), "template", "where"):
                    own.setdefault(name, column)
        return own

    def _from_file(self, source: Source, path: Path) -> Iterator[Sample]:
        held: list[Sample] = []
        used: list[tuple[FileOrigin, Source]] = []
        for origin, rows in open_tables(source, path, self.headers(source), self._problems):
            if len(self.tables) < _MOST_TABLES:
                self.tables.append(origin)
            if rows is None:
                continue
            if source.sheets is None:
                yield from self.from_rows(source, origin, rows)
            else:
                whole = list(rows)
                used.append((origin, own := fitted(source, origin.header)))
                held += self._samples(own, origin, iter(whole), endless=False)
        if used and not source.may_be_empty:
            self._problems.extend(absent_columns(source, used))
        for sample in told_apart_by_sheet(held):
            yield sample if (name := self._ids.assign(sample)) == sample.id else replace(sample, id=name)

    def from_rows(self, source: Source, origin: FileOrigin, rows: Rows, endless: bool = False) -> Iterator[Sample]:
        """Rows of an `endless` log are only a part of it, and their ids are not remembered."""
        for sample in self._samples(source, origin, rows, endless):
            name = (sample.id or f"{origin.name}:{sample.line}") if endless else self._ids.assign(sample)
            yield sample if name == sample.id else replace(sample, id=name)

    def _mapped(self, source: Source, origin: FileOrigin, rows: Rows, mapper: RowMapper) -> Iterator[Read]:
        for values, line, raw in rows:
            self._rows += 1
            if isinstance(values, Problem):
                sample = Sample("", {}, {}, self._variables, origin, line, raw)
                yield Read(sample, [values.at(sample.place())])
                continue
            sample, faults = mapper.sample(values, line, raw)
            is_wanted = source.where is None or mapper.selects(sample, values)
            found = self._located(faults, sample) if faults and (is_wanted or source.conversation) else []
            if source.inline:
                found += self._unknown_keys(sample)
            yield Read(sample, found, is_wanted, mapper.conversation(values) if source.conversation else "")

    def _samples(self, source: Source, origin: FileOrigin, rows: Rows, endless: bool) -> Iterator[Sample]:
        """Those that are wanted, with the ids that they were given, if any."""
        mapper = RowMapper(source, origin, self._variables, self._in_use, self._problems)
        tolerant = self._recorded and not source.inline
        readable = timed = 0
        mapped = self._mapped(source, origin, rows, mapper)
        if source.conversation:
            turns = list(mapped)
            if mapper.report_unseen(self._problems):
                return
            mapped = as_conversations(turns, source.conversation)
        for read in mapped:
            if not read.is_wanted:
                continue
            sample, found = read.sample, read.faults
            if source.since is not None:
                if (moment := sample.fields.get("timestamp")) is None:
                    found = found or [mistake("no-timestamp", sample.place())]
                elif (timed := timed + 1) and moment < source.since:
                    self.too_old += 1
                    continue
            if found:
                sample = replace(
                    sample,
                    id=sample.id or f"{origin.name}:{sample.line}",
                    fields={name: sample.fields[name] for name in _KEPT if name in sample.fields},
                    fault=" ".join(filter(None, (f"{found[0].place}:", found[0].message, found[0].fix))),
                )
                self.unreadable += 1
                if not tolerant:
                    self._problems.extend(found)
                elif len(origin.unreadable) < UNREADABLE_SHOWN:
                    origin.unreadable.append(found)
            else:
                readable += 1
            self._selected += 1
            yield sample
        self._problems.extend(origin.doubts)
        if endless or mapper.report_unseen(self._of_the_whole(source)):
            return
        if not (readable or timed):
            self._of_the_whole(source).extend(chain.from_iterable(origin.unreadable))
        elif not source.part:
            self._problems.extend(unreadable_warnings(origin.unreadable))

    @staticmethod
    def _located(faults: list[Fault], sample: Sample) -> list[Problem]:
        found = []
        for key, error in faults:
            in_list = key and error.item is not None and isinstance(sample.raw, Node)
            place = sample.raw[key][error.item].place if in_list else sample.place(key)
            problem = error.problem
            message = f"`{key}`: {problem.message}" if key else problem.message
            found.append(Problem(problem.code, message, place, problem.fix, subject=key))
        if any(isinstance(error, Ambiguous) for _, error in faults):
            raise SuiteError(*found)
        return found

    def _unknown_keys(self, sample: Sample) -> list[Problem]:
        return [
            (lacks_its_key(key) if key in ACTING_FIELDS else unknown_key(key, value, SCHEMAS, self._homes)).at(
                sample.place(key)
            )
            for key, value in sample.columns.items()
        ]


def unreadable_warnings(records: list[list[Problem]]) -> Iterator[Problem]:
    for problem in chain.from_iterable(records):
        message, subject = say("unreadable-record", why=problem.message), (problem.code, problem.subject)
        yield Problem(UNREADABLE_RECORD, message, problem.place, problem.fix, True, subject)


def unknown_headers(table: Origin) -> Problem:
    columns = first_few([name for name in table.header if name], 20)
    return mistake("unknown-headers", table.header_place, table=table.title, columns=columns)


def read_named_file(source: Source, problems: Problems) -> Iterator[Sample]:
    """The rows of a file that is no part of a suite, such as one of labels."""
    return SampleStream({}, problems, Ids(problems, may_repeat=True)).read([source])
