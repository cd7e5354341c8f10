"""Running a filter over many seeds or positions, compiled, on all cores, a cluster or a GPU."""

from reroll.progress import Progress, Watcher
from reroll.search.api import search
from reroll.search.distance import Distance, distance
from reroll.search.domain import Draws
from reroll.search.explanation import explain
from reroll.search.result import SearchResult, SearchStopped
from reroll.search.showing import Shown, show
from reroll.search.tabulating import tabulate
from reroll.sweep import Explanation, Grid, TextSeeds

__all__ = [
    "Distance",
    "Draws",
    "Explanation",
    "Grid",
    "Progress",
    "SearchResult",
    "SearchStopped",
    "Shown",
    "TextSeeds",
    "Watcher",
    "distance",
    "explain",
    "search",
    "show",
    "tabulate",
]
