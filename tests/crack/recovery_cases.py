"""What each method is expected to crack: an engine, a formula, how many rolls, and how they are typed."""

from typing import NamedTuple

import reroll
from reroll import rolls
from reroll.engines.analysis.structure import linear_step
from reroll.engines.state import used_bits


class Case(NamedTuple):
    engine: str
    formula: str
    count: int
    digits: str = ""  # a format for the results

    def __str__(self):
        return f"{self.engine}: {self.count} of {self.formula} {self.digits}".strip()

    def generator(self, source):
        """At a random place in the stream of a seed that no sweep would try."""
        rng = reroll.engine(
            self.engine, source.randrange(2**40, 2**62) if "v8" in self.engine else source.randrange(2**30, 2**31)
        )
        step = linear_step(type(rng))
        if self.engine in ("gamemaker", "gms1") or (step and not step.counter and self.engine != "mt19937"):
            rng.packed = source.getrandbits(20_000) & used_bits(type(rng))  # as if seeded in an unknown way
        rng.skip(source.randrange(60_000, 70_000))
        return rng

    def values(self, rng, count):
        term = rolls.bind_formula(self.formula, type(rng))
        return [term.value(rng) for _ in range(count)]

    def lines(self, values):
        return [f"{self.formula} -> {format(value, self.digits)}" for value in values]


CASES = [
    Case("java", "nextInt(6)", 30),
    Case("java", "nextInt(100)", 12),
    Case("java", "nextInt(16)", 20),
    Case("java", "nextInt(5)", 30),
    Case("java", "nextDouble()", 2),
    Case("unity", "Range(1, 7)", 200),
    Case("unity", "value", 12, ".7g"),
    Case("unity", "Range(0f, 100f)", 12, ".7g"),
    Case("unity", "value", 40, ".2f"),
    Case("v8", "floor(random() * 20)", 120),
    Case("v8", "random()", 6),
    Case("v8-node24", "random()", 6),
    Case("v8-node26", "random()", 8),
    Case("chrome", "random()", 5),
    Case("firefox", "random()", 5),
    Case("libgdx", "nextDouble()", 5),
    Case("luajit", "random(6)", 300),
    Case("love2d", "random()", 4),
    Case("love2d", "random()", 4, ".14g"),
    Case("xorshift64star", "random()", 4),
    Case("godot3", "randi()", 6),
    Case("godot4", "randi()", 6),
    Case("python", "random()", 1300),
    Case("python", "getrandbits(8)", 3400),
    Case("mt19937", "random()", 1300),
    Case("mt19937", "getrandbits(8)", 3400),
    Case("gamemaker", "random(1)", 24),
    Case("gamemaker", "irandom(5)", 700),
    Case("gms1", "random(1)", 24),
    Case("gms1", "irandom(5)", 700),
    Case("dotnet", "Next()", 90),
    Case("glibc", "rand()", 200),
    Case("msvc", "rand() % 6", 20),
    Case("unreal", "RandRange(1, 6)", 20),
    Case("pokemon-gen3", "Random() % 6", 20),
    Case("gm8", "irandom(5)", 20),
    Case("gm8", "irandom(1)", 50),
]
