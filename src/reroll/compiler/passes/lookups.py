"""Branches on one roll that only choose among constants, which a look-up replaces.

Such are a chain of `if` and `elif`, and a weighted pick from a constant table, whether the roll is an int or a float.
A processor cannot predict them. `analysis.piecewise` runs them for each piece of the roll's range. If all pieces come
to one block, and all that they bring there is constant, or one number plus a constant, then tables can give that.

To find a roll's piece, its range is cut into equal *buckets*. A table has the first piece of each bucket, and a fixed
number of comparisons goes on from there. Say that a roll from 0 to 255 has pieces that end at 8, 99, 199 and 255, and
buckets of two values. The roll 9 is in the bucket of 8 and 9, whose first piece is number 0. One comparison finds that
9 is past that piece's end, so it is in piece 1.

The roll is the *root* of `analysis.piecewise`, which also explains the *selector*.

`_Finder._lookup` gets the pieces, `_furthest` chooses the block to jump to, `_rows` and `_column` make the tables, and
`_is_unpredictable` says whether they pay. The back end must find a roll's bucket exactly as `_buckets_of_size` does.
Giving up on a look-up is always safe, since the branches then stay.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from reroll.compiler.analysis.piecewise import Ground, Piece, Runner, TooMuchWork, Unknown
from reroll.compiler.ir.blocks import Block, Branch, Cause, Jump, successors
from reroll.compiler.ir.node import Node

MIN_PIECES = 4  # with fewer, LLVM itself turns the branches into selects
MIN_PIECES_TESTED = 7  # the minimum if the result is then branched on, since that branch is still mispredicted
MAX_USUAL_SHARE = 0.8  # of the roll's range; if one piece has more, the branches are seldom mispredicted
MAX_PIECES = 128  # for each value of the selector
MAX_COMPARISONS = 3  # within one bucket; every roll pays for all of them
BUCKET_BITS = (7, 10)  # the sizes of the table of buckets; the larger is used only if it saves a comparison

Schedule = Mapping[Block, list[Node]]


class Column(NamedTuple):
    """One value in each piece. It is the base, if there is one, plus the piece's entry, if there are entries."""

    base: Node | None
    entries: tuple[Any, ...]


class Buckets(NamedTuple):
    """A roll's bucket is its distance from the start of its range, shifted right if it is an int and else scaled."""

    number: int  # of buckets
    scale: float  # the shift, or the factor
    firsts: tuple[int, ...]  # each bucket's first piece, at the index `selection * number + bucket`
    comparisons: int  # the most pieces that end inside one bucket


class Lookup(NamedTuple):
    """A jump straight to `target`, which replaces a block's exit and all the branches on the way."""

    root: Node
    selector: Node | None
    lasts: tuple[float, ...]  # the root's last value in each piece
    buckets: Buckets
    target: Block
    # For the target's parameters, and the nodes of skipped blocks that are used later. None where any value will do.
    columns: dict[Node, Column | None]
    failure: Cause | None  # the one cause for which some pieces leave their seeds undecided
    fails: tuple[bool, ...]  # whether each piece does so

    def operands(self) -> Iterator[Node]:
        given = (self.root, self.selector, *(column.base for column in self.columns.values() if column))
        return (node for node in given if node)


class _Row(NamedTuple):
    """One piece in the tables."""

    selection: int  # the selector's value, counted from its lowest
    last: float
    values: tuple[Any, ...] | None  # a (base, constant) for each needed node, or None if the piece fails


def with_lookups(schedule: Schedule) -> tuple[Schedule, dict[Block, Lookup]]:
    """The blocks that are still reached, and the look-ups that end some of them in place of their exits."""
    finder = _Finder(schedule)
    with suppress(TooMuchWork):
        for head in schedule:
            enters_loop = isinstance(end := head.exit, Jump) and end.target.cycle not in (None, head.cycle)
            if head in finder.ground.schedule and (isinstance(end, Branch) or enters_loop):
                finder.look_at(head)
    return finder.ground.schedule, finder.lookups


