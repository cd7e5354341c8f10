"""Running one filter over a space of points, compiled and checked.

This file is the package's interface, and import-linter keeps other packages to it. Only `solve`, which is another way
to run a `Sweep`, may look inside. A caller takes four steps:

1. It makes a `Filter`: from a user's file with `open_source` and `filter_of`, or with `of_function` or `of_rolls`.
2. It makes a `Space` of points, such as `Numbers` for seeds or `stream` for positions.
3. It opens the hardware, with `open_hardware` or `Threads`.
4. It reads the batches of `reroll.solve.find_hits`, which picks the method and starts again if a kernel proves wrong.

A caller that needs more control makes its own `Sweep` inside `Restarts`. Tuners, kernels and checkers stay in here.
"""

from reroll.sweep.checking import Disagreement
from reroll.sweep.clock import processor_time
from reroll.sweep.contents import Contents
from reroll.sweep.counting import CountingSweep, keys_of_all_points
from reroll.sweep.filter_sources import FilterLike, Source, counted_name, filter_of, open_source, outcome_of
from reroll.sweep.filters import (
    MAX_COMPILED_LINES,
    USUAL,
    Filter,
    Form,
    beating,
    has_nan,
    in_a_row,
    of_function,
    of_rolls,
    only_where,
)
from reroll.sweep.fingerprint import fingerprint as digest_of
from reroll.sweep.hardware.choice import open_hardware
from reroll.sweep.hardware.threads import Threads
from reroll.sweep.program import Tier
from reroll.sweep.report import CodeForm, Explanation, report_on
from reroll.sweep.restarts import Restarts
from reroll.sweep.sampling import sample_hits
from reroll.sweep.shared_state import KeepsState, SharedState
from reroll.sweep.spaces.base import Numbers, Seeding, Space, size_of
from reroll.sweep.spaces.grid import Grid, Point, Points
from reroll.sweep.spaces.positions import Positions
from reroll.sweep.spaces.shuffled import Shuffled, shuffled_index
from reroll.sweep.spaces.streams import MAX_STRIDE_DRAWS, Stream, stream
from reroll.sweep.spaces.texts import Texts, TextSeeds
from reroll.sweep.sweep import Batch, Batches, Sweep
from reroll.sweep.unseeded import Unseeded

# fmt: off
__all__ = [  # noqa: RUF022
    # Filters
    "Filter", "FilterLike", "Form", "MAX_COMPILED_LINES", "Source", "USUAL",
    "beating", "counted_name", "filter_of", "has_nan", "in_a_row", "of_function", "of_rolls", "only_where",
    "open_source", "outcome_of",
    # What a filter holds, and what it must not do
    "Contents", "KeepsState", "SharedState", "Unseeded", "digest_of",
    # Spaces
    "Grid", "MAX_STRIDE_DRAWS", "Numbers", "Point", "Points", "Positions", "Seeding", "Shuffled", "Space", "Stream",
    "TextSeeds", "Texts", "shuffled_index", "size_of", "stream",
    # Running
    "Batch", "Batches", "CountingSweep", "Disagreement", "Restarts", "Sweep", "Threads", "Tier",
    "keys_of_all_points", "open_hardware", "processor_time",
    # Asking about a sweep
    "CodeForm", "Explanation", "report_on", "sample_hits",
]
# fmt: on
