"""The engines of C++, PHP, Lua 5.1 and NumPy against the real thing, where it is installed."""

import ast
import json
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import reroll
from reroll import RerollError
from reroll.search import Draws, search

SEEDS = [0, 1, 42, 2**31 - 1, 2**32 - 1]
ROUNDS = 40
DECKS = [list(range(size)) for size in (0, 1, 2, 9, 12)]
# Among them are the ranges that reject most draws, and those that minstd needs two draws for.
RANGES = [(1, 6), (5, 5), (0, 15), (-9, 1000), (0, 2**30 - 1), (0, 2**30), (1, 2**31 - 2), (-(2**30), 2**30)]
RANGES += [(-(2**31), 2**31 - 1)]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def output(*command, given=None):
    """The program prints one result a line, as JSON."""
    return [json.loads(line) for line in subprocess.check_output(command, input=given, text=True).splitlines()]


def rolled(rng, calls):
    parts = [call.partition("(") for call in calls]
    return [getattr(rng, name)(*ast.literal_eval(f"[{arguments[:-1]}]")) for name, _, arguments in parts]


def ours(engine, calls):
    return [value for seed in SEEDS for value in rolled(reroll.engine(engine, seed), calls * ROUNDS)]


CPP_ENGINES = {"mt19937": "mt19937", "mt19937_64": "mt19937_64", "minstd": "minstd_rand", "minstd0": "minstd_rand0"}
CPP = """
#include <algorithm>
#include <cstdio>
#include <random>

template <class G> struct Calls {
    G g;
    void draw() { printf("%llu\\n", (unsigned long long)g()); }
    void uniform_int(int a, int b) { printf("%d\\n", std::uniform_int_distribution<int>(a, b)(g)); }
    void uniform_real() { printf("%.17g\\n", std::generate_canonical<double, 53>(g)); }
    void uniform_real(double a, double b) { printf("%.17g\\n", std::uniform_real_distribution<double>(a, b)(g)); }
    void uniform_float(float a, float b) { printf("%.17g\\n", std::uniform_real_distribution<float>(a, b)(g)); }
    void bernoulli(double p) { puts(std::bernoulli_distribution(p)(g) ? "true" : "false"); }
    void shuffle(std::initializer_list<int> items) {
        int deck[20], *end = std::copy(items.begin(), items.end(), deck);
        std::shuffle(deck, end, g);
        printf("[");
        for (int *item = deck; item < end; item++) printf(item == deck ? "%d" : ", %d", *item);
        puts("]");
    }
    void round() { ROUND; }
};

template <class G> void roll() {
    for (unsigned seed : SEEDS) {
        Calls<G> calls{G(seed)};
        for (int i = 0; i < ROUNDS; i++) calls.round();
    }
}

int main() { ENGINES; }
"""
CPP_CALLS = [f"uniform_int{bounds}" for bounds in RANGES] + [f"shuffle({deck})" for deck in DECKS]
CPP_CALLS += ["uniform_real()", "uniform_real(-3, 9.7)", "uniform_float(0, 1)", "uniform_float(-3.1, 9.7)"]
CPP_CALLS += ["bernoulli(0.3)", "draw()"]
LIBCXX = Path("/usr/include/c++/v1")


def cpp_source():
    braces = str.maketrans("[]", "{}")
    source = CPP.replace("SEEDS", str(SEEDS).translate(braces).replace(",", "u,").replace("}", "u}"))
    source = source.replace("ROUNDS", str(ROUNDS)).replace("ROUND", "; ".join(CPP_CALLS).translate(braces))
    return source.replace("ENGINES", "; ".join(f"roll<std::{name}>()" for name in CPP_ENGINES.values()))


def cpp_calls(library):
    return [call if call == "draw()" else call.replace("(", f"_{library}(") for call in CPP_CALLS]


def cpp_output(source, folder, flags):
    # GCC would otherwise fuse a multiply and an add on Arm.
    command = ["g++", "-std=c++17", "-ffp-contract=off", *flags, "-x", "c++", "-", "-o", folder / "rolls"]
    subprocess.run(command, input=source, text=True, check=True)
    return output(folder / "rolls")


@needs("g++")
@pytest.mark.skipif(platform.system() != "Linux", reason="g++ may have another library here")
@pytest.mark.parametrize("library", ["libstdcxx", "libcxx"])
@pytest.mark.slow
def test_cpp(library, tmp_path):
    if library == "libcxx" and not LIBCXX.exists():
        pytest.skip("libc++ is not installed")
    real = cpp_output(cpp_source(), tmp_path, ["-nostdinc++", "-isystem", LIBCXX] if library == "libcxx" else [])
    assert [value for engine in CPP_ENGINES for value in ours(engine, cpp_calls(library))] == real


