"""Numbers as bytes: `int.to_bytes`, `struct`, and the fixed-width numbers of `ctypes`."""

import ctypes
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from reroll.arithmetic import f32, float_bits
from reroll.compiler.frontend.core.values import Wrapper
from reroll.compiler.frontend.models.builtin_models import MISSING, to_real
from reroll.compiler.frontend.models.packing import struct_layout
from reroll.compiler.frontend.models.primitives import (
    blank_list,
    code_list,
    codes,
    constant,
    convert,
    freeze,
    index_of,
    is_constant,
    is_indexable,
    peek,
    poke,
    refuse,
    unrolled,
)
from reroll.compiler.frontend.models.protocols import Block, Buffer, Indexable, Row

# The most bytes in one number. Each takes code of its own, and a longer number leaves the seed undecided.
_MAX_BYTES = 64
_MAX_FLOAT32 = 3.4e38  # a little under the greatest float32; past that, `struct.pack` raises


class _Packer(Protocol):
    """A `struct.Struct`."""

    format: str


def _filled(cls: type, source: Iterable[object] | int, encoding: str) -> list[Any]:
    """Return a list or bytearray of the bytes that `bytes(source, encoding)` would have."""
    if isinstance(source, str) != (encoding is not MISSING):
        raise NotImplementedError
    if isinstance(source, int):
        if source < 0:
            raise ValueError
        result = blank_list(source, cls)
        for at in range(source):
            poke(result, at, 0)
        return result
    if isinstance(source, str):
        source = source.encode(encoding)
    # An iterator's items are checked as they come, since Python reads no further than a bad one.
    items = source if is_indexable(source) else [_byte(item) for item in source]
    result = blank_list(len(items), cls)
    for at, item in enumerate(items):
        poke(result, at, _byte(item))
    return result


def _byte(item: object) -> int:
    if not 0 <= (byte := index_of(item)) < 256:
        raise ValueError
    return byte


def bytes_(source: Iterable[object] | int = (), encoding: str = MISSING) -> bytes:
    return source if type(source) is bytes and encoding is MISSING else freeze(bytes, _filled(list, source, encoding))


def bytearray_(source: Iterable[object] | int = (), encoding: str = MISSING) -> Sequence[int]:
    return _filled(bytearray, source, encoding)


def _offsets(size: int, is_big: bool) -> tuple[int, ...]:
    """Return the offset of each byte of a number, from the least significant."""
    if size > _MAX_BYTES:
        raise NotImplementedError
    return tuple(range(size)[::-1] if is_big else range(size))


def _read(data: Indexable[int], start: int, size: int, is_big: bool, is_signed: bool) -> int:
    """Return the number in `size` bytes at `start`. The size and the two flags must be constants."""
    number = 0
    for place, offset in unrolled(constant(_numbered_offsets, size, is_big)):
        number |= peek(data, start + offset) << (8 * place)
    # Flipping the sign bit and then subtracting its weight extends the sign.
    return (number ^ (1 << (8 * size - 1))) - (1 << (8 * size - 1)) if is_signed and size else number


def _numbered_offsets(size: int, is_big: bool) -> tuple[tuple[int, int], ...]:
    return tuple(enumerate(_offsets(size, is_big)))


def _write(data: Block[int], start: int, number: int, size: int, is_big: bool) -> None:
    for place, offset in unrolled(constant(_numbered_offsets, size, is_big)):
        poke(data, start + offset, (number >> (8 * place)) & 255)


def _fits(number: int, size: int, is_signed: bool) -> bool:
    half = (1 << (8 * size)) >> 1
    return -half <= number < half if is_signed else 0 <= number < 1 << (8 * size)


def _is_big(byteorder: str) -> bool:
    return {"big": True, "little": False}[byteorder]


def from_bytes(bytes: Iterable[object], byteorder: str = "big", *, signed: bool = False) -> int:
    data, is_big = codes(bytes_(bytes)), constant(_is_big, byteorder)
    if isinstance(bytes, int) or len(data) > _MAX_BYTES:
        raise NotImplementedError
    if is_constant(len(data)):
        return _read(data, 0, len(data), is_big, signed)
    for size in unrolled((1, 2, 4, 8)):  # each usual size gets straight code, with an exact range
        if len(data) == size:
            return _read(data, 0, size, is_big, signed)
    if len(data) > 8:
        raise NotImplementedError
    number = 0
    for byte in data if is_big else data[::-1]:
        number = ((number << 8) | byte) & (2**56 - 1)  # 7 bytes at most are left, and the mask shows that range
    return number - (1 << (8 * len(data))) if signed and data and number >> (8 * len(data) - 1) else number


