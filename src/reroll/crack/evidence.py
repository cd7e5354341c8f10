"""The evidence in one line: how unlikely it is to hold by chance, in bits.

Where the compiler can work out the chance of the line's condition, that is exact. A shuffle is weighed by the indexes
that it implies. Anything else is sampled. Every chance errs on the high side, which is the safe one.
"""

import math
import random
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from functools import lru_cache, reduce
from itertools import pairwise
from operator import or_
from typing import Any

from reroll.compiler.analysis.chance import chance_of
from reroll.compiler.analysis.known_bits import conjuncts
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.vectorise.strategy import ORDERS
from reroll.compiler_hints import cached_constant
from reroll.crack.significance import upper_bound
from reroll.engines import Engine
from reroll.engines.analysis.structure import any_generator
from reroll.engines.taped import taped
from reroll.rolls import Roll
from reroll.rolls.results import Allowed
from reroll.rolls.symbolic import CallAnalysis, on_unknown_draws
from reroll.solve import with_indexes

SAMPLES = 3000  # results of one call, in plain Python; counting them can show up to 9 bits
MIN_LIST_SAMPLES, SAMPLED_ITEMS = 200, 30_000  # a call that gives a list is sampled less, by its length
SHIFT_SAMPLES = 64  # draws that are examined for a shift; no bit follows another that often by chance
TRACED_STEPS = 100_000  # the compiler's budget for one test, which is enough for the shuffle of a deck
NEIGHBOURS = 25  # sampled values on each side of a result, which give the density there to about 15%
DENSITY_MARGIN = 2  # times that density is assumed, for safety
SAMPLES_A_REPEAT = 50  # results are discrete, with no density, if over one pair is equal for every 50 samples
FULL_RANGE = 0.99  # if draws use their full range, the highest sampled one is all but surely above this share of it


def bits_of(roll: Roll) -> float:
    """The evidence in one line: minus the base-2 logarithm of its chance."""
    if roll.allowed is None or roll.allowed == Allowed((), (), False):  # it has no result, or one that nothing gives
        return 0.0
    bits, engine = _bits(roll.reading, roll.allowed), roll.reading.engine
    if (shift := _shift_between_draws(engine)) and bits < engine.draw_bits - 1:  # a whole draw leaves nothing to chance
        return min(bits, shift)
    return bits


