"""Distributions for games and graphics. Each takes a generator, which the caller keeps: there is no global state."""

import math
from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from typing import Any

from reroll import engines
from reroll.compiler_hints import cached_constant
from reroll.engines.base import Engine
from reroll.errors import RerollError, shorten
from reroll.options import option

DEFAULT_ENGINE = "xorshift64star"
_STUCK_DRAWS = 200  # Even an engine of one bit does not give this many equal draws by chance.


def generator(seed: float | None = 0, engine: engines.EngineLike = DEFAULT_ENGINE) -> Any:
    """Return a seeded generator, and refuse one that is stuck, for which a loop that draws again would never end."""
    rng = engines.engine(engine, seed)
    twin = rng.copy()
    first = twin.draw()
    if all(twin.draw() == first for _ in range(_STUCK_DRAWS - 1)):
        raise RerollError(f"From this seed the engine gives one number for ever. Choose another with {option('seed')}.")
    return rng


def _word(rng: Engine) -> int:
    """Draw 64 bits, from as many draws as that takes. The callers use the high bits, which are the better ones."""
    count = -(-64 // rng.draw_bits)  # rounded up
    word = rng.draw()
    for _ in range(count - 1):
        word = (word << rng.draw_bits) | rng.draw()
    return word >> int(count * rng.draw_bits - 64)


def unsigned(rng: Engine) -> float:
    """Uniform in [0, 1)."""
    return (_word(rng) >> 11) * 2.0**-53


def signed(rng: Engine) -> float:
    """Uniform in [-1, 1)."""
    return (_word(rng) >> 11) * 2.0**-52 - 1.0


def triangular(rng: Engine) -> float:
    """In (-1, 1), and likeliest at 0."""
    first = unsigned(rng)
    return first - unsigned(rng)


def bell(rng: Engine) -> float:
    """A cheap bell that stays in [-1, 1): the mean of four signed values. Its deviation is 0.289."""
    total = signed(rng)
    for _ in range(3):
        total += signed(rng)
    return total * 0.25


# The ziggurat covers the curve exp(-x*x / 2) with 256 layers of equal area. These are the paper's figures:
# the x at which the tail begins, and a layer's area.
_LAYERS, _TAIL, _LAYER_AREA = 256, 3.654152885361009, 4.928673233974655e-3


@cached_constant
def _ziggurat() -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return each layer's width, and the curve's height there. Decimals give the same doubles on every machine."""
    with localcontext(Context(prec=30)):
        area, widths = Decimal(_LAYER_AREA), [Decimal(_TAIL)]
        heights = [(-(widths[0] ** 2) / 2).exp()]
        while len(widths) < _LAYERS - 1:
            heights.append(heights[-1] + area / widths[-1])
            widths.append((-2 * heights[-1].ln()).sqrt())
        return (float(area / heights[0]), *map(float, widths), 0.0), (0.0, *map(float, heights), 1.0)


def gaussian(rng: Engine) -> float:
    """A true normal distribution, with deviation 1, by Marsaglia and Tsang's ziggurat."""
    widths, heights = _ziggurat()
    word = _word(rng)  # Its top 8 bits pick a layer, and the next 52 a place across that layer.
    layer, x = word >> 56, _across(word) * widths[word >> 56]
    while abs(x) >= widths[layer + 1]:  # 1 time in 67, the point is not certain to lie under the curve.
        if layer == 0:
            return _gaussian_tail(rng) * (1.0 if x > 0.0 else -1.0)
        if heights[layer] + unsigned(rng) * (heights[layer + 1] - heights[layer]) < math.exp(-0.5 * x * x):
            break
        word = _word(rng)
        layer, x = word >> 56, _across(word) * widths[word >> 56]
    return x


def _across(word: int) -> float:
    """Return a real in [-1, 1), from the 52 bits below the word's top 8."""
    return ((word >> 4) & (2**52 - 1)) * 2.0**-51 - 1.0


def _gaussian_tail(rng: Engine) -> float:
    """Draw from the part of the normal distribution beyond _TAIL, by Marsaglia's method (1964)."""
    while True:
        beyond = -math.log(1.0 - unsigned(rng)) / _TAIL
        if -2.0 * math.log(1.0 - unsigned(rng)) > beyond * beyond:
            return _TAIL + beyond


# Normalising a point of the square or the cube would favour the corners, so those points are drawn again instead.


def in_circle(rng: Engine) -> tuple[float, float]:
    """Uniform inside the unit circle, and never its very centre."""
    while True:
        x = signed(rng)
        y = signed(rng)
        if 0.0 < x * x + y * y < 1.0:
            return x, y


def on_circle(rng: Engine) -> tuple[float, float]:
    """Uniform on the unit circle."""
    x, y = in_circle(rng)
    length = math.sqrt(x * x + y * y)
    return x / length, y / length


def in_sphere(rng: Engine) -> tuple[float, float, float]:
    """Uniform inside the unit sphere."""
    while True:
        x = signed(rng)
        y = signed(rng)
        z = signed(rng)
        if x * x + y * y + z * z < 1.0:
            return x, y, z


def on_sphere(rng: Engine) -> tuple[float, float, float]:
    """Uniform on the unit sphere, by Marsaglia's method, which needs no division."""
    x, y = in_circle(rng)
    square = x * x + y * y
    scale = 2.0 * math.sqrt(1.0 - square)
    return x * scale, y * scale, 1.0 - 2.0 * square


Distribution = Callable[..., Any]  # A function of a generator, which gives a number or a tuple of numbers.
DISTRIBUTIONS: dict[str, Distribution] = {
    each.__name__.replace("_", "-"): each
    for each in (unsigned, signed, triangular, gaussian, bell, in_circle, on_circle, in_sphere, on_sphere)
}


def named(name: str) -> Distribution:
    if (key := name.lower().replace("_", "-")) not in DISTRIBUTIONS:
        raise RerollError(f'There is no distribution "{shorten(name)}". Choose from {", ".join(DISTRIBUTIONS)}.')
    return DISTRIBUTIONS[key]
