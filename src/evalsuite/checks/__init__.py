"""The built-in checks, and the one place where any check's result is settled."""

from evalsuite.checks import json_shape, judged, mentions, never, numbers, state, text, tool_rule, tools, values

MODULES = (mentions, text, tools, tool_rule, state, values, json_shape, numbers, judged, never)
