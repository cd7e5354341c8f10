"""Products of up to 48 bits, such as Java's step, in 32-bit parts: few vector units can multiply 64-bit lanes."""

from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import MASK32, constant_of, is_power_of_two, split_offset, split_words


def with_split_products(output: Node) -> Node | None:
    """Return an equal node in a graph of its own, with its wide products split. Return None if it has none."""
    nodes = reachable([output])
    if not any(map(_is_wide_product, nodes)):
        return None
    g = Graph()
    copies = dict[Node, Node]()
    for node in nodes:
        args = tuple(copies[arg] for arg in (node.args[:1] if node.op == Op.PHI else node.args))
        if node.is_const:
            copies[node] = g.const(node.constant)
        elif _is_wide_product(node):
            copies[node] = _affine_in_parts(g, args[0], args[1].constant) or g.op(Op.AND, *args)
        elif node.op in ops.MEANING:
            copies[node] = g.op(node.op, *args, detail=node.detail)
        else:
            copies[node] = copy = g.new(node.op, args, node.detail, node.kind, node.lo, node.hi)
            copy.loop, copy.uniform = node.loop, node.uniform
    for node in nodes:
        if node.op == Op.PHI:
            copies[node].args = tuple(copies[arg] for arg in node.args)
    return copies[output]


def _is_wide_product(node: Node) -> bool:
    """Return whether the node is `(x * a + c) & mask`, with a mask of from 33 to 48 bits."""
    mask = constant_of(node, Op.AND) if node.kind == "int" and not node.uniform else None
    if mask is None or not (MASK32 < mask < 2**48 and is_power_of_two(mask + 1)):
        return False
    return constant_of(split_offset(node.args[0])[0], Op.MUL) is not None


def _affine_in_parts(g: Graph, node: Node, mask: int) -> Node | None:
    """Return `(x * a + c) & mask` by long multiplication, or None if the node is not `x * a + c`.

    With x = low + (high << 16), `bottom` is low times the low 16 bits of a, plus those of c. It fits in 32 bits. `top`
    has all the other terms and the carry from `bottom`, shifted down by 16, and only its low 32 bits are needed.
    """
    product, increment = split_offset(node)
    if (multiplier := constant_of(product, Op.MUL)) is None:
        return None
    x = product.args[0]
    multiplier = multiplier & mask
    increment = increment & mask
    low, high = _parts(g, x)
    bottom = g.op(Op.ADD, g.op(Op.MUL, low, multiplier & 0xFFFF), increment & 0xFFFF)
    top = g.op(Op.ADD, g.op(Op.MUL, high, multiplier & MASK32), g.op(Op.MUL, low, multiplier >> 16))
    top = g.op(Op.ADD, g.op(Op.ADD, top, g.op(Op.SHR, bottom, 16)), increment >> 16)
    return g.op(Op.OR, g.op(Op.AND, bottom, 0xFFFF), g.op(Op.SHL, g.op(Op.AND, top, mask >> 16), 16))


def _parts(g: Graph, x: Node) -> tuple[Node, Node]:
    """Return x's low 16 bits and the 32 above them.

    A wide uniform term is split apart, so that the lanes stay narrow.
    """
    is_wide = x.lo < 0 or x.hi > MASK32
    if x.op in (Op.ADD, Op.XOR) and is_wide and not x.uniform and any(arg.uniform for arg in x.args):
        (a_low, a_high), (b_low, b_high) = (_parts(g, arg) for arg in x.args)
        low, high = g.op(x.op, a_low, b_low), g.op(x.op, a_high, b_high)
        return g.op(Op.AND, low, 0xFFFF), g.op(Op.AND, g.op(Op.ADD, high, g.op(Op.SHR, low, 16)), MASK32)
    mask = constant_of(x, Op.AND)
    keeps_both_parts = mask is not None and (~mask & (2**48 - 1)) == 0
    if keeps_both_parts and not split_words(x.args[0]):
        return _parts(g, x.args[0])
    return g.op(Op.AND, x, 0xFFFF), g.op(Op.AND, g.op(Op.SHR, x, 16), MASK32)
