"""Proving that a node's bits are affine over GF(2): each is an exclusive or of input bits and a constant."""

from itertools import product
from typing import Any

from reroll.compiler.ir import ops
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op

# Bit 0 of a form is its constant, and each higher bit stands for one input bit. None is a bit that may not be affine.
# So 0 and 1 are constants, and 0b1011 is `x2 ^ x0 ^ 1`. The inputs' bits are numbered in the order of the inputs' ids.
Form = int | None
# `_by_cases` runs all its steps for each of 2**bits cases. Eight bits are enough for a table with an entry a byte.
MAX_TABULATED_BITS, MAX_TABULATED_STEPS = 8, 16


def affine_bits(roots: list[Node]) -> list[list[Form]]:
    """Each root's bits as affine forms over GF(2), lowest bit first."""
    found: dict[Node, list[Form]] = {}
    inputs = 0
    for node in reachable(roots):
        width = _width(node)
        if node.op == Op.INPUT:
            found[node] = [2 << (inputs + bit) for bit in range(width)]
            inputs += width
        elif node.kind == "float" or (node.op not in ops.MEANING and not node.is_const):
            found[node] = [None] * width
        elif node.is_const:
            found[node] = _constant(node.constant, width)
        else:
            found[node] = _by_rule(node, found)
            if None in found[node]:
                found[node] = _by_cases(node, found) or found[node]
    return [found[root] for root in roots]


def _width(node: Node) -> int:
    return 1 if node.kind == "float" else max(ops.bits_for(int(node.lo), int(node.hi)), 1)


def _constant(number: int, width: int) -> list[Form]:
    return [(number >> bit) & 1 for bit in range(width)]


def _by_rule(node: Node, found: dict[Node, list[Form]]) -> list[Form]:
    """Return the forms of a node's bits from those of its arguments, by doing the operation as a circuit would."""
    op = node.op
    width = _width(node)
    last = node.args[-1]

    def bits(arg: Node, count: int = width) -> list[Form]:
        """Return the argument's lowest `count` bits, extending its sign if need be."""
        sign = found[arg][-1] if arg.lo < 0 else 0
        return (found[arg] + [sign] * count)[:count]

    def is_below(arg: Node, bound: int) -> Form:
        """Return the form of `arg < bound`, which is the sign bit of their difference."""
        count = _width(arg) + 2
        return _sum(bits(arg, count), _constant(-bound, count))[-1]

    if any(arg.kind == "float" for arg in node.args):
        return [None] * width
    first = bits(node.args[0])
    if op in _BITWISE:
        return list(map(_BITWISE[op], first, bits(last)))
    if op in (Op.FLAG, Op.NOT):
        return [_xor(first[0], int(op == Op.NOT))]
    if op == Op.ADD:
        return _sum(first, bits(last))
    if op == Op.SUB:
        return _sum(first, [_xor(bit, 1) for bit in bits(last)], carry=1)
    if op == Op.SHR and last.is_const:
        return bits(node.args[0], width + last.constant)[last.constant :]
    if op == Op.MUL and last.is_const:
        total = _constant(0, width)
        for shift in range(width):
            if (last.constant >> shift) & 1:
                total = _sum(total, (_constant(0, shift) + first)[:width])
        return total
    if op == Op.SELECT:
        return [_xor(no, _and(first[0], _xor(yes, no))) for yes, no in zip(bits(node.args[1]), bits(last), strict=True)]
    if op == Op.WITHIN:
        lo, hi = node.bounds
        is_high_enough = 1 if lo <= last.lo else _xor(is_below(last, lo), 1)
        is_low_enough = 1 if hi >= last.hi else is_below(last, hi + 1)
        return [_and(is_high_enough, is_low_enough)]
    return [None] * width


def _by_cases(node: Node, found: dict[Node, list[Form]]) -> list[Form] | None:
    """The affine forms of a node that depends on only a few bits, such as a CRC's table entry, by trying all cases."""
    # The sources are the nearest nodes whose bits are all affine, and the steps lead from them to this node.
    sources = set[Node]()
    steps = {node}
    pending = list(node.args)
    while pending:
        each = pending.pop()
        if None not in found[each]:
            sources.add(each)
        elif each.op not in ops.MEANING or len(steps) > MAX_TABULATED_STEPS:
            return None
        elif each not in steps:
            steps.add(each)
            pending += each.args
    forms: Any = found
    # The sources' bits that are not constant, without their constant terms. A case gives each of these a value.
    varying = list(dict.fromkeys(form & ~1 for source in sources for form in forms[source] if form > 1))
    if len(varying) > MAX_TABULATED_BITS:
        return None

    def outcome(case: tuple[int, ...]) -> int:
        bits = dict(zip(varying, case, strict=True))
        values = dict[Node, int]()
        for source in sources:
            number = sum((bits.get(form & ~1, 0) ^ (form & 1)) << bit for bit, form in enumerate(forms[source]))
            is_negative = source.lo < 0 and number >> (_width(source) - 1)
            values[source] = number - (1 << _width(source)) if is_negative else number
        for step in sorted(steps, key=lambda step: step.id):
            details = () if step.detail is None else (step.detail,)
            values[step] = ops.MEANING[step.op](*details, *(values[arg] for arg in step.args))
        return int(values[node])

    try:
        outcomes = {case: outcome(case) for case in product((0, 1), repeat=len(varying))}
    except (ArithmeticError, LookupError, ValueError):  # a case that cannot occur
        return None
    # If a bit is affine, each case gives the origin XOR the effects of its single bits. `bent` has those that do not.
    origin = outcomes[(0,) * len(varying)]
    effects = [outcomes[tuple(int(form == other) for other in varying)] ^ origin for form in varying]
    bent = 0
    for case, actual in outcomes.items():
        for is_set, effect in zip(case, effects, strict=True):
            actual ^= effect if is_set else 0
        bent |= actual ^ origin
    bits = _constant(origin, _width(node))
    for form, effect in zip(varying, effects, strict=True):
        bits = [_xor(old, form) if (effect >> bit) & 1 else old for bit, old in enumerate(bits)]
    return [None if (bent >> bit) & 1 else form for bit, form in enumerate(bits)]


def _xor(a: Form, b: Form) -> Form:
    return None if a is None or b is None else a ^ b


def _and(a: Form, b: Form) -> Form:
    """Return the form of a product, which is affine only if a factor is constant or the two are equal or opposite."""
    if a == 0 or b == 0 or _xor(a, b) == 1:
        return 0
    if a == 1 or a == b:
        return b
    return a if b == 1 else None


def _or(a: Form, b: Form) -> Form:
    return _xor(_and(_xor(a, 1), _xor(b, 1)), 1)


_BITWISE = {Op.XOR: _xor, Op.AND: _and, Op.OR: _or}


def _majority(a: Form, b: Form, c: Form) -> Form:
    """Return the carry of a full adder, which is affine if two of the three are equal or opposite."""
    for x, y, third in ((a, b, c), (a, c, b), (b, c, a)):
        if _xor(x, y) in (0, 1):
            return x if x == y else third
    return None


def _sum(a: list[Form], b: list[Form], carry: Form = 0) -> list[Form]:
    """Add two numbers with a ripple-carry adder."""
    total = []
    for x, y in zip(a, b, strict=True):
        total.append(_xor(_xor(x, y), carry))
        carry = _majority(x, y, carry)
    return total
