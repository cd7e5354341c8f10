"""Running blocks for a whole interval of one unknown number at a time.

The number is the *root*. Each value is a constant, a monotonic function of the root, or opaque. A run takes the root's
lowest value that is left, and notes each comparison of such a function with a constant. Since all are monotonic, the
values for which none of them changes form an interval, whose end bisection finds with Python's own arithmetic. So
a run is exact for its whole *piece*, down to the rounding of floats. With a root x from 0 to 99, for example, a run of
`if x / 100 < 0.25` starts at 0, takes the first side, and finds that its piece ends at 24. The next run starts at 25.

One more number, the *selector*, may be fixed for the run, as the choice of a table of weights is.

`Runner.pieces` makes one run for each piece. `_run` follows the blocks, `_result` works out each node, `_compared`
notes each comparison, and `_last_alike` then finds the piece's end. To let runs see through another operation, add it
to `_is_monotonic`. It must be monotonic with Python's own rounding, or a piece would take in values that go another
way.
"""

import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from reroll.arithmetic import float_bits
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import STEPS, Block, Branch, Cause, Fail, Jump, cause_of
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

MAX_WORK = 400_000  # operations for one unit, which take about a third of a second
MAX_RUN = 400  # blocks in one run, which ends a loop that goes on and on
MAX_DEPTH = 12  # of the nodes from before a run that are looked into
MAX_SELECTIONS = 32  # values of a selector, each of which needs runs and a table of its own
_MAX_SHIFT = 512  # a run is given up at a longer shift, which would make an enormous number
_MAX_FLOAT_SPAN = 1e100  # a float root's range is within this and its reciprocal, so that scaling it cannot overflow
# What `Ground.spend` charges, in calls of one operation: for working out a node, and for copying this many values.
_WORK_OF_NODE, _COPIES_A_UNIT = 4, 16

_ALWAYS_MONOTONIC = frozenset({Op.NARROW, Op.FLOAT, Op.NEG, Op.F32, Op.ADD, Op.SUB, Op.MIN, Op.MAX, *ops.TO_INT})
_MONOTONIC_IN_FIRST = frozenset({Op.DIV, Op.FDIV, Op.SHL, Op.SHR})
_COMPARISONS = frozenset({Op.LT, Op.LE, Op.EQ, Op.WITHIN})


class TooMuchWork(Exception):
    """The runs in one unit have used up `MAX_WORK`."""


class Ground:
    """What all the runs in one unit share."""

    def __init__(self, schedule: Mapping[Block, list[Node]]) -> None:
        self.schedule = schedule
        self.given: set[Node] = set()  # nodes that an earlier look-up gives, whose arguments must not be looked into
        self.work = 0

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise TooMuchWork


@dataclass(eq=False)
class Unknown:
    """A value that is not a constant. Its fields say what is known about it, and any of them may be missing."""

    base: Node | None = None  # it is this node, which was worked out before the run, plus the offset
    offset: int = 0
    root: Node | None = None  # it is a monotonic function of this one
    source: "Unknown | None" = None  # it is `function(source)`; both are None for the root itself
    function: Callable[[float], float] | None = None
    selector: Node | None = None  # it depends on this number, which has few values


class Arrival(NamedTuple):
    """The state of a run as it comes to a block."""

    passed: int  # how many blocks of the run came before
    values: dict[Node, Any]  # of the nodes so far, and of the block's parameters


class Piece(NamedTuple):
    """An interval of the root's values, and the run that all of them share. It begins where the last piece ended."""

    last: float  # the highest of the root's values in it
    blocks: list[Block]
    arrivals: dict[Block, Arrival]  # the first at each block
    failure: Cause | None  # if its seeds are undecided


