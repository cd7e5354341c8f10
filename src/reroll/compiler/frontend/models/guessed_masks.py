"""The form of table for a set of ints that nothing bounds but that are likely small, as columns and kinds of rooms are.

The set is a mask while all its keys are from 0 to 63, and a key's place is then the key itself. The first other key
moves them all to the `larger_form`, for good. `TableForm` says what the public functions do.
"""

from collections.abc import Iterator
from typing import Any, Protocol

from reroll.compiler.frontend.models import listed_tables
from reroll.compiler.frontend.models.bit_tables import FULL_WORD, WORD_BITS, lowest_bit
from reroll.compiler.frontend.models.primitives import (
    GUESSED,
    admit_key,
    as_size,
    cold,
    for_member,
    larger_form,
    outlined,
    rule_out,
    trusted,
    widen_field,
)
from reroll.compiler.frontend.models.protocols import Entry


class GuessedMask(listed_tables.ListedTable, Protocol):
    """The fields of this form. Of the larger form's fields, only `used` and `removed` are set before the move."""

    low_keys: int  # bit n is set if n is present; 0 after the move
    limit: int  # keys below this go in the mask: 64, or 0 after the move


def start(table: GuessedMask) -> None:
    widen_field(table, "low_keys", FULL_WORD)
    widen_field(table, "limit", WORD_BITS)
    table.low_keys, table.limit, table.used, table.removed = 0, WORD_BITS, as_size(0), 0


def count(table: GuessedMask) -> int:
    return as_size(table.low_keys.bit_count() if table.limit else listed_tables.count(table))


def is_empty(table: GuessedMask) -> bool:
    return (table.low_keys | listed_tables.count(table)) == 0


def _is_in_mask(table: GuessedMask, key: object) -> bool:
    """Return whether the mask is in use and has a bit for this key, whether or not that bit is set."""
    if type(key) is int or type(key) is bool:
        return 0 <= key < table.limit
    if key is not None and type(key) is not str:  # it may equal an int, as 1.0 does
        rule_out(table, GUESSED)
    return False


def has(table: GuessedMask, key: object) -> bool:
    return for_member(_has, key, table)


def find(table: GuessedMask, key: object) -> int:
    return for_member(_find, key, table)


def _has(key: Any, table: GuessedMask) -> bool:
    if _is_in_mask(table, key):
        return (table.low_keys >> trusted(+key, 0, WORD_BITS - 1)) & 1 == 1
    return not table.limit and larger_form(table).has(table, key)


def _find(key: Any, table: GuessedMask) -> int:
    if _is_in_mask(table, key):
        return +key if _has(key, table) else -1
    return -1 if table.limit else larger_form(table).find(table, key)


def put(table: GuessedMask, key: int) -> int:
    if 0 <= key < table.limit:
        table.low_keys |= 1 << trusted(key, 0, WORD_BITS - 1)
    else:
        _put_in_larger(table, key)
    return 0  # a set needs no place


@outlined
def _put_in_larger(table: GuessedMask, key: int) -> None:
    if table.limit:
        _enlarge(table)
    larger_form(table).put(table, key)


@cold
def _enlarge(table: GuessedMask) -> None:
    """Move the keys from the mask to the larger form."""
    left, table.low_keys, table.limit = table.low_keys, 0, 0
    larger_form(table).start(table)
    while left:
        key = admit_key(table, lowest_bit(left))
        larger_form(table).put(table, key)
        left &= left - 1


def remove(table: GuessedMask, place: int) -> None:
    if table.limit:
        table.low_keys ^= 1 << trusted(place, 0, WORD_BITS - 1)
    else:
        listed_tables.remove(table, place)


def entries(table: GuessedMask) -> Iterator[Entry]:
    """Go through the mask and the larger form's entries, of which one is empty. `commuting` needs a single loop."""
    left, index = table.low_keys, as_size(0)
    while left or index < table.used:
        if left:
            key = place = lowest_bit(left)
            left &= left - 1
        else:
            place, index = index, as_size(index + 1)
            if not listed_tables.is_present(table, place):
                continue
            key = listed_tables.key_at(table, place)
        yield key, place


def extreme(table: GuessedMask, name: str) -> int:
    """Return the "min" or the "max" of a set that is not empty."""
    if word := table.low_keys:
        return lowest_bit(word) if name == "min" else word.bit_length() - 1
    return _extreme_of_larger(table, name)


@outlined
def _extreme_of_larger(table: GuessedMask, name: str) -> int:
    keys = (key for key, _ in listed_tables.entries(table))
    return min(keys) if name == "min" else max(keys)
