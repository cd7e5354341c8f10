"""Comparing kernels with CPython all through a search, for a few percent of its time.

The checker earns credit, in seconds, as the search runs, and spends it after each part. It first checks the picks: the
points that compiled code has noted for the branches that they take (see `coverage`). What is left goes on points from
all over the range. At each point it compares the sieve's verdict, and the evidence of each witness. A witness is a
second build of the filter that also puts out digests of its branches, draws and results, and so shows a fault even
where the verdict is right by chance.

There are three kinds of time, all in processor seconds:

- Credit is `CHECKING_SHARE` of the time that the search has run. A second of searching earns 30 ms of checking.
- Free time is a fixed allowance in `Trust`, so that even a very short search checks each branch once.
- The scout (see `scouting`) has its own credit and free time. It only finds picks, and compares nothing.

Every comparison goes through `Checker._compare`, which chooses the points, and `Checker._difference`, which judges one.
A kernel may always say UNDECIDED. Anything else must equal what CPython gives.

To add a kind of evidence, keep one order in `_PARTS`, in the witnesses' outputs (`program.general_root` and
`Program.evidence`), and in the list `plain` of `_difference`, which takes most of its items from `ir.witness.Observer`.
"""

import ctypes
import heapq
import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reroll import watchdog
from reroll.arithmetic import ceil_div
from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.general_kernel import GeneralKernel
from reroll.compiler.backend.kernel import BLOCK, MAX_GROUP_LANES, Kernel
from reroll.compiler.backend.sieve import HIT, MISS, UNDECIDED, Sieve, Sifted, zeroed_memory
from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.witness import Line, Observer
from reroll.compiler_hints import STAND_INS
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.progress import Watcher
from reroll.sweep import memory
from reroll.sweep.clock import processor_time
from reroll.sweep.compiling import scattered
from reroll.sweep.coverage import Coverage, MarkedKernel, Pick
from reroll.sweep.derived import may_rule_out_errors
from reroll.sweep.program import Tier, final_state
from reroll.sweep.scouting import Scout, analysis_of, scout_for
from reroll.sweep.spaces.base import Buffers, Controls, Space, StopFlag, size_of
from reroll.sweep.tuning import tiers_of

if TYPE_CHECKING:
    from reroll.sweep.sweep import Sweep

CHECKING_SHARE = 0.03  # the share of the search's time for comparing with CPython
SCOUTING_SHARE = 0.01  # and for the scout
MAX_CREDIT = 0.05  # seconds that can be saved up, so that no check holds the search up for longer
FIRST_SECONDS = 0.01  # the credit with which the first search of a compilation begins
FIRST_PICKS_SECONDS = 0.5  # free time, in all, for the first point that takes each edge
LATER_PICKS_SECONDS = 0.04  # free time, in all, for the edges' later points
FREE_SECONDS = 0.05  # free time for building witnesses
WITNESS_SHARE = 0.06  # the share of the search's time that building a witness may take besides
# About how long building a witness takes, as a share of the first compiling.
_WITNESS_COSTS = {Tier.VECTOR: 1, Tier.GENERAL: 1 / 3}
FEW_POINTS = 500  # a search of fewer points has no witness
_NEW_SIEVE_SECONDS = 0.002  # each sieve that is used, however briefly, is checked for this long
_POINTS = 16  # a spot check compares this many consecutive points
_SIFTING_SECONDS = 0.0005  # the kernel runs on for this long after them, to find a hit to check as well
_PARTS = ("the verdict", "the branches taken", "the draws and results", "the final state")  # a witness's outputs
_RAISED = -1  # stands for CPython's verdict where the filter raises, and equals no kernel's


class Disagreement(RerollError):
    """A kernel is wrong. Its arguments are the tier, and what differs where."""

    def __str__(self) -> str:
        return f"The compiled filter differs from Python in {self.args[1]}. Please report this fault of Reroll's."


def lower_tier(difference: Disagreement, watcher: Watcher) -> Tier:
    """Tell the user of a wrong kernel, forget the remembered ones, and return the tier in which to start again."""
    memory.forget()
    tier = Tier(difference.args[0] - 1)
    way = "in the general tier" if tier == Tier.GENERAL else "in plain Python"
    watcher.note(f"{difference} The search starts again {way}, so that its answer is right.")
    return tier


