"""Helpers for writing a unit of the general tier in LLVM's text: its values, its guards and the seed's context."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reroll.compiler.backend.instructions import POINTER, Type, Value, Writer, constant
from reroll.compiler.ir.blocks import Cause, Unit
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.types import Leaf
from reroll.compiler.passes.widths import width_for

if TYPE_CHECKING:
    from reroll.compiler.backend.module_text import Module

I32, I64 = Type("i32", 1), Type("i64", 1)

# The *context* is what all units share for one seed. Each unit gets a pointer to these words of 8 bytes.
# A new word must be set in `general_kernel` and `ptx`. `unit_text` lists those that are pointers, and that change.
CONTEXT = (
    "top",  # the first free byte of the arena
    "end",  # the end of the arena
    "fuel",  # how many more rounds of loops the seed may take
    "depth",  # of recursion
    "lane",  # the number from which the seed is worked out
    "buffers",  # the kernel's array of buffers
    "hints",  # the numbers that tables keep from seed to seed
    "marks",  # the memory of `marks`
    "branches",  # this and the next are a witness's `Evidence`
    "values",
    "seeded",  # this seed's column of what the seeder has made
)
OUT_OF_FUEL, OUT_OF_MEMORY = Cause("it runs for too long"), Cause("it needs too much memory")
ALIGNMENT = 8  # of each allocation and constant
LIKELY = '!prof !{!"branch_weights", i32 100000, i32 1}'


def type_of_leaf(leaf: Leaf | Node) -> Type:
    if leaf.kind == "int":
        return Type(f"i{width_for(leaf.lo, leaf.hi)}", 1)
    return Type({"float": "double", "bool": "i1", "pointer": "ptr"}[leaf.kind], 1)


def result_type(unit: Unit) -> str:
    """Return the LLVM struct of the unit's status and results.

    A unit that is inlined returns only the status, and stores the results in such a struct. LLVM cannot see through a
    phi of structs, so it would otherwise test the status again after each call that went well.
    """
    return "{" + ", ".join(["i32", *(str(type_of_leaf(leaf)) for leaf in unit.returns)]) + "}"


class UnitValues:
    """The base of `UnitMemory` and `UnitText`."""

    _widths: dict[Node, int]  # the bits of each int, which `UnitText` chooses

    def __init__(self, module: Module, unit: Unit) -> None:
        self.module = module
        self.unit = unit
        self.writer = Writer(may_branch=True)
        self.writer.globals = module.globals
        self._values: dict[Node, Value] = {}
        self._failures: list[tuple[str, str]] = []  # a status, and the block that it comes from
        self._borrowed: list[tuple[Node, Value]] = []  # allocations whose room the caller gives, with their parameters
        self._stack: list[str] = []  # the allocations that go in the entry block

    def get(self, node: Node, bits: int | None = None) -> Value:
        """Return the node's value. An int is resized to `bits`, or else to the width that was chosen for it."""
        if node.is_const:
            return constant(Type(f"i{bits}", 1) if bits and node.kind == "int" else self._type(node), node.constant)
        value = self._values[node]
        return self.writer.resize(value, bits or self._widths[node], node.lo < 0) if node.kind == "int" else value

    def _type(self, node: Node) -> Type:
        return Type(f"i{self._widths[node]}", 1) if node.kind == "int" else type_of_leaf(node)

    def _as(self, node: Node, leaf: Leaf | Node) -> Value:
        """Return the node's value in the type of a parameter or a result."""
        return self.get(node, width_for(leaf.lo, leaf.hi) if leaf.kind == "int" else None)

    def _guard(self, condition: Value, cause: Cause) -> None:
        """Write a test that makes the unit fail with this cause unless the condition holds."""
        writer = self.writer
        following = self.writer.fresh()
        failing = self.writer.fresh()
        self._failures.append((str(self.module.status(cause, self.unit)), failing))
        writer.lines.append(f"br {condition}, label %{following}, label %{failing}, {LIKELY}")
        writer.begin(failing)
        # This call makes no code. It keeps the block, or LLVM would load the status on the way that goes well too.
        writer.declare("declare void @llvm.sideeffect()")
        writer.lines += ["call void @llvm.sideeffect() nomerge", "br label %failed"]
        writer.begin(following)

    def _alloca(self, type_: str) -> Value:
        pointer = Value(POINTER, "%" + self.writer.fresh())
        self._stack.append(f"{pointer.name} = alloca {type_}")
        return pointer

    def _context(self, name: str, type_: Type) -> Value:
        """Load one word of the context."""
        return self._load(type_, self.writer.address("%context", "i64", CONTEXT.index(name)), self.module.tag(name))

    def _set_context(self, name: str, value: Value) -> None:
        self._store(value, self.writer.address("%context", "i64", CONTEXT.index(name)), self.module.tag(name))

    def _change(self, name: str, op: str, operand: Value | int) -> Value:
        """Apply an operation to one word of the context, and return the new value."""
        value = self.writer.binary(op, self._context(name, I64), operand)
        self._set_context(name, value)
        return value

    def _load(self, type_: Type, address: str, tag: str, alignment: int = ALIGNMENT) -> Value:
        return self.writer.emit(
            type_, f"load {type_}, ptr {address}, align {min(alignment, type_.alignment)}, !tbaa {tag}"
        )

    def _store(self, value: Value, address: str, tag: str, alignment: int = ALIGNMENT) -> None:
        self.writer.lines.append(
            f"store {value}, ptr {address}, align {min(alignment, value.type.alignment)}, !tbaa {tag}"
        )
