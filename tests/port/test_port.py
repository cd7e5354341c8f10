import ast
import copy
import json
import random
import re
import subprocess
import sys

import gml_model
import pytest
from engine_lists import CONSOLES_AND_SCRIPTS, slow_if_among
from helpers import ROOT, answer, gml_errors, run
from port_runtimes import outcome

import reroll
from reroll.engines import NAMES
from reroll.port import Case, port

LANGUAGES = ["c", "csharp", "js", "lua", "gdscript", "gml"]
# A port refuses the words of 128 bits that NumPy has. The suite has time for the last engines in one language only.
PORTABLE = [name for name in NAMES if name not in ("numpy", *CONSOLES_AND_SCRIPTS)]
ALSO_LEFT_OUT = {
    "mt19937": "permutation|randn|normal",  # the first gives a list, and the others need the C library's logarithm
    "minstd": "(uniform_real|bernoulli)_msvc",  # GML cannot divide numbers of 62 bits
    "minstd0": "(uniform_real|bernoulli)_msvc",
    "mt19937_64": "(uniform_int|shuffle)_(libstdcxx|msvc)",  # these need whole numbers of over 64 bits
    "dotnet-unseeded": r"NextInt64\(a",  # so do these
    "php": r"rand\(low\)",  # PHP takes both bounds or neither
    "php5": r"rand\(low\)",
    "go": "Perm",  # it gives a list
    "gamemaker-new": "random_set_seed",  # it stands for two seedings
    "gamemaker-html5-new": "random_set_seed",
}
USUAL = {"gm8", "unity", "godot4-global", "lua54"}  # most other engines' ports are among the slow tests


def reference_cases(engine):
    """Values that were published rounded come from Reroll, which test_vectors.py holds to them."""
    for path in sorted((ROOT / "tests" / "engines" / "vectors").glob("*.json")):
        vectors = json.loads(path.read_text("utf-8"))
        for case in vectors["cases"] if vectors["engine"] == engine else ():
            rng, calls = reroll.engine(engine, case["seed"]), []
            for text, expected in case["calls"][:100]:
                name, _, arguments = text.partition("(")
                args = tuple(ast.literal_eval(f"[{arguments[:-1]}]"))
                own = getattr(rng, name)(*copy.deepcopy(args))
                calls.append((name, args, own if "decimals" in case else expected))
            yield Case(case["seed"], calls)


def stepping_back(engine):
    rng = reroll.engine(engine, 152)
    rng.skip(-70)
    return Case(152, [("undraw", (), None)] * 70 + [("draw", (), rng.draw()) for _ in range(140)])


@pytest.mark.parametrize("language", ["c", "csharp", "js", "gml"])
@pytest.mark.parametrize("engine", slow_if_among(set(PORTABLE) - {*USUAL, "gamemaker", "java", "v8"}, PORTABLE))
def test_a_port_gives_the_runtime_s_values(engine, language, tmp_path):
    check_port(engine, language, tmp_path)


@pytest.mark.parametrize("language", ["lua", "gdscript"])
@pytest.mark.parametrize("engine", slow_if_among(set(PORTABLE) - USUAL, PORTABLE))
def test_a_script_gives_the_runtime_s_values(engine, language, tmp_path):
    check_port(engine, language, tmp_path)


