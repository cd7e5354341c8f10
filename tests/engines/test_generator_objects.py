"""Generators as Python objects: equality, arrays, and the adapters for `random` and NumPy."""

import copy
import json
import pickle
import random

import numpy as np
import pytest
from helpers import answer, run

import reroll
from reroll import RerollError
from reroll.audit import audit
from reroll.cli import roll
from reroll.crack import crack
from reroll.engines import NAMES
from reroll.odds import odds
from reroll.port import port
from reroll.procgen import arrays
from reroll.procgen.paint import decode
from reroll.rolls import bind_formula
from reroll.search import Draws, TextSeeds, distance, explain, search, show, tabulate


@pytest.mark.parametrize("name", NAMES)
def test_generators_are_equal_at_the_same_place_however_they_got_there(name):
    rng, other = reroll.engine(name, 5), reroll.engine(name, 5)
    assert rng == other == rng.copy()
    rng.draw()
    assert rng != other
    other.draw()
    assert rng == other == reroll.engine(name, state=rng.save())


def test_bits_that_never_matter_do_not_count():
    rng, other = reroll.engine("mt19937", 5), reroll.engine("mt19937", 5)
    other.draw()
    other.undraw()
    assert rng.packed != other.packed and rng == other


def test_the_engine_and_a_waiting_gaussian_count():
    assert reroll.engine("msvc", 1) != reroll.engine("pokemon-gen3", 1) != 1
    rng = reroll.engine("python", 1)
    rng.gauss()
    other = rng.copy()
    other.gauss()  # it takes the spare one, and no draw
    assert rng.packed == other.packed and rng != other


def test_a_dict_holds_generators_by_identity():
    first, second = reroll.engine("gm8", 1), reroll.engine("gm8", 1)
    names = {first: "loot", second: "weather"}
    first.draw()
    assert (names[first], names[second]) == ("loot", "weather")


def _compares(rng):
    other = rng.copy()
    if rng.irandom(1):
        other.draw()
    return other == rng


def _keys(rng):
    other = rng.copy()
    return len({rng: 1, other: 2}) == 2 and other not in {rng} and rng.irandom(1) == 1


@pytest.mark.slow
@pytest.mark.parametrize("keep", [_compares, _keys])
def test_a_filter_compares_generators_as_python_does(keep):
    wanted = [seed for seed in range(20_000) if (134775813 * seed + 1) % 2**32 >= 2**31]
    assert search("gm8", keep, range(20_000), threads=1).seeds == wanted


@pytest.mark.parametrize("count", [0, 301, pytest.param(60_001, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("name", "formula", "plainly", "kind"),
    [
        ("gamemaker", "irandom(5) + 1", lambda rng: rng.irandom(5) + 1, np.int64),
        ("gm8", "random(1) < 0.5", lambda rng: rng.random(1) < 0.5, bool),
        ("gm8", 'choose("axe", "bow")', lambda rng: rng.choose("axe", "bow"), object),
        ("java", "nextGaussian()", lambda rng: rng.nextGaussian(), float),
        ("doom", "M_Random()", lambda rng: rng.M_Random(), np.int64),
    ],
)
def test_an_array_is_one_call_after_another(name, formula, plainly, kind, count):
    one, many = reroll.engine(name, 3), reroll.engine(name, 3)
    plainly(one), plainly(many)  # which leaves a spare Gaussian
    values = many.array(formula, count)
    assert (values.tolist(), values.dtype, many) == ([plainly(one) for _ in range(count)], kind, one)


def test_a_spare_gaussian_is_not_lost_to_a_kernel(monkeypatch):
    monkeypatch.setattr(arrays, "WORTH_COMPILING", 0)
    one, many = reroll.engine("java", 3), reroll.engine("java", 3)
    found = [*many.array("nextGaussian()", 3), *many.array("nextGaussian()", 3)]
    assert found == [one.nextGaussian() for _ in range(6)]


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("java", ["nextInt(6)", "nextDouble()", "nextBoolean()"]),
        ("java", ["nextLong()", "nextFloat()"]),
        ("python", ["max(random(), 0) * 1", "min(random() * 1.01, 1)"]),  # the second is an int now and then
        ("gm8", ["choose(1, 1, 1, 1.0, 2.5)", "irandom(1)"]),
    ],
)
def test_roll_keeps_the_type_of_each_result(name, calls, monkeypatch):
    monkeypatch.setattr(roll, "MIN_COMPILED_ROUNDS", 0)
    monkeypatch.setattr(arrays, "WORTH_COMPILING", 100)
    monkeypatch.setattr("reroll.procgen.formulas._ROUNDS", 64)
    one, many = reroll.engine(name, 1), reroll.engine(name, 1)
    terms = [bind_formula(call, type(one)) for call in calls]
    found = [repr(value) for part in roll._results(terms, many, 500) for value in part]
    assert (found, many) == ([repr(term.value(one)) for _ in range(500) for term in terms], one)


