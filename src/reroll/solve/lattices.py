"""Listing the seeds that meet one set of constraints, by lattice enumeration.

The unknown is a *root*, the value that seeding leaves (see `roots`). `algebra.congruences` turns each constraint into a
side of a box, and `algebra.lattice` lists the roots in that box, from which the seeds follow. A *lane* is the number
that a kernel gets for a seed. Seeds are listed one *window* at a time, which is an aligned block of lanes. So hits can
come in order, and memory is bounded. NumPy is imported only once a lattice looks worth reducing.

The terms, for Java's 48-bit state and a search of 2**50 seeds in one window:

- A *case* is one set of constraints that must all hold. `best_lattice` makes a `Lattice` for it.
- A *guess* is one value of the root's lowest `guessed_bits`. Remainders need those bits, and lifting may have left few
  values of them. With 17 guessed bits, each guess is one box, in which the other 31 bits are sought.
- A *tile* is a block of lanes in which each root occurs once. Lanes that differ by 2**48 have the same root, so this
  window has 4 tiles, and each root that is found gives 4 lanes. A window of up to 2**48 lanes has one tile.

A lattice may list too many lanes, since the whole filter then decides. It must never list too few. To add a kind of
constraint, define it in `intervals`, and handle it in `_is_usable` and `_side` here.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from reroll.algebra.affine import Affine
from reroll.algebra.congruences import USEFUL_SHARE, WORD, Side, Unknown
from reroll.solve.intervals import Constraint, Interval, Remainder
from reroll.solve.lifting import MAX_RESIDUES, LowParts
from reroll.solve.roots import Multiple, Multiples, Root

if TYPE_CHECKING:
    from reroll.algebra.arrays import Words
    from reroll.algebra.lattice import Boxes

MAX_DIMENSIONS = 32  # fewer than `crack` uses, since this enumeration must miss nothing, and so is not pruned
FEW_CANDIDATES = 5000  # further constraints would save less than they cost
MAX_REDUCED = 3  # only this many lattices for a case are reduced, which is slow: the cheapest by their lower bounds
PROBED_GUESSES = 256  # they stand for all the guesses in an estimate
# These two bound the size of arrays.
GUESSES_AT_ONCE = 2**13
LANES_AT_ONCE = 2**17
# A window that confines the root is a constraint only if it has less than this share of all roots. Its roots may fill
# two aligned intervals of its size, so at a half they could be anywhere.
MAX_WINDOW_SHARE = 0.5

# The costs by which lattices are compared, in seconds.
SECONDS_A_LATTICE = 1e-3  # in each window, however little there is to do
SECONDS_A_GUESS = 1e-6  # at the least, for placing its box
SECONDS_AN_OPERATION = 1e-9  # on one item of an array
SECONDS_A_CANDIDATE = 1e-8  # for handing it to the kernel


class Setting(NamedTuple):
    """What all the lattices of a search have in common."""

    multiples: Multiples
    base: int  # the lane of index 0
    first: int  # a lane in the range, whose window stands for all in estimates
    window_bits: int  # a window has 2**window_bits lanes
    seconds_a_point: float  # for the whole filter


class Lattice:
    """The constraints on one root, as a lattice problem. Call `reduce` before `offsets`."""

    def __init__(
        self, setting: Setting, root: Root, constraints: list[Constraint], lows: LowParts, guessed_bits: int
    ) -> None:
        """The root's lowest `guessed_bits` bits are guessed, in every way that `lows` allows."""
        self.setting = setting
        self.root = root
        self.lows = lows
        self.guessed_bits = guessed_bits
        self._unknown = Unknown(root.bits, guessed_bits)
        self._guess_count = len(lows.residues) << (guessed_bits - lows.bits)
        # A root may have fewer bits than a window's lanes. Then each root stands for one lane in each tile.
        self._tiles = 1 << max(setting.window_bits - root.bits, 0)
        # That the lane is in the window is one more constraint, if it confines the root to a few intervals. Its
        # start is a placeholder, which `_starts` fills in for each window.
        self._window = Interval(Multiple(root.node, bits=root.bits), 0, 1 << min(setting.window_bits, root.bits))
        usable = [each for each in constraints if self._is_usable(each)]
        if self._window.share < MAX_WINDOW_SHARE and root.image(0, self._window.width) is not None:
            usable.append(self._window)
        self._ranked = sorted(usable, key=self._share)[:MAX_DIMENSIONS]  # the strongest first
        self._shares = list(map(self._share, self._ranked))
        # `reduce` sets these three.
        self._chosen: list[Constraint] = []  # one for each dimension of `_boxes`
        self._boxes: Boxes | None = None
        self._guesses: Words
        self.candidates = self._expected(len(self._ranked))  # in a window
        # For a window. It is only a lower bound until `reduce` has measured the enumeration.
        self.seconds = self._seconds_to_decide(self.candidates) + self._guess_count * SECONDS_A_GUESS

    def _is_usable(self, constraint: Constraint) -> bool:
        """Whether the constraint can be a side of the box, and is worth a dimension.

        A remainder must meet the conditions of `Unknown.remainder`. An interval must be of a state with bits above the
        guessed ones, since the box is about those alone.
        """
        if isinstance(constraint, Remainder):
            return constraint.state.bits == self.root.bits and constraint.shift <= self.guessed_bits
        return constraint.state.bits > self.guessed_bits and self._share(constraint) < USEFUL_SHARE

    def _side(self, constraint: Constraint) -> Side:
        state = Affine(constraint.state.multiplier, constraint.state.offset, constraint.state.bits)
        if isinstance(constraint, Remainder):
            return self._unknown.remainder(state, constraint.shift, constraint.modulus, constraint.value)
        return self._unknown.interval(state, constraint.start, constraint.width)

    def _share(self, constraint: Constraint) -> float:
        return self._side(constraint).share

    def _expected(self, dimensions: int) -> float:
        """How many roots should pass that many of the strongest constraints, if those are independent."""
        return self._guess_count * self._unknown.size * math.prod(self._shares[:dimensions])

    def _seconds_to_decide(self, roots: float) -> float:
        """The time to find the lanes of this many roots, and to run the whole filter on them."""
        undoing = self.root.work * SECONDS_AN_OPERATION
        testing = self._tiles * (self.setting.seconds_a_point + SECONDS_A_CANDIDATE)
        return SECONDS_A_LATTICE + roots * (undoing + testing)

    def reduce(self) -> None:
        """Choose the number of dimensions, reduce the basis, and set `seconds` and `candidates` from a probe.

        More dimensions give fewer candidates, but a longer enumeration. It begins with as many as leave few
        candidates, and drops about a tenth of them at a time while that lowers the total.
        """
        from reroll.algebra.lattice import Boxes

        self._guesses = self._low_parts_of_roots()
        probed = self._guesses[:PROBED_GUESSES]
        guesses_a_probe = max(len(self._guesses) / PROBED_GUESSES, 1)  # how many each probed guess stands for
        window_size = 1 << self.setting.window_bits
        first = self.setting.first // window_size * window_size  # the first lane of the window that is probed
        most = len(self._ranked)
        dimensions = next((n for n in range(most) if self._expected(n) < FEW_CANDIDATES), most)
        self.seconds = math.inf
        while dimensions >= 0 and self._seconds_to_decide(self._expected(dimensions)) < self.seconds:
            chosen = self._with_odd_first(self._ranked[:dimensions])
            sides = list(map(self._side, chosen))
            boxes = Boxes(
                self.root.bits - self.guessed_bits, [side.multiplier for side in sides], [side.width for side in sides]
            )
            work = boxes.work(self._starts(chosen, first, probed))
            # A small sample may find no point at all, so the expected number is a floor.
            roots = max(work.points * guesses_a_probe, self._expected(dimensions))
            seconds = work.seconds * guesses_a_probe + self._seconds_to_decide(roots)
            if seconds > self.seconds:
                break
            self._chosen = chosen
            self._boxes = boxes
            self.seconds = seconds
            self.candidates = roots * self._tiles
            dimensions -= 1 + dimensions // 10

    def _low_parts_of_roots(self) -> "Words":
        """The guesses: the root's low bits, for each of the residues in `lows` with every choice of further bits.

        `lows` is about indexes. For its residues (1, 2) of 2 bits and 3 guessed bits, the indexes' low parts are 1, 2,
        5 and 6. Each is made a lane and put through the seeding, whose low bits depend on no higher ones.
        """
        import numpy as np

        further = np.arange(0, 1 << self.guessed_bits, 1 << self.lows.bits, dtype=np.uint64)[:, None]
        indexes = (further + np.array(self.lows.residues, dtype=np.uint64)).ravel()
        return self.root.of(indexes + np.uint64(self.setting.base % WORD)) & np.uint64((1 << self.guessed_bits) - 1)

    def _with_odd_first(self, constraints: list[Constraint]) -> list[Constraint]:
        """Put first a constraint whose multiple tells the root. If none does, add one that every root passes."""
        everything = Interval(self._window.state, 0, 1 << self.root.bits)
        first = next((each for each in constraints if self._side(each).tells_unknown), everything)
        return [first, *(each for each in constraints if each is not first)]

    def _starts(self, chosen: list[Constraint], first: int, guesses: "Words") -> "Words":
        """The boxes' low corners: a row for each guess, and that again for each interval of the window's roots."""
        import numpy as np

        has_window = any(each is self._window for each in chosen)
        window_starts = self.root.image(first, self._window.width) if has_window else None
        blocks = []
        for start in window_starts or [0]:
            placed = [self._window._replace(start=start) if each is self._window else each for each in chosen]
            blocks.append(np.column_stack([self._side(each).starts(guesses) for each in placed]))
        return np.concatenate(blocks)

    def offsets(self, first: int) -> Iterator["Words"]:
        """Yield arrays that hold every lane that meets the constraints, in the window that begins at lane `first`.

        Each lane is given as its distance from `first`. They are in no order, and some may not meet the constraints.
        """
        import numpy as np

        assert self._boxes
        for at in range(0, len(self._guesses), GUESSES_AT_ONCE):
            guesses = self._guesses[at : at + GUESSES_AT_ONCE]
            for boxes, highs in self._boxes.solve(self._starts(self._chosen, first, guesses)):
                # `_starts` repeats the guesses for each interval, so a box's number modulo their count gives its guess.
                roots = highs
                if self.guessed_bits:
                    roots = (highs << np.uint64(self.guessed_bits)) | guesses[boxes % len(guesses)]
                for lanes in self.root.lanes(roots):
                    # The lanes are known only modulo 2**root.bits, which gives their offsets in the first tile.
                    offsets = (lanes - np.uint64(first % WORD)) & np.uint64(self.root.mask)
                    yield from self._in_window(offsets)

    def _in_window(self, offsets: "Words") -> Iterator["Words"]:
        """Drop the offsets past a small window's end, or repeat them in each tile of a large one."""
        import numpy as np

        if self._tiles == 1 or not len(offsets):
            yield offsets[offsets < np.uint64(self._window.width)] if self._window.share < 1 else offsets
            return
        at_once = max(LANES_AT_ONCE // len(offsets), 1)
        for tile in range(0, self._tiles, at_once):
            tiles = np.arange(tile, min(tile + at_once, self._tiles), dtype=np.uint64) << np.uint64(self.root.bits)
            yield (tiles[:, None] + offsets).ravel()


def best_lattice(setting: Setting, case: tuple[Constraint, ...], lows: LowParts, most_seconds: float) -> Lattice | None:
    """The cheapest lattice for the case, reduced, if one takes less than `most_seconds` for a window."""
    by_root = defaultdict(list)
    for constraint in case:
        by_root[constraint.state.root].append(constraint)
    options = []
    for node, constraints in by_root.items():
        root = Root(node, max(each.state.bits for each in constraints), setting.multiples)
        # A remainder is usable only if all the bits below its shift are guessed.
        bits_for_remainders = max((each.shift for each in constraints if isinstance(each, Remainder)), default=0)
        # Guess no bits, or those that lifting has narrowed, or also those that the remainders need.
        options.append(Lattice(setting, root, constraints, LowParts(), 0))
        for guessed_bits in {lows.bits, max(bits_for_remainders, lows.bits)} - {0}:
            guess_count = len(lows.residues) << (guessed_bits - lows.bits)
            if guessed_bits < root.bits and guess_count <= MAX_RESIDUES:
                options.append(Lattice(setting, root, constraints, lows, guessed_bits))
    best = None
    for lattice in sorted(options, key=lambda each: each.seconds)[:MAX_REDUCED]:
        if lattice.seconds >= most_seconds:
            continue
        lattice.reduce()
        if lattice.seconds < most_seconds:  # the lower bound has become a measurement
            best, most_seconds = lattice, lattice.seconds
    return best
