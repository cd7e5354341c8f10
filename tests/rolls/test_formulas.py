"""Generated formulas, held equal to the real compilers and interpreters where those are installed."""

import platform
import random
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from struct import pack, unpack
from unittest.mock import ANY

import pytest
from helpers import plainly

import reroll
from reroll import RerollError, f32
from reroll.crack import crack
from reroll.engines.base import LANGUAGE_NAMES
from reroll.rolls import bind_formula
from reroll.rolls.languages import LANGUAGES
from reroll.rolls.terms import evaluate
from reroll.search import search

SEED, ROUNDS = 42, 4
SMALL = ["1", "2", "3", "4", "6", "7", "10", "31", "33", "100", "255", "1000", "65536", "0xFF", "1103515245"]
LARGE = ["2147483647", "0xFFFFFFFF", "0x80000000"]
REALS = ["0.5", "0.1", "0.7", "2.5", "100.0", "1e3", "1e10", "1e-3"]
FLOATS = ["0.7f", "100f", "0.1f", "2.5f"]


@dataclass
class Grammar:
    """Each function is a template, the kind that it takes, and the kind that it gives. None is any, or the same."""

    engine: str
    calls: dict
    wholes: list
    reals: list
    functions: list
    on_wholes: list = field(default_factory=lambda: ["%", "&", "|", "^", "<<", ">>"])
    on_any: list = field(default_factory=lambda: ["+", "-", "*", "*", "/"])
    has_whole_quotients: bool = True

    def formula(self, source):
        text, kind = source.choice(list(self.calls.items()))
        is_bare = True
        for _ in range(source.randint(1, 5)):
            if source.random() < 0.4:
                template, _, gives = source.choice([each for each in self.functions if each[1] in (None, kind)])
                number = source.choice(self.wholes[:12] if kind == "whole" else self.reals)
                text, kind = (
                    template.format(text if is_bare or "({" in template else f"({text})", number),
                    gives or kind,
                )
                is_bare = "({" in template
                continue
            symbol = source.choice(self.on_any + self.on_wholes * (kind == "whole"))
            is_real = symbol in self.on_any and source.random() < 0.4
            number = source.choice(self.reals if is_real else self.wholes[:9] if symbol[0] in "<>" else self.wholes)
            text = text if is_bare else f"({text})"
            is_swapped = symbol[0] not in "<>^" and source.random() < 0.25
            text = f"{number} {symbol} {text}" if is_swapped else f"{text} {symbol} {number}"
            if is_real or (symbol == "/" and not self.has_whole_quotients) or (symbol == "^" and symbol in self.on_any):
                kind = "real"
            if symbol in "+-*" and source.random() < 0.3:  # the order of operators
                text = f"{source.choice(['', '-'])}{text} {source.choice('+-*')} {source.choice(self.wholes[:12])}"
            is_bare = False
        return text


def casts(wholes, reals):
    return [(f"({name}){{}}", None, "whole") for name in wholes] + [(f"({name}){{}}", None, "real") for name in reals]


def of_reals(gives, *names):
    return [(f"{name}({{}})", "real", gives) for name in names]


