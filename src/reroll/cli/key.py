"""`reroll key`."""

import sys
from typing import Annotated

import typer

from reroll.cli import keyboard, options
from reroll.cli.output import counted, say, say_json, warn

MAX_MOVES_PER_BIT = 100  # any further moves on standard input are ignored, which bounds the time for a huge input


def key(
    bits: Annotated[int, typer.Option(metavar="N", help="The key's size in bits.")] = 128, as_json: options.Json = False
) -> None:
    """Make a key from a game of rock-paper-scissors and the operating system's generator.

    The key is safe however little you play. The moves may also come on standard input.

    Example: reroll key --bits 256
    """
    from reroll.audit.duel import read_games
    from reroll.audit.key import Harvest

    harvest = Harvest(bits)
    if sys.stdin.isatty():
        keyboard.play(
            harvest.duel,
            harvest.play,
            is_over=lambda: harvest.credited_bits >= bits,
            remark=lambda: f"  {harvest.credited_bits:.0f} of {bits} bits",
        )
    elif sys.stdin.buffer.peek(1).strip():  # type: ignore[union-attr]
        (game,) = read_games(["-"], None, warn)
        harvest = Harvest(bits, game.moves)
        for move in game.player[: MAX_MOVES_PER_BIT * bits]:
            harvest.play(move)
    made = harvest.key()
    if as_json:
        say_json(made._asdict() | {"bits": bits})
    else:
        say(made.key)
    warn(
        f"{counted(made.moves, 'move')} earned {made.credited_bits:g} bits. The system's generator gave all {bits} too."
    )
