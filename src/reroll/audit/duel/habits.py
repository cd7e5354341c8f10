"""A player's habits. Each further one must explain something that those before it do not.

This is forward selection. A model starts with even chances in every round. The rule that surprises it most becomes a
habit, the model is adjusted to expect that rule's share, and the other rules are weighed again.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reroll.audit.chance import either_way
from reroll.audit.duel.game import Duel, name_of, outcome

if TYPE_CHECKING:
    from reroll.audit.samples import Array

MAX_ROUNDS = 100_000  # only the first rounds of each game are looked at, to bound the time
MAX_PERIOD = 40  # the longest cycle of moves that is looked for
MAX_SPELLED_PERIOD = 12  # a longer cycle is not written out
MIN_PATTERN_SHARE = 0.75  # nor is one that holds for less of the game than this
LISTED = 5  # habits


class Habit(NamedTuple):
    text: str
    share: float
    by_chance: float
    p_value: float  # given the habits before it, and corrected for all that were looked for


class _Rule(NamedTuple):
    text: str
    rounds: "Array"  # in which it applies
    moves: "Array"  # that it expects there
    pattern: "Array | None" = None  # a better guess at those, from the whole game, which must not count as evidence


def habits(duels: Sequence[Duel]) -> list[Habit]:
    """The habits of one player in these games, with the strongest first."""
    import numpy as np

    moves = duels[0].moves
    played = np.concatenate([duel.history[:MAX_ROUNDS] for duel in duels]).astype(np.int8)
    rules = [rule for rule in _rules(duels, played) if len(rule.rounds)]
    hits = [int((played[rule.rounds] == rule.moves).sum()) for rule in rules]
    # With two moves each rule has an opposite that says the same, so only the one that mostly holds is kept.
    left = [at for at, rule in enumerate(rules) if moves > 2 or 2 * hits[at] >= len(rule.rounds)]
    chances = np.full((len(played), moves), 1 / moves)  # the model: each move's chance in each round
    found: list[Habit] = []

    def surprise(at: int) -> tuple[float, float]:
        rule = rules[at]
        expected = float(chances[rule.rounds, rule.moves].mean())
        # Long games take p-values down to 0, and then the habit that explains the most rounds goes first.
        return either_way(hits[at], len(rule.rounds), expected), expected * len(rule.rounds) - hits[at]

    while left and len(found) < LISTED:
        (p_value, _), best = min((surprise(at), at) for at in left)
        left.remove(best)
        text, rounds, expected, pattern = rules[best]
        found.append(Habit(text, hits[best] / len(rounds), 1 / moves, min(p_value * (len(rules) + MAX_PERIOD), 1)))
        expected = expected if pattern is None else pattern
        share = ((played[rounds] == expected).sum() + 0.5) / (len(rounds) + 1)  # smoothed, so that it is never 0 or 1
        before = chances[rounds, expected].mean()
        chances[rounds, expected] *= share / (1 - share) * (1 - before) / before  # the ratio of the two odds
        chances /= chances.sum(axis=1, keepdims=True)
    return found


def _rules(duels: Sequence[Duel], played: "Array") -> Iterator[_Rule]:
    """Yield each candidate habit: a favourite move, a shift after each result, a move after each move, and a cycle."""
    import numpy as np

    moves, every = duels[0].moves, np.arange(len(played), dtype=np.int32)
    seen = np.concatenate([duel.opponents[:MAX_ROUNDS] for duel in duels]).astype(np.int8)
    number = np.concatenate([np.arange(min(len(duel.history), MAX_ROUNDS)) for duel in duels])  # within its game
    later = every[number > 0]
    results = np.array([[outcome(ours, theirs, moves) for theirs in range(moves)] for ours in range(moves)])
    result = results[seen[later - 1], played[later - 1]]
    for move in range(moves):
        yield _Rule(f"You play {name_of(move, moves)}", every, np.full(len(every), move, np.int8))
    situations = {"From one round to the next": later}
    situations |= {f"After a {name}": later[result == value] for name, value in (("tie", 0), ("loss", 1), ("win", -1))}
    for situation, rounds in situations.items():
        for shift in range(moves):
            yield _Rule(f"{situation}, you {_shifting(shift, moves)}", rounds, (played[rounds - 1] + shift) % moves)
    for last in range(moves):
        rounds = later[played[later - 1] == last]
        for move in range(moves):
            text = f"After {name_of(last, moves)}, you play {name_of(move, moves)}"
            yield _Rule(text, rounds, np.full(len(rounds), move, np.int8))
    if period := _period(played, number):
        rounds = every[number >= period]
        text, pattern = f"play what you played {period} rounds before", _pattern(duels, period)
        names = ", ".join(name_of(move, moves) for move in pattern)
        text = f"Repeating {names}, you {text}" if pattern else f"You {text}"
        yield _Rule(text, rounds, played[rounds - period], np.array(pattern)[rounds % period] if pattern else None)


def _period(played: "Array", number: "Array") -> int:
    """The distance at which moves repeat most, or 0. Its smallest divisor that does about as well is taken instead."""
    shares = {}
    for period in range(2, min(MAX_PERIOD, int(number.max(initial=0)) // 2) + 1):
        shares[period] = float((played[period:] == played[:-period])[number[period:] >= period].mean())
    best = max(shares, key=shares.__getitem__, default=0)
    slack = 2 / len(played) ** 0.5  # four standard deviations of a share, at the least
    return next((period for period, share in shares.items() if best % period == 0 and share > shares[best] - slack), 0)


def _shifting(shift: int, moves: int) -> str:
    if shift == 0 or moves == 2:
        return "switch" if shift else "keep your move"
    names = {1: "go to the move that beats your last", moves - 1: "go to the move that your last beats"}
    return names.get(shift, f"go {shift} up the circle")


def _pattern(duels: Sequence[Duel], period: int) -> list[int]:
    """The moves that repeat, if there is one game and they hold for most of it."""
    history = duels[0].history[:MAX_ROUNDS]
    if period > MAX_SPELLED_PERIOD or len(duels) > 1:
        return []
    commonest = [Counter(history[phase::period]).most_common(1)[0] for phase in range(period)]
    return (
        [move for move, _ in commonest]
        if sum(count for _, count in commonest) >= MIN_PATTERN_SHARE * len(history)
        else []
    )
