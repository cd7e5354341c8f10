"""What a duel shows: the score and its odds, the lengths of repeats, and the player's `habits`."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reroll.audit.chance import at_least
from reroll.audit.duel.game import Duel
from reroll.audit.duel.habits import Habit, habits
from reroll.audit.duel.predictors import Mixture
from reroll.audit.duel.suffixes import Suffixes

PERSON_BITS = math.log2(100)  # a uniform source reaches this at most 1 time in 100, however long it plays
# Measured by benchmarks/judging.py, in games of 300 rounds with 3 moves.
PEOPLE_MISSED, BIASED_BOTS_PASSED = 0.07, 0.68
MAX_REPEAT_ROUNDS = 40  # longer repeats count as this long
MAX_TABULATED_ROUNDS = 100_000  # only the first rounds of each game are looked at, to bound the time


class Repeats(NamedTuple):
    length: int  # of the longest suffix that had occurred before; the last row takes in all longer ones
    rounds: int
    by_chance: float


@dataclass
class Report:
    moves: int
    rounds: int
    accuracy: float  # of the computer's guesses
    wins: int  # the computer's
    losses: int
    p_value: float  # of guessing so well against a uniform source
    evidence_bits: float | None  # for the mixture's model of the player, against a uniform source
    plays_like: str | None
    repeats: list[Repeats]
    habits: list[Habit]  # the strongest first


def report(duels: Sequence[Duel]) -> Report:
    moves, rounds, hits = duels[0].moves, sum(len(duel.history) for duel in duels), sum(duel.hits for duel in duels)
    evidence = plays_like = None
    if isinstance(duels[0].predictor, Mixture):
        evidence = rounds * math.log2(moves) - sum(duel.surprise for duel in duels)
        plays_like = "a person" if evidence > PERSON_BITS else "a uniform source"
    wins, losses = sum(duel.wins for duel in duels), sum(duel.losses for duel in duels)
    scores = hits / max(rounds, 1), wins, losses, at_least(hits, rounds, 1 / moves)
    return Report(moves, rounds, *scores, evidence, plays_like, _repeats(duels), habits(duels))


def _repeats(duels: Sequence[Duel]) -> list[Repeats]:
    """How many rounds ended in a repeat of each length, beside what a uniform source would give.

    A round's repeat is the longest run of moves that ends there and has occurred before: 2 for the last round of "r p s
    r p". The table ends at the first length that chance would hardly reach, and that row takes in all longer ones.
    """
    import numpy as np

    seen: Counter[int] = Counter()
    reaching = np.zeros(MAX_REPEAT_ROUNDS + 2)  # the rounds expected to have at least each length
    for duel in duels:
        suffixes, history = Suffixes(duel.moves), duel.history[:MAX_TABULATED_ROUNDS]
        for move in history:
            suffixes.add(move)
            seen[min(suffixes.length, MAX_REPEAT_ROUNDS)] += 1
        reaching[0] += len(history)
        for length in range(1, MAX_REPEAT_ROUNDS + 1):
            # In each round a suffix has some earlier places, and matches at each by chance, nearly independently.
            # With n such places it reaches this length with the chance 1 - (1 - moves**-length)**n.
            places = np.arange(max(len(history) - length + 1, 0))
            reaching[length] -= np.expm1(places * math.log1p(-(float(duel.moves) ** -length))).sum()
    beyond_chance = next(length for length, expected in enumerate(reaching) if expected < 0.5)
    last = min(max(seen, default=0), beyond_chance)
    rows = [Repeats(length, seen[length], float(reaching[length] - reaching[length + 1])) for length in range(last)]
    return [*rows, Repeats(last, sum(count for n, count in seen.items() if n >= last), float(reaching[last]))]
