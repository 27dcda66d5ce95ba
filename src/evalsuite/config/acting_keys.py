"""The keys under `environment`, and those of a tool that is written in the suite."""

import re
from typing import Any

from evalsuite.config.keys import ADDRESS, MODEL
from evalsuite.problems import BadValue
from evalsuite.processes.programs import WORDS
from evalsuite.values import kinds
from evalsuite.values.kinds import about, forbidding, section, with_rules


def _read_hook(value: Any) -> str | list[str]:
    if isinstance(value, list):
        words: list[str] = kinds.READERS["words"](value)
        return words
    if not (isinstance(value, str) and re.search(_FUNCTION, value)):
        raise BadValue("bad-hook")
    return value


_FUNCTION = r":[^\s\d:/\\-][^\s:/\\-]*$"
_HOOK = kinds.kind("hook", _read_hook, ["array", "string"], minItems=1, items=WORDS["items"], pattern=_FUNCTION)
HOOKS = ("setup", "snapshot", "teardown")

TOOL = section(
    {
        "name": about(kinds.FILLED_TEXT, "The tool's name.", "GetWeather"),
        "description": about(kinds.TEXT, "What the model is told about it.", "The weather in a city"),
        "parameters": about({"type": "object"}, "Names with their types, or a JSON Schema.", {"city": "string"}),
        "sets": about(
            {"type": "object"},
            "What it does to the state: paths with their new values. Both may be templates.",
            {"orders.{{ order }}.status": "refunded"},
        ),
        "returns": about(
            {}, "Its result; a template also sees `arguments`. Without one, a call ends the trial.", "sunny"
        ),
    },
    "name",
)

_MCP = with_rules(
    section(
        {
            "command": about(WORDS, "The server's program, which is started for each trial.", ["python3", "server.py"]),
            "url": about(ADDRESS, "The address of a server that is running.", "http://localhost:8000/mcp"),
            "headers": MODEL["properties"]["headers"],
        }
    ),
    forbidding("mcp-server", "command", "url"),
    forbidding("mcp-server", command=False, url=False),
)

ENVIRONMENT = section(
    {
        "state": about(
            {"type": ["object", "string"]},
            "What each trial starts from: a JSON or YAML file, or a mapping.",
            "shop.json",
        ),
        "tools": about(
            {"type": ["string", "array"], "items": TOOL | {"type": ["object", "string"]}},
            "A Python file whose functions take `state` first, or a list of such files and of tools written here.",
            "shop.py",
        ),
        "mcp": about(_MCP, "An MCP server that has the tools.", {"command": ["python3", "server.py"]}),
        "setup": about(_HOOK, "A function or a command that prepares a real system for a trial.", "system.py:up"),
        "snapshot": about(_HOOK, "One that gives the system's state after the trial.", "system.py:read"),
        "teardown": about(_HOOK, "One that cleans up, however the trial ended.", "system.py:down"),
    }
)
