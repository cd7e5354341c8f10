"""The formats `results`, in which every cell is a roll, and `calls`, which is a rolls file of one call."""

import re
import sys
from array import array
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from reroll.audit.dice import die
from reroll.audit.faces import is_face
from reroll.audit.formats.log import Layout, RollLog, too_many
from reroll.audit.formats.percentiles import TENS, UNITS
from reroll.audit.formats.sheets import MIN_FACES, Sheet
from reroll.audit.formats.slips import MAX_SLIPS
from reroll.audit.formats.source import Source
from reroll.audit.samples import MAX_ROLLS
from reroll.errors import RerollError, shorten
from reroll.tables import NUMBER, Table, choose_column
from reroll.tables.notations import COMMA_NUMBER

# A cell of capitals is a run, such as the pieces of Tetris, if it is this long and has this few different letters.
MIN_LETTERS, MAX_DISTINCT_LETTERS = 20, 10
MIN_JOINED_DICE = 60  # Other numbers do not have this many digits from 1 to 6 in a row by chance.
MAX_STRAY_DIGITS = 0.01  # This share of the digits of joined dice may be slips of the pen.
MIN_SENTENCES = 20  # In fewer lines, the first and the second rolls may have no face in common by chance.
MIN_OVERLAP = 0.1  # In lines of rolls, at least this share of the second cells also occur as first cells.
FEW_CELLS = 10  # Fewer cells than this need not repeat, or begin with every digit, to be rolls.
MAX_INTERNED = 2**16  # To save memory, equal cells share one string, for up to this many different cells.
MAX_CALL = 2000  # Only this many characters of a line are searched for a call.
FIRST_CELLS = 50  # This many cells decide whether all the log's cells are runs.

_CALL_AND_RESULT = re.compile(
    r"""
    (?P<call> [^#]{0,1000} \) [^#]{0,1000}? )  # a formula with a call, such as "irandom(5) + 1"
    \s* (?:->|=>) \s*
    (?P<result> [^#]*? )
    [ \t,;]* (?:\#.*)?                         # any empty cells, and any comment
    """,
    re.VERBOSE,
)
_NO_ROLLS = {"", "nat", "Nat", "NAT", "natural", "Natural"}  # a space has parted the word from its number
# Bits, coins, moves of a duel or Fate dice with no spaces, too long to be a number or a word.
_RUN = re.compile(r"[01]{12,}|[htHT]{3,}|[rpsRPS]{4,}|[-+0]{4,}")


def has_calls(source: Source) -> bool:
    first = source.table.sample[:2]  # one may be mistyped
    return any(_CALL_AND_RESULT.fullmatch(row.text[:MAX_CALL]) for row in first) and not source.sheet.is_described


def read_calls(source: Source) -> RollLog:
    log = source.log_of_table()
    for line, text, _ in source.table.rows():
        match = _CALL_AND_RESULT.fullmatch(text[:MAX_CALL].strip(" \t,;"))
        call, result = match.group("call", "result") if match else ("", "")
        is_another_call = log.call is not None and call != log.call
        has_more_cells = "," in result and result[0] not in '"[('
        if not match or is_another_call or has_more_cells:
            example = shorten(log.call or "irandom(5) -> 3")
            raise RerollError(f"{log.label}, line {line}: an audit needs the results of one call, such as {example}.")
        log.call = call
        log.cells.append(sys.intern(result.strip('"')))
        log.lines.append(line)
    return log


def may_fit(source: Source) -> bool:
    """Whether the rows are only a way to lay out one run of rolls."""
    table, sheet = source.table, source.sheet
    if source.layout.column or source.layout.by or sheet.several or sheet.headed("chance"):
        return False
    if _are_throws(table, source.layout) or _are_percentile_pairs(table):
        return True
    # If any column stands out as that of the rolls, or several may, it is a table. If none does, every cell is a roll.
    with suppress(RerollError):
        return choose_column(table, None, could_be_rolls, "rolls") is None
    return False


def read(source: Source) -> RollLog:
    table, log = source.table, source.log_of_table()
    if table.has_more_cells_than(MAX_ROLLS):
        raise too_many(table.label)
    _refuse_decimal_commas(table)
    _refuse_sentences(table)
    interned: dict[str, str] = {}
    for line, _, cells in table.rows():
        for cell in cells:
            if cell not in _NO_ROLLS:
                log.cells.append(interned.setdefault(cell, cell) if len(interned) < MAX_INTERNED else cell)
                log.lines.append(line)
    are_words = all(table.kinds.of(roll) == "word" for roll in log.cells[:FIRST_CELLS])
    if not log.cells or (len(table.sample) == 1 and are_words and len(set(log.cells)) == len(log.cells)):
        raise RerollError(f"{table.label} has a heading, and no rolls under it.")
    split_runs_and_set_dice(log, source.sheet, index=0, are_faces=_are_throws(table, source.layout))
    return log


def split_runs_and_set_dice(log: RollLog, sheet: Sheet, index: int, are_faces: bool = False) -> None:
    """Split any cells such as "35" into faces, and set the log's dice. Call it once all the cells are in the log.

    Split cells, and any that `are_faces` vouches for, are faces of one of the user's dice. Other cells may be totals of
    the dice in the heading of column `index`.
    """
    if _split_runs(log, sheet.layout) or are_faces:
        dice = die(sheet.layout.dice.terms[0].sides) if sheet.layout.dice else None
    else:
        dice = sheet.dice_above(index)
    log.dice = [dice] * len(log.cells) if dice else []


