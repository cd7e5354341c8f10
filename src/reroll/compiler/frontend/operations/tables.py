"""Choosing the form of each dict and set, from the type of its keys and from what is done with it.

All the tables of a heap have one form: the first of these that fits, and that nothing has ruled out. Facts only grow,
so a heap only moves down the list, and each unit that asked is analysed again when it does.

| Form | Fits if |
| --- | --- |
| `fixed_tables` | It is a dict that is made with constant keys, and never gains or loses one |
| `bit_tables` | Few keys are possible. If their order is seen, it must be a dict that never loses one |
| `guessed_masks` | It is a set of ints that nothing bounds |
| `window_tables` | Nothing bounds some ints in its keys, and it never loses a key |
| `listed_tables` | Always. Each key has its own cell if few are possible, and otherwise they are hashed |

A set whose order is seen has none of these, and is laid out as in CPython, unless it `is_ascending`.

Most functions here are primitives, by which those models ask about their table: see `models.primitives`. A key's *code*
is its number, as `keys` gives it. A heap starts with every *assumption*, such as that its tables never lose a key, and
`rule_out` withdraws one for good. Where a form has just been outgrown, the path is given up as IMPOSSIBLE, since the
unit is about to be analysed again.

A *table* is a dict or a set. Its order is *seen* if the filter's result may depend on it (see `control.commuting`).
For example, a set of dice from 1 to 6 is a bit mask, a dict from cells `(x, y)` of a 20 by 20 map to ints is an array
of 400 values, a set of the cells that an unbounded walk visits is a window, and a set of floats is hashed.

A table of bits is kept in one of three ways (see `bit_at`): one word, the *mask*, if it has no more possible keys than
a word has bits; a byte for each key, its *flags*, if `has_flags`; or else a row of *words*.

To add a form, write a module of models with the same functions as the others, and give it a case in `form` and in
`_description`. Its test must use only `key_type`, `is_allowed` and `is_order_seen`, which make the unit stale when they
change, and must never go from failing to holding. To add an assumption, name it below, test it with `is_allowed`, and
call `rule_out` from each model or primitive that breaks it.
"""

from collections.abc import Iterable, Sized
from functools import partial
from types import ModuleType
from typing import NamedTuple

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import are_inert, pick
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import (
    Condition,
    Value,
    Whole,
    is_concrete,
    settle,
    settle_condition,
    settle_whole,
)
from reroll.compiler.frontend.core.values import Choice, Ref, Union, class_of, model_class, possible_constants
from reroll.compiler.frontend.models import (
    bit_tables,
    dict_models,
    fixed_tables,
    guessed_masks,
    listed_tables,
    window_tables,
)
from reroll.compiler.frontend.models.primitives import FIXED, GUESSED, ITEM_BY_ITEM, ONLY_GROWS
from reroll.compiler.frontend.models.set_models import FrozenSet
from reroll.compiler.frontend.models.set_order import MIN_SLOTS
from reroll.compiler.frontend.operations import fields, hashing, keys, lists
from reroll.compiler.ir.blocks import IMPOSSIBLE, Region
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms, Bool, Int, Type, join

# Each new table clears a bit or a cell for every possible key, and these take some tens of nanoseconds.
MAX_BITS = 16384  # the possible keys of a set
MAX_CELLS = 4096  # the possible keys of a dict
MAX_KEYS_IN_LANES = 256  # where each cell takes code of its own
MAX_ZEROED_VALUES = 256  # cells that a new dict clears, to save a branch at each read; more take too long to clear
MAX_FLAGS = 1024  # keys that get a byte each, which is quicker to reach than a bit; more take too long to clear
MAX_WALKED_IN_LANES = 32  # possible keys, each of which takes a round of the loop whether it is there or not
_FEW_ITEMS = 4  # of a constant, which are as quickly put in one by one
_KEY = ".key"  # the heap's slot for the type of its keys
_ORDER = ".order"  # the slot for the line that sees its order

