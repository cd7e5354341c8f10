"""Loops over sets and dicts, made as if order did not matter, and the notes by which `commuting` checks that."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.machine import Arrival, Machine
from reroll.compiler.frontend.core.order_notes import Bag, Fold, Rounds, Update
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Choice, Items, Ref, class_of
from reroll.compiler.frontend.models import counter_models, dict_models
from reroll.compiler.frontend.models.builtin_models import MISSING
from reroll.compiler.frontend.operations import iteration, keys, lists, sequences, tables
from reroll.compiler.frontend.reading import syntax
from reroll.compiler.ir.blocks import IMPOSSIBLE
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms, Bool, Float, Int, RecordType, SeqType, Type, join, members


def any_order(m: Machine, table: Ref, entries: Callable[..., Any]) -> Items:
    """For a loop over what `entries(table)` yields, which is pairs that begin with a key."""
    if m.frame.scope and isinstance(m.frame.scope.tree, syntax.Resume):  # a kept iterator has no loop to check
        tables.see_order(m, table)
        m.give_up(IMPOSSIBLE)

    def go_through(visit: iteration.Visit) -> None:
        site, outside, place = m.site, frozenset(m.variables), layout.type_of(m, m.place)

        def one_round(entry: Value) -> None:
            first, cycle, end = len(m.blocks), m.cycle, None
            assert cycle
            m.checkpoint()  # which begins a block
            m.open_rounds.append(outside)
            try:
                visit(entry)
                end = m.g.block
            finally:
                m.open_rounds.pop()
                key = frozenset(_nodes_of(m, entry[0]))
                m.order_notes.append(
                    Rounds(table.heap, table.pointer, key, site, place, cycle, m.blocks[first:], end, outside)
                )

        if site in m.unit.rehearsed:
            m.at("rehearsal", lambda: iteration.each(m, m.call(entries, table), partial(_rehearse, m, visit)))
        iteration.each(m, m.call(entries, table), one_round)

    return Items(go_through)


def _rehearse(m: Machine, visit: iteration.Visit, entry: Value) -> None:
    """Run a round for its guards alone. However it ends, the next follows with the variables as they were."""
    variables, since = dict(m.variables), len(m.arrivals)
    m.attempt(partial(visit, entry), None)
    ends, m.arrivals[since:] = m.arrivals[since:], []
    m.join([Arrival(None, end.state._replace(variables=variables), None) for end in ends])


def _nodes_of(m: Machine, key: Value) -> Iterator[Any]:
    """The numbers that make up a key. A part that is not just numbers gives an object that equals nothing."""
    if isinstance(key, tuple):
        for part in key:
            yield from _nodes_of(m, part)
    elif isinstance(key, Node | Choice):
        node = key.number if isinstance(key, Choice) else key
        while node.op == Op.NARROW:
            node = node.args[0]
        yield node
    elif not sequences.is_constant(key):
        yield object()


def is_unchanged_since(m: Machine, count: Node) -> bool:
    is_here = m.analysis.graph.homes.get(count) is m.g.block
    return is_here and all(step.op == Op.LOAD for step in m.g.block.steps if step.id > count.id)


def update(m: Machine, table: Ref, kind: str, key: Value, action: Callable[[], Value]) -> Value:
    """Run the action, which changes the table at this key in a way that commutes with others of its kind."""
    block, done, first = m.g.block, len(m.g.block.steps), len(m.blocks)
    result = action()
    steps = [*block.steps[done:], *(step for each in m.blocks[first:] for step in each.steps)]
    if all(keys.are_distinct(m, each) for each in (tables.key_type(m, table), layout.type_of(m, key))):
        m.order_notes.append(Update(table.heap, table.pointer, kind, frozenset(_nodes_of(m, key)), frozenset(steps)))
    return result


def update_by(m: Machine, function: Value, kind: str, table: Ref, key: Value, *args: Value) -> Value:
    key = m.solid(m.refined(key))
    return update(m, table, kind, key, partial(m.call, function, table, key, *args))


def update_item(
    m: Machine, table: Ref, key: Value, updated: Callable[[Value], Value], is_sum: bool, amount: Value = None
) -> None:
    """`table[key] += operand` and its kin, for a dict. Adding ints commutes.

    `amount` is what is added, if that could be worked out before the look-up.
    """
    key, since, cls = m.solid(key), len(m.order_notes), table.heap.cls
    factory = table.heap.slot("make_value").read(m.unit) if cls is dict_models.DefaultDict else None
    starts_at_zero = cls is counter_models.Counter or factory == layout.type_of(m, int)
    if starts_at_zero and class_of(amount) is int:
        old = new = update(m, table, "count", key, partial(m.call, dict_models.Dict.add_to, table, key, amount))
    else:
        old = update(m, table, "count", key, partial(m.call, sequences.special(table, "__getitem__"), table, key))
        new = m.solid(updated(old))
        update(m, table, "count", key, partial(m.call, dict_models.Dict.replace, table, m.refined(key), new))
    are_ints = all(isinstance(layout.type_of(m, each), Int) for each in (old, new))
    if not (is_sum and are_ints and (starts_at_zero or factory is None)):
        m.order_notes[since:] = [note for note in m.order_notes[since:] if not isinstance(note, Update)]


def is_dict(value: Value) -> bool:
    return isinstance(value, Ref) and issubclass(value.heap.cls, dict_models.Dict)


def _is_strictly_ordered(type_: Type | None) -> bool:
    """Whether, of two values of this type, one is the less or nothing can tell them apart."""
    if isinstance(type_, RecordType):
        return keys.is_tuple(type_) and all(map(_is_strictly_ordered, type_.parts))
    return isinstance(type_, Int | Bool) or (isinstance(type_, Atoms | SeqType) and type_.cls is str)


def _has_item(m: Machine, rank: Value, item: Value) -> bool:
    """Whether the item is part of its rank, as with `key=lambda cell: (distance[cell], cell)`, so that none tie."""
    return rank is item or set(_nodes_of(m, item)) <= set(_nodes_of(m, rank))


def note_extreme(m: Machine, best_rank: Value, rank: Value, item: Value) -> bool:
    """Note whether the caller's `best` and `best_key` end the same in any order, when they keep the item whose rank is
    the most extreme. Returns True if that holds only so long as the caller refuses floats that tie or are NaN.
    """
    assert m.frame.scope
    if not any((m.frame.scope.site, "best") in outside for outside in m.open_rounds):
        return False
    ranks = join(layout.type_of(m, m.refined(best_rank)), layout.type_of(m, rank))
    kinds = [kind for kind in members(ranks) if kind != layout.type_of(m, MISSING)]  # type: ignore[arg-type]
    is_float = rank is item and isinstance(kinds[0], Float)
    commutes = len(kinds) == 1 and _has_item(m, rank, item) and (is_float or _is_strictly_ordered(kinds[0]))
    # Where items come from several places, as from two `yield`s, one rank may stand for another item at each.
    site = m.frame.scope.site
    others = [note for note in m.order_notes if isinstance(note, Fold) and note.variable == (site, "best")]
    commutes = commutes and all(rank is item and other.is_own_rank for other in others if other.block in m.blocks)
    m.order_notes += [Fold((site, name), commutes, rank is item, m.g.block) for name in ("best", "best_key")]
    return commutes and is_float


def note_sorted(m: Machine, items: Value, *rank_and_item: Value) -> None:
    """Note that a new list is sorted before anything else sees it. If that is by a rank, it comes with each item."""
    if lists.is_list(items):
        has_no_ties = not rank_and_item or _has_item(m, *rank_and_item)
        m.order_notes.append(Bag(items.pointer, has_no_ties and _is_strictly_ordered(lists.item_type(m, items))))
