"""The mistakes in a suite that only its samples can show."""

from collections import Counter
from dataclasses import replace
from typing import Any

from evalsuite import limits
from evalsuite.config import slo_reader
from evalsuite.config.suite import Check, Job, Suite, TargetTemplate
from evalsuite.documents.node import Node
from evalsuite.i18n import count, say
from evalsuite.planning.sample_checks import SampleChecks
from evalsuite.planning.steps import Lacking
from evalsuite.planning.vocabulary import TARGET_NAMES
from evalsuite.problems import BadValue, Problem, did_you_mean, mistake, nearest, refuse, suggest
from evalsuite.records.marks import REVIEW
from evalsuite.records.sample import ANSWER_FIELDS, Sample
from evalsuite.samples.headers import chinese_field
from evalsuite.samples.layout import NESTED_STATES
from evalsuite.samples.stream import unknown_headers
from evalsuite.text.looks import comparable
from evalsuite.values import paths
from evalsuite.values.quoting import as_text, first_few

_SAME_FAULT_SHOWN = 5
_READERS_OF = {"expected": "contains_expected", "expected_tool_calls": "tool_call_args_match"}


def _how_to_map(name: str, sample: Sample) -> str:
    unread = [column for column in sample.columns if column not in sample.origin.read_as]
    if not unread or name in sample.origin.read_as.values():
        return say("fix.fill-in")
    if chinese := next((column for column in unread if chinese_field(column) == name), None):
        return say("fix.read-chinese", column=chinese, name=name)
    return say("fix.map-column", name=name, columns=", ".join(unread[:20]))


def _reads(check: Check, name: str) -> bool:
    sees_everything = check.judge is not None or not check.entry.is_built_in
    return sees_everything or check.from_field == name or any(name in template.names for template in check.templates)


def _needs_answer(check: Check) -> bool:
    return check.entry.reads_answer and not check.examines