def could_be_rolls(cells: list[str]) -> bool:
    """Whether a column could hold rolls. A column of names that seldom repeat holds notes."""
    is_numeric = NUMBER.fullmatch(cells[-1].replace(",", "."))
    return bool(is_numeric) or len(cells) < FEW_CELLS or 2 * len(set(cells)) <= len(cells)


def _are_throws(table: Table, layout: Layout) -> bool:
    """Whether each row has the faces of the user's dice, as "1 5 6" has for 3d6."""
    if not layout.dice or len(layout.dice.terms) > 1 or table.width < 2 or layout.dice.terms[0].number != table.width:
        return False
    faces = die(layout.dice.terms[0].sides).totals
    cells = [cell for row in table.sample for cell in row.cells]
    return all(is_face(cell) or (cell.isdecimal() and faces[0] <= float(cell) <= faces[-1]) for cell in cells)


def _are_percentile_pairs(table: Table) -> bool:
    rows = [row.cells for row in table.sample]
    return len(rows) >= FEW_CELLS and all(len(row) == 2 and row[0] in TENS and row[1] in UNITS for row in rows)


def _refuse_decimal_commas(table: Table) -> None:
    """Refuse rows such as "5,25", which may be one real or two rolls, if most have several "decimals"."""
    if len(table.sample) > 1 and all(COMMA_NUMBER.fullmatch(row.text.strip()) for row in table.sample):
        fractions = table.sampled_column(1)
        if 2 * sum(len(digits) > 1 for digits in fractions) > len(fractions):
            raise RerollError(
                f'{table.label}, line {table.sample[0].line}: the comma in "{shorten(table.sample[0].text)}" could '
                "be a decimal mark. Write it as a point, or put a space after a comma between two rolls."
            )


def _refuse_sentences(table: Table) -> None:
    """Refuse lines such as "Ann 7", whose words would all pass for rolls.

    In a run of rolls any face may stand anywhere, while a sentence's first and second words are of two sorts.
    """
    rows = [row for row in table.sample if len(row.cells) > 1 and all(row.cells[:2])]
    if len(rows) < MIN_SENTENCES or all(NUMBER.fullmatch(cell) for row in rows for cell in row.cells if cell):
        return
    firsts, seconds = {row.cells[0] for row in rows}, [row.cells[1] for row in rows]
    do_repeat = 2 * min(len(firsts), len(set(seconds))) <= len(rows)
    if do_repeat and sum(cell in firsts for cell in seconds) < MIN_OVERLAP * len(rows):
        raise RerollError(
            f'{table.label}, line {rows[0].line}: it is not clear what the roll is in "{shorten(rows[0].text)}". '
            'Keep only the results, or write each as "Ann: 1d20+5 = 17".'
        )


def _split_runs(log: RollLog, layout: Layout) -> bool:
    """Split cells such as HTTH or 32631 into a roll for each character, if they are such runs. Return whether so."""
    first = [cell.rstrip(".") for cell in log.cells[:FIRST_CELLS]]
    first = first[:-1] or first  # the last may be short

    def are_most(fits: Callable[[str], object]) -> bool:
        return sum(bool(fits(cell)) for cell in first) >= (1 - MAX_SLIPS) * len(first)

    if are_most(_RUN.fullmatch):
        if set("".join(first)) <= set("01") and not layout.totals:
            log.values = range(2)
    elif _are_joined_letters(first):
        log.notes.append(f"Each letter in {log.label} is taken for one roll.")
    elif are_most(lambda cell: cell.isdecimal() and len(cell) > 1) and _are_joined_dice(log.cells, layout):
        log.notes.append(f"Each digit in {log.label} is taken for one die.")
    else:
        return False
    runs = [cell.rstrip(".") for cell in log.cells]
    if sum(map(len, runs)) > MAX_ROLLS:
        raise too_many(log.label)
    log.lines = array("I", np.repeat(log.lines, list(map(len, runs))).tobytes())
    log.players = [name for name, run in zip(log.players, runs, strict=False) for _ in run]
    log.cells = list("".join(runs))
    return True


def _are_joined_letters(cells: list[str]) -> bool:
    letters = "".join(cells)
    are_capitals = letters.isupper() and letters.isalpha()
    return are_capitals and min(map(len, cells)) >= MIN_LETTERS and len(set(letters)) <= MAX_DISTINCT_LETTERS


def _are_joined_dice(cells: list[str], layout: Layout) -> bool:
    """Whether each digit is a die: the cells are too high for the user's dice, or have only the digits 1 to 6."""
    runs = [cell.rstrip(".") for cell in cells]
    if stated := layout.totals:
        faces = die(layout.dice.terms[0].sides).totals if layout.dice else stated
        are_too_high = sum(run.isdecimal() and float(run) > stated[-1] for run in runs)
        return faces[-1] < 10 and 2 * are_too_high > len(runs)
    digits = "".join(runs)
    # Joined dice begin with any face. Totals such as 11 to 16 also have only these digits, but all begin with 1.
    begin_with_any = len(runs) < FEW_CELLS or len({run[:1] for run in runs}) >= MIN_FACES
    are_faces = sum(map(digits.count, "123456")) >= (1 - MAX_STRAY_DIGITS) * len(digits)
    return len(digits) >= MIN_JOINED_DICE and are_faces and begin_with_any
