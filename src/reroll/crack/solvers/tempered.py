"""Shift registers whose draw is their newest word, scrambled by a linear map, as the Mersenne Twister's is.

That map is called tempering. Undoing it turns a run of whole draws, one for each word, into the state after them.
"""

from collections.abc import Iterator

from reroll.algebra.gf2 import Contradiction, System
from reroll.compiler_hints import cached_constant
from reroll.crack import costs
from reroll.crack.solvers.plan import Placed, Plan, Proposal, rewound
from reroll.crack.solvers.windows import first_run, whole_draws
from reroll.crack.sweeps import Budget
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator

MIN_WORDS = 32  # general linear algebra is as quick for fewer
MAX_LINES_A_WORD = 8  # the run of whole draws is sought among this many lines for each word of the state
PROBES_A_BIT = 3  # random draws for each bit of a draw; they all but surely fix the map, and the surplus checks it


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    size = state.word_bits(engine).count(engine.draw_bits)
    if not MIN_WORDS <= size <= len(lines) or (masks := _untempering(engine)) is None:
        return None
    draws = whole_draws(engine, lines[: MAX_LINES_A_WORD * size])
    first = first_run(draws, size)
    if first is None:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        words = [_untempered(draws[first + i], masks) for i in range(size)]
        counters = [0] * (len(state.word_bits(engine)) - size)
        rng = any_generator(engine, state.pack(engine, words + counters))
        used = [line for line in lines if first <= line.position < first + size]
        is_rechecked = len(lines) >= 2 * len(used)  # then replay checks each word, on a later draw that it feeds
        unchecked = frozenset(() if is_rechecked else (line.roll.line for line in used))
        yield Proposal(rewound(rng, first + size), unchecked)

    return Plan("reading the state off the draws", costs.READING_OFF, propose)


def _untempered(draw: int, masks: list[int]) -> int:
    return sum(((draw & mask).bit_count() & 1) << bit for bit, mask in enumerate(masks))


@cached_constant
def _untempering(engine: type[Engine]) -> list[int] | None:
    """For each bit of a word, a mask of the draw's bits whose exclusive or it is. None if there is no such map.

    Each mask is the solution of a linear system, with an equation for each draw and the word that it came from.
    """
    rng, size = any_generator(engine), state.word_bits(engine).count(engine.draw_bits)
    draws = [rng.draw() for _ in range(size)]
    pairs = list(zip(draws, state.unpack(engine, rng.packed), strict=False))[1:]  # the oldest word may be cut
    masks = []
    for bit in range(engine.draw_bits):
        system = System((1 << engine.draw_bits) - 1, checks_each=True)
        try:
            for draw, word in pairs[: PROBES_A_BIT * engine.draw_bits]:
                system.add((draw << 1) | ((word >> bit) & 1), 0)  # the mask's bits are the unknowns
        except Contradiction:
            return None
        if system.freedom:
            return None
        masks.append(system.solution())
    return masks
