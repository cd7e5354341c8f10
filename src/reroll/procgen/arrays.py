"""Makes many values of a distribution at once.

For a large count, the distribution's own Python is compiled into a kernel of one lane, which loops and writes each
value to memory. So the values are exactly those of one call after another.

The function that is compiled is `_make`. Its argument `write` has no Python behind it: `pass_on` stands for it while
the function is analysed, and `write` in `_kernel` makes the stores when it is vectorised. `_kernel` and
`_compiled_parts` must agree on the kernel's memory:

    buffer 0    in:  the count of values, and then the words of the generator's state
    outputs     out: whether it gave up, and then the words of the new state
    scratch     out: the values, from `kernel.kept_at` on, each of `width` numbers of 8 bytes

If the kernel gives up, its whole chunk is thrown away, and plain Python goes on from the state before that chunk.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Primitive
from reroll.compiler.frontend.operations.iteration import unpack
from reroll.compiler.ir import node as ir
from reroll.compiler.ir.graph import fetch
from reroll.compiler.ir.node import Buffer, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.pipeline import trace
from reroll.compiler.results import Number
from reroll.compiler.vectorise.lanes import Lanes
from reroll.compiler.vectorise.walker import Walker
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator
from reroll.errors import RerollError
from reroll.kinds import checks_kinds
from reroll.procgen.distributions import Distribution, named
from reroll.procgen.exact import EXACT_IN_FLOAT, INTEGERS, Array, exact_array, with_part

MAX_VALUES = 2**31
WORTH_COMPILING = 50_000  # For fewer values than this, plain Python is done before the compiler would be.
_FEW_WORDS = 32  # A state with more words takes longer to compile, and WORTH_COMPILING grows in proportion.
_TRIALS = 256  # The calls that must leave an engine's extras alone. More would delay every large array.
_CHUNK = 2**14  # The values in one call of the kernel. This many stay in the processor's cache.


@checks_kinds
def fill(distribution: str | Distribution, rng: Engine, count: int) -> Array:
    """An array of values, with a row for each vector. The distribution is any function of a generator.

    Its type is the first of bool, int64, uint64, float64 and object that holds every value exactly.
    """
    function = named(distribution) if isinstance(distribution, str) else distribution
    if not 0 <= count <= MAX_VALUES:
        raise RerollError(f"The count must be from 0 to {MAX_VALUES:,}.")
    return fill_part(function, rng, count, count)


def fill_part(function: Distribution, rng: Engine, count: int, total: int) -> Array:
    """Do the work of `fill` for one of several parts. `total`, the count of all of them, decides whether to compile."""
    first = exact_array([function(rng.copy())])
    least = WORTH_COMPILING * max(len(state.word_bits(type(rng))) // _FEW_WORDS, 1)
    is_worth_it = total >= least and first.dtype != object and _needs_only_words(function, rng)
    engine: type = type(rng)
    filler = _kernel(function, engine, first.size) if is_worth_it else None
    # The kernel makes as many as it can, and plain Python the rest.
    values, done = np.empty((count, *first.shape[1:]), first.dtype), 0
    for part in _compiled_parts(filler, rng, count, first.size) if filler else ():
        values = with_part(values, done, part.reshape(-1, *values.shape[1:]))
        done += len(part) // first.size
    for start in range(done, count, _CHUNK):
        part = exact_array([function(rng) for _ in range(min(_CHUNK, count - start))])
        if part.shape[1:] != values.shape[1:]:
            raise RerollError("The function must give the same number of values each time.")
        values = with_part(values, start, part)
    return values


def _needs_only_words(function: Distribution, rng: Engine) -> bool:
    """Whether trials show that the function neither uses nor changes the engine's extras, which a kernel lacks."""
    whole, bare = rng.copy(), rng.copy()
    bare.forget_extras()
    try:
        return all(
            np.array_equal(function(whole), function(bare))
            and all(getattr(whole, name) == getattr(rng, name) for name in rng.extras)
            for _ in range(_TRIALS if rng.extras else 0)
        )
    except RerollError:
        return False


class _Form(NamedTuple):
    written: type[np.generic]  # The NumPy type in which a kernel writes each number.
    meant: type[np.generic]  # The type to which the numbers are then converted.


class _Filler(NamedTuple):
    kernel: Kernel
    words: int  # The number of words in the engine's state.
    form: _Form


