"""What all trials share: the starting state, the tools and the hooks. Nothing here changes during a run."""

import importlib
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from evalsuite.acting.function_tools import tools_in
from evalsuite.acting.hooks import Hook, command_hook, function_hook
from evalsuite.acting.tool import Json, Tool, WrongArguments, what_went_wrong
from evalsuite.acting.written_tools import written_tool
from evalsuite.config.acting_keys import HOOKS
from evalsuite.config.suite import Suite, TargetConfig, TargetTemplate, WorldConfig
from evalsuite.config.user_code import find_user_object, import_user_module
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.problems import BadValue, SuiteError, Unmeasurable, nearest, refuse
from evalsuite.processes.programs import CODE, located
from evalsuite.processes.threads import AgentLoop
from evalsuite.records.acting import StateChanges
from evalsuite.records.changes import apply, differences, merge_into
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript
from evalsuite.text.looks import comparable
from evalsuite.values.jsonio import digest, plain
from evalsuite.values.own_copy import OwnCopy


class World:
    """A suite with no `environment` has one too, which holds only its model's tools."""

    def __init__(self, suite: Suite, target: TargetConfig, calls_agent: bool) -> None:
        """Its problems go to the suite's."""
        self._suite, self.folder = suite, suite.path.parent.resolve()
        config = suite.world or WorldConfig(suite.root["environment"], {})
        self.has_state, self._state, settings = suite.world is not None, config.state, config.settings
        self.tools: dict[str, Tool] = {}
        self.hooks: dict[str, Hook] = {}
        self.mcp: Json | None = None
        self.templates: list[TargetTemplate] = []
        self.files: dict[str, Path] = {}
        """Those of its code."""
        self.loop = AgentLoop()
        own = target.node["tools"].items() if target.entry.has_tools and "tools" in target.options else []
        for node in [*own, *(config.node["tools"].items() if "tools" in settings else ())]:
            with self._reporting(node):
                self._add_tools(node)
        for name in (name for name in HOOKS if name in settings):
            with self._reporting(config.node[name]):
                self.hooks[name] = self._hook(settings[name], config.node[name])
        if (mcp := settings.get("mcp")) and calls_agent and not target.recorded:
            with self._reporting(config.node["mcp"]):
                importlib.import_module("evalsuite.acting.mcp_tools")
                self.mcp = mcp | ({"command": self._located(mcp["command"])} if "command" in mcp else {})

    @contextmanager
    def _reporting(self, node: Node) -> Iterator[None]:
        try:
            yield
        except SuiteError as error:
            self._suite.problems.extend(problem.at(problem.place or node.place) for problem in error.problems)
        except BadValue as error:
            self._suite.problems.add_bad_value(error, node.place)

    def _add_tools(self, node: Node) -> None:
        if isinstance(node.value, dict):
            tool, asked = written_tool(node, self._suite)
            tools, self.templates = [tool], self.templates + asked
        else:
            module = import_user_module(node.value, node.document.folder, node.place)
            self.files |= {node.value: Path(module.__file__)} if module.__file__ else {}
            if not (tools := tools_in(module)):
                raise refuse("no-tools", name=node.value)
        for tool in tools:
            if self.has_state and tool.name in self.tools:
                raise refuse("repeated-tool", name=tool.name)
            self.tools[tool.name] = tool

    def _located(self, words: list[str]) -> list[str]:
        self.files |= {
            word: self.folder / word for word in words if word.endswith(CODE) and (self.folder / word).is_file()
        }
        return located(words, self.folder)

    def _hook(self, written: str | list[str], node: Node) -> Hook:
        if isinstance(written, list):
            return command_hook(self._located(written), self.folder)
        function, files = find_user_object(written, node.document.folder, node.place)
        self.files |= files
        if not callable(function):
            raise BadValue("bad-hook")
        # Calling a function that yields would run none of it.
        if inspect.isgeneratorfunction(inner := inspect.unwrap(function)) or inspect.isasyncgenfunction(inner):
            raise BadValue("bad-hook.yields")
        return function_hook(function, self.loop)

    @property
    def is_real(self) -> bool:
        """Whether trials act on something outside evalsuite."""
        return bool(self.hooks or self.mcp)

    @cached_property
    def state_digest(self) -> str:
        return digest(self._state)

    def _start_digest(self, sample: Sample) -> str:
        return digest([self.state_digest, sample.fields.get("initial_state")], 4)

    def start(self, sample: Sample) -> Json:
        state = OwnCopy(self._state or {})
        try:
            merge_into(state, plain(sample.fields.get("initial_state", {})))
        except LookupError as error:
            raise Unmeasurable(say("error.initial-state", why=error)) from None
        return state

    def changes(self, sample: Sample, end: Json) -> StateChanges:
        return StateChanges(self._start_digest(sample), list(differences(self.start(sample), end)))

    def untouched(self, sample: Sample) -> StateChanges | None:
        """After an agent that does nothing. What a real system starts with is known only if the suite says."""
        is_known = self._state is not None or "snapshot" not in self.hooks
        return StateChanges(self._start_digest(sample), []) if self.has_state and is_known else None

    def end_state(self, sample: Sample, changes: StateChanges | None) -> Json:
        if changes is None:
            raise Unmeasurable(say("error.no-state"))
        if changes.start != self._start_digest(sample):
            raise Unmeasurable(say("error.state-changed"))
        state = self.start(sample)
        for change in changes.changes:
            apply(change, state)
        return state

    def expected_state(self, sample: Sample, calls: list[Json]) -> Json:
        """A call that fails is the sample's fault. One of a tool that the environment lacks changes nothing."""
        state = self.start(sample)
        if calls and not self.tools:
            raise Unmeasurable(say("error.nothing-to-play"))
        for call in calls:
            name = call["name"]
            try:
                if tool := self._tool(name):
                    tool.run(state, call.get("arguments", {}), sample)
                elif meant := nearest(name, self.tools, 0.9):
                    raise ValueError(say("fix.did-you-mean", meant=meant))
            except (Exception, SystemExit) as error:
                raise Unmeasurable(say("error.expected-call", name=name, why=what_went_wrong(error))) from None
        return state

    def has_tool(self, name: str) -> bool:
        return self._tool(name) is not None

    def _tool(self, name: str) -> Tool | None:
        """Names are matched as the checks on tools match them."""
        alike = (tool for tool in self.tools.values() if comparable(tool.name) == comparable(name))
        return self.tools.get(name) or next(alike, None)

    def tool_like(self, name: str) -> str | None:
        return None if self.has_tool(name) else nearest(name, self.tools, 0.85)

    def played(self, sample: Sample, transcript: Transcript) -> Transcript:
        """With the state that its calls reach. One that failed when it was made has changed nothing."""
        if not (self.has_state and self.tools) or transcript.tool_calls is None:
            return transcript
        calls = [(call, tool) for call in transcript.tool_calls if not call.error and (tool := self._tool(call.name))]
        if any(call.lacks_arguments for call, _ in calls):
            return transcript
        state = self.start(sample)
        for call, tool in calls:
            try:
                tool.run(state, call.arguments, sample)
            except (Exception, SystemExit) as error:
                # Anything else is the tool's refusal, which many logs do not mark as one.
                if isinstance(error, Unmeasurable) or (isinstance(error, WrongArguments) and call.result):
                    raise Unmeasurable(say("error.unplayable-call", name=call.name, why=error)) from None
        return replace(transcript, state=self.changes(sample, state))
