"""Coverage where the general tier does not see every point: behind stages, in vector lanes, in a solution, on a GPU.

Only the general tier's kernels have the marks that pick points to check (see `coverage`). So a scout runs such a kernel
over some of the points as well, and throws its verdicts away.
"""

import copy
import threading
from typing import TYPE_CHECKING

from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.widening import LIMITS
from reroll.errors import RerollError
from reroll.sweep.clock import processor_time
from reroll.sweep.compiling import Compilation, places
from reroll.sweep.coverage import Coverage, MarkedKernel
from reroll.sweep.filters import Filter
from reroll.sweep.program import Tier, general_root
from reroll.sweep.shelf import KeptPlan, Rates
from reroll.sweep.spaces.base import Controls, Space, size_of

if TYPE_CHECKING:
    from reroll.compiler.frontend.analysis import Analysis
    from reroll.sweep.sweep import Sweep

# Whatever the search's length, the scout runs for this long, or on enough points to meet a one-in-a-million branch.
FREE_SECONDS, FREE_POINTS = 0.1, 2**24
# Its steps begin with this many points, and double until they take about this long, so that it overruns by little.
_FIRST_STEP, _STEP_SECONDS = 256, 0.005

_latest = threading.local()  # this thread's last `scout`, and the `subject` that it was made for


class Scout:
    """Runs a marked kernel, so that its `coverage` picks points to check. It has some free time, and earns the rest."""

    def __init__(self, space: Space, keep: Filter, kernel: MarkedKernel, coverage: Coverage) -> None:
        self.kernel, self.coverage, self._sieve = kernel, coverage, keep.sieve([kernel])
        self._space, self._controls, self._step = space, Controls(), _FIRST_STEP
        self._reached = 0  # the point after the last that it ran
        self._count = 0  # how many points it has run
        self._free_seconds, self._credit = FREE_SECONDS, 0.0

    def explore(self, points: range, earned: float, may_use_free_time: bool) -> None:
        """Run the first of these points, until the credit is spent. `earned` seconds are added to it first.

        With `may_use_free_time`, the scout may use its free time too.
        """
        rest = range(max(points.start, self._reached), points.stop)
        if self._space.is_taped and self._count and rest.start > self._reached:  # catching up would take too long
            return
        self._credit = min(self._credit + earned, FREE_SECONDS)
        while rest:
            is_free = may_use_free_time and self._free_seconds > 0 and self._count < FREE_POINTS
            if not is_free and self._credit <= 0:
                return
            started, count = processor_time(), min(self._step, size_of(rest))
            done = self.coverage.sift(self._space, self._sieve, rest.start, count, self._controls, False).done
            seconds = processor_time() - started
            if is_free:
                self._free_seconds -= seconds
            else:
                self._credit -= seconds
            if count == self._step and seconds < _STEP_SECONDS / 2:
                self._step *= 2
            self._count += done
            rest = rest[done:]
            self._reached = rest.start


def scout_for(sweep: "Sweep", coverages: dict[MarkedKernel, Coverage]) -> Scout | None:
    """A scout for the user's own Python, if the general tier takes it. Its coverage is put in `coverages`."""
    space, keep = sweep.space, sweep.keep
    if keep.shared is None or keep.outline:
        return None
    # The rounds of a ranking differ only in the score to beat, so one scout serves them all.
    if getattr(_latest, "subject", None) != (keep.shared, space):
        try:
            own_space, kernel = _kernel_for(sweep)
        except Unsupported:
            return None
        _latest.scout = Scout(own_space, keep, kernel, coverages.setdefault(kernel, Coverage(kernel)))
        _latest.subject = keep.shared, space
    scout: Scout = _latest.scout
    coverages[scout.kernel] = scout.coverage
    return scout


def _kernel_for(sweep: "Sweep") -> tuple[Space, MarkedKernel]:
    """The space that the scout runs on, and its kernel."""
    space, tuner = sweep.space, sweep.tuner
    assert tuner
    if isinstance(last := tuner.sieve.kernels[-1], MarkedKernel):
        return space, last
    if (kept := tuner.shelf.load("scout")) and isinstance(kernel := kept.kernels[0], MarkedKernel):
        return space, kernel
    if refusal := sweep.compilation.refusals.get(Tier.GENERAL):
        raise refusal
    if not space.fits_its_traces:
        compilation = sweep.compilation
        compilation.try_general()  # the tuner can then try this kernel too
        kernel = compilation.general or MarkedKernel(analysis_of(compilation), space, sweep.keep, places)
        tuner.shelf.save("scout", KeptPlan((kernel,), Rates(0, 0), 0))
        return space, kernel
    own = copy.copy(space)  # a copy is rebuilt from its arguments, so it gets a tape as long as this kernel reads
    analysis = _analysed(sweep.compilation, own, witnesses=False)
    own.prepare()
    if own.size != space.size:
        raise Unsupported("a tape whose points would get other numbers", "")
    return own, MarkedKernel(analysis, own, sweep.keep, places)


def analysis_of(compilation: Compilation, witnesses: bool = False) -> "Analysis":
    """The filter in the general tier, even if that is not the tier which runs it. It raises Unsupported."""
    if compilation.analysis and not witnesses:
        return compilation.analysis
    if compilation.space.fits_its_traces and not compilation.analysis:
        raise Unsupported("a tape that is only as long as another tier reads", "")
    return _analysed(compilation, compilation.space, witnesses)


def _analysed(compilation: Compilation, space: Space, witnesses: bool) -> "Analysis":
    from reroll.compiler.frontend.analysis import analyse

    keep, earlier = compilation.keep, compilation.analysis
    root, limits = general_root(space, keep), earlier.limits if earlier else LIMITS[0]
    try:
        return analyse(root, limits, witnesses, compilation.tick, space.rejects_often, keep.run_part)
    except (Unsupported, RerollError):  # the second is a watcher's way to stop the search
        raise
    except Exception as error:  # the tier that runs the filter has taken it, so the search can go on
        raise Unsupported(f"this filter ({error!r:.80})", "") from None
