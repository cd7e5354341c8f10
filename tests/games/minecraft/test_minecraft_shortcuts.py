"""Each of the Minecraft kit's short cuts gives what the plain way does."""

import random
from itertools import product

import numpy as np
import pytest

import reroll
from reroll.games.minecraft import VERSIONS, World, noise
from reroll.games.minecraft.boxes import nearest
from reroll.games.minecraft.questions import OPEN, plain_test, quick_test
from reroll.games.minecraft.spline import evaluate, extremes
from reroll.games.minecraft.version import load


def worst(combine):
    """The most that a sum over a cube's corners can be anywhere, where each corner may have any gradient."""
    x, y, z = np.meshgrid(*[np.linspace(0, 1, 41)] * 3)

    def share(corner, east, south):
        place = (x + east, y, z + south)
        weight = np.prod([noise.fade(at if far else 1 - at) for far, at in zip(corner, place, strict=True)], axis=0)
        return weight[..., None] * ((np.stack(place, -1) - corner) @ np.array(noise.GRADIENTS).T)

    return sum(combine(lambda *way, c=corner: share(c, *way)).max(-1) for corner in product((0, 1), repeat=3)).max()


def test_the_bounds_on_an_octave():
    assert 0.99 * noise.MAX_VALUE < worst(lambda at: at(0, 0)) < noise.MAX_VALUE
    h = 1e-4
    bends = [worst(lambda at, z=z: (at(h, h * z) + at(-h, -h * z) - 2 * at(0, 0)) / h**2) for z in (1, -1, 0.5, 0)]
    assert 0.98 * noise.MAX_CURVATURE < max(bends) < noise.MAX_CURVATURE


def test_a_sheet_has_the_value_and_the_slopes_of_its_octave():
    rng, octave, h = random.Random(1), World(1).probe.octave(0), 1e-6
    sheet = noise.Sheet(octave)
    for _ in range(200):
        x, z = rng.uniform(-2, 2), rng.uniform(-2, 2)
        value, east, south = (noise.perlin(octave, x + a, 0.0, z + b) for a, b in ((0, 0), (h, 0), (0, h)))
        assert sheet.at(x, z) == pytest.approx((value, (east - value) / h, (south - value) / h), abs=1e-4)


def test_the_written_out_shuffles_are_the_engines():
    """Also where a draw is rejected: a xoroshiro draw of 0, and a Java one of all ones."""
    pairs = [[reroll.engine("minecraft-xoroshiro", seed + half) for half in (0, 99)] for seed in range(8)]
    for half in (0, 1):
        pairs[half][half].a, pairs[half][half].b = 0, 1 << 15
        pairs[half][half].skip(-5)
    for pair in pairs:
        expected = tuple(noise.shuffled(rng.copy()) for rng in pair)
        assert noise._shuffled_together(*pair) == expected
    javas = [reroll.engine("java", seed) for seed in range(30)]
    javas[0].s = 2**48 - 1
    javas[0].skip(-6)
    for rng in javas:
        twin = rng.copy()
        assert (noise._shuffled_without_division(rng), rng.s) == (noise.shuffled(twin), twin.s)


@pytest.mark.parametrize("draws", [7, 12, 200, 1000])
def test_a_dropped_octave_takes_the_draws_of_a_made_one(draws):
    rng = reroll.engine("java", 0)
    rng.s = 2**48 - 1
    rng.skip(-draws)
    twin = rng.copy()
    noise.drop_legacy_octave(rng)
    noise.legacy_octave(twin)
    assert rng.s == twin.s


def test_the_tree_finds_the_nearest_boxes():
    rng, biomes = random.Random(2), load("1.21.4").overworld
    spans, numbers = np.array([box.spans for box in biomes.boxes]), np.array([box.biome for box in biomes.boxes])
    for _ in range(300):
        climate = tuple(rng.choice((rng.randint(-13_000, 13_000), rng.randint(-4, 4) * 500)) for _ in range(6))
        squares = (np.maximum(np.maximum(spans[..., 0] - climate, climate - spans[..., 1]), 0) ** 2).sum(1)
        assert nearest(biomes.tree, climate) == sum(
            1 << each for each in set(numbers[squares == squares.min()].tolist())
        )


def test_the_spline_stays_within_its_extremes():
    rng, knots = random.Random(3), load("1.21.4").land
    for _ in range(200):
        spans = [sorted((at, at + rng.uniform(0, 0.5))) for at in (rng.uniform(-1.6, 1.2) for _ in range(3))]
        low, high = extremes(knots, 0, spans)
        assert low - 1e-5 <= evaluate(knots, 0, tuple(rng.uniform(*span) for span in spans)) <= high + 1e-5


@pytest.mark.parametrize(
    ("version", "worlds"), [("1.21.4", 3), *(pytest.param(each, 40, marks=pytest.mark.slow) for each in VERSIONS)]
)
def test_quick_tests_answer_as_the_whole_climate_does(version, worlds):
    """For the biome that is there and for others, at any height."""
    rng, facts, settled, asked = random.Random(version), load(version), 0, 0
    for _ in range(worlds):
        world, y = World(rng.getrandbits(64), version), rng.choice((-16, -7, 0, 8, 16, 24, 40, 64, 79))
        for _ in range(40):
            x, z = rng.randint(-30_000, 30_000), rng.randint(-30_000, 30_000)
            nearby = nearest(facts.overworld.tree, world.climate(x + rng.randint(-40, 40), 4 * y, z))
            for biomes in nearby, 1 << rng.randrange(len(facts.overworld.names)):
                quick = quick_test(facts, biomes, y)
                assert world.passes(quick, x, z) == world.passes(plain_test(facts, biomes, y), x, z)
                settled, asked = settled + (world.probe.answer(quick, x >> 2, z >> 2) != OPEN), asked + 1
    assert settled > asked / 2
