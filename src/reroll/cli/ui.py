"""`reroll ui`."""

import webbrowser
from typing import Annotated

import typer

from reroll.cli.output import users_code


def ui(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Your own engines and filters, to offer in the page."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port to serve on. 0 picks a free one.")
    ] = 8642,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the address, and open no browser.")] = False,
    sessions: Annotated[str | None, typer.Option(metavar="FOLDER", help="Save your work in this folder.")] = None,
    follow: Annotated[
        str | None, typer.Option(metavar="FILE", help="A growing file of rolls or states, for the Crack tab.")
    ] = None,
) -> None:
    """Open the workbench in a browser. Ctrl-C ends it.

    Example: reroll ui --port 0
    """
    from reroll.ui import Workbench

    with users_code():
        workbench = Workbench(port, files or (), sessions, follow)
    print(workbench.address, flush=True)
    if not no_open:
        webbrowser.open(workbench.address)
    workbench.serve()
