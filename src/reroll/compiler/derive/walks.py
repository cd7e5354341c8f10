"""Recognising the parts of a *walk*: a loop over all of a list, as the front end writes it with `item_notes`.

start:   WALKING; if the list is empty, go through `empty` to `after`
entry:   go to the head, with 0 and the first values of the loop's variables
head:    load the item at the index; VISIT
...      the user's code, which may break out of the loop
test:    if there is a next item, go through `again` to the head, and else through `finish` to `after`
after:   WALKED

The names on the left are blocks, and are the fields of `Walk`. Those in capitals are notes. A loop with any other shape
is not recognised, which is safe but costs its exits. So a change to how the front end writes `for` needs one in
`_walk`.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reroll.compiler.derive.flow import is_head, unnarrowed
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.ir.blocks import ITEM, Block, Branch, Event, Jump, successors
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op


class Notes:
    """The item notes of a program."""

    def __init__(self, program: Inlined) -> None:
        self._by_event: dict[Event, list[Node]] = defaultdict(list)
        self._by_subject: dict[tuple[Node, Event], list[Node]] = defaultdict(list)
        for step in program.steps():
            if step.op == Op.ITEM_NOTE:
                self._by_event[step.detail.event].append(step)
                self._by_subject[step.args[0], step.detail.event].append(step)

    def all(self, event: Event) -> list[Node]:
        return self._by_event[event]

    def about(self, subject: Node, event: Event) -> list[Node]:
        """The notes on a container's pointer, or those that go on from an earlier note."""
        return self._by_subject[subject, event]


class Variable(NamedTuple):
    """A leaf of a variable that the loop changes."""

    parameter: Node  # of the head
    first: Node
    next: Node  # as a round ends, before any limit is put on it


@dataclass(eq=False)
class Walk:
    """One recognised loop. `walking`, `visit` and `walked` are its notes, and the rest are its blocks."""

    program: Inlined
    walking: Node
    visit: Node
    walked: Node
    entry: Block
    head: Block
    test: Block
    again: Block
    finish: Block
    empty: Block | None  # None if the list always has items

    @property
    def start(self) -> Block:
        return self.program.g.homes[self.walking]

    @property
    def index(self) -> Node:
        return self.head.parameters[0]

    @property
    def fixed_rounds(self) -> int | None:
        """The length of the list, if that is always the same."""
        assert isinstance(self.test.exit, Branch)
        test, last = self.test.exit.condition, int(self.index.hi)
        # With a constant length, `index + 1 < length` has been simplified to a range test of the index.
        is_by_index = test.op == Op.WITHIN and test.args[0] is self.index and test.bounds == (0, last - 1)
        return last + 1 if is_by_index and self.empty is None else None

    @cached_property
    def variables(self) -> list[Variable]:
        """All but the index."""
        passed = zip(self.head.parameters, self.entry.operands_of_exit(), self.again.operands_of_exit(), strict=True)
        return [Variable(parameter, first, self._as_computed(last)) for parameter, first, last in passed][1:]

    def _as_computed(self, value: Node) -> Node:
        """The value from before the block `again` narrowed it to its limit."""
        while value.op == Op.NARROW and self.program.g.homes[value] is self.again:
            value = value.args[0]
        return value

    def variable_with(self, first: Node, last: Node) -> Variable | None:
        """The variable that has these values before the first round and after each."""
        for variable in self.variables:
            if _are_alike(variable.first, first) and _are_alike(variable.next, last):
                return variable
        return None

    @cached_property
    def body(self) -> list[Block]:
        """The blocks from the head to the test, in order."""
        found, pending = {self.head, self.test}, [self.test]
        while pending:
            block = pending.pop()
            if block is not self.head:
                earlier = set(self.program.predecessors[block]) - found
                found |= earlier
                pending += earlier
        return [block for block in self.program.code if block in found]

    @cached_property
    def breaks(self) -> list[Block]:
        """The arms by which the user's code leaves the loop."""
        staying = {*self.body, self.again, self.finish}
        return [arm for block in self.body for arm in successors(block) if arm not in staying]

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for block in self.body for node in (*block.parameters, *self.program.code[block])]

    @cached_property
    def results(self) -> list[Node]:
        """The values of a round that the code after the loop uses by name, and not through the loop's variables."""
        skipped = {*self.body, self.again, *([self.finish] if self.empty else [])}
        used: set[Node] = set()
        for block, nodes in self.program.code.items():
            if block not in skipped:
                used.update(block.operands_of_exit(), *(node.args for node in nodes))
        return [node for node in self.nodes if node in used]

    @cached_property
    def own_loads(self) -> list[Node]:
        """The loads by which the loop itself reads the list: its item, its header and its length."""
        assert isinstance(self.test.exit, Branch)
        before_visit = self.head.steps[: self.head.steps.index(self.visit)]
        compared = map(unnarrowed, self.test.exit.condition.args)
        return [node for node in (*before_visit, *compared) if node.op == Op.LOAD]

    @cached_property
    def item(self) -> list[Node]:
        """The leaves of the visited item."""
        return [load for load in self.own_loads if load.detail.slot == ITEM]


def _are_alike(first: Node, second: Node) -> bool:
    return unnarrowed(first) is unnarrowed(second) or first.op == second.op == Op.NULL


def walks_in(program: Inlined, notes: Notes) -> Iterator[Walk]:
    """The walks over lists that have just that shape."""
    for walking in notes.all(Event.WALKING):
        visits, ends = notes.about(walking, Event.VISIT), notes.about(walking, Event.WALKED)
        if len(visits) == len(ends) == 1 and (walk := _walk(program, walking, visits[0], ends[0])):
            yield walk


def _walk(program: Inlined, walking: Node, visit: Node, walked: Node) -> Walk | None:
    """The walk with these notes, or None unless its blocks have exactly the shape in the module's docstring."""
    start, head, after = (program.g.homes[note] for note in (walking, visit, walked))
    if not (head.cycle and is_head(head) and head.cycle.has_index) or len(program.predecessors[head]) != 2:
        return None
    entry, again = program.predecessors[head]
    test = again.dominator
    if not (test and isinstance(test.exit, Branch) and test.exit.tests is head.cycle.site and test.exit.yes is again):
        return None
    empty = None
    if entry is not start:
        if not (isinstance(start.exit, Branch) and start.exit.yes is entry):
            return None
        empty = start.exit.no
    ways_to_end = [test.exit.no, empty] if empty else [test.exit.no]
    # Fusion drops `finish`, `empty` and `again`. So they may do nothing, except that `again` may guard limits.
    if any(block.steps or not isinstance(block.exit, Jump) or block.exit.target is not after for block in ways_to_end):
        return None
    if any(step.op != Op.GUARD for step in again.steps):
        return None
    return Walk(program, walking, visit, walked, entry, head, test, again, test.exit.no, empty)
