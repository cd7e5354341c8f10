"""What models can ask of the compiler itself. The table `PRIMITIVES` in `operations.intrinsics` implements each.

Each docstring begins by saying when the primitive acts:

- *Compile time*: it makes no code, and its result is a constant, so only one side of a branch on it is compiled. If a
  value can have several types, a question about its type may become a test of its tag at run time.
- *Run time*: it makes code. Nothing checks what it requires: a model that breaks the contract gives wrong answers.

A fact about a table holds for all the tables of its heap, which are those that can meet in one variable. When such a
fact changes, each function that relied on it is compiled again.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import Any, NoReturn, TypeGuard, TypeVar

from reroll.compiler.frontend.models.protocols import (
    AnyTable,
    Block,
    Entry,
    Indexable,
    IsLess,
    Item,
    ItemList,
    Result,
    TableForm,
)

Function = TypeVar("Function", bound=Callable[..., object])
Table = TypeVar("Table", bound=AnyTable)


OUTLINED: set[object] = set()
COLD: set[object] = set()

# What is assumed of a table until `rule_out` denies it.
FIXED = "fixed"  # its keys never change
ONLY_GROWS = "only grows"  # it never loses a key
ITEM_BY_ITEM = "item by item"  # it is a set that is never changed by a whole set, and whose layout no model reads
GUESSED = "guessed"  # it is asked only for ints, and so may be a guessed mask

# The names of hints.
SIZE = "size"  # how many entries recent tables have needed
MISSES = "misses"  # how often keys have lately fallen outside a window


def outlined(function: Function) -> Function:
    """Mark a model to be compiled once for each set of argument types, and not inlined at each call.

    The model must not return a new container, since the containers of all its callers would then share one type.
    """
    OUTLINED.add(function)
    return function


def cold(function: Function) -> Function:
    """Mark a model as outlined, and as running so seldom that not even LLVM should inline it."""
    COLD.add(function)
    return outlined(function)


def peek(items: Indexable[Item], index: int) -> Item:
    """Run time: return `items[index]`, unchecked. The index must be from 0 and in range, and its item must be set."""


def poke(items: Block[Item], index: int, item: Item) -> None:
    """Run time: set `items[index]`, unchecked. The index must be from 0 and in range."""


def blank_list(length: int, cls: type = list) -> list[Any]:
    """Run time: return a new list or bytearray of this length. Each item must be set before it is read."""


def code_list(cls: type, length: int = 0) -> list[int]:
    """Run time: return a blank list for the codes of a str or bytes, which `freeze` then turns into one."""


def new_block(count: int) -> Block[Any]:
    """Run time: return a new block with room for `count` items. Each item must be set before it is read."""


def zeroed_block(count: int, most: int) -> Block[int]:
    """Run time: return a new block of `count` zeros, whose items can hold numbers up to `most`."""


def fill(items: ItemList[Item], index: int, item: Item) -> None:
    """Run time: do `poke`, for the next item of a blank list. The items must be filled in order, each once."""


def append(items: ItemList[Item], item: Item) -> None:
    """Run time: do `list.append`."""


def resize(items: Sized, length: int) -> None:
    """Run time: change a list's length, making room if need be. New items must be set before they are read."""


def lengthen(items: Sized, count: int) -> None:
    """Run time: add `count` items to a list. They must be set before they are read."""


def note_most_rounds(count: int) -> None:
    """Compile time: promise that the innermost loop has at most this constant number of rounds."""


def shorten(items: Sized, length: int) -> None:
    """Run time: keep the first `length` items of a list, which must have at least that many."""


def copy_items(
    target: Block[Item], at: int, source: Indexable[Item], start: int, count: int, is_last: bool = False
) -> bool:
    """Run time: copy `count` items from `source[start:]` to `target[at:]` in one piece. The two may overlap.

    The result is a constant. It is False, and nothing is copied, if the items of the two are not laid out alike. With
    `is_last`, whatever comes after the copy in the target may be spoiled, which makes a short copy quicker.
    """


