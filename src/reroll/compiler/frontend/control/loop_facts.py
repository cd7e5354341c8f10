"""What the blocks show about a loop over a set or dict: where its values flow, and which objects it reaches.

`commuting` uses these facts to decide whether the loop's order matters.

`Flow` has the facts about a whole unit, and `LoopFacts` those about one loop in it. The latter answers four questions,
each erring on the side that makes the loop fail the check:

- `varies`: may this value differ from round to round?
- `older_pointers`: may this pointer lead to an object from before the round? A round may do as it likes with its own.
- `table`: may these two pointers lead to the same set or dict?
- `fillings`: does this step only add to a list whose order cannot show?

A LOAD's operands are (pointer, index), a STORE's are (pointer, index, value), and a COPY's are (to, from, count). A new
step that can move a pointer must be added to `_flows_through` and `_passed_on`.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from reroll.compiler.frontend.core.order_notes import Bag, Rounds, Update
from reroll.compiler.ir.blocks import (
    ITEM,
    OUTGROWN,
    STEPS,
    Block,
    Cause,
    Fail,
    Jump,
    Return,
    Unit,
    is_inside,
    successors,
)
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op

Item = TypeVar("Item")
TableKey = tuple[Heap, Node | None]  # a heap, with a pointer if that alone leads to the table

# The source of all pointers from before a round. It is also what `heap_of` gives for a str, bytes or tuple, so
# whatever is loaded from one of those counts as older.
_OUTSIDE: Hashable = None


def closure(roots: Iterable[Item], following: Callable[[Item], Iterable[Item]]) -> set[Item]:
    """Return the transitive closure: the roots, and all that `following` leads to from them."""
    found = set(roots)
    pending = list(found)
    while pending:
        new = set(following(pending.pop())) - found
        found |= new
        pending += new
    return found


def unnarrowed(node: Node) -> Node:
    while node.op == Op.NARROW:
        node = node.args[0]
    return node


def heap_of(step: Node) -> Heap | None:
    """Return the heap that a step on memory works on. A str, bytes or tuple has none."""
    heap: Heap | None = step.detail.heap
    return heap.current() if heap else None


def is_limit(step: Node) -> bool:
    """Whether the step only holds a growing number within its range, which is no part of Python's meaning."""
    return step.op == Op.GUARD and step.detail.what == OUTGROWN


class Flow:
    """How control and values flow in one unit."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit

    @cached_property
    def live(self) -> dict[Block, None]:
        """The blocks that can be reached, as an ordered set."""
        reached = closure(self.unit.blocks[:1], successors)
        return dict.fromkeys(block for block in self.unit.blocks if block in reached)

    @cached_property
    def incoming(self) -> dict[Node, dict[Block, Node]]:
        """For each parameter, what each block passes to it."""
        found: dict[Node, dict[Block, Node]] = defaultdict(dict)
        for block in self.live:
            if isinstance(block.exit, Jump):
                for parameter, argument in zip(block.exit.target.parameters, block.exit.arguments, strict=True):
                    found[parameter][block] = argument
        return found

    def sources(self, node: Node) -> Iterable[Node]:
        """Return the nodes that this one is computed from, or that are passed to it."""
        return self.incoming[node].values() if node.op == Op.PARAMETER else node.args

    @cached_property
    def needed(self) -> set[Node]:
        """The nodes that make a difference. A loop's variable that nothing reads afterwards is not among them."""
        steps = [step for block in self.live for step in block.steps if not is_limit(step)]
        ends = (block for block in self.live if not isinstance(block.exit, Jump))
        return closure([*steps, *(node for block in ends for node in block.operands_of_exit())], self.sources)

    def used_in(self, block: Block) -> list[Node]:
        """Return the nodes that the block's steps and exit use in a way that makes a difference."""
        passed = block.operands_of_exit()
        if isinstance(block.exit, Jump):
            pairs = zip(passed, block.exit.target.parameters, strict=True)
            passed = tuple(node for node, parameter in pairs if parameter in self.needed)
        return [*(arg for step in block.steps if not is_limit(step) for arg in step.args), *passed]


