"""`evalsuite ui`."""

import threading
from pathlib import Path

import click

from evalsuite.cli import console
from evalsuite.cli.commands import cli
from evalsuite.cli.console import PATH
from evalsuite.i18n import say
from evalsuite.state.context import current


@cli.command()
@click.argument("folder", type=PATH, default=".")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free one.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
def ui(folder: Path, port: int, no_open: bool) -> None:
    """Edit, run and review the suites under FOLDER in a browser."""
    import webbrowser

    from evalsuite.ui.server import serve

    def ready(address: str) -> None:
        console.put(address)
        console.complain(say("editor.serving"))
        if not no_open:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve(folder, port, current().language, ready)
