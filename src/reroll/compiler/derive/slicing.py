"""Slices: all that some of a filter's checks depend on, through values, memory and branches.

The method is aggressive dead code elimination, with a liveness analysis of memory. A draw stays as long as a later one
that matters starts from the state that it leaves.

Where a check is dropped, the seeds that it would have stopped go on. They are no hits, so what becomes of them does not
matter, as long as they touch no memory that they should not. So a slice also keeps each check that protects an address.

`dependences` defines a check. A slice is built by repeating three steps until nothing is added:

1. `_keep_pending` keeps each kept node's arguments, its block, and the branches that decide whether that block runs.
2. `_keep_all_that_matters` goes backwards, and keeps each write to a location that is *live*: a kept step may read it.
3. `_should_keep` looks at the other checks, and adds those that are nearly free or that the kept code needs.

Keeping too much only costs time. Dropping a write or a way out can lose a hit, and dropping a protecting check can
crash the kernel. A new operation that uses an address must be in `_ADDRESSING`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from reroll.compiler.derive.dependences import Check, Dependences
from reroll.compiler.derive.flow import enclosing_loop, is_draw, is_head, loops_around
from reroll.compiler.derive.pointers import UNUSED_LOCATION, Locations
from reroll.compiler.ir.blocks import LENGTH, STEPS, Block, Branch, Question, Sequel
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

_VERDICT = UNUSED_LOCATION  # it is live wherever a kept check that rules seeds out is still to come
_ADDRESSING = frozenset({Op.LOAD, Op.STORE, Op.COPY, Op.ZERO, Op.ADVANCE, Op.ALLOCATE, Op.GROW})


class Slice:
    """What is kept for the sake of some checks. It also keeps the checks that cost next to nothing, or protect it."""

    def __init__(self, whole: Dependences, wanted: Collection[Check]) -> None:
        self.whole, self._pointers = whole, whole.pointers
        self.nodes: set[Node] = set()
        self.blocks: set[Block] = set()
        self.branches: set[Block] = set()  # the blocks whose branches are kept
        self.checks: set[Check] = set()
        self._pending: list[Node | Block] = [whole.program.entry]
        self._address_inputs: set[Node] = set()  # the values that the kept addresses are only right by virtue of
        self._touched: Locations = 0  # all of each object that is used
        self._loaded: dict[Block, Locations] = defaultdict(int)  # all of each object that is read in or below a block
        self._live: dict[Block, Locations] = defaultdict(int)  # where the values matter as each block begins
        self._read_by_next_seed: Locations = 0  # where the values matter to the next seed
        while wanted:
            for check in wanted:
                self._keep_check(check)
            self._keep_all_that_matters()
            wanted = [check for check in whole.checks if check not in self.checks and self._should_keep(check)]

    @property
    def exits(self) -> list[Check]:
        """The kept checks that rule a seed out sooner than the filter as it is written does."""
        inferred, moved_up = self.whole.exits, self.whole.program.moved_up
        return [check for check in self.checks if check.guard in inferred or not moved_up.isdisjoint(check.questions)]

    @property
    def exits_before_draw(self) -> bool:
        """Whether an exit is likely to spare a draw, and not only some of the work on the results."""
        order = {block: number for number, block in enumerate(self.whole.successors)}
        last_draw = max((order[self.whole.homes[node]] for node in self.nodes if is_draw(node)), default=len(order))
        return any(order[_outermost_head(check.block)] <= last_draw for check in self.exits)

    @property
    def varies(self) -> bool:
        """Whether the slice depends on the seed at all."""
        return any(node.op in (Op.INPUT, Op.SEEDED) for node in self.nodes)

    @cached_property
    def cost(self) -> float:
        return self.whole.cost(self.nodes)

    # Checks

    def _keep_check(self, check: Check) -> None:
        self.checks.add(check)
        if check.guard:
            self._pending.append(check.guard)
        else:
            self._keep_branch(check.block)

    def _should_keep(self, check: Check) -> bool:
        """Whether a spare check costs next to nothing, or what has been kept is not safe without it.

        The cases are, in order:

        - A guard on a number's limit or on a float's result is kept if that number is, since the kept code is only
          right while the guard holds.
        - A check is free if all that it tests, and all the branches that lead to it, are kept anyway.
        - A loop's own test is kept with its loop, which might otherwise never end.
        - Any other is kept if it protects memory. An inferred exit never does, since the filter was safe without it.
        """
        whole, end = self.whole, check.block.exit
        is_computed = whole.inputs(check.condition) <= self.nodes
        if check.sequel in (Sequel.WIDER_NUMBER, Sequel.OTHER_FLOAT):  # it is about one result, which may be kept
            return is_computed or all(map(whole.is_joined_condition, whole.subjects(check.condition) - self.nodes))
        if is_computed and self.branches.issuperset(whole.deciders[check.block]):
            return True
        if not check.guard and isinstance(end, Branch) and end.tests and check.block.cycle:  # it ends a loop
            return check.block.cycle.head in self.blocks
        if check.guard in whole.exits:
            return False
        return self._enters_kept_loop(check) or self._protects_memory(check)

    def _enters_kept_loop(self, check: Check) -> bool:
        """Whether the check may be a counted loop's test for having no items. Its first round loads one untested."""
        if check.guard:
            return False
        (arm,) = self.whole.successors[check.block]
        heads = (each for each in self.whole.successors[arm] if is_head(each) and each in self.blocks)
        return any(head.dominator is arm and head.cycle and head.cycle.is_counted for head in heads)

    def _protects_memory(self, check: Check) -> bool:
        """Whether a kept step might touch the wrong memory if seeds that fail this check went on.

        - A check for room protects if it is about any kept value, or any object that is used.
        - Any check protects if it is about a value in a kept address, as `if i >= 5: return False` does for `items[i]`.
        - A check that raises protects if it reads an object that is loaded from below it, as the test that a list is
          not empty does for `items[0]`.
        """
        subjects = self.whole.subjects(check.condition)
        read = (self._pointers.effect(each).reads for each in subjects if each.op == Op.LOAD)
        if check.sequel == Sequel.MORE_ROOM:
            return not subjects.isdisjoint(self.nodes) or any(each & self._touched for each in read)
        if not subjects.isdisjoint(self._address_inputs):
            return True
        # A model may test a length without raising, as for a default, and then load an item.
        tests_length = any(each.op == Op.LOAD and each.detail.slot == LENGTH for each in subjects)
        may_protect = check.sequel == Sequel.RAISES or tests_length
        return may_protect and any(each & self._loaded[check.block] for each in read)

    # Memory

    def _keep_all_that_matters(self) -> None:
        """Keep what the kept nodes use, and each write that they may read, until nothing is added."""
        has_changed = True
        while has_changed:
            self._keep_pending()
            size, has_changed = len(self.nodes), False
            rejecting = {check.guard or check.block for check in self.checks if check.sequel is None}
            for block in reversed(self.whole.successors):
                live = self._keep_live_steps(block, rejecting)
                has_changed |= live != self._live[block]
                self._live[block] = live
            has_changed |= len(self.nodes) > size

    def _keep_live_steps(self, block: Block, rejecting: set[Node | Block]) -> Locations:
        """Keep the block's steps that matter, and return the locations that are live as it begins.

        `rejecting` has the kept checks that rule seeds out. Each is given by its guard, or by its block if it is a
        branch.
        """
        live = _VERDICT if block in rejecting else 0
        for each in self.whole.successors[block]:
            live |= self._live[each]
        for step in reversed(self.whole.program.code[block]):
            if step.op in STEPS and step not in self.nodes and self._matters(step, live):
                self._pending.append(step)
                self._keep_pending()
            if step.op in STEPS and step in self.nodes:
                live &= ~self._pointers.replaced_by(step)
                live |= self._pointers.effect(step).reads
                if step in rejecting:
                    live |= _VERDICT
        return live

    def _matters(self, step: Node, live: Locations) -> bool:
        """Whether a step that no kept node uses must be kept, given the locations that are live after it."""
        if self._pointers.effect(step).writes & (live | self._read_by_next_seed):
            return True
        # A seed that leaves the blocks must be passed on, and not ruled out by a later check.
        if live & _VERDICT and step not in self.whole.exits and self.whole.program.is_way_out(step):
            return True
        if step.op == Op.ROUNDS:  # lanes need the count of each loop that is kept
            return any(block.cycle and is_head(block) and block.cycle.site is step.detail for block in self.blocks)
        return False

    # Values and branches

    def _keep_pending(self) -> None:
        while self._pending:
            item = self._pending.pop()
            if isinstance(item, Block):
                self._keep_block(item)
            elif item not in self.nodes and not item.is_const:
                self._keep_node(item)

    def _keep_branch(self, block: Block) -> None:
        assert isinstance(block.exit, Branch)
        self.branches.add(block)
        self._pending += [block, block.exit.condition]

    def _keep_block(self, block: Block) -> None:
        if block not in self.blocks:
            self.blocks.add(block)
            for decider in self.whole.deciders[block]:
                self._keep_branch(decider)
            if cycle := enclosing_loop(block):
                self._pending.append(cycle.head)

    def _keep_node(self, node: Node) -> None:
        whole, home = self.whole, self.whole.homes.get(node)  # the arithmetic of an exit's test is in no block
        self.nodes.add(node)
        self._pending += node.args
        if home:
            self._pending.append(home)
        self._read_by_next_seed |= self._pointers.effect(node).reads & self._pointers.lasting
        if node.op == Op.PARAMETER:
            for block, passed in whole.program.sources(node).items():
                if block in whole.successors:
                    self._pending += [block, passed]
        self._note_reliance(node, home)

    def _note_reliance(self, node: Node, home: Block | None) -> None:
        """Record the values and the memory that the node's safety rests on. The checks on those must stay."""
        whole, pointers = self.whole, self._pointers
        if node.op in _ADDRESSING:
            address = node.args[:2] if node.op == Op.STORE else node.args
            self._address_inputs.update(*(whole.inputs(arg) for arg in address if arg.kind == "int"))
            self._touched |= pointers.objects_of(node.args[0])
        if node.op in (Op.LOAD, Op.CALL):
            loaded = pointers.objects_of(node.args[0]) if node.op == Op.LOAD else pointers.effect(node).reads
            self._touched |= loaded
            block = home
            # A check in any dominator may protect this load. Once one has these locations, so have all above it.
            while block and loaded & ~self._loaded[block]:
                self._loaded[block] |= loaded
                block = block.dominator
        if node.kind == "pointer" and home:
            self._address_inputs.update(each for each in self._companions(node, home) if each.kind in ("int", "bool"))

    def _companions(self, pointer: Node, home: Block) -> Iterable[Node]:
        """The nodes that come with a pointer. One may be its union's tag, or the length of its string."""
        if pointer.op == Op.PARAMETER:
            return home.parameters
        if pointer.op == Op.SELECT:
            return self.whole.inputs(pointer.args[0])
        alike = (node for node in self.whole.program.code[home] if node.op == pointer.op and node.args == pointer.args)
        if pointer.op == Op.LOAD:
            return (node for node in alike if self._pointers.value_of(node) == self._pointers.value_of(pointer))
        return alike


