"""Runs evalsuite's command line in a fork of this process, which has done the importing once for all the tests.

Each line of standard input asks for one command, and is answered with the fork's id and then its exit code.
"""

import importlib
import json
import os
import sys

for name in ("evalsuite.api", "evalsuite.reports.terminal", "aiohttp", "filelock", "jsonschema", "openpyxl", "regex"):
    importlib.import_module(name)
main = importlib.import_module("evalsuite.cli.main").main
del sys.path[0]

for line in os.fdopen(os.dup(0)):
    arguments, folder, environment, streams = json.loads(line)
    if child := os.fork():
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    main()