def freeze(cls: type[Result], items: Iterable[object]) -> Result:
    """Run time: return a str, bytes or tuple that takes over the items of a list. Nothing may use that list again."""


def as_size(count: int) -> int:
    """Run time: return the count with the type that all sizes share, from 0 to `MAX_ITEMS`. It must be in that range.

    A field or a loop's variable that only gets such values never has to be widened, which saves analysing it again.
    """


def trusted(number: int, lo: int, hi: int) -> int:
    """Run time: return the number, which the compiler now takes to be from `lo` to `hi`. Nothing checks that it is."""


def require_room(condition: object) -> None:
    """Run time: leave the seed undecided unless the condition holds.

    There Python would go on as the model does, only with a larger container.
    """


def require_exact(condition: object) -> None:
    """Run time: leave the seed undecided unless the condition holds. Python's float may differ there.

    The model must have no effect but to work out that float.
    """


def select(condition: object, yes: Item, no: Item) -> Item:
    """Run time: return `yes if condition else no`, without a branch if neither holds a pointer."""


def index_of(value: object) -> int:
    """Run time: return `operator.index(value)`."""


def checked_index(items: Sized, index: int) -> int:
    """Run time: return the index from 0 that a Python index stands for, or raise IndexError."""


def slice_bounds(length: int, start: int | None, stop: int | None) -> tuple[int, int]:
    """Run time: return the first index and the number of items of `[start:stop]`, in a sequence of this length."""


def codes(text: Sized) -> tuple[int, ...]:
    """Run time: return the code points of a str, or the numbers in bytes, as a tuple."""


def is_indexable(value: object) -> TypeGuard[Sequence[Any]]:
    """Compile time: return whether `len` and `peek` work on the value."""


def constant_items(collection: Iterable[Item]) -> tuple[Item, ...]:
    """Compile time: return the items of a dict or set that was made outside the filter, as a tuple."""


def unrolled(items: Iterable[object]) -> Iterable[Any]:
    """Compile time: make a `for` over a tuple compile its body separately for each item, so their types may differ.

    Given the `**named` of a model, the loop gets pairs of a name and a value.
    """


def position_among(collection: Iterable[object], key: object) -> int:
    """Run time: return the position at which the key first stands in a constant collection, or -1."""


def concatenate(cls: type[Result], *pieces: Sized) -> Result:
    """Run time: return the pieces joined into one str or bytes, as `cls` says."""


def same(a: object, b: object) -> bool:
    """Run time: return whether two items are equal as containers test it: by identity, or else by `==`."""


def is_plain_key(value: object) -> bool:
    """Run time: return whether the value is a *plain key*: one that every stable sort puts in the same place.

    NaN, a set and an object that defines its own comparisons are not plain. Mostly the type alone decides this.
    """


def places_for(items: Sized, key: object) -> tuple[int, ...]:
    """Compile time: return the sizes of network for which `sort_short` is worth its code, given any one item's key."""


def sort_short(items: ItemList[Item], places: int, is_less: IsLess[Item], is_reversed: bool) -> None:
    """Run time: sort a list of from 2 to `places` items in place, with no branches. The keys must be plain."""


def is_shared(value: object) -> bool:
    """Compile time: return whether the value was made outside the filter, so that all seeds share it."""


def is_plain_object(value: object) -> bool:
    """Compile time: return whether the filter made the value, from a class with no hooks for copying or pickling."""


def has_special(value: object, name: str) -> bool:
    """Compile time: return whether the value's class, or its model, defines a method of this name in Python."""


def for_member(function: Callable[..., Result], value: object, *args: object) -> Result:
    """Run time: return `function(value, *args)`, compiled separately for each type that the value may have."""


def uncaught(function: Callable[..., Result], *args: object) -> Result:
    """Run time: return `function(*args)`, and leave the seed undecided if that raises.

    This is for a model that may stop halfway in another state than Python would, which no handler may see.
    """


def solid(value: Item) -> Item:
    """Run time: return the value in a form that can be stored and used more than once.

    Only generators and functions change, which are otherwise inlined where they are used.
    """


