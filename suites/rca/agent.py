"""A root-cause agent in LangGraph: three specialists, a synthesis node, and a critic that may send it back once."""

import json
import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph

from evalsuite import current_harness

SPECIALISTS = ("trace", "metric", "log")
MOST_DRAFTS = 2


class Incident(TypedDict, total=False):
    service_name: str
    alert: str
    findings: Annotated[list[str], operator.add]
    conclusion: dict
    objection: str
    drafts: int


def ask(role, material):
    """The role comes first in the prompt, where it serves as the marker for `mock_responses`."""
    return current_harness().llm(f"You are the {role}.\n{material}")


def specialist(kind):
    def investigate(state):
        finding = ask(f"{kind} specialist", f"What stands out for {state['service_name']}? Alert: {state['alert']}")
        return {"findings": [f"{kind}: {finding}"]}

    return investigate


def synthesis(state):
    shape = '{"hypotheses": [{"category", "text", "supporting_specialists"}], "confidence": "low, medium or high"}'
    material = "\n".join([*state["findings"], state.get("objection", ""), f"Reply as JSON: {shape}"])
    return {"conclusion": json.loads(ask("synthesis lead", material)), "drafts": state.get("drafts", 0) + 1}


def critic(state):
    verdict = ask("critic", f"Reply ACCEPT, or say what is wrong.\n{state['findings']}\n{state['conclusion']}")
    return {"objection": "" if verdict.strip() == "ACCEPT" else verdict}


builder = StateGraph(Incident)
builder.add_node(synthesis)
builder.add_node(critic)
for name in SPECIALISTS:
    builder.add_node(name, specialist(name))
    builder.add_edge(START, name)
builder.add_edge(list(SPECIALISTS), "synthesis")
builder.add_edge("synthesis", "critic")
builder.add_conditional_edges("critic", lambda s: "synthesis" if s["objection"] and s["drafts"] < MOST_DRAFTS else END)
graph = builder.compile()
