"""`functools.cache` takes 0.0 and -0.0 for one key, so the second of two such calls gives the first one's result."""

import functools
import math

import pytest
from tiers import SEEDS, Comparison


@functools.cache
def sign_of(number):
    return math.copysign(1, number)


@functools.cache
def sign_of_first(numbers):
    return math.copysign(1, numbers[0])


ROWS = ((0.0,) * 9, (-0.0,) * 9, (1.0,) * 9)


def varying(rng, seed):
    number = float(rng.irandom(2))
    return sign_of(number) == sign_of(-number)


def constant(rng, seed):
    return sign_of(0.0) == sign_of(-0.0) if rng.irandom(2) == 0 else False


def in_a_tuple(rng, seed):
    number = float(rng.irandom(2))
    return sign_of_first((number, 1)) == sign_of_first((-number, 1))


def in_a_table(rng, seed):
    row = rng.irandom(1)
    return sign_of_first(ROWS[0]) == sign_of_first(ROWS[row])


def in_a_tuple_of_any_length(rng, seed):
    numbers = [0.0] * (1 + rng.irandom(5))
    return sign_of_first(tuple(numbers)) == sign_of_first(tuple(-each for each in numbers))


def never_negative(rng, seed):
    return sign_of(rng.irandom(3) / 2)


@pytest.fixture(autouse=True)
def empty_caches():
    sign_of.cache_clear()
    sign_of_first.cache_clear()


@pytest.mark.parametrize("function", [varying, constant, in_a_tuple, in_a_table, in_a_tuple_of_any_length])
def test_a_negative_zero_is_left_to_python(function):
    undecided, _ = Comparison(function).in_general_tier()  # which asserts CPython's verdict for the other seeds
    assert undecided


@pytest.mark.parametrize("function", [varying, constant, in_a_tuple])
def test_seeds_without_a_zero_are_still_compiled(function):
    undecided, _ = Comparison(function).in_general_tier()
    assert len(undecided) < len(SEEDS) / 2


def test_a_zero_that_cannot_be_negative_is_compiled():
    undecided, _ = Comparison(never_negative).in_general_tier()
    assert not undecided
