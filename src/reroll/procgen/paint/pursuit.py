"""Finds a soft painting by matching pursuit: again and again, it adds the stroke that gains most for its bits.

The *residual* is the picture less the strokes so far. A stroke's *gain* is the fall in the weighted squared error,
its *price* is about its bits in the file, and its *worth* is its gain for a bit. Each round fills the budget, moves
each stroke to the best place nearby, and then drops some weak ones to make room for others.

`brush` defines strokes, planes and levels. The *weights* say how much each pixel's error matters. A stroke's *overlap*
is the weighted sum of its values times the residual's, which is large where it fits. Trying every stroke in full would
be too slow, so there are two steps: `_candidates` and `_neighbours` estimate many strokes at once, on a level's own
small pixels, and `_fitted` works out the true gain of the few that look best.

The numbers here only steer the search. They trade time against quality, and none affects how a file decodes.
"""

import math
import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.ndimage import maximum_filter, uniform_filter

from reroll.procgen.exact import Array
from reroll.procgen.paint import packing
from reroll.procgen.paint.brush import COLOURS, PATCH, STRENGTHS, UNIT, Painting, Stroke, doubled, patch, placed
from reroll.procgen.paint.timing import Clock

# A picture is painted smaller if it has more pixels than this for each byte of the budget, or than this in all.
PIXELS_A_BYTE = 150
MAX_PIXELS = 2**19
MIN_BUDGET_FOR_SIZE = 200  # A smaller budget is painted at the size that this one would be.
NEARBY = 2  # A stroke is moved by at most this many pixels of its level.
# More seeds fit better, but each must be tried at each pixel. This many such trials are allowed for each second.
TRIALS_A_SECOND, MIN_SEED_BITS, MAX_SEED_BITS = 2e6, 7, 10
OTHER_BITS = 3.2  # About the bits of a stroke besides its seed and the logarithm of its gap.
MIN_WORTH = 1e-3  # A stroke that is worth less changes nothing that can be seen.
# One search for candidates adds all those within this share of the best one's worth. A higher share picks better, and a
# lower one needs fewer searches, which a large budget must have.
BATCH_SHARE, LARGE_BATCH_SHARE, LARGE_BITS = 0.7, 0.5, 50_000
SMALL_BITS = 8000  # With fewer bits than this, there is time to try three places for each stroke, and not only one.
MAX_VAIN_ROUNDS = 300  # The search ends after this many rounds in a row without a better painting.
DROPPED_ONE_IN = 12  # After each round, one stroke in this many is dropped.
DROP_NOISE = 0.6  # The deviation of the noise on the logarithms of their worths, so that the choice varies.
_WINDOWS_AT_ONCE = 1024  # This bounds the memory for the overlaps of windows with all the seeds.
_HALF = PATCH // 2
_MARGIN_FOR_WINDOWS = 1.5  # No stroke gains all that its window holds, so a window must hold this many times enough.
# Estimated worths can be too low, so each cut-off on them is only this share of the true worth that is wanted.
_MARGIN_FOR_SEARCH = 0.6  # when looking for candidates
_MARGIN_FOR_FITTING = 0.8  # when choosing which of them to fit
_FITTED_FOR_BAR = 20  # This many of the most promising candidates are fitted, to learn the best true worth.
_CHEAP_STROKE_SAVING = 3  # A cheap stroke takes this many bits fewer than the usual price.
_MIN_STROKE_BITS = 8  # Less room than this fits no stroke.
_MAX_STROKE_BITS = 30  # Few strokes take more.


class _Level:
    """One level of the image pyramid. A matrix for each axis maps its pixels to the picture's."""

    def __init__(self, painting: Painting, level: int, patches: Array, weights: Array) -> None:
        self.shape, self.matrices = painting.shape(level), []
        for axis in (0, 1):
            matrix: Array = np.eye(self.shape[axis], dtype=np.float32)
            for finer in reversed(range(level)):
                matrix = doubled(matrix, painting.shape(finer)[axis]) / 4
            self.matrices.append(matrix / np.float32(2 ** (level / 2)))
        # Each matrix is (the picture's pixels, the level's pixels), so `down @ values @ across.T` enlarges a level.
        # For each axis and each pixel of the level, the first pixel of the picture that it touches, and the end.
        self._first_touched = [(matrix > 0).argmax(axis=0).tolist() for matrix in self.matrices]
        self._end_touched = [(len(matrix) - (matrix[::-1] > 0).argmax(axis=0)).tolist() for matrix in self.matrices]
        # The dictionary has a column for each seed's patch, scaled to a norm of 1 after about the blur of enlarging.
        blur = np.eye(PATCH) if not level else 0.7 * np.eye(PATCH) + 0.15 * (np.eye(PATCH, k=1) + np.eye(PATCH, k=-1))
        norms = np.linalg.norm(blur @ patches @ blur, axis=(1, 2))
        self.dictionary = np.ascontiguousarray((patches / norms[:, None, None]).reshape(len(patches), -1).T, np.float32)
        # This is about the mean weight under a stroke at each pixel of the level.
        self.weight = uniform_filter(self.shrunk(weights) / 2**level, 5, mode="constant")

    def shrunk(self, values: Array) -> Array:
        """Return the overlap of a picture with each pixel of this level."""
        return np.asarray(self.matrices[0].T @ values @ self.matrices[1])

    def reach(self, axis: int, part: slice) -> tuple[slice, Array]:
        """Return the picture's rows or columns that this part of the level's touches, and that part of the matrix."""
        touched = slice(self._first_touched[axis][part.start], self._end_touched[axis][part.stop - 1])
        return touched, self.matrices[axis][touched, part]


