"""The group that each command joins, with `@cli.command()`."""

import click

from evalsuite.cli import console, usage
from evalsuite.engine.exits import exits_guarded
from evalsuite.state.context import current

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
