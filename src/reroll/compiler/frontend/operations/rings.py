"""Keeping an engine's long tuple of words in a ring buffer.

A step such as `self.words = (*self.words[1:], new)` moves every word along by one. In a ring that takes one store and a
move of the *head*, the position of the first word. Reading the field loads all the words, and notes in
`Machine.ring_words` where each came from. Setting it then stores only those that are not already in their places. Loads
that nothing uses are dropped later.

The field holds the pair (ring, head), and word i is at `ring[(head + i) % size]`. Whatever may overwrite a ring must
clear `ring_words`, or a word would be taken to be in a place that it has left.

Say that four words a, b, c, d lie in the ring [a, b, c, d], with the head at 0. A step sets the field to (b, c, d, e).
With the head moved on by one, the first three are where they belong. So only e is stored, over a, and the ring is
[e, b, c, d] with the head at 1. A tuple gets a ring if its engine lists it in `compiler_hints.WORD_TUPLES`, and it has
more than `MAX_IN_REGISTERS` words.
"""

from collections.abc import Callable
from typing import NamedTuple

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, Whole
from reroll.compiler.frontend.core.values import Ref, class_of
from reroll.compiler.frontend.operations import closed_forms, fields, iteration, lists
from reroll.compiler.ir.blocks import ITEM
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Int, Leaf
from reroll.compiler_hints import WORD_TUPLES

# Up to this many words are kept as plain fields, and moving them costs less than indexing a ring.
MAX_IN_REGISTERS = 15


class _Source(NamedTuple):
    """Where a word was loaded from."""

    engine: Node  # the pointer to it
    name: str  # of the field
    position: int


def is_words(owner: Ref, name: str) -> bool:
    """Whether the engine has declared this attribute to be a tuple of words."""
    return name in WORD_TUPLES.get(owner.heap.cls, ())


def get(machine: Machine, owner: Ref, name: str, otherwise: Callable[[], Value]) -> Value:
    """Get any attribute of an object that the filter made, whether or not it is kept as a ring."""
    closed_forms.before_get(machine, owner, name)
    held = fields.get(machine, owner, name, otherwise)
    # A ring is held as the pair (ring, head). A short tuple of words is held as itself.
    if not (is_words(owner, name) and isinstance(held, tuple) and len(held) == 2 and isinstance(held[0], Ref)):
        return held
    ring, head = held
    _, count = WORD_TUPLES[owner.heap.cls][name]
    words = tuple(lists.peek(machine, ring, _ring_index(machine, head, position, count)) for position in range(count))
    machine.ring_words.update({word: _Source(owner.pointer, name, position) for position, word in enumerate(words)})
    return words


def put(machine: Machine, owner: Ref, name: str, value: Value) -> None:
    """Set an attribute for which `is_words` holds. The engine has declared the number and the width of its words."""
    _put_words(machine, owner, name, value)
    closed_forms.after_put(machine, owner, name)


def _put_words(machine: Machine, owner: Ref, name: str, value: Value) -> None:
    bits, count = WORD_TUPLES[owner.heap.cls][name]
    machine.require(class_of(value) is tuple)
    given = iteration.unpack(machine, value, count)
    words = [machine.confine(machine.graph.node(word), 0, 2**bits - 1) for word in given]
    if count <= MAX_IN_REGISTERS or machine.analysis.for_lanes:  # a ring's start would differ from lane to lane
        return fields.put(
            machine, owner, name, tuple(layout.with_full_range(machine, word, 2**bits - 1) for word in words)
        )

    def changed(shift: int) -> list[int]:
        """Return the positions whose words must be stored, if the head moves on by `shift`."""
        return [
            index
            for index, word in enumerate(given)
            if machine.ring_words.get(word) != _Source(owner.pointer, name, index + shift)
        ]

    shift = min((1, 0, -1), key=lambda shift: len(changed(shift)))  # a step, a change in place, or a step back
    to_store = changed(shift)
    mask = _size(count) - 1
    if len(to_store) < count:
        ring, head = fields.get(machine, owner, name, lambda: machine.throw(AttributeError))
    else:  # no word is in place, so there may be no ring yet
        ring = machine.at(name, lambda: lists.new_block(machine, mask + 1))
        head = 0
        ring.heap.slot(ITEM).admit(Int(0, 2**bits - 1))
    # The head gets its whole range at once, so that its field's type need not grow step by step.
    head = machine.node(Op.NARROW, (_ring_index(machine, head, shift, count),), None, Leaf("int", 0, mask))
    machine.ring_words.clear()
    for position in to_store:
        lists.poke(machine, ring, _ring_index(machine, head, position, count), words[position])
    fields.put(machine, owner, name, (ring, head))


def _size(count: int) -> int:
    """Return the size of the ring for `count` words. It is a power of two, so that a mask wraps an index."""
    return 1 << (count - 1).bit_length()


def _ring_index(machine: Machine, head: Whole, position: int, count: int) -> Node:
    return machine.graph.op(Op.AND, machine.graph.op(Op.ADD, head, position), _size(count) - 1)


def unshare(machine: Machine, twin: Ref) -> None:
    """Give a copy of an engine rings of its own."""
    for name in WORD_TUPLES.get(twin.heap.cls, ()):
        words = get(machine, twin, name, machine.give_up)
        machine.ring_words.clear()  # with no word in place, `put` makes a new ring
        put(machine, twin, name, words)
