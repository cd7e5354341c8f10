"""The calls of Python's `random`, each as a choice among its results.

To add a call, write it with `Paths.choose` or with the calls that are here, and give `sampled.Sampled` the same call,
since that runs the function if its paths cannot be walked. A call whose reals cannot be split needs no method here, but
goes in `sampled.CONTINUOUS_CALLS`.
"""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NoReturn, TypeVar

from reroll.errors import RerollError
from reroll.odds.ideal.paths import TOO_MANY, NeedsSampling, Paths
from reroll.odds.ideal.reals import Interval, Real
from reroll.odds.ideal.sampled import CONTINUOUS_CALLS

# Equal items are one option, which saves paths. But each path must look through all the items to group them, so the
# work grows with the square of their number.
WORTH_GROUPING = 200  # `choice` does not group a longer sequence.
MAX_ITEMS = 2000  # The other calls must group, so for a longer one the function is sampled.

Item = TypeVar("Item")


class Ideal:
    """The `rng` that the user's function gets. Each call asks `Paths` which of its results this run takes."""

    __slots__ = ("_paths", "_splits_reals")

    def __init__(self, paths: Paths, splits_reals: bool) -> None:
        self._paths, self._splits_reals = paths, splits_reals

    def random(self) -> Real:
        if not self._splits_reals:
            self._paths.interrupt(NeedsSampling("it may ask a random real for its `type`"))
        return Real(Interval(self._paths))

    def uniform(self, a: float, b: float) -> Real | float:
        return a + (b - a) * self.random()

    def randint(self, a: int, b: int) -> int:
        if type(a) is not int or type(b) is not int:
            a, b = _whole(a), _whole(b)
        if b < a:
            raise ValueError("the range is empty")
        return a + self._paths.choose(b - a + 1)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if stop is None:
            if step != 1:
                raise TypeError("a step needs a start and a stop")
            start, stop = 0, start
        values = range(_whole(start), _whole(stop), _whole(step))
        if not values:
            raise ValueError("the range is empty")
        return values[self._paths.choose((values[-1] - values[0]) // values.step + 1)]

    def getrandbits(self, k: int) -> int:
        return self._paths.choose(1 << _whole(k))

    def choice(self, seq: Sequence[Item]) -> Item:
        if not len(seq):
            raise IndexError("there is nothing to choose from")
        return seq[self._paths.choose(len(seq))] if len(seq) > WORTH_GROUPING else self.choices(seq)[0]

    def choices(
        self,
        population: Sequence[Item],
        weights: Sequence[float] | None = None,
        k: int = 1,
        cum_weights: Sequence[float] | None = None,
    ) -> list[Item]:
        if cum_weights is not None:
            if weights is not None:
                raise TypeError("give weights or cum_weights, not both")
            weights = [high - low for low, high in pairwise([0, *cum_weights])]
        items, amounts = self._grouped(population, weights)
        return [items[self._choose_by_weight(amounts)] for _ in range(k)]

    def sample(self, population: Sequence[Item], k: int, *, counts: Sequence[int] | None = None) -> list[Item]:
        if not isinstance(population, Sequence):
            raise TypeError("the population must be a sequence. For a dict or a set, use sorted()")
        items, left = self._grouped(population, None if counts is None else list(map(operator.index, counts)))
        if not 0 <= k <= sum(left):
            raise ValueError("the sample must be from 0 to as large as the population")
        picked = []
        for _ in range(k):
            place = self._choose_by_weight(left)
            picked.append(items[place])
            left[place] -= 1
            if not left[place]:
                del items[place], left[place]
        return picked

    def shuffle(self, x: list[Item]) -> list[Item]:
        """Shuffle in place. It returns the list too, as the engine `python` does for a formula's sake."""
        x[:] = self.sample(list(x), len(x))
        return x

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        if n < 0 or not 0 <= p <= 1:
            raise ValueError("n must be 0 or more, and p from 0 to 1")
        if p in (0, 1):
            return n if p else 0
        # The binomial distribution is worked out in logarithms, so that a large n does not overflow.
        log_ways = [math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) for k in range(n + 1)]
        return self._choose_by_weight(
            [math.exp(log_ways[k] + k * math.log(p) + (n - k) * math.log1p(-p)) for k in range(n + 1)]
        )

    def _grouped(self, population: Sequence[Item], weights: Sequence[Any] | None) -> tuple[list[Item], list[float]]:
        """Return the different items, and the total weight of each. So a deck of lands and spells has two options."""
        if len(population) > MAX_ITEMS:
            self._paths.interrupt(NeedsSampling(TOO_MANY))
        weights = [1] * len(population) if weights is None else list(weights)
        if len(weights) != len(population):
            raise ValueError("each item needs a weight")
        items: dict[Hashable, Item] = {}
        totals: dict[Hashable, float] = {}
        for place, weight in enumerate(weights):
            item = population[place]
            if type(weight) is Real:
                weight.needs_a_value()
            if not weight >= 0:
                raise ValueError("a weight must be 0 or more")
            if weight:
                key = item if type(item) in (int, str) else (id(item),)
                items[key], totals[key] = item, totals.get(key, 0) + weight
        return list(items.values()), list(totals.values())

    def _choose_by_weight(self, weights: Sequence[float]) -> int:
        total = sum(weights)
        if not 0 < total < math.inf:
            raise ValueError("there must be items, and the total of their weights must be positive and finite")
        return self._paths.choose(len(weights), [weight / total for weight in weights])

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name in CONTINUOUS_CALLS:
            return partial(self._needs_sampling, name)
        if name.startswith("_"):
            raise AttributeError(name)
        raise RerollError(
            f"The engine ideal has no `{name}`. It has no seed or state, and only the calls of Python's random, such "
            "as randint(1, 6), random() and choice(items). For a game's own calls, name its engine"
        )

    def _needs_sampling(self, name: str, *arguments: object, **keywords: object) -> NoReturn:
        self._paths.interrupt(NeedsSampling(f"`{name}` gives reals that cannot be split"))

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        self._paths.interrupt(NeedsSampling("it copies the generator"))


def _whole(number: Any) -> int:
    if isinstance(number, float):
        if not number.is_integer():
            raise ValueError("it takes a whole number, not a fraction")
        return int(number)
    return operator.index(number)
