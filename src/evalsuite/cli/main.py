"""The entry point: the list of commands, and what every ending turns into."""

import gc
import os
import sys
import traceback
from typing import NoReturn

import click

from evalsuite.cli import authoring, console, inspecting, production, run, stored_runs, usage
from evalsuite.engine.exits import exit_at_once, exits_guarded
from evalsuite.i18n import say
from evalsuite.problems import SuiteError, describe_exception, os_reason
from evalsuite.state.context import Context, current

_HELP = """Did my AI agent get better or worse? Start with `evalsuite init`.

Exit codes: 0 passed, 1 a gate failed, 2 the suite or the call is wrong, 3 could not measure, 130 interrupted."""


@click.group(
    cls=usage.Commands,
    help=_HELP,
    invoke_without_command=True,
    no_args_is_help=False,
    subcommand_metavar="COMMAND",
    context_settings={"max_content_width": 110},
)
@click.version_option(package_name="evalsuite", help="Show the version.")
@click.pass_context
def cli(context: click.Context) -> int | None:
    if not context.invoked_subcommand:
        console.complain(context.get_help())
        return 2
    console.show_warnings(list(filter(None, [usage.unknown_language_in_environment()])))
    console.reserve_stdout()
    current().cleanups.enter_context(exits_guarded())
    return None


for _command in (
    *(run.run, authoring.validate, authoring.init, authoring.checks, authoring.schema),
    *(stored_runs.report, stored_runs.compare, stored_runs.merge),
    *(inspecting.replay, inspecting.audit, inspecting.calibrate, production.monitor, production.promote),
):
    cli.add_command(_command)


def _exit_code() -> int:
    try:
        return int(cli.main(prog_name="evalsuite", standalone_mode=False) or 0)
    except click.UsageError as error:
        console.complain(str(usage.as_problem(error)))
        return 2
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
    with (context := Context(usage.asked_language(sys.argv[1:]))).entered():
        code = _exit_code()
    if context.left_code_running:
        sys.stderr.flush()
        exit_at_once(code)  # a normal exit would wait for the agent that hung
    gc.freeze()
    sys.exit(code)
