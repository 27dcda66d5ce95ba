"""Agents and workflows of Microsoft's Agent Framework."""

import copy
import inspect
import mimetypes
from dataclasses import dataclass, field
from typing import Any

import agent_framework as library
from msgspec.structs import replace

from evalsuite.acting.ledger import Ledger, observe, with_usage
from evalsuite.i18n import say
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message, as_messages, images_in, text_of
from evalsuite.records.transcript import WAITING, Transcript, from_parts
from evalsuite.targets.agent import Conversation
from evalsuite.values.jsonio import plain, readable

_FUNCTIONAL = tuple(
    getattr(library, name) for name in ("FunctionalWorkflow", "FunctionalWorkflowAgent") if hasattr(library, name)
)
_WORKFLOWS = (library.Workflow, library.WorkflowAgent, *_FUNCTIONAL)


def _texts(result: Any) -> Any:
    is_content = isinstance(result, list) and all(isinstance(part, library.Content) for part in result)
    return "".join(part.text or "" for part in result) if is_content else result


async def _invoke(ledger: Ledger, run: Any, tool: Any, *, arguments: Any = None, **more: Any) -> Any:
    return await ledger.running(tool.name, arguments, run, _texts)


observe(library.FunctionTool, "invoke", _invoke)


@dataclass
class _Session:
    workflow: Any = None
    """This trial's own copy."""
    session: Any = None
    requests: list[Any] = field(default_factory=list)
    """What the last turn waits for."""


def _native(message: Message) -> Any:
    images = [
        library.Content.from_uri(url, media_type=mimetypes.guess_type(url)[0] or "image/png")
        for url in images_in(message)
    ]
    return library.Message(message["role"], [library.Content.from_text(text_of(message)), *images])


def _own_copy(workflow: Any) -> Any:
    """A workflow keeps its conversation inside itself, and runs one at a time. Its agents and clients can be shared."""
    stand_ins: dict[int, Any] = {}

    def plan(value: Any, agent: Any = None) -> None:
        if isinstance(value, library.AgentSession) and agent:
            stand_ins[id(value)] = agent.create_session()
        elif isinstance(value, library.Workflow):
            plan(value.executors)
        elif isinstance(value, library.WorkflowAgent):
            plan(value.workflow)
        elif isinstance(value, (library.Executor, *_FUNCTIONAL)):
            for part in vars(value).values():
                plan(part, value.agent if isinstance(value, library.AgentExecutor) else None)
        elif isinstance(value, dict | list | tuple | set):
            for item in value.values() if isinstance(value, dict) else value:
                plan(item)
        elif not (inspect.ismethod(value) or isinstance(value, library.AgentSession)):
            stand_ins[id(value)] = value

    plan(workflow)
    return copy.deepcopy(workflow, stand_ins)


def _as_call(content: Any) -> Any:
    return content.function_call if content.type == "function_approval_request" else content


def _readable(messages: list[Any]) -> list[Any]:
    """A request for approval is a call with no result, and may repeat one. An earlier turn's result is left out."""
    asked: set[str] = set()
    kept = []
    for message in messages:
        contents = []
        for content in message.contents:
            call = _as_call(content)
            is_repeat = call is not content and call.call_id in asked
            is_earlier = content.type == "function_result" and content.call_id not in asked
            if not (is_repeat or is_earlier or content.type == "function_approval_response" or _asks_a_person(call)):
                contents.append(call)
            if call.type == "function_call":
                asked.add(call.call_id)
        kept += [{"role": message.role, "contents": plain(contents)}] if contents else []
    return kept


def _asks_a_person(call: Any) -> bool:
    return bool(call.type == "function_call" and call.name == library.WorkflowAgent.REQUEST_INFO_FUNCTION_NAME)


def _refusals(requests: list[Any]) -> list[Any]:
    """Nobody is there to approve anything, and a model refuses a call that has no result."""
    approvals = [one for one in requests if one.type == "function_approval_request"]
    return (
        [library.Message("user", [one.to_function_approval_response(False) for one in approvals])] if approvals else []
    )


async def _ask_agent(agent: Any, question: Any, kept: _Session) -> Transcript:
    kept.session = kept.session or agent.create_session()
    asked = [*_refusals(kept.requests), *map(_native, as_messages(question))]
    response = await agent.run(asked, session=kept.session)
    contents = [content for message in response.messages for content in message.contents]
    kept.requests = [*response.user_input_requests, *filter(_asks_a_person, contents)]
    value = None if kept.requests else plain(response.value)
    usage = response.usage_details or {}
    transcript = from_parts({"messages": _readable(response.messages), "output": value})
    return with_usage(transcript, usage.get("input_token_count"), usage.get("output_token_count"))


def _opening(workflow: Any, question: Any) -> Any:
    wanted = getattr(workflow, "input_types", [str])
    if isinstance(question, str) and str in wanted:
        return question
    if list[library.Message] in wanted and not isinstance(question, dict):
        return list(map(_native, as_messages(question)))
    return question


async def _ask_workflow(workflow: Any, question: Any, kept: _Session) -> Transcript:
    if kept.requests:
        result = await workflow.run(responses={request.request_id: question for request in kept.requests})
    else:
        result = await workflow.run(_opening(workflow, question))
    kept.requests = result.get_request_info_events()
    messages, value, usages = list[Any](), None, list[Any]()
    for output in result.get_outputs():
        if isinstance(output, library.AgentResponse):
            messages, value = messages + output.messages, None
            usages.append(output.usage_details or {})
        elif isinstance(output, library.Message):
            messages, value = [*messages, output], None
        elif isinstance(output, list) and output and all(isinstance(item, library.Message) for item in output):
            asked = max((index for index, message in enumerate(output) if message.role == "user"), default=-1)
            messages, value = output[asked + 1 :], None
        else:
            value = plain(output)
    approvals = [request.data for request in kept.requests if _is_approval(request.data)]
    if not (messages or kept.requests or value is not None):
        raise Unmeasurable(say("error.returned-nothing", answer=None))
    messages += [library.Message("assistant", approvals)] if approvals else []
    transcript = from_parts({"messages": _readable(messages), "output": value})
    if value is not None:
        transcript = replace(transcript, output=transcript.output if isinstance(value, str) else readable(value))
    sent, written = (sum(usage.get(f"{side}_token_count") or 0 for usage in usages) for side in ("input", "output"))
    return with_usage(transcript, sent, written)


def _is_approval(data: Any) -> bool:
    return isinstance(data, library.Content) and data.type == "function_approval_request"


async def ask(agent: Any, question: Any, conversation: Conversation, ledger: Ledger) -> Transcript:
    kept = conversation.memory = conversation.memory or _Session()
    if isinstance(agent, _WORKFLOWS):
        agent = kept.workflow = kept.workflow or _own_copy(agent)
        if any(isinstance(request, library.Content) or _is_approval(request.data) for request in kept.requests):
            raise Unmeasurable(say("error.still-waiting"))
    transcript = await (_ask_agent if hasattr(agent, "create_session") else _ask_workflow)(agent, question, kept)
    return replace(transcript, status=WAITING) if kept.requests else transcript
