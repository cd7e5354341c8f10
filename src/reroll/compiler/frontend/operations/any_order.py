"""Compiling loops over sets and dicts as if their order did not matter, with the notes that let this be checked.

Keeping a table's order is costly, and most filters never depend on it. `control.commuting` reads the notes (see
`core.order_notes`) once the blocks are finished, and has the table keep its order if any loop may need that.

| Note     | Written by                 | Promises that                                                         |
| `Rounds` | `any_order`                | these blocks are one round of a loop over this table                  |
| `Update` | `update`, `update_item`    | these steps only add, discard, count or store one key of this table   |
| `Fold`   | `note_extreme`             | this variable of `min` or `max` does, or does not, depend on order    |
| `Bag`    | `note_sorted`              | this list is sorted before anything else sees the order of its items  |

The last three excuse steps that `commuting` would otherwise fail, and it does not check them. So a missing note only
costs speed, while a false one gives wrong answers. To let another method of a table be used in such a loop, have its
model call the primitive `update_by`, with a `Change` whose calls give the same table in any order.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeGuard

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.frames import Arrival
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.order_notes import Bag, Change, Fold, Rounds, Update
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Choice, Items, Ref, class_of
from reroll.compiler.frontend.models import counter_models, dict_models
from reroll.compiler.frontend.models.builtin_models import MISSING
from reroll.compiler.frontend.operations import iteration, keys, lists, sequences, tables
from reroll.compiler.frontend.reading import generators
from reroll.compiler.ir.blocks import IMPOSSIBLE
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms, Bool, Float, Int, RecordType, SeqType, Type, join, members

# The variables in which the model of `min` and `max` keeps the best item so far, and its *rank*, which is what the
# `key=` function gives for it. These must be the names in `builtin_models`.
_BEST = "best"
_BEST_RANK = "best_key"


def any_order(machine: Machine, table: Ref, entries: Value) -> Items:
    """Return the pairs that the model `entries(table)` yields, with a note on each loop over them.

    The first of each pair is a key.
    """
    # A kept iterator has no loop to check, so its table must keep its order. The unit is then analysed again.
    if machine.frame.scope and isinstance(machine.frame.scope.tree, generators.Resume):
        tables.see_order(machine, table)
        machine.give_up(IMPOSSIBLE)

    def go_through(visit: iteration.Visit) -> None:
        site = machine.site
        outside = frozenset(machine.variables)
        place = layout.type_of(machine, machine.place)

        def one_round(entry: Value) -> None:
            assert isinstance(entry, tuple)
            first_block = len(machine.blocks)
            cycle = machine.cycle
            end = None  # stays so if no path reaches the end of the round
            assert cycle
            machine.checkpoint()  # which begins a block
            machine.open_rounds.append(outside)
            try:
                visit(entry)
                end = machine.graph.block
            finally:
                machine.open_rounds.pop()
                key = frozenset(_nodes_of(machine, entry[0]))
                body = machine.blocks[first_block:]
                machine.order_notes.append(
                    Rounds(table.heap, table.pointer, key, site, place, cycle, body, end, outside)
                )

        if site in machine.unit.rehearsed:
            rehearse = partial(_rehearse, machine, visit)
            machine.at("rehearsal", lambda: iteration.each(machine, machine.call(entries, table), rehearse))
        iteration.each(machine, machine.call(entries, table), one_round)

    return Items(go_through)


def _rehearse(machine: Machine, visit: iteration.Visit, entry: Value) -> None:
    """Run a round for its guards alone. However it ends, the next follows with the variables as they were."""
    variables = dict(machine.variables)
    since = len(machine.arrivals)
    machine.attempt(partial(visit, entry), None)
    ends = machine.arrivals[since:]
    del machine.arrivals[since:]
    machine.join([Arrival(None, end.state._replace(variables=variables), None) for end in ends])


def _nodes_of(machine: Machine, key: Value) -> Iterator[object]:
    """Yield the `KeyParts` of a key."""
    if isinstance(key, tuple):
        for part in key:
            yield from _nodes_of(machine, part)
    elif isinstance(key, Node | Choice):
        node = key.number if isinstance(key, Choice) else key
        while node.op == Op.NARROW:
            node = node.args[0]
        yield node
    elif not sequences.is_constant(key):
        yield object()


def is_unchanged_since(machine: Machine, count: Node) -> bool:
    """Whether nothing can have written to memory since this number was loaded."""
    is_here = machine.analysis.graph.homes.get(count) is machine.graph.block
    return is_here and all(step.op == Op.LOAD for step in machine.graph.block.steps if step.id > count.id)


def update(machine: Machine, table: Ref, kind: Change, key: Value, action: Callable[[], Value]) -> Value:
    """Run the action, and note its steps as an `Update`. `commuting` then trusts that those of one kind commute.

    There is no note if equal keys may differ, as 1 and 1.0 do, since the table keeps whichever comes first.
    """
    block = machine.graph.block
    steps_before, blocks_before = len(block.steps), len(machine.blocks)
    result = action()
    steps = [*block.steps[steps_before:], *(step for each in machine.blocks[blocks_before:] for step in each.steps)]
    key_types = tables.key_type(machine, table), layout.type_of(machine, key)
    if all(keys.are_distinct(machine, each) for each in key_types):
        machine.order_notes.append(
            Update(table.heap, table.pointer, kind, frozenset(_nodes_of(machine, key)), frozenset(steps))
        )
    return result


def update_by(machine: Machine, function: Value, kind: str, table: Ref, key: Value, *args: Value) -> Value:
    """Call the model `function(table, key, *args)` as an `update`. `kind` is the value of a `Change`."""
    key = machine.solid(machine.refined(key))
    return update(machine, table, Change(kind), key, partial(machine.call, function, table, key, *args))


def update_item(
    machine: Machine, table: Ref, key: Value, updated: Callable[[Value], Value], is_sum: bool, amount: Value = None
) -> None:
    """Execute an augmented assignment, such as `table[key] += 1`, on a dict.

    `updated` gives the new value from the old, and `is_sum` says that it adds or subtracts. `amount` is what is added,
    if that could be worked out before the look-up. Only sums of ints commute, so the notes of any other are dropped.
    """
    key = machine.solid(key)
    notes_before = len(machine.order_notes)
    cls = table.heap.cls
    factory = table.heap.slot("make_value").read(machine.unit) if cls is dict_models.DefaultDict else None
    starts_at_zero = cls is counter_models.Counter or factory == layout.type_of(machine, int)
    run_as_count = partial(update, machine, table, Change.COUNT, key)
    if starts_at_zero and class_of(amount) is int:  # one look-up serves to read and to write
        old = new = run_as_count(partial(machine.call, dict_models.Dict.add_to, table, key, amount))
    else:
        old = run_as_count(partial(machine.call, sequences.special(table, "__getitem__"), table, key))
        new = machine.solid(updated(old))
        run_as_count(partial(machine.call, dict_models.Dict.replace, table, machine.refined(key), new))
    are_ints = all(isinstance(layout.type_of(machine, each), Int) for each in (old, new))
    has_other_factory = factory is not None and not starts_at_zero  # which may draw, or have some other effect
    if not is_sum or not are_ints or has_other_factory:
        new_notes = machine.order_notes[notes_before:]
        machine.order_notes[notes_before:] = [note for note in new_notes if not isinstance(note, Update)]


def is_dict(value: Value) -> TypeGuard[Ref]:
    return isinstance(value, Ref) and issubclass(value.heap.cls, dict_models.Dict)


def _is_strictly_ordered(type_: Type | None) -> bool:
    """Whether two values of this type can tie in a sort only if nothing can tell them apart.

    Ints, strings and tuples of those are so. Floats are not, since 0.0 ties with -0.0, and nor is a mix of 1 and True.
    """
    if isinstance(type_, RecordType):
        return keys.is_tuple(type_) and all(map(_is_strictly_ordered, type_.parts))
    return isinstance(type_, Int | Bool) or (isinstance(type_, Atoms | SeqType) and type_.cls is str)


def _has_item(machine: Machine, rank: Value, item: Value) -> bool:
    """Whether the item is part of its rank, as with `key=lambda cell: (distance[cell], cell)`, so that none tie."""
    return rank is item or set(_nodes_of(machine, item)) <= set(_nodes_of(machine, rank))


def note_extreme(machine: Machine, best_rank: Value, rank: Value, item: Value) -> bool:
    """Note whether the calling model, which keeps the item of the most extreme rank, ends the same in any order.

    Return True if that holds only so long as the model refuses floats that tie or are NaN.

    `max` keeps the first of several items that tie. So `max(numbers)` ends the same in any order, and so does
    `max(cells, key=lambda cell: (height[cell], cell))`, while `max(cells, key=height.get)` does not.
    """
    assert machine.frame.scope
    best = machine.frame.scope.site, _BEST
    if not any(best in outside for outside in machine.open_rounds):  # no loop over a table carries it
        return False
    ranks = join(layout.type_of(machine, machine.refined(best_rank)), layout.type_of(machine, rank))
    assert ranks
    kinds = [kind for kind in members(ranks) if kind != layout.type_of(machine, MISSING)]
    is_own_rank = rank is item
    is_float = is_own_rank and isinstance(kinds[0], Float)
    commutes = len(kinds) == 1 and _has_item(machine, rank, item) and (is_float or _is_strictly_ordered(kinds[0]))
    # Where items come from several places, as from two `yield`s, one rank may stand for another item at each.
    others = [note for note in machine.order_notes if isinstance(note, Fold) and note.variable == best]
    commutes = commutes and all(is_own_rank and other.is_own_rank for other in others if other.block in machine.blocks)
    for name in (_BEST, _BEST_RANK):
        machine.order_notes.append(Fold((machine.frame.scope.site, name), commutes, is_own_rank, machine.graph.block))
    return commutes and is_float


def note_sorted(machine: Machine, items: Value, *rank_and_item: Value) -> None:
    """Note that a new list is sorted before anything else sees it.

    If it is sorted by a key function, the further arguments are that function's result for an item, and the item.
    """
    if lists.is_list(items):
        has_no_ties = not rank_and_item or _has_item(machine, *rank_and_item)
        machine.order_notes.append(
            Bag(items.pointer, has_no_ties and _is_strictly_ordered(lists.item_type(machine, items)))
        )
