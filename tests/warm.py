"""Runs evalsuite's command line in a fork of this process, which has done the importing once for all the tests.

Its arguments are more modules to import. Each line of standard input asks for one command, and is answered with the
fork's id and then its exit code.
"""

import gc
import importlib
import json
import os
import sys
import tempfile


def serve():
    del sys.path[0]
    for name in ("evalsuite.cli.run_screen", "aiohttp", "filelock", "jsonschema", "openpyxl", "regex", *sys.argv[1:]):
        importlib.import_module(name)
    main = importlib.import_module("evalsuite.cli.main").main
    with tempfile.TemporaryDirectory() as scratch:  # reads the catalogues, the templates and the installed plugins
        suite = {"target": "recorded", "samples": [{"input": "a", "output": "b", "must_mention": "c"}]}
        importlib.import_module("evalsuite").run(suite, out=scratch)
    gc.freeze()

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
        sys.argv[1:], sys.dont_write_bytecode = arguments, "PYTHONDONTWRITEBYTECODE" in environment
        main()


if __name__ == "__main__":  # a process that a run spawns imports this file again
    serve()
