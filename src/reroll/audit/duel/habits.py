"""A player's habits. Each further one must explain something that those before it do not.

This is forward selection. A model starts with even chances in every round. The rule that surprises it most becomes a
habit, the model is adjusted to expect that rule's share, and the other rules are weighed again.

A *rule* is a candidate habit: in some rounds, it expects a certain move. The selection keeps one habit from being told
five times. A player who mostly plays rock also fits "after paper, you play rock", but once the model expects rock, that
rule no longer surprises it.

To look for a new kind of habit, yield it from `_rules`. Its moves may depend only on earlier rounds, or its p-value
would be wrong. All games are joined into one array, so a rule that looks back must leave out each game's first rounds.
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
        looks = len(rules) + MAX_PERIOD  # the one rule for a cycle was picked from among that many periods
        found.append(Habit(text, hits[best] / len(rounds), 1 / moves, min(p_value * looks, 1)))
        # Adjust the model, so that in these rounds it gives the expected moves about the share that they had.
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
    opponents = np.concatenate([duel.opponents[:MAX_ROUNDS] for duel in duels]).astype(np.int8)
    round_in_game = np.concatenate([np.arange(min(len(duel.history), MAX_ROUNDS)) for duel in duels])
    later = every[round_in_game > 0]  # the rounds that have one before them
    # For each of those, how the round before ended, as `outcome` has it: 1 is a loss for the player.
    results = np.array([[outcome(ours, theirs, moves) for theirs in range(moves)] for ours in range(moves)])
    result = results[opponents[later - 1], played[later - 1]]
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
    if period := _period(played, round_in_game):
        rounds = every[round_in_game >= period]
        text, pattern = f"play what you played {period} rounds before", _pattern(duels, period)
        names = ", ".join(name_of(move, moves) for move in pattern)
        text = f"Repeating {names}, you {text}" if pattern else f"You {text}"
        yield _Rule(text, rounds, played[rounds - period], np.array(pattern)[rounds % period] if pattern else None)


def _period(played: "Array", round_in_game: "Array") -> int:
    """The distance at which moves repeat most, or 0 if the games are too short.

    A cycle of 3 also repeats at 6, 9 and so on, and by chance one of those may score best. So the smallest divisor that
    does about as well is taken instead.
    """
    shares = {}
    for period in range(2, min(MAX_PERIOD, int(round_in_game.max(initial=0)) // 2) + 1):
        shares[period] = float((played[period:] == played[:-period])[round_in_game[period:] >= period].mean())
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
    if sum(count for _, count in commonest) < MIN_PATTERN_SHARE * len(history):
        return []
    return [move for move, _ in commonest]
