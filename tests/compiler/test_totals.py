"""The range that a counted loop gives a total must hold every value that CPython reaches."""

import random

import pytest
from kernels import load
from tiers import Comparison

from reroll.compiler.frontend.core.totals import Totals

# Half of the seeds roll only the highest faces, so that totals come to the very ends of their ranges.
PROGRAM = """
def f(rng, seed):
    def roll(most):
        return most if seed & 1 else rng.irandom(most)

    a, b, items = {start}, 0, [1] * (1 + roll(3))
    table = {{name: roll(8) for name in "abcdefgh" if roll(1)}}
    if len(items) < 5:
        for x in {rounds}:
            {first}
            {second}
    return a, b, a >> 3, a > {edge}, b >= {edge}, min(a, {edge})
"""
STARTS = ["0", "1", "-7", "roll(3)", "-roll(40)"]
ROUNDS = ["range(32)", "range(roll(64))", "range(17, 0, -1)", "table.values()", "items", "{roll(9), 3, roll(1)}"]
STEPS = [
    "a += roll(4)",
    "a += 1",
    "b = roll(2) + b",
    "a += x",
    "b += a & 7",
    "b += a",
    "a, b = b + 1, a",
    "a -= roll(1)",
    "if roll(1): a += 2",
    "a = a + 8 if roll(2) else a",
    "if roll(9) == 0: a = 500",
    "if roll(3) == 0: continue",
    "a += a >> 4",
    "for _ in range(roll(20)): a += 1",
    "while rng.irandom(1): b += 1",
    "if len(items) < 70: items.append(2); a += 4",
]


@pytest.mark.slow
def test_totals_equal_cpythons(monkeypatch):
    ranges, range_of, bounded = [], Totals.range_of, 0
    monkeypatch.setattr(Totals, "range_of", lambda *args: ranges.append(range_of(*args)) or ranges[-1])
    for number in range(50):
        source = random.Random(number)
        first, second = source.sample(STEPS, 2)
        start, rounds, edge = source.choice(STARTS), source.choice(ROUNDS), 2 ** source.randint(4, 8)
        ranges.clear()
        text = PROGRAM.format(start=start, rounds=rounds, first=first, second=second, edge=edge)
        undecided, causes = Comparison(load(text)).in_general_tier()
        assert not undecided, (text, causes)
        bounded += any(ranges)
    assert bounded >= 20