class Witness:
    """A build of the filter that also puts out its evidence. It stands in for a sieve, and keeps what it saw."""

    def __init__(self, tier: Tier, kernel: Kernel | GeneralKernel, ignored: set[Line]) -> None:
        self.tier, self.observer, self._kernel = tier, Observer(ignored), kernel
        self._scratch = zeroed_memory(kernel.scratch_bytes)
        self._offsets = (ctypes.c_uint16 * MAX_GROUP_LANES)(*range(_POINTS))
        self._out = (ctypes.c_uint64 * (len(_PARTS) * BLOCK))()
        self._rows: list[list[int]] = []

    def rows_at(self, space: Space, points: range) -> dict[int, list[int]]:
        """The verdict and the evidence at each of a few points."""
        self._rows = []
        space.sift(self, points.start, len(points), Controls(), True)
        return dict(zip(points, self._rows, strict=False))

    def sift(self, first: int, count: int, buffers: Buffers, stop: StopFlag, list_hits: bool) -> Sifted:
        """Run the witness as a `Sifter`, on at most `_POINTS` lanes, and add a row for each lane to `_rows`.

        The kernel writes output k of lane j at `k * BLOCK + j`. The result lists nothing, and only lets the space go
        on.
        """
        self._kernel.call(self._offsets, count, first % 2**64, self._out, buffers, self._scratch, stop)
        self._rows += [self._out[lane::BLOCK] for lane in range(count)]
        return Sifted(count, 0, [])


@dataclass
class Trust:
    """How far the kernels of one compilation have been checked. A repeated search goes on from here."""

    witnesses: dict[Tier, Witness | None] = field(default_factory=dict)  # None where none could be built
    coverages: dict[MarkedKernel, Coverage] = field(default_factory=dict)
    scout: Scout | None = None
    has_sought_scout: bool = False
    picks: list[Pick] = field(default_factory=list)  # a heap of the picks that have not been checked yet
    agreed: dict[int, int] = field(default_factory=dict)  # the rank of each pick that has been checked
    # What is left of the free times:
    first_seconds: float = FIRST_SECONDS
    seconds_for_first_picks: float = FIRST_PICKS_SECONDS
    seconds_for_later_picks: float = LATER_PICKS_SECONDS


def _clocks() -> tuple[float, float]:
    """The wall's time and the process's. The search's time is whichever has grown less.

    With several threads that is the wall's. On a busy machine it is the process's, which gets less than the wall shows.
    """
    return time.perf_counter(), time.process_time()


