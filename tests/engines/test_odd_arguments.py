"""Fractional, reversed, huge, negative and wrongly typed arguments give the runtime's value, or a clear refusal."""

import inspect
import itertools
import platform
import random
import re
import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pytest

import reroll
from reroll import RerollError
from reroll.engines import NAMES
from reroll.games import slay_the_spire
from reroll.rolls import bind_formula
from reroll.rolls.terms import evaluate

ODD = ["0", "1", "6", "-7", "2.5", "7.5", "-2.5", "0.25", "2147483647", "-2147483648", "2147483648", "4294967295"]
ODD += ["10000000000", "10000000009", "-10000000000", "9007199254740993", "9223372036854775807", "1e30", "-1e30", '"5"']
# Python's own words for a value that went where it should not.
UNCLEAR = re.compile("operand type|object cannot be|has no attribute|not supported between|cannot convert")


def spelled_out(templates):
    for template in templates:
        for values in itertools.product(ODD, repeat=template.count("{}")):
            yield template.format(*values)


def accepted(engine, templates, after):
    """The calls that Reroll takes. Each comes with its result from seed 42, and that of the call after it."""
    cls, start, results = reroll.engine_class(engine), reroll.engine(engine, 42), {}
    following = bind_formula(after, cls)
    for call in spelled_out(templates):
        rng = start.copy()
        try:
            value = evaluate(bind_formula(call, cls), rng)
        except RerollError:
            continue
        results[call] = [0 if value is None else value, evaluate(following, rng)]
    assert all(any(call.startswith(each.partition("(")[0]) for call in results) for each in templates)
    return results


class Runtime(NamedTuple):
    engine: str
    templates: list
    after: str
    seeding: str  # a call that gives no value, if any
    file: str
    program: str  # which has `show`, and a place for the lines
    line: str
    commands: list


LUA = """local function show(x)
    print(math.type and math.type(x) == "integer" and x or string.format("%.17e", x or 0))
end
LINES"""
LUA_CALLS = ["random({})", "random({}, {})"]
CPP = """#include <cstdio>
#include <cstdlib>
#include <random>
std::mt19937 g;
void show(double x) { printf("%.17e\\n", x); }
unsigned draw() { return g(); }
template <class A, class B> double uniform_int_libstdcxx(A a, B b) {
    if (b > 2147483647) return std::uniform_int_distribution<unsigned>(a, b)(g);
    return std::uniform_int_distribution<int>(a, b)(g);
}
double uniform_real_libstdcxx(double a, double b) { return std::uniform_real_distribution<double>(a, b)(g); }
double bernoulli_libstdcxx(double p) { return std::bernoulli_distribution(p)(g); }
int main() { LINES }"""
RUNTIMES = {
    "php": Runtime(
        "php",
        ["mt_rand({}, {})", "rand({}, {})", "mt_srand({})"],
        "mt_rand()",
        "",
        "odd.php",
        """<?php error_reporting(E_ALL & ~E_DEPRECATED); function show($x) { echo $x ?? 0, "\\n"; }\nLINES""",
        "mt_srand(42); show({call}); show({after});",
        ["php odd.php"],
    ),
    "lua5.1": Runtime(
        "lua51",
        [*LUA_CALLS, "randomseed({})"],
        "random()",
        "",
        "odd.lua",
        LUA,
        "math.randomseed(42) show(math.{call}) show(math.{after})",
        ["lua5.1 odd.lua"],
    ),
    "lua5.4": Runtime(
        "lua54",
        [*LUA_CALLS, "randomseed({})", "randomseed({}, {})"],
        "random()",
        "randomseed",
        "odd.lua",
        LUA,
        "math.randomseed(42) show(math.{call}) show(math.{after})",
        ["lua5.4 odd.lua"],
    ),
    "java": Runtime(
        "java",
        [f"next{kind}({bounds})" for kind in ("Int", "Long", "Double") for bounds in ("{}", "{}, {}")]
        + ["setSeed({})"],
        "nextInt()",
        "setSeed",
        "Odd.java",
        """public class Odd { static java.util.Random r = new java.util.Random();
        static void show(long x) { System.out.println(x); }
        static void show(double x) { System.out.println(x); }
        public static void main(String[] a) { LINES } }""",
        "r.setSeed(42); show(r.{call}); show(r.{after});",
        ["java Odd.java"],
    ),
    "mcs": Runtime(
        "dotnet",
        ["Next({})", "Next({}, {})"],
        "Next()",
        "",
        "odd.cs",
        """class Odd { static void show(long x) { System.Console.WriteLine(x); }
        static void Main() { System.Random r; LINES } }""",
        "r = new System.Random(42); show(r.{call}); show(r.{after});",
        ["mcs odd.cs", "mono odd.exe"],
    ),
    "godot3-server": Runtime(
        "godot3",
        ["randi_range({}, {})", "set_seed({})"],
        "randi()",
        "set_seed",
        "odd.gd",
        "extends SceneTree\nfunc show(x):\n\tprint(x)\n"
        "func _init():\n\tquit()\n\tvar r = RandomNumberGenerator.new()\nLINES\n",
        "\tr.seed = 42; show(r.{call}); show(r.{after})",
        ["godot3-server -s odd.gd"],
    ),
    "g++": Runtime(
        "mt19937",
        ["uniform_int_libstdcxx({}, {})", "uniform_real_libstdcxx({}, {})", "bernoulli_libstdcxx({})"],
        "draw()",
        "",
        "odd.cpp",
        CPP,
        "g.seed(42); show({call}); show({after});",
        ["g++ -w -ffp-contract=off odd.cpp -o odd", "./odd"],
    ),
    "gcc": Runtime(
        "glibc",
        ["srand({})"],
        "rand()",
        "srand",
        "odd.c",
        '#include <stdio.h>\n#include <stdlib.h>\nvoid show(int x) { printf("%d\\n", x); }\nint main(void) { LINES }',
        "show({call}); show({after});",
        ["gcc -w odd.c -o odd", "./odd"],
    ),
    "love": Runtime(
        "love2d",
        [*LUA_CALLS, "setRandomSeed({}, {})"],
        "random()",
        "",
        "main.lua",
        LUA + "\nos.exit()",
        "love.math.setRandomSeed(42) show(love.math.{call}) show(love.math.{after})",
        ["love ."],
    ),
}


