"""What the front end makes of a filter: units of basic blocks.

The steps of a block have effects, and keep their order. Pure nodes belong to no block until `passes.placing` schedules
them. That sorts each block by the nodes' ids, so a block's steps must be made in the order in which they are to run.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from reroll.arithmetic import round_up
from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.heap import Heap, Site, Slot
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import bits_for
from reroll.compiler.ir.types import POINTER, SIZE, Int, Leaf, Type, leaves

ITEM, LENGTH, BOUND = ".item", ".length", ".bound"  # the slots of a list
# A list that may have more items than this has no bound. A table with a cell for each index would be slow to clear.
MAX_BOUND = 256
HEADER_BYTES = 16
_COUNT = Leaf("int", 0, 2**32 - 1)
# The fields of a list's header, each with its leaf and its offset in bytes.
HEADER = {"items": (POINTER, 0), "length": (Leaf("int", SIZE.lo, SIZE.hi), 8), "capacity": (_COUNT, 12)}
CLAMPED = "clamped"  # the detail of a NARROW that the vector tier must turn into a clamp, and may not drop
_ON_MEMORY = frozenset({Op.LOAD, Op.STORE, Op.ALLOCATE, Op.ZERO, Op.COPY, Op.GROW})
# The operations that have an effect or depend on one, and so keep their place in a block.
STEPS = _ON_MEMORY | {Op.CALL, Op.GUARD, Op.SPEND, Op.NOTE, Op.ROUNDS, Op.ITEM_NOTE, Op.DEFERRED}


class Sequel(Enum):
    """What plain Python does where a kernel leaves a seed undecided."""

    UNKNOWN = auto()  # anything at all
    RAISES = auto()  # it raises an exception, which a handler in the filter may yet catch
    WIDER_NUMBER = auto()  # it goes on as the blocks do, with a number past its limit
    OTHER_FLOAT = auto()  # it raises, or goes on as the blocks do with another result of this one operation
    MORE_ROOM = auto()  # it goes on as the blocks do, with a larger container


class Cause(NamedTuple):
    """Why a seed is undecided."""

    what: str
    place: str = ""
    refusal: Unsupported | None = None  # if the code there could not be compiled
    sequel: Sequel = Sequel.UNKNOWN


class Question(NamedTuple):
    """A condition in the user's code."""

    place: str
    text: str = ""


# Some values of `Cause.what`.
OUTGROWN, IMPOSSIBLE = "a number outgrows its limit", "this cannot happen"
RETRY = "a loop that seldom runs, such as the retry of a draw"


class Representation(NamedTuple):
    """How a container or an object is kept, for `explain`."""

    place: str  # the user's line that makes it
    phrase: str  # in the user's terms, such as "the set is a bit mask of 7 names"


class Call(NamedTuple):
    unit: Unit
    place: str  # the user's line


class Event(Enum):
    """What an ITEM_NOTE marks. `operations.item_notes` says what each promises.

    A comment gives the note's arguments. An item's *numbers* are there only if the item is plain.
    """

    MADE = auto()  # pointer: the list is new and blank, and each of its first items is noted as an addition
    ADDING = auto()  # pointer: the steps from here to ADDED add one item to this container
    ADDED = auto()  # the ADDING note, the item's numbers
    PUT = auto()  # the ADDING note, the item's index, its leaves as stored: this follows ADDED, for a list only
    WALKING = auto()  # pointer: a loop over all of this container begins
    VISIT = auto()  # the WALKING note, the item's numbers: a round begins
    WALKED = auto()  # the WALKING note: the loop has ended, and was not left early


class ItemNote(NamedTuple):
    """The detail of a note that tells `derive` what happens to a container's items."""

    event: Event
    shape: Hashable  # the item's nesting and classes; two items of one shape are equal if their numbers are


class Access(NamedTuple):
    """Which machine value a load or a store in blocks reaches, within an item or a field."""

    leaf: Leaf
    heap: Heap | None  # None in a str, bytes or tuple
    slot: str
    offset: int  # in bytes, within the item or the field
    stride: int  # of an item; 0 for a field, whose place is settled once all fields are known


