"""What the tests of `crack` share. `lcg`, `java` and `gm8_dice` are written from the generators' constants."""

import random
from itertools import islice

from recovery_cases import Case

from reroll import rolls
from reroll.crack import crack


def played(engine, formula, count, trial=0):
    """The results, and the five that come next."""
    case = Case(engine, formula, count)
    values = case.values(case.generator(random.Random(trial)), count + 5)
    return values[:count], values[count:]


def predicted(found):
    assert found.status == "unique", found
    return found.candidates[0].next


MILLION = 10**6


def lcg(multiplier, increment, modulus, state):
    while True:
        yield (state := (state * multiplier + increment) % modulus)


def java(seed, bound):
    """nextInt, for a bound that is no power of two."""
    draws = (state >> 17 for state in lcg(0x5DEECE66D, 11, 2**48, seed ^ 0x5DEECE66D))
    return (draw % bound for draw in draws if draw - draw % bound + bound <= 2**31)


def gm8_dice(state, count):
    return [each * 6 >> 32 for each in islice(lcg(134775813, 1, 2**32, state), count)]


def take(results, count):
    return list(islice(results, count))


def cracked(values, engine="gm8", call="irandom(5)", **options):
    return crack(list(map(str, values)), engine, call=call, **options)


def play(rng, formula, count, show=str):
    term = rolls.bind_formula(formula, type(rng))
    return [f"{formula} -> {show(term.value(rng))}" for _ in range(count)]


def the_one(answer):
    assert answer.status == "unique", answer
    return answer.candidates[0]


AMPLE = {"seconds": 600, "threads": 1, "suggests": False}


def with_gaps(engine, formula, count, most, trial=0):
    case, source = Case(engine, formula, 1), random.Random(trial)
    rng, lines = case.generator(source), []
    for number in range(count):
        rng.skip(source.randint(0, most) if number else 0)
        lines += case.lines(case.values(rng, 1))
    return lines, case.values(rng, 5)
