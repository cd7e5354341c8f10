"""Goes through the blocks with all lanes at once: down both sides of each branch, and into each call.

At a branch, the lanes of each side become an `Arrival`, which waits at that side's block with its own path and heap.
Blocks are taken in the order of the dominator tree, so all the arrivals at a block are there before it runs. `meet`
joins them, with a select for each value and cell in which they differ.

The path and the heap belong to the lanes that are *here*, and mean nothing from a block's exit until the next `meet`.
The undecided lanes and the arrays' versions are shared by all paths. A step may raise `DeadEnd` if no lane goes on, or
`Unsupported` if lanes cannot do it. State that an abandoned attempt to unroll must not leave behind goes in `Snapshot`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reroll.compiler.errors import DeadEnd, TooLarge, Unsupported
from reroll.compiler.ir.blocks import (
    HEADER,
    Access,
    Block,
    Branch,
    Cause,
    Fail,
    Jump,
    Unit,
    access_of,
    call_of,
    cause_of,
    is_inside,
    region_of,
)
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.heap import Site
from reroll.compiler.ir.node import Array, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import POINTER, Leaf
from reroll.compiler.vectorise import arithmetic, loops, retries
from reroll.compiler.vectorise.flow import Flow
from reroll.compiler.vectorise.lanes import Lanes, Path, shared_length
from reroll.compiler.vectorise.memory import Heap, Memory, Pointer, Value, selected, selected_heap
from reroll.compiler.vectorise.strategy import Strategy

MAX_CALL_DEPTH = 100  # every call is inlined, so recursion that the seed controls would never end
_TABLE_REQUESTS = 6  # a look-up is a load for each lane, and so is as much code as several other nodes
_TICK = 4096  # steps between calls of `Job.tick`, which is about a fiftieth of a second
_FLAG = Leaf("bool", False, True)
_NOTES = [Access(Leaf("int", 0, 2**64 - 1), None, name, 0, 0) for name in ("branches", "values")]


@dataclass
class Job:
    """What lasts when a `Restart` begins again with a new walker: the budget, and what is known about each place."""

    homes: dict[Node, Block]  # see `PlacedGraph`
    strategy: Strategy
    budget: int  # steps that are left; past it, the lanes that go on are undecided
    tick: Callable[[], None]  # is called now and then, and may raise to stop it
    flows: dict[Unit, Flow] = field(default_factory=dict)
    rolled: set[Hashable] = field(default_factory=set)  # loops that are too long to unroll
    stored: set[Hashable] = field(default_factory=set)  # allocations that are too long for registers


@dataclass(eq=False)
class Frame:
    """A call in progress."""

    unit: Unit
    flow: Flow
    calls: tuple[Node, ...]  # the CALL steps that led here
    place: str  # the user's line that made it
    values: dict[Node, Any] = field(default_factory=dict)  # of its nodes: a `Value`, or several for a call
    most_rounds: dict[Site, int] = field(default_factory=dict)  # of its counted loops
    is_uneven: dict[Site, bool] = field(default_factory=dict)  # whether a loop's latest test differed between lanes
    skipping: set[Block] = field(default_factory=set)  # where lanes wait that skip a `while` which others enter


class Arrival(NamedTuple):
    """Lanes that wait at a block for the others, or at the frame's end."""

    target: Block | Frame
    path: Path
    heap: Heap
    values: tuple[Value, ...]


class Snapshot(NamedTuple):
    """All of the walker's state that `roll_back` restores."""

    path: Path
    heap: Heap
    undecided: Node
    versions: dict[Array, Node]
    arrivals: list[Arrival]
    draws: int
    rejections: frozenset[Node]
    refusals: list[Unsupported]


