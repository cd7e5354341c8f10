"""The form of table for coordinates that nothing bounds but that are likely near each other, as in a random walk.

It has the entries of `listed_tables`, and a bit for each key in a *window* around the first key. It is in one of three
states:

- Closed: it has no key yet, and the window lies where no key is inside it.
- Open: the first key has centred the window, and every key so far is inside.
- Hashed: a key has fallen outside, so it has got the cells of `listed_tables` and works as one of those, for good.

A table is hashed from the start if the hints, which outlive a seed, say that recent tables were small or missed their
windows. There is no `remove`, since only a table that never loses a key gets this form. `TableForm` says what the
public functions do.
"""

from typing import Any, Protocol

from reroll.compiler.frontend.models import listed_tables
from reroll.compiler.frontend.models.bit_tables import BIT_IN_WORD, FULL_WORD, WORD_SHIFT, words_for
from reroll.compiler.frontend.models.listed_tables import count, entries, entries_in_order, is_empty, key_at, values
from reroll.compiler.frontend.models.primitives import (
    MISSES,
    SIZE,
    as_size,
    cold,
    copy_items,
    hint,
    move_window,
    new_block,
    outlined,
    peek,
    poke,
    set_hint,
    trusted,
    window_code,
    window_size,
    zeroed_block,
)
from reroll.compiler.frontend.models.protocols import Block

__all__ = ["count", "entries", "entries_in_order", "find", "has", "is_empty", "key_at", "put", "start", "values"]

# A table that is expected to have no more keys than this does not repay the clearing of a window.
_FEW_KEYS = 8
# The hint MISSES is a score. A miss adds `_MISS` to it and each new table takes 1 off, so it climbs only if more than
# one window in 8 is missed. While it is above `_MANY_MISSES`, no window is tried.
_MISS = 8
_MANY_MISSES = 32


class WindowTable(listed_tables.ListedTable, Protocol):
    """The fields of this form. The cells exist only once it is hashed. `move_window` keeps the window's origin."""

    is_hashed: bool
    window: Block[int]  # a bit for each code in the window; unset until the first key
    places_by_key: Block[int]  # in a dict, the place for each code whose bit is set; unset until the first key


def start(table: WindowTable) -> None:
    table.used, table.removed = as_size(0), 0
    capacity, misses = listed_tables.likely_capacity(table), hint(table, MISSES)
    set_hint(table, MISSES, max(misses - 1, 0))
    listed_tables.make_entries(table, capacity)
    move_window(table)  # the first key opens it
    table.is_hashed = capacity <= _FEW_KEYS or misses > _MANY_MISSES
    if table.is_hashed:
        listed_tables.make_cells(table, capacity)


def _is_set(table: WindowTable, code: int) -> bool:
    return (peek(table.window, code >> WORD_SHIFT) >> (code & BIT_IN_WORD)) & 1 == 1


@outlined
def has(table: WindowTable, key: object) -> bool:
    if table.is_hashed:
        return listed_tables.has(table, key)
    is_inside, code = window_code(table, key)
    return is_inside and _is_set(table, trusted(code, 0, window_size(table) - 1))


@outlined
def find(table: WindowTable, key: object) -> int:
    if table.is_hashed:
        return listed_tables.find(table, key)
    is_inside, code = window_code(table, key)
    if not is_inside:
        return -1
    code = trusted(code, 0, window_size(table) - 1)
    return peek(table.places_by_key, code) if _is_set(table, code) else -1


@outlined
def put(table: WindowTable, key: object) -> int:
    if not table.is_hashed:
        is_inside, code = window_code(table, key)
        if not is_inside and _open_window(table, key):
            is_inside, code = window_code(table, key)
        if is_inside:
            return _put_inside(table, key, code)
    return listed_tables.put(table, key)


def _put_inside(table: WindowTable, key: object, code: int) -> int:
    """Add a key that is inside the window. For a dict, return its place; for a set the result means nothing.

    The ranges that are trusted hold because every key so far is inside the window, and has a code of its own there.
    """
    code, used = trusted(code, 0, window_size(table) - 1), trusted(table.used, 0, window_size(table))
    word = peek(table.window, code >> WORD_SHIFT)
    is_new = 1 ^ ((word >> (code & BIT_IN_WORD)) & 1)  # 1 if the key's bit is clear
    if table.has_values:
        if not is_new:
            return peek(table.places_by_key, code)
        poke(table.places_by_key, code, used)
    if used == table.capacity:
        _grow(table)
    poke(table.window, code >> WORD_SHIFT, word | (1 << (code & BIT_IN_WORD)))
    # A set writes even an old key past its last entry, where it is harmless. That spares an unpredictable branch.
    poke(table.entry_keys, used, key)
    table.used = as_size(used + is_new)
    return used


@cold
def _open_window(table: WindowTable, key: object) -> bool:
    """Handle a key outside the window: centre that on a first key and return True, or else hash and return False."""
    if not table.used:
        table.window = zeroed_block(words_for(window_size(table)), FULL_WORD)
        if table.has_values:
            table.places_by_key = new_block(window_size(table))
        move_window(table, key)
        return True
    table.is_hashed = True
    set_hint(table, MISSES, min(hint(table, MISSES), _MANY_MISSES) + _MISS)
    listed_tables.hash_entries(table)
    return False


@cold
def _grow(table: WindowTable) -> None:
    """Double the room for entries. The capacity is at most the window's size, since it equals the number of keys."""
    keys = table.entry_keys
    old_values: Any = table.entry_values if table.has_values else None
    listed_tables.make_entries(table, 2 * trusted(table.capacity, 0, window_size(table)))
    set_hint(table, SIZE, table.capacity)
    copy_items(table.entry_keys, 0, keys, 0, table.used)
    if table.has_values:
        copy_items(table.entry_values, 0, old_values, 0, table.used)
