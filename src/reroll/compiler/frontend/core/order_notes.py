"""The notes from which `control.commuting` tells whether the filter depends on the order of a set or dict.

`operations.any_order` makes the notes. A *table* is a set or a dict.
"""

from enum import StrEnum
from typing import NamedTuple

from reroll.compiler.frontend.core.frames import Variable
from reroll.compiler.ir.blocks import Block, Cycle
from reroll.compiler.ir.heap import Heap, Site
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.types import Type

# The nodes that make up a key. A part that is more than numbers is a fresh `object()`, which equals no other part.
KeyParts = frozenset[object]


class Change(StrEnum):
    """The kinds of `Update`. Models name them by their values."""

    ADD = "add"
    DISCARD = "discard"
    COUNT = "count"  # an int is added to a key's value
    STORE = "store"  # these commute only at different keys


class Rounds(NamedTuple):
    """A loop over a table, which was compiled as if the order did not matter."""

    heap: Heap
    pointer: Node
    key: KeyParts  # of the current round
    site: Site
    place: Type  # the user's line, as a constant
    cycle: Cycle
    body: list[Block]  # the user's part of the cycle
    end: Block | None  # of the body, from where the next round follows
    outside: frozenset[Variable]  # the variables that were there before the loop


class Update(NamedTuple):
    """A change to a table. Changes of one kind commute, if nothing sees that table's order."""

    heap: Heap
    pointer: Node
    kind: Change
    key: KeyParts
    steps: frozenset[Node]  # those that make the change


class Fold(NamedTuple):
    """A variable in a model such as `max`, with the model's own verdict on whether it ends the same in any order."""

    variable: Variable
    commutes: bool
    is_own_rank: bool  # the items are compared directly, and not by a key function
    block: Block


class Bag(NamedTuple):
    """A list that is sorted as soon as it is filled, or is only given to a function such as `sum`."""

    pointer: Node
    commutes: bool  # the sorted list is the same whatever order its items came in


OrderNote = Rounds | Update | Fold | Bag