class CautiousSlice(Slice):
    """A slice of code in which stored values have been passed to their loads.

    There a test of a length or a tag no longer shows which memory it protects. So each check is kept that comes before
    any kept use of memory.
    """

    _last_use = -1  # the position of the last kept step that uses memory

    @cached_property
    def _positions(self) -> dict[Node | Block, int]:
        """The place of each node in the code. A block stands for its exit."""
        code: list[Node | Block] = []
        for block in self.whole.successors:
            code += [*self.whole.program.code[block], block]
        return {each: position for position, each in enumerate(code)}

    @property
    def last_draw(self) -> int:
        """The number, as `Evaluator` counts them, of the last draw that is kept."""
        return max((node.epoch for node in self.nodes if is_draw(node)), default=0)

    def last_draw_before_exit(self, question: Question) -> int:
        """The same, of the draws that come before the question's first check."""
        first = min(self._positions[check.guard or check.block] for check in self.whole.checks_for([question]))
        return max((node.epoch for node in self.nodes if is_draw(node) and self._positions[node] < first), default=0)

    def _note_reliance(self, node: Node, home: Block | None) -> None:
        super()._note_reliance(node, home)
        if node.op == Op.CALL or (node.op in _ADDRESSING and node.op != Op.ALLOCATE):
            self._last_use = max(self._last_use, self._positions[node])

    def _protects_memory(self, check: Check) -> bool:
        return self._positions[check.guard or check.block] < self._last_use or super()._protects_memory(check)


def _outermost_head(block: Block) -> Block:
    """The head of the outermost loop that the block is in, or else the block itself."""
    loops = list(loops_around(block))
    return loops[-1].head if loops else block