class LoopFacts:
    """The facts about one loop. `units` has all the units of the filter."""

    def __init__(self, rounds: Rounds, flow: Flow, units: list[Unit]) -> None:
        self.rounds = rounds
        self.flow = flow
        self.units = units
        self.notes = flow.unit.order_notes
        self.blocks = [block for block in flow.live if is_inside(block, rounds.cycle)]
        self.steps = [step for block in self.blocks for step in block.steps]
        self.defined = {*self.steps, *(node for block in self.blocks for node in block.parameters)}  # in the loop
        self.body = {block for block in rounds.body if block in flow.live}  # the user's part of `blocks`
        # The blocks that leave the loop early, as by `break` or `return`.
        self.ways_out = [each for each in self.body - {rounds.end} if not self.body.issuperset(successors(each))]

    def causes(self) -> set[Cause]:
        """Return the causes for which a round may leave the seed undecided."""
        blocks = [*self.body, *(block for unit in self.callees for block in unit.blocks)]
        guarded = {step.detail for block in blocks for step in block.steps if step.op == Op.GUARD}
        return guarded | {block.exit.cause for block in blocks if isinstance(block.exit, Fail)}

    def has_guards(self) -> bool:
        """Whether a round may leave the seed undecided. Recursion may, by going too deep."""
        is_recursive = any(unit in callee.reachable() for unit in self.callees for callee in unit.callees)
        return is_recursive or bool(self.causes())

    def varies(self, nodes: Iterable[Node]) -> bool:
        """Whether any of the nodes may differ from round to round."""
        return not self.defined.isdisjoint(reachable(nodes))

    @cached_property
    def callees(self) -> set[Unit]:
        return {unit for step in self.steps if step.op == Op.CALL for unit in step.detail.unit.reachable()}

    @cached_property
    def all_steps(self) -> list[Node]:
        return [*self.steps, *(step for unit in self.callees for step in unit.steps())]

    def older_pointers(self) -> set[Hashable]:
        """Return a set with the pointers that may lead to an object which the current round has not made.

        This is a points-to analysis that ignores the order of steps. The vertices of its graph are nodes, heaps, each
        result of each unit, and `_OUTSIDE`. An edge says that a pointer can flow that way.

        A heap's vertex stands for all its objects' contents. So once a round has stored an older pointer in one of its
        own lists, whatever it loads from any list of that heap counts as older.
        """
        following: dict[Hashable, list[Hashable]] = defaultdict(list)
        for source, target in self._pointer_flows():
            following[source].append(target)
        return closure([_OUTSIDE], lambda vertex: following[vertex])

    def _pointer_flows(self) -> Iterator[tuple[Hashable, Hashable]]:
        """Yield the edges of that graph: from jumps, from returns, and from each node of the loop and its callees."""
        blocks = [*self.blocks, *(block for unit in self.callees for block in unit.blocks)]
        of_this_round = {*self.all_steps, *(node for block in blocks for node in block.parameters)}
        of_this_round.difference_update(self.rounds.cycle.head.parameters)  # these come from the round before
        for block in blocks:
            if isinstance(block.exit, Jump):
                yield from zip(block.exit.arguments, block.exit.target.parameters, strict=True)
        for unit in self.callees:
            for block in unit.blocks:
                if isinstance(block.exit, Return):
                    yield from ((node, (unit, position)) for position, node in enumerate(block.exit.values))
        for node in reachable([*self.all_steps, *(node for block in blocks for node in block.operands_of_exit())]):
            if (node.op in STEPS or node.op == Op.PARAMETER) and node not in of_this_round:
                yield _OUTSIDE, node
            else:
                yield from _flows_through(node)

    def table(self, heap: Heap, pointer: Node) -> TableKey:
        """Return a key that is equal for any two pointers that may lead to the same table.

        All the tables of a heap get one key, except those that only a single pointer can reach.
        """
        return heap.current(), pointer if pointer in self._unshared else None

    @cached_property
    def _unshared(self) -> set[Node]:
        """The objects that this unit allocates, and to which no other pointer can lead until the loop has ended.

        After `a = set(); b = set()`, a loop over `a` may add to `b` even if the two later share a heap. That holds
        only while neither has been stored or passed on, in any block up to the loop's last.
        """
        blocks = list(self.flow.live)
        found = set()
        updating = {step for note in self.notes if isinstance(note, Update) for step in note.steps}
        allocations = [(block, step) for block in blocks for step in block.steps if step.op == Op.ALLOCATE]
        for home, made in allocations:
            # An object from before an outer loop lasts through its rounds, so all that loop's blocks come "before".
            cycle = self.rounds.cycle
            while cycle.outer and not is_inside(home, cycle.outer):
                cycle = cycle.outer
            last = max(position for position, block in enumerate(blocks) if is_inside(block, cycle))
            until = blocks[: last + 1]
            if made.detail.is_fields and not any(made in _passed_on(block, updating) for block in until):
                found.add(made)
        return found

    @cached_property
    def fillings(self) -> set[Node]:
        """The steps that put an item in a list whose order is of no account: it is sorted next, or never read."""
        notes = [note for note in self.notes if isinstance(note, Bag)]
        bags = {note.pointer for note in notes} - {note.pointer for note in notes if not note.commutes}
        found = set()
        for step in self.steps:
            header = _filled_header(step)
            if header and (heap := heap_of(step)) and heap.cls is list:
                is_order_unseen = header in bags or not self._has_read_items(heap)
                if is_order_unseen:
                    found.add(step)
        return found

    def _has_read_items(self, heap: Heap) -> bool:
        """Whether the filter uses the items of any list of this heap, other than to store in them."""
        for unit in self.units:
            # The items are reached only through the pointer in a list's header. Any use of that pointer counts, except
            # as the very address of a STORE.
            items = {step for step in unit.steps() if _is_load_of(step, heap, ".items")}
            uses = [arg for step in unit.steps() for arg in (step.args[1:] if step.op == Op.STORE else step.args)]
            uses += [node for block in unit.blocks for node in block.operands_of_exit()]
            uses += [step.args[0] for step in unit.steps() if step.op == Op.STORE and step.args[0] not in items]
            if items and not items.isdisjoint(reachable(uses)):
                return True
        return False


