"""From a log to the samples to judge: its players, its kinds of dice, and the order that it has lost.

`readings_of` is the entry. A log is of one of three kinds:

- Each roll has its own chance to hit. It becomes one sample of misses and hits.
- Each roll names its dice. Each kind of dice becomes a sample, and if there are several, `_pooled` joins them.
- It has only results. `readings` lists what they may be.

A *throw* is the dice that were rolled together, which are those of one line. Logs often lose the order of rolls: a bot
sorts each throw, or a spreadsheet sorts the whole column. The tests of order would blame the dice for that. So such
rolls are shuffled, or kept only as a *tally* of counts. Each shuffle is seeded by the log, so a log always gets the
same verdict.
"""

import random
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reroll.audit.chance import at_least
from reroll.audit.dice import Dice
from reroll.audit.formats import RollLog
from reroll.audit.formats.log import NOBODY, Reason, Risk, name_key
from reroll.audit.readings import Reading, readings
from reroll.audit.results import Results
from reroll.audit.samples import FEW_KINDS, MIN_GROUP_ROLLS, Array, Sample
from reroll.errors import RerollError
from reroll.options import option

MAX_GROUPS = 200  # a player's number must fit a byte
MAX_KINDS = 2000  # of dice, each of which needs its distribution worked out
MIN_SORTED_ROLLS = 20  # fewer may be in order by chance
SCORES = [f"a score of {tenth}" for tenth in range(1, 11)]  # the faces of a mixed log
SORTED_BEYOND_CHANCE = 1e-3  # the p-value below which the dice of each line are taken to have been sorted

_OTHER_DICE = Reason("rolls of other dice than were asked for", Risk.NONE)

Note = Callable[[str], None]


def readings_of(
    log: RollLog, values: range | None, weights: str | None, dice: Dice | None, note: Note
) -> list[Reading]:
    """The readings of a log, given what the user has said. It may shuffle the log's cells, and add to its omissions."""
    weights = weights or log.weights
    if (log.dice or log.chances) and (weights or (values and {each.totals for each in log.dice} != {values})):
        raise RerollError(
            f"{log.label} says what was rolled, so it takes no {option('values')} or {option('weights')}."
        )
    players, names = _players(log, note)
    lines = _forget_order(log, players, note)
    has_order = not log.unordered or not log.unordered.issuperset(log.lines)
    if log.chances:
        return [Reading(replace(_of_hits(log), players=players, names=names))]
    if log.dice:
        sample = _of_named_dice(log, dice, lines, players, names, note)
        for part in (sample, *sample.dice.values()):
            part.has_order = has_order
        return [Reading(sample)]
    found = readings(Results(log.cells, log.place, log.counts), values or log.values, weights, dice)
    notes = set[str]()
    for at, (sample, flag) in enumerate(found):
        sample.players, sample.names, sample.call, sample.has_order = players, names, log.call, has_order
        found[at] = Reading(_by_throws(sample, lines, notes.add, is_whole_log=True), flag)
    for message in notes:
        note(message)
    return found


def _players(log: RollLog, note: Note) -> tuple[Array | None, list[str]]:
    """Each roll's player, as an index, and the players' names. There are none if they are not to be judged apart."""
    # Spellings with the same key, such as "Ann" and "ann", are one player, who is shown by the first of them.
    keys = {name: name_key(name) for name in dict.fromkeys(log.players)}
    spellings = {key: name for name, key in reversed(keys.items())}
    if len(spellings.keys() - {NOBODY}) < 2:
        return None, []
    if len(spellings) > MAX_GROUPS:
        note(f"{log.label} has over {MAX_GROUPS} players or groups, so they are not judged apart.")
        return None, []
    index = {name: number for number, name in enumerate(sorted(spellings))}
    return np.array([index[keys[name]] for name in log.players], np.uint8), [spellings[name] for name in index]


