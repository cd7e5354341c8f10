"""Explains why two runs part, from the events at and around the point where they do.

`explain` tries the causes in turn, from the most specific. Throughout, a `side` is 0 for the left run and 1 for the
right.

The runs agree up to the `Scene`. What each does next on that stream decides the cause:

    left            right           cause
    seed(1)         seed(2)         seed
    a draw          seed(2)         reseed, or unseeded if the stream had no seed yet
    A B             B A             swapped
    A B             X A B           extra-draw, which is missing-draw if the left run has the X
    A               X               other-draw, if neither run comes to the other's call
    randint(1, 6)   randint(1, 8)   argument, or order if only the order of a list differs
    A -> 3          A -> 5          result, or unseeded if the seed came from the clock

A new cause goes into `Cause`. Users' scripts see these names, and `diff`, `comparing` and `check` test for some.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from reroll.errors import shorten
from reroll.logs import Event, Log, values
from reroll.logs.events import DRAW, ENTROPY, FRAMES_APART, SEED, STATE
from reroll.options import option

Cause = Literal[
    "extra-draw",
    "missing-draw",
    "other-draw",
    "swapped",
    "argument",
    "order",
    "result",
    "reseed",
    "seed",
    "unseeded",
    "threads",
    "ended",
    "before-window",
    "state",
    "output",
]
MAX_SWAPPED = 4  # draws that are tried as a reordering, such as the arguments of one call
NEARBY_EVENTS = 20  # after the parting, in which a second thread's draw counts as its cause
RUNS = ("the left run", "the right run")
ORDER_HINT = "The usual cause is going through a set, whose order changes from run to run. Sort it."

# What makes two draws the same step of the program: the function that is called, and the name of its stack or site.
_Signature = tuple[str, bytes]


class Scene(NamedTuple):
    """The point where two runs part. Each sequence has the left run's item, and then the right run's."""

    logs: Sequence[Log]
    streams: Sequence[str]
    places: Sequence[int | None]  # None where the run has nothing more on the stream
    coming: Sequence[list[Event]]  # the stream's events from the place on
    before: Sequence[list[Event]]  # its last few events before the place
    is_last: bool  # The run that has no event here has ended: it has none on any stream after this.
    is_early: bool  # Too little of two ring buffers has matched to say that the runs were ever together.
    ignores_sites: bool


def explain(scene: Scene) -> tuple[Cause, str]:
    """Return the cause's name, and a sentence or two for the user."""
    if scene.is_early:
        return "before-window", "The runs parted before the draws that both ring buffers hold. Keep more of them."
    if not all(scene.coming):
        return _one_sided(scene, 0 if scene.coming[0] else 1)
    left, right = (events[0] for events in scene.coming)
    if left.kind == STATE:
        how = "holds the same items in another order" if values.is_reordering(left.result, right.result) else "differs"
        return "state", f'The checkpoint "{shorten(left.call)}"{_at(left)} {how}, though all draws before it agree.'
    if left.kind != DRAW and right.kind != DRAW:
        return "seed", f"The runs use different seeds{_at(left)}: {_both(left, right)}."
    # Draws before a stream's first seeding have negative numbers.
    if left.kind != right.kind and min(left.number or 0, right.number or 0) < 0:
        return "unseeded", f"Only one run seeds its generator{_at(right if left.kind == DRAW else left)}."
    if left.kind != DRAW or right.kind != DRAW:
        return _reseed(left, 0) if left.kind != DRAW else _reseed(right, 1)
    return _between_draws(scene, left, right)


