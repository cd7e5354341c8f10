"""Going through anything that holds items, and gathering items into lists and tuples.

`each(machine, iterable, visit)` is the one way to write a loop over items. `visit` analyses the loop's body: it is
called once for each item if the loop is unrolled, and otherwise once for each time that the loop is analysed. It
returns where the round goes on to the next, and leaves the loop early by a `Machine.jump`. `each` supplies the sites.

A loop over a sequence takes the first of these forms that applies (`_each_item`):

1. For `derive`, a list that was collected item by item gets one loop with `item_notes`, however short it is.
2. For lanes or slices, a constant sequence of objects is unrolled in full.
3. A sequence of constant length is unrolled if it is short, and its rounds together keep within a budget.
4. Any other gets a rolled loop over its indexes (`_each_position`).

The form changes only speed. To make a new kind of value iterable, give it a model with `__iter__`. It needs a case in
`each` only if no model can say what it does. `static_length` must know a generator, for a list of its items to have a
fixed length.
"""

import ast
from collections.abc import Callable, ItemsView, Iterable, KeysView, Sequence, ValuesView
from enum import EnumType
from functools import partial
from typing import Any

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core import loops
from reroll.compiler.frontend.core.cases import by_cases
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, Whole, is_concrete, limits, settle, settle_whole
from reroll.compiler.frontend.core.values import (
    Generating,
    Items,
    LocalFunction,
    Ref,
    Seq,
    Union,
    class_of,
    members_of,
    possible_constants,
)
from reroll.compiler.frontend.models import iterator_models, sequence_models
from reroll.compiler.frontend.operations import item_notes, lists, operators
from reroll.compiler.frontend.operations.sequences import (
    as_seq,
    is_constant,
    is_sequence,
    item_at,
    length,
    make_range,
    special,
    spilled,
)
from reroll.compiler.frontend.reading import generators
from reroll.compiler.frontend.reading.data_model import COLLECTIONS, is_immutable
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Bool, Int

Visit = item_notes.Visit

# Unrolling makes each round's index and item constants, but multiplies the code and the time to compile it.
MAX_UNROLLED = 16  # rounds
MAX_UNROLLED_OBJECTS = 128  # for lanes: the lines of a rolls file that are compiled, and their gaps
UNROLL_BUDGET = 700  # for all the rounds of one loop, in `Machine.size`
# A loop over a few points mostly visits a cell's neighbours. Unrolled, it tests only the edges that each can cross, and
# each direction has branches of its own to be predicted. That makes a search of a map about a third faster.
_MAX_NEIGHBOURS = 8
_NEIGHBOURS_BUDGET = 4000
# A tuple that is kept as separate values takes code for each item wherever it goes.
MAX_TUPLE = 16  # items of a list that become such a tuple
MAX_UNPACKED = 256  # items that a `*` spreads

# A seed has limited fuel, so that no kernel hangs. A loop of at most `_SHORT_LOOP` rounds spends none. A longer one
# pays at its start, except that a range that may be longer than `_LONG_LOOP` pays in each round, as it may end early.
_SHORT_LOOP = 64
_LONG_LOOP = 2**16
_OPEN_LENGTH = 2**29  # a length that may reach this is only bounded by a limit, so the index's range is open
_FILLED = ".filled"  # a slot that only the heaps of lists from comprehensions have


def each(machine: Machine, iterable: Value, visit: Visit) -> None:
    """Write a loop that calls `visit` with each item of the iterable."""
    iterable = machine.refined(iterable)
    if isinstance(iterable, Union):
        if all(map(is_sequence, iterable.members.values())):  # then one copy of the body serves them all
            _each_position(machine, iterable, lambda index: visit(item_at(machine, iterable, index)))
        else:
            machine.spread(iterable, lambda member: each(machine, member, visit))
    elif isinstance(iterable, Items):
        iterable.each(visit)
    elif isinstance(iterable, Generating):
        _each_generated(machine, iterable, visit)
    elif is_sequence(iterable):
        _each_item(machine, iterable, lambda _, item: visit(item))
    elif method := special(iterable, "__iter__"):
        iterator = machine.call(method, iterable)
        machine.spread(iterator, partial(_each_of_iterator, machine, visit=visit))
    elif is_constant(iterable):
        each(machine, constant_items(machine, iterable), visit)
    elif special(iterable, "__getitem__"):
        raise Unsupported("going through an object that has no __iter__", "give it one")
    else:
        machine.misuse(iterable)


