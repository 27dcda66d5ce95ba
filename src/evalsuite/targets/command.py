"""A program, started once for each turn."""

import os
from pathlib import Path
from typing import Annotated

from evalsuite.documents.files import content_hash, missing_file
from evalsuite.i18n import say
from evalsuite.plugins.registry import target
from evalsuite.problems import Hopeless, Unmeasurable, shown_path
from evalsuite.processes.programs import CODE, WORDS, located, run_program
from evalsuite.records.messages import as_messages
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, from_text
from evalsuite.targets.agent import Agent, Conversation, Setup
from evalsuite.targets.own_files import code_within_reach, files_of_command, with_imports


@target
def command(words: Annotated[list[str], WORDS], *, _setup: Setup) -> Agent:
    """A program in any language: the task as JSON on its standard input, the answer on its standard output.

    words: The program and its arguments. No shell is used; it starts in the suite's folder. Example: [node, agent.js]
    """
    folder = _setup.folder.resolve()
    runnable = located(words, folder)
    if words[1:] and words[1].endswith(CODE) and words[1][0] != "-" and not (folder / words[1]).exists():
        raise missing_file(_setup.folder / words[1], _setup.place("command"))
    relative = [word for word in words if not (os.path.isabs(word) or word.endswith(".log"))]
    _setup.files |= {word: folder / word for word in relative if os.path.isfile(folder / word)}
    known = files_of_command(words, folder)
    reached = code_within_reach(known, folder) - {path.resolve() for path in _setup.suite.plugin_files()}
    _setup.further_files |= known | with_imports(reached, [folder])
    # Only what is surely the program is watched during the run: a coding agent may edit the rest.
    return _Command(runnable, folder, [path for path in known if path.suffix in CODE])


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


class _Command(Agent):
    def __init__(self, words: list[str], folder: Path, code: list[Path]) -> None:
        self._words, self._folder = words, folder
        self._code = {path: (_stamp(path), content_hash(path)) for path in code}

    def _refuse_an_edit(self) -> None:
        """The program is started anew for each turn, so an edit would put two versions' answers in one run."""
        for path, (stamp, content) in self._code.items():
            if _stamp(path) != stamp and content_hash(path) != content:
                raise Hopeless(say("error.edited", path=shown_path(path)))

    async def answer(self, turn: Sample, conversation: Conversation) -> Transcript:
        task = {
            "id": turn.id,
            "input": turn.input,
            "trial": conversation.trial,
            "vars": turn.variables,
            "history": conversation.history,
        }
        environment = {"EVALSUITE_CONVERSATION_ID": conversation.id}
        if address := conversation.script_address():
            # The script needs no key, and the real one must not reach a program that ignores the address.
            bypass = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1")))
            environment |= {
                "OPENAI_BASE_URL": address,
                "OPENAI_API_KEY": "scripted",
                "no_proxy": bypass,
                "NO_PROXY": bypass,
            }
        try:
            printed = await run_program(self._words, self._folder, task, environment)
        except Unmeasurable:
            self._refuse_an_edit()
            raise
        self._refuse_an_edit()
        try:
            text = printed.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise Unmeasurable(say("error.output-encoding")) from None
        return from_text(text, [*conversation.history, *as_messages(turn.input)])