class _Finder:
    def __init__(self, schedule: Schedule) -> None:
        self.ground = Ground(schedule)
        self._original = schedule
        self.lookups: dict[Block, Lookup] = {}

    def look_at(self, head: Block) -> None:
        """Add a look-up at the end of this block if one pays, and drop the blocks that it skips."""
        try:
            lookup = self._lookup(head)
        except (ArithmeticError, LookupError, ValueError):  # as a rule, on a value that cannot come here
            return
        if lookup:
            reached = self._reached(head, lookup.target)
            self.lookups[head] = lookup
            self.ground.given.update(lookup.columns)
            self.ground.schedule = {block: nodes for block, nodes in self.ground.schedule.items() if block in reached}

    def _lookup(self, head: Block) -> Lookup | None:
        """Find a look-up for this block: first on the root alone, and then with a selector if one would help."""
        runner = Runner(self.ground, head)
        found = self._furthest(head, runner, [(0, piece) for piece in _pieces(runner, 0)])
        if found or not (selector := runner.wanted_selector):
            return found
        runner = Runner(self.ground, head, selector)
        pieces = []
        for number, selection in enumerate(range(selector.lo, selector.hi + 1)):
            if not (more := _pieces(runner, selection)):
                return None
            pieces += [(number, piece) for piece in more]
        return self._furthest(head, runner, pieces)

    def _furthest(self, head: Block, runner: Runner, pieces: list[tuple[int, Piece]]) -> Lookup | None:
        """Return the look-up that jumps furthest, to a block that every decided piece comes to."""
        decided = [piece for _, piece in pieces if not piece.failure]
        failures = {piece.failure for _, piece in pieces} - {None}
        if len(decided) < MIN_PIECES or len(failures) > 1 or not runner.root:
            return None
        for target in reversed(decided[0].arrivals):
            if not all(target in piece.arrivals for piece in decided):
                continue
            reached = self._reached(head, target)
            if any(not reached.isdisjoint(piece.blocks[: piece.arrivals[target].passed]) for piece in decided):
                continue  # a block on the way is also reached from elsewhere, and so cannot be skipped
            wanted = [*target.parameters, *self._skipped_but_used(reached)]
            needed = [node for node in wanted if node in self._live]
            rows = _rows(pieces, target, needed)
            columns = {node: _column(rows, at) for at, node in enumerate(needed)}
            # If the pieces part again after the target, a branch on the result follows.
            ways_on = {tuple(piece.blocks[piece.arrivals[target].passed :]) for piece in decided}
            least = MIN_PIECES if len(ways_on) == 1 else MIN_PIECES_TESTED
            if all(columns.values()) and _is_unpredictable(runner.root, rows, least):
                lasts = tuple(row.last for row in rows)
                fails = tuple(row.values is None for row in rows)
                failure = next(iter(failures), None)
                columns = dict.fromkeys(wanted) | columns
                buckets = _buckets(runner.root, rows)
                return buckets and Lookup(runner.root, runner.selector, lasts, buckets, target, columns, failure, fails)
        return None

    def _reached(self, head: Block, target: Block) -> set[Block]:
        """Return the blocks that would still be reached if `head` jumped straight to `target`."""
        shortcuts = {block: lookup.target for block, lookup in self.lookups.items()} | {head: target}
        entry = next(iter(self._original))
        seen, pending = {entry}, [entry]
        while pending:
            block = pending.pop()
            following = {shortcuts[block]} if block in shortcuts else set(successors(block))
            pending += following - seen
            seen |= following
        self.ground.spend(len(seen))
        return seen

    def _skipped_but_used(self, reached: set[Block]) -> list[Node]:
        """Return the nodes of blocks that are no longer reached, which the blocks that are reached still use."""
        blocks = self.ground.schedule
        used = {arg for block in reached for node in blocks[block] for arg in node.args}
        used.update(node for block in reached for node in block.operands_of_exit())
        skipped = (node for block in blocks if block not in reached for node in (*block.parameters, *blocks[block]))
        return [node for node in skipped if node in used]

    @cached_property
    def _live(self) -> set[Node]:
        """The nodes that a step, a branch or the result depends on. Only these need a column.

        That matters for a weighted pick, whose `roll -= weight` is passed from block to block but never used again.
        """
        passed: dict[Node, list[Node]] = {}
        pending = [step for block in self._original for step in block.steps]
        for block in self._original:
            if isinstance(block.exit, Jump):
                for parameter, given in zip(block.exit.target.parameters, block.exit.arguments, strict=True):
                    passed.setdefault(parameter, []).append(given)
            else:
                pending += block.operands_of_exit()
        live = set(pending)
        while pending:
            node = pending.pop()
            more = {*node.args, *passed.get(node, ())} - live
            pending += more
            live |= more
        return live


