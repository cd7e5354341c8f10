"""Each set and dict gets the form that its use allows, and gives CPython's results in that form."""

import random
import re
import textwrap
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count

import pytest
from random_tables import program
from tiers import SEEDS, Comparison

from reroll.compiler.backend.general_kernel import GeneralKernel
from reroll.compiler.errors import Unsupported
from reroll.files import run_module

NUMBERS = count()
# CPython's order for these keys is not their sorted one, in which a mask gives them.
PRELUDE = """
import math
from collections import Counter, defaultdict
PRICES = {"axe": 3, "bow": 9, "cap": 4}
DECKS = {"axe": 2, "bow": 1}, {"cap": 1, "bow": 3, "axe": 1}

class Node:
    def __init__(self, size):
        self.size = size

def near(p):
    found = []
    for q in (p - 1, p + 1):
        found.append(q)
    return found

def first_above(table, least):
    for name, value in table.items():
        if value > least:
            return name

def f(rng, seed):
    s, a, b = {rng.irandom(40) for _ in range(6)}, 0, 0
"""
UNSEEN = [
    "a = sum(p * p for p in s), max(p % 7 for p in s), min(map(abs, s)), math.prod(p % 2 + 1 for p in s)",
    "a = any(p % 9 == 0 for p in s), all(p > 3 for p in s), len([p for p in s if p % 3])",
    "a = sorted(p % 5 for p in s), sorted({q for p in s for q in near(p)})",
    "a = max(s, key=lambda p: (p % 4, p)), max(math.sqrt(p) for p in s)",
    "a = sorted(s, key=lambda p: (p % 4, p)), sum([p // 2 for p in s]), sorted([p % 3 for p in s if p])",
    "for p in s:\n    a -= p\n    if p % 2: b += 1",
    "for p in s:\n    n = p * 7 % 11\n    if n > a: a = n",
    "for p in s:\n    if p % 9 == 0:\n        a = 1\n        break",
    "for p in s:\n    if 60 // (p % 13) == 6: return -1",
    "a = [0] * 4\nfor p in s: a[p % 4] += p",
    "c = Counter()\nfor p in s: c[p % 3] += 1\na = sorted(c.items())",
    "a = sum(node.size for node in {node for node in {Node(p) for p in s} if node.size > 9})",
    "a = sum({p: p % 3 for p in s}.values())",
    "for _ in range(rng.irandom(3)): s = {p // 2 for p in s}\na = len(s)",
    "for p in s:\n    for q in s: a += p < q",
]
SEEN = [
    "a = sum(p / 7 for p in s)",
    "a = sum([p / 7 for p in s])",
    "a = max(s, key=lambda p: p % 2)",
    "a = max(((p % 3, q) for p in s for q in (0, 1) if p % 2 == q), key=lambda pair: pair[0])",
    "def g():\n    for p in s:\n        if p % 2: yield 'a'\n        else: yield 'b'\na = min(g(), key=len)",
    "a = sorted(s, key=lambda p: p % 2)",
    "a = sorted(s, key=lambda p: (rng.irandom(1), p))",
    "a = next(iter(s))",
    "a = sum(type(q) is int for q in {1 if p % 2 else 1.0 for p in s})",
    "a = max(p % 2 * 1.0 if p % 3 else p % 2 for p in s).__class__ is int",
    "a = max((b := b + p - 20) for p in s)",
    "a = list({p: 1 for p in s})",
    "a = {p % 2: p for p in s}.get(0)",
    "for p in s: return p",
    "for p in s: a = p",
    "for p in s: a += p * rng.irandom(3)",
    "for p in s: a = a * 2 if p % 2 else a + 1",
    "for p in s: a = 1 if p % 2 else 2",
    "for p in s:\n    a += p\n    b += a",
    "for p in s:\n    if p % 2 > a: a, b = p % 2, p",
    "for p in s:\n    a += 1\n    if p % 2: break",
    "for p in s:\n    if p % 2: return 1\n    if p % 3: return 2",
    "for p in s:\n    if a < 30: a += p",
    "t = set()\nfor p in s:\n    if len(t) < 2: t.add(p)\na = sorted(t)",
    "t = set()\nfor p in s: t.add(p % 3) if p % 2 else t.discard(p % 3)\na = sorted(t)",
    "a = [0, 0]\nfor p in s: a[p % 2] = p",
    "a = []\nfor p in s: a.append(p)",
]
WALK = "x = y = 0\nt = {}\nwhile rng.irandom(9):\n    x += rng.irandom({most}) - 3\n    y -= rng.irandom(2)\n    {}\n"
FORMS = {
    "t = {min(s)}\nwhile rng.irandom(5): t |= {p + 1 for p in t if p + 1 in s}\na = sorted(t)": "!and a table past",
    "d = dict(PRICES)\nk = first_above(d, seed % 9)\nd[k] = d[k] // 2\na = list(d.items())": "the dict has fixed keys",
    "t = set(PRICES) - {rng.choose('cap', 'bow', 'axe')}\na = sorted(t), max(t)": "!sorted",
    "a = len(s & {1, 2, 3} | {40}), {4} <= s, min(s)": "the set is a bit mask of 41 numbers",
    "a = len({rng.choose('axe', 'bow', 'cap') for _ in range(3)})": "the set is a bit mask of 3 names",
    "a = sorted({(rng.irandom(8), rng.irandom(8)) for _ in range(9)})": "the set is a bitmap of 81 coordinates",
    WALK.format("set()", "t.add((x, y))", most=20) + "a = sorted(t), (2, 0) in t": "the set is a bitmap of 64 x 64",
    WALK.format("{}", "t[x, y] = len(t)", most=20) + "a = list(t.items())": "the dict is an array of 64 x 64",
    WALK.format("set()", "t.add(x)", most=20) + "a = sorted(t), max(t, default=0)": "the set is a bit mask while",
    "c = Counter(p % 5 for p in s)\na = max(c.values()), c[7]": "the Counter is an array for 5 numbers",
    "a = Counter(rng.irandom(4) for _ in range(9)).most_common(2)": "for 5 numbers, with their order",
    "d = dict(DECKS[seed % 2])\nd['bow'] -= seed\na = list(d.items()), 'cap' in d": "the dict has fixed keys",
    "d = {k: 0 for k in PRICES}\nd[rng.choose('axe', 'cap')] = 5\na = list(d.values())": "the dict has fixed keys",
}
# Loops that see the order of a set of ints from 0 to 7, and whether that order is surely ascending.
SMALL = "t = {rng.irandom(7) for _ in range(6)}\n"
ASCENDING = {
    SMALL + "a = list(t)": True,
    SMALL + "t.update([7, seed % 3])\na = max(t, key=lambda p: p % 2)": True,
    SMALL + "for p in t:\n    t.add(p)\n    a = a * 8 + p": True,
    SMALL + "t.add(8)\na = list(t)": False,
    SMALL + "t.add(-1)\na = list(t)": False,
    SMALL + "t.discard(seed % 8)\nt.discard(1)\nt.add(seed % 8)\na = list(t)": False,
    SMALL + "t.difference_update([1, seed % 8])\nt.add(seed % 8)\na = list(t)": False,
    SMALL + "t.symmetric_difference_update([1, 2, 3])\nt.add(2)\na = list(t)": False,
    SMALL + "t.discard(3)\nt.discard(0)\nt.add(3)\na = list(set(t))": False,
    SMALL + "a = t.pop(), list(t)": False,
    SMALL + "a = (None, 3, (1, 2))[seed % 3] in t, list(t)": False,
}
OF_EITHER_CLASS = [
    "d = {1: 2, seed % 5: 3} if seed % 2 else defaultdict(int, {7: seed})\na = list(d.items())",
    "d = dict(PRICES) if seed % 2 else Counter(s & {1, 2})\na = list(reversed(d.values())), list(enumerate(d))",
    "d = Counter([seed % 3]) if seed % 2 else defaultdict(int, {7: seed})\nkept = iter(d)\na = next(kept)",
    "kept = iter(s if seed % 2 else frozenset([seed, 3]))\na = next(kept)",
]
# The fewest generated programs, of 40, in which each must occur.
LEAST = {
    "decided": 36,
    "no order": 15,
    "CPython": 8,
    "bit mask of": 8,
    "bitmap of": 4,
    "bit mask while": 2,
    "around its first key": 4,
    "fixed keys": 25,
    "with their order": 4,
    "is a hash table": 2,
}


