"""What the runtimes for Lua and JavaScript share."""

import os
from collections.abc import Sequence
from pathlib import Path

from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.trace.paths import children
from reroll.trace.runtimes.base import Settings, Source

CLOCK = Source(
    name="clock",
    cause="clock",
    explanation="The clock decides the game.",
    cure="Use a fixed seed, and count turns or steps instead of time.",
    may_be_printed=True,
)


def root(command: Sequence[str]) -> str:
    """Return the folder that the paths in sites are relative to, with a separator at its end.

    It is the current folder, or the script's if that lies elsewhere.
    """
    here = Path.cwd()
    script = next((Path(each).absolute() for each in command[1:] if os.path.isfile(each)), None)
    return os.path.join(here if script is None or script.is_relative_to(here) else script.parent, "")


def check_generators(settings: Settings, forms: str, hint: str = "") -> None:
    """Raise an error if a function that --generator names was never found by the tracer.

    The message says which `forms` of name the language takes, and ends with `hint`. A tracer begins the stream of each
    function that it finds with a `seed` line, whose next field, the number, is empty.
    """
    if not settings.generators or not settings.trace.exists():
        return
    missing = {f"seed\t{name}".encode(): name for name in settings.generators}
    for path in (settings.trace, *children(settings.trace)):
        with path.open("rb") as file:
            for line in file:
                missing.pop(line.partition(b"\t\t")[0], None)
                if not missing:
                    return
    name = shorten(next(iter(missing.values())))
    problem = f'The program ended without defining the function "{name}".'
    raise RerollError(f"{problem} Give {option('generator')} {forms}.{hint}")
