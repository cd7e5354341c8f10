"""Unrolling the loops that fill or shuffle a list, to find the conditions that their first rounds settle.

A shuffle settles one end of the deck first, and a map is drawn cell by cell. A verdict on `deck[-1]` or `grid[2][2]`
needs only the rounds up to the one that last writes there. In a loop that cannot be seen, since one store serves every
index. Once the loop is unrolled, `evaluating` finds each index as a constant or in a range of its own, passes the
stored value to the verdict's load, and moves the condition up to where that value is known.

The unrolled code does just what the loop did, so the only thing at stake is its size.

`stages` uses an `Unroller` in three steps. It asks `is_promising`, which is cheap. It rewrites the program with it. It
then asks `reads_early_item` and `is_early`, which mean something only after the rewrite. All three are heuristics,
which only decide whether a stage is made.
"""

from typing import NamedTuple

from reroll.compiler.derive.copying import Copy
from reroll.compiler.derive.evaluating import Evaluator
from reroll.compiler.derive.flow import is_draw, is_head, loops_around, unnarrowed
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.paths import Verdict
from reroll.compiler.derive.pointers import Pointers, column_of
from reroll.compiler.ir.blocks import ITEM, LENGTH, STEPS, Block, Branch, Cycle, is_inside
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

MAX_ROUNDS = 160  # which takes in the 144 tiles of mahjong
# The old nodes that unrolling may go through. About 25,000 take a second, with the analysis of their copies.
MAX_NODES = 8000
_WHILE_ROUNDS = 16  # that a `while` is allowed, if nothing says how many it has
LEAST_SPARED = 0.25  # of the draws up to a loop's end; a condition that spares fewer is not worth a stage of its own


class _Draws(NamedTuple):
    """The numbers of an unrolled loop's draws: those after `before`, up to `last`."""

    before: int
    last: int


