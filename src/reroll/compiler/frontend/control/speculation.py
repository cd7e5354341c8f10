"""Compiling `if test: items[index] = value` without a branch, which a grid of random cells would mispredict.

The statement becomes `items[index] = value if test else items[index]`. Its parts are then evaluated even where the test
fails, so they must only read, and must be unable to fail.
"""

import ast
from typing import NamedTuple

from reroll.compiler.frontend.control.expressions import Evaluator
from reroll.compiler.frontend.core.symbols import Condition, Value, Whole
from reroll.compiler.frontend.core.values import Ref
from reroll.compiler.frontend.operations import lists, sequences
from reroll.compiler.ir.blocks import Fail
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# The most expressions and steps that the parts may add to `Machine.size`. More work than this, done needlessly, would
# cost more than a branch.
MAX_SIZE = 40

_MAY_HAVE_EFFECTS = (ast.Call, ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Slice)


class _Store(NamedTuple):
    items: Ref
    position: Whole
    new: Value
    old: Value


def try_storing_either_way(machine: Evaluator, tree: ast.If, condition: Condition) -> bool:
    """If the statement is a harmless `if test: items[index] = value`, execute it without a branch and return True.

    Otherwise leave the machine as it was, and return False. `condition` is the test, which has been evaluated.
    """
    if not isinstance(condition, Node):  # a constant test makes no branch
        return False
    if machine.scope.is_model or not machine.cycle:  # the gain is in the user's loops, which run the branch often
        return False
    if machine.analysis.witnesses:  # a witness must note whether the body's line ran
        return False
    if machine.analysis.for_lanes:  # the vector tier turns every branch into selects itself
        return False
    if tree.orelse or len(tree.body) != 1:
        return False
    (body,) = tree.body
    if not isinstance(body, ast.Assign) or len(body.targets) > 1:
        return False
    target, assigned = body.targets[0], body.value
    if not isinstance(target, ast.Subscript) or any(isinstance(node, _MAY_HAVE_EFFECTS) for node in ast.walk(body)):
        return False

    def evaluate_parts() -> _Store:
        new, items = machine.evaluate(assigned), machine.evaluate(target.value)
        if not lists.is_list(items):
            machine.give_up()
        position = sequences.checked_index(machine, items, machine.evaluate(target.slice))
        return _Store(items, position, new, lists.peek(machine, items, position))

    roll_back = machine.checkpoint()
    first_block = len(machine.blocks) - 1  # the one that `checkpoint` has begun
    size_before = machine.size
    arrivals_before = len(machine.arrivals)
    end_label = object()
    machine.attempt(evaluate_parts, end_label)
    ends = machine.gather(end_label, arrivals_before)
    blocks = machine.blocks[first_block:]
    only_reads = all(step.op == Op.LOAD for block in blocks for step in block.steps)
    may_reach_handler = len(machine.arrivals) > arrivals_before
    # A block's exit is a `Fail` until it is finished. So the block that waits at `end_label` has one, and any further
    # one is a path that has given up.
    may_give_up = sum(isinstance(block.exit, Fail) for block in blocks) != 1
    can_fail = may_reach_handler or may_give_up
    store = ends[0].value if ends else None
    is_cheap = machine.size - size_before <= MAX_SIZE
    if not (isinstance(store, _Store) and only_reads and not can_fail and is_cheap and _are_selectable(store)):
        roll_back()
        return False
    machine.join(ends)
    lists.poke(machine, store.items, store.position, machine.branch(condition, lambda: store.new, lambda: store.old))
    return True


def _are_selectable(store: _Store) -> bool:
    """Whether the old and the new item are numbers or constants, between which the processor can select."""
    return all(isinstance(value, Node) or sequences.is_constant(value) for value in (store.new, store.old))