def line_for(name, call):
    runtime = RUNTIMES[name]
    if name == "java":  # whose longs need a suffix
        call = re.sub(r"-?\d{10,}", lambda n: n[0] + "L" * (not -(2**31) <= int(n[0]) < 2**31), call)
    line = runtime.line.format(call=call, after=runtime.after)
    if runtime.seeding and call.startswith(runtime.seeding):
        return re.sub(r"show\(([\w.]*" + re.escape(call) + r")\)", r"\1; show(0)", line)
    return line


def printed(name, lines, folder):
    runtime = RUNTIMES[name]
    (folder / runtime.file).write_text(runtime.program.replace("LINES", "\n".join(lines)))
    (folder / "conf.lua").write_text(
        "function love.conf(t) for name in pairs(t.modules) do t.modules[name] = name == 'math' end end"
    )
    for command in runtime.commands:
        done = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0 or name == "godot3-server", done.stdout[-1000:] + done.stderr[-1000:]
    numbers = re.findall(r"(?m)^-?\d[-+.\deE]*$", done.stdout)
    return [int(text) if text.lstrip("-").isdigit() else float(text) for text in numbers]


def differences(ours, theirs):
    return [(call, ours[call], real) for call, real in zip(ours, theirs, strict=True) if ours[call] != real][:8]


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNTIMES)
def test_what_is_not_refused_is_the_runtime_s_value(name, tmp_path):
    if not shutil.which(name) or platform.libc_ver()[0] != "glibc":
        pytest.skip(f"{name} is not installed, or the C library is not glibc")
    ours = accepted(*RUNTIMES[name][:3])
    real = printed(name, [line_for(name, call) for call in ours], tmp_path)
    assert not differences(ours, [real[place : place + 2] for place in range(0, len(real), 2)])


@pytest.mark.skipif(not shutil.which("luajit"), reason="luajit is not installed")
def test_luajit_scales_its_real_as_reroll_does():
    """Its seeding depends on the processor, so each call gets the real that LuaJIT itself drew from that seed."""
    calls = list(accepted("luajit", LUA_CALLS, "random()"))
    lines = [f"math.randomseed(42) show(math.{call})" for call in ["random()", *calls]]
    script = LUA.replace("LINES", "\n".join(lines))
    unit, *real = map(float, subprocess.check_output(["luajit", "-"], input=script, text=True).split())
    rng = reroll.engine("luajit")
    rng._unit = lambda: unit
    assert not differences({call: evaluate(bind_formula(call, type(rng)), rng) for call in calls}, real)


NUMPY_CALLS = ["uniform({}, {})", "uniform({})"]
IN_PYTHON = {
    "python": (
        random.Random,
        [
            "randint({}, {})",
            "randrange({})",
            "randrange({}, {})",
            "randrange(-7, {}, {})",
            "getrandbits({})",
            "uniform({}, {})",
            "triangular({}, {})",
            "gauss({}, {})",
            "expovariate({})",
            "seed({})",
        ],
    ),
    "numpy": (np.random.default_rng, ["integers({})", "integers({}, {})", *NUMPY_CALLS]),
    "mt19937": (np.random.RandomState, ["randint({})", "randint({}, {})", "normal({}, {})", *NUMPY_CALLS]),
}


