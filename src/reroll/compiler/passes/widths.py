"""Choosing a machine width for each of Python's unbounded integers."""

from collections.abc import Iterator

from reroll.arithmetic import round_up
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import bits_for

_EXACT = 1 << 30  # more bits than any number has: a demand for all of them
# The low bits of these results depend only on the low bits of their arguments.
_WRAPPING = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.SELECT, Op.PHI, Op.RESULT, Op.NARROW})


def width_for(lo: int, hi: int) -> int:
    """Return the machine width that holds the range: 32 bits, or a multiple of 64."""
    return _machine_width(bits_for(lo, hi))


def _machine_width(bits: int) -> int:
    return 32 if bits <= 32 else round_up(bits, 64)


def choose_widths(outputs: list[tuple[Node, int]]) -> dict[Node, int]:
    """Return a width for each live node, given the outputs and how many low bits of each are wanted.

    This is demanded-bits analysis. A node gets the width of its range, or the width that its users need if that is
    less. In `(x * y) & 0xFFFF`, the product gets 32 bits however wide its range is. A node that is no int gets 1.
    """
    widths: dict[Node, int] = {}
    pending = list(outputs)
    while pending:
        node, needed = pending.pop()
        width = min(_machine_width(needed), width_for(node.lo, node.hi)) if node.kind == "int" else 1
        if width > widths.get(node, 0):
            widths[node] = width
            pending.extend(_needs(node, width))
    return widths


def input_bits_read(value: Node) -> int:
    """How many low bits of its inputs the value depends on, at most. This is the same analysis, to the single bit."""
    demanded: dict[Node, int] = {}
    pending = [(value, _EXACT)]
    while pending:
        node, needed = pending.pop()
        if node.kind == "int" and node.lo >= 0:
            needed = min(needed, node.hi.bit_length())
        if needed > demanded.get(node, 0):
            demanded[node] = needed
            pending.extend(_needs(node, needed if node.kind == "int" else _EXACT))
    return max((bits for node, bits in demanded.items() if node.op == Op.INPUT), default=0)


def _needs(node: Node, width: int) -> Iterator[tuple[Node, int]]:
    """Yield each argument with how many of its low bits are needed for this many of the node's."""
    for position, arg in enumerate(node.args):
        if node.op in _WRAPPING or (node.op == Op.SHL and position == 0):
            yield arg, width
        elif node.op == Op.SHR and position == 0:
            yield arg, width + node.args[1].hi
        else:
            yield arg, _EXACT
