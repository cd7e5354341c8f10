"""What a line says about the bits of single draws.

A line's condition is a graph over its call's draws. A *window* is a part of that which bears on one run of bits of one
draw. For example, `(draw >> 16) % 6 == 2` is the window of bits 16 and up, with the modulus 6. Whatever has no such
form is left out, since replay checks every proposal in full. These windows are runs of bits, and have nothing to do
with the windows of positions in `crack.live` or those of the compiler's tables.
"""

from collections.abc import Iterator
from typing import NamedTuple

from reroll.compiler.analysis.known_bits import conjuncts
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import constant_of, is_power_of_two, split_words
from reroll.crack.solvers.plan import Placed
from reroll.engines import Engine


class Window(NamedTuple):
    """Some bits of a draw, read as a number, lie from `lo` to `hi` or, with a modulus, leave the remainder `lo`.

    `low` and `top` number bits, and `lo` and `hi` are values. So `3 <= (draw >> 8) % 256 <= 7` has low 8, top 16, lo 3
    and hi 7. Its `start` is 3 * 256, and its `width` 5 * 256. The ends count modulo 2**bits, so `lo` may be negative.
    """

    position: int  # of the draw
    low: int  # the lowest of the bits
    top: int  # the bit past the highest
    lo: int  # the least value of those bits, or their remainder
    hi: int  # their greatest value, which is included
    modulus: int | None = None

    @property
    def bits(self) -> int:
        return self.top - self.low

    @property
    def start(self) -> int:
        """The least value that `draw % 2**top` can have. This is for a window with no modulus."""
        return self.lo << self.low

    @property
    def width(self) -> int:
        """The number of values that `draw % 2**top` can have. They are consecutive, and begin at `start`."""
        return (self.hi - self.lo + 1) << self.low

    def is_whole_draw(self, engine: type[Engine]) -> bool:
        return self.bits == engine.draw_bits and self.lo == self.hi and not self.modulus


class _Field(NamedTuple):
    """A run of one draw's bits, as in a `Window`. The draw is counted from its call's first."""

    draw: int
    low: int
    top: int

    def window(self, position: int, lo: int, hi: int, modulus: int | None = None) -> Window:
        return Window(position + self.draw, self.low, self.top, lo, hi, modulus)


def whole_draws(engine: type[Engine], lines: list[Placed]) -> dict[int, int]:
    """The draws that the lines give in full, by their positions."""
    found = (window for line in lines for window in windows(line))
    return {window.position: window.lo % (1 << engine.draw_bits) for window in found if window.is_whole_draw(engine)}


def first_run(draws: dict[int, int], length: int) -> int | None:
    """The first position from which `length` draws in a row are known."""
    return next((start for start in draws if all(start + i in draws for i in range(length))), None)


def windows(line: Placed) -> Iterator[Window]:
    """Yield the windows that hold wherever the line does."""
    for part in conjuncts(line.condition):
        is_negated = part.op == Op.NOT
        test = part.args[0] if is_negated else part
        if test.op != Op.WITHIN or test.args[0].kind != "int":
            continue
        number, (lo, hi) = test.args[0], test.detail  # the detail of WITHIN is its bounds, both included
        if not is_negated:
            yield from _windows(line.position, number, lo, hi)
        elif lo == number.lo:  # what is outside an interval at one end of the range is an interval too
            yield from _windows(line.position, number, hi + 1, number.hi)
        elif hi == number.hi:
            yield from _windows(line.position, number, number.lo, lo - 1)


def _windows(position: int, number: Node, lo: int, hi: int) -> Iterator[Window]:
    """Yield the windows that follow from lo <= number <= hi, in a call whose first draw is at `position`."""
    if parts := split_words(number):  # two draws side by side, as in a double
        low, high, shift = parts  # `low` and `high` are nodes here: number == low + (high << shift)
        yield from _windows(position, high, lo >> shift, hi >> shift)
        if lo >> shift == hi >> shift:
            yield from _windows(position, low, lo % (1 << shift), hi % (1 << shift))
    elif (modulus := constant_of(number, Op.MOD)) and modulus > 0:
        if lo == hi and (field := _field(number.args[0])):
            yield field.window(position, lo, hi, modulus)
    elif (mask := constant_of(number, Op.AND)) and (offset := constant_of(number.args[0], Op.ADD)):
        # The number is `(x + offset) & mask`, which is how a word is made signed. This takes the field of x.
        field = _field(number.args[0].args[0])
        if field and mask == (1 << (field.top - field.low)) - 1:
            yield field.window(position, lo - offset, hi - offset)
    elif field := _field(number):
        yield field.window(position, lo, hi)


def _field(node: Node) -> _Field | None:
    """The node as a run of one draw's bits, if it is only shifts and masks of a draw."""
    if node.op == Op.INPUT:
        # An input's detail says which of the call's draws it is. It is None if that depends on earlier draws, or if the
        # input is a word of the state (see `rolls.symbolic`).
        return None if node.detail is None else _Field(node.detail, 0, node.hi.bit_length())
    if node.op not in (Op.SHR, Op.AND) or not node.args[1].is_const:
        return None
    inner, constant = _field(node.args[0]), node.args[1].detail  # the shift's count, or the mask
    if inner is None:
        return None
    if node.op == Op.SHR:
        return inner._replace(low=inner.low + constant)
    if is_power_of_two(constant + 1):
        return inner._replace(top=min(inner.top, inner.low + constant.bit_length()))
    return None
