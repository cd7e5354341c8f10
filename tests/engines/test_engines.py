"""Seeding, skipping, saving and refusing."""

import json
import random
from pathlib import Path

import pytest
from engine_lists import CONSOLES_AND_SCRIPTS, NOT_LINEAR, slow_if_among

import reroll
from reroll import U32, Engine, RerollError
from reroll.engines import NAMES, engine_class
from reroll.engines.raw import raw_bytes

pytestmark = pytest.mark.quick


def draws(rng, count=40):
    return [rng.draw() for _ in range(count)]


def test_the_published_gm8_example():
    rng = reroll.engine("gm8", seed=152)
    assert round(rng.random(100), 2) == 76.98
    assert rng.shown_state() == [-988912903]
    rng.skip(-1)
    assert rng.draw() == 3306054393


def test_one_step_back_from_gm8_state_zero():
    rng = reroll.engine("gm8", state=0)
    rng.skip(-1)
    assert rng.random_get_seed() == 649090867


def test_gamemaker_starts_on_the_published_draws():
    assert draws(reroll.engine("gamemaker"), 3) == [3473694700, 3873705934, 1301109006]


@pytest.mark.parametrize("name", slow_if_among(CONSOLES_AND_SCRIPTS, NAMES))
@pytest.mark.parametrize("count", [1, 17, 130_000])
def test_skipping_equals_drawing(name, count):
    stepped, jumped = reroll.engine(name, seed=77), reroll.engine(name, seed=77)
    expected = draws(stepped, count + 40)
    jumped.skip(count)
    assert draws(jumped) == expected[count:]
    stepped.skip(-count - 40)
    assert draws(stepped) == expected[:40]


@pytest.mark.parametrize("name", [name for name in NAMES if name not in NOT_LINEAR])
@pytest.mark.slow
def test_long_skips_add_up(name):
    direct, in_parts = reroll.engine(name, seed=5), reroll.engine(name, seed=5)
    draws(direct, 100)
    for count in (10**18, 60, -(10**18) - 1, 41):
        in_parts.skip(count)
    assert draws(in_parts) == draws(direct)


def test_well512_has_its_published_period():
    rng = reroll.engine("gamemaker", seed=3)
    start = rng.save()
    rng.skip(2**512 - 1)
    assert rng.save() == start


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_state_restores(name):
    rng = reroll.engine(name, seed=9)
    draws(rng, 7)
    saved = rng.save()
    assert set(saved) <= set("abcdefghijklmnopqrstuvwxyz0123456789:-_")
    assert draws(reroll.engine(name, state=saved), 700) == draws(rng, 700)


def test_states_that_were_stored_keep_opening():
    assert reroll.engine("gm8", state="gm8:c50e62f9").random_get_seed() == -988912903
    words = [38]
    for _ in range(15):
        words.append((214013 * words[-1] + 2531011) % 2**32 >> 16)
    rng = reroll.engine("gamemaker", state="gamemaker:" + "".join(f"{word:08x}" for word in words) + ":0")
    assert (rng.draw(), rng.random_get_seed()) == (3473694700, 0)


STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize(("name", "stored"), json.loads((STORED / "states-1.json").read_text()).items())
def test_each_engines_state_of_release_0_1_0_opens(name, stored):
    text, next_draw = stored
    assert reroll.engine(STORED / name if name.endswith(".py") else name, state=text).draw() == next_draw


@pytest.mark.parametrize("state", ["gms1:00", "gm8:123", "gm8:c50e62f9:x", "1 2", "4294967296", "", "1.5"])
def test_a_foreign_or_broken_state_is_refused(state):
    with pytest.raises(RerollError, match="state"):
        reroll.engine("gm8", state=state)


@pytest.mark.parametrize(
    ("name", "widen_first", "widen"),
    [
        ("gms1-early", lambda h: h & 0x7FFF, lambda h: h & 0x7FFF),
        ("gms1-early-linux", lambda h: h if h < 0x8000 else h + 0x7FFF0000, lambda h: h),
    ],
)
def test_the_early_seedings_follow_their_description(name, widen_first, widen):
    for seed in (0, 12345, 2**31 + 5):
        x, words = seed, []
        for k in range(16):
            x = (widen if k else widen_first)((214013 * x + 2531011) % 2**32 >> 16)
            words.append(x)
        assert list(reroll.engine(name, seed=seed).words) == words
    assert "reimplementation" in engine_class(name).evidence


@pytest.mark.parametrize(("name", "count"), [("gamemaker", 65536), ("gms1", 65536), ("gms1-early", 32768)])
def test_seed_classes(name, count):
    cls = engine_class(name)
    lowest = cls.distinct_seeds(cls.seeds)
    streams = {reroll.engine(name, seed=seed).packed for seed in lowest}
    assert len(streams) == len(lowest) == count
    assert lowest[-1] == (80274 if count == 65536 else 50163)
    assert all(reroll.engine(name, seed=s).packed in streams for s in random.Random(1).sample(range(2**32), 500))
    assert len(cls.distinct_seeds(range(3 * 10**9, 4 * 10**9))) == count


def test_randomize_takes_the_clock_reading():
    assert reroll.engine("gamemaker-html5").randomize(123) == 123 * 65537
    assert reroll.engine("gms1").randomise(0x5_0001_0002) == 0x00010007 ^ 0x00020001


@pytest.mark.parametrize(
    ("name", "call", "reason"),
    [
        ("gm8", lambda rng: rng.irandom(2.5), "unknown"),
        ("gm8", lambda rng: rng.randomize(), "unknown"),
        ("gms1", lambda rng: rng.randomize(), "clock"),
        ("gms1", lambda rng: rng.array_shuffle([1]), "unknown"),
        ("gamemaker", lambda rng: rng.ds_list_shuffle([1, 2]), "unknown"),
        ("gamemaker", lambda rng: rng.random_set_seed(1, True), "engine gamemaker-new"),
        ("gamemaker-new", lambda rng: rng.random_set_seed(1), r"engine gamemaker\."),
        ("gamemaker-html5", lambda rng: rng.random_set_seed(1, False), "engine gamemaker-html5-new"),
        ("gamemaker-html5-new", lambda rng: rng.random_set_seed(1), r"engine gamemaker-html5\."),
        ("gamemaker-html5", lambda rng: rng.ds_list_shuffle([1, 2]), "browser"),
    ],
)
def test_what_is_not_established_is_refused(name, call, reason):
    with pytest.raises(RerollError, match=reason):
        call(reroll.engine(name))


class Chaotic(Engine):
    x: U32

    def seed(self, n):
        self.x = n

    def draw(self):
        self.x = (self.x * self.x + 12345) % 4294967291
        return self.x


def test_a_step_without_structure_only_walks_forwards():
    rng = reroll.engine(Chaotic, seed=2)
    expected = draws(rng.copy(), 3001)[-1]
    rng.skip(3000)
    assert rng.draw() == expected
    for count in (-1, 10**18):
        with pytest.raises(RerollError, match="no shortcut"):
            rng.skip(count)


def test_raw_bytes_are_the_draws_high_bit_first():
    assert b"".join(raw_bytes(reroll.engine("gm8", seed=152), 1)) == (3306054393).to_bytes(4)
    assert len(b"".join(raw_bytes(reroll.engine("gm8"), 1300))) == 5200
