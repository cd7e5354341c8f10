"""A function's values over a grid, with the search's compiler and checks.

A search has no way to return a value for each point, but it can list the different *keys* that a filter gives in a
*piece* of the space. So each point's key holds its value and its offset in its piece:

    key = 2 * ((value + MAX_SIZE) * _PIECE + offset)

`_keyed` packs that, `_keys` unpacks the offset, and `tabulate` the value. The points are numbered with z running
fastest.
"""

import operator
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from reroll.cores import usable_cores
from reroll.engines.no_engine import NoEngine
from reroll.errors import RerollError
from reroll.kinds import checks_kinds
from reroll.progress import Progress, Watcher
from reroll.sweep import Filter, Grid, KeepsState, Points, Restarts, SharedState, Sweep, Tier, keys_of_all_points

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_POINTS = 2**26  # their values fill half a gigabyte
_PIECE = 2**13  # points in one call of a kernel
MAX_SIZE = 2**48  # of a value; a key of 63 bits must also hold its sign, its place in a piece, and a factor of 2
_NO_KEY = -1


@checks_kinds
def tabulate(
    function: Callable[[int, int], int],
    xs: range,
    zs: range,
    *,
    threads: int | None = None,
    watcher: Watcher | None = None,
) -> "NDArray[np.int64]":
    """A NumPy array of `function(x, z)`, with a row for each z. The values are integers, under 2^48 in size."""
    grid, watcher = Grid(xs, zs), watcher or Watcher()
    if grid.size > MAX_POINTS:
        raise RerollError(f"The grid has {grid.size:,} points, and the most is {MAX_POINTS:,}.")
    space, keyed = Points(NoEngine, grid, range(grid.size), in_rows=False), _keyed(function, xs, zs)
    # Lanes would gain less than they take to compile, and one piece does not repay any compiling.
    restarts = Restarts(watcher, Tier.GENERAL if grid.size > _PIECE else Tier.PYTHON)
    try:
        assert keyed.shared
        keyed.shared.check_visible()
        while True:
            with restarts as tier:
                keys = _keys(Sweep(space, keyed, watcher, tier=tier), threads or usable_cores())
                values = keys // (2 * _PIECE) - MAX_SIZE
                return values.reshape(len(xs), len(zs)).T.copy()
    except KeepsState:
        raise RerollError(
            "The function changes something that outlives a call, so its values depend on their order. "
            "Make that inside the function, or finish it before."
        ) from None


def _keyed(function: Callable[[int, int], int], xs: range, zs: range) -> Filter:
    """Make a filter whose key at a point holds both the function's value and the point's place in its piece.

    Kernels report only the different keys of a piece, so no two of its points may share one. A key must be even.
    """
    first_x, step_x = xs.start, xs.step
    first_z, step_z = zs.start, zs.step
    points_an_x = len(zs)

    def key_at(rng: object, point: tuple[int, int]) -> int:
        x, z = point
        value = operator.index(function(x, z))
        index = (x - first_x) // step_x * points_an_x + (z - first_z) // step_z
        if not -MAX_SIZE < value < MAX_SIZE:
            raise OverflowError("a value must be under 2^48 in size")
        return 2 * ((value + MAX_SIZE) * _PIECE + index % _PIECE)

    return Filter(key_at, True, shared=SharedState(function), key=lambda key: key)


def _keys(sweep: Sweep, threads: int) -> "NDArray[np.int64]":
    """The key of each point, in order. Plain Python gives those that the kernel leaves undecided."""
    import numpy as np

    keys = np.full(sweep.space.size, _NO_KEY, np.int64)
    with closing(keys_of_all_points(sweep, _PIECE, threads)) as pieces:
        for piece, decided in pieces:
            found = np.array(decided, np.int64)
            keys[piece.start + found // 2 % _PIECE] = found
            missing = piece.start + np.flatnonzero(keys[piece.start : piece.stop] == _NO_KEY)
            for index in missing.tolist():
                keys[index] = sweep.value(index)
            sweep.watcher.progress(Progress("points", piece.stop, len(keys), None))
    return keys