class Unroller(Evaluator):
    """An `Evaluator` that copies the body of a loop over items once for each round, while its budget lasts."""

    def __init__(self, program: Inlined, pointers: Pointers, doomed: dict[Block, Verdict]) -> None:
        super().__init__(program, pointers, doomed)
        self.reads_early_item = False  # some code after an unrolled loop uses an item from its first rounds
        self._program = program
        self._members: dict[Cycle, list[Block]] = {}
        for block in program.code:
            for cycle in loops_around(block):
                self._members.setdefault(cycle, []).append(block)
        self._unrolling: set[Block] = set()  # heads
        self._unrolled: list[_Draws] = []
        self._budget = MAX_NODES

    @property
    def is_promising(self) -> bool:
        """Whether some counted loop draws, and stores items in turn, which code outside the drawing loops reads."""
        steps = {cycle: [step for block in blocks for step in block.steps] for cycle, blocks in self._members.items()}
        drawing = {cycle for cycle in steps if any(map(is_draw, steps[cycle]))}
        storing = (step for cycle in drawing if cycle.has_index for step in steps[cycle] if self._is_in_turn(step))
        judging = (block for block in self._program.code if drawing.isdisjoint(loops_around(block)))
        reading = (step for block in judging for step in block.steps if step.op in (Op.LOAD, Op.COPY))
        return bool(self._pointers.effect_of(storing).writes & self._pointers.effect_of(reading).reads)

    def _is_in_turn(self, step: Node) -> bool:
        """Whether the step uses an item whose index may follow from the rounds of loops, and owes nothing to chance.

        In a shuffle's `deck[i], deck[j] = deck[j], deck[i]`, that is so of `deck[i]`, whose index becomes a constant in
        each unrolled round. It is not so of `deck[j]`, whose index is drawn.
        """
        if not _is_of_item(step):
            return False
        pending = [] if step.op == Op.COPY else [step.args[1]]
        seen = set(pending)
        while pending:
            node = pending.pop()
            if node.op == Op.PART or self._program.is_join(node) or (node.op == Op.LOAD and node.detail.slot != LENGTH):
                return False
            if node.op != Op.LOAD:
                pending += [arg for arg in node.args if arg not in seen]
                seen.update(node.args)
        return True

    def is_early(self, draw: int) -> bool:
        """Whether the draw with this number is in an unrolled loop, and leaves enough draws to come.

        If a shuffle makes the draws 1 to 51, those up to 38 are early.
        """
        return any(before < draw <= (1 - LEAST_SPARED) * last for before, last in self._unrolled)

    def begins_loop(self, old: Block) -> bool:
        return is_head(old) and old not in self._unrolling

    def copy_block(self, copy: Copy, old: Block) -> None:
        if old.cycle and self.begins_loop(old):
            self._unroll(copy, old.cycle)
            if old not in copy.ends:
                return
            self._forget_inner_loops(copy, old.cycle)  # what is left of it stays a loop
        super().copy_block(copy, old)

    def _unroll(self, copy: Copy, cycle: Cycle) -> None:
        """Copy the loop's rounds one after another, if it is worth it and fits the budget.

        While its head is in `_unrolling`, that is copied as a plain block. So the jump back to it is left open in
        `copy.ends`, where the next round takes it up. If a path still waits there at the end, the caller copies the
        loop itself for the remaining rounds.
        """
        rounds = self._rounds(copy, cycle) if cycle.has_index else cycle.most_rounds or _WHILE_ROUNDS
        size = self._size(cycle)
        if not rounds or rounds * size > self._budget or not self._uses_items(cycle):
            return
        draws = self.g.drawing
        self._unrolling.add(cycle.head)
        copy.cycles[cycle] = copy.cycles[cycle.outer]
        for _ in range(rounds if cycle.has_index else rounds + 1):  # a `while` has one more test than it has rounds
            if cycle.head not in copy.ends or not (cycle.has_index or self._is_test_known(copy, cycle)):
                break
            self._forget_inner_loops(copy, cycle)
            self.copy_blocks(copy, self._members[cycle])
        self._unrolling.remove(cycle.head)
        self._unrolled.append(_Draws(draws, self.g.drawing))

    def _forget_inner_loops(self, copy: Copy, cycle: Cycle) -> None:
        """The next copy of each loop must get a head of its own."""
        for block in self._members[cycle]:
            copy.heads.pop(block, None)

    def copy_node(self, copy: Copy, node: Node) -> bool:
        self._budget -= bool(self._unrolling)
        goes_on = super().copy_node(copy, node)
        if node.op == Op.LOAD and column_of(node).slot == ITEM:
            self.reads_early_item |= self.is_early(copy.values[node].epoch)
        return goes_on

    def _size(self, cycle: Cycle) -> int:
        return sum(len(self._program.code[block]) for block in self._members[cycle])

    def _uses_items(self, cycle: Cycle) -> bool:
        steps = (step for block in self._members[cycle] for step in block.steps)
        return any(map(_is_of_item, steps))

    def _rounds(self, copy: Copy, cycle: Cycle) -> int | None:
        """The number of rounds of a counted loop, if it is known here and not too large."""
        ends = (block.exit for block in self._members[cycle])
        test = next((end for end in ends if isinstance(end, Branch) and end.tests is cycle.site), None)
        # If the length was a constant in the old code, the test is a range test, and the index's range gives the count.
        rounds: int = cycle.head.parameters[0].hi + 1
        if test and test.condition.op == Op.LT:  # `index + 1 < length`
            length = self._on_entry(copy, cycle, unnarrowed(test.condition.args[1]))
            if length is None or not length.is_const:
                return None
            rounds = length.constant
        return rounds if rounds <= MAX_ROUNDS else None

    def _is_test_known(self, copy: Copy, cycle: Cycle) -> bool:
        """Whether the next test of a `while` has only constants, as that of a loop over a known mask does."""
        test = cycle.head.exit
        if not isinstance(test, Branch) or test.tests is not cycle.site:
            return False
        pending = [test.condition]
        while pending:
            node = pending.pop()
            if node.op in STEPS or node.op == Op.PARAMETER or self._program.g.homes[node] is not cycle.head:
                value = self._on_entry(copy, cycle, node)
                if value is None or not value.is_const:
                    return False
            else:
                pending += node.args
        return True

    def _on_entry(self, copy: Copy, cycle: Cycle, old: Node) -> Node | None:
        """The value that an old node has as the loop's next round begins, if it is known."""
        homes, (entry,) = self._program.g.homes, copy.ends[cycle.head]
        if old.is_const or not is_inside(homes[old], cycle):
            return self.value_at(copy, old, entry.block)
        if old in cycle.head.parameters:
            return entry.values[cycle.head.parameters.index(old)]
        if old.op == Op.LOAD and old.detail.slot == LENGTH and not is_inside(homes[old.args[0]], cycle):
            return self.loaded_at(copy, old, entry.block)
        return None


def _is_of_item(step: Node) -> bool:
    """Whether the step uses an item at an index that varies, or copies a piece of fixed length into text or a list."""
    if step.op == Op.COPY:
        return step.args[2].is_const and not step.detail.is_fields
    return step.op in (Op.LOAD, Op.STORE) and column_of(step).slot == ITEM and not step.args[1].is_const
