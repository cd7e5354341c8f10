"""Writing crack's answer: a verdict that says no more than the evidence bears, and advice on what to try next.

The planner calls `report_fits` if some hypothesis has matches, and otherwise `report_no_fit`. The status follows:

    matches    one future, and bits to spare    all was searched    status
    yes        yes                              yes                 unique
    yes        yes                              no                  unfinished, or unique if `_is_beyond_doubt`
    yes        no                               either              ambiguous
    no                                          yes                 none
    no                                          no                  unfinished

A match's *future* is the results that it gives next (see `candidates`). The *spare bits* are the evidence beyond what
`unique` needs, and are negative if some is missing. `planner` defines due and decisive.

To say how many more rolls would help, the open hypotheses are split into the *near* ones, of up to NEAR_STATES, and the
*far* ones. The order of `answer.advice` matters, since `--follow` shows only the first sentence.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from reroll.crack import candidates, significance, solvers
from reroll.crack.answer import Answer, Place
from reroll.crack.candidates import Match, Wanted
from reroll.crack.hypotheses import MAX_SWEPT_BITS, Hypothesis
from reroll.crack.observations import SeenRolls
from reroll.crack.record import Fit, Record
from reroll.crack.solvers.congruential import low_bits_caveat
from reroll.options import option
from reroll.sweep import size_of

MAX_MATCHES = 100  # for one hypothesis; past this the rolls are plainly too few
MAX_CANDIDATES = 10  # different futures that are listed; each may come from two engines
BEYOND_DOUBT = 10  # bits of evidence to spare, with which a fit stands although the time ran out
LONGEST_ADVISED = 3600  # seconds; no sweep with a higher estimate is advised
ADVISED_MARGIN = 3  # the advised time is this many times the estimate
ADVISED_STEP = 300  # seconds, to a multiple of which the advised time is rounded up
LIKELY_CHANCE = 0.05  # if a false fit is rarer than this, the user is asked only for the rolls that would confirm it
NEAR_STATES = 2**48  # a few dozen dice can test this many states
SWEPT_STATES = 2**MAX_SWEPT_BITS  # more need algebra
MAX_ASKED = 6  # the rolls that a method needs are worked out for at most this many hypotheses


class _Need(NamedTuple):
    """`rolls` more rolls would make the hypothesis decisive."""

    rolls: int
    hypothesis: Hypothesis


def report_fits(answer: Answer, record: Record, fits: list[Fit], assumed: str, wanted: Wanted) -> None:
    """Fill in the answer from these fits. The first is the one that is assumed.

    The others are smaller, or those of other engines. The status is `unique` only if all the matches have one future,
    and a false fit is unlikely. That may come by chance, by a gap that was longer than stated, or by a slip that was
    taken for a typo, and the chances of the three add up.
    """
    hypothesis = fits[0].hypothesis
    setbacks = answer.advice  # why earlier hypotheses were given up, which matters only if the status is unfinished
    answer.advice = []
    found = [match for fit in fits for match in fit.matches]
    largest = max((fit.hypothesis for fit in fits), key=lambda each: each.size)
    gap_doubt = hypothesis.seen.gap_doubt
    excuse_doubt = max(match.seen.excuse_doubt(match.ending) for match in found)
    log_chance = significance.log_sum(record.log_false_match(largest), gap_doubt.log_chance, excuse_doubt.log_chance)
    spare_bits = significance.spare_bits(log_chance)
    are_too_many = any(len(fit.matches) >= MAX_MATCHES for fit in fits)
    is_complete = all(fit.is_complete for fit in fits)

    answer.assumed = assumed
    answer.false_match_chance = 2 ** min(log_chance, 0)
    answer.method = hypothesis.method.name if hypothesis.method else None
    _list_the_rest(answer, record, fits)
    if hypothesis.is_asked and (spare_bits <= 0 or len(found) > 1):  # the user may know which of them is right
        answer.places = _places(found)
        answer.has_more_places = are_too_many
    if significance.spare_bits(excuse_doubt.log_chance) <= 0 and not are_too_many:
        answer.doubtful_line = excuse_doubt.line
        answer.advice.append(
            f"A result in line {excuse_doubt.line} does not fit. It may be a typo, or a roll may have been missed or "
            "written twice. Only more rolls after it can tell."
        )
        found = [each for match in found for each in candidates.with_other_excuses(match)]
    matches = candidates.merged(found)
    if not record.scope.seeds:
        matches = _without_unproven_seeds(matches, hypothesis)
    if are_too_many:
        _report_ambiguous(answer, record, hypothesis, max(-spare_bits, math.log2(len(matches))))
        return

    futures = len({match.future for match in matches})
    _list_candidates(answer, matches, futures, wanted, spare_bits)
    if spare_bits > 0 and is_complete:
        answer.sure_next = candidates.shared_results(matches, wanted.after)
    if futures > 1 or spare_bits <= 0:
        # Further rolls must make up what is missing, and tell the futures apart. One bit more is a margin.
        missing_bits = max(-spare_bits, math.log2(futures)) + 1
        _report_ambiguous(answer, record, hypothesis, missing_bits)
        if significance.spare_bits(gap_doubt.log_chance) <= 0:
            _advise_on_gap(answer, hypothesis)
    elif is_complete or _is_beyond_doubt(matches[0], spare_bits):
        caveats = {match.found.caveat for match in matches} - {""}
        answer.status, answer.places = "unique", []
        answer.advice = [f"{each} Add a few results of any other call before you use it for that." for each in caveats]
        if all(match.seen.empty_rows for match in found):
            answer.advice.append(f"Empty rows, as in line {found[0].seen.empty_rows[0]}, stand for unseen rolls here.")
    else:
        answer.status, answer.advice = "unfinished", setbacks
    if futures > 1:
        answer.telling_roll, advice = candidates.telling_roll(matches)
        answer.advice.append(advice)
        answer.more_rolls = max(answer.more_rolls or 0, answer.telling_roll or 0) or None


def _without_unproven_seeds(matches: list[Match], hypothesis: Hypothesis) -> list[Match]:
    """Take back what the matches claim of a seed that was only guessed, as far as the rolls do not bear it out."""
    if caveat := _low_bits_caveat(hypothesis):  # another seed with the same low bits may be the true one
        matches = [replace(each, found=each.found._replace(seed=None, offset=None, caveat=caveat)) for each in matches]
    if not hypothesis.proves_seeding:  # the seed gives the state, but the game may have been seeded earlier
        matches = [replace(each, found=each.found._replace(may_rewind=True)) for each in matches]
    return matches


def _list_candidates(answer: Answer, matches: list[Match], futures: int, wanted: Wanted, spare_bits: float) -> None:
    """List the matches if their futures are few.

    Of many, list one that stands for a clear majority, if there is one.
    """
    if futures <= MAX_CANDIDATES:
        answer.candidates = [match.candidate(wanted, spare_bits) for match in matches[: 2 * MAX_CANDIDATES]]
    elif agreeing := candidates.majority(matches, wanted.after):
        answer.candidates = [agreeing[-1].candidate(wanted._replace(before=0), spare_bits)]
        answer.advice.append(f"{len(matches)} states fit, and {len(agreeing)} of them give these next results.")


def _report_ambiguous(answer: Answer, record: Record, hypothesis: Hypothesis, missing_bits: float) -> None:
    """Set the status, and the number of rolls that would give the missing evidence."""
    answer.status = "ambiguous"
    answer.more_rolls = hypothesis.seen.rolls_for(missing_bits)
    # A fit that may well be chance says little of where the truth lies, so the count must do for larger hypotheses too.
    if answer.more_rolls and not hypothesis.is_asked and record.log_false_match(hypothesis) > math.log2(LIKELY_CHANCE):
        larger = [each for each in record.all if each.size > hypothesis.size and each not in record.tried]
        if near := _rolls_for_all_near(record, larger):
            answer.more_rolls = max(answer.more_rolls, near.rolls)


def _advise_on_gap(answer: Answer, hypothesis: Hypothesis) -> None:
    for_gaps = hypothesis.seen.rolls_for_gaps()
    answer.more_rolls = None if for_gaps is None else max(answer.more_rolls or 0, for_gaps)
    answer.advice.append(
        f"The rolls after the gap at line {hypothesis.seen.gap_doubt.line} could fit a wrong place by chance. "
        "Add more of them, with no gap if you can."
    )


def _places(matches: list[Match]) -> list[Place]:
    starts = ((each.seen.engine.name, each.found.seed, each.found.offset or 0) for each in matches)
    return [Place(*start) for start in dict.fromkeys(starts)]


def _low_bits_caveat(hypothesis: Hypothesis) -> str:
    """The caveat for rolls that show only low bits, if a true state outside the hypothesis may share those.

    Suppose that the calls show only 20 bits. Then one of a million seeds is likely to fit whatever the true state is,
    and so proves nothing about the higher bits. If they show 40, a fit among those seeds is no accident.
    """
    bits = hypothesis.seen.shown_bits
    if hypothesis.is_everything or bits is None or significance.spare_bits(math.log2(hypothesis.size) - bits) > 0:
        return ""
    return low_bits_caveat(bits)


def _is_beyond_doubt(match: Match, spare_bits: float) -> bool:
    """Whether the part of the hypothesis that there was no time for cannot matter."""
    if match.seen.fitted_bits:  # other constants were chosen to fit too, so no evidence speaks against them
        return False
    return spare_bits > BEYOND_DOUBT and not candidates.has_fitting_neighbour(match)


def report_no_fit(answer: Answer, record: Record) -> None:
    """Fill in the answer where nothing fits: `none` if all that was due was searched, and otherwise `unfinished`."""
    unfinished = [each for each in record.unfinished if each not in record.tried]
    untried = [each for each in record.all if each not in record.tried and each not in unfinished]
    is_cut_short = bool(unfinished) or any(each.is_asked for each in untried)
    has_skipped_engines = len({each.seen.engine for each in untried + unfinished if record.is_due(each)}) > 1
    answer.status = "unfinished" if is_cut_short or has_skipped_engines else "none"
    _list_the_rest(answer, record, [])
    if has_skipped_engines:
        cure = f"Name yours with {option('engine')} if you know it, or allow more {option('seconds')}."
        answer.advice.insert(0, f"There was no time for every engine. {cure}")
    _advise_more_rolls(answer, record, untried + unfinished)
    engines = {each.seen.engine for each in record.all}
    if len(engines) == 1:
        _advise_every_seed(answer, record, untried)
    if any(each.seen.engine.is_seeded_by_games and _has_other_seeds(each) for each in untried + unfinished):
        answer.advice.append(
            f"For other seeds, give {option('seeds')}, as numbers or, if the game seeds by the clock, "
            "as the dates when it started."
        )
    if len(engines) == 1 and record.tried and not any(each.is_everything for each in record.tried):
        answer.advice.append(
            f"Seeds were tried as in {engines.pop().title}. "
            f"If the game seeds it in another way, give the state with {option('state')}."
        )
    if any(each.draws_after for each in _outermost(record.tried)):
        answer.advice.append(f"If the game had run for long, raise {option('within')}.")
    if not is_cut_short:
        answer.advice.append(_what_to_check(record))
    if any(each.method is None for each in unfinished) and not answer.more_rolls:
        answer.advice.append(
            "No known method finds any state from such rolls, however many. Finer ones with no gaps, such as whole "
            "draws or reals in full, may have one."
        )


def _what_to_check(record: Record) -> str:
    """Advice on the rolls themselves. Typos excuse wrong results only, so those who allowed some are told of slips."""
    advice = f"Check the game's formula round the call. For other draws between the rolls, try {option('gaps')} 0..20."
    if any(isinstance(each.seen, SeenRolls) and each.seen.tolerance.typos for each in record.all):
        return f"{advice} A roll that was missed or written twice is no typo, and was not allowed for."
    return f"{advice} For a wrong result, try {option('typos')} 1."


def _has_other_seeds(hypothesis: Hypothesis) -> bool:
    return not hypothesis.is_offered or hypothesis.seen.engine.has_more_seeds


def _advise_every_seed(answer: Answer, record: Record, untried: list[Hypothesis]) -> None:
    """Advise a sweep of every seed, if it is affordable. The system may give any, as it does in PHP and Mono."""
    whole = [each for each in untried if each.size == size_of(each.seen.engine.seeds) and not each.draws_after]
    seconds = sum(each.method.cost for each in whole if each.method and record.is_decisive(each))
    if 0 < seconds < LONGEST_ADVISED:
        seeds = whole[0].seen.engine.seeds
        advised = math.ceil(ADVISED_MARGIN * seconds / ADVISED_STEP) * ADVISED_STEP
        answer.advice.append(
            f"If the system seeded the game just before these rolls, try every seed: {option('seeds')} "
            f"{seeds[0]}..{seeds[-1]} {option('within')} 0 {option('seconds')} {advised}."
        )


def _advise_more_rolls(answer: Answer, record: Record, still_open: list[Hypothesis]) -> None:
    """Say how many more rolls would test the near hypotheses, and how many a far one.

    The far one is named only if there is one engine or no near count, since with many engines it would hardly be the
    user's.
    """
    near = _rolls_for_all_near(record, still_open)
    is_one_engine = len({each.seen.engine for each in record.all}) == 1
    far = _rolls_for_one_far(record, still_open) if is_one_engine or not near else None
    for count, hypothesis in filter(None, (near, far)):
        answer.more_rolls = answer.more_rolls or count
        more = "1 more roll" if count == 1 else f"{count:,} more rolls"
        answer.advice.append(f"About {more} would test {record.describe([hypothesis])[0]}.")


def _rolls_for_all_near(record: Record, still_open: list[Hypothesis]) -> _Need | None:
    """The rolls for the largest of the near hypotheses, which are enough for the smaller ones too.

    That count falls by one with each roll that the user adds. A count for only the next hypothesis would rise each time
    that one is ruled out.
    """
    near = [each for each in still_open if each.is_offered and each.size <= NEAR_STATES]
    near.sort(key=lambda each: (-each.size, -each.seen.engine.popularity))
    # A hypothesis that needs algebra may have no method for such rolls, so several are asked. One sweep will do.
    by_algebra = [each for each in near if _needs_algebra(each)]
    by_sweep = [each for each in near if not _needs_algebra(each)]
    for each in by_algebra[:MAX_ASKED] + by_sweep[:1]:
        if count := _rolls_needed(record, each):
            return _Need(count, each)
    return None


def _rolls_for_one_far(record: Record, still_open: list[Hypothesis]) -> _Need | None:
    """The fewest rolls for any of the larger hypotheses of the likeliest engines."""
    far = [each for each in still_open if each.is_offered and each.size > NEAR_STATES]
    likeliest = sorted(far, key=lambda each: -each.seen.engine.popularity)[:MAX_ASKED]
    needs = [_Need(count, each) for each in likeliest if (count := _rolls_needed(record, each))]
    return min(needs, key=lambda need: need.rolls, default=None)


def _needs_algebra(hypothesis: Hypothesis) -> bool:
    return hypothesis.is_everything and hypothesis.size > SWEPT_STATES


def _rolls_needed(record: Record, hypothesis: Hypothesis) -> int | None:
    """About how many more rolls would make the hypothesis decisive. None if no number of such rolls would do."""
    seen, missing_bits = hypothesis.seen, -significance.spare_bits(record.log_false_match(hypothesis))
    for_evidence = (seen.rolls_for(missing_bits) or 0) if missing_bits > 0 else 0
    if not _needs_algebra(hypothesis):
        return for_evidence
    if not isinstance(seen, SeenRolls):
        return None
    for_method = solvers.rolls_wanted(seen.rolls, seen.tolerance, for_evidence)
    return None if for_method is None else max(for_evidence, for_method)


def _list_the_rest(answer: Answer, record: Record, fits: Sequence[Fit]) -> None:
    """List what was ruled out, and what was not tested."""
    fitting = [each for each in record.all if any(fit.hypothesis.holds(each) for fit in fits)]
    ruled_out = _outermost([each for each in record.tried if each not in fitting])
    if fits:  # it would confuse to list what is assumed as ruled out too, though that is for other engines
        ruled_out = [each for each in ruled_out if not each.covers_the_same(fits[0].hypothesis)]
    answer.ruled_out = record.describe(ruled_out)
    searched = {*record.tried, *record.checked, *fitting}
    answer.untested = record.describe([each for each in record.all if each not in searched])


def _outermost(listed: list[Hypothesis]) -> list[Hypothesis]:
    """The hypotheses, without those that one of any state holds."""
    wholes = {each.seen: each for each in listed if each.is_everything}
    return [each for each in listed if wholes.get(each.seen, each) is each]
