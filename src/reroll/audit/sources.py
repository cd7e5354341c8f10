"""An engine as a source of rolls or bytes."""

import math

from reroll import engines
from reroll.engines import Engine
from reroll.engines.raw import raw_bytes
from reroll.rolls import bind_formula
from reroll.rolls.terms import evaluate


def _started(engine: type[Engine], seed: float | None) -> Engine:
    """A seeded generator. The default seed is not small, since small seeds often start badly."""
    return engines.engine(engine, engine.seeds[-1] // 3 if seed is None else seed)


def rolls_of(
    engine: type[Engine], call: str | None, sides: int, count: int, seed: float | None
) -> tuple[list[object], str]:
    """The results of `call`, or of the engine's usual die; and the formula."""
    usual = engine.dice_formulas[0] if engine.dice_formulas else "draw() % {n} + 1"
    formula = call or usual.format(n=sides)
    term, rng = bind_formula(formula, engine), _started(engine, seed)
    return [evaluate(term, rng) for _ in range(count)], formula


def bytes_of(engine: type[Engine], count: int, seed: float | None) -> bytes:
    draws = math.ceil(8 * count / engine.draw_bits)
    return b"".join(raw_bytes(_started(engine, seed), draws))[:count]
