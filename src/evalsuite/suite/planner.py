"""Pairs each sample with its checks, and finds the mistakes that only the samples can show."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

from evalsuite.core.batches import read_ahead
from evalsuite.core.problems import BadValue, Place, Problems, SuiteError, suggest
from evalsuite.core.sample import ANSWER_FIELDS, Sample
from evalsuite.core.templates import Template
from evalsuite.documents.node import Node
from evalsuite.samples.stream import Ids, SampleStream
from evalsuite.suite import slos
from evalsuite.suite.keys import HOMES
from evalsuite.suite.model import Check, Job, Step, Suite
from evalsuite.suite.sample_checks import OWN_CHECKS, SampleChecks
from evalsuite.suite.steps import Lacking, fixed_step, in_share, prepare
from evalsuite.suite.vocabulary import TARGET_NAMES, Vocabulary

_SAME_FAULT_SHOWN = 5
_READERS_OF = {"expected": "contains_expected", "expected_tool_calls": "tool_call_args_match"}
_REFERENCES = frozenset(_READERS_OF)


def _how_to_map(name: str, sample: Sample) -> str:
    if not sample.columns:
        return "Fill it in."
    return (
        f"Call its column `{name}`, or write `samples: [{{file: FILE, fields: {{{name}: COLUMN}}}}]`. "
        f"These columns are not read as ours: {', '.join(list(sample.columns)[:20])}."
    )


def _reads(check: Check, name: str) -> bool:
    sees_everything = check.judge is not None or not check.entry.function.__module__.startswith("evalsuite.")
    return sees_everything or check.from_field == name or any(name in template.names for template in check.templates)


class Planner:
    """One pass over the samples. `jobs` raises SuiteError at its end if the suite or any sample has a problem."""

    def __init__(
        self, suite: Suite, recorded: bool, target_templates: list[tuple[Template, Place]] | None = None
    ) -> None:
        self._suite, self._problems, self._recorded = suite, suite.problems, recorded
        self.on_unusable: Literal["refuse", "skip", "error"] = "refuse"
        """What becomes of a check that a sample cannot serve."""
        self._target_templates, self._asks_agent = target_templates or [], target_templates is not None
        self._vocabulary = Vocabulary(suite.variables)
        self._sample_checks = SampleChecks(suite, recorded, self._vocabulary)
        self.check_names = self._sample_checks.names
        self.tags: set[str] = set()
        self._checks = self._sample_checks.shared
        self._fixed = [fixed_step(check) or Step(check, None) for check in self._checks]
        self._varying = [(index, check) for index, check in enumerate(self._checks) if not fixed_step(check)]
        self._can_fail = any(check.weight or check.required for check in self._checks)
        self._gates_on_checks = any(slo.on_check_results for slo in suite.slos)
        self._reads_answer = any(check.entry.reads_answer and not check.examines for check in self._checks)
        self._faults: Counter[Any] = Counter()
        self._repeats: Counter[str] = Counter()
        self._answered = False
        self._unread = {name for name in _REFERENCES if not any(_reads(check, name) for check in self._checks)}
        self._last: Sample | None = None
        for template, place in self._target_templates:
            self._vocabulary.note(template, place)
        self._ids = ids = Ids(self._problems, may_repeat=False)
        self.stream = SampleStream(
            suite.variables, self._problems, recorded=recorded, in_use=self._vocabulary.in_use, homes=HOMES, ids=ids
        )

    @cached_property
    def signals_only(self) -> bool:
        """Whether this is a plain log: SLOs on signals, and no checks in the suite or in its first sample."""
        suite = self._suite
        if suite.checks or not suite.slos or self._gates_on_checks:
            return False
        ignored = Problems()
        stream = SampleStream(suite.variables, ignored, recorded=True, in_use=set(), homes={}, ids=Ids(ignored, True))
        with suppress(SuiteError, StopIteration):  # the real pass reports these
            first = next(sample for sample in stream.read(suite.sources) if not sample.fault)
            return not self._has_checks(first)
        return True

    @staticmethod
    def _has_checks(sample: Sample) -> bool:
        parts = (sample.fields, *sample.fields.get("turns", ()))
        return any(part.get(name) for part in parts for name in OWN_CHECKS - {"turns"})

    def jobs(self) -> Iterator[Job]:
        self._ids.may_repeat = self.signals_only and self._recorded
        for sample in read_ahead(self.stream.read(self._suite.sources)):
            if job := self.job(sample):
                yield job
        self._ids.forget()
        self._finish()

    @property
    def repeats(self) -> int:
        return max(self._repeats.values(), default=1) if self._recorded else self._suite.repeats

    def job(self, sample: Sample) -> Job | None:
        """None when there is nothing to run: the suite has a problem, or this row repeats an earlier input."""
        fields, self._last = sample.fields, sample
        if "tags" in fields:
            self.tags.update(fields["tags"])
        if "trial" in fields:
            self._repeats[sample.id] += 1
            if not self._recorded and self._repeats[sample.id] > 1:
                return None
        if sample.fault:
            steps = [Step(check, check.options if in_share(check, sample) else None) for check in self._checks]
            return None if self._problems.errors else Job(sample, steps)
        problems, vocabulary = self._problems, self._vocabulary
        if self._recorded and self.signals_only and OWN_CHECKS.isdisjoint(fields):
            return None if problems.errors else Job(sample, [])
        before, job = problems.errors, Job(sample, self._fixed[:])
        if OWN_CHECKS.isdisjoint(fields):
            for index, check in self._varying:
                job.steps[index] = self._step(check, sample)
        else:
            turns = self._sample_checks.turns(sample) if fields.get("turns") else []
            placed = self._sample_checks.placed(sample, turns)
            job.steps = [self._step(check, sample if at is None else turns[at], at) for check, at in placed]
            job.turns = turns or None
        if vocabulary.unseen:
            vocabulary.cross_off([sample, *(job.turns or ())])
        if "ground_truth" in fields:
            vocabulary.mind_ground_truth(sample, problems)
        if job.steps or not (self.signals_only and self._recorded):
            job.fingerprint = vocabulary.fingerprint(sample)
            if not self._can_fail and before == problems.errors and self._sample_checks.all_readable:
                self._vet_steps(job)
        if job.steps and not self._unread.isdisjoint(fields) and not problems.errors:
            self._mind_unread(job)
        if self._asks_agent and not self._recorded:
            self._vet_input(job)
        elif self._recorded and job.steps and not (self._answered and "output" in fields):
            self._vet_answer(job)
        return None if problems.errors else job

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
        if self.signals_only:
            if job.steps:
                message = f"`{job.sample.id}` has checks, but the first sample has none, so that one cannot fail."
                self._report("unchecked", message, job.sample.place(), "Give every sample a check.")
            return
        for step in job.steps:
            if step.check.weight or step.check.required or self._gates_on_checks:
                return
        sample = job.sample
        if job.steps:
            message, fix = f"Every check of `{sample.id}` has weight 0, so it cannot fail.", "Give one a weight."
        else:
            message = f"The sample `{sample.id}` has no checks, so it cannot fail."
            usual = "contains_expected" if "expected" in sample.fields else "non_empty"
            fix = f"Give it a `must_mention`, or add `checks: [{usual}]` to it or to the suite."
        self._report("unchecked", message, sample.place(), fix)

    def _mind_unread(self, job: Job) -> None:
        """Only a warning, as files often carry a reference that this suite has no use for."""
        for name in self._unread & job.sample.fields.keys():
            if not any(_reads(step.check, name) for step in job.steps):
                self._unread.remove(name)
                fix = f'To use it, add the check {_READERS_OF[name]}: {{when: "{{{{ {name} is not none }}}}"}}'
                self._problems.warn(f"No check of `{job.sample.id}` reads its `{name}`.", job.sample.place(name), fix)

    def _vet_answer(self, job: Job) -> None:
        sample = job.sample
        if self._answered and not isinstance(sample.raw, Node):
            return
        if any(name in s.fields for s in (sample, *(job.turns or ())) for name in ANSWER_FIELDS):
            self._answered = True
        elif isinstance(sample.raw, Node) and any(
            s.check.entry.reads_answer and not s.check.examines for s in job.steps
        ):
            message = f"The target is `recorded`, but the sample `{sample.id}` has no answer."
            self._report(
                "unanswered", message, sample.place(), "Give it an `output`, or name an agent as the `target`."
            )
        self._reads_answer |= any(step.check.entry.reads_answer and not step.check.examines for step in job.steps)

    def _vet_input(self, job: Job) -> None:
        sample = job.sample
        if job.turns and "input" in sample.fields:
            self._report(
                "both", f"`{sample.id}` has both `input` and `turns`.", sample.place(), "Make it the first turn."
            )
        templates = self._target_templates
        if (
            not job.turns
            and "input" not in sample.fields
            and (not templates or any("input" in t.names for t, _ in templates))
        ):
            fix = "Give it one." if isinstance(sample.raw, Node) else _how_to_map("input", sample)
            self._report("no input", f"The sample `{sample.id}` has no `input`.", sample.place("input"), fix)
            return
        for template, place in templates:
            for part in job.turns or [sample]:
                if name := template.first_lacking(part.lookup, TARGET_NAMES):
                    message = f"The target ({place}) uses `{name}`, which the sample `{sample.id}` does not have."
                    self._report(name, message, part.place(), suggest(name, part.names(), "Fill it in."))

    def _finish(self) -> None:
        suite, problems, place = self._suite, self._problems, self._suite.root["samples"].place
        if self._last is None:
            if not (suite.sources or problems.errors):
                problems.add("There are no samples, so nothing would be tested.", place, "Add one: `- input: Hello`.")
            problems.raise_if_any()
            return
        if not (self.stream.unreadable and problems.errors):
            self._vocabulary.report_unseen(self._last, problems)
        if self._recorded and not problems.errors:
            if self._reads_answer and not self._answered:
                fix = _how_to_map("output", self._last)
                problems.add("The target is `recorded`, but no sample has an `output`.", place, fix)
            if suite.repeats > 1 and not self._repeats:
                fix = "Remove `repeats`. Recorded repeats are rows with one `id` and different `trial` numbers."
                problems.add("A recorded answer cannot be tried again.", suite.root["repeats"].place, fix)
        if self._sample_checks.all_readable:
            for name, asked_at in suite.scorer.mentions.items():
                if name not in self.check_names:
                    problems.add(f"There is no check called `{name}`.", asked_at, suggest(name, self.check_names))
            # A tag may be absent from a recent stretch of a log without being a typo.
            tags = self.tags | {slo.metric[5:].rpartition(".")[0] for slo in suite.slos if self.stream.too_old}
            fewest = min(self._repeats.values(), default=1) if self._recorded else suite.repeats
            slos.vet_names(suite.slos, self.check_names, tags, fewest, problems)
        problems.raise_if_any()
