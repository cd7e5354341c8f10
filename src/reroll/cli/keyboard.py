"""Playing a duel by single key presses."""

import os
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import typer

from reroll.cli.output import warn

if TYPE_CHECKING:
    from reroll.audit.duel import Duel

_QUITTING_KEYS = ("", "q", "\x1b", "\x04")  # the end of the input, Q, Esc and Ctrl-D
# An arrow key sends Esc and then more bytes at once. Esc that nothing follows within this time is the key itself.
_ESCAPE_SECONDS = 0.02
_RULES = {
    2: "Matching pennies: the computer wins if it matches you. Press H or T, or 1 or 2.",
    3: "Press R for rock, P for paper or S for scissors, or 1, 2 or 3.",
}


def play(duel: "Duel", move: Callable[[int], int], is_over: Callable[[], bool], remark: Callable[[], str]) -> None:
    """Play until `is_over()`, or until the player presses Q, Esc or Ctrl-C.

    `move` plays a round, and returns 0 for a tie, 1 if the computer won or -1 if it lost. `remark()` ends each round's
    line. Prompts go to standard error, so that standard output has only the answer.
    """
    from reroll.audit.duel.game import NAMES, name_of

    count = duel.moves
    # The key 1 is the first move, and 0 stands for the last. A move's initial works too.
    keys = {str(digit): (digit - 1) % count for digit in range(count + 1)}
    keys |= {name[0]: number for number, name in enumerate(NAMES.get(count, ()))}
    with _single_keys() as read, suppress(KeyboardInterrupt, EOFError):
        warn(
            _RULES.get(
                count, f"Press 1 to {count}. A move beats those less than {count / 2:g} behind it on the circle."
            )
        )
        warn("The computer has chosen before you do. Q ends the game.\n")
        while not is_over() and (key := read().lower()) not in _QUITTING_KEYS:
            if key in keys:
                computer_move = duel.move
                result = ("tie", "you lose", "you win")[move(keys[key])]
                moves = f"you {name_of(keys[key], count):8}  computer {name_of(computer_move, count):8}"
                warn(f"{len(duel.history):4}  {moves}  {result:8}  {duel.losses} to {duel.wins}{remark()}")
    warn("")


@contextmanager
def _single_keys() -> Iterator[Callable[[], str]]:
    """Read single key presses. Typer's own reader drops what is typed between two calls, except on Windows."""
    if sys.platform == "win32":
        yield typer.getchar
        return
    import termios
    import tty

    def read() -> str:
        key = os.read(0, 1)
        while key == b"\x1b" and select.select([0], [], [], _ESCAPE_SECONDS)[0]:
            key += os.read(0, 8)
        return key.decode(errors="replace")

    before = termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)
    try:
        yield read
    finally:
        termios.tcsetattr(0, termios.TCSAFLUSH, before)
