"""Escape analysis. Objects that do not escape live on the stack, or in registers. The rest go in the arena."""

from reroll.compiler.ir.blocks import Branch, Unit, call_of, region_of
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Pointer, Type, within


def recursive_units(units: list[Unit]) -> set[Unit]:
    """The units that can call themselves, directly or not."""
    return {unit for unit in units if any(unit in callee.reachable() for callee in unit.callees)}


def stack_allocations(units: list[Unit]) -> set[Node]:
    """Return the allocations that can go on the stack. `units` has callees first, and the root last.

    Such an allocation has a constant size and is not under a recursion. Either its pointer is never kept, or it runs
    once and nothing outside the unit can reach an object of its heap.
    """
    under_recursion = {below for unit in recursive_units(units) for below in unit.reachable()}
    escaping: dict[Unit, set[Node]] = {}
    found = set()
    for unit in units:
        escaping[unit] = _escaping_pointers(unit, escaping)
        outside = _heaps_behind([unit.result.current_type(), *(slot.current_type() for slot in unit.parameters)])
        for step in unit.steps() if unit not in under_recursion else ():
            if step.op == Op.ALLOCATE and step.args[0].is_const:
                heap = region_of(step).heap.current()
                ends_with_unit = unit is units[-1] or not (heap.is_frozen or heap in outside)
                if step not in escaping[unit] or (ends_with_unit and not region_of(step).is_in_loop):
                    found.add(step)
    return found


def _escaping_pointers(unit: Unit, known: dict[Unit, set[Node]]) -> set[Node]:
    """The pointers that the unit stores, returns, carries from block to block, or passes to a callee that does."""
    kept: list[Node] = []
    for block in unit.blocks:
        kept += () if isinstance(block.exit, Branch) else block.operands_of_exit()
        for step in block.steps:
            if step.op == Op.STORE:
                kept.append(step.args[2])
            elif step.op == Op.CALL:
                callee = call_of(step).unit
                pairs = zip(step.args, callee.blocks[0].parameters, strict=False)
                kept += [arg for arg, parameter in pairs if callee not in known or parameter in known[callee]]
    return {_base(node) for node in kept if node.kind == "pointer"}


def _base(pointer: Node) -> Node:
    while pointer.op == Op.ADVANCE:
        pointer = pointer.args[0]
    return pointer


def _heaps_behind(types: list[Type | None]) -> set[Heap]:
    """Return the heaps that values of these types can lead to, through any number of pointers. It empties the list."""
    found: set[Heap] = set()
    while types:
        for part in within(types.pop()):
            if isinstance(part, Pointer) and (heap := part.heap.current()) not in found:
                found.add(heap)
                types += [slot.current_type() for slot in heap.slots.values()]
    return found