@pytest.mark.parametrize(
    ("engine", "seed", "expected"),
    [
        ("mt19937", 5489, 4123659995),
        ("mt19937_64", 5489, 9981545732273789042),
        ("minstd", 1, 399268537),
        ("minstd0", 1, 1043618065),
    ],
)
def test_the_ten_thousandth_draw_is_that_of_the_cpp_standard(engine, seed, expected):
    rng = reroll.engine(engine, seed)
    rng.skip(9999)
    assert rng.draw() == expected


PHP_CALLS = [f"mt_rand{bounds}" for bounds in RANGES] + [f"shuffle({deck})" for deck in DECKS]
PHP_CALLS += ["mt_rand()", "rand()", "rand(1, 6)", "rand(100, -3)", "rand(0, 3000000000)"]


def php_output():
    calls = ", ".join(PHP_CALLS).replace("shuffle", "shuffled")
    program = f"""
        function shuffled($items) {{ shuffle($items); return $items; }}
        foreach ({SEEDS} as $seed) {{
            mt_srand($seed);
            for ($i = 0; $i < {ROUNDS}; $i++) foreach ([{calls}] as $value) echo json_encode($value), "\\n";
        }}
    """
    return output("php", "-r", program)


@needs("php")
def test_php():
    assert ours("php", PHP_CALLS) == php_output()


LUA_CALLS = ["random()", "random(6)", "random(1)", "random(-9, 1000)", "random(5, 5)", "random(2147483647)"]


def lua_output():
    program = f"""
        local random = math.random
        for _, seed in ipairs({{{str(SEEDS)[1:-1]}}}) do
            math.randomseed(seed)
            for _ = 1, {ROUNDS} do
                for _, value in ipairs({{{", ".join(LUA_CALLS)}}}) do print(string.format("%.17g", value)) end
            end
        end
    """
    return output("lua5.1", "-", given=program)


@needs("lua5.1")
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the C library is not glibc")
def test_lua51():
    assert ours("lua51", LUA_CALLS) == lua_output()


def numpy_calls(integers):
    ranges = [*RANGES, (0, 2**32), (0, 2**40), (-(2**62), 2**62), (-(2**63), 2**63 - 1)]
    calls = [f"{integers}({a}, {b + 1})" for a, b in ranges] + [f"permutation({deck})" for deck in DECKS]
    return [*calls, f"{integers}(6)", "random()", "uniform()", "choice(7)", "choice([4, 8, 15])", "permutation(5)"]


def numpy_output(real, calls):
    return [np.asarray(value).tolist() for value in rolled(real, calls)]


@pytest.mark.parametrize("seed", [*SEEDS, 2**32, 2**128 - 1, 3**200], ids=lambda seed: str(seed % 1000))
def test_default_rng(seed):
    calls = [*numpy_calls("integers"), "uniform(-3, 9.5)"] * ROUNDS
    assert rolled(reroll.engine("numpy", seed), calls) == numpy_output(np.random.default_rng(seed), calls)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_state(seed):
    calls = [*numpy_calls("randint"), "randn()", "normal()", "normal(3, 0.7)"] * ROUNDS
    assert rolled(reroll.engine("mt19937", seed), calls) == numpy_output(np.random.RandomState(seed), calls)


@pytest.mark.parametrize(("engine", "call"), [("numpy", "integers(1000)"), ("mt19937", "randn()")])
def test_a_saved_state_keeps_the_spare_value(engine, call):
    rng = reroll.engine(engine, 7)
    rolled(rng, [call])
    assert rolled(reroll.engine(engine, state=rng.save()), [call] * 5) == rolled(rng, [call] * 5)


def test_default_rng_takes_the_numbers_of_numpys_state():
    real = np.random.default_rng(7)
    real.integers(6)
    numbers = "{state[state]} {state[inc]} {has_uint32} {uinteger}".format(**real.bit_generator.state)
    calls = numpy_calls("integers")
    assert rolled(reroll.engine("numpy", state=numbers), calls) == numpy_output(real, calls)


def test_default_rng_refuses_a_negative_seed():
    with pytest.raises(RerollError, match="negative"):
        reroll.engine("numpy", -1)


def test_a_search_of_draws_keeps_the_spare_half():
    def keep(rng):
        return rng.integers(6) + rng.integers(6) + rng.integers(6) > 12

    rng, expected = reroll.engine("numpy", 5), []
    for position in range(1000):
        expected += [position] if keep(rng.copy()) else []
        rng.draw()
    assert search("numpy", keep, Draws(range(1000), seed=5)).draws == expected