class Pursuit:
    """The strokes so far, and the residual that they leave.

    `residual` and `counts` must follow `strokes`, so each stroke that joins or leaves that list goes through `_apply`.
    """

    def __init__(self, picture: Image.Image, weights: Image.Image, budget: int, clock: Clock) -> None:
        most_pixels = min(PIXELS_A_BYTE * max(budget, MIN_BUDGET_FOR_SIZE), MAX_PIXELS)
        zoom = 0  # Each step halves both sides.
        while picture.width * picture.height // 4**zoom > most_pixels:
            zoom += 1
        basis = COLOURS[:1, :1] if picture.mode == "L" else COLOURS
        self.importance = (basis**2).sum(axis=1).tolist()  # How much an error in each plane counts.
        planes = np.atleast_3d(np.asarray(picture.reduce(1 << zoom), np.float32)) @ basis.T / self.importance
        self.weights = np.asarray(weights.reduce(1 << zoom), np.float32)
        # `planes` is (row, column, plane), and the residual is (plane, row, column).
        means = [round(np.average(plane, weights=self.weights)) for plane in planes.transpose(2, 0, 1)]
        # The ground is each plane's mean, which must fit a byte. All planes but the first have a sign.
        ground = (min(means[0], 255), *(min(mean, 127) for mean in means[1:]))
        self.residual = np.ascontiguousarray((planes - ground).transpose(2, 0, 1), np.float32)
        affordable_seeds = clock.seconds * TRIALS_A_SECOND / self.weights.size
        seed_bits = int(np.clip(math.log2(affordable_seeds), MIN_SEED_BITS, MAX_SEED_BITS))
        self.blank = Painting(*picture.size, zoom, seed_bits, ground, [])
        patches = np.array([patch(seed) for seed in range(1 << seed_bits)], np.float32)
        self.levels = [_Level(self.blank, level, patches, self.weights) for level in self.blank.levels]
        self.strokes: list[Stroke] = []
        self.counts: Counter[tuple[int, int]] = Counter()  # The strokes on each plane and level.
        self.bits = 8 * budget  # The most that the file may have.
        self.clock = clock
        self.source = random.Random(0)

    @property
    def painting(self) -> Painting:
        return self.blank._replace(strokes=list(self.strokes))

    @property
    def error(self) -> float:
        return float(self.importance @ (self.residual**2 * self.weights).sum(axis=(1, 2), dtype=float))

    def _price(self, plane: int, level: int) -> float:
        """Return about how many bits one more stroke takes: its seed, its strength and sign, and its gap.

        The gap is its distance from the stroke before it in the file, so strokes are cheaper on a crowded level.
        """
        mean_gap = math.prod(self.levels[level].shape) / (self.counts[plane, level] + 1)
        return self.blank.seed_bits + OTHER_BITS + max(math.log2(mean_gap), 1)

    def _drawn(self, stroke: Stroke) -> tuple[tuple[slice, slice], Array]:
        """Return the area of the picture that a stroke covers, and its values there at a strength of 1."""
        level = self.levels[stroke.level]
        rows, columns, part = placed(stroke, level.shape)
        (ys, down), (xs, across) = level.reach(0, rows), level.reach(1, columns)
        return (ys, xs), down @ (part.astype(np.float32) / UNIT) @ across.T

    def _apply(self, stroke: Stroke, times: int) -> None:
        """Paint a stroke (1) or lift it (-1), by changing the residual."""
        area, values = self._drawn(stroke)
        self.residual[stroke.plane][area] -= values * (times * stroke.sign * STRENGTHS[stroke.strength])
        self.counts[stroke.plane, stroke.level] += times

    def _fitted(self, stroke: Stroke) -> tuple[float, Stroke]:
        """Return what a stroke gains at its best strength and sign, and the stroke with those."""
        area, values = self._drawn(stroke)
        weighted = values * self.weights[area]
        overlap, energy = float(np.vdot(weighted, self.residual[stroke.plane][area])), float(np.vdot(weighted, values))
        # A strength s gains s * (2 * overlap - s * energy), which peaks at overlap / energy. Both neighbours are tried.
        above = min(bisect_left(STRENGTHS, abs(overlap) / (energy + 1e-9)), len(STRENGTHS) - 1)
        gain, strength = max(
            (STRENGTHS[i] * (2 * abs(overlap) - STRENGTHS[i] * energy), i) for i in (max(above - 1, 0), above)
        )
        return gain * self.importance[stroke.plane], stroke._replace(strength=strength, sign=1 if overlap > 0 else -1)

    def _candidates(self, least: float) -> list[tuple[float, Stroke]]:
        """Return the best stroke at each pixel that beats its neighbours and is worth about `least` or more.

        They come as (estimated worth, stroke), the best first. `_fitted` must still choose each strength and sign.

        A window is the PATCH by PATCH part of the level's residual that a stroke would cover. A patch of norm 1 gains
        about its squared overlap with the window, over the mean weight there. That overlap is at most the window's
        energy, or sum of squares, so a window with little energy need not be tried against any seed.
        """
        found = []
        for (plane, residual), (level_number, level) in product(enumerate(self.residual), enumerate(self.levels)):
            # After this padding, the window that begins at (y, x) is the patch of a stroke at (y, x).
            padded = np.pad(level.shrunk(residual * self.weights), (_HALF, _HALF - 1))
            windows = sliding_window_view(padded, (PATCH, PATCH))
            # These arrays have the level's shape. `to_worth` turns a squared overlap into a worth.
            to_worth = self.importance[plane] / self._price(plane, level_number) / level.weight
            energies = uniform_filter(padded**2, PATCH)[_HALF : 1 - _HALF, _HALF : 1 - _HALF] * PATCH**2
            worths = np.zeros(level.shape, np.float32)
            seeds = np.zeros(level.shape, int)
            ys, xs = np.nonzero(energies * to_worth > _MARGIN_FOR_WINDOWS * least)
            for first in range(0, len(ys), _WINDOWS_AT_ONCE):
                at = ys[first : first + _WINDOWS_AT_ONCE], xs[first : first + _WINDOWS_AT_ONCE]
                overlaps = windows[at].reshape(-1, PATCH**2) @ level.dictionary  # (window, seed)
                best_seeds = np.abs(overlaps, out=overlaps).argmax(axis=1)
                seeds[at] = best_seeds
                worths[at] = overlaps[np.arange(len(best_seeds)), best_seeds] ** 2 * to_worth[at]
            is_best_nearby = worths == maximum_filter(worths, 3)
            for y, x in np.argwhere((worths > least) & is_best_nearby).tolist():
                stroke = Stroke(plane, level_number, y, x, int(seeds[y, x]), strength=0, sign=1)
                found.append((float(worths[y, x]), stroke))
        return sorted(found, reverse=True)

    def fill(self, last_bar: float = 0.0) -> float:
        """Add strokes until the bits are about spent. Prices are estimates, so only `packed` makes the file fit.

        Strokes are added in batches, since finding candidates is slow. The bar is the worth that a stroke must reach to
        join its batch, and is a share of the best candidate's. So it falls from batch to batch.

        Return the bar of the last stroke added. Given to the next fill, it spares that the search for far weaker ones.
        """
        share = BATCH_SHARE if self.bits < LARGE_BITS else LARGE_BATCH_SHARE
        while True:
            room = self.bits - packing.bits_of(self.painting)
            usual_price = self._price(0, len(self.levels) // 2)
            if room <= usual_price - _CHEAP_STROKE_SAVING or (self.strokes and self.clock.is_over()):
                break
            count_before = len(self.strokes)
            candidates = self._candidates(last_bar * share * _MARGIN_FOR_SEARCH) or self._candidates(MIN_WORTH)
            true_worths = [self._worth(*self._fitted(each)) for _, each in candidates[:_FITTED_FOR_BAR]]
            bar = share * max(true_worths, default=0)
            for estimate, candidate in candidates:
                is_full = room < _MIN_STROKE_BITS or len(self.strokes) >= packing.MAX_STROKES - 1
                if is_full or estimate < _MARGIN_FOR_FITTING * bar:
                    break
                gain, stroke = self._fitted(candidate)  # The batch's earlier strokes may have taken its gain.
                if bar > MIN_WORTH and self._worth(gain, stroke) >= bar:
                    self._add(stroke)
                    room -= self._price(stroke.plane, stroke.level)
                    last_bar = bar
            if len(self.strokes) == count_before:
                break
        return last_bar

    def _worth(self, gain: float, stroke: Stroke) -> float:
        return gain / self._price(stroke.plane, stroke.level)

    def _add(self, stroke: Stroke) -> None:
        self._apply(stroke, 1)
        self.strokes.append(stroke)

    def _neighbours(self, stroke: Stroke, level_number: int) -> Iterator[Stroke]:
        """Yield the strokes that look best within `NEARBY` pixels of this one, on its own level or another.

        It is `_candidates` for a small area. For a stroke at row 3, the nearby ones are at rows 1 to 5, and together
        cover rows -7 to 12. `around` holds the residual on those rows, with zeros for the ones that are off the level.
        """
        level = self.levels[level_number]
        scale = 2.0 ** (stroke.level - level_number)

        def covered(middle: int, size: int) -> tuple[int, int]:
            """The first row or column that the nearby strokes cover, and the end. They may be off the level."""
            middle = min(int((middle + 0.5) * scale), size - 1)
            return max(middle - NEARBY, 0) - _HALF, min(middle + NEARBY, size - 1) + _HALF

        height, width = level.shape
        top, bottom = covered(stroke.y, height)
        left, right = covered(stroke.x, width)
        rows = slice(max(top, 0), min(bottom, height))
        columns = slice(max(left, 0), min(right, width))
        ys, down = level.reach(0, rows)
        xs, across = level.reach(1, columns)
        around = np.zeros((bottom - top, right - left), np.float32)
        on_level = slice(rows.start - top, rows.stop - top), slice(columns.start - left, columns.stop - left)
        around[on_level] = down.T @ (self.residual[stroke.plane][ys, xs] * self.weights[ys, xs]) @ across

        windows = sliding_window_view(around, (PATCH, PATCH))
        overlaps = np.abs(windows.reshape(-1, PATCH**2) @ level.dictionary)  # (window, seed)
        seeds = overlaps.argmax(axis=1)
        best_first = np.argsort(-overlaps[np.arange(len(seeds)), seeds])
        for window in best_first[: 3 if self.bits < SMALL_BITS else 1].tolist():
            y, x = divmod(window, windows.shape[1])
            y, x = top + _HALF + y, left + _HALF + x  # from the window's corner to the stroke's middle
            yield Stroke(stroke.plane, level_number, y, x, int(seeds[window]), strength=0, sign=1)

    def revise(self, worth_of_a_bit: float) -> list[float]:
        """Lift each stroke in turn, and put back the best that is near it. Return each one's worth.

        `worth_of_a_bit` is what a bit would gain if it were spent on a new stroke. It decides whether moving to a level
        with dearer strokes pays.
        """

        def profit(fit: tuple[float, Stroke]) -> float:
            gain, stroke = fit
            return gain - worth_of_a_bit * self._price(stroke.plane, stroke.level)

        worths = []
        for index, stroke in enumerate(self.strokes):
            self._apply(stroke, -1)
            options = [stroke]
            if not self.clock.is_over():
                other = min(max(stroke.level + self.source.choice((-1, 1)), 0), len(self.levels) - 1)
                options += [*self._neighbours(stroke, stroke.level), *self._neighbours(stroke, other)]
            gain, best = max(map(self._fitted, options), key=profit)
            self.strokes[index] = best
            worths.append(self._worth(gain, best))
            self._apply(best, 1)
        return worths

    def drop(self, indexes: list[int]) -> None:
        for index in sorted(indexes, reverse=True):
            self._apply(self.strokes.pop(index), -1)

    def packed(self, worths: list[float]) -> bytes:
        """Return the file, after dropping the weakest strokes until it fits.

        `worths` must be parallel to `strokes`, as `revise` returns it. It is changed in place, and so stays parallel.
        """
        while 8 * len(data := packing.pack(self.painting)) > self.bits:
            surplus_strokes = max((8 * len(data) - self.bits) // _MAX_STROKE_BITS, 1)  # It errs on the low side.
            weakest = np.argsort(worths)[:surplus_strokes].tolist()
            self.drop(weakest)
            worths[:] = np.delete(worths, weakest).tolist()
        return data


def encode(picture: Image.Image, weights: Image.Image, budget: int, clock: Clock) -> Iterator[tuple[float, bytes]]:
    """Yield (error, file) after each round. A round may be worse than the last, so the caller keeps the best."""
    pursuit = Pursuit(picture, weights, budget, clock)
    worth, best, in_vain = 0.0, math.inf, 0
    while in_vain < MAX_VAIN_ROUNDS:
        worth = pursuit.fill(worth)
        worths = pursuit.revise(worth)
        data, error = pursuit.packed(worths), pursuit.error
        yield error, data
        if clock.is_over() or not pursuit.strokes:
            return
        in_vain = 0 if error < best else in_vain + 1
        best = min(best, error)
        noisy = [each * pursuit.source.lognormvariate(0, DROP_NOISE) for each in worths]
        pursuit.drop(np.argsort(noisy)[: len(worths) // DROPPED_ONE_IN + 1].tolist())
