"""The game's Perlin noise, and bounds on how far one octave of it can reach and bend.

A noise is a weighted sum of octaves. An octave is Perlin's "improved noise" (2002): a random origin, and a shuffle of
256 numbers that picks a gradient for each corner of a grid. A whole climate has 46 octaves, and making their shuffles
is most of the work of a search. So `shuffled` states the game's shuffle plainly, and the two functions beside it give
the same result faster.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from hashlib import md5
from typing import NamedTuple

from reroll.compiler_hints import compiled_as
from reroll.engines.catalogue.java import MULTIPLIER, Java
from reroll.engines.catalogue.minecraft import MinecraftXoroshiro

GRADIENTS = (
    (1, 1, 0), (-1, 1, 0), (1, -1, 0), (-1, -1, 0), (1, 0, 1), (-1, 0, 1), (1, 0, -1), (-1, 0, -1),
    (0, 1, 1), (0, -1, 1), (0, 1, -1), (0, -1, -1), (1, 1, 0), (0, -1, 1), (-1, 1, 0), (0, -1, -1),
)  # fmt: skip
_ALONG_X, _ALONG_Y, _ALONG_Z = (tuple(map(float, axis)) for axis in zip(*GRADIENTS, strict=True))
STRETCH = 1.0181268882175227  # a noise's second half has this many times the frequency, so the two do not line up

# These bounds hold for any gradients. The tests derive them again, by taking the worst gradient for each corner.
MAX_VALUE = 1.04  # on the absolute value of an octave
MAX_CURVATURE = 28.0  # on its second derivative along (dx, 0, dz), where dx and dz are from -1 to 1

_CACHED_PAIRS = 2048  # plain Python keeps this many pairs of octaves, which is about a hundred worlds
_WORD = 2**64 - 1
_IN_ORDER = bytes(range(256))
# For each bound from 256 down to 1, about 2^40 / bound. With it, two multiplications give a remainder (Lemire, Kaser
# and Kurz, 2019). For a power of two, Java takes the top bits of its 31-bit draw instead, which 2^9 brings about.
_RECIPROCALS = tuple(2**40 // bound + 1 if bound & (bound - 1) else 2**9 for bound in range(256, 0, -1))
# After each of 256 draws, Java's state is `state * factor + term`. These are the pairs (factor, term).
_JAVA_JUMPS = tuple(
    (MULTIPLIER**draws % 2**48, 11 * (MULTIPLIER**draws - 1) // (MULTIPLIER - 1) % 2**48) for draws in range(1, 257)
)


class Layer(NamedTuple):
    """What is the same about an octave in every world: its weight, its scale, and the salts that seed its shuffle."""

    weight: float
    frequency: float
    noise_salt: tuple[int, int]  # the hash of the noise's name
    salt: tuple[int, int]  # the hash of the octave's name


class Octave(NamedTuple):
    """What a world's seed decides about an octave: its origin and its shuffle."""

    x: float
    y: float
    z: float
    order: bytearray  # a permutation of 0 to 255


def layers_of(name: str, first_octave: int, amplitudes: Sequence[float]) -> list[Layer]:
    """List the layers of the game's NormalNoise, the heaviest first.

    A NormalNoise is the sum of two halves with the same amplitudes. So layers 2k and 2k + 1 are a pair, one from each
    half, and `make_octaves` makes both at once.
    """
    used = [level for level, amplitude in enumerate(amplitudes) if amplitude]
    # The game's two normalising factors: that of NormalNoise, and that of each half.
    scale = (1 / 6) / (0.1 * (1 + 1 / (used[-1] - used[0] + 1)))
    scale *= 2 ** (len(amplitudes) - 1) / (2 ** len(amplitudes) - 1)
    layers = [
        Layer(
            scale * amplitudes[level] / 2**level,
            2.0 ** (first_octave + level) * stretch,
            _salt(f"minecraft:{name}"),
            _salt(f"octave_{first_octave + level:g}"),
        )
        for level in used
        for stretch in (1, STRETCH)
    ]
    return sorted(layers, key=lambda layer: -abs(layer.weight))


def _salt(name: str) -> tuple[int, int]:
    digest = md5(name.encode(), usedforsecurity=False).digest()
    return int.from_bytes(digest[:8], "big"), int.from_bytes(digest[8:], "big")


def _make_octaves(world: int, layer: Layer) -> tuple[Octave, Octave]:
    """Make this layer's octave in the noise's first half, and its partner in the second half."""
    noise = MinecraftXoroshiro()
    noise.seed(world)
    noise = _fork(noise, layer.noise_salt)
    first, second = _fork(noise, layer.salt), _fork(noise, layer.salt)
    first_origin, second_origin = _origin(first), _origin(second)
    first_order, second_order = _shuffled_together(first, second)
    return Octave(*first_origin, first_order), Octave(*second_origin, second_order)


