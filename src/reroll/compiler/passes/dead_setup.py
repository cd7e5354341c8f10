"""Dropping the first seeding of a generator that the filter seeds again, or never uses.

A *setup* is a call that only sets the fields of a new object, and never raises. It is dead in two cases:

- Nothing uses the object.
- It is the only object of its class, and on every path each field is set again before it is read.
"""

from functools import cache
from typing import NamedTuple

from reroll.compiler.ir.blocks import STEPS, Block, Return, Unit, access_of, call_of, region_of, successors
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes.escapes import recursive_units

Fields = frozenset[tuple[str, int]]  # each by its slot and an offset in that


class Effect(NamedTuple):
    """What some code does to the object's fields."""

    reads: Fields = frozenset()  # the fields that it may read before it has set them
    sets: Fields = frozenset()  # the fields that it sets on every path


_UNKNOWN = Effect(frozenset({("", 0)}))  # it reads a field that nothing sets, which keeps the setup alive


def remove_dead_setup(root: Unit) -> bool:
    """Remove one dead setup, and return whether there was one. The root itself must make the object and the call."""
    calls = ((block, step) for block in root.blocks for step in block.steps if step.op == Op.CALL)
    for block, setup in [(block, setup) for block, setup in calls if call_of(setup).unit.is_setup]:
        allocation, later = setup.args[0], block.steps[block.steps.index(setup) + 1 :]
        if allocation.op != Op.ALLOCATE or call_of(setup).unit.returns:
            continue
        heap = region_of(allocation).heap.current()
        if not _is_used(root, block, later, allocation) or _is_overwritten(root, block, later, heap):
            block.steps.remove(setup)
            root.callees = list(dict.fromkeys(call_of(step).unit for step in root.steps() if step.op == Op.CALL))
            return True
    return False


def _is_used(root: Unit, first: Block, later: list[Node], allocation: Node) -> bool:
    """Whether anything after the setup does more with the object than pass it to functions that ignore it.

    `first` is the setup's block, and `later` has the steps of that block which follow the setup.
    """
    recursive = recursive_units(root.reachable())

    @cache
    def used_in(unit: Unit) -> set[Node]:
        return used_by(list(unit.steps()), unit.blocks)

    def used_by(steps: list[Node], blocks: list[Block]) -> set[Node]:
        pending = [node for block in blocks for node in block.operands_of_exit()]
        for step in steps:
            if step.op == Op.CALL and (callee := call_of(step).unit) not in recursive:
                pairs = zip(step.args, callee.blocks[0].parameters, strict=True)
                pending += [arg for arg, parameter in pairs if parameter in used_in(callee)]
            else:
                pending += step.args
        used: set[Node] = set()
        while pending:
            if (node := pending.pop()) not in used:
                used.add(node)
                pending += () if node.op in STEPS else node.args
        return used

    following = set[Block]()
    pending = list(successors(first))
    while pending:
        if (block := pending.pop()) not in following:
            following.add(block)
            pending += successors(block)
    return allocation in used_by([*later, *(step for block in following for step in block.steps)], [first, *following])


def _is_overwritten(root: Unit, first: Block, later: list[Node], heap: Heap) -> bool:
    """Return whether the heap has just one object, and nothing after the call reads a field before setting it."""
    units = root.reachable()  # callees first
    if sum(step.op == Op.ALLOCATE and _is_on(step, heap) for unit in units for step in unit.steps()) != 1:
        return False
    effects: dict[Unit, Effect] = {}
    for unit in units[:-1]:
        effects[unit] = _effect_from(unit.blocks[0], unit.blocks[0].steps, heap, effects)
    return not _effect_from(first, later, heap, effects).reads


def _is_on(step: Node, heap: Heap) -> bool:
    return step.detail.heap is not None and step.detail.heap.current() is heap


def _effect_of(step: Node, heap: Heap, effects: dict[Unit, Effect]) -> Effect:
    if step.op == Op.CALL:
        return effects.get(call_of(step).unit, _UNKNOWN)  # only recursion finds none
    if step.op in (Op.LOAD, Op.STORE) and _is_on(step, heap):
        field = frozenset({(access_of(step).slot, access_of(step).offset)})
        return Effect(reads=field) if step.op == Op.LOAD else Effect(sets=field)
    return _UNKNOWN if step.op == Op.COPY and _is_on(step, heap) else Effect()


def _effect_from(first: Block, steps: list[Node], heap: Heap, effects: dict[Unit, Effect]) -> Effect:
    """Return the effect of these last steps of a block, together with all that can follow them in its unit."""
    reads, at_returns = set[tuple[str, int]](), list[Fields]()
    at_start: dict[Block, Fields] = {first: frozenset()}  # the fields that are set on every way there
    pending = [first]
    while pending:
        block = pending.pop()
        done = at_start[block]
        for step in steps if block is first else block.steps:
            effect = _effect_of(step, heap, effects)
            reads |= effect.reads - done
            done |= effect.sets
        if isinstance(block.exit, Return):
            at_returns.append(done)
        for target in successors(block):
            if target not in at_start or not at_start[target] <= done:
                at_start[target] = at_start.get(target, done) & done
                pending.append(target)
    return Effect(frozenset(reads), frozenset.intersection(*at_returns) if at_returns else frozenset())
