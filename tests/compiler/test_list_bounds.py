"""A list's bound must hold every length that CPython reaches."""

import random

import pytest
from kernels import load
from tiers import Comparison

from reroll.compiler.ir.blocks import bound_of, region_of
from reroll.compiler.ir.opcodes import Op

# Half of the seeds take every chance to add an item, so that lists come to the very ends of their bounds.
PROGRAM = """
def add_two(items, item):
    for _ in range(2):
        if item >= 0:
            items.append(item)

def f(rng, seed):
    def roll(most):
        return most if seed & 1 else rng.irandom(most)

    a, turns = {start}, 0
    b = [n for n in range(4) if roll(1)]
    for _ in range(2):
        {loop}:
            turns += 1
            if turns > 40:
                break
            {first}
            {second}
        {after}
    places = {{at: item for at, item in enumerate(a)}}
    return len(a), len(b), sum(a), places.get(len(a) - 1), tuple(sorted(a)[-3:]), len(a) > {edge}
"""
STARTS = ["[]", "[1, 2]", "[0] * roll(3)", "[n for n in range(5) if roll(2)]"]
LOOPS = [
    "for x in range(3)",
    "for x in range(20)",
    "for x in range(roll(6))",
    "for x in b",
    "for x in a",
    "for x in {roll(9), 3}",
    "while len(a) < 6",
    "while len(a) <= 17",
    "while len(a) != 5",
    "while len(b) < 7",
    "while turns < 30 and len(a) < 9",
    "while True",
]
STEPS = [
    "a.append(roll(5))",
    "a.append(turns)",
    "b.append(1)",
    "if roll(1): a.append(2)",
    "if (n := roll(30)) not in a: a.append(n)",
    "if len(a) < 4: a.append(3)",
    "if roll(1) and len(a) > 3: continue",
    "if len(a) == 12: break",
    "if a and not roll(2): a.pop()",
    "a.insert(0, 7)",
    "a += [4] * roll(2)",
    "a.extend(b[:2])",
    "a.extend(n for n in range(2) if roll(1))",
    "for _ in range(roll(2)): a.append(5)",
    "while rng.irandom(2) == 0: a.append(6)",
    "a = [n for n in a if roll(3)]",
    "a = a + [8]",
    "a, b = b, a",
    "(a if roll(1) else b).append(9)",
    "add_two(a, 1)",
    "a[1:2] = [1, 1]",
]
AFTERWARDS = ["pass", "pass", "a.append(0)", "a = a[:5]", "b = list(a)"]


def bounds_of_growing_lists(function):
    """Compare the function with CPython, and return the bound of each heap of lists that it adds to."""
    comparison = Comparison(function)
    undecided, causes = comparison.in_general_tier()
    assert not undecided, causes
    steps = [step for unit in comparison.analysis.root.reachable() for step in unit.steps()]
    return {bound_of(region_of(step).heap) for step in steps if step.op == Op.GROW}


def test_a_comprehension_and_a_loop_on_the_length_have_exact_bounds():
    def f(rng, seed):
        hand = []
        while len(hand) < 5:
            if (card := rng.irandom(8)) not in hand:
                hand.append(card)
        return len([card + bonus for card in hand for bonus in range(3) if rng.irandom(9)])

    assert bounds_of_growing_lists(f) == {5, 15}


@pytest.mark.slow
def test_bounded_lists_equal_cpythons():
    all_bounded = 0
    for number in range(40):
        source = random.Random(number)
        first, second = source.sample(STEPS, 2)
        start, loop, after = source.choice(STARTS), source.choice(LOOPS), source.choice(AFTERWARDS)
        edge = source.randint(4, 20)
        text = PROGRAM.format(start=start, loop=loop, first=first, second=second, after=after, edge=edge)
        all_bounded += None not in bounds_of_growing_lists(load(text))
    assert all_bounded >= 6
