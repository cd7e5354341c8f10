"""A quick look for the generator behind rolls whose engine, and perhaps whose call, nobody knows. `audit` uses it.

`crack` plans one search over all its hypotheses, which takes seconds to set up. Here there may be several readings of
the rolls and little time. So the readings and engines take turns, in rounds that allow ever slower methods.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from reroll.crack.candidates import Wanted
from reroll.crack.hypotheses import CrackScope
from reroll.crack.observations import SeenRolls
from reroll.crack.planner import Planner
from reroll.crack.significance import UNIQUE_CHANCE
from reroll.crack.sweeps import Budget
from reroll.engines import NAMES, Engine, EngineLike, engine_class
from reroll.engines.state import word_bits
from reroll.errors import RerollError
from reroll.progress import Watcher
from reroll.rolls.loading import load, load_dice
from reroll.sweep import Seeding, Threads

MIN_BITS = 26  # rolls with less evidence than this test no engine's seeds
MAX_ROLLS = 1000  # enough to show all 624 words of a Mersenne Twister
SMALL_STATE_BITS = 256  # a third of MAX_ROLLS show all of such a state, and are quicker to read
FAVOURITE_SEEDS = (*range(11), 42, 100, 123, 1234, 1337, 12345)
FAVOURITE_TRIES_BITS = 11  # those seeds, times the engines and their formulas, are about 2^11 chances of a false fit


class Round(NamedTuple):
    longest: float  # the most seconds that a method may be expected to take, by the table in `costs`
    only_any_state: bool  # only methods that find any state run, and no sweeps of seeds


ROUNDS = (
    Round(0.7, True),  # quick algebra
    Round(0.165, False),  # sweeps that cost little more than their compiling, such as of small seeds
    Round(3.0, True),  # slower algebra, and every state of 32 bits
    Round(0.5, False),  # the clock's seeds
    Round(10.0, False),  # all seeds, and positions after them
)


class Reading(NamedTuple):
    """Results, one a line, and what they are results of: either a call or a die."""

    lines: list[str]
    call: str | None = None
    die: int | None = None
    draw_bits: int | None = None  # if given, only engines whose draws are this wide are tried


class Recognised(NamedTuple):
    engine: str
    call: str | None
    seed: float | None
    start_state: str
    false_match_chance: float


class Recognition(NamedTuple):
    found: Recognised | None
    engines_tried: int  # those that can give such results at all, as far as the time allowed


def recognise(readings: Sequence[Reading], engine: EngineLike | None, seconds: float, watcher: Watcher) -> Recognition:
    """Look for a state of this engine, or of any built-in one, that gives the rolls in one of their readings."""
    budget = Budget(time.perf_counter() + seconds, Threads(), watcher)
    engines = sorted(map(engine_class, NAMES if engine is None else [engine]), key=lambda each: -each.popularity)
    planners: list[Planner] = []
    found = next(_fits(readings, engines, budget, planners), None)
    return Recognition(found, len({planner.observations[0].engine for planner in planners}))


def _fits(
    readings: Sequence[Reading], engines: list[type[Engine]], budget: Budget, made: list[Planner]
) -> Iterator[Recognised]:
    """Run the rounds, and yield each sure fit. The first round adds the planners to `made` as it comes to them."""
    tries = len(readings) * len(engines)
    first_round, *later_rounds = ROUNDS
    for planner in _planners(readings, engines, budget):
        made.append(planner)
        if budget.left() < 0:
            return
        yield from _with_favourite_seeds(planner)
        yield from _look(planner, first_round, tries)
    for limits, planner in product(later_rounds, made):
        if budget.left() < 0:
            return
        yield from _look(planner, limits, tries)


def _planners(readings: Sequence[Reading], engines: list[type[Engine]], budget: Budget) -> Iterator[Planner]:
    """Yield a planner for each engine and reading. Making them all beforehand would take much of the time."""
    for engine, reading in product(engines, readings):
        if reading.draw_bits not in (None, engine.draw_bits):
            continue
        count = MAX_ROLLS if sum(word_bits(engine)) > SMALL_STATE_BITS else MAX_ROLLS // 3
        text = "\n".join(reading.lines[:count])
        with suppress(RerollError):  # the engine cannot give such values in that way
            if reading.die is not None:
                bound, _ = load_dice(text, "the rolls", [engine], reading.die)
            else:
                bound, _ = load(text, "the rolls", [engine], reading.call)
            seen = [SeenRolls(each, call=each.rolls()[-1].written) for each in bound]
            yield Planner(seen, CrackScope(), budget, Wanted(0, 0))


def _look(planner: Planner, limits: Round, tries: int) -> Iterator[Recognised]:
    """Yield the planner's fit in this round, if it is sure even though `tries` planners had a try (the union bound)."""
    answer = planner.look(limits.longest, limits.only_any_state)
    if answer.interrupted:
        raise KeyboardInterrupt
    chance = (answer.false_match_chance or 0) * tries
    if answer.candidates and chance < UNIQUE_CHANCE:
        first = answer.candidates[0]
        yield Recognised(first.engine, first.call, first.seed, first.start_state, chance)


def _with_favourite_seeds(planner: Planner) -> Iterator[Recognised]:
    """Try the seeds that people often choose, in plain Python, which is sooner done than compiling a kernel."""
    for seen, seed in product(planner.observations, FAVOURITE_SEEDS):
        if seen.bits >= MIN_BITS and seed in seen.engine.seeds:
            start = Seeding(seen.engine).start(seed)
            if seen.endings(start.copy(), seed):
                chance = 2 ** (FAVOURITE_TRIES_BITS - seen.bits)
                yield Recognised(seen.engine.name, seen.call, seed, start.save(), chance)
