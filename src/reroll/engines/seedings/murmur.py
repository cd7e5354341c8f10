"""Seeding xorshift128+ with the finalizer of MurmurHash3, as V8 and libGDX do."""

from functools import lru_cache

from reroll.arithmetic import i64
from reroll.engines.cores.xorshift128plus import backward

_FIRST, _SECOND = 0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53
_UNDO_FIRST, _UNDO_SECOND = pow(_FIRST, -1, 2**64), pow(_SECOND, -1, 2**64)


def murmur(h: int, first: int = _FIRST, second: int = _SECOND) -> int:
    """Return MurmurHash3's finalizer, fmix64, of a word."""
    h = (h ^ (h >> 33)) * first % 2**64
    h = (h ^ (h >> 33)) * second % 2**64
    return h ^ (h >> 33)


def unmurmur(h: int) -> int:
    """Undo `murmur`. A xorshift by 33 undoes itself, so only the multipliers change."""
    return murmur(h, _UNDO_SECOND, _UNDO_FIRST)


@lru_cache(maxsize=8)
def v8_seeding(a: int, b: int, most: int) -> tuple[int, int] | None:
    """Step back from the state (a, b) at most `most` times, to one that V8's seeding makes.

    Such a state is the hashes of a number and of its complement. Return that seed and the count of steps, or None.
    """
    later = unmurmur(b)
    for steps in range(most):
        earlier = unmurmur(a)
        if (earlier ^ later) == 2**64 - 1:
            return i64(earlier), steps
        (a, b), later = backward(a, b), earlier
    return None
