"""Analysing a loop, by fixed-point iteration over the types of its variables.

Each variable that the loop changes has a `Slot`, and is a parameter of the loop's first block, the *head*. One round is
analysed with the types in the slots. If a variable ends the round outside its type, the slot is widened, the blocks are
thrown away, and the round is analysed again. The unit keeps the slots, so its next analysis starts from them.

For `n = 0; while test(): n += 1`, the first round finds that `n` changes, and gives it a slot with the range 0..1. Each
later round overflows the slot again, until `ir.widening` has taken it to a limit. A guard then holds `n` there, no type
grows, and the jump back to the head is written. If the loop has few rounds, `totals` finds a range without the guard.
"""

from collections.abc import Callable
from typing import NoReturn

from reroll.compiler.errors import DeadEnd
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.frames import Variable
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, settle
from reroll.compiler.frontend.core.totals import Carried, Totals, most_rounds
from reroll.compiler.ir.blocks import Block, Cycle, Jump
from reroll.compiler.ir.heap import Slot
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.types import Int, Type, leaves
from reroll.compiler_hints import UNROLLED


def repeat(machine: Machine, one_round: Callable[[], object], counters: dict[Variable, Type] | None = None) -> NoReturn:
    """Repeat the action until it jumps out, which is the only way on. Call this inside `Machine.block`.

    If the loop is counted, `counters` has the one variable that holds the number of the round, with its type. The
    caller must set that to 0 first, and add 1 in each round. The action may be run many times, with its blocks thrown
    away, and always returns on the path that goes round again.
    """
    counters = counters or {}
    slots = machine.unit.loops.setdefault(machine.site, {})
    roll_back = machine.checkpoint()
    outer = machine.cycle
    for key, type_ in counters.items():
        slots.setdefault(key, Slot()).admit(type_)
    while True:
        head, carried = _enter_head(machine, slots)
        at_head = dict(machine.variables)
        has_index = any(any(leaves(slots[key].type)) for key in counters)  # an index that is always 0 has no leaf
        is_unrolled = machine.frame.scope is not None and machine.frame.scope.function in UNROLLED
        machine.cycle = head.cycle = Cycle(head, outer, machine.site, bool(counters), has_index, is_unrolled)
        machine.cycle.variables = [key for key, type_ in carried.items() for _ in leaves(type_)]
        index_type = next((slots[key].type for key in counters), None)
        machine.cycle.most_rounds = most_rounds(machine.graph, index_type, ())
        again = object()  # the target of the path that goes round again
        since = len(machine.arrivals)
        machine.attempt(one_round, again)
        machine.join(machine.gather(again, since))
        has_grown = _bound_totals(machine, head, slots, at_head, counters)
        has_grown |= _widen(machine, slots, at_head)
        if not has_grown:  # the types at the head hold this round's values too, so its blocks are the loop's
            values = [machine.refined(machine.variables[key]) for key in carried]
            nodes = layout.flatten_all(machine, values, list(carried.values()))
            machine.graph.block.exit = Jump(head, nodes)
            raise DeadEnd
        machine.cycle = outer
        roll_back()


def _enter_head(machine: Machine, slots: dict[Variable, Slot]) -> tuple[Block, dict[Variable, Type | None]]:
    """Jump to a new head, and go on there. Return it, and the types of the variables that are its parameters."""
    machine.ring_words.clear()  # an earlier round may have replaced them
    keys = [key for key in slots if key in machine.variables]
    initial = [machine.refined(machine.variables[key]) for key in keys]
    for key, value in zip(keys, initial, strict=True):
        slots[key].admit(layout.type_of(machine, value))
    types = [slots[key].type for key in keys]
    head = machine.meeting_of([(layout.flatten_all(machine, initial, types), machine.graph.block)])
    machine.variables.update(zip(keys, machine.enter(head, types), strict=True))
    return head, dict(zip(keys, types, strict=True))


def _bound_totals(
    machine: Machine,
    head: Block,
    slots: dict[Variable, Slot],
    at_head: dict[Variable, Value],
    counters: dict[Variable, Type],
) -> bool:
    """Give the loop's totals their ranges (see `totals`), and return whether a type grew. Lanes work out their own."""
    numbers = {}
    for key in slots:
        first, last = at_head.get(key), machine.variables.get(key)
        if key in counters or not (isinstance(first, Node) and isinstance(last, Node)):
            continue
        if first.kind == last.kind == "int":
            numbers[key] = Carried(first, last)
    index = next((slots[key].type for key in counters), None)
    rounds = None if machine.analysis.for_lanes else most_rounds(machine.graph, index, numbers.values())
    if rounds is None or not numbers:
        return False
    totals = Totals(machine.blocks, head, rounds)
    has_grown = False
    for key, number in numbers.items():
        if bounds := totals.range_of(number):
            machine.variables[key] = settle(machine.assume(number.last, *bounds))
            has_grown |= slots[key].admit(Int(*bounds))
    return has_grown


def _widen(machine: Machine, slots: dict[Variable, Slot], at_head: dict[Variable, Value]) -> bool:
    """Admit each value that the round has changed to its variable's slot. Return whether any slot grew."""
    has_grown = False
    for key, before in at_head.items():
        after = machine.variables.get(key, before)
        if after is before:
            continue
        if key not in slots:
            slots[key] = Slot()
            slots[key].admit(layout.type_of(machine, before))
            has_grown = True
        incoming = layout.type_of(machine, machine.refined(after))
        has_grown |= slots[key].admit(incoming, machine.analysis.limits, key)
    return has_grown
