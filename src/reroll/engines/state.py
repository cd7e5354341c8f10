"""An engine's state: the annotated fields that hold it, and its three other forms.

The *words* are the fields laid out flat, as numbers of at most 64 bits. The *packed* state is all the words as one
integer. The *text* is the engine's name and the packed state in hexadecimal.
"""

import re
import struct
from collections.abc import Sequence
from copy import copy
from typing import Annotated, NamedTuple, get_args, get_type_hints

from reroll.arithmetic import float_bits, float_of_bits
from reroll.compiler_hints import WORD_TUPLES, cached_constant
from reroll.errors import RerollError, shorten
from reroll.kinds import of_kind

MAX_WORD_BITS = 1024  # A state that is wider than this belongs in an array.


class Words(NamedTuple):
    """The annotation of a state field."""

    bits: int
    length: int | None = None  # None for a single number
    is_tuple: bool = False  # the array is replaced at each step, and not changed in place
    is_real: bool = False  # a double, whose word is its bit pattern

    @property
    def widths(self) -> list[int]:
        """The widths of the field's words. A number of over 64 bits takes several, the highest first."""
        lower = (self.bits - 1) // 64
        return [self.bits - 64 * lower, *[64] * lower] * (self.length or 1)


U32 = Annotated[int, Words(32)]
U64 = Annotated[int, Words(64)]
U128 = Annotated[int, Words(128)]
F64 = Annotated[float, Words(64, is_real=True)]


def unsigned(bits: int) -> object:
    """The annotation of a field of another width: `s: unsigned(48)`."""
    if not 1 <= of_kind("bits", bits, int) <= MAX_WORD_BITS:
        raise RerollError(f"A field has from 1 to {MAX_WORD_BITS:,} bits. For more, use an array.")
    return Annotated[int, Words(bits)]


def array(word: object, length: int) -> object:
    """The annotation of a field that is a list: `words: array(U32, 16)`."""
    item = get_args(word)[-1] if get_args(word) else None
    if not isinstance(item, Words) or type(length) is not int:
        raise RerollError("An array takes the type of its words and their number, as in array(U32, 16).")
    if item.bits > 64 or item.is_real:
        raise RerollError("An array holds whole numbers of at most 64 bits. Give each other value a field of its own.")
    return Annotated[list[int], Words(item.bits, length)]


@cached_constant
def fields(cls: type) -> tuple[tuple[str, Words], ...]:
    """Return the name and the annotation of each state field, in the order of their declaration."""
    hints = get_type_hints(cls, include_extras=True)
    fixed = getattr(cls, "__fixed__", {})  # See `analysis.identity.with_constants_of`.
    annotated = ((name, extra) for name, hint in hints.items() for extra in get_args(hint) if isinstance(extra, Words))
    found = tuple((name, words) for name, words in annotated if name not in fixed)
    # The compiler is told which fields are tuples of words, and of what size.
    WORD_TUPLES[cls] = {name: (words.bits, words.length or 0) for name, words in found if words.is_tuple}
    return found


@cached_constant
def word_bits(cls: type) -> tuple[int, ...]:
    """The width of each of the state's words, with arrays and wide numbers laid out flat."""
    return tuple(bits for _, words in fields(cls) for bits in words.widths)


def limbs(number: int, bits: int) -> list[int]:
    """Split a number into 64-bit words. The highest is not masked, so that `pack` notices an overgrown number."""
    lower = (bits - 1) // 64
    return [number >> (64 * lower)] + [(number >> (64 * place)) % 2**64 for place in range(lower - 1, -1, -1)]


def get_words(rng: object) -> list[int]:
    """Return the generator's state as a flat list of words."""
    flat: list[int] = []
    for name, words in fields(type(rng)):
        value = getattr(rng, name)
        if words.length is not None:
            flat.extend(value)
        elif words.is_real:
            flat.append(float_bits(float(value)))
        elif words.bits > 64:
            flat.extend(limbs(value, words.bits))
        else:
            flat.append(value)
    return flat


def set_words(rng: object, flat: Sequence[int]) -> None:
    """Set the generator's fields from a flat list of words."""
    start = 0
    for name, words in fields(type(rng)):
        count = words.length or (words.bits + 63) // 64
        if words.is_real:
            setattr(rng, name, float_of_bits(flat[start]))
        elif words.length is None:
            number = flat[start]
            for place in range(1, count):
                number = (number << 64) + flat[start + place]
            setattr(rng, name, number)
        elif isinstance(getattr(rng, name), tuple):  # an engine may keep an array as a tuple or as a list
            setattr(rng, name, tuple(flat[start : start + count]))
        else:
            getattr(rng, name)[:] = flat[start : start + count]
        start += count


def copy_fields(source: object, target: object) -> None:
    """Copy the state fields that both generators have."""
    for name in dict(fields(type(source))).keys() & dict(fields(type(target))).keys():
        setattr(target, name, copy(getattr(source, name)))


@cached_constant
def _layout(cls: type) -> struct.Struct:
    return struct.Struct(">" + "".join("I" if bits <= 32 else "Q" for bits in word_bits(cls)))


def pack(cls: type, flat: Sequence[int]) -> int:
    """Return the words as one integer: 32 or 64 bits for each, with the first word highest."""
    try:
        return int.from_bytes(_layout(cls).pack(*flat))
    except struct.error:
        raise RerollError(
            f"The state of {cls.__name__} does not fit its fields. "
            "Keep each number in range with a mask, such as `& 0xFFFFFFFF` for a U32, and each array at its length."
        ) from None


def unpack(cls: type, packed: int) -> tuple[int, ...]:
    return _layout(cls).unpack(packed.to_bytes(_layout(cls).size))


@cached_constant
def used_bits(cls: type) -> int:
    """The bits of a packed state that can be 1."""
    return pack(cls, [(1 << bits) - 1 for bits in word_bits(cls)])


def to_text(cls: type, name: str, packed: int) -> str:
    return f"{name}:{packed:0{2 * _layout(cls).size}x}"


def from_text(cls: type, names: Sequence[str], text: str) -> tuple[int, str]:
    """Parse a text from `to_text` into the packed state and the extras. Any of the names may begin the text."""
    name = names[0]
    match = re.fullmatch(r"([^:]+):([0-9a-f]+)(?::(-?[0-9]{1,20}|g[0-9a-f]{16}))?", text.lower())
    if match and match[1] not in map(str.lower, names):
        raise RerollError(f'That is a state of "{shorten(match[1])}", not of {name}. Name that engine.')
    if not match or len(match[2]) != 2 * _layout(cls).size or int(match[2], 16) & ~used_bits(cls):
        raise RerollError(
            f'"{shorten(text)}" is not a whole state of {name}. '
            f'Copy all of it: "{name}:" and {2 * _layout(cls).size} hexadecimal digits.'
        )
    return int(match[2], 16), match[3] or ""
