"""A suite with one target, made ready and validated."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b
from typing import Any

from evalsuite import checks, targets
from evalsuite.acting.world import World
from evalsuite.config.suite import Job, Suite, TargetConfig
from evalsuite.engine import identity
from evalsuite.engine.selection import selected_jobs
from evalsuite.planning.planner import OnUnusable, Planner
from evalsuite.plugins.registry import Registry
from evalsuite.problems import BadValue, Place, SuiteError, describe_exception
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.run_head import Rules, Selection, TargetVersion
from evalsuite.records.slo import SUCCESS
from evalsuite.samples.ids import Ids
from evalsuite.targets.agent import Agent, Setup
from evalsuite.targets.python import PythonAgent
from evalsuite.values.jsonio import digest
from evalsuite.values.kinds import read_texts

_JOBS_KEPT = 20_000


def built_ins() -> Registry:
    return Registry(*checks.MODULES, *targets.MODULES)


def targets_of(suite: Suite) -> list[TargetConfig]:
    """At least one. A suite with none that is usable is refused, together with what its samples have wrong."""
    if not suite.targets:
        deque(Planner(suite, recorded=True, on_unusable="skip").jobs(), maxlen=0)
    return suite.targets


class Prepared:
    def __init__(
        self,
        suite: Suite,
        config: TargetConfig,
        selection: Selection,
        calls_agent: bool = True,
        *,
        signals_only: bool | None = None,
        on_unusable: OnUnusable = "refuse",
        ids: Ids | None = None,
    ) -> None:
        """The keywords are the planner's."""
        self._signals_only, self._on_unusable, self._ids = signals_only, on_unusable, ids
        self.suite = suite = replace(suite, repeats=selection.repeats or suite.repeats)
        self.selection = selection
        self.config, self.recorded, self.calls_agent = config, config.recorded, calls_agent
        self.world = World(suite, config, calls_agent)
        self.setup = Setup(suite, config, self.world, files=dict(self.world.files))
        self.agent = self._build_agent() if calls_agent or self.recorded else Agent()
        self.planner = self.new_planner()
        self.plan: dict[str, str] | None = None
        self.trials: int | None = None
        self.all_samples = blake2b()
        """A digest of the selected samples, before they are split into shards."""
        self._kept: list[Job] | None = None

    def _build_agent(self) -> Agent:
        entry, problems = self.config.entry, self.suite.problems
        own = {"_setup": self.setup} if entry.takes("_setup") else {}
        try:
            made = entry.function(**self.config.options, **own)
            return made if isinstance(made, Agent) else PythonAgent(made, self.suite.judge_model, self.setup)
        except SuiteError as error:
            problems.extend(error.problems)
        except BadValue as error:
            problems.add_bad_value(error, self.setup.place(entry.name))
        except (Exception, SystemExit) as error:
            problems.add("target-setup", self.setup.place(entry.name), why=describe_exception(error))
        return Agent()

    def new_planner(self, on_unusable: OnUnusable | None = None) -> Planner:
        templates = self.setup.templates if self.calls_agent else None
        world = self.world if self.world.has_state else None
        return Planner(
            self.suite, self.recorded, templates, on_unusable or self._on_unusable, self._signals_only, world, self._ids
        )

    @property
    def rules(self) -> Rules:
        successes = read_texts(self.suite.variables.get("success_statuses", [SUCCESS]))
        return Rules(
            self.suite.slos,
            self.suite.fail_on,
            successes,
            self.planner.is_log,
            own_metrics=list(self.suite.own_metrics),
        )

    @property
    def may_spend(self) -> bool:
        """Whether anything but evalsuite's own code will run: an agent, a judge, or users' code."""
        return not self.recorded or self.suite.calls_judges or self.runs_users_code

    @property
    def runs_users_code(self) -> bool:
        """Apart from the agent's: a plugin, or an environment's."""
        is_built_in = all(check.entry.is_built_in for check in self.suite.checks)
        return bool(self.suite.root["plugins"].value or self.suite.own_metrics or self.world.files) or not is_built_in

    def validate(self) -> list[tuple[Place, ModelConfig]]:
        """Read every sample once, before any call. Gives the models that the run will need, and where each is named."""
        self.plan, self.trials = {}, 0
        kept: list[Job] = []
        calls_model, calls_user, judges = False, False, {}
        for job in self._selected():
            self.trials += len(self.trial_numbers(job))
            if not self.recorded:
                self.plan[job.sample.id] = digest([job.fingerprint, self.request(job)], 4)
                if len(kept) <= _JOBS_KEPT:
                    kept.append(job)
            calls_model |= not self.script_of(job)
            calls_user |= "simulated_user" in job.sample.fields and not self.user_script_of(job)
            for step in job.steps:
                if (judge := step.check.judge) and judge.model and step.options is not None:
                    judges[judge.name] = replace(judge.model, lacks_key="") if judge.fallback else judge.model
        self._kept = None if self.recorded or len(kept) > _JOBS_KEPT else kept
        models = [(self.setup.place("model"), self.agent.model)] if self.agent.model and calls_model else []
        if calls_user and self.suite.user_model and self.calls_agent and not self.recorded:
            models.append((self.suite.root["user_model"].place, self.suite.user_model))
        return models + [(self.suite.root["judge_model"].place, model) for model in judges.values()]

    def jobs(self) -> Iterator[Job]:
        if self._kept is not None:
            return iter(self._kept)
        if self.plan is not None:
            self.planner = self.new_planner()
        return self._selected()

    def _selected(self) -> Iterator[Job]:
        self.all_samples = blake2b(digest_size=8)
        return (
            selected_jobs(self.selection, self.planner, self.all_samples, self.suite.problems)
            if self.selection.filters
            else self.planner.jobs()
        )

    def trial_numbers(self, job: Job) -> Sequence[int]:
        return self.agent.trial_numbers(job, self.suite.repeats)

    def script_of(self, job: Job) -> dict[str, list[Any]] | None:
        """The scripted replies of the agent's model."""
        fields = job.sample.fields
        script: dict[str, list[Any]] | None = None if self.selection.no_mocks else fields.get("mock_responses")
        if script and "simulated_user" in fields:
            return {marker: replies for marker, replies in script.items() if marker != "simulated_user"} or None
        return script

    def user_script_of(self, job: Job) -> list[Any] | None:
        return None if self.selection.no_mocks else job.sample.fields.get("mock_responses", {}).get("simulated_user")

    def request(self, job: Job) -> Any:
        return identity.request(
            self.setup, self.agent, job, None if self.selection.no_mocks else job.sample.fields.get("mock_responses")
        )

    # Each is taken once, so that a file edited during the run is not mistaken for the one that ran.
    @cached_property
    def identity(self) -> dict[str, str]:
        return identity.of_target(self.setup, self.agent)

    @cached_property
    def version(self) -> TargetVersion:
        return identity.version_of(self.setup, self.agent)

    @cached_property
    def grading(self) -> str:
        return identity.of_grading(self.suite)
