"""The built-in checks, and the one place where any check's result is settled."""

from evalsuite.checks import judged, numbers, structure, text, tools

MODULES = (text, tools, structure, numbers, judged)
