"""The engines' less basic calls, against values from the real runtimes."""

import ctypes
import platform
import random
import zlib

import pytest
from helpers import plainly

import reroll
from reroll.errors import NotEstablished
from reroll.rolls import bind_formula
from reroll.rolls.terms import evaluate
from reroll.search import search

# From seed 42 on OpenJDK 25. OpenJDK 17 differs only where a real rounds up to a negative bound.
JAVA = {
    "nextInt(1, 7)": 3,
    "nextInt(-8, 8)": -1,
    "nextInt(3, 4)": 3,
    "nextInt(0, 1500000000)": 102948884,
    "nextInt(-2000000000, 1000000000)": -248792245,
    "nextInt(-2147483648, 0)": -957440637,
    "nextLong(1000)": 247,
    "nextLong(1024)": 957,
    "nextLong(5000000000000000000)": 4162113229498369868,
    "nextLong(-5, 6)": -3,
    "nextLong(-6000000000000000000, 6000000000000000000)": -5710636755842891759,
    "nextDouble(2.5)": 1.905225432772255,
    "nextDouble(-1.1, 7.3)": 7.28470024052789,
    "nextDouble(9007199254740990.0, 9007199254740992.0)": 9007199254740990.0,
    "nextDouble(-9007199254740991.0, -9007199254740989.0)": -9007199254740990.0,
    "nextFloat(0.7)": 0.6514418125152588,
    "nextFloat(-1.1, 7.3)": 2.1471614837646484,
    "nextFloat(16777214, 16777216)": 16777215.0,
    "nextFloat(-16777215, -16777213)": -16777215.0,
    "nextBytes(6)": [-116, 71, -118, 38, -12, 80],
    "nextInt()": 1453021513,
}

# From seed 42 on .NET 10.0.12.
DOTNET = {
    "NextSingle()": 0.6681064367294312,
    "NextInt64()": 4821649862936527440,
    "NextInt64(1000)": 741,
    "NextInt64(1)": 0,
    "NextInt64(5, 5)": 5,
    "NextInt64(-8, 8)": 4,
    "NextInt64(-9000000000000000000, 9000000000000000000)": 326730656711902079,
    "NextBytes(5)": [173, 191, 58, 111, 183],
    "Shuffle([1, 2, 3, 4, 5, 6])": [5, 4, 2, 3, 1, 6],
    "GetItems([1, 2, 3, 4], 6)": [3, 4, 3, 1, 3, 1],
    "GetItems([7, 8, 9], 4)": [9, 9, 8, 7],
    "GetItems([7], 2)": [7, 7],
    "Next()": 1252327179,
}

# From seed 42 on LÖVE 11.4.
LOVE = {
    "randomNormal()": 1.2429081286542556,
    "random(6)": 2,
    "randomNormal(2.5)": 1.60068596348074,
    "randomNormal(3, 10)": 9.011431530515798,
    "setRandomSeed(43)": None,
    "randomNormal(1, 0)": 1.4234810889871503,
}


def rolled(rng, calls, rounds=1):
    terms = [bind_formula(call, type(rng)) for call in calls]
    return [evaluate(term, rng) for term in terms * rounds]


@pytest.mark.parametrize(("name", "table", "crc"), [("java", JAVA, 0x7A10A222), ("dotnet", DOTNET, 0xB37E1D9A)])
def test_the_runtime_s_values(name, table, crc):
    """The table is the first round. The checksum is of the runtime's first forty, in which many draws are rejected."""
    values = rolled(reroll.engine(name, 42), table, 40)
    assert values[: len(table)] == list(table.values())
    assert zlib.crc32(repr(values).encode()) == crc


def test_math_random_is_next_double():
    assert rolled(reroll.engine("java", 42), ["Math.random()"]) == [0.7275636800328681]


def test_next_single_draws_again_if_it_rounds_to_one():
    assert reroll.f32(reroll.engine("dotnet", 24917099).NextDouble()) == 1
    assert reroll.engine("dotnet", 24917099).NextSingle() == 0.560259997844696


def test_love_s_gaussians_come_in_pairs_until_it_is_seeded():
    expected = [value and pytest.approx(value, rel=1e-14) for value in LOVE.values()]  # C libraries differ a little
    assert rolled(reroll.engine("love2d", 42), LOVE) == expected


@pytest.mark.parametrize(("name", "call"), [("java", "nextGaussian"), ("love2d", "randomNormal"), ("python", "gauss")])
def test_a_state_holds_the_spare_gaussian_only_while_there_is_one(name, call):
    rng = reroll.engine(name, 5)
    getattr(rng, call)()
    assert ":g" in rng.save().removeprefix(name)
    assert getattr(reroll.engine(name, state=rng.save()), call)() == getattr(rng, call)()
    assert rng.save().count(":") == 1


def python_s_calls(rng):
    items = list(range(300))
    values = [rng.choices("abc"), rng.choices(items, k=5), rng.choices("abc", [1, 0.5, 7], k=9)]
    values += [rng.choices("abc", cum_weights=[1, 1, 4], k=9), rng.sample(range(10**12), 3)]
    # On each side of the sizes at which CPython changes its method.
    values += [rng.sample(items[:n], k) for n, k in [(0, 0), (21, 5), (22, 5), (85, 6), (86, 21), (277, 22), (278, 22)]]
    values += [rng.gauss(), rng.random(), rng.gauss(3, 0.7), rng.gauss(-1, 9), rng.normalvariate(10, 2.5)]
    return [*values, rng.triangular(), rng.triangular(1, 9, 2), rng.triangular(4, 4, 4), rng.expovariate(0.3)]


