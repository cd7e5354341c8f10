"""The space of coordinates in one world."""

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reroll.compiler.backend.sieve import Sifted
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Value, settle
from reroll.compiler.ir.graph import fetch
from reroll.compiler.ir.node import Buffer, Node
from reroll.compiler.ir.opcodes import Op
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.kinds import check_fields
from reroll.sweep.spaces.base import (
    STATES,
    Controls,
    Numbers,
    Piece,
    Seeding,
    Sifter,
    Start,
    TracedStart,
    joined,
    size_of,
)

MAX_SIDE = 2**31  # points; a row's number then fits in 32 bits, and a point's number in 63
_LONG_ROW = 2**13  # points; such a row repays a call of its own


class Point(NamedTuple):
    x: int
    z: int

    def __str__(self) -> str:
        return f"{self.x},{self.z}"


@dataclass(frozen=True)
class Grid:
    """Points in ascending order of x, and then of z. At each, the generator starts from `seed`."""

    x: range
    z: range
    seed: float | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        for side in (self.x, self.z):
            if not (side and side.step > 0):
                raise RerollError("Each side of a grid must be a rising range that is not empty.")
            if size_of(side) > MAX_SIDE or max(-side[0], side[-1]) >= 2**62:
                raise RerollError("A side of a grid may have at most 2^31 points, within 2^62 of the origin.")

    @property
    def size(self) -> int:
        return size_of(self.x) * size_of(self.z)

    def point(self, number: int) -> Point:
        row, column = divmod(number, size_of(self.z))
        return Point(self.x[row], self.z[column])

    def number(self, point: Sequence[int]) -> int | None:
        x, z = point
        return self.x.index(x) * size_of(self.z) + self.z.index(z) if x in self.x and z in self.z else None


class Points(Numbers):
    """The points of a grid that have the given numbers. The filter gets (x, z) in place of a seed.

    Long rows are sifted one at a time, with the row's number in a buffer, so that the kernel works out x's part once.
    With `in_rows`, `numbers` must be a list, or a range from 0.
    """

    def __init__(self, engine: type[Engine], grid: Grid, numbers: Sequence[int], in_rows: bool = True) -> None:
        self._seed = seed = engine.seeds.start if grid.seed is None else engine.checked_seed(grid.seed)
        super().__init__(numbers, lambda _: Seeding(engine).start(seed))
        self.engine, self.grid, self._width = engine, grid, size_of(grid.z)
        self._in_rows = in_rows and self.listed is None and self._width >= _LONG_ROW

    def __reduce__(self) -> tuple[object, ...]:
        return Points, (self.engine, self.grid, self.numbers, self._in_rows)

    def point(self, index: int) -> Start:
        return self.start(0), self.grid.point(self.numbers[index])

    def describe(self, index: int) -> str:
        return f"point {self.grid.point(self.numbers[index])}"

    def trace_point(self, machine: Interpreter) -> TracedStart:
        graph = machine.graph
        if self._in_rows:
            row = fetch(graph, Buffer(STATES, 32, 0, size_of(self.grid.x) - 1), 0)
            column = graph.input("lane", 0, self._width - 1)
        else:
            _, seed = super().trace_point(machine)
            assert isinstance(seed, Node | int)
            number = graph.node(seed)
            row, column = graph.op(Op.DIV, number, self._width), graph.op(Op.MOD, number, self._width)

        def along(side: range, place: Node) -> Value:
            """The coordinate at this place of a side."""
            place = graph.clamp(place, 0, size_of(side) - 1)
            return settle(graph.op(Op.ADD, graph.op(Op.MUL, place, side.step), side.start))

        rng = machine.call(Seeding(self.engine).start, self._seed)
        return rng, (along(self.grid.x, row), along(self.grid.z, column))

    def sift(self, sieve: Sifter, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        if not self._in_rows:
            return super().sift(sieve, first, count, controls, list_hits)
        row = (ctypes.c_uint32 * 1)()
        buffers = controls.buffers(None, None, row)

        def rows(at: int, end: int) -> Iterator[Piece]:
            while at < end:
                row[0], column = divmod(at, self._width)
                size = min(end - at, self._width - column)
                yield size, sieve.sift(column, size, buffers, controls.stop, list_hits)
                at += size

        return joined(rows(first, first + count))

    def as_numbers(self) -> Numbers:
        return Points(self.engine, self.grid, self.numbers, in_rows=False)
