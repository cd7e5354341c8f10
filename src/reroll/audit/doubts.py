"""Whether a verdict holds whatever a log leaves open: the rolls that were left out, and what its labels mean.

Both entries run after `judging`, and can only turn a verdict into "unclear". The reader of a log records each line that
it leaves out, with a `Risk` (see `formats.log`). The worst case is then assumed:

- A pass stands if the unread rolls are too few to hide a bias. Among 400 rolls, that is up to 10.
- A failure stands if it would remain with every missing roll as fair as it could be. Too few 1s is no proof of
  cheating, if the lines that could not be read might be those 1s.
"""

import math
from dataclasses import replace

import numpy as np

from reroll.audit.chance import either_way
from reroll.audit.dependence import pairs_of
from reroll.audit.formats.log import Risk, RollLog, name_key
from reroll.audit.judging import ALARM, OF_COUNTS, Audit, tests_of_odds
from reroll.audit.samples import MIN_GROUP_ROLLS, Array, Sample
from reroll.errors import shorten
from reroll.options import option

USUAL_TESTS = 10  # a sample's alarm is shared among about this many tests
# Taking single rolls out by their results leaves the rest independent, so it causes no fault of order but these.
_SWAYED_BY_OMISSIONS = {"comparison", "droughts", "low bits"}
# The highest results that point to a roll with a bonus, and to neither 3d6, a d20 nor a d100.
_HIGHEST_WITH_A_BONUS = {str(total) for total in range(13, 51)} - {"18", "20"}


def allow_for_labels(result: Audit, log: RollLog, knows_dice: bool) -> None:
    """Make a failure unclear if the log's labels could explain it."""
    if result.verdict != "fail":
        return
    if log.smaller_die and not knows_dice:
        summary = f'The rolls of "{shorten(log.smaller_die)}" may be those of a smaller die, and the log does not say.'
        result.doubt(summary, result.assumed, f"{option('dice')} or {option('values')}, or name each roll's dice")
        return
    if not knows_dice and result.groups and _highest(log) in _HIGHEST_WITH_A_BONUS:
        summary = "The rolls may be totals with modifiers that differ, and the log does not say."
        cure = f"{option('dice')} or {option('values')}, or give the natural rolls or each roll's formula"
        result.doubt(summary, result.assumed, cure)
        return
    # The groups differ and the whole is fair, as happens if the rolls were sorted into groups by their results.
    is_fair_as_a_whole = all(test.status != "fail" for test in result.tests if test.name != "comparison")
    if is_fair_as_a_whole and any(map(_is_sorted_into_groups, result.sample.dice.values() or [result.sample])):
        summary = "Some groups share no result with the rest, so their names may only tell what was rolled."
        result.doubt(summary, "a log of different players", "if not, take those names out")


def _highest(log: RollLog) -> str:
    return max(filter(str.isdecimal, set(log.cells)), key=float, default="")


def _is_sorted_into_groups(sample: Sample) -> bool:
    """Whether its groups fall into sets that have no face in common, as "Ann passes" and "Ann falls" do."""
    if sample.players is None:
        return False
    faces = [set(sample.symbols[sample.players == number].tolist()) for number in range(len(sample.names))]
    # Begin with the group that has the most faces, and add every group that shares a face with those reached so far.
    reached = max(faces, key=len).copy()
    while joined := [each for each in faces if each & reached and not each <= reached]:
        reached.update(*joined)
    apart = sum(int(sample.counts[face]) for face in set().union(*faces) - reached)
    return apart >= MIN_GROUP_ROLLS


