"""How many draws lie between two states."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from reroll.algebra.gf2 import Contradiction, System
from reroll.engines import Engine, EngineLike, engine, state
from reroll.engines.analysis.identity import with_constants_of
from reroll.engines.analysis.recurrence import advance, recurrence_of
from reroll.engines.analysis.structure import Linear, any_generator, congruential_step, linear_step
from reroll.errors import RerollError
from reroll.kinds import checks_kinds
from reroll.progress import Progress, Watcher
from reroll.solve import find_hits
from reroll.sweep import Filter, Threads, stream

DEFAULT_WITHIN = 10**9
IN_PLAIN_PYTHON = 5000  # draws, which take less time than algebra or compiling
MAX_LOGARITHM_BITS = 1024  # bits of state


@dataclass
class Distance:
    draws: int | None  # negative if the second state comes first; None if it was not found
    method: str
    searched: int | None = None  # if not found: how far either way it is not; None if it is nowhere
    period: int | None = None


@checks_kinds
def distance(
    which: EngineLike, first: str | int, second: str | int, within: int = DEFAULT_WITHIN, watcher: Watcher | None = None
) -> Distance:
    if not 0 <= within < 2**63:
        raise RerollError("The draws to look within must be from 0 to 2^63 - 1.")
    a, b = engine(which, state=first), engine(which, state=second)
    if (moving := with_constants_of(a)) is not with_constants_of(b):
        return Distance(None, "their constant fields, which differ")
    if affine := congruential_step(moving):
        start, end = any_generator(moving), any_generator(moving)
        state.copy_fields(a, start)
        state.copy_fields(b, end)
        steps, period = affine.steps_between(affine.apply(start.packed), affine.apply(end.packed)) or (None, None)
        # A cycle has two ways round. Forwards is meant, unless the second state is just behind the first.
        is_behind = steps and period and period - steps <= period >> 10
        return Distance(steps - period if steps and period and is_behind else steps, "modular arithmetic", None, period)
    reach = min(IN_PLAIN_PYTHON, within)
    for sign, start, end in ((1, a, b), (-1, b, a)):
        if (draws := steps_to(start, end, reach)) is not None:
            return Distance(sign * draws, "a scan of positions")
    linear = linear_step(type(a))
    if linear and sum(state.word_bits(type(a))) <= MAX_LOGARITHM_BITS:
        try:
            if (draws := _by_logarithm(a, b, linear)) is not None:
                return Distance(draws, "a discrete logarithm")
        except Contradiction:
            return Distance(None, "linear algebra")
    while reach < within:
        reach = min(max(reach * 100, 10**7), within)
        for sign, start, end in ((1, a, b), (-1, b, a)):
            if (draws := _scan(start, end, reach, watcher or Watcher())) is not None:
                return Distance(sign * draws, "a scan of positions")
    return Distance(None, "a scan of positions", within)


def steps_to(start: Engine, end: Engine, reach: int) -> int | None:
    """The draws from one state on to the other, if they are no more than `reach`. It steps in plain Python."""
    future, rng = _future(end), start.copy()
    draws = [rng.draw() for _ in future]
    for steps in range(reach + 1):
        if draws[steps] == future[0] and draws[steps:] == future:
            return steps
        draws.append(rng.draw())
    return None


def _future(rng: Engine) -> list[int]:
    """The coming draws. Equal states may differ in bits that no draw shows, so states are compared by these."""
    ahead = rng.copy()
    return [ahead.draw() for _ in range(2 * len(state.word_bits(type(rng))) + 256)]


def _by_logarithm(a: Engine, b: Engine, linear: Linear) -> int | None:
    """The later state is a polynomial in the step, applied to the earlier one. That polynomial is x**draws."""
    from reroll.algebra.logarithm import logarithm

    period, start, end = len(linear.phases), a.copy(), b.copy()
    for rng in (start, end):
        advance(rng, 4 * period)  # past any bits that never matter
    lead = (
        linear.phases.index(end.packed & linear.counter) - linear.phases.index(start.packed & linear.counter)
    ) % period
    advance(start, lead)
    size, states = recurrence_of(start, linear).bit_length(), []
    for _ in range(size):
        states.append((start.packed << 1) | 1)  # the extra bit keeps each sum odd, as a constant term needs
        advance(start, period)
    system = System((1 << size) - 1)
    target = (end.packed << 1) | 1
    for bit in range(max(map(int.bit_length, (*states, target)))):
        system.add(sum(((each >> bit) & 1) << (i + 1) for i, each in enumerate(states)) | ((target >> bit) & 1), bit)
    found = logarithm(system.solution(), min(system.null_space()))
    if found is None:
        raise Contradiction
    for rounds in sorted((found[0], found[0] - found[1]), key=abs):
        moved = a.copy()
        moved.skip(rounds * period + lead)
        if _future(moved) == _future(b):
            return rounds * period + lead
    return None


def _scan(start: Engine, end: Engine, reach: int, watcher: Watcher) -> int | None:
    future = _future(end)
    first_draws = tuple(future[: max(64 // start.draw_bits, 2)])

    def outline(rng: Any) -> bool:
        return all(rng.draw() == draw for draw in first_draws)

    def arrives(rng: Any) -> bool:
        return outline(rng.copy()) and _future(rng) == future

    space = stream(start, None, range(reach + 1))
    with closing(find_hits(space, Filter(arrives, outline=outline), watcher, Threads())) as batches:
        for batch in batches:
            watcher.progress(Progress("draws", batch.done, space.size, 0))
            if batch.hits:
                return batch.hits[0]
    return None
