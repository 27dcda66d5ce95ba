"""A suite with one target, made ready and validated."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any

from evalsuite import checks, targets
from evalsuite.analysis.verdict import Rules
from evalsuite.core.jsonio import digest, plain
from evalsuite.core.kinds import read_texts
from evalsuite.core.model_config import ModelConfig
from evalsuite.core.paths import MISSING
from evalsuite.core.problems import BadValue, SuiteError, describe_exception, refuse, suggest
from evalsuite.core.registry import Registry
from evalsuite.suite.model import Job, Suite, TargetConfig
from evalsuite.suite.planner import OnUnusable, Planner
from evalsuite.targets.agent import Agent, Setup
from evalsuite.targets.python import PythonAgent

_JOBS_KEPT = 20_000
_NOT_THE_AGENT = ("api_key", "headers", "retries", "price")


def built_ins() -> Registry:
    return Registry(*checks.MODULES, *targets.MODULES)


@dataclass
class Selection:
    """Which trials to run, and how. A resumed run keeps the one that it began with."""

    only: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    limit: int | None = None
    shard: list[int] | None = None
    repeats: int | None = None
    no_mocks: bool = False

    @property
    def filters(self) -> bool:
        return bool(self.only or self.tags or self.limit or self.shard)

    def or_else(self, earlier: dict[str, Any]) -> "Selection":
        return Selection(**{key: value or earlier[key] for key, value in asdict(self).items()})


class Prepared:
    def __init__(
        self, suite: Suite, config: TargetConfig | None, selection: Selection, calls_agent: bool = True
    ) -> None:
        self.suite, self.selection = suite, selection
        suite.repeats = selection.repeats or suite.repeats
        if config is None:
            # With no usable target the suite is already refused, but its samples may have problems to add.
            for _ in Planner(suite, recorded=True, on_unusable="skip").jobs():
                pass
            raise AssertionError("a suite without a target has a problem")
        self.config, self.recorded, self.calls_agent = config, config.recorded, calls_agent
        self.setup = Setup(suite, config)
        self.agent = self._build_agent() if calls_agent else Agent()
        self.planner = self.new_planner()
        self.plan: dict[str, str] | None = None
        self.trials: int | None = None
        self.all_samples = ""
        """A digest of the selected samples, before they are split into shards."""
        self._kept: list[Job] | None = None

    def _build_agent(self) -> Agent:
        entry, problems = self.config.entry, self.suite.problems
        own = {"_setup": self.setup} if "_setup" in entry.function.__annotations__ else {}
        try:
            made = entry.function(**self.config.options, **own)
            return made if isinstance(made, Agent) else PythonAgent(made, self.suite.judge_model, self.setup)
        except SuiteError as error:
            problems.extend(error.problems)
        except BadValue as error:
            problems.add(error.message, self.setup.place(entry.name), error.fix)
        except Exception as error:
            problems.add(f"The target cannot be set up ({describe_exception(error)}).", self.setup.place(entry.name))
        return Agent()

    def new_planner(self, on_unusable: OnUnusable = "refuse") -> Planner:
        return Planner(self.suite, self.recorded, self.setup.templates if self.calls_agent else None, on_unusable)

    @property
    def rules(self) -> Rules:
        successes = read_texts(self.suite.variables.get("success_statuses", ["success"]))
        return Rules(self.suite.slos, self.suite.fail_on, successes, self.planner.is_log)

    @property
    def may_spend(self) -> bool:
        return not self.recorded or self.suite.calls_judges or bool(self.suite.root["plugins"].value)

    def validate(self) -> dict[str, ModelConfig]:
        """Read every sample once, before any call. Gives the models that the run will need."""
        self.plan, self.trials, self._kept = {}, 0, None if self.recorded else []
        models = {}
        for job in self._selected():
            self.trials += len(self.trial_numbers(job))
            if not self.recorded:
                self.plan[job.sample.id] = digest([job.fingerprint, self.request(job)], 4)
            if self._kept is not None:
                self._kept = self._kept if len(self._kept) < _JOBS_KEPT else None
            if self._kept is not None:
                self._kept.append(job)
            if self.agent.model and not self.script_of(job):
                models["the target"] = self.agent.model
            for step in job.steps:
                if (judge := step.check.judge) and judge.model and step.options is not None:
                    models[judge.name] = replace(judge.model, lacks_key="") if judge.fallback else judge.model
        return models

    def jobs(self) -> Iterator[Job]:
        if self._kept is not None:
            return iter(self._kept)
        if self.plan is not None:
            self.planner = self.new_planner()
        return self._selected()

    def _selected(self) -> Iterator[Job]:
        return self._filtered(self.planner.jobs()) if self.selection.filters else self.planner.jobs()

    def _filtered(self, jobs: Iterator[Job]) -> Iterator[Job]:
        chosen, everything = self.selection, blake2b(digest_size=8)
        positions: dict[str, int] = {}
        others: list[str] = []
        for job in jobs:
            sample = job.sample
            if (chosen.only and sample.id not in chosen.only) or (
                chosen.tags and set(chosen.tags).isdisjoint(sample.get("tags") or ())
            ):
                others += [sample.id] * (len(others) < 10_000)
            elif sample.id in positions or len(positions) != chosen.limit:
                position = positions.setdefault(sample.id, len(positions))
                everything.update(f"{sample.id}\n{job.fingerprint}\n".encode(errors="replace"))
                if not chosen.shard or position % chosen.shard[1] == chosen.shard[0] - 1:
                    yield job
        self.all_samples = everything.hexdigest()
        for tag in set(chosen.tags) - self.planner.tags:
            raise refuse(f"No sample has the tag `{tag}`.", suggest(tag, sorted(self.planner.tags)))
        for name in (name for name in chosen.only if name not in positions and name not in others):
            raise refuse(f"No sample has the id `{name}`.", suggest(name, others))
        if not positions and others:
            raise refuse("--only and --tag together select no sample.", "Drop one of them.")

    def trial_numbers(self, job: Job) -> range | tuple[int]:
        return (job.sample.fields.get("trial", 0),) if self.recorded else range(self.suite.repeats)

    def script_of(self, job: Job) -> dict[str, list[Any]] | None:
        return None if self.selection.no_mocks else job.sample.fields.get("mock_responses")

    def request(self, job: Job) -> Any:
        """All of a sample that the target is given."""
        sample = job.sample
        names = sorted({"input", "vars", *(name for template, _ in self.setup.templates for name in template.names)})
        seen = [
            [None if (v := part.lookup(name)) is MISSING else v for name in names] for part in job.turns or [sample]
        ]
        # A Python agent can read the whole sample, and a command is told its id.
        whole = (
            None
            if self.agent.uses_http
            else [sample.id, sample.get("context"), sample.get("ground_truth"), sample.columns]
        )
        return [seen, whole, self.script_of(job)]

    @cached_property
    def identity(self) -> dict[str, str]:
        """A digest of each thing that makes the target what it is. Keys are left out: they may change.

        It is taken once, so that a file edited during the run is not mistaken for the one that ran.
        """
        parts: dict[str, Any] = {}
        for key, value in {"kind": self.config.entry.name, **self.config.node.value}.items():
            inner = value if isinstance(value, dict) else {"": value}
            parts |= {f"{key}.{name}".rstrip("."): item for name, item in inner.items() if name not in _NOT_THE_AGENT}
        files = {name: path.read_bytes() for name, path in self.setup.files.items()}
        if model := self.agent.model:
            parts["model.base_url"] = model.base_url
        if isinstance(self.agent, PythonAgent) and (model := self.agent.real_model):
            if self.agent.takes_harness or any(b"current_harness" in content for content in files.values()):
                parts["the model behind harness.llm"] = [model.name, model.base_url, model.params]
        parts |= {name: blake2b(content).hexdigest() for name, content in files.items()}
        return {name: digest(plain(value)) for name, value in parts.items()}

    @cached_property
    def grading(self) -> str:
        used = (self.suite.judge_model, *(judge.model for judge in self.suite.judges.values()))
        models = sorted({digest([model.name, model.params]) for model in used if model})
        plugins = [blake2b(path.read_bytes()).hexdigest() for path in self.suite.files if path.suffix == ".py"]
        return digest([self.suite.grading, models, plugins])
