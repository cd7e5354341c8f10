"""How likely a condition is to hold when the inputs are uniform. An estimate may be too high, but never too low."""

from reroll.arithmetic import ceil_div
from reroll.compiler.ir.node import Node, operands_of, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import constant_of, is_power_of_two, split_words

# A node counts as uniform if no value is more than this many times as likely as it would be then.
_MAX_UNEVENNESS = 1.01


def chance_of(condition: Node) -> float | None:
    """The probability that the condition holds for uniform draws, if the condition is simple enough to tell."""
    if condition.is_const:
        return float(condition.constant)
    if condition.op == Op.OR:
        parts = [chance_of(part) for part in operands_of(Op.OR, condition)]
        return None if None in parts else min(1.0, sum(filter(None, parts)))
    is_negated = condition.op == Op.NOT
    test = condition.args[0] if is_negated else condition
    if test.op not in (Op.WITHIN, Op.TABLE) or test.args[0].kind != "int":
        return None
    node = test.args[0]
    size = node.hi - node.lo + 1
    peak = _peak(node)
    if peak is None or peak * size > _MAX_UNEVENNESS:
        return None
    if test.op == Op.TABLE:
        passing = sum(test.entries[node.lo : node.hi + 1])
    else:
        lo, hi = test.bounds
        passing = hi - lo + 1
    return float(min(1.0, (size - passing if is_negated else passing) * peak))


def _peak(node: Node) -> float | None:
    """Return an upper bound on the probability of any one value of the node, or None if none is known.

    Each operation multiplies its argument's peak by the most values that it can map to one result.
    """
    if node.op == Op.INPUT:
        return float(1 / (node.hi - node.lo + 1))
    if parts := split_words(node):
        low, high, _ = parts
        low_peak, high_peak = _peak(low), _peak(high)
        low_inputs = {each for each in reachable([low]) if each.op == Op.INPUT}
        are_independent = low_inputs.isdisjoint(reachable([high]))
        return low_peak * high_peak if low_peak and high_peak and are_independent else None
    other = constant_of(node, node.op) if node.op in (Op.ADD, Op.XOR, Op.SHR, Op.AND, Op.MOD, Op.DIV) else None
    if other is None:
        return None
    inner = node.args[0]
    if node.op == Op.SHR and (scale := constant_of(inner, Op.MUL)) and scale > 0:
        peak = _peak(inner.args[0])  # in `(x * scale) >> other`, a run of 2**other / scale values of x gives one result
        return peak and float(peak * ceil_div(1 << other, scale))
    peak = _peak(inner)
    size = inner.hi - inner.lo + 1
    if peak is None or node.op in (Op.ADD, Op.XOR):
        return peak
    if node.op in (Op.SHR, Op.DIV):
        return float(peak * (1 << other if node.op == Op.SHR else abs(other)))
    modulus = other + 1 if node.op == Op.AND else abs(other)
    return float(peak * ceil_div(size, modulus)) if node.op == Op.MOD or is_power_of_two(modulus) else None
