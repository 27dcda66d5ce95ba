"""What every target is built from, and what it is asked."""

import asyncio
import copy
import os
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from evalsuite import limits
from evalsuite.acting.stage import Stage
from evalsuite.acting.world import World
from evalsuite.config.suite import Job, Suite, TargetConfig, TargetTemplate
from evalsuite.documents.files import read_text
from evalsuite.i18n import say
from evalsuite.net.apis import APIS
from evalsuite.net.apis.reply import Json, Reply
from evalsuite.net.incoming import Incoming
from evalsuite.net.script import Script, prompt_text
from evalsuite.net.services import Services, Tab
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.net.transport import Read, Request
from evalsuite.plugins.harness import Harness
from evalsuite.problems import BadValue, Place, SuiteError, Unmeasurable
from evalsuite.records.messages import Message, ToolCall, as_messages
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.results import Answer
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, with_totals
from evalsuite.templating.sandbox import Absent
from evalsuite.templating.templates import Template
from evalsuite.values.jsonio import plain
from evalsuite.values.quoting import as_text


def new_id() -> str:
    return os.urandom(16).hex()


class Conversation(Struct, dict=True):
    """One trial's state, across its turns."""

    sample: Sample
    trial: int
    services: Services
    script: Script | None
    watch: Stopwatch
    stage: Stage
    id: str = field(default_factory=new_id)
    history: list[Message] = []
    memory: Any = None
    """Whatever the agent needs to carry on, such as a framework's session."""
    partial: Transcript | None = None
    """What had happened when the turn broke off."""
    calls_so_far: Callable[[], list[ToolCall]] = list
    """Those of this turn, from an agent that is still running or has crashed."""
    tab: Tab = field(default_factory=Tab)
    is_over: bool = False
    """The agent has ended it, as by handing it to a person."""
    model_behind_harness: ModelConfig | None = None
    address_behind_harness: str | None = None
    harness_replies: list[Reply] = []
    """What `harness.llm` has been answered in this turn."""

    @cached_property
    def harness(self) -> Harness:
        """One for the whole trial, so that its setup can leave something on it for the agent."""
        our_loop, sample = asyncio.get_running_loop(), self.sample

        def ask(prompt: Any) -> str:
            if self.script:
                return as_text(self.script.next_reply(prompt_text(prompt)))
            if (model := self.model_behind_harness) is None:
                raise Unmeasurable(say("error.harness-without-model"))
            asking = self.ask(model, APIS[model.api].encode(as_messages(plain(prompt))), [])
            self.harness_replies.append(reply := asyncio.run_coroutine_threadsafe(asking, our_loop).result())
            self.partial = with_totals(Transcript(), self.harness_replies)
            return reply.text

        fields, columns, variables = copy.deepcopy((sample.fields, sample.columns, sample.variables))
        own = Sample(sample.id, fields, columns, variables, sample.origin, sample.line)
        harness = Harness(own, self.id, ask, lambda: self.script_address() or self.address_behind_harness)
        harness.trial, harness.state, harness.tools = self.trial, self.stage.state, self.stage.functions()
        return harness

    def broken_off_turn(self) -> Transcript | None:
        calls = self.calls_so_far()
        return replace(self.partial or Transcript(), tool_calls=calls) if calls else self.partial

    async def ask(self, model: ModelConfig, history: list[Json], tools: list[Json]) -> Reply:
        return await self.services.ask(model, history, tools, self.watch, self.tab)

    async def send(
        self, build: Callable[[], Request], read: Callable[[Incoming], Awaitable[Read]], server_remembers: bool = True
    ) -> Read:
        """A turn that the server may have acted on is never sent twice into one conversation."""

        def start_again() -> Request | None:
            # A real system was set up under this conversation's id, so there can be no other.
            if self.history or self.stage.world.is_real:
                return None
            self.id, self.memory = new_id(), None
            return build()

        return await self.services.transport.send(build(), read, self.watch, start_again if server_remembers else None)

    def script_address(self) -> str | None:
        if self.script is None:
            return None
        from evalsuite.net.endpoint import address_of

        return address_of(self.script, self.id)

    def render(self, template: Template, turn: Sample, **own: Any) -> Any:
        own |= {"history": self.history, "conversation_id": self.id, "trial": self.trial}
        if self.stage.world.has_state and "state" in template.names:
            own["state"] = self.stage.state

        def scope(name: str) -> Any:
            return self.script_address() if name == "llm_base_url" else own[name] if name in own else turn.lookup(name)

        try:
            return template.render(scope)
        except Absent as absent:
            raise Unmeasurable(say("error.target-lacks", name=absent.name)) from None


class Agent:
    """A target that is ready to be asked."""

    model: ModelConfig | None = None
    """The model that it calls itself."""
    uses_http = False
    is_handed_tools = False
    """Whether it acts through the environment's tools. Any other agent's calls are played on the state afterwards."""
    can_fetch_tools = False
    """Whether it runs in this process, where `current_harness()` gives it the state and the tools."""

    def trial_numbers(self, job: Job, repeats: int) -> Sequence[int]:
        return range(repeats)

    def known_answer(self, job: Job) -> Answer | None:
        """The answer, where it can be had without asking."""
        return None

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        raise NotImplementedError

    def advice_on(self, reply: str, conversation_id: str) -> Iterator[str]:
        """For `try`: what its first reply suggests that the suite lacks."""
        yield from ()


class Setup(Struct):
    """Helps a target's factory read its options, and notes what the target depends on."""

    suite: Suite
    config: TargetConfig
    world: World
    templates: list[TargetTemplate] = []
    files: dict[str, Path] = {}
    """The files that the suite names for it."""
    further_files: set[Path] = set()
    """The rest of its own that can be seen, such as the modules that it imports."""

    @property
    def folder(self) -> Path:
        return self.suite.path.parent

    def place(self, *path: str | int) -> Place:
        return self.config.node.below(path).place

    def template(self, source: Any, *path: str | int, own_names: Iterable[str] = ()) -> Template:
        try:
            template = Template(source)
        except BadValue as error:
            raise SuiteError(error.problem.at(self.place(*path))) from None
        if template.names:
            self.templates.append(TargetTemplate(template, self.place(*path), self.suite.state_names.union(own_names)))
        return template

    def text(self, key: str, inline: str | None, file: str | None) -> Template | None:
        """An option that may be written in the suite or kept in a file."""
        if file is None:
            return None if inline is None else self.template(inline, key)
        self.files[file] = self.folder / file
        return self.template(read_text(self.folder / file, limits.YAML_BYTES, self.place(f"{key}_file")), f"{key}_file")

    def model(self, settings: dict[str, Any]) -> ModelConfig:
        try:
            return self.suite.environment.model(settings)
        except BadValue as error:
            raise SuiteError(error.problem.at(self.place("model", "base_url"))) from None
