"""Escape analysis: which objects can live on the stack, where LLVM keeps most fields in registers.

The stack has one place for each allocation, and for each chain of calls that leads to it. That is enough if no older
object is still in use when the allocation runs again, and if the place lasts as long as the object:

1. If the allocation is in a loop, each round must first pass a point from which no live pointer leads to its objects.
2. If the unit's arguments or results may lead to the object, it *outlives* the call. Each caller must then give it a
   place, and these same rules apply there, with the call as the allocation. Only a unit that is inlined may ask that.

All other objects go in the arena, as do those under a recursion.
"""

from collections import defaultdict
from collections.abc import Callable, Container
from functools import cached_property
from typing import NamedTuple

from reroll.compiler.ir.blocks import Block, Return, Unit, call_of, successors
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes.placing import live_blocks
from reroll.compiler.passes.points_to import PointsTo, sources

# Bytes for all the places of one allocation. More go in the arena, since a thread's stack is small.
MAX_ON_STACK = 4096
# And for all allocations together: a quarter of the 128 kB that a thread gets from musl, the least of any C library.
MAX_FRAMES = 32 * 1024


class Frames(NamedTuple):
    on_stack: set[Node]  # the allocations that go there
    outliving: dict[Unit, set[Node]]  # those that may outlive a call of each unit, so that its caller has their places


def recursive_units(units: list[Unit]) -> set[Unit]:
    """The units that can call themselves, directly or not."""
    return {unit for unit in units if any(unit in callee.reachable() for callee in unit.callees)}


def plan_frames(units: list[Unit], inlined: Container[Unit], most_bytes: Callable[[Node], int]) -> Frames:
    """Choose the allocations that go on the stack, the smallest first. `units` has callees first, and the root last."""
    planner = _Planner(units, inlined)
    sizes = {}
    for unit in units:
        for block in planner.lives[unit].blocks:
            for step in block.steps:
                if step.op == Op.ALLOCATE and (places := planner.count_places(step, unit, block)):
                    sizes[step] = places * most_bytes(step)
    on_stack, total = set(), 0
    for allocation in sorted(sizes, key=sizes.__getitem__):
        total += sizes[allocation]
        if sizes[allocation] <= MAX_ON_STACK and total <= MAX_FRAMES:
            on_stack.add(allocation)
    return Frames(on_stack, {unit: planner.lives[unit].outliving for unit in units})


class _Planner:
    def __init__(self, units: list[Unit], inlined: Container[Unit]) -> None:
        points_to = PointsTo(units)
        self.lives = {unit: _Lives(unit, points_to) for unit in units}
        self._inlined = inlined
        self._under_recursion = {below for unit in recursive_units(units) for below in unit.reachable()}
        self._calls: dict[Unit, list[tuple[Unit, Block]]] = defaultdict(list)  # where each unit is called
        self._counts: dict[tuple[Node, Unit], int] = {}
        operands = []
        for unit in units:
            for block in self.lives[unit].blocks:
                operands += [*block.steps, *block.operands_of_exit()]
                for step in block.steps:
                    if step.op == Op.CALL:
                        self._calls[call_of(step).unit].append((unit, block))
        # An address is a number, which can outlast the last use of its pointer and then meet that of a newer object.
        addressed = (node.args[0] for node in reachable(operands) if node.op == Op.ADDRESS)
        self._addressed = {target for pointer in addressed for target in points_to.targets(pointer)}

    def count_places(self, allocation: Node, unit: Unit, block: Block) -> int:
        """Return how many places the allocation needs, or 0 if it needs the arena.

        `block` is in `unit`, and has either the allocation itself or a call that leads to it.
        """
        lives = self.lives[unit]
        if unit in self._under_recursion:
            return 0
        if lives.loop_of(block) and (allocation in self._addressed or not lives.is_dead_before(allocation, block)):
            return 0
        if allocation not in lives.outliving:
            return 1
        if unit not in self._inlined:
            return 0
        if (allocation, unit) not in self._counts:
            counts = [self.count_places(allocation, *call) for call in self._calls[unit]]
            self._counts[allocation, unit] = sum(counts) if all(counts) else 0
        return self._counts[allocation, unit]


class _Lives:
    """The liveness of objects within one unit. An object is known by its ALLOCATE step, as in `points_to`."""

    def __init__(self, unit: Unit, points_to: PointsTo) -> None:
        self.blocks, self._points_to = live_blocks(unit), points_to
        self._parameters = [node for node in unit.blocks[0].parameters if node.kind == "pointer"]
        self._in_use: dict[Block, set[Node]] = {}
        returns = (block.exit for block in self.blocks if isinstance(block.exit, Return))
        results = [value for end in returns for value in end.values if value.kind == "pointer"]
        self.outliving = points_to.reachable([*self._parameters, *results])

    def loop_of(self, block: Block) -> set[Block]:
        """Return the blocks of the innermost loop that can come back to this block, or none."""
        return min((loop for loop in self._loops if block in loop), key=len, default=set())

    def is_dead_before(self, allocation: Node, block: Block) -> bool:
        """Whether each round, on its way to this block, passes a point where no object of the allocation is live."""
        loop = self.loop_of(block)
        point: Block | None = block
        while point and point in loop:
            if point not in self._in_use:  # a caller may use whatever the parameters lead to
                self._in_use[point] = self._points_to.reachable([*self._live[point], *self._parameters])
            if allocation not in self._in_use[point]:
                return True
            point = point.dominator
        return False

    @cached_property
    def _predecessors(self) -> dict[Block, list[Block]]:
        found: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in successors(block):
                found[successor].append(block)
        return found

    @cached_property
    def _loops(self) -> list[set[Block]]:
        """The natural loops: for each head, the blocks that lead back to it without passing it."""
        order = {block: number for number, block in enumerate(self.blocks)}
        loops = []
        for head, predecessors in self._predecessors.items():
            pending = [block for block in predecessors if order[block] >= order[head]]
            loop = {head} if pending else set()
            while pending:
                if (block := pending.pop()) not in loop:
                    loop.add(block)
                    pending += self._predecessors[block]
            if loop and self.blocks[0] not in loop:  # or else those jumps only went to a block that is listed earlier
                loops.append(loop)
        return loops

    @cached_property
    def _live(self) -> dict[Block, set[Node]]:
        """The pointers that are live as each block begins, including its parameters: it or a later one may use them."""
        makers = {node: block for block in self.blocks for node in (*block.parameters, *block.steps)}
        live: dict[Block, set[Node]] = {block: set() for block in self.blocks}
        for user in self.blocks:
            operands = (*(arg for step in user.steps for arg in step.args), *user.operands_of_exit())
            for pointer in {source for node in operands if node.kind == "pointer" for source in sources(node)}:
                maker = makers[pointer.args[0] if pointer.op == Op.PART else pointer]
                pending = [user]
                while pending:  # back from the use to the block that makes the pointer
                    block = pending.pop()
                    if pointer not in live[block] and (block is not maker or pointer.op == Op.PARAMETER):
                        live[block].add(pointer)
                        pending += self._predecessors[block] if block is not maker else ()
        return live
