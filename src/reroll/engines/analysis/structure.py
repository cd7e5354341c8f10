"""Finds the algebra that an engine's step obeys: congruential, linear over GF(2), or a matrix modulo some number.

Probes, which are steps from sample states, suggest a structure. It counts only once `proofs` has proved it. The
tests prove the built-in engines' structures, so that their users need not wait for the compiler to start.

Each `*_step` function returns None where its structure is not proved, which need not mean that it is absent. Callers
trust any other answer without a check of their own, so a guess would give silently wrong jumps.
"""

import math
import random
from collections.abc import Callable
from functools import reduce
from itertools import product
from operator import xor
from typing import Any, NamedTuple

from reroll.algebra.affine import Affine
from reroll.algebra.modular import ModularMap
from reroll.compiler_hints import constant
from reroll.engines import state
from reroll.engines.analysis.identity import core_key, once_for_each_core

PROBES = 40  # The number of random states that suggest a structure. Too few would only waste attempts at a proof.
LATER_PHASE_PROBES = 3  # A counter has many values, so each one after the first gets only this many pairs of probes.
MAX_COUNTER_PERIOD = 1024  # This covers an index into the Mersenne Twister's 624 words.
MAX_MODULAR_WORDS = 128  # A modular step is a matrix with this many rows and columns, whose powers must stay quick.
MAX_EXHAUSTED_BITS = 16  # A state this small can be proved by trying all its values.


def sample_states(cls: type, count: int) -> list[int]:
    """Return random packed states, which are the same on every run."""
    source, mask = random.Random(0), state.used_bits(cls)
    return [source.getrandbits(mask.bit_length()) & mask for _ in range(count)]


@constant
def _fixed_fields(cls: type) -> tuple[tuple[str, object], ...]:
    return tuple(getattr(cls, "__fixed__", {}).items())


def any_generator(cls: type, packed: int | None = None) -> Any:
    """Return a generator that can take any state. It is seeded first, in case seeding sets constants for the step."""
    rng = cls()
    rng.seed(1)
    rng.forget_extras()
    for name, value in _fixed_fields(cls):
        setattr(rng, name, value)
    if packed is not None:
        rng.packed = packed
    return rng


def stepper(cls: type) -> Callable[[int], tuple[int, int]]:
    """Return the step as a function, from a packed state to the next state and the draw."""
    rng = any_generator(cls)

    def step(packed: int) -> tuple[int, int]:
        rng.packed = packed
        draw = rng.draw()
        return rng.packed, draw

    return step


def _is_built_in(cls: type) -> bool:
    """Whether its step is that of a built-in engine. The tests prove those, so that users need not wait for it."""
    built_in = [each for each in cls.__mro__ if each.__module__.startswith("reroll.engines.catalogue.")]
    return bool(built_in) and core_key(cls) == core_key(built_in[0])


def _has_exceptions(cls: type) -> bool:
    """Whether a built-in step departs from its structure in rare states, which probes would miss."""
    return bool(getattr(cls, "has_exceptions", False)) and _is_built_in(cls)


def _all_states(cls: type) -> list[int] | None:
    """Return all the engine's packed states, or None if there are too many to try."""
    widths = state.word_bits(cls)
    if sum(widths) > MAX_EXHAUSTED_BITS:
        return None
    return [state.pack(cls, words) for words in product(*(range(2**bits) for bits in widths))]


def _probes(cls: type) -> list[int]:
    # Hand-written generators treat the extremes specially ("if the state is 0"), so those are probed too.
    mask = state.used_bits(cls)
    return [0, 1, mask, (mask >> 1) & mask, *sample_states(cls, PROBES)]


@constant
def affine_step(cls: type) -> Affine | None:
    """Return the `congruential_step`, but only for a state that is one word of at most 64 bits."""
    return congruential_step(cls) if len(state.word_bits(cls)) == 1 else None


