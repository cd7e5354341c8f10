"""Ports of ordinary Python, run in the real runtimes. The self-test's expected values come from CPython."""

import itertools
import random
from pathlib import Path

import pytest
from port_runtimes import outcome, runs

import reroll
from reroll.port import port
from reroll.port.reading.expressions import Expressions
from reroll.port.real_division import real_quotient, real_remainder

LANGUAGES = ["c", "csharp", "js", "lua", "gdscript", "gml"]
MODDERS = sorted((Path(__file__).parent / "cases").glob("*.py"))
HEAD = """
from reroll import U32, Engine, array

ODD, SQUARE, RARE, PAIRS = [1, 3, 5, 7, 9, 11, 13, 15, 17], 2, {2, 7}, [(5, 1), (3, 20), (1, 300)]
BONUS, MIXED = {2: 40, 0: -7, 1: 9, 5: 3}, [1, 2.5, 10]

class Own(Engine):
    s: U32
    ring: array(U32, 4)
    spare: array(U32, 4)

    def seed(self, n):
        self.s = n & 0xFFFFFFFF
        self.ring = [self.s ^ i for i in range(4)]
        self.spare = [5, 6, 7, 8]

    def draw(self):
        self.s = (self.s * 69069 + 1) & 0xFFFFFFFF
        return self.s >> 16

    def _d(self, sides):
        return self.draw() % sides

    def _real(self):
        return self.draw() / 65535

    def _grow(self, items):
        items.append(2)

    def _dice(self, count):
        if count == 3:
            return []
        return [self._d(6) for _ in range(count)]

    def _turn(self):
        self.ring = self.ring[1:] + [self.draw()]
"""
# Each is the body of a call that takes a whole number, `n`. A wrong count of draws shows in the calls after it.
BODIES = [
    "q, r = divmod(self.draw() - n, self._d(9) - 10); return q * 100 + r",
    "return sum(self._d(6) + 1 for _ in range(n % 300))",
    "return self.s + sum([self._d(i + 1) * j for i in range(3) if self._d(3) for j in range(i)], n) - self.s",
    "return sum(self._real() * 1e9 ** (i - 1) for i in range(0)) + sum(self._real() for _ in range(12))",
    "return any(self._d(4) == i for i in range(3) for _ in range(2)) + 2 * all(self._d(5) for _ in ODD)",
    "return any([self._d(2) for _ in range(5)])",
    "return n > 5 and all(self._d(3) for _ in range(3)) or self._d(7)",
    "return max(self._d(20) for _ in range(3)) - min((self._d(9) for _ in range(n & 3)), default=-1)",
    "return max(range(4), key=lambda i: self.ring[i] * n % 7) + min(n, -3, self._d(5), key=abs)",
    "return sum(i * x for i, x in enumerate(reversed(ODD), n & 7))",
    "return sum(a * b - c for a, b, c in zip(self.ring, ODD, range(n & 15, -3, -2)))",
    "return sum(i * w + v for i, (w, v) in enumerate(PAIRS)) + PAIRS[self._d(3)][1]",
    "return (self._d(4) in (self._d(4), self._d(4), n)) + 2 * (self._d(9) not in ODD) + 4 * (self._d(9) in RARE)",
    "return (self._d(30) in range(3, n, 3)) + 2 * (self._d(9) / 2 in range(3))",
    "return self._d(3) in (self._d(3) for _ in range(4))",
    "return self._d(9) ** 3 + self.draw() ** SQUARE + pow(self._d(99), 2, 7) + 10 ** (self.draw() % 4)",
    "return self._real() ** 2 + self._real() ** 0.5",
    "return (self._d(5) < self._d(9) <= self._d(9) < 7) + 2 * (0 < self.s < self.draw() << 16)",
    "x = n; return x + (x := self._d(9)) * x + sum(x for x in range(x)) + x",
    "return sum(sorted(self._d(6) for _ in range(4))[1:]) + sorted(self.ring, reverse=True)[0]",
    "return len([x for x in range(40) if self._d(3)]) + list(reversed(ODD))[n % 9]",
    "return bin(self.draw()).count('1') + n.bit_count()",
    "self.ring[self.s & 3] ^= self.draw(); self.ring[self._d(4)] //= 2; return sum(self.ring)",
    "self.ring[sum(self.s >> i & 1 for i in (9, 20, 21))] = self.draw(); return self.ring[1]",
    "self.ring, self.spare = self.spare, self.ring; return self.ring[0] - self.spare[1]",
    "return (n, self.draw())[0] + len([self.draw()])",
    "len = range = 3; return sum(i + len for i, _ in enumerate(ODD)) + range",
    "total = 0\nfor i in reversed(range(n & 7)):\n    total += self._real() * i\nreturn total",
    "for i in range(3):\n    if self._d(4) == 0:\n        break\nelse:\n    return -1\nreturn self._d(5)",
    "while (x := self._d(8)) in (0, 1, 2):\n    pass\nreturn x",
    "return sum(map(self._d, ODD)) + any(x > 9 for x in (self._d(4) * y for y in map(lambda v: v + n % 2, ODD)))",
    "for i in range(6):\n    if self._d(4) == 0:\n        break\nreturn i",
    "return sum(min(ODD, key=lambda x: abs(x - self._d(9))) * x for x in range(3))",
    "return sum(i * key for i, key in enumerate(BONUS)) + sum(a * b for a, b in zip(reversed(BONUS), ODD))",
    "return BONUS.get(self._d(7), self._d(3)) + sum(k * v for k, v in BONUS.items()) + len(RARE) * max(BONUS.values())",
    "return sum(i * x + self._d(3) for i, x in enumerate(self._d(9) for _ in range(n & 3)))",
    "return sum(a * b for a, b in zip(ODD, map(self._d, range(1, 2 + n % 12))))",
    "a = sorted(self._d(6) for _ in range(n & 7)); return sum(a[:3]) + 50 * sum(a[-2:]) + 999 * len(list(a))",
    "a = ODD[self._d(24) - 12 : n]; return sum(i * x for i, x in enumerate(a[::-2])) + sum(ODD[n : self._d(9) : -1])",
    "a = []\nwhile self._d(5):\n    a.append(self._d(9))\nreturn sum(i * x for i, x in enumerate(a, 1))",
    "return (self._d(41) - 20) / 4 % (self._d(9) * 0.3 - 1) + n % 0.1",
    "return (self._d(41) - 20) / 10 // -0.1 + n // 0.3",
    "self.ring[self.s >> 30 or 1] = self.draw(); return self.ring[self._d(8) - 4] + self.ring[1]",
    "a = self._dice(n & 7); a.append(4); return sum(x * y for x, y in zip(a, self._dice(5))) + len(self._dice(n))",
    "x, y = ((0, 1), (1, 0), (0, -1))[self._d(3)]; return x + 9 * y + MIXED[self._d(3)]",
    "x, y = self._dice(2); self.spare = self._dice(4); return x - y + self.spare[3]",
    "w, v = max(PAIRS, key=lambda row: self._d(row[0] + 3)); return w + v",
    "return min(enumerate(self.ring), key=lambda pair: pair[1] % 7)[0]",
    "low, *rest, high = sorted(self._d(9) for _ in range(5)); return sum(rest) * high - low",
    # Some of the self-test's arguments would make these take hours, or pass a limit of the port's.
    "return sum(self._d(6) for _ in range(n))",
    "return len(list(range(n * 9)))",
    "while self._d(6) < n:\n    pass\nreturn 1",
    "return int(self._real() * n * n) % 7",
    "return 10**n + self._d(9)",
    "total = 0\nfor x in self.ring[:]:\n    self._turn()\n    total += x\nreturn total",
]


