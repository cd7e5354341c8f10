"""Holding a program's sources of chance still for `reroll check`. Nothing here runs under `reroll trace`."""

from __future__ import annotations

from . import clock, entropy, hooks, leavings, line_counts, loading, variants
from .session import Session


def pin(session: Session, settings: str, is_main: bool) -> None:
    """Call this before the hooks are installed, so that they record what the program asked for."""
    epoch, salt, with_packages = settings.split(",")
    session.on_unseeded_draw, session.in_place_of_secrets = entropy.note_unseeded_draw, "secret 0"
    entropy.pin(salt, is_main)
    clock.pin(int(epoch))
    leavings.watch()
    if is_main and variants.number_of("lines"):
        line_counts.start()
    for name, hook in {
        "numpy.random": entropy.pin_numpy,
        "uuid": entropy.pin_uuid,
        "datetime": clock.pin_datetime,
        "asyncio.tasks": clock.pin_asyncio,
        "pygame": clock.pin_pygame,
        "tempfile": leavings.mark_temporary_names,
        "runpy": loading.hook_runpy,
    }.items():
        hooks.first_on_import(name, hook)
    loading.install(with_packages == "1")