def _between_draws(scene: Scene, left: Event, right: Event) -> tuple[Cause, str]:
    """The cause when the first events that differ are both draws."""
    nearby = [event for events in (*scene.before, *scene.coming) for event in events[:NEARBY_EVENTS]]
    threads = {event.thread or "main" for event in nearby if event.kind == DRAW}
    if any(event.shared for event in nearby) and len(threads) > 1:
        return "threads", (
            f"Several threads ({shorten(', '.join(sorted(threads)))}) draw from {left.stream}, and take their turns in "
            "another order. Give each thread a generator of its own."
        )
    signatures = [[_signature(scene, side, event) for event in events] for side, events in enumerate(scene.coming)]
    if signatures[0][0] != signatures[1][0]:
        return _swapped(scene, signatures) or _other_call(scene, signatures)
    if values.is_reordered_call(left.call, right.call):
        return "order", f"{left.function}{_at(left)} gets the same items in another order. {ORDER_HINT}"
    if left.call.replace(" ", "") != right.call.replace(" ", ""):
        return "argument", (
            f"{left.function}{_at(left)} gets other arguments: {_both(left, right)}. "
            "The draws before it agree, so look at what else they are worked out from."
        )
    return _other_result(scene, left)


def _at(event: Event) -> str:
    return f" at {event.site}" if event.site else ""


def _both(left: Event, right: Event) -> str:
    return f"{shorten(left.call)} and {shorten(right.call)}"


def _reseed(event: Event, side: int) -> tuple[Cause, str]:
    return "reseed", f"Only {RUNS[side]} seeds {event.stream} again here, with {shorten(event.call)}{_at(event)}."


def _novel_caller(event: Event, own: Log, other: Log) -> str:
    """Return ", called from FRAME" for the nearest caller that the other run lacks, or else nothing.

    Where a helper makes the draw, that is the line to look at.
    """
    shared = own.stacks.keys() & other.stacks.keys()
    has_moved = any(own.stacks[name] != other.stacks[name] for name in shared)
    # Where lines have moved, the other run's line numbers mean nothing here.
    stacks = [own.stacks[name] for name in shared] if has_moved else other.stacks.values()
    known = {frame for _, frames in stacks for frame in frames.decode(errors="replace").split(FRAMES_APART)}
    novel = [frame for frame in event.stack if frame not in known]
    return f", called from {novel[0]}" if novel and novel[0] != event.stack[0] else ""


def _extra(scene: Scene, side: int, count: int | None) -> tuple[Cause, str]:
    """Explain that one run makes `count` extra draws, or an unknown number if that is None."""
    event = scene.coming[side][0]
    draws = "an extra draw" if count == 1 else f"{count or ''} extra draws".strip()
    return ("extra-draw" if side else "missing-draw"), (
        f"{RUNS[side].capitalize()} makes {draws} on {event.stream}: {shorten(event.call)}{_at(event)}"
        f"{_novel_caller(event, scene.logs[side], scene.logs[1 - side])}. That shifts all later ones. "
        "Take it out or, if it is cosmetic or depends on timing, give it a generator of its own."
    )


def _one_sided(scene: Scene, side: int) -> tuple[Cause, str]:
    """Explain a parting at which only this side has another event on the stream."""
    event, other = scene.coming[side][0], 1 - side
    # A stream's first seeding has the number 0. Any other number on a seeding means that it is seeded again.
    if event.kind == SEED and event.number == 0 and any(each.kind == DRAW for each in scene.before[other]):
        return (
            "unseeded",
            f"{RUNS[other].capitalize()} never seeds {event.stream}, which {RUNS[side]} does{_at(event)}.",
        )
    if scene.is_last:
        how = "is cut off" if scene.logs[other].is_cut else "ends"
        return (
            "ended",
            f"The runs agree until {RUNS[other]} {how}. The other goes on with {shorten(event.call)}{_at(event)}.",
        )
    if event.kind == STATE:
        return "state", f'Only {RUNS[side]} reaches the checkpoint "{shorten(event.call)}"{_at(event)}.'
    if event.kind != DRAW and event.number:
        return _reseed(event, side)
    if event.kind != DRAW:
        return ("extra-draw" if side else "missing-draw"), f"Only {RUNS[side]} makes {event.stream}{_at(event)}."
    return _extra(scene, side, 1 if len(scene.coming[side]) == 1 else None)


def _signature(scene: Scene, side: int, event: Event) -> _Signature:
    """Identify a draw by its whole stack if both runs have that stack, and otherwise by its call site."""
    if scene.ignores_sites or not all(events[0].stack for events in scene.coming):
        return event.function, b""
    name = event.stack_name.encode()
    if name in scene.logs[1 - side].stacks:
        return event.function, name
    return event.function, scene.logs[side].stack(name).site


