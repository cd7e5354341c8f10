"""A log's events as the lines of a rolls file."""

from collections import Counter
from collections.abc import Callable

from reroll.engines.logged_calls import roll_of
from reroll.logs.events import DRAW, ENTROPY, SEED
from reroll.logs.foreign import read_foreign

UNKNOWN_GAP = "skip 0..200"  # for a call whose draws nobody knows. A wider gap would weaken the evidence


def _is_a_usual_size(count: int) -> bool:
    """Whether a person might give a buffer this size: a multiple of 50, or a power of two from 16 on."""
    return count % 50 == 0 or (count >= 16 and count.bit_count() == 1)


def as_rolls(text: str, label: str, note: Callable[[str], None]) -> tuple[str, bool]:
    """Return the text of a rolls file, and whether the log may be a full ring buffer of an unusual size.

    YAL's logger keeps its events in a ring buffer, and prints the oldest last once that is full. If a log does not show
    whether it was full, the caller must try both orders.

    Each roll is on the line that its event is on, so that messages point into the log. Only the stream with the most
    draws is kept, from its last unknown seeding on.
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
    is_round = _is_a_usual_size(len(log.events))
    is_plain = bool(events) and events[-1] is log.events[-1] and all(event.kind == DRAW for event in events)
    return "\n".join(lines), log.is_yal and not log.has_dropped and is_round and is_plain
