"""Before a long run: how rare a hit is, and how long the run will take."""

from dataclasses import dataclass

from reroll.progress import about_duration, duration
from reroll.sweep import Sweep, sample_hits

# The rule of three: a sample of n with no hit shows, with 95% confidence, that hits are rarer than 3 in n.
RULE_OF_THREE = 3
FEW_HITS = 20  # a sample with no more hits than this gives the rate only to about a half either way


@dataclass(frozen=True)
class Estimate:
    sampled: int
    hits: int  # in the sample
    points: int  # still to search
    seconds: float  # for all of those

    def describe(self, noun: str, limit: int | None) -> str:
        """`limit` is the number of hits at which the search stops."""
        whole = f"The range takes {about_duration(self.seconds)}"
        if self.sampled < RULE_OF_THREE:
            return f"The filter raised an exception or was too slow for a sample, so its rarity is not known. {whole}."
        if not self.hits:
            rarity = f"probably rarer than 1 in {_rounded(self.sampled / RULE_OF_THREE)}"
            return f"A sample of {_rounded(self.sampled)} {noun} has no hit, so one is {rarity}. {whole}."
        expected = self.points * self.hits / self.sampled
        if limit and limit < expected:
            whole = f"Finding the first {limit:,} takes {duration(self.seconds * limit / expected)}. {whole}"
        rarity = (
            f"{'About' if self.hits > FEW_HITS else 'Very roughly'} 1 in {_rounded(self.sampled / self.hits)} {noun}"
        )
        return f"{rarity} is a hit, which makes {_rounded(expected)} in all. {whole}."


def _rounded(number: float) -> str:
    """The number to two significant digits, as in 1,200 or 3.5."""
    rounded = float(f"{number:.2g}")
    decimals = 1 if number < 10 else 0
    return f"{rounded:,.{decimals}f}".removesuffix(".0")


def estimate(sweep: Sweep, rate: float, size: int) -> Estimate:
    """Estimate a search of `size` points at `rate` a second, from a sample of the sweep's own points."""
    sample = sample_hits(sweep)
    return Estimate(sample.points, sample.hits, size, size / rate)
