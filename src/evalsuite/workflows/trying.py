"""`evalsuite try`: a few turns with a suite's agent, and no checks."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evalsuite.config.loader import load_suite
from evalsuite.config.suite import Job
from evalsuite.documents.node import Node
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.engine.driver import Work, run_each
from evalsuite.engine.prepared import Prepared
from evalsuite.i18n import say
from evalsuite.net.events import events_in
from evalsuite.planning.vocabulary import TARGET_NAMES
from evalsuite.problems import Problems, refuse
from evalsuite.records.inspections import Tried, TriedTurn
from evalsuite.records.results import TrialRecord
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript
from evalsuite.samples.source import FileOrigin
from evalsuite.targets.agent import Agent, Conversation
from evalsuite.targets.streams.advice import sessions_in
from evalsuite.workflows import loading
from evalsuite.workflows.suite_files import suite_file

_NOT_NEEDED = ("checks", "scorer", "slos", "never", "baseline", "judges")


class _Overheard(Agent):
    """Keeps the replies to each turn as they came."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self.uses_http, self.is_handed_tools = agent, agent.uses_http, agent.is_handed_tools
        self.can_fetch_tools = agent.can_fetch_tools
        self.replies: list[list[str]] = []
        self.conversation_id = ""
        self.sessions: set[Any] = set()

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        self.replies.append(heard := list[str]())
        conversation.services.transport.overhear = heard.append
        try:
            return await self._agent.answer(turn, conversation)
        finally:
            self.conversation_id = conversation.id
            self.sessions.update(map(str, list(sessions_in(events_in(heard[-1])[0]).values())[:1] if heard else ()))


def _prepare(path: Path, label: str | None) -> Prepared:
    """A suite may have no samples or checks yet."""
    root = load_yaml(path := suite_file(path), Problems())
    if isinstance(root.value, dict):
        kept = {key: node for key, node in root.entries() if key not in _NOT_NEEDED and node.value is not None}
        root = root.holding({"samples": Node.at([{"input": "?"}], root.place, path.parent)} | kept)
    suite = load_suite(path, loading.registry(), content=root)
    prepared = loading.with_target(suite, label, calls_agent=True, no_mocks=True)
    suite.problems.raise_if_any()
    if prepared.recorded:
        raise refuse("cannot-try", suite.root["target"].place)
    return prepared


def _carrier(prepared: Prepared) -> Sample:
    """The first sample lends its columns, where the target's templates use any."""
    suite = prepared.suite
    wanted = {name for one in prepared.setup.templates for name in one.template.names - one.own_names}
    if wanted - {"input", *TARGET_NAMES, *suite.variables}:
        for sample in prepared.planner.stream.read(suite.sources):
            return sample.without("turns", "mock_responses", "simulated_user")
        suite.problems.raise_if_any()
    return Sample("try", {}, {}, suite.variables, FileOrigin(str(suite.path)), 0)


def try_turns(path: Path, texts: list[str], label: str | None = None) -> Tried:
    prepared = _prepare(path, label)
    agent, sample = prepared.agent, _carrier(prepared)
    prepared.agent = overheard = _Overheard(agent)
    turns = [replace(sample, fields=sample.fields | {"input": text}) for text in texts]
    records: list[TrialRecord] = []
    job = Job(turns[0], [], turns if turns[1:] else None)
    run_each(prepared, [Work(job, 0)], lambda record, _: records.append(record))
    (record,) = records
    read = record.turns or ([] if record.transcript.output is None and record.error else [record.transcript])
    tried = [
        TriedTurn(text, replies, read[index] if index < len(read) else None)
        for index, (text, replies) in enumerate(zip(texts, overheard.replies, strict=False))
    ]
    last = next((replies[-1] for replies in overheard.replies[:1] if replies), "")
    advice = [line for line in agent.advice_on(last, overheard.conversation_id) if line not in (record.error or "")]
    if len(overheard.sessions) > 1:
        advice.append(say("advice.new-session"))
    return Tried(record.transcript, tried, record.error or "", advice)
