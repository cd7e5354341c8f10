"""Percentile dice. A log of any format may show a roll as a die of tens and a die of units, as in "70, 3"."""

from itertools import groupby

from reroll.audit.formats.log import UNKNOWN_RULES, UNREADABLE, RollLog

MIN_THROWS = 5  # two d100 look like tens and units about 1 time in 100
MAX_DICE = 4  # with two bonus dice of tens
FIRST_CELLS = 1000  # these are enough to see that most logs have no such dice

UNITS = {str(face) for face in range(11)}
TENS = {"0", *(f"{face}0" for face in range(11))}
_ONLY_TENS = TENS - UNITS - {"00"}


def _order_of_dice(shown: list[list[str]]) -> int | None:
    """1 if most throws are tens and then units, -1 if the units come first, and None if they are no such dice."""
    if not any(_ONLY_TENS.intersection(cells) for cells in shown):
        return None
    for order in (1, -1):
        if 2 * sum(_are_tens_then_units(cells[::order]) for cells in shown) > len(shown):
            return order
    return None


def _are_tens_then_units(cells: list[str]) -> bool:
    return cells[-1] in UNITS and TENS.issuperset(cells[:-1])


def join(log: RollLog) -> None:
    """Replace each pair of tens and units in the log by its roll, and leave out the throws that are unclear.

    Such dice are told from several rolls of a d100 by the whole log, and never by one throw's result.
    """
    throws = _throws(log)
    shown = [[log.cells[at] for at in throw] for throw in throws]
    if len(throws) < MIN_THROWS:
        return
    if order := _order_of_dice(shown):
        are_whole = [_are_tens_then_units(cells[::order]) for cells in shown]
    elif log.dice and all(map(UNITS.issuperset, shown)):
        are_whole = [False] * len(throws)  # "6, 2" does not say which die has the tens
    else:
        return
    gone = {at for throw in throws for at in throw}
    for throw, cells, is_whole in zip(throws, shown, are_whole, strict=True):
        if is_whole and len(throw) == 2:
            tens, units = map(int, cells[::order])
            roll = tens % 100 + units % 10  # Either die may show its zero as 100 or 10.
            log.cells[throw[0]] = str(roll or 100)  # 00 and 0 make 100
            gone.remove(throw[0])
        else:
            log.leave_out(UNKNOWN_RULES if is_whole else UNREADABLE, log.lines[throw[0]], ", ".join(cells))
    log.rearrange([at for at in range(len(log.cells)) if at not in gone])
    log.require_rolls("Write each percentile roll as one number.")


def _throws(log: RollLog) -> list[list[int]]:
    """The indexes of the few dice on each line that are, or may be, percentile dice."""
    if log.dice:
        indexes = [at for at, dice in enumerate(log.dice) if dice.terms[0].sides == 100]
    else:
        # Pairs of d20 have a 20 too, so that is no sign of tens.
        has_tens = (_ONLY_TENS - {"20"}).intersection(log.cells[:FIRST_CELLS])
        lines = log.lines[:FIRST_CELLS]
        share_lines = len(set(lines)) < len(lines)
        indexes = list(range(len(log.lines))) if has_tens and share_lines else []
    # Consecutive indexes have the same difference from their position in the list.
    runs = groupby(enumerate(indexes), key=lambda pair: (log.lines[pair[1]], pair[1] - pair[0]))
    throws = ([at for _, at in run] for _, run in runs)
    return [throw for throw in throws if 2 <= len(throw) <= MAX_DICE]
