"""The step back: the engine's own `undraw`, or else Python that is written here from the algebra of its step."""

from typing import Any

from reroll import files
from reroll.algebra import polynomials
from reroll.engines import Engine, state
from reroll.engines.analysis.recurrence import recurrence_of
from reroll.engines.analysis.structure import affine_step, any_generator, linear_step, modular_step, sample_states
from reroll.port.program import Untranslatable

MAX_LINEAR_BITS = 4096


def undraw_of(engine: type[Engine]) -> Any:
    if engine.undraw is not Engine.undraw and _undoes(engine.undraw, engine):
        return engine.undraw
    lines = _congruential(engine) or _linear(engine)
    source = "def undraw(self):\n" + "".join(f"    {line}\n" for line in lines)
    if not lines or not _undoes(undraw := files.run_module(source, f"<undraw {id(engine)}>").undraw, engine):
        raise Untranslatable("the engine needs an `undraw` method that undoes its `draw`")
    return undraw


def _undoes(undraw: Any, engine: type[Engine]) -> bool:
    rng = any_generator(engine)
    draws = [rng.draw() for _ in range(200)]
    for _ in range(70):
        undraw(rng)
    return [rng.draw() for _ in range(70)] == draws[-70:]


def _congruential(engine: type[Engine]) -> list[str]:
    (name, words), *others = state.fields(engine)
    if others or words.length is not None:
        return []
    if affine := affine_step(engine):
        multiplier, increment, modulus = affine.multiplier, affine.increment, 2**affine.bits
    elif modular := modular_step(engine):
        multiplier, increment, modulus = modular.matrix[0][0], modular.constant[0], modular.modulus
    else:
        return []
    try:
        inverse = pow(multiplier, -1, modulus)
    except ValueError:
        return []
    return [
        '"Steps back once."',
        f"self.{name} = (self.{name} * {inverse} + {-increment * inverse % modulus}) % {modulus}",
    ]


def _linear(engine: type[Engine]) -> list[str]:
    """Python for the step back of a linear engine.

    The previous state is the exclusive or of some of the coming ones.
    """
    step = linear_step(engine)
    if not step or len(step.phases) > 1 or state.used_bits(engine).bit_count() > MAX_LINEAR_BITS:
        return []
    *_, recurrence = (recurrence_of(any_generator(engine, packed), step) for packed in sample_states(engine, 24))
    lost = polynomials.degree(recurrence & -recurrence)
    weights = polynomials.power_of_x(-1 - lost, recurrence >> lost) << lost
    count, fields = weights.bit_length(), state.fields(engine)
    lines = [f'"Steps back once, by adding up some of the next {count} states."']
    lines += [f"sum_{name} = {'0' if words.length is None else f'[0] * {words.length}'}" for name, words in fields]
    lines += [f"for turn in range({count}):", "    if CHOSEN[turn >> 5] >> (turn & 31) & 1:"]
    for name, words in fields:
        each = f"for k in range({words.length}): sum_{name}[k] ^= self.{name}[k]"
        lines.append(" " * 8 + (f"sum_{name} ^= self.{name}" if words.length is None else each))
    lines += ["    self.draw()", *(f"self.{name} = sum_{name}" for name, _ in fields)]
    return [*lines, f"\nCHOSEN = {[(weights >> first) & 0xFFFFFFFF for first in range(0, count, 32)]}"]
