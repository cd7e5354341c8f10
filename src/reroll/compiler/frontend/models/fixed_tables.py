"""The form of table for a dict whose keys never change. It has only a constant `shape`, and an array of values.

The array is as long as the largest shape that the dict may have, and is filled to its end. So a loop over it has a
constant number of rounds, and can be unrolled. `TableForm` says what the public functions do.
"""

from collections.abc import Iterator
from typing import Any, Protocol

from reroll.compiler.frontend.models.primitives import constant, most_keys, peek, poke, position_in_shape
from reroll.compiler.frontend.models.protocols import AnyTable, Block, Indexable


class FixedTable(AnyTable, Protocol):
    """The fields of this form, which `take_shape` sets."""

    shape: dict[object, int]  # each key's place; one of a few constants
    fixed_values: Block[object]  # the values by place, and then copies of the last


def fill(table: FixedTable, source: Indexable[object], count: int) -> None:
    """Copy `count` values from the source, and repeat the last of them to the end of the array."""
    for at in range(most_keys(table)):
        poke(table.fixed_values, at, peek(source, min(at, count - 1)))


def count(table: FixedTable) -> int:
    return len(table.shape)


def has(table: FixedTable, key: object) -> bool:
    return position_in_shape(table, key) >= 0


def find(table: FixedTable, key: object) -> int:
    return position_in_shape(table, key)


def values(table: FixedTable) -> Block[object]:
    return table.fixed_values


def _padded_keys(shape: dict[object, int], count: int) -> list[object]:
    keys = list(shape)
    return keys + keys[-1:] * (count - len(keys))


def entries(table: FixedTable, step: int) -> Iterator[tuple[object, Any]]:
    """Yield each key with its value, and not its place as other forms do. A `step` of -1 reverses the order."""
    shape, block = table.shape, table.fixed_values
    size, keys = len(shape), constant(_padded_keys, shape, most_keys(table))
    for at in range(most_keys(table))[::step]:
        value = peek(block, at)  # before the test, so that a short body needs no branch
        if at < size:
            yield peek(keys, at), value
        elif step > 0:
            return
