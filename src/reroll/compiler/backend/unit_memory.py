"""LLVM text for the general tier's steps on memory: loads, stores, allocations and copies.

An object's fields lie side by side, at the offsets that `Module.field_offset` gives. Items lie in a row, a *stride*
apart. In memory a number takes only the bytes that its range needs (`type_in_memory`), so loads and stores resize it.

An allocation goes on the stack if `passes.escapes` has planned that, and otherwise in the seed's arena. Either way,
whatever `Module.overrun` lets a copy touch past the end must be there: see `Module.most_bytes` and `Module.padding`.
Each access has the alias tag of its heap and slot. LLVM reorders accesses whose tags differ, so a wrong tag gives wrong
results, while an access with no tag is only slower.
"""

from __future__ import annotations

import math

from reroll.compiler.backend.instructions import POINTER, Type, Value, constant
from reroll.compiler.backend.unit_values import ALIGNMENT, I32, I64, LIKELY, OUT_OF_MEMORY, UnitValues, type_of_leaf
from reroll.compiler.ir.blocks import HEADER, Region, access_of, bytes_of, region_of
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.types import Leaf
from reroll.compiler.passes.widths import width_for

_GROWTH = 4  # a full list gets this many times the room that it needs, so that it is seldom copied


class UnitMemory(UnitValues):
    """The part of `UnitText` that writes memory operations. Each `_write_` method is for the `Op` of that name."""

    def _offset(self, pointer: Value, index: Value | int, stride: int) -> Value:
        index = index if isinstance(index, Value) else constant(I64, index)
        if index.name == "0" or not stride:
            return pointer
        return self.writer.emit(POINTER, f"getelementptr inbounds [{stride} x i8], {pointer}, {index}")

    def _address_of(self, node: Node) -> tuple[str, str, int]:
        """The address that a load or a store uses, its alias tag and its alignment."""
        access = access_of(node)
        offset = access.offset if access.stride else access.offset + self.module.field_offset(access)
        item = self._offset(self.get(node.args[0]), self.get(node.args[1], 64), access.stride)
        alignment = math.gcd(ALIGNMENT, access.stride, offset)
        return self._offset(item, offset, 1).name, self.module.tag_of(access.heap, access.slot), alignment

    def _from_memory(self, value: Value, leaf: Leaf) -> Value:
        """Convert a value from its type in memory to its type in registers."""
        if leaf.kind == "bool":
            return self.writer.binary("icmp ne", value, 0)
        return self.writer.resize(value, width_for(leaf.lo, leaf.hi), leaf.lo < 0) if leaf.kind == "int" else value

    def _write_load(self, node: Node) -> Value:
        leaf = access_of(node).leaf
        value = self._load(type_in_memory(leaf), *self._address_of(node))
        if leaf.kind in ("int", "bool") and leaf.hi - leaf.lo + 1 < 1 << value.type.bits:  # tell LLVM the load's range
            self.writer.lines[-1] += (
                f", !range !{{{constant(value.type, leaf.lo)}, {constant(value.type, leaf.hi + 1)}}}"
            )
        return self._from_memory(value, leaf)

    def _write_store(self, node: Node) -> None:
        access, held = access_of(node), type_in_memory(access_of(node).leaf)
        value = self.get(node.args[2], held.bits if node.args[2].kind == "int" else None)
        value = self.writer.resize(value, 8) if access.leaf.kind == "bool" else value
        self._store(value, *self._address_of(node))

    def _write_advance(self, node: Node) -> Value:
        return self._offset(self.get(node.args[0]), self.get(node.args[1], 64), self.module.stride(region_of(node)))

    def _bytes(self, count: Value, region: Region) -> Value:
        return self.writer.binary("mul", count, self.module.stride(region))

    def _write_allocate(self, node: Node) -> Value:
        region = region_of(node)
        capacity = self.module.fixed_capacity(region.heap) if region.is_room else None
        if node in self.module.frames.on_stack:
            pointer = self._storage(node)
        else:
            pointer = self._bump(self.get(node.args[0], 64) if capacity is None else constant(I64, capacity), region)
        if region.is_fields and self.module.has_flags(region.heap):
            self._zero(pointer, constant(I64, self.module.stride(region)), "")
        return pointer

    def _storage(self, allocation: Node) -> Value:
        """Return new room on the stack for an object: in a caller's frame if it outlives this call, or else here."""
        if allocation in self.module.frames.outliving[self.unit]:
            pointer = Value(POINTER, "%" + self.writer.fresh())
            self._borrowed.append((allocation, pointer))
            return pointer
        return self._alloca(f"[{self.module.most_bytes(allocation) or 1} x i8], align {ALIGNMENT}")

    def _bump(self, count: Value, region: Region) -> Value:
        """Allocate from the arena, by moving its top. Nothing is freed until the next seed."""
        writer = self.writer
        self.module.uses_arena = True
        top = self._context("top", POINTER)
        # Adding ALIGNMENT and clearing the low bits rounds the size up, and never to 0, so each object has an address.
        size = writer.binary("add", self._bytes(count, region), self.module.padding(region) + ALIGNMENT)
        rounded = writer.binary("and", size, -ALIGNMENT)
        following = Value(POINTER, writer.address(top.name, "i8", rounded))
        self._guard(writer.binary("icmp ule", following, self._context("end", POINTER)), OUT_OF_MEMORY)
        self._set_context("top", following)
        return top

    def _zero(self, pointer: Value, size: Value, tag: str) -> None:
        self.writer.declare("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)")
        self.writer.lines.append(f"call void @llvm.memset.p0.i64({pointer}, i8 0, {size}, i1 false){tag}")

    def _move(self, target: Value, source: Value, size: Value, tag: str = "") -> None:
        self.writer.declare("declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)")
        self.writer.lines.append(f"call void @llvm.memmove.p0.p0.i64({target}, {source}, {size}, i1 false){tag}")

    def _write_zero(self, node: Node) -> None:
        tag = f", !tbaa {self.module.tag_of(region_of(node).heap)}"
        self._zero(self.get(node.args[0]), self._bytes(self.get(node.args[1], 64), region_of(node)), tag)

    def _write_copy(self, node: Node) -> None:
        """Write a copy. If it may write past its end, a short one moves a fixed size: see `Module.overrun`."""
        writer = self.writer
        target, source, count = node.args
        ends = (self.get(target), self.get(source))
        size = self._bytes(self.get(count, 64), region_of(node))
        if not self.module.may_overrun(node):
            return self._move(*ends, size)
        most = int(count.hi) * self.module.stride(region_of(node))
        if most <= self.module.overrun:
            return self._move_at_once(*ends, most)
        short = writer.fresh()
        long = writer.fresh()
        following = writer.fresh()
        writer.lines.append(f"br {writer.binary('icmp ule', size, self.module.overrun)}, label %{short}, label %{long}")
        writer.begin(short)
        self._move_at_once(*ends, self.module.overrun)
        writer.lines.append(f"br label %{following}")
        writer.begin(long)
        self._move(*ends, size)
        writer.lines.append(f"br label %{following}")
        return writer.begin(following)

    def _move_at_once(self, target: Value, source: Value, least: int) -> None:
        """Move `least` bytes, rounded up to a power of two, with one load and one store.

        A `memmove` of constant size would not do, since LLVM merges it with a neighbouring one into a real call.
        """
        chunk = Type("i8", 1 << max(least - 1, 0).bit_length())
        loaded = self.writer.emit(chunk, f"load {chunk}, {source}, align 1")
        self.writer.lines.append(f"store {loaded}, {target}, align 1")

    def _write_grow(self, node: Node) -> None:
        """Move a list's items to a larger block, if it can grow and its capacity is less than is needed."""
        writer = self.writer
        heap = region_of(node).heap
        header = self.get(node.args[0])
        needed = self.get(node.args[1], 32)
        if (fixed := self.module.fixed_capacity(heap)) is not None:
            # Only a slice can fail this, on a seed that goes on past a check which the slice has dropped.
            self._guard(writer.binary("icmp ule", needed, fixed), OUT_OF_MEMORY)
            return
        at = {  # the address and the alias tag of each part of the header
            part: (self._offset(header, offset, 1).name, self.module.tag_of(heap, "." + part))
            for part, (_, offset) in HEADER.items()
        }
        growing, following = writer.fresh(), writer.fresh()
        fits = writer.binary("icmp ule", needed, self._load(I32, *at["capacity"]))
        writer.lines.append(f"br {fits}, label %{following}, label %{growing}, {LIKELY}")
        writer.begin(growing)
        capacity = writer.binary("mul", needed, _GROWTH)
        items = self._bump(writer.resize(capacity, 64), region_of(node))
        used = self._bytes(writer.resize(self._load(I32, *at["length"]), 64), region_of(node))
        self._move(items, self._load(POINTER, *at["items"]), used, f", !tbaa {self.module.tag_of(heap)}")
        self._store(items, *at["items"])
        self._store(capacity, *at["capacity"])
        writer.lines.append(f"br label %{following}")
        writer.begin(following)


def type_in_memory(leaf: Leaf) -> Type:
    """Return the leaf's type in memory."""
    return Type(f"i{8 * bytes_of(leaf)}", 1) if leaf.kind in ("int", "bool") else type_of_leaf(leaf)
