"""Running a filter over many seeds or positions, compiled, on all cores, a cluster or a GPU."""

from reroll.search.distance import Distance, distance
from reroll.search.entry import search
from reroll.search.explanation import Explanation, explain
from reroll.search.grounds import Draws
from reroll.search.result import SearchResult, SearchStopped
from reroll.search.texts import TextSeeds
from reroll.search.watching import Progress, Watcher

__all__ = [
    "Distance",
    "Draws",
    "Explanation",
    "Progress",
    "SearchResult",
    "SearchStopped",
    "TextSeeds",
    "Watcher",
    "distance",
    "explain",
    "search",
]