def engine_with(bodies, folder):
    methods = (f"\n    def m{i}(self, n: int):\n" + indented(body) for i, body in enumerate(bodies))
    (folder / "own.py").write_text(HEAD + "".join(methods))
    return folder / "own.py"


def indented(body):
    return "".join(f"        {line}\n" for line in body.split("\n"))


def check(engine, language, folder):
    ported = port(engine, language, True)
    ported.left_out.pop("undraw", None)
    assert ported.left_out == {}
    flags = "-w" if language == "c" else ""  # Made-up code has pointless comparisons.
    wrong, count = outcome(ported.source, language, folder, flags)
    assert wrong == 0
    assert count > 50


@pytest.mark.parametrize("language", [pytest.param(x, marks=[pytest.mark.slow] * (x != "js")) for x in LANGUAGES])
def test_ordinary_python_gives_cpython_s_values(language, tmp_path):
    check(engine_with(BODIES, tmp_path), language, tmp_path)


def made_up_expression(source, depth):
    """Return an expression in which many operands draw, so that any change of order shows."""
    if depth == 0:
        return source.choice(["self._d(7)", "self._d(3)", "(self.s >> 29)", "(n & 7)", "x", "2", "(self.ring[1] & 3)"])
    forms = [
        "({} - {})",
        "({} and {} or {})",
        "({} if {} else {})",
        "({} < {} <= {})",
        "divmod({}, abs({}) + 1)[1]",
        "(({}) % 5) ** 2",
        "({} in ({}, {}))",
        "({} not in range({}, {}))",
        "({} in [{} for x in range(3)])",
        "sum({} for x in range({} & 3) if {})",
        "sum(x * {} for x, y in enumerate(({}, {})))",
        "sum(x - y for x, y in zip(reversed([{}, {}]), range({} & 3)))",
        "any({} > 2 for x in ({}, {}, 1))",
        "all({} for y in range(3) for x in range({} & 1, y))",
        "max({} for x in range(3))",
        "min([{}, {}], key=lambda x: {})",
        "sorted([{}, {}, {}])[1]",
    ]
    return source.choice(forms).format(*(made_up_expression(source, source.randrange(depth)) for _ in range(3)))


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "language"), list(enumerate(LANGUAGES)))
def test_made_up_expressions_draw_in_python_s_order(seed, language, tmp_path):
    source = random.Random(seed)
    bodies = [f"x = self._d(4)\nreturn {made_up_expression(source, 3)} + x" for _ in range(15)]
    check(engine_with(bodies, tmp_path), language, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["c", "lua", "js"])