def _flows_through(node: Node) -> Iterator[tuple[Hashable, Hashable]]:
    """Yield the edges that one node adds to the graph of `LoopFacts.older_pointers`."""
    if node.op == Op.CALL:
        yield from zip(node.args, node.detail.unit.blocks[0].parameters, strict=True)
    elif node.op == Op.STORE and node.args[2].kind == "pointer":
        if heap_of(node):
            yield node.args[2], heap_of(node)
    elif node.op == Op.COPY:  # the heap of its source is not known
        yield _OUTSIDE, heap_of(node)
    elif node.kind == "pointer" and node.op == Op.PART:
        call = node.args[0]
        position = node.detail
        yield call, node  # for a call before the round, which `_OUTSIDE` leads to
        yield (call.detail.unit, position), node
    elif node.kind == "pointer" and node.op != Op.ALLOCATE:
        yield from ((arg, node) for arg in node.args if arg.kind == "pointer")
        if node.op == Op.LOAD:
            yield heap_of(node), node


def _passed_on(block: Block, updating: set[Node]) -> Iterator[Node]:
    """Yield the nodes that the block stores or passes on, and so may alias. An update's own table is not one."""
    yield from block.operands_of_exit()
    for step in block.steps:
        if step.op == Op.STORE:
            yield step.args[2]
        elif step.op == Op.CALL:
            yield from step.args[1:] if step in updating else step.args


def _filled_header(step: Node) -> Node | None:
    """If the step makes room in a list that can grow, or stores an item in one, return the pointer to its header."""
    if step.op == Op.GROW:
        return step.args[0]
    if step.op == Op.STORE and step.detail.slot == ITEM:
        items = step.args[0]
        return items.args[0] if items.op == Op.LOAD else None
    return None


def _is_load_of(step: Node, heap: Heap, slot: str) -> bool:
    return step.op == Op.LOAD and step.detail.slot == slot and heap_of(step) is heap
