"""Following one reply to its end. Each platform only says what its events mean."""

from contextlib import suppress
from typing import Any

from evalsuite.i18n import say
from evalsuite.net.events import Event
from evalsuite.net.failures import Retryable, broke_off, failure, server_message
from evalsuite.net.finishes import meaning_of
from evalsuite.net.incoming import Incoming
from evalsuite.problems import Hopeless, Unmeasurable
from evalsuite.records.transcript import Transcript
from evalsuite.targets.agent import Conversation
from evalsuite.targets.streams.advice import not_understood
from evalsuite.targets.streams.draft import Draft
from evalsuite.values.quoting import quote

_ODD_SHAPE = (KeyError, TypeError, AttributeError, IndexError, ValueError)


class Translation:
    """One reply's events, as a draft."""

    def __init__(self) -> None:
        self.draft = Draft()

    def take(self, event: Event) -> bool:
        """Whether it is an event that this platform sends. It raises Unmeasurable for one that reports a failure."""
        raise NotImplementedError

    def close(self, is_stream: bool) -> None:
        """No more events will come. A reply that was no stream has given its one JSON object as an event."""

    def finish_with(self, reason: Any) -> None:
        """A model's finish reason, where the platform passes it on."""
        if (meaning := meaning_of(reason)) == "failed":
            raise broke_off(reason)
        if meaning in ("truncated", "refused"):
            self.draft.status = meaning
        elif meaning == "unknown":
            self.draft.status = self.draft.unknown_finish = str(reason)


def reported(error: Any, status: Any = None) -> Unmeasurable:
    """A failure that came inside a 200. `status` is the HTTP status that it stands for, if the platform says."""
    meant = failure(status if isinstance(status, int) else 200, error, {})
    if isinstance(meant, Hopeless) or (isinstance(meant, Retryable) and meant.rate_limited):
        return meant
    return Unmeasurable(say("error.reported", why=server_message(error)))


async def follow(
    incoming: Incoming, translation: Translation, conversation: Conversation, began_ms: float
) -> Transcript:
    """Raises unless the reply is whole and understood. What it had shown by then is kept in `conversation.partial`."""
    draft, understood = translation.draft, 0

    def take(event: Event) -> bool:
        nonlocal understood
        try:
            if event.is_garbled:
                raise ValueError(event.text)
            understood += translation.take(event)
        except _ODD_SHAPE:
            raise Unmeasurable(say("error.odd-event", event=quote(event.text, 300))) from None
        return draft.has_ended

    try:
        await incoming.follow(take)
        if not understood:
            raise not_understood(incoming)
        translation.close(incoming.is_stream)
        if not draft.has_ended:
            last = quote(incoming.events[-1].text, 300)
            raise Unmeasurable(say("error.stream-cut", last=last))
    except BaseException as error:
        if understood:
            with suppress(Unmeasurable):
                conversation.partial = draft.transcript(began_ms, is_streamed=False)
        if isinstance(error, Retryable) and incoming.is_stream:
            # Once the agent has begun to act, asking again would hide what it did.
            if understood or any(not event.is_error for event in incoming.events):
                raise Unmeasurable(str(error)) from None
            error.was_turned_away = False
        raise
    return draft.transcript(began_ms, incoming.is_stream)