SIGNS = [("-{}", None, None), ("~{}", "whole", None)]
LUA_FUNCTIONS = [
    ("-{}", None, None),
    ("-{} ^ 2", None, "real"),
    ("math.floor({})", None, "whole"),
    ("math.ceil({})", None, "whole"),
    ("math.abs({})", None, None),
    ("math.min({}, {})", None, None),
    ("math.fmod({}, {})", None, None),
]
GRAMMARS = {
    "gcc": Grammar(
        "glibc",
        {"rand()": "whole"},
        [*SMALL, *LARGE, "10u", "1000L", "3ULL", "4294967296", "RAND_MAX", "010"],
        [*REALS, "0.7f", "100.f", "0.1f"],
        SIGNS
        + casts(["int", "unsigned", "long long", "short", "unsigned char", "uint64_t"], ["float", "double"])
        + of_reals("real", "floor", "ceil", "round", "trunc", "floorf", "roundf", "fabs", "sqrt"),
    ),
    "java": Grammar(
        "java",
        {"r.nextInt()": "whole", "r.nextInt(100)": "whole", "r.nextLong()": "whole"}
        | {"r.nextFloat()": "real", "r.nextDouble()": "real"},
        [*SMALL, *LARGE, "1000L", "0xFFFFFFFFL", "2000000000"],
        REALS + FLOATS,
        SIGNS
        + casts(["int", "long", "short", "byte"], ["float", "double"])
        + of_reals("real", "Math.floor", "Math.ceil", "Math.sqrt")
        + [("Math.round({})", None, "whole"), ("Math.abs({})", None, None), ("Math.max({}, {})", None, None)]
        + [("Math.floorMod({}, {})", "whole", None), ("Math.floor({})", "whole", "real"), ("{} % 2.5f", None, "real")],
        on_wholes=["%", "&", "|", "^", "<<", ">>", ">>>"],
    ),
    "mcs": Grammar(
        "dotnet",
        {"r.Next()": "whole", "r.Next(100)": "whole", "r.Next(-50, 50)": "whole", "r.NextDouble()": "real"},
        [*SMALL, *LARGE, "1000L", "10u", "4294967296"],
        REALS + FLOATS,
        SIGNS
        + casts(["int", "long", "uint", "short", "byte"], ["float", "double"])
        + of_reals("real", "Math.Floor", "Math.Ceiling", "Math.Round", "Math.Truncate", "Math.Abs")
        + [("MathF.Round((float)({}))", None, "real"), ("Math.Min({}, {})", "real", None)],
    ),
    "node": Grammar(
        "v8",
        {
            "Math.random()": "real",
            "Math.floor(Math.random() * 1e10)": "whole",
            "Math.floor(Math.random() * 6)": "whole",
        },
        [*SMALL, *LARGE, "1234567891", "9007199254740993"],
        REALS,
        SIGNS
        + [(f"Math.{name}({{}})", None, "whole") for name in ("floor", "ceil", "round", "trunc")]
        + [
            ("{} * 6 | 0", None, "whole"),
            ("{} * Math.PI", None, "real"),
            ("~~{}", None, "whole"),
            ("Math.max({}, {})", None, None),
        ],
        on_wholes=["&", "|", "^", "<<", ">>", ">>>"],
        on_any=["+", "-", "*", "*", "/", "%"],
        has_whole_quotients=False,
    ),
    "php": Grammar(
        "php",
        {"mt_rand()": "whole", "mt_rand(-50, 50)": "whole", "(mt_rand() / 2147483647)": "real"}
        | {"(mt_rand() << 32)": "whole", "mt_rand(2.5, 7.5)": "whole"},
        [*SMALL, *LARGE, "010", "10000000000", "9007199254740993", "9223372036854775807", "0xFFFFFFFFFFFFFFFF"],
        REALS,
        [("-{}", None, None), ("~{}", None, "whole"), ("{} ** 2", None, None)]
        + casts(["int"], ["float"])
        + [(f"{name}({{}})", None, None) for name in ("floor", "ceil", "round", "abs")]
        + [("max({}, {})", None, None), ("fmod({}, {})", None, "real")],
        on_any=["+", "-", "*", "*", "/", "%"],
    ),
    "lua5.4": Grammar(
        "lua54",
        {"math.random()": "real", "math.random(10)": "whole", "math.random(0)": "whole"},
        [*SMALL, *LARGE, "0xFFFFFFFFFFFFFFFF", "10000000000"],
        REALS,
        [*LUA_FUNCTIONS, ("~{}", "whole", None)],
        on_wholes=["&", "|", "~", "<<", ">>"],
        on_any=["+", "-", "*", "*", "/", "%", "//"],
        has_whole_quotients=False,
    ),
    "luajit": Grammar(
        "luajit",
        {"math.random()": "real", "math.random(10)": "whole", "math.random(1000000000)": "whole"},
        [*SMALL, *LARGE, "10000000000"],
        REALS,
        [*LUA_FUNCTIONS, ("math.floor({}) % 7", None, "whole")],
        on_wholes=[],
        has_whole_quotients=False,
    ),
    "godot3-server": Grammar(
        "godot3",
        {"r.randi()": "whole", "r.randf()": "real", "r.randi_range(1.5, 6.9)": "whole"}
        | {"r.randi_range(0, 4000000000)": "whole", "r.randi_range(0, 10000000000)": "whole"},
        [*SMALL, *LARGE, "10000000000"],
        REALS,
        SIGNS
        + [(f"{name}({{}})", None, "real") for name in ("floor", "ceil", "round", "float")]
        + [
            ("int({})", None, "whole"),
            ("abs({})", None, "real"),
            ("max({}, {})", None, "real"),
            ("clamp({}, 2, 50)", None, "real"),
        ],
    ),
}


