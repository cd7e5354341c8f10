"""The one rule for calls that reject a draw and take another.

A rare rejection is a case of its own: a call is analysed by its first try, and the ways in which rejections can fall
are then gone through, until those that are left are negligible.
"""

NEGLIGIBLE = 1e-6  # the chance of all the cases that are left out; pruning a lattice loses as much
MAX_REJECTIONS = 3  # in one case; the cases multiply with each further one


def is_rare(chance: float) -> bool:
    """Whether `MAX_REJECTIONS` is enough for calls whose chances of a rejection add up to `chance`."""
    return chance ** (MAX_REJECTIONS + 1) < NEGLIGIBLE


def most_rejections(chance: float) -> int:
    """How many rare rejections the cases must allow for. There are more than n with a chance below chance**(n + 1)."""
    return next(count for count in range(MAX_REJECTIONS + 1) if chance ** (count + 1) < NEGLIGIBLE)
