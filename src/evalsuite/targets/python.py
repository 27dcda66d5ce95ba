"""Python functions and agent objects."""

import asyncio
import copy
import inspect
import traceback
from collections.abc import AsyncIterator, Iterator
from functools import partial, reduce
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace

from evalsuite.config.user_code import import_user_module, user_frame
from evalsuite.i18n import say
from evalsuite.net.apis import APIS
from evalsuite.net.apis.reply import unknown_finish
from evalsuite.net.script import prompt_text
from evalsuite.plugins import harness as harnesses
from evalsuite.plugins.harness import Harness
from evalsuite.plugins.registry import target
from evalsuite.problems import BadValue, Unmeasurable, describe_exception, shown_path, suggest
from evalsuite.records.messages import as_messages
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, from_answer, with_totals
from evalsuite.state.context import current
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.frameworks import adapter_for
from evalsuite.targets.frameworks.vendor_tracing import keep_traces_here
from evalsuite.targets.own_files import with_imports
from evalsuite.targets.threads import AgentLoop, in_thread
from evalsuite.values import kinds
from evalsuite.values.jsonio import plain
from evalsuite.values.quoting import as_text


class AgentCrash(Unmeasurable):
    def __init__(self, error: BaseException) -> None:
        inside = user_frame(error)
        super().__init__(describe_exception(error) + (say("error.at", where=inside) if inside else ""))
        self.traceback = "".join(traceback.format_exception(error))


_NAME = {**kinds.TEXT, "type": "string", "pattern": r":[^\s\d:/\\-][^\s:/\\-]*$"}


@target
def python(name: Annotated[str, _NAME], *, model: dict[str, Any] | None = None, _setup: Setup) -> Agent:
    """A Python function of `(input)` or `(input, harness)`, sync or async, or an agent object.

    name: `file.py:name` or `package.module:name`. Example: agent.py:answer
    model: The model behind `harness.llm` when there is no script. Default: `judge_model`. Example: {name: gpt-5.4-mini}
    """
    module_name, colon, attribute = name.rpartition(":")
    if not (colon and attribute.replace(".", "").isidentifier()):
        raise BadValue("bad-python-name", name=name)
    module = import_user_module(module_name, _setup.folder, _setup.place("python"))
    if module.__file__:
        _setup.files[module_name] = Path(module.__file__)
        _refuse_hidden_imports(Path(module.__file__).resolve(), _setup.folder.resolve())
    try:
        found = reduce(getattr, attribute.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if key[0] != "_" and not inspect.ismodule(value)]
        raise BadValue(
            "unknown-function", fix=suggest(attribute, own), module_name=module_name, attribute=attribute
        ) from None
    return PythonAgent(found, _setup.model(model) if model else _setup.suite.judge_model, _setup)


def _refuse_hidden_imports(file: Path, folder: Path) -> None:
    """A notebook or pytest may have imported another tools.py already, and the agent would get that one."""
    if hidden := current().modules.hidden():
        for own in hidden.keys() & with_imports([file], [folder]) - {file}:
            raise BadValue("hidden-import", own=shown_path(own), other=hidden[own])


def _wants_harness(function: Any) -> bool:
    try:
        signature = inspect.signature(function)
    except ValueError:  # some built-in functions have none
        return False
    parameters = list(signature.parameters.values())
    second = (
        parameters[1] if len(parameters) > 1 and parameters[1].kind <= parameters[1].POSITIONAL_OR_KEYWORD else None
    )
    wanted = "harness" in signature.parameters or (second is not None and second.default is second.empty)
    try:
        signature.bind(None, **{_harness_name(function): None} if wanted else {})
    except TypeError:
        raise BadValue("bad-agent.parameters", signature=signature) from None
    return wanted


def _harness_name(function: Any) -> str:
    names = list(inspect.signature(function).parameters)
    return "harness" if "harness" in names else names[1]


class PythonAgent(Agent):
    def __init__(self, agent: Any, real_model: ModelConfig | None, setup: Setup) -> None:
        self._agent, self._adapter, self.real_model = agent, adapter_for(agent), real_model
        if not self._adapter and (not callable(agent) or inspect.isclass(agent)):
            fix = say("bad-agent.compile") if hasattr(agent, "compile") else say("bad-agent.name-one")
            raise BadValue("bad-agent", fix=fix, name=type(agent).__name__)
        self._harness_name = _harness_name(agent) if not self._adapter and _wants_harness(agent) else None
        self._real_address = real_model.base_url if real_model and setup.config.options.get("model") else None
        self._real_address = self._real_address or setup.suite.environment.get("OPENAI_BASE_URL") or None
        self.takes_harness = self._harness_name is not None
        self._loop = AgentLoop()
        keep_traces_here()

    def _harness(self, conversation: Conversation, costs: list[Any]) -> Harness:
        our_loop, model, sample = asyncio.get_running_loop(), self.real_model, conversation.sample

        def ask(prompt: Any) -> str:
            if conversation.script:
                return as_text(conversation.script.next_reply(prompt_text(prompt)))
            if model is None:
                raise Unmeasurable(say("error.harness-without-model"))
            history = APIS[model.api].encode(as_messages(plain(prompt)))
            asking = conversation.ask(model, history, [])
            costs.append(reply := asyncio.run_coroutine_threadsafe(asking, our_loop).result())
            conversation.partial = with_totals(Transcript(), costs)
            return reply.text

        fields, columns, variables = copy.deepcopy((sample.fields, sample.columns, sample.variables))
        own = Sample(sample.id, fields, columns, variables, sample.origin, sample.line)
        harness = Harness(own, conversation.id, ask, lambda: conversation.script_address() or self._real_address)
        harness.history = copy.deepcopy(conversation.history)
        return harness

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        question, replies, waited = copy.deepcopy(turn.input), list[Any](), conversation.watch.waited
        harnesses.active.set(harness := self._harness(conversation, replies))
        pieces: list[Any] = []
        if self._adapter:
            value, error, took = await self._loop.run(partial(self._adapter, self._agent, question, conversation))
        else:
            call = partial(self._agent, question, **{self._harness_name: harness} if self._harness_name else {})
            if inspect.iscoroutinefunction(self._agent):
                value, error, took = await self._loop.run(call)
            else:
                value, error, took = await in_thread(lambda: _drained(call(), pieces))
                if inspect.isawaitable(value) or isinstance(value, AsyncIterator):
                    value, error, took = await self._loop.run(partial(_finished, value, pieces))
        if error:
            if pieces and isinstance(said := _joined(pieces), str):
                conversation.partial = with_totals(from_answer(said), replies)
            raise error if isinstance(error, Unmeasurable) else AgentCrash(error)
        transcript = from_answer(value, [*conversation.history, *as_messages(turn.input)])
        latency = round(max(0, took - (conversation.watch.waited - waited) * 1000), 3)
        return with_totals(replace(transcript, latency_ms=latency, unknown_finish=unknown_finish(replies)), replies)


def _joined(pieces: list[Any]) -> Any:
    """A streaming agent yields pieces of text, or messages."""
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces


def _drained(value: Any, pieces: list[Any]) -> Any:
    """`pieces` keeps what a generator said, even if it then breaks off."""
    if not isinstance(value, Iterator) or inspect.isawaitable(value):
        return value
    pieces.extend(value)
    return _joined(pieces)


async def _finished(value: Any, pieces: list[Any]) -> Any:
    if inspect.isawaitable(value):
        return await value
    async for piece in value:
        pieces.append(piece)
    return _joined(pieces)
