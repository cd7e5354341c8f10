"""Before a long run: how rare a hit is, and how long the run will take."""

from dataclasses import dataclass

from reroll.phrases import counted
from reroll.progress import about_duration, duration
from reroll.sweep import Sweep, sample_hits

# The rule of three: a sample of n with no hit shows, with 95% confidence, that hits are rarer than 3 in n.
RULE_OF_THREE = 3
FEW_HITS = 100  # fewer independent hits give the rate only to a quarter either way, so a range is shown
DOUBT = 0.001  # the chance that the true rate is outside that range


@dataclass(frozen=True)
class Estimate:
    sampled: int
    hits: int  # in the sample
    points: int  # still to search
    seconds: float  # for all of those
    clustering: float = 1  # as in `HitSample`

    def describe(self, noun: str, limit: int | None) -> str:
        """`limit` is the number of hits at which the search stops."""
        whole = f"The range takes {about_duration(self.seconds)}"
        if self.sampled < RULE_OF_THREE:
            return f"The filter raised an exception or was too slow for a sample, so its rarity is not known. {whole}."
        if not self.hits:
            rarity = f"probably rarer than 1 in {_rounded(self.sampled / RULE_OF_THREE)}"
            return f"A sample of {_rounded(self.sampled)} {noun} has no hit, so one is {rarity}. {whole}."
        if self.hits / self.clustering < FEW_HITS and self.hits < self.sampled:
            return self._describe_range(noun, limit, whole)
        expected = self.points * self.hits / self.sampled
        if limit and limit < expected:
            whole = f"Finding the first {limit:,} takes {duration(self.seconds * limit / expected)}. {whole}"
        rarity = f"About 1 in {_rounded(self.sampled / self.hits)} {noun}"
        return f"{rarity} is a hit, which makes {_rounded(expected)} in all. {whole}."

    def _describe_range(self, noun: str, limit: int | None, whole: str) -> str:
        """The estimate from a few hits. `whole` says how long the whole range takes."""
        lowest, highest = self.rates()
        fewest, most = self.points * lowest, self.points * highest
        if limit and limit < most:
            soonest, latest = (duration(self.seconds * min(limit / hits, 1)) for hits in (most, fewest))
            times = soonest if soonest == latest else f"from {soonest} to {latest}"
            whole = f"Finding the first {limit:,} takes {times}. {whole}"
        return (
            f"Between 1 in {_rounded(1 / highest)} and 1 in {_rounded(1 / lowest)} {noun} is a hit, which makes "
            f"{_rounded(fewest)} to {_rounded(most)} in all. {whole}. "
            f"A sample of {_rounded(self.sampled)} had {counted(self.hits, 'hit')}, which tells no more."
        )

    def rates(self) -> tuple[float, float]:
        """The lowest and highest share of hits that the sample allows: Clopper and Pearson's interval.

        The sample must have both hits and misses.
        """
        from scipy.special import betaincinv  # It is slow to import, and most searches never need it.

        hits = max(self.hits / self.clustering, 1)
        misses = hits * (self.sampled - self.hits) / self.hits
        return float(betaincinv(hits, misses + 1, DOUBT / 2)), float(betaincinv(hits + 1, misses, 1 - DOUBT / 2))


def _rounded(number: float) -> str:
    """The number to two significant digits, as in 1,200 or 3.5."""
    rounded = float(f"{number:.2g}")
    decimals = 1 if number < 10 else 0
    return f"{rounded:,.{decimals}f}".removesuffix(".0")


def estimate(sweep: Sweep, rate: float, size: int) -> Estimate:
    """Estimate a search of `size` points at `rate` a second, from a sample of the sweep's own points."""
    sample = sample_hits(sweep)
    return Estimate(sample.points, sample.hits, size, size / rate, sample.clustering)
