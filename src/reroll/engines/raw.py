"""An engine's draws as a stream of bytes."""

from collections.abc import Iterator

from reroll.engines.base import Engine

_CHUNK = 512  # Draws at a time. It is a multiple of 8, so that draws of any width end on a whole byte.


def raw_bytes(rng: Engine, draws: int | None = None) -> Iterator[bytes]:
    """Yield the bits of each draw, highest first and with nothing between. Without a count, it never ends."""
    bits = rng.draw_bits
    while draws is None or draws > 0:
        count = _CHUNK if draws is None else min(draws, _CHUNK)
        joined = 0
        for _ in range(count):
            joined = (joined << bits) | rng.draw()
        padding = -count * bits % 8  # Zeros fill up the last byte.
        yield (joined << padding).to_bytes((count * bits + padding) // 8)
        if draws is not None:
            draws -= count
