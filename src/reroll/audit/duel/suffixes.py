"""The longest suffix of a growing sequence that occurred before, in amortised constant time: a suffix automaton."""

from array import array

# Marking every suffix as seen again would take linear time in a repetitive game. Only the longest few are likely to be
# asked for, and the others keep an earlier occurrence.
_REFRESHED = range(6)


class Suffixes:
    """After each `add`, `length` is that of the longest repeated suffix, and `following` indexes what came after it."""

    def __init__(self, alphabet: int) -> None:
        self.symbols = array("B")
        self.length = self.following = 0
        self._width, self._blank, self._last = alphabet, array("i", [0] * alphabet), 0
        # For each state: its moves (0, the root, stands for none), longest string, suffix link and last end.
        self._moves, self._lengths, self._links, self._ends = array("i", self._blank), [0], [-1], [0]

    def add(self, symbol: int) -> None:
        moves, lengths, links, ends, width = self._moves, self._lengths, self._links, self._ends, self._width
        self.symbols.append(symbol)
        state, new, size = self._last, len(links), len(self.symbols)
        moves += self._blank
        lengths.append(size)
        ends.append(size)
        self._last = new
        while state >= 0 and not (target := moves[state * width + symbol]):
            moves[state * width + symbol] = new
            state = links[state]
        if state < 0:
            links.append(0)
            self.length = self.following = 0
            return
        self.length = length = lengths[state] + 1
        self.following = ends[target]
        if lengths[target] == length:
            links.append(target)
        else:
            self._split(state, symbol, target, length)
        state = links[new]
        for _ in _REFRESHED:
            ends[state] = size
            if not (state := links[state]):
                break

    def _split(self, state: int, symbol: int, target: int, length: int) -> None:
        moves, lengths, links, ends, width = self._moves, self._lengths, self._links, self._ends, self._width
        clone = len(links) + 1
        moves += moves[target * width : (target + 1) * width]
        lengths.append(length)
        ends.append(ends[target])
        links += clone, links[target]
        links[target] = clone
        while state >= 0 and moves[state * width + symbol] == target:
            moves[state * width + symbol] = clone
            state = links[state]
