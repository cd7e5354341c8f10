"""The checksums and hashes that games turn names and seeds into numbers with: CRC-32, MD5, SHA-1 and SHA-256.

The constants and the letters a to h are those of the standards: RFC 1321 for MD5, and FIPS 180-4 for SHA. Rotations
here are all to the left, so SHA-256's rotation right by n appears as one by 32 - n.
"""

import binascii
import hashlib
import math
import struct
import zlib
from collections.abc import Callable, Iterator

from reroll.compiler.frontend.models.primitives import blank_list, codes, index_of, outlined, peek, poke

_Hash = Callable[[bytes], bytes]
_Words = tuple[int, ...]

_WORD = 2**32 - 1
_ADLER_MODULUS = 65521  # the greatest prime below 2**16
# The usual table of a CRC that takes a byte at a time. The two masks undo the inversions at zlib's start and end.
_CRC_TABLE = tuple(zlib.crc32(bytes([byte ^ 0xFF])) ^ 0xFF000000 for byte in range(256))


def _data(data: object) -> bytes:
    if not isinstance(data, (bytes, bytearray)):
        raise NotImplementedError
    return bytes(data)


@outlined
def crc32(data: object, value: int = 0, /) -> int:
    value = ~index_of(value) & _WORD
    for byte in _data(data):
        value = _CRC_TABLE[(value ^ byte) & 0xFF] ^ (value >> 8)
    return value ^ _WORD


@outlined
def adler32(data: object, /) -> int:
    low, high = 1, 0
    for byte in _data(data):
        low = (low + byte) % _ADLER_MODULUS
        high = (high + low) % _ADLER_MODULUS
    return (high << 16) | low


def _rotated(word: int, count: int) -> int:
    return ((word << count) | (word >> (32 - count))) & _WORD


def _blocks(data: bytes, is_big: bool, words: int) -> Iterator[list[int]]:
    """Yield each 64-byte block of the padded data, as the first 16 of `words` words. It is one list, reused."""
    size = len(data)
    ending = (8 * size).to_bytes(8, "big" if is_big else "little")
    # The padding is a 1 bit, then zeros, then the length in bits, and ends on a multiple of 64 bytes.
    padded, block = codes(data + b"\x80" + bytes((55 - size) % 64) + ending), blank_list(words)
    for start in range(0, len(padded), 64):
        for at in range(16):
            a, b, c, d = padded[start + 4 * at : start + 4 * at + 4]
            poke(block, at, (a << 24) | (b << 16) | (c << 8) | d if is_big else (d << 24) | (c << 16) | (b << 8) | a)
        yield block


_SINES = tuple(int(abs(math.sin(turn + 1)) * 2**32) for turn in range(64))
_MD5_SHIFTS = (7, 12, 17, 22) * 4 + (5, 9, 14, 20) * 4 + (4, 11, 16, 23) * 4 + (6, 10, 15, 21) * 4
_MD5_WORDS = tuple((turn, 5 * turn + 1, 3 * turn + 5, 7 * turn)[turn // 16] % 16 for turn in range(64))
# SHA-1's first state. MD5's is its first four words.
_FIRST_WORDS = 0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0


@outlined
def _md5(data: bytes) -> bytes:
    state: _Words = _FIRST_WORDS[:4]
    for block in _blocks(data, False, 16):
        a, b, c, d = state
        for turn in range(64):
            if turn < 32:
                mixed = d ^ (b & (c ^ d)) if turn < 16 else c ^ (d & (b ^ c))
            else:
                mixed = b ^ c ^ d if turn < 48 else c ^ (b | (d ^ _WORD))
            total = (a + mixed + _SINES[turn] + peek(block, _MD5_WORDS[turn])) & _WORD
            a, b, c, d = d, (b + _rotated(total, _MD5_SHIFTS[turn])) & _WORD, b, c
        state = _added(state, (a, b, c, d))
    return struct.pack("<4I", *state)


def _added(state: _Words, words: _Words) -> _Words:
    """Return the sums, word by word. It is recursive so that the result is a tuple of known length."""
    return ((state[0] + words[0]) & _WORD, *_added(state[1:], words[1:])) if state else ()


@outlined
def _sha1(data: bytes) -> bytes:
    state: _Words = _FIRST_WORDS
    for block in _blocks(data, True, 80):
        for at in range(16, 80):
            poke(block, at, _rotated(block[at - 3] ^ block[at - 8] ^ block[at - 14] ^ block[at - 16], 1))
        a, b, c, d, e = state
        for turn in range(80):
            if turn < 20 or 40 <= turn < 60:
                mixed = (d ^ (b & (c ^ d))) + 0x5A827999 if turn < 20 else ((b & c) | (d & (b | c))) + 0x8F1BBCDC
            else:
                mixed = (b ^ c ^ d) + (0x6ED9EBA1 if turn < 40 else 0xCA62C1D6)
            a, b, c, d, e = (_rotated(a, 5) + mixed + e + block[turn]) & _WORD, a, _rotated(b, 30), c, d
        state = _added(state, (a, b, c, d, e))
    return struct.pack(">5I", *state)


# The first 64 primes. SHA-256's constants are the first 32 bits of the fractions of their roots.
_PRIMES = [number for number in range(2, 312) if all(number % factor for factor in range(2, number))]
_SQUARE_ROOTS = tuple(math.isqrt(prime << 64) & _WORD for prime in _PRIMES[:8])
_CUBE_ROOTS = tuple(int(prime ** (1 / 3) % 1 * 2**32) for prime in _PRIMES)


@outlined
def _sha256(data: bytes) -> bytes:
    state = _SQUARE_ROOTS
    for block in _blocks(data, True, 64):
        for at in range(16, 64):
            x, y = block[at - 15], block[at - 2]
            spread = (_rotated(x, 25) ^ _rotated(x, 14) ^ (x >> 3)) + (_rotated(y, 15) ^ _rotated(y, 13) ^ (y >> 10))
            poke(block, at, (block[at - 16] + block[at - 7] + spread) & _WORD)
        a, b, c, d, e, f, g, h = state
        for turn in range(64):
            chosen = g ^ (e & (f ^ g))
            first = h + (_rotated(e, 26) ^ _rotated(e, 21) ^ _rotated(e, 7)) + chosen + _CUBE_ROOTS[turn] + block[turn]
            second = (_rotated(a, 30) ^ _rotated(a, 19) ^ _rotated(a, 10)) + ((a & b) | (c & (a | b)))
            a, b, c, d, e, f, g, h = (first + second) & _WORD, a, b, c, (d + first) & _WORD, e, f, g
        state = _added(state, (a, b, c, d, e, f, g, h))
    return struct.pack(">8I", *state)


class Digest:
    """An object of `hashlib`. It keeps all its data, and hashes that when it is asked."""

    def __init__(self, function: _Hash, data: object) -> None:
        self.function, self.data = function, _data(data)

    def update(self, data: object, /) -> None:
        self.data += _data(data)

    def digest(self) -> bytes:
        return self.function(self.data)

    def hexdigest(self) -> str:
        return self.digest().hex()


def _maker(function: _Hash) -> Callable[..., Digest]:
    def make(data: object = b"", /, *, usedforsecurity: bool = True) -> Digest:
        return Digest(function, data)

    return make


MODELS = {
    zlib.crc32: crc32,
    binascii.crc32: crc32,
    zlib.adler32: adler32,
    hashlib.md5: _maker(_md5),
    hashlib.sha1: _maker(_sha1),
    hashlib.sha256: _maker(_sha256),
}
