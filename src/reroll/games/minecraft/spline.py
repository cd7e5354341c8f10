"""The spline that gives the height of the land from its climate.

It is a cubic Hermite spline of one coordinate, in which a knot's value may itself be a spline of another coordinate.
Beyond its end knots it goes on in straight lines. The game works in single precision, so each step is rounded by `f32`.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from reroll.arithmetic import f32

COORDINATES = ("continents", "erosion", "ridges")


class Knot(NamedTuple):
    """A point of a spline. All knots are in one table, and a spline is known by the index of its first knot."""

    coordinate: int  # an index into COORDINATES
    location: float
    slope: float
    value: float
    inner: int  # the spline that gives the value, or 0 if `value` does
    is_last: bool


def knots_of(spline: Sequence[Any]) -> tuple[Knot, ...]:
    """Flatten a spline of a version's file into a table, breadth first.

    `spline` is `[coordinate's name, point, point, ...]`. A point is `[location, slope, a number or a spline]`.
    """
    knots: list[Knot] = []
    waiting = [spline]
    next_free = len(spline) - 1  # where the next inner spline's knots will begin
    for name, *points in waiting:  # the loop appends the inner splines to this list
        for number, (location, slope, value) in enumerate(points, 1):
            inner = 0
            if isinstance(value, list):
                waiting.append(value)
                inner = next_free
                next_free += len(value) - 1
                value = 0
            knots.append(
                Knot(COORDINATES.index(name), f32(location), f32(slope), f32(value), inner, number == len(points))
            )
    return tuple(knots)


def evaluate(knots: tuple[Knot, ...], first: int, coordinates: tuple[float, float, float]) -> float:
    """Return the value of the spline whose first knot is `knots[first]`. The outermost spline's is knot 0."""
    x, index = coordinates[knots[first].coordinate], first
    while not knots[index].is_last and knots[index + 1].location <= x:
        index += 1
    left = knots[index]
    low = evaluate(knots, left.inner, coordinates) if left.inner else left.value
    if left.is_last or x < left.location:
        return f32(low + f32(left.slope * f32(x - left.location)))
    right = knots[index + 1]
    high = evaluate(knots, right.inner, coordinates) if right.inner else right.value
    width, rise = f32(right.location - left.location), f32(high - low)
    t = f32(f32(x - left.location) / width)
    # Without the rounding, the value is lerp(t, low, high) + t * (1 - t) * bulge: the straight line between the knots,
    # and a cubic that gives each end its slope.
    bulge = _lerp(t, f32(f32(left.slope * width) - rise), f32(f32(-right.slope * width) + rise))
    return f32(_lerp(t, low, high) + f32(f32(t * f32(1 - t)) * bulge))


def _lerp(share: float, low: float, high: float) -> float:
    return f32(low + f32(share * f32(high - low)))


def extremes(knots: tuple[Knot, ...], first: int, spans: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Return a lower and an upper bound on the spline, while each coordinate stays within its span.

    Each cubic piece lies between its four Bezier control points, which are its ends and the points a third of the way
    along their tangents.

    The bounds are for exact arithmetic. `evaluate` rounds and may pass them slightly, so the caller must add a margin.
    """
    last = next(index for index in range(first, len(knots)) if knots[index].is_last)
    low, high = spans[knots[first].coordinate]
    reaches = []  # the control points, each as a knot and a distance along its tangent
    if low <= knots[first].location:
        reaches += [(knots[first], 0.0), (knots[first], low - knots[first].location)]
    if high >= knots[last].location:
        reaches += [(knots[last], 0.0), (knots[last], high - knots[last].location)]
    for left, right in pairwise(knots[first : last + 1]):
        if left.location <= high and low <= right.location:
            third = (right.location - left.location) / 3
            reaches += [(left, 0.0), (left, third), (right, -third), (right, 0.0)]
    # `ends` has the extremes of each knot's own value. `dict(reaches)` gives each knot once, to save recursion.
    ends = {knot: extremes(knots, knot.inner, spans) if knot.inner else (knot.value,) for knot in dict(reaches)}
    # A control point's height is its knot's value, plus the slope times the distance (`way`) along the tangent.
    values = [value + knot.slope * way for knot, way in reaches for value in ends[knot]]
    return min(values), max(values)
