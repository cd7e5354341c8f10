"""Listing the seeds that meet one set of constraints, by lattice enumeration."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from reroll.solve.intervals import Constraint, Interval, Remainder
from reroll.solve.lifting import MAX_RESIDUES, LowParts
from reroll.solve.roots import WORD, Multiple, Multiples, Root

if TYPE_CHECKING:
    from reroll.algebra.lattice import Boxes

MAX_DIMENSIONS = 32
FEW_CANDIDATES = 5000  # further constraints would save less than they cost
SECONDS_A_LATTICE = 1e-3  # in each window, however little there is to do
SECONDS_AN_OPERATION = 1e-9  # on one item of an array


class Setting(NamedTuple):
    """What all the lattices of a search have in common. A window is an aligned block of 2**window_bits lanes."""

    multiples: Multiples
    base: int  # the lane of index 0
    first: int  # a lane in the range, whose window stands for all in estimates
    window_bits: int
    seconds_a_point: float  # for the whole filter


class Lattice:
    """A root is a guessed low part and an unknown high part. Each constraint bounds a multiple of the high part."""

    def __init__(self, setting: Setting, root: Root, constraints: list[Constraint], lows: LowParts, known: int) -> None:
        """The lowest `known` bits are guessed, in every way that `lows` allows."""
        self.setting, self.root, self.lows, self.known = setting, root, lows, known
        self._guess_count = len(lows.residues) << (known - lows.bits)
        self._size = 1 << (root.bits - known)  # of the high part
        self._tiles = 1 << max(setting.window_bits - root.bits, 0)
        self._window = Interval(Multiple(root.node, bits=root.bits), 0, min(1 << setting.window_bits, 1 << root.bits))
        usable = [each for each in constraints if self._is_usable(each)]
        if self._window.share < 0.5 and root.image(0, self._window.width) is not None:
            usable.append(self._window)
        self._ranked = sorted(usable, key=self._share)[:MAX_DIMENSIONS]
        self._chosen: list[Constraint] = []
        self._boxes: Boxes | None = None
        self._guesses: Any = None
        self.candidates = self._expected(len(self._ranked))  # in a window
        self.seconds = self._deciding(self.candidates) + self._guess_count * 1e-6  # a lower bound, until `reduce`

    def _is_usable(self, constraint: Constraint) -> bool:
        if isinstance(constraint, Remainder):
            return constraint.state.bits == self.root.bits and constraint.shift <= self.known
        return constraint.state.bits > self.known and self._share(constraint) < 0.8

    def _scale(self, constraint: Constraint) -> int:
        return 1 << (self.root.bits - constraint.state.bits)

    def _width(self, constraint: Constraint) -> int:
        if isinstance(constraint, Remainder):
            return self._size // constraint.modulus + 1
        return (((constraint.width - 1) >> self.known) + 1) * self._scale(constraint)

    def _share(self, constraint: Constraint) -> float:
        return self._width(constraint) / self._size

    def _multiplier(self, constraint: Constraint) -> int:
        factor = pow(constraint.modulus, -1, WORD) if isinstance(constraint, Remainder) else self._scale(constraint)
        return constraint.state.multiplier * factor % self._size

    def _expected(self, dimensions: int) -> float:
        return self._guess_count * self._size * math.prod(map(self._share, self._ranked[:dimensions]))

    def _deciding(self, candidates: float) -> float:
        each = self.root.work * SECONDS_AN_OPERATION + self._tiles * (self.setting.seconds_a_point + 1e-8)
        return SECONDS_A_LATTICE + candidates * each

    def reduce(self) -> None:
        """Choose the number of dimensions, and measure the cost. More give fewer candidates, and a longer search."""
        import numpy as np

        from reroll.algebra.lattice import Boxes

        further = np.arange(0, 1 << self.known, 1 << self.lows.bits, dtype=np.uint64)[:, None]
        lanes = (further + np.array(self.lows.residues, dtype=np.uint64)).ravel() + np.uint64(self.setting.base % WORD)
        self._guesses = self.root.of(lanes) & np.uint64((1 << self.known) - 1)
        counts = range(len(self._ranked) + 1)
        count, self.seconds = next((n for n in counts if self._expected(n) < FEW_CANDIDATES), counts[-1]), math.inf
        first = self.setting.first >> self.setting.window_bits << self.setting.window_bits
        while count >= 0 and self._deciding(self._expected(count)) < self.seconds:
            chosen = self._with_odd_first(self._ranked[:count])
            boxes = Boxes(
                self._size.bit_length() - 1, list(map(self._multiplier, chosen)), list(map(self._width, chosen))
            )
            work = boxes.work(self._starts(chosen, first, self._guesses[:256]))
            scale = max(len(self._guesses) / 256, 1)
            candidates = max(work.points * scale, self._expected(count))
            if (seconds := work.seconds * scale + self._deciding(candidates)) > self.seconds:
                break
            self._chosen, self._boxes, self.seconds, self.candidates = chosen, boxes, seconds, candidates * self._tiles
            count -= 1 + count // 10

    def _with_odd_first(self, constraints: list[Constraint]) -> list[Constraint]:
        """The first multiple must tell the high part. If none does, the high part itself is added, unconstrained."""
        everything = Interval(self._window.state, 0, 1 << self.root.bits)
        first = next((each for each in constraints if self._multiplier(each) % 2), everything)
        return [first, *(each for each in constraints if each is not first)]

    def _starts(self, chosen: list[Constraint], first: int, guesses: Any) -> Any:
        """A row for each guess, and that again for each part of the window's image."""
        import numpy as np

        has_window = any(each is self._window for each in chosen)
        blocks = []
        for start in (has_window and self.root.image(first, self._window.width)) or [0]:
            placed = [each._replace(start=start) if each is self._window else each for each in chosen]
            blocks.append(np.column_stack([self._start(each, guesses) for each in placed]))
        return np.concatenate(blocks)

    def _start(self, constraint: Constraint, guesses: Any) -> Any:
        import numpy as np

        state, known, word = constraint.state, self.known, np.uint64
        moved = guesses * word(state.multiplier) + word(state.offset)  # the state if the high part is 0
        if isinstance(constraint, Interval):
            carried, scale = (moved - word(constraint.start % WORD)) >> word(known), self._scale(constraint)
            return word(-(scale // 2) % WORD) - carried * word(scale)
        # The state's high part leaves a known remainder, and its quotient is then the small one of the numbers.
        _, shift, modulus, value = constraint
        below = ((moved & word((1 << known) - 1)) >> word(shift)) % word(modulus)
        remainders = (word(value + modulus) - below) * word(pow(2, shift - known, modulus)) % word(modulus)
        return (remainders - (moved >> word(known))) * word(pow(modulus, -1, WORD))

    def offsets(self, first: int) -> Iterator[Any]:
        """Arrays that hold all the window's lanes that meet the constraints, each as its distance from `first`."""
        import numpy as np

        assert self._boxes
        for at in range(0, len(self._guesses), 2**13):
            guesses = self._guesses[at : at + 2**13]
            for boxes, highs in self._boxes.solve(self._starts(self._chosen, first, guesses)):
                roots = (highs << np.uint64(self.known)) | guesses[boxes % len(guesses)] if self.known else highs
                for lanes in self.root.lanes(roots):
                    yield from self._tiled((lanes - np.uint64(first % WORD)) & np.uint64(self.root.mask))

    def _tiled(self, offsets: Any) -> Iterator[Any]:
        import numpy as np

        if self._tiles == 1 or not len(offsets):
            yield offsets[offsets < np.uint64(self._window.width)] if self._window.share < 1 else offsets
            return
        at_once = max(2**17 // len(offsets), 1)
        for tile in range(0, self._tiles, at_once):
            tiles = np.arange(tile, min(tile + at_once, self._tiles), dtype=np.uint64) << np.uint64(self.root.bits)
            yield (tiles[:, None] + offsets).ravel()


def best_lattice(setting: Setting, case: tuple[Constraint, ...], lows: LowParts, most_seconds: float) -> Lattice | None:
    """The cheapest lattice for the case, if one takes less than that for a window."""
    by_root = defaultdict(list)
    for constraint in case:
        by_root[constraint.state.root].append(constraint)
    options = []
    for node, constraints in by_root.items():
        root = Root(node, max(each.state.bits for each in constraints), setting.multiples)
        shift = max((each.shift for each in constraints if isinstance(each, Remainder)), default=0)
        options.append(Lattice(setting, root, constraints, LowParts(), 0))
        for known in {lows.bits, max(shift, lows.bits)} - {0}:
            if known < root.bits and len(lows.residues) << (known - lows.bits) <= MAX_RESIDUES:
                options.append(Lattice(setting, root, constraints, lows, known))
    best = None
    for lattice in sorted(options, key=lambda each: each.seconds)[:3]:
        if lattice.seconds < most_seconds:
            lattice.reduce()
        if lattice.seconds < most_seconds:
            best, most_seconds = lattice, lattice.seconds
    return best
