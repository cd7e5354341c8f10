"""The C library's ranges, its polynomials, and the early tests that spare floats, against CPython's own results."""

import math
import random
import struct
from collections import Counter
from contextlib import suppress

import pytest
from kernels import LANES, SHAPES, load, run_kernel
from random_programs import filled

import reroll
from reroll.compiler.floats import estimates, series
from reroll.compiler.floats.shaving import Shaver
from reroll.compiler.ir import libm
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import LIBM
from reroll.compiler.ir.verifier import verify_graph
from reroll.compiler.pipeline import trace

ENDS = [0.0, 5e-324, 1e-200, 0.3, 0.5, 1.0, math.pi / 2, 2.0, 3.0, math.pi, 5.0, math.tau, 40.0, 709.0, 750.0, 1e9]
ENDS += [-end for end in ENDS]


@pytest.mark.parametrize("name", LIBM)
def test_a_range_holds_every_result(name):
    source, finite = random.Random(name), 0
    for _ in range(300):
        ranges = [sorted(source.choices(ENDS, k=2)) for _ in range(LIBM[name])]
        if len(ranges) == 2 and source.random() < 0.5:
            ranges[1] = [ranges[1][0]] * 2
        lo, hi = libm.range_of(name, *ranges)
        finite += math.isfinite(lo)
        for _ in range(12 * math.isfinite(lo)):
            inner = [[end for end in ENDS if a <= end <= b] for a, b in ranges]
            points = [
                source.choice([source.choice(ends), min(max(source.uniform(a, b), a), b)])
                for (a, b), ends in zip(ranges, inner, strict=True)
            ]
            assert lo <= getattr(math, name)(*points) <= hi, (ranges, points)
    assert finite > 10 or name in ("nextafter", "erf", "erfc")


def as_floats(row):
    return struct.unpack(f"{LANES}d", struct.pack(f"{LANES}Q", *row))


def results(function, *columns):
    """What the nodes that `function` makes give for each row of arguments, in a kernel."""
    g = Graph()
    lane = g.input("lane", 0, LANES - 1)
    node = function(g, *(g.op(Op.TABLE, lane, detail=tuple(column)) for column in columns))
    return as_floats(run_kernel([g.op(Op.PATTERN, node)], 0, SHAPES[0])[0])


def spread(source, edges, draw):
    """A column of these edges and their neighbours, filled up with drawn numbers."""
    column = [near for edge in edges for near in (edge, edge * (1 - 1e-15), edge * (1 + 1e-15))]
    column += [draw() for _ in range(LANES - len(column))]
    source.shuffle(column)
    return column


def test_the_polynomials_keep_to_their_errors():
    source = random.Random(1)
    angles = spread(source, [n * math.pi / 2 for n in (*range(-8, 9), 667_000)], lambda: source.uniform(-30, 30))
    for function, peak in (math.sin, 0.25), (math.cos, 0.0):
        got = results(lambda g, x, peak=peak: series.wave(g, x, peak), angles)
        assert got == pytest.approx(list(map(function, angles)), rel=0, abs=series.WAVE_ERROR)

    halves = [(n + 0.5) * math.log(2) for n in (*range(-5, 5), -1009, 1008)]
    powers = spread(source, [0.0, *halves], lambda: source.uniform(-700, 700))
    assert results(series.exp, powers) == pytest.approx(list(map(math.exp, powers)), rel=series.EXP_ERROR, abs=0)

    edges = [5e-324, 1e-310, 1.0, 2.0**499, *(2 ** (n / 2) for n in range(-6, 6))]
    numbers = spread(source, edges, lambda: math.exp(source.gauss(0, 3)))
    assert results(series.log, numbers) == pytest.approx(list(map(math.log, numbers)), rel=series.LOG_ERROR, abs=0)

    turns = spread(source, [n * math.pi / 8 for n in range(-8, 9)], lambda: source.uniform(-4, 4))
    ys, xs = [3 * math.sin(turn) for turn in turns], [3 * math.cos(turn) for turn in turns]
    ys[:6], xs[:6] = [0.0, -0.0, 0.0, -0.0, 1.0, -1.0], [1.0, 1.0, -1.0, -1.0, -0.0, 0.0]
    assert results(series.atan2, ys, xs) == pytest.approx(list(map(math.atan2, ys, xs)), rel=0, abs=series.ANGLE_ERROR)


