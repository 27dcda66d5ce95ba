"""Which checks a sample gets: the suite's, its own, its columns' and its turns', each with its final name."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from evalsuite.config.check_reader import read_check
from evalsuite.config.keys import HOMES
from evalsuite.config.suite import Check, Suite
from evalsuite.documents.conform import unknown_key
from evalsuite.documents.node import Document, Node
from evalsuite.documents.yaml_reader import parse_yaml
from evalsuite.planning.vocabulary import Vocabulary
from evalsuite.problems import SuiteError
from evalsuite.records.sample import ACTING_FIELDS, SELF_CHECKING, Sample
from evalsuite.records.slo import Role
from evalsuite.samples.fields import RECORDED_TURN_FIELDS, SCHEMAS, TURN_FIELDS
from evalsuite.samples.mapping import RowMapper
from evalsuite.samples.source import FileOrigin, Source
from evalsuite.text.structures import structure_or_text

OWN_CHECKS = frozenset((*SELF_CHECKING, "checks", "turns"))
"""A sample with none of these fields has just the suite's checks."""
_NOT_A_TURNS = ("id", "tags", *ACTING_FIELDS)
"""A row of a conversation may have these, but they are about the whole of it."""


def has_own_checks(sample: Sample) -> bool:
    parts = (sample.fields, *sample.fields.get("turns", ()))
    return any(part.get(name) for part in parts for name in OWN_CHECKS - {"turns"})


def _recurs(check: Check, turn: int | None, owners: dict[str, tuple[Check, int | None]]) -> bool:
    """Whether this is a turn's copy of a check that an earlier turn, or the whole sample, has under the same name."""
    if turn is None or check.name not in owners:
        return False
    first, first_turn = owners[check.name]
    return first.node is check.node if first_turn is None else first_turn != turn


def _reads_state(check: Check) -> bool:
    templates = [*check.templates, *([] if isinstance(check.when, bool) else [check.when])]
    return check.entry.reads_state or any("state" in template.names for template in templates)