def _each_of_iterator(machine: Machine, iterator: Value, visit: Visit) -> None:
    if isinstance(iterator, Generating):
        each(machine, iterator, visit)
    else:
        each(machine, machine.call(iterator_models.drained, iterator), visit)


def _each_generated(machine: Machine, generator: Generating, visit: Visit) -> None:
    """Go through a generator. A few of the models' generators get a plain loop in place of being inlined."""
    items = machine.refined(generator.arguments.get("items"))
    if generator.function is iterator_models.indexed:
        each(machine, items, visit)
    elif generator.function is iterator_models.noted:
        container = generator.arguments["container"]
        assert isinstance(container, Ref)
        item_notes.note_loop(machine, container, partial(_walk_set, machine, items, visit))
    elif generator.function is iterator_models.enumerated and is_sequence(items):
        # Computed from the index, the count has a known range, which a counter of its own would not.
        start = generator.arguments["start"]
        _each_item(machine, items, lambda index, item: visit((operators.binary(machine, "add", start, index), item)))
    else:
        machine.run_generator(generator, visit)


def constant_items(machine: Machine, collection: Value) -> Value:
    """Return, as a tuple, the items of a dict, a set, a view or an enum that was made outside the filter."""
    cls = class_of(collection)
    if not issubclass(cls, (*COLLECTIONS, KeysView, ValuesView, ItemsView, EnumType)):
        if hasattr(cls, "__iter__"):
            raise Unsupported(f"going through a {cls.__name__} that all seeds share", "make it a list")
        machine.misuse(collection)
    if issubclass(cls, set | frozenset):
        options = possible_constants(collection)
        if not all(type(item) in (int, bool) for option in options for item in _flat(option)):  # see `note_hashed`
            machine.analysis.unordered_at = machine.place
    return by_cases(machine, tuple, collection)


def _flat(items: Iterable[Value]) -> list[Value]:
    return [leaf for item in items for leaf in (_flat(item) if isinstance(item, tuple) else [item])]


def _each_item(machine: Machine, sequence: Value, visit: Callable[[Whole, Value], object]) -> None:
    """Visit each index of a sequence with its item, in a loop that is unrolled if it is short and small."""

    def visit_index(index: int) -> None:
        visit(index, item_at(machine, sequence, index))

    if lists.is_list(sequence) and _is_collected(machine, sequence) and item_notes.notes_walks(machine):
        item_notes.note_loop(machine, sequence, partial(_walk_list, machine, sequence, visit))
        return
    size = length(machine, sequence)
    if isinstance(size, int):
        # Each object gets code of its own, which lanes would unroll anyway, and which a slice can keep or drop.
        is_for_slices = machine.analysis.decisions.for_deriving and size <= MAX_UNROLLED
        if (machine.analysis.for_lanes or is_for_slices) and _has_objects(sequence):
            for index in range(size):
                machine.at(index, partial(visit_index, index))
            return
        may_unroll = size <= MAX_UNROLLED and machine.site not in machine.unit.rolled
        if may_unroll and _try_unrolling(machine, size, visit_index, _unroll_budget(machine, sequence)):
            return
    items = spilled(machine, sequence) if isinstance(sequence, tuple) and not is_concrete(sequence) else sequence
    _each_position(machine, items, lambda index: visit(index, item_at(machine, items, index)))


def _is_collected(machine: Machine, items: Ref) -> bool:
    """Whether the list gets its items one by one, by `append` or from a comprehension."""
    return lists.fixed_length(machine, items) is None or items.heap.slot(_FILLED).read(machine.unit) is not None


def _walk_list(machine: Machine, items: Ref, visit: Callable[[Whole, Value], object], note_visit: Visit) -> None:
    """Go through a list in one loop, however short, so that `derive` can fuse it with the code that fills the list."""

    def visit_index(index: Whole) -> None:
        item = item_at(machine, items, index)
        note_visit(item)
        visit(index, item)

    _each_position(machine, items, visit_index)


def _walk_set(machine: Machine, items: Value, visit: Visit, note_visit: Visit) -> None:
    def noted_visit(item: Value) -> None:
        note_visit(item)
        visit(item)

    each(machine, items, noted_visit)


def _unroll_budget(machine: Machine, sequence: Value) -> int:
    """Return the budget for a loop over the sequence, which is larger if its items are a few points."""
    if machine.analysis.for_lanes or not isinstance(sequence, tuple | list) or len(sequence) > _MAX_NEIGHBOURS:
        return UNROLL_BUDGET
    return _NEIGHBOURS_BUDGET if all(map(_is_point, sequence)) else UNROLL_BUDGET