@pytest.mark.parametrize("engine", slow_if_among({"java", "python", "v8"}, ["gm8", "java", "python", "v8"]))
def test_an_es_module_gives_the_runtime_s_values(engine, tmp_path):
    """Its class is the same text as that of `js`."""
    check_port(engine, "mjs", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("engine", CONSOLES_AND_SCRIPTS)
def test_a_port_to_c_gives_the_runtime_s_values(engine, tmp_path):
    check_port(engine, "c", tmp_path)


def check_port(engine, language, tmp_path):
    cases = list(reference_cases(engine))
    is_slow = language == "gml" and engine == "luajit"  # each step back takes hundreds of draws
    ported = port(engine, language, True, cases + [stepping_back(engine)] * (not is_slow))
    wrong, count = outcome(ported.source, language, tmp_path)
    assert wrong == 0
    assert count > 45 + 140 * (not is_slow) + len(cases)
    for wanted in ("choose", "shuffle", "ds_list_shuffle", "shuffle_libcxx"):  # a case may end before it gets to them
        given = [str(list(args))[1:-1] for case in cases for name, args, _ in case.calls if name == wanted]
        assert not given or any(f'"{wanted}({args}) from' in ported.source for args in given)
    unexpected = [name for name in ported.left_out if not re.search(ALSO_LEFT_OUT.get(engine, "^$"), name)]
    usual = "(?i)choices|randomi[sz]e|sample|GetItems|bytes|hash|weighted|from_seed|NextInt64"
    assert all(re.search(usual, name) or name in reroll.engine_class(engine).refused for name in unexpected)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_changed_constant_fails_the_self_test(language, tmp_path):
    source = run("port", "gm8", "--lang", language, "--self-test").stdout
    assert outcome(source, language, tmp_path)[0] == 0
    assert outcome(source.replace("134775813", "134775817"), language, tmp_path)[0] > 0


@pytest.mark.parametrize("engine", ["java", "unity", "luajit", "xorshift64star"])
def test_c_is_not_fused(engine, tmp_path):
    native = "-march=native" if "x86" in str(subprocess.getoutput("uname -m")) else ""
    assert outcome(port(engine, "c", True).source, "c", tmp_path, f"-O2 -ffp-contract=fast {native}")[0] == 0


def test_the_c_of_xorshift64star_has_the_distributions():
    assert "xorshift64star_on_sphere(rng, out); check(" in port("xorshift64star", "c", True).source


@pytest.mark.slow
def test_gml_parses():
    sources = [port(engine, "gml", True).source for engine in PORTABLE]
    scripts = re.split("#define .*", port("gm8", "gml8", True).source)
    assert not any(gml_errors(sources + scripts))


@pytest.mark.parametrize("engine", ["gm8", "msvc", "unreal", "pokemon-gen3"])
def test_gml8_is_exact_in_doubles(engine):
    scripts, prefix = gml_model.run(port(engine, "gml8", True).source), engine.replace("-", "_")
    assert scripts[f"{prefix}_self_test"]() == 0
    for before in random.Random(1).sample(range(-(2**31), 2**32), 300):
        (rng := reroll.engine(engine, state=before)).draw()
        assert scripts[f"{prefix}_next"](float(before)) == rng.packed
        assert scripts[f"{prefix}_previous"](float(rng.packed)) == before % 2**32


@pytest.mark.parametrize(
    ("text", "native", "html5"),
    [  # The values for HTML5 are those of the runner's own functions, run under Node.
        ("4294967301 << 1", 2**33 + 10, 10),
        ("int64(-5) >> 1", -3, -2),
        ("4294967295 & 4294967295", 2**32 - 1, -1),
        ("(int64(1) << 63) < int64(1)", True, False),
    ],
)
def test_the_model_of_gml_has_the_rules_of_both_runners(text, native, html5):
    source = f"function value() {{\n    return {text};\n}}"
    assert [gml_model.run(source, runner)["value"]() for runner in ("native", "html5")] == [native, html5]


def test_gml8_steps_the_game_s_own_seed():
    seeds = [152.0]
    scripts = gml_model.run(port("gm8", "gml8").source, random_get_seed=lambda: seeds[-1], random_set_seed=seeds.append)
    assert scripts["gm8_next"](649090867.0) == 0
    scripts["gm8_seed_next"](), scripts["gm8_seed_previous"]()
    assert seeds == [152, -988912903, 152]
    assert "32-bit" in run("port", "unity", "--lang", "gml8", status=2).stderr


OWN = """
from reroll import U32, Engine, array
from reroll.arithmetic import f32, i32

WEIGHTS = [5, 1, 9]

class Own(Engine):
    title = "*/ \\\\\\n#error ??/"
    s: U32
    ring: array(U32, 3)

    def seed(self, n):
        self.s = n % 2147483646 + 1
        self.ring = [self.s ^ i for i in range(3)]

    def draw(self):
        self.s *= 16807
        self.s %= 2147483647
        self.ring = self.ring[1:] + [self.s]
        return self.s ^ self.ring[0]

    def undraw(self):
        pass

    def total(self, count: int):
        total = 0
        for _ in range(8):
            total += WEIGHTS[self.draw() % 3 - 2] * count
        return total

    def swap(self):
        self.ring[0], self.ring[2] = self.ring[2], self.ring[0]
        return self.s - self.draw() + self.s

    def wrapping(self, low: int, high: int):
        low = i32(low)
        return low + (high - low) // ((self.draw() * 69069 & 0xFFFFFFFF) % 7 + 1)

    def lowest(self):
        return (self.draw() >> 12) * -(2**31)

    def flag(self):
        return (self.draw() % 2 == 0).bit_length() + 1

    def dice(self, count: int):
        total = 0
        for _ in range(count & 15):
            total = i32(total + self.draw() % 6 + 1)
        return total

    def wide(self):
        return self.draw() ** 3

    def text(self):
        return str(self.draw())
"""


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_user_s_engine(language, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    ported = answer("port", tmp_path / "own.py", "--lang", language, "--self-test")
    assert set(ported["left_out"]) == {"undraw", "wide()", "text()"}
    assert not re.search(r"(?m)^ *(\w+) = \1;", ported["source"])
    assert outcome(ported["source"], language, tmp_path)[0] == 0


def made_up_method(source, number):
    def value(depth):
        forms = [
            "({} + {})",
            "({} - {})",
            "({} * {})",
            "({} ^ {})",
            "({} & {})",
            "({} | {})",
            "min({}, {})",
            "-{}",
            "~{}",
        ]
        forms += [
            "({} // (abs({}) + 1))",
            "({} % (({} & 63) - 70))",
            "({} >> ({} & 31))",
            "({} << ({} & 15))",
            "i32({})",
        ]
        forms += ["({} if {} < {} else a)", "({} & 0xFFFFFFFF)", "({} % 2**64)", "({} or {})", "round(i32({}) / 4)"]
        forms += ["({} % 7)", "({} >> 3)", "int(f32(i32({})) * 0.3)", "(0 < {} and {} > 9)", "({}).bit_length()"]
        if depth == 0:
            return source.choice(["a", "b", "c", "self.s", "self.draw()", "3", "-1", "0x80000000", "1000003"])
        return source.choice(forms).format(*(value(source.randrange(depth)) for _ in range(3)))

    heads = ["if {}:", "for i in range(3):", "for i in range(a & 7, 90, 1):", "for i in range(b % 5, 0, -2):"]
    return f"""
    def m{number}(self, a: int, b: int):
        c = {source.choice(["0", "a - b", "self.draw()"])}
        {source.choice(heads).format(value(2))}
            {source.choice("abc")} = {source.choice(["i32({})", "{} % 623 + 1", "{} & 255"]).format(value(3))}
            if {value(1)} > {value(1)}:
                return {value(2)}
        return {value(3)}
"""


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_made_up_calls_give_python_s_values(seed, language, tmp_path):
    source = random.Random(seed)
    (tmp_path / "own.py").write_text(OWN + "".join(made_up_method(source, number) for number in range(16)))
    ported = port(tmp_path / "own.py", language, True)
    assert len(ported.left_out) < 12
    flags = "-w" if language == "c" else ""  # made-up code has pointless comparisons
    assert outcome(ported.source, language, tmp_path, flags)[0] == 0


def test_the_guide_s_log_confirms_a_port(tmp_path):
    guide = (ROOT / "docs" / "porting.md").read_text("utf-8")
    (tmp_path / "twin.py").write_text(re.search(r"```python[^\n]*\n(.*?)```", guide, re.DOTALL)[1])
    run("trace", "-o", "twin.trace", "--", sys.executable, "twin.py", cwd=tmp_path)
    log = re.search(r"```text[^\n]*\n(reroll trace.*?)```", guide, re.DOTALL)[1]
    for text, status in ((log, 0), (log.replace("\t6\n", "\t5\n"), 1)):
        (tmp_path / "port.log").write_text(text)
        run("diff", "--ignore-sites", "twin.trace", "port.log", cwd=tmp_path, status=status)


@pytest.mark.parametrize("command", [("port", "gm8", "--lang", "lua"), ("gml",)], ids=["port", "gml"])
def test_the_output_file_has_what_would_be_printed(command, tmp_path):
    (target := tmp_path / "out.txt").write_text("old")
    assert run(*command, "-o", target).stdout == ""
    assert target.read_text("utf-8").rstrip() == run(*command).stdout.rstrip()
    assert "Cannot write" in run(*command, "-o", tmp_path / "absent" / "out.txt", status=2).stderr


def test_no_file_is_lost_to_a_port(tmp_path):
    (own := tmp_path / "own.py").write_text("raise SystemExit('the work began')")
    assert "also an input" in run("port", own, "--lang", "lua", "-o", own, status=2).stderr
    assert "64 bits" in run("port", "numpy", "--lang", "lua", "-o", own, status=2).stderr
    assert "the work began" in own.read_text()