class IntMethods:
    def to_bytes(number: Any, length: int = 1, byteorder: str = "big", *, signed: bool = False) -> bytes:
        if not is_constant(length):
            refuse("to_bytes with a length that depends on the seed", "give it a constant length")
        if not length or not _fits(number, length, signed):
            raise NotImplementedError
        data = code_list(bytes, length)
        _write(data, 0, +number, length, constant(_is_big, byteorder))  # `+` makes a plain int of a bool or an enum
        return freeze(bytes, data)


class FloatMethods:
    def is_integer(number: Any) -> bool:
        return bool(number % 1.0 == 0 and convert("whole_part", number) == number)


def pack(template: str | bytes, /, *values: object) -> bytes:
    total, is_big, layout = struct_layout(template)
    if len(values) != len(layout):
        raise NotImplementedError
    data = code_list(bytes, total)
    if sum(size for _, _, size in unrolled(layout)) != total:  # the format has padding, which must be 0
        for at in range(total):
            poke(data, at, 0)
    for at in unrolled(tuple(range(len(layout)))):
        code, offset, size = layout[at]
        _write(data, offset, _packed(values[at], code, size), size, is_big)
    return freeze(bytes, data)


def _packed(value: object, code: str, size: int) -> int:
    """Return the bits of a value for one code of `struct`. Lower-case codes are signed."""
    if code == "d":
        return float_bits(to_real(value))
    if code == "f":
        if not abs(to_real(value)) < _MAX_FLOAT32:
            raise NotImplementedError
        return convert("pattern32", to_real(value))
    number = index_of(value)
    if not _fits(number, size, code.islower()):
        raise NotImplementedError
    return number


def unpack_from(template: str | bytes, /, buffer: Buffer, offset: int = 0) -> Row:
    total, is_big, layout = struct_layout(template)
    if isinstance(buffer, str) or offset < 0 or offset + total > len(buffer):
        raise NotImplementedError
    data = codes(buffer)
    values: Row = ()
    for code, start, size in unrolled(layout):
        values = (*values, _unpacked(_read(data, offset + start, size, is_big, code in "bhilq"), code))
    return values


def _unpacked(bits: int, code: str) -> float:
    """Return the value that these bits stand for. A NaN leaves the seed undecided, since its bits may not survive."""
    if code not in "fd":
        return bits
    number = convert("from_pattern32" if code == "f" else "from_pattern", bits)
    if number != number:
        raise NotImplementedError
    return number


def unpack(template: str | bytes, buffer: Buffer, /) -> Row:
    if len(buffer) != struct_layout(template)[0]:
        raise NotImplementedError
    return unpack_from(template, buffer)


class StructMethods:
    def pack(packer: _Packer, /, *values: object) -> bytes:
        return pack(packer.format, *values)

    def unpack(packer: _Packer, buffer: Buffer, /) -> Row:
        return unpack(packer.format, buffer)

    def unpack_from(packer: _Packer, /, buffer: Buffer, offset: int = 0) -> Row:
        return unpack_from(packer.format, buffer, offset)


@dataclass(eq=False)
class CNumber(Wrapper):
    """A number of `ctypes`, such as `c_int32(x)`, which filters use only for its `value`."""

    number: float

    @property
    def value(self) -> float:
        return self.number

    def __bool__(self) -> bool:
        raise NotImplementedError


def _c_integer(cls: type[Any]) -> Callable[..., CNumber]:
    """Return the model of a `ctypes` integer class, which wraps a number round into the class's range."""
    bits, is_signed = 8 * ctypes.sizeof(cls), cls(-1).value < 0
    half = 1 << (bits - 1) if is_signed else 0

    def make(number: object = 0, /) -> CNumber:
        return CNumber(((index_of(number) + half) & ((1 << bits) - 1)) - half)

    return make


def c_float(number: object = 0.0, /) -> CNumber:
    return CNumber(f32(to_real(number)))


_C_INTEGERS = [getattr(ctypes, f"c_{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
MODELS = {
    bytes: bytes_,
    bytearray: bytearray_,
    int.from_bytes: from_bytes,
    struct.pack: pack,
    struct.unpack: unpack,
    struct.unpack_from: unpack_from,
    ctypes.c_float: c_float,
    **{cls: _c_integer(cls) for cls in (*_C_INTEGERS, ctypes.c_longlong, ctypes.c_ulonglong)},
}