def allow_for_omissions(result: Audit, log: RollLog) -> None:
    """Make the verdict unclear if the rolls that are missing could turn it."""
    result.left_out = log.account()
    others = [each for reason, each in log.omissions.items() if reason.risk is Risk.OTHER_DICE]
    if result.verdict == "pass" and not _are_few(sum(each.count for each in others), result.sample):
        summary = f"The log may have rolls of other dice, which were not judged. The first is at {others[0].first}."
        result.doubt(summary, "only the other rolls that matter", f"name each key in turn with {option('column')}")
        return
    risks = (Risk.UNREAD,) if result.verdict == "pass" else (Risk.UNREAD, Risk.UNKNOWN)
    risky = {reason: each for reason, each in log.omissions.items() if reason.risk in risks}
    if not risky or result.verdict not in ("pass", "fail"):
        return
    # An omission is one roll or one line. A line is taken to hold as many rolls as the average one that was read.
    dice_a_line = len(log.cells) / len(set(log.lines))

    def missing(player: str | None) -> int:
        """The rolls that may be missing from the whole log, or from one player's."""
        total = 0.0
        for reason, each in risky.items():
            of_others = sum(
                count for name, count in each.of_players.items() if player and name_key(name) != name_key(player)
            )
            total += (each.count - of_others) * (1 if reason.are_single else dice_a_line)
        return math.ceil(total)

    if result.verdict == "pass":
        holds = _are_few(missing(None), result.sample)
    else:
        groups = [(part, name if name in result.sample.names else None) for name, part in result.groups.items()]
        holds = any(_fails_anyway(part, missing(player)) for part, player in [(result, None), *groups])
    if not holds:
        reason, most = max(risky.items(), key=lambda item: item[1].count)
        summary = f"The verdict depends on {most.count:,} {reason.what}. The first is at {most.first}."
        result.doubt(summary, "chance which rolls are missing", "delete those lines to say so, or else correct them")


def _are_few(missing: int, sample: Sample) -> bool:
    """Whether the missing rolls are no more than chance moves a count: the standard deviation of half the rolls."""
    return missing <= math.sqrt(sample.total) / 2


def _fails_anyway(part: Audit, missing: int) -> bool:
    """Whether a failure would stand even if the missing rolls had been as favourable as possible."""
    failed = {test.name for test in part.tests if test.status == "fail"}
    sample = part.sample
    if sample.hit_chances is not None:  # the missing shots' chances are not known, so no best case can be built
        return bool(failed) and _are_few(missing, sample)
    other_failures = failed - OF_COUNTS
    # Where a line has several dice, leaving lines out by their results can sway any test of order but cracking.
    unswayed = other_failures - _SWAYED_BY_OMISSIONS if sample.throws is None else other_failures & {"crack"}
    if unswayed or (other_failures and _are_few(missing, sample)):
        return True
    # For the doubles and the counts, the best case can be built and tested.
    if "doubles" in failed and _doubles_fail(sample, missing):
        return True
    if not failed & OF_COUNTS:
        return False
    tests = tests_of_odds(_fairest(sample, missing))
    return any(test.p_value is not None and test.p_value < ALARM / USUAL_TESTS for test in tests)


def _fairest(sample: Sample, missing: int) -> Sample:
    """The sample as a tally, with the missing rolls where they even it most. They may all be of any one kind."""
    tally = _evened(sample.counts, sample.chances, missing)
    main_dice = [_fairest(dice, missing) for dice in sample.main_dice]
    return replace(sample, symbols=sample.symbols[:0], tally=tally, span=None, residues=None, main_dice=main_dice)


def _doubles_fail(sample: Sample, missing: int) -> bool:
    """Whether the doubles still fail if the missing throws bring their count as near to fair as they can."""
    first_dice = pairs_of(sample)
    doubles = int((sample.symbols[first_dice] == sample.symbols[first_dice + 1]).sum())
    chance = float(sample.chances @ sample.chances)
    missing_throws = missing // 2
    throws = len(first_dice) + missing_throws
    fairest = min(max(round(chance * throws), doubles), doubles + missing_throws)
    return either_way(fairest, throws, chance) < ALARM / USUAL_TESTS


def _evened(counts: Array, chances: Array, missing: int) -> Array:
    """The counts if the missing rolls had shown the faces that are furthest below their shares.

    This is water-filling: bisection finds the largest total whose fair counts the missing rolls can fill up to.
    """
    low, high = 0.0, float(counts.sum() + missing)
    # It goes on to a hundredth of a roll, or for a huge tally as closely as a float can.
    while high - low > 0.01 * (1 + low * 1e-9):
        middle = (low + high) / 2
        if np.maximum(middle * chances - counts, 0).sum() > missing:
            high = middle
        else:
            low = middle
    return np.asarray(np.maximum(counts, np.rint(low * chances)), np.int64)