@pytest.mark.slow
def test_a_long_roll_and_one_that_fails_on_the_way():
    real = random.Random(5)
    expected = [real.randint(1, 6) for _ in range(60_000)]
    assert answer("roll", "python", "--seed", 5, "--repeat", 60_000, "randint(1, 6)")["values"] == expected
    rng, good = reroll.engine("java", 1), 0
    while rng.nextInt(200_000):
        good += 1
    failed = run("roll", "java", "--seed", 1, "--repeat", 10**7, "5 / nextInt(200000)", status=2)
    assert len(failed.stdout.splitlines()) == good


def _exercise(source):
    return source.random(), source.randint(1, 10**30), source.gauss(), source.sample(range(99), 5), source.randbytes(5)


def test_as_random_on_the_engine_python_is_pythons_own():
    rng, real = reroll.engine("python", 7), random.Random(7)
    assert isinstance(rng.as_random(), random.Random)
    assert [_exercise(rng.as_random()) for _ in range(3)] == [_exercise(real) for _ in range(3)]
    assert rng == reroll.engine("python", state=real.getstate())


def test_an_adapters_state_can_be_kept():
    adapter = reroll.engine("gm8", 7).as_random()
    adapter.gauss()
    state, twins = adapter.getstate(), [copy.deepcopy(adapter), pickle.loads(pickle.dumps(adapter))]
    expected = _exercise(adapter)
    adapter.setstate(state)
    assert [_exercise(each) for each in (adapter, *twins)] == [expected] * 3
    generator = reroll.engine("gm8", 7).as_numpy()
    assert copy.deepcopy(generator).random() == generator.random()


@pytest.mark.parametrize("name", [name for name in NAMES if name != "doom"])  # whose table has only 256 draws
def test_the_adapters_are_even(name):
    rng = reroll.engine(name, 12345)
    rng.skip(50)
    adapter = rng.as_random()
    for values in (rng.as_numpy().random(300), np.array([adapter.getrandbits(70) % 2**35 / 2**35 for _ in range(300)])):
        assert 0 <= values.min() < 0.05 and 0.95 < values.max() < 1 and abs(values.mean() - 0.5) < 0.07


def test_as_numpy_on_numpys_engines_is_numpys_own():
    legacy = np.random.MT19937()
    legacy.state = np.random.RandomState(7).get_state(legacy=False)
    for name, real in (("numpy", np.random.default_rng(7)), ("mt19937", np.random.Generator(legacy))):
        found, expected = (
            [*each.integers(6, size=5), *each.normal(size=50), each.random(), *each.permutation(9)]
            for each in (reroll.engine(name, 7).as_numpy(), real)
        )
        assert found == expected


def test_an_error_passes_through_numpy():
    class Failing(reroll.engine_class("gm8")):
        def draw(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Failing().as_numpy().normal(size=10)


@pytest.mark.parametrize("draws", [0, 1, 227, 623, 624, 1000])
def test_the_engine_python_takes_getstate(draws):
    real = random.Random(9)
    for _ in range(draws):
        real.getrandbits(32)
    state = real.getstate()
    expected = [real.getrandbits(32) for _ in range(700)]
    for given in (state, str(state), json.dumps(state)):
        rng = reroll.engine("python", state=given)
        assert [rng.draw() for _ in range(700)] == expected


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: reroll.engine("python", state=(3, (1, 2), None)),
        lambda: reroll.engine("gm8", state=random.getstate()),
        lambda: reroll.engine(5),
        lambda: reroll.engine("gm8", "seed"),
        lambda: reroll.engine("gm8").skip(1.5),
        lambda: reroll.engine("gm8").array(len, 5),
        lambda: reroll.engine("gm8").array("irandom(5)", "5"),
        lambda: reroll.engine("gm8").array("irandom(5)", -1),
        lambda: reroll.engine("gm8").array("1 div irandom(50)", 5000),
        lambda: reroll.array(int, 4),
        lambda: reroll.unsigned("48"),
        lambda: search("gm8", 5),
        lambda: search("gm8", bool, 1000),
        lambda: search("gm8", bool, range(9), limit="5"),
        lambda: search("minecraft", want=[len]),
        lambda: search("gm8", bool, range(9), watcher=print),
        lambda: explain(reroll.engine("gm8"), bool),
        lambda: show("minecraft", None),
        lambda: tabulate(max, 5, 5),
        lambda: distance("gm8", 1, None),
        lambda: Draws(100, seed=1),
        lambda: TextSeeds(5),
        lambda: crack(5),
        lambda: crack(["irandom(5) -> 1"], "gm8", seeds=[1, 2]),
        lambda: audit(5),
        lambda: audit([1, 2], dice=6),
        lambda: odds("gm8", bool, weights={"a": 1}),
        lambda: odds(None),
        lambda: port("gm8", None),
        lambda: arrays.fill("unsigned", "gm8", 5),
        lambda: decode("text"),
    ],
)
def test_a_wrong_kind_of_argument(mistake):
    with pytest.raises(RerollError):
        mistake()


def test_the_error_names_the_argument_and_numbers_of_other_types_serve():
    with pytest.raises(RerollError, match=r"`limit` must be a whole number or None, and not 2\.5"):
        search("gm8", bool, limit=2.5)
    assert len(reroll.engine("gm8").array("irandom(5)", 1e3)) == 1000
    assert distance("gm8", np.int64(152), -988912903, within=1e3).draws == 1
