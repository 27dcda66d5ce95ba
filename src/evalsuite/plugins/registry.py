"""Checks, metrics, targets and reporters by name. Built-in ones and plugins register the same way."""

import inspect
from collections.abc import Callable
from functools import cached_property
from types import ModuleType
from typing import Any, Literal, TypeVar, overload

from msgspec import Struct

from evalsuite.i18n import say
from evalsuite.plugins import signatures
from evalsuite.problems import BadValue
from evalsuite.values.kinds import Schema

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = Literal["check", "never", "metric", "target", "reporter"]
_MARK = "_evalsuite_entries"


class Entry(Struct, frozen=True, eq=False, dict=True):
    kind: Kind
    name: str
    function: Callable[..., Any]
    shorthand: bool = True
    """Whether `- name: value` sets the first option."""
    from_sample: tuple[str, str] | None = None
    """An option, and the sample's field that it defaults to."""
    rules: tuple[Schema, ...] = ()
    """Combinations of options that are refused, each made by `kinds.forbidding`. An editor sees these too."""
    validate: Callable[[dict[str, Any], bool], None] | None = None
    """Given the options and `negate`, raises BadValue for what is wrong in a way that no rule can say."""
    reads_answer: bool = False
    reads_state: bool = False
    instead_of_sample: tuple[str, ...] = ()
    """Options that, when given, leave no use for `from_sample`."""
    measurement: str | None = None
    """An option whose template is the check itself. It must read something, and is worked out for each trial."""
    judge_option: str | None = None
    """The option that names a judge. A check that takes `_judge` and has none asks `judge_model` for pass or fail."""
    reads_samples: bool = False
    """A target whose answers are in the samples already, so that asking it costs nothing."""
    has_tools: bool = False
    """A target whose option `tools` lists tools that are written in the suite."""
    is_for_people: bool = False
    """A check that only a person's mark can decide."""
    model_key: str = "judge_model"
    """The suite's key for the model behind `_judge`."""
    calls: int = 1
    """How often it asks that model about one answer."""
    labels_trials: bool = False
    """A metric that is a check too: its function is given one trial, and its `details` have the two labels."""
    gives_way: bool = False
    """It is newer than plugins are, so a plugin of its name takes its place."""

    @cached_property
    def summary(self) -> str:
        return signatures.summary(self.function)

    @cached_property
    def options(self) -> Schema:
        # The first parameter is the trial, the trials or the run; a target's are all options.
        return signatures.options_schema(self.function, skip=self.kind != "target")

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {name: option["default"] for name, option in self.options["properties"].items() if "default" in option}

    @cached_property
    def main_option(self) -> str | None:
        return next(iter(self.options["properties"]), None) if self.shorthand else None

    @cached_property
    def sample_option(self) -> str:
        return self.from_sample[0] if self.from_sample else ""

    @cached_property
    def is_built_in(self) -> bool:
        return self.function.__module__.startswith("evalsuite.")

    def takes(self, parameter: str) -> bool:
        """Whether the function asks for something that evalsuite fills in, such as `_setup`."""
        return parameter in self.function.__annotations__

    @cached_property
    def waits(self) -> bool:
        return inspect.iscoroutinefunction(self.function)


def register(kind: Kind, name: str | None = None, **traits: Any) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        entry = Entry(kind, name or function.__name__, function, **traits)
        setattr(function, _MARK, (*getattr(function, _MARK, ()), entry))
        return function

    return mark


class _Decorator:
    """Used bare (`@check`) or with another name than the function's (`@check(name="cites")`)."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind

    @overload
    def __call__(self, function: Function, /) -> Function: ...
    @overload
    def __call__(self, /, *, name: str | None = None) -> Callable[[Function], Function]: ...
    def __call__(self, function: Any = None, /, *, name: str | None = None) -> Any:
        mark: Callable[[Any], Any] = register(self._kind, name)
        return mark if function is None else mark(function)


check = _Decorator("check")
metric = _Decorator("metric")
target = _Decorator("target")
reporter = _Decorator("reporter")


class Registry:
    """The names that one suite can use. Each suite has its own, so one suite's plugins never reach another."""

    def __init__(self, *modules: ModuleType) -> None:
        self.checks: dict[str, Entry] = {}
        self.never: dict[str, Entry] = {}
        """The kinds of rule that a suite may list under `never`."""
        self.metrics: dict[str, Entry] = {}
        self.targets: dict[str, Entry] = {}
        self.reporters: dict[str, Entry] = {}
        for module in modules:
            self.add(module)

    def add(self, holder: object) -> list[Entry]:
        """Take in the marked functions of a module, or one such function."""
        values = list(vars(holder).values()) if isinstance(holder, ModuleType) else [holder]
        entries = [entry for value in values if inspect.isfunction(value) for entry in getattr(value, _MARK, ())]
        for entry in entries:
            tables = {"check": self.checks, "never": self.never, "target": self.targets, "reporter": self.reporters}
            tables["metric"] = self.metrics
            if (owner := tables[entry.kind].setdefault(entry.name, entry)).gives_way:
                tables[entry.kind][entry.name] = entry
            elif owner is not entry:
                name, kind = entry.name, say(f"plugin-kind.{entry.kind}")
                if owner.is_built_in:
                    raise BadValue("plugin-name-taken", name=name, kind=kind)
                raise BadValue("plugin-name-taken.by-plugin", name=name, kind=kind, module=owner.function.__module__)
        return entries
