"""The IR's data: nodes, and the loops, arrays and buffers that they refer to."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from reroll.compiler.ir.opcodes import Op

Kind = Literal["int", "float", "bool", "pointer"]  # only blocks have pointers


class Node:
    """One value in each lane. An int is unbounded, as in Python; a float is a double.

    Operations never fail: the front end guards them, and leaves doubtful lanes undecided, for plain Python.
    `Op` lists them.
    """

    __slots__ = ("args", "detail", "epoch", "hi", "id", "is_const", "kind", "lo", "loop", "op", "uniform")

    op: Op
    is_const: bool
    args: tuple[Node, ...]
    detail: Any  # what the operation needs besides its arguments; read it by one of the names below
    kind: Kind
    # Its range, in numbers of its own kind, with both ends included. In a graph it holds even in lanes whose results
    # are not used. A float is finite and not NaN unless its range is infinite.
    lo: Any
    hi: Any
    id: int  # in order of creation, which is a valid order of evaluation; only a PHI's `next` comes later
    loop: Loop | None  # the innermost loop in which it changes
    uniform: bool  # the same in every lane
    epoch: int  # the number of the last draw that it depends on, from 1; 0 if it depends on none

    # Typed names for `detail`. Each may be read only for the operations that it lists, and nothing checks that.
    # For the steps of blocks, see `blocks.access_of` and the functions beside it.
    constant: Any  # CONST: an int, float or bool, as `kind` says
    bounds: tuple[Any, Any]  # WITHIN, CLAMP: the lowest and the highest value, of the argument's kind
    entries: tuple[Any, ...]  # TABLE: the value for each index
    buffer: Buffer  # FETCH
    function_name: str  # LIBM
    array: Array  # ARRAY, and LOAD and STORE in the vector tier's graph
    carried_array: Array | None  # PHI, RESULT: the array that it is a version of, or None if it is a number
    own_loop: Loop  # LOOP: the loop that it runs, whereas `loop` is the one around that

    def other_arg(self, one: Node) -> Node:
        """The second of this node's two arguments if `one` is the first, and the first otherwise."""
        return self.args[1] if self.args[0] is one else self.args[0]

    def __repr__(self) -> str:
        if self.is_const:
            return repr(self.constant)
        return f"%{self.id}={self.op}({', '.join(f'%{arg.id}' for arg in self.args)})[{self.lo}, {self.hi}]"


# Each typed name is the slot `detail` itself, and so costs nothing. A property would slow every rewrite rule.
for _name in Node.__annotations__.keys() - Node.__slots__:
    setattr(Node, _name, vars(Node)["detail"])

Operand = Node | int | float


@dataclass(eq=False)
class Loop:
    """A rolled loop. Its body runs at least once for each lane that enters."""

    parent: Loop | None
    lockstep: bool = True  # all lanes leave it together
    # The phis of running totals, whose ranges hold only because the rounds are limited. Each has the least and the
    # most that all the rounds together can add to it.
    totals: dict[Node, tuple[int, int]] = field(default_factory=dict)
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        self.depth = 1 + (self.parent.depth if self.parent else 0)


@dataclass(eq=False)
class Array:
    """Memory with a separate copy for each lane. Its size and type follow from how it is used."""


class Buffer(NamedTuple):
    """Memory that all lanes read, supplied when the kernel runs."""

    slot: int  # its index in the kernel's array of buffers
    bits: int  # of one item
    lo: int  # the range of the items
    hi: int


def reachable(roots: Iterable[Node]) -> list[Node]:
    """The nodes that the roots need, in order of evaluation."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        for arg in pending.pop().args:
            if arg not in seen:
                seen.add(arg)
                pending.append(arg)
    return sorted(seen, key=lambda node: node.id)


def operands_of(op: Op, root: Node) -> list[Node]:
    """What a chain of one operation combines, such as the conditions of `a or b or c`, in order of evaluation."""
    seen = {root}
    pending = [root]
    while pending:
        if (node := pending.pop()).op == op:
            pending += [arg for arg in node.args if arg not in seen]
            seen.update(node.args)
    return sorted((node for node in seen if node.op != op), key=lambda node: node.id)
