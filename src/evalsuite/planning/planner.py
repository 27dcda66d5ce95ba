"""Pairs each sample with its checks."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Literal

from msgspec.structs import replace

from evalsuite.config.keys import HOMES
from evalsuite.config.suite import Check, Job, Step, Suite, TargetTemplate
from evalsuite.planning.sample_checks import OWN_CHECKS, SampleChecks, has_own_checks
from evalsuite.planning.sample_problems import SampleProblems
from evalsuite.planning.steps import in_share, prepare, shared_step
from evalsuite.planning.vocabulary import TARGET_NAMES, Vocabulary
from evalsuite.problems import BadValue
from evalsuite.records.acting import World
from evalsuite.records.sample import Sample
from evalsuite.samples.ids import Ids
from evalsuite.samples.stream import SampleStream
from evalsuite.values.batches import read_ahead
from evalsuite.values.kinds import read_rate
from evalsuite.values.quoting import is_blank

OnUnusable = Literal["refuse", "skip", "error"]
"""What becomes of a check that a sample cannot serve."""
_MOST_PEEKED = 100_000  # they are held, and a whole log may be unreadable


class Planner:
    """One pass over the samples. `jobs` raises SuiteError at its end if the suite or any sample has a problem."""

    def __init__(
        self,
        suite: Suite,
        recorded: bool,
        target_templates: list[TargetTemplate] | None = None,
        on_unusable: OnUnusable = "refuse",
        signals_only: bool | None = None,
        world: World | None = None,
        ids: Ids | None = None,
    ) -> None:
        """`signals_only` is for a caller who has no first sample to tell that by."""
        self._known_signals_only, self._world = signals_only, world
        self._suite, self._problems, self._recorded, self._on_unusable = suite, suite.problems, recorded, on_unusable
        self._vocabulary = Vocabulary(suite.variables, suite.variable_places)
        self._sample_checks = SampleChecks(suite, recorded, self._vocabulary)
        self._sample_problems = SampleProblems(
            suite, self._sample_checks, recorded, target_templates, on_unusable == "refuse"
        )
        for template, place, own_names in target_templates or ():
            self._vocabulary.note(template, place, TARGET_NAMES | own_names)
        if column := suite.scorer.pass_score_in:
            self._vocabulary.in_use.add(column)
            self._vocabulary.unseen[(column,)] = suite.root["scorer"]["pass_score_in"].place
        self.check_roles = self._sample_checks.roles
        self.tags: set[str] = set()
        self._repeats: Counter[str] = Counter()

        self._checks = self._sample_checks.shared
        shared = [shared_step(check) for check in self._checks]
        self._shared_steps = [step or Step(check, None) for check, step in zip(self._checks, shared, strict=True)]
        self._varying = [index for index, step in enumerate(shared) if step is None]
        self._shared_needs = {step.check.from_field for step in shared if step and step.check.from_field}

        self._ids = ids or Ids(self._problems)
        self.stream = SampleStream(
            suite.variables, self._problems, self._ids, recorded=recorded, in_use=self._vocabulary.in_use, homes=HOMES
        )
        self._samples = self.stream.read(suite.sources)
        self._peeked: list[Sample] = []
        self._last: Sample | None = None

    @cached_property
    def signals_only(self) -> bool:
        """Whether there are SLOs on signals, and no checks in the suite or in its first readable sample."""
        suite = self._suite
        if self._known_signals_only is not None:
            return self._known_signals_only
        if suite.checks or suite.metrics or not suite.slos or suite.gates_on_checks:
            return False
        for sample in islice(self._samples, _MOST_PEEKED):
            self._peeked.append(sample)
            if not sample.fault:
                return not has_own_checks(sample)
        return True

    @cached_property
    def is_log(self) -> bool:
        """A plain log's records are only counted: they have no checks, and their ids may repeat."""
        return self._recorded and self.signals_only

    @property
    def has_numbered_trials(self) -> bool:
        return bool(self._repeats)

    @property
    def repeats(self) -> int:
        return max(self._repeats.values(), default=1) if self._recorded else self._suite.repeats

    def jobs(self) -> Iterator[Job]:
        yield from self.each_job()
        self.validate_as_a_whole()

    def each_job(self) -> Iterator[Job]:
        # Asked first whatever the target: once reading has begun, a peek would take a sample from the middle.
        self._ids.settle(may_repeat=self.signals_only and self._recorded)
        last = None
        for last in read_ahead(chain(self._peeked, self._samples)):
            if job := self.job(last):
                yield job
        self._last = last
        self._ids.forget()

    def validate_as_a_whole(self) -> None:
        """For what no sample turned out to have."""
        if (last := self._last) is None:
            self._sample_problems.report_no_samples()
        else:
            if not (self.stream.unreadable and self._problems.errors):
                self._vocabulary.report_unseen(last, self._problems)
            self._sample_problems.validate_all_samples(last, self.tags, self._repeats, bool(self.stream.too_old))
        self._problems.raise_if_any()

    def job(self, sample: Sample) -> Job | None:
        """None when there is nothing to run: the suite has a problem, or this row repeats an earlier input."""
        fields, sample = sample.fields, replace(sample, world=self._world) if self._world else sample
        if "tags" in fields:
            self.tags.update(fields["tags"])
        if "trial" in fields:
            self._repeats[sample.id] += 1
            if not self._recorded and self._repeats[sample.id] > 1:
                return None
        if sample.fault:
            job = Job(sample, [Step(c, c.options if in_share(c, sample) else None) for c in self._checks])
        elif self.is_log and OWN_CHECKS.isdisjoint(fields):
            job = Job(sample, [])
        else:
            job = self._checked(sample)
        return None if self._problems.errors else job

    def _checked(self, sample: Sample) -> Job:
        fields, vocabulary, errors = sample.fields, self._vocabulary, self._problems.errors
        job = Job(sample, self._shared_steps, None, vocabulary.fingerprint(sample))
        if not (OWN_CHECKS.isdisjoint(fields) and fields.keys() >= self._shared_needs):
            turns = self._sample_checks.turns(sample) if fields.get("turns") else []
            placed = self._sample_checks.placed(sample, turns)
            job.steps = [self._step(check, sample if at is None else turns[at], at) for check, at in placed]
            job.turns = turns or None
        elif self._varying:
            job.steps = job.steps[:]
            for index in self._varying:
                job.steps[index] = self._step(self._checks[index], sample)
        if column := self._suite.scorer.pass_score_in:
            job.pass_score = self._pass_score(sample, column)
        if vocabulary.unseen:
            vocabulary.cross_off([sample, *(job.turns or ())])
        if sample.variables:
            vocabulary.warn_of_hidden_variables(sample, self._problems)
        if "ground_truth" in fields:
            vocabulary.warn_of_misspelt_truth(sample, self._problems)
        if not self._sample_problems.can_always_fail and errors == self._problems.errors:
            self._sample_problems.validate_checks(job, self.signals_only)
        self._sample_problems.validate_fields(job)
        return job

    def _pass_score(self, sample: Sample, column: str) -> float | None:
        try:
            return None if is_blank(written := sample.get(column)) else read_rate(written)
        except BadValue as error:
            self._problems.add_bad_value(error, sample.place(column))
            return None

    def _step(self, check: Check, sample: Sample, turn: int | None = None) -> Step:
        try:
            return prepare(check, sample, turn)
        except BadValue as error:
            self._sample_problems.report_unusable(check, sample, error)
            return Step(check, None if self._on_unusable == "skip" else check.options, turn, fault=str(error))
