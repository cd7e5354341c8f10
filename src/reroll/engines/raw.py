"""An engine's draws as a stream of bytes."""

from collections.abc import Iterator

from reroll.engines.base import Engine

_CHUNK = 512  # draws; a multiple of 8, so that any width ends on a whole byte


def raw_bytes(rng: Engine, draws: int | None = None) -> Iterator[bytes]:
    """The bits of each draw, highest first and with nothing between. Zeros fill up a last byte."""
    bits = rng.draw_bits
    while draws is None or draws > 0:
        count, joined = _CHUNK if draws is None else min(draws, _CHUNK), 0
        for _ in range(count):
            joined = (joined << bits) | rng.draw()
        yield (joined << (-count * bits % 8)).to_bytes(-(-count * bits // 8))
        draws = None if draws is None else draws - count
