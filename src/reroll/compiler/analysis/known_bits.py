"""Finds the bits that a condition fixes, and traces them back towards the draws.

For example, `draw >> 28 == 5` says that the top four bits of a 32-bit draw are 0101.
"""

from collections.abc import Iterator
from typing import NamedTuple

from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, operands_of
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import constant_of, is_power_of_two, split_words

# `bit_tests` looks at this many groups of known bits, and offers a test after each few. More would seldom reject more.
_MAX_TESTED, _GROUPS_A_TEST = 16, 4


class KnownBits(NamedTuple):
    """`node & mask == value`."""

    node: Node
    mask: int
    value: int


def conjuncts(condition: Node) -> list[Node]:
    """The conditions that must all hold, in the order in which they were made."""
    return operands_of(Op.AND, condition)


def known_bits(g: Graph, condition: Node) -> Iterator[KnownBits]:
    """Yield groups of bits that must have certain values wherever the condition holds."""
    for test in conjuncts(condition):
        if test.op == Op.WITHIN and test.args[0].kind == "int" and test.args[0].lo >= 0:
            yield from _of_interval(g, test.args[0], *test.bounds)


def bit_equations(g: Graph, condition: Node) -> Iterator[tuple[Node, tuple[int, ...], int]]:
    """Yield the linear equations that the condition implies, each as a node, some of its bits, and their XOR."""
    for node, mask, value in known_bits(g, condition):
        yield from ((node, (bit,), (value >> bit) & 1) for bit in range(mask.bit_length()) if (mask >> bit) & 1)
    for test in conjuncts(condition):
        if test.op == Op.WITHIN and test.args[0].kind == "int" and test.args[0].lo >= 0:
            # The interval from 0b01101 to 0b10010 fixes no bit. But every number in it begins with 011 or 100, so its
            # second and third bits are each the opposite of its first.
            lo, hi = test.bounds
            first = (lo ^ hi).bit_length() - 1  # the highest bit in which the ends differ
            for bit in reversed(range(first)):
                if not (lo >> bit) & 1 or (hi >> bit) & 1:
                    break
                pair = [found for each in (first, bit) for found in _peel(test.args[0], 1 << each, 0)]
                if len(pair) == 2 and pair[0].node is pair[1].node:
                    yield pair[0].node, tuple(found.mask.bit_length() - 1 for found in pair), 1


def _of_interval(g: Graph, node: Node, lo: int, hi: int) -> Iterator[KnownBits]:
    """Yield the known bits behind a node that is in lo..hi."""
    if node in g.fractions:
        number, modulus = g.fractions[node]
        if (lo * modulus) >> 32 == (hi * modulus) >> 32:  # the whole interval of fractions means one remainder
            yield from _of_remainder(number, modulus, -1, (lo * modulus) >> 32)
    else:  # the ends' common prefix
        yield from _peel(node, -1 << (lo ^ hi).bit_length(), lo)


def _of_remainder(number: Node, modulus: int, mask: int, value: int) -> Iterator[KnownBits]:
    """The known bits of a number, given those of its remainder. An even modulus leaves the low bits as they were."""
    power_of_two = modulus & -modulus  # the greatest that divides the modulus
    return _peel(number, mask & (power_of_two - 1), value)


def _peel(node: Node, mask: int, value: int) -> Iterator[KnownBits]:
    """Given `node & mask == value & mask`, yield what that says about the furthest nodes behind it."""
    mask &= (1 << node.hi.bit_length()) - 1
    if not mask or node.lo < 0:
        return
    inner = node.args[0] if node.args else node
    if parts := split_words(node):
        low, high, low_bits = parts
        yield from _peel(low, mask & ((1 << low_bits) - 1), value)
        yield from _peel(high, mask >> low_bits, value >> low_bits)
    elif (shift := constant_of(node, Op.SHR)) is not None:
        yield from _peel(inner, mask << shift, value << shift)
    elif (kept := constant_of(node, Op.AND)) is not None and (
        inner.op in (Op.INPUT, Op.FETCH, Op.SHR) and inner.lo >= 0
    ):
        yield from _peel(inner, mask & kept, value)
    elif (scale := constant_of(node, Op.MUL)) and is_power_of_two(scale):
        yield from _peel(inner, mask // scale, value // scale)
    elif (modulus := constant_of(node, Op.MOD)) and modulus > 0:
        yield from _of_remainder(inner, modulus, mask, value)
    else:
        yield KnownBits(node, mask, value & mask)


def bit_tests(g: Graph, condition: Node) -> list[Node]:
    """Cheap conditions that `condition` implies, on more and more of its known bits."""
    tests = []
    differences: dict[int, Node] = {}  # by mask, so that each costs one operation, not three
    for count, (node, mask, value) in enumerate(list(known_bits(g, condition))[:_MAX_TESTED], 1):
        differences[mask] = g.op(Op.OR, differences.get(mask, 0), g.op(Op.XOR, node, value))
        if count % _GROUPS_A_TEST == 0:
            tests.append(g.all(*(g.op(Op.EQ, g.op(Op.AND, bits, mask), 0) for mask, bits in differences.items())))
    return tests
