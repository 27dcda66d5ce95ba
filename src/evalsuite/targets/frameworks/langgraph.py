"""Compiled LangGraph graphs."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command
from msgspec.structs import replace

from evalsuite.acting.ledger import Entry, Ledger, with_usage
from evalsuite.problems import describe_exception
from evalsuite.records.messages import as_messages, last_answer
from evalsuite.records.transcript import WAITING, Transcript, from_answer
from evalsuite.targets.agent import Conversation
from evalsuite.values.jsonio import plain

_INTERRUPT = "__interrupt__"


@dataclass
class _Thread:
    messages: list[Any] = field(default_factory=list)
    resumes_with_answer: bool = False


class _Tools(BaseCallbackHandler):  # type: ignore[misc]
    """Hears of a tool wherever it runs, even where no message tells of it."""

    run_inline = True

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._running = ledger, dict[UUID, Entry]()

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **more: Any) -> None:
        arguments = input_str if more.get("inputs") is None else more["inputs"]
        self._running[run_id] = self._ledger.started(serialized["name"], arguments, more.get("tool_call_id"))

    def on_tool_end(self, output: Any, *, run_id: UUID, **more: Any) -> None:
        _end(self._running.pop(run_id), output)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **more: Any) -> None:
        if not isinstance(error, GraphBubbleUp):  # which is how a tool stops for approval
            self._running.pop(run_id).end(None, describe_exception(error))


def _end(entry: Entry, output: Any) -> None:
    if isinstance(output, ToolMessage):
        entry.end(output.content, output.text if output.status == "error" else None)
    else:
        entry.end(None if isinstance(output, Command) else output)


def _messages_in(state: Any) -> list[Any] | None:
    messages = state.get("messages") if isinstance(state, dict) else None
    return messages if isinstance(messages, list) else None


def _key(message: Any) -> Any:
    return getattr(message, "id", None) or id(message)


class _NewMessages:
    """Those that any state of the graph or its subgraphs had during the turn, though it may have dropped them since."""

    def __init__(self, ledger: Ledger, earlier: list[Any]) -> None:
        self._ledger, self._graphs = ledger, set[tuple[str, ...]]()
        self._old = {_key(message): message for message in earlier}
        self.anywhere: dict[Any, Any] = {}
        self.at_the_top: dict[Any, Any] = {}

    def take(self, graph: tuple[str, ...], state: Any) -> None:
        is_as_it_began = graph not in self._graphs
        self._graphs.add(graph)
        for message in _messages_in(state) or ():
            if is_as_it_began and _key(message) not in self.anywhere:
                self._old[_key(message)] = message
            if (key := _key(message)) in self._old:
                continue
            if key not in self.anywhere:
                self._note(message)
            self.anywhere[key] = message
            if not graph:
                self.at_the_top[key] = message

    def _note(self, message: Any) -> None:
        if isinstance(message, AIMessage):
            for index, call in enumerate(message.tool_calls):
                self._ledger.asked(call["name"], call["args"], call["id"], with_previous=index > 0)
        elif isinstance(message, ToolMessage) and (entry := self._ledger.latest(message.tool_call_id)):
            _end(entry, message)

    def said(self, final: list[Any]) -> list[Any]:
        """In order, but the answer is the last that the final state has. A summary may have been written after it."""
        kept = [m for m in final if _key(m) in self.at_the_top and isinstance(m, AIMessage)][-1:]
        answer = [m for m in kept if not m.tool_calls]
        said = [m for m in self.at_the_top.values() if not (answer and m is answer[0])] + answer
        if any(isinstance(m, AIMessage) and m.text and all(m is not k for k in final) for m in said[-1:]):
            said.append(AIMessage(kept[0].text if kept else ""))  # the graph has withdrawn its answer
        asked = {
            call["id"] for m in said if isinstance(m, AIMessage) for call in (*m.tool_calls, *m.invalid_tool_calls)
        }
        return [m for m in said if not isinstance(m, ToolMessage) or m.tool_call_id in asked]


def _input(graph: Any, question: Any, thread: _Thread) -> Any:
    if thread.resumes_with_answer:
        return Command(resume=question)
    state = question if isinstance(question, dict) else {"messages": as_messages(question)}
    if thread.messages and "messages" in state and not getattr(graph, "checkpointer", None):
        return state | {"messages": [*thread.messages, *state["messages"]]}
    return state


async def ask(graph: Any, question: Any, conversation: Conversation, ledger: Ledger) -> Transcript:
    thread: _Thread = conversation.memory or _Thread()
    config = {"configurable": {"thread_id": conversation.id}, "callbacks": [_Tools(ledger)]}
    new, final, interrupts = _NewMessages(ledger, thread.messages), None, None
    steps = graph.astream(_input(graph, question, thread), config, stream_mode=["values", "updates"], subgraphs=True)
    async for inner, mode, state in steps:
        if isinstance(state, dict) and _INTERRUPT in state:
            interrupts = interrupts if inner else state[_INTERRUPT]
        elif mode == "values":
            new.take(inner, state)
            final = final if inner else state
    messages = _messages_in(final)
    conversation.memory = _Thread(messages or [], bool(interrupts and getattr(graph, "checkpointer", None)))
    if isinstance(final, dict) and isinstance(shown := getattr(graph, "output_channels", None), list):
        final = {key: value for key, value in final.items() if key in shown}
    data = plain(final)
    if _messages_in(data) is not None:
        transcript = from_answer(data | {"messages": plain(new.said(messages or []))}, as_messages(question))
    elif interrupts is None and data != question:
        transcript = from_answer({"output": data} if isinstance(data, list) else data)
    else:
        transcript = Transcript("")
    if interrupts is not None:
        asks = "\n".join(one.value for one in interrupts if isinstance(one.value, str))
        said = (
            transcript.output if transcript.messages and transcript.output == last_answer(transcript.messages) else ""
        )
        transcript = replace(transcript, status=WAITING, output=said or asks)
    counts = [usage for m in new.anywhere.values() if (usage := getattr(m, "usage_metadata", None))]
    sent, written = (sum(usage[key] for usage in counts) for key in ("input_tokens", "output_tokens"))
    return replace(with_usage(transcript, sent, written), data=data)
