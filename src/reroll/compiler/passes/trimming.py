"""Dead work in rolled loops: a loop that only fills an array can stop at the last element that is read.

The first output of the Mersenne Twister needs 398 of the 624 words that its seeding makes.
"""

from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import split_offset


def last_useful_store(loop: Node, live: list[Node]) -> tuple[Node, int] | None:
    """If a LOOP only fills an array whose end is never read, return its store's index and the last row that is read.

    The loop may stop after the round that stores that row, since nothing reads its own value or any other result.
    """
    inside = [node for node in live if node.loop is loop.own_loop and node.op in (Op.STORE, Op.LOAD, Op.LOOP)]
    users = [node for node in live if loop in node.args]
    if not loop.own_loop.lockstep or [node.op for node in inside] != [Op.STORE] or loop.loop is not None:
        return None
    array, index = inside[0].array, inside[0].args[1]
    if any(user.op != Op.RESULT or user.carried_array is not array for user in users) or not _rises(index):
        return None
    last = max((node.args[1].hi for node in live if node.op == Op.LOAD and node.array is array), default=index.hi)
    return (index, last) if last < index.hi else None


def _rises(index: Node) -> bool:
    """Return whether the index is a counter that goes up in each round, perhaps clamped."""
    while index.op in (Op.MIN, Op.MAX) and index.args[1].is_const:
        index = index.args[0]
    counter = split_offset(index)[0]
    if counter.op != Op.PHI or not counter.uniform:
        return False
    base, step = split_offset(counter.args[1])
    return base is counter and step > 0