def _pieces(runner: Runner, selection: int) -> list[Piece]:
    """Return the pieces for one value of the selector, or none if they are too many or too crowded for any buckets."""
    pieces: list[Piece] = []
    for piece in runner.pieces(selection):
        assert runner.root
        pieces.append(piece)
        # Pieces that end within one bucket's width lie in at most two buckets. With this many, those would about use up
        # their comparisons, so the runs stop early. `_buckets` makes the exact test.
        crowd = pieces[-2 * MAX_COMPARISONS :]
        bucket = (runner.root.hi - runner.root.lo) / 2 ** max(BUCKET_BITS)
        if len(pieces) > MAX_PIECES or (len(pieces) > len(crowd) and piece.last - crowd[0].last < bucket):
            return []
    return pieces


def _rows(pieces: list[tuple[int, Piece]], target: Block, needed: list[Node]) -> list[_Row]:
    """Return a row for each piece, joining neighbours that give the same values.

    A value that is no base plus a constant keeps its `Unknown` as the base, which `_column` then rejects.
    """
    rows: list[_Row] = []
    for selection, piece in pieces:
        values = None
        if not piece.failure:
            found = (piece.arrivals[target].values.get(node, Unknown()) for node in needed)
            values = tuple((v.base or v, v.offset) if isinstance(v, Unknown) else (None, v) for v in found)
        if rows and rows[-1].selection == selection and _spelled(rows[-1].values) == _spelled(values):
            rows.pop()
        rows.append(_Row(selection, piece.last, values))
    return rows


def _spelled(values: tuple[Any, ...] | None) -> object:
    """Return the values in a form that tells 0.0 from -0.0 when it is compared."""
    return values and [(base, repr(number)) for base, number in values]


def _column(rows: list[_Row], at: int) -> Column | None:
    """Return value number `at` of all the rows, or None unless they share one base."""
    given = [row.values[at] for row in rows if row.values is not None]
    base, usual = given[0]
    if isinstance(base, Unknown) or any(other is not base for other, _ in given):
        return None
    entries = tuple(usual if row.values is None else row.values[at][1] for row in rows)
    return Column(base, entries if base is None or any(entries) else ())


def _is_unpredictable(root: Node, rows: list[_Row], least_pieces: int) -> bool:
    """Return whether branches to these pieces would often be mispredicted, if the root is uniform as a roll is.

    A counter is not uniform, but its range is far wider than its values, so one piece has nearly all of that range.
    """
    if max(Counter(row.selection for row in rows if row.values is not None).values()) < least_pieces:
        return False
    # Each piece starts where the one before ends, except that each value of the selector begins the range again.
    starts = [root.lo, *(root.lo if row.last >= root.hi else row.last for row in rows)]
    widest: dict[int, float] = {}
    for start, row in zip(starts, rows, strict=False):
        widest[row.selection] = max(widest.get(row.selection, 0), row.last - start)
    return bool(min(widest.values()) <= MAX_USUAL_SHARE * (root.hi - root.lo))


def _buckets(root: Node, rows: list[_Row]) -> Buckets | None:
    """Return the buckets that need the fewest comparisons, or None if even those need too many."""
    choices = [_buckets_of_size(root, rows, bits) for bits in BUCKET_BITS]
    best = min(choices, key=lambda buckets: buckets.comparisons)
    return best if best.comparisons <= MAX_COMPARISONS else None


def _buckets_of_size(root: Node, rows: list[_Row], bits: int) -> Buckets:
    """Cut the root's range into up to 2**bits buckets. `shared` counts the pieces that end inside each."""
    size = root.hi - root.lo
    scale = max(size.bit_length() - bits, 0) if root.kind == "int" else (2**bits - 1) / size

    def bucket(number: Any) -> int:
        return (number - root.lo) >> scale if root.kind == "int" else int((number - root.lo) * scale)

    firsts: list[int] = []
    count = bucket(root.hi) + 1
    shared = Counter[tuple[int, int]]()
    for number, row in enumerate(rows):
        # This piece is the first of each bucket that has none yet, up to the bucket in which it ends.
        firsts += [number] * (row.selection * count + bucket(row.last) + 1 - len(firsts))
        # A piece that ends with its bucket, or with the range, needs no comparison.
        ends_with_bucket = root.kind == "int" and bucket(row.last + 1) > bucket(row.last)
        shared[row.selection, bucket(row.last)] += row.last < root.hi and not ends_with_bucket
    return Buckets(count, scale, tuple(firsts), max(shared.values()))
