"""Who can take the player's seat: a recorded game, an engine, or the simplest strategy of all."""

import random

from reroll import engines
from reroll.audit.duel.game import Duel, check_rounds
from reroll.audit.duel.records import Game
from reroll.audit.sources import rolls_of
from reroll.errors import RerollError, shorten

WIN_STAY = "win-stay-lose-shift"  # the name that seats `WinStayLoseShift` in place of an engine


class WinStayLoseShift:
    def __init__(self, moves: int, first: int = 0) -> None:
        self.moves, self.move = moves, first

    def learn(self, has_lost: bool) -> None:
        self.move = (self.move + has_lost) % self.moves


def replay(duel: Duel, game: Game) -> Duel:
    check_rounds(len(game.player), duel.moves)
    for move, seen in zip(game.player, game.opponent, strict=True):
        duel.play(move, seen)
    return duel


def against_engine(duel: Duel, which: str, rounds: int, seed: float | None = None, call: str | None = None) -> Duel:
    """An engine moves by its usual die, or by `call` modulo the moves. "os" and "win-stay-lose-shift" play too."""
    check_rounds(rounds, duel.moves)
    if str(which).lower() == WIN_STAY:
        player = WinStayLoseShift(duel.moves)
        for _ in range(rounds):
            player.learn(has_lost=duel.play(player.move) > 0)
        return duel
    if str(which).lower() == "os":
        moves = random.SystemRandom().choices(range(duel.moves), k=rounds)
    else:
        values = rolls_of(engines.engine_class(which), call, duel.moves, rounds, seed)[0]
        wholes = [value for value in values if isinstance(value, int)]
        if len(wholes) < len(values):
            raise RerollError(f'"{shorten(call or "")}" must give whole numbers. Put floor(...) round it.')
        lowest = 1 if call is None else 0  # the usual die begins at 1
        moves = [(value - lowest) % duel.moves for value in wholes]
    return replay(duel, Game(duel.moves, moves, [None] * rounds))
