"""Answering a tree's questions about a place with as few octaves as possible.

Making an octave is a shuffle of 256 numbers, and costs as much as fifty samples of it. A whole climate has 46. So a
question adds octaves one at a time, the heaviest first, until the rest cannot carry the sum across its threshold. The
bounds on the rest hold for any gradients, so an early answer is never wrong.

The game shifts each point by a further noise before it samples the climate. That noise is left out until it could
matter. Without it, Taylor's theorem bounds the error: the greatest shift times the sum's slopes, plus a term for its
curvature. Only if that leaves a question open is the shift worked out, and the sum begun again.
"""

from typing import NamedTuple

from reroll.compiler_hints import cached_constant
from reroll.games.minecraft.boxes import UNIT
from reroll.games.minecraft.climate import SHIFT_SCALE, shifted
from reroll.games.minecraft.noise import MAX_CURVATURE, MAX_VALUE, Octave, Sheet, make_octaves
from reroll.games.minecraft.questions import OPEN, Test
from reroll.games.minecraft.version import SHIFT, Version

# Every doubt is at least this: one unit because the game truncates a value, and half a unit for rounding.
MARGIN = 1.5 / UNIT


class Step(NamedTuple):
    """A layer, and how far from the truth the sum can be once it has been added."""

    weight: float
    frequency: float
    rest: float  # the most that the remaining layers can add, plus MARGIN
    bend: float  # the curvature term of the error from leaving out the shift, for all the layers so far
    is_last: bool  # it is the last layer of its noise
    is_last_unshifted: bool  # the next layer is too fine to tell anything without the shift


class Bounds(NamedTuple):
    steps: tuple[Step, ...]  # indexed like `Version.layers`, without those of the shifting noise
    max_shift: float  # the most that a point can move along each axis, in cells


@cached_constant
def bounds_of(version: Version) -> Bounds:
    max_shift = SHIFT_SCALE * MAX_VALUE * sum(abs(layer.weight) for layer in version.layers[version.starts[SHIFT] :])
    steps = []
    for noise in range(SHIFT):
        layers = version.layers[version.starts[noise] : version.starts[noise + 1]]
        sizes = [MAX_VALUE * abs(layer.weight) for layer in layers]
        bends = [MAX_CURVATURE / 2 * (max_shift * layer.frequency) ** 2 * abs(layer.weight) for layer in layers]
        for count, layer in enumerate(layers, 1):
            is_last = count == len(layers)
            rest = MARGIN + sum(sizes[count:])
            # Without the shift, the next layer takes its size off the doubt but adds its bend. Go on only while the
            # bend is at most half the size.
            is_spent = is_last or 2 * bends[count] > sizes[count]
            steps.append(Step(layer.weight, layer.frequency, rest, sum(bends[:count]), is_last, is_spent))
    return Bounds(tuple(steps), max_shift)


class PartialSum:
    """What is known of one parameter at one place: the true value is within `doubt` of `value`."""

    def __init__(self, first_layer: int, is_shifted: bool) -> None:
        self.layer = first_layer  # the next layer to add
        self.is_shifted = is_shifted  # it is sampled at the shifted point
        self.is_spent = False  # no further layer is worth adding at this point
        self.value = self.slope_x = self.slope_z = 0.0
        self.doubt = float("inf")


class Probe:
    """One world's octaves, each of which is made when it is first needed."""

    def __init__(self, seed: int, version: Version) -> None:
        self.seed, self.version = seed, version
        self._sheets: list[Sheet | None] = [None] * len(version.layers)

    def _sheet(self, layer: int) -> Sheet:
        sheet = self._sheets[layer]
        if sheet is None:
            first, second = make_octaves(self.seed, self.version.layers[layer])
            # Layers 2k and 2k + 1 are made together, so both are stored.
            pair = self._sheets[layer & ~1], self._sheets[layer | 1] = Sheet(first), Sheet(second)
            sheet = pair[layer & 1]
        return sheet

    def octave(self, layer: int) -> Octave:
        return self._sheet(layer).octave

    def answer(self, test: Test, x: int, z: int) -> int:
        """Walk the test's tree for the cell (x, z). Return YES or NO, or OPEN if only the whole climate can tell.

        Each parameter's sum goes on from question to question. It is begun again once, if the shift turns out to
        matter.
        """
        bounds, starts = bounds_of(self.version), self.version.starts
        at_x, at_z, is_shifted = float(x), float(z), False
        sums: list[PartialSum | None] = [None] * SHIFT
        index = test.first
        while index >= 0:  # the leaves are negative
            parameter, threshold, below, above = test.questions[index]
            known = sums[parameter]
            if known is None:
                known = sums[parameter] = PartialSum(starts[parameter], is_shifted)
            # While the threshold is within the doubt, add a layer. A sum with no layer left to add is begun again at
            # the shifted point, or leaves the question open if it was there already. Once the shift is known, every sum
            # that needs another layer is begun again too.
            while abs(known.value - threshold) <= known.doubt:
                if known.is_spent and known.is_shifted:
                    return OPEN
                if known.is_spent and not is_shifted:
                    at_x, at_z = shifted(self.version, self.octave, at_x, at_z)
                    is_shifted = True
                if is_shifted and not known.is_shifted:
                    known = sums[parameter] = PartialSum(starts[parameter], True)
                step = bounds.steps[known.layer]
                value, slope_x, slope_z = self._sheet(known.layer).at(at_x * step.frequency, at_z * step.frequency)
                known.layer += 1
                known.value += step.weight * value
                if is_shifted:
                    known.doubt, known.is_spent = step.rest, step.is_last
                else:
                    known.slope_x += step.weight * step.frequency * slope_x
                    known.slope_z += step.weight * step.frequency * slope_z
                    known.doubt = step.rest + step.bend + bounds.max_shift * (abs(known.slope_x) + abs(known.slope_z))
                    known.is_spent = step.is_last_unshifted
            index = above if known.value > threshold else below
        return index
