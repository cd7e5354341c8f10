"""A search claims that no seed can do only where the seeds that it covered are all that there are."""

import pytest

import reroll
from reroll import U64, Engine

pytestmark = pytest.mark.quick


def engine_with(seeding, **attributes):
    class Mine(Engine):
        x: U64

        def seed(self, n):
            self.x = seeding(n)

        def draw(self):
            self.x = (self.x * 6364136223846793005 + 1) % 2**64
            return self.x >> 32

    for name, value in attributes.items():
        setattr(Mine, name, value)
    return reroll.engine_class(Mine)


@pytest.mark.parametrize("seeding", [lambda n: n, lambda n: n % 2**48, lambda n: (n ^ n >> 40) & 0xFFFFFFFF])
def test_a_seeding_that_reads_the_high_bits_has_more_seeds(seeding):
    assert engine_with(seeding).has_more_seeds


def test_a_seeding_of_32_bits_has_none():
    assert not engine_with(lambda n: n & 0xFFFFFFFF).has_more_seeds


def test_what_the_engine_states_stands():
    assert not engine_with(lambda n: n, has_more_seeds=False).has_more_seeds
    assert not engine_with(lambda n: n, seeds=range(65536)).has_more_seeds
