"""Engines against the real thing, where it is installed. Each runtime prints one result a line."""

import ctypes
import platform
import random
import shutil
import subprocess

import numpy as np
import pytest

import reroll
from reroll.crack import crack

SEEDS = [1, 42, -7, 2**31 - 1, 1_700_000_000]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def output(*command):
    return subprocess.check_output(list(map(str, command)), text=True).split()


def assert_predicted(engine, formula, values, seen):
    answer = crack([f"{formula} -> {value}" for value in values[:seen]], engine, next=len(values) - seen)
    assert answer.status == "unique"
    assert answer.candidates[0].next == values[seen:]


@pytest.mark.parametrize("seed", [*SEEDS, 0, 2**32, 3**500, 7**9000], ids=lambda seed: str(seed % 1000))
def test_python(seed):
    def calls(rng):
        deck = list(range(20))
        rng.shuffle(deck)
        reals = rng.random(), rng.uniform(-3, 9.5)
        return deck, reals, rng.getrandbits(70), rng.randint(-5, 2**40), rng.randrange(90, 3, -7), rng.choice("abcd")

    real, ours = random.Random(seed), reroll.engine("python", seed)
    assert [calls(ours) for _ in range(100)] == [calls(real) for _ in range(100)]


def test_cracking_python():
    real = random.Random("no sweep would try this")
    values = [real.getrandbits(8) for _ in range(5000)]
    assert_predicted("python", "getrandbits(8)", values[777:], 3400)


@pytest.mark.parametrize("seed", [0, 1, 5489, 2**32 - 1])
def test_numpy(seed):
    def calls(rng):
        deck = list(range(20))
        rng.shuffle(deck)
        return deck, rng.rand(), rng.uniform(-3, 9.5), rng.randint(6), rng.randint(5, 6), rng.randint(-9, 2**30)

    real, ours = np.random.RandomState(seed), reroll.engine("mt19937", seed)
    assert [calls(ours) for _ in range(100)] == [calls(real) for _ in range(100)]


def test_the_check_value_of_the_cpp_standard():
    rng = reroll.engine("mt19937", 5489)
    rng.skip(9999)
    assert rng.draw() == 4123659995


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the C library is not glibc")
@pytest.mark.parametrize("seed", [*SEEDS, 0, 2**31])
def test_glibc(seed):
    library, ours = ctypes.CDLL("libc.so.6"), reroll.engine("glibc", seed)
    library.srand(ctypes.c_uint(seed))
    values = [library.rand() for _ in range(2000)]
    assert [ours.rand() for _ in values] == values
    assert_predicted("glibc", "rand()", values[1500:], 200)


@needs("node")
@pytest.mark.parametrize("seed", SEEDS)
def test_node(seed):
    major = int(output("node", "--version")[0][1:].split(".")[0])
    engine = "v8" if major < 24 else "v8-node24" if major < 26 else "v8-node26"
    script = "for (let i = 0; i < 600; i++) console.log(String(Math.random()))"
    values, ours = list(map(float, output("node", f"--random_seed={seed}", "-e", script))), reroll.engine(engine, seed)
    assert [ours.random() for _ in values] == values
    if major < 26:
        assert_predicted(engine, "random()", values[seed % 300 :], 6)


@needs("javac")
@pytest.mark.slow
def test_java(tmp_path):
    (tmp_path / "Rolls.java").write_text("""
        public class Rolls { public static void main(String[] seeds) { for (String seed : seeds) {
            java.util.Random r = new java.util.Random(Long.parseLong(seed));
            for (int i = 0; i < 500; i++) System.out.println(r.nextInt(6) + " " + r.nextInt(1500000000) + " "
                + r.nextLong() + " " + r.nextGaussian() + " " + r.nextDouble() + " " + Math.abs(r.nextInt()) * 3 % 7);
            for (int i = 0; i < 60; i++) System.out.println(r.nextInt(5));
        } } }""")
    printed = iter(output("java", tmp_path / "Rolls.java", *SEEDS))
    formula = reroll.rolls.bind_formula("abs(nextInt()) * 3 % 7", reroll.engine_class("java"))
    for seed in SEEDS:
        r = reroll.engine("java", seed)
        for _ in range(500):
            ours = [
                r.nextInt(6),
                r.nextInt(1500000000),
                r.nextLong(),
                r.nextGaussian(),
                r.nextDouble(),
                formula.value(r),
            ]
            assert ours == [type(value)(next(printed)) for value in ours]
        dice = [int(next(printed)) for _ in range(60)]
    assert_predicted("java", "nextInt(5)", dice, 30)


@needs("lua5.4")
@pytest.mark.parametrize("seed", SEEDS)
def test_lua(seed):
    script = f"""math.randomseed({seed}) for i = 1, 500 do
        print(math.random(6), math.random(-9, 1 << 40), math.random(0), string.format("%.17g", math.random())) end"""
    rng = reroll.engine("lua54", seed)
    ours = [x for _ in range(500) for x in (rng.random(6), rng.random(-9, 2**40), rng.random(0), rng.random())]
    assert ours == [type(value)(text) for value, text in zip(ours, output("lua5.4", "-e", script), strict=True)]


@needs("luajit")
def test_cracking_luajit():
    """Its seeding depends on the processor, but its stream does not."""
    dice = output("luajit", "-e", "math.randomseed(1e9 / 7) for i = 1, 500 do print(math.random(6)) end")
    assert_predicted("luajit", "random(6)", list(map(int, dice[50:])), 300)


def assert_predicted_with_no_engine(values, engines):
    found = crack(values[3:15], call="Math.random()", next=len(values) - 15)
    assert found.status == "unique" and {each.engine for each in found.candidates} == engines
    assert found.candidates[0].next == list(map(float, values[15:]))


RANDOM_NUMBERS = '[...Array(200)].map(Math.random).join(" ")'


@needs("jsc")
def test_javascriptcore():
    assert_predicted_with_no_engine(output("jsc", "-e", f"print({RANDOM_NUMBERS})"), {"firefox", "safari"})


@needs("firefox-esr")
@pytest.mark.slow
def test_firefox(tmp_path):
    (tmp_path / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    (tmp_path / "page.html").write_text(f'<script>dump("|" + {RANDOM_NUMBERS} + "|")</script>')
    flags = "--headless", "--offline", "--profile", tmp_path, "--screenshot", tmp_path / "page.png"
    printed = " ".join(output("firefox-esr", *flags, (tmp_path / "page.html").as_uri()))
    assert_predicted_with_no_engine(printed.split("|")[1].split(), {"firefox", "safari"})
