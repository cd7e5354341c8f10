"""A call of one of several formulas becomes a look-up, which must give what CPython gives, or raise as it does."""

import random

import pytest
from kernels import counted, load
from tiers import Comparison

from reroll.compiler.frontend.control import formulas

PROGRAM = """
BONUS, PRIZES = 3, [4, 0, 7, 1]

def times(factor):
    return lambda a, b: a * factor - b

def stepped(a, b=1, c=2):
    "With branches."
    if a > 3:
        b += c
    elif a < 0:
        return
    return max(a, b)

def looped(a, b):
    while a > 0:
        a -= 2
    return a

RULES = [{rules}]

def f(rng, seed):
    rule = RULES[rng.irandom(len(RULES) - 1)]
    try:
        return rule({first}, {second})
    except {caught}:
        return "caught"
"""
FORMULAS = [
    *("lambda a, b: a + b + BONUS", "lambda a, b: a % 2 == 0", "lambda a, b: 7", "lambda a, b: a / 4 if b else 0"),
    *("lambda a, b: 12 // (a - 2)", "lambda a, b: b and a", "lambda a, b: abs(a - 3) <= b < 2", "lambda a: a"),
    *("times(2)", "times(0.5)", "stepped"),
]
OTHERS = ["lambda a, b: PRIZES[a % 4]", "lambda a, b: 'x' * b", "looped", "lambda a, b: a**2"]
ARGUMENTS = ["rng.irandom(5)", "rng.irandom(6) - 2", "rng.irandom(1) == 0", "2", "seed % 3"]


@pytest.mark.parametrize("examples", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_tables_of_formulas_equal_cpythons(examples, monkeypatch):
    answers = counted(monkeypatch, formulas, "can_tabulate")
    for number in range(examples):
        source, is_mixed = random.Random(number), number % 3 == 1
        rules = source.sample(FORMULAS, 3) + source.sample(OTHERS, is_mixed)
        first, second = source.sample(ARGUMENTS, 2)
        caught = source.choice(["ZeroDivisionError", "KeyError"])
        text = PROGRAM.format(rules=", ".join(rules), first=first, second=second, caught=caught)
        answers.clear()
        undecided, causes = Comparison(load(text)).in_general_tier()
        assert not undecided, (text, causes)
        assert set(answers) == {not is_mixed}, text
