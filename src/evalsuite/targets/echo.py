"""An agent that needs nothing, for trying out prompts and checks."""

from dataclasses import dataclass

from msgspec.structs import replace

from evalsuite.plugins.registry import register
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, from_answer
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.templating.templates import Template
from evalsuite.values.quoting import as_text


@register("target", gives_way=True)
def echo(text: str = "{{ input }}", *, _setup: Setup) -> Agent:
    """Answers with a template, filled in. It calls no model.

    text: The template. Example: "You said: {{ input }}"
    """
    return Echo(_setup.template(text, "echo"))


@dataclass
class Echo(Agent):
    template: Template

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        return replace(from_answer(as_text(conversation.render(self.template, turn))), cost_usd=0)