# Assumptions, besides those that `primitives` has.
_NUMBERED = "numbered"  # each key that is looked up can be compared by its code
_UNWALKED = "unwalked"  # nothing goes through the keys
_NEEDS_NO_WORDS = "needs no words"  # nothing works on the bits a word at a time, as a union of two sets does


def key_type(machine: Machine, table: Ref) -> Type | None:
    return table.heap.slot(_KEY).read(machine.unit)


def rule_out(machine: Machine, table: Ref, assumption: str) -> None:
    """Withdraw an assumption for all the tables of this heap. Each unit that has relied on it becomes stale."""
    table.heap.slot(".not " + assumption).admit(Bool(True, True))


def is_allowed(machine: Machine, table: Ref, assumption: str) -> bool:
    """Whether the assumption still stands. If it is withdrawn later, the current unit is analysed again."""
    return table.heap.slot(".not " + assumption).read(machine.unit) is None


def is_order_seen(machine: Machine, table: Ref) -> bool:
    """Whether the table must keep more than its keys, for the sake of their order."""
    return table.heap.slot(_ORDER).read(machine.unit) is not None and not is_ascending(machine, table)


def is_ascending(machine: Machine, table: Ref) -> bool:
    """Whether this is a set whose order may matter, but which CPython goes through from its least item up, as bits are.

    An int is its own hash, and CPython's smallest table has 8 slots. So each of 0 to 7 lands in the slot with its own
    number, whatever came before it. Only a removal can push one elsewhere, and a copy of a set can inherit that.

    The set must also be a mask. It is not if it is asked for a key without a code, such as 2.0, and its table would
    then give the items in the order of insertion.
    """
    if table.heap.slot(_ORDER).read(machine.unit) is None or not issubclass(table.heap.cls, FrozenSet):
        return False
    type_ = key_type(machine, table)
    has_own_slots = isinstance(type_, Int) and type_.lo >= 0 and type_.hi < MIN_SLOTS
    return has_own_slots and all(is_allowed(machine, table, each) for each in (ONLY_GROWS, ITEM_BY_ITEM, _NUMBERED))


def see_order(machine: Machine, table: Ref) -> None:
    """Make `is_order_seen` true, for a model that goes on to use what the table keeps of its order."""
    rule_out(machine, table, ITEM_BY_ITEM)
    see_order_at(table.heap, layout.type_of(machine, machine.place))


def see_order_at(heap: Heap, place: Type) -> None:
    """Record that the filter sees the order of this heap's tables. Only the first such line is kept."""
    if not has_seen_order(heap):
        heap.slot(_ORDER).admit(place)


def has_seen_order(heap: Heap) -> bool:
    return heap.slot(_ORDER).current_type() is not None


def _most_bits(machine: Machine, table: Ref) -> int:
    """Return the most keys that may be possible, for each to have a bit of its own."""
    if machine.analysis.for_lanes:
        return MAX_KEYS_IN_LANES
    has_values = issubclass(table.heap.cls, dict_models.Dict)
    return MAX_CELLS if has_values else MAX_BITS


def _are_many(machine: Machine, count: float) -> bool:
    """Whether a table with `count` possible keys is slow to go through by its bits."""
    return count > (MAX_WALKED_IN_LANES if machine.analysis.for_lanes else bit_tables.WORD_BITS)


def _wants_list(machine: Machine, table: Ref) -> bool:
    """Whether a table of bits would need a list of its keys too, for their order or to go through them quickly."""
    count = keys.count(machine, key_type(machine, table))
    is_slow = _are_many(machine, count) and not is_allowed(machine, table, _UNWALKED)
    return is_slow or is_order_seen(machine, table)


