"""Running a sweep on an NVIDIA GPU, one seed a thread.

The processor's kernels are compiled too. They are compared with the GPU's before each run, and they decide the points
that the GPU leaves undecided, before plain Python gets any.

`Gpu.run` takes four steps. `_load` finds a tier whose plainest kernel the GPU takes. `_fastest` times that against the
other kernels of `gpu_kernels`. `_compare` checks the winner against the processor. Then one thread launches it on chunk
after chunk, and `_settled` passes on the undecided points. A GPU's kernel takes lane numbers, so each call adds
`numbers.base` to the point's index.
"""

import time
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from reroll.compiler.backend.cuda import Device, DeviceSieve
from reroll.compiler.backend.sieve import HIT, MISS, UNDECIDED, Sifted
from reroll.compiler.errors import Unsupported
from reroll.errors import RerollError
from reroll.options import option
from reroll.progress import PATIENCE
from reroll.sweep.hardware.gpu_kernels import GpuKernels, tiers_for
from reroll.sweep.hardware.in_order import InOrder, Sift
from reroll.sweep.hardware.threads import Run, Threads, confirmed
from reroll.sweep.spaces.base import NUMBERS, Controls, Numbers, size_of
from reroll.sweep.sweep import Sweep

CHECKED = 2**16  # the processor does this many of the first seeds too, before each run
CHECKED_PICKS = 256  # it also does this many seeds that take rare branches
CHECKING_SECONDS, MIN_CHECKED = 0.2, 256  # a slow filter's sample is cut to this time, but not below this many seeds
TRIAL = 0.02  # seconds; long enough to hide the cost of a launch
FIRST_LAUNCH = 2**10  # seeds; Windows ends a launch that takes 2 s, so the first is small
WORTH_OTHER_KERNELS = 2.0  # seconds of sweep; each kernel for a GPU is slow to compile
SETTLING_SECONDS = 2e-5  # for the processor to decide a single point that the GPU has left


class _Loaded(NamedTuple):
    kernels: GpuKernels
    buffers: dict[int, int]  # the address on the GPU for each slot
    sieve: DeviceSieve  # of the first kernel


class Gpu(Threads):
    def __init__(self, threads: int | None) -> None:
        super().__init__(threads)
        self._device = Device()
        self._latest: tuple[Sweep, _Loaded | Unsupported] | None = None

    @property
    def speed(self) -> float:
        """About how many times faster than one thread it sweeps, for the choice between solving and sweeping."""
        return 200

    def speed_for(self, sweep: Sweep) -> float:
        return self.speed if sweep.tuner and isinstance(self._loaded(sweep), _Loaded) else self.count

    def close(self) -> None:
        self._device.close()

    def run(self, sweep: Sweep, is_listing: Callable[[], bool] = lambda: True) -> Run:
        if sweep.tuner is None:
            return super().run(sweep, is_listing)
        if isinstance(loaded := self._loaded(sweep), Unsupported):
            sweep.watcher.note(f"The GPU cannot take {loaded.what}, so the search runs on the processor.")
            return super().run(sweep, is_listing)
        numbers, (rate, sieve) = loaded.kernels.numbers, self._fastest(sweep, loaded)
        sweep.checker.build_witnesses(size_of(sweep.span) / rate)
        sweep.checker.check(sweep.span)  # which picks the points on rare branches
        if sieve is not loaded.sieve:
            _compare(sweep, sieve, numbers, _sample_of(sweep))
        for index in list(sweep.checker.trust.agreed)[:CHECKED_PICKS]:
            _compare(sweep, sieve, numbers, range(index, index + 1))

        def sift(first: int, count: int, controls: Controls) -> Sifted:
            return _settled(sweep, first, sieve.sift(numbers.base + first, count, is_listing()), controls)

        return Run(rate, confirmed(sweep, sweep.span, InOrder(sift, sweep.span, rate, 1).parts(), is_listing))

    def _loaded(self, sweep: Sweep) -> _Loaded | Unsupported:
        """The sweep's first kernel on the GPU, or why it stays off."""
        if self._latest is None or self._latest[0] is not sweep:
            self._latest = sweep, self._load(sweep)
        return self._latest[1]

    def _load(self, sweep: Sweep) -> _Loaded | Unsupported:
        """Try each tier, and take the first whose undecided points cost less than a sweep on the processor would."""
        assert sweep.tuner
        refusals = []
        for tier in tiers_for(sweep):
            self._device.release()
            try:
                kernels = GpuKernels(sweep, tier)
            except Unsupported as error:
                refusals.append(error)
                continue
            numbers = kernels.numbers
            buffers = {NUMBERS: self._device.upload(numbers.listed)} if numbers.listed else {}
            sieve = DeviceSieve(self._device, kernels.first, buffers)
            sample = _sample_of(sweep)
            left = _compare(sweep, sieve, numbers, sample)
            if len(left) * SETTLING_SECONDS <= len(sample) / (sweep.tuner.rate * self.count):
                return _Loaded(kernels, buffers, sieve)
            sieve.sift(numbers.base + left[0], 1, False)  # so that its status says why that point is undecided
            refusals.append(Unsupported(sieve.kernel.obstacle(sieve.status), ""))
        return refusals[0]

    def _fastest(self, sweep: Sweep, loaded: _Loaded) -> tuple[float, DeviceSieve]:
        """The best rate and its sieve. Kernels other than the first are compiled only for a long sweep."""
        numbers = loaded.kernels.numbers
        first_rate = _rate(loaded.sieve, numbers)
        trials = [(first_rate, loaded.sieve)]
        if size_of(sweep.span) > first_rate * WORTH_OTHER_KERNELS:
            for kernel in loaded.kernels.others():
                sieve = DeviceSieve(self._device, kernel, loaded.buffers)
                trials.append((_rate(sieve, numbers), sieve))
        return max(trials, key=lambda trial: trial[0])


