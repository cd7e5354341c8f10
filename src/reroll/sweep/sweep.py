"""A sweep: kernels propose, and plain Python confirms.

A `Sweep` compiles a filter, or finds its kernels on the shelf. Some `hardware` then runs the tuner's sieve on parts of
the range, and gives the results in order to `confirm`. That runs each listed hit and each undecided point in CPython,
has the checker compare other points, and yields `Batch`es.

A part is a kernel's result for some consecutive points (a `Sifted`). Its misses are never looked at again, except by
the checker. The other points are of three kinds:

- A listed hit is run in CPython. If it is no hit there, the kernel is wrong, and `Disagreement` is raised.
- A counted hit is only a number, with no index. Kernels count once the caller's `is_listing()` is false.
- An undecided point is run in CPython, which has the last word.

Say that a part covers points 0 to 999, and has the hits 7 and 20. It becomes `Batch(8, [7])`, `Batch(21, [20])` and
`Batch(1000, [])`. A caller may stop after any batch, and go on later from its `done`.

A filter that changes shared state gives wrong answers from then on, so no hit is yielded until `check_shared_state` has
passed after it. That digest is slow, so it is made once for each time slice, and not for each point.
"""

import copy
import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reroll import watchdog
from reroll.compiler.backend.sieve import HIT, Groups, Sifted
from reroll.compiler.errors import Unpredictable
from reroll.errors import RerollError, UnknownSeed
from reroll.files import describe_failure
from reroll.progress import PATIENCE, Watcher, duration
from reroll.sweep import memory
from reroll.sweep.checking import Checker, Trust
from reroll.sweep.clock import SHORTEST_TIME, processor_time
from reroll.sweep.compiling import Compilation
from reroll.sweep.filters import Filter
from reroll.sweep.fingerprint import fingerprint
from reroll.sweep.hardware.in_order import InOrder
from reroll.sweep.program import Tier
from reroll.sweep.shared_state import KeepsState
from reroll.sweep.shelf import KeptPlan, Shelf
from reroll.sweep.spaces.base import Space, size_of
from reroll.sweep.timing import measured
from reroll.sweep.tuning import Tuner
from reroll.sweep.unseeded import Unseeded

PROBED = 200  # points that `behaviour` digests; checkpoints depend on this number
FEW_UNDECIDED = 0.01  # a larger share of undecided points may be worth a note to the user
WORTH_A_NOTE = 1.0  # it is, if plain Python will spend this many seconds on them
_POINTS_FOR_ERRORS = 64  # plain Python is tried on this many points to see if the filter raises
_POINTS_FOR_RATE = 300  # and on this many to time it
_TRYING_SECONDS = 0.05  # neither trial goes on for longer
_SLICE_IN_DIGESTS = 20  # a time slice lasts this many times as long as a digest of shared state, so digests take 5%


@dataclass(frozen=True)
class Batch:
    done: int  # every point before this one is decided, and no later one is counted
    hits: list[int]  # confirmed in plain Python
    counted: int = 0  # further hits, when they are not being listed
    undecided: int = 0  # points since the last batch that plain Python had to decide


Batches = Generator[Batch, None, None]  # they come several times a second, even if nothing is found; close it to stop


@dataclass
class _Found:
    """What confirming a part has found and not yet put in a batch."""

    reached: int  # the point after the last one that was looked at
    counted: int
    undecided: int
    hits: list[int] = field(default_factory=list)


@contextmanager
def _stopping_at_errors() -> Iterator[None]:
    """End a sample quietly at the filter's first error, which the search will meet again in its turn.

    An error that depends on chance may not come again, so that kind is raised now.
    """
    try:
        yield
    except Unseeded:
        raise
    except RerollError:
        pass