@once_for_each_core
def congruential_step(cls: type) -> Affine | None:
    """Return the step if it is that of a linear congruential generator modulo a power of two."""
    (_, words), *others = state.fields(cls)
    if others or words.length not in (None, 1) or words.is_real:
        return None
    step, probes = stepper(cls), _probes(cls)
    try:
        results = [step(probe)[0] for probe in probes]
    except Exception:  # arbitrary bits need not be a state that a user's engine accepts
        return None
    # The first two probes are 0 and 1, whose results give the increment and the multiplier.
    bits = max(results).bit_length()
    guess = Affine((results[1] - results[0]) % (1 << bits), results[0], bits)
    # An even multiplier loses bits, and so has no inverse with which to skip back.
    if not guess.multiplier & 1 or results != [guess.apply(probe) for probe in probes]:
        return None
    return guess if _is_built_in(cls) or _is_proved_affine(cls, guess) else None


def _is_proved_affine(cls: type, guess: Affine) -> bool:
    from reroll.engines.analysis import proofs

    if proofs.is_congruential(any_generator(cls), guess.bits):
        return True
    step, states = stepper(cls), _all_states(cls)
    try:
        return states is not None and all(step(packed)[0] == guess.apply(packed) for packed in states)
    except Exception:  # A user's engine may refuse a state.
        return False


class Linear(NamedTuple):
    """Each bit of the next state is an exclusive or of this state's bits and a constant.

    Which bits are combined may depend on a counter, such as an index into a ring of words. If a 2-bit index at bit 128
    counts up, `counter` is 3 << 128 and `phases` has each of 0 to 3, shifted alike. Without one they are 0 and (0,).
    """

    phases: tuple[int, ...]  # the counter's values in order, in their place in a packed state
    counter: int  # the mask of that place
    outputs: int  # the bits of a draw that are linear too


@once_for_each_core
def linear_step(cls: type) -> Linear | None:
    """Return the step's description if it is linear over GF(2)."""
    if _has_exceptions(cls) or any(words.is_real for _, words in state.fields(cls)):
        return None
    if without_counter := _linear_with(cls, phases=(0,), counter=0):
        return without_counter
    for phases, counter in _counters(cls):
        if with_counter := _linear_with(cls, phases, counter):
            return with_counter
    return None


def _linear_with(cls: type, phases: tuple[int, ...], counter: int) -> Linear | None:
    """Return the step as linear with this counter, if probes suggest that and it is then proved.

    An affine function f has f(a) ^ f(b) ^ f(a ^ b) == f(0). The bits for which that fails are called bent.
    """
    step, probes = stepper(cls), [probe & ~counter for probe in _probes(cls)]
    # Any two probes make a test. Pairing them in two ways only gives more tests from the same probes.
    pairs = list(zip(probes, probes[::-1], strict=True))
    more_pairs = list(zip(probes, probes[3:], strict=False))
    bent_outputs = 0
    try:
        for number, phase in enumerate(phases):
            next_phase = phases[(number + 1) % len(phases)]
            zero_state, zero_draw = step(phase)
            if number == 0:
                tried = pairs + more_pairs
            else:
                first = number % PROBES
                tried = pairs[first : first + LATER_PHASE_PROBES]
            for a, b in tried:
                a_state, a_draw = step(a | phase)
                b_state, b_draw = step(b | phase)
                sum_state, sum_draw = step((a ^ b) | phase)
                if a_state ^ b_state ^ sum_state != zero_state or a_state & counter != next_phase:
                    return None
                bent_outputs |= a_draw ^ b_draw ^ sum_draw ^ zero_draw
    except Exception:  # A user's engine may refuse a state.
        return None
    bent = bent_outputs if _is_built_in(cls) else _proved_bent_outputs(cls, phases, counter)
    return None if bent is None else Linear(phases, counter, ~bent)


def _proved_bent_outputs(cls: type, phases: tuple[int, ...], counter: int) -> int | None:
    """Return the mask of a draw's bits that are not linear, or None unless the step is proved linear."""
    from reroll.engines.analysis import proofs

    bent, states = proofs.bent_outputs(any_generator(cls), phases, counter), _all_states(cls)
    if bent is not None or states is None or counter:
        return bent
    try:
        steps = dict(zip(states, map(stepper(cls), states), strict=True))
    except Exception:  # A user's engine may refuse a state.
        return None
    bent = 0
    # Each state is checked as the sum of its lowest bit and the rest. By induction, that covers every sum.
    for packed in states:
        lowest_bit = packed & -packed
        four = steps[packed], steps[lowest_bit], steps[packed ^ lowest_bit], steps[0]
        if reduce(xor, (following for following, _ in four)):
            return None
        bent |= reduce(xor, (draw for _, draw in four))
    return bent


