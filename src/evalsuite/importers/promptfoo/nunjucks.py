"""promptfoo's templates as ours. The two languages are nearly one."""

import re
from collections.abc import Callable
from typing import Any

from evalsuite.i18n import say
from evalsuite.importers.moved import CannotMove
from evalsuite.problems import BadValue, Unmeasurable
from evalsuite.templating.sandbox import Absent
from evalsuite.templating.templates import Template, is_template
from evalsuite.values.quoting import as_text

_TAG = re.compile(r"\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}|\{#.*?#\}|\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_WORD = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(\|\s*|\.)?\b([^\W\d]\w*)|(===|!==)""")
_FILTERS = {"dump": "tojson", "load": "fromjson", "safe": "string"}
_SPELLINGS = {"elseif": "elif", "null": "none", "undefined": "none"}


def each_text(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def translated(source: Any, renamed: dict[str, str] | None = None) -> Any:
    """`renamed` has the expression that stands for each variable."""

    def word(found: re.Match[str]) -> str:
        quoted, before, name, operator = found.groups()
        if quoted or operator:
            return quoted or operator[:2]
        if before == ".":
            return " | length" if name == "length" else found[0]
        return before + _FILTERS.get(name, name) if before else (renamed or {}).get(name, _SPELLINGS.get(name, name))

    def tag(found: re.Match[str]) -> str:
        return "" if found[0].startswith("{#") else found[0] if "endraw" in found[0] else _WORD.sub(word, found[0])

    return each_text(source, lambda text: _TAG.sub(tag, text))


def names_in(source: Any) -> list[str]:
    """In the order in which they first appear."""
    try:
        names = Template(translated(source)).names
    except BadValue as error:
        raise CannotMove(error.problem.message) from None
    if beyond := names & {"env", "_conversation"}:
        raise CannotMove(say("moved.name", name=min(beyond)))
    return sorted(names, key=as_text(source).find)


def filled_in(source: Any, variables: dict[str, Any]) -> Any:
    """Each text stays a text, and a variable that is not there is empty."""

    def fill(text: str) -> str:
        if not is_template(text):
            return text
        names_in(text)
        try:
            return str(Template(translated(text) + "{{ '' }}").render(lambda name: variables.get(name, "")))
        except (Absent, Unmeasurable) as error:
            raise CannotMove(say("moved.template", why=error)) from None

    return each_text(source, fill)