class SampleChecks:
    def __init__(self, suite: Suite, recorded: bool, vocabulary: Vocabulary) -> None:
        self._suite, self._problems, self._recorded, self._vocabulary = suite, suite.problems, recorded, vocabulary
        self._read_checks: dict[str, Check | None] = {}
        self.roles: dict[str, Role] = {}
        """Each check that some sample has had so far, by its final name."""
        self.taking_marks: set[str] = set()
        """The names that a mark may give, where a blank one means `review`."""
        self.all_readable = not suite.problems.errors
        """Once a check has been refused, what follows from its absence is not worth reporting."""
        self.shared = self._named([(check, None) for check in suite.checks])
        for check in self.shared:
            vocabulary.note_check(check, for_all_samples=True)

    def placed(self, sample: Sample, turns: list[Sample]) -> list[tuple[Check, int | None]]:
        """Each check, with the turn that it looks at."""
        placed: list[tuple[Check, int | None]] = []
        for check in [*self.shared, *self._own_checks(sample, self.shared)]:
            # A check that reads an expectation goes to each turn that has it.
            spots: list[int | None] = [i for i, turn in enumerate(turns) if check.from_field in turn.fields]
            if not spots or check.from_field in sample.fields:
                spots.insert(0, None)
            placed += [(check if at == spots[0] else replace(check, named=False), at) for at in spots]
        inherited = [check for check, _ in placed]
        for index, turn in enumerate(turns):
            placed += [(check, index) for check in self._own_checks(turn, inherited)]
        for check, at in placed if self._suite.world else ():
            if at is not None and _reads_state(check):
                self._problems.add("state-in-turn", check.node.place, name=check.name)
        return list(zip(self._named(placed), [at for _, at in placed], strict=True))

    def _named(self, placed: list[tuple[Check, int | None]]) -> list[Check]:
        """The checks with their final names, and with the scorer's weights."""
        reserved = {check.name for check, _ in placed if check.named}
        owners: dict[str, tuple[Check, int | None]] = {}
        final = []
        for check, turn in placed:
            if not check.is_never:  # rules of one kind share their name, and give one result
                name, turn_of = check.name, check.name if _recurs(check, turn, owners) else None
                if check.named and name in owners and not turn_of:
                    self._problems.add("repeated-check-name", check.node.place, name=name)
                copy = 1
                while name in owners or (name in reserved and not (check.named and name == check.name)):
                    name = f"{check.name}_{(copy := copy + 1)}"
                owners[name] = check, turn
                check = self._as_scored(check, name, turn_of)
            self._note_role(check)
            final.append(check)
        return final

    def _as_scored(self, check: Check, name: str, turn_of: str | None) -> Check:
        scorer = self._suite.scorer
        if name == check.name and name not in scorer.mentions:
            return check
        required = check.required or name in scorer.required or turn_of in scorer.required
        return replace(
            check, name=name, weight=scorer.weights.get(name, check.weight), required=required, turn_of=turn_of
        )

    def _note_role(self, check: Check) -> None:
        if check.takes_marks:
            self.taking_marks.update([check.name, *[""] * check.entry.is_for_people])
        known = self.roles.get(check.name)
        if known is None:
            self.roles[check.name] = check.role
        elif (check.weight and not known.weighted) or (check.required and not known.required):
            self.roles[check.name] = known.joined_with(check.role)

    def _own_checks(self, sample: Sample, inherited: list[Check]) -> list[Check]:
        checks = []
        if written := sample.fields.get("checks"):
            for node in self._node(sample, "checks", written).items():
                # Many samples carry the same check. A bounded memo spares validating it each time.
                key = repr(node.value)
                check = self._read_checks.get(key) or self._read_check(node)
                if check and len(self._read_checks) < 1000:
                    self._read_checks[key] = check
                checks += [replace(check, node=node)] if check else []
        covered = {check.from_field for check in (*inherited, *checks)}
        for column in SELF_CHECKING:
            if sample.fields.get(column) and column not in covered:
                if column not in self._read_checks:
                    self._read_checks[column] = self._read_check(Node.at(column, sample.place(column), Path()))
                checks += filter(None, [self._read_checks[column]])
        return checks

    def _read_check(self, node: Node) -> Check | None:
        if check := read_check(node, self._suite, of_a_sample=True):
            self._vocabulary.note_check(check, for_all_samples=False)
        else:
            self.all_readable = False
        return check

    def _node(self, sample: Sample, key: str, value: Any) -> Node:
        if isinstance(sample.raw, Node) and sample.raw[key].value is not None:
            return sample.raw[key]
        place, folder = sample.place(key), self._suite.path.parent
        if isinstance(value := structure_or_text(value), str):
            try:
                return parse_yaml(value, Document(place.file, folder, fixed_place=place), self._problems)
            except SuiteError:
                value = None
        return Node.at(value, place, folder)

    def turns(self, sample: Sample) -> list[Sample]:
        inherited = {k: v for k, v in sample.fields.items() if k in ("tags", "context", "ground_truth")}
        turns = sample.rows or self._written_turns(sample)
        for number, turn in enumerate(turns, 1):
            if "input" not in turn.fields:
                self._problems.add("no-input.turn", turn.place("input"), number=number, id=sample.id)
        return [
            structs.replace(
                turn, id=sample.id, fields=inherited | {k: v for k, v in turn.fields.items() if k not in _NOT_A_TURNS}
            )
            for turn in turns
        ]

    def _written_turns(self, sample: Sample) -> list[Sample]:
        allowed = {name: SCHEMAS[name] for name in (*TURN_FIELDS, *(RECORDED_TURN_FIELDS if self._recorded else ()))}
        node = self._node(sample, "turns", sample.fields["turns"])
        origin = FileOrigin(sample.origin.name, separator=sample.origin.separator)
        mapper = RowMapper(Source(node, inline=[node]), origin, sample.variables, set(), self._problems)
        turns = []
        for index, values in enumerate(sample.fields["turns"]):
            for key in values.keys() - allowed.keys():
                self._problems.extend([unknown_key(key, values[key], allowed, HOMES).at(node[index][key].place)])
            turn, faults = mapper.sample(values, sample.line, node[index])
            for column, error in faults:
                self._problems.add_bad_value(error, turn.place(column))
            turns.append(structs.replace(turn, columns=sample.columns))
        return turns
