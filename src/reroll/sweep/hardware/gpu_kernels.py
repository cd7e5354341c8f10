"""A sweep's kernels for a GPU, in the highest tier that it takes."""

from collections.abc import Iterator
from contextlib import suppress

from reroll.compiler.backend.gpu_module import GpuModule
from reroll.compiler.backend.kernel import BLOCK
from reroll.compiler.backend.ptx import GpuKernel
from reroll.compiler.errors import TooLarge, Unsupported
from reroll.compiler.pipeline import BUDGET
from reroll.compiler.vectorise.strategy import COMPACT
from reroll.sweep import stage_costs
from reroll.sweep.compiling import Compilation
from reroll.sweep.program import Program, Tier
from reroll.sweep.scouting import analysis_of
from reroll.sweep.sweep import Sweep

_CHAINS = 3  # of early tests; only the most promising are tried, since each is slow to compile


class GpuKernels:
    """The kernels of one tier. `first` is the plainest.

    Making them raises Unsupported if a GPU cannot run that tier, with words that follow "The GPU cannot take".
    """

    def __init__(self, sweep: Sweep, tier: Tier) -> None:
        if (numbers := sweep.space.as_numbers()) is None:
            raise Unsupported("positions in this engine's stream", "")
        self.numbers, self._sweep = numbers, sweep
        self._compilation = compilation = sweep.compilation
        if numbers is not sweep.space:
            self._compilation = compilation = Compilation(numbers, sweep.keep, sweep.watcher, compilation.highest)
        self._whole: Program | None = None
        if tier == Tier.VECTOR:
            self._whole = compilation.vector or compilation.trace(BUDGET)
            self.first = GpuKernel([self._whole.verdict])
        else:
            self.first = GpuKernel([], general=GpuModule(analysis_of(compilation)))

    def others(self) -> Iterator[GpuKernel]:
        """The kernels that may be faster. Stages are early exits here, and pay if all of a warp takes them."""
        whole, general, tuner = self._whole, self.first.general, self._sweep.tuner
        assert tuner
        last = [whole.verdict] if whole else []
        if program := whole or self._compilation.prefix:
            last_cost = None if whole else stage_costs.COST_A_SECOND / tuner.kernel_rate
            chains = stage_costs.chains(program, self.numbers, BLOCK, last_cost)[:_CHAINS]
            for chain in dict.fromkeys([*chains, *(each[-1:] for each in chains)]):
                with suppress(Unsupported):
                    yield GpuKernel([*chain, *last], general=general)
        if whole:
            yield GpuKernel(last, branches=True)
            with suppress(Unsupported):
                yield GpuKernel([self._compilation.trace(BUDGET, COMPACT).verdict], branches=True)


def tiers_for(sweep: Sweep) -> list[Tier]:
    """The tiers to try, in turn. A GPU takes larger graphs than the processor's first try does."""
    compilation = sweep.compilation
    if sweep.keep.outline:
        return [Tier.VECTOR]
    if compilation.vector:
        return [Tier.VECTOR, Tier.GENERAL]
    if isinstance(compilation.refusals.get(Tier.VECTOR), TooLarge):
        return [Tier.GENERAL, Tier.VECTOR]
    return [Tier.GENERAL]


def first_kernel(sweep: Sweep) -> GpuKernel:
    """The plainest kernel of the first tier that a GPU takes. It raises Unsupported if there is none."""
    *better, last = tiers_for(sweep)
    for tier in better:
        with suppress(Unsupported):
            return GpuKernels(sweep, tier).first
    return GpuKernels(sweep, last).first
