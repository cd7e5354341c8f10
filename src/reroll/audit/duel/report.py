"""What a duel shows: the score and its odds, the lengths of repeats, and the player's habits."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reroll.audit.chance import at_least, either_way
from reroll.audit.duel.game import Duel, name_of, outcome
from reroll.audit.duel.predictors import Mixture
from reroll.audit.duel.suffixes import Suffixes

PERSON_BITS = math.log2(100)  # a uniform source reaches this at most 1 time in 100, however long it plays
# Measured by benchmarks/judging.py, in games of 300 rounds with 3 moves.
PEOPLE_MISSED, BIASED_BOTS_PASSED = 0.07, 0.68
MAX_REPEAT_ROUNDS = 40
MAX_TABULATED_ROUNDS = 100_000  # rounds of each game


class Repeats(NamedTuple):
    length: int  # of the longest suffix that had occurred before; the last row takes in all longer ones
    rounds: int
    by_chance: float


class Habit(NamedTuple):
    text: str
    share: float
    by_chance: float
    p_value: float  # corrected for all the habits that were looked for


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
    return Report(moves, rounds, *scores, evidence, plays_like, _repeats(duels), _habits(duels))


def _repeats(duels: Sequence[Duel]) -> list[Repeats]:
    import numpy as np

    seen: Counter[int] = Counter()
    reaching = np.zeros(MAX_REPEAT_ROUNDS + 2)  # the rounds expected to have at least each length
    for duel in duels:
        suffixes, history = Suffixes(duel.moves), duel.history[:MAX_TABULATED_ROUNDS]
        for move in history:
            suffixes.add(move)
            seen[min(suffixes.length, MAX_REPEAT_ROUNDS)] += 1
        reaching[0] += len(history)
        for length in range(1, MAX_REPEAT_ROUNDS + 1):  # a suffix has so many earlier places, each about independent
            places = np.arange(max(len(history) - length + 1, 0))
            reaching[length] -= np.expm1(places * math.log1p(-(float(duel.moves) ** -length))).sum()
    last = min(max(seen, default=0), next(n for n, expected in enumerate(reaching) if expected < 0.5))
    rows = [Repeats(length, seen[length], float(reaching[length] - reaching[length + 1])) for length in range(last)]
    return [*rows, Repeats(last, sum(count for n, count in seen.items() if n >= last), float(reaching[last]))]


def _habits(duels: Sequence[Duel]) -> list[Habit]:
    moves = duels[0].moves
    tallies: dict[str, Counter[int]] = {}
    for duel in duels:
        history = duel.history[:MAX_TABULATED_ROUNDS]
        tallies.setdefault("", Counter()).update(history)
        for (last, seen, move), count in Counter(zip(history, duel.opponents, history[1:], strict=False)).items():
            after = ("After a tie", "After a loss", "After a win")[outcome(seen, last, moves)]
            tallies.setdefault(f"After {name_of(last, moves)}", Counter())[move] += count
            for situation in (after, "From one round to the next"):
                tallies.setdefault(situation, Counter())[moves + (move - last) % moves] += count
    found = list(_candidates(tallies, moves))
    return [
        each._replace(p_value=min(each.p_value * len(found), 1)) for each in sorted(found, key=lambda h: h.p_value)
    ][:5]


def _candidates(tallies: dict[str, Counter[int]], moves: int) -> Iterator[Habit]:
    """Yield every possible habit. A tally's keys are moves or, from `moves` up, shifts relative to an earlier move."""
    for situation, tally in tallies.items():
        first = moves if max(tally, default=0) >= moves else 0
        for key in range(first, first + moves) if tally else ():
            if moves == 2 and 2 * tally[key] <= tally.total() - key % 2:
                continue  # the other of the two says the same
            if key < moves:
                deed = f"play {name_of(key, moves)}"
            elif key == moves or moves == 2:
                deed = "keep your move" if key == moves else "switch"
            else:
                deed = {1: "go to the move that beats your last", moves - 1: "go to the move that your last beats"}.get(
                    key - moves, f"go {key - moves} up the circle"
                )
            text = f"{situation}, you {deed}" if situation else f"You {deed}"
            yield Habit(text, tally[key] / tally.total(), 1 / moves, either_way(tally[key], tally.total(), 1 / moves))
