"""What vectorising needs to know about the shape of a unit's blocks."""

from collections import defaultdict

from reroll.compiler.ir.blocks import Block, Branch, Cycle, Jump, Unit, is_inside
from reroll.compiler.ir.node import Node
from reroll.compiler.passes.placing import schedule


class Flow:
    """The order in which the walker takes a unit's blocks, and the values that it must pass between them."""

    def __init__(self, unit: Unit, homes: dict[Node, Block]) -> None:
        self.nodes = schedule(unit, homes)  # of each block
        # Each block's children in the dominator tree. A child that is outside its parent's loop is listed under the
        # outermost loop that it leaves instead, since it can run only once that whole loop is done.
        self.after: defaultdict[Block | Cycle, list[Block]] = defaultdict(list)
        # What each block is passed besides its parameters: values that a loop has made, and that are used after it.
        # Lanes leave a loop in different rounds, so these differ by the way in (loop-closed SSA form).
        self.escaped: defaultdict[Block, list[Node]] = defaultdict(list)
        self._predecessors: defaultdict[Block, list[Block]] = defaultdict(list)
        for block in self.nodes:
            if block.dominator:
                self.after[_outermost_left(block.dominator, block) or block.dominator].append(block)
            if isinstance(block.exit, Jump):
                self._predecessors[block.exit.target].append(block)
            elif isinstance(block.exit, Branch):
                self._predecessors[block.exit.yes].append(block)
                self._predecessors[block.exit.no].append(block)
        self._find_escaped()

    def _find_escaped(self) -> None:
        made_in = {
            node: block.cycle
            for block, nodes in self.nodes.items()
            if block.cycle
            for node in (*block.parameters, *nodes)
        }
        for block, nodes in self.nodes.items() if made_in else ():
            for used in (*(arg for node in nodes for arg in node.args), *block.operands_of_exit()):
                if used in made_in and not is_inside(block, made_in[used]):
                    self._pass_along(used, made_in[used], block)

    def _pass_along(self, value: Node, cycle: Cycle, user: Block) -> None:
        """Have each block between the loop and the user pass the value on, as one more parameter."""
        pending = [user]
        while pending:
            block = pending.pop()
            if not is_inside(block, cycle) and value not in self.escaped[block]:
                self.escaped[block].append(value)
                pending += self._predecessors[block]


def _outermost_left(source: Block, target: Block) -> Cycle | None:
    """The outermost loop that has the source and not the target."""
    left, cycle = None, source.cycle
    while cycle and not is_inside(target, cycle):
        left, cycle = cycle, cycle.outer
    return left
