"""Makes points from consecutive values of a generator, and finds the planes on which an LCG's points fall."""

from typing import NamedTuple

from reroll import watchdog
from reroll.algebra.spectral import shortest_dual_vector
from reroll.engines import Engine
from reroll.engines.analysis.structure import affine_step, any_generator, modular_step
from reroll.errors import RerollError
from reroll.procgen.arrays import fill
from reroll.procgen.distributions import Distribution, named
from reroll.procgen.exact import Array

MAX_POINTS, MAX_DIMENSIONS = 200_000, 1000
MAX_VALUES = 2_000_000  # If separate points would need more values than this, neighbouring points share some.
# Planes are sought in at most this many coordinates, since the search grows quickly. Points that lie on planes in their
# first coordinates also do so in all of them.
MAX_SEARCHED_DIMENSIONS = 16
TRIAL_VALUES = 100  # The values that are made under the watchdog, to see that the stream is not stuck.
TRIAL_DRAWS = 50  # The draws that must all be the same bits of the state, for those bits to be taken as the draw.
# Planes can be seen only if each has enough points, and if the draws can take several values between two of them.
MIN_POINTS_A_PLANE, MIN_STEPS_BETWEEN_PLANES = 40, 4


class Cloud(NamedTuple):
    values: Array
    dimensions: int
    stride: int  # point i starts at values[i * stride], so points may overlap


def scaled_draw(rng: Engine) -> float:
    """Draw, and scale the result to [0, 1)."""
    return float(rng.draw() / 2**rng.draw_bits)


def cloud(name: str, rng: Engine, count: int, dimensions: int) -> Cloud:
    """Make `count` points of a distribution, or of "draws". A distribution of vectors ignores `dimensions`."""
    if not (1 <= count <= MAX_POINTS and 2 <= dimensions <= MAX_DIMENSIONS):
        raise RerollError(f"A cloud has 1 to {MAX_POINTS:,} points, in 2 to {MAX_DIMENSIONS:,} dimensions.")
    source: Distribution = scaled_draw if name == "draws" else named(name)
    _check_that_it_ends(name, source, rng.copy())
    if (width := fill(source, rng.copy(), 1).size) > 1:
        return Cloud(fill(source, rng, count).ravel(), width, width)
    stride = min(dimensions, MAX_VALUES // count)
    return Cloud(fill(source, rng, (count - 1) * stride + dimensions), dimensions, stride)


def _check_that_it_ends(name: str, source: Distribution, rng: Engine) -> None:
    """Raise an error if the distribution never returns, as one that rejects draws will not if they are all alike."""
    watchdog.wake()
    try:
        for _ in range(TRIAL_VALUES):
            _one_value(source, rng)
    except watchdog.EndlessCall:
        raise RerollError(f"{name} gets no point from this stream, which may be stuck. Try another seed.") from None


@watchdog.watched(watchdog.EndlessCall)
def _one_value(source: Distribution, rng: Engine) -> None:
    source(rng)


def normal_of_planes(engine: type[Engine], dimensions: int) -> list[int] | None:
    """Return the normal of the planes that an LCG's points lie on, or None for any other engine.

    This is the spectral test. The distance between the planes is 1 divided by the normal's length.
    """
    if not (found := _multiplier_and_modulus(engine)):
        return None
    return shortest_dual_vector(*found, min(dimensions, MAX_SEARCHED_DIMENSIONS))


def _multiplier_and_modulus(engine: type[Engine]) -> tuple[int, int] | None:
    """Return the multiplier and the modulus of the LCG whose top bits are the engine's draw, if there is one.

    That LCG may be only the low part of the state, as in `msvc`, whose draw leaves out the top bit.
    """
    rng = any_generator(engine)
    pairs = [(rng.draw(), rng.packed) for _ in range(TRIAL_DRAWS)]
    if step := affine_step(engine):
        for bits in range(engine.draw_bits, step.bits + 1):
            if all(draw == (state % 2**bits) >> (bits - engine.draw_bits) for draw, state in pairs):
                return step.multiplier, 2**bits
    elif all(draw == state for draw, state in pairs) and (modular := modular_step(engine)) and len(modular.matrix) == 1:
        return modular.matrix[0][0], modular.modulus
    return None


def fewest_dimensions_to_show_planes(engine: type[Engine], count: int) -> int | None:
    """Return the fewest dimensions in which `count` points would visibly fall on planes, or None."""
    for dimensions in range(2, MAX_SEARCHED_DIMENSIONS + 1):
        normal = normal_of_planes(engine, dimensions)
        if not normal:
            continue
        planes = sum(map(abs, normal))  # About this many of the planes cut the unit cube (Marsaglia, 1968).
        if planes * MIN_POINTS_A_PLANE <= count and planes * MIN_STEPS_BETWEEN_PLANES <= 2**engine.draw_bits:
            return dimensions
    return None
