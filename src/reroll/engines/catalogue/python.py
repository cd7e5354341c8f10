"""Python's random module: the Mersenne Twister, seeded from an integer of any size."""

import json
import math
import random
from bisect import bisect_right
from collections.abc import Sequence
from hashlib import sha512
from itertools import accumulate
from typing import Any

from reroll.engines.arguments import whole
from reroll.engines.calls.genrand import GenrandCalls
from reroll.engines.calls.shuffling import Item, fisher_yates
from reroll.engines.calls.spare_gaussian import SpareGaussian
from reroll.engines.cores.twister import SIZE
from reroll.engines.seedings.genrand import ArraySeeding
from reroll.errors import RerollError, shorten

_AS_JSON = str.maketrans("()", "[]")
_RATIO_WIDTH = 1.7155277699214135  # 4 / sqrt(2e), as CPython rounds it


class Python(GenrandCalls, SpareGaussian, ArraySeeding):
    name = "python"
    title = "Python 3: the random module"
    evidence = "the real runtimes: 3.10 to 3.13"
    popularity = 2
    has_more_seeds = True
    seeding_cost = 400
    dice_formulas = ("randint(1, {n})", "int(random() * {n}) + 1")

    def seed(self, n: Any) -> None:
        if isinstance(n, str):
            n = int.from_bytes(n.encode() + sha512(n.encode()).digest())
        if isinstance(n, float):
            n = hash(n) % 2**64
        self._seed_by_array(n)
        self.saved_gaussian = None

    @classmethod
    def checked_seed(cls, seed: object) -> float:
        """Accept fractions too. Setting `fractional_seeds` would make a port's seeds reals, which it could not hash."""
        if isinstance(seed, float) and math.isfinite(seed) and not seed.is_integer():
            return seed
        return int(super().checked_seed(seed))

    def _restore_numbers(self, text: str) -> None:
        """Also accept what `random.getstate()` gives, as Python or JSON prints it."""
        if not text.startswith(("(", "[")):
            return super()._restore_numbers(text)
        try:
            version, (*words, used), spare = json.loads(text.translate(_AS_JSON).replace("None", "null"))
            real = random.Random()
            real.setstate((version, (*words, used), spare))
            self.saved_gaussian = None if spare is None else float(spare)
        except (ValueError, TypeError, OverflowError):
            raise RerollError(f'"{shorten(text)}" is not a whole result of random.getstate().') from None
        # Python has twisted all its words, and used some of them. This engine twists each as it is used.
        self.words, self.oldest = list(real.getstate()[1][:SIZE]), 0
        for _ in range(SIZE - used):
            self.undraw()
        if self.copy().draw() != real.getrandbits(32):
            raise RerollError("No seed or draw leads to that state: its first word was set by hand.")
        return None

    def _below(self, count: int) -> int:
        """Draw below `count`, as CPython's `_randbelow` does."""
        if count < 1:
            raise ValueError("the range is empty")
        r = self.getrandbits(count.bit_length())
        while r >= count:
            r = self.getrandbits(count.bit_length())
        return min(r, count - 1)  # The `min` changes nothing, but tells the compiler the range.

    def randint(self, a: int, b: int) -> int:
        a, b = whole(a), whole(b)
        return a + self._below(b - a + 1)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        start, step = whole(start), whole(step)
        if step == 0:
            raise ValueError("the step must not be 0")
        if stop is None:
            return self._below(start)
        # The two minus signs round the count of values up.
        return start + step * self._below(-((start - whole(stop)) // step))

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self._below(len(items))]

    def shuffle(self, items: list[Item]) -> list[Item]:
        return fisher_yates(items, self._below)

    def choices(
        self,
        population: Sequence[Item],
        weights: Sequence[float] | None = None,
        k: int = 1,
        cum_weights: Sequence[float] | None = None,
    ) -> list[Item]:
        """Here `k` may be given by position too, since a formula has no keywords."""
        if weights is not None:
            if cum_weights is not None:
                raise TypeError("give weights or cum_weights, not both")
            return self._weighted(population, list(accumulate(weights)), k)
        if cum_weights is not None:
            return self._weighted(population, cum_weights, k)
        return [population[int(self.random() * len(population))] for _ in range(k)]

    def _weighted(self, population: Sequence[Item], sums: Sequence[float], k: int) -> list[Item]:
        """Pick k items by the running sums of their weights."""
        if len(sums) != len(population) or not 0 < sums[-1] < math.inf:
            raise ValueError("each item needs a weight, and their total must be positive and finite")
        return [population[bisect_right(sums, self.random() * sums[-1], 0, len(sums) - 1)] for _ in range(k)]

    def sample(self, population: Sequence[Item], k: int) -> list[Item]:
        count, k = len(population), whole(k)
        if not 0 <= k <= count:
            raise ValueError("the sample must be from 0 to as large as the population")
        # CPython picks its method by whether a list of the population or a set of k items takes less memory.
        # `table` is the size of that set's table, 4 ** ceil(log4(3 * k)), and 21 is CPython's allowance for the rest.
        table = 0 if k <= 5 else 1 << ((3 * k).bit_length() + 1) // 2 * 2
        picked: list[int] = []
        if count <= 21 + table:
            left = list(range(count))
            for last in range(count - 1, count - 1 - k, -1):
                place = self._below(last + 1)
                picked.append(left[place])
                left[place] = left[last]
        else:
            seen: set[int] = set()
            while len(picked) < k:
                index = self._below(count)
                if index not in seen:
                    seen.add(index)
                    picked.append(index)
        return [population[index] for index in picked]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        saved, self.saved_gaussian = self.saved_gaussian, None
        if saved is not None:
            return mu + saved * sigma
        angle = self.random() * math.tau
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        self.saved_gaussian = math.sin(angle) * radius
        return mu + math.cos(angle) * radius * sigma

    def normalvariate(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Kinderman and Monahan's ratio of uniforms."""
        z, is_inside = 0.0, False
        while not is_inside:
            across, up = self.random() - 0.5, 1.0 - self.random()
            z = _RATIO_WIDTH * across / up
            is_inside = z * z / 4.0 <= -math.log(up)
        return mu + z * sigma

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        unit, peak = self.random(), 0.5
        if mode is not None:
            if high == low:
                return low
            peak = (mode - low) / (high - low)
        if unit > peak:
            return high + (low - high) * math.sqrt((1.0 - unit) * (1.0 - peak))
        return low + (high - low) * math.sqrt(unit * peak)

    def expovariate(self, lambd: float = 1.0) -> float:
        return -math.log(1.0 - self.random()) / lambd