def _counters(cls: type) -> list[tuple[tuple[int, ...], int]]:
    """Return the `phases` and `counter`, as in `Linear`, of each field that goes round a short cycle.

    A field that is the whole state does not count: it leaves nothing to be linear, and may have other cycles.
    """
    size = len(state.word_bits(cls))
    if size == 1:
        return []
    rng = any_generator(cls)
    histories: dict[str, list[int]] = {
        name: [] for name, words in state.fields(cls) if words.length is None and words.bits <= 64
    }
    # This is long enough to see the longest cycle twice.
    for _ in range(2 * MAX_COUNTER_PERIOD + 1):
        rng.draw()
        for name, history in histories.items():
            history.append(getattr(rng, name))

    def packed_alone(value: int, position: int) -> int:
        return state.pack(cls, [value if i == position else 0 for i in range(size)])

    # `position` is the index of each field's first word, among all the words of the state.
    found, position = [], 0
    for name, words in state.fields(cls):
        if name in histories and (cycle := _cycle_of(histories[name])):
            phases = tuple(packed_alone(value, position) for value in cycle)
            found.append((phases, packed_alone((1 << words.bits) - 1, position)))
        position += len(words.widths)
    return found


def _cycle_of(values: list[int]) -> list[int]:
    """Return the values up to the first one's return, if the whole list repeats those, and otherwise nothing."""
    if values[0] not in values[1 : MAX_COUNTER_PERIOD + 1]:
        return []
    period = values.index(values[0], 1)
    return values[:period] if values[period:] == values[:-period] else []


@once_for_each_core
def modular_step(cls: type) -> ModularMap | None:
    """Return the step if it is a matrix and a constant modulo some number, for states whose words are below that."""
    size, rng, source = len(state.word_bits(cls)), any_generator(cls), random.Random(0)
    if size > MAX_MODULAR_WORDS or _has_exceptions(cls) or any(words.is_real for _, words in state.fields(cls)):
        return None
    visited = []
    for _ in range(size + PROBES):
        rng.draw()
        visited.append(state.get_words(rng))
    del visited[:size]  # seeding may leave a word out of range

    def step(words: list[int]) -> list[int]:
        state.set_words(rng, words)
        rng.draw()
        return state.get_words(rng)

    try:
        # An affine step f has f(a) + f(b) - f(a + b) - f(0) equal to 0 modulo its modulus. So the greatest common
        # divisor of many such sums is that modulus, and is 1 for most other steps.
        modulus, origin = 0, step([0] * size)
        half = max(map(max, visited)) // 2 + 1  # The sum of two words below this is still about in range.
        for _ in range(PROBES):
            a, b = ([source.randrange(half) for _ in range(size)] for _ in range(2))
            results = zip(step(a), step(b), step([x + y for x, y in zip(a, b, strict=True)]), origin, strict=True)
            modulus = math.gcd(modulus, *(x + y - z - c for x, y, z, c in results))
        if modulus < 2:
            return None
        # The step of each unit vector gives a column of the matrix.
        units = [step([int(i == j) for i in range(size)]) for j in range(size)]
        matrix = tuple(tuple((unit[i] - origin[i]) % modulus for unit in units) for i in range(size))
        guess = ModularMap(matrix, tuple(origin), modulus)
        if not all(guess.apply(words) == step(words) for words in visited):
            return None
    except Exception:  # A user's engine may refuse a state.
        return None
    return guess if _is_built_in(cls) or _is_proved_modular(cls, modulus) else None


def _is_proved_modular(cls: type, modulus: int) -> bool:
    """Whether the step is proved affine modulo this number. Some generators keep their words from 1, and not from 0."""
    from reroll.engines.analysis import proofs

    rng = any_generator(cls)
    return proofs.is_modular(rng, modulus, modulus - 1) or proofs.is_modular(rng, modulus, modulus, lowest_result=1)
