"""The form of table that has a bit for each possible key. A key's place is its code, and a dict's values are an array.

Up to 64 bits are a *mask* in a field. More are a *bitmap* in a block, or *flags* of a byte each, which are quicker to
test and to set but slow to go through. A table that only grows may also list its keys as they come, if their order is
seen or if there are too many bits to look through. `TableForm` says what the public functions do.
"""

from collections.abc import Iterator
from typing import Any, Protocol

from reroll.compiler.frontend.models.primitives import (
    are_values_zeroed,
    as_size,
    bit_at,
    constant_words,
    has_flags,
    in_lanes,
    in_one_loop,
    is_shared,
    key_code,
    key_count,
    key_with_code,
    lists_keys,
    new_block,
    note_most_rounds,
    note_walk,
    outlined,
    peek,
    poke,
    select,
    trusted,
    update_by,
    widen_field,
    zero_values,
    zeroed_block,
)
from reroll.compiler.frontend.models.protocols import AnyTable, Block, Entry

WORD_BITS = 64
FULL_WORD = 2**WORD_BITS - 1
WORD_SHIFT, BIT_IN_WORD = 6, 63  # bit n of a bitmap is bit `n & BIT_IN_WORD` of word `n >> WORD_SHIFT`


class BitTable(AnyTable, Protocol):
    """The fields of this form. A table has just one of `mask`, `words` and `flags`."""

    mask: int  # bit n is set if the key with code n is present
    words: Block[int]  # the same bits, 64 to a word
    flags: Block[int]  # 1 or 0 for each code
    size: int  # the number of keys
    values_by_key: Block[Any]  # a dict's values, by code
    keys_in_order: Block[object]  # the keys in the order of insertion, if `lists_keys` holds


def words_for(count: int) -> int:
    """Return how many words hold `count` bits. A bitmap has one more bit, never set, for keys that it cannot hold."""
    return 1 if count <= WORD_BITS else count // WORD_BITS + 1


def _is_mask(table: BitTable) -> bool:
    return key_count(table) <= WORD_BITS


def _set_mask(table: BitTable, mask: int) -> None:
    """Set the mask, which must have no bit at or above `key_count`. The caller keeps `size` up to date."""
    widen_field(table, "mask", (1 << key_count(table)) - 1)
    table.mask = trusted(mask, 0, (1 << key_count(table)) - 1)


def start(table: BitTable) -> None:
    if _is_mask(table):
        _set_mask(table, 0)
    elif has_flags(table):
        table.flags = zeroed_block(key_count(table) + 1, 1)
    else:
        table.words = zeroed_block(words_for(key_count(table)), FULL_WORD)
    table.size = as_size(0)
    if table.has_values:
        table.values_by_key = block = new_block(key_count(table) + 1)
        zero_values(table, block)
    if lists_keys(table):
        table.keys_in_order = new_block(key_count(table) + 1)


def count(table: BitTable) -> int:
    return trusted(table.size, 0, key_count(table))


def is_empty(table: BitTable) -> bool:
    return not (table.mask if _is_mask(table) else table.size)


def has(table: BitTable, key: object) -> bool:
    return bit_at(table, key_code(table, key)) == 1


def find(table: BitTable, key: object) -> int:
    code = key_code(table, key)
    return trusted(code, 0, key_count(table) - 1) if bit_at(table, code) else -1


@outlined
def put(table: BitTable, key: object) -> int:
    """Add the key without testing whether it is new, since that branch would be hard to predict."""
    code = trusted(key_code(table, key), 0, key_count(table) - 1)
    if lists_keys(table):
        poke(table.keys_in_order, count(table), key)  # past the last key, so it counts only if the size grows
    table.size = as_size(table.size + (1 ^ bit_at(table, code)))  # 1 more if the bit was clear
    if _is_mask(table):
        _set_mask(table, table.mask | (1 << code))
    elif has_flags(table):
        poke(table.flags, code, 1)
    else:
        poke(table.words, code >> WORD_SHIFT, peek(table.words, code >> WORD_SHIFT) | (1 << (code & BIT_IN_WORD)))
    return code


def remove(table: BitTable, place: int) -> None:
    """Remove a key, which must be present, since its bit is flipped. A table that lists its keys is never asked."""
    table.size = as_size(table.size - 1)
    if _is_mask(table):
        _set_mask(table, table.mask ^ (1 << trusted(place, 0, key_count(table) - 1)))
    elif has_flags(table):
        poke(table.flags, place, 0)
    else:
        poke(table.words, place >> WORD_SHIFT, peek(table.words, place >> WORD_SHIFT) ^ (1 << (place & BIT_IN_WORD)))
    if table.has_values and is_zeroed(table):
        poke(table.values_by_key, place, 0)


def key_at(table: BitTable, place: int) -> object:
    return key_with_code(table, place)


def values(table: BitTable) -> Block[object]:
    return table.values_by_key


