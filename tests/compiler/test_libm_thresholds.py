"""A comparison with `exp`, `log` and the like becomes one on the draw, which must be exact at its very ends."""

import math
import random

import pytest

from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.libm import MONOTONIC
from reroll.compiler.ir.opcodes import Op

NEAR = 300  # draws on each side of a threshold that are compared with CPython


def pushed_back(name, bits, scale, offset, factor, threshold):
    """Return the draw and the test `factor * name(draw / 2**bits * scale + offset) < threshold`, as nodes."""
    graph = Graph()
    draw = graph.input("draw", 0, 2**bits - 1)
    unit = graph.op(Op.MUL, graph.op(Op.FLOAT, draw), 2.0**-bits)
    result = graph.op(Op.LIBM, graph.op(Op.ADD, graph.op(Op.MUL, unit, scale), offset), detail=name)
    return draw, graph.op(Op.LT, graph.op(Op.MUL, result, factor), threshold)


@pytest.mark.parametrize("name", sorted(MONOTONIC & set(dir(math))))
def test_the_test_on_the_draw_equals_cpythons(name):
    source, pushed = random.Random(name), 0
    for bits in (15, 32, 53) * 2:
        scale, factor = source.choice([0.4, -0.3]), source.choice([2.0, -7.5])
        offset = 1.5 if name == "acosh" else 0.5

        def value(draw, bits=bits, scale=scale, factor=factor, offset=offset):
            return getattr(math, name)(draw * 2.0**-bits * scale + offset) * factor

        middle = source.randrange(NEAR, 2**bits - NEAR)
        draw, test = pushed_back(name, bits, scale, offset, factor, value(middle))
        if test.op == Op.WITHIN and test.args[0] is draw:
            pushed += 1
            lo, hi = test.bounds
            for each in (0, 2**bits - 1, *range(middle - NEAR, middle + NEAR)):
                assert (lo <= each <= hi) == (value(each) < value(middle))
    assert pushed >= 4


def test_a_library_that_is_not_monotonic_keeps_its_call(monkeypatch):
    exp = math.exp
    threshold = exp(0.5 + 2**-50)
    monkeypatch.setattr(math, "exp", lambda x: exp(x) * (1 + 2**-50 * (int(x * 2**53) % 3 - 1)))
    draw, test = pushed_back("exp", 53, 1.0, 0.0, 1.0, threshold)
    assert test.args[0] is not draw
