"""The entry point: the list of commands, and what every ending turns into."""

import gc
import os
import sys
import traceback
from typing import NoReturn

import click

from evalsuite.cli import authoring, console, inspecting, production, reviewing, run, stored_runs, ui, usage
from evalsuite.cli.commands import cli
from evalsuite.engine.exits import exit_at_once
from evalsuite.i18n import say
from evalsuite.problems import SuiteError, describe_exception, os_reason
from evalsuite.state.context import Context
from evalsuite.workflows.languages import language_of

MODULES = (run, authoring, stored_runs, inspecting, reviewing, production, ui)
"""Importing one adds its commands."""


def _exit_code() -> int:
    try:
        return int(cli.main(prog_name="evalsuite", standalone_mode=False) or 0)
    except click.UsageError as error:
        console.complain(str(usage.as_problem(error)))
        return 2
    except console.ReaderGone:
        return 3
    except (KeyboardInterrupt, click.Abort):
        console.complain(say("screen.interrupted"))
        return 130
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and "_EVALSUITE_COMPLETE" in os.environ:
            raise  # click ends a shell's completion so
        if "--debug" in sys.argv:
            console.complain(traceback.format_exc())
        if isinstance(error, SuiteError):
            console.complain(str(error))
            return 2
        if isinstance(error, OSError):
            console.complain(f"{error.filename}: {os_reason(error)}." if error.filename else str(error))
        else:
            console.complain(say("screen.unexpected", why=describe_exception(error)))
        return 3


def main() -> NoReturn:
    # Rows and results hold no cycles, and looking for some takes a fifth of a large run's time.
    gc.set_threshold(200_000, 20, 100)
    # It is never closed: the process ends here, and the user's own exit handlers may need their modules.
    context = Context(usage.asked_language(sys.argv[1:]))
    with context.entered(), context.speaking(language_of(usage.subjects(cli, sys.argv[1:]))):
        code = _exit_code()
    if context.left_code_running:
        sys.stderr.flush()
        exit_at_once(code)  # a normal exit would wait for the agent that hung
    gc.freeze()
    sys.exit(code)
