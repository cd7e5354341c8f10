"""Many values of a distribution at once. The same Python is compiled, so they are those of one call after another."""

import ctypes
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.ir.node import Buffer
from reroll.compiler.vector import Interpreter, Primitive, Unsupported, lists, numbers, sequences, stored, trace
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator
from reroll.errors import RerollError
from reroll.procgen.distributions import Distribution, named
from reroll.sweep.spaces.base import fetch

Array = np.ndarray[Any, Any]

MAX_VALUES = 2**31
WORTH_COMPILING = 50_000
_CHUNK = 2**14  # values in one call, which stay in the cache


def fill(distribution: str | Distribution, rng: Engine, count: int) -> Array:
    """An array of values, with a row for each vector. The distribution is any function from a generator to reals."""
    function = named(distribution) if isinstance(distribution, str) else distribution
    if not 0 <= count <= MAX_VALUES:
        raise RerollError(f"The count must be from 0 to {MAX_VALUES:,}.")
    values = np.empty((count, *np.shape(function(rng.copy()))))
    kernel = _kernel(function, cast(Any, type(rng)), values[:1].size) if count >= WORTH_COMPILING else None
    done = _fill_compiled(kernel, rng, values) if kernel else 0
    for index in range(done, count):
        values[index] = function(rng)
    return values


class _Filler(NamedTuple):
    kernel: Kernel
    words: int


def _fill_compiled(filler: _Filler, rng: Engine, values: Array) -> int:
    """Returns how many it made. If the kernel is ever unsure, plain Python goes on from there."""
    kernel, offsets, stop = filler.kernel, (ctypes.c_uint16 * 1)(), ctypes.create_string_buffer(1)
    given, out = np.array([0, *state.get_words(rng)], np.uint64), np.zeros((1 + filler.words, BLOCK), np.uint64)
    scratch, buffers = np.empty(kernel.scratch_bytes // 8, float), (ctypes.c_void_p * 1)(given.ctypes.data)
    made, done = scratch[kernel.kept_at // 8 :], 0
    while done < len(values):
        part = values[done : done + _CHUNK]
        given[0] = len(part)
        kernel.call(offsets, 1, 0, out.ctypes.data, buffers, scratch.ctypes.data, stop)
        if out[0, 0]:
            break
        part.ravel()[:], given[1:], done = made[: part.size], out[1:, 0], done + len(part)
    state.set_words(rng, given[1:].tolist())
    return done


def _make(function: Distribution, engine: type[Engine], words: Any, count: int, write: Any) -> Any:
    rng = any_generator(engine)
    state.set_words(rng, words)
    for index in range(count):
        write(index, function(rng))
    return tuple(state.get_words(rng))


@cache
def _kernel(function: Distribution, engine: type[Engine], width: int) -> _Filler | None:
    def run(m: Interpreter) -> Any:
        def write(m: Interpreter, index: Any, value: Any) -> None:
            first = m.g.op("mul", m.g.clamp(m.g.node(index), 0, _CHUNK - 1), width)
            for axis, part in enumerate(value if isinstance(value, tuple) else (value,)):
                stored.store(m, tape, m.g.op("add", first, axis), numbers.as_float(m, part))

        tape, widths = lists.new_stored_list(m), enumerate(state.word_bits(engine), 1)
        words = tuple(fetch(m.g, Buffer(0, 64, 0, 2**bits - 1), place) for place, bits in widths)
        after = m.call(_make, function, engine, words, fetch(m.g, Buffer(0, 64, 1, _CHUNK), 0), Primitive(write))
        return m.memory[m.layouts[tape].shape.array], [m.g.node(word) for word in sequences.unpack(m, after)]

    try:
        _, result, undecided = trace(run)
        tape, words = result or (None, [])
        return _Filler(Kernel([undecided, *words], 64, Shape(1, 1, True), keep=tape), len(words)) if tape else None
    except Unsupported:
        return None