def is_zeroed(table: BitTable) -> bool:
    """Return whether the dict keeps 0 as the value of each absent key. This is known at compile time."""
    return are_values_zeroed(table, table.values_by_key)


def get_number(table: BitTable, key: object, default: int) -> int:
    """Do `dict.get` without a branch. The dict must be one that `is_zeroed`."""
    code = key_code(table, key)
    return select(bit_at(table, code), peek(table.values_by_key, code), default)


def get_or_zero(table: BitTable, key: object) -> int:
    """Do `dict.get(key, 0)` with a single load. The dict must be one that `is_zeroed`."""
    return peek(table.values_by_key, key_code(table, key))


def lowest_bit(word: int) -> int:
    """Return the position of the lowest set bit of a word that is not 0, by counting the zeros below it."""
    return trusted(((word - 1) & ~word & FULL_WORD).bit_count(), 0, WORD_BITS - 1)


def entries(table: BitTable) -> Iterator[Entry]:
    note_walk(table)
    if lists_keys(table):
        for at in in_one_loop(count(table)):
            key = peek(table.keys_in_order, at)
            yield key, key_code(table, key)
    else:
        for code in _codes(table):
            yield key_with_code(table, code), code


def _codes(table: BitTable) -> Iterator[int]:
    """Yield the codes of the keys, in ascending order. `left &= left - 1` clears the lowest set bit."""
    if in_lanes():
        mask = table.mask
        for code in in_one_loop(key_count(table)):
            if (mask >> code) & 1:
                yield code
    elif _is_mask(table):
        left = table.mask
        while left:
            note_most_rounds(key_count(table))
            yield lowest_bit(left)
            left &= left - 1
    else:
        at, left = as_size(0), peek(table.words, 0)
        for _ in in_one_loop(table.size):
            while not left:
                at = as_size(at + 1)
                left = peek(table.words, at)
            yield at * WORD_BITS + lowest_bit(left)
            left &= left - 1


def entries_in_order(table: BitTable, step: int) -> Iterator[Entry]:
    return _entries_while_unchanged(table, table.keys_in_order, count(table), step)


def _entries_while_unchanged(table: BitTable, keys: Block[object], size: int, step: int) -> Iterator[Entry]:
    """Yield the entries. If the keys change meanwhile, the seed is undecided. An extra round tests after the last."""
    for turn in range(size + 1):
        if table.size != size or table.keys_in_order is not keys:
            raise NotImplementedError
        if turn < size:
            key = peek(keys, turn if step > 0 else as_size(size - 1 - turn))
            yield key, key_code(table, key)


def extreme(table: BitTable, name: str) -> object:
    """Return the "min" or the "max" of a table that is not empty, and whose codes are in the order of its keys."""
    note_walk(table)
    if _is_mask(table):
        at, word = 0, table.mask
    else:
        at = as_size(0 if name == "min" else words_for(key_count(table)) - 1)
        while not (word := peek(table.words, at)):
            at = as_size(at + (1 if name == "min" else -1))
    return key_with_code(table, at * WORD_BITS + (lowest_bit(word) if name == "min" else word.bit_length() - 1))


# Whole sets at once. `shares_keys` must hold for the two, and `other` may be a constant collection.


def _word(table: BitTable, source: Any, at: int) -> int:
    """Return word number `at` of the source, which is a set of bits or a constant collection."""
    if is_shared(source):
        return peek(constant_words(table, source), at)
    return source.mask if _is_mask(table) else peek(source.words, at)


def _combined(name: str, a: int, b: int) -> int:
    if name == "without":
        return a & (b ^ FULL_WORD)
    if name == "or":
        return a | b
    return a & b if name == "and" else a ^ b


def _combine_mask(table: BitTable, word: int, name: str) -> None:
    _set_mask(table, _combined(name, table.mask, word))
    table.size = as_size(table.mask.bit_count())


def combine(table: BitTable, other: object, name: str) -> None:
    """Combine the other set into the table. `name` is "or", "and", "xor" or "without"."""
    if _is_mask(table):
        word = _word(table, other, 0)
        if name == "or" or name == "without":  # these commute from round to round, as `add` and `discard` do
            update_by(_combine_mask, "add" if name == "or" else "discard", table, word, name)
        else:
            _combine_mask(table, word, name)
        return
    size = as_size(0)
    for at in range(words_for(key_count(table))):
        poke(table.words, at, word := _combined(name, peek(table.words, at), _word(table, other, at)))
        size = as_size(size + word.bit_count())
    table.size = size


def is_none_left(table: BitTable, a: object, b: object, name: str) -> bool:
    """Return whether combining `a` with `b` would leave no key. One of the two must be the table."""
    found = 0
    for at in range(words_for(key_count(table))):
        found = trusted(found | _combined(name, _word(table, a, at), _word(table, b, at)), 0, FULL_WORD)
    return not found
