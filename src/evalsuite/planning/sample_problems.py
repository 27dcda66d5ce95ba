"""The mistakes in a suite that only its samples can show."""

from collections import Counter
from typing import Any

from evalsuite.config import slo_reader
from evalsuite.config.suite import Check, Job, Suite
from evalsuite.documents.node import Node
from evalsuite.planning.sample_checks import SampleChecks
from evalsuite.planning.steps import Lacking
from evalsuite.planning.vocabulary import TARGET_NAMES
from evalsuite.problems import BadValue, Place, suggest
from evalsuite.records.sample import ANSWER_FIELDS, Sample
from evalsuite.templating.templates import Template

_SAME_FAULT_SHOWN = 5
_READERS_OF = {"expected": "contains_expected", "expected_tool_calls": "tool_call_args_match"}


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


def _needs_answer(check: Check) -> bool:
    return check.entry.reads_answer and not check.examines


class SampleProblems:
    def __init__(
        self,
        suite: Suite,
        checks: SampleChecks,
        recorded: bool,
        target_templates: list[tuple[Template, Place]] | None,
        strict: bool,
    ) -> None:
        """Without `target_templates`, no agent will be asked. Unless `strict`, no single sample is refused."""
        self._suite, self._problems, self._checks = suite, suite.problems, checks
        self._recorded, self._target_templates, self._strict = recorded, target_templates, strict
        self.can_always_fail = any(check.counts for check in checks.shared)
        self._needs_answer = any(map(_needs_answer, checks.shared))
        self._answered = False
        self._unread = {name for name in _READERS_OF if not any(_reads(check, name) for check in checks.shared)}
        self._faults: Counter[Any] = Counter()

    def _report(self, cause: Any, message: str, place: Place, fix: str) -> None:
        """One wrong name can fail every row, and five examples say as much as a thousand."""
        if not self._strict:
            return
        self._faults[cause] += 1
        if self._faults[cause] <= _SAME_FAULT_SHOWN:
            more = " Later samples with the same problem are not listed." * (self._faults[cause] == _SAME_FAULT_SHOWN)
            self._problems.add(message, place, fix + more)

    def report_unusable(self, check: Check, sample: Sample, error: BadValue) -> None:
        lacking = error.name if isinstance(error, Lacking) else None
        because = f": {error.message}." if lacking else f". {error.message}"
        message = f"The check `{check.name}` ({check.node.place}) cannot be used on the sample `{sample.id}`{because}"
        self._report((check.name, error.message), message, sample.place(lacking), error.fix)

    def validate_checks(self, job: Job, signals_only: bool) -> None:
        """A sample must be able to fail."""
        sample = job.sample
        if not self._checks.all_readable or (signals_only and not job.steps):
            return
        if signals_only:
            message = f"`{sample.id}` has checks, but the first sample has none, so that one cannot fail."
            fix = "Give every sample a check."
        elif not job.steps:
            message = f"The sample `{sample.id}` has no checks, so it cannot fail."
            usual = "contains_expected" if "expected" in sample.fields else "non_empty"
            fix = f"Give it a `must_mention`, or add `checks: [{usual}]` to it or to the suite."
        elif any(step.check.counts for step in job.steps) or self._suite.gates_on_checks:
            return
        else:
            message, fix = f"Every check of `{sample.id}` has weight 0, so it cannot fail.", "Give one a weight."
        self._report("unchecked", message, sample.place(), fix)

    def validate_fields(self, job: Job) -> None:
        fields = job.sample.fields
        if not fields.keys().isdisjoint(self._unread) and job.steps and not self._problems.errors:
            self._warn_of_unread(job)
        if self._recorded:
            if job.steps and not (self._answered and "output" in fields):
                self._validate_answer(job)
        elif self._target_templates is not None:
            self._validate_input(job, self._target_templates)

    def _warn_of_unread(self, job: Job) -> None:
        """Only a warning, as files often carry a reference that this suite has no use for."""
        for name in self._unread & job.sample.fields.keys():
            if not any(_reads(step.check, name) for step in job.steps):
                self._unread.remove(name)
                fix = f'To use it, add the check {_READERS_OF[name]}: {{when: "{{{{ {name} is not none }}}}"}}'
                self._problems.warn(
                    "unread-expectation",
                    f"No check of `{job.sample.id}` reads its `{name}`.",
                    job.sample.place(name),
                    fix,
                )

    def _validate_answer(self, job: Job) -> None:
        sample, is_typed = job.sample, isinstance(job.sample.raw, Node)
        if self._answered and not is_typed:
            return
        needs_answer = any(_needs_answer(step.check) for step in job.steps)
        self._needs_answer |= needs_answer
        if any(name in part.fields for part in (sample, *(job.turns or ())) for name in ANSWER_FIELDS):
            self._answered = True
        elif is_typed and needs_answer:
            message = f"The target is `recorded`, but the sample `{sample.id}` has no answer."
            fix = "Give it an `output`, or name an agent as the `target`."
            self._report("unanswered", message, sample.place(), fix)

    def _validate_input(self, job: Job, templates: list[tuple[Template, Place]]) -> None:
        sample, has_input = job.sample, "input" in job.sample.fields
        if job.turns and has_input:
            message = f"`{sample.id}` has both `input` and `turns`."
            self._report("both", message, sample.place(), "Make it the first turn.")
        if not (job.turns or has_input) and (not templates or any("input" in t.names for t, _ in templates)):
            fix = "Give it one." if isinstance(sample.raw, Node) else _how_to_map("input", sample)
            self._report("no input", f"The sample `{sample.id}` has no `input`.", sample.place("input"), fix)
            return
        for template, place in templates:
            for part in job.turns or [sample]:
                if name := template.first_lacking(part.lookup, TARGET_NAMES):
                    message = f"The target ({place}) uses `{name}`, which the sample `{sample.id}` does not have."
                    self._report(name, message, part.place(), suggest(name, part.names(), "Fill it in."))

    def report_no_samples(self) -> None:
        if not (self._suite.sources or self._problems.errors):
            message, fix = "There are no samples, so nothing would be tested.", "Add one: `- input: Hello`."
            self._problems.add(message, self._suite.root["samples"].place, fix)

    def validate_all_samples(self, example: Sample, tags: set[str], repeats: Counter[str], only_recent: bool) -> None:
        """`repeats` counts the rows of each sample that numbers them."""
        suite, problems, names = self._suite, self._problems, self._checks.roles
        if self._recorded and not problems.errors:
            if self._needs_answer and not self._answered:
                message = "The target is `recorded`, but no sample has an `output`."
                problems.add(message, suite.root["samples"].place, _how_to_map("output", example))
            if suite.repeats > 1 and not repeats:
                fix = "Remove `repeats`. Recorded repeats are rows with one `id` and different `trial` numbers."
                problems.add("A recorded answer cannot be tried again.", suite.root["repeats"].place, fix)
        if self._checks.all_readable:
            for name, asked_at in suite.scorer.mentions.items():
                if name not in names:
                    problems.add(f"There is no check called `{name}`.", asked_at, suggest(name, names))
            fewest = min(repeats.values(), default=1) if self._recorded else suite.repeats
            # A tag may be absent from a recent stretch of a log without being a typo.
            slo_reader.validate_names(suite.slos, names, None if only_recent else tags, fewest, problems)