@pytest.mark.parametrize("engine", MODDERS, ids=lambda path: path.stem)
def test_a_modder_s_engine_is_ported_whole(engine, language, tmp_path):
    check(engine, language, tmp_path)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return n + 1 // 0", "it raises ZeroDivisionError"),
        ("return self.missing", "it raises AttributeError"),
        ("return self._d(1, 2)", "it raises TypeError"),
        ("return missing", "`missing`, which is not defined"),
        ("return f'{sum(ODD)}'", "it uses `f'{sum(ODD)}'`"),
        ("return self._real().is_integer()", "it uses `self._real().is_integer`"),
        ("for x in self.ring:\n    self._turn()\nreturn x", "loop over a copy"),
        ("a = [1]\nfor x in a:\n    if self._d(3) == 0: a.append(x)\nreturn 1", "appends to a list in a loop"),
        ("a = [1]\nfor i, x in enumerate(a):\n    if self._d(3) == 0: a.append(x)\nreturn 1", "appends to a list"),
        ("return sum(a * b for a, b in zip(map(self._d, ODD), (1, 2)))", "before its last argument"),
        ("return sum(i for i, x in enumerate(x for x in ODD if x > n))", "make it a list"),
        ("return self._dice(n)", "a list whose length varies"),
        ("a = [1]\nself._grow(a)\nreturn len(a)", "it changes the length of `a`"),
    ],
)
def test_a_call_is_left_out_with_its_reason(body, reason, tmp_path):
    assert reason in port(engine_with([body], tmp_path), "js").left_out["m0(n)"]