def compared(text):
    """Compare the general tier with CPython. Returns the comparison, the phrases, and how many seeds are undecided."""
    comparison = Comparison(run_module(text, f"tables{next(NUMBERS)}.py").f)
    undecided, _ = comparison.in_general_tier()
    return comparison, {each.phrase for each in comparison.analysis.representations()}, len(undecided)


def phrases_for(lines):
    comparison, phrases, undecided = compared(PRELUDE + textwrap.indent(lines + "\nreturn a, b", "    "))
    assert undecided == 0 or "60 //" in lines  # where Python leaves the loop before the round that would raise
    with suppress(Unsupported):
        comparison.in_vector_tier()
    return " ".join(phrases)


def mostly_slow(cases, quick):
    return [pytest.param(case, marks=[] if at in quick else pytest.mark.slow) for at, case in enumerate(cases)]


@pytest.mark.parametrize("lines", mostly_slow(UNSEEN, {1, 8}))
def test_a_sets_order_is_not_modelled_if_the_rounds_commute(lines):
    assert "CPython" not in phrases_for(lines)


@pytest.mark.parametrize("lines", mostly_slow(SEEN, {7}))
def test_a_sets_order_is_modelled_if_it_can_be_seen(lines):
    assert "CPython" in phrases_for(lines)


