"""The 132-byte format of Mona (2014), a demo for the Atari XL by Jakub "Ilmenit" Debski: 64 walks in four colours."""

import ctypes
import itertools
import struct
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Primitive
from reroll.compiler.ir import node as ir
from reroll.compiler.ir.graph import fetch
from reroll.compiler.ir.node import Buffer
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf
from reroll.compiler.pipeline import trace
from reroll.compiler.vectorise.walker import Walker
from reroll.cores import usable_cores
from reroll.errors import RerollError
from reroll.procgen.exact import Array
from reroll.procgen.paint.timing import Clock

WIDTH, HEIGHT, STROKES, WORDS = 128, 96, 64, 2**16
LAYOUT = struct.Struct(f"<I{STROKES}H")
COLOURS = np.array([(0xFF, 0xE2, 0x89), (0xE9, 0x9E, 0x45), (0xA5, 0x5A, 0x00), (0, 0, 0)], np.uint8)
BLACK = 3
_GAIN = 2**14  # for one pixel, at most; 2,048 of them fit in 32 bits


def steps_of(stroke: int) -> int:
    return 32 * (STROKES - stroke)


def walk(state: int, heading: int, word: int, steps: int, visit: Callable[[int], Any]) -> tuple[int, int]:
    """Visits each point as y * 256 + x, on the canvas or not. The next stroke gets the state and the heading."""
    state, x, y = (state & 0xFFFF0000) | word, word & 255, word >> 8
    for _ in range(steps):
        fell_out, state = state >> 31, (state << 1) & 0xFFFFFFFF
        if fell_out:
            state ^= 0x04C11DB7
            heading = state & 255
        step = 1 - ((heading >> 6) & 2)
        if heading & 2:
            x = (x + step) & 127
        else:
            y = (y + step) & 127
        visit((y << 8) | x)
    return state, heading


def decode(data: bytes) -> Image.Image:
    if len(data) != LAYOUT.size:
        raise RerollError(f"A Mona painting has exactly {LAYOUT.size} bytes, and this has {len(data):,}.")
    (state, *words), heading, canvas = LAYOUT.unpack(data), 0, np.full(WORDS, BLACK)
    for stroke, word in enumerate(words):
        state, heading = _paint(canvas, stroke, state, heading, word)
    return Image.fromarray(COLOURS[canvas.reshape(256, 256)[:HEIGHT, :WIDTH]])


def _paint(canvas: Array, stroke: int, state: int, heading: int, word: int) -> tuple[int, int]:
    points: list[int] = []
    after = walk(state, heading, word, steps_of(stroke), points.append)
    canvas[points] = stroke % 4
    return after


def _gain_of(state: int, heading: int, word: int, steps: int, first_gain: Callable[[int], int]) -> int:
    total = 0

    def visit(point: int) -> None:
        nonlocal total
        total += first_gain(point)

    walk(state, heading, word, steps, visit)
    return total


@cache
def _kernel() -> Kernel:
    """For each word, what its stroke would gain. Each point is stamped with the word, so that it counts once."""
    stamps = ir.Array()

    def begin(w: Walker, word: ir.Node) -> None:
        for stamp in (w.g.const(WORDS), word):  # these two only give the array its size and range
            w.memory.store_row(stamps, w.g.const(WORDS), stamp)

    def gain_at(w: Walker, point: ir.Node) -> ir.Node:
        word, point = w.input("lane", 0, WORDS - 1), w.g.clamp(point, 0, WORDS - 1)
        is_again = w.g.op(Op.EQ, w.memory.load_row(stamps, point), word)
        w.memory.store_row(stamps, point, word)
        return w.g.op(Op.SELECT, is_again, 0, fetch(w.g, Buffer(1, 32, -_GAIN, _GAIN), point))

    def run(m: Interpreter) -> tuple[Any, ...]:
        word = m.graph.input("lane", 0, WORDS - 1)
        state, heading, steps = (
            fetch(m.graph, Buffer(0, 64, 0, top), at) for at, top in enumerate((2**32 - 1, 255, 2048))
        )
        m.deferred(begin, [word])
        return (m.call(_gain_of, state, heading, word, steps, first_gain),)

    first_gain = Primitive(lambda m, point: m.deferred(gain_at, [point], Leaf("int", -_GAIN, _GAIN)))
    return Kernel([trace(run).results[0]], 32, Shape(1, 1))


def best_word(state: int, heading: int, stroke: int, gains: Array, pool: ThreadPoolExecutor, every: int = 1) -> int:
    """The best of all words, or of every `every`-th one. `gains` says what painting each point would gain."""
    kernel, given = _kernel(), (ctypes.c_uint64 * 3)(state, heading, steps_of(stroke))
    buffers, stop = (ctypes.c_void_p * 2)(ctypes.addressof(given), gains.ctypes.data), ctypes.create_string_buffer(1)

    def best_of(words: Array) -> tuple[int, int]:
        totals, stamps = np.empty(BLOCK, np.int32), np.full(kernel.scratch_bytes // 4, WORDS, np.uint32)
        kernel.call(words.ctypes.data, len(words), 0, totals.ctypes.data, buffers, stamps.ctypes.data, stop)
        place = totals[: len(words)].argmax()
        return -int(totals[place]), int(words[place])

    words = np.arange(0, WORDS, every).astype(np.uint16)
    return min(pool.map(best_of, np.array_split(words, 16)))[1]


def encode(picture: Image.Image, weights: Array, clock: Clock) -> Iterator[tuple[float, bytes]]:
    """A painting for each starting state in turn, with its error. Each stroke is the best for the canvas so far."""
    errors = np.zeros((4, 256, 256))
    squares = (np.asarray(picture.convert("RGB"), float) - COLOURS[:, None, None].astype(float)) ** 2
    errors[:, :HEIGHT, :WIDTH] = squares.sum(axis=3) * weights
    costs, points = np.rint(errors * (_GAIN / errors.max())).astype(np.int32).reshape(4, WORDS), np.arange(WORDS)
    with ThreadPoolExecutor(usable_cores()) as pool:
        for attempt in itertools.count():
            state, heading, canvas = ((attempt * 40503 + 0x7EC8) % WORDS) << 16, 0, np.full(WORDS, BLACK)
            numbers = [state]
            for stroke in range(STROKES):
                if clock.is_over() and attempt:
                    return
                gains = costs[canvas, points] - costs[stroke % 4]
                every = 61 if clock.is_over() else 1  # the first must be finished all the same
                numbers.append(best_word(state, heading, stroke, gains, pool, every))
                state, heading = _paint(canvas, stroke, state, heading, numbers[-1])
            yield float(costs[canvas, points].sum()), LAYOUT.pack(*numbers)