_recent_octaves = lru_cache(_CACHED_PAIRS)(_make_octaves)


@compiled_as(_make_octaves)
def make_octaves(world: int, layer: Layer) -> tuple[Octave, Octave]:
    """`_make_octaves` with a cache, since plain Python confirms a hit and then goes over it again for its remarks."""
    return _recent_octaves(world, layer)


def _fork(rng: MinecraftXoroshiro, salt: tuple[int, int]) -> MinecraftXoroshiro:
    """Derive a generator from the next two draws and a salt, as the game's positional random factory does."""
    forked = MinecraftXoroshiro()
    forked.a, forked.b = rng.draw() ^ salt[0], rng.draw() ^ salt[1]
    return forked


def _origin(rng: Java | MinecraftXoroshiro) -> tuple[float, float, float]:
    return rng.nextDouble() * 256, rng.nextDouble() * 256, rng.nextDouble() * 256


def legacy_octave(rng: Java) -> Octave:
    """Make an octave with Java's generator, as the Nether and the End still do."""
    return Octave(*_origin(rng), _shuffled_without_division(rng))


def drop_legacy_octave(rng: Java) -> None:
    """Advance `rng` as `legacy_octave` would. Unless `nextInt` may reject a draw, that takes no shuffle."""
    _origin(rng)
    state = rng.s
    for factor, term in _JAVA_JUMPS:
        # A draw is the top 31 of the state's 48 bits, and only the 256 highest draws can be rejected.
        if (state * factor + term) & (2**48 - 1) >= (2**31 - 256) << 17:
            shuffled(rng)
            return
    rng.skip(256)


def _shuffled_without_division(rng: Java) -> bytearray:
    """Do what `shuffled` does, with Java's `nextInt` written out. If a draw may be rejected, call `shuffled`."""
    state, order = rng.s, bytearray(_IN_ORDER)
    for place in range(256):
        state = (state * MULTIPLIER + 11) & (2**48 - 1)
        if state >> 17 >= 2**31 - 256:
            return shuffled(rng)
        # This is the fractional part of draw / bound, in 40 bits. Times the bound, its whole part is the remainder.
        fraction = (state >> 17) * _RECIPROCALS[place] & (2**40 - 1)
        other = (place + (fraction * (256 - place) >> 40)) & 255
        order[place], order[other] = order[other], order[place]
    rng.s = state
    return order


def shuffled(rng: Java | MinecraftXoroshiro) -> bytearray:
    """Return the numbers from 0 to 255 in the order of a Fisher-Yates shuffle."""
    order = bytearray(_IN_ORDER)
    for place in range(256):
        other = place + rng.nextInt(256 - place)
        order[place], order[other] = order[other], order[place]
    return order


def _shuffled_together(first: MinecraftXoroshiro, second: MinecraftXoroshiro) -> tuple[bytearray, bytearray]:
    """Return `shuffled` of each generator, and leave the generators in no particular state.

    Most of a search is spent here, so xoroshiro128++ and its `nextInt` are written out. (a, b) is the first generator's
    state, and (c, d) is the second's. A processor runs two shuffles side by side in 1.5 times the time of one.
    """
    a, b, c, d = first.a, first.b, second.a, second.b
    one, other = bytearray(_IN_ORDER), bytearray(_IN_ORDER)
    for place in range(255):  # the last place can only be swapped with itself
        # Lemire's method: the draw's low 32 bits times the bound has the result in its top half.
        total = (a + b) & _WORD
        pick = (((total << 17 | total >> 47) + a) & 0xFFFFFFFF) * (256 - place)
        total = (c + d) & _WORD
        other_pick = (((total << 17 | total >> 47) + c) & 0xFFFFFFFF) * (256 - place)
        # `nextInt` can reject a draw only if the product's low half is below 256. Then start again the plain way.
        if not pick & 0xFFFFFF00 or not other_pick & 0xFFFFFF00:
            return shuffled(first), shuffled(second)
        # Step both generators.
        b, d = b ^ a, d ^ c
        a, b = ((a << 49 & _WORD) | a >> 15) ^ b ^ (b << 21 & _WORD), (b << 28 & _WORD) | b >> 36
        c, d = ((c << 49 & _WORD) | c >> 15) ^ d ^ (d << 21 & _WORD), (d << 28 & _WORD) | d >> 36
        pick, other_pick = (place + (pick >> 32)) & 255, (place + (other_pick >> 32)) & 255
        one[place], one[pick] = one[pick], one[place]
        other[place], other[other_pick] = other[other_pick], other[place]
    return one, other


