"""Random programs with containers, classes, aliasing and text."""

import re
import textwrap

# For each sort of hole: what fills it at the bottom, and what above that.
# i int, f float, t truth, l list of ints, d dict, s set, w text, o object, p pair, q deque, v any of several types.
GRAMMAR = {
    "n": (["0", "1", "2", "3", "5", "-1", "-2"], []),
    "i": (
        ["a", "b", "seed", "2", "0", "-3", "rng.irandom(5)", "rng.irandom(40)", "unit.health", "len(items)"],
        [
            *("({i} + {i})", "({i} - {i})", "({i} * {i} % 1009)", "({i} // 3)", "({i} ^ {i})", "({t} + {i})"),
            *("({i} if {t} else {i})", "min({i}, {i})", "int({f})", "round({f})", "steps({i} % 9)"),
            *(f"len({{{sort}}})" for sort in "ldswq"),
            *("sum({l})", "max({l}, default={i})", "min({s}, default=7)", "({l} + [{i}])[{n}  % 1]", "pick({l}, {i})"),
            *("{l}.count({i})", "{d}.get({i}, {i})", "sum({d}.values())", "max({d}, key=abs, default=1)"),
            *("{w}.find({w})", "{w}.count('a')", "sum(map(ord, {w}))", "PRICES.get({w}, {i})", "names.get({w}, 0)"),
            *("{o}.health", "{o}.power()", "{o}.kind.value", "{p}[1]", "Point(*{p}).x", "next(stream)"),
            *("next((k for k in {l} if k > {i}), -1)", "sum(k * v for k, v in {d}.items())", "(lambda k: k + a)({i})"),
            *("sum(x * y for x, y in zip({l}, {l}))", "bisect.bisect(sorted({l}), {i})", "size({v})"),
        ],
    ),
    "f": (
        ["x", "0.5", "-0.0", "rng.random(9)"],
        ["({f} + {i})", "({f} * 0.7)", "({i} / 4)", "max({f}, {i})", "round({f}, 2)", "float('%.3f' % {f})"],
    ),
    "t": (
        ["(rng.irandom(2) == 0)", "(a < b)", "(seed % 3 > 0)", "(items is twin)", "(unit is boss)"],
        [
            *("({i} < {i})", "({f} <= {i})", "({t} and {t})", "({t} or {t})", "(not {t})", "bool({l})", "bool({v})"),
            *(f"({{i}} in {{{sort}}})" for sort in "ldsq"),
            *(f"({{{sort}}} == {{{sort}}})" for sort in "ldswpov"),
            *(f"({{{sort}}} < {{{sort}}})" for sort in "lswp"),
            *("({w} in {w})", "({p} in cells)", "{w}.startswith({w})", "({v} is None)", "isinstance({o}, Boss)"),
            *("any(k > {i} for k in {l})", "({o}.kind is Kind.ORC)", "({o} in party)", "isinstance({v}, int)"),
        ],
    ),
    "l": (
        ["items", "items", "twin", "unit.bag", "[]", "[1, a]", "rows[seed % 2]"],
        [
            *("[{i}, {i}, {i}]", "({l} + {l})[:9]", "{l}[{n}:]", "{l}[:{i}]", "{l}[::-1]", "{l}[{n}::2]", "{o}.bag"),
            *("sorted({l})", "sorted({l}, key=lambda k: k % 3, reverse={t})", "sorted({s})", "list({s})", "list({d})"),
            *("list({q})", "list({d}.values())", "[k + {i} for k in {l}[:5] if k % 3]", "([{i}] * ({i} % 4))"),
            *("({l} if {t} else {l})", "({l} or {l})", "list(range({i} % 7))", "[ord(c) for c in sorted({w})]"),
            *("list({p})", "[*{l}[:4], {i}]", "list(reversed({l}))", "[u.health for u in party]", "list({w}.encode())"),
            *("[i * k for i, k in enumerate({l})]", "list(itertools.accumulate({l}))", "list(tuple({l})[1:])"),
        ],
    ),
    "d": (
        ["table", "table", "tally", "{}"],
        ["{ {i}: {i}, {i}: {i} }", "{k % 7: k for k in {l} }", "dict({d})", "({d} | {d})", "dict(zip({l}, {l}))"],
    ),
    "s": (
        ["seen", "seen", "set()"],
        ["set({l})", "{ {i}, {i} }", "({s} | {s})", "({s} & {s})", "({s} - {s})", "{k // 2 for k in {l} }"],
    ),
    "q": (["queue"], ["deque({l})", "deque({l}, 2)"]),
    "w": (
        ["word", "word", "'a'", "'bow'", "''", "rng.choose('axe', 'bow', 'a')"],
        [
            *("({w} + {w})[:12]", "str({i})", "{w}[{n}:]", "{w}[::-1]", "{w}.upper()", "({w} * ({i} % 3))[:9]"),
            *("('%s_%03d' % ({w}, {i}))", "format({f}, '.2f')", "'-'.join(map(str, {l}[:3]))", "{o}.kind.name"),
            *("{w}.replace('a', {w})[:12]", "({w} if {t} else {w})", "max({w}, default='z')", "chr(97 + {i} % 26)"),
            *("''.join(reversed(list({w})))", "{w}.split('a')[-1]", "{w}.strip('ab')", "str({t})", "repr({p})"),
        ],
    ),
    "o": (
        ["unit", "boss", "party[-1]"],
        ["Unit({i})", "Boss({i}, {l}, Kind.ELF)", "({o} if {t} else {o})", "copy.copy({o})", "pick(party, {i})"],
    ),
    "p": (["(a, b)", "place"], ["({i}, {i})", "divmod({i}, 5)", "Point({i}, {i})", "{p}[::-1]", "max({p}, {p})"]),
    "v": (["value", "None"], ["{i}", "{f}", "{w}", "{l}", "{p}", "{t}", "({v} or {v})", "({v} if {t} else {v})"]),
}
SIMPLE = [
    *("a = {i} % 1000", "b = {i} % 50 - 9", "x = {f}", "value = {v}", "word = {w}", "place = {p}", "a, b = {p}"),
    *("items = {l}", "twin = {l}", "items, twin = twin, items", "{l}.append({i})", "items += {l}[:3]", "{l}.reverse()"),
    *("{l}.insert({i}, {i})", "{l}.sort()", "if items: items[{i} % len(items)] += {i}", "if twin: a = twin.pop()"),
    *("if b in items: items.remove(b)", "items[{n}:{i}] = {l}[:3]", "del twin[{n}:{n}]", "rows[{i} % 2] = {l}"),
    *("heapq.heappush(items, {i})", "if items: b = heapq.heappop(items)", "a, *twin = [{i}] + {l}", "{o}.bag = {l}"),
    *("{d}[{i}] = {i}", "table = {d}", "tally[{i} % 5] += 1", "a = {d}.pop({i}, 3)", "b = {d}.setdefault({i}, {i})"),
    *("table.update({d})", "names[{w}] = {i}", "cells.add({p})", "{s}.add({i})", "seen.discard({i})", "seen = {s}"),
    *("seen |= {s}", "queue.append({i})", "queue.rotate({i})", "if queue: a = queue.popleft()", "queue = {q}"),
    *("{o}.health += {i} % 9", "unit = {o}", "party.append({o})", "party.sort(key=Unit.power)", "{o}.hit({o})"),
    *("record['low'] = {i}", "record['name'] = {w}", "a = record['low'] % 99", "if {t} and {t}: return {i}"),
    "try: a = {l}[{i}] // {d}[{i}]\nexcept (LookupError, ZeroDivisionError): b += 1",
]
HEADS = [
    *("if {t}:", "if {t}:", "for _ in range(2):", "for b in {l}[:4]:", "for a, b in list({d}.items())[:3]:"),
    *("for unit in party[:3]:", "for word in {w}[:3]:", "while clock.irandom(2):"),
]
STATE = {
    "a": "rng.irandom(20)",
    "b": "seed % 11 - 5",
    "x": "rng.random(2)",
    "items": "[1, a, 3]",
    "twin": "items",
    "rows": "[items, [b]]",
    "table": "{1: a, b: 2}",
    "tally": "defaultdict(int)",
    "names": "{}",
    "record": "{'low': a, 'name': 'axe'}",
    "seen": "{a, b}",
    "cells": "set()",
    "queue": "deque([b])",
    "word": "'ab' + str(a)",
    "place": "(1, b)",
    "value": "None",
    "unit": "Unit(a)",
    "boss": "Boss(9, items)",
    "party": "[unit, boss]",
    "stream": "counting(b)",
    "clock": "reroll.engine('gm8', seed * 2654435761 >> 7)",
}
OUTCOMES = {
    **{name: name for name in "a b x items twin rows word place value".split()},
    **{name: f"list({name}.items())" for name in ("table", "tally", "names")},
    "record": "record['low'], record['name']",
    "seen": "sorted(seen)",
    "cells": "len(cells)",
    "queue": "list(queue)",
    "unit": "unit.health, unit.bag",
    "party": "[each.health for each in party]",
}
PRELUDE = """
import bisect, copy, enum, heapq, itertools
from collections import defaultdict, deque, namedtuple
from dataclasses import dataclass, field
import reroll

PRICES = {"axe": 10, "bow": 25, "AXE": 7}
Point = namedtuple("Point", "x y")
Kind = enum.Enum("Kind", "ORC ELF")

@dataclass
class Unit:
    health: int
    bag: list = field(default_factory=list)
    kind: Kind = Kind.ORC

    def power(self):
        return self.health % 10 + len(self.bag)

    def hit(self, other):
        other.health -= self.power()

class Boss(Unit):
    def power(self):
        return super().power() * 2

def pick(items, index):
    return items[index % len(items)] if items else 0

def steps(n):
    return 0 if n < 2 else 1 + steps(n // 2)

def size(value):
    return len(value) if isinstance(value, (str, list, tuple)) else 0 if value is None else int(value)

def counting(start):
    while True:
        start += 1
        yield start % 7
"""