def test_only_the_arguments_that_must_be_small_are_limited_and_the_file_says_so(tmp_path):
    engine = engine_with([], tmp_path)
    calls = "    def hit(self, dice: int, factor: int):\n        return sum(self._d(8) * factor for _ in range(dice))\n"
    calls += "    def until(self, base: int, places: int):\n        return base + (self._d(2) << places)\n"
    engine.write_text(engine.read_text() + calls)
    source = port(engine, "lua", True).source
    notes = [line for line in source.splitlines() if line.startswith("-- But")]
    assert notes == [
        "-- But hit(dice, factor) takes factor only from -1000000 to 1000000.",
        "-- But until(base, places) takes places only from 0 to 53.",
    ]
    assert "until(base, places) is named until2 here." in source
    assert outcome(source, "lua", tmp_path)[0] == 0


def test_a_port_throws_where_python_raises(tmp_path):
    bodies = ["return self._d(n)", "return 1 / n", "return 2.5 % n", "return ODD[n]", "return self.draw() >> n"]
    bodies.append("return [x for x in ODD if x < self._d(1) + 4][n]")
    engine = engine_with(bodies, tmp_path)
    script, expected = port(engine, "js").source, []
    for number, n in itertools.product(range(len(bodies)), (-10, -9, -3, -2, 0, 1, 2, 8, 9)):
        script += f"try {{ new OwnRandom(1).m{number}({n}); console.log('fine'); }} catch {{ console.log('error'); }}\n"
        try:
            getattr(reroll.engine(engine, 1), f"m{number}")(n)
            expected.append("fine")
        except (ZeroDivisionError, IndexError, ValueError):
            expected.append("error")
    (tmp_path / "port.js").write_text(script)
    assert runs("js", tmp_path, "port.js")[0].stdout.split() == expected


def test_a_hot_loop_of_lua_makes_no_round_for_a_huge_negative_count(tmp_path):
    engine = engine_with(["return sum(self._d(1) + 1 for _ in range(n))"], tmp_path)
    (tmp_path / "port.lua").write_text(port(engine, "lua").source)
    (tmp_path / "main.lua").write_text('local rng = require("port").new(1) print(rng:m0(500)) print(rng:m0(-2^31))')
    for done in runs("lua", tmp_path, "main.lua"):
        assert done.stdout.split() == ["500", "0"], done.args


@pytest.mark.slow
def test_a_list_of_tallies_needs_no_mask(tmp_path):
    rounds = "for _ in range(n):\n    a[self._d(4)] += 1\n    a[self._d(4)] -= self._d(3)"
    bodies = [f"a = [0] * 4\n{rounds}\nreturn max(a) * a[0]", "return self._d(9)", "return self.s"]
    check(engine_with(bodies, tmp_path), "js", tmp_path)


def test_the_remainder_and_quotient_of_reals_are_python_s_to_the_bit():
    source = random.Random(0)
    reals = [0.0, -0.0, 0.1, 1.0, -3.0, *(source.uniform(-1, 1) * 10 ** source.randint(-3, 19) for _ in range(100))]
    for a, b in itertools.product(reals, filter(None, reals)):
        assert (real_remainder(a, b).hex(), real_quotient(a, b).hex()) == ((a % b).hex(), (a // b).hex())


def test_a_fault_of_the_translator_is_not_blamed_on_the_engine(monkeypatch, tmp_path):
    def broken(self, node):
        raise KeyError("lost")

    engine = engine_with(["return -n"], tmp_path)
    monkeypatch.setattr(Expressions, "_UnaryOp", broken)
    assert "a fault in Reroll" in port(engine, "js").left_out["m0(n)"]
    monkeypatch.setattr(Expressions, "_BinOp", broken)
    with pytest.raises(reroll.RerollError, match=r"was not ported: .* a fault in Reroll"):
        port(engine, "js")