def run_in(runtime, formulas, folder):
    """What the runtime prints for each formula, a number a line."""

    def output(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout

    def write(name, template, line):
        (folder / name).write_text(template.replace("LINES", "\n".join(line % formula for formula in formulas)))
        return name

    if runtime == "gcc":
        program = """#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>
            void real(double x) { printf("%.17e\\n", x); }
            void whole(long long x) { printf("%lld\\n", x); }
            void natural(unsigned long long x) { printf("%llu\\n", x); }
            #define show(x) _Generic(x, float: real, double: real, unsigned long: natural, \\
                unsigned long long: natural, default: whole)(x)
            int main(void) { srand(42);\nLINES }"""
        output("gcc", "-w", "-fwrapv", "-ffp-contract=off", write("f.c", program, "show(%s);"), "-o", "f", "-lm")
        return output(folder / "f")
    if runtime == "java":
        program = """public class F { static java.util.Random r = new java.util.Random(42);
            static void show(long x) { System.out.println(x); }
            static void show(double x) { System.out.println(x); }
            public static void main(String[] a) { LINES } }"""
        return output("java", write("F.java", program, "show(%s);"))
    if runtime == "mcs":
        program = """using System; using System.Globalization; class F { static Random r = new Random(42);
            static void Show(long x) { Console.WriteLine(x); }
            static void Show(double x) { Console.WriteLine(x.ToString("E17", CultureInfo.InvariantCulture)); }
            static void Main() { unchecked { LINES } } }"""
        output("mcs", write("f.cs", program, "Show(%s);"))
        return output("mono", "f.exe")
    if runtime == "node":
        return output("node", "--random_seed=42", write("f.js", "LINES", "console.log((%s).toExponential());"))
    if runtime == "php":
        program = """<?php error_reporting(E_ALL & ~E_DEPRECATED); mt_srand(42);
            function show($x) { echo is_int($x) ? $x : sprintf("%.17e", $x), "\\n"; }
            LINES"""
        return output("php", write("f.php", program, "show(%s);"))
    if runtime == "godot3-server":
        program = """extends SceneTree\nfunc show(x):\n\tvar b = StreamPeerBuffer.new()\n\tb.put_double(x)\n\tb.seek(0)
\tprint(x if x is int else "bits " + str(b.get_64()))
func _init():\n\tvar r = RandomNumberGenerator.new()\n\tr.seed = 42\nLINES\n\tquit()\n"""
        printed = subprocess.run(
            [runtime, "-s", write("f.gd", program, "\tshow(%s)")],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=60,
        )
        lines = [line for line in printed.stdout.splitlines() if line.removeprefix("bits ").lstrip("-").isdigit()]
        return "\n".join(repr(unpack("d", pack("q", int(line[5:])))[0]) if "b" in line else line for line in lines)
    start = "math.randomseed(42)"
    if runtime == "luajit":  # its seeding depends on the processor, so it gets the engine's reals
        rng = reroll.engine("luajit", SEED)
        start = f"""local units, at = {{{", ".join(repr(rng.random()) for _ in formulas)}}}, 0
            function math.random(n) at = at + 1 return n and math.floor(units[at] * n) + 1 or units[at] end"""
    program = f"""{start}
        local function show(x) print(math.type and math.type(x) == "integer" and x or string.format("%.17e", x)) end
        LINES"""
    return output(runtime, write("f.lua", program, "show(%s)"))


def generated(grammar, count, seed):
    """Formulas that Reroll gives a number for, and those numbers. The others overflow a cast or divide by zero."""
    source, rng = random.Random(seed), reroll.engine(grammar.engine, SEED)
    formulas, values = [], []
    for _ in range(count):
        formula, trial = grammar.formula(source), rng.copy()
        try:
            term = bind_formula(formula, type(rng))
            results = [evaluate(term, trial) for _ in range(ROUNDS)]
        except RerollError:
            continue
        formulas += [formula] * ROUNDS
        values += results
        rng = trial
    assert len(values) > 0.8 * ROUNDS * count
    return formulas, values


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
@pytest.mark.parametrize("runtime", GRAMMARS)
def test_formulas_equal_the_real_languages(runtime, seed, tmp_path):
    if not shutil.which(runtime) or (runtime == "gcc" and platform.libc_ver()[0] != "glibc"):
        pytest.skip(f"{runtime} is not installed")
    if runtime == "node" and int(subprocess.check_output(["node", "-v"])[1:3]) > 23:
        pytest.skip("this Node has another generator")
    formulas, values = generated(GRAMMARS[runtime], 400, seed)
    printed = run_in(runtime, formulas, tmp_path).split()
    real = [int(text) if text.lstrip("-").isdigit() else float(text) for text in printed]
    wrong = {
        formula: (ours, theirs) for formula, ours, theirs in zip(formulas, values, real, strict=True) if ours != theirs
    }
    assert not wrong, "\n".join(f"{formula}: {pair}" for formula, pair in list(wrong.items())[:8])


@pytest.mark.parametrize("runtime", GRAMMARS)
@pytest.mark.slow
def test_formulas_compile_to_the_same(runtime):
    engine = GRAMMARS[runtime].engine
    for formula in generated(GRAMMARS[runtime], 40, "compiled")[0][::ROUNDS][:4]:
        term = bind_formula(formula, reroll.engine_class(engine))
        middle = term.value(reroll.engine(engine, 1))
        with suppress(ValueError, ArithmeticError):
            expected = plainly(engine, lambda rng: term.value(rng) > middle, range(1, 200))  # noqa: B023
            assert search(engine, lambda rng: term.value(rng) > middle, range(1, 200)).seeds == expected, formula  # noqa: B023


def test_every_language_can_be_named_by_an_engine():
    assert sorted(LANGUAGES) == sorted(LANGUAGE_NAMES)


@pytest.mark.parametrize(
    ("engine", "seed", "formula", "expected"),
    [
        # From OpenJDK 17, gcc -fwrapv, Lua 5.4.4, Node 20, Mono 6.8 and Godot 3.2.3.
        ("java", 42, "Math.floor(nextDouble()*10)/4", [1.75]),
        ("java", 42, "(int)(nextInt(100) * 0.7f)", [21]),
        ("java", 42, "(int)nextLong()", [234785527]),
        ("java", 42, "nextInt() & 0xFFFFFFFF", [-1170105035]),
        ("java", 42, "nextInt(100) << 33", [60]),
        ("java", 42, "(int)(nextDouble() * 1e12)", [2147483647]),
        ("java", 42, "(nextLong() >>> 60) * 2000000000", [22000000000]),
        ("glibc", 42, "rand() << 15", [1596129280]),
        ("lua54", 42, "(-random(10) ^ 2)", [-36]),
        ("v8", 42, "(floor(random()*1e10) * 1234567891) % 1000", [472]),
        ("dotnet", 42, "Next(100) / 100f", [0.6600000262260437]),
        ("dotnet", 42, "Math.Round(NextDouble()*10)/4", [1.75]),
        ("godot3", 42, "randi_range(1.5, 6.9)", [6]),
        ("godot3", 42, "randi_range(0, 4000000000)", [-97243976]),
        # By the vendors' sources and manuals.
        ("unity", 1, "Mathf.Round(Random.value*100)/100", [1, f32(0.77), f32(0.68)]),
        ("unreal", 42, "FRandRange(0.1, 0.7)", [ANY, 0.22645721435546876]),
        ("pico8", 1, "flr(rnd(1)) + 32767 + 1", [-32768]),
        ("pico8", 1, "flr(rnd(1)) + 0.1", [6554 / 65536]),
        ("pico8", 1, "(flr(rnd(1)) + 200) * 200", [40000 - 65536]),
        ("gamemaker", 4_000_000_000, "random_get_seed()", [4_000_000_000]),
    ],
)
def test_known_values(engine, seed, formula, expected):
    rng = reroll.engine(engine, seed)
    assert [evaluate(bind_formula(formula, type(rng)), rng) for _ in expected] == expected


@pytest.mark.parametrize(
    ("engine", "formula", "message"),
    [
        ("v8", "Math.hypot(Math.random() * 6)", 'cannot use "Math.hypot"'),
        ("java", "nextInt(6) + LEVEL", 'cannot use "LEVEL"'),
        ("java", "nextDouble() & 1", 'no "&"'),
        ("msvc", "rand() << 40", "0 to 31 bits"),
        ("dotnet", "(int)(NextDouble() * 1e12)", "depends on the processor"),
        ("gamemaker", "irandom_range(-2.5, 3)", "unknown"),
        ("gm8", "irandom(9) & 1 | 2", "parentheses"),
        ("java", "nextInt(6) -- 1-6", "if it is a comment"),
        ("java", "nextInt(6)++1", "between its signs"),
        ("msvc", "rand() * 32768 + rand()", "which call comes first"),
        ("java", "setSeed(1) + nextInt(6)", "line of its own|cannot be worked out"),
        ("msvc", "!rand()", "before a comparison"),
    ],
)
def test_what_is_unknown_or_undefined_is_refused(engine, formula, message):
    with pytest.raises(RerollError, match=message):
        evaluate(bind_formula(formula, reroll.engine_class(engine)), reroll.engine(engine, 42))


@pytest.mark.parametrize(
    ("engine", "statement", "expected"),
    [
        ("lua54", "math.random(6) -- 1-6", [6, 2, 4, 6, 6]),
        ("lua54", "local die = math.random(6) --1", [6, 2, 4, 6, 6]),
        ("luajit", "math.random(100) -- a percentage", [96, 1]),
        ("java", "rand.nextInt(6) + 1 // the die", [3, 4, 1]),
        ("java", "int die = rand.nextInt(6) + 1; // 1-6", [3, 4, 1]),
        ("java", "rand.nextInt(6) + 1; /* 1-6 */", [3, 4, 1]),
        ("java", "!(rand.nextInt(6) < 2)", [True, True, False]),
        ("msvc", "rand() % 6 + rand() % 6 + 2", [7]),  # of 175 and 400
        ("java", "nextInt(6) * 10 + nextInt(6)", [23]),
        ("msvc", "int half = rand() * 0.5;", [87, 200, 8934]),  # of 175, 400 and 17869
        ("python", "random.randint(1, 100) // abs(-10)", [8, 1, 0]),  # of 82, 15 and 4
    ],
)
def test_a_whole_statement_with_its_comment(engine, statement, expected):
    rng = reroll.engine(engine, 42)
    assert [evaluate(bind_formula(statement, type(rng)), rng) for _ in expected] == expected


def test_a_comment_after_a_result():
    lines = [f"math.random(6) -> {die} -- {place}. roll" for place, die in enumerate([6, 2, 4, 6, 6], 1)]
    assert [candidate.seed for candidate in crack(lines, "lua54", seeds=range(40, 44), within=0).candidates] == [42]


def test_dooms_two_indices_and_their_saved_state():
    rng = reroll.engine("doom", 0)
    assert [rng.P_Random(), rng.P_Random(), rng.M_Random()] == [8, 109, 8]
    twin = reroll.engine("doom", state=rng.save())
    assert [twin.P_Random(), twin.M_Random()] == [220, 109]
    alone = reroll.engine("doom", state="doom:00000001")
    assert alone.M_Random() == 109
    with pytest.raises(RerollError, match="only one is known"):
        alone.P_Random()


@pytest.mark.parametrize(
    ("engine", "die"),
    [
        ("glibc", lambda rng: rng.rand() // (2147483647 // 6 + 1) + 1),
        ("gamemaker", lambda rng: rng.choose(1, 2, 3, 4, 5, 6)),
        ("python", lambda rng: int(rng.random() * 6) + 1),
        ("godot3-global", lambda rng: int(rng.rand_range(1, 7))),
    ],
)
def test_dice_as_games_roll_them(engine, die):
    rng = reroll.engine(engine, 42)
    answer = crack([str(die(rng)) for _ in range(40)], engine, die=6, seeds=range(1000))
    assert answer.candidates[0].next == [die(rng) for _ in range(5)]


def test_the_dice_of_cpps_uniform_int_distribution():
    answer = crack(["3 5 6 2 5 5 4 4"], "mt19937", die=6, seeds=range(40, 44), within=0)  # from g++ 12
    assert [candidate.seed for candidate in answer.candidates] == [42]