class Hint(NamedTuple):
    """A number that the tables of one heap keep from seed to seed."""

    heap: Heap
    name: str


class Region(NamedTuple):
    """The memory that a step allocates, copies or clears: items in a row, or one object's fields."""

    heap: Heap
    stride: int | None = None  # bytes an item; None for the heap's own items, whose size is settled with the types
    is_fields: bool = False  # the memory is one object's fields, and not items
    is_room: bool = False  # of an allocation: it is for the items of a list that may grow
    is_last: bool = False  # of a copy: no item after its target has been set, so it may write past its end


def bound_of(heap: Heap) -> int | None:
    """Return the most items that a list of this heap can have, or None if that may be many."""
    bound = heap.slot(BOUND).current_type()
    return bound.hi if isinstance(bound, Int) and bound.hi <= MAX_BOUND else None


def access_of(step: Node) -> Access:
    """Return the detail of a LOAD or a STORE in blocks."""
    access: Access = step.detail
    return access


def region_of(step: Node) -> Region:
    """Return the detail of an ADVANCE, ALLOCATE, ZERO, COPY or GROW."""
    region: Region = step.detail
    return region


def call_of(step: Node) -> Call:
    """Return the detail of a CALL."""
    call: Call = step.detail
    return call


def cause_of(step: Node) -> Cause:
    """Return the detail of a GUARD."""
    cause: Cause = step.detail
    return cause


@dataclass(frozen=True, eq=False)
class Seeder:
    """Vector code that seeds a group of the general tier's seeds. It leaves a row a word, and a column a seed."""

    definitions: tuple[str, ...] = field(repr=False)  # LLVM's text
    group: int  # how many seeds it does at once
    bits: int  # of a word
    rows_at: int  # the byte of its scratch memory at which the first row begins
    scratch_bytes: int


class Jump(NamedTuple):
    target: Block
    arguments: tuple[Node, ...] = ()


class Branch(NamedTuple):
    """A two-way exit. It passes no arguments, so neither target may have parameters."""

    condition: Node
    yes: Block
    no: Block
    is_rare: bool = False  # the condition seldom holds
    tests: Site | None = None  # the loop that goes on if the condition holds
    is_first_test: bool = False  # this is the test before the first round of a `while`


class Return(NamedTuple):
    values: tuple[Node, ...]


class Fail(NamedTuple):
    cause: Cause


Exit = Jump | Branch | Return | Fail
_UNFINISHED = Fail(Cause("the code after it could not be compiled"))


@dataclass(eq=False)
class Cycle:
    """A loop. Its blocks are those that were made for its body, which includes the beginning of each way out."""

    head: Block
    outer: Cycle | None
    site: Site
    is_counted: bool = False  # it is a `for` over a sequence; for lanes, a ROUNDS step before it gives the length
    has_index: bool = False  # the head's first parameter is the number of the round
    is_unrolled: bool = False  # lanes must unroll it, however long it is
    most_rounds: int | None = None  # if the front end knew that as it began the first round
    # For each parameter of the head, the front end's variable that it is part of.
    variables: list[Any] = field(default_factory=list)


class Block:
    """A basic block. It takes parameters in place of phis, runs its steps in order, and leaves by its exit."""

    def __init__(self, dominator: Block | None, cycle: Cycle | None = None, place: str = "") -> None:
        self.cycle, self.place = cycle, place  # the innermost loop that it is in, and the user's line
        self.dominator = dominator  # every path to this block goes through that one
        self.depth: int = dominator.depth + 1 if dominator else 0
        self.parameters: list[Node] = []
        self.steps: list[Node] = []
        self.exit: Exit = _UNFINISHED

    def operands_of_exit(self) -> tuple[Node, ...]:
        if isinstance(self.exit, Branch):
            return (self.exit.condition,)
        if isinstance(self.exit, Jump):
            return self.exit.arguments
        return self.exit.values if isinstance(self.exit, Return) else ()