class Checker:
    """Compares one sweep's kernels with CPython, and raises `Disagreement` where they differ.

    The search's threads sift through `sift`, which notes the sieves in use and their picks. The thread that reads the
    results calls `check` on each part before it uses that part. `build_witnesses` and `check_ahead` add more checks.
    """

    def __init__(self, sweep: "Sweep", trust: Trust) -> None:
        self._sweep = sweep
        self.trust = trust
        self._controls = Controls()
        self._credit = trust.first_seconds  # seconds that it may spend now
        trust.first_seconds = 0.0
        self._earning_since = _clocks()  # since when the search has been earning credit
        self._in_use: dict[Sieve, bool] = {}  # the sieves that have searched, and whether each has been checked
        self._has_scouted_ahead = False
        self._lock = threading.Lock()
        self._last_stage: Sieve | None = None  # kept by `_by_last_stage`, to save making it again
        self.checked = 0  # how many points have been compared; it also chooses where the next spot check goes

    @property
    def witnesses(self) -> list[Witness]:
        return [each for each in self.trust.witnesses.values() if each]

    def lacks_witnesses(self, seconds: float) -> set[Tier]:
        """The tiers in use that have no witness yet, and whose witness a search of `seconds` can afford."""
        sweep = self._sweep
        if sweep.tuner is None or not self._can_have_witnesses or size_of(sweep.span) < FEW_POINTS:
            return set()
        allowed = FREE_SECONDS + WITNESS_SHARE * seconds
        affordable = {tier for tier in sweep.tuner.tiers if _WITNESS_COSTS[tier] * sweep.compile_seconds < allowed}
        return affordable - self.trust.witnesses.keys()

    @property
    def _can_have_witnesses(self) -> bool:
        # A recording wraps the engines' methods, which hides their evidence.
        return not self._sweep.keep.outline and Engine.restore not in STAND_INS

    def build_witnesses(self, seconds: float) -> None:
        """Build the witnesses that a search of `seconds` can afford, and queue the checked picks again for them."""
        trust = self.trust
        for tier in self.lacks_witnesses(seconds):
            trust.witnesses[tier] = self._witness(tier)
            for index, rank in trust.agreed.items():  # a witness sees more on them than their verdicts showed
                heapq.heappush(trust.picks, Pick(rank, index))
            trust.agreed.clear()
        self._forgo_credit()

    def _witness(self, tier: Tier) -> Witness | None:
        compilation = self._sweep.compilation
        with suppress(Unsupported):
            if tier == Tier.GENERAL:
                analysis = analysis_of(compilation, witnesses=True)
                return Witness(tier, GeneralKernel(analysis), analysis.decisions.ignored)
            program = compilation.witness()
            kernel = Kernel([program.verdict, *program.evidence], 64, Shape(1, 1), quickly=True)
            return Witness(tier, kernel, program.ignored)
        return None

    def sift(self, sieve: Sieve, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        """Sift as the space does, and note the sieve and its picks for the next `check`. Any thread may call this."""
        self._in_use.setdefault(sieve, False)
        if coverage := self._coverage_of(sieve):
            return coverage.sift(self._sweep.space, sieve, first, count, controls, list_hits)
        return self._sweep.space.sift(sieve, first, count, controls, list_hits)

    def _coverage_of(self, sieve: Sieve) -> Coverage | None:
        """The collector of the sieve's picks, which is put in `trust` on first use. None if the sieve has no marks."""
        last, coverages = sieve.kernels[-1], self.trust.coverages
        if not isinstance(last, MarkedKernel):
            return None
        return coverages.get(last) or coverages.setdefault(last, Coverage(last))

    def _sees_every_point(self) -> bool:
        """Whether the first stage is a marked kernel in each sieve that has searched, so that no scout is needed."""
        return bool(self._in_use) and all(sieve.kernels[0].is_general for sieve in list(self._in_use))

    @property
    def seconds_to_check_ahead(self) -> float:
        """About how long `check_ahead` will take. A scout's kernel takes about as long as the first compiling."""
        sweep = self._sweep
        if self._has_scouted_ahead or not sweep.keep.shared or not sweep.has_compilation:
            return 0
        return 0 if sweep.compilation.has_tried_general else sweep.compile_seconds

    def check_ahead(self) -> None:
        """Check the points on the filter's common branches. Call it before any result of the search is used."""
        assert self._sweep.tuner
        sieve = self._sweep.tuner.sieve
        self._coverage_of(sieve)  # a new coverage begins with the picks of its kernel's survey
        if sieve.kernels[0].is_general:
            self._check_picks(processor_time())
        elif not self._has_scouted_ahead:
            self.scout_ahead()

    def _forgo_credit(self) -> None:
        """Time that passes before the search has begun earns nothing."""
        if not self._in_use:
            self._earning_since = _clocks()

    def scout_ahead(self) -> None:
        """Let the scout use its free time at once, unless it has done so for these very kernels."""
        sweep, tuner = self._sweep, self._sweep.tuner
        assert tuner
        conditions = sweep.span.start, sweep.span.stop, [kernel.text for kernel in tuner.sieve.kernels]
        # Without a key, the filter may have changed in a way that its kernels do not show.
        if not (tuner.shelf.key and tuner.shelf.note("scouted", conditions)):
            self._scout(sweep.span, 0)
            self._check_picks(processor_time())
            if tuner.shelf.key:
                tuner.shelf.save_note("scouted", conditions, "agreed")
        self._has_scouted_ahead = True
        self._forgo_credit()

    def check(self, points: range) -> None:
        """Spend the credit that the search has earned since the last call, on the picks and then on these points."""
        with self._lock, self._sweep.off_the_clock():  # the threads of a cluster's worker share one sweep
            self._check(points)

    def _check(self, points: range) -> None:
        """Scout, check each new sieve once, check the picks, and spend what credit is left on spot checks."""
        searched_seconds = min(now - then for now, then in zip(_clocks(), self._earning_since, strict=True))
        if not self._sees_every_point():
            self._scout(points, SCOUTING_SHARE * searched_seconds)
        for sieve, is_checked in list(self._in_use.items()):
            if not is_checked:  # a better one may have replaced it already
                self._compare(sieve, points.start, points.stop, processor_time() + _NEW_SIEVE_SECONDS)
                self._in_use[sieve] = True
        credit = min(self._credit + CHECKING_SHARE * searched_seconds, MAX_CREDIT)
        deadline = self._check_picks(processor_time() + credit)
        spots = ceil_div(size_of(points), _POINTS)  # at most this many spot checks
        if spots == 1 or self._sweep.space.is_taped:  # going far along a tape is slow
            if spots and processor_time() < deadline:
                self.check_from(points.start, points.stop, deadline)
        else:
            while spots and processor_time() < deadline:
                self.check_from(points.start + scattered(self.checked, size_of(points) - 1), points.stop, deadline)
                spots -= 1
        self._credit = deadline - processor_time()  # an overrun makes it negative, and is so paid back
        self._earning_since = _clocks()

    def make_scout(self) -> None:
        """Compile the scout's kernel now, if the tuner's sieve will need one."""
        tuner = self._sweep.tuner
        if tuner and not tuner.sieve.kernels[0].is_general:
            with self._lock:
                self._seek_scout()

    def _seek_scout(self) -> None:
        trust = self.trust
        if not trust.has_sought_scout:
            trust.scout, trust.has_sought_scout = scout_for(self._sweep, trust.coverages), True

    def _scout(self, points: range, earned: float) -> None:
        trust = self.trust
        self._seek_scout()
        if trust.scout:
            trust.scout.explore(points, earned, not self._has_scouted_ahead)

    def _check_picks(self, deadline: float) -> float:
        """Check the waiting picks, each edge's first point before any edge's next, until the free time and `deadline`
        end.

        It returns the deadline, put off by the free time that was used, so that free time costs the caller no credit.
        """
        trust = self.trust
        for coverage in list(trust.coverages.values()):  # the search's threads may be adding one
            for pick in coverage.take():
                heapq.heappush(trust.picks, pick)
        reserve = trust.seconds_for_later_picks / 2  # kept for later calls, since the rarest edges are met last
        while trust.picks:
            rank, index = trust.picks[0]
            is_first = rank == 0
            is_free = trust.seconds_for_first_picks > 0 if is_first else trust.seconds_for_later_picks > reserve
            if not is_free and processor_time() > deadline:
                break
            if index not in trust.agreed:
                started = processor_time()
                self.check_from(index, index + 1, math.inf)
                trust.agreed[index] = rank
                free_seconds = processor_time() - started if is_free else 0
                deadline += free_seconds
                if is_first:
                    trust.seconds_for_first_picks -= free_seconds
                else:
                    trust.seconds_for_later_picks -= free_seconds
            heapq.heappop(trust.picks)
        if self._sweep.space.is_taped:  # going back along a tape is slow
            trust.picks.clear()
        return deadline

    def check_from(self, first: int, end: int, deadline: float) -> None:
        """Compare the tuner's sieve with CPython on a few points in a row, and also on the next hit after them."""
        assert self._sweep.tuner
        self._compare(self._sweep.tuner.sieve, first, end, deadline)

    def _compare(self, sieve: Sieve, first: int, end: int, deadline: float) -> None:
        """Make one spot check at the point `first`, going no further than `end`. It raises `Disagreement` for a fault.

        Consecutive points are nearly all misses, on which even a wrong kernel would agree. So the sieve runs on past
        them, and up to two rarer points are compared too: a hit that it reports, and a hit of its last stage that an
        earlier stage has ruled out. At least one point is compared, even if the deadline has passed.
        """
        sweep, tuner = self._sweep, self._sweep.tuner
        assert tuner
        count = min(end - first, max(_POINTS, min(BLOCK, int(tuner.rate * _SIFTING_SECONDS))))
        part = sweep.space.sift(sieve, first, count, self._controls, True)
        verdicts = part.verdicts(first)
        points = range(first, first + min(_POINTS, part.done))
        rows = {witness: witness.rows_at(sweep.space, points) for witness in self.witnesses}
        hits = [index for index, verdict in verdicts.items() if verdict == HIT and index not in points]
        # A hit that the stages lose, or that is only counted, would not be seen anywhere else.
        last_stage_verdicts = self._by_last_stage(sieve, first, part.done)
        lost = [index for index, verdict in last_stage_verdicts.items() if verdict == HIT and index not in verdicts]
        for index in (*lost[:1], *hits[:1], *points):  # the likeliest faults first, since the deadline may end this
            if part.groups is not None:  # a tally gives only totals, so one point's key takes a call of its own
                alone = sweep.space.sift(sieve, index, 1, self._controls, True)
                verdicts[index] = next(iter(alone.groups or ()), UNDECIDED)
            may_raise = last_stage_verdicts.get(index) == UNDECIDED
            if what := self._difference(index, [verdicts.get(index, MISS)], None, may_raise):
                raise self.disagreement(max(tiers_of(sieve)), what, index)
            for witness in rows:
                if index in rows[witness] and (what := self._difference(index, rows[witness][index], witness.observer)):
                    raise self.disagreement(witness.tier, what, index)
            self.checked += 1
            if processor_time() > deadline:
                return

    def _by_last_stage(self, sieve: Sieve, first: int, count: int) -> dict[int, int]:
        """The verdicts of the last stage alone, which finds any hit that earlier stages lose. Empty if not needed."""
        sweep, tuner = self._sweep, self._sweep.tuner
        assert tuner
        if len(sieve.kernels) == 1 or sweep.space.fits_its_traces or not may_rule_out_errors(sweep.keep):
            return {}
        if self._last_stage is None or self._last_stage.kernels[0] is not sieve.kernels[-1]:
            self._last_stage = Sieve(sieve.kernels[-1:])
        count = min(count, max(_POINTS, int(tuner.first_rate * _SIFTING_SECONDS)))
        return sweep.space.sift(self._last_stage, first, count, self._controls, True).verdicts(first)

    def disagreement(self, tier: Tier, what: str, index: int) -> Disagreement:
        """The error to raise for a wrong kernel. It also discards the kept plans.

        The tiers share their front end. So if the vector tier is wrong at a point, the general one is tried there, and
        the error names that tier if it is wrong too.
        """
        space, tuner = self._sweep.space, self._sweep.tuner
        if tuner:
            tuner.shelf.discard()
        if tier == Tier.VECTOR and self._can_have_witnesses and (witness := self._witness(Tier.GENERAL)):
            rows = witness.rows_at(space, range(index, index + 1))
            if rows and self._difference(index, rows[index], witness.observer):
                tier = Tier.GENERAL
        return Disagreement(tier, f"{what} at {space.describe(index)}")

    def _difference(
        self, index: int, compiled: list[int], observer: Observer | None, may_raise: bool = False
    ) -> str | None:
        """Name the first of `_PARTS` in which `compiled` differs from CPython at a point, or return None.

        Without an observer, `compiled` has only the verdict. With `may_raise`, an error of the filter's counts as a
        miss, since a stage may rule out a seed that would go on to raise.
        """
        space, keep = self._sweep.space, self._sweep.keep
        if compiled[0] == UNDECIDED or (point := space.point(index)) is None:
            return None
        watchdog.wake()
        try:
            if observer is None:
                plain = [keep.verdict(*point)]
            else:
                verdict, evidence = observer.observe(lambda: keep.verdict(*point))
                plain = [verdict, *evidence, 0 if space.is_taped else final_state(point[0])]
        except (RecursionError, watchdog.Endless):  # only compiled code can go that far
            return None
        except (Exception, SystemExit):  # the kernel should have left it undecided
            plain = [MISS if may_raise else _RAISED]
        return next((name for name, ours, theirs in zip(_PARTS, compiled, plain, strict=False) if ours != theirs), None)
