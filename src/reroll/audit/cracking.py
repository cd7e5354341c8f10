"""A stream whose generator can be found is predictable, however fair it looks."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Sample
from reroll.crack.candidates import Wanted
from reroll.crack.hypotheses import Scope
from reroll.crack.observations import SeenRolls
from reroll.crack.planner import Planner
from reroll.crack.significance import UNIQUE_CHANCE
from reroll.crack.sweeps import Budget
from reroll.engines import NAMES, Engine, EngineLike, engine_class
from reroll.engines.state import word_bits
from reroll.errors import RerollError
from reroll.options import option
from reroll.rolls.loading import load, load_dice
from reroll.search import Watcher
from reroll.sweep.hardware.threads import Threads
from reroll.sweep.spaces.base import Seeding

MIN_BITS = 26  # of evidence; less than this tests no engine's seeds
MAX_ROLLS = 1000
# Each round of the engines: the longest that a method may be expected to take, and whether it must find any state.
_PASSES = ((0.7, True), (0.165, False), (3.0, True), (0.5, False), (10.0, False))
_FAVOURITE_SEEDS = (*range(11), 42, 100, 123, 1234, 1337, 12345)

Attempt = tuple[list[str], dict[str, Any]]  # lines, and how to read them


def _attempts(sample: Sample, engine: EngineLike | None) -> Iterator[Attempt]:
    size, faces = len(sample.faces), sample.symbols[:MAX_ROLLS].tolist()
    if sample.call:
        yield [*sample.written] or [f'"{sample.faces[face]}"' for face in faces], {"call": sample.call}
        return
    if sample.is_bytes:
        bits = "".join(f"{byte:08b}" for byte in sample.symbols[:2800].tolist())
        for width in (32, 64) if engine is None else (engine_class(engine).draw_bits,):
            words = [str(int(bits[at : at + width], 2)) for at in range(0, len(bits) - width + 1, width)]
            yield words, {"call": "draw()", "width": width}
        if len(bits) <= MAX_ROLLS:
            yield [str(int(bit) + 1) for bit in bits], {"die": 2}
    elif sample.written and sample.first is None:
        yield list(sample.written), {"call": "draw()" if sample.written[0].isdigit() else "random()"}
        return
    if sample.is_even:
        yield [str(face + 1) for face in faces], {"die": size}
        if size == 2 and sample.first is None:  # which side of a coin is 0 is anybody's guess
            yield [str(2 - face) for face in faces], {"die": 2}


def cracking(sample: Sample, engine: EngineLike | None, seconds: float, watcher: Watcher) -> Finding:
    attempts = [each for each in _attempts(sample, engine) if each[0]]
    if seconds <= 0 or not attempts:
        return not_run(
            "crack", "It was given no time." if seconds <= 0 else f"Rolls with uneven odds need their {option('call')}."
        )
    per_roll = math.log2(len(sample.faces))
    if len(sample.symbols) * per_roll < MIN_BITS and not (sample.written and sample.first is None):
        return not_run("crack", f"It needs {math.ceil(MIN_BITS / per_roll)} rolls.")
    budget = Budget(time.perf_counter() + seconds, Threads(), watcher)
    engines = sorted(map(engine_class, NAMES if engine is None else [engine]), key=lambda each: -each.popularity)
    planners: list[Planner] = []
    for limits in _PASSES:
        for planner in planners or _planners(attempts, engines, budget, planners):
            if budget.left() < 0:
                break
            if limits is _PASSES[0] and (found := _with_a_favourite_seed(planner)):
                return found
            answer = planner.look(*limits)
            if answer.interrupted:
                raise KeyboardInterrupt
            chance = (answer.false_match_chance or 0) * len(attempts) * len(engines)
            if answer.candidates and chance < UNIQUE_CHANCE:
                first = answer.candidates[0]
                return _cracked(first.engine, first.call, first.seed, first.start_state, chance)
    if not planners:
        return not_run(
            "crack", f"No engine's usual calls give such values. Check {option('call')} and {option('engine')}."
        )
    tried = len({planner.observations[0].engine for planner in planners})
    return Finding(
        "crack",
        None,
        f"{tried} engine{'s' if tried > 1 else ''} tried, with no state found in the time. That is no proof.",
    )


def _planners(
    attempts: list[Attempt], engines: list[type[Engine]], budget: Budget, made: list[Planner]
) -> Iterator[Planner]:
    """Yield a planner for each attempt. They are made lazily, since preparing them all would take much of the time."""
    for engine, (lines, reading) in product(engines, attempts):
        if reading.get("call") == "draw()" and engine.draw_bits != reading.get("width", engine.draw_bits):
            continue
        text = "\n".join(lines[: MAX_ROLLS if sum(word_bits(engine)) > 256 else MAX_ROLLS // 3])
        with suppress(RerollError):  # it cannot give such values in that way
            if "die" in reading:
                bound = load_dice(text, "the rolls", [engine], reading["die"])[0]
            else:
                bound = load(text, "the rolls", [engine], reading["call"])[0]
            seen = [SeenRolls(each, call=each.rolls()[-1].written) for each in bound]
            made.append(Planner(seen, Scope(), budget, Wanted(0, 0)))
            yield made[-1]


def _with_a_favourite_seed(planner: Planner) -> Finding | None:
    """Try the seeds that people often choose, in plain Python, which is sooner done than compiling a kernel."""
    for seen, seed in product(planner.observations, _FAVOURITE_SEEDS):
        if seen.bits >= MIN_BITS and seed in seen.engine.seeds:
            start = Seeding(seen.engine).start(seed)
            if seen.endings(start.copy(), seed):
                return _cracked(seen.engine.name, seen.call, seed, start.save(), 2 ** (11 - seen.bits))
    return None


def _cracked(engine: str, call: str | None, seed: float | None, start_state: str, chance: float) -> Finding:
    text = f"The rolls begin as {engine} gives {call}{'' if seed is None else f' from seed {seed}'}."
    details = {"engine": engine, "call": call, "seed": seed, "start_state": start_state}
    fault = "its generator can be cracked, so every roll can be predicted"
    return Finding("crack", chance, f"{text} Anyone can predict the rest.", "fail", details, fault)