def _is_point(value: Value) -> bool:
    """Whether the value is two or three coordinates."""
    return type(value) is tuple and len(value) in (2, 3) and all(class_of(part) is int for part in value)


def _try_unrolling(machine: Machine, rounds: int, visit_index: Callable[[int], None], budget: int) -> bool:
    """Write each round in turn, and return True. If they look like passing the budget, undo them and return False."""
    roll_back = machine.checkpoint()
    size_before = machine.size
    for index in range(rounds):
        machine.at(index, partial(visit_index, index))
        done = index + 1
        spent = machine.size - size_before
        # At `spent / done` a round, all the rounds would pass the budget. After the last, undoing would save no work.
        if done < rounds and spent * rounds > budget * done:
            machine.unit.rolled.add(machine.site)  # so that later analyses of the unit do not try again
            roll_back()
            return False
    return True


def _has_objects(sequence: Value) -> bool:
    """Whether this is a constant tuple or list, not too long to unroll, with an item that is more than plain data."""
    if not isinstance(sequence, tuple | list) or type(sequence) not in (tuple, list):
        return False
    if len(sequence) > MAX_UNROLLED_OBJECTS or not is_concrete(sequence):
        return False
    return not all(map(is_immutable, sequence))


def unrolled(machine: Machine, items: Value) -> Value:
    """Return the items so that any loop over them is unrolled, if their number is always the same."""
    if not isinstance(items, Sequence):  # their number varies, as with the `*args` of union(*sets)
        return items

    def go_through(visit: Visit) -> None:
        for index, item in enumerate(items):
            machine.at(index, partial(visit, item))

    return Items(go_through)


def in_one_loop(machine: Machine, count: Whole) -> Items:
    """Return `range(count)`, for a loop that is never unrolled, and that ends at its head.

    A plain loop is tested at its end. This one gets an extra round, which leaves at once. So the values that its
    variables have afterwards are the head's parameters, as `commuting` assumes.
    """

    def go_through(visit: Visit) -> None:
        def visit_unless_past(index: Whole) -> None:
            machine.leave_unless(operators.compare_numbers(machine, "lt", index, count), done)
            visit(machine.refined(index))

        done = object()
        indexes = make_range(machine, settle(machine.graph.op(Op.ADD, count, 1)))
        machine.block(done, partial(_each_position, machine, indexes, visit_unless_past))

    return Items(go_through)


def _each_position(machine: Machine, sequence: Value, visit: Callable[[Whole], object]) -> None:
    """Write a rolled loop that visits each index. The length is read in each round, since a list may change meanwhile.

    The loop is `if 0 < len: do { visit(i); i += 1 } while i < len`. `derive.walks` recognises exactly this shape.
    """
    done = object()  # the target after the loop
    site = machine.site
    key = site, "position"  # the variable that holds the index
    size = length(machine, sequence)
    _, most = limits(size)
    pays_each_round = most > _LONG_LOOP and class_of(sequence) in (range, Union)

    def note_rounds(count: Whole) -> Whole:
        if machine.analysis.for_lanes:
            machine.step(Op.ROUNDS, (count,), site)
        return count

    def one_round() -> None:
        index = machine.variables[key]
        assert isinstance(index, Node | int)
        if pays_each_round:
            machine.step(Op.SPEND, (1,))
        visit(index)
        following = settle_whole(machine.graph.op(Op.ADD, index, 1))
        size_now = note_rounds(length(machine, sequence))
        machine.leave_loop_unless(operators.compare_numbers(machine, "lt", following, size_now), done)
        machine.variables[key] = following

    def rounds() -> None:
        machine.leave_unless(operators.compare_numbers(machine, "lt", 0, size), done)
        if most > _SHORT_LOOP and not pays_each_round:
            machine.step(Op.SPEND, (machine.graph.op(Op.MIN, size, _LONG_LOOP),))
        note_rounds(size)
        machine.open_scopes |= {machine.site}  # or a join would drop the index
        machine.variables[key] = 0
        loops.repeat(machine, one_round, {key: Int(0, most - 1, is_open=most >= _OPEN_LENGTH)})

    machine.block(done, rounds)


