"""A side of a box admits every unknown whose state has the fact, and little more. Brute force is the truth."""

import random

import numpy as np
import pytest

from reroll.algebra.affine import Affine
from reroll.algebra.congruences import Unknown

BITS = 12


def admitted(side, unknown):
    starts = side.starts(np.arange(1 << unknown.guessed, dtype=np.uint64)).tolist()
    return {
        guess + (high << unknown.guessed)
        for guess, start in enumerate(starts)
        for high in range(unknown.size)
        if (side.multiplier * high - start) % side.size < side.width
    }


@pytest.mark.parametrize("trial", range(20))
def test_an_interval(trial):
    source = random.Random(trial)
    unknown, bits = Unknown(BITS, source.randrange(5)), source.randint(7, BITS)
    state = Affine(source.getrandbits(48) | 1, source.getrandbits(48), bits)
    start, width = source.randrange(-(2**bits), 2**bits), source.randrange(1, 2 ** (bits - 1))
    truth = {x for x in range(2**BITS) if (state.apply(x) - start) % 2**bits < width}
    found = admitted(unknown.interval(state, start, width), unknown)
    assert truth <= found and len(found - truth) < 2 ** (BITS - bits + unknown.guessed)


@pytest.mark.parametrize("modulus", [3, 5, 25, 127, 2**31 + 11, 2**40 + 1])
@pytest.mark.parametrize(("guessed", "shift"), [(0, 0), (3, 3), (4, 1)])
def test_a_remainder(modulus, guessed, shift):
    source, unknown = random.Random(modulus), Unknown(BITS, guessed)
    state = Affine(source.getrandbits(48) | 1, source.getrandbits(48), BITS)
    value = (state.apply(source.getrandbits(BITS)) >> shift) % modulus
    truth = {x for x in range(2**BITS) if (state.apply(x) >> shift) % modulus == value}
    found = admitted(unknown.remainder(state, shift, modulus, value), unknown)
    assert truth <= found and len(found - truth) <= 2**guessed
