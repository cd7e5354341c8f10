"""Random programs on sets and dicts, with keys of each kind, and loops whose rounds may or may not commute."""

import textwrap

from random_programs import filled

# For each kind: an expression for a new key, constant keys, and the body of a function that gives a key's int.
KINDS = [
    ("NAMES[rng.irandom(6)]", "('bow', 'axe', 'orb', 'zap')", "PRICES.get(k, 0)"),
    ("list(Kind)[rng.irandom(3)]", "(Kind.ELF, Kind.ORC)", "k.value"),
    ("rng.irandom(9) * 3 - 4", "(2, 23, -4, 0)", "k"),
    ("rng.irandom(7)", "(7, 0, 4, 2)", "k"),
    ("rng.irandom(63)", "(63, 0, 8, 16)", "k"),
    ("rng.irandom(200)", "(64, 128, 191, 3)", "k"),
    ("(rng.irandom(3), rng.irandom(4) - 2)", "((0, 0), (3, -2), (1, 9))", "k[0] * 3 - k[1]"),
    ("(rng.irandom(8), rng.irandom(11))", "((0, 0), (8, 11), (2, 5))", "k[0] * k[1]"),
    ("(NAMES[rng.irandom(2)], rng.irandom(1) == 0)", "(('axe', True), ('cap', False))", "PRICES[k[0]] + k[1]"),
    ("walker.climb(rng, 5)", "(0, 63, 64, -1)", "k"),
    ("walker.climb(rng, 150) - 40", "(0, 63, 64, -1)", "k"),
    ("walker.step(rng, 1)", "((0, 0), (1, 0), (40, 1))", "k[0] - 2 * k[1]"),
    ("walker.step(rng, 14)", "((0, 0), (-32, 31), (32, 0))", "k[0] - 2 * k[1]"),
    ("rng.choose(1, 1.0, True, 2, 2.0, 5)", "(1.0, 2, 7)", "int(k) + 3 * (type(k) is int)"),
    ("rng.irandom(12) * 2**33 + 5", "(5, 2**33 + 5)", "k % 97"),
]