def _compiled_parts(filler: _Filler, rng: Engine, count: int, width: int) -> Iterator[Array]:
    """Yield flat parts of `count` values with `width` numbers each. A part is overwritten by the next.

    This stops early if the kernel meets a case that it leaves to Python. Either way, `rng` ends after the last part.
    """
    kernel = filler.kernel
    one_lane, stop_flag = (ctypes.c_uint16 * 1)(), ctypes.create_string_buffer(1)
    given = np.array([0, *state.get_words(rng)], np.uint64)  # The count, and then the state.
    out = np.zeros((1 + filler.words, BLOCK), np.uint64)  # In column 0: whether it gave up, and then the new state.
    buffers = (ctypes.c_void_p * 1)(given.ctypes.data)
    scratch = np.empty(kernel.scratch_bytes // 8, filler.form.written)
    made = scratch[kernel.kept_at // 8 :]  # The kernel leaves its values in this part of its scratch memory.
    for done in range(0, count, _CHUNK):
        size = min(_CHUNK, count - done)
        given[0] = size
        kernel.call(one_lane, 1, 0, out.ctypes.data, buffers, scratch.ctypes.data, stop_flag)
        if out[0, 0]:
            break
        given[1:] = out[1:, 0]
        yield made[: size * width].astype(filler.form.meant, copy=False)
    state.set_words(rng, given[1:].tolist())


def _encoded(machine: Lanes, parts: list[Node]) -> tuple[_Form, list[Node]]:
    """Convert one value's numbers to a common type of 64 bits, and return that form with the new nodes.

    Bools and integers that a double holds exactly, such as a die's, are written as doubles and converted back. Only
    larger integers are written as they are. One that does not fit its type is left to Python.
    """
    nodes = [machine.g.op(Op.FLAG, part) if part.kind == "bool" else part for part in parts]
    lowest, highest = min(node.lo for node in nodes), max(node.hi for node in nodes)
    if any(node.kind == "float" for node in nodes):
        form = _Form(np.float64, np.float64)
    elif all(part.kind == "bool" for part in parts):
        form = _Form(np.float64, np.bool_)
    elif max(-lowest, highest) <= EXACT_IN_FLOAT:  # Given integers, the kernel would choose how wide to write them.
        form = _Form(np.float64, np.int64)
    else:
        form = _Form(np.uint64, np.uint64) if lowest >= 0 and highest >= 2**63 else _Form(np.int64, np.int64)
    nodes = [node if node.kind == "float" else machine.confine(node, *INTEGERS[form.written]) for node in nodes]
    if form.written is np.float64:
        nodes = [node if node.kind == "float" else machine.g.op(Op.FLOAT, node) for node in nodes]
    return form, nodes


def _make(
    function: Distribution, engine: type[Engine], words: Sequence[int], count: int, write: Callable[[int, object], None]
) -> list[int]:
    """Write `count` values from this state, and return the new state. This is the function that is compiled."""
    rng = any_generator(engine)
    state.set_words(rng, words)
    for index in range(count):
        write(index, function(rng))
    return state.get_words(rng)


@cache
def _kernel(function: Distribution, engine: type[Engine], width: int) -> _Filler | None:
    """Compile `_make` for a function whose values have `width` numbers. Return None if that cannot be done."""
    tape, forms = ir.Array(), set[tuple[_Form, int]]()

    def write(walker: Walker, index: Node, *numbers: Node) -> None:
        """Store one value's numbers in the kernel's output. This runs while the kernel is being vectorised."""
        size = len(Number._fields)  # Each number comes as this many nodes, since it may be an int or a float.
        parts = [Number(*numbers[at : at + size]).joined(walker.lanes) for at in range(0, len(numbers), size)]
        if len(parts) != width or None in parts:
            raise Unsupported("a value that is no number", "return numbers")
        form, nodes = _encoded(walker.lanes, list(filter(None, parts)))
        forms.add((form, len(nodes)))
        first = walker.g.op(Op.MUL, walker.g.clamp(index, 0, _CHUNK - 1), width)
        for axis, node in enumerate(nodes):
            walker.memory.store_row(tape, walker.g.op(Op.ADD, first, axis), node)

    def pass_on(machine: Interpreter, index: Node | int, value: object) -> None:
        """Stand in for the `write` of `_make` while it is traced, and put off the store until vectorising."""
        parts = value if isinstance(value, tuple) else (value,)
        machine.deferred(write, [index, *(node for part in parts for node in Number.of(machine, part))])

    def run(machine: Interpreter) -> tuple[Node | int, ...]:
        widths = enumerate(state.word_bits(engine), 1)
        words = tuple(fetch(machine.graph, Buffer(0, 64, 0, 2**bits - 1), place) for place, bits in widths)
        count = fetch(machine.graph, Buffer(0, 64, 1, _CHUNK), 0)
        after = machine.call(_make, function, engine, words, count, Primitive(pass_on))
        return unpack(machine, after, len(words))

    try:
        traced = trace(run)
        if not traced.results or len(forms) != 1:  # It always raises, or its values differ in their type.
            return None
        kernel = Kernel(
            [traced.undecided, *traced.results], 64, Shape(1, 1, branches=True), kept_array=traced.arrays[tape]
        )
        return _Filler(kernel, len(traced.results), forms.pop()[0])
    except Unsupported:
        return None
