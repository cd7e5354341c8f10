"""`reroll crack --follow`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, NoReturn

import typer

from reroll.cli.output import INTERRUPTED, say_json, say_lines, users_code, warn
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.cli.progress import Terminal
    from reroll.crack import Update


def target_of(file: str | None, wanted: list[str] | None) -> list[str] | str | None:
    if file is not None and wanted:
        raise RerollError("Give the target as a file with --target, or as lines with --want, not both.")
    return wanted or file


def report(updates: Iterator["Update"], terminal: "Terminal", as_json: bool) -> NoReturn:
    """Print each update as it comes, and then exit.

    The status is 2 if any line could not be read, 0 if the last answer was a unique state, and else 1.
    """
    from reroll.crack.wording import update_line

    status, has_errors = 1, False
    try:
        while True:
            with users_code():
                update = next(updates, None)
            if update is None:
                break
            terminal.clear()
            if update.error:
                has_errors = True
                warn(update.error)
                continue
            status = 0 if update.status == "unique" else 1
            if as_json:
                say_json(asdict(update))
            else:
                say_lines([update_line(update)], is_precious=False)
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    raise typer.Exit(2 if has_errors else status)
