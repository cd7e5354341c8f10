"""Compiling a filter in the highest tier that takes it. Budgets count work, so a slow machine gets the same tier.

`Compilation.run` goes through `PASSES`. The usual courses are:

- Lanes take the whole filter within `FIRST_BUDGET`, and decide nearly every seed. Only `vector` is made.
- Lanes leave more than `FEW_UNDECIDED` of a sample undecided. `general` is made too, to take those seeds. If lanes
  leave more than `MAX_UNDECIDED`, `vector` is dropped.
- Lanes refuse the filter. `general` is made alone, and what lanes could take is kept as `prefix`, for early tests.
- The general tier refuses it too. If lanes only ran out of budget, they try again with the full `BUDGET`. Otherwise
  plain Python runs the filter.

To add a pass, write a method and list it in `PASSES`. Any error that it raises refuses its tier, and the search goes
on.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import Kernel
from reroll.compiler.backend.machine_code import native_lanes
from reroll.compiler.backend.sieve import Sieve
from reroll.compiler.errors import TooLarge, Unpredictable, Unsupported
from reroll.compiler.frontend.analysis import Analysis, analyse
from reroll.compiler.frontend.core.values import SharedChange
from reroll.compiler.ir.blocks import OUTGROWN
from reroll.compiler.ir.node import reachable
from reroll.compiler.ir.widening import LIMITS, Limits
from reroll.compiler.pipeline import BUDGET
from reroll.compiler.vectorise.strategy import SWEEP, Strategy
from reroll.progress import Progress, Watcher
from reroll.sweep.coverage import MarkedKernel
from reroll.sweep.filters import Filter
from reroll.sweep.program import Program, Tier, blocks_for_lanes, general_root, vectorised
from reroll.sweep.shared_state import KeepsState
from reroll.sweep.spaces.base import Controls, Space, size_of
from reroll.sweep.stage_costs import should_be_dense

FIRST_BUDGET = 140_000  # steps of vectorising; a larger filter goes to the general tier first
MAX_UNEVEN_NODES = 600  # in loops that lanes leave one by one, as in a simulated battle
FEW_UNDECIDED = 0.001  # if a tier leaves a smaller share of the seeds undecided, no other tier is compiled
MAX_UNDECIDED = 0.5  # a tier that leaves a larger share is dropped
_SAMPLE_PIECES, _SAMPLE_PIECE = 8, 128  # that share is measured on this many pieces, each of this many points
_FEW_PIECES = 256  # a span with fewer pieces is sampled from its start, since scattered ones would often coincide
_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio; its multiples, modulo 2**64, spread evenly


class Undecided(NamedTuple):
    """A reason for leaving seeds to plain Python."""

    share: float  # of a sample's points
    what: str  # a noun phrase, for messages
    place: str  # the file and line, or "" if they are not known
    hint: str | None = None  # the cure, if the reason is code that could not be compiled


class _GeneralAttempt(NamedTuple):
    analysis: Analysis
    kernel: MarkedKernel
    share: float  # of a sample that the kernel leaves undecided
    undecided: list[Undecided]  # the reasons for that, the commonest first


def places(space: Space, span: range, piece: int) -> Iterator[int]:
    """Yield where each piece of a sample begins, if a piece is `piece` consecutive points.

    The pieces lie all over the span, since neighbouring seeds often give alike rolls. Take as many as are needed.
    """
    pieces = size_of(span) // piece
    if space.is_taped or pieces < _FEW_PIECES:
        return iter(span[::piece][:pieces])
    return (span.start + scattered(turn, pieces) * piece for turn in range(1, min(pieces, 10**6)))


def scattered(turn: int, count: int) -> int:
    """Return the `turn`th of a sequence of numbers that spreads evenly below `count` (Fibonacci hashing)."""
    return (turn * _GOLDEN % 2**64 * count) >> 64


class Compilation:
    """Compiles a filter when `run` is called, by the `PASSES` below. That also calls the space's `prepare`.

    `vector` and `general` hold each tier's result, if that tier was tried and succeeded. If both are there, the general
    kernel takes the points that lanes leave undecided. `refusals` says why a tier failed.
    """

    def __init__(self, space: Space, keep: Filter, watcher: Watcher, highest: Tier) -> None:
        self.space, self.keep, self.watcher, self.highest = space, keep, watcher, highest
        self.blocks: Analysis | None = None  # for lanes, from which each graph is derived
        self.vector: Program | None = None
        self.first_kernel: Kernel | None = None  # the whole of `vector`, in its plainest shape
        self.first_seconds = 0.0  # how long making that took, from which the tuner guesses the time for other kernels
        self.general: MarkedKernel | None = None
        self.analysis: Analysis | None = None  # the general tier's blocks
        self.refusals: dict[Tier, Unsupported] = {}
        self.undecided: list[Undecided] = []  # by the last tier before Python, the commonest first
        self.unordered_at = ""  # a line that goes through a set whose order changes from run to run
        self.has_tried_general = keep.outline is not None or highest < Tier.GENERAL
        self._is_prepared = False  # `space.prepare` has been called
        self._beginning: Program | None = None  # as much of the filter as lanes could take
        self._budget = BUDGET  # of the latest vectorising
        self._left_by_lanes = 1.0  # the share of the points that the vector tier does not decide

    @property
    def tier(self) -> Tier:
        if self.vector:
            return Tier.VECTOR
        return Tier.GENERAL if self.general else min(self.highest, Tier.PYTHON)

    @property
    def undecided_share(self) -> float:
        return sum(reason.share for reason in self.undecided)

    def tick(self) -> None:
        """Tell the watcher that compiling goes on. It may raise to stop the search."""
        self.watcher.progress(Progress("compiling", 0, 0, 0))

    def run(self) -> None:
        self.tick()
        for each in PASSES:
            if each.tier <= self.highest and each.is_due(self):
                self._attempt(each.tier, each.run)

    def try_general(self) -> bool:
        """Returns whether `general` is there now. The first call compiles it."""
        self._attempt(Tier.GENERAL, Compilation._compile_general)
        return self.general is not None

    def _attempt(self, tier: Tier, run: Callable[["Compilation"], None]) -> None:
        """Run a pass. If it fails, its tier is refused, unless the error must end the search."""
        try:
            run(self)
        except (Unpredictable, KeepsState):
            raise
        except Exception as error:
            self.refusals[tier] = _as_refusal(error)

    def trace(self, budget: int, strategy: Strategy = SWEEP) -> Program:
        """The whole filter in the vector tier. It raises Unsupported if lanes cannot take all of it."""
        program = self._vectorised(budget, strategy)
        if program.refusal:
            raise program.refusal
        return program

    def witness(self) -> Program:
        """As much of the filter as lanes can take, with its evidence."""
        blocks = blocks_for_lanes(self.space, self.keep, tick=self.tick, witnesses=True)
        budget = 2 * FIRST_BUDGET if self.vector else FIRST_BUDGET
        return vectorised(blocks, self.space, self.keep, budget, tick=self.tick)

    def _vectorised(self, budget: int, strategy: Strategy = SWEEP) -> Program:
        if self.blocks is None:
            self._analyse_for_lanes()
        assert self.blocks
        return vectorised(self.blocks, self.space, self.keep, budget, strategy, self.tick)

    # The passes, and when each is due

    def _analyse_for_lanes(self) -> None:
        blocks = blocks_for_lanes(self.space, self.keep, tick=self.tick)
        _check_refusals(blocks)
        self.blocks, self.unordered_at = blocks, blocks.unordered_at

    def _vectorise(self) -> None:
        assert self.blocks
        # An outline has no general tier, a rolls file is straight code that suits lanes, and oversized blocks would be
        # slow to compile as scalar code. So these get the full budget at once.
        lanes_are_best = self.keep.outline or self.keep.written or self.blocks.is_oversized
        self._compile_vector(BUDGET if lanes_are_best else FIRST_BUDGET)

    def _compile_vector(self, budget: int = BUDGET) -> None:
        """Set `vector`, or raise Unsupported. Even then `_beginning` is kept, to give stages to the general tier."""
        started = time.perf_counter()
        self._beginning, self._budget = self._vectorised(budget), budget
        if self._beginning.refusal:
            raise self._beginning.refusal
        if budget < BUDGET and is_uneven(self._beginning):
            raise TooLarge("long loops whose rounds differ from seed to seed")
        verdict = self._beginning.verdict
        kernel = Kernel([verdict], self.keep.bits, Shape(native_lanes(), 1), should_be_dense(verdict, self.space))
        self.space.prepare()
        self.vector, self.first_kernel = self._beginning, kernel
        self._is_prepared, self.first_seconds = True, time.perf_counter() - started
        share = 0 if self.keep.outline else self._sample(self.keep.sieve([kernel]))  # an outline decides no hit
        self._left_by_lanes = share
        self.undecided = [Undecided(share, "a case that lanes leave out", "")] if share > 0 else []

    def _has_only_long_vectorising_left(self) -> bool:
        """Whether the general tier has failed, and lanes might take the filter with a larger budget."""
        is_too_large = isinstance(self.refusals.get(Tier.VECTOR), TooLarge)
        return self.tier == Tier.PYTHON and is_too_large and self._budget < BUDGET

    def _drop_vector(self) -> None:
        self.vector = None

    def _compile_general(self) -> None:
        """Compile with wider and wider limits on numbers, until few seeds outgrow them, and keep the best attempt."""
        if self.has_tried_general:
            return
        self.has_tried_general = True
        attempts = []
        for limits in LIMITS:
            attempt = self._attempt_general(limits)
            attempts.append(attempt)
            if not any(each.what == OUTGROWN and each.share > FEW_UNDECIDED for each in attempt.undecided):
                break
        best = min(attempts, key=lambda attempt: attempt.share)
        self.analysis = best.analysis
        if best.share <= MAX_UNDECIDED:
            self.general, self.undecided = best.kernel, best.undecided
            self.unordered_at = self.unordered_at or best.analysis.unordered_at
        else:
            self.refusals[Tier.GENERAL] = _as_cause(best.undecided[0], self.space)

    def _attempt_general(self, limits: Limits) -> _GeneralAttempt:
        root, retries = general_root(self.space, self.keep), self.space.rejects_often
        analysis = analyse(root, limits, tick=self.tick, follows_retries=retries, run=self.keep.run_part)
        _check_refusals(analysis)
        if self.space.fits_its_traces or not self._is_prepared:
            self.space.prepare()
            self._is_prepared = True
        kernel = MarkedKernel(analysis, self.space, self.keep, places)
        sieve = self.keep.sieve([kernel])
        share = self._sample(sieve)
        return _GeneralAttempt(analysis, kernel, share, _shares(kernel.causes(sieve.scratch(0)), share))

    def _sample(self, sieve: Sieve) -> float:
        """The share of the points that the sieve leaves undecided."""
        piece, controls = min(_SAMPLE_PIECE, self.space.size), Controls()
        undecided = done = 0
        for first in islice(places(self.space, range(self.space.size), piece), _SAMPLE_PIECES):
            part = self.space.sift(sieve, first, piece, controls, list_hits=False)
            undecided += part.undecided
            done += part.done
            if undecided > MAX_UNDECIDED * done:  # stop early, since each such point may have run to its limit of steps
                break
        return undecided / done

    @property
    def prefix(self) -> Program | None:
        """The filter's cheap beginning in the vector tier, which passes all that it does not rule out."""
        if self._beginning is None or self.space.fits_its_traces or self.keep.key:  # a tally rules nothing out
            return None
        return None if self._beginning.passes.is_const else self._beginning


