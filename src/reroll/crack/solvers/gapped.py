"""Generators that are linear over GF(2), from rolls with unknown gaps between them.

The gaps' lengths are guessed depth first, and each stretch of rolls adds its equations, until the state is fixed or
contradicted. The guesses multiply with each gap, so this suits rolls of many bits. `bit_model` explains forms and
phases.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from reroll.algebra.gf2 import Contradiction, System
from reroll.crack import costs
from reroll.crack.solvers.bit_model import Outputs, SharedStates, bit_step
from reroll.crack.solvers.linear import (
    LARGE,
    MAX_REPLAYED_BITS,
    SURPLUS_EQUATIONS,
    Equation,
    all_equations,
    has_linear_draws,
)
from reroll.crack.solvers.plan import Plan, Proposal, Stretch
from reroll.crack.sweeps import Budget, Unfinished
from reroll.engines import Engine
from reroll.engines.analysis.structure import Linear, any_generator, linear_step

MAX_SECONDS = 100  # as estimated, which is most of a crack's default time
MAX_STRETCHES = 200  # only the first stretches are used; replay checks the rest
MAX_REACH = 5000  # draws from the first stretch to the last that is used; a symbolic state is kept for each
MAX_GUESSES = 1e12  # far past MAX_SECONDS, so the estimate stops there
EQUATIONS_AN_UNKNOWN = 3  # this many leave no bit open, even where most of them repeat others
PROGRESS_STEPS = 10**6  # the search knows its progress as a share, and a budget takes whole numbers
# In the estimate, a guess pays for its own equations and a few more, each reduced by the known ones and a few more.
OVERHEAD_EQUATIONS = 20
OVERHEAD_STEPS = 40


class _Level(NamedTuple):
    """One stretch, as a level of the search."""

    equations: list[Equation]
    steps: range  # the numbers of draws that may lie between its start and that of the next


def plan(engine: type[Engine], stretches: list[Stretch]) -> Plan | None:
    """The plan for these stretches. It is None if they give too few equations, or too many guesses.

    The estimate follows the search. With gaps of 0 to 9 draws, the first level has 1 guess, the next 10 and the next
    100, until there are equations enough. Later levels only check the few guesses that are left, and count as free.
    """
    linear = linear_step(engine)
    if linear is None or not has_linear_draws(engine, linear) or len(stretches) < 2:
        return None
    live = bit_step(engine, linear, linear.phases[0]).live
    unknowns = live.bit_count()
    if unknowns >= LARGE:
        return None
    enough = unknowns + SURPLUS_EQUATIONS  # after this many equations, contradictions leave about one guess alive
    levels: list[_Level] = []
    known = 0  # equations so far
    guessed_gaps = 0
    guesses = 1.0  # that are alive at this level
    work = 0.0  # the estimated steps of elimination, for all the guesses
    for stretch in stretches[:MAX_STRETCHES]:
        equations = all_equations(stretch.lines, linear, unknowns)
        levels.append(_Level(equations, stretch.steps))
        if known < enough:
            added = min(len(equations), enough - known)  # a wrong guess is contradicted after about this many
            work += guesses * (added + OVERHEAD_EQUATIONS) * (known + OVERHEAD_STEPS)
            guesses *= len(stretch.steps)
            guessed_gaps += 1
        known += len(equations)
        reach = sum(level.steps.stop for level in levels)
        if known > EQUATIONS_AN_UNKNOWN * unknowns or reach > MAX_REACH or guesses > MAX_GUESSES:
            break
    # Phases differ only in the stretch before which their counter turns over, so few need a search of their own.
    searches = min(len(linear.phases), guessed_gaps // 2 + 1)
    cost = costs.GAPPED_SETUP + searches * work * costs.AN_ELIMINATION_STEP
    if known < enough or cost >= MAX_SECONDS:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        search = _Search(engine, linear, levels, budget)
        no_equations = System(live, checks_each=True)
        for packed in search.states(no_equations, frozenset(linear.phases), depth=0, position=0, share=1.0):
            yield Proposal(any_generator(engine, packed))

    return Plan("linear algebra over GF(2), for each guess at the gaps", cost, propose)


class _Search:
    """The depth-first search over the gaps' lengths.

    Phases that give the same equations are searched together, and part only at the level where their equations differ.
    """

    def __init__(self, engine: type[Engine], linear: Linear, levels: list[_Level], budget: Budget) -> None:
        shared: SharedStates = {}
        self._outputs = {phase: Outputs(engine, linear, phase, shared) for phase in linear.phases}
        self._levels = levels
        self._budget = budget
        self._done = 0.0  # the share of the search that is finished
        self._phases_by_equations = cache(self._equations_at)

    def _equations_at(self, depth: int, position: int) -> dict[tuple[int, ...], set[int]]:
        """The equations of the level if it starts at that position, with the phases that lead to each list."""
        groups: dict[tuple[int, ...], set[int]] = {}
        for phase, outputs in self._outputs.items():
            equations = self._levels[depth].equations
            forms = tuple(outputs.form(position + each.position, each.bits) ^ each.parity for each in equations)
            groups.setdefault(forms, set()).add(phase)
        return groups

    def states(self, earlier: System, phases: frozenset[int], depth: int, position: int, share: float) -> Iterator[int]:
        """Yield the packed states that fit `earlier`, and the levels from `depth` on, in any of these phases.

        That level starts at `position`. `share` is this guess's part of the whole search.
        """
        self._budget.check(int(self._done * PROGRESS_STEPS), PROGRESS_STEPS + 1)
        by_equations = self._phases_by_equations(depth, position)
        groups = [(forms, phases & alike) for forms, alike in by_equations.items() if phases & alike]
        steps = self._levels[depth].steps
        is_last_level = depth + 1 == len(self._levels)
        for forms, possible in groups:
            group_share = share / len(groups)
            system = _extended(earlier, forms)
            if system is None:
                self._done += group_share
            elif is_last_level:
                self._done += group_share
                yield from (packed | phase for packed in _solutions(system) for phase in sorted(possible))
            else:
                for step in steps:
                    yield from self.states(system, possible, depth + 1, position + step, group_share / len(steps))


def _extended(earlier: System, equations: tuple[int, ...]) -> System | None:
    """A copy of the system with these equations too, or None if they contradict it."""
    system = earlier.copy()
    try:
        for equation in equations:
            system.add(equation, 0)  # the label would say which line it came from, which nothing here asks
    except Contradiction:
        return None
    return system


def _solutions(system: System) -> Iterator[int]:
    if system.freedom > MAX_REPLAYED_BITS:
        raise Unfinished(f"The rolls leave {system.freedom:,} bits of the state open. More rolls would close them.")
    # A state of all zeros fits any rolls of zeros, and is no real state.
    return (packed for packed in system.solutions() if packed)
