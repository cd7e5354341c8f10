"""What a value is during analysis, and how to tell a constant from a value that depends on the seed.

A value is one of these four things:
- a `Node`, for an int, a float or a bool that depends on the seed;
- a `Symbolic`, for anything else that does (`values` has the classes);
- a real tuple of values, or a real slice of them;
- any other Python object, which is a *constant* and stands for itself.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from reroll.compiler.ir.node import Node

Value = object  # since a constant can be any Python object
Whole = Node | int  # an int
Number = Node | int | float  # or a bool
Condition = Node | bool


class Symbolic:
    """A value that exists only during analysis, and must never reach real Python code."""


@dataclass(eq=False)
class Primitive(Symbolic):
    """A function that the caller of the compiler implements. It takes the machine, then its arguments."""

    function: Callable[..., Value]


class Marker(Symbolic):
    """A placeholder that stands where there is no value."""


UNBOUND = Marker()  # a variable or attribute that was never assigned


def is_concrete(value: Value) -> bool:
    """Whether the value is a constant all through, so that real Python code can take it."""
    if isinstance(value, tuple):
        return all(map(is_concrete, value))
    if isinstance(value, slice):
        return is_concrete((value.start, value.stop, value.step))
    return not isinstance(value, Node | Symbolic)


def settle(node: Node) -> Number:
    """Return a constant node as the Python number that it holds, and any other node as it is."""
    number: Number = node.detail if node.is_const else node
    return number


def settle_whole(node: Node) -> Whole:
    """`settle`, for a node that holds an int."""
    number: Whole = node.detail if node.is_const else node
    return number


def settle_condition(node: Node) -> Condition:
    """`settle`, for a node that holds a bool."""
    condition: Condition = node.detail if node.is_const else node
    return condition


def limits(value: Whole) -> tuple[int, int]:
    """Return the least and the greatest value that the int can have."""
    return (value.lo, value.hi) if isinstance(value, Node) else (value, value)


def rebuild(like: tuple[Value, ...], items: Iterable[Value]) -> tuple[Value, ...]:
    """Return the items as a tuple of the same class as `like`, which may be a named tuple."""
    return tuple.__new__(type(like), items)
