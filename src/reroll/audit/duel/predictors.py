"""Guessing a player's next move from the rounds so far."""

from collections.abc import Hashable
from itertools import product

from reroll.audit.duel.suffixes import Suffixes

Chances = list[float]


class Suffix:
    """The paper's predictor: what followed the longest suffix of the history when it last occurred.

    With `pairs` the history has both sides' moves. With `memory`, the older half is forgotten at so many rounds.
    """

    def __init__(self, moves: int, pairs: bool = False, memory: int | None = None) -> None:
        self.moves, self._memory, self._others = moves, memory, moves if pairs else 1
        self.suffixes = Suffixes(moves * self._others)

    def guess(self) -> int | None:
        suffixes = self.suffixes
        return suffixes.symbols[suffixes.following] % self.moves if suffixes.length else None

    def observe(self, move: int, opponent: int) -> None:
        self.suffixes.add(move + opponent % self._others * self.moves)
        if self._memory and len(symbols := self.suffixes.symbols) >= self._memory:
            self.suffixes = Suffixes(self.moves * self._others)
            for symbol in symbols[len(symbols) // 2 :]:
                self.suffixes.add(symbol)


# Tuned on two of the three sets of human games. docs/duel.md says which.
PRIOR, DECAYS, SHARE, MEMORY = 1.0, (1.0, 0.9), 0.02, 64


class Mixture:
    """Many simple experts, each weighted by how well it has done of late (fixed share)."""

    def __init__(self, moves: int) -> None:
        self.moves = moves
        self._matchers = [Suffix(moves, pairs, memory) for pairs, memory in product((False, True), (None, MEMORY))]
        self._records: list[dict[int, list[float]]] = [{} for _ in self._matchers]  # hits and tries, by length
        self._past = [(0, 0)] * 3  # the player's and the opponent's moves, latest first
        self._tables: list[dict[Hashable, Chances]] = [{} for _ in product(self._contexts(), DECAYS)]
        self._weights = [1.0] * (len(self._tables) + len(self._matchers) + 1)
        self._think()

    def _contexts(self) -> list[tuple[Hashable, int]]:
        """Each expert's context, and the move that its prediction is relative to: 0, or one side's last move."""
        ((a, x), (b, y), (c, _)), m = self._past, self.moves
        result, shift, earlier_result, earlier_shift = (a - x) % m, (a - b) % m, (b - y) % m, (b - c) % m
        absolute = [(), a, x, (a, x), (a, b), (a, x, b), (a, b, c), (x, y)]
        relative = [(), result, shift, (result, shift), (shift, earlier_shift), (result, earlier_result)]
        relative.append((result, shift, earlier_result))
        return [
            *((seen, 0) for seen in absolute),
            *((seen, a) for seen in relative),
            ((), x),
            ((a - y) % m, x),
            ((), b),
        ]

    def _think(self) -> None:
        m, tables = self.moves, iter(self._tables)
        self._cells: list[tuple[Chances, int, float]] = []
        self._opinions = opinions = [[1 / m] * m]
        for (seen, origin), decay in product(self._contexts(), DECAYS):
            counts = next(tables).setdefault(seen, [0.0] * m)
            self._cells.append((counts, origin, decay))
            scale = 1 / (sum(counts) + PRIOR)
            opinions.append([(count + PRIOR / m) * scale for count in counts[-origin:] + counts[:-origin]])
        self._guesses = []
        for matcher, records in zip(self._matchers, self._records, strict=True):
            record = records.setdefault(matcher.suffixes.length.bit_length(), [2 / m, 2.0])
            guess, trust = matcher.guess(), record[0] / record[1]
            self._guesses.append((guess, record))
            opinions.append(
                [1 / m if guess is None else trust if i == guess else (1 - trust) / (m - 1) for i in range(m)]
            )
        total = sum(self._weights)
        self.chances = [
            sum(map(float.__mul__, column, self._weights)) / total for column in zip(*opinions, strict=True)
        ]

    def guess(self) -> int | None:
        best = max(self.chances)
        return None if best - min(self.chances) < 1e-12 else self.chances.index(best)

    def observe(self, move: int, opponent: int) -> None:
        weights = [weight * opinion[move] for weight, opinion in zip(self._weights, self._opinions, strict=True)]
        kept, shared = (1 - SHARE) / sum(weights), SHARE / len(weights)
        self._weights = [weight * kept + shared for weight in weights]
        for counts, origin, decay in self._cells:
            if decay < 1:
                counts[:] = [count * decay for count in counts]
            counts[move - origin] += 1
        for guess, record in self._guesses:
            if guess is not None:
                record[:] = record[0] + (guess == move), record[1] + 1
        for matcher in self._matchers:
            matcher.observe(move, opponent)
        self._past = [(move, opponent), *self._past[:2]]
        self._think()
