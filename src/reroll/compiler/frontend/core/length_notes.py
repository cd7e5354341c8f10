"""What the analysis of a function has seen happen to the lists that it makes. See `operations.list_bounds`."""

from typing import NamedTuple

from reroll.compiler.ir.blocks import Block, Cycle
from reroll.compiler.ir.node import Node


class Made(NamedTuple):
    """A place that makes a list."""

    pointer: Node  # to the list's header
    cycle: Cycle | None  # the innermost loop at that point
    most: int  # items that it begins with


class Measured(NamedTuple):
    """A place that loads a list's length. Later tests may narrow that node's range."""

    pointer: Node
    cycle: Cycle | None
    block: Block
    length: Node
    is_loop_test: bool  # it is in the head of a loop whose rounds are not known, as in `while len(hand) < 5`


class Lengthened(NamedTuple):
    """A place that adds items. `list_bounds` limits it in one of two ways, and the other field is then 0.

    If it runs a known number of times, as in `for _ in range(5)`, it has `in_all`. If a test of the list's length comes
    before it, as in `while len(hand) < 5`, it has `ceiling`.
    """

    pointer: Node
    cycle: Cycle | None
    at_once: int  # the most items that it adds each time
    in_all: int  # the most that it adds to one list
    ceiling: int  # the greatest length that it leaves


LengthNote = Made | Measured | Lengthened