class Runner:
    """Runs on from the end of `head`, up to a step that has an effect or a branch on an opaque value."""

    def __init__(self, ground: Ground, head: Block, selector: Node | None = None) -> None:
        self._ground, self._head, self.selector = ground, head, selector
        self.root: Node | None = None  # the first run chooses it: the first number of which a function is compared
        self.wanted_selector: Node | None = None  # a small int that stopped a run, and that the caller may try fixing

    def pieces(self, selection: int) -> Iterator[Piece]:
        """Yield the pieces in rising order, with the selector at this value. There are none if nothing is compared."""
        first = None
        while True:
            blocks, arrivals, failure = self._run(selection, first)
            if self.root is None:
                return
            last = self._last_alike(self.root.lo if first is None else first)
            yield Piece(last, blocks, arrivals, failure)
            if last >= self.root.hi:
                return
            first = _number_at(_ordinal_of(last) + 1, last)

    def _run(self, selection: int, first: float | None) -> tuple[list[Block], dict[Block, Arrival], Cause | None]:
        """Run once, with the root at `first` or else at its lowest. Return the fields of a `Piece` but its end."""
        self._first = first
        self._values: dict[Node, Any] = {self.selector: selection} if self.selector else {}
        self._at_first: dict[Unknown, float] = {}  # the value at `first` of each compared function, and of its sources
        self._tests: list[tuple[Unknown, float, float]] = []  # each compared function, with its bounds
        blocks: list[Block] = []
        arrivals: dict[Block, Arrival] = {}
        block = self._following(self._head)
        while block:
            if block not in arrivals:
                arrivals[block] = Arrival(len(blocks), dict(self._values))
                self._ground.spend(len(self._values) // _COPIES_A_UNIT)
            # The run stops at a block that can also be reached without passing the head, which no look-up could skip.
            is_dominated = block.dominator is self._head or block.dominator in arrivals
            if not is_dominated or len(blocks) == MAX_RUN:
                break
            blocks.append(block)
            for node in self._ground.schedule[block]:
                if node.op == Op.GUARD and (holds := self._value(node.args[0])) in (True, False):
                    if not holds:
                        return blocks, arrivals, cause_of(node)
                elif node.op not in STEPS:
                    self._values[node] = self._result(node, is_before=False)
                elif node.op != Op.SPEND:
                    return blocks, arrivals, None
            if isinstance(block.exit, Fail):
                return blocks, arrivals, block.exit.cause
            block = self._following(block)
        return blocks, arrivals, None

    def _following(self, block: Block) -> Block | None:
        """Take the block's exit, and return the next block. Return None if the run cannot go on."""
        end = block.exit
        if isinstance(end, Jump):
            self._values.update(zip(end.target.parameters, list(map(self._value, end.arguments)), strict=True))
            return end.target
        if not isinstance(end, Branch):
            return None
        if isinstance(holds := self._value(end.condition), Unknown):
            # A root with few values may only have chosen a table, and is then better fixed as the selector.
            is_root_small = self.root is not None and _is_small(self.root)
            self.wanted_selector = self.wanted_selector or (self.root if is_root_small else holds.selector)
            return None
        return end.yes if holds else end.no

    def _value(self, node: Node, depth: int = 0) -> Any:
        if node.is_const:
            return node.constant
        if node not in self._values:
            self._values[node] = self._result(node, is_before=True, depth=depth + 1)
        return self._values[node]

    def _result(self, node: Node, is_before: bool, depth: int = 0) -> Any:
        """Return the node's value: a constant or an `Unknown`. `is_before` says that it was computed before the run.

        An `Unknown` with one unknown argument may inherit two separate things from it: being a monotonic function of
        the root, which lets it be compared, and being a base plus an offset, which lets a table give it. A value from
        before the run is its own base, and may itself become the root or the selector.
        """
        self._ground.spend(_WORK_OF_NODE)
        is_plain = (
            (node.op in ops.MEANING or node.op == Op.NARROW) and depth < MAX_DEPTH and node not in self._ground.given
        )
        args = [self._value(arg, depth) for arg in node.args] if is_plain else []
        unknowns = [arg for arg in args if isinstance(arg, Unknown)]
        if is_plain and not unknowns:
            return _meaning(node, args)
        if node.op == Op.SELECT and is_plain and not isinstance(args[0], Unknown):
            return args[1] if args[0] else args[2]
        result = Unknown(selector=next((each.selector for each in unknowns if each.selector), None))
        if len(unknowns) == 1:
            (source,) = unknowns
            at = args.index(source)
            if node.op in _COMPARISONS and source.root and self.root in (None, source.root):
                return self._compared(node, args, at)
            if source.root and _is_monotonic(node, args, at):
                result.root, result.source = source.root, source
                result.function = lambda x: _meaning(node, [*args[:at], x, *args[at + 1 :]])
            if node.op == Op.NARROW or (node.op == Op.ADD and node.kind == "int"):
                result.base, result.offset = source.base, source.offset + sum(args[:at] + args[at + 1 :])
        if is_before:
            result.base, result.offset = node, 0
            result.root = result.root or (node if _can_be_root(node) else None)
            if not result.selector and _is_small(node):
                result.selector = node
        return result

    def _compared(self, node: Node, args: list[Any], at: int) -> bool:
        """Decide a comparison whose argument `at` is a function of the root, and note that it may end the piece."""
        unknown = args[at]
        self.root = unknown.root
        self._tests.append((unknown, *(node.bounds if node.op == Op.WITHIN else [args[1 - at]] * 2)))
        return bool(_meaning(node, [*args[:at], self._now(unknown), *args[at + 1 :]]))

    def _now(self, unknown: Unknown) -> float:
        """Return the value of a function of the root, at the root's first value in this piece."""
        if unknown not in self._at_first:
            if unknown.source and unknown.function:
                self._at_first[unknown] = unknown.function(self._now(unknown.source))
            else:
                assert self.root
                self._at_first[unknown] = self.root.lo if self._first is None else self._first
        return self._at_first[unknown]

    def _outcomes(self, number: float) -> list[tuple[bool, bool]]:
        """Return, for this value of the root, whether each compared function is below its bounds and whether above."""
        self._ground.spend(len(self._at_first))
        values: dict[Unknown | None, float] = {}
        for unknown in self._at_first:  # each comes after its source
            values[unknown] = unknown.function(values[unknown.source]) if unknown.function else number
        return [(values[unknown] < lo, values[unknown] > hi) for unknown, lo, hi in self._tests]

    def _last_alike(self, first: float) -> float:
        """Return by bisection the root's last value for which every comparison comes out as it does for `first`."""
        assert self.root
        highest: float = self.root.hi
        wanted = self._outcomes(first)
        if self._outcomes(highest) == wanted:
            return highest
        alike = _ordinal_of(first)
        unlike = _ordinal_of(highest) + 1
        while unlike - alike > 1:
            middle = (alike + unlike) // 2
            if self._outcomes(_number_at(middle, first)) == wanted:
                alike = middle
            else:
                unlike = middle
        return _number_at(alike, first)


def _meaning(node: Node, args: list[Any]) -> Any:
    """Return the node's result for these constant arguments."""
    if node.op == Op.NARROW:
        return args[0]
    if node.op == Op.TABLE and args[0] < 0:
        raise IndexError
    if node.op == Op.SHL and args[1] > _MAX_SHIFT:
        raise OverflowError
    return ops.MEANING[node.op](*args) if node.detail is None else ops.MEANING[node.op](node.detail, *args)


def _is_monotonic(node: Node, args: list[Any], at: int) -> bool:
    """Return whether the node is monotonic in its argument `at`, and makes no NaN from a number or an infinity."""
    others = args[:at] + args[at + 1 :]
    if node.kind not in ("int", "float") or any(other - other != 0 for other in others):  # an infinity or NaN
        return False
    if node.op in _ALWAYS_MONOTONIC:
        return True
    return (node.op == Op.MUL or (node.op in _MONOTONIC_IN_FIRST and at == 0)) and others != [0]


def _is_small(node: Node) -> bool:
    return node.kind == "int" and node.hi - node.lo < MAX_SELECTIONS


def _can_be_root(node: Node) -> bool:
    if node.kind == "int":
        return ops.bits_for(node.lo, node.hi) <= 64
    return node.kind == "float" and ops.is_bounded(node) and 1 / _MAX_FLOAT_SPAN < node.hi - node.lo < _MAX_FLOAT_SPAN


def _ordinal_of(number: float) -> int:
    """Return the number's ordinal: consecutive ints or floats have consecutive ones. The two zeros share one."""
    if isinstance(number, int):
        return number
    size = float_bits(abs(number))
    return -size if number < 0 else size


def _number_at(ordinal: int, like: float) -> float:
    """Return the int or float, as `like` is, that has this ordinal."""
    if isinstance(like, int):
        return ordinal
    size: float = struct.unpack("<d", struct.pack("<q", abs(ordinal)))[0]
    return -size if ordinal < 0 else size
