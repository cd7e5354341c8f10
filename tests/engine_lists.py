"""The engines that the costlier tests go through."""

import pytest

from reroll.engines import NAMES

_FAMILIES = ("mt19937", "minstd", "numpy", "php", "lua51", "pcg32", "splitmix", "xoshiro", "mulberry", "sfc32")
_RARER = {name for name in NAMES if name.startswith(_FAMILIES) or "xoroshiro" in name or "unseeded" in name}


def slow_if_rarer(names):
    """The default suite has no time to port and assemble every engine."""
    return slow_if_among(_RARER, names)


def slow_if_among(slow, names):
    return [pytest.param(name, marks=pytest.mark.slow) if name in slow else name for name in names]