def static_length(machine: Machine, iterable: Value) -> int | None:
    """Return the number of items, if that is always the same and going through them cannot change it."""
    if not isinstance(iterable, Generating):
        size = length(machine, iterable) if is_sequence(iterable) else None
        return size if isinstance(size, int) else None
    function, arguments = iterable.function, iterable.arguments
    if isinstance(function, LocalFunction) and isinstance(function.tree, generators.Comprehension):
        loop = function.tree.body[-1]
        # The loop's body is the `yield` itself, unless the comprehension has an `if` or a second `for`.
        is_one_for_one = isinstance(loop, ast.For) and isinstance(loop.body[0], ast.Expr)
        return static_length(machine, arguments[generators.FIRST_ITERABLE]) if is_one_for_one else None
    if function is iterator_models.zipped:
        sizes = [static_length(machine, each) for each in zipped_sources(iterable)]
        return None if None in sizes else min(size or 0 for size in sizes)
    return static_length(machine, arguments["items"]) if function in iterator_models.ONE_FOR_ONE else None


def zipped_sources(generator: Generating) -> tuple[Value, ...]:
    """Return the iterables that were given to the model of `zip`."""
    others = generator.arguments["others"]
    assert isinstance(others, tuple)
    return generator.arguments["items"], *others


def to_list(machine: Machine, iterable: Value = ()) -> Value:
    """Return `list(iterable)`. If its length is always the same, it is made at that length, with no header."""
    iterable = machine.refined(iterable)
    if isinstance(iterable, Union):
        return machine.spread(iterable, partial(to_list, machine))
    if isinstance(iterable, tuple) and len(iterable) <= MAX_TUPLE and is_sequence(iterable):
        return lists.new_list(machine, iterable)
    if is_sequence(iterable):
        return machine.call(sequence_models.list_slice, iterable, 0, length(machine, iterable), list)
    if size := static_length(machine, iterable):
        blank = lists.blank_list(machine, size)
        blank.heap.slot(_FILLED).admit(Bool(True, True))
        item_notes.note_new_list(machine, blank)
        return machine.call(sequence_models.filled, blank, iterable)
    result = lists.new_list(machine)
    each(machine, iterable, partial(lists.append, machine, result))
    return result


def to_tuple(machine: Machine, iterable: Value = ()) -> Value:
    """Return `tuple(iterable)`: as separate values if it always has the same few items, and otherwise in memory."""
    iterable = machine.refined(iterable)
    if isinstance(iterable, Union):
        return machine.spread(iterable, partial(to_tuple, machine))
    if isinstance(iterable, tuple) and is_sequence(iterable):
        return tuple(iterable)
    if isinstance(iterable, Seq) and iterable.cls is tuple:
        return iterable
    if is_constant(iterable) and not special(iterable, "__iter__"):
        return by_cases(machine, tuple, iterable) if is_sequence(iterable) else constant_items(machine, iterable)
    size = static_length(machine, iterable)
    if size is not None and size <= MAX_TUPLE:
        return unpack(machine, iterable, size)
    return machine.spread(to_list(machine, iterable), partial(lists.freeze, machine, tuple))


def unpack(machine: Machine, iterable: Value, count: int) -> tuple[Any, ...]:
    """Return exactly `count` items, as `a, b = iterable` does. Any other number of items is a ValueError."""
    iterable = machine.refined(iterable)
    if isinstance(iterable, Union):
        return machine.spread(iterable, lambda member: unpack(machine, member, count))
    if not is_sequence(iterable):
        items = to_list(machine, iterable)
        # With too many items, Python stops asking sooner, and so may draw less. Such a seed is left undecided.
        machine.require(operators.compare_numbers(machine, "le", length(machine, items), count))
        iterable = items
    machine.require(operators.compare_numbers(machine, "eq", length(machine, iterable), count), ValueError)
    return tuple(item_at(machine, iterable, index) for index in range(count))


def unpack_all(machine: Machine, iterable: Value) -> Value:
    """Return the items as a Python tuple if their number is always the same, and otherwise as a sequence."""
    iterable = machine.refined(iterable)
    if not is_sequence(iterable):
        iterable = to_tuple(machine, iterable)
    size = length(machine, iterable)
    return unpack(machine, iterable, size) if isinstance(size, int) and size <= MAX_UNPACKED else iterable


def codes_of(machine: Machine, text: Value) -> Value:
    """Return the code points of a str, or the numbers in bytes, as a tuple."""

    def of_member(member: Value) -> Seq:
        sequence = as_seq(machine, member)
        return Seq(tuple, sequence.item, sequence.pointer, sequence.length)

    return machine.spread(text, of_member)


def is_indexable(machine: Machine, value: Value) -> bool:
    return all(map(is_sequence, members_of(machine.refined(value))))
