"""A log's events as the lines of a rolls file."""

import re
from collections import Counter
from collections.abc import Callable

from reroll.logs import values
from reroll.logs.events import DRAW, ENTROPY, SEED, Event
from reroll.logs.foreign import is_log, read_foreign

__all__ = ["as_rolls", "is_log", "roll_of"]

# These draw an unknown number of times.
_UNKNOWN = re.compile(r"array_shuffle|ds_grid_shuffle|move_random|effect_create|part_|action_")
UNKNOWN_GAP = "skip 0..200"
LONGEST_LIST = 1000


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
        return (f"{name}({list(range(size))})", []) if size <= LONGEST_LIST else None
    call = re.sub(r"^Random(State)?\(", "seed(", event.call)
    is_plain = event.kind == DRAW and re.fullmatch(r"[-+.\deE]+|true|false", event.result.lower())
    return call, [event.result] if is_plain else []


def as_rolls(text: str, label: str, note: Callable[[str], None]) -> tuple[str, bool]:
    """Each roll is on the line that its event is on, so that messages point into the log.

    It also returns whether the log may be a full ring of some other size than the usual one.
    """
    log = read_foreign(text, label)
    drawn = Counter(event.stream for event in log.events if event.kind == DRAW)
    stream = max(drawn, key=drawn.__getitem__, default="")
    if len(drawn) > 1:
        note(f'{label} has {len(drawn)} streams. This is about "{stream}", which has the most draws.')
    events = [event for event in log.events if event.stream == stream and event.kind in (DRAW, SEED, ENTROPY)]
    if log.is_yal and log.has_dropped:
        events = events[1:]  # the oldest is on the last line
    lines = [""] * max((event.line for event in events), default=0)
    restart = max((place + 1 for place, event in enumerate(events) if event.kind == ENTROPY), default=0)
    for event in events[restart:]:
        formula, results = roll_of(event, log.is_yal) or (UNKNOWN_GAP, [])
        lines[event.line - 1] = f"{formula} -> {' or '.join(results)}" if results else formula
    is_round = len(log.events) % 50 == 0 or (len(log.events) >= 16 and len(log.events).bit_count() == 1)
    is_plain = bool(events) and events[-1] is log.events[-1] and all(event.kind == DRAW for event in events)
    return "\n".join(lines), log.is_yal and not log.has_dropped and is_round and is_plain