class Pass(NamedTuple):
    name: str
    tier: Tier  # the tier that the pass serves, which is refused if the pass fails
    run: Callable[[Compilation], None]
    is_due: Callable[[Compilation], bool] = lambda _: True


# The passes run in this order. The tuner later derives stages and other graphs from their results (see `proposing`).
PASSES = (
    Pass("analyse for lanes", Tier.VECTOR, Compilation._analyse_for_lanes),
    Pass("vectorise", Tier.VECTOR, Compilation._vectorise, lambda job: job.blocks is not None),
    Pass(
        "compile scalar code",
        Tier.GENERAL,
        Compilation._compile_general,
        lambda job: job._left_by_lanes > FEW_UNDECIDED,
    ),
    Pass("vectorise at length", Tier.VECTOR, Compilation._compile_vector, Compilation._has_only_long_vectorising_left),
    Pass("drop idle lanes", Tier.VECTOR, Compilation._drop_vector, lambda job: job._left_by_lanes > MAX_UNDECIDED),
)


def is_uneven(program: Program) -> bool:
    """Whether its lanes would mostly wait for each other, so that the general tier is faster."""
    nodes = reachable([program.verdict])
    return sum(node.loop is not None and not node.loop.lockstep for node in nodes) > MAX_UNEVEN_NODES


