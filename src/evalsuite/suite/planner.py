"""Pairs each sample with its checks, and finds the mistakes that only the samples can show."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from evalsuite.core import paths
from evalsuite.core.jsonio import digest, structure_or_text
from evalsuite.core.paths import MISSING
from evalsuite.core.problems import BadValue, Place, SuiteError, suggest
from evalsuite.core.sample import ANSWER_FIELDS, COLUMN_CHECKS, EXPECTATIONS, FIELDS, Sample
from evalsuite.core.templates import Chain, Template
from evalsuite.core.trial import ANSWER_NAMES
from evalsuite.documents.conform import unknown_key
from evalsuite.documents.node import Document, Node
from evalsuite.documents.yaml_reader import parse_yaml
from evalsuite.samples.fields import RECORDED_TURN_FIELDS, SCHEMAS, TURN_FIELDS
from evalsuite.samples.mapping import RowMapper
from evalsuite.samples.source import FileOrigin, Source
from evalsuite.samples.stream import Ids, SampleStream, no_samples
from evalsuite.suite import slos
from evalsuite.suite.check_reader import read_check
from evalsuite.suite.keys import HOMES
from evalsuite.suite.model import Check, Job, Step, Suite
from evalsuite.suite.steps import Lacking, is_fixed, prepare

_OWN_CHECKS = frozenset((*COLUMN_CHECKS, "checks", "turns"))
_DEFINING = ("input", "turns", *EXPECTATIONS, "ground_truth", "vars", "checks")
_SAME_FAULT_SHOWN = 5


class Planner:
    """One pass over the samples. `jobs` raises SuiteError at its end if the suite or any sample has a problem."""

    def __init__(
        self, suite: Suite, recorded: bool, target_templates: list[tuple[Template, Place]] | None = None
    ) -> None:
        self._suite, self._problems, self._recorded = suite, suite.problems, recorded
        self.on_unusable: Literal["refuse", "skip", "error"] = "refuse"
        """What becomes of a check that a sample cannot serve."""
        self._sound = not suite.problems.errors
        self._target_templates = target_templates or []
        self.check_names: dict[str, None] = {}
        self.tags: set[str] = set()
        self._checks = self._named(suite.checks, [])
        self._fixed = [Step(check, check.options) if is_fixed(check) else None for check in self._checks]
        self._gates_on_checks = any(slo.on_check_results for slo in suite.slos)
        self.signals_only = not suite.checks and bool(suite.slos) and not self._gates_on_checks
        self._reads_answer = any(check.entry.reads_answer and not check.examines for check in self._checks)
        self._read_checks: dict[str, Check | None] = {}
        self._unseen: dict[Chain, Place] = {}
        self._expectation_names: list[str] = []
        self._in_use: set[str] = set()
        self._faults: Counter[Any] = Counter()
        self._repeats: Counter[str] = Counter()
        self._answered = False
        self._last: Sample | None = None
        for check in self._checks:
            self._note_names(check)
        for template, place in self._target_templates:
            self._note(template, place)
        ids = Ids(self._problems, may_repeat=self.signals_only)
        self.stream = SampleStream(
            suite.variables, self._problems, recorded=recorded, in_use=self._in_use, homes=HOMES, ids=ids
        )

    def jobs(self) -> Iterator[Job]:
        for sample in self.stream.read(self._suite.sources):
            if job := self.job(sample):
                yield job
        self._finish()

    @property
    def repeats(self) -> int:
        return max(self._repeats.values(), default=1) if self._recorded else self._suite.repeats

    def job(self, sample: Sample) -> Job | None:
        """None when there is nothing to run: the suite has a problem, or this row repeats an earlier input."""
        fields, self._last = sample._fields, sample
        if "tags" in fields:
            self.tags.update(fields["tags"])
        if "trial" in fields:
            self._repeats[sample.id] += 1
            if not self._recorded and self._repeats[sample.id] > 1:
                return None
        if sample._fault:
            return None if self._problems.errors else Job(sample, [Step(c, c.options) for c in self._checks])
        before = self._problems.errors
        job = Job(sample, [])
        if _OWN_CHECKS.isdisjoint(fields):
            job.steps = [
                step or self._step(check, sample) for step, check in zip(self._fixed, self._checks, strict=True)
            ]
        else:
            self._plan_own(job)
        if self._unseen:
            self._cross_off([sample, *(job.turns or ())])
        if not self.signals_only:
            if before == self._problems.errors and self._sound:
                self._vet_steps(job)
            defining = [fields.get(name) for name in _DEFINING]
            job.fingerprint = digest([defining, *[_or_none(sample.lookup(n)) for n in self._expectation_names]], 4)
        self._vet_answer(job) if self._recorded else self._vet_input(job)
        return None if self._problems.errors else job

    def _named(self, checks: list[Check], earlier: list[Check]) -> list[Check]:
        """The checks with their final names, and with the scorer's weights."""
        scorer, taken = self._suite.scorer, {check.name for check in earlier}
        reserved = {check.name for check in checks if check.named}
        final = []
        for check in checks:
            name, copy = check.name, 1
            if check.named and name in taken:
                self._problems.add(f"Two checks are called `{name}`.", check.node.place, "Give each its own name.")
            while name in taken or (name in reserved and not check.named):
                name = f"{check.name}_{(copy := copy + 1)}"
            taken.add(name)
            self.check_names[name] = None
            if name != check.name or name in scorer.mentions:
                weight, required = scorer.weights.get(name, check.weight), check.required or name in scorer.required
                check = replace(check, name=name, weight=weight, required=required)
            final.append(check)
        return final

    def _own_checks(self, sample: Sample, inherited: list[Check]) -> list[Check]:
        checks = []
        if written := sample._fields.get("checks"):
            for node in self._node(sample, "checks", written).items():
                # Many samples carry the same check. A bounded memo spares validating it each time.
                key = repr(node.value)
                check = self._read_checks.get(key) or self._read_check(node)
                if check and len(self._read_checks) < 1000:
                    self._read_checks[key] = check
                checks += [replace(check, node=node)] if check else []
        covered = {check.from_field for check in (*inherited, *checks)}
        for column in COLUMN_CHECKS:
            if sample._fields.get(column) and column not in covered:
                if column not in self._read_checks:
                    self._read_checks[column] = self._read_check(Node.at(column, sample.place(column), Path()))
                checks += filter(None, [self._read_checks[column]])
        return checks

    def _read_check(self, node: Node) -> Check | None:
        if check := read_check(node, self._suite):
            self._note_names(check, defining=False)
        else:
            self._sound = False
        return check

    def _node(self, sample: Sample, key: str, value: Any) -> Node:
        if isinstance(sample._raw, Node) and sample._raw[key].value is not None:
            return sample._raw[key]
        place, folder = sample.place(key), self._suite.path.parent
        if isinstance(value := structure_or_text(value), str):
            try:
                return parse_yaml(value, Document(place.file, folder, fixed_place=place), self._problems)
            except SuiteError:
                value = None
        return Node.at(value, place, folder)

    def _plan_own(self, job: Job) -> None:
        sample = job.sample
        turns = job.turns = self._turns(sample) if sample._fields.get("turns") else None
        placed: list[tuple[Check, int | None]] = []
        for check in [*self._checks, *self._own_checks(sample, self._checks)]:
            # A check that reads an expectation goes to each turn that has it.
            holders = [i for i, turn in enumerate(turns or ()) if check.from_field in turn._fields]
            if not holders or check.from_field in sample._fields:
                placed.append((check, None))
            placed += [
                (replace(check, named=check.named and i == holders[0] and check.from_field not in sample._fields), i)
                for i in holders
            ]
        shared = [check for check, _ in placed]
        for index, turn in enumerate(turns or ()):
            placed += [(check, index) for check in self._own_checks(turn, shared)]
        named = self._named([check for check, _ in placed], [])
        for check, (_, at) in zip(named, placed, strict=True):
            job.steps.append(self._step(check, sample if at is None or not turns else turns[at], at))

    def _turns(self, sample: Sample) -> list[Sample]:
        allowed = {name: SCHEMAS[name] for name in (*TURN_FIELDS, *(RECORDED_TURN_FIELDS if self._recorded else ()))}
        node = self._node(sample, "turns", sample._fields["turns"])
        origin = FileOrigin(sample._origin.name)
        mapper = RowMapper(Source(node, inline=[node]), origin, sample._vars, set(), self._problems)
        turns = []
        for index, values in enumerate(sample._fields["turns"]):
            for key in values.keys() - allowed.keys():
                message, fix = unknown_key(key, values[key], allowed, HOMES)
                self._problems.add(message, node[index][key].place, fix)
            turn, faults = mapper.sample(values, sample._line, node[index])
            for column, error in faults:
                self._problems.add(error.message, turn.place(column), error.fix)
            if "input" not in turn._fields:
                self._problems.add(f"Turn {index + 1} of `{sample.id}` has no `input`.", turn.place(), "Add one.")
            inherited = {k: v for k, v in sample._fields.items() if k in ("tags", "context", "ground_truth")}
            turn.id, turn._columns, turn._fields = sample.id, sample._columns, inherited | turn._fields
            turns.append(turn)
        return turns

    def _step(self, check: Check, sample: Sample, turn: int | None = None) -> Step:
        try:
            return prepare(check, sample, turn)
        except BadValue as error:
            if self.on_unusable != "refuse":
                return Step(check, check.options if self.on_unusable == "error" else None, turn, fault=str(error))
            because = f": {error.message}." if isinstance(error, Lacking) else f". {error.message}"
            message = (
                f"The check `{check.name}` ({check.node.place}) cannot be used on the sample `{sample.id}`{because}"
            )
            self._report((check.name, error.message), message, sample.place(getattr(error, "name", None)), error.fix)
            return Step(check, check.options, turn)

    def _report(self, cause: Any, message: str, place: Place, fix: str) -> None:
        """One wrong name can fail every row, and five examples say as much as a thousand."""
        if self.on_unusable != "refuse":
            return
        self._faults[cause] += 1
        if self._faults[cause] <= _SAME_FAULT_SHOWN:
            more = " Later samples with the same problem are not listed." * (self._faults[cause] == _SAME_FAULT_SHOWN)
            self._problems.add(message, place, fix + more)

    def _vet_steps(self, job: Job) -> None:
        for step in job.steps:
            if step.check.weight or step.check.required or self._gates_on_checks:
                return
        sample = job.sample
        if job.steps:
            message, fix = f"Every check of `{sample.id}` has weight 0, so it cannot fail.", "Give one a weight."
        else:
            message = f"The sample `{sample.id}` has no checks, so it cannot fail."
            usual = "contains_expected" if "expected" in sample._fields else "non_empty"
            fix = f"Give it a `must_mention`, or add `checks: [{usual}]` to it or to the suite."
        self._report("unchecked", message, sample.place(), fix)

    def _vet_answer(self, job: Job) -> None:
        sample = job.sample
        if self._answered and not isinstance(sample._raw, Node):
            return
        if any(name in s._fields for s in (sample, *(job.turns or ())) for name in ANSWER_FIELDS):
            self._answered = True
        elif isinstance(sample._raw, Node) and any(
            s.check.entry.reads_answer and not s.check.examines for s in job.steps
        ):
            message = f"The target is `recorded`, but the sample `{sample.id}` has no answer."
            self._report(
                "unanswered", message, sample.place(), "Give it an `output`, or name an agent as the `target`."
            )
        self._reads_answer |= any(step.check.entry.reads_answer and not step.check.examines for step in job.steps)

    def _vet_input(self, job: Job) -> None:
        sample = job.sample
        if job.turns and "input" in sample._fields:
            self._report(
                "both", f"`{sample.id}` has both `input` and `turns`.", sample.place(), "Make it the first turn."
            )
        templates = self._target_templates
        if (
            not job.turns
            and "input" not in sample._fields
            and (not templates or any("input" in t.names for t, _ in templates))
        ):
            fix = "Give it one. If a column holds the inputs, name it: `fields: {input: COLUMN}` beside `file`."
            self._report("no input", f"The sample `{sample.id}` has no `input`.", sample.place("input"), fix)
            return
        for template, place in templates:
            for part in job.turns or [sample]:
                if name := template.first_lacking(part.lookup, TARGET_NAMES):
                    message = f"The target ({place}) uses `{name}`, which the sample `{sample.id}` does not have."
                    self._report(name, message, part.place(), suggest(name, part, "Fill it in."))

    def _note_names(self, check: Check, defining: bool = True) -> None:
        for template in check.templates():
            self._note(template, check.node.place)
        if isinstance(check.when, Template):
            self._note(check.when, check.node.place, whole_chains=True)
        if check.judge and check.judge.fallback:
            self._note_names(check.judge.fallback, defining)
        # A formula over columns alone reads a recorded result, which is no expectation.
        expecting = [*check.per_sample.values(), *(t for t in check.per_trial.values() if t.names & ANSWER_NAMES)]
        names = (
            {name for template in expecting for name in template.names}
            - ANSWER_NAMES
            - {*FIELDS, *self._suite.variables}
        )
        if defining:
            self._expectation_names = sorted({*self._expectation_names, *names})

    def _note(self, template: Template, place: Place, whole_chains: bool = False) -> None:
        self._in_use.update(template.names)
        for chain in template.chains:
            chain = chain if whole_chains else chain[:1]
            if chain[0] not in ANSWER_NAMES | TARGET_NAMES and not (len(chain) == 1 and chain[0] in FIELDS):
                self._unseen.setdefault(chain, place)

    def _cross_off(self, samples: list[Sample]) -> None:
        for chain in list(self._unseen):
            if any(paths.follow(sample.lookup(chain[0]), chain[1:]) is not MISSING for sample in samples):
                del self._unseen[chain]

    def _finish(self) -> None:
        suite, problems, place = self._suite, self._problems, self._suite.root["samples"].place
        if self._last is None:
            has_since = any(source.since is not None for source in suite.sources)
            if not (self.stream.too_old or (has_since and not self.stream.rows_read)) and not problems.errors:
                problems.extend([no_samples(place, self.stream.rows_read)])
            problems.raise_if_any()
            return
        for chain, asked_at in self._unseen.items() if not self.stream.unreadable or not problems.errors else ():
            name = ".".join(chain)
            fix = suggest(name, [*self._last, *ANSWER_NAMES], "A template can use columns, `vars` and the answer.")
            problems.add(f"No sample has `{name}`.", asked_at, fix)
        if self._recorded and not problems.errors:
            if self._reads_answer and not self._answered:
                fix = (
                    f"Name their column with `fields: {{output: COLUMN}}`. There are: {', '.join(self._last._columns)}."
                )
                problems.add("The target is `recorded`, but no sample has an `output`.", place, fix)
            if suite.repeats > 1 and not self._repeats:
                fix = "Remove `repeats`. Recorded repeats are rows with one `id` and different `trial` numbers."
                problems.add("A recorded answer cannot be tried again.", suite.root["repeats"].place, fix)
        if self._sound:
            for name, asked_at in suite.scorer.mentions.items():
                if name not in self.check_names:
                    problems.add(f"There is no check called `{name}`.", asked_at, suggest(name, self.check_names))
            # A tag may be absent from a recent stretch of a log without being a typo.
            tags = self.tags | {slo.metric[5:].rpartition(".")[0] for slo in suite.slos if self.stream.too_old}
            slos.vet_names(suite.slos, self.check_names, tags, self.repeats, problems)
        problems.raise_if_any()


TARGET_NAMES = frozenset(("history", "conversation_id", "llm_base_url", "trial"))
"""Names that a target's templates see beside the sample's."""


def _or_none(value: Any) -> Any:
    return None if value is MISSING else value