def _swapped(scene: Scene, signatures: list[list[_Signature]]) -> tuple[Cause, str] | None:
    """Explain the same few draws made in another order, if that is what happens."""
    a, b = signatures
    sizes = range(2, min(len(a), len(b), MAX_SWAPPED) + 1)
    # This is the shortest stretch in which both runs make the same draws, in any order.
    size = next((size for size in sizes if Counter(a[:size]) == Counter(b[:size])), None)
    if size is None or any(event.kind != DRAW for events in scene.coming for event in events[:size]):
        return None
    # In a loop, an extra draw looks the same. A swap there shows from the first turn on, and adds no draw.
    # With the draws A B A B on the left and B A B A on the right, either is the other shifted by one.
    is_shifted = any(x[by : by + size + 1] == y[: size + 1] for x, y in ((a, b), (b, a)) for by in range(1, size))
    has_looped = any(_signature(scene, 0, event) in a[:size] for event in scene.before[0][-1:])
    if is_shifted and (has_looped or len(a) != len(b)):
        return None
    left, right = (f"{shorten(events[0].call)}{_at(events[0])}" for events in scene.coming)
    return "swapped", (
        f"Two draws swap places: the left run first makes {left}, and the right run {right}. If they are in one "
        "expression, such as a call's arguments, compilers may choose their order. Give each a statement of its own."
    )


def _other_call(scene: Scene, signatures: list[list[_Signature]]) -> tuple[Cause, str]:
    """Explain two different calls.

    If one run later makes the call that the other makes now, its draws until then are extra. If both do, as in a loop,
    the run to blame is the one whose draw the other never makes, then the one that catches up sooner, then the one that
    agrees for longer after that, and then the one with more draws.
    """
    candidates = []
    for side in (0, 1):
        own, others = signatures[side], signatures[1 - side]
        extra_count = next((at for at in range(1, len(own)) if own[at] == others[0]), None)
        if extra_count is not None:
            name = scene.coming[side][0].stack_name.encode()
            is_shared = scene.ignores_sites or name in scene.logs[1 - side].stacks
            rank = is_shared, extra_count, -_in_common(own[extra_count:], others), -len(own)
            candidates.append((rank, side, extra_count))
    if candidates:
        _, side, extra_count = min(candidates)
        return _extra(scene, side, extra_count)
    left, right = (events[0] for events in scene.coming)
    hint = f" If the code has only been edited, add {option('ignore-sites')}." if left.written == right.written else ""
    return "other-draw", (
        f"The runs take different branches, to {shorten(left.call)}{_at(left)} and to {shorten(right.call)}"
        f"{_at(right)}. The draws before agree, so something else decided that.{hint}"
    )


def _in_common(a: Sequence[_Signature], b: Sequence[_Signature], most: int = 4) -> int:
    """Return the index of the first difference, or `most` if there is none among that many."""
    return next((count for count, (x, y) in enumerate(zip(a[:most], b, strict=False)) if x != y), most)


def _other_result(scene: Scene, event: Event) -> tuple[Cause, str]:
    """Explain that the same call, with the same arguments, gives two results."""
    for log, stream, place in zip(scene.logs, scene.streams, scene.places, strict=True):
        last = log.preceding((f"{SEED}\t{stream}\t", f"{ENTROPY}\t{stream}\t"), place or 0, 1)
        if last and last[0].kind == ENTROPY:
            source = f"{shorten(last[0].call)}{_at(last[0])} takes it from the clock or the operating system"
            return "unseeded", f"{event.stream} has no fixed seed: {source}. Give it one."
    if (event.number or 0) < 0:
        cure = "Seed it first or, if it takes no seed, use a generator that does."
        return "unseeded", f"{event.stream} is never seeded, so {event.function}{_at(event)} differs. {cure}"
    return "result", (
        f"The same call{_at(event)} gives another result. Something that is not traced has drawn from {event.stream} "
        "or changed it, such as particles or compiled code, or the runs use different generators."
    )
