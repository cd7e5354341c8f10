"""An engine's state: the fields that hold it, and its forms as one integer and as text."""

import re
import struct
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, get_args, get_type_hints

from reroll.errors import RerollError, shorten
from reroll.marks import WORD_TUPLES, remembered


class Words(NamedTuple):
    """The annotation of a state field."""

    bits: int
    length: int | None = None  # None for a single number
    is_tuple: bool = False  # the array is replaced at each step, and not changed in place


U32 = Annotated[int, Words(32)]
U64 = Annotated[int, Words(64)]


def unsigned(bits: int) -> Any:
    """The annotation of a field of another width, up to 64: `s: unsigned(48)`."""
    return Annotated[int, Words(bits)]


def array(word: Any, length: int) -> Any:
    """The annotation of a field that is a list: `words: array(U32, 16)`."""
    return Annotated[list[int], Words(get_args(word)[1].bits, length)]


@remembered
def fields(cls: type) -> tuple[tuple[str, Words], ...]:
    hints = get_type_hints(cls, include_extras=True)
    found = tuple((name, extra) for name, hint in hints.items() for extra in get_args(hint) if isinstance(extra, Words))
    WORD_TUPLES[cls] = {name: (words.bits, words.length or 0) for name, words in found if words.is_tuple}
    return found


@remembered
def word_bits(cls: type) -> tuple[int, ...]:
    """The width of each of the state's words, with arrays laid out flat."""
    return tuple(words.bits for _, words in fields(cls) for _ in range(words.length or 1))


def get_words(rng: Any) -> list[int]:
    flat = []
    for name, words in fields(type(rng)):
        if words.length is None:
            flat.append(getattr(rng, name))
        else:
            flat.extend(getattr(rng, name))
    return flat


def set_words(rng: Any, flat: Sequence[int]) -> None:
    start = 0
    for name, words in fields(type(rng)):
        if words.length is None:
            setattr(rng, name, flat[start])
        elif isinstance(getattr(rng, name), tuple):  # an engine may keep an array as a tuple or as a list
            setattr(rng, name, tuple(flat[start : start + words.length]))
        else:
            getattr(rng, name)[:] = flat[start : start + words.length]
        start += words.length or 1


@remembered
def _layout(cls: type) -> struct.Struct:
    return struct.Struct(">" + "".join("I" if bits <= 32 else "Q" for bits in word_bits(cls)))


def pack(cls: type, flat: Sequence[int]) -> int:
    """The words as one integer: 32 or 64 bits for each, the first one highest."""
    try:
        return int.from_bytes(_layout(cls).pack(*flat))
    except struct.error:
        raise RerollError(
            f"The state of {cls.__name__} does not fit its fields. "
            "Keep each U32 in range with `& 0xFFFFFFFF`, and each array at its length."
        ) from None


def unpack(cls: type, packed: int) -> tuple[int, ...]:
    return _layout(cls).unpack(packed.to_bytes(_layout(cls).size))


@remembered
def used_bits(cls: type) -> int:
    """The bits of a packed state that can be 1."""
    return pack(cls, [(1 << bits) - 1 for bits in word_bits(cls)])


def to_text(cls: type, name: str, packed: int) -> str:
    return f"{name}:{packed:0{2 * _layout(cls).size}x}"


def from_text(cls: type, name: str, text: str) -> tuple[int, str]:
    """The packed state in a text that `to_text` made, and what follows it: a seed, or a saved Gaussian."""
    match = re.fullmatch(r"([^:]+):([0-9a-f]+)(?::(-?[0-9]{1,20}|g[0-9a-f]{16}))?", text.lower())
    if match and match[1] != name.lower():
        raise RerollError(f'That is a state of "{shorten(match[1])}", not of {name}. Name that engine.')
    if not match or len(match[2]) != 2 * _layout(cls).size or int(match[2], 16) & ~used_bits(cls):
        raise RerollError(
            f'"{shorten(text)}" is not a whole state of {name}. '
            f'Copy all of it: "{name}:" and {2 * _layout(cls).size} hexadecimal digits.'
        )
    return int(match[2], 16), match[3] or ""
