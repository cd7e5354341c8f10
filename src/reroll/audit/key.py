"""A key from play. Its safety rests on the operating system's generator, and play can only add to that."""

import hmac
import math
import os
import time
from typing import NamedTuple

from reroll.audit.duel import Duel
from reroll.errors import RerollError
from reroll.options import option

# People give 0.05 to 1 bit a move, and a player who knows the predictor can fool it while giving none.
MAX_BITS_PER_MOVE = 0.25
MIN_BITS, MAX_BITS = 64, 4096
HASH_BYTES = 64  # SHA-512's output, which is the size that RFC 5869 advises for the salt


class Key(NamedTuple):
    key: str  # in hexadecimal
    credited_bits: float
    moves: int


def hkdf(material: bytes, salt: bytes, info: bytes, size: int, hash_name: str = "sha512") -> bytes:
    """Derive `size` bytes from key material, by the HKDF of RFC 5869: extract, and then expand."""
    secret, block, output = hmac.digest(salt, material, hash_name), b"", b""
    while len(output) < size:
        block = hmac.digest(secret, block + info + bytes([len(output) // len(secret) + 1]), hash_name)
        output += block
    return output[:size]


class Harvest:
    """Collects entropy from a duel. Only the player's moves are credited: the computer's follow from them."""

    def __init__(self, bits: int = 128, moves: int = 3) -> None:
        if not MIN_BITS <= bits <= MAX_BITS or bits % 8:
            raise RerollError(f"{option('bits')} must be a multiple of 8, from {MIN_BITS} to {MAX_BITS}.")
        self.bits, self.duel = bits, Duel(moves, seed=None)
        self._material = bytearray()

    def play(self, move: int) -> int:
        self._material += bytes([move]) + time.perf_counter_ns().to_bytes(16)
        return self.duel.play(move)

    @property
    def credited_bits(self) -> float:
        """The entropy credited so far. It is capped for each move, and falls as the predictor beats chance."""
        rounds, hits = len(self.duel.history), self.duel.hits
        if not rounds:
            return 0.0
        # The predictor's rate of success, erring high by two standard deviations and two hits.
        guessed = min((hits + 2 * math.sqrt(hits * (1 - hits / rounds)) + 2) / rounds, 1)
        bits_per_move = min(abs(math.log2(guessed)), self.duel.surprise / rounds)
        share = bits_per_move / math.log2(self.duel.moves)  # of what a perfect player would give
        return min(MAX_BITS_PER_MOVE * rounds * min(share, 1), self.bits)

    def key(self) -> Key:
        size = self.bits // 8
        made = hkdf(os.urandom(max(size, HASH_BYTES)) + self._material, os.urandom(HASH_BYTES), b"reroll key", size)
        return Key(made.hex(), math.floor(self.credited_bits * 10) / 10, len(self.duel.history))
