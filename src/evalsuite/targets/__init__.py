"""The built-in targets: each takes a question to an agent and brings back a transcript."""

from evalsuite.targets import command, http, model, python, recorded

MODULES = (recorded, python, command, http, model)
