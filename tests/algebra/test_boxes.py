"""Listing the points in a box, against brute force."""

import random

import numpy as np
import pytest

from reroll.algebra import bitsets
from reroll.algebra.lattice import Boxes


@pytest.mark.parametrize("number", range(12))
def test_a_lattice_misses_no_point(number):
    source, bits = random.Random(number), 18
    multipliers = [source.getrandbits(bits) | (axis == 0) for axis in range(source.randint(1, 14))]
    widths = [int(2**bits * source.uniform(0.2, 0.9)) for _ in multipliers]
    starts = np.array([[source.getrandbits(bits) for _ in multipliers] for _ in range(3)], dtype=np.uint64)
    found = {
        pair for boxes, xs in Boxes(bits, multipliers, widths).solve(starts) for pair in zip(boxes, xs, strict=True)
    }
    multiples = np.arange(2**bits, dtype=np.uint64)[:, None] * np.array(multipliers, dtype=np.uint64)
    inside = {
        (box, x) for box in range(3) for x in np.flatnonzero(((multiples - starts[box]) % 2**bits < widths).all(1))
    }
    assert inside and inside <= found and len(found) < 1.1 * len(inside) + 3


@pytest.mark.parametrize("trial", range(6))
def test_bitsets_equal_brute_force(trial):
    source, bits = random.Random(trial), 21 + trial % 3
    tests = [
        (source.getrandbits(bits) | 1, source.getrandbits(bits), source.randrange(2**bits // 3, 2**bits * 3 // 4))
        for _ in range(10 + trial)
    ]
    expected = np.arange(2**bits)
    for multiplier, start, width in tests:
        expected = expected[(expected * multiplier - start) % 2**bits < width]
    assert sorted(bitsets.solve(bits, *zip(*tests, strict=True))) == expected.tolist() != []
