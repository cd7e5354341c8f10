"""Generators that are linear over GF(2), from rolls with unknown gaps between them.

The gaps are guessed depth first, and each run of rolls adds its equations, until the state is fixed or contradicted.
The guesses multiply with each gap, so this suits rolls of many bits.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from operator import xor
from typing import NamedTuple

from reroll.algebra.gf2 import Contradiction, System
from reroll.crack.solvers.bit_model import Outputs, bit_step
from reroll.crack.solvers.linear import LARGE, MAX_REPLAYED_BITS, Equation, all_equations
from reroll.crack.solvers.plan import Plan, Proposal, Run
from reroll.crack.sweeps import Budget, Unfinished
from reroll.engines import Engine
from reroll.engines.analysis.structure import Linear, any_generator, linear_step

MAX_SECONDS = 100
MAX_REACH = 5000  # draws from the first run to the last that is used
SECONDS_A_STEP = 5e-8  # of elimination


class _Level(NamedTuple):
    equations: list[Equation]
    steps: range  # the draws from the start of this run to that of the next


def plan(engine: type[Engine], runs: list[Run]) -> Plan | None:
    linear = linear_step(engine)
    if linear is None or not linear.outputs % 2**engine.draw_bits or len(runs) < 2:
        return None
    if (live := bit_step(engine, linear, linear.phases[0]).live).bit_count() >= LARGE:
        return None
    unknowns, levels, known, guesses, work = live.bit_count(), list[_Level](), 0, 1.0, 0.0
    for run in runs[:200]:
        levels.append(_Level(all_equations(run.lines, linear, unknowns), run.steps))
        if known < unknowns + 8:  # after that, contradictions leave about one guess alive
            work += guesses * (20 + min(len(levels[-1].equations), unknowns + 8 - known)) * (known + 40)
            guesses *= len(run.steps)
        known += len(levels[-1].equations)
        if known > 3 * unknowns or sum(level.steps.stop for level in levels) > MAX_REACH or guesses > 1e12:
            break
    cost = 0.2 + len(linear.phases) * work * SECONDS_A_STEP
    if known < unknowns + 8 or not cost < MAX_SECONDS:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        shared: dict[int, object] = {}
        for number, phase in enumerate(linear.phases):
            search = _Search(engine, linear, Outputs(engine, linear, phase, shared), levels, budget, number)
            for packed in search.states(System(live, checks_each=True), 0, 0):
                yield Proposal(any_generator(engine, packed | phase))

    return Plan("linear algebra over GF(2), for each guess at the gaps", cost, propose)


class _Search(NamedTuple):
    engine: type[Engine]
    linear: Linear
    outputs: Outputs
    levels: list[_Level]
    budget: Budget
    phase_number: int

    def states(self, system: System, depth: int, position: int) -> Iterator[int]:
        self.budget.check(self.phase_number, len(self.linear.phases))
        try:
            for equation in self.levels[depth].equations:
                system.add(self.outputs.form(position + equation.position, equation.bits) ^ equation.parity, 0)
        except Contradiction:
            return
        is_last = depth + 1 == len(self.levels)
        if system.freedom and not is_last:
            for step in self.levels[depth].steps:
                yield from self.states(system.copy(), depth + 1, position + step)
        elif system.freedom > MAX_REPLAYED_BITS:
            raise Unfinished(f"The rolls leave {system.freedom:,} bits of the state open. More rolls would close them.")
        else:
            spans = product(*((0, vector) for vector in system.null_space()))
            yield from filter(None, (reduce(xor, chosen, system.solution()) for chosen in spans))
