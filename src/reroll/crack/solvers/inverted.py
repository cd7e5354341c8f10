"""Generators whose draw is their whole state times an odd number, as in xorshift64*.

One roll confines a draw to an interval. Each value in it is divided by that number, which gives the state after the
draw. A compiled sweep tests those states on the later lines, and the survivors are stepped back to the first line.
"""

from collections.abc import Iterator

from reroll.compiler_hints import cached_constant
from reroll.crack import costs
from reroll.crack.evidence import bits_of
from reroll.crack.solvers.plan import Placed, Plan, Proposal, as_rolls, can_rewind
from reroll.crack.solvers.windows import windows
from reroll.crack.sweeps import Budget, hits
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator, sample_states, stepper
from reroll.sweep import Numbers, of_rolls

MAX_GUESSES = 2**36  # which take about a minute
MAX_LINES = 100  # the narrowest roll is sought among this many of the first lines
COMPILED_LINES = 16  # more would take longer to compile than their few survivors take to replay
PROBES = 32  # random states, of which one all but surely gives an odd draw


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    undo, bits = _undoing_multiplier(engine), engine.draw_bits
    if undo is None:
        return None
    # The lines after the guessed draw weed out the guesses, so it must be in the first third.
    early = lines[: min(max(len(lines) // 3, 1), MAX_LINES)]
    found = [window for line in early for window in windows(line)]
    intervals = [window for window in found if window.top == bits and not window.modulus and window.lo >= 0]
    best = min(intervals, key=lambda window: window.width, default=None)
    if best is None or best.width > MAX_GUESSES:
        return None
    draws = range(best.start, best.start + best.width)
    later = [
        line._replace(position=line.position - best.position - 1) for line in lines if line.position > best.position
    ]

    def after(draw: int) -> Engine:
        rng: Engine = any_generator(engine)
        state.set_words(rng, (draw * undo % 2**bits,))
        return rng

    def propose(budget: Budget) -> Iterator[Proposal]:
        for index in hits(of_rolls(as_rolls(engine, later), COMPILED_LINES), Numbers(draws, after), budget):
            rng = after(draws[index])
            rng.skip(-best.position - 1)
            yield Proposal(rng)

    survivors = len(draws) * 2 ** -sum(bits_of(line.roll) for line in later[:COMPILED_LINES])
    cost = costs.STATE_SWEEP_SETUP + len(draws) * costs.AN_UNDONE_DRAW + survivors * costs.A_REPLAY
    return Plan("undoing one draw, for each value of its unseen bits", cost, propose)


@cached_constant
def _undoing_multiplier(engine: type[Engine]) -> int | None:
    """The number that turns a draw into the state after it, if the engine has one."""
    if state.word_bits(engine) != (engine.draw_bits,) or not can_rewind(engine):
        return None
    modulus, samples = 2**engine.draw_bits, list(map(stepper(engine), sample_states(engine, PROBES)))
    guess = next((new * pow(draw, -1, modulus) % modulus for new, draw in samples if draw & 1), None)
    return guess if guess and all(draw * guess % modulus == new for new, draw in samples) else None