@pytest.mark.parametrize("lines", mostly_slow(ASCENDING, {0, 10}))
def test_a_set_of_small_ints_stays_a_mask_while_its_order_is_ascending(lines):
    assert ("CPython" not in phrases_for(lines)) == ASCENDING[lines]


@pytest.mark.slow
def test_a_small_set_that_is_asked_for_a_float_keeps_its_order():
    """`compared` asserts CPython's result for each decided seed. Only a float that is not whole may be left."""
    *_, undecided = compared(PRELUDE + textwrap.indent(SMALL + "return seed / 2 in t, list(t)", "    "))
    assert undecided <= len(SEEDS) // 2


def test_an_ascending_set_that_grows_in_its_own_loop_is_left_to_python():
    """`compared` asserts that no seed on which CPython raises is decided."""
    lines = SMALL + "for p in t:\n    t.add(5)\n    a = a * 8 + p\nreturn a"
    comparison, _, undecided = compared(PRELUDE + textwrap.indent(lines, "    "))
    assert comparison.raising and not undecided


@pytest.mark.parametrize("lines", mostly_slow(FORMS, {6, 11}))
def test_each_form_is_chosen(lines):
    """A phrase that begins with "!" must be absent."""
    phrase = FORMS[lines]
    assert (phrase.lstrip("!") in phrases_for(lines)) != phrase.startswith("!")


@pytest.mark.parametrize("lines", mostly_slow(OF_EITHER_CLASS, {0}))
def test_one_variable_may_hold_tables_of_either_class(lines):
    """`phrases_for` compares each result with CPython's."""
    assert phrases_for(lines)


def test_lanes_take_masks_and_fixed_keys():
    lines = "d = dict(PRICES)\nd[rng.choose('axe', 'bow')] += 1\nt = {p % 8 for p in range(seed % 3, 30, 9)}\n"
    text = PRELUDE.replace("irandom(40)", "irandom(9)") + textwrap.indent(lines, "    ")
    comparison, _, _ = compared(text + "    return sum(p for p in s - t), len(s | t), max(d.values())")
    assert comparison.in_vector_tier() == set()


@pytest.mark.slow
def test_generated_programs_equal_cpython_in_every_form(monkeypatch):
    monkeypatch.setattr("tiers.GeneralKernel", partial(GeneralKernel, is_survey=True))  # which is quick to compile
    fired, examples = Counter(), 40
    for number in range(examples):
        comparison, phrases, undecided = compared(program(random.Random(number)))
        if number % 8 == 0:
            with suppress(Unsupported):
                comparison.in_vector_tier()
        said = re.sub(r"\d+", "N", " ".join(phrases))
        fired.update(part for part in LEAST if part in said)
        fired["decided"] += undecided < len(SEEDS) / 20
        fired["no order"] += "CPython" not in said
    assert {part: fired[part] for part, least in LEAST.items() if fired[part] < least} == {}
