"""Guessing a player's next move from the rounds so far.

A predictor has `guess`, which gives the move that it expects or None, and `observe`, which tells it a round. Moves are
numbered round a circle, so the difference of two, modulo their number, is a *shift*, such as "one up from my last".
"""

from collections.abc import Hashable
from itertools import product

from reroll.audit.duel.suffixes import Suffixes

Chances = list[float]


class Suffix:
    """The predictor of Henno, Jaakkola and Mäkelä: what followed the history's longest suffix when it last occurred.

    With `pairs` the history has both sides' moves. With `memory`, the older half is forgotten at that many rounds.
    """

    def __init__(self, moves: int, pairs: bool = False, memory: int | None = None) -> None:
        self.moves, self._memory, self._others = moves, memory, moves if pairs else 1
        self.suffixes = Suffixes(moves * self._others)

    def guess(self) -> int | None:
        suffixes = self.suffixes
        return suffixes.symbols[suffixes.following] % self.moves if suffixes.length else None

    def observe(self, move: int, opponent: int) -> None:
        # A symbol is the player's move plus, with `pairs`, the opponent's as a higher digit.
        self.suffixes.add(move + opponent % self._others * self.moves)
        if self._memory and len(symbols := self.suffixes.symbols) >= self._memory:
            self.suffixes = Suffixes(self.moves * self._others)
            for symbol in symbols[len(symbols) // 2 :]:
                self.suffixes.add(symbol)


# These were tuned on two of the three sets of human games. docs/duel.md says which.
PRIOR = 1.0  # the made-up rounds, spread evenly over the moves, with which each context starts
DECAYS = (1.0, 0.9)  # each context has one expert that never forgets, and one whose counts fade by this each time
SHARE = 0.02  # of the weight is spread evenly again each round, so that an expert can come back
MEMORY = 64  # rounds, for the suffix predictors that forget
TRUST_PRIOR = 2.0  # the made-up tries, at the rate of chance, with which each record of a suffix predictor starts


class Mixture:
    """Many simple experts, each weighted by how well it has done of late: Herbster and Warmuth's fixed share.

    One expert says that all moves are equally likely. Most count what the player did in some context, such as "after a
    loss". Four are suffix predictors, trusted as far as they have been right after suffixes of about that length.

    To add an expert that counts, add a context to `_contexts`. The tables and weights are sized from that list.
    `_opinions` and `_weights` are parallel: the uniform expert, then each context with each decay, then the suffix
    predictors.
    """

    def __init__(self, moves: int) -> None:
        self.moves = moves
        self._matchers = [Suffix(moves, pairs, memory) for pairs, memory in product((False, True), (None, MEMORY))]
        self._records: list[dict[int, list[float]]] = [{} for _ in self._matchers]  # hits and tries, by length
        self._past = [(0, 0)] * 3  # the player's and the opponent's moves, latest first
        self._tables: list[dict[Hashable, Chances]] = [{} for _ in product(self._contexts(), DECAYS)]
        self._weights = [1.0] * (len(self._tables) + len(self._matchers) + 1)
        self._think()

    def _contexts(self) -> list[tuple[Hashable, int]]:
        """Each context that an expert counts the moves in, and the move that it counts them from.

        That origin is 0 for the moves themselves, or an earlier move for the shift from it. So `(last, 0)` learns
        "after rock, paper", and `(result, last)` learns "after a loss, one up". The list must have the same length and
        order in every round, since each entry has its own tables.
        """
        (last, theirs), (second, their_second), (third, _) = self._past
        result, earlier_result = (last - theirs) % self.moves, (second - their_second) % self.moves
        shift, earlier_shift = (last - second) % self.moves, (second - third) % self.moves
        absolute = [
            (),
            last,
            theirs,
            (last, theirs),
            (last, second),
            (last, theirs, second),
            (last, second, third),
            (theirs, their_second),
        ]
        relative = [
            (),
            result,
            shift,
            (result, shift),
            (shift, earlier_shift),
            (result, earlier_result),
            (result, shift, earlier_result),
        ]
        answer = (last - their_second) % self.moves  # how the player answered the opponent's move before
        return [
            *((seen, 0) for seen in absolute),
            *((seen, last) for seen in relative),
            ((), theirs),
            (answer, theirs),
            ((), second),
        ]

    def _think(self) -> None:
        """Ask every expert about the next move, and set `chances` to the weighted mean of their opinions."""
        moves, tables = self.moves, iter(self._tables)
        uniform = [1 / moves] * moves
        self._opinions = opinions = [uniform]
        self._cells: list[tuple[Chances, int, float]] = []  # the counts in use, for `observe` to update
        for (seen, origin), decay in product(self._contexts(), DECAYS):
            counts = next(tables).setdefault(seen, [0.0] * moves)
            self._cells.append((counts, origin, decay))
            scale = 1 / (sum(counts) + PRIOR)
            by_move = counts[-origin:] + counts[:-origin]  # The counts are by shift, so turn them by the origin.
            opinions.append([(count + PRIOR / moves) * scale for count in by_move])
        self._guesses = []
        for matcher, records in zip(self._matchers, self._records, strict=True):
            record = records.setdefault(matcher.suffixes.length.bit_length(), [TRUST_PRIOR / moves, TRUST_PRIOR])
            hits, tries = record
            guess, trust = matcher.guess(), hits / tries
            self._guesses.append((guess, record))
            if guess is None:
                opinions.append(uniform)
            else:
                opinions.append([trust if move == guess else (1 - trust) / (moves - 1) for move in range(moves)])
        total = sum(self._weights)
        self.chances = [
            sum(map(float.__mul__, column, self._weights)) / total for column in zip(*opinions, strict=True)
        ]

    def guess(self) -> int | None:
        best = max(self.chances)
        return None if best - min(self.chances) < 1e-12 else self.chances.index(best)

    def observe(self, move: int, opponent: int) -> None:
        """Multiply each expert's weight by the chance that it gave this move, let all learn the round, and think
        again.
        """
        weights = [weight * opinion[move] for weight, opinion in zip(self._weights, self._opinions, strict=True)]
        kept, shared = (1 - SHARE) / sum(weights), SHARE / len(weights)
        self._weights = [weight * kept + shared for weight in weights]
        for counts, origin, decay in self._cells:
            if decay < 1:
                counts[:] = [count * decay for count in counts]
            counts[move - origin] += 1  # A negative index wraps round, as the shift does.
        for guess, record in self._guesses:
            if guess is not None:
                record[0] += guess == move
                record[1] += 1
        for matcher in self._matchers:
            matcher.observe(move, opponent)
        self._past = [(move, opponent), *self._past[:2]]
        self._think()
