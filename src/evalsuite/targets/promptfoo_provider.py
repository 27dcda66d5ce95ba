"""An agent that was written as a custom provider for promptfoo, started once for each turn."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from evalsuite.documents.files import missing_file
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.problems import Unmeasurable
from evalsuite.processes.programs import located, run_program
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, from_answer
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.own_files import with_imports
from evalsuite.templating.templates import Template
from evalsuite.values.jsonio import dumps, loads
from evalsuite.values.quoting import as_text, quote

_IN_PYTHON = """
import asyncio, contextlib, inspect, json, os, runpy, sys
task = json.load(sys.stdin.buffer)
sys.path.insert(0, os.path.dirname(task["file"]))
with contextlib.redirect_stdout(sys.stderr):
    reply = runpy.run_path(task["file"])[task["name"] or "call_api"](task["prompt"], task["options"], task["context"])
    reply = asyncio.run(reply) if inspect.iscoroutine(reply) else reply
print(json.dumps(reply, default=str))
"""
_IN_JAVASCRIPT = """
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
const task = await json(process.stdin);
console.log = console.info = console.error;
const loaded = await import(pathToFileURL(task.file));
const Provider = loaded[task.name] ?? loaded.default.default ?? loaded.default;
const reply = await new Provider(task.options).callApi(task.prompt, task.context);
process.stdout.write(JSON.stringify(reply ?? null), () => process.exit());
"""


@register("target", gives_way=True)
def promptfoo_provider(
    file: str,
    *,
    prompt: Annotated[Any, {"type": ["array", "string"]}] = "{{ input }}",
    config: dict[str, Any] | None = None,
    _setup: Setup,
) -> Agent:
    """A custom provider that was written for promptfoo, in Python or JavaScript.

    file: Its file, with `:name` for a function other than `call_api`. Example: provider.py
    prompt: A template for what it is asked. Example: "Translate: {{ input }}"
    config: Its own settings. Example: {temperature: 0}
    """
    stem, _, name = file.rpartition(":") if file.rpartition(":")[2].isidentifier() else (file, "", "")
    if not (path := _setup.folder / stem).is_file():
        raise missing_file(path, _setup.place("promptfoo_provider"))
    _setup.files[stem] = path
    _setup.further_files |= with_imports([path], []) - {path.resolve()}
    is_python = path.suffix == ".py"
    words = [sys.executable, "-c", _IN_PYTHON] if is_python else ["node", "--input-type=module", "-e", _IN_JAVASCRIPT]
    task = {"file": str(path.resolve()), "name": name, "options": {"config": config or {}}}
    return _Provider(located(words, path.parent), path.parent, task, _setup.template(prompt, "prompt"))


@dataclass
class _Provider(Agent):
    words: list[str]
    folder: Path
    task: dict[str, Any]
    prompt: Template

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        asked = conversation.render(self.prompt, turn)
        own = {"prompt": dumps(asked).decode() if isinstance(asked, list) else as_text(asked)}
        task = self.task | own | {"context": {"vars": turn.variables}}
        printed = await run_program(self.words, self.folder, task, {})
        try:
            reply = loads(printed.strip().rpartition(b"\n")[2])
        except ValueError:
            reply = printed.decode(errors="replace")
        if not isinstance(reply, dict) or reply.get("error") or reply.get("output") is None:
            raise Unmeasurable(say("error.provider", reply=quote(reply, 500)))
        usage = reply.get("tokenUsage") or {}
        spent = {"input_tokens": usage.get("prompt"), "output_tokens": usage.get("completion")}
        return from_answer({"output": reply["output"], "cost_usd": reply.get("cost"), **spent})