class Walker:
    def __init__(self, job: Job) -> None:
        graph = Graph(job.strategy.for_speed)
        self.job, self.strategy, self.g = job, job.strategy, graph
        self.lanes = Lanes(graph)
        self.memory = Memory(self.lanes, job.stored, job.strategy.max_in_registers)
        self.arrivals: list[Arrival] = []
        self.draws = 0  # how many have been made so far
        self.is_peeling = False  # whether this is within a loop of which only the first rounds are taken
        self.drawn: set[Node] = set()  # draws, and the words that they are the top bits of
        self.rejections: frozenset[Node] = frozenset()  # the RETRY tests that leave a lane undecided on every path
        self.skipped: list[Node] = []  # the tests of the `while` loops that were skipped
        self.refusals: list[Unsupported] = []  # what lanes cannot do
        self.uncompiled: list[Unsupported] = []  # what the front end could not compile, and some lanes reach
        self._constants: dict[Node, Node] = {}  # this graph's copy of each constant of the blocks
        self._inputs: dict[Hashable, Node] = {}
        self._work = 0  # how much of the graph's and the memory's work has been taken from the budget
        # A witness's evidence is kept in an object, so that paths and loops join it as they do any field.
        self._notes = self.memory.allocate(None, graph.const(1))

    def checkpoint(self) -> Snapshot:
        path, undecided, heap = self.lanes.path, self.lanes.undecided, self.memory.heap
        versions = dict(self.memory.versions)
        arrivals = list(self.arrivals)
        refusals = list(self.refusals)
        return Snapshot(path, heap, undecided, versions, arrivals, self.draws, self.rejections, refusals)

    def roll_back(self, saved: Snapshot) -> None:
        self.lanes.path, self.lanes.undecided, self.memory.heap = saved.path, saved.undecided, saved.heap
        self.memory.versions, self.arrivals = dict(saved.versions), list(saved.arrivals)
        self.draws, self.rejections, self.refusals = saved.draws, saved.rejections, list(saved.refusals)

    def refuse(self, refusal: Unsupported) -> None:
        """Leave the lanes that are here undecided, because lanes cannot go on."""
        refusal.place = refusal.place or self.lanes.place
        self.refusals.append(refusal)
        with suppress(DeadEnd):
            self.lanes.give_up()

    def run(self, root: Unit) -> tuple[Value, ...]:
        """The root's results. Raises DeadEnd if no lane gets to its end."""
        for part in _NOTES:
            self.memory.store(self._notes, self.g.const(0), self.g.const(0), part)
        return self._inline(root, (), (), "")

    def evidence(self) -> list[Any]:
        """Return the two words of a witness's `Evidence` so far: the branches and the values."""
        return [self.memory.load(self._notes, self.g.const(0), part) for part in _NOTES]

    # Paths that part and meet

    def _inline(self, unit: Unit, args: tuple[Value, ...], calls: tuple[Node, ...], place: str) -> tuple[Value, ...]:
        if unit not in self.job.flows:
            self.job.flows[unit] = Flow(unit, self.job.homes)
        frame = Frame(unit, self.job.flows[unit], calls, place)
        path = self.lanes.path
        since = len(self.arrivals)
        self.walk(frame, unit.blocks[0], args)
        if (results := self.meet(frame, since, path)) is None:
            raise DeadEnd
        return results

    def walk(self, frame: Frame, first: Block, values: tuple[Value, ...]) -> None:
        """Go through a block and all that it dominates within its loop. Lanes that leave those become arrivals."""
        pending: list[tuple[Block, int, Path]] = []  # a stack of the arguments for `meet`
        block, given = first, values
        while True:
            since = len(self.arrivals)
            path = self.lanes.path
            if block is not first and block.cycle and block.cycle.head is block:
                loops.repeat(self, frame, block.cycle, given)
                following = frame.flow.after[block.cycle]
            else:
                self._run_block(frame, block, given)
                following = frame.flow.after[block]
            pending += [(each, since, path) for each in reversed(following)]
            met = None
            while pending and met is None:
                block, since, path = pending.pop()
                met = self.meet(block, since, path)
            if met is None:
                return
            given = met

    def meet(self, target: Block | Frame, since: int, path: Path) -> tuple[Value, ...] | None:
        """Go on with the lanes that wait at the target, and return the values that they bring, or None if none do.

        `since` and `path` are the number of arrivals and the path from before these lanes parted.
        """
        later = self.arrivals[since:]
        if not (ours := [arrival for arrival in later if arrival.target is target]):
            return None
        self.arrivals[since:] = [arrival for arrival in later if arrival.target is not target]
        joined = self.joined(ours)
        # If no lane waits elsewhere, each is here again, or is undecided and no longer matters.
        self.lanes.path = path if len(self.arrivals) == since else joined.path
        self.memory.heap = joined.heap
        return joined.values

    def joined(self, arrivals: list[Arrival]) -> Arrival:
        """Return one arrival for all these, whose values and cells are selected by their paths.

        Two paths are compared only past the conditions that they share. So `(a, b)` and `(a, not b)` join to the path
        `(a,)`, with a select on `b` for each value that differs.
        """
        g, b = self.g, arrivals[-1]
        for a in reversed(arrivals[:-1]):  # paths then meet in the reverse of the order in which they parted
            shared = shared_length(a.path, b.path)
            in_a, in_b = g.all(*a.path[shared:]), g.all(*b.path[shared:])
            is_a = in_a if len(a.path) <= len(b.path) else g.op(Op.NOT, in_b)  # whichever is the simpler test
            either = g.op(Op.OR, in_a, in_b)
            values = tuple(selected(g, is_a, x, y) for x, y in zip(a.values, b.values, strict=True))
            path = a.path[:shared] + (() if either is g.true else (either,))
            b = Arrival(a.target, path, selected_heap(g, is_a, a.heap, b.heap), values)
        return b

    # One block

    def _run_block(self, frame: Frame, block: Block, given: tuple[Value, ...]) -> None:
        """Make the block's nodes, and take its exit. What lanes cannot do leaves those that are here undecided."""
        values, nodes = frame.values, frame.flow.nodes[block]
        values.update(zip((*block.parameters, *frame.flow.escaped[block]), given, strict=True))
        self._go_to(frame, block.place)
        try:
            self._spend(1 + len(nodes))
            for node in nodes:
                args = [values[arg] if arg in values else self._constant(arg) for arg in node.args]
                if step := _STEPS.get(node.op):
                    values[node] = step(self, frame, node, *args)
                else:
                    requests = self.g.requests
                    values[node] = value = arithmetic.rebuilt(self.g, node, args)
                    if value.is_const:  # a constant takes no code, so it does not count against unrolling
                        self.g.requests = requests
                    elif value.op == Op.TABLE:
                        self.g.requests += _TABLE_REQUESTS
            self._leave(frame, block)
        except DeadEnd:
            pass
        except Unsupported as refusal:
            self.refuse(refusal)

    def _go_to(self, frame: Frame, place: str) -> None:
        """Set the user's line that guards and refusals will name."""
        self.lanes.place = frame.place if place == frame.unit.place else place  # a unit may have many callers

    def _spend(self, steps: int) -> None:
        """Take these steps, and the nodes and cells used since the last call, from the budget."""
        before = self.job.budget
        work = self.g.requests + self.memory.work
        self.job.budget = before - steps - (work - self._work)
        self._work = work
        if before // _TICK != self.job.budget // _TICK:
            self.job.tick()
        if self.job.budget < 0:
            raise TooLarge

    def _constant(self, node: Node) -> Node:
        if node not in self._constants:
            assert node.is_const, node
            self._constants[node] = self.g.const(node.constant)
        return self._constants[node]

    def _value(self, frame: Frame, node: Node) -> Any:
        return frame.values[node] if node in frame.values else self._constant(node)

    def _leave(self, frame: Frame, block: Block) -> None:
        end = block.exit
        if isinstance(end, Branch):
            self._branch(frame, block, end)
        elif isinstance(end, Jump):
            self._arrive(frame, block, end.target, end.arguments)
        elif isinstance(end, Fail):
            self._require(frame, self.g.false, end.cause)
        else:
            results = tuple(self._value(frame, node) for node in end.values)
            self.arrivals.append(Arrival(frame, self.lanes.path, self.memory.heap, results))

    def _branch(self, frame: Frame, block: Block, end: Branch) -> None:
        lanes = self.lanes
        condition = self.lanes.decide(self._value(frame, end.condition))
        if end.tests:
            if end.is_first_test and not condition.is_const and retries.try_to_skip_loop(self, condition):
                condition = self.g.false
            frame.is_uneven[end.tests] = not condition.is_const
        if condition.is_const:
            self._arrive(frame, block, end.yes if condition.constant else end.no, ())
            return
        sides = {end.yes: condition, end.no: self.g.op(Op.NOT, condition)}
        for side, other in (end.yes, end.no), (end.no, end.yes):
            if isinstance(side.exit, Fail) and not side.steps:  # that is a guard, and the path need not grow
                self._require(frame, sides[other], side.exit.cause)
                self._arrive(frame, block, other, ())
                return
        path = lanes.path
        for side, holds in sides.items():
            lanes.path = (*path, holds)
            self._arrive(frame, block, side, ())
        if end.is_first_test:
            frame.skipping.add(end.no)

    def _arrive(self, frame: Frame, source: Block, target: Block, arguments: tuple[Node, ...]) -> None:
        """Make the lanes here wait at the target. After a `while`, their ints get the ranges that its test shows."""
        passed = (*arguments, *frame.flow.escaped[target])
        values = [self._value(frame, node) for node in passed]
        cycle = source.cycle
        leaves_while = cycle is not None and not cycle.is_counted and not is_inside(target, cycle)
        if leaves_while or source in frame.skipping:
            frame.skipping.discard(source)
            for at, node in enumerate(passed):
                if node.kind == "int":
                    values[at] = arithmetic.after_retries(self.g, self.lanes.tested(values[at]), node)
        self.arrivals.append(Arrival(target, self.lanes.path, self.memory.heap, tuple(values)))

    def _require(self, frame: Frame, condition: Node, cause: Cause) -> None:
        if condition is not self.g.true:
            self._go_to(frame, cause.place)
            if cause.refusal:
                self.uncompiled.append(cause.refusal)
            self.lanes.require(condition)

    # Steps, and the other nodes that are not arithmetic

    def _call(self, frame: Frame, node: Node, *args: Value) -> tuple[Value, ...]:
        callee, place = call_of(node)
        self._go_to(frame, place)
        if len(frame.calls) > MAX_CALL_DEPTH:
            raise Unsupported("recursion that is deep, or whose depth depends on the seed", "write it as a loop")
        if not callee.is_draw or self.g.drawing:  # a draw within a draw is part of the outer one
            return self._inline(callee, args, (*frame.calls, node), self.lanes.place)
        self.draws += 1
        self.g.drawing = self.draws  # which labels its nodes, since staging cuts a kernel between draws
        try:
            results = self._inline(callee, args, (*frame.calls, node), self.lanes.place)
        finally:
            self.g.drawing = 0
        for draw in results:
            if isinstance(draw, Node):
                self.drawn.update([draw, draw.args[0]] if draw.op == Op.SHR else [draw])
        return results

    def input(self, name: Hashable, lo: int, hi: int) -> Node:
        """The input of this name. Without a name it is a new one."""
        if name is None or (name, lo, hi) not in self._inputs:
            self._inputs[name, lo, hi] = self.g.input(name, lo, hi)
        return self._inputs[name, lo, hi]

    def _allocate(self, frame: Frame, node: Node, count: Node) -> Pointer:
        pointer = self.memory.allocate((frame.calls, node), count)
        heap = region_of(node).heap.current()
        for name in heap.slots if region_of(node).is_fields else ():
            if name.endswith("?"):  # whether that field is set
                self.memory.store(pointer, self.g.const(0), self.g.false, Access(_FLAG, heap, name, 0, 0))
        return pointer

    def _grow(self, frame: Frame, node: Node, header: Pointer, count: Node) -> None:
        items = self.memory.load(header, self.g.const(0), Access(POINTER, None, ".items", HEADER["items"][1], 0))
        assert isinstance(items, Pointer)
        self.memory.grow(items, count)

    def _rounds(self, frame: Frame, node: Node, count: Node) -> None:
        frame.most_rounds[node.detail] = max(frame.most_rounds.get(node.detail, 0), count.hi)

    def _note(self, frame: Frame, node: Node, *numbers: Node) -> None:
        for part, op, total, number in zip(_NOTES, (Op.OR, Op.ADD), self.evidence(), numbers, strict=True):
            word = self.g.op(Op.AND, self.g.op(op, total, number), 2**64 - 1)
            self.memory.store(self._notes, self.g.const(0), word, part)