@pytest.mark.parametrize("seed", [0, 42, 2**70, 0.5, -3.75, 1772323200.123456, 1e-300])
def test_python_s_calls_are_cpython_s(seed):
    ours, real = reroll.engine("python", seed), random.Random(seed)
    for _ in range(21):
        assert python_s_calls(ours) == python_s_calls(real)
    ours.seed(seed), real.seed(seed)
    assert ours.gauss() == real.gauss()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the C library is not GNU's")
def test_random_is_glibc_s():
    real, ours = ctypes.CDLL("libc.so.6"), reroll.engine("glibc")
    for seed in 0, 42, 2**32 - 5:
        real.srandom(seed), ours.srandom(seed)
        assert [(ours.random(), ours.rand()) for _ in range(50)] == [(real.random(), real.rand()) for _ in range(50)]


@pytest.mark.parametrize(
    ("text", "seed", "first"),
    [("", 5381, 3244093075), ("Godot", 222454306, 2711938030), ("héé世", 2090492469, 315829279)],
)
@pytest.mark.parametrize("name", ["godot3", "godot4"])
def test_godot_is_seeded_by_text(name, text, seed, first):
    """The values are from Godot 3.2.3."""
    calls = [f'hash("{text}")', f"set_seed({seed})", "randi()"]
    assert rolled(reroll.engine(name), calls) == [seed, None, first]


def test_rand_from_seed_gives_the_value_in_godot_s_manual():
    rng = reroll.engine("godot4-global", 1)
    assert rng.rand_from_seed(4) == [2879024997, 4]
    assert rng.save() == reroll.engine("godot4-global", 1).save()


def test_calls_that_rest_on_godot_s_source():
    """These values are from its random_pcg.h and random_pcg.cpp, followed in C."""
    rng = reroll.engine("godot4", 42)
    assert [rng.rand_weighted([0.5, 1, 0, 2.1]) for _ in range(12)] == [0, 3, 1, 0, 3, 1, 3, 0, 1, 3, 0, 0]
    assert (rng.rand_weighted([]), rng.rand_weighted([0, 0])) == (-1, -1)
    assert reroll.engine("godot4-global", 42).randfn(10, 2) == pytest.approx(11.42640199421982, rel=1e-14)


@pytest.mark.parametrize("name", ["unreal", "unreal4"])
def test_unreal_s_other_names(name):
    same = {
        "GetUnsignedInt()": "draw()",
        "RandHelper(7)": "RandRange(0, 6)",
        "RandHelper(0)": "RandRange(0, -1)",
        "RandomIntegerFromStream(7)": "RandRange(0, 6)",
        "RandomIntegerInRangeFromStream(3, 9)": "RandRange(3, 9)",
        "RandomBoolFromStream()": "FRand() >= 0.5",
        "RandomBoolWithWeightFromStream(0.3)": "FRand() <= 0.3f",
        "RandomBoolWithWeightFromStream(0)": "RandRange(0, -1)",
        "RandomFloatFromStream()": "FRand()",
        "RandomFloatInRangeFromStream(0.1, 7.3)": "0.1f + (7.3f - 0.1f) * FRand()",
    }
    rng = reroll.engine(name)
    rng.SetRandomStreamSeed(9)
    assert rolled(rng, same, 20) == rolled(reroll.engine(name, 9), same.values(), 20)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("unity", "insideUnitCircle"),
        ("unity", "ColorHSV()"),
        ("unreal", "VRand()"),
        ("godot3", "randfn()"),
        ("godot4", "randfn()"),
        ("pico8", "rnd([1, 2, 3])"),
    ],
)
def test_what_nobody_has_shown_is_refused(name, call):
    with pytest.raises(NotEstablished):
        rolled(reroll.engine(name), [call])


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("java", "nextInt(5, 5)"),
        ("java", "nextLong(0)"),
        ("java", "nextDouble(0)"),
        ("java", "nextFloat(2, 1)"),
        ("java", "nextBytes(-1)"),
        ("dotnet", "NextInt64(-1)"),
        ("dotnet", "GetItems([], 1)"),
        ("python", "sample([1, 2], 3)"),
        ("python", "choices([1, 2], [0, 0])"),
    ],
)
def test_arguments_that_the_runtime_rejects(name, call):
    with pytest.raises(reroll.RerollError, match="Check the arguments"):
        rolled(reroll.engine(name), [call])


FILTERS = {
    "java": lambda r: r.nextInt(1, 7) + r.nextLong(5) + r.nextDouble(1, 3) + r.nextFloat(2) > r.nextBytes(5)[4],
    "dotnet": lambda r: r.NextSingle() * r.NextInt64(9) + r.Shuffle([1, 2, 3])[0] > r.GetItems([3, 6], 2)[1],
    "python": lambda r: r.gauss() + r.gauss() + r.normalvariate() + r.triangular() > r.expovariate(2),
    "python ": lambda r: r.choices([1, 2, 3], [5, 1, 2], k=2)[1] + r.sample(range(4), 2)[1] > r.sample(range(30), 2)[0],
    "love2d": lambda r: r.randomNormal() > r.randomNormal(2, 1),
    "godot4": lambda r: r.rand_weighted([0.5, 1, 2]) == r.hash("a") % 3,
    "godot4-global": lambda r: r.randfn(0, 1) > r.rand_from_seed(r.randi())[0] % 2,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FILTERS)
def test_the_calls_compile(name):
    result = search(name.strip(), FILTERS[name], range(500))
    assert (result.seeds, result.compiled) == (plainly(name.strip(), FILTERS[name], range(500)), True)
