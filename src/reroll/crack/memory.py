"""What earlier cracks found, for rolls that come one at a time. Further rolls can only narrow it."""

from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

from reroll.crack.hypotheses import CrackScope, Hypothesis
from reroll.crack.observations import SeenRolls, contents_of
from reroll.crack.sweeps import Found

VERSIONS = 6  # each hypothesis keeps the starts for this many versions of the rolls, so mending a slip loses nothing


class _Version(NamedTuple):
    steps: list[Hashable]  # the contents of the rolls
    found: list[Found]  # all the starts that fit them


class Memory:
    def __init__(self) -> None:
        self._kept: dict[tuple[object, ...], deque[_Version]] = {}

    def keep(self, hypothesis: Hypothesis, scope: CrackScope, found: list[Found]) -> None:
        """Remember the complete list of the starts that fit a hypothesis."""
        if isinstance(seen := hypothesis.seen, SeenRolls) and not seen.seeded:
            versions = self._kept.setdefault(_key(hypothesis, seen, scope), deque(maxlen=VERSIONS))
            once_each = list({id(each): each for each in found}.values())  # a start has a match for each of its endings
            versions.appendleft(_Version(contents_of(seen.rolls.steps), once_each))

    def recall(self, hypothesis: Hypothesis, scope: CrackScope) -> list[Found] | None:
        """The starts that fitted some beginning of these rolls, if that is known."""
        if not isinstance(seen := hypothesis.seen, SeenRolls) or seen.seeded:
            return None
        versions = self._kept.get(_key(hypothesis, seen, scope), ())
        steps = contents_of(seen.rolls.steps) if versions else []
        return next((found for earlier, found in versions if steps[: len(earlier)] == earlier), None)


def _key(hypothesis: Hypothesis, seen: SeenRolls, scope: CrackScope) -> tuple[object, ...]:
    return seen.engine, seen.call, seen.tolerance, repr(scope), hypothesis.assumption, hypothesis.size
