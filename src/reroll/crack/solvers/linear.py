"""Generators that are linear over GF(2): each bit that a roll fixes is an equation in the bits of the first state.

`bit_model` gives the equations' left sides, and explains phases. Each phase is solved by itself. If the equations leave
a few bits open, plain Python replays every solution. If they leave more, a compiled sweep goes through them.

The *open bits* are the unknowns that the equations do not fix, so there are 2**open_bits solutions:

    open bits                  a small state           a LARGE state
    up to MAX_REPLAYED_BITS    replayed                replayed
    up to MAX_SWEPT_BITS       swept, then replayed    unfinished
    more                       unfinished              unfinished

`plan` can only estimate them, by counting equations, and `_solve` finds the true number. Both apply these limits.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from reroll.algebra.gf2 import Contradiction, System
from reroll.compiler.analysis.known_bits import bit_equations
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.crack import costs
from reroll.crack.evidence import bits_of
from reroll.crack.solvers.bit_model import Outputs, SharedStates, bit_step
from reroll.crack.solvers.plan import Placed, Plan, Proposal, as_rolls
from reroll.crack.sweeps import Budget, Unfinished, hits
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import Linear, any_generator, linear_step, stepper
from reroll.sweep import Numbers, of_rolls

MAX_REPLAYED_BITS = 7  # open bits that plain Python goes through; more take longer than compiling a kernel
MAX_SWEPT_BITS = 32  # open bits that a kernel goes through, in a minute or two
LARGE = 2048  # bits of state; a kernel cannot hold that many, so such a state must be solved almost in full
MAX_UNKNOWNS = 50_000  # in all phases together; the Mersenne Twister has 19,968
MAX_POSITION = 200_000  # of a line that is used, since the symbolic state must be stepped that far
MAX_SHARED_DRAWS = 5000  # if the lines end within this many draws, their symbolic states are kept for other phases
COMPILED_LINES = 32  # in the sweep; each has at least about a bit, so few states survive
# Equations are seldom all independent. A plan allows for two that are not, and a few more than the unknowns nearly
# always fix a small state. A large one needs 5% to 10% more.
DEPENDENT_EQUATIONS = 2
SURPLUS_EQUATIONS = 8
WANTED_EQUATIONS_AN_UNKNOWN = 1.05  # the user is asked for this many
SURE_EQUATIONS_AN_UNKNOWN = 1.1  # with fewer, a large state's plan may fail, and so is made to look costlier
# No more than about twice the unknowns are collected. The second half checks each line of the first.
MAX_EQUATIONS_AN_UNKNOWN = 2.2
MAX_FURTHER_EQUATIONS = 400
# With this much evidence beyond the equations, a state from a wrong line all but never passes replay.
CHECKING_BITS = 40


class Equation(NamedTuple):
    """Says that the exclusive or of some bits of one draw is `parity`."""

    position: int  # of the draw
    bits: tuple[int, ...]  # of the draw
    parity: int
    line: int  # in the file


def has_linear_draws(engine: type[Engine], linear: Linear) -> bool:
    """Whether any bit of a draw is linear in the state. A draw that is scrambled by a product may have none."""
    return linear.outputs & ((1 << engine.draw_bits) - 1) != 0


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    linear = linear_step(engine)
    if linear is None or not has_linear_draws(engine, linear):
        return None
    unknowns = (state.used_bits(engine) & ~linear.counter).bit_count()
    if unknowns * len(linear.phases) > MAX_UNKNOWNS:
        return None
    equations = all_equations(lines, linear, unknowns)
    if not equations:
        return None
    # It is negative if there are equations to spare. Bits that are not live never show, and so need none.
    open_bits = bit_step(engine, linear, linear.phases[0]).live.bit_count() - len(equations)
    if open_bits + DEPENDENT_EQUATIONS > (MAX_SWEPT_BITS if unknowns < LARGE else 0):
        return None
    cost = costs.LINEAR_SETUP + unknowns * len(linear.phases) * costs.A_LINEAR_UNKNOWN
    if open_bits + DEPENDENT_EQUATIONS > MAX_REPLAYED_BITS:
        cost += costs.STATE_SWEEP_SETUP + 2.0**open_bits * costs.A_SPANNED_STATE
    if unknowns < LARGE:  # each further phase steps through the draws until it has its equations
        last_needed = equations[: unknowns + SURPLUS_EQUATIONS][-1]
        cost += (len(linear.phases) - 1) * last_needed.position * costs.A_SYMBOLIC_DRAW
    elif len(equations) < SURE_EQUATIONS_AN_UNKNOWN * unknowns:
        cost += costs.TOO_FEW_EQUATIONS

    def propose(budget: Budget) -> Iterator[Proposal]:
        is_shared = len(linear.phases) > 1 and equations[-1].position < MAX_SHARED_DRAWS
        shared: SharedStates | None = {} if is_shared else None
        for number, phase in enumerate(linear.phases):
            budget.check(number, len(linear.phases))
            with suppress(Contradiction):  # the rolls do not begin in this phase
                outputs = Outputs(engine, linear, phase, shared)
                yield from _solve(engine, linear, phase, outputs, lines, equations, budget)

    return Plan("linear algebra over GF(2)", cost, propose)


def rolls_wanted(engine: type[Engine], lines: list[Placed]) -> int | None:
    """About how many more such lines would give equations enough, or None if they give none."""
    linear = linear_step(engine)
    unknowns = engine.state_bits or state.used_bits(engine).bit_count()
    equations = len(all_equations(lines, linear, unknowns)) if linear else 0
    if not equations:
        return None
    growth = WANTED_EQUATIONS_AN_UNKNOWN * unknowns / equations  # the factor by which the lines must grow
    return max(math.ceil(len(lines) * (growth - 1)), 1)


def all_equations(lines: list[Placed], linear: Linear, unknowns: int) -> list[Equation]:
    """The equations of as many lines as are of use, in the order of their draws."""
    equations: list[Equation] = []
    for line in lines:
        if line.position > MAX_POSITION or len(equations) > MAX_EQUATIONS_AN_UNKNOWN * unknowns + MAX_FURTHER_EQUATIONS:
            break
        for draw, bits, parity in _equations(line.roll.reading.graph, line.condition, linear.outputs):
            equations.append(Equation(line.position + draw, bits, parity, line.roll.line))
    return sorted(equations, key=lambda equation: equation.position)


@lru_cache(maxsize=4096)
def _equations(graph: Graph, condition: Node, usable: int) -> list[tuple[int, tuple[int, ...], int]]:
    """The linear equations that the condition implies, in the bits of a draw that the mask `usable` has.

    Each is a draw of the call, some of its bits, and their parity.
    """
    return [
        (node.detail, bits, parity)
        for node, bits, parity in bit_equations(graph, condition)
        if node.op == Op.INPUT and node.detail is not None and all((usable >> bit) & 1 for bit in bits)
    ]


def _solve(
    engine: type[Engine],
    linear: Linear,
    phase: int,
    outputs: Outputs,
    lines: list[Placed],
    equations: list[Equation],
    budget: Budget,
) -> Iterator[Proposal]:
    """Yield the states in this phase that meet the equations. It raises `Contradiction` if there are none."""
    # All phases but one are wrong, and checking each equation at once finds that soonest.
    system = System(bit_step(engine, linear, phase).live, checks_each=len(linear.phases) > 1)
    for equation in equations:
        system.add(outputs.form(equation.position, equation.bits) ^ equation.parity, equation.line)
    is_large = system.unknowns.bit_count() >= LARGE
    if system.freedom > (MAX_REPLAYED_BITS if is_large else MAX_SWEPT_BITS):
        raise Unfinished(f"The rolls leave {system.freedom:,} bits of the state open. More rolls would close them.")
    unchecked = frozenset(system.unchecked_labels())  # the lines in which a typo would contradict no other equation
    # A wrong line changes all later draws of a small generator, and what the equations left unused shows that.
    if not is_large and sum(bits_of(line.roll) for line in lines) > len(equations) + CHECKING_BITS:
        unchecked = frozenset()
    start = _spanned(engine, system.solution() | phase, list(system.null_space()))
    indices: Iterator[int] = iter(range(1 << system.freedom))
    if system.freedom > MAX_REPLAYED_BITS:
        indices = hits(
            of_rolls(as_rolls(engine, lines), COMPILED_LINES), Numbers(range(1 << system.freedom), start), budget
        )
    after_zeros, _ = stepper(engine)(phase)
    is_zero_stuck = after_zeros & ~linear.counter == 0  # then no seeding gives the state of all zeros
    for rng in map(start, indices):
        if not (is_zero_stuck and rng.packed == phase):
            yield Proposal(rng, unchecked)


def _spanned(engine: type[Engine], solution: int, basis: list[int]) -> Callable[[int], Engine]:
    """A function from a number to a state: the solution, plus the basis vectors that the number's bits select."""
    origin, vectors = state.unpack(engine, solution), [state.unpack(engine, vector) for vector in basis]

    def start(selection: int) -> Engine:
        words = origin
        for bit in range(len(vectors)):
            if (selection >> bit) & 1:
                words = tuple([words[i] ^ vectors[bit][i] for i in range(len(origin))])
        rng: Engine = any_generator(engine)
        state.set_words(rng, words)
        return rng

    return start
