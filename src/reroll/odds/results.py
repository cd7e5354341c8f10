"""The odds of each outcome, and the statistics of those that are numbers.

An `Odds` comes from counts of runs (`of_counts`), or from chances that were worked out (`of_chances`). `runs` is 0 for
the second kind, and that is how the methods tell them apart. Its `method` says more:

- "seeds": an engine's seeds were run, all of them or a sample.
- "dice": dice notation was worked out.
- "walked" and "merged": the paths of `ideal` were walked, without or with merging.
- "sampled": `ideal` had too many paths, and a sample was run.

Each field of `Odds` is a key of the JSON, unless `as_dict` hides it, so renaming one breaks users' scripts.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby
from typing import Any, Literal, NamedTuple, TypeVar

from reroll.audit.chance import t_quantile

PERCENTILES = (1, 5, 25, 50, 75, 95, 99)
DEVIATIONS = 1.959964  # standard deviations to each side of a 95% interval
MIN_RUNS = 400  # with fewer, a share that is off by 5 points may lie within its 95% interval
ROUNDING_ERROR = 1e-12  # of a sum of chances, which must not move a d6's median from 3 to 4
# If paths were cut, and the rarest outcomes that were reached still move the mean, those that were cut might too.
RAREST = 1e-15  # an outcome with a smaller share is one of the rarest
MOVES_THE_MEAN = 1e-6  # this part of the mean would show in its six digits

Method = Literal["seeds", "dice", "walked", "merged", "sampled"]
Value = TypeVar("Value", bound=Hashable)  # of an outcome


class Outcome(NamedTuple):
    """One value that a function gave, and how often."""

    value: Any
    runs: int  # that gave it, or 0 if its share was worked out and not counted
    share: float
    interval: tuple[float, float]  # of 95% for the share. Its ends are equal if the share is exact.
    meant: float | None = None  # the share that the weights give
    is_off: bool = False  # The share is not the one that was meant.


@dataclass
class Odds:
    engine: str  # or the dice
    method: Method
    exact: bool  # every different seed was run, or every path walked
    outcomes: dict[str, Outcome]  # numbers in their order, and others with the commonest first
    runs: int = 0
    seeds: int = 0  # that there were to run
    classes: bool = False  # each seed stood for all those that give the same stream
    compiled: bool = False
    seconds: float = 0.0
    interrupted: bool = False
    # The share of the population of seeds that was not run: 0 if the shares are exact, and 1 for a sample of an endless
    # population. It scales each variance, as the finite population correction.
    unseen: float = 0.0
    left_out: float | None = None  # the chance of the paths that were cut, if any were
    mean: float | None = None
    mean_interval: tuple[float, float] | None = None
    percentiles: dict[str, float] = field(default_factory=dict)  # it is empty unless the outcomes are numbers
    as_meant: bool | None = None  # whether the shares are those of the weights, if that is known
    fair_range: bool | None = None  # whether the seeds that were asked for gave what seeds at large give
    remark: str = ""  # how such a range differs from seeds at large, or why `ideal` took a sample

    @property
    def basis(self) -> str:
        """A sentence on what the shares rest on."""
        if self.method == "seeds":
            return self._basis_in_seeds()
        if self.method == "sampled":
            return f"Not exact, since {self.remark}. This is a sample of {self.runs:,} runs, with 95% intervals."
        merging = ", and those that met were merged" if self.method == "merged" else ""
        if self.left_out is None:
            how = f"the odds of {self.engine}" if self.method == "dice" else f"every path was walked{merging}"
            return f"Exact: {how}."
        chance = f"{max(self.left_out, 1e-300):.0e}"  # A chance that has underflowed must not read as 0.
        if self.method == "dice":
            return f"The odds of {self.engine}, exact but for an endless tail whose chance is under {chance}."
        return f"Exact but for the longest paths, which have a chance of {chance}. All others were walked{merging}."

    def _basis_in_seeds(self) -> str:
        if self.exact and self.classes:
            return f"Exact: {self.engine} has only {self.runs:,} different streams, and all of them were run."
        if self.exact:
            return f"Exact: all {self.runs:,} seeds of {self.engine} were run."
        if self.runs == 1:
            return "Only one seed was run, which says little about any other."
        if self.fair_range is False:
            run = f"all {self.runs:,}" if self.runs == self.seeds else f"a sample of {self.runs:,}"
            return f"{self.remark} So the shares hold only for this range, of which {run} seeds were run."
        if self.runs == self.seeds:
            return f"All {self.runs:,} seeds of the range were run. The 95% intervals are for seeds like them."
        return f"A fair sample of {self.runs:,} seeds, with 95% intervals."

    @property
    def unseen_at_most(self) -> float | None:
        """For a sample, the 95% upper bound on the chance of an outcome that never came."""
        # This is the p for which (1 - p) ** runs is 5%.
        return -math.expm1(math.log(0.05) / self.runs) if self.unseen else None

    def at_least(self, value: float) -> float:
        """The share of the outcomes that are this number or more."""
        return min(math.fsum(each.share for each in self.outcomes.values() if each.share and each.value >= value), 1.0)

    def absent(self, value: object) -> Outcome:
        """Return the outcome for a value that never came."""
        return counted_outcome(value, 0, self.runs, self.unseen) if self.runs else exact_outcome(value, 0.0)

    def joined(self, outcomes: Iterable[Outcome]) -> Outcome:
        """Several outcomes as one, with the value of the first."""
        members = list(outcomes)
        if self.runs:
            return counted_outcome(members[0].value, sum(each.runs for each in members), self.runs, self.unseen)
        return exact_outcome(members[0].value, min(math.fsum(each.share for each in members), 1.0))

    def tails(self, rows: Mapping[str, Outcome]) -> dict[str, Outcome]:
        """Return each row of numbers joined with all that follow it, for "at least". Other outcomes give no rows."""
        if not self.percentiles:
            return {}
        tails: dict[str, Outcome] = {}
        tail = None
        for text, each in reversed(list(rows.items())):
            if not isinstance(each.value, str):
                tail = each if tail is None else self.joined([each, tail])
                tails[text] = tail
        return tails

    def abridged(self, count: int) -> dict[str, Outcome]:
        """Return at most `count` rows.

        Numbers go into bands. Of other outcomes, those that are off and the commonest stay.
        """
        if len(self.outcomes) <= count:
            return self.outcomes
        if self.percentiles and self.as_meant is None:
            return self._in_bands(count)
        ranked = sorted(self.outcomes, key=lambda text: (not self.outcomes[text].is_off, -self.outcomes[text].share))
        kept = set(ranked[:count])
        return {text: each for text, each in self.outcomes.items() if text in kept}

    def _in_bands(self, count: int) -> dict[str, Outcome]:
        """Bands of equal width from the 1st to the 99th percentile, and one for each tail."""
        numbers = [each for each in self.outcomes.values() if not isinstance(each.value, str)]
        low, high = self.percentiles["1"], self.percentiles["99"]
        # The tails take two rows, and the 99th percentile itself may begin a third.
        width = (high - low) / (count - 3) or 1
        if all(type(each.value) is int for each in numbers):
            width = math.ceil(width)

        def band(each: Outcome) -> float:
            if each.value < low:
                return -1
            if each.value > high:
                return count
            return float((each.value - low) // width)

        bands = {}
        for _, members in groupby(numbers, band):
            inside = list(members)
            ends = dict.fromkeys((inside[0].value, inside[-1].value))  # only one, if they are equal
            bands[" to ".join(map(str, ends))] = self.joined(inside)
        return bands

    def as_dict(self) -> dict[str, Any]:
        """The result as JSON has it."""
        tails = self.tails(self.outcomes)
        outcomes = {}
        for text, each in self.outcomes.items():
            row: dict[str, object] = {"count": each.runs} if self.runs else {}
            row |= {"share": each.share, "interval": each.interval}
            if text in tails:
                row["at_least"] = tails[text].share
            if each.meant is not None:
                row |= {"meant": each.meant, "off": each.is_off}
            outcomes[text] = row
        hidden = {"unseen", "remark"}
        if not self.runs:
            hidden |= {"runs", "seeds", "classes", "compiled"}
        known = vars(self) | {"outcomes": outcomes, "basis": self.basis, "unseen_at_most": self.unseen_at_most}
        return {key: value for key, value in known.items() if key not in hidden and value is not None and value != {}}


def exact_outcome(value: object, share: float) -> Outcome:
    return Outcome(value, 0, share, (share, share))


def counted_outcome(value: object, count: int, runs: int, unseen: float) -> Outcome:
    """Return the outcome that came `count` times in `runs`.

    Its interval is Wilson's score interval with the continuity correction, which keeps its coverage for rare outcomes
    too.
    """
    if unseen == 0:
        return Outcome(value, count, count / runs, (count / runs, count / runs))
    spread = DEVIATIONS**2 * unseen / runs

    def bound(sign: int) -> float:
        """The lower end for -1, or the upper for 1: a root p of (p - share)**2 = spread * p * (1 - p)."""
        share = min(max((count + sign / 2) / runs, 0), 1)
        root = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
        return (share + spread / 2 + sign * root) / (1 + spread)

    return Outcome(value, count, count / runs, (max(bound(-1), 0.0), min(bound(1), 1.0)))


def of_chances(engine: str, method: Method, chances: Mapping[Value, float], left_out: float | None) -> Odds:
    outcomes = _by_text([exact_outcome(value, min(share, 1.0)) for value, share in chances.items()])
    return _with_statistics(Odds(engine, method, left_out is None, outcomes, left_out=left_out))


def of_counts(engine: str, counts: Mapping[Value, int], unseen: float) -> Odds:
    runs = sum(counts.values())
    outcomes = _by_text([counted_outcome(value, count, runs, unseen) for value, count in counts.items()])
    return _with_statistics(Odds(engine, "seeds", unseen == 0, outcomes, runs, unseen=unseen))


def _by_text(outcomes: list[Outcome]) -> dict[str, Outcome]:
    """Order the outcomes, and key them by their text.

    If some are ints, whole floats are written as ints too. A value whose text is taken, as "1" is by 1, gets its type
    added.
    """
    kinds = {type(each.value) for each in outcomes}
    if kinds >= {int, float}:
        outcomes = [each._replace(value=int(each.value)) if _is_whole(each.value) else each for each in outcomes]
    if kinds <= {int, float}:
        return {str(each.value): each for each in sorted(outcomes)}
    by_text: dict[str, Outcome] = {}
    for each in sorted(outcomes, key=lambda each: (-each.share, str(each.value))):
        is_taken = str(each.value) in by_text
        by_text[f"{each.value!r} ({type(each.value).__name__})" if is_taken else str(each.value)] = each
    return by_text


def _is_whole(value: object) -> bool:
    return type(value) is float and value.is_integer()


def _with_statistics(result: Odds) -> Odds:
    """Add the percentiles and the mean, if all outcomes are numbers."""
    outcomes = list(result.outcomes.values())
    if not all(type(each.value) in (int, float) for each in outcomes):
        return result
    if result.runs:
        mean = sum(each.value * each.runs for each in outcomes) / result.runs
        reached = [count / result.runs for count in accumulate(each.runs for each in outcomes)]
    else:
        mean = math.fsum(each.value * each.share for each in outcomes)
        reached = [share + ROUNDING_ERROR for share in accumulate(each.share for each in outcomes)]
    percentiles = {str(percent): outcomes[bisect_left(reached, percent / 100)].value for percent in PERCENTILES}
    if result.left_out is not None and _rests_on_the_tail(outcomes):
        return replace(result, percentiles=percentiles)
    return replace(result, mean=mean, mean_interval=_mean_interval(result, mean), percentiles=percentiles)


def _rests_on_the_tail(outcomes: list[Outcome]) -> bool:
    """Whether the rarest outcomes still move the mean, which is then not known.

    So it is for a stake that doubles until a coin shows tails, whose mean is infinite.
    """
    rarest = sum(abs(each.value) * each.share for each in outcomes if each.share < RAREST)
    return bool(rarest > MOVES_THE_MEAN * sum(abs(each.value) * each.share for each in outcomes))


def _mean_interval(result: Odds, mean: float) -> tuple[float, float] | None:
    runs = result.runs
    if not result.unseen:
        return mean, mean
    if runs == 1:
        return None
    deviation = math.hypot(*((each.value - mean) * math.sqrt(each.share) for each in result.outcomes.values()))
    margin = DEVIATIONS * deviation * math.sqrt(result.unseen / runs)
    if runs < MIN_RUNS:  # the deviation itself is then uncertain
        margin = t_quantile(0.975, runs - 1) * deviation * math.sqrt(result.unseen / (runs - 1))
    return mean - margin, mean + margin