def lists_keys(machine: Machine, table: Ref) -> bool:
    """Whether a table of bits also keeps a list of its keys, in the order in which they came."""
    if not _wants_list(machine, table) or not is_allowed(machine, table, ONLY_GROWS):
        return False
    if is_order_seen(machine, table):
        return issubclass(table.heap.cls, dict_models.Dict)  # a set's order is not that of insertion
    return is_allowed(machine, table, _NEEDS_NO_WORDS)


def _fits_bits(machine: Machine, table: Ref) -> bool:
    """Whether the keys are few enough for a bit each, and the table can have a list of its keys if it must.

    On the processor a list that is wanted only for speed may be done without, since going through the bits also works.
    """
    needs_list = is_order_seen(machine, table) or (machine.analysis.for_lanes and _wants_list(machine, table))
    are_few = keys.count(machine, key_type(machine, table)) <= _most_bits(machine, table)
    return are_few and (not needs_list or lists_keys(machine, table))


def has_flags(machine: Machine, table: Ref) -> bool:
    """Whether a table of bits keeps a byte for each key, in place of words of bits.

    Bytes cannot be worked on a word at a time. So nothing may go through the bits themselves, or combine two such sets.
    """
    if machine.analysis.for_lanes or not bit_tables.WORD_BITS < key_count(machine, table) <= MAX_FLAGS:
        return False
    return lists_keys(machine, table) or (
        is_allowed(machine, table, _NEEDS_NO_WORDS) and is_allowed(machine, table, _UNWALKED)
    )


def bit_at(machine: Machine, table: Ref, code: Whole) -> Value:
    """Return 1 if a table of bits has the key with this code, and otherwise 0.

    It is a primitive because it is so common that a model's cost would keep loops from being unrolled.
    """
    graph = machine.graph
    if has_flags(machine, table):
        return lists.peek(machine, fields.get(machine, table, "flags", machine.give_up), code)
    if key_count(machine, table) <= bit_tables.WORD_BITS:
        word = fields.get(machine, table, "mask", machine.give_up)
    else:
        words = fields.get(machine, table, "words", machine.give_up)
        word = lists.peek(machine, words, graph.op(Op.DIV, code, bit_tables.WORD_BITS))
        code = graph.op(Op.MOD, code, bit_tables.WORD_BITS)
    return settle(graph.op(Op.AND, graph.op(Op.SHR, word, code), 1))


def note_walk(machine: Machine, table: Ref) -> None:
    """Record that the filter goes through this table of bits."""
    rule_out(machine, table, _UNWALKED)
    machine.require(form(machine, table) is bit_tables, what=IMPOSSIBLE)


def form(machine: Machine, table: Ref) -> ModuleType:
    """Return the module of models that implements the table."""
    if table.heap.cls is dict_models.Dict and is_allowed(machine, table, FIXED):
        return fixed_tables
    type_ = key_type(machine, table)
    if is_allowed(machine, table, _NUMBERED):
        if _fits_bits(machine, table):
            return bit_tables
        is_set_of_ints = issubclass(table.heap.cls, FrozenSet) and type_ and keys.is_open(type_)
        if is_set_of_ints and is_allowed(machine, table, GUESSED) and not machine.analysis.for_lanes:
            return guessed_masks
    return larger_form(machine, table)


def larger_form(machine: Machine, table: Ref) -> ModuleType:
    """Return the form for a table whose keys are too many for bits, or that has outgrown its guessed mask."""
    # A window's origin is clamped to its keys' limits, which is harmless but would alarm `limit_watch` in a probe.
    if machine.analysis.for_lanes or machine.analysis.decisions.probes_limits:
        return listed_tables
    fits = keys.window_count(machine, key_type(machine, table)) <= MAX_BITS
    if fits and is_allowed(machine, table, _NUMBERED) and is_allowed(machine, table, ONLY_GROWS):
        return window_tables
    return listed_tables


