"""The results that came before the rolls. They end at the seeding only if the rolls show when that was."""

import pytest
from cracking_helpers import AMPLE, play, the_one

from reroll import Engine, unsigned
from reroll.crack import crack


class Xorshift16(Engine):
    x: unsigned(16)

    def seed(self, n):
        self.x = n & 0xFFFF

    def draw(self):
        x = self.x
        x ^= (x << 7) & 0xFFFF
        x ^= x >> 9
        x ^= (x << 13) & 0xFFFF
        self.x = x
        return x

    def die(self, n):
        return self.draw() % n + 1


class Scrambled(Xorshift16):
    def seed(self, n):
        self.x = (n * 40503 + 1) & 0xFFFF


@pytest.mark.slow
@pytest.mark.parametrize("engine", [Xorshift16, Scrambled])
def test_a_seed_that_any_state_would_have_does_not_hide_the_past(engine):
    rng = engine()
    rng.seed(570)
    before = [rng.die(10) for _ in range(50)][-5:]
    lines = play(rng, "die(10)", 20)
    assert the_one(crack(lines, engine, **AMPLE)).before == before
    # The user's word that the game was seeded just before them stands.
    assert the_one(crack(lines, engine, seeds=range(2**16), within=0, **AMPLE)).before == []
