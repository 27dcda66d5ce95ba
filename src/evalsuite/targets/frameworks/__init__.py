"""Agent objects of other libraries. They are known by their classes' modules, so none is imported unless in use."""

import importlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from evalsuite.acting import ledger as ledgers
from evalsuite.acting.ledger import Ledger
from evalsuite.records.transcript import WAITING, Transcript, left_waiting
from evalsuite.targets.agent import Conversation

Adapter = Callable[[Any, Any, Conversation], Awaitable[Transcript]]

_LIBRARIES = (
    ("langgraph", ("ainvoke",), "langgraph"),
    ("agent_framework", ("run",), "agent_framework"),
    ("pydantic_ai", ("run",), "pydantic_ai"),
    ("agents", ("handoffs",), "openai_agents"),
    ("google.adk", ("run_async", "root_agent", "run"), "adk"),
)
"""Each with what its agents have, and our module for it."""


def adapter_for(candidate: Any) -> Adapter | None:
    modules = [f"{kind.__module__}." for kind in type(candidate).__mro__]
    for library, signs, ours in _LIBRARIES:
        if any(name.startswith(f"{library}.") for name in modules) and any(hasattr(candidate, one) for one in signs):
            return partial(_ask, importlib.import_module(f"{__name__}.{ours}").ask)
    return None


async def _ask(
    ask: Callable[[Any, Any, Conversation, Ledger], Awaitable[Transcript]],
    agent: Any,
    question: Any,
    conversation: Conversation,
) -> Transcript:
    ledgers.active.set(ledger := Ledger())
    conversation.calls_so_far = ledger.calls
    transcript = ledger.added_to(await ask(agent, question, conversation, ledger))
    return left_waiting(transcript) if transcript.status == WAITING else transcript
