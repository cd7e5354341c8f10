"""Widening, which makes type inference end.

In a loop such as `count += 1`, a range would grow by one in each analysis. So a range that keeps growing jumps to the
next of a few sizes, called *rungs*. The last rungs are the `Limits`, where a guard holds the number. These choices
affect only speed and how many seeds are undecided, never an answer.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from reroll.compiler.ir.types import (
    ANY_FLOAT,
    SIZE,
    SMALL_BESIDE_OPEN_BITS,
    Atoms,
    Float,
    Int,
    RecordType,
    SeqType,
    Type,
    UnionType,
    as_sequence,
    family,
    join,
    members,
)


class Limits(NamedTuple):
    """The limits for ints that nothing bounds. A seed on which an int passes its limit is undecided."""

    counter: int  # small enough that products of two need no wider arithmetic
    total: int  # for a number that is clearly larger than a counter, such as a sum of draws
    shift: int  # the longest by a count that nothing bounds


# If many seeds pass the limits, the filter is compiled again with the next.
LIMITS = (Limits(2**30, 2**62, 63), Limits(2**62, 2**126, 127), Limits(2**510, 2**510, 511))

LANE_LIMITS = Limits(2**510, 2**510, 256)  # lanes work out ranges of their own, so wide limits cost them nothing
GRID_RUNGS = (15, 63)  # coordinates that stop at one of these can index a dict's table directly
MAX_WIDE_GROWTHS = 8  # a range past the limit of totals may grow this often, and is then cut back to that limit

_COUNTER_SLACK_BITS = 12  # an open range up to this many bits past a counter's limit is still held to that limit
_MAX_TEXT_GROWTHS = 3  # a set of constant strings that grows more often becomes any string, in memory
_MIN_MASK, _MAX_MASK_BITS = 255, 512  # a size of 2**k - 1 between these is taken for the work of `& mask`, and kept
_MAX_MASK_GROWTHS = 2  # later it must also be of whole words, since `2 * x + 1` passes through every such size
_MAX_COUNTER_START = 2**20  # a range that is this small when it must be widened is taken for a counter
_MAX_WORD_GROWTHS = 3  # until then, a range that fits 32 bits is tried as a word of 32 bits


def limited(type_: Type, limits: Limits) -> Type:
    """Return the type with each open range cut back: to a counter's limit if it is near that, and else to a total's."""

    def limit(number: Type) -> Type:
        if not isinstance(number, Int) or not number.is_open:
            return number
        most = limits.counter if number.magnitude >> _COUNTER_SLACK_BITS <= limits.counter else limits.total
        return Int(min(max(number.lo, -most), most), max(min(number.hi, most), -most), True)

    return map_scalars(type_, limit)


def map_scalars(type_: Type, function: Callable[[Type], Type]) -> Type:
    """Apply the function to each scalar in the type, but not to a sequence's items, which are in memory already."""
    if isinstance(type_, RecordType):
        return RecordType(type_.form, tuple(map_scalars(part, function) for part in type_.parts))
    if isinstance(type_, UnionType):
        return UnionType(tuple(map_scalars(member, function) for member in type_.members))
    return function(type_)


def widened(old: Type | None, new: Type, growths: int, limits: Limits, rungs: tuple[int, ...]) -> Type:
    """Widening: a type that holds `new`, after one place in the program has made `old` grow that many times."""
    if old is None or old == new:
        return new
    before = {family(member): member for member in members(old)}
    result: Type | None = None
    for member in members(new):
        earlier = before.get(family(member))
        result = join(result, member if earlier is None else _widened_alike(earlier, member, growths, limits, rungs))
    return result or new


def _widened_alike(old: Any, new: Type, growths: int, limits: Limits, rungs: tuple[int, ...]) -> Type:
    """Widen a type, given the earlier one of the same family."""
    if isinstance(new, Int):
        return _widened_int(old, new, growths, limits, rungs)
    if isinstance(new, Float):
        return new if (old.lo, old.hi) == (new.lo, new.hi) else ANY_FLOAT
    if isinstance(new, Atoms) and new.cls in (str, bytes) and growths > _MAX_TEXT_GROWTHS and old != new:
        return as_sequence(new)
    if isinstance(new, RecordType):
        pairs = zip(old.parts, new.parts, strict=True)
        return RecordType(new.form, tuple(widened(a, b, growths, limits, rungs) for a, b in pairs))
    if isinstance(new, SeqType):
        item = widened(old.item, new.item, growths, limits, rungs) if new.cls is tuple and new.item else new.item
        return SeqType(new.cls, item, new.length if old.length == new.length else SIZE)
    return new


def _widened_int(old: Int, new: Int, growths: int, limits: Limits, rungs: tuple[int, ...]) -> Int:
    """Move each end that has grown to its next rung. An end that moves towards zero stops at zero first.

    With the first limits and `GRID_RUNGS`, a counter's range goes 0..1, 0..15, 0..63, and then to the open 0..2**30.
    """

    def rung(size: int) -> tuple[int, bool]:
        """Return the magnitude to grow to, and whether that is open: a limit, and not a size that may be reached."""
        is_all_ones = size >= _MIN_MASK and (size & (size + 1)) == 0
        is_mask = is_all_ones and (growths <= _MAX_MASK_GROWTHS or size.bit_length() % 32 == 0)
        if is_mask and size.bit_length() <= _MAX_MASK_BITS:
            return size, False  # such as 0xFFFF, from `x & 0xFFFF`, which will grow no further
        if size <= max(rungs, default=-1):
            return next(each for each in rungs if size <= each), False
        if size < _MAX_COUNTER_START or (new.is_open and size <= limits.counter):
            return limits.counter, True
        if size < 2**32 and growths <= _MAX_WORD_GROWTHS:
            return 2**32 - 1, False  # it is too large for a counter, and may be a word of an engine's state
        return (limits.total, True) if size <= limits.total else (size, False)

    lo, hi = new.lo, new.hi
    is_low_open = is_high_open = new.is_open
    if new.hi > max(old.hi, 0):
        hi, is_high_open = rung(new.hi)
    elif new.hi > old.hi:
        hi = 0
    if new.lo < min(old.lo, 0):
        is_at_limit = new.is_open and -new.lo in (limits.counter, limits.total)  # `rung` would take it for a mask
        # `~lo` is `-lo - 1`, so the least value of a signed word, such as -2**31, is seen as a mask.
        size, is_low_open = (-new.lo, True) if is_at_limit else rung(~new.lo)
        lo = min(new.lo, -size)
    elif new.lo < old.lo:
        lo = 0
    if max(-lo, hi) > limits.total and growths > MAX_WIDE_GROWTHS:  # stop growing; a guard catches what does not fit
        return replace(old, lo=min(old.lo, max(lo, -limits.total)), hi=max(old.hi, min(hi, limits.total)))
    # The range is open if each end is either open or tiny beside the other.
    is_low_open = is_low_open or -lo << SMALL_BESIDE_OPEN_BITS < hi
    is_high_open = is_high_open or hi << SMALL_BESIDE_OPEN_BITS < -lo
    return Int(lo, hi, is_low_open and is_high_open)
