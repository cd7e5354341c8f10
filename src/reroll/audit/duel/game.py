"""The rules, and one game against the computer."""

import math
import random
from array import array

from reroll.audit.duel.predictors import Mixture, Suffix
from reroll.errors import RerollError, shorten
from reroll.options import option

MAX_MOVES = 9  # each is typed as one digit
MAX_ROUNDS = 1_000_000  # with up to 3 moves
MIN_MEMORY = 4  # rounds. Half of them are forgotten at a time, and a repeat needs two
NAMES = {2: ("heads", "tails"), 3: ("rock", "paper", "scissors")}


def outcome(computer: int, player: int, moves: int) -> int:
    """1 if the computer wins, and -1 if it loses. A move beats those less than half the circle behind it."""
    if moves == 2:
        return 1 if computer == player else -1
    behind = (computer - player) % moves
    if 2 * behind in (0, moves):  # the same move, or the opposite one
        return 0
    return 1 if 2 * behind < moves else -1


def check_rounds(rounds: int, moves: int) -> None:
    # The automaton has a column for each pair of moves, so more moves than 3 allow fewer rounds in the same memory.
    most = MAX_ROUNDS * 3**2 // max(moves, 3) ** 2
    if not 1 <= rounds <= most:
        raise RerollError(f"A game of {moves} moves has from 1 to {most:,} rounds.")


def name_of(move: int, moves: int) -> str:
    return NAMES[moves][move] if moves in NAMES else str(move + 1)


class Duel:
    """One game. `move` is the computer's for the coming round, and is fixed before `play` learns the player's."""

    def __init__(
        self,
        moves: int = 3,
        predictor: str = "mixture",
        pairs: bool = True,
        memory: int | None = None,
        seed: int | None = 0,
    ) -> None:
        """`pairs` and `memory` are options of the predictor "suffix". `seed` is for rounds in which it has no guess."""
        if not 2 <= moves <= MAX_MOVES:
            raise RerollError(f"A duel has from 2 to {MAX_MOVES} moves.")
        if predictor.lower() not in ("suffix", "mixture"):
            raise RerollError(f'The predictor is suffix or mixture, and not "{shorten(predictor)}".')
        if predictor.lower() == "mixture" and memory is not None:
            raise RerollError(
                f"{option('forget')} goes with {option('predictor')} suffix. The mixture forgets by itself."
            )
        if memory is not None and memory < MIN_MEMORY:
            raise RerollError(f"{option('forget')} must be at least {MIN_MEMORY} rounds.")
        self.moves, self._source = moves, random.Random(seed)
        self.predictor = Mixture(moves) if predictor.lower() == "mixture" else Suffix(moves, pairs, memory)
        self.history, self.opponents = array("B"), array("B")  # the player's moves, and those that the player saw
        self.hits = self.wins = self.losses = 0  # the computer's right guesses, wins and losses
        self.surprise = 0.0  # in bits, of the mixture at all the player's moves
        self._outcomes = [[outcome(ours, theirs, moves) for theirs in range(moves)] for ours in range(moves)]
        self._choose()

    def _choose(self) -> None:
        """Set `expected`, the guess at the player's next move, and `move`, the computer's best answer."""
        guess = self.predictor.guess()
        self.expected = self._source.randrange(self.moves) if guess is None else guess
        self.move = self.expected if self.moves == 2 else (self.expected + 1) % self.moves
        if guess is not None and self.moves > 2 and isinstance(self.predictor, Mixture):
            gains = [sum(map(float.__mul__, self.predictor.chances, row)) for row in self._outcomes]
            self.move = gains.index(max(gains))

    def play(self, move: int, seen: int | None = None) -> int:
        """Play the player's move, and return its `outcome`. In a recorded game, `seen` is the real opponent's move."""
        result = self._outcomes[self.move][move]
        if seen is None:
            seen = self.move
        self.hits += move == self.expected
        if result:
            self.wins += result > 0
            self.losses += result < 0
        if isinstance(self.predictor, Mixture):
            self.surprise -= math.log2(self.predictor.chances[move])
        self.history.append(move)
        self.opponents.append(seen)
        self.predictor.observe(move, seen)
        self._choose()
        return result
