"""Mending the cells of a log of any format: "Nat 20!" is 20, and a few slips of the pen in a long log are left out.

A "slip" is a cell that cannot be a roll, such as 77 or "oops" among rolls of a d6. What is possible comes from the dice
if they are known, and otherwise from what most cells are. Slips are left out all together or not at all: if the
impossible cells look like rolls of other dice, the log stays whole, so that the audit refuses it and names one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from reroll.audit.dice import Dice, parse
from reroll.audit.faces import EVEN_FAMILIES
from reroll.audit.formats import percentiles
from reroll.audit.formats.log import LONG_LOG, Layout, Reason, Risk, RollLog
from reroll.tables import NUMBER

MAX_SLIPS = 0.05  # a larger share of faulty cells suggests the wrong column or the wrong dice, and is refused
MAX_REPEATS, REPEATS_SHARE = 3, 0.01  # an impossible number that comes more often than both is a face of other dice
TAIL = 0.02  # this share of the rolls is passed over at each end, to see the range of the rest
MAX_DISTINCT = 5000  # a log with more different cells has reals or a wide range, in which a slip does not show

DECORATED = re.compile(
    r"""
    [*_]* (?P<natural>nat(?:ural)?\.?[ ]?)? (?P<number>\d{1,3}) [*_!]*  # "**20**", or "Nat 20!"
    (?:[ ]?\(?(?:crit\w*|fumble|nat)[!)]*)?                             # and perhaps " (crit)"
    """,
    re.IGNORECASE | re.VERBOSE,
)

_IMPOSSIBLE = Reason("cells that cannot be rolls", Risk.UNREAD, are_single=True)


def mended(log: RollLog, layout: Layout) -> RollLog:
    """Mend the log in place, and return it."""
    if log.counts or log.chances or len(set(log.cells[: 2 * MAX_DISTINCT])) > MAX_DISTINCT:
        return log
    _undecorate(log, layout)
    percentiles.join(log)
    if len(log.cells) >= LONG_LOG:
        _leave_out_slips(log, layout)
    return log


def _undecorate(log: RollLog, layout: Layout) -> None:
    """Replace cells such as "**20**" and "Nat 20!" by their numbers, in place."""
    decorated = {
        cell: match for cell in set(log.cells) if not cell.isdecimal() and (match := DECORATED.fullmatch(cell))
    }
    if not decorated:
        return
    for at, cell in enumerate(log.cells):
        if match := decorated.get(cell):
            dice = log.dice[at] if log.dice else layout.dice
            modifier = dice.modifier if dice and match["natural"] else 0  # among totals, a "Nat 20" lacks its modifier
            log.cells[at] = str(int(match["number"]) + modifier)


def _leave_out_slips(log: RollLog, layout: Layout) -> None:
    """Leave out the cells that cannot be rolls, if they are few. If not, they all stay, to be refused later."""
    by_dice: dict[Dice | None, Counter[str]] = defaultdict(Counter)
    if log.dice:
        for (dice, cell), count in Counter(zip(log.dice, log.cells, strict=True)).items():
            by_dice[dice][cell] = count
    else:
        by_dice[layout.dice] = Counter(log.cells)
    slips: dict[tuple[Dice | None, str], int] = {}
    for kind, counts in by_dice.items():
        is_possible = _test_of_possible_cells(counts, kind, layout.values or log.values, bool(layout.weights))
        found = {cell: count for cell, count in counts.items() if not is_possible(cell)}
        often = max(MAX_REPEATS, REPEATS_SHARE * counts.total())
        if any(parse(cell) or (count > often and NUMBER.fullmatch(cell)) for cell, count in found.items()):
            return  # they are rolls of other dice, or a heading for such rolls
        if sum(found.values()) > max(MAX_SLIPS * counts.total(), 1):
            return
        slips |= {(kind, cell): count for cell, count in found.items()}
    if not 0 < sum(slips.values()) <= MAX_SLIPS * len(log.cells):
        return
    kept = []
    for at, cell in enumerate(log.cells):
        if (log.dice[at] if log.dice else layout.dice, cell) in slips:
            log.leave_out(_IMPOSSIBLE, log.lines[at], cell, player=log.players[at] if log.players else None)
        else:
            kept.append(at)
    if not log.dice:  # a word may be a title above the rolls of another die, so each slip begins a new part
        # `at - kept_before` is the number of slips before the cell.
        log.compare_dice((f"part {at - kept_before + 1}", log.cells[at]) for kept_before, at in enumerate(kept))
    log.rearrange(kept)


def _test_of_possible_cells(
    counts: Counter[str], dice: Dice | None, values: range | None, has_weights: bool
) -> Callable[[str], bool]:
    """A test that accepts the possible cells, judged by the dice or else by what most of these cells are."""
    numbers = {cell: float(cell) for cell in counts if NUMBER.fullmatch(cell)}
    whole = {cell: int(number) for cell, number in numbers.items() if number.is_integer()}

    def are_most(fits: Callable[[str], bool]) -> bool:
        return 2 * sum(count for cell, count in counts.items() if fits(cell)) > counts.total()

    def is_in(family: dict[str, int], cell: str) -> bool:
        return cell.lower() in family

    if not are_most(whole.__contains__):
        # They may be reals, coins or moves. Among other names, and with the user's own, anything is possible.
        tests: list[Callable[[str], bool]] = [numbers.__contains__]
        if not has_weights:
            tests += [partial(is_in, family) for family in EVEN_FAMILIES]
        return next(filter(are_most, tests), lambda cell: True)
    if dice:
        values = dice.totals
        if dice.is_one_die and values in (range(1, 11), range(1, 101)) and values[-1] not in whole.values():
            values = range(values[-1])  # such dice show 0 or 00 for their highest
    elif not values and not has_weights:
        values = _likely_range(Counter({number: counts[cell] for cell, number in whole.items()}))
    return lambda cell: cell in whole and (values is None or whole[cell] in values)


def _likely_range(counts: Counter[int]) -> range | None:
    """The range that nearly all rolls fill, with half of it to spare on each side.

    Rolls from 1 to 20 give -9 to 30. So 177 is a slip, while a 21 stays, since it may be a rare and true result. It is
    None if the rolls are too sparse to show a range.
    """
    ordered = sorted(counts.elements())
    tail = int(TAIL * len(ordered))
    low, high = ordered[tail], ordered[-1 - tail]
    margin = max((high - low + 1) // 2, 2)
    is_filled = low < high and high - low < 2 * sum(low <= number <= high for number in counts)  # over half are seen
    return range(low - margin, high + margin + 1) if is_filled else None