@pytest.mark.slow
@pytest.mark.parametrize("engine", IN_PYTHON)
def test_python_and_numpy(engine):
    generator, templates = IN_PYTHON[engine]
    ours, theirs = accepted(engine, templates, "random()"), []
    for call in ours:
        real = generator(42)
        try:
            theirs.append([eval(f"real.{call}") or 0, real.random()])
        except (TypeError, ValueError) as error:
            theirs.append(error)
    assert not differences(ours, theirs)


def outcomes(engine, odd):
    """Each call with these values in each of its places, and the result or the error."""
    start = reroll.engine(engine, 42)
    for name in start.calls():
        for count in range(1, min(len(inspect.signature(getattr(start, name)).parameters), 2) + 1):
            for values in itertools.product([*odd, "6"], repeat=count):
                call, rng = f"{name}({', '.join(values)})", start.copy()
                try:
                    value = evaluate(bind_formula(call, type(rng)), rng)
                except RerollError as error:
                    yield call, error
                else:
                    rng.save()
                    yield call, value


@pytest.mark.parametrize("engine", NAMES)
def test_a_whole_result_stays_whole_and_a_refusal_is_clear(engine):
    cls = reroll.engine_class(engine)
    for call, outcome in outcomes(engine, ["2.5", "-2.5", "1e30"]):
        assert not (isinstance(outcome, RerollError) and UNCLEAR.search(str(outcome))), (call, outcome)
        if inspect.signature(getattr(cls, call.partition("(")[0])).return_annotation is int:
            assert isinstance(outcome, int | RerollError), call


@pytest.mark.quick
@pytest.mark.parametrize(
    ("engine", "seed", "calls", "expected"),
    [
        ("php", 42, ["mt_rand(2.5, 7.5)"], 2),  # PHP 8.2
        ("lua51", 42, ["random(10000000000, 10000000009)"], 1410065408),  # Lua 5.1.5
        ("numpy", 42, ["integers(1.5, 6.5)"], 1),  # NumPy 2.4
        # From Unreal's formulas. The first draw of seed 1 is 196314165 + 907633515.
        ("unreal", 1, ["RandRange(0, 2147483647)"], 0),
        ("unreal", 1, ["RandRange(0, 2147483647)", "GetUnsignedInt()"], 1103947680),
        ("unreal", 1, ["RandRange(1.5, 6.5)"], 1 + 1103947680 * 6 // 2**32),
        # From libGDX's source: Array.shuffle draws once for each item, and Collections.shuffle once less.
        ("libgdx", 42, ["shuffle([1, 2, 3, 4])", "nextInt(100)"], 61),
        ("libgdx", 42, ["shuffle_collections([1, 2, 3, 4])", "nextInt(100)"], 88),
        ("libgdx", 42, ["Collections.shuffle([1, 2, 3, 4])", "nextInt(100)"], 88),
    ],
)
def test_known_values(engine, seed, calls, expected):
    rng = reroll.engine(engine, seed)
    last = [evaluate(bind_formula(call, type(rng)), rng) for call in calls][-1]
    assert (last, type(last)) == (expected, int)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("engine", "call", "reason"),
    [
        ("java", "nextInt(6.5)", "not a fraction"),
        ("libgdx", "nextInt(10000000000)", "32 bits"),
        ("dotnet", "Next(0, 10000000000)", "must be ints"),
        ("unity", "Range(0, 10000000000)", "32 bits"),
        ("unreal", "RandRange(0, 1e10)", "depends on the processor"),
        ("lua51-msvc", "random(10000000000, 10000000009)", "32 bits"),
        ("gamemaker", "irandom(1e30)", "64 bits"),
        ("php", 'mt_rand("a", 5)', "not text"),
        ("godot4", 'hash(["a"])', "a text"),
    ],
)
def test_refusals_name_the_cause(engine, call, reason):
    rng = reroll.engine(engine, 1)
    with pytest.raises(RerollError, match=reason):
        evaluate(bind_formula(call, type(rng)), rng)


def test_a_wide_seed_of_minstd_is_refused_with_the_equal_seed_for_each_system():
    with pytest.raises(RerollError, match=r"Give 5 for Windows .* and 7 for 64-bit Linux"):
        reroll.engine("minstd", 2**32 + 5)


def test_slay_the_spire_reads_the_letter_o_as_zero():
    assert slay_the_spire.seed_of("BOSS") == slay_the_spire.seed_of("b0ss") == 472597


def test_slay_the_spire_shuffles_as_java_does():
    rng = slay_the_spire.run_random(42)
    rng.shuffle([1, 2, 3, 4])
    assert rng.nextInt(100) == 88
