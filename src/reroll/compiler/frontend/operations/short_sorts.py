"""Sorting a short list in registers, with no branch on its items, which a processor could not predict.

Ints go through a sorting network. Other items are ranked by comparing every pair, which is stable.

Both ways work on a fixed number of places. Where the list is shorter than that, the spare places read its last item and
sort last. They are stored first and onto the last item, so the true items overwrite them.

A *place* is one input of the sort. With four places, the list [7, 5, 6] is read from the indexes 0, 1, 2, 2, and sorts
to 5, 6, 7 and a spare. Those are stored backwards: the spare at index 2, then 7 over it, then 6 and 5.

`sort_models` asks `places_for` which sizes to compile, and calls `sort_short` with the first that holds the list.
"""

from collections.abc import Iterator
from functools import partial

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, limits, settle_whole
from reroll.compiler.frontend.core.values import Ref
from reroll.compiler.frontend.operations import lists
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import POINTER, Int, leaves

MAX_IN_NETWORK = 32  # the most ints that are sorted so, which takes 191 exchanges
MAX_RANKED = 16  # the most other items, which takes 120 comparisons
# The numbers of places that a list of varying length is padded to. Each number takes code of its own.
_PADDED_INTS = (8, 16)
_PADDED_OTHERS = (8,)


def places_for(machine: Machine, items: Ref, key: Value) -> tuple[int, ...]:
    """Return the sizes of sort to compile for this list, in rising order. A longer list needs the general sort.

    `key` is the sort key of any one item.
    """
    is_ints = _holds_ints(machine, items)
    least, most = limits(lists.length(machine, items))
    if POINTER in leaves(layout.type_of(machine, key)):  # comparing strings or lists takes a loop for each pair
        return ()
    if machine.analysis.for_lanes and not (is_ints and least == most):
        return ()
    if least == most:
        return (most,) if most <= (MAX_IN_NETWORK if is_ints else MAX_RANKED) else ()
    padded = _PADDED_INTS if is_ints else _PADDED_OTHERS
    return tuple(sorted({min(places, most) for places in padded}))


def _holds_ints(machine: Machine, items: Ref) -> bool:
    return isinstance(lists.item_type(machine, items), Int)


def sort_short(machine: Machine, items: Ref, places: int, is_less: Value, is_reversed: bool) -> None:
    """Sort a list of from 2 to `places` items, stably. The function `is_less` must give a total order."""
    graph = machine.graph
    machine.represent(f"up to {places} items are sorted with no branches")
    size = machine.assume(graph.node(lists.length(machine, items)), 2, places)
    indexes = [settle_whole(graph.op(Op.MIN, position, graph.op(Op.SUB, size, 1))) for position in range(places)]
    taken = [lists.peek(machine, items, index) for index in indexes]
    are_real = [graph.op(Op.LT, position, size) for position in range(places)]
    if _holds_ints(machine, items):  # a network is not stable, but equal ints cannot be told apart
        taken = _by_network(machine, [graph.node(item) for item in taken], are_real, is_reversed)
    else:
        ranks = _ranks(machine, taken, are_real, is_less, is_reversed)
        indexes = [machine.assume(graph.op(Op.MIN, rank, graph.op(Op.SUB, size, 1)), 0, places - 1) for rank in ranks]
    for index, item in reversed(list(zip(indexes, taken, strict=True))):
        lists.poke(machine, items, index, item)


def _by_network(machine: Machine, numbers: list[Node], are_real: list[Node], is_reversed: bool) -> list[Node]:
    """Return the numbers in order. Those that are not real come last."""
    graph = machine.graph
    first, second = (Op.MAX, Op.MIN) if is_reversed else (Op.MIN, Op.MAX)
    last = numbers[0].lo if is_reversed else numbers[0].hi  # all have the range of the list's items
    numbers = [graph.op(Op.SELECT, is_real, number, last) for number, is_real in zip(numbers, are_real, strict=True)]
    for a, b in _exchanges(len(numbers)):
        numbers[a], numbers[b] = graph.op(first, numbers[a], numbers[b]), graph.op(second, numbers[a], numbers[b])
    return numbers


def _exchanges(count: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs of places that Batcher's odd-even merge sort compares.

    For four places they are (0, 1) and (2, 3), which make two runs, and then (0, 2), (1, 3) and (1, 2) to merge those.
    """
    run = 1  # the length of the runs that are in order
    while run < count:
        gap = run
        while gap:
            for start in range(gap % run, count - gap, 2 * gap):
                for low in range(start, min(start + gap, count - gap)):
                    if low // (2 * run) == (low + gap) // (2 * run):  # both are in one pair of runs that is merging
                        yield low, low + gap
            gap //= 2
        run *= 2


def _ranks(machine: Machine, items: list[Value], are_real: list[Node], is_less: Value, is_reversed: bool) -> list[Node]:
    """Return where each item belongs. It starts at its own place, and moves by one for each item that it must pass."""
    graph = machine.graph
    ranks = [graph.const(position) for position in range(len(items))]
    for later, item in enumerate(items):
        for earlier, other in enumerate(items[:later]):
            pair = (other, item) if is_reversed else (item, other)
            passes = machine.at((earlier, later), partial(machine.call, is_less, *pair))
            step = graph.op(Op.FLAG, graph.op(Op.AND, are_real[later], passes))
            ranks[earlier] = graph.op(Op.ADD, ranks[earlier], step)
            ranks[later] = graph.op(Op.SUB, ranks[later], step)
    return ranks
