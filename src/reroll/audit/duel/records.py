"""Recorded games. One round a line: the player's move and then, if known, the opponent's.

A file has one of three layouts, which its first row tells apart:

    rpsrrp  or  r p s r     a run of the player's moves alone: one long cell, or one row of three cells or more
    rp                      joined pairs: a cell of two letters on each row
    rock, paper             columns, among which may be others, such as the round's number

The cells are first kept as text. Only once all files are read does `_code` decide which move each one stands for.
"""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reroll import files
from reroll.audit.duel.game import MAX_ROUNDS
from reroll.audit.faces import FAMILIES, NAMES, is_face
from reroll.audit.samples import MAX_BYTES
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import Table
from reroll.tables.titles import MAX_COLUMNS

MAX_DIFFERENT = 14  # a column with more different cells than this holds no moves, even with typos
QUIT = "q"  # a game that was typed live ends with this key


class Game(NamedTuple):
    moves: int
    player: list[int]
    opponent: list[int | None]

    def first(self, rounds: int | None) -> "Game":
        return Game(self.moves, self.player[:rounds], self.opponent[:rounds])


class _Round(NamedTuple):
    line: int
    player: str
    opponent: str = ""


def read_games(paths: Sequence[str | Path], moves: int | None, note: Callable[[str], None]) -> list[Game]:
    """Read a game from each file. Moves are names, or numbers from 0 or from 1.

    Without `moves`, the files together say how many there are.
    """
    played = [_rounds(_table(path, note)) for path in paths]
    code, moves = _code({cell for rounds in played for each in rounds for cell in each[1:]}, moves)
    for path, rounds in zip(paths, played, strict=True):
        for line, player, opponent in rounds:
            if player not in code or (opponent not in code and opponent not in ("", "?")):
                files.check_legible(player + opponent, f"{files.label(path)}, line {line}")
                raise RerollError(
                    f'{files.label(path)}, line {line}: "{shorten(opponent if player in code else player)}" is not one '
                    f"of {moves} moves. Use rock, paper and scissors, H and T, or numbers, and check {option('moves')}."
                )
    return [
        Game(moves, [code[each.player] for each in rounds], [code.get(each.opponent) for each in rounds])
        for rounds in played
    ]


def _table(path: str | Path, note: Callable[[str], None]) -> Table:
    table = Table(files.read_text(path, MAX_BYTES), files.label(path), is_face, note)
    if not table.sample:
        raise RerollError(f"{table.label} has no values. Give one a line.")
    return table


def _rounds(table: Table) -> list[_Round]:
    rounds = (each for each in _all_rounds(table) if each[1:] != (QUIT, ""))
    if table.has_more_rows_than(MAX_ROUNDS) or len(listed := list(islice(rounds, MAX_ROUNDS + 1))) > MAX_ROUNDS:
        raise RerollError(f"{table.label} is past the limit of {MAX_ROUNDS:,} rounds. Use a part of it.")
    return listed


def _all_rounds(table: Table) -> Iterator[_Round]:
    """The rounds, in whichever layout the table has."""
    rows = ((row.line, [sys.intern(cell.lower()) for cell in row.cells]) for row in table.rows())
    first_row = [cell.lower() for cell in table.sample[0].cells]
    # A lone cell has a move in each character, unless it is a move's name, or a number such as "1.0".
    is_joined = len(first_row) == 1 and first_row[0] not in NAMES and "." not in first_row[0]
    is_one_long_row = len(table.sample) == 1 and len(first_row) > 2
    if (is_joined and len(first_row[0]) > 2) or is_one_long_row:
        cells = ((line, cell) for line, cells in rows for cell in cells)
        return (_Round(line, move) for line, cell in cells for move in ([cell] if cell in NAMES else cell.rstrip(QUIT)))
    if is_joined and len(first_row[0]) == 2:
        return (_Round(line, cells[0][:1], cells[0][1:]) for line, cells in rows)
    columns = _columns(table)
    return (_Round(line, *(cells[i] if i < len(cells) else "" for i in columns)) for line, cells in rows)


def _columns(table: Table) -> list[int]:
    """The column of the player's moves and, if there is one, that of the opponent's.

    A column may hold moves if it has few different cells, and its heading does not say that it counts rounds. If over
    two are left, as with a column of "win" and "loss", only those whose cells are all moves stay. The player comes
    first, unless the first heading names the opponent.
    """
    columns = [{cell.lower() for cell in table.sampled_column(i)} - {"?"} for i in range(min(table.width, MAX_COLUMNS))]
    names = [heading.lower() for heading in table.headings] + [""] * len(columns)
    usable = [
        i for i, seen in enumerate(columns) if 0 < len(seen) <= MAX_DIFFERENT and not re.match("round|turn|#", names[i])
    ]
    if len(usable) > 2:
        usable = [i for i in usable if all(cell in NAMES or re.fullmatch("[0-9]", cell) for cell in columns[i])]
    if not 0 < len(usable) < 3:
        raise RerollError(f"{table.label} must have one or two moves on each line: the player's, then the opponent's.")
    return usable[::-1] if re.match("opp|comp|bot|cpu", names[usable[0]]) else usable


def _code(seen: set[str], moves: int | None) -> tuple[dict[str, int], int]:
    """The move that each spelling stands for, and the number of moves. `seen` has all the different cells.

    Names win if there are more of them than digits. Digits count from 1 if there is no 0 and they reach the number of
    moves. So with `moves` 3, the digits 1 and 3 count from 1, and the digits 1 and 2 from 0.
    """
    family = max(FAMILIES, key=lambda each: len(seen & each.keys()))
    digits = {int(cell) for cell in seen if re.fullmatch("[0-9]", cell)}
    if len(seen & family.keys()) > len(digits):
        size = max(family.values()) + 1
        if moves not in (None, size):
            raise RerollError(f"Those moves belong to a game of {size}, and not of {moves}.")
        return family, size
    first = 1 if 0 not in digits and max(digits, default=0) >= (moves or 2) else 0  # the number of the first move
    if moves is None:
        moves = max(max(digits, default=0) + 1 - first, 2)
    return {str(move + first): move for move in range(min(moves, 10))}, moves