def _check_refusals(analysis: Analysis) -> None:
    """Raise if any line is unseeded or changes shared state. Leaving only its seeds to Python would give wrong hits."""
    for refusal in analysis.refusals():
        if isinstance(refusal, Unpredictable):
            raise refusal
        if isinstance(refusal, SharedChange):
            raise KeepsState(refusal.place)


def _as_refusal(error: Exception) -> Unsupported:
    """Any failure of a pass, as a reason that can be shown to the user."""
    if isinstance(error, Unsupported):
        return error
    if isinstance(error, RecursionError):
        return Unsupported("calls nested this deeply", "make them flatter")
    return Unsupported(f"this filter, through a fault of its own ({error!r:.80})", "please report that")


def _as_cause(reason: Undecided, space: Space) -> Unsupported:
    """The refusal of a tier that leaves most seeds undecided, mainly for this reason."""
    if space.is_taped and reason.what == AttributeError.__name__:  # a tape has the draws, and not the states
        reason = reason._replace(what="a read of the state in a search of positions", hint="use what draw() returns")
    hint = reason.hint or "avoid that case"
    refusal = Unsupported(reason.what if reason.hint else f"most seeds, on which it meets this: {reason.what}", hint)
    refusal.place = reason.place
    return refusal


def _shares(causes: Counter[tuple[str, str, str | None]], share: float) -> list[Undecided]:
    """Divide the undecided share among its causes, by their counts."""
    return [Undecided(share * number / causes.total(), *cause) for cause, number in causes.most_common()]
