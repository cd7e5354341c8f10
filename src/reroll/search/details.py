"""What a search says beside each hit."""

from reroll import watchdog
from reroll.files import describe_failure
from reroll.progress import Watcher
from reroll.sweep import Filter, Space


class Describer:
    """Runs `describe` once for each point. If it raises, the hit is still listed, with None."""

    def __init__(self, describe: Filter, watcher: Watcher) -> None:
        self._describe, self._watcher = describe, watcher
        self._known: dict[str, object] = {}  # by the point's name, which stays the same if the search starts again
        self._has_failed = False

    def details(self, space: Space, index: int) -> object:
        if (name := space.describe(index)) not in self._known:
            self._known[name] = self._run(space, index)
        return self._known[name]

    def _run(self, space: Space, index: int) -> object:
        point = space.point(index)
        assert point
        rng, seed = point
        if space.is_classes:  # the generator has forgotten its seed, which a description may well show
            rng.seed(seed)
        watchdog.wake()
        try:
            return self._describe.test(rng, seed)
        except (Exception, SystemExit) as error:
            if not self._has_failed:
                self._watcher.note(f"{describe_failure(error).rstrip('.')} (in describe, at {space.describe(index)}).")
            self._has_failed = True
            return None
