"""Generators that are linear over GF(2): each bit that a roll fixes is an equation."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from reroll.algebra.gf2 import Contradiction, System
from reroll.compiler.analysis.known_bits import bit_equations
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.crack.evidence import bits_of
from reroll.crack.solvers.bit_model import Outputs, bit_step
from reroll.crack.solvers.plan import Placed, Plan, Proposal, as_rolls
from reroll.crack.sweeps import Budget, Unfinished, hits
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import Linear, any_generator, linear_step, stepper
from reroll.sweep import Numbers, of_rolls

MAX_REPLAYED_BITS = 7  # bits of freedom that plain Python goes through
MAX_SWEPT_BITS = 32  # and that a kernel does
MAX_RUN_DRAWS = 200_000  # draws
MAX_SHARED_DRAWS = 5000
LARGE = 2048  # bits of state


class Equation(NamedTuple):
    position: int  # of the draw
    bits: tuple[int, ...]  # of the draw
    parity: int
    line: int


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    linear = linear_step(engine)
    if linear is None or not linear.outputs % 2**engine.draw_bits:
        return None
    unknowns = (state.used_bits(engine) & ~linear.counter).bit_count()
    if unknowns * len(linear.phases) > 50_000:
        return None
    equations = all_equations(lines, linear, unknowns)
    shortfall = bit_step(engine, linear, linear.phases[0]).live.bit_count() - len(equations) if equations else unknowns
    if shortfall > (MAX_SWEPT_BITS if unknowns < LARGE else 0) - 2:
        return None
    cost = 0.1 + unknowns * len(linear.phases) / 100_000
    if shortfall > MAX_REPLAYED_BITS - 2:
        cost += 2.0**shortfall * 2e-8 + 0.3
    if unknowns < LARGE:  # each phase steps through the draws until it has its equations
        cost += (len(linear.phases) - 1) * equations[: unknowns + 8][-1].position * 2e-5
    elif len(equations) < 1.1 * unknowns:  # so many are never all independent
        cost += 5

    def propose(budget: Budget) -> Iterator[Proposal]:
        is_shared = len(linear.phases) > 1 and equations[-1].position < MAX_SHARED_DRAWS
        shared: dict[int, object] | None = {} if is_shared else None
        for number, phase in enumerate(linear.phases):
            budget.check(number, len(linear.phases))
            try:
                yield from _solve(
                    engine, linear, phase, Outputs(engine, linear, phase, shared), lines, equations, budget
                )
            except Contradiction:
                continue

    return Plan("linear algebra over GF(2)", cost, propose)


def rolls_wanted(engine: type[Engine], lines: list[Placed]) -> int | None:
    linear, unknowns = linear_step(engine), engine.state_bits or state.used_bits(engine).bit_count()
    count = len(all_equations(lines, linear, unknowns)) if linear else 0
    return max(math.ceil(len(lines) * (1.05 * unknowns / count - 1)), 1) if count else None


def all_equations(lines: list[Placed], linear: Linear, unknowns: int) -> list[Equation]:
    equations: list[Equation] = []
    for line in lines:
        if line.position > MAX_RUN_DRAWS or len(equations) > 2.2 * unknowns + 400:
            break
        for draw, bits, parity in _equations(line.roll.reading.graph, line.condition, linear.outputs):
            equations.append(Equation(line.position + draw, bits, parity, line.roll.line))
    return sorted(equations, key=lambda equation: equation.position)


@lru_cache(maxsize=4096)
def _equations(g: Graph, condition: Node, usable: int) -> list[tuple[int, tuple[int, ...], int]]:
    """The linear equations that the condition implies.

    Each is a draw of the call, some of its bits, and their parity.
    """
    return [
        (node.detail, bits, parity)
        for node, bits, parity in bit_equations(g, condition)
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
    system = System(bit_step(engine, linear, phase).live, checks_each=len(linear.phases) > 1)
    for equation in equations:
        system.add(outputs.form(equation.position, equation.bits) ^ equation.parity, equation.line)
    is_large = system.unknowns.bit_count() >= LARGE
    if system.freedom > (MAX_REPLAYED_BITS if is_large else MAX_SWEPT_BITS):
        raise Unfinished(f"The rolls leave {system.freedom:,} bits of the state open. More rolls would close them.")
    unchecked = frozenset(system.unchecked_labels())
    # A wrong line changes all later draws of a small generator, and what the equations left unused shows that.
    if not is_large and sum(bits_of(line.roll) for line in lines) > len(equations) + 40:
        unchecked = frozenset()
    start = _spanned(engine, system.solution() | phase, list(system.null_space()))
    indices: Iterator[int] = iter(range(1 << system.freedom))
    if system.freedom > MAX_REPLAYED_BITS:
        indices = hits(
            of_rolls(as_rolls(engine, lines), compiled=32), Numbers(range(1 << system.freedom), start), budget
        )
    is_zero_stuck = not stepper(engine)(phase)[0] & ~linear.counter  # then no seeding gives the state of all zeros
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
