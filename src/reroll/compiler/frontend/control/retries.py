"""`while` loops that are seldom entered, such as the one in which an engine draws again after a rejected draw.

The first test of such a loop is done ahead of it, so that the usual path has one well-predicted branch and no loop.

An engine may have `while draw >= limit: draw = self.draw()`, where `limit` is just under 2**32. Such a loop is known by
an *implied* test: a cheap one that holds wherever the loop's own does, and that few draws pass. The loop then gets one
of three treatments:

- If there is no implied test, as for `while hp > 0`, it is compiled as usual.
- If a `NEGLIGIBLE` share of draws pass it, there is no loop, and a guard leaves those seeds undecided.
  `Decisions.follows_retries` turns this off.
- Otherwise the implied test and then the loop's own are done first, and the loop follows on that rare path.

To recognise another form of rejection, give `try_testing_ahead` another way to find an implied test. A test that is not
truly implied would give wrong answers, while one that is not rare only costs time.
"""

import ast

from reroll.compiler.frontend.control.expressions import Evaluator
from reroll.compiler.frontend.core.frames import Target
from reroll.compiler.frontend.core.symbols import Condition
from reroll.compiler.ir import rejection
from reroll.compiler.ir.blocks import RETRY, Branch
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# If an engine rejects a smaller share of its draws than this, plain Python can have those seeds and no loop is needed.
NEGLIGIBLE = 2**-26
_DRAW_BITS = 30  # a number from 0 whose range is wider than this is taken for a raw draw
_RARE_BITS = 12  # a test is rare if only the top 1/4096 of a draw's range can pass it


def try_testing_ahead(machine: Evaluator, tree: ast.While, ended: Target) -> bool:
    """If the loop is seldom entered, do its first test, jump to `ended` where that fails, and return True.

    The caller must then write a loop that tests at the end of each round. Otherwise nothing is done.
    """
    if machine.scope.is_model or not isinstance(tree.test, ast.Compare):  # a rejection is an engine's, and compares
        return False
    roll_back = machine.checkpoint()
    condition = machine.test(tree.test)
    implied = _top_of_range_test(machine, condition)
    implied = implied or rejection.division_free_sign(machine.graph, machine.graph.node(condition))
    if implied is None or implied.is_const:
        roll_back()
        return False
    if _share_that_passes(implied) < NEGLIGIBLE and not machine.analysis.decisions.follows_retries:
        machine.require(machine.graph.op(Op.NOT, implied), what=RETRY)
        machine.jump(ended)
    block = machine.graph.block
    machine.leave_unless(implied, ended)
    assert isinstance(block.exit, Branch)
    block.exit = block.exit._replace(is_rare=True)
    machine.leave_unless(condition, ended)
    return True


def _top_of_range_test(machine: Evaluator, condition: Condition) -> Node | None:
    """If the condition implies that a draw is at the very top of its range, return the test for that.

    For a draw of 32 bits, `draw >= 0xFFFFFFF0` is such a condition. `draw >= 0xF0000000` is not, since a sixteenth of
    all draws pass it. An open number is no draw, however wide its range: it is a counter, held at a limit.
    """
    if not isinstance(condition, Node):
        return None
    for node, fact in machine.implications.facts(condition, True).items():
        if isinstance(fact, tuple):
            lo, hi = fact
            is_draw = node.lo == 0 and node.hi >> _DRAW_BITS and node not in machine.analysis.open_nodes
            if is_draw and lo > node.hi - (node.hi >> _RARE_BITS):
                return machine.graph.within(node, lo, hi)
    return None


def _share_that_passes(test: Node) -> float:
    """Return the share of uniform draws that pass a range test, or 1 for any other test."""
    if test.op != Op.WITHIN:
        return 1
    lo, hi = test.detail
    share: float = (hi - lo + 1) / test.args[0].hi
    return share