class SampleProblems:
    def __init__(
        self,
        suite: Suite,
        checks: SampleChecks,
        recorded: bool,
        target_templates: list[TargetTemplate] | None,
        strict: bool,
    ) -> None:
        """Without `target_templates`, no agent will be asked. Unless `strict`, no single sample is refused."""
        self._suite, self._problems, self._checks = suite, suite.problems, checks
        self._recorded, self._target_templates, self._strict = recorded, target_templates, strict
        self.can_always_fail = any(check.counts for check in checks.shared)
        self._needs_own_metrics = False
        self._needs_answer = any(map(_needs_answer, checks.shared))
        self._answered = False
        self._unread = {name for name in _READERS_OF if not any(_reads(check, name) for check in checks.shared)}
        self._faults: Counter[Any] = Counter()
        self._unknown_tables: set[str] = set()
        self._reads_sheets = any(source.sheets is not None for source in suite.sources)
        self._bare: list[Sample] = []
        self._has_expectations = False
        self._labels: dict[str, set[str]] = {name: set() for name in suite.metrics.keys() - suite.own_metrics}

    def _report(self, cause: Any, problem: Problem) -> None:
        """One wrong name can fail every row, and five examples say as much as a thousand."""
        if not self._strict:
            return
        self._faults[cause] += 1
        if self._faults[cause] == _SAME_FAULT_SHOWN:
            problem = replace(problem, fix=say("fix.more-unlisted", advice=problem.fix))
        if self._faults[cause] <= _SAME_FAULT_SHOWN:
            self._problems.extend([problem])

    def report_unusable(self, check: Check, sample: Sample, error: BadValue) -> None:
        why, where = error.problem.message, check.node.place
        message = say("unusable-check", name=check.name, where=where, id=sample.id, why=why)
        place = sample.place(error.name if isinstance(error, Lacking) else None)
        fix = error.problem.fix
        if isinstance(error, Lacking) and any(chinese_field(column) == error.name for column in sample.columns):
            fix = _how_to_map(error.name, sample)
        if not self._blames_headers(sample):
            self._report((check.name, why), replace(error.problem, message=message, place=place, fix=fix))

    def validate_checks(self, job: Job, signals_only: bool) -> None:
        """A sample must be able to fail."""
        sample = job.sample
        if not self._checks.all_readable or (signals_only and not job.steps):
            return
        if self._suite.own_metrics:
            self._needs_own_metrics |= not any(step.check.counts for step in job.steps)
            return
        if signals_only:
            problem = mistake("sample-cannot-fail.first", id=sample.id)
        elif not job.steps:
            usual = "contains_expected" if "expected" in sample.fields else "non_empty"
            problem = mistake("sample-cannot-fail", id=sample.id, usual=usual)
        elif any(step.check.counts for step in job.steps) or self._suite.gates_on_checks:
            return
        else:
            problem = mistake("sample-cannot-fail.weights", id=sample.id)
        if not self._blames_headers(sample):
            self._report("unchecked", problem.at(sample.place()))

    def _blames_headers(self, sample: Sample) -> bool:
        """Where no column is read, that is the one thing to say."""
        table = sample.origin
        if is_unknown := bool(
            self._strict and table.header and not table.read_as and not sample.fields.keys() - {"tags"}
        ):
            if table.title not in self._unknown_tables:
                self._unknown_tables.add(table.title)
                self._problems.extend([unknown_headers(table)])
        return is_unknown

    def _note_whether_bare(self, job: Job) -> None:
        """A sheet may keep its expectations in a column that is not read, or not have them yet."""
        deciding = [step.check for step in job.steps if step.options is not None and step.check.counts]
        if any(check.entry.name != "non_empty" and not check.is_never for check in deciding):
            self._has_expectations = True
        elif job.sample.origin.sheet:
            self._bare.append(job.sample)

    def validate_fields(self, job: Job) -> None:
        fields = job.sample.fields
        if self._labels:
            self._note_labels(job)
        if self._reads_sheets:
            self._note_whether_bare(job)
        if not fields.keys().isdisjoint(self._unread) and job.steps and not self._problems.errors:
            self._warn_of_unread(job)
        if self._suite.world:
            self._warn_of_misspelt_paths(job.sample, self._suite.world.state or {})
        if self._recorded:
            if job.steps and not (self._answered and "output" in fields):
                self._validate_answer(job)
        elif self._target_templates is not None:
            self._validate_input(job, self._target_templates)

    def _note_labels(self, job: Job) -> None:
        if any("expected" in turn.fields for turn in (job.turns or ())):
            self._problems.warn("labels-on-turns", job.sample.place(), instance=job.sample.id)
        for step in job.steps:
            if step.check.entry.labels_trials and (label := (step.options or {}).get("actual")) is not None:
                labels = self._labels[step.check.name]
                labels.update(
                    comparable(as_text(one).strip()) for one in (label if isinstance(label, list) else [label])
                )
                if len(labels) > limits.LABELS:
                    raise refuse("too-many-labels", step.check.node.place, name=step.check.name, limit=limits.LABELS)

    def _warn_of_misspelt_paths(self, sample: Sample, state: dict[str, Any]) -> None:
        """A start under a wrong name changes nothing, and nothing is ever found there. Deeper steps are often ids."""
        for name in NESTED_STATES:
            for first in {str(step) for path in sample.fields.get(name, ()) for step in paths.parse(path)[:1]}:
                if first not in state and len(state) < 1000 and (meant := nearest(first, state, 0.85)):
                    self._problems.warn("misspelt-path", sample.place(name), fix=did_you_mean(meant), name=first)

    def _warn_of_unread(self, job: Job) -> None:
        """Only a warning, as files often carry a reference that this suite has no use for."""
        for name in self._unread & job.sample.fields.keys():
            if not any(_reads(step.check, name) for step in job.steps):
                self._unread.remove(name)
                reader = _READERS_OF[name]
                self._problems.warn(
                    "unread-expectation", job.sample.place(name), instance=job.sample.id, name=name, reader=reader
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
            self._report("unanswered", mistake("no-output", sample.place(), id=sample.id))

    def _validate_input(self, job: Job, templates: list[TargetTemplate]) -> None:
        sample, has_input = job.sample, "input" in job.sample.fields
        if is_simulated := "simulated_user" in sample.fields:
            has_input = True
            if job.turns:
                self._report("scripted", mistake("turns-and-simulated-user", sample.place(), id=sample.id))
                return
        if job.turns and has_input:
            self._report("both", mistake("input-and-turns", sample.place(), id=sample.id))
        if not (job.turns or has_input) and (not templates or any("input" in t.names for t, *_ in templates)):
            fix = say("no-input.add") if isinstance(sample.raw, Node) else _how_to_map("input", sample)
            if not self._blames_headers(sample):
                self._report("no input", mistake("no-input", sample.place("input"), fix=fix, id=sample.id))
            return
        for template, where, own_names in templates:
            for part in job.turns or [sample]:
                if name := template.first_lacking(
                    part.lookup, TARGET_NAMES | own_names | ({"input"} if is_simulated else set())
                ):
                    self._report(
                        name,
                        mistake(
                            "sample-lacks-field.target",
                            part.place(),
                            fix=suggest(name, part.names(), say("fix.fill-in")),
                            where=where,
                            name=name,
                            id=sample.id,
                        ),
                    )

    def report_no_samples(self) -> None:
        if not (self._suite.sources or self._problems.errors):
            self._problems.add("no-samples", self._suite.root["samples"].place)

    def validate_all_samples(self, example: Sample, tags: set[str], repeats: Counter[str], only_recent: bool) -> None:
        """`repeats` counts the rows of each sample that numbers them."""
        suite, problems, names = self._suite, self._problems, self._checks.roles
        if self._recorded and not problems.errors:
            if self._needs_answer and not self._answered and not self._blames_headers(example):
                problems.add("no-output.any", suite.root["samples"].place, fix=_how_to_map("output", example))
            if suite.repeats > 1 and not repeats:
                problems.add("repeats-of-recorded", suite.root["repeats"].place)
        if self._bare and self._has_expectations and not problems.errors:
            ids = first_few([sample.id for sample in self._bare])
            problems.warn("no-expectation", self._bare[0].place(), samples=count(len(self._bare), "sample"), ids=ids)
        if self._checks.all_readable:
            for name, asked_at in suite.scorer.mentions.items():
                if name not in names:
                    problems.add("unknown-check", asked_at, fix=suggest(name, names), name=name)
            for mark in suite.marks.all:
                if mark.check not in self._checks.taking_marks:
                    fix = suggest(mark.check, filter(None, self._checks.taking_marks), say("idle-mark.fix"))
                    problems.warn("idle-mark", mark.place, fix=fix, name=mark.check or REVIEW)
            fewest = min(repeats.values(), default=1) if self._recorded else suite.repeats
            # A tag may be absent from a recent stretch of a log without being a typo.
            slo_reader.validate_names(suite, names, None if only_recent else tags, self._labels, fewest)
        if self._needs_own_metrics and not (suite.baseline or any(slo.of in suite.own_metrics for slo in suite.slos)):
            problems.warn("metric-not-gated", suite.root["metrics"].place, name=next(iter(suite.own_metrics)))