def _forget_order(log: RollLog, players: Array | None, note: Note) -> Array:
    """Shuffle the rolls whose order depends on their results, and return a number for each roll's throw.

    Those are the rolls on the lines in `log.unordered`. They are shuffled in the log itself, and only among rolls of
    the same dice and player, so that every count stays as it was. Each then counts as a throw of its own, since the
    throws of two exploding dice, say, are never a double.
    """
    throws = np.array(log.lines, np.int64)
    if not log.unordered:
        return throws
    unordered = np.flatnonzero(np.isin(throws, list(log.unordered))).tolist()
    by_dice_and_player = defaultdict(list)
    for index in unordered:
        dice = log.dice[index] if log.dice else None
        player = None if players is None else players[index]
        by_dice_and_player[dice, player].append(index)
    source = random.Random(zlib.crc32("".join(log.cells).encode(errors="replace")))
    for indexes in by_dice_and_player.values():
        rolls = source.sample([(log.cells[index], log.lines[index]) for index in indexes], len(indexes))
        for index, (cell, line) in zip(indexes, rolls, strict=True):
            log.cells[index], log.lines[index] = cell, line
            throws[index] = -1 - index  # a number that no line and no other roll has
    note(f"The log does not show in which order {len(unordered):,} rolls came, so only their counts are judged.")
    return throws


def _of_hits(log: RollLog) -> Sample:
    chances, symbols = np.array(log.chances), np.array([cell == "hit" for cell in log.cells], np.uint16)
    overall = np.array([1 - chances.mean(), chances.mean()])
    return Sample(
        symbols, ["miss", "hit"], overall, "hits and misses", odds="each with its own chance", hit_chances=chances
    )


def _of_named_dice(
    log: RollLog, wanted: Dice | None, lines: Array, players: Array | None, names: list[str], note: Note
) -> Sample:
    """The sample of a log that names each roll's dice. Several kinds are pooled, unless one is `wanted`."""
    kinds: dict[Dice, list[int]] = {}
    for index, dice in enumerate(log.dice):
        kinds.setdefault(dice.bare, []).append(index)
    if wanted:
        # A log may list the dice of 2d6 one by one. Asking for 2d6 then picks its single d6.
        its_die = (each for each in kinds if each.is_one_die and each.terms[0].sides == wanted.terms[0].sides)
        same = wanted.bare if wanted.bare in kinds else next(its_die, None)
        if same is None:
            raise RerollError(f"{log.label} names its dice, and has no {wanted}. Leave out {option('dice')}.")
        for other in (each for each in kinds if each != same):
            log.leave_out(_OTHER_DICE, log.lines[kinds[other][0]], str(other), len(kinds[other]))
        kinds = {same: kinds[same]}
    if len(kinds) > MAX_KINDS:
        raise RerollError(f"{log.label} has over {MAX_KINDS:,} kinds of dice. Pick one with {option('dice')}.")
    parts, notes = {}, set[str]()
    for indexes in sorted(kinds.values(), key=len, reverse=True):
        sample = _of_one_kind(log, indexes)
        sample.players, sample.names = None if players is None else players[indexes], names
        parts[sample.described] = indexes, _by_throws(sample, lines[indexes], notes.add, len(kinds) == 1)
    for message in notes:
        note(message)
    if len(parts) == 1:
        return next(iter(parts.values()))[1]
    return replace(_pooled(parts, len(log.cells)), players=players, names=names)


def _of_one_kind(log: RollLog, indexes: list[int]) -> Sample:
    """Rolls of the same dice. If their modifiers differ, each is taken off."""
    cells, counts = [log.cells[index] for index in indexes], [log.counts[index] for index in indexes if log.counts]
    dice, results = log.dice[indexes[0]], Results(cells, lambda at: log.place(indexes[at]), counts)
    if all(log.dice[index].modifier == dice.modifier for index in indexes):
        return results.as_dice(dice)
    totals = [results.numbers[code] for code in results.codes]
    for index, total in zip(indexes, totals, strict=True):
        if total not in (possible := log.dice[index].totals):
            gives = f"{log.dice[index]} gives, {possible[0]} to {possible[-1]}"
            raise RerollError(f"{log.place(index)}: {log.cells[index]} is outside what {gives}.")
    bare = [str(int(total) - log.dice[index].modifier) for index, total in zip(indexes, totals, strict=True)]
    sample = Results(bare, lambda at: log.place(indexes[at])).as_dice(dice.bare)
    sample.remark = "without their modifiers"
    return sample


