"""The part that runs inside a traced program. It needs only the standard library, of Python 3.9 or later.

`reroll trace` copies this package beside a `sitecustomize`, so its imports must stay relative. `hooks` wraps the
generators' methods, which report each call to a `Session`, which writes a line to an `Output`. Under `reroll check`,
`pinning` also takes control of the clock, entropy and the order of sets.
"""

from __future__ import annotations

import atexit
import os
from typing import NoReturn

from . import hooks
from .output import Output
from .session import TAG, Session

__all__ = ["DEPTH", "NAME", "PINNING", "SETTINGS", "TAG", "current", "start", "start_from_environment", "stop"]

NAME = "_reroll_recorder"  # the name under which the copy of this package is imported
SETTINGS = "REROLL_TRACE"  # This environment variable holds `last,depth,path`.
PINNING = "REROLL_PINNING"  # This one is set under `check`: to "1" if installed packages are to be rewritten too.
DEPTH = 20  # frames of each stack, by default. Each further frame slows every draw.


def start(output: Output, depth: int) -> None:
    hooks.install(Session(output, depth))


def stop() -> None:
    if session := hooks.uninstall():
        session.close()


def current() -> Session | None:
    return hooks.session


def start_from_environment() -> None:
    """Record this process until it ends, as the launcher's environment variables ask."""
    last, depth, path = os.environ[SETTINGS].split(",", 2)
    output = Output(path, int(last))
    is_main = output.claim()
    session = Session(output, int(depth))
    if os.environ.get(PINNING):
        from .pinning import pin

        pin(session, os.environ[PINNING], is_main)
    hooks.install(session)
    real_exit = os._exit

    def exit_at_once(status: int) -> NoReturn:
        """Close the trace first. The children of multiprocessing end by `os._exit`, which skips `atexit`."""
        stop()
        real_exit(status)

    os._exit = exit_at_once
    atexit.register(stop)
