"""The longest suffix of a growing sequence that occurred before, in amortised constant time.

This is the online construction of a suffix automaton, by Blumer and others. A state stands for the substrings that end
at the same places, and its suffix link leads to the state of their longest suffix that ends at more places.
"""

from array import array

# Marking every suffix as seen again would take linear time in a repetitive game. Only the longest few are likely to be
# asked for, and the others keep an earlier occurrence.
_REFRESHED = range(6)


class Suffixes:
    """After each `add`, `length` is that of the longest repeated suffix, and `following` indexes what came after it."""

    def __init__(self, alphabet: int) -> None:
        self.symbols = array("B")
        self.length = self.following = 0
        self._width = alphabet
        self._blank = array("i", [0] * alphabet)  # the transitions of a new state
        self._last = 0  # the state of the whole sequence
        # Each of these has an entry for each state, and begins with that of the root.
        self._moves = array("i", self._blank)  # a row of transitions, one for each symbol. 0 stands for none
        self._lengths = [0]  # the length of its longest substring
        self._links = [-1]
        self._ends = [0]  # where its substrings last ended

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
        if state < 0:  # the symbol has never come before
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
        """Give the substrings of `target` up to `length` a clone, to which `target` and the newest state link."""
        moves, lengths, links, ends, width = self._moves, self._lengths, self._links, self._ends, self._width
        clone = len(links) + 1  # the newest state has no link yet, and so is not counted
        moves += moves[target * width : (target + 1) * width]
        lengths.append(length)
        ends.append(ends[target])
        links.append(clone)  # the newest state's link
        links.append(links[target])  # the clone's
        links[target] = clone
        while state >= 0 and moves[state * width + symbol] == target:
            moves[state * width + symbol] = clone
            state = links[state]
