"""Starting a job again in a lower tier, after a kernel has disagreed with CPython."""

from types import TracebackType

from reroll.progress import Watcher
from reroll.sweep.checking import Disagreement, lower_tier
from reroll.sweep.program import Tier


class Restarts:
    """A context that gives the highest tier that is still trusted. A `Disagreement` in it lowers that tier.

    The error ends the block and goes no further, so a loop round the block tries again:

        restarts = Restarts(watcher)
        while True:
            with restarts as tier:
                return run(Sweep(space, keep, watcher, tier=tier))

    The loop ends, since plain Python cannot disagree with itself.
    """

    def __init__(self, watcher: Watcher, highest: Tier = Tier.VECTOR) -> None:
        self._watcher, self._tier = watcher, highest

    def __enter__(self) -> Tier:
        return self._tier

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> bool:
        if not isinstance(error, Disagreement):
            return False
        self._tier = lower_tier(error, self._watcher)
        return True
