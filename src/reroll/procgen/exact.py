"""NumPy arrays that hold their values exactly. NumPy's own rules round a wide integer that meets a real."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

EXACT_IN_FLOAT = 2**53

# The types in the order in which they are tried, each with the integers that it holds.
INTEGERS: dict[type[np.generic], tuple[int, int]] = {
    np.int64: (-(2**63), 2**63 - 1),
    np.uint64: (0, 2**64 - 1),
    np.float64: (-EXACT_IN_FLOAT, EXACT_IN_FLOAT),
}
_WHOLE, _REAL = (int, np.integer, np.bool_), (float, np.float32, np.float16)


def exact_array(values: Sequence[object]) -> Array:
    """Return the values in the first of bool, int64, uint64, float64 and object that holds them all exactly."""
    objects = np.array(values, object)
    sorts = set(map(type, objects.flat))
    if sorts <= {bool, np.bool_}:
        return objects.astype(bool)
    if not all(issubclass(sort, _WHOLE + _REAL) for sort in sorts):
        return objects
    if all(issubclass(sort, _REAL) for sort in sorts):
        return objects.astype(float)
    integers = [int(value) for value in objects.flat if isinstance(value, _WHOLE)]
    lowest, highest = min(integers), max(integers)
    has_reals = len(integers) < objects.size
    for dtype, (least, greatest) in INTEGERS.items():
        if least <= lowest and highest <= greatest and (dtype is np.float64 or not has_reals):
            return objects.astype(dtype)
    return objects


def with_part(values: Array, start: int, part: Array) -> Array:
    """Write `part` into `values` at `start`, up to which they are filled, and return the array.

    That is a new array, of a wider type, if the old type cannot hold the part.
    """
    if not _holds(values.dtype.type, part):
        wider = next(each for each in (*INTEGERS, np.object_) if _holds(each, part) and _holds(each, values[:start]))
        filled, values = values[:start], np.empty(values.shape, wider)
        values[:start] = filled
    values[start : start + len(part)] = part
    return values


def _holds(dtype: type[np.generic], array: Array) -> bool:
    """Whether the type holds every value of the array exactly."""
    if dtype in (array.dtype.type, np.object_) or not array.size:
        return True
    is_whole = array.dtype.kind in "biu"  # bool, signed or unsigned
    if not is_whole or dtype not in INTEGERS:
        return False
    lowest, highest = INTEGERS[dtype]
    return lowest <= int(array.min()) and int(array.max()) <= highest
