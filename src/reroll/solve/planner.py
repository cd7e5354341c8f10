"""Choosing by cost among lattices, lifting, both together, and a sweep.

Every hit meets one of the filter's `conditions`, so each condition needs a way to list its seeds: an `Enumeration` of
lattices, or the `LowParts` that lifting leaves to be swept. A `Solution` is the cheapest way for each. If some
condition has none, or they add up to too much, the filter is `Unsolvable`.

`_Planner.plan` works in three steps.

1. For each condition, `_ways` offers ways to list its seeds, and `_cheapest` prices them and takes one.
2. The conditions that chose lifting are lifted again as one, since a solution has only one sweep.
3. The windows are made smaller, if that costs little. `lattices` explains windows and cases.

A new kind of way must be offered in `_ways`, priced in `_cheapest`, kept in the `Solution` by `plan`, and started by
`running.run`. All seconds are estimates. A wrong one makes a search slower, and never loses a hit.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple, TypeGuard

from reroll.compiler.analysis.known_bits import conjuncts
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.analysis import Analysis
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.progress import about_duration
from reroll.solve.conditions import conditions_of
from reroll.solve.intervals import IMPOSSIBLE, NOTHING, Constraint, Implications, Implied, about, cases, roots_of
from reroll.solve.lattices import FEW_CANDIDATES, Lattice, Setting, best_lattice
from reroll.solve.lifting import LowParts, lift
from reroll.solve.roots import Multiples
from reroll.sweep.filters import Filter
from reroll.sweep.program import blocks_for_lanes
from reroll.sweep.spaces.base import Numbers, Space, size_of

TRACED_STEPS = 25_000  # about a tenth of a second; what the filter does later is left to the kernel
MAX_CASES = 500  # lattices for one condition, each of which takes milliseconds to reduce
MAX_ROOTS = 8  # at most this many roots are compared, to find the one that the condition says most about
QUICK = 0.1  # seconds; nothing better is sought for a lattice that takes less
# A window should end within a second, so that hits come soon, and its candidates should fit in memory.
WINDOW_SECONDS = 1.0
WINDOW_CANDIDATES = 2**22
MAX_WINDOW_OVERHEAD = 1.5  # smaller windows may multiply the total work by this much
MAX_WINDOW_BITS = 62  # so that offsets in a window fit a signed word
_SAMPLED_CASES = 3  # an estimate reduces about this many of the cases
NO_LOW_PARTS = LowParts(0, ())  # no seed is left to sweep
ONLY_RANGES = "Only a range of seeds can be solved."


class Costs(NamedTuple):
    """What a sweep would cost, and the limits within which a solution is sought."""

    seconds_a_point: float  # for the whole filter, on one thread
    speed: float = 1  # how many times faster than that the hardware sweeps
    most_seconds: float = math.inf  # a solution must take less
    steps: int = TRACED_STEPS  # the budget for vectorising the filter
    # A draw that is rejected with less than this chance is taken never to be. That may lose hits, so a search leaves it
    # at 0. A caller that sets it finds the total risk in `Solution.left_out`.
    negligible: float = 0


@dataclass
class Enumeration:
    """The lattices for one condition. They are made when they are needed, since there may be hundreds."""

    setting: Setting
    cases: list[tuple[Constraint, ...]]
    lows: LowParts  # what lifting found for the same condition, from which a lattice may take its guesses
    seconds: float = 0.0  # for one window
    candidates: float = 0.0  # in one window
    _made: dict[int, Lattice | None] = field(default_factory=dict)

    def measure(self, most_seconds: float) -> "Enumeration":
        """Set `seconds` and `candidates` from the case that looks the loosest and a few others, and return self.

        Call it once. It sorts `cases`, the loosest first. `seconds` is infinite if some case that it tries has no
        lattice that takes less than `most_seconds`.
        """
        self.cases.sort(key=lambda case: -math.prod(each.share for each in case))
        sampled = range(0, len(self.cases), max(math.ceil(len(self.cases) / _SAMPLED_CASES), 1))
        for number in sampled:
            lattice = self._made[number] = best_lattice(self.setting, self.cases[number], self.lows, most_seconds)
            if lattice is None:
                self.seconds = math.inf
                break
            self.seconds += lattice.seconds * len(self.cases) / len(sampled)
            self.candidates += lattice.candidates * len(self.cases) / len(sampled)
        return self

    def lattice(self, number: int) -> Lattice:
        """The reduced lattice for `cases[number]`. `measure` must have given a finite time."""
        lattice = self._made.get(number) or best_lattice(self.setting, self.cases[number], self.lows, math.inf)
        assert lattice  # only a case without constraints has none, and that is the loosest
        self._made[number] = lattice
        return lattice


@dataclass
class Solution:
    """Every hit has one of the low parts, or is a point of one of the lattices."""

    lows: LowParts
    enumerations: list[Enumeration]
    window_bits: int
    seconds: float  # as estimated
    lifted_seconds: float  # the part of `seconds` that goes to sweeping the low parts
    candidates: float  # that the lattices give in all
    method: str
    left_out: float = 0  # the chance of all the rejections that were negligible by themselves

    def describe(self) -> list[str]:
        lines = []
        if self.lows.residues:
            count, bits = len(self.lows.residues), self.lows.bits
            lines.append(
                f"{count:,} of the 2^{bits} low parts of a seed pass the filter's tests. Only those are swept."
            )
        if count := sum(len(each.cases) for each in self.enumerations):
            whose = "Rejected draws and other exceptions are" if self.lows.residues else "The filter's tests are"
            lines.append(f"{whose} {count:,} lattice problem(s), which leave about {self.candidates:,.0f} candidates.")
        return [*lines, f"That takes {about_duration(self.seconds)}."]


class Unsolvable(Exception):
    """Its message says why a sweep is the best there is."""


def is_range(space: Space) -> TypeGuard[Numbers]:
    """Whether the space is a plain range of seeds, and no subclass that numbers its points in another way."""
    return type(space) is Numbers and isinstance(space.numbers, range)


def solution_for(space: Space, keep: Filter, span: range, costs: Costs, blocks: Analysis | None = None) -> Solution:
    """Plan how to solve for the points in `span`, or raise `Unsolvable`.

    `blocks` are those of the filter for lanes, if it has been analysed already.
    """
    if not is_range(space):
        raise Unsolvable(ONLY_RANGES)
    try:
        return _Planner(space, blocks or blocks_for_lanes(space, keep), span, costs).plan()
    except (Unsupported, RecursionError):
        raise Unsolvable("The filter is beyond what can be analysed.") from None


class _Planner:
    def __init__(self, space: Numbers, blocks: Analysis, span: range, costs: Costs) -> None:
        self.space = space
        self.span = span
        self.costs = costs
        self.conditions = conditions_of(blocks, costs.steps)
        self.graph = self.conditions.graph
        self.all_conditions = [self.conditions.holds, *self.conditions.exceptions]
        multiples = Multiples(self.all_conditions)
        self.implications = Implications(self.graph, multiples)
        window_bits = min((size_of(span) - 1).bit_length(), MAX_WINDOW_BITS)  # at first, a window as large as the span
        self.setting = Setting(multiples, space.base, space.base + span.start, window_bits, costs.seconds_a_point)

    def plan(self) -> Solution:
        enumerations: list[Enumeration] = []
        lifted: dict[Node, LowParts] = {}
        method = ""  # that of the first condition that any seed can meet
        left_out = 0.0
        for condition in self.all_conditions:
            if (chance := self._chance_of_retry(condition)) < self.costs.negligible:
                left_out += chance
                continue
            way = self._cheapest(condition)
            if isinstance(way, Enumeration) and way.cases:
                enumerations.append(way)
                method = method or ("lattice and lifting" if way.lattice(0).guessed_bits else "lattice")
            elif isinstance(way, LowParts) and way.residues:
                lifted[condition] = way
                method = method or "lifting"
        lows = next(iter(lifted.values()), NO_LOW_PARTS)
        if len(lifted) > 1:  # one sweep does for them all
            any_lifted = reduce(lambda a, b: self.graph.op(Op.OR, a, b), lifted)
            lows = lift(self.graph, any_lifted, self.space)
        enumerations = self._in_smaller_windows(enumerations)
        window_bits = enumerations[0].setting.window_bits if enumerations else 0
        seconds = self._seconds_to_sweep(lows) + sum(map(self._seconds_to_enumerate, enumerations))
        if not seconds < self.costs.most_seconds or lows.share == 1:
            raise Unsolvable("Solving would leave so many candidates that a sweep is about as fast.")
        candidates = sum(each.candidates for each in enumerations) * self._count_windows(window_bits)
        method = method or "lifting"  # it is still empty if no seed can meet any condition
        return Solution(
            lows, enumerations, window_bits, seconds, self._seconds_to_sweep(lows), candidates, method, left_out
        )

    def _chance_of_retry(self, condition: Node) -> float:
        """The chance of the rarest rejected draw that the condition needs. It is 1 if none may be left out."""
        if not self.costs.negligible:
            return 1
        retries = (test for test in conjuncts(condition) if test.op == Op.RETRY)
        return min((self.implications.of(retry).share for retry in retries), default=1)

    def _count_windows(self, bits: int) -> int:
        """How many aligned windows of 2**bits lanes the span touches."""
        first, last = self.setting.first, self.setting.first + size_of(self.span) - 1
        return (last >> bits) - (first >> bits) + 1

    def _seconds_to_sweep(self, lows: LowParts) -> float:
        return size_of(self.span) * lows.share * self.costs.seconds_a_point / self.costs.speed

    def _seconds_to_enumerate(self, enumeration: Enumeration) -> float:
        return enumeration.seconds * self._count_windows(enumeration.setting.window_bits)

    def _cheapest(self, condition: Node) -> Enumeration | LowParts:
        """Return the cheapest way to list the condition's seeds, or raise `Unsolvable` if all take too long."""
        implied = self.implications.of(condition)
        if implied is IMPOSSIBLE:
            return NO_LOW_PARTS
        best: Enumeration | LowParts | None = None
        least = self.costs.most_seconds
        for way in self._ways(condition, implied):
            if isinstance(way, Enumeration):
                seconds = self._seconds_to_enumerate(way.measure(least))
            else:
                seconds = self._seconds_to_sweep(way)
            if seconds < least:
                best, least = way, seconds
            if best is not None and least < QUICK:
                break
        if best is None:
            raise Unsolvable(self._obstacle(condition, implied.share))
        return best

    def _ways(self, condition: Node, implied: Implied) -> Iterator[Enumeration | LowParts]:
        """The ways to find the seeds that meet the condition, the quickest to plan first."""
        splits = [[implied.constraints]]  # ways to cut the condition into cases; the first ignores its choices
        yield Enumeration(self.setting, splits[0], LowParts())
        if implied.choices:
            # A lattice uses only one root. So only the choices about the most constrained root are worth splitting.
            parts = (about(implied, root) for root in roots_of(implied)[:MAX_ROOTS])
            strongest = min(parts, key=lambda part: part.share, default=NOTHING)
            enough = FEW_CANDIDATES / size_of(self.span)  # a case that passes this share needs no further splitting
            splits.append(cases(implied if strongest is NOTHING else strongest, enough, MAX_CASES))
            yield Enumeration(self.setting, splits[-1], LowParts())
        if (lows := lift(self.graph, condition, self.space)).bits:
            yield lows
            yield from (Enumeration(self.setting, split, lows) for split in splits)

    def _obstacle(self, condition: Node, share: float) -> str:
        """Say why the condition cannot be solved."""
        if condition is not self.conditions.holds:
            return "Too many seeds reject a draw, may raise, or go on beyond the part of the filter that was analysed."
        if share < 1:
            return "The filter's intervals on draws leave so many candidates that a sweep is about as fast."
        return "The filter implies no interval on the draws of a congruential generator, and too little about low bits."

    def _in_smaller_windows(self, enumerations: list[Enumeration]) -> list[Enumeration]:
        """Return the enumerations with smaller windows, unless that would add much work.

        Smaller windows give hits sooner and share the work among threads. But where a window is no constraint on the
        lattice, each window must do all the work again.
        """
        seconds = sum(each.seconds for each in enumerations)
        candidates = sum(each.candidates for each in enumerations)
        # Each bit less halves a window. One that takes 20 times too long should lose 5 bits. If that adds too much
        # work, 2 bits are tried, and then 1.
        excess = max(seconds / WINDOW_SECONDS, candidates / WINDOW_CANDIDATES, 1)
        dropped_bits = math.ceil(math.log2(excess))
        seconds_in_all = sum(map(self._seconds_to_enumerate, enumerations))
        while dropped_bits:
            setting = self.setting._replace(window_bits=max(self.setting.window_bits - dropped_bits, 1))
            smaller = [Enumeration(setting, each.cases, each.lows).measure(math.inf) for each in enumerations]
            if sum(map(self._seconds_to_enumerate, smaller)) < MAX_WINDOW_OVERHEAD * seconds_in_all:
                return smaller
            dropped_bits //= 2
        return enumerations