# For each sort of hole: what fills it at the bottom, and what above that. {p} is a float that is not negative.
GRAMMAR = {
    "c": (["0.5", "3.0", "-2.25", "0.1", "40.0", "math.pi"], []),
    "p": (
        ["u", "v", "rng.random(1)", "(1 + rng.random(9))", "(rng.irandom(4) / 2)", "math.exp(u)"],
        [
            "math.exp({f} / 9)",
            "abs({f})",
            "({f} ** 2)",
            "({p} + {p})",
            "({p} * {p})",
            "math.sqrt({p})",
            "({p} ** 1.7)",
            "({p} ** 0.5)",
            "(2 ** {f})",
            "((1 + {p}) ** -u)",
            "max({f}, 0.0)",
            "({f} % 1)",
        ],
    ),
    "f": (
        ["u", "(v - 0.5)", "rng.random_range(-3, 3)", "math.cos(7 * v)", "math.log(u)", "(rng.irandom(6) - 3.0)"],
        [
            *(f"({{f}} {op} {{{other}}})" for op in "+-*" for other in "fc"),
            *(f"math.{name}({{f}})" for name in ("sin", "cos", "atan", "tanh")),
            *(f"math.{name}({{p}})" for name in ("log", "log2", "log10")),
            *("{p}", "{p}", "({f} / (0.5 + {p}))", "({f} / {f})", "(-{f})", "({f} ** 3)", "math.atan2({f}, {f})"),
            *(
                "min({f}, {f})",
                "max({f}, {f})",
                "max({f}, {c})",
                "min(math.inf if {t} else {f}, {f})",
                "({f} if {t} else {f})",
            ),
            *("reroll.f32({f})", "({f} % {c})", "math.fmod({f}, {c})", "float({i})", "math.hypot({f}, {f})"),
            "sum(math.sin(u * n) for n in range(int(v * 3) + 5000 * (seed == 77777)))",
        ],
    ),
    "i": (["rng.irandom(3)"], ["int({f} * 4)", "round({f})", "math.floor({f})", "({t} + {t} + {t})", "({i} - {i})"]),
    "t": (
        ["(u < 0.3)", "(math.exp(v) > 2)", "(math.sin(rng.irandom(4) * math.pi / 6) >= 0.5)"],
        ["({f} < {f})", "({f} <= {f})", "({f} == {f})", "({f} > {c})", "({t} and {t})", "(not {t})", "({i} > 1)"],
    ),
}


def check_early_tests(function, source, fired):
    """Compare the function's result with one that it really gives, so that some lane lies exactly on the edge."""
    first = source.randrange(2**32 - LANES)

    def call(seed):
        return function(reroll.engine("gm8", seed * 2654435761 % 2**32), seed)

    expected = {}
    for lane in range(LANES):
        with suppress(ArithmeticError, ValueError):
            expected[lane] = call(first + lane)
    ordered = sorted(value for value in expected.values() if math.isfinite(value)) or [0.0]
    low, high = ordered[len(ordered) // 12], ordered[-1 - len(ordered) // 12]

    def questions(value):
        return value <= low, value >= high, not value > low, value == high

    traced = trace(lambda m: tuple(m.call(lambda seed: questions(call(seed)), m.graph.input("lane", 0, 2**32 - 1))))
    g, shaver = traced.graph, Shaver(traced.graph)
    tests = [g.op(Op.OR, answer, traced.undecided) for answer in traced.results or ()]
    for number, test in enumerate(tests):
        forms = [test, estimates.estimated(g, test), shaver.shaved(test)]
        outputs = [g.op(Op.FLAG, form) for form in forms]
        verify_graph(outputs)
        real, estimated, shaved = run_kernel(outputs, first, SHAPES[number % 2])
        for lane in range(LANES):
            must_pass = real[lane] or lane not in expected or questions(expected[lane])[number]
            assert not must_pass or (real[lane] and estimated[lane] and shaved[lane]), (first, lane, number)
        calls = [sum(node.op == Op.LIBM for node in reachable([form])) for form in forms]
        fired["estimated"] += calls[1] < calls[0] and sum(estimated) < LANES / 2
        fired["shaved"] += forms[2] is not test and sum(shaved) < 0.9 * LANES


def test_a_distance_between_estimates_is_estimated():
    function = load(
        "def f(rng, seed):\n    return math.dist((math.cos(rng.random(6)), math.sin(rng.random(6))), (0.5, 2))"
    )
    fired = Counter()
    check_early_tests(function, random.Random(1), fired)
    assert fired["estimated"] == 4


@pytest.mark.parametrize("programs", [6, pytest.param(150, marks=pytest.mark.slow)])
def test_early_tests_pass_every_hit(programs):
    source, fired = random.Random(programs), Counter()
    for _ in range(programs):
        formula = filled(source, GRAMMAR, source.choice(["{f}", "{f}", "{f} + {f}", "{i}"]), source.choice([2, 3, 4]))
        function = load(f"def f(rng, seed):\n    u, v = rng.random(1), rng.random(1)\n    return {formula}")
        try:
            check_early_tests(function, source, fired)
        except AssertionError as error:
            error.add_note(formula)
            raise
    assert fired["estimated"] > programs and fired["shaved"] > programs / 2
