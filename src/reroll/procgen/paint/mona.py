"""The 132-byte format of Mona (2014), a demo for the Atari XL by Jakub "Ilmenit" Debski.

A painting is 64 random walks in four colours, each shorter than the last. A walk starts from a word of 16 bits,
which is both its first position and the low half of its generator's state. The encoder is greedy: for each stroke, a
compiled kernel scores every word.
"""

import ctypes
import itertools
import struct
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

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
_GAIN = 2**14  # The most that one pixel can gain. The sum over the longest stroke's 2,048 steps fits in 32 bits.
_POLYNOMIAL = 0x04C11DB7  # The demo's generator is a shift register with the polynomial of CRC-32.
_HURRIED_STRIDE = 61  # Once time is up, a stroke tries only one word in this many.
_PARTS = 16  # The words are tried in this many parts, which the threads share.


def steps_of(stroke: int) -> int:
    return 32 * (STROKES - stroke)


def walk(state: int, heading: int, word: int, steps: int, visit: Callable[[int], object]) -> tuple[int, int]:
    """Visit each point of a stroke as y * 256 + x, on the canvas or not. Return the next stroke's state and heading."""
    state, x, y = (state & 0xFFFF0000) | word, word & 255, word >> 8
    for _ in range(steps):
        fell_out, state = state >> 31, (state << 1) & 0xFFFFFFFF
        if fell_out:
            state ^= _POLYNOMIAL
            heading = state & 255
        # Bit 7 of the heading gives the direction, and bit 1 the axis.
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
    state, *words = LAYOUT.unpack(data)
    heading, canvas = 0, np.full(WORDS, BLACK)
    for stroke, word in enumerate(words):
        state, heading = _paint(canvas, stroke, state, heading, word)
    return Image.fromarray(COLOURS[canvas.reshape(256, 256)[:HEIGHT, :WIDTH]])


def _paint(canvas: Array, stroke: int, state: int, heading: int, word: int) -> tuple[int, int]:
    """Paint one stroke on the canvas, and return the next stroke's state and heading."""
    points: list[int] = []
    after = walk(state, heading, word, steps_of(stroke), points.append)
    canvas[points] = stroke % 4
    return after


def _gain_of(state: int, heading: int, word: int, steps: int, first_gain: Callable[[int], int]) -> int:
    """Return the sum of the gains along a stroke. This is the function that is compiled."""
    total = 0

    def visit(point: int) -> None:
        nonlocal total
        total += first_gain(point)

    walk(state, heading, word, steps, visit)
    return total


@cache
def _kernel() -> Kernel:
    """Compile `_gain_of` with a lane for each word.

    A walk may cross itself. So each point is stamped with the lane's word, and gains nothing if it has that stamp.
    """
    # The kernel gets two buffers from `best_word`: number 0 has the state, heading and steps, and number 1 the gains.
    # The stamps are its scratch memory, which must start as WORDS, a stamp that no word has.
    stamps = ir.Array()

    def begin(walker: Walker, word: ir.Node) -> None:
        for stamp in (walker.g.const(WORDS), word):  # these two only give the array its size and range
            walker.memory.store_row(stamps, walker.g.const(WORDS), stamp)

    def gain_at(walker: Walker, point: ir.Node) -> ir.Node:
        word, point = walker.input("lane", 0, WORDS - 1), walker.g.clamp(point, 0, WORDS - 1)
        is_again = walker.g.op(Op.EQ, walker.memory.load_row(stamps, point), word)
        walker.memory.store_row(stamps, point, word)
        return walker.g.op(Op.SELECT, is_again, 0, fetch(walker.g, Buffer(1, 32, -_GAIN, _GAIN), point))

    def run(machine: Interpreter) -> tuple[ir.Node | int, ...]:
        word = machine.graph.input("lane", 0, WORDS - 1)
        state, heading, steps = (
            fetch(machine.graph, Buffer(0, 64, 0, top), at) for at, top in enumerate((2**32 - 1, 255, 2048))
        )
        machine.deferred(begin, [word])
        return (machine.call(_gain_of, state, heading, word, steps, first_gain),)

    first_gain = Primitive(lambda machine, point: machine.deferred(gain_at, [point], Leaf("int", -_GAIN, _GAIN)))
    return Kernel([trace(run).results[0]], 32, Shape(1, 1))


def best_word(state: int, heading: int, stroke: int, gains: Array, pool: ThreadPoolExecutor, every: int = 1) -> int:
    """Return the best of all words, or of one in `every`.

    `gains` says what painting each point would gain. The kernel reads it unchecked, as WORDS contiguous int32 values,
    each at most _GAIN in size.
    """
    kernel, given = _kernel(), (ctypes.c_uint64 * 3)(state, heading, steps_of(stroke))
    buffers, stop = (ctypes.c_void_p * 2)(ctypes.addressof(given), gains.ctypes.data), ctypes.create_string_buffer(1)

    def best_of(words: Array) -> tuple[int, int]:
        """Return (-gain, word) for the best of at most BLOCK words. `min` then prefers the lowest word in a tie."""
        totals, stamps = np.empty(BLOCK, np.int32), np.full(kernel.scratch_bytes // 4, WORDS, np.uint32)
        kernel.call(words.ctypes.data, len(words), 0, totals.ctypes.data, buffers, stamps.ctypes.data, stop)
        place = totals[: len(words)].argmax()
        return -int(totals[place]), int(words[place])

    words = np.arange(0, WORDS, every).astype(np.uint16)
    return min(pool.map(best_of, np.array_split(words, _PARTS)))[1]


def encode(picture: Image.Image, weights: Array, clock: Clock) -> Iterator[tuple[float, bytes]]:
    """Yield (error, file) for each starting state in turn. Each stroke is the best at its turn."""
    errors = np.zeros((4, 256, 256))
    squares = (np.asarray(picture.convert("RGB"), float) - COLOURS[:, None, None].astype(float)) ** 2
    errors[:, :HEIGHT, :WIDTH] = squares.sum(axis=3) * weights
    # `costs[colour, point]` is the error of that colour at that point, and is 0 off the canvas.
    costs = np.rint(errors * (_GAIN / errors.max())).astype(np.int32).reshape(4, WORDS)
    points = np.arange(WORDS)
    with ThreadPoolExecutor(usable_cores()) as pool:
        for attempt in itertools.count():
            # Only the state's high half matters. It starts as the demo's, and an odd stride goes through all values.
            state = ((attempt * 40503 + 0x7EC8) % WORDS) << 16
            heading, canvas = 0, np.full(WORDS, BLACK)
            numbers = [state]
            for stroke in range(STROKES):
                if clock.is_over() and attempt:
                    return
                gains = costs[canvas, points] - costs[stroke % 4]
                every = _HURRIED_STRIDE if clock.is_over() else 1  # The first painting must be finished all the same.
                numbers.append(best_word(state, heading, stroke, gains, pool, every))
                state, heading = _paint(canvas, stroke, state, heading, numbers[-1])
            yield float(costs[canvas, points].sum()), LAYOUT.pack(*numbers)