def lerp(share: float, low: float, high: float) -> float:
    return low + share * (high - low)


def fade(t: float) -> float:
    """Perlin's smoothing curve, 6t^5 - 15t^4 + 10t^3."""
    return t * t * t * (t * (t * 6 - 15) + 10)


def slant(code: int, x: float, y: float, z: float) -> float:
    """Return the dot product of a corner's gradient, which `code` picks, and the offset (x, y, z) from that corner."""
    return _ALONG_X[code & 15] * x + _ALONG_Y[code & 15] * y + _ALONG_Z[code & 15] * z


def perlin(octave: Octave, x: float, y: float, z: float) -> float:
    """Return the octave's value at a point, by blending the gradients of the eight corners of the cube round it."""
    x, y, z, order = x + octave.x, y + octave.y, z + octave.z, octave.order
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    x, y, z = x - i, y - j, z - k
    # A corner's gradient is picked by `order[order[order[i] + j] + k]`. These lines do the two inner look-ups.
    west, east = order[i & 255] + (j & 255), order[(i + 1) & 255] + (j & 255)
    low_west, high_west = order[west & 255] + (k & 255), order[(west + 1) & 255] + (k & 255)
    low_east, high_east = order[east & 255] + (k & 255), order[(east + 1) & 255] + (k & 255)
    u, v = fade(x), fade(y)

    def face(step: int) -> float:
        """Blend the four corners of the cube's north face (step 0) or its south face (step 1)."""
        way = z - step
        low = lerp(
            u, slant(order[(low_west + step) & 255], x, y, way), slant(order[(low_east + step) & 255], x - 1, y, way)
        )
        high = lerp(
            u,
            slant(order[(high_west + step) & 255], x, y - 1, way),
            slant(order[(high_east + step) & 255], x - 1, y - 1, way),
        )
        return lerp(v, low, high)

    return lerp(fade(z), face(0), face(1))


class Sheet:
    """An octave at y = 0, where it is a noise of two dimensions.

    It caches the corners of the last grid square that it was sampled in, since nearby points mostly share a square.
    """

    def __init__(self, octave: Octave) -> None:
        self.octave, self.square = octave, -1
        self.north_west = self.north_east = self.south_west = self.south_east = (0.0, 0.0, 0.0)

    def _corner(self, i: int, k: int) -> tuple[float, float, float]:
        """Blend the two corners of the grid that lie above and below (i, k) into one plane.

        Return the plane's value at the corner, its slope along x and its slope along z.
        """
        order, j = self.octave.order, int(self.octave.y)
        y, row = self.octave.y - j, order[i & 255] + (j & 255)
        low, high = order[(order[row & 255] + k) & 255] & 15, order[(order[(row + 1) & 255] + k) & 255] & 15
        v = fade(y)
        return (
            lerp(v, _ALONG_Y[low] * y, _ALONG_Y[high] * (y - 1)),
            lerp(v, _ALONG_X[low], _ALONG_X[high]),
            lerp(v, _ALONG_Z[low], _ALONG_Z[high]),
        )

    def at(self, x: float, z: float) -> tuple[float, float, float]:
        """Return the value, which equals `perlin`'s but for rounding, and the slopes along x and z."""
        x, z = x + self.octave.x, z + self.octave.z
        i, k = math.floor(x), math.floor(z)
        x, z, i, k = x - i, z - k, i & 255, k & 255
        if self.square != i * 256 + k:
            self.square = i * 256 + k
            self.north_west, self.north_east = self._corner(i, k), self._corner(i + 1, k)
            self.south_west, self.south_east = self._corner(i, k + 1), self._corner(i + 1, k + 1)
        north, north_x, north_z = _edge(self.north_west, self.north_east, x, z)
        south, south_x, south_z = _edge(self.south_west, self.south_east, x, z - 1)
        w = fade(z)
        return (
            lerp(w, north, south),
            lerp(w, north_x, south_x),
            lerp(w, north_z, south_z) + _steepness(z) * (south - north),
        )


def _edge(west: tuple[float, ...], east: tuple[float, ...], x: float, z: float) -> tuple[float, float, float]:
    """Blend the planes of two corners along x. Return the value, its slope along x and its slope along z."""
    u = fade(x)
    left = west[0] + west[1] * x + west[2] * z
    right = east[0] + east[1] * (x - 1) + east[2] * z
    return lerp(u, left, right), lerp(u, west[1], east[1]) + _steepness(x) * (right - left), lerp(u, west[2], east[2])


def _steepness(t: float) -> float:
    """The derivative of `fade`."""
    return 30 * (t * (1 - t)) * (t * (1 - t))
