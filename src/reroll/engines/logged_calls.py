"""What the calls in GameMaker's and Python's logs draw, as formulas of a rolls file."""

import re

from reroll.logs import values
from reroll.logs.events import DRAW, Event

# These draw an unknown number of times.
_UNKNOWN = re.compile(r"array_shuffle|ds_grid_shuffle|move_random|effect_create|part_|action_")
MAX_LIST_ITEMS = 1000


def roll_of(event: Event, is_yal: bool) -> tuple[str, list[str]] | None:
    """A formula that takes the same draws, and the results that it may have had. None if nobody knows one."""
    name, given = event.function, values.items(event.call)
    if _UNKNOWN.match(name):
        return None
    if name == "choose" and given:  # its values may be anything, so their positions stand for them
        formula = f"irandom({len(given) - 1})" if is_yal else f"choose({', '.join(map(str, range(len(given))))})"
        return formula, [str(place) for place, value in enumerate(given) if value == event.result]
    if name in ("ds_list_shuffle", "shuffle", "choice") and given and given[0][0] in "[(":
        size = values.length(given[0])
        if name == "choice":
            whole = values.items(given[0]) if "..." not in given[0] else []
            return f"randrange({size})", [str(place) for place, value in enumerate(whole) if value == event.result]
        return (f"{name}({list(range(size))})", []) if size <= MAX_LIST_ITEMS else None
    call = re.sub(r"^Random(State)?\(", "seed(", event.call)
    is_plain = event.kind == DRAW and re.fullmatch(r"[-+.\deE]+|true|false", event.result.lower())
    return call, [event.result] if is_plain else []
