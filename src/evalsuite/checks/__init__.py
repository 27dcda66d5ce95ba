"""The built-in checks, and the one place where any check's result is settled."""

from evalsuite.checks import json_shape, judged, numbers, text, tools, values

MODULES = (text, tools, values, json_shape, numbers, judged)
