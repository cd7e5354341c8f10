"""The GML functions that all of GameMaker's generators share.

A function that a version cannot reproduce is listed in that engine's `refused`, and its method here raises an error.
"""

from typing import ClassVar, NoReturn

from reroll.engines.arguments import whole
from reroll.engines.base import Engine
from reroll.engines.calls.shuffling import Item
from reroll.errors import NotEstablished


class GMLCalls(Engine):
    language = "gml"
    fractional_seeds = True
    seeding_calls: ClassVar[tuple[str, ...]] = ("random_set_seed",)
    dice_formulas: ClassVar[tuple[str, ...]] = ("irandom_range(1, {n})", "floor(random({n})) + 1")
    clock_calls = ("randomize", "randomise")

    def _unit(self) -> float:
        """Draw the real from 0 to 1 that the other calls scale."""
        return self.draw() / 2**32

    def random(self, x: float) -> float:
        return self._unit() * x

    def random_range(self, a: float, b: float) -> float:
        return min(a, b) + self._unit() * abs(b - a)

    def random_set_seed(self, seed: float, fix_range_bug: bool = False) -> None:
        if fix_range_bug:
            raise NotEstablished("random_set_seed(seed, true) selects the newer seeding. Use the engine gamemaker-new.")
        self.seed(seed)

    def choose(self, *values: object) -> object:
        return values[self._index(len(values))] if values else 0

    def _index(self, count: int) -> int:
        """Draw a position in a list of `count` items."""
        return self.draw() % count

    def _swap_pairs(self, items: list[Item], times: int) -> list[Item]:
        """Shuffle as GameMaker does, by swapping two random items so many times."""
        for _ in range(times):
            p = self._index(len(items))
            q = self._index(len(items))
            items[p], items[q] = items[q], items[p]
        return items

    def _refuse(self, call: str) -> NoReturn:
        raise NotEstablished(f"{self.name} cannot do {call}: {self.refused[call]}.")

    def ds_list_shuffle(self, items: list[Item]) -> list[Item]:
        self._refuse("ds_list_shuffle")

    def ds_grid_shuffle(self, *arguments: object) -> NoReturn:
        self._refuse("ds_grid_shuffle")

    def array_shuffle(self, *arguments: object) -> NoReturn:
        self._refuse("array_shuffle")

    def array_shuffle_ext(self, *arguments: object) -> NoReturn:
        self._refuse("array_shuffle_ext")

    def randomize(self, clock: int | None = None) -> int:
        self._refuse("randomize")

    def randomise(self, clock: int | None = None) -> int:
        return self.randomize(clock)


def unknown(*calls: str) -> dict[str, str]:
    """Return entries for `refused`, for calls whose algorithm nobody has established."""
    return dict.fromkeys(calls, "how the real engine does it is unknown")


def reading(clock: int | None, unit: str) -> int:
    """Return the clock's reading that the user gave to `randomize`, or ask for one in this unit."""
    if clock is None:
        raise NotEstablished(f"randomize() reads the clock. Give the reading: randomize({unit}).")
    return whole(clock)
