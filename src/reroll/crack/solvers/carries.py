"""xorshift128+ from the sums that it puts out, as browsers' Math.random does.

Its state is two words of a sequence in which each word follows linearly from the two before it, and a draw is the sum
of two neighbours. So n draws in a row are the sums of n + 1 words. A sum is not linear, because of its carries, and a
double does not show its lowest bits. So the words are guessed one *column* at a time, which is the same bit of each
word. A partial guess is dropped as soon as a sum or one bit of the recurrence contradicts it, and in a good order of
columns few guesses are alive at once.

A *sum* is one draw, as the `Window` of its bits that a roll shows. A *run* is sums at consecutive positions, and a
*part* is a short run that is solved by itself. `plan` picks the parts, and `_sequences` finds the words for each. Its
guesses are an array, here for three sums:

    words[0]   ....?????1011????....     sums[0] = words[0] + words[1]
    words[1]   ....?????0010????....     sums[1] = words[1] + words[2]
    words[2]   ....?????1110????....     words[2] follows from words[0] and words[1]
    words[3]   ....?????0111????....     and so on; four columns are filled, and unknown bits are stored as 0

The *support* of a bit of the recurrence is the columns that are needed to check it. `_column_order` completes supports
as early as it can. The order affects only the speed.
"""

import statistics
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING

from reroll.compiler_hints import cached_constant
from reroll.crack import costs
from reroll.crack.solvers.plan import Placed, Plan, Proposal, rewound
from reroll.crack.solvers.windows import Window, windows
from reroll.crack.sweeps import Budget, Unfinished
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator, linear_step
from reroll.engines.cores.xorshift128plus import backward, forward, forward_with_sign

if TYPE_CHECKING:
    from reroll.algebra.arrays import Flags, Words

MAX_LINES = 200  # a run of sums is sought among this many of the first lines
# A sum is exact if this many of its bits are known, as they are from a double with 14 decimal digits. With fewer bits
# in all the sums, too many guesses stay alive.
EXACT_BITS = 44
# About one double in a thousand happens to print with fewer digits. Down to this many bits, or 9 digits, its sum is
# vague but usable. One vague sum among five was measured to cost nothing. Among four, it takes up to ten times as long.
VAGUE_BITS = 28
FEWEST_SUMS = 3  # two doubles show only 106 bits, and the state has 128
USUAL_SUMS = 4  # they take about 0.02 s, where three take a second or more; replay checks any others
MAX_RUN = 2 * USUAL_SUMS  # enough for USUAL_SUMS on one side of the end of a cache
MAX_GUESSES = 2**26  # in all, which take about half a minute
BATCH = 2**14  # guesses that are extended at once; they fit in the processor's cache
PROBES = 8  # steps that are compared with this core's, to recognise an engine


class _Order(Enum):
    """How an engine hands out its sums."""

    FORWARD = auto()
    CACHED = auto()  # it fills a cache, and empties that last first, as V8 does


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    """The plan for these lines. It is None if the engine is not xorshift128+, or if too few sums in a row are known."""
    order = _order_of_sums(engine)
    if order is None:
        return None
    found = [window for line in lines[:MAX_LINES] for window in windows(line)]
    parts = _forward_parts(found) if order is _Order.FORWARD else _cached_parts(found)
    if not parts:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        for part in parts:  # a cache hands its sums out in the reverse of the order in which they were made
            sums = part if order is _Order.FORWARD else part[::-1]
            for words in _sequences(sums, _keeps_sign(engine), budget):
                yield from map(Proposal, _starts(engine, words, part[0].position))

    return Plan("a search over the carries of its sums", costs.CARRIES * len(parts), propose)


@cached_constant
def _order_of_sums(engine: type[Engine]) -> _Order | None:
    """None for any engine but xorshift128+. A third word of state is the place in a cache."""
    widths = state.word_bits(engine)
    if widths[:2] != (64, 64) or len(widths) > 3:
        return None
    rng, step = any_generator(engine), forward_with_sign if _keeps_sign(engine) else forward
    is_forward = is_cached = True
    for _ in range(PROBES):
        a, b = state.get_words(rng)[:2]
        draw = rng.draw()
        after = tuple(state.get_words(rng)[:2])
        is_forward = is_forward and after == step(a, b) and draw == sum(after) % 2**64
        is_cached = is_cached and after == backward(a, b) and draw == (a + b) % 2**64
    if is_forward:
        return _Order.FORWARD
    return _Order.CACHED if is_cached else None


