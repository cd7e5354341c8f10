"""The types in which the models are annotated. They are for readers and for mypy: the compiler ignores annotations.

A model of a method is called with the built-in value itself, such as a list, in place of `self`. Its first parameter
is therefore annotated with one of these protocols. The fields of each form of table are declared in that form's module.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, Self, TypeVar, overload

Item = TypeVar("Item")
Result = TypeVar("Result")
_Read = TypeVar("_Read", covariant=True)

Buffer = bytes | bytearray
Row = tuple[object, ...]
Entry = tuple[Any, int]  # a key of a table, and its place


class Ordered(Protocol):
    """A value that can be sorted."""

    def __lt__(self, other: Any, /) -> bool: ...


Sortable = TypeVar("Sortable", bound=Ordered)
KeyFunction = Callable[[Item], Ordered]  # the `key` of `sorted` or `min`
IsLess = Callable[[Item, Item], bool]


class Indexable(Protocol[_Read]):
    """What `peek` can read: a list, tuple, str, bytes, range or block."""

    def __getitem__(self, index: int, /) -> _Read: ...


class Block(Protocol[Item]):
    """A row of items that has no header, and so does not know its length. Use it only through `peek` and `poke`."""

    def __getitem__(self, index: int, /) -> Item: ...
    def __setitem__(self, index: int, item: Item, /) -> None: ...


class Items(Protocol[_Read]):
    """A list, tuple or other built-in sequence. A tuple in memory is a pointer to its items, and a length."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[_Read]: ...
    @overload
    def __getitem__(self, index: int, /) -> _Read: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Items[_Read]": ...


class ItemList(Items[Item], Protocol[Item]):
    """A list or bytearray. It points to a header with three hidden fields, which only primitives touch.

    - `items` points to the block of items. `append` and `resize` may move that block.
    - `length` is the number of items. `append`, `resize` and `shorten` set it.
    - `capacity` is the number of items that the block has room for.
    """

    @overload
    def __setitem__(self, index: int, item: Item, /) -> None: ...
    @overload
    def __setitem__(self, index: slice, items: Iterable[Item], /) -> None: ...
    def __mul__(self, times: int, /) -> Iterable[Item]: ...


class Chars(Protocol):
    """A str or bytes. It never changes, and has two hidden fields.

    - A pointer to its codes, which are code points or bytes. `codes` gives them as a tuple.
    - Its length.
    """

    def __len__(self) -> int: ...
    def __getitem__(self, index: slice, /) -> Self: ...
    def __mul__(self, times: int, /) -> Self: ...


TextT = TypeVar("TextT", bound=Chars)


class SetLike(Protocol):
    """A set or frozenset: either a model, or a real one that was made outside the filter."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[object]: ...
    def __contains__(self, item: object, /) -> bool: ...


class DictLike(SetLike, Protocol):
    """A dict: either a model, or a real one that was made outside the filter."""

    def __getitem__(self, key: Any, /) -> Any: ...
    def values(self) -> Iterable[object]: ...
    def items(self) -> Iterable[tuple[object, object]]: ...


class AnyTable(Protocol):
    """The table under a dict or a set, in any form."""

    has_values: bool  # True for a dict. It is a constant of the class, so a test of it costs nothing


class TableForm(Protocol):
    """A way to keep a table in memory. Each form is a module with these functions.

    The forms are `fixed_tables`, `bit_tables`, `guessed_masks`, `window_tables` and `listed_tables`, and
    `operations.tables` chooses among them. A form leaves out the functions that its tables can never be asked for.

    A key's *place* is the index of its value in the block that `values` gives. It holds until the next key is added.
    A model must ask `form(table)` anew after `admit_key` or `rule_out`, either of which may change the form.
    """

    def start(self, table: AnyTable) -> None:
        """Make the table empty. `fixed_tables` has no such function: `take_shape` fills its tables."""

    def count(self, table: AnyTable) -> int:
        """Return the number of keys."""

    def is_empty(self, table: AnyTable) -> bool:
        """Return whether there are no keys. `fixed_tables` has no such function."""

    def has(self, table: AnyTable, key: object) -> bool:
        """Return whether the table has the key."""

    def find(self, table: AnyTable, key: object) -> int:
        """Return the key's place, or -1."""

    def put(self, table: AnyTable, key: object) -> int:
        """Add the key, which has been through `admit_key`, if it is new. `fixed_tables` has no such function.

        For a dict, return the key's place, where the caller must set a value. For a set the result means nothing.
        """

    def remove(self, table: AnyTable, place: int) -> None:
        """Remove the key at this place. `Table.let_shrink` rules out `fixed_tables` and `window_tables` first."""

    def key_at(self, table: AnyTable, place: int) -> object:
        """Return the key at this place. Only dicts that can shrink are asked."""

    def values(self, table: AnyTable) -> Block[object]:
        """Return the block that has a dict's values, by place."""

    def entries(self, table: AnyTable) -> Iterator[Entry]:
        """Yield each key with its place, in any order. `fixed_tables` has another function of this name.

        It must be a single loop that is left only by the test at its top, so that `commuting` can check its rounds.
        """

    def entries_in_order(self, table: AnyTable, step: int) -> Iterator[Entry]:
        """Yield a dict's keys and places in the order of insertion, or in reverse if `step` is -1."""

    def extreme(self, table: AnyTable, name: str) -> object:
        """Return the "min" or "max" of a set that is not empty. Only `bit_tables` and `guessed_masks` have this."""
