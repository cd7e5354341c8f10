"""Generators whose draw is their whole state times an odd number: guess one draw's unseen bits, and divide."""

from collections.abc import Iterator

from reroll.compiler_hints import cached_constant
from reroll.crack.evidence import bits_of
from reroll.crack.solvers.plan import REPLAY_SECONDS, Placed, Plan, Proposal, as_rolls, can_rewind, windows
from reroll.crack.sweeps import Budget, hits
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator, sample_states, stepper
from reroll.sweep import Numbers, of_rolls

MAX_GUESSES = 2**36


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    undo, bits = _undoing_multiplier(engine), engine.draw_bits
    # The lines after the guessed draw weed out the guesses, so it must come early.
    found = [window for line in lines[: max(len(lines) // 3, 1)][:100] for window in windows(line)] if undo else []
    found = [window for window in found if window.top == bits and not window.modulus and window.lo >= 0]
    best = min(found, key=lambda window: (window.hi - window.lo + 1) << window.low, default=None)
    if undo is None or best is None or (best.hi - best.lo + 1) << best.low > MAX_GUESSES:
        return None
    draws = range(best.lo << best.low, (best.hi + 1) << best.low)
    later = [
        line._replace(position=line.position - best.position - 1) for line in lines if line.position > best.position
    ]

    def after(draw: int) -> Engine:
        rng: Engine = any_generator(engine)
        state.set_words(rng, (draw * undo % 2**bits,))
        return rng

    def propose(budget: Budget) -> Iterator[Proposal]:
        for index in hits(of_rolls(as_rolls(engine, later), compiled=16), Numbers(draws, after), budget):
            rng = after(draws[index])
            rng.skip(-best.position - 1)
            yield Proposal(rng)

    survivors = len(draws) * 2 ** -sum(bits_of(line.roll) for line in later[:16])
    cost = 0.3 + len(draws) / 1e9 + survivors * REPLAY_SECONDS
    return Plan("undoing one draw, for each value of its unseen bits", cost, propose)


@cached_constant
def _undoing_multiplier(engine: type[Engine]) -> int | None:
    if state.word_bits(engine) != (engine.draw_bits,) or not can_rewind(engine):
        return None
    modulus, samples = 2**engine.draw_bits, list(map(stepper(engine), sample_states(engine, 32)))
    guess = next((new * pow(draw, -1, modulus) % modulus for new, draw in samples if draw & 1), None)
    return guess if guess and all(draw * guess % modulus == new for new, draw in samples) else None