def is_fresh_generator(value: object) -> bool:
    """Compile time: return whether the value is a generator that nothing else holds, so that a loop can inline it."""


def constant(function: Callable[..., Result], *args: object) -> Result:
    """Compile time: call the function in CPython, and return its result.

    An argument may be one of a few constants. The function is then called for each, and the result is looked up at run
    time. With any other argument the filter is refused.
    """


def are_few(*values: object) -> bool:
    """Compile time: return whether `constant` can take these arguments, with only a small table of results."""


def refuse(what: str, hint: str) -> NoReturn:
    """Compile time: report that `what` cannot be compiled, with a hint on how to rewrite it."""


def extreme_of_ints(name: str, a: int, b: int) -> int:
    """Run time: return the "min" or "max" of two ints, as one operation of the IR."""


def convert(op: str, number: float) -> Any:
    """Run time: apply the `Op` with this spelling, such as "pattern", to one number. `Op` gives the result's kind."""


def to_float(number: float) -> float:
    """Run time: return `float(number)`, for an int, bool or float."""


def attributes(value: object) -> Iterable[tuple[str, object]]:
    """Run time: give a `for` the name and value of each attribute that is set on an object, in no fixed order."""


def shallow_copy(value: Item) -> Item:
    """Run time: return a shallow copy of an object for which `is_plain_object` holds."""


def address(value: object) -> int:
    """Run time: return a number that tells an object which the filter made from all other such objects."""


def quick_hash(key: object) -> int:
    """Run time: return a 64-bit hash of the key. It is equal for equal keys, and quicker than Python's own."""


def pythons_hash(key: object) -> int:
    """Run time: return `hash(key)`, as CPython computes it."""


# The forms of tables


def form(table: AnyTable) -> TableForm:
    """Compile time: return the module that has the functions for this table."""


def larger_form(table: AnyTable) -> TableForm:
    """Compile time: return the form that a guessed mask changes to, once a key does not fit."""


def rule_out(table: AnyTable, what: str) -> None:
    """Compile time: record that an assumption, such as FIXED, does not hold for this table. Its form may change."""


def note_walk(table: AnyTable) -> None:
    """Compile time: record that something goes through all the keys of this table of bits. Its form may change."""


def lists_keys(table: AnyTable) -> bool:
    """Compile time: return whether a table of bits also keeps its keys in the order of insertion."""


def bit_at(table: AnyTable, code: int) -> int:
    """Run time: return 1 if a table of bits has the key with this code, and 0 otherwise."""


def has_flags(table: AnyTable) -> bool:
    """Compile time: return whether a table of bits has a byte for each possible key, in place of a bit."""


def describe(table: AnyTable) -> None:
    """Compile time: record how a new table is kept, for `reroll explain`."""


def key_count(table: AnyTable) -> int:
    """Compile time: return how many keys are possible if each has a bit or a cell of its own, and 0 otherwise."""


def key_code(table: AnyTable, key: object) -> int:
    """Run time: return the key's *code*, from 0 to `key_count - 1`.

    A key that the table cannot hold gets `key_count`.
    """


def if_found(table: AnyTable, key: object, is_found: bool) -> bool:
    """Run time: return `is_found`. Wherever that is true, the compiler takes the key to be of the table's key type."""


def key_with_code(table: AnyTable, code: int) -> object:
    """Run time: return the key that has this code, which must be below `key_count`."""


def are_codes_in_order(table: object) -> bool:
    """Compile time: return whether the value is a table of bits whose `in_any_order` gives its keys in sorted order."""


def zero_values(table: AnyTable, values: Block[int]) -> None:
    """Run time: clear a new block of values, if `are_values_zeroed` holds."""


def are_values_zeroed(table: AnyTable, values: Block[int]) -> bool:
    """Compile time: return whether the block is to hold 0 for each absent key, as a small dict of ints does."""


def widen_field(table: AnyTable, name: str, most: int) -> None:
    """Compile time: let a field hold any number from 0 to `most`, so that its type need not grow by steps."""