def key_count(machine: Machine, table: Ref) -> int:
    """Return how many keys are possible, if each has a bit or a cell of its own. Otherwise return 0."""
    count = keys.count(machine, key_type(machine, table))
    fits = count <= min(_most_bits(machine, table), MAX_CELLS) and is_allowed(machine, table, _NUMBERED)
    return int(count) if fits or form(machine, table) is bit_tables else 0


def admit_key(machine: Machine, table: Ref, key: Value) -> Value:
    """Widen the type that all the table's keys share to hold this key, and return the key in that type."""
    key, slot = machine.solid(machine.refined(key)), table.heap.slot(_KEY)
    slot.admit(layout.type_of(machine, key), machine.analysis.limits, machine.site)
    type_ = slot.read(machine.unit)
    assert type_
    return layout.assemble(machine, type_, iter(layout.flatten(machine, key, type_)))


def admit_constants(machine: Machine, table: Ref, collection: Value) -> None:
    """Widen the type of the table's keys to hold all the items of a constant collection."""
    if type_ := _type_of_items(machine, collection):
        table.heap.slot(_KEY).admit(type_)


def if_found(machine: Machine, table: Ref, key: Value, is_found: Condition) -> Condition:
    """Return the condition, and record that wherever it holds, the key is of the table's type."""
    if isinstance(is_found, Node):
        machine.implications.record(is_found, keys.facts_if_among(key_type(machine, table), machine.refined(key)), {})
    return is_found


def _numbered_type(machine: Machine, table: Ref) -> Type | None:
    """Return the type of the keys, which is None if the table never has any. They must have codes."""
    machine.require(key_count(machine, table) > 0, what=IMPOSSIBLE)
    return key_type(machine, table)


def _check_comparable(machine: Machine, table: Ref, type_: Type, key: Value) -> None:
    """Stop numbering the table's keys, if only a hash could tell whether this key equals one of them."""
    try:
        keys.check_comparable(machine, type_, key)
    except keys.NotComparable:
        rule_out(machine, table, _NUMBERED)
        machine.give_up(IMPOSSIBLE)


def key_code(machine: Machine, table: Ref, key: Value) -> Whole:
    """Return the key's code. A key that the table cannot hold gets `key_count`, so tables have one spare cell."""
    type_, count = _numbered_type(machine, table), key_count(machine, table)
    if type_ is None:
        machine.spread(key, partial(hashing.hash_of, machine))  # for the error, if it has none
        return count
    _check_comparable(machine, table, type_, key)
    is_inside, number = keys.code(machine, type_, keys.digit_values(machine, type_, key))
    if is_inside is machine.graph.true:
        return settle_whole(number)
    return settle_whole(machine.assume(machine.graph.op(Op.SELECT, is_inside, number, count), 0, count))


def key_with_code(machine: Machine, table: Ref, code: Whole) -> Value:
    type_ = _numbered_type(machine, table)
    if type_ is None:
        machine.give_up(IMPOSSIBLE)
    return keys.decoded(machine, type_, machine.assume(machine.graph.node(code), 0, key_count(machine, table) - 1))


def are_codes_in_order(machine: Machine, table: Value) -> bool:
    """Whether the value is a table of bits whose keys, as `in_any_order` gives them, are sorted."""
    if not (isinstance(table, Ref) and issubclass(table.heap.cls, FrozenSet | dict_models.Dict)):
        return False
    if form(machine, table) is not bit_tables or is_order_seen(machine, table):
        return False
    type_ = key_type(machine, table)
    if not keys.are_numbered_in_order(type_):
        return False
    if _are_many(machine, keys.count(machine, type_)):
        if machine.analysis.for_lanes:
            return False
        rule_out(machine, table, _NEEDS_NO_WORDS)  # whoever asks will go through its words
    return True


def zero_values(machine: Machine, table: Ref, values: Ref) -> None:
    """Clear a new block of values, if `are_values_zeroed`."""
    if are_values_zeroed(machine, table, values):
        machine.step(Op.ZERO, (values.pointer, key_count(machine, table) + 1), Region(values.heap))


