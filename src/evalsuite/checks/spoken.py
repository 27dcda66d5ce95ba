"""The parts of a conversation that the agent said, each as a trial that a check can be given."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from evalsuite.plugins.trial import Doubted, Result, Trial
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message, as_messages, text_of
from evalsuite.records.transcript import Transcript


def each_turn(trial: Trial) -> list[Trial]:
    return [Trial(trial._sample, turn, trial.number) for turn in trial._turns] if trial._turns else [trial]


def every_answer(trial: Trial) -> list[Trial]:
    """The answer of each turn, also where the turns were recorded as one list of messages."""
    if trial._turns or not (messages := trial._transcript.messages):
        return each_turn(trial)
    answers = [said for said, following in pairwise(messages) if following["role"] == "user"]
    return [*_said(trial, _agents_words(trial, answers)), trial]


def wherever_said(trial: Trial) -> Trial:
    """In a simulated conversation a thing may be said in any turn, so all its answers count as one."""
    if not (trial._transcript.simulation and trial._turns):
        return trial
    return Trial(trial._sample, Transcript("\n\n".join(turn.output or "" for turn in trial._turns)), trial.number)


def everything_said(trial: Trial) -> list[Trial]:
    """Every message of every turn, such as the words beside a tool call."""
    parts = []
    for turn in each_turn(trial):
        transcript = turn._transcript
        words = [*(transcript.interim or ()), *_agents_words(trial, transcript.messages or [])]
        parts += [*_said(trial, [text for text in words if text != transcript.output]), turn]
    return parts


def _agents_words(trial: Trial, messages: list[Message]) -> list[str]:
    """Without what the sample itself puts in the agent's mouth, as the start of a conversation."""
    texts = [text_of(message) for message in messages if message["role"] == "assistant"]
    scripted = as_messages(trial.input) if texts and not isinstance(trial.input, str) else []
    for message in scripted:
        if message["role"] == "assistant" and text_of(message) in texts:
            texts.remove(text_of(message))
    return list(filter(None, texts))


def _said(trial: Trial, texts: list[str]) -> list[Trial]:
    return [Trial(trial._sample, Transcript(text), trial.number) for text in texts]


def all_pass(parts: Iterable[Trial], check: Callable[[Trial], Result]) -> Result:
    """The first failure. One part that cannot be measured is an error only where no other part fails."""
    passes: list[Result] = []
    unmeasured = None
    for part in parts:
        try:
            if not (result := check(part)).passed:
                return result
            passes.append(result)
        except Unmeasurable as error:
            unmeasured = unmeasured or error
    if unmeasured:
        raise unmeasured
    return next((result for result in passes if isinstance(result, Doubted)), passes[-1])
