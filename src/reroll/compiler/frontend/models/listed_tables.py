"""The general form of table: a list of entries in the order of insertion, with cells that lead from a key to its entry.

A key's place is the index of its entry. A cell holds 0, or 1 more than a place. There are three ways to find a key:

- If the type of the keys allows only a few, so that `key_count` is not 0, each key has its own cell.
- Otherwise the cells are a hash table with linear probing.
- Lanes would each probe different cells of that, so they search the entries in order instead.

A removed entry stays in the list until `_rebuild` drops it. `TableForm` says what the public functions do.

For example, after adding "a", "b" and "c" and removing "b", `entry_keys` still has all three, `used` is 3 and `removed`
is 1. With its own cell, "b" now has 0 there. In a hash table its cell stays, so that probes still pass it, and its hash
becomes `_REMOVED`, which no key has. `key_count` and `in_lanes` are known at compile time, so only one of the three
ways is compiled for a table. A change to one way must be made in `find`, `_link`, `remove`, `is_present` and
`_rebuild`.
"""

from collections.abc import Iterator
from typing import Any, Protocol

from reroll.compiler.frontend.models.primitives import (
    SIZE,
    as_size,
    cold,
    copy_items,
    hint,
    in_lanes,
    in_one_loop,
    key_code,
    key_count,
    new_block,
    outlined,
    peek,
    poke,
    quick_hash,
    require_room,
    same,
    set_hint,
    trusted,
    zeroed_block,
)
from reroll.compiler.frontend.models.protocols import AnyTable, Block, Entry

# The least capacity. A smaller one would soon be rebuilt, and a larger one takes longer to clear for each seed.
_FIRST_CAPACITY = 8
_CELLS_PER_ENTRY = 4  # few collisions matter more than the time to clear them
# A table that outgrows this many entries leaves its seed to CPython.
_MAX_CAPACITY = 2**22
_CAPACITY_IN_LANES = 255  # room costs lanes nothing, and a seed that needs more is left to the general tier
_HASH_BITS = 31
_DROPPED_BITS = 64 - _HASH_BITS
_REMOVED = 2**_HASH_BITS  # stands in place of the hash of a removed entry
_GOLDEN_RATIO = 0x9E3779B97F4A7C15  # 2**64 divided by it: the multiplier of Fibonacci hashing
_FADING_SHIFT = 5  # each new table takes 1/32 off the hint of its size
# With no more possible keys than this, a cell is one byte, which still leaves room for removed entries.
_MAX_KEYS_FOR_BYTE_CELLS = 200


class ListedTable(AnyTable, Protocol):
    """The fields of this form. A table has either `own_cells`, or `hashes` and `cells`."""

    capacity: int  # how many entries there is room for; a power of two if there are `cells`
    used: int  # how many entries there are, including those that were removed
    removed: int  # how many of them were removed
    entry_keys: Block[Any]  # each entry's key
    entry_values: Block[object]  # each entry's value, in a dict
    own_cells: Block[int]  # a cell for each key's code, and one for keys that the table cannot hold
    hashes: Block[int]  # each entry's hash, or `_REMOVED`
    cells: Block[int]  # the hash table


def _spread_hash(key: object) -> int:
    """Return a well-mixed hash. Lanes use none, but must still fail for a key that cannot be hashed."""
    if in_lanes():
        return quick_hash(key) & 0
    return ((quick_hash(key) * _GOLDEN_RATIO) & (2**64 - 1)) >> _DROPPED_BITS


def start(table: ListedTable) -> None:
    table.used, table.removed = as_size(0), 0
    if in_lanes() or key_count(table):
        _make_room(table, _CAPACITY_IN_LANES if in_lanes() else key_count(table))
    else:
        _make_room(table, likely_capacity(table))


def likely_capacity(table: ListedTable) -> int:
    """Return a power of two that would have held recent seeds' tables. This also fades the hint of that size."""
    size = hint(table, SIZE)
    set_hint(table, SIZE, size - (size >> _FADING_SHIFT))
    return 1 << max(min(size, _MAX_CAPACITY) - 1, _FIRST_CAPACITY - 1).bit_length()


def make_entries(table: ListedTable, capacity: int) -> None:
    table.capacity = as_size(capacity)
    table.entry_keys = new_block(capacity)
    if table.has_values:
        table.entry_values = new_block(capacity)


def _make_room(table: ListedTable, capacity: int) -> None:
    make_entries(table, capacity)
    make_cells(table, capacity)


def make_cells(table: ListedTable, capacity: int) -> None:
    if key_count(table):
        table.own_cells = zeroed_block(key_count(table) + 1, _most_entries(table))
    else:
        table.hashes = new_block(capacity)
        table.cells = zeroed_block(0 if in_lanes() else _CELLS_PER_ENTRY * capacity, _MAX_CAPACITY)


def hash_entries(table: ListedTable) -> None:
    """Make the cells for entries that have had none, as those of a window table."""
    make_cells(table, table.capacity)
    for index in range(table.used):
        key = peek(table.entry_keys, index)
        _link(table, trusted(index, 0, _MAX_CAPACITY - 1), key, _spread_hash(key))


def _most_entries(table: ListedTable) -> int:
    """Return the most entries that the table may ever have, which decides the width of its cells."""
    possible = key_count(table)
    return (255 if possible <= _MAX_KEYS_FOR_BYTE_CELLS else 65535) if possible else _MAX_CAPACITY