def _rate(sieve: DeviceSieve, numbers: Numbers) -> float:
    """Points a second, from launches that grow until one is long enough to time."""
    count = min(FIRST_LAUNCH, numbers.size)
    sieve.sift(numbers.base, count, False)  # the first launch also loads the kernel
    while True:
        started = time.perf_counter()
        done = sieve.sift(numbers.base, count, False).done
        elapsed = time.perf_counter() - started
        if elapsed > TRIAL or done < count or count == numbers.size:
            return done / elapsed
        count = min(4 * count, numbers.size)


def _settled(sweep: Sweep, first: int, part: Sifted, controls: Controls) -> Sifted:
    """The part, with the processor's verdicts where the GPU has none. It ends early if that takes long."""
    assert sweep.tuner
    listed, deadline = [], time.perf_counter() + PATIENCE
    for position, record in enumerate(part.listed):
        distance, is_undecided = divmod(record, 2)  # as `Sifted.listed` packs them
        if not is_undecided:
            listed.append(record)
        elif time.perf_counter() > deadline:
            if part.counted:  # counted hits have no places, so the part cannot be cut, and plain Python gets the rest
                return part._replace(listed=listed + part.listed[position:])
            return Sifted(distance, 0, listed)
        else:
            alone = sweep.space.sift(sweep.tuner.sieve, first + distance, 1, controls, True)
            listed += alone.records_from(distance)
    return part._replace(listed=listed)


def _sample_of(sweep: Sweep) -> range:
    assert sweep.tuner
    return sweep.span[: max(min(CHECKED, int(sweep.tuner.rate * CHECKING_SECONDS)), MIN_CHECKED)]


def _compare(sweep: Sweep, sieve: DeviceSieve, numbers: Numbers, points: range) -> list[int]:
    """Raise if the GPU and the processor disagree. Return the points that only the GPU leaves undecided."""
    tuner = sweep.tuner
    assert tuner
    on_processor = _verdicts(
        lambda first, count, controls: sweep.space.sift(tuner.sieve, first, count, controls, True), points
    )
    on_gpu = _verdicts(lambda first, count, _: sieve.sift(numbers.base + first, count, True), points)
    for index in sorted(on_processor.keys() | on_gpu.keys()):
        # A miss on the GPU is never looked at again. So if the processor is undecided there, plain Python must agree.
        verdicts = on_processor.get(index, MISS), on_gpu.get(index, MISS)
        is_wrongly_ruled_out = verdicts == (UNDECIDED, MISS) and sweep.sample([index], 1) != [False]
        if is_wrongly_ruled_out or set(verdicts) == {HIT, MISS}:
            raise RerollError(
                f"The GPU and the processor disagree at {sweep.space.describe(index)}, so there is no result. "
                f"Search with {option('device')} cpu, and please report this."
            )
    return [index for index, verdict in on_gpu.items() if verdict == UNDECIDED and on_processor.get(index) != UNDECIDED]


def _verdicts(sift: Sift, points: range) -> dict[int, int]:
    """HIT or UNDECIDED for each of the points that is not a miss."""
    first, found = points.start, dict[int, int]()
    with closing(InOrder(sift, points, 1e9, 1).parts()) as parts:
        for part in parts:
            found |= part.verdicts(first)
            first += part.done
    return found
