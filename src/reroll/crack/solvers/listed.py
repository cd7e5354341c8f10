"""Small generators with no algebra, whose engine can list the states that give a draw.

The first two draws must be known in full. The states that give the first are listed, and the second weeds them out.
"""

from collections.abc import Iterator
from itertools import chain

from reroll.crack import costs
from reroll.crack.solvers.plan import Placed, Plan, Proposal
from reroll.crack.solvers.windows import whole_draws
from reroll.crack.sweeps import Budget
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator, stepper

MAX_HIDDEN_BITS = 16  # of the state, which plain Python goes through


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    widths, draws = state.word_bits(engine), whole_draws(engine, lines[:2])
    if len(widths) > 1 or widths[0] - engine.draw_bits > MAX_HIDDEN_BITS or draws.keys() != {0, 1}:
        return None
    if not (ranges := engine.states_giving(draws[0])):
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        step = stepper(engine)
        for packed in chain.from_iterable(ranges):
            following, _ = step(packed)
            _, second_draw = step(following)
            if second_draw == draws[1]:
                yield Proposal(any_generator(engine, packed))

    return Plan("listing the states that give one draw", costs.LISTING_STATES, propose)
