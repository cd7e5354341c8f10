"""Random filters that build a whole world first and then judge it. They are for the rewrites that come before exits."""

from textwrap import indent

PRELUDE = """
import decimal
from collections import Counter

NAMES = ["ant", "bat", "cat", "dog", "eel", "fox"]


class Thing:
    def __init__(self, n):
        self.n, self.tags = n, [n, 1]


def roll(rng):
    return rng.irandom(5)


def secretly(items):
    if decimal.Decimal(len(items)) > 1:
        items.pop()


def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    level, others, boss = rng.irandom(3), [1, 2], Thing(2) if rng.irandom(3) else None
    last = Thing(0)
"""

# How an item is made from a number, how the number is read from the item `x`, and how `x` is changed, if it can be.
ITEMS = [
    ("{}", "x", None),
    ("{}", "x", None),
    ("({}, level)", "x[0]", None),
    ("NAMES[{}]", "NAMES.index(x)", None),
    ("'o' * {} + 'k'", "(len(x) - 1)", None),
    ("{} * 0.5", "int(x * 2)", None),
    ("(Thing(n) if (n := {}) else None)", "(x.n if x else 0)", None),
    ("Thing({})", "x.n", "x.n = roll(rng)"),
    ("(last := Thing({}))", "x.tags[0]", "x.tags[0] = roll(rng)"),
    ("dict(n={}, level=level)", "x['n']", "x['n'] = roll(rng)"),
    ("[level, {}]", "x[1]", "x[1] = roll(rng)"),
]
# `{new}` is a new item, and `{during}` is a statement.
BUILDERS = [
    "items = [{new} for _ in range(6)]",
    "items = [{new} for _ in range(20)]",
    "items = [{new} for _ in range(4)]\nfor turn in range(3):\n    items[rng.irandom(3)] = {new}\n    {during}",
    "items = [{new} for _ in range(7) if rng.irandom(3)]",
    "items = [{new}, {new}, {new}]",
    "items = []\nfor _ in range(3):\n    items.extend([{new} for _ in range(2)])\n    {during}",
    "items = []\nfor turn in range(6):\n    items.append({new})\n    {during}",
    "items = [{new}]\nfor turn in range(5):\n    if rng.irandom(2):\n        items.append({new})\n    {during}",
    "items = []\nwhile len(items) < 5:\n    items += [{new}]\n    {during}",
    "items = []\nwhile rng.irandom(5):\n    items.append({new})\n    {during}",
    "items = []\nfor _ in range(3):\n    for _ in range(rng.irandom(3)):\n        items.append({new})\n    {during}",
    "for _ in range(2):\n    items = []\n    for _ in range(4):\n        items.append({new})\n        {during}",
    "items = []\nfor _ in range(3):\n    items.append({new})\nlevel += 1\nitems.append({new})\n{during}",
]
HARMLESS = ["pass", "pass", "pass", "rng.draw()", "if rng.irandom(30) == 0: return False"]
# Each of these is a way to lose a hit, for a rewrite that overlooks it.
TRICKY = [
    *("if len(items) > 2 and rng.irandom(1): items.pop(0)", "items.reverse()", "if len(items) > 3: del items[2:]"),
    *("if items: items[0] = {new}", "level = rng.irandom(3)", "others[0] = roll(rng)", "others.append(roll(rng))"),
    *("if rng.irandom(9) == 0: return True", "if rng.irandom(9) == 0: secretly(items)", "last.tags[0] = 3"),
    *("if boss is None: return False", "boss = None if rng.irandom(5) == 0 else boss", "last.n = roll(rng)"),
    "if len(items) < 4: items.extend(items)",
    *("if not rng.irandom(5): items = items[:1]", "if not rng.irandom(5): items.insert(0, {new})"),
]
CHANGES = ["for x in items[:1]: {}", "for x in items[-1:]: {}", "for x in items: {}"]
# Statements, and a number or a condition that they leave. `{n}` reads `x`, and `{v}` is a variable of their own.
MEASURES = [
    ("", "sum({n} for x in items)"),
    ("", "sum({n} == 3 for x in items)"),
    ("", "sum(1 for x in items if {n} > level)"),
    ("", "sum(at * {n} for at, x in enumerate(items))"),
    ("", "sum({n} * 0.3 for x in items)"),
    ("", "sum({n} in others for x in items)"),
    ("", "sum({n} == y for x in items for y in others)"),
    ("", "sum(6 // ({n} + level) for x in items)"),
    ("", "sum({n} + rng.irandom(1) for x in items)"),
    ("", "(boss is not None and sum({n} * boss.n for x in items))"),
    ("", "any({n} == 4 for x in items)"),
    ("", "all({n} != 2 or level for x in items)"),
    ("", "max(({n} for x in items), default=0)"),
    ("", "min([{n} for x in items] or [9])"),
    ("", "next(({n} for x in items if {n} > 2), -1)"),
    ("", "len([x for x in items if {n} < 2])"),
    ("", "len({{{n} for x in items}})"),
    ("last.items = items", "sum({n} for x in last.items)"),
    ("", "(4 in {{{n} for x in items}})"),
    ("{v} = 0\nfor x in items:\n    {v} |= 1 << {n}", "({v} & 33)"),
    ("{v} = 0\nfor x in items:\n    {v} = {v} | 1 << {n} if {n} else {v} >> 1", "({v} & 16)"),
    ("", "Counter({n} for x in items)[1]"),
    ("{v} = [{n} for x in items if {n} != 1]", "{v}.count(2)"),
    ("{v} = [{n} + 1 for x in items]", "(3 in {v})"),
    ("{v} = [x for x in items if {n}]", "len(set([{n} % 3 for x in {v}]))"),
    ("{v} = 1\nfor x in items:\n    {v} = {v} * 3 % 7 + {n}", "{v}"),
    ("{v} = 1\nfor x in items:\n    {v} *= 1 + 99 * {n}", "({v} >> 20)"),
    ("{v} = 0\nfor x in items:\n    if {n} == 5: break\n    {v} += {n}\nelse:\n    {v} += 4", "{v}"),
    ("{v} = 0\nfor at, x in enumerate(items):\n    if {n} < 4: continue\n    {v} = at + 1", "{v}"),
    ("{v} = 0\nfor x in items:\n    if {n} == 0 and level == 1: return False\n    {v} += len(items)", "{v}"),
    ("{v} = None\nfor x in items:\n    if {n} > 3: {v} = Thing({n})", "({v}.n if {v} else 0)"),
    ("{v} = 0\nfor x in items:\n    others[1] += {n}\n    {v} += others[0]", "({v} + others[1])"),
]


