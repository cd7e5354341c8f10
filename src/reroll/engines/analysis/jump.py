"""Skipping draws, in either direction, by the algebra of the step."""

from __future__ import annotations

import operator
from functools import lru_cache
from typing import TYPE_CHECKING

from reroll.algebra.affine import Affine
from reroll.algebra.modular import ModularMap
from reroll.compiler_hints import constant
from reroll.engines import state
from reroll.engines.analysis.identity import constant_fields, with_constants_of
from reroll.engines.analysis.recurrence import advance, jump_linear
from reroll.engines.analysis.structure import affine_step, any_generator, congruential_step, linear_step, modular_step
from reroll.errors import RerollError

if TYPE_CHECKING:  # `base` imports this module.
    from reroll.engines.base import Engine

MAX_WALKED_DRAWS = 10_000_000  # Without a shortcut, this many take some seconds in Python.
_FEW_DRAWS = 16  # Up to this many draws, stepping is quicker than any algebra.
_FEW_DRAWS_A_WORD = 2048  # Up to this many for each word of the state, it is quicker than all but a congruential jump.


def jump(rng: Engine, draws: int) -> None:
    """Move the generator `draws` draws on, or back if that is negative, by the quickest method for its step."""
    cls, draws = type(rng), operator.index(draws)
    words = len(state.word_bits(cls))
    if 0 <= draws <= _FEW_DRAWS:
        advance(rng, draws)
    elif affine := congruential_step(cls):
        rng.packed = _power(affine, draws).apply(rng.packed)
    elif 0 <= draws <= _FEW_DRAWS_A_WORD * words:
        advance(rng, draws)
    elif linear := linear_step(cls):
        jump_linear(rng, linear, draws)
    elif modular := modular_step(cls):
        _jump_modular(rng, modular, draws)
    elif constant_fields(cls) and has_shortcut(fixed := with_constants_of(rng)):
        twin = any_generator(fixed)  # The step is linear once a field such as PCG's increment is held fixed.
        state.copy_fields(rng, twin)
        jump(twin, draws)
        state.copy_fields(twin, rng)
    else:
        _step_by_step(rng, draws)


@lru_cache(maxsize=256)  # a route makes the same few skips over and over
def _power(step: Affine, draws: int) -> Affine:
    return step.power(draws)


# This must hold for just those engines for which `jump` has a branch before its last.
def has_shortcut(cls: type) -> bool:
    """Whether the engine can skip without making every draw."""
    if congruential_step(cls) or linear_step(cls) or modular_step(cls):
        return True
    return bool(constant_fields(cls)) and has_shortcut(with_constants_of(any_generator(cls)))


def _jump_modular(rng: Engine, step: ModularMap, draws: int) -> None:
    lead = len(step.matrix)  # Seeding may leave a word out of range, and this many draws replace every word.
    ahead = rng.copy()
    advance(ahead, lead)
    if max(state.get_words(ahead)) >= step.modulus:  # the proof does not cover such a state
        return _step_by_step(rng, draws)
    try:  # The jump starts `lead` draws on, and ends `lead` draws short of the goal.
        state.set_words(rng, step.jump(state.get_words(ahead), draws - 2 * lead))
    except ValueError:
        raise RerollError(f"The step of {rng.name} loses information, so it cannot go back.") from None
    advance(rng, lead)  # the engine's own code decides whether a word is 0 or the modulus


def _step_by_step(rng: Engine, draws: int) -> None:
    if 0 <= draws <= MAX_WALKED_DRAWS:
        advance(rng, draws)
    else:
        _walk_back(rng, -draws)  # It also refuses too many draws forward.


def _walk_back(rng: Engine, draws: int) -> None:
    """Step back with the engine's `undraw`, and check the result by drawing forward again. Refuse any other count."""
    try:
        if not 0 <= draws <= MAX_WALKED_DRAWS:
            raise NotImplementedError
        earlier = rng.copy()
        for _ in range(draws):
            earlier.undraw()
    except NotImplementedError:
        raise RerollError(
            f"The step of {rng.name} cannot be proved linear, so there is no shortcut: it can skip at most "
            f"{MAX_WALKED_DRAWS:,} draws, and backwards only if it has a method `undraw`."
        ) from None
    returned = earlier.copy()
    advance(returned, draws)
    if returned.packed != rng.packed:
        raise RerollError(f"The `undraw` of {rng.name} does not undo its `draw`. Correct it.")
    rng.packed = earlier.packed


def walk(rng: Engine, draws: int) -> None:
    """Skip as kernels do, in place of `jump`. A congruential step takes one multiplication for each bit of `draws`.

    The compiler compiles this from its source, so it may use only what kernels can.
    """
    step = affine_step(type(rng))
    if step is None:
        if draws < 0:
            raise NotImplementedError  # hands the seed to plain Python
        advance(rng, draws)
        return
    word = state.get_words(rng)[0]
    for bit in range(step.bits):  # only the bits that `draws` can have leave any code
        if (draws >> bit) & 1:
            word = _doubled(step, bit).apply(word)
    state.set_words(rng, (word,))


@constant
def _doubled(step: Affine, times: int) -> Affine:
    """Return the step that makes 2**times draws at once."""
    return step.power(1 << times)