def are_values_zeroed(machine: Machine, table: Ref, values: Ref) -> bool:
    """Whether an absent key's value is 0. That holds for a few ints, which can then be read without a branch."""
    if key_count(machine, table) > MAX_ZEROED_VALUES or not isinstance(lists.item_type(machine, values), Int):
        return False
    lists.admit_zero(values)
    return True


def widen_field(machine: Machine, table: Ref, name: str, most: int) -> None:
    """Let a field hold any int from 0 to `most`, so that its type need not grow step by step."""
    table.heap.slot(name).admit(Int(0, most))


# Whole sets at once


def _type_of_items(machine: Machine, collection: Value) -> Type | None:
    type_: Type | None = None
    for item in (item for option in possible_constants(collection) for item in option):
        type_ = join(type_, layout.type_of(machine, item))
    return type_


def shares_keys(machine: Machine, table: Value, other: Value) -> bool:
    """Whether two sets can be combined word by word. If so, their keys are given one numbering.

    `other` may be a constant collection.
    """
    if not (isinstance(table, Ref) and _is_bit_set(machine, table)):
        return False
    if isinstance(other, Ref) and _is_bit_set(machine, other):
        theirs = key_type(machine, other)
    elif _is_small_constant(machine, other):
        theirs = _type_of_items(machine, other)
    else:
        return False
    joined = join(key_type(machine, table), theirs)
    count = keys.count(machine, joined)
    # Putting in a few constants one by one is quicker than going through many words, but not than one word.
    few = _FEW_ITEMS if _are_many(machine, count) else 0
    is_short = is_concrete(other) and isinstance(other, Sized) and len(other) <= few
    if is_short or count > _most_bits(machine, table):
        return False
    for each in (table, other):
        if joined and isinstance(each, Ref):
            each.heap.slot(_KEY).admit(joined)
            if _are_many(machine, count):
                rule_out(machine, each, _NEEDS_NO_WORDS)
    # The wider type of keys may just have moved either set to another form.
    return all(_is_bit_set(machine, each) for each in (table, other) if isinstance(each, Ref))


def _is_bit_set(machine: Machine, table: Ref) -> bool:
    return issubclass(table.heap.cls, FrozenSet) and form(machine, table) is bit_tables


def _is_small_constant(machine: Machine, value: Value) -> bool:
    if isinstance(value, Union) or model_class(value) not in (set, frozenset, tuple, list, range):
        return False
    is_constant = isinstance(value, Choice) or is_concrete(value)
    return (
        is_constant and sum(map(len, possible_constants(value))) <= MAX_KEYS_IN_LANES and are_inert(machine, (value,))
    )


def constant_words(machine: Machine, table: Ref, collection: Choice | Iterable[Value]) -> Value:
    """Return the words that the table would have if it held the items of this constant collection."""
    size = bit_tables.words_for(key_count(machine, table))

    def words_of(items: Iterable[Value]) -> tuple[int, ...]:
        mask = 0
        for item in items:
            code = key_code(machine, table, item)
            assert isinstance(code, int)  # since the item is a constant
            mask |= 1 << code
        return tuple((mask >> (bit_tables.WORD_BITS * position)) & bit_tables.FULL_WORD for position in range(size))

    if isinstance(collection, Choice):
        return pick(machine, collection.number, {atom.number: words_of(atom.value) for atom in collection.options()})
    return words_of(collection)


# Windows
#
# A window numbers the keys near the table's first one (see `keys`). With a side of 64 and the first key (100, -7), the
# *origins* are 68 and -39. The key (70, -39) then has the code 2 * 64 + 0, and (200, 0) is outside the window.


def window_size(machine: Machine, table: Ref) -> int:
    """Return the number of keys in the table's window."""
    machine.require(larger_form(machine, table) is window_tables, what=IMPOSSIBLE)
    return int(keys.window_count(machine, key_type(machine, table)))


