"""LLVM text for one unit of the general tier: its blocks, its calls and its arithmetic.

The unit becomes a function that returns a *status* before its results. That is 0, or says why the seed is undecided.
`unit_memory` writes its steps on memory, and `unit_values` has what both parts are written with. Calls must match:

    not inlined:  {i32 status, results...} @unit(ptr %context, parameters...)
    inlined:      i32 @unit(ptr %context, ptr %results, a ptr for each borrowed allocation, parameters...)

A unit *borrows* room on its caller's stack for each object that outlives the call: see `passes.escapes`.

To add an operation, write a method `_write_<its name>` that returns its value, or None if it has none. Plain arithmetic
needs only `instructions.translate`. Fetch operands with `get`, and leave the seed undecided with `_guard`. A method may
begin blocks of its own, so a phi must name `writer.block` and not its block's label. If a GPU cannot do the operation,
override the method in `gpu_module`. `passes.lookups` explains the *pieces*, *buckets* and *columns* of a look-up.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from reroll.compiler.backend import marks
from reroll.compiler.backend.instructions import POINTER, Type, Value, constant, translate
from reroll.compiler.backend.unit_memory import UnitMemory, type_in_memory
from reroll.compiler.backend.unit_values import CONTEXT, I32, I64, LIKELY, OUT_OF_FUEL, result_type, type_of_leaf
from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.blocks import Block, Branch, Cause, Fail, Jump, Unit, call_of, cause_of
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf
from reroll.compiler.passes.lookups import Column, Lookup, Schedule, with_lookups
from reroll.compiler.passes.placing import schedule
from reroll.compiler.passes.widths import choose_widths

if TYPE_CHECKING:
    from reroll.compiler.backend.module_text import Module

MAX_INT_BITS = 2048  # a wider int is refused, since LLVM's code for it would be enormous
MAX_DEPTH = 900  # of recursion; CPython's own limit is a little above it by default
_MAX_COUNTED_ITEM = 3  # a loaded int up to this is taken for a cell of a grid, whose sums fit a byte

_POINTERS = ("top", "end", "buffers", "hints", "marks", "seeded")  # the context's words of that type
_CHANGING = ("top", "fuel", "branches", "values")  # those that a call may leave changed
_UNLIKELY = '!prof !{!"branch_weights", i32 1, i32 100000}'


class UnitText(UnitMemory):
    """Writes one unit's function. The builds for GPUs and for counting override some of its methods."""

    def __init__(self, module: Module, unit: Unit) -> None:
        super().__init__(module, unit)
        scheduled = schedule(unit, module.homes)
        self._blocks: Schedule = scheduled
        self._lookups: dict[Block, Lookup] = {}
        if module.is_optimised:
            self._blocks, self._lookups = with_lookups(scheduled)
        # Steps and exits need all the bits of their operands.
        needed = [(node, MAX_INT_BITS) for block in scheduled for node in (*block.steps, *block.operands_of_exit())]
        needed += [(node, MAX_INT_BITS) for lookup in self._lookups.values() for node in lookup.operands()]
        self._widths = choose_widths(needed)
        if max(self._widths.values(), default=0) >= MAX_INT_BITS:
            raise Unsupported(f"a number of more than {MAX_INT_BITS} bits", "mask it, with & 0xFFFFFFFFFFFFFFFF")
        self._labels = {block: f"b{number}" for number, block in enumerate(self._blocks)}
        # For each block, the values that each way in gives its parameters, and the label that it comes from.
        self._incoming: dict[Block, list[tuple[list[Value], str]]] = {block: [] for block in self._blocks}

    def text(self, attributes: str) -> str:
        """Return the unit's function. Each block's phis are added to its label last, once all its ways in are known."""
        writer = self.writer
        entry = self.unit.blocks[0]
        phis_at = {}
        exits = (block.exit for block in self._blocks if block not in self._lookups)
        branches = (end for end in exits if isinstance(end, Branch))
        # Each arm of a branch gets a mark, unless it only gives up, since CPython decides those seeds anyway.
        arms = {arm for branch in branches for arm in (branch.yes, branch.no) if not isinstance(arm.exit, Fail)}
        for block, nodes in self._blocks.items():
            writer.begin(self._labels[block])
            phis_at[block] = len(writer.lines) - 1
            for parameter in block.parameters:
                self._values[parameter] = Value(type_of_leaf(parameter), "%" + writer.fresh())
            if block is entry and self.unit in self.module.recursive:
                self._enter_recursion()
            if block in arms:
                writer.lines.append(marks.call(self.module.new_edge()))
            for node in nodes:
                self._write(node)
            if block in self._lookups:
                self._write_lookup(self._lookups[block])
            self._write_exit(block)
        for block, at in phis_at.items():
            writer.lines[at] += "".join(self._phis(block)) if block is not entry else ""
        if self._failures:
            writer.begin("failed")
            ways_in = ", ".join(f"[{status}, %{label}]" for status, label in self._failures)
            self._return([writer.emit(I32, f"phi i32 {ways_in}")])
        is_inlined = self.unit in self.module.inlined
        given = (str(self._values[node]) for node in entry.parameters)
        self.module.borrowed[self.unit] = [allocation for allocation, _ in self._borrowed]
        for_inlining = ["ptr %results", *(str(pointer) for _, pointer in self._borrowed)] if is_inlined else []
        parameters = ", ".join(["ptr noalias %context", *for_inlining, *given])
        returned = I32 if is_inlined else result_type(self.unit)
        head = f"define internal {returned} {self._name()}({parameters}) {attributes} {{"
        return "\n".join([head, "entry:", *self._stack, "br label %b0", *writer.lines, "}"])

    def _name(self) -> str:
        return self.module.name(self.unit)

    def _name_of_callee(self, callee: Unit) -> str:
        return self.module.name(callee)

    def _enter_recursion(self) -> None:
        self._guard(self.writer.binary("icmp ult", self._change("depth", "add", 1), MAX_DEPTH), Cause("deep recursion"))

    def _leave_recursion(self) -> None:
        self._change("depth", "sub", 1)

    def _phis(self, block: Block) -> list[str]:
        return [
            f"\n{self._values[node].name} = phi {self._values[node].type} "
            + ", ".join(f"[{values[at].name}, %{label}]" for values, label in self._incoming[block])
            for at, node in enumerate(block.parameters)
        ]

    # Leaving a block

    def _write_exit(self, block: Block) -> None:
        writer, end = self.writer, block.exit
        if block in self._lookups:
            writer.lines.append(f"br label %{self._labels[self._lookups[block].target]}")
        elif isinstance(end, Jump):
            values = [self._as(*pair) for pair in zip(end.arguments, end.target.parameters, strict=True)]
            self._incoming[end.target].append((values, writer.block))
            writer.lines.append(f"br label %{self._labels[end.target]}" + self._loop_hints(block, end.target))
        elif isinstance(end, Branch):
            targets = f"label %{self._labels[end.yes]}, label %{self._labels[end.no]}"
            writer.lines.append(f"br {self.get(end.condition)}, {targets}" + (f", {_UNLIKELY}" if end.is_rare else ""))
        elif isinstance(end, Fail):
            self._failures.append((str(self.module.status(end.cause, self.unit)), writer.block))
            writer.lines.append("br label %failed")
        else:
            if self.unit in self.module.recursive:
                self._leave_recursion()
            results = [self._as(*pair) for pair in zip(end.values, self.unit.returns, strict=True)]
            self._return([constant(I32, 0), *results])

    def _write_lookup(self, lookup: Lookup) -> None:
        """Write the values that the blocks which the look-up skips would have made, and any guard that they had."""
        piece = self._piece(lookup)
        target = lookup.target
        if lookup.failure:
            holds = tuple(not fails for fails in lookup.fails)
            self._guard(self._look_up(holds, Leaf("bool", False, True), piece), lookup.failure)
        values = {node: self._column(node, column, piece) for node, column in lookup.columns.items()}
        self._incoming[target].append(([values.pop(node) for node in target.parameters], self.writer.block))
        self._values.update(values)
        self.module.lookups += 1

    def _piece(self, lookup: Lookup) -> Value:
        """Write the search for the roll's piece: take its bucket's first, and step past each that ends below it."""
        writer = self.writer
        root = lookup.root
        count, scale, first_pieces, comparisons = lookup.buckets
        roll = self._as(root, root)
        if root.kind == "int":
            bucket = writer.resize(writer.binary("lshr", writer.binary("sub", roll, root.lo), scale), 64)
        else:
            bucket = writer.cast("fptosi", writer.binary("fmul", writer.binary("fsub", roll, root.lo), scale), I64)
        if selector := lookup.selector:
            selection = writer.resize(writer.binary("sub", self._as(selector, selector), selector.lo), 64)
            bucket = writer.binary("add", writer.binary("mul", selection, count), bucket)
        piece = writer.resize(self._look_up(first_pieces, Leaf("int", 0, max(first_pieces)), bucket), 64)
        greater_int = "icmp sgt" if root.lo < 0 else "icmp ugt"
        greater = "fcmp ogt" if root.kind == "float" else greater_int
        for _ in range(comparisons):
            last = self._look_up(lookup.lasts, Leaf(root.kind, root.lo, root.hi), piece)
            piece = writer.binary("add", piece, writer.resize(writer.binary(greater, roll, last), 64))
        return piece

    def _column(self, node: Node, column: Column | None, piece: Value) -> Value:
        """Write the value that a skipped node has in this piece."""
        if column is None:
            simplest = Leaf(node.kind, node.lo, node.hi).simplest
            return Value(POINTER, "null") if node.kind == "pointer" else constant(type_of_leaf(node), simplest)
        base, entries = column
        if base and not entries:
            return self._as(base, node)
        if node.kind != "int":
            return self._look_up(entries, Leaf(node.kind, node.lo, node.hi), piece)
        entry = self._look_up(entries, Leaf("int", min(entries), max(entries)), piece)
        entry = self.writer.resize(entry, type_of_leaf(node).bits, min(entries) < 0)
        return self.writer.binary("add", self._as(base, node), entry) if base else entry

    def _loop_hints(self, block: Block, target: Block) -> str:
        """Return the metadata that keeps LLVM from unrolling a loop whose length varies, if this jump closes a loop.

        Such a loop is short as a rule, so unrolling it would only add branches to mispredict.
        """
        is_back = target.cycle is not None and target is target.cycle.head and block.depth >= target.depth
        return f", !llvm.loop {self.module.new_loop()}" if is_back else ""

    def _return(self, values: list[Value]) -> None:
        """Write a return of the status, which is the first value, and of the results if that is 0."""
        type_ = result_type(self.unit)
        result = "poison"
        if self.unit in self.module.inlined:
            for at, value in enumerate(values[1:], 1):
                self.writer.lines.append(f"store {value}, {self._result_at(type_, '%results', at)}")
            self.writer.lines.append(f"ret {values[0]}")
            return
        for at, value in enumerate(values):
            result = self.writer.emit(POINTER, f"insertvalue {type_} {result}, {value}, {at}").name
        self.writer.lines.append(f"ret {type_} {result}")

    def _result_at(self, type_: str, results: str, at: int) -> Value:
        return self.writer.emit(POINTER, f"getelementptr {type_}, ptr {results}, i32 0, i32 {at}")

    # Nodes

    def _write(self, node: Node) -> None:
        """Write one node.

        `Op.LOAD` goes to `_write_load`, and so on; an operation with no such method is arithmetic.
        """
        method = getattr(self, "_write_" + node.op, None)
        if (value := method(node) if method else self._arithmetic(node)) is not None:
            self._values[node] = value

    def _arithmetic(self, node: Node) -> Value:
        type_ = self._type(node)
        if node.op == Op.ADD and _is_count(node):  # the sum is made in 8 bits, and so is a range test on it
            return self.writer.binary("add nuw nsw", *(self.get(arg, 8) for arg in node.args))
        if node.op == Op.WITHIN and node.args[0].op == Op.ADD and _is_count(node.args[0]):
            return translate(self.writer, node, type_, lambda at, bits: self.get(node.args[at], 8))
        result = translate(self.writer, node, type_, lambda at, bits=None: self.get(node.args[at], bits))
        if node.op in (Op.ADD, Op.SUB, Op.MUL) and node.kind == "int":  # ranges tell LLVM that it does not wrap
            lo = min(each.lo for each in (node, *node.args))
            hi = max(each.hi for each in (node, *node.args))
            half = 1 << (type_.bits - 1)
            flags = (" nuw" if lo >= 0 and hi < 2 * half else "") + (" nsw" if lo >= -half and hi < half else "")
            # `translate` writes such an operation as its last line. The flags mean "no unsigned (or signed) wrap".
            self.writer.lines[-1] = self.writer.lines[-1].replace(f"= {node.op}", f"= {node.op}{flags}", 1)
        return result

    def _write_narrow(self, node: Node) -> Value:
        return self.get(node.args[0], self._widths[node])

    def _write_null(self, node: Node) -> Value:
        return Value(POINTER, "null")

    def _write_static(self, node: Node) -> Value:
        return Value(POINTER, self.module.static(node.detail))

    def _write_address(self, node: Node) -> Value:
        return self.writer.cast("ptrtoint", self.get(node.args[0]), I64)

    def _write_input(self, node: Node) -> Value:
        return self.writer.resize(self._context("lane", I64), self._widths[node], node.lo < 0)

    def _write_hint(self, node: Node) -> Value:
        hints = self._context("hints", POINTER)
        return Value(POINTER, self.writer.address(hints.name, "i32", self.module.hint(node.detail)))

    def _write_fetch(self, node: Node) -> Value:
        writer, buffer = self.writer, node.buffer
        base = writer.buffer(self._context("buffers", POINTER).name, buffer.slot)
        held = Type(f"i{buffer.bits}", 1)
        value = writer.load(held, writer.address(base, held.element, self.get(node.args[0], 64)))
        return writer.resize(value, self._widths[node], buffer.lo < 0)

    def _write_seeded(self, node: Node) -> Value:
        writer, seeder = self.writer, node.detail
        self.module.seeder = seeder
        writer.globals.update(dict.fromkeys(seeder.definitions))
        word = self._offset(
            self._context("seeded", POINTER), self.get(node.args[0], 64), seeder.group * seeder.bits // 8
        )
        return writer.resize(
            self._load(Type(f"i{seeder.bits}", 1), word.name, self.module.tag(seeder)), self._widths[node]
        )

    def _write_table(self, node: Node) -> Value:
        index = node.args[0]
        return self._look_up(node.entries[: index.hi + 1], Leaf(node.kind, node.lo, node.hi), self.get(index, 64))

    def _look_up(self, entries: tuple[Any, ...], leaf: Leaf, index: Value) -> Value:
        """Write a look-up in a constant table, whose entries are all within the leaf's range."""
        writer = self.writer
        if leaf.kind == "bool" and len(entries) <= 64:  # a shift is quicker than a load
            word = constant(I64, sum(entry << at for at, entry in enumerate(entries)))
            return writer.resize(writer.binary("lshr", word, index), 1)
        held = type_in_memory(leaf)
        address = writer.address(self.module.table(held, entries), held.element, index)
        return self._from_memory(writer.load(held, address), leaf)

    def _write_libm(self, node: Node) -> Value:
        signature = f"double @reroll_{node.function_name}({', '.join(['double'] * len(node.args))})"
        self.writer.declare(f"declare {signature} nounwind willreturn memory(none)")
        given = ", ".join(str(self.get(arg)) for arg in node.args)
        return self.writer.emit(Type("double", 1), f"call double @reroll_{node.function_name}({given})")

    def _write_guard(self, node: Node) -> None:
        self._guard(self.get(node.args[0]), cause_of(node))

    def _write_spend(self, node: Node) -> None:
        cost, fuel = self.get(node.args[0], 64), self._context("fuel", I64)
        if self.module.is_slice:
            # A slice can have many bare loops in a row. If LLVM can follow the fuel through them, it works out each
            # one's most rounds from those before, in exponential time.
            self.writer.lines[-1] = self.writer.lines[-1].replace("= load", "= load volatile", 1)
        left = self.writer.binary("sub", fuel, cost)
        self._set_context("fuel", left)
        self._guard(self.writer.binary("icmp sge", left, 0), OUT_OF_FUEL)

    def _write_item_note(self, node: Node) -> None:
        """Write nothing. A slice has no such notes itself, but the units that it calls may."""

    def _write_note(self, node: Node) -> None:
        self._change("branches", "or", self.get(node.args[0], 64))
        self._change("values", "add", self.get(node.args[1], 64))

    def _write_call(self, node: Node) -> Value:
        """Write a call.

        If the callee fails, so does this unit, and it adds the call's place to a status that has none.
        """
        writer = self.writer
        callee, place = call_of(node)
        given = [str(self._as(*pair)) for pair in zip(node.args, callee.blocks[0].parameters, strict=True)]
        type_ = Type(result_type(callee), 1)
        name = self._name_of_callee(callee)
        if callee in self.module.inlined:
            result = self._alloca(str(type_))
            lent = [str(self._storage(allocation)) for allocation in self.module.borrowed[callee]]
            status = writer.emit(I32, f"call i32 {name}({', '.join(['ptr %context', str(result), *lent, *given])})")
        else:
            context = self._copy_of_context() if callee.is_cold else "%context"
            result = writer.emit(type_, f"call {type_} {name}({', '.join([f'ptr {context}', *given])})")
            if callee.is_cold:
                self._copy_words(_CHANGING, context, "%context")
            status = writer.emit(I32, f"extractvalue {result}, 0")
        failing, following = writer.fresh(), writer.fresh()
        writer.lines.append(f"br {writer.binary('icmp eq', status, 0)}, label %{following}, label %{failing}, {LIKELY}")
        writer.begin(failing)
        placed = writer.binary("or", status, self.module.status(Cause("", place), self.unit))
        has_no_place = writer.binary("icmp ult", status, 2**16)  # see `Module.status`
        self._failures.append((writer.select(has_no_place, placed, status).name, failing))
        writer.lines.append("br label %failed")
        writer.begin(following)
        return result

    def _copy_of_context(self) -> str:
        """Return a copy of the context for a cold callee, so that the context itself can stay in registers."""
        copy = self._alloca(f"[{len(CONTEXT)} x i64]").name
        self._copy_words(CONTEXT, "%context", copy)
        return copy

    def _copy_words(self, names: tuple[str, ...], source: str, target: str) -> None:
        for name in names:
            old, new = (self.writer.address(context, "i64", CONTEXT.index(name)) for context in (source, target))
            tag = self.module.tag(name)
            self._store(self._load(POINTER if name in _POINTERS else I64, old, tag), new, tag)

    def _write_part(self, node: Node) -> Value:
        callee = call_of(node.args[0]).unit
        results = self._values[node.args[0]]
        type_ = type_of_leaf(node)
        at = node.detail + 1  # the status comes first
        if callee in self.module.inlined:
            return self.writer.emit(type_, f"load {type_}, {self._result_at(result_type(callee), results.name, at)}")
        return self.writer.emit(type_, f"extractvalue {results}, {at}")


def _is_count(node: Node) -> bool:
    """Return whether the node is a small sum of flags and small items, as a count of a cell's neighbours is.

    Such a sum is done in bytes, so that LLVM can vectorise it for 16 cells at once.
    """
    if node.op == Op.ADD and node.kind == "int":
        return node.hi < 128 and all(map(_is_count, node.args))
    return node.op == Op.FLAG or (
        node.op == Op.LOAD and node.kind == "int" and 0 <= node.lo <= node.hi <= _MAX_COUNTED_ITEM
    )
