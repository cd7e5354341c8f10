"""Corners of Python's data model, where a plausible model is wrong. A tier may leave these undecided."""

import copy
import math
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

CHANCES = np.array([0.5, 0.5])
SMALL = np.array([200, 100], dtype=np.uint8)
SINGLES = np.array([0.1, 0.7], dtype=np.float32)
NAN = math.nan


class Backwards(NamedTuple):
    rank: int

    def __lt__(self, other):
        return self.rank > other.rank


class Anything:
    def __getattr__(self, name):
        return 3

    def __bool__(self):
        return False


class Wrapping(int):
    def __add__(self, other):
        return Wrapping((int(self) + other) % 4)


class Padded(list):
    def __getitem__(self, index):
        return super().__getitem__(index) if index < len(self) else -1


class Parent:
    def __init__(self):
        self.__secret = 1

    def secret(self):
        return self.__secret


class Child(Parent):
    def __init__(self):
        super().__init__()
        self.__secret = 2


@dataclass
class Box:
    value: float


def views_are_live(rng, seed):
    table, total = {"a": 1, "b": 2, "c": 3}, 0
    values = table.values()
    for _, value in table.items():
        table["c"] += rng.irandom(3)
        total += value
    return total, sum(values)


def zip_and_reversed_are_live(rng, seed):
    items, total = [1, 2, 3], 0
    for a, b in zip(items, items[1:] + items, strict=False):
        if len(items) < 5 and rng.irandom(1):
            items.append(a + b)
        total += a
    for item in reversed(items):
        items[0] += 1
        total += item
    return total


def dict_changes_size(rng, seed):
    table = {at: rng.irandom(5) for at in range(3)}
    for key in table:
        if table[key] == 0:
            del table[key]
    return len(table)


def set_and_deque_change(rng, seed):
    items, queue = {1, 2}, deque([1, 2])
    for item in items:
        if rng.irandom(5) == 0:
            items.add(item + 9)
    for item in queue:
        if rng.irandom(5) == 0:
            queue.append(item)
    return len(items) + len(queue)


def exhausted_iterators(rng, seed):
    squares = (n * n for n in range(seed % 5))
    pairs = zip([1, 2], [3, seed], strict=True)
    return sum(squares), sum(squares), len(list(pairs)), len(list(pairs))


def looking_adds_a_key(rng, seed):
    table = defaultdict(int)
    return table[rng.irandom(2)] + table[rng.irandom(2)] + len(table)


def own_order_of_a_named_tuple(rng, seed):
    a, b = Backwards(rng.irandom(5)), Backwards(rng.irandom(5))
    return a < b, a > b, min(a, b).rank, sorted([a, b])[0].rank


def own_special_methods(rng, seed):
    return Anything().missing + (1 if Anything() else rng.irandom(3))


def subclass_of_int(rng, seed):
    return int(Wrapping(3) + rng.irandom(5))


def subclass_of_list(rng, seed):
    return Padded([1, 2])[rng.irandom(3)]


def private_names(rng, seed):
    return Child().secret() + rng.irandom(3)


def numpy_bools_add_as_or(rng, seed):
    return int((rng.random(1) < CHANCES[0]) + (rng.random(1) < CHANCES[1]))


def numpy_ints_wrap(rng, seed):
    with np.errstate(over="ignore"):
        return int(SMALL[0] + SMALL[rng.irandom(1)])


def numpy_singles_round(rng, seed):
    return float(SINGLES[rng.irandom(1)] * rng.random(9)), bool(SINGLES[0] == 0.1)


def bool_or_int(rng, seed):
    value = True if rng.irandom(1) else 1
    return value is True, f"{value}", type(max(value, 1)) is bool, str(value & True)


def first_key_stays(rng, seed):
    table = {rng.choose(1, 1.0, True): "a"}
    table[1] = "b"
    return str(next(iter(table)))


def signed_zero(rng, seed):
    zero = rng.choose(0.0, -0.0)
    others = min(zero, 0.0), max(0.0, zero), zero + 0, abs(zero), -zero, sum([zero]), round(zero, 1), zero % 2
    return [math.copysign(1, each) for each in others]


def nan_is_itself_in_a_list(rng, seed):
    value = NAN if rng.irandom(1) else 1.0
    return value in [NAN], [value] == [value], (value,) <= (value,), [value].count(value), Box(value) == Box(value)


def nan_spoils_an_order(rng, seed):
    items = [NAN if rng.irandom(3) == 0 else rng.random(1) for _ in range(4)]
    return [each if each == each else -1 for each in (min(items), max(items), *sorted(items))]


def huge_int_against_float(rng, seed):
    n = 2**53 + rng.irandom(3)
    return n == float(n), n > 2.0**53, n / 3, n + 0.5


def unbound_variable(rng, seed):
    if rng.irandom(3):
        value = seed
    return value


def default_is_made_once(rng, seed):
    def add(item, items=[]):  # noqa: B006
        items.append(item)
        return len(items)

    return add(1) + add(rng.irandom(2))


def in_place_keeps_the_alias(rng, seed):
    a = b = [1]
    c = d = (1,)
    a += [rng.irandom(3)]
    c += (2,)
    return b, d


def order_of_evaluation(rng, seed):
    items, table = [0, 0, 0], {}
    items[rng.irandom(2)] = rng.irandom(9)
    items[rng.irandom(2)] += rng.irandom(9)
    table[rng.irandom(9)] = rng.irandom(9)
    return (
        items,
        list(table.items()),
        list({rng.irandom(9): rng.irandom(9) for _ in "a"}.items()),
        2 < rng.irandom(9) < 7,
    )


def stop_iteration_in_a_generator(rng, seed):
    def firsts():
        yield next(iter([1] * rng.irandom(1)))

    return list(firsts())


def negative_powers_and_shifts(rng, seed):
    return 2 ** (rng.irandom(5) - 2), 1 << rng.irandom(9) - 1, (-8) ** rng.choose(2, 3.0)


class Hooked:
    def __init__(self, gold):
        self.gold = gold

    def __deepcopy__(self, memo):
        return Hooked(-1)

    def copy(self):
        return Hooked(-2)


def copy_never_calls_a_method_named_copy(rng, seed):
    gold = rng.irandom(9)
    return copy.copy(Hooked(gold)).gold if gold < 3 else gold
