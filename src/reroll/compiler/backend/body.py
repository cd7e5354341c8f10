"""LLVM text for a whole graph on one group of lanes: its order, its loops and its memory.

A *group* is the lanes that run at once, in one or more vectors. Each node has a `Value` for each vector, or a single
scalar if it is uniform. An *item* of a schedule is a node, or a `Region` of nodes behind a branch.

A node is *uniform* if it is the same in every lane. A *mask* is a vector of bools. Every lane runs every instruction,
so a lane that has no use for a value computes it anyway, and that value must still be within its node's range. This is
why skipped regions and loops give constants in range, and why loads are clamped.

To add an operation that is plain arithmetic, change only `instructions.translate`. One that needs memory or a call
gets a case in `_compute`. `Op.LOOP` in `ir.opcodes` defines a rolled loop, and `_write_loop` shows its blocks.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from reroll.arithmetic import round_up
from reroll.compiler.backend.instructions import Type, Value, Writer, clamp, constant, translate
from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.node import Array, Loop, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import is_bounded
from reroll.compiler.ir.simplify import split_offset
from reroll.compiler.passes.regions import Region, in_regions
from reroll.compiler.passes.trimming import last_useful_store
from reroll.compiler.passes.widths import choose_widths, width_for

MAX_INT_BITS = 1024  # each 64 bits of each lane take code of their own, so a wider int is refused
MAX_FILLED_ROWS = 64  # filling a row takes a store in each call, so a longer array has its loads clamped instead
WORTH_A_BRANCH = 12  # the fewest instructions that a region must skip to repay its test
_ARRAY_ALIGNMENT = 16  # bytes


class Shape(NamedTuple):
    """How many lanes a kernel runs at once. Several vectors hide each other's latency, where one wide one would not."""

    lanes: int  # in one vector
    vectors: int
    branches: bool = False  # skip what no lane needs
    scalars: int = 0  # further lanes for the scalar units, in a kernel that has no loops, branches or arrays

    @property
    def size(self) -> int:
        return self.lanes * self.vectors + self.scalars


class Placement(NamedTuple):
    """An array in scratch memory. Lane j's item i is element number `i * shape.size + j` from its start."""

    start: int  # in bytes
    element: str  # LLVM's type
    rows: int  # one for each index; a spare row follows them, and takes the stores that are masked off
    filled_range: tuple[int, int] | None  # the range that every cell is always in, or None if cells begin as rubbish