@cached_constant
def _shift_between_draws(engine: type[Engine]) -> int | None:
    """If each draw is mostly the last one shifted, as in a shift register: by how many bits.

    Only that many of a roll's bits are then new. It is None for any other engine.

    It looks for a shift, either way, by which at least half of each draw's bits are copied from the draw before.
    """
    draws = _some_draws(engine, SHIFT_SAMPLES)
    varying = reduce(or_, (draw ^ draws[0] for draw in draws))
    for shift in range(1, engine.draw_bits // 2 + 1):
        # Each of these masks has the bits that ever differ from the shifted draw before.
        rightward = reduce(or_, ((before >> shift) ^ after for before, after in pairwise(draws)))
        leftward = reduce(or_, ((before << shift) ^ after for before, after in pairwise(draws)))
        copied_bits = max((varying & ~changed).bit_count() for changed in (rightward, leftward))
        if 2 * copied_bits >= engine.draw_bits:
            return shift
    return None


def _some_draws(engine: type[Engine], count: int) -> list[int]:
    rng = any_generator(engine)
    rng.seed(engine.seeds[-1] // 3)  # the seed 1 leaves some shift registers at 0
    return [rng.draw() for _ in range(count)]


@lru_cache(maxsize=2**17)
def _bits(reading: CallAnalysis, allowed: Allowed) -> float:
    """The evidence in the call's giving an allowed result, if its draws are independent.

    It takes the first of these ways that applies:

    1. The chance of the call's condition, such as 1 in 6 for `irandom(5) -> 3`.
    2. For a list, the indexes that its shuffle must have drawn.
    3. The share of sampled results that are allowed. That cannot show a rare result's evidence, so a list is also
       weighed item by item, and a real by the density of the samples around it.
    """
    only = allowed.values[0] if len(allowed.values) == 1 else None
    order = only if isinstance(only, tuple) else None  # the list that the call gave, if it gives one
    condition = None if order else reading.condition(allowed)
    if condition is not None and (chance := chance_of(condition)):
        chance /= 1 - reading.retry_chance  # the condition is of the first try, and a further try may meet it too
        return max(-math.log2(chance) - (reading.draws or 1) * _unused_bits(reading.engine), 0.0)
    if order and not allowed.is_negated and (bits := _bits_of_indexes(reading, order)):
        return bits
    samples = _samples(reading)
    chance = upper_bound(sum(bool(allowed.admits(value)) for value in samples), len(samples))
    if order and not allowed.is_negated:
        # A shuffle. Its places are not independent, but half their evidence is safe, as n! >= n**(n / 2).
        places = Counter(pair for value in samples for pair in enumerate(value))
        halved = -sum(math.log2(upper_bound(places[pair], len(samples))) for pair in enumerate(order)) / 2
        return max(-math.log2(chance), halved)
    if not allowed.is_negated and all(isinstance(value, int | float) for value in samples):
        chance = min(chance, _by_density(sorted(samples), allowed))
    return -math.log2(chance)


def _bits_of_indexes(reading: CallAnalysis, order: tuple[object, ...]) -> float | None:
    """The evidence in a shuffle, if it tells an index for most of its draws."""
    bits = bits_by_draw(reading.engine, tests_of_order(reading, order))
    return sum(bits) if 2 * len(bits) > len(order) else None


@lru_cache(maxsize=1024)
def tests_of_order(reading: CallAnalysis, order: tuple[object, ...]) -> list[Node]:
    """The conditions on the call's draws that hold wherever it gives this list."""
    return implied_tests(reading.engine, lambda rng: tuple(reading.term.value(rng)) == order)


def implied_tests(engine: type[Engine], test: Callable[[Engine], object]) -> list[Node]:
    """The conditions on the draws that hold wherever the test does, if it can be analysed."""
    traced = on_unknown_draws(
        engine, lambda machine, rng: (machine.call(bool, machine.call(test, rng)),), ORDERS, budget=TRACED_STEPS
    )
    if traced is None or traced.undecided is not traced.graph.false:
        return []
    return conjuncts(with_indexes(traced.graph, traced.results[0]))


def bits_by_draw(engine: type[Engine], tests: list[Node]) -> list[float]:
    """The evidence about each draw, from those tests that read only one. Draws are independent, so it adds up.

    If several tests read one draw, only the last counts, since they need not be independent.
    """
    chances: dict[int, float] = {}
    for test in tests:
        if chance := chance_of(test):
            draws = [node.detail for node in reachable([test]) if node.op == Op.INPUT]
            if len(draws) == 1 and isinstance(draws[0], int):
                chances[draws[0]] = chance
    return [-math.log2(chance) - _unused_bits(engine) for chance in chances.values()]


def _by_density(ordered: list[float], allowed: Allowed) -> float:
    """The chance of a result too rare to turn up in the sample, estimated from the sample's density around it.

    `ordered` is the sample, sorted. If the 50 of 3,000 samples around a result span 0.02, the density there is 0.83,
    and an interval of 0.0001 gets twice 0.000083. It returns 1, which is no evidence, for discrete results.
    """
    equal_pairs = sum(count * (count - 1) // 2 for count in Counter(ordered).values())
    if equal_pairs > len(ordered) / SAMPLES_A_REPEAT:
        return 1.0
    # Even an interval of no width holds one value. A value's chance is about the share of all pairs that are equal.
    one_value = upper_bound(equal_pairs, len(ordered) ** 2 // 2)
    chance = 0.0
    for lo, hi in allowed.intervals:
        near = ordered[max(bisect_left(ordered, lo) - NEIGHBOURS, 0) : bisect_right(ordered, hi) + NEIGHBOURS]
        density = len(near) / len(ordered) / (near[-1] - near[0])
        chance += DENSITY_MARGIN * density * (hi - lo) + one_value
    return chance or 1.0


@cached_constant
def _unused_bits(engine: type[Engine]) -> float:
    """The evidence to deduct when draws, whose range is not declared, stop short of a power of two.

    If draws of 32 bits never reach 2**31, the analysis takes each interval for half as likely as it is. That is 1 bit a
    draw.
    """
    if engine.draw_max is not None:
        return 0.0
    share = (max(_some_draws(engine, SAMPLES)) + 1) / 2**engine.draw_bits
    return -math.log2(share) if share < FULL_RANGE else 0.0


@lru_cache(maxsize=64)
def _samples(reading: CallAnalysis) -> list[Any]:
    """Results for ideal draws, or from the engine itself if the call needs its state."""
    source, count = random.Random(0), SAMPLES
    ideal = taped(reading.engine)(lambda _: source.randint(*reading.engine.draw_range()))
    try:
        first, rng = reading.term.value(ideal), ideal
    except AttributeError:
        first, rng = None, any_generator(reading.engine)
    if isinstance(first, list):
        count = min(max(SAMPLED_ITEMS // max(len(first), 1), MIN_LIST_SAMPLES), SAMPLES)
    return [reading.term.value(rng) for _ in range(count)]
