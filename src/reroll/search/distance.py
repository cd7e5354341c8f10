"""How many draws lie between two states.

A congruential generator is solved directly. For any other, the first few thousand draws are stepped through. A step
that is linear over GF(2) then gets a discrete logarithm, and what is left gets a compiled scan of ever more positions.

Each method returns a `Distance`, or leaves the question to the next. A distance of None with no `searched` is a proof
that neither state follows the other, so only algebra may give that.
"""

from contextlib import closing
from dataclasses import dataclass

from reroll.algebra.affine import Affine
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
MAX_LOGARITHM_BITS = 1024  # of state; the polynomial and the order of a larger one take too long to factor
JUST_BEHIND_BITS = 10  # a state in the last 2**-10 of a cycle is said to be behind the first, and not ahead of it
FIRST_SCAN, SCAN_GROWTH = 10**7, 100  # each scan goes 100 times as far as the last, since each compiles anew
SPARE_DRAWS = 256  # states are compared on two draws a word and this many more, since a draw may show only a few bits
SETTLING_ROUNDS = 4  # after this many rounds of the phases, bits of the state that never matter have been shifted out
OUTLINE_BITS = 64  # a scan's kernel compares this many bits of draws, which a wrong position all but never passes


@dataclass
class Distance:
    draws: int | None  # negative if the second state comes first; None if it was not found
    method: str
    searched: int | None = None  # if not found: how far either way it was sought, or None if there is surely no way
    period: int | None = None


@checks_kinds
def distance(
    which: EngineLike, first: str | int, second: str | int, within: int = DEFAULT_WITHIN, watcher: Watcher | None = None
) -> Distance:
    """The draws from the first state to the second. Where it must scan, it looks `within` draws either way."""
    if not 0 <= within < 2**63:
        raise RerollError("The draws to look within must be from 0 to 2^63 - 1.")
    a, b = engine(which, state=first), engine(which, state=second)
    moving = with_constants_of(a)  # the engine with a's constant fields built in, so its state is only what changes
    if moving is not with_constants_of(b):
        return Distance(None, "their constant fields, which differ")
    if affine := congruential_step(moving):
        return _by_modular_arithmetic(a, b, moving, affine)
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
        reach = min(max(reach * SCAN_GROWTH, FIRST_SCAN), within)
        for sign, start, end in ((1, a, b), (-1, b, a)):
            if (draws := _scan(start, end, reach, watcher or Watcher())) is not None:
                return Distance(sign * draws, "a scan of positions")
    return Distance(None, "a scan of positions", within)


def _by_modular_arithmetic(a: Engine, b: Engine, moving: type[Engine], step: Affine) -> Distance:
    """The distance between two states of a congruential generator. `moving` is their engine without its constants."""
    start, end = any_generator(moving), any_generator(moving)
    state.copy_fields(a, start)
    state.copy_fields(b, end)
    # Both take one step first, as the old value of a bit that the step ignores says nothing.
    found = step.steps_between(step.apply(start.packed), step.apply(end.packed))
    if found is None:
        return Distance(None, "modular arithmetic")
    steps, period = found
    if steps and period - steps <= period >> JUST_BEHIND_BITS:  # a cycle has two ways round: 2**32 - 5 on is 5 back
        steps -= period
    return Distance(steps, "modular arithmetic", period=period)


def steps_to(start: Engine, end: Engine, reach: int) -> int | None:
    """The draws from one state on to the other, if they are no more than `reach`. It steps in plain Python."""
    future = _future(end)
    rng = start.copy()
    draws = [rng.draw() for _ in future]  # `draws[steps:]` is always the future of the state after `steps` draws
    for steps in range(reach + 1):
        if draws[steps] == future[0] and draws[steps:] == future:
            return steps
        draws.append(rng.draw())
    return None


def _future(rng: Engine) -> list[int]:
    """The coming draws. Equal states may differ in bits that no draw shows, so states are compared by these."""
    ahead = rng.copy()
    return [ahead.draw() for _ in range(2 * len(state.word_bits(type(rng))) + SPARE_DRAWS)]


def _by_logarithm(a: Engine, b: Engine, linear: Linear) -> int | None:
    """The draws from a to b, or None if the logarithm does not settle them.

    It raises `Contradiction` if there are none. A *round* is one draw for each phase of the engine, so every round is
    the same linear map. If b is n rounds after a, then it is also a sum of a's first few states. Written as a
    polynomial, that sum is x**n modulo their recurrence. For example, if b is the exclusive or of a and of the state
    two rounds after a, then x**n = 1 + x**2, and `logarithm` finds n.
    """
    from reroll.algebra.logarithm import logarithm

    round_draws = len(linear.phases)
    start, end = a.copy(), b.copy()
    for rng in (start, end):
        advance(rng, SETTLING_ROUNDS * round_draws)
    start_phase, end_phase = (linear.phases.index(rng.packed & linear.counter) for rng in (start, end))
    phase_draws = (end_phase - start_phase) % round_draws  # draws that bring the two into the same phase
    advance(start, phase_draws)
    # Each state gets one more bit, which is 1. That keeps the number of terms odd, as a step with a constant needs.
    size = recurrence_of(start, linear).bit_length()  # one more than its degree, so some sum of this many states is 0
    states = []
    for _ in range(size):
        states.append((start.packed << 1) | 1)
        advance(start, round_draws)
    target = (end.packed << 1) | 1
    # The unknowns say which states are in the sum, and each bit of a state gives an equation.
    system = System((1 << size) - 1)
    for bit in range(max(map(int.bit_length, (*states, target)))):
        terms = sum(((each >> bit) & 1) << i for i, each in enumerate(states))
        system.add((terms << 1) | ((target >> bit) & 1), bit)
    recurrence = min(system.null_space())  # the shortest sum of those states that is 0
    found = logarithm(system.solution(), recurrence)
    if found is None:
        raise Contradiction
    # The rounds are known only modulo some number, so the two nearest to 0 are tried.
    remainder, modulus = found
    for rounds in sorted((remainder, remainder - modulus), key=abs):
        moved = a.copy()
        moved.skip(rounds * round_draws + phase_draws)
        if _future(moved) == _future(b):
            return rounds * round_draws + phase_draws
    return None


def _scan(start: Engine, end: Engine, reach: int, watcher: Watcher) -> int | None:
    """As `steps_to`, with a compiled sweep."""
    future = _future(end)
    first_draws = tuple(future[: max(OUTLINE_BITS // start.draw_bits, 2)])

    def outline(rng: Engine) -> bool:  # the kernel runs only this, and plain Python runs `arrives` on what passes
        return all(rng.draw() == draw for draw in first_draws)

    def arrives(rng: Engine) -> bool:
        return outline(rng.copy()) and _future(rng) == future

    space = stream(start, None, range(reach + 1))
    with closing(find_hits(space, Filter(arrives, outline=outline), watcher, Threads())) as batches:
        for batch in batches:
            watcher.progress(Progress("draws", batch.done, space.size, 0))
            if batch.hits:
                return batch.hits[0]
    return None
