"""Finding a filter's hits without trying every seed. Solving only proposes seeds, and the whole filter decides.

This file is the package's interface, and import-linter keeps other packages to it. `find_hits` is the entry for most
callers: it solves or sweeps, whichever is cheaper, and starts again in a lower tier if a kernel proves wrong.
`solve_or_sweep` is one such attempt, for a caller that keeps its own progress and so must handle restarts itself.
"""

from reroll.solve.planner import Costs, Solution, Unsolvable, solution_for
from reroll.solve.running import Method, checked_method, choose_method, find_hits, solve_or_sweep
from reroll.solve.shuffles import with_indexes

__all__ = [
    "Costs",
    "Method",
    "Solution",
    "Unsolvable",
    "checked_method",
    "choose_method",
    "find_hits",
    "solution_for",
    "solve_or_sweep",
    "with_indexes",
]
