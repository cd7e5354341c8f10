"""A set laid out as CPython lays it out, for a filter that depends on the order of its items.

CPython's set is a hash table with open addressing, and a loop goes through its slots from first to last. So the order
follows from each hash, the sequence of probes, and when the table grows. All the numbers here that shape the table are
those of CPython's `setobject.c`, and the tests compare the order with that of real sets.
"""

from collections.abc import Iterator

from reroll.compiler.frontend.models.primitives import (
    as_size,
    cold,
    new_block,
    outlined,
    peek,
    poke,
    pythons_hash,
    require_room,
    same,
    zeroed_block,
)
from reroll.compiler.frontend.models.protocols import Block

_EMPTY, _ACTIVE, _DUMMY = range(3)  # the states of a slot; a dummy is one whose key was removed
MIN_SLOTS = 8
_NEIGHBOURS = 9  # LINEAR_PROBES: slots that are tried after the first, before higher bits of the hash pick another
_PERTURB_SHIFT = 5  # bits of the hash that each jump between rows of neighbours uses up
_LARGE_SET = 50_000  # a set with more keys than this doubles when it grows, and a smaller one quadruples
_MAX_SLOTS = 2**24  # a set that needs more leaves its seed to CPython
_EDITS_MASK = 2**26 - 1  # the count of edits wraps round, to stay within the range of `as_size`
_WORD = 2**64 - 1


class Slots:
    """The hash table of one set. It grows when three fifths of its slots are active or dummies."""

    states: Block[int]
    hashes: Block[int]
    keys: Block[object]
    mask: int  # the number of slots, less 1
    used: int  # how many slots are active
    fill: int  # how many are active or dummies
    finger: int  # where `pop` begins to look
    edits: int  # counts the changes, so that a loop can detect one
    is_exact: bool  # False once it has taken keys from a set whose layout is unknown

    def __init__(self) -> None:
        self.finger = self.edits = as_size(0)
        self.is_exact = True
        self.clear()

    def clear(self) -> None:
        self.make_room(MIN_SLOTS)
        self.used = as_size(0)

    def make_room(self, size: int) -> None:
        self.states, self.hashes, self.keys = zeroed_block(size, _DUMMY), new_block(size), new_block(size)
        self.mask, self.fill = as_size(size - 1), as_size(0)
        self.note_edit()

    def note_edit(self) -> None:
        self.edits = as_size((self.edits + 1) & _EDITS_MASK)

    def probes(self, code: int) -> Iterator[int]:
        """Yield without end the slots that CPython tries for this hash."""
        start, rest = as_size(code & self.mask), code
        while True:
            slot, last = start, start + _NEIGHBOURS if start + _NEIGHBOURS <= self.mask else start
            while slot <= last:
                yield slot
                slot = as_size(slot + 1)
            rest >>= _PERTURB_SHIFT
            start = as_size((start * 5 + 1 + rest) & self.mask)

    def is_at(self, slot: int, key: object, code: int) -> bool:
        return (
            peek(self.states, slot) == _ACTIVE and peek(self.hashes, slot) == code and same(peek(self.keys, slot), key)
        )

    @outlined
    def find(self, key: object) -> int:
        """Return the key's slot, or -1."""
        code = pythons_hash(key) & _WORD
        for slot in self.probes(code):
            if peek(self.states, slot) == _EMPTY:
                break
            if self.is_at(slot, key, code):
                return slot
        return -1

    @outlined
    def add(self, key: object) -> None:
        """Add the key if it is new, in the last dummy that the probes pass or else in the first empty slot."""
        code, free = pythons_hash(key) & _WORD, -1
        for slot in self.probes(code):
            if peek(self.states, slot) == _EMPTY:
                self.put(slot if free < 0 else free, key, code)
                self.used = as_size(self.used + 1)
                if free < 0:
                    self.fill = as_size(self.fill + 1)
                    if self.fill * 5 >= self.mask * 3:
                        self.resize_for_growth()
                return
            if self.is_at(slot, key, code):
                return
            if peek(self.states, slot) == _DUMMY:
                free = slot

    def put(self, slot: int, key: object, code: int) -> None:
        poke(self.states, slot, _ACTIVE)
        poke(self.hashes, slot, code)
        poke(self.keys, slot, key)
        self.note_edit()

    @outlined
    def put_new(self, key: object, code: int) -> None:
        """Put a key that is known to be absent in its first empty slot. The caller keeps the counts."""
        for slot in self.probes(code):
            if peek(self.states, slot) == _EMPTY:
                self.put(slot, key, code)
                return

    def remove(self, slot: int) -> None:
        poke(self.states, slot, _DUMMY)
        self.used = as_size(self.used - 1)
        self.note_edit()

    def resize_for_growth(self) -> None:
        self.resize(self.used * (2 if self.used > _LARGE_SET else 4))

    def expect(self, more: int) -> None:
        """Make room for `more` keys at once, as CPython does before it merges a set or a dict."""
        if (self.fill + more) * 5 >= self.mask * 3:
            self.resize((self.used + more) * 2)

    @cold
    def resize(self, least: int) -> None:
        """Move the keys to the smallest table that has more than `least` slots, and drop the dummies."""
        require_room(least < _MAX_SLOTS)
        states, hashes, keys, size = self.states, self.hashes, self.keys, self.mask + 1
        self.make_room(max(1 << min(least, _MAX_SLOTS).bit_length(), MIN_SLOTS))
        self.fill = self.used
        for slot in range(size):
            if peek(states, slot) == _ACTIVE:
                self.put_new(peek(keys, slot), peek(hashes, slot))

    @outlined
    def merge(self, other: "Slots") -> None:
        """Add the other set's keys. If this one is empty and of the same size, they keep their slots."""
        if other is self or not other.used:
            return
        self.is_exact &= other.is_exact
        self.expect(other.used)
        was_empty = not self.fill
        keeps_places = was_empty and self.mask == other.mask and other.fill == other.used
        for slot in range(other.mask + 1):
            if peek(other.states, slot) == _ACTIVE:
                key, code = peek(other.keys, slot), peek(other.hashes, slot)
                if keeps_places:
                    self.put(slot, key, code)
                elif was_empty:
                    self.put_new(key, code)
                else:
                    self.add(key)
        if was_empty:
            self.fill = self.used = other.used

    def shed_dummies(self) -> None:
        """Rebuild the table if over a quarter of it is dummies, as CPython does after `difference_update`."""
        if self.fill - self.used > self.mask // 4:
            self.resize_for_growth()

    def pop(self) -> object:
        if not self.is_exact:
            raise NotImplementedError
        slot = as_size(self.finger & self.mask)
        while peek(self.states, slot) != _ACTIVE:
            slot = as_size((slot + 1) & self.mask)
        self.remove(slot)
        self.finger = as_size(slot + 1)
        return peek(self.keys, slot)


def each_key(slots: Slots, edits: int) -> Iterator[object]:
    """Yield the keys in CPython's order. A change to the set meanwhile leaves the seed undecided."""
    # The one round past the last slot only tests for a change that came after the last key.
    for slot in range(slots.mask + 2):
        if slots.edits != edits:
            raise NotImplementedError
        if slot <= slots.mask and peek(slots.states, slot) == _ACTIVE:
            yield peek(slots.keys, slot)
