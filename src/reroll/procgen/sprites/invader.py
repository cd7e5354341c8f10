"""Space invaders whose colour is their seed."""

from reroll.engines import Engine

Colour = str | tuple[int, ...] | None  # None is a transparent pixel.
Rows = list[list[Colour]]

SIZE = (5, 5)
_TAPS = 0xE10000  # x^24 + x^23 + x^22 + x^17 + 1, which goes through every state but 0
_WARM_UP = 500  # After this many steps, colours that are alike no longer give shapes that are alike.
_MIN_BRIGHTNESS = 300  # The sum of red, green and blue must be above this, for the sprite to show on black.
_MAX_TRIES = 1000  # A stuck stream, or a tiny size, may never give a good sprite. The last try is then used.


def _step(state: int) -> int:
    """Step the shift register. 0 is spliced into its cycle, so that black has a shape too."""
    feedback = state & 1
    if state < 2:  # 1 goes to 0, and 0 goes on to where 1 would have gone.
        feedback ^= 1
    return (state >> 1) ^ (_TAPS if feedback else 0)


def invader(colour: int, width: int = 5, height: int = 5) -> Rows:
    """Make the invader for 0xRRGGBB. The register's low bits fill the left half, and the right half mirrors it."""
    state, rows = colour, []
    for _ in range(_WARM_UP):
        state = _step(state)
    for _ in range(height):
        half: list[Colour] = []
        for _ in range((width + 1) // 2):
            state = _step(state)
            half.append(f"#{colour:06x}" if state & 1 else None)
        rows.append(half + half[: width // 2][::-1])
    return rows


def sprite(rng: Engine, width: int, height: int) -> Rows:
    """Draw colours until one is bright enough, and its invader fills at least a third of the pixels."""
    for _ in range(_MAX_TRIES):
        colour = (rng.draw() << 24) >> rng.draw_bits  # The draw's top 24 bits.
        rows = invader(colour, width, height)
        filled = sum(pixel is not None for row in rows for pixel in row)
        if sum(colour.to_bytes(3)) > _MIN_BRIGHTNESS and 3 * filled >= width * height:
            break
    return rows