class Body:
    """Writes a graph's instructions, in a function that has the pointers %buffers and %scratch. Use it in this order:

    1. Call `fill_arrays`. Its code need run only once, before the first group.
    2. Give each INPUT in `nodes` its values, with `count_up` or by setting `values`.
    3. Call `write`, once.
    4. Read the outputs with `get`.
    """

    def __init__(
        self,
        writer: Writer,
        outputs: list[tuple[Node, int]],
        shape: Shape,
        each_round: Callable[[], None] = lambda: None,
    ) -> None:
        """Each output comes with how many low bits of it are wanted. `each_round` writes more at the end of a round."""
        self.writer, self.shape, self._each_round = writer, shape, each_round
        self.widths = choose_widths(outputs)
        if max(self.widths.values()) > MAX_INT_BITS:
            raise Unsupported(f"a number of more than {MAX_INT_BITS} bits", "mask it, with & 0xFFFFFFFFFFFFFFFF")
        self.nodes = sorted(self.widths, key=lambda node: node.id)
        self.values: dict[Node, list[Value]] = {}  # one for each vector, or one scalar if it is uniform
        self.consecutive: dict[Node, Value] = {}  # inputs that count up from this, one a lane
        self._progressions: dict[tuple[Node, int], tuple[Value, int] | None] = {}
        self._by_loop: dict[Loop | None, list[Node]] = defaultdict(list)
        for node in self.nodes:
            self._by_loop[node.loop].append(node)
        self.arrays, self.scratch_bytes = _place_arrays(self.nodes, shape)
        self._schedule: Mapping[Loop | None, Sequence[Node | Region]] = self._by_loop
        if shape.branches:
            self._schedule = in_regions(self.nodes, (node for node, _ in outputs), WORTH_A_BRANCH)

    def type_of(self, node: Node) -> Type:
        element = "double" if node.kind == "float" else f"i{self.widths[node]}"
        return Type(element, 1 if node.uniform else self.shape.lanes)

    def get(self, node: Node, vector: int, lanes: int, bits: int | None = None) -> Value:
        """Return the node's value in one vector, with this many lanes.

        An int is resized to `bits`, if that is given.
        """
        type_ = Type(self.type_of(node).element, lanes)
        type_ = type_.of(bits) if bits and node.kind == "int" else type_
        if node.is_const:
            return constant(type_, node.constant)
        value = self.values[node][0 if node.uniform else vector]
        return self.writer.splat(self.writer.resize(value, type_.bits, node.lo < 0), lanes)

    def fill_arrays(self) -> None:
        """Initialise small arrays once, before all groups, to values in their range. Their loads then need no clamp."""
        writer = self.writer
        for placement in self.arrays.values():
            if placement.filled_range is None:
                continue
            row = Type(placement.element, self.shape.size)
            for number in range(placement.rows):
                address = writer.address("%scratch", "i8", placement.start + number * row.lanes * row.bits // 8)
                writer.store(constant(row, placement.filled_range[0]), address)

    def write(self, loop: Loop | None = None) -> None:
        """Write a loop's body, or by default all that is outside the loops."""
        self._write_items(self._schedule[loop])

    def _write_items(self, items: Sequence[Node | Region]) -> None:
        for node in items:
            if isinstance(node, Region):
                self._write_region(node)
            elif node.op == Op.LOOP:
                self._write_loop(node)
            elif node.op == Op.STORE:
                for vector in range(self.shape.vectors):
                    self._store(node, vector)
            elif node.op not in (Op.CONST, Op.INPUT, Op.PHI, Op.RESULT, Op.ARRAY):
                self.values[node] = self._by_additions(node) or [self._compute(node, v) for v in self._vectors(node)]

    def _by_additions(self, node: Node) -> list[Value] | None:
        """Compute a product that rises evenly from lane to lane, as an LCG's first does, by additions.

        This is strength reduction. For any other node, return None.

        If the lanes have the numbers n, n + 1, n + 2, ..., then `number * 5 + 1` is 5n + 1, 5n + 6, 5n + 11, and so on.
        That takes one scalar product, and then a constant vector is added.
        """
        # A progression's instructions are written once and reused, so they must not be inside a loop or a branch.
        is_plain = node.kind == "int" and node.op == Op.MUL and node.loop is None and not self.shape.branches
        progression = self._progression(node, self.widths[node]) if is_plain and self.shape.size > 1 else None
        if progression is None or node.uniform or self.widths[node] > 64:
            return None
        return self._arithmetic_series(self.type_of(node), *progression)

    def count_up(self, node: Node, first: Value) -> None:
        """Give an input values that rise by one from lane to lane."""
        type_ = self.type_of(node)
        self.consecutive[node] = first
        self.values[node] = self._arithmetic_series(type_, self.writer.resize(first, type_.bits), 1)

    def _arithmetic_series(self, type_: Type, first: Value, stride: int) -> list[Value]:
        """Return the vectors whose lanes are `first`, `first + stride`, and so on."""
        writer = self.writer
        values = [
            writer.binary("add", writer.splat(first, type_.lanes), writer.binary("mul", lane_numbers(type_), stride))
        ]
        while len(values) < self.shape.vectors:
            values.append(writer.binary("add", values[-1], stride * type_.lanes))
        return values

    def _progression(self, node: Node, bits: int) -> tuple[Value, int] | None:
        """Return the first lane's value and the stride from lane to lane, modulo 2**bits, or None if that varies."""
        if (node, bits) not in self._progressions:
            self._progressions[node, bits] = self._new_progression(node, bits)
        return self._progressions[node, bits]

    def _new_progression(self, node: Node, bits: int) -> tuple[Value, int] | None:
        if node in self.consecutive:
            return self.writer.resize(self.consecutive[node], bits), 1
        if node.op not in (Op.ADD, Op.MUL, Op.AND) or not node.args[1].is_const:
            return None
        operand = node.args[1].constant
        inner = self._progression(node.args[0], bits)
        if inner is None or (node.op == Op.AND and ~operand % 2**bits):  # the mask clears some of these bits
            return None
        if node.op == Op.AND:
            return inner
        first, stride = inner
        if node.op == Op.MUL:
            stride = stride * operand % 2**bits
        return self.writer.binary(node.op, first, operand), stride

    def _vectors(self, node: Node) -> range:
        return range(1 if node.uniform else self.shape.vectors)

    def _compute(self, node: Node, vector: int) -> Value:
        type_ = self.type_of(node)

        def arg(position: int, bits: int | None = None) -> Value:
            return self.get(node.args[position], vector, type_.lanes, bits)

        if node.op == Op.TABLE:
            return self._table(node, type_, arg(0, 32))
        if node.op == Op.FETCH:
            return self._fetch(node, type_, vector)
        if node.op == Op.LOAD:
            return self._load(node, type_, vector)
        if node.op == Op.LIBM:
            return self.writer.lane_by_lane(type_, partial(self._libm, node, [arg(i) for i in range(len(node.args))]))
        return translate(self.writer, node, type_, arg)

    def _libm(self, node: Node, args: list[Value], lane: int) -> Value:
        self.writer.declare(f"declare double @reroll_{node.function_name}({', '.join(['double'] * len(args))})")
        given = ", ".join(str(self.writer.lane(arg, lane)) for arg in args)
        return self.writer.emit(Type("double", 1), f"call double @reroll_{node.function_name}({given})")

    def _gather(self, base: str, type_: Type, index: Value) -> Value:
        """Load each lane from its own index."""
        writer = self.writer
        scalar = Type(type_.element, 1)
        return writer.lane_by_lane(
            type_, lambda i: writer.load(scalar, writer.address(base, type_.element, writer.lane(index, i)))
        )

    def _table(self, node: Node, type_: Type, index: Value) -> Value:
        writer, entries = self.writer, node.entries[: node.args[0].hi + 1]
        if node.kind != "float":
            bits = int(node.hi - node.lo).bit_length()
            if len(entries) * bits <= 32:
                # Each entry, less `node.lo`, gets `bits` bits of one word. A shift is far cheaper than a load a lane.
                mask = (1 << bits) - 1
                word = sum(((entry - node.lo) & mask) << (i * bits) for i, entry in enumerate(entries))
                shifted = writer.binary("lshr", constant(index.type, word), writer.binary("mul", index, bits))
                field = writer.resize(writer.binary("and", shifted, mask), type_.bits)
                return writer.binary("add", field, node.lo)
        held = type_.of(32) if node.kind == "bool" else type_
        listed = ", ".join(str(constant(Type(held.element, 1), entry)) for entry in entries)
        name = f"@table{node.id}.{held.element}.{self.shape.lanes}"
        writer.declare(f"{name} = private constant [{len(entries)} x {held.element}] [{listed}]")
        return writer.resize(self._gather(name, held, index), type_.bits)

    def _fetch(self, node: Node, type_: Type, vector: int) -> Value:
        writer, buffer = self.writer, node.buffer
        held = type_.of(buffer.bits)
        source, offset = split_offset(node.args[0])
        base = writer.address(writer.buffer("%buffers", buffer.slot), held.element, offset)
        if source in self.consecutive:
            first = writer.binary("add", self.consecutive[source], vector * type_.lanes)
            value = writer.load(held, writer.address(base, held.element, first))
        else:
            value = self._gather(base, held, self.get(source, vector, type_.lanes, 32 if source.lo >= 0 else 64))
        return writer.resize(value, type_.bits, buffer.lo < 0)

    def _cells(self, array: Array, row: Value, vector: int) -> tuple[str, Value]:
        """Return a base address, and the offset from it of each lane's cell. A uniform row gives only the first."""
        writer, placement = self.writer, self.arrays[array]
        base = writer.address(
            writer.address("%scratch", "i8", placement.start), placement.element, vector * self.shape.lanes
        )
        offsets = writer.binary("mul", row, self.shape.size)
        if row.type.lanes > 1:
            offsets = writer.binary("add", offsets, lane_numbers(row.type))
        return base, offsets

    def _row(self, index: Node, vector: int) -> Value:
        return self.get(index, vector, 1 if index.uniform else self.shape.lanes, 32)

    def _load(self, node: Node, type_: Type, vector: int) -> Value:
        writer, placement = self.writer, self.arrays[node.array]
        held = type_.of(placement.element)
        base, offsets = self._cells(node.array, self._row(node.args[1], vector), vector)
        if node.args[1].uniform:
            value = writer.load(held, writer.address(base, held.element, offsets))
        else:
            value = self._gather(base, held, offsets)
        # Lanes that do not matter may read what nobody wrote, and the node's range must hold even there.
        if placement.filled_range == (node.lo, node.hi):
            return writer.resize(value, type_.bits, node.lo < 0)
        if node.kind == "float":
            return clamp(writer, value, node.lo, node.hi) if is_bounded(node) else value
        return writer.resize(clamp(writer, value, node.lo, node.hi), type_.bits, node.lo < 0)

    def _store(self, node: Node, vector: int) -> None:
        """Write a masked store. If the row varies, lanes that are masked off store to the array's spare row."""
        writer, placement, lanes = self.writer, self.arrays[node.array], self.shape.lanes
        _, index, stored, mask = node.args
        value = self.get(stored, vector, lanes, Type(placement.element, 1).bits)
        row, wanted = self._row(index, vector), self.get(mask, vector, lanes)
        if index.uniform:
            base, offset = self._cells(node.array, row, vector)
            address = writer.address(base, placement.element, offset)
            writer.store(
                value if mask.is_const else writer.select(wanted, value, writer.load(value.type, address)), address
            )
            return
        base, offsets = self._cells(node.array, writer.select(wanted, row, constant(row.type, placement.rows)), vector)
        for lane in range(lanes):
            writer.store(writer.lane(value, lane), writer.address(base, placement.element, writer.lane(offsets, lane)))

    def _any(self, masks: list[Value]) -> Value:
        """Return a scalar that says whether any lane of any of these masks is set."""
        writer, merged = self.writer, masks[0]
        for mask in masks[1:]:
            merged = writer.binary("or", merged, mask)
        if merged.type.lanes == 1:
            return merged
        return writer.binary("icmp ne", writer.cast("bitcast", merged, Type(f"i{merged.type.lanes}", 1)), 0)

    def _all_of(self, node: Node, like: Node) -> list[Value]:
        """Return the node's value in each vector, with the type that `like` has."""
        type_ = self.type_of(like)
        return [self.get(node, vector, type_.lanes, type_.bits) for vector in self._vectors(like)]

    def _write_region(self, region: Region) -> None:
        """Write a region behind a branch. Where it is skipped, each of its results is some constant within range."""
        writer = self.writer
        condition, value = region.guard
        inside = self.writer.fresh()
        after = self.writer.fresh()
        is_needed = self._any(
            [mask if value else writer.binary("xor", mask, 1) for mask in self._all_of(condition, condition)]
        )
        before = writer.block
        writer.lines.append(f"br {is_needed}, label %{inside}, label %{after}")
        writer.begin(inside)
        self._write_items(region.steps)
        made = {node: [self._as_mask(value) for value in self.values[node]] for node in region.escaping}
        last = writer.block
        writer.lines.append(f"br label %{after}")
        writer.begin(after)
        for node, values in made.items():
            unneeded = constant(values[0].type, min(max(0, node.lo), node.hi)).name
            made[node] = [
                writer.emit(v.type, f"phi {v.type} [{unneeded}, %{before}], [{v.name}, %{last}]") for v in values
            ]
        self.values |= {node: [self._from_mask(value, node) for value in values] for node, values in made.items()}

    def _carried_by(self, node: Node) -> tuple[list[Node], list[Node]]:
        """Return a LOOP's phis and its RESULT nodes, leaving out the versions of arrays, which have no values."""
        loop = node.own_loop
        phis = [phi for phi in self._by_loop[loop] if phi.op == Op.PHI and phi.carried_array is None]
        results = [each for each in self._by_loop[loop.parent] if each.op == Op.RESULT and each.args[1] is node]
        return phis, [result for result in results if result.carried_array is None]

    def _end_round(self, node: Node, phis: list[Node], results: list[Node]) -> tuple[dict[Node, list[Value]], Value]:
        """Return the values of the phis, the results and the LOOP itself after this round, and whether another follows.

        The LOOP's value is the mask of the lanes that want another round. `Op.LOOP` describes its arguments.
        """
        writer, loop = self.writer, node.own_loop
        _, again, active, has_rounds = node.args
        next_values = {phi: self._all_of(phi.args[1], phi) for phi in phis}
        for result in results:
            next_values[result] = self._all_of(result.args[0], result)
            if not loop.lockstep:  # a lane that has left keeps the result that it had
                masks = [self.get(active, vector, self.shape.lanes) for vector in self._vectors(result)]
                next_values[result] = [
                    writer.select(*parts) for parts in zip(masks, next_values[result], self.values[result], strict=True)
                ]
        if loop.lockstep:
            next_values[node] = self._all_of(again, node)
            is_wanted = self._any(self._all_of(again, again))
        else:  # `active` is one of the phis, and its next value is `active and again`
            next_values[node] = next_values[active]
            is_wanted = self._any(next_values[active])
        goes_on = writer.binary("and", is_wanted, self.get(has_rounds, 0, 1))
        if last_store := last_useful_store(node, self.nodes):  # the loop only fills an array, whose end nothing reads
            index, last_read = last_store
            goes_on = writer.binary("and", goes_on, writer.binary("icmp ult", self._row(index, 0), last_read))
        return next_values, goes_on

    def _write_loop(self, node: Node) -> None:
        """Write a rolled loop. It is skipped if no lane enters it, and otherwise runs until no lane goes round again.

        The phis at its top are written last, since their next values are known only then. Unless the loop is in
        lockstep, its results are carried too, so that a lane which has left keeps those of its own last round.

            before:  if any lane has `entry`, go to body, and else to after
            body:    phis from (before: the first values, last: the next values), then the loop's nodes
            last:    if `goes_on`, go to body, and else to after
            after:   phis from (before: the defaults, last: the next values), for the results and the LOOP itself

        `last` is the block in which the body ends, which is `body` itself unless it has branches or loops of its own.
        """
        writer, loop = self.writer, node.own_loop
        entry, _, active, _ = node.args
        phis, results = self._carried_by(node)
        body, after = writer.fresh(), writer.fresh()

        # Values pass from block to block as `_as_mask` leaves them. Those that have been through it are `wide_` here.
        first_values = {phi: self._all_of(phi.args[0], phi) for phi in phis}
        # Lanes that never enter still need results within range. For the LOOP itself, the lowest value is False.
        defaults = {
            each: [constant(self.type_of(each), each.lo)] * len(self._vectors(each)) for each in (*results, node)
        }
        first_values |= defaults
        carried = phis if loop.lockstep else [*phis, *results]
        wide_first_values = {each: [self._as_mask(value) for value in first_values[each]] for each in carried}
        is_entered = self._any(self._all_of(entry, entry))
        before = writer.block
        writer.lines.append(f"br {is_entered}, label %{body}, label %{after}")

        writer.begin(body)
        phis_at = len(writer.lines)
        wide_phis = {
            each: [Value(value.type, "%" + writer.fresh()) for value in wide_first_values[each]] for each in carried
        }
        for each in carried:
            self.values[each] = [self._from_mask(value, each) for value in wide_phis[each]]
        if self.shape.size == 1 and active in wide_phis:  # a single lane is in the loop only while it is active
            self.values[active] = [constant(Type("i1", 1), 1)]
        self.write(loop)
        self._each_round()
        next_values, goes_on = self._end_round(node, phis, results)
        wide_next_values = {each: [self._as_mask(value) for value in next_values[each]] for each in carried}
        last = writer.block
        writer.lines.append(f"br {goes_on}, label %{body}, label %{after}")
        writer.lines[phis_at:phis_at] = [
            f"{head.name} = phi {head.type} [{first.name}, %{before}], [{tail.name}, %{last}]"
            for each in carried
            for head, first, tail in zip(wide_phis[each], wide_first_values[each], wide_next_values[each], strict=True)
        ]

        writer.begin(after)
        for each, values in defaults.items():
            self.values[each] = [
                writer.emit(if_run.type, f"phi {if_run.type} [{if_skipped.name}, %{before}], [{if_run.name}, %{last}]")
                for if_skipped, if_run in zip(values, next_values[each], strict=True)
            ]

    def _as_mask(self, value: Value) -> Value:
        """Widen a vector of bits to 32-bit lanes, before it passes from one block to another.

        LLVM would keep it in narrow lanes, and convert it at every use. Sixteen lanes have AVX-512's mask registers.
        The `freeze` changes no value. It only stands between the widening and LLVM's optimiser.
        """
        if value.type.element != "i1" or value.type.lanes in (1, 16):
            return value
        return self.writer.emit(value.type.of(32), f"freeze {self.writer.resize(value, 32, signed=True)}")

    def _from_mask(self, value: Value, node: Node) -> Value:
        """Undo `_as_mask`."""
        return self.writer.binary("icmp slt", value, 0) if node.kind == "bool" and value.type.bits > 1 else value


def lane_numbers(type_: Type) -> Value:
    if type_.lanes == 1:
        return constant(type_, 0)
    return Value(type_, "<" + ", ".join(f"{type_.element} {lane}" for lane in range(type_.lanes)) + ">")


def _place_arrays(nodes: list[Node], shape: Shape) -> tuple[dict[Array, Placement], int]:
    """Return where each array lies in scratch memory, and the bytes that all of them take."""
    uses: dict[Array, list[Node]] = defaultdict(list)
    for node in nodes:
        if node.op in (Op.LOAD, Op.STORE):
            uses[node.array].append(node)
    placements = {}
    size = 0
    for array, accesses in uses.items():
        lo = min(node.lo for node in accesses)
        hi = max(node.hi for node in accesses)
        element = "double" if accesses[0].kind == "float" else f"i{width_for(lo, hi)}"
        rows = max(node.args[1].hi for node in accesses) + 1
        is_filled = accesses[0].kind == "int" and rows <= MAX_FILLED_ROWS
        placements[array] = Placement(size, element, rows, (lo, hi) if is_filled else None)
        row_bytes = shape.size * Type(element, 1).bits // 8
        size += round_up((rows + 1) * row_bytes, _ARRAY_ALIGNMENT)
    return placements, size
