"""Python functions and agent objects."""

import copy
import inspect
import traceback
from collections.abc import AsyncIterator, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace

from evalsuite.config.user_code import find_user_object, user_frame
from evalsuite.i18n import say
from evalsuite.net.apis.reply import unknown_finish
from evalsuite.plugins import harness as harnesses
from evalsuite.plugins.registry import target
from evalsuite.problems import BadValue, Unmeasurable, describe_exception, shown_path
from evalsuite.processes.threads import in_thread
from evalsuite.records.messages import as_messages
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, from_answer, with_totals
from evalsuite.state.context import current
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.frameworks import adapter_for
from evalsuite.targets.frameworks.vendor_tracing import keep_traces_here
from evalsuite.targets.own_files import with_imports
from evalsuite.values import kinds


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
    found, files = find_user_object(name, _setup.folder, _setup.place("python"))
    _setup.files |= files
    for file in files.values():
        _refuse_hidden_imports(file.resolve(), _setup.folder.resolve())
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
        self.takes_harness = self.is_handed_tools = self._harness_name is not None
        self.can_fetch_tools = True
        self._loop = setup.world.loop
        keep_traces_here()

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        question, waited, stage = copy.deepcopy(turn.input), conversation.watch.waited, conversation.stage
        conversation.model_behind_harness, conversation.address_behind_harness = self.real_model, self._real_address
        replies = conversation.harness_replies = []
        harnesses.active.set(harness := conversation.harness)
        harness.history, ledger = copy.deepcopy(conversation.history), stage.begin_turn(turn)
        conversation.calls_so_far = ledger.calls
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
        if stage.tools:
            transcript = ledger.added_to(replace(transcript, tool_calls=transcript.tool_calls or []))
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
