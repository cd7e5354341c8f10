"""Global code motion: choosing a block for each floating node of a unit."""

from collections import defaultdict

from reroll.compiler.ir.blocks import STEPS, Block, Unit, common_dominator, successors
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op


def live_blocks(unit: Unit) -> list[Block]:
    """The unit's reachable blocks, each after its dominator."""
    seen = {unit.blocks[0]}
    pending = [unit.blocks[0]]
    while pending:
        for block in successors(pending.pop()):
            if block not in seen:
                seen.add(block)
                pending.append(block)
    return [block for block in unit.blocks if block in seen]


def schedule(unit: Unit, homes: dict[Node, Block]) -> dict[Block, list[Node]]:
    """Return the steps and pure nodes of each block, in order.

    A pure node stays in its *home*, the block that first asked for it, or moves up to a block that dominates all its
    uses.
    """
    blocks = live_blocks(unit)
    places: dict[Node, Block] = {}
    nodes: dict[Block, list[Node]] = defaultdict(list, {block: list(block.steps) for block in blocks})

    def use(node: Node, block: Block) -> None:
        places[node] = common_dominator(places.get(node, block), block)

    for block in blocks:
        for node in (*(arg for step in block.steps for arg in step.args), *block.operands_of_exit()):
            use(node, block)
    for node in reversed(reachable(places)):  # users first, so that all of a node's uses are known when it is placed
        if node.op not in STEPS and node.op not in (Op.CONST, Op.PARAMETER):
            if homes.get(node) in nodes:
                use(node, homes[node])
            nodes[places[node]].append(node)
            for arg in node.args:
                use(arg, places[node])
    return {block: sorted(nodes[block], key=lambda node: node.id) for block in blocks}
