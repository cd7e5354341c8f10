"""Running a job over a domain again, whenever it turns out that the domain or the tier cannot give the right answer."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from reroll.errors import UnknownSeed
from reroll.progress import Watcher
from reroll.search.domain import SearchDomain
from reroll.sweep import Restarts

Result = TypeVar("Result")


def run_with_restarts(
    attempt: Callable[[SearchDomain], Result],
    domain: SearchDomain,
    fallbacks: Iterator[SearchDomain],
    watcher: Watcher,
    note_on_fallback: str = "",
) -> Result:
    """Call `attempt` until it returns.

    If a kernel proves wrong, the next attempt is in a lower tier. If the filter asks a seed class for its seed, the
    next attempt is on the next of `fallbacks`, which has every seed. `KeepsState` is left to the caller.
    """
    restarts = Restarts(watcher, domain.tier)
    while True:
        try:
            with restarts as tier:
                if domain.keep.shared:
                    domain.keep.shared.check_visible()
                return attempt(replace(domain, tier=tier))
        except UnknownSeed:
            if not domain.is_classes:
                raise
            if note_on_fallback:
                watcher.note(note_on_fallback)
            domain = next(fallbacks)
