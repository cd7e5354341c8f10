"""An object that shares a place on the stack with an older one must never spoil that one while it is in use."""

import random

import pytest
from kernels import load
from tiers import Comparison

from reroll.compiler.backend.module_text import Module

PROGRAM = """
class Box:
    def __init__(self, value):
        self.value, self.next = value, None

def boxed(rng):
    value = rng.irandom(99)
    for _ in range(rng.irandom(1)):
        value += 1
    return Box(value)

def hang_on(box, rng):
    for _ in range(1 + rng.irandom(1)):
        box.next = boxed(rng)
    return box.next

def through_a_list(rng):
    boxes = [boxed(rng), boxed(rng)]
    for _ in range(rng.irandom(1)):
        boxes = boxes[::-1]
    return boxes[:][0]

def f(rng, seed):
    first, kept, total = boxed(rng), [], 0
    last = first
    for _ in range(20):
        {inner}:
            box = {made}
            total += last.value * 3 + box.value + (box is last)
            {use}
        {outer}
    chain = first.next.value if first.next else -1
    return total, first.value, last.value, chain, sum(box.value for box in kept)
"""
INNER = ["if True", "for _ in range(1 + rng.irandom(2))", "for _ in range(2)"]
MADE = ["Box(rng.irandom(99))", "boxed(rng)", "hang_on(first, rng)", "hang_on(boxed(rng), rng)", "through_a_list(rng)"]
USES = [
    "pass",
    "pass",
    "last = box",
    "if rng.irandom(3) == 0: last = box",
    "if rng.irandom(3) == 0: kept.append(box)",
    "if rng.irandom(3) == 0: kept = [box]",
    "if rng.irandom(3) == 0: first.next = box",
    "if rng.irandom(3) == 0: last = box; break",
    "box.next = boxed(rng); total += box.value - box.next.value",
    "other = boxed(rng); total += box.value * other.value",
]
OUTER = ["pass", "pass", "total += box.value", "if rng.irandom(3) == 0: last = box", "first.next = last.next"]


def module_of(function):
    """Compare the function with CPython, and return its module."""
    comparison = Comparison(function)
    undecided, causes = comparison.in_general_tier()
    assert not undecided, causes
    return Module(comparison.analysis)


def test_containers_that_each_round_makes_anew_need_no_arena():
    def tally(rng):
        counts = {}
        for _ in range(20):
            face = rng.irandom(5)
            counts[face] = counts.get(face, 0) + 1
        return counts

    def f(rng, seed):
        best = 0
        for _ in range(30):
            best += max(tally(rng).values())
        return best

    assert not module_of(f).uses_arena


@pytest.mark.slow
def test_objects_on_the_stack_equal_cpythons():
    lending = 0
    for number in range(60):
        source = random.Random(number)
        inner, made, use, outer = (source.choice(options) for options in (INNER, MADE, USES, OUTER))
        text = PROGRAM.format(inner=inner, made=made, use=use, outer=outer)
        if number % 2:  # the test of identity keeps a box off the stack by itself
            text = text.replace(" + (box is last)", "")
        lending += any(module_of(load(text)).borrowed.values())
    assert lending >= 10