# Each takes the walker, the frame, the node and the values of its arguments, and returns the node's value if it has
# one. Any operation that is not listed here is arithmetic.
_STEPS: dict[Op, Callable[..., object]] = {
    Op.CALL: Walker._call,
    Op.PART: lambda walker, frame, node, results: results[node.detail],
    Op.GUARD: lambda walker, frame, node, condition: walker._require(frame, condition, cause_of(node)),
    Op.INPUT: lambda walker, frame, node: walker.input(node.detail, node.lo, node.hi),
    Op.DEFERRED: lambda walker, frame, node, *args: node.detail(walker, *args),
    Op.ROUNDS: Walker._rounds,
    Op.NOTE: Walker._note,
    Op.SPEND: lambda walker, frame, node, fuel: None,  # a rolled loop has a limit of its own
    Op.ALLOCATE: Walker._allocate,
    Op.GROW: Walker._grow,
    Op.STATIC: lambda walker, frame, node: walker.memory.constant(node.detail),
    Op.FILLER: lambda walker, frame, node: walker.g.filler(Leaf(node.kind, node.lo, node.hi).simplest),
    Op.NULL: lambda walker, frame, node: walker.memory.null,
    Op.ADVANCE: lambda walker, frame, node, pointer, index: pointer._replace(
        offset=walker.g.op(Op.ADD, pointer.offset, index)
    ),
    Op.ADDRESS: lambda walker, frame, node, pointer: walker.memory.address(pointer),
    Op.LOAD: lambda walker, frame, node, *args: walker.memory.load(*args, access_of(node)),
    Op.STORE: lambda walker, frame, node, *args: walker.memory.store(*args, access_of(node)),
    Op.ZERO: lambda walker, frame, node, *args: walker.memory.zero(*args),
    Op.COPY: lambda walker, frame, node, *args: walker.memory.copy(*args, region_of(node)),
}