class Sweep:
    """A filter on a space. Making one compiles the filter, and `hardware` then runs it.

    `tuner` holds the kernels. It is None if plain Python must decide every point.
    """

    def __init__(
        self,
        space: Space,
        keep: Filter,
        watcher: Watcher,
        span: range | None = None,  # the points to search; the default is all
        seconds: float = math.inf,  # about the most that the caller will wait for all of them
        tier: Tier = Tier.VECTOR,  # the highest that may be used
    ) -> None:
        self.space = space
        self.keep = keep
        self.watcher = watcher
        self.seconds = seconds
        self.highest = tier
        self.checker = Checker(self, Trust())
        self._compilation: Compilation | None = Compilation(space, keep, watcher, tier)
        self.tuner: Tuner | None = None
        self.is_repeated = False  # its first kernels came from the shelf
        self.compile_seconds = 0.0  # how long its first kernels took to make
        self.paused = 0.0  # seconds in which no thread searched, while it was tuning or checking its kernels
        self.sifting: InOrder | None = None  # the pass that this machine's threads are making, if any
        self._endless: dict[int, watchdog.Endless] = {}  # by their points, so that none is waited for twice
        self._span = span
        # When shared state must next be looked at. It is infinite until plain Python has decided a point.
        self._state_check_due = math.inf
        if tier > Tier.PYTHON:
            self._compile()

    @property
    def span(self) -> range:
        return self._span or range(self.space.size)

    @property
    def tier(self) -> Tier:
        """The highest tier in use now, which tuning may change."""
        return max(self.tuner.tiers) if self.tuner else min(self.highest, Tier.PYTHON)

    def leave_out(self, done: int) -> None:
        """Drop the points before `done` from the range still to search."""
        self._span = range(done, self.span.stop)

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        """For work that is not searching. Whatever part of it no thread spends searching is added to `paused`."""
        started = time.perf_counter()
        yield
        if sifting := self.sifting:
            self.paused += max(time.perf_counter() - max(started, sifting.idle_since), 0)

    @property
    def has_compilation(self) -> bool:
        """Whether `compilation` is there without compiling anything."""
        return self._compilation is not None

    @property
    def compilation(self) -> Compilation:
        """If the kernels came from the shelf, the filter is compiled only now that something needs more than those."""
        if self._compilation is None:  # threads may be using the space, so this one gets a new one to prepare
            self._compilation = Compilation(copy.copy(self.space), self.keep, self.watcher, self.highest)
            self._compilation.run()
        return self._compilation

    def _compile(self) -> None:
        """Take the first kernels from the shelf, or compile them. If there are any, the sweep gets a tuner."""
        started = time.perf_counter()
        shelf = Shelf(self.space, self.keep, self.highest)
        # If this process has made the same sweep before, its shelf and its record of checks take the new ones' place.
        shelf, trust = memory.recall(shelf) or (shelf, Trust())
        self.checker = Checker(self, trust)
        if first := shelf.load("first"):
            self._compilation, self.is_repeated = None, True
            self.space.prepare()
        elif first := self._compile_afresh():
            if self.compilation.unordered_at or self.compilation.undecided_share > FEW_UNDECIDED:
                shelf.key = None  # keep no such plan: it depends on this run's hashes, or the next run needs its note
            shelf.save("first", first)
        if first:
            memory.remember(shelf, trust)
            self.compile_seconds, self.tuner = first.seconds, Tuner(self, shelf, first, started)
        if self._compilation:
            self._note_slow_parts()
            self._note_unordered()

    def _compile_afresh(self) -> KeptPlan | None:
        """The first plan, or None if no compiled tier takes the filter."""
        compilation, started = self.compilation, processor_time()
        try:
            compilation.run()
        except Unpredictable as error:
            raise Unseeded.of(error) from None
        seconds = processor_time() - started
        if self.keep.shared:
            self.keep.shared.accept_cached()
        if compilation.tier <= Tier.PYTHON:
            return None
        lanes = compilation.first_kernel if compilation.vector else None
        kernels = tuple(kernel for kernel in (lanes, compilation.general) if kernel)
        return KeptPlan(kernels, measured(self.space, self.keep.sieve(kernels), lambda: self.python_rate), seconds)

    def _note_unordered(self) -> None:
        """Warn the user if the filter goes through a set of strings or the like, whose order no seed decides."""
        if place := self.compilation.unordered_at:
            self.watcher.note(
                f"{place}: this goes through a set whose order changes from run to run. "
                "If the order matters, so will the hits. Use a list."
            )

    def _note_slow_parts(self) -> None:
        """Tell the user if plain Python must do all of the search or much of it, and which line is the cause."""
        compilation, size = self.compilation, size_of(self.span)
        if self.tuner is None:
            refusal = compilation.refusals.get(Tier.GENERAL) or compilation.refusals.get(Tier.VECTOR)
            if refusal and not self._raises_early():
                cause = f"Reroll cannot compile {refusal.what}. To make it fast, {refusal.hint}"
                self._note_at(refusal.place, f"{cause}. It runs in plain Python: {self._python_cost(size)}.")
            return
        share = compilation.undecided_share
        if share > FEW_UNDECIDED and share * size > WORTH_A_NOTE * self.python_rate:
            _, what, place, hint = compilation.undecided[0]
            cause = f"Reroll cannot compile {what}. To make it fast, {hint}" if hint else f"the kernel meets {what}"
            if not self._raises_early():
                cost = self._python_cost(share * size)
                self._note_at(place, f"{cause}. Plain Python must decide about {share:.0%} of the cases: {cost}.")

    def _note_at(self, place: str, message: str) -> None:
        self.watcher.note(f"{place}: {message}" if place else message[0].upper() + message[1:])

    def _raises_early(self) -> bool:
        """Whether the filter raises on its first points.

        The search will then end with that error, and needs no note on speed.
        """
        deadline = time.perf_counter() + _TRYING_SECONDS
        try:
            for index in self._first_points(_POINTS_FOR_ERRORS):
                self.decide(index)
                if time.perf_counter() > deadline:
                    break
        except Unseeded:
            raise
        except RerollError:
            return True
        return False

    def _python_cost(self, points: float) -> str:
        rate = self.python_rate
        return f"about {rate:,.0f} a second on each core, or {duration(points / rate)} on one for all {points:,.0f}"

    def decide(self, index: int) -> bool:
        """Whether the point is a hit, in plain Python. It raises as `value` does."""
        return bool(self.value(index, bool))

    def value(self, index: int, convert: Callable[[object], object] = lambda value: value) -> Any:
        """What the filter gives in plain Python. An error of the filter's becomes a RerollError that names the point.

        `convert` is applied to the result under the same care, since that too may run the user's code. Padding gives
        None. If one seed stands for a whole class and the filter asks for it, UnknownSeed is raised, even if caught
        there.
        """
        UnknownSeed.in_this_thread.latest = None
        watchdog.wake()
        try:
            if index in self._endless:
                raise self._endless[index]
            point = self.space.point(index)
            result = None if point is None else convert(self.keep.run(*point))
            if self.space.is_classes and UnknownSeed.in_this_thread.latest:
                raise UnknownSeed.in_this_thread.latest
            return result
        except UnknownSeed:
            raise
        except Unpredictable as error:
            raise Unseeded.of(error) from None
        except watchdog.EndlessCall as error:  # a game in that state would have frozen, so it gave none of the rolls
            if index not in self._endless:
                self.watcher.note(f"{describe_failure(error)}. So {self.space.describe(index)} is left out.")
            self._endless[index] = error
            return False
        except (Exception, SystemExit) as error:
            if isinstance(error, watchdog.Endless):
                self._endless[index] = error
            if self.keep.passes_errors:
                return True
            raise RerollError(f"{describe_failure(error).rstrip('.')} (at {self.space.describe(index)}).") from error

    def group(self, indexes: Iterable[int]) -> Groups:
        """For a tally: the points by their results' keys, in plain Python."""
        groups = Groups()
        for index in indexes:
            groups.add(self.value(index, self.keep.key or bool), 1, index)
        return groups

    def sample(self, indexes: Iterable[int], seconds: float) -> list[bool]:
        """Plain Python's answers for the first of these points. They end after `seconds`, or before an error.

        There are none for a filter that keeps state, which a sample would disturb.
        """
        answers: list[bool] = []
        deadline = time.perf_counter() + seconds
        with _stopping_at_errors():
            for index in indexes if self.tier > Tier.IN_ORDER else ():
                answers.append(self.decide(index))
                if time.perf_counter() > deadline:
                    break
        return answers

    def raises_on_any(self, indexes: list[int]) -> bool:
        return len(self.sample(indexes, math.inf)) < len(indexes)

    def behaviour(self) -> str:
        """A digest of what the filter does on the first points. It catches what its source does not show."""
        seen: list[object] = []
        watchdog.wake()
        for index in self._first_points(PROBED):
            try:
                if point := self.space.point(index):
                    result = self.keep.run(*point)
                    plain = result if isinstance(result, int | float | tuple) else bool(result)
                    seen.append((index, plain, point[0].packed))
            except Unpredictable as error:
                raise Unseeded.of(error) from None
            except (Exception, SystemExit):
                pass  # it will raise again in its turn
        return fingerprint(seen)

    def _first_points(self, count: int) -> range:
        return range(min(count, self.space.size))

    @cached_property
    def python_rate(self) -> float:
        """Points a second in plain Python, on one core."""
        started = processor_time()
        count = len(self.sample(self._first_points(_POINTS_FOR_RATE), _TRYING_SECONDS))
        return max(count, 1) / (processor_time() - started + SHORTEST_TIME)

    def confirm(self, first: int, parts: Iterable[Sifted], is_listing: Callable[[], bool]) -> Batches:
        """Yield the batches of consecutive parts that begin at the point `first`, and check the kernels on each.

        It raises `Disagreement` if a kernel is wrong, and `KeepsState` if the filter has changed shared state. After
        either, the caller must start again in a lower tier.
        """
        try:
            for part in parts:
                if self.tuner and part.done:
                    self.checker.check(range(first, first + part.done))
                yield from self.confirm_part(first, part, is_listing)
                first += part.done
        except (KeepsState, UnknownSeed, Unseeded):
            raise
        except RerollError:
            self.check_shared_state(always=True)  # which may be the cause
            raise
        self.check_shared_state()

    def confirm_part(self, first: int, part: Sifted, is_listing: Callable[[], bool]) -> Iterator[Batch]:
        """Confirm one part, in time slices. Each hit that is listed gets a batch of its own.

        Hits are held back to the end of each slice, until shared state is seen to be unchanged.
        """
        verdicts = iter(part.verdicts(first).items())
        found = _Found(reached=first, counted=part.counted, undecided=part.settled or 0)
        done = first  # as the latest batch had it
        is_finished = False
        while not is_finished:
            failure: BaseException | None = None
            try:
                is_finished = self._confirm_slice(verdicts, found, part.settled is not None, is_listing)
            except (RerollError, KeyboardInterrupt) as error:  # the hits before it still count
                failure = error
            if found.hits or time.perf_counter() > self._state_check_due:
                self.check_shared_state()
            for index in found.hits:
                done = index + 1
                yield Batch(done, [index], 0, found.undecided)
                found.undecided = 0
            found.hits.clear()
            if failure:
                raise failure
            if not is_finished:
                # Counted hits have no indexes, so nobody knows how many lie before `reached`. With any, `done` can pass
                # them only at the part's end.
                if not found.counted:
                    done = found.reached
                yield Batch(done, [])
        yield Batch(first + part.done, [], found.counted, found.undecided)

    def _confirm_slice(
        self, verdicts: Iterator[tuple[int, int]], found: _Found, is_settled: bool, is_listing: Callable[[], bool]
    ) -> bool:
        """Add the next verdicts to `found`, for one time slice. Returns whether they have run out.

        With `is_settled`, a worker process has confirmed the hits already.
        """
        digest_seconds = self.keep.shared.seconds if self.keep.shared else 0
        due = time.perf_counter() + max(PATIENCE, _SLICE_IN_DIGESTS * digest_seconds)
        for index, verdict in verdicts:
            must_list = is_listing()
            if verdict != HIT:
                found.undecided += 1
                self._state_check_due = min(self._state_check_due, due)
            # A hit that will only be counted is taken on trust, as those that the kernel counts itself are.
            is_trusted = verdict == HIT and (is_settled or not must_list)
            if is_trusted or self.decide(index):
                if must_list:
                    found.hits.append(index)
                else:
                    found.counted += 1
            elif verdict == HIT and self.space.point(index):  # a hit in the padding is no fault
                raise self.checker.disagreement(self.tier, "the verdict", index)
            found.reached = index + 1
            # A filter that keeps state must not run past a hit, since the search may end there.
            if time.perf_counter() > due or (found.hits and self.tier == Tier.IN_ORDER):
                return False
        return True

    def check_shared_state(self, always: bool = False) -> None:
        """Raise KeepsState if shared state has changed.

        It looks only if plain Python has decided a point, or with `always`.
        """
        if (always or self._state_check_due < math.inf) and self.keep.shared and self.tier > Tier.IN_ORDER:
            self._state_check_due = math.inf
            if self.keep.shared.has_changed():
                raise KeepsState("")