@cached_constant
def _keeps_sign(engine: type[Engine]) -> bool:
    """Whether the engine's right shifts copy the top bit, as older Safari's did."""
    rng = any_generator(engine, 1 << 63)
    rng.draw()
    return tuple(state.get_words(rng)) == forward_with_sign(0, 1 << 63)


def _known_bits(window: Window) -> int:
    """About how many bits of the draw the window fixes: those that it spans, less those of its interval's width."""
    return 0 if window.modulus else window.bits - (window.hi - window.lo).bit_length()


def _longest_run(found: list[Window], most_vague: int) -> list[Window]:
    """The beginning of the longest run of draws in a row that are exact, but for at most `most_vague` vague ones."""
    longest: list[Window] = []
    run: list[Window] = []
    for window in found:
        if _known_bits(window) < VAGUE_BITS:
            continue
        follows = bool(run) and window.position == run[-1].position + 1
        run = [*run, window] if follows else [window]
        while sum(_known_bits(each) < EXACT_BITS for each in run) > most_vague:
            run = run[1:]
        if len(run) > len(longest):
            longest = run
        if len(longest) == MAX_RUN:
            break
    return longest


def _forward_parts(found: list[Window]) -> list[list[Window]]:
    """The one run of sums that is quickest to solve, or none if there are too few."""
    exact, with_vague = _longest_run(found, 0), _longest_run(found, 1)
    if len(exact) >= USUAL_SUMS:
        parts = [exact[first : first + USUAL_SUMS] for first in range(len(exact) - USUAL_SUMS + 1)]
        return [max(parts, key=lambda part: min(map(_known_bits, part)))]
    if len(with_vague) >= USUAL_SUMS:
        return [with_vague[: USUAL_SUMS + 1]]  # one more sum, if there is one, makes up for the vague one
    return [exact] if len(exact) >= FEWEST_SUMS else []


def _cached_parts(found: list[Window]) -> list[list[Window]]:
    """Runs of sums, of which at least one is sure to come from one filling of the cache; none if there are too few.

    The cache may be refilled anywhere. Of 2n - 1 sums in a row, the first n or the last n then lie on one side of that.
    With five or six sums, only the slow runs of three are sure to, so the quick runs of four are merely tried first.
    """
    for most_vague in (0, 1):
        run = _longest_run(found, most_vague)
        if len(run) >= 2 * FEWEST_SUMS - 1:
            sizes = [USUAL_SUMS] if len(run) >= 2 * USUAL_SUMS - 1 else [USUAL_SUMS, FEWEST_SUMS]
            return [end for size in sizes for end in (run[:size], run[-size:])]
    return []


def _starts(engine: type[Engine], words: list[int], position: int) -> Iterator[Engine]:
    """Yield each generator, as it was at the first line, that makes these words into the sums from `position` on."""
    rng = any_generator(engine)
    if _order_of_sums(engine) is _Order.FORWARD:
        state.set_words(rng, words[:2])  # the state after that draw
        yield rewound(rng, position + 1)
        return
    # That draw is the sum of the last two words. The cache holds at least the other sums, and perhaps more after them.
    linear = linear_step(engine)
    cache_size = len(linear.phases) if linear else 0  # each place in the cache is a phase of the step
    for left_in_cache in range(len(words) - 2, cache_size):
        state.set_words(rng, [*words[-2:], left_in_cache])
        yield rewound(rng, position)


def _sequences(sums: list[Window], keeps_sign: bool, budget: Budget) -> Iterator[list[int]]:
    """Yield every sequence of words whose neighbours add up to these sums.

    Guesses are kept in arrays with a row for each word of the sequence, and a guess at each index of the second axis.
    """
    import numpy as np

    top = min(each.top for each in sums)  # from this column up, not all the sums show anything
    # The order of the columns suits the typical sum, so that one vague sum does not spoil it.
    lowest = statistics.median_low(map(_lowest_shown_column, sums))
    order = _column_order(range(lowest, top), len(sums), keeps_sign)
    tried = 0
    # Each entry has how many columns are filled, and a batch of guesses.
    waiting: list[tuple[int, Words]] = [(0, np.zeros((len(sums) + 1, 1), np.uint64))]
    while waiting:  # depth first, so that memory is bounded
        filled, words = waiting.pop()
        budget.check(filled, len(order))
        tried += words.shape[1]
        if tried > MAX_GUESSES:
            raise Unfinished("These results leave too many guesses. Record eight or more in a row, with all digits.")
        if filled == len(order):
            yield from words.T.tolist()
            continue
        words = _with_column(words, order[filled], set(order[: filled + 1]), sums, top, keeps_sign)
        waiting += [(filled + 1, words[:, first : first + BATCH]) for first in range(0, words.shape[1], BATCH)]


