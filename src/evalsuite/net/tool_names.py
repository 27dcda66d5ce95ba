"""Names such as 查天气, as the models' APIs take them and back. They allow only ASCII in a tool's name."""

import re
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

from evalsuite.net.apis.reply import Json
from evalsuite.records.messages import Message
from evalsuite.text.structures import structure_or_text
from evalsuite.values.quoting import as_text

_ALLOWED = re.compile(r"[A-Za-z0-9_-]{1,64}")


def _in_ascii(name: str) -> str:
    if _ALLOWED.fullmatch(name):
        return name
    stem = "_".join(re.findall("[A-Za-z][A-Za-z0-9]*", name))[:48] or "name"
    return f"{stem}_{blake2b(name.encode(errors='replace'), digest_size=4).hexdigest()}"


def _described(name: str, schema: Json) -> Json:
    """The model must still learn what the name said."""
    if _in_ascii(name) == name:
        return schema
    return schema | {"description": ": ".join(filter(None, (name, schema.get("description"))))}


class ToolNames:
    def __init__(self, tools: list[Json], keeps_arguments: bool) -> None:
        """With `keeps_arguments`, the API takes any name for an argument."""
        self._argument: Callable[[str], str] = str if keeps_arguments else _in_ascii
        self.tools = [self._declared(tool) for tool in tools]
        """As they are sent."""
        own = [name for tool in tools for name in (tool["name"], *tool["parameters"].get("properties", ()))]
        self._own: dict[str, str] = {_in_ascii(name): name for name in own}

    def _declared(self, tool: Json) -> Json:
        parameters = dict(tool["parameters"])
        if "properties" in parameters:
            parameters["properties"] = {
                self._argument(name): schema if self._argument(name) == name else _described(name, schema)
                for name, schema in parameters["properties"].items()
            }
        if isinstance(parameters.get("required"), list):
            parameters["required"] = list(map(self._argument, parameters["required"]))
        return _described(tool["name"], tool) | {"name": _in_ascii(tool["name"]), "parameters": parameters}

    def in_params(self, params: Json) -> Json:
        """A setting such as `tool_choice` may name a tool."""
        sent = {name: ascii_name for ascii_name, name in self._own.items()}

        def renamed(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: renamed(item) for key, item in value.items()}
            return list(map(renamed, value)) if isinstance(value, list) else sent.get(value, value)

        return params | {key: renamed(params[key]) for key in ("tool_choice", "toolConfig") if key in params}

    def sent(self, messages: list[Message]) -> list[Message]:
        return [_renamed(message, _in_ascii, self._argument) for message in messages]

    def received(self, messages: list[Message]) -> list[Message]:
        def own(name: str) -> str:
            return self._own.get(name, name)

        return [_renamed(message, own, own) for message in messages]


def _renamed(message: Message, tool: Callable[[str], str], argument: Callable[[str], str]) -> Message:
    def call(function: Json) -> Json:
        given = structure_or_text(written := function["arguments"])
        if isinstance(given, dict) and any(argument(name) != name for name in given):
            written = as_text({argument(name): value for name, value in given.items()})
        return {"name": tool(function["name"]), "arguments": written}

    if "tool_calls" not in message:
        return message
    return message | {"tool_calls": [entry | {"function": call(entry["function"])} for entry in message["tool_calls"]]}