def filled(source, grammar, text, depth):
    def fill(match):
        leaves, forms = grammar[match[1]]
        chosen = source.choice(forms if forms and depth > source.random() ** 3 * 2 else leaves)
        return filled(source, grammar, chosen, depth - 1)

    return re.sub(r"\{(\w)\}", fill, text)


def block(source, grammar, simple, heads, depth, in_loop=False):
    def inner(in_loop):
        return textwrap.indent(block(source, grammar, simple, heads, depth - 1, in_loop), "    ")

    lines = []
    for _ in range(source.randint(1, 3)):
        if not depth or source.random() < 0.5:
            line = source.choice(simple + 3 * in_loop * ["if {t}: break", "if {t}: continue"])
            lines.append(filled(source, grammar, line, source.randint(0, 2)))
            continue
        head = filled(source, grammar, source.choice(heads), 1)
        lines += [head, inner(in_loop or not head.startswith("if"))]
        if source.random() < 0.3:
            lines += ["else:", inner(in_loop)]
    return "\n".join(lines)


def program(source):
    """The text of a module with a function `f(rng, seed)`, which gives the variables that it has used."""
    body = block(source, GRAMMAR, SIMPLE, HEADS, source.randint(1, 2))
    used = set(re.findall(r"\w+", body))
    for name, value in reversed(STATE.items()):
        used |= set(re.findall(r"\w+", value)) if name in used else set()
    lines = [f"{name} = {value}" for name, value in STATE.items() if name in used]
    ending = ", ".join(["rng.irandom(99)", *(text for name, text in OUTCOMES.items() if name in used)])
    return PRELUDE + "\ndef f(rng, seed):\n" + textwrap.indent("\n".join([*lines, body, f"return {ending},"]), "    ")
