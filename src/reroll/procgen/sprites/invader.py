"""Space invaders whose colour is their seed."""

from typing import Any

Rows = list[list[Any]]  # of colours, with None for a transparent pixel

SIZE = (5, 5)
_TAPS = 0xE10000  # x^24 + x^23 + x^22 + x^17 + 1, which goes through every state but 0
_WARM_UP = 500  # steps, after which colours that are alike no longer give shapes that are


def _step(state: int) -> int:
    """Step the shift register. 0 is spliced into its cycle, so that black has a shape too."""
    return (state >> 1) ^ (_TAPS if (state & 1) ^ (state < 2) else 0)


def invader(colour: int, width: int = 5, height: int = 5) -> Rows:
    """From 0xRRGGBB alone. The register's low bits fill the left half row by row, and the right half mirrors it."""
    state, rows = colour, []
    for _ in range(_WARM_UP):
        state = _step(state)
    for _ in range(height):
        half = [f"#{colour:06x}" if (state := _step(state)) & 1 else None for _ in range((width + 1) // 2)]
        rows.append(half + half[: width // 2][::-1])
    return rows


def sprite(rng: Any, width: int, height: int) -> Rows:
    """It draws colours until one is bright enough to see on black, and has a shape with some body."""
    for _ in range(1000):
        colour = (rng.draw() << 24) >> rng.draw_bits
        rows = invader(colour, width, height)
        if (
            sum(colour.to_bytes(3)) > 300
            and sum(map(bool, (pixel for row in rows for pixel in row))) * 3 >= width * height
        ):
            break
    return rows