GRAMMAR = {
    "k": (["key(rng, walker)", "key(rng, walker)", "FIXED[0]", "FIXED[-1]", "FIXED[seed % 2]"], []),
    "c": (["FIXED", "set(FIXED)", "SHARED", "GROUPS[seed % 2]"], []),
    "s": (
        ["s", "s", "t"],
        [
            *("({s} | {s})", "({s} & {s})", "({s} - {s})", "({s} ^ {s})", "({s} & SHARED)", "(SHARED - {s})"),
            *("{s}.union({c})", "{s}.difference({c})", "{s}.intersection({c})", "frozenset({s})", "set({d})"),
            *("{p for p in {e} if {b} }", "(GROUPS[seed % 2] | {s})", "{s}.symmetric_difference({c})"),
        ],
    ),
    "d": (
        ["d", "d", "tally", "stock", "groups"],
        [
            "dict({d})",
            "{p: {v} for p in {e} }",
            "Counter(p for p in {e} if {b})",
            "dict.fromkeys({e}, 2)",
            "{d}.copy()",
        ],
    ),
    "e": (["{s}", "{s}", "{s}", "{d}"], []),
    "v": (
        ["worth(p)", "worth(p)", "worth(p) % 3", "(p in t)", "d.get(p, 1)"],
        ["rng.irandom(3)", "a", "60 // worth(p)"],
    ),
    "b": (["worth(p) % 3 == 0", "worth(p) > 4", "p in t", "p not in d"], ["{v} > 1", "{v} == 2", "len(t) < 5"]),
    "i": (
        ["len({e})", "({k} in {e})", "bool({e})", "{d}.get({k}, 0)", "{d}.get({k}, a)", "tally[{k}]", "groups[{k}]"],
        [
            *(
                "sum({v} for p in {e})",
                "max(({v} for p in {e}), default=0)",
                "min(({v} for p in {e} if {b}), default=0)",
            ),
            *("any({b} for p in {e})", "all({b} for p in {e})", "len([p for p in {e} if {b}])", "sum({d}.values())"),
            *("hash(tuple(sorted({v} for p in {e}))) % 999", "int(sum({v} / 7 for p in {e}) * 2**53) % 999"),
            *("worth(max({e}, key=lambda p: worth(p) % 2, default=FIXED[0]))", "next(({v} for p in {e} if {b}), 0)"),
            *(
                "worth(min({e}, key=lambda p: (worth(p) % 2, p), default=FIXED[0]))",
                "worth(max({s}, default=FIXED[0]))",
            ),
            *("int(max(({v} / 2 for p in {e}), default=0.5))", "worth(min({s}, default=FIXED[0]))", "first({e})"),
            "max(((b := b + {v}) for p in s), default=0)",
            "sum([{v} for p in {e} if {b}])",
            "sum(i * worth(p) for i, p in enumerate(sorted({e}, key=lambda p: ({v}, p))))",
            *("({s} <= {s})", "({s} == {s})", "({s} < {s})", "({s} >= SHARED)", "(GROUPS[seed % 2] <= {s})"),
            *("{s}.isdisjoint({c})", "{s}.isdisjoint({s})", "{s}.issuperset({c})", "({d} == {d})", "(1.0 in {s})"),
            *("sum(i * worth(p) for i, p in enumerate({e}))", "sum(i * worth(p) for i, p in enumerate(sorted({s})))"),
        ],
    ),
}
SIMPLE = [
    *("a += {i}", "a += {i}", "b = {i}", "b = {i}", "s.add({k})", "t.discard({k})", "s = set({s})", "t |= {s}"),
    *("s -= {s}", "t &= {s}", "s ^= {s}", "t.update({c})", "d[{k}] = {i}", "a += d.pop({k}, 1)", "d = dict({d})"),
    *("tally[{k}] += 2", "del tally[{k}]", "stock[FIXED[seed % 2]] -= 1", "stock[FIXED[0]] = b", "stock[{k}] = 1"),
    *("groups[{k}] += b", "b = d.setdefault({k}, 4)", "s.clear()", "if s: a = worth(s.pop())"),
    "for p, n in stock.items():\n    if b < n:\n        stock[p] -= 1\n        break\n    b -= n",
]
IN_A_ROUND = [
    *("a += {v}", "a -= {v}", "b ^= {v}", "b = max(b, {v})", "a = a * 3 % 1009 + {v}", "b = {v}", "b = 7", "b = 8"),
    *("n = {v}\nif n > b: b = n", "n = {v}\nif n <= a: a = n", "n = {v}\nif n > b: b, a = n, worth(p) % 5", "a += b"),
    *("if {b}: a += 1", "if {b}: break", "if {b}: continue", "if {b}: return -1", "if {b}: return {v}", "b |= {v} & 7"),
    *("if {b}: b = 1; break", "if a > 9: continue", "t.add(p)", "if {b}: t.discard(p)", "if {b}: s.add({k})"),
    *("d[p] = {v}", "d[FIXED[0]] = {v}", "tally[p] += {v}", "tally[FIXED[worth(p) % 2]] += 1", "groups[p] -= 1"),
    *("row[worth(p) % 4] += {v}", "row[worth(p) % 4] = 1", "row[worth(p) % 4] = {v}", "a += row[worth(p) % 4]"),
    *("walker.y += {v}", "walker.y = walker.y // 2 + {v}", "a += sum(pair(p))", "spoil(row, p)", "row.append({v})"),
    *("for q in t: a += worth(q) < worth(p)", "if {b}: stock[FIXED[1]] += 1", "b *= 1 + 2 * ({b})"),
]
OUTCOMES = ["sorted(map(worth, {s}))", "sorted(worth(p) * 999 + n for p, n in {d}.items())", "list({d}.values())"]
PRELUDE = """
import enum
from collections import Counter, defaultdict

NAMES = "axe", "bow", "cap", "die", "elm", "fan", "orb"
PRICES = dict(zip(NAMES, (3, 9, 0, 4, 9, 2, 7)))
Kind = enum.IntEnum("Kind", "ORC ELF IMP BAT")
FIXED = {1}
SHARED, GROUPS = frozenset(FIXED[1:]), (frozenset(FIXED[:1]), frozenset(FIXED))
STOCKS = dict(zip(FIXED, (2, 3, 1, 4))), dict(zip(FIXED[1::-1], (5, 1)))

class Walker:
    def __init__(self):
        self.x = self.y = 0

    def climb(self, rng, most):
        self.x += rng.irandom(most)
        return self.x

    def step(self, rng, most):
        self.x += rng.irandom(2 * most) - most
        self.y += rng.irandom(2 * most) - most
        return self.x, self.y

def key(rng, walker):
    return {0}

def worth(k):
    return {2}

def first(items):
    for item in items:
        return worth(item)
    return 0

def pair(p):
    both = [1]
    both.append(worth(p))
    return both

def spoil(row, p):
    row[0] = row[0] // 2 + worth(p)

def f(rng, seed):
    walker, a, b, row = Walker(), 0, seed % 5, [0, 0, 0, 0]
    s, t, d, tally, groups = set(), set(), {{}}, Counter(), defaultdict(int)
    stock = {3}
    while rng.irandom(6):
        s.add(k := key(rng, walker))
        if rng.irandom(1):
            t.add(k)
            tally[k] += 1
        else:
            t.add(k := key(rng, walker))
            d[k] = rng.irandom(3)
"""
STOCKS = ["dict(STOCKS[0])", "STOCKS[seed % 2].copy()", "{k: seed % 4 for k in FIXED}", "dict.fromkeys(FIXED, 2)"]


def program(source):
    """The text of a module with a function `f(rng, seed)`."""

    def one_of(lines):
        text = source.choice(lines)
        return filled(source, GRAMMAR, text, source.randint(1, 3))

    lines = []
    for _ in range(source.randint(1, 3)):
        if source.random() < 0.6:
            lines.append(one_of(SIMPLE))
        else:
            body = "\n".join(one_of(IN_A_ROUND) for _ in range(source.randint(1, 2)))
            lines += [one_of(["for p in {e}:"]), textwrap.indent(body, "    ")]
    lines.append(f"return rng.irandom(99), a, b, row, walker.y, {one_of(OUTCOMES)}")
    prelude = PRELUDE.format(*source.choice(KINDS), source.choice(STOCKS))
    return prelude + textwrap.indent("\n".join(lines), "    ")
