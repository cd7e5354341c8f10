"""A generator is used up by its first loop, however far along a tuple it stands."""

from tiers import Comparison

PADDING = (0,) * 70


def in_a_tuple(rng, seed):
    row = (*PADDING, (roll for roll in (rng.irandom(5), 7)))
    return sum(row[70]), sum(row[70])


def twice(*row):
    return sum(row[70]) * 100 + sum(row[70])


def in_a_call(rng, seed):
    return twice(*PADDING, (roll for roll in (rng.irandom(5), 7)))


def test_a_generator_late_in_a_tuple_is_used_up():
    undecided, _ = Comparison(in_a_tuple).in_general_tier()  # which asserts CPython's verdict for the other seeds
    assert not undecided


def test_a_generator_late_in_a_call_is_used_up():
    undecided, _ = Comparison(in_a_call).in_general_tier()
    assert not undecided
