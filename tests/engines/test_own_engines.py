"""A user's engine gets jumping, distance, search and crack with no further code."""

import random
from pathlib import Path

import pytest

import reroll
from reroll import U32, U64, Engine, RerollError, array
from reroll.crack import crack
from reroll.engines import NAMES
from reroll.search import distance, search

XORSHIFT32 = Path(__file__).parents[2] / "examples" / "xorshift32.py"


class Dice:
    def die(self, sides):
        return self.draw() % sides + 1


class RingOfWords(Dice, Engine):
    """Linear, but only for a given index."""

    s: array(U32, 5)
    i: U32

    def seed(self, n):
        self.s, self.i = [(n * 69069 + k * 0x9E3779B9) & 0xFFFFFFFF for k in range(5)], 0

    def draw(self):
        t, v = self.s[self.i], self.s[(self.i + 4) % 5]
        t ^= t >> 2
        self.s[self.i] = word = (v ^ v << 4 ^ t ^ t << 1) & 0xFFFFFFFF
        self.i = (self.i + 1) % 5
        return word


class Lehmer(Dice, Engine):
    x: U32

    def seed(self, n):
        self.x = n % (2**31 - 2) + 1

    def draw(self):
        self.x = self.x * 48271 % (2**31 - 1)
        return self.x


class Knuth64(Engine):
    x: U64

    def seed(self, n):
        self.x = n

    def draw(self):
        self.x = (self.x * 6364136223846793005 + 1442695040888963407) % 2**64
        return self.x >> 49

    def die(self, sides):
        return self.draw() * sides // 32768 + 1


ENGINES = [XORSHIFT32, RingOfWords, Lehmer, Knuth64]


@pytest.mark.parametrize("engine", ENGINES, ids=lambda engine: getattr(engine, "__name__", "file"))
def test_everything_works(engine):
    rng = reroll.engine(engine, 987654321)
    start = rng.save()
    walked = [rng.draw() for _ in range(30_001)]
    assert distance(engine, start, rng.save()).draws == 30_001
    jumped = reroll.engine(engine, state=start)
    for count in (10**18, 30_000 - 10**18):
        jumped.skip(count)
    assert jumped.draw() == walked[-1]

    result = search(engine, lambda rng: rng.die(20) + rng.die(20) > 37, range(1, 2000))
    assert result.compiled
    assert result.seeds == [s for s in range(1, 2000) if (r := reroll.engine(engine, s)).die(20) + r.die(20) > 37]

    rng.skip(10**12)
    count = 220 if engine is RingOfWords else 45
    answer = crack([str(rng.die(6)) for _ in range(count)], engine, call="die(6)")
    assert (answer.status, answer.candidates[0].next) == ("unique", [rng.die(6) for _ in range(5)])


def test_a_narrow_draw_does_not_inflate_the_evidence():
    source = random.Random(1)
    answer = crack([str(source.randint(1, 6)) for _ in range(10)], Knuth64, call="die(6)", suggests=False)
    assert answer.evidence_bits == pytest.approx(25.8, abs=0.1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x: U32\n def seed(self, n): self.x = n", "needs"),
        ("x: U32\n def seed(self, n): self.x = n\n def draw(self): self.x *= 9; return 1", "does not fit"),
        ("x: U32\n def seed(self, n): self.x = self.y = n\n def draw(self): self.y += 1; return 1", "`y`"),
        ("x: U32\n def seed(self, n): self.x = n\n def draw(self): return 0.5", "whole number"),
        ("x: U32\n def seed(self, n): self.x = n\n def draw(self): return 1 // 0", "line 5: ZeroDivisionError"),
        ("x: U32\n def seed(self, n): pass\n def draw(self): return 1\n def save(self): pass", "Rename"),
    ],
)
def test_a_faulty_engine_file_is_explained(tmp_path, body, message):
    (tmp_path / "e.py").write_text(f"from reroll import U32, Engine\nclass E(Engine):\n {body}\n")
    with pytest.raises(RerollError, match=message):
        reroll.engine(tmp_path / "e.py")


@pytest.mark.parametrize("name", [name for name in NAMES if name != "doom"])
@pytest.mark.parametrize("draws", [0, 4321, -70])
@pytest.mark.slow
def test_short_distances(name, draws):
    a = reroll.engine(name, 7)
    a.skip(100)
    b = a.copy()
    b.skip(draws)
    assert distance(name, a.save(), b.save()).draws == draws


@pytest.mark.parametrize("name", ["gamemaker", "unity", "godot4", "luajit", "lua54", "v8"])
def test_long_distances(name):
    a, b = reroll.engine(name, 7), reroll.engine(name, 7)
    b.skip(10**18)
    assert distance(name, a.save(), b.save()).draws == 10**18


@pytest.mark.parametrize("draws", [0, 7, -7, 5000, -5000])
def test_near_states_need_no_algebra(draws):
    a, b = reroll.engine("gamemaker", 5), reroll.engine("gamemaker", 5)
    for _ in range(abs(draws)):
        (b if draws > 0 else a).draw()
    found = distance("gamemaker", a.save(), b.save())
    assert (found.draws, found.method) == (draws, "a scan of positions")


def test_a_distance_that_is_not_found_says_how_far_it_looked():
    states = [reroll.engine("pico8", seed).save() for seed in (1, 2)]
    found = distance("pico8", *states, within=10**6)
    assert (found.draws, found.searched) == (None, 10**6)