def _used(table: ListedTable) -> int:
    """Return `used`, in a small range if the table has few possible keys. That bounds a sum over its entries."""
    return trusted(table.used, 0, _most_entries(table)) if key_count(table) and not in_lanes() else table.used


def count(table: ListedTable) -> int:
    return as_size(table.used - table.removed)


def is_empty(table: ListedTable) -> bool:
    return table.used == table.removed


def _first_cell(table: ListedTable, code: int) -> int:
    """Return the cell at which the search for a hash begins: the hash, scaled to the number of cells."""
    return (code * (_CELLS_PER_ENTRY * table.capacity)) >> _HASH_BITS


def _next_cell(table: ListedTable, cell: int) -> int:
    return as_size((cell + 1) & (_CELLS_PER_ENTRY * table.capacity - 1))


def has(table: ListedTable, key: object) -> bool:
    return find(table, key) >= 0


@outlined
def find(table: ListedTable, key: object) -> int:
    if key_count(table):
        return peek(table.own_cells, key_code(table, key)) - 1
    code = _spread_hash(key)  # which lanes need only for the error, if the key has no hash
    if in_lanes():
        for index in range(table.used):
            if is_present(table, index) and same(peek(table.entry_keys, index), key):
                return index
        return -1
    cell = as_size(_first_cell(table, code))
    while number := peek(table.cells, cell):
        if peek(table.hashes, number - 1) == code and same(peek(table.entry_keys, number - 1), key):
            return number - 1
        cell = _next_cell(table, cell)
    return -1


@outlined
def put(table: ListedTable, key: object) -> int:
    if (index := find(table, key)) >= 0:
        return index
    is_full = table.used == table.capacity
    # A table with a cell for each key has room for all, so only removed entries can fill it. Lanes may have less.
    if is_full and not (key_count(table) and not in_lanes() and not table.removed):
        _rebuild(table)
    index = trusted(table.used, 0, _most_entries(table) - 1)
    _link(table, index, key, 0 if key_count(table) else _spread_hash(key))
    table.used = as_size(index + 1)
    return index


def _link(table: ListedTable, index: int, key: object, code: int) -> None:
    """Write the entry at this index, and point a cell at it. `code` is the key's hash, if the table has hashes."""
    poke(table.entry_keys, index, key)
    if key_count(table):
        poke(table.own_cells, key_code(table, key), index + 1)
        return
    poke(table.hashes, index, trusted(code, 0, _REMOVED - 1))
    if in_lanes():
        return
    cell = as_size(_first_cell(table, code))
    while peek(table.cells, cell):
        cell = _next_cell(table, cell)
    poke(table.cells, cell, index + 1)


def remove(table: ListedTable, index: int) -> None:
    if key_count(table):
        poke(table.own_cells, key_code(table, peek(table.entry_keys, index)), 0)
    else:
        poke(table.hashes, index, _REMOVED)
    table.removed = as_size(table.removed + 1)


def is_present(table: ListedTable, index: int) -> bool:
    """Return whether the entry at this index has not been removed."""
    if not table.removed:
        return True
    if key_count(table):
        return bool(peek(table.own_cells, key_code(table, peek(table.entry_keys, index))) == index + 1)
    return bool(peek(table.hashes, index) != _REMOVED)


@cold
def _rebuild(table: ListedTable) -> None:
    """Rehash the table without the entries that were removed. Its room doubles, unless half or more were removed."""
    require_room(not in_lanes() and count(table) <= _MAX_CAPACITY // 4)
    keys, used, removed = table.entry_keys, table.used, table.removed
    old_values: Any = table.entry_values if table.has_values else None
    if key_count(table):
        capacity, cells = min(2 * key_count(table), _most_entries(table)), table.own_cells
    else:
        capacity, hashes = min(table.capacity * (2 if 2 * removed < used else 1), _MAX_CAPACITY), table.hashes
        set_hint(table, SIZE, capacity)
    _make_room(table, capacity)
    kept = as_size(0)
    for index in range(used):
        key = peek(keys, index)
        code = 0 if key_count(table) else peek(hashes, index)
        # This is `is_present`, asked of the old cells or hashes.
        if peek(cells, key_code(table, key)) == index + 1 if key_count(table) else code != _REMOVED:
            if table.has_values:
                copy_items(table.entry_values, kept, old_values, index, 1)
            _link(table, trusted(kept, 0, _most_entries(table) - 1), key, code)
            kept = as_size(kept + 1)
    table.used, table.removed = kept, 0


def key_at(table: ListedTable, index: int) -> Any:
    return peek(table.entry_keys, index)


def values(table: ListedTable) -> Block[object]:
    return table.entry_values


def entries(table: ListedTable) -> Iterator[Entry]:
    for index in in_one_loop(_used(table)):
        if is_present(table, index):
            yield peek(table.entry_keys, index), index


def entries_in_order(table: ListedTable, step: int) -> Iterator[Entry]:
    return _entries_while_unchanged(table, table.entry_keys, _used(table), table.removed, step)


def _entries_while_unchanged(
    table: ListedTable, keys: Block[object], used: int, removed: int, step: int
) -> Iterator[Entry]:
    """Yield the entries. If the keys change meanwhile, the seed is undecided. An extra round tests after the last."""
    for turn in range(used + 1):
        if table.used != used or table.removed != removed or table.entry_keys is not keys:
            raise NotImplementedError
        index = as_size(turn if step > 0 else max(used - 1 - turn, 0))
        if turn < used and is_present(table, index):
            yield peek(keys, index), index
