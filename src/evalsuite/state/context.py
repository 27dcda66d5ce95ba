"""All the state of one command, or of one call of the library. Calls side by side share none of it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from evalsuite.state.confinement import Confinement
from evalsuite.state.language import choose_language
from evalsuite.state.user_modules import UserModules

_active: ContextVar["Context"] = ContextVar("evalsuite_context")


class Context:
    def __init__(self, language: str | None = None, confinement: Confinement | None = None) -> None:
        self._asked, self.confinement = language, confinement
        self.language = choose_language(language)
        self.secrets: list[str] = []
        """The texts to mask, longest first."""
        self.pattern_timeouts: Counter[str] = Counter()
        self.modules: UserModules = UserModules(outer.modules if (outer := _active.get(None)) else None)
        self.left_code_running = False
        """Whether a user's code was given up on, which a normal exit would wait for."""
        self.must_stop = False
        self.on_stop: Callable[[], None] | None = None
        """Interrupts the trials that are running now."""
        self.cleanups = ExitStack()
        self.cleanups.callback(self.modules.forget)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """It is then `current()` in this thread, and in the tasks and trials that this thread starts."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    @contextmanager
    def speaking(self, language: str | None) -> Iterator[None]:
        """For the work on one suite or run, which may name a language of its own."""
        before, self.language = self.language, choose_language(self._asked, language)
        try:
            yield
        finally:
            self.language = before

    def stop(self) -> None:
        """What Ctrl-C does to a command. Any thread may call it."""
        self.must_stop = True
        if on_stop := self.on_stop:
            on_stop()

    def close(self) -> None:
        self.cleanups.close()


def current() -> Context:
    """Raises LookupError outside a command or a call."""
    return _active.get()


def is_active() -> bool:
    return _active.get(None) is not None


def spoken_language() -> str:
    return (context.language if (context := _active.get(None)) else choose_language()) or "en"


def known_secrets() -> list[str]:
    """Outside a command or a call, no secret has been read."""
    return context.secrets if (context := _active.get(None)) else []


def confinement() -> Confinement | None:
    return context.confinement if (context := _active.get(None)) else None