def shares_keys(table: object, other: object) -> bool:
    """Compile time: return whether a set of bits can be combined word by word with another set or a constant.

    If so, this gives the keys of both the same codes.
    """


def constant_words(table: AnyTable, collection: object) -> tuple[int, ...]:
    """Compile time: return the words that a set of bits would have if it held the items of a constant collection."""


def window_size(table: AnyTable) -> int:
    """Compile time: return how many keys the table's window covers."""


def window_code(table: AnyTable, key: object) -> tuple[bool, int]:
    """Run time: return whether the key is in the window, and its code there. Outside, the code means nothing."""


def move_window(table: AnyTable, *around: object) -> None:
    """Run time: centre the window on the key that is given.

    With no key, move the window to where no key is inside it.
    """


def take_shape(table: AnyTable, source: object) -> bool:
    """Run time: fill a new dict as one with fixed keys, if the source's keys are constants.

    The result is a constant. If it is False, nothing was done, and FIXED is ruled out.
    """


def most_keys(table: AnyTable) -> int:
    """Compile time: return the number of keys in the largest shape that a dict with fixed keys can have."""


def position_in_shape(table: AnyTable, key: object) -> int:
    """Run time: return the place of this key in a dict with fixed keys, or -1."""


def always_has(table: AnyTable, key: object) -> bool:
    """Compile time: return whether a dict with fixed keys is sure to have this key."""


# Loops whose order does not matter. `control.commuting` checks the notes that these leave.


def any_order(table: Table, entries: Callable[[Table], Iterator[Entry]]) -> Iterable[Entry]:
    """Run time: give a `for` what `entries(table)` yields.

    If its rounds do not commute, the order is recorded as seen.
    """


def in_one_loop(count: int) -> Iterable[int]:
    """Run time: give a `for` `range(count)`, as one loop that is never unrolled and is tested at its top."""


def is_unchanged_since(count: int) -> bool:
    """Compile time: return whether only loads have run since `as_size` gave this count, so no table has changed."""


def update_by(function: Callable[..., Result], kind: str, table: AnyTable, key: object, *args: object) -> Result:
    """Run time: return `function(table, key, *args)`, and note that it commutes with other changes of its `kind`."""


def note_extreme(best_rank: object, rank: object, item: object) -> bool:
    """Compile time: note a round of `min` or `max`, whose caller must name its variables `best` and `best_key`.

    If this returns True, the caller must leave the seed undecided on NaN, and on a tie of 0.0 with -0.0.
    """


def note_sorted(items: Sized, *rank_and_item: object) -> None:
    """Compile time: note that a new list is sorted once it is filled. For a sort by rank, call this for each item."""


def admit_key(table: AnyTable, key: Item) -> Item:
    """Run time: return the key in the type that all the table's keys share. That type may grow, and the form change."""


def is_order_seen(table: AnyTable) -> bool:
    """Compile time: return whether anything depends on the order of this table's keys."""


def is_ascending(table: AnyTable) -> bool:
    """Compile time: return whether this is a set whose order may matter, and is surely that of the bits of its mask."""


def see_order(table: AnyTable) -> None:
    """Compile time: record that something depends on the order of this table's keys."""


# The rest


def hint(table: AnyTable, name: str) -> int:
    """Run time: return a number that the tables of one heap keep from seed to seed, such as the size that they reach.

    It begins as 0, and each thread has its own. So it may affect speed, but never a result.
    """


def set_hint(table: AnyTable, name: str, number: int) -> None:
    """Run time: set the number that `hint` returns."""


def is_constant(value: object) -> bool:
    """Compile time: return whether the value is known to be the same for every seed."""


def in_lanes() -> bool:
    """Compile time: return whether the code is for vector lanes, where a loop or an index that varies is slow."""


def adding(container: Table, item: object, function: Callable[[Table, object], None]) -> None:
    """Run time: call `function(container, item)`, and promise `derive` that the set gains the item and loses none."""


def notes_walks() -> bool:
    """Compile time: return whether loops over containers are to be noted for `derive`. Call this at each such loop."""
