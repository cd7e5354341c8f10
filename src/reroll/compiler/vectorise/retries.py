"""Loops that few lanes enter, such as the one that draws again after a rejected draw.

All lanes pay for a loop that any may enter. So, as `Strategy.retries` allows, such a loop is left out and its lanes are
undecided, or it is kept and noted so that an early stage can do without it.

Inside a rolled loop a condition has another value in each round. The walker's shared tests, staging and the solvers all
take a condition to have one value in each lane, so none of them is told of one there.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from reroll.compiler.ir import rejection
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.vectorise.strategy import Retries

if TYPE_CHECKING:
    from reroll.compiler.vectorise.walker import Walker

# Thresholds for the share of lanes that enter a loop.
NEGLIGIBLE = 1e-6  # below this, the next tier decides those lanes in less time than the loop would cost the rest
RARE = 1e-4  # below this, an early stage can simply pass those lanes, and do without the loop
SOLVED_APART = 0.25  # up to this, a solver treats those lanes as a separate case


def try_to_skip_loop(walker: Walker, enters: Node) -> bool:
    """Return True if the caller is to leave out a `while` loop, given the condition under which a lane enters it.

    The lanes that would have entered are then marked undecided. With `Retries.SKIPPED` they go on, and the condition is
    only recorded. If this returns False, the condition may have been noted as rare.
    """
    if walker.strategy.retries is Retries.SKIPPED:
        walker.skipped.append(enters)
        return True
    implied_test = None  # a cheaper condition that holds wherever `enters` does
    if walker.strategy.retries is Retries.RAREST_LEFT:
        implied_test = rejection.division_free_sign(walker.g, enters)
    if implied_test and _share_of_range(implied_test) < NEGLIGIBLE:
        enters = implied_test
    elif not (_is_negligible(walker, enters) or is_left_to_solver(walker, enters)):
        note_if_rare(walker, enters)
        return False
    lanes = walker.lanes
    retry = walker.g.op(Op.RETRY, enters)
    if not walker.strategy.shares_work or lanes.loop:
        lanes.require(walker.g.op(Op.NOT, retry))
    elif retry not in walker.rejections:
        # The path is ignored. That leaves a few more lanes undecided, but unrolled rounds can then share one test.
        walker.rejections |= {retry}
        lanes.undecided = walker.g.op(Op.OR, lanes.undecided, retry)
    return True


def is_left_to_solver(walker: Walker, condition: Node) -> bool:
    """Return whether a solver will deal with the lanes in which the condition holds, so they may be left undecided."""
    return (
        walker.strategy.retries is Retries.LEFT and not walker.lanes.loop and _share_of_range(condition) <= SOLVED_APART
    )


def note_if_rare(walker: Walker, condition: Node) -> bool:
    """If the condition is a rare test of the latest draw, note that in `Graph.rare` for staging and return True."""
    is_on_latest_draw = condition.epoch > 0 and condition.epoch == walker.draws
    if walker.lanes.loop or not is_on_latest_draw or _share_of_range(condition) >= RARE:
        return False
    is_negated = condition.op == Op.NOT
    walker.g.rare[condition.args[0] if is_negated else condition] = not is_negated
    return True


def _is_negligible(walker: Walker, condition: Node) -> bool:
    """Return whether the condition tests a draw itself, whose values are uniform, and almost never holds."""
    test = condition.args[0] if condition.op == Op.NOT else condition
    is_on_draw = test.op == Op.WITHIN and test.args[0] in walker.drawn
    return walker.strategy.retries is not Retries.FOLLOWED and is_on_draw and _share_of_range(condition) < NEGLIGIBLE


def _share_of_range(condition: Node) -> float:
    """The part of an int's range for which the condition holds, or 1 if it is not such a test."""
    test = condition.args[0] if condition.op == Op.NOT else condition
    if test.op != Op.WITHIN or test.args[0].kind != "int":
        return 1
    number = test.args[0]
    lo, hi = test.bounds
    size, inside = number.hi - number.lo + 1, hi - lo + 1
    return float((inside if test is condition else size - inside) / size)
