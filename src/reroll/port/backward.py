"""Finds a port's `undraw`: the engine's own, or else Python that is written here from the algebra of its step."""

from collections.abc import Callable

from reroll import files
from reroll.engines import Engine, state
from reroll.engines.analysis.recurrence import recurrence_of, weights_of_jump
from reroll.engines.analysis.structure import affine_step, any_generator, linear_step, modular_step, sample_states
from reroll.port.program import Untranslatable

MAX_LINEAR_BITS = 4096  # A derived step back costs about one draw for each bit of the state.
# V8 refills its cache every 64 draws. The trial steps back further than that, so that it has to undo a refill.
_TRIAL_DRAWS, _TRIAL_STEPS_BACK = 200, 70
_SAMPLE_STATES = 24  # One state may obey a shorter recurrence than the rest, so several are tried.


def undraw_of(engine: type[Engine]) -> Callable[[Engine], None]:
    """Return a function that steps the engine back once, or raise Untranslatable.

    The engine's own `undraw` is used if it passes a trial. If it is missing or fails, a derived one takes its place
    with no message, provided that this passes the same trial.
    """
    if engine.undraw is not Engine.undraw and _undoes(engine.undraw, engine):
        return engine.undraw
    lines = _congruential(engine) or _linear(engine)
    source = "def undraw(self):\n" + "".join(f"    {line}\n" for line in lines)
    if lines:
        undraw: Callable[[Engine], None] = files.run_module(source, f"<undraw {id(engine)}>").undraw
        if _undoes(undraw, engine):
            return undraw
    raise Untranslatable("the engine needs an `undraw` method that undoes its `draw`")


def _undoes(undraw: Callable[[Engine], None], engine: type[Engine]) -> bool:
    """Whether stepping back and drawing again repeats the draws."""
    rng = any_generator(engine)
    draws = [rng.draw() for _ in range(_TRIAL_DRAWS)]
    for _ in range(_TRIAL_STEPS_BACK):
        undraw(rng)
    return [rng.draw() for _ in range(_TRIAL_STEPS_BACK)] == draws[-_TRIAL_STEPS_BACK:]


def _congruential(engine: type[Engine]) -> list[str]:
    """Return the lines of `undraw` for a step `x * a + c` modulo m, or nothing if the step is not of that form."""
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
        # If y = a * x + c, then x = y / a - c / a. That needs a to have an inverse modulo m.
        inverse = pow(multiplier, -1, modulus)
    except ValueError:
        return []
    return [
        '"Steps back once."',
        f"self.{name} = (self.{name} * {inverse} + {-increment * inverse % modulus}) % {modulus}",
    ]


def _linear(engine: type[Engine]) -> list[str]:
    """Return the lines of `undraw` for a step that is linear over GF(2), or nothing if it is not.

    The previous state is the exclusive or of some of the coming ones; see `engines.analysis.recurrence`.

    Bit k of `weights` says whether the state k draws ahead is in that sum. So the lines draw once for each bit, add up
    the chosen states field by field, and store the sum. For one field `x` they are:

        sum_x = 0
        for turn in range(32):
            if CHOSEN[turn >> 5] >> (turn & 31) & 1:
                sum_x ^= self.x
            self.draw()
        self.x = sum_x
    """
    step = linear_step(engine)
    # With a counter there are several phases, and a recurrence steps by whole turns of it, never by a single draw.
    if not step or len(step.phases) > 1 or state.used_bits(engine).bit_count() > MAX_LINEAR_BITS:
        return []
    # `recurrence_of` extends a recurrence that is cached for each engine, so the last result covers every sample.
    for packed in sample_states(engine, _SAMPLE_STATES):
        recurrence = recurrence_of(any_generator(engine, packed), step)
    weights = weights_of_jump(recurrence, -1)
    count, fields = weights.bit_length(), state.fields(engine)
    lines = [f'"Steps back once, by adding up some of the next {count} states."']
    lines += [f"sum_{name} = {'0' if words.length is None else f'[0] * {words.length}'}" for name, words in fields]
    lines += [f"for turn in range({count}):", "    if CHOSEN[turn >> 5] >> (turn & 31) & 1:"]
    for name, words in fields:
        if words.length is None:
            lines.append(f"        sum_{name} ^= self.{name}")
        else:
            lines.append(f"        for k in range({words.length}): sum_{name}[k] ^= self.{name}[k]")
    lines += ["    self.draw()", *(f"self.{name} = sum_{name}" for name, _ in fields)]
    # The table holds the weights, 32 to a word. The newline puts it outside the function.
    return [*lines, f"\nCHOSEN = {[(weights >> first) & 0xFFFFFFFF for first in range(0, count, 32)]}"]
