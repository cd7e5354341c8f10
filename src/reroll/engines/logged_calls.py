"""What the calls in GameMaker's and Python's logs draw, as formulas of a rolls file."""

import re
from collections.abc import Sequence

from reroll.logs import values
from reroll.logs.events import DRAW, Event

# The functions whose names begin like this draw an unknown number of times.
_UNKNOWN = re.compile(r"array_shuffle|ds_grid_shuffle|move_random|effect_create|part_|action_")
MAX_LIST_ITEMS = 1000  # A shuffle's formula writes out its list, so a longer one is treated as unknown.


def roll_of(event: Event, is_yal: bool) -> tuple[str, list[str]] | None:
    """Return a formula that makes the same draws as a logged call, and the results that fit the log.

    An empty list means any result. Return None if the call's draws are not known. `is_yal` says that the log is from
    YellowAfterlife's logger, whose `choose` draws as `irandom` does.
    """
    name, arguments = event.function, values.items(event.call)
    if _UNKNOWN.match(name):
        return None
    if name == "choose" and arguments:  # Its values may be anything, so their positions stand for them.
        positions = ", ".join(map(str, range(len(arguments))))
        formula = f"irandom({len(arguments) - 1})" if is_yal else f"choose({positions})"
        return formula, _positions_of(event.result, arguments)
    if name in ("ds_list_shuffle", "shuffle", "choice") and arguments and arguments[0][0] in "[(":
        size = values.length(arguments[0])
        if name == "choice":
            is_shortened = "..." in arguments[0]
            items = [] if is_shortened else values.items(arguments[0])
            return f"randrange({size})", _positions_of(event.result, items)
        return (f"{name}({list(range(size))})", []) if size <= MAX_LIST_ITEMS else None
    call = re.sub(r"^Random(State)?\(", "seed(", event.call)  # Making a Python generator seeds it.
    is_number = event.kind == DRAW and re.fullmatch(r"[-+.\deE]+|true|false", event.result.lower())
    return call, [event.result] if is_number else []


def _positions_of(result: str, items: Sequence[str]) -> list[str]:
    return [str(place) for place, item in enumerate(items) if item == result]