def _lowest_shown_column(total: Window) -> int:
    """About the lowest column of which the sum says anything.

    An interval of 256 values leaves 8 columns uncertain. The top three of those still say a little, so the answer is
    then 5 columns above the window's lowest.
    """
    return total.low + ((total.hi - total.lo) >> 3).bit_length()


def _with_column(
    words: "Words", column: int, known: set[int], sums: list[Window], top: int, keeps_sign: bool
) -> "Words":
    """Return the guesses with this column filled in every way that nothing contradicts.

    `known` has the columns that are filled, with this one. The sums show nothing from column `top` up.
    """
    import numpy as np

    # The bits of the recurrence for which all the columns are known.
    checkable = np.uint64(sum(1 << bit for bit, support in enumerate(_supports(keeps_sign)) if support <= known))
    # A sum can be checked on the unbroken block of known columns round this one.
    block_start, block_end = column, column + 1
    while block_start - 1 in known:
        block_start -= 1
    while block_end in known:
        block_end += 1
    for row in range(len(words)):
        count = words.shape[1]
        # Each guess is doubled. The first copy keeps a 0 in this word's bit, and the second gets a 1.
        words = np.concatenate([words, words], axis=1)
        words[row, count:] |= np.uint64(1 << column)
        fits = np.ones(2 * count, bool)
        if row >= 1 and column < top:
            fits &= _adds_up(words[row - 1], words[row], sums[row - 1], block_start, min(block_end, top))
        if row >= 2:
            fits &= ((_following(words[row - 2], words[row - 1], keeps_sign) ^ words[row]) & checkable) == 0
        words = words[:, fits]
    return words


def _following(a: "Words", b: "Words", keeps_sign: bool) -> "Words":
    """The word after a and b. It repeats the core's `forward` or `forward_with_sign`, with their shifts, for arrays."""
    import numpy as np

    t = a ^ (a << np.uint64(23))
    shifted_as = np.int64 if keeps_sign else np.uint64
    following: Words = t ^ b ^ ((t.view(shifted_as) >> 17) ^ (b.view(shifted_as) >> 26)).view(np.uint64)
    return following


def _adds_up(a: "Words", b: "Words", total: Window, first_column: int, end_column: int) -> "Flags":
    """For each guess, whether the columns of a + b from `first_column` up to `end_column` can be those of the total."""
    import numpy as np

    lowest_sum, highest_sum = total.start, total.start + total.width - 1
    least, most = lowest_sum >> first_column, highest_sum >> first_column
    if first_column > 0:  # a carry from the unknown columns below may make up the difference
        least -= 1
    mask, shift = 2 ** (end_column - first_column) - 1, np.uint64(first_column)
    # The range may wrap round within these columns. x is in it exactly if (x - least) & mask <= most - least.
    above_least = ((a >> shift) + (b >> shift) - np.uint64(least % 2**64)) & np.uint64(mask)
    return above_least <= np.uint64(min(most - least, mask))


@cache
def _supports(keeps_sign: bool) -> list[set[int]]:
    """For each bit of the recurrence, the columns that checking it needs: its own, and those that it follows from."""
    step = forward_with_sign if keeps_sign else forward
    effects = [step(1 << column, 0)[1] | step(0, 1 << column)[1] for column in range(64)]
    return [{bit} | {column for column in range(64) if (effects[column] >> bit) & 1} for bit in range(64)]


@cache
def _column_order(observed: range, sums: int, keeps_sign: bool) -> list[int]:
    """Order the columns greedily: next come those of the bit of the recurrence that lets the guesses grow the least.

    `observed` has the columns that the sums show, and `sums` is their number.
    """
    order: list[int] = []
    supports = _supports(keeps_sign)

    def growth(support: set[int]) -> float:
        """About how often the guesses double if these columns come next, but for a term that all choices share."""
        known, doublings = set(order), 0.0
        for column in sorted(support - known):
            if column not in observed:
                doublings += sums + 1  # each word's bit is free
            elif column == 0 or column - 1 in known or column + 1 in known:
                doublings += 1  # the first word's bit is free, and each sum fixes the next
            else:
                doublings += 1 + sums / 2  # no neighbour tells the carries, so each sum says only about half
            known.add(column)
        # Each bit of the recurrence that can be checked halves the guesses, for each word after the first two.
        return doublings - (sums - 1) * sum(each <= known for each in supports)

    while len(order) < 64:
        unfinished = [support for support in supports if not support <= set(order)]
        order += sorted(min(unfinished, key=growth) - set(order))
    return order
