"""A barrel cactus seen from above: a ribbed dome lit from the upper left, with spines along the ridges.

The numbers here are proportions that only affect its looks. Changing one, or the order of draws, changes every
seed's sprite.
"""

import math
from collections.abc import Iterator
from colorsys import hsv_to_rgb
from itertools import product

from reroll.engines import Engine
from reroll.procgen.distributions import signed, unsigned
from reroll.procgen.sprites.invader import Colour, Rows

SIZE = (48, 48)
_LIGHT = (-0.5, -0.55, 0.67)  # The direction toward the light: left, up, and out of the picture.
_SHADES = 6
_SHADOW, _WOOL = (20, 14, 6, 80), (246, 236, 196)
_TUFT, _SPINE = (252, 240, 170), (208, 186, 110)
_PETALS = ((255, 92, 140), (255, 208, 48), (255, 120, 56))


def _green(hue: float, light: float) -> tuple[int, ...]:
    """Return one of a few flat shades, which are bluer in the dark, as a pixel artist would pick them."""
    level = min(max(int(light * _SHADES), 0), _SHADES - 1) / (_SHADES - 1)
    return tuple(round(255 * part) for part in hsv_to_rgb(hue - 0.12 * level, 0.78 - 0.2 * level, 0.2 + 0.58 * level))


def sprite(rng: Engine, width: int, height: int) -> Rows:
    cactus = _Cactus(rng, width, height)
    cactus.paint_body()
    cactus.paint_spines(rng)
    cactus.paint_crown(rng)
    return cactus.rows


class _Cactus:
    """One cactus's proportions and pixels. Distances are from the middle, in units of its radius."""

    def __init__(self, rng: Engine, width: int, height: int) -> None:
        self.width, self.height, self.size = width, height, min(width, height)
        self.radius = self.size * (0.33 + 0.07 * unsigned(rng))  # in pixels
        self.hue = 0.39 + 0.04 * signed(rng)
        self.ribs = max(5, round(self.radius * (0.5 + 0.2 * unsigned(rng))))
        self.phase = math.tau * unsigned(rng)  # The angle of the first rib.
        self.twist = 0.18 * signed(rng)  # How far a rib turns between the middle and the rim.
        self.rows: Rows = [[None] * width for _ in range(height)]

    def _pixels(self) -> Iterator[tuple[int, int, float, float]]:
        """Yield each pixel's row and column, and the x and y of its centre."""
        for row, column in product(range(self.height), range(self.width)):
            x = (column + 0.5 - self.width / 2) / self.radius
            y = (row + 0.5 - self.height / 2) / self.radius
            yield row, column, x, y

    def paint_body(self) -> None:
        """Paint the lit dome, and its shadow to the lower right."""
        for row, column, x, y in self._pixels():
            distance, angle = math.hypot(x, y), math.atan2(y, x)
            ribs_passed = (angle - self.phase - self.twist * distance) * self.ribs / math.tau
            across = (ribs_passed + 0.5) % 1 * 2 - 1  # This is 0 on a ridge, and -1 or 1 in a groove.
            outward = distance / (1 - 0.16 * across * across)  # This is 1 on the outline, which the grooves dent.
            if outward < 1:
                slope = 0.75 * across * min(3 * distance, 1)  # The ribs flatten toward the middle.
                upward = math.sqrt(1.1 - outward**2)
                normal = (0.9 * x - slope * math.sin(angle), 0.9 * y + slope * math.cos(angle), upward)
                facing = sum(a * b for a, b in zip(normal, _LIGHT, strict=True)) / math.hypot(*normal)
                light = (0.28 + 0.72 * facing) * (1 - 0.6 * across**4)  # The grooves are darker.
                is_rim = outward > 1 - 1 / self.radius
                self.rows[row][column] = _green(self.hue, light * 0.45 if is_rim else light)
            elif math.hypot(x - 0.13, y - 0.15) < 0.97:
                self.rows[row][column] = _SHADOW

    def paint_spines(self, rng: Engine) -> None:
        """Paint tufts along each ridge. Those on the rim have three long spines, and the next ones two short."""
        tufts = max(2, round(self.radius / 6))
        for rib, tuft in product(range(self.ribs), range(tufts)):
            distance = 0.97 - 0.8 * tuft / tufts
            angle = self.phase + self.twist * distance + math.tau * rib / self.ribs
            if tuft == 0:
                fan, length = [-0.9, 0, 0.9], self.size / 16
            else:
                fan, length = [-1.0, 1.0] if distance > 0.5 else [], self.size / 40
            for turn in fan:
                towards = angle + turn + 0.2 * signed(rng)
                for step in range(1, max(round(length), 1) + 1):
                    self._put(distance, angle, _SPINE, step, towards)
            self._put(distance, angle, _TUFT)

    def _put(self, distance: float, angle: float, colour: Colour, reach: float = 0, towards: float = 0) -> None:
        """Paint the pixel that is `reach` pixels, in the direction `towards`, from a point in polar coordinates."""
        x = self.width / 2 + distance * self.radius * math.cos(angle) + reach * math.cos(towards)
        y = self.height / 2 + distance * self.radius * math.sin(angle) + reach * math.sin(towards)
        if 0 <= x < self.width and 0 <= y < self.height:
            self.rows[int(y)][int(x)] = colour

    def paint_crown(self, rng: Engine) -> None:
        """Paint the wool in the middle, and on half of all cacti a flower of five petals."""
        petals = _PETALS[int(3 * unsigned(rng))] if unsigned(rng) < 0.5 else None
        for row, column, x, y in self._pixels():
            if math.hypot(x, y) < (0.08 if petals else 0.14):
                self.rows[row][column] = _WOOL
            elif petals and math.hypot(x, y) < 0.23 + 0.08 * math.cos(5 * math.atan2(y, x) + self.phase):
                self.rows[row][column] = petals
