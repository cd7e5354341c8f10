"""What may have been rolled. Where neither the user nor the log says, there can be several readings.

Rolls from 2 to 12 may be 2d6, or a d12 that never showed 1. Each reading is a `Sample` with its own chances, and each
is judged. A "pool" is several dice that are added up.

All readings are judged, and if only some fail, the answer is "unclear" (see `api`). So a missing reading can give
a confidently wrong verdict, while a needless one only makes the user say what was rolled. The *span* is the range from
the lowest roll to the highest, and the *plain* reading is an even die with just that span.

To recognise another sum of dice, add it to `_POOLS`, and to `_USUAL_POOLS` if games use it so often that its range
alone should suggest it. To recognise another single die, add it to `faces.USUAL_SIDES`.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reroll.audit.dice import Dice, Term, die
from reroll.audit.faces import EVEN_FAMILIES, USUAL_SIDES
from reroll.audit.fairness import FITS, goodness_of_fit
from reroll.audit.results import MAX_FACES, Results
from reroll.audit.samples import Sample
from reroll.audit.weights import chances_of
from reroll.errors import RerollError, shorten
from reroll.options import option

MISSING_SHARE = 0.2  # a usual die is still a reading if this share of its faces is absent from the ends
MIN_TENS = 6  # different multiples of ten that make rolls a die of tens
MODIFIER_COST = 2  # in log-likelihood, since a modifier is fitted to the rolls and so always helps
# The ranges of usual dice, powers of ten and machine words, from the smallest on.
_USUAL_RANGES = sorted(
    {range(first, first + size) for first in (0, 1) for size in (*USUAL_SIDES, *(10**power for power in range(3, 10)))}
    | {range(2**bits) for bits in range(1, 65)}
    | {range(-(2**bits), 2**bits) for bits in (15, 31, 63)},
    key=lambda values: (values.stop - values.start, values.start),
)
_POOLS = [
    *(die(sides, number) for number in (2, 3, 4, 5, 6, 8, 10) for sides in (6, 4, 8, 10, 12, 20)),
    die(6, 4, 3),
    die(0, 4),
]
_USUAL_POOLS = (die(6, 2), die(6, 3), die(6, 4, 3), die(0, 4))  # 2d6, 3d6, 4d6kh3 and 4dF


class Reading(NamedTuple):
    sample: Sample
    flag: str = ""  # the option with which the user can say that this reading is meant


def readings(results: Results, values: range | None, weights: str | None, dice: Dice | None) -> list[Reading]:
    """Each way to take the results, the likeliest first. There is only one if the user has said what was rolled."""
    if dice:
        found = [Reading(results.as_dice(dice))]
    elif values:
        found = [Reading(results.as_range(values))]
    elif results.are_names:
        sample, family = results.as_names(weights)
        is_known = weights or family in EVEN_FAMILIES
        found = [Reading(sample)] if is_known else _with_any_odds(Reading(sample, _even_weights(sample)))
    elif results.is_fate:
        found = [Reading(results.as_dice(die(0)))]
    elif not results.are_whole:
        if not 0 <= min(results.numbers) <= max(results.numbers) <= 1:
            raise RerollError(f"The rolls are reals. Give their range, as in {option('values')} 0..100.")
        found = [Reading(results.as_range(range(2)))]
    else:
        results.refuse_an_outlier()
        if weights or len(results.distinct) < 2:
            found = [Reading(results.as_range(results.span))]
        else:
            found = _of_whole_numbers(results)
            found = [*_sums_with_slips(results, found), *found]
    sample = found[0].sample
    if weights:
        sample.chances, sample.odds = np.array(chances_of(weights, sample.faces)), "with the given weights"
        sample.span = sample.residues = None
    if len(sample.faces) < 2:
        raise RerollError(
            f"Every roll is {shorten(sample.faces[0])}. Say what else it could be, "
            f"with {option('values')} or {option('weights')}."
        )
    return found


def _even_weights(sample: Sample) -> str:
    return f'{option("weights")} "{", ".join("1" * len(sample.faces))}"'


def _with_any_odds(even: Reading, *others: Reading) -> list[Reading]:
    """The readings `others`, then `even`, and last one in which its faces were never meant to be equally likely."""
    free = replace(even.sample, chances=even.sample.shares, knows_odds=False, span=None, residues=None)
    free.odds = "with odds that are not known"
    cure = option("weights") if free.numbers is None else f"{option('dice')} or {option('weights')}"
    return [*others, even, Reading(free, f"{cure}, with what was meant")]


def _of_whole_numbers(results: Results) -> list[Reading]:
    """The readings of whole numbers: as their own range, as a usual range around it, or as a pool."""
    span = results.span
    are_tens = set(results.numbers) <= set(range(0, 101, 10)) and span[-1] - span[0] <= 90  # from 00, or up to 100
    if are_tens and MIN_TENS <= len(results.distinct) <= 10:
        return [Reading(results.as_tens())]
    plain = _of_range(results, span)
    if span == range(2):  # 0 and 1 may be a coin, or a drop at any rate
        return _with_any_odds(plain)
    usual = [_of_range(results, values) for values in _usual_ranges(span)]
    if span in _USUAL_RANGES:  # 1 to 20 is a d20, unless a pool has exactly those totals too
        return [plain, *(_of_dice(results, dice) for dice in _fitting_pools(results, plain.sample, must_fill=True))]
    fitting = _fitting_pools(results, plain.sample, must_fill=False)
    pools = [_of_dice(results, dice) for dice in fitting]
    if pools and _is_a_long_shot(fitting[0], pools[0].sample):
        # 2 to 20 that do not fit 2d10 are more likely a d20 that rolls high. With no such die, the odds may be any.
        lacks_one_face = usual and len(usual[0].sample.faces) == len(span) + 1
        return [*usual, *pools, plain] if lacks_one_face else _with_any_odds(plain, *pools, *usual)
    if usual or pools:  # 2 to 12 is 2d6, a d12 or its own range, in that order
        return [*pools, *usual, plain]
    return _with_any_odds(plain, *_modified_d20(results))  # nothing usual has this span, as with 37 to 61


def _sums_with_slips(results: Results, others: list[Reading]) -> Iterator[Reading]:
    """Yield the usual pools that fit but for a few slips, unless all other readings fit.

    One mistyped 1 among fair sums of 2d6 gives them the range of a d12, as which they would fail.
    """
    if all(goodness_of_fit(each.counts, each.chances) > FITS for each, _ in others):
        return
    for dice in _USUAL_POOLS:
        if mended := results.without_slips(dice):
            sample, flag = _of_dice(mended, dice)
            if goodness_of_fit(sample.counts, sample.chances) > FITS:
                yield Reading(replace(sample, described=f"{dice} with a few slips"), flag)


def _is_a_long_shot(pool: Dice, sample: Sample) -> bool:
    """Whether all that speaks for an unusual sum is its range, which rigged or mixed dice may have by chance."""
    return pool not in _USUAL_POOLS and goodness_of_fit(sample.counts, sample.chances) <= FITS


def _of_range(results: Results, values: range) -> Reading:
    return Reading(results.as_range(values), f"{option('values')} {values[0]}..{values[-1]}")


def _of_dice(results: Results, dice: Dice) -> Reading:
    return Reading(results.as_dice(dice), f"{option('dice')} {dice}")


def _usual_ranges(span: range) -> list[range]:
    """The smallest usual range that the rolls nearly fill, in a list that is empty if there is none.

    Rolls from 2 to 19 give 1..20, which goes before 0..19. Rolls from 5 to 19 miss too many faces, and give none.
    """
    fitting = [
        values
        for values in _USUAL_RANGES
        if values.start <= span.start and span.stop <= values.stop
        if span.stop - span.start >= (1 - MISSING_SHARE) * (values.stop - values.start)
    ]
    return sorted(fitting[:2], key=lambda values: (values.stop - values.start, -values.start))[:1]


def _modified_d20(results: Results) -> list[Reading]:
    """A d20 with a modifier, if the rolls span nearly 20 values. With all 20, their own range says the same."""
    span = results.span
    return [_of_dice(results, Dice((Term(20),), span.start - 1))] if span.stop - span.start in (18, 19) else []


class _Fit(NamedTuple):
    """How well a pool explains the rolls. The best is the greatest."""

    passes: bool
    gain: float  # in log-likelihood, over an even die
    name: str  # this breaks ties
    dice: Dice


def _fitting_pools(results: Results, plain: Sample, must_fill: bool) -> list[Dice]:
    """The pool that fits best, if any does, or else one that gives exactly these totals.

    A usual pool with exactly these totals comes first in any case, since rigging can make any other fit better.
    With `must_fill`, a pool counts only if the rolls reach both of its ends.
    """
    span = results.span
    if len(plain.faces) >= MAX_FACES or plain.first is None or plain.numbers is None:  # the range is too wide for dice
        return []
    mean = float(plain.shares @ plain.numbers)
    fits = []
    for pool in _POOLS:
        modifier = round(mean - float(pool.chances @ np.array(pool.totals)))  # this gives it the rolls' mean
        for dice in {pool, Dice(pool.terms, modifier)}:
            covers_span = dice.totals.start <= span.start and span.stop <= dice.totals.stop
            is_possible = dice.totals == span if must_fill else covers_span
            if is_possible and (fit := _fit_of(dice, results, plain)):
                fits.append(fit)
    if not fits:
        return []
    best = max(fits).dice
    usual = [fit.dice for fit in fits if fit.dice in _USUAL_POOLS and fit.dice.totals == span]
    return [usual[0], best] if usual and best not in usual else [best]


def _fit_of(dice: Dice, results: Results, plain: Sample) -> _Fit | None:
    """How well these dice explain the rolls, or None if nothing speaks for them.

    Dice whose totals are exactly the span count even if the rolls do not fit, since they may be rigged. Any others
    must both fit, and explain the rolls better than the plain reading does.
    """
    sample = results.as_dice(dice)
    passes = goodness_of_fit(sample.counts, sample.chances) > FITS
    plain_log_likelihood = -plain.total * math.log(len(plain.faces))
    gain = float(sample.counts @ np.log(sample.chances)) - plain_log_likelihood
    is_exact = dice.totals == results.span and not dice.modifier
    if not (is_exact or (passes and gain > 0)):
        return None
    return _Fit(passes, gain - MODIFIER_COST * bool(dice.modifier), str(dice), dice)
