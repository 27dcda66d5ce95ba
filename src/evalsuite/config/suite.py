"""A loaded suite, and the work that it asks for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from evalsuite.config.environment import Environment
from evalsuite.documents.node import Node
from evalsuite.plugins.registry import Entry, Registry
from evalsuite.plugins.trial import ANSWER_NAMES, Trial
from evalsuite.problems import Place, Problems
from evalsuite.records.marks import Marks
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.sample import Sample
from evalsuite.records.slo import Role, Slo, Strictness
from evalsuite.samples.source import Source
from evalsuite.templating.templates import Template


class TargetTemplate(NamedTuple):
    template: Template
    place: Place
    own_names: frozenset[str] = frozenset()
    """Names that this target fills in, beside those that every target does."""


@dataclass
class Judge:
    name: str
    prompt: Template | None = None
    scale: tuple[float, float] = (0, 1)
    labels: dict[str, float] | None = None
    takes_scores: bool = False
    """Whether a number on the scale will do in place of a label."""
    pass_mark: float = 0.5
    model: ModelConfig | None = None
    votes: int = 1
    fallback: "Check | None" = None
    reply: Template | None = None
    needs: str | None = None
    """A field without which the question makes no sense."""
    missing_prompt: str = ""
    """Its `prompt_file`, where that does not exist and the fallback stands in."""
    lacks_model: bool = False
    """Whether it was left to the suite's `judge_model`, and there is none."""

    @property
    def can_be_asked(self) -> bool:
        return self.model is not None and not self.missing_prompt


@dataclass
class Check:
    """One check as the suite wrote it."""

    entry: Entry
    node: Node
    name: str
    named: bool = False
    weight: float = 1
    required: bool = False
    negate: bool = False
    when: Template | bool = True
    share: float = 1
    examines: Template | str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    per_sample: dict[str, Template] = field(default_factory=dict)
    """Options that are known once the sample is."""
    per_trial: dict[str, Template] = field(default_factory=dict)
    """Options that are known once the agent has answered."""
    from_field: str | None = None
    """The sample's field that stands in for an option that was left out."""
    judge: Judge | None = None
    turn_of: str | None = None
    """The name that the same check has on an earlier turn of the conversation."""
    answer_names: frozenset[str] = ANSWER_NAMES
    """The names that its templates can read only once the agent has answered."""

    @cached_property
    def is_never(self) -> bool:
        return self.entry.kind == "never"

    @property
    def role(self) -> Role:
        return Role(self.weight > 0, self.required, self.is_never, self.turn_of)

    @property
    def takes_marks(self) -> bool:
        return self.judge is not None or self.entry.is_for_people

    @property
    def counts(self) -> bool:
        """Whether it can fail a trial, or only reports."""
        return bool(self.weight or self.required)

    @cached_property
    def varies(self) -> bool:
        """Whether it takes more than a call of its function with options that are known beforehand."""
        return bool(self.when is not True or self.share < 1 or self.examines or self.judge or self.templates)

    @cached_property
    def templates(self) -> list[Template]:
        judged = [self.judge.prompt, self.judge.reply] if self.judge else []
        candidates = [*self.per_sample.values(), *self.per_trial.values(), self.examines, *judged]
        return [candidate for candidate in candidates if isinstance(candidate, Template)]


class Step(Struct):
    """A check made ready for one sample. Without options it is skipped."""

    check: Check
    options: dict[str, Any] | None
    turn: int | None = None
    fallback: "Step | None" = None
    fault: str = ""
    """Why it cannot be run on this sample, where that must not stop the command."""
    direct: Callable[[Trial], Any] | None = None
    """The function with its options filled in, where one step serves every sample."""


class Job(Struct):
    sample: Sample
    steps: list[Step]
    """Many jobs may share one list."""
    turns: list[Sample] | None = None
    fingerprint: str = ""
    """Changes when the sample's input or expectations do."""
    pass_score: float | None = None
    """Its own, in place of the suite's."""


@dataclass
class TargetConfig:
    label: str
    entry: Entry
    options: dict[str, Any]
    node: Node

    @property
    def recorded(self) -> bool:
        return self.entry.reads_samples

    @property
    def is_users_code(self) -> bool:
        """Whether merely making it ready runs some."""
        return self.entry.name == "python" or not self.entry.is_built_in


@dataclass
class WorldConfig:
    """A suite's `environment`."""

    node: Node
    settings: dict[str, Any]
    state: dict[str, Any] | None = None


@dataclass(frozen=True)
class BaselineConfig:
    file: Path
    place: Place | None = None
    strictness: Strictness = field(default_factory=Strictness)


@dataclass
class Scorer:
    pass_score: float | None = None
    pass_score_in: str = ""
    turn_average: dict[str, float] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    mentions: dict[str, Place] = field(default_factory=dict)

    def pass_score_of(self, job: Job) -> float | None:
        return self.pass_score if job.pass_score is None else job.pass_score


@dataclass(frozen=True)
class RunMetric:
    """One entry of `metrics`."""

    entry: Entry
    options: dict[str, Any]
    node: Node


@dataclass
class Suite:
    """It may be partial: `problems` says so, and reading its samples may add more."""

    path: Path
    root: Node
    problems: Problems
    registry: Registry
    environment: Environment
    name: str
    description: str = ""
    language: str | None = None
    variables: dict[str, Any] = field(default_factory=dict)
    variable_places: dict[str, Place] = field(default_factory=dict)
    targets: list[TargetConfig] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    metrics: dict[str, RunMetric] = field(default_factory=dict)
    scorer: Scorer = field(default_factory=Scorer)
    judge_model: ModelConfig | None = None
    embedding_model: ModelConfig | None = None
    user_model: ModelConfig | None = None
    world: WorldConfig | None = None
    judges: dict[str, Judge] = field(default_factory=dict)
    reviews: Path | None = None
    marks: Marks = field(default_factory=Marks)
    slos: list[Slo] = field(default_factory=list)
    fail_on: str = "yellow"
    baseline: BaselineConfig | None = None
    repeats: int = 1
    concurrency: int = 8
    timeout: float = 120
    files: list[Path] = field(default_factory=list)
    """The fragments, prompts and code that it has read."""
    grading: list[Any] = field(default_factory=list)
    """Everything that decides a grade, as it was written."""
    samples_given: str | None = None
    """The file or glob that stands in for its own."""
    is_as_on_disk: bool = False
    """Whether another process would load the same from its path."""

    @property
    def state_names(self) -> frozenset[str]:
        """Without an `environment`, `state` is a column like any other."""
        return frozenset(["state"] if self.world else [])

    def plugin_files(self) -> set[Path]:
        return {path.resolve() for path in self.files if path.suffix == ".py"}

    @cached_property
    def has_never(self) -> bool:
        return any(check.is_never for check in self.checks)

    @property
    def gates_on_checks(self) -> bool:
        return any(slo.on_check_results for slo in self.slos)

    @property
    def calls_judges(self) -> bool:
        return bool(self.judge_model or self.embedding_model) or any(judge.model for judge in self.judges.values())

    @cached_property
    def own_metrics(self) -> dict[str, RunMetric]:
        """Those of plugins."""
        return {name: metric for name, metric in self.metrics.items() if not metric.entry.labels_trials}