def _pooled(parts: dict[str, tuple[list[int], Sample]], size: int) -> Sample:
    """Each roll as a score from 1 to 10: the tenth of its own dice's results in which its percentile lies.

    A result covers a range of percentiles. A seeded choice within that range makes fair rolls exactly uniform.
    """
    percentiles = _noise(np.concatenate([sample.symbols for _, sample in parts.values()]), size)
    for indexes, sample in parts.values():
        below = np.cumsum(sample.chances) - sample.chances
        percentiles[indexes] = below[sample.symbols] + percentiles[indexes] * sample.chances[sample.symbols]
    symbols = np.minimum(percentiles * 10, 9).astype(np.uint16)
    dice = {name: part for name, (_, part) in parts.items() if len(parts) <= FEW_KINDS or part.total >= MIN_GROUP_ROLLS}
    described = f"{len(parts)} kinds of dice, each roll scored from 1 (the lowest tenth for its dice) to 10"
    return Sample(symbols, SCORES, np.full(10, 0.1), described, numbers=np.arange(1, 11), dice=dice, is_pooled=True)


def _by_throws(sample: Sample, lines: Array, note: Note, is_whole_log: bool) -> Sample:
    """The sample with its throws marked, where each line is one throw.

    Sorting is no fault of the dice. So a sorted log becomes a tally, and the dice of sorted lines are shuffled.
    """
    if sample.tally is not None or sample.total < 3 or not len(lines):
        return sample
    steps = np.sign(np.diff(sample.symbols.astype(np.int32)))
    is_monotone = steps.any() and (steps.min() >= 0 or steps.max() <= 0)
    faces_seen = np.count_nonzero(sample.counts)
    # "1 1 1 2 2 2 3 3..." has been sorted. "1 2 3 4..." or "1 1 1 2 2 2" may be what a broken generator gave.
    has_repeats = sample.total >= MIN_SORTED_ROLLS and faces_seen > 2 and sample.total > 2 * faces_seen
    if is_monotone and has_repeats and is_whole_log and sample.players is None:
        note("The rolls are in sorted order, so only their counts are judged.")
        return replace(sample, symbols=sample.symbols[:0], tally=sample.counts, written=(), span=None, residues=None)
    throw = np.r_[0, np.cumsum(np.diff(lines) != 0)]  # each roll's throw, numbered from 0
    has_several_dice = throw[-1] < len(throw) - 1
    sample.throws = throw.astype(np.uint32) if has_several_dice else None
    if not _are_sorted(throw, steps):
        return sample
    note("The dice of a line are in sorted order, so their order within it is not judged.")
    # Sorting by the throw and then by noise shuffles each throw's dice among themselves.
    shuffled = sample.picked(np.lexsort((_noise(sample.symbols, len(throw)), throw)))
    return replace(shuffled, is_shuffled=True)


def _are_sorted(throw: Array, steps: Array) -> bool:
    """Whether more throws are in order than chance explains.

    `throw` has each roll's throw, numbered from 0, and `steps` the sign of the change from each roll to the next.
    """
    is_within_throw = np.diff(throw) == 0

    def has_step(sign: int) -> Array:
        """For each throw, whether it has a step of this sign between two of its dice."""
        return np.bincount(throw[1:][is_within_throw & (steps == sign)], minlength=throw[-1] + 1) > 0

    rises, falls = has_step(1), has_step(-1)
    varied = rises | falls  # a throw of equal dice shows nothing
    if not varied.any():
        return False
    # n dice that differ have at least n orders, so such a throw is sorted by chance at most once in n.
    chance = float(np.mean(1 / np.bincount(throw)[varied]))
    in_order = max((varied & ~rises).sum(), (varied & ~falls).sum())
    return at_least(int(in_order), int(varied.sum()), chance) <= SORTED_BEYOND_CHANCE


def _noise(symbols: Array, size: int) -> Array:
    """Reals from 0 to 1 that the log itself seeds. One fixed seed would leave the same pattern in every log."""
    return np.random.default_rng(zlib.crc32(symbols.tobytes())).random(size)
