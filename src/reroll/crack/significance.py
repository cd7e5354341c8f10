"""The statistics behind crack's verdicts. These are pure functions of sizes and bits, and each errs on the safe side.

Rolls with b bits of evidence fit one unrelated state with a chance of 2**-b. So they fit some state among n with a
chance of at most n * 2**-b, and the chances of several hypotheses add up: that is the union bound. Chances are kept as
their base-2 logarithms, since they are often far too small for a float.
"""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

UNIQUE_CHANCE = 1e-3  # unrelated rolls must fit less often than this
_LOG_UNIQUE = math.log2(UNIQUE_CHANCE)
NEARLY_AS_SMALL = 4  # a hypothesis up to this many times as large needs only two more bits, so it counts as an equal
CONFIDENCE_SIGMAS = 3  # standard deviations in the margin of `upper_bound`
# The numbers of further rolls that `rolls_to_remove_doubt` tries. They grow sparse, since each takes a whole pass.
_FURTHER_ROLLS = (*range(1, 20), 25, 30, 40, 60, 100, 150, 200, 300, 500, 1000)


class Test(NamedTuple):
    """A hypothesis, as far as the statistics need to know it."""

    states: int
    evidence_bits: float


class LowBitRivals(NamedTuple):
    """The wrong states that share their lowest `shared_bits` bits with the true one.

    `low_bits` says why they matter.
    """

    shared_bits: int
    evidence_bits: float  # against each of them, which is less than against an unrelated state


def log_sum(*exponents: float) -> float:
    """The base-2 logarithm of the sum of these powers of two, which may be far beyond a float."""
    top = max(exponents)
    if top == -math.inf:
        return top
    return top + math.log2(sum(2 ** (exponent - top) for exponent in exponents))


def bits_against(rivals: Iterable[LowBitRivals]) -> float:
    """The evidence against a random wrong state. It is among each group of rivals with a chance of 2**-shared_bits."""
    return -log_sum(*(-each.shared_bits - each.evidence_bits for each in rivals))


def is_testable(test: Test, fewest_states: int) -> bool:
    """Whether the rolls could rule the hypothesis out, which is so if under two of its states would fit by chance.

    The smallest hypotheses, of about `fewest_states`, are always tried.
    """
    return test.states <= NEARLY_AS_SMALL * fewest_states or math.log2(test.states) < test.evidence_bits + 1


def log_false_match(tests: Iterable[Test]) -> float:
    """The base-2 logarithm of a bound on the chance that unrelated rolls fit any of these."""
    return log_sum(*(math.log2(test.states) - test.evidence_bits for test in tests))


def spare_bits(log_chance: float) -> float:
    """The evidence beyond what `unique` needs. It is negative if some is missing."""
    return _LOG_UNIQUE - log_chance


def upper_bound(hits: int, samples: int) -> float:
    """A share that the true one is very unlikely to exceed, given `hits` in a sample of `samples`.

    A count of rare hits has its square root as its standard deviation (Poisson). That margin alone is too small for few
    hits, so it is widened: with none at all, 6 are allowed for, and a mean of 6 gives none one time in 400.
    """
    most_hits = hits + CONFIDENCE_SIGMAS * (math.sqrt(hits + 1) + 1)
    return min(1.0, most_hits / samples)


def bits_lost_to_typos(bits: list[float], typos: int) -> float:
    """The evidence that is lost by letting up to `typos` lines be wrong, given the bits of each line.

    Excusing some lines makes a false fit likelier by 2 to the power of their bits. By the union bound, the loss is the
    logarithm of the sum of that factor over every choice of lines. The sum is built up one line at a time.
    """
    sums = [0.0] + [-math.inf] * typos  # at index n, the logarithm of the sum over the choices of exactly n lines
    for line_bits in bits:
        for count in range(typos, 0, -1):
            sums[count] = log_sum(sums[count], sums[count - 1] + line_bits)
    return log_sum(*sums)


class GapOrRoll(NamedTuple):
    """One step of the rolls, as far as the statistics need to know it."""

    line: int
    choices: int  # the number of lengths that a gap may have; 1 for a roll
    bits: float  # of a roll's evidence; 0 for a gap


class Doubt(NamedTuple):
    """The base-2 logarithm of the chance that a fit has lost its place somewhere, and the line of the likeliest."""

    log_chance: float = -math.inf
    line: int = 0


def doubt_about_gaps(parts: list[GapOrRoll], faults: int) -> Doubt:
    """The chance that a fit is right up to some gap, and wrong from there on.

    That takes two accidents: the gap was really longer than the user said, and the rolls after it still fit by chance
    at a place within the stated range. Their chances are multiplied for each gap, and added up over the gaps.
    `faults` is the number of rolls that may be wrong, missed or doubled.
    """
    gaps_before = Counter(part.choices for part in parts)  # by their ranges' sizes
    doubts = [Doubt()]
    # The parts are taken from the last to the first, so these three describe what follows the current one.
    bits_after = 0.0  # the rolls' evidence, less what the lengths of the gaps take from it
    strongest_roll_bits = 0.0
    rolls_after = 0
    for part in reversed(parts):
        # A later gap that costs more than its rolls give is left out, with them. It cannot undo earlier evidence.
        bits_after = max(bits_after, 0) + part.bits - math.log2(part.choices)
        strongest_roll_bits = max(strongest_roll_bits, part.bits)
        if part.bits > 0:
            rolls_after += 1
        gaps_before[part.choices] -= 1
        if part.choices > 1 and rolls_after:
            # At worst each fault excuses the strongest roll, and it may fall on any of the rolls.
            lost_to_faults = faults * (strongest_roll_bits + math.log2(rolls_after))
            log_chance_of_fit = -max(bits_after - lost_to_faults, 0)
            doubts.append(Doubt(_log_chance_of_longer_gap(gaps_before[part.choices]) + log_chance_of_fit, part.line))
    return Doubt(log_sum(*(each.log_chance for each in doubts)), max(doubts).line)


def _log_chance_of_longer_gap(earlier: int) -> float:
    """The logarithm of a bound on the chance that a gap is the first to break a range that `earlier` gaps kept to.

    If each gap breaks the range with a chance of p, then n keep to it and the next breaks it with a chance of
    p * (1 - p)**n. Whatever p is, that is at most n**n / (n + 1)**(n + 1), which is 1 for the first gap.
    """
    return earlier * math.log2(max(earlier, 1)) - (earlier + 1) * math.log2(earlier + 1)


def rolls_to_remove_doubt(parts: list[GapOrRoll], faults: int) -> int | None:
    """How many more rolls, each after a gap like the last, would bring the doubt about gaps below UNIQUE_CHANCE.

    Each such roll brings a new doubt too, so the count is found by trial. It is None if 1,000 are too few. It is 0
    unless the parts end in "roll, gap, roll, gap, roll" with two like gaps, since further rolls then bring no gaps.
    """
    if len(parts) < 5:
        return 0
    *_, gap_before, _, last_gap, last_roll = parts
    if last_gap.choices == 1 or last_gap.choices != gap_before.choices:
        return 0
    for count in _FURTHER_ROLLS:
        doubt = doubt_about_gaps(parts + [last_gap, last_roll] * count, faults)
        if spare_bits(doubt.log_chance) > 0:
            return count
    return None
