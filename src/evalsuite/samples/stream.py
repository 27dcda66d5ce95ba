"""All of a suite's samples, one at a time, each with a unique id."""

from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from evalsuite.documents.conform import unknown_key
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.problems import Ambiguous, Problem, Problems, SuiteError, mistake
from evalsuite.records.sample import ACTING_FIELDS, SIGNALS, Origin, Sample
from evalsuite.samples.fields import SCHEMAS, lacks_its_key
from evalsuite.samples.formats import files_of, node_rows, open_rows
from evalsuite.samples.mapping import Fault, RowMapper
from evalsuite.samples.source import FileOrigin, Rows, Source
from evalsuite.values.jsonio import digest

UNREADABLE_RECORD = "unreadable-record"
"""The code of a warning that is about what was recorded, and not about the suite."""
_MOST_LINES = 1 << 40  # a file and a line share one number, which keeps a million ids small
_IDENTIFYING = {"id", "input", "turns", "messages", "simulated_user"}
# What was readable in a faulty row still counts: dropping a slow failure would flatter the figures.
_KEPT = ("id", "input", "tags", "trial", *SIGNALS)


class Ids:
    """Gives each sample its id, and refuses one that is taken."""

    def __init__(self, problems: Problems, may_repeat: bool | None = None) -> None:
        """While `may_repeat` is None, repeats wait for `settle`."""
        self._problems, self._may_repeat = problems, may_repeat
        self._repeats: list[Problem] = []
        self._lines: dict[Any, int] = {}
        self._origins: list[Origin] = []
        self._file_start = 0
        self._copies: dict[Any, int] = {}

    def settle(self, may_repeat: bool) -> None:
        self._may_repeat, repeats, self._repeats = may_repeat, self._repeats, []
        self._problems.extend([] if may_repeat else repeats)

    def forget(self) -> None:
        """Frees their memory once the last sample is read."""
        self._lines, self._copies = {}, {}

    def assign(self, sample: Sample) -> str:
        fields = sample.fields
        name, trial = sample.id or _derived_id(sample.identifying_fields()), fields.get("trial")
        key = (name, trial) if trial else name
        if key in self._lines:
            if sample.id and not self._may_repeat:
                file, line = divmod(self._lines[key], _MOST_LINES)
                self._repeats.append(
                    mistake("repeated-id", sample.place("id"), name=name, first=self._origins[file].label(line))
                )
                if self._may_repeat is False:
                    self.settle(may_repeat=False)
            first, stem = key, name
            while key in self._lines:
                self._copies[first] = copy = self._copies.get(first, 1) + 1
                name = f"{stem}-{copy}"
                key = (name, trial) if trial else name
            if not fields.keys() & _IDENTIFYING:
                # Every row of a bare log lands here, and the counter alone keeps those ids apart.
                return name
        if not self._origins or self._origins[-1] is not sample.origin:
            self._file_start = len(self._origins) * _MOST_LINES
            self._origins.append(sample.origin)
        self._lines[key] = self._file_start + sample.line
        return name


def _derived_id(fields: dict[str, Any]) -> str:
    if "input" in fields:
        return digest(fields["input"])
    if "turns" in fields:
        return digest([turn.get("input") for turn in fields["turns"]])
    if "simulated_user" in fields:
        return digest(fields["simulated_user"]["goal"])
    for message in fields.get("messages", ()):
        if isinstance(message, dict) and (message.get("role") or message.get("type")) in ("user", "human"):
            return digest(message.get("content") or message)
    return "row"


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

    def read(self, sources: list[Source]) -> Iterator[Sample]:
        for source in sources:
            self._rows = self._selected = 0
            errors = self._problems.errors
            try:
                if source.inline:
                    yield from self.from_rows(source, FileOrigin(source.node.document.name), node_rows(source.inline))
                for path in files_of(source) if source.pattern else ():
                    yield from self.from_rows(source, *open_rows(source, path, self._problems))
            except SuiteError as error:
                if error.problems[-1].place is None:
                    raise
                self._problems.extend(error.problems)
            if self._selected or errors != self._problems.errors or source.since is not None or source.may_be_empty:
                continue
            if self._rows:
                self._problems.add("where-selects-nothing", source.node["where"].place, rows=self._rows)
            else:
                self._problems.add("no-samples.file", source.node.place, file=source.pattern)

    def from_rows(self, source: Source, origin: FileOrigin, rows: Rows, endless: bool = False) -> Iterator[Sample]:
        """Rows of an `endless` log are only a part of it, and their ids are not remembered."""
        mapper = RowMapper(source, origin, self._variables, self._in_use, self._problems)
        tolerant = self._recorded and not source.inline
        unreadable: list[Problem] = []
        readable = timed = 0
        for values, line, raw in rows:
            self._rows += 1
            if isinstance(values, Problem):
                sample = Sample("", {}, {}, self._variables, origin, line, raw)
                found = [values.at(sample.place())]
            else:
                sample, faults = mapper.sample(values, line, raw)
                if source.where is not None and not mapper.selects(sample, values):
                    continue
                found = self._located(faults, sample) if faults else []
                if source.inline:
                    found += self._unknown_keys(sample)
                if source.since is not None:
                    if (moment := sample.fields.get("timestamp")) is None:
                        found = found or [mistake("no-timestamp", sample.place())]
                    elif (timed := timed + 1) and moment < source.since:
                        self.too_old += 1
                        continue
            if found:
                sample = replace(
                    sample,
                    id=sample.id or f"{origin.name}:{line}",
                    fields={name: sample.fields[name] for name in _KEPT if name in sample.fields},
                    fault=" ".join(filter(None, (f"{found[0].place}:", found[0].message, found[0].fix))),
                )
                self.unreadable += 1
                if not tolerant:
                    self._problems.extend(found)
                elif len(unreadable) < 5:
                    unreadable += found
            else:
                readable += 1
            self._selected += 1
            name = (sample.id or f"{origin.name}:{line}") if endless else self._ids.assign(sample)
            yield sample if name == sample.id else replace(sample, id=name)
        self._problems.extend(origin.doubts)
        if endless or mapper.report_unseen():
            return
        if unreadable and not (readable or timed):
            self._problems.extend(unreadable)
        for problem in unreadable if readable or timed else ():
            message = say("unreadable-record", why=problem.message)
            subject = problem.code, problem.subject
            self._problems.extend([Problem(UNREADABLE_RECORD, message, problem.place, problem.fix, True, subject)])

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


def read_named_file(source: Source, problems: Problems) -> Iterator[Sample]:
    """The rows of a file that is no part of a suite, such as one of labels."""
    return SampleStream({}, problems, Ids(problems, may_repeat=True)).read([source])
