"""The engine that stands for perfect randomness in a sample. It has Python's calls, on a core that seeds quickly."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from reroll.engines import U64
from reroll.engines.calls.genrand import GenrandCalls
from reroll.engines.calls.spare_gaussian import SpareGaussian
from reroll.engines.catalogue.python import Python
from reroll.engines.seedings.splitmix import following, mix
from reroll.odds.ideal import NAME

CONTINUOUS_CALLS = """gauss normalvariate lognormvariate triangular expovariate betavariate gammavariate paretovariate
weibullvariate vonmisesvariate""".split()


def _calls_of(owner: type, *names: str) -> list[Callable[..., Any]]:
    return [getattr(owner, name) for name in names]


class Sampled(GenrandCalls, SpareGaussian):
    """SplitMix64 under Python's calls.

    A sample seeds it once for each run, for which a Mersenne Twister is too slow.
    """

    name = NAME
    seeds = range(2**62)
    seeding_cost = 1

    s: U64

    def seed(self, n: int) -> None:
        self.s, self.saved_gaussian = mix(n % 2**64), None

    def draw(self) -> int:
        """Return the high half of SplitMix64's next output."""
        self.s = following(self.s)
        return mix(self.s) >> 32

    # The calls are borrowed, and not inherited, since their classes have other cores.
    _below, randint, randrange = _calls_of(Python, "_below", "randint", "randrange")
    choice, choices, _weighted = _calls_of(Python, "choice", "choices", "_weighted")
    shuffle, _sample, gauss, normalvariate = _calls_of(Python, "shuffle", "sample", "gauss", "normalvariate")
    triangular, expovariate, lognormvariate = _calls_of(random.Random, "triangular", "expovariate", "lognormvariate")
    betavariate, gammavariate, paretovariate = _calls_of(random.Random, "betavariate", "gammavariate", "paretovariate")
    weibullvariate, vonmisesvariate = _calls_of(random.Random, "weibullvariate", "vonmisesvariate")

    def sample(self, population: Sequence[object], k: int, *, counts: Sequence[int] | None = None) -> Any:
        if counts is None:
            return self._sample(population, k)
        return self._sample([item for item, count in zip(population, counts, strict=True) for _ in range(count)], k)

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        return sum(self.random() < p for _ in range(n))