def is_inside(block: Block, cycle: Cycle) -> bool:
    """Return whether the block is in this loop, or in a loop within it."""
    around = block.cycle
    while around and around is not cycle:
        around = around.outer
    return around is cycle


def successors(block: Block) -> tuple[Block, ...]:
    end = block.exit
    if isinstance(end, Jump):
        return (end.target,)
    return (end.yes, end.no) if isinstance(end, Branch) else ()


def common_dominator(a: Block, b: Block) -> Block:
    """Return the last block that every path to either block goes through."""
    while a is not b:
        a, b = (b, a) if a.depth < b.depth else (a, b)
        assert a.dominator
        a = a.dominator
    return a


class PlacedGraph(Graph):
    """A graph that remembers in which block and for which line each node was asked for."""

    def __init__(self) -> None:
        self.block = Block(None)
        self.place = ""
        self.places: dict[Node, str] = {}
        self.homes: dict[Node, Block] = {}
        super().__init__(for_speed=False)

    def new(self, *args: Any, **keywords: Any) -> Node:
        node = super().new(*args, **keywords)
        self.homes[node], self.places[node] = self.block, self.place
        return node


@dataclass(eq=False)
class Unit:
    """A function, specialised for the types of its arguments."""

    name: str
    function: Any
    parameters: list[Slot]  # their leaves are the parameters of the first block
    catches: frozenset[type]  # exceptions that a caller has a handler for
    site: Site
    place: str = ""  # the user's line that first called it
    mode: str = ""  # how its evidence counts, for the witness
    is_cold: bool = False  # it seldom runs, so it is compiled small and never inlined
    is_draw: bool = False  # it is a generator's step
    is_setup: bool = False  # see `passes.dead_setup`
    is_stale: bool = True  # a type that it relied on has grown, so it must be analysed again
    result: Slot = field(default_factory=Slot)
    returns: list[Leaf] = field(default_factory=list)  # the leaves of the result, as each `Return` gives them
    blocks: list[Block] = field(default_factory=list)  # the entry is first, and each block comes after its dominator
    size: int = 0  # a measure of its code, with all that it calls
    own_size: int = 0  # the same measure, without what it calls
    loops: dict[Site, dict[Any, Slot]] = field(default_factory=dict)  # the variables that each loop changes
    rolled: set[Site] = field(default_factory=set)  # loops that are too large to unroll
    collections: list[Any] = field(default_factory=list)  # see `collecting`
    order_notes: list[Any] = field(default_factory=list)  # see `commuting`
    rehearsed: set[Site] = field(default_factory=set)  # loops over sets and dicts: see `commuting`
    representations: list[Representation] = field(default_factory=list)
    callees: list[Unit] = field(default_factory=list)

    def steps(self) -> Iterator[Node]:
        return (step for block in self.blocks for step in block.steps)

    def causes(self) -> Iterator[Cause]:
        yield from (block.exit.cause for block in self.blocks if isinstance(block.exit, Fail))
        yield from (cause_of(step) for step in self.steps() if step.op == Op.GUARD)

    def reachable(self) -> list[Unit]:
        """This unit and all that it calls, callees first."""
        order: dict[Unit, None] = {}
        seen = {self}

        def visit(unit: Unit) -> None:
            for callee in unit.callees:
                if callee not in seen:
                    seen.add(callee)
                    visit(callee)
            order[unit] = None

        visit(self)
        return list(order)


def bytes_of(leaf: Leaf) -> int:
    """Return the leaf's size in memory: 1, 2 or 4 bytes, or a multiple of 8."""
    if leaf.kind != "int":
        return 1 if leaf.kind == "bool" else 8
    bits = bits_for(leaf.lo, leaf.hi)
    for size in (1, 2, 4):
        if bits <= 8 * size:
            return size
    return round_up(bits, 64) // 8


def stride_of(type_: Type | None) -> int:
    """Return the size in memory of a value of this type: 0, 1 or 2 bytes, or a multiple of 4."""
    size = sum(map(bytes_of, leaves(type_)))
    return size if size < 3 else round_up(size, 4)