class _Origin(NamedTuple):
    """The field that has the least value in the window, for one open digit of the keys."""

    name: str
    type: Int
    digit: Int


def _origins(machine: Machine, table: Ref) -> dict[int, _Origin]:
    """Return the origin of each open digit, by that digit's position."""
    window_size(machine, table)  # for its check of the form
    found = {}
    for position, digit in enumerate(keys.digits_of(key_type(machine, table))):
        if keys.is_open(digit):
            name = f"origin{position}"
            slot = table.heap.slot(name)
            slot.admit(Int(digit.lo, digit.hi + 1))  # the extra value is the origin of a closed window
            held = slot.read(machine.unit)
            assert isinstance(held, Int)
            found[position] = _Origin(name, held, digit)
    return found


def move_window(machine: Machine, table: Ref, *around: Value) -> None:
    """Centre the window on a key of the table's type. Without one, close it: move it past all the keys of that type."""
    origins, type_ = _origins(machine, table), key_type(machine, table)
    assert type_
    centre = keys.digit_values(machine, type_, around[0]) if around else None
    for position, origin in origins.items():
        if centre:
            least = machine.graph.op(Op.SUB, centre.values[position], keys.window_side(type_) // 2)
        else:
            least = machine.graph.const(origin.digit.hi + 1)
        least = machine.graph.clamp(least, origin.type.lo, origin.type.hi)
        layout.store(machine, table.pointer, 0, [least], origin.type, table.heap, origin.name, 0)


def window_code(machine: Machine, table: Ref, key: Value) -> tuple[Condition, Whole]:
    """Return whether the key is in the window, and its code there if so."""
    origins, type_ = _origins(machine, table), key_type(machine, table)
    assert type_
    _check_comparable(machine, table, type_, key)
    least = {
        position: layout.load(machine, table.pointer, 0, origin.type, table.heap, origin.name, 0)
        for position, origin in origins.items()
    }
    digits = keys.digit_values(machine, type_, key)
    is_inside, number = keys.code(machine, type_, digits, least)
    for position, origin in origins.items():  # a closed window begins just past the type's range, and must hold nothing
        is_inside = machine.graph.op(
            Op.AND, is_inside, machine.graph.op(Op.LE, digits.values[position], origin.digit.hi)
        )
    return settle_condition(is_inside), settle_whole(number)


# For `explain`


def describe(machine: Machine, table: Ref) -> None:
    machine.represent(f"the {class_of(table).__name__} {_description(machine, table)}")


def _description(machine: Machine, table: Ref) -> str:
    type_ = key_type(machine, table)
    count = key_count(machine, table)
    chosen = form(machine, table)
    is_set = issubclass(table.heap.cls, FrozenSet)
    order = table.heap.slot(_ORDER).read(machine.unit)
    if is_set and isinstance(order, Atoms) and is_order_seen(machine, table):
        line = min(atom.value for atom in order.options).rpartition(", ")[2]
        return f"is laid out as in CPython, which is slow, since {line or 'the filter'} may depend on its order"
    if type_ is None:
        return "is always empty"
    if chosen is guessed_masks:
        return "is a bit mask while its numbers are from 0 to 63, and a table past that"
    if chosen is window_tables:
        sides = " x ".join(str(keys.window_side(type_)) for _ in _origins(machine, table))
        return f"is {'a bitmap' if is_set else 'an array'} of {sides} around its first key, and a hash table past that"
    if not count:
        return "is a list that lanes search" if machine.analysis.for_lanes else "is a hash table"
    if chosen is bit_tables and is_set:
        return f"is a {'bit mask' if count <= bit_tables.WORD_BITS else 'bitmap'} of {count} {keys.described(type_)}"
    return f"is an array for {count} {keys.described(type_)}" + (", with their order" if order else "")