def world(source):
    """A filter's text up to its verdict, and what that should ask about."""
    make, read, change = source.choice(ITEMS)
    new = make.format("roll(rng)")

    def statement():
        if source.random() < 0.75:
            return source.choice(HARMLESS)
        if change and source.random() < 0.5:
            return source.choice(CHANGES).format(change)
        return source.choice(TRICKY).format(new=new)

    lines, measures = [source.choice(BUILDERS).format(new=new, during=statement()), statement()], []
    for number, (before, measure) in enumerate(source.sample(MEASURES, source.randint(1, 3))):
        lines.append(before.format(n=read, v=f"v{number}"))
        measures.append((measure.format(n=read, v=f"v{number}"), source.choice(["<=", ">="])))
    return PRELUDE + indent("\n".join(filter(None, lines)), "    ") + "\n", measures


# Each leaves a list `deck` of at least 20 numbers from 0 to 23. `{j}` is a roll from 0 to `i`.
DEALS = [
    "deck = list(range(24))\nfor i in range(23, 0, -1):\n    j = {j}\n"
    "    deck[i], deck[j] = deck[j], deck[i]\n    {during}",
    "deck = list(range(22))\nfor i in reversed(range(22)):\n    j = {j}\n"
    "    deck[j], deck[i] = deck[i], deck[j]\n    {during}",
    "deck = list(range(24))\nfor k in range(23):\n    i = 23 - k\n    j = k + {j}\n"
    "    deck[k], deck[j] = deck[j], deck[k]",
    "deck = list(range(20))\nfor i in range(20):\n    j = rng.irandom(19)\n    deck[i], deck[j] = deck[j], deck[i]",
    "pile, deck = list(range(24)), [0] * 20\nfor k in range(20):\n    i = len(pile) - 1\n    j = {j}\n"
    "    pile[j], pile[-1] = pile[-1], pile[j]\n    deck[k] = pile.pop()",
    "deck = [0] * 24\nfor i in range(24):\n    if i and rng.irandom(2) == 0:\n        deck[i] = deck[i - 1]\n"
    "    else:\n        deck[i] = rng.irandom(23)\n    {during}",
    "grid = [[0] * 5 for _ in range(4)]\nfor y in range(4):\n    for x in range(5):\n        i = 23 - y\n"
    "        grid[y][x] = {j}\n        rng.draw(); rng.draw()\n"
    "deck = [cell for row in grid for cell in row] if level else grid[0] + grid[1] + grid[2] + grid[3]",
    "deck = []\nfor i in range(24):\n    deck.append({j} if i else 3)\nwhile rng.irandom(1):\n    deck.append(4)",
    "text = ''\nfor i in range(20):\n    text += 'ab'[rng.irandom(1)] if rng.irandom(1) else 'cdefg'[rng.irandom(4)]\n"
    "deck = [ord(text[i]) - 97 for i in range(20)]",
    "rolls = {{name: rng.irandom(23) for name in 'abcdefghijklmnopqrst'}}\ndeck = list(rolls.values())",
    "deck = [rng.irandom(23) for _ in range(20)]\ni = 0\nwhile i < 5:\n    level += deck[i] > 9\n    i += 1",
    "deck = [rng.irandom(23) for _ in range(20)]\nfor i in range(20):\n    {during}",
]
ROLLS = ["rng.irandom(i)", "int(rng.random(1) * (i + 1))", "(rng.draw() >> 8) % (i + 1)", "below(rng, i + 1)"]
BELOW = """
def below(rng, n):
    number = rng.draw() >> 27
    while number >= n:
        number = rng.draw() >> 27
    return number
"""
DISTURBANCES = [
    *(6 * ["pass"]),
    *(
        "if i == 3: deck[-1] = 5",
        "if i == 15: deck[0] = 5",
        "deck[rng.irandom(19)] = 7",
        "if rng.irandom(30) == 0: break",
    ),
    *("if rng.irandom(3) == 0: continue", "if rng.irandom(40) == 0: deck.reverse()", "level += deck[-1] & 1"),
    *("if rng.irandom(60) == 0: return True", "others = deck if i == 9 else others; others[1] = 3"),
    *("if i == 4: deck[:3] = deck[-3:]", "level = (level * 99 + i) * 99; deck[0] = min(level >> 40, deck[0])"),
    "if i == 2 and decimal.Decimal(deck[0]) > 20: deck[-1] = deck[0] = 0",
]
GLANCES = [
    *("deck[0]", "deck[-1]", "deck[1] + deck[-2]", "deck[12]", "deck[level % 4]", "deck.pop()", "deck[deck[0] % 3]"),
    *(
        "sum(deck[:4])",
        "max(deck[-3:])",
        "len({card % 4 for card in deck[:5]})",
        "(7 in deck[-5:])",
        "sorted(deck[:3])[1]",
    ),
    *("sum(1 for card in deck[-6:] if card % 2 and card > 4)", "all(card != 9 for card in deck[:8])", "sum(deck)"),
    *("NAMES[deck[-1] % 6].count('a')", "(boss.n if boss else 0) + deck[0]", "12 // (deck[-1] + level)"),
    *("[Thing(card) if card > 5 else last for card in deck[:2]][deck[2] & 1].n", "deck.index(min(deck))"),
]


def board(source):
    """As `world`, for a filter that shuffles a deck or draws a map, and then looks at a part of it."""
    deal = source.choice(DEALS).format(j=source.choice(ROLLS), during=source.choice(DISTURBANCES))
    measures = [(glance, source.choice(["<=", ">="])) for glance in source.sample(GLANCES, source.randint(1, 2))]
    return BELOW + PRELUDE + indent(deal, "    ") + "\n", measures
