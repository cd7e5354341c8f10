"""GameMaker's HTML5 runner. From runtime 2024.14.4 it has two generators, and the last seeding picks one."""

from reroll.arithmetic import i32, u32
from reroll.engines.calls.gml import GMLCalls, reading
from reroll.engines.calls.studio import StudioCalls
from reroll.engines.seedings.studio import NewerSeeding, StudioSeeding, widen_signed
from reroll.errors import NotEstablished


class _HTML5Calls(StudioCalls):
    dice_formulas = (*GMLCalls.dice_formulas, "irandom({n} - 1) + 1")
    refused = dict.fromkeys(
        ("ds_list_shuffle", "ds_grid_shuffle", "array_shuffle", "array_shuffle_ext"),
        "it uses the browser's own generator, which has no seed, and takes no draw from this one",
    )

    def _unit(self) -> float:
        return (self.draw() & 0x7FFFFFFF) / 2147483647  # This can be exactly 1.

    def _index(self, count: int) -> int:
        return int(self._unit() * count)

    def choose(self, *values: object) -> object:
        # When the unit is 1, the index is past the end, and JavaScript gives `undefined`.
        return (*values, None)[self._index(len(values))] if values else 0

    def random_range(self, a: float, b: float) -> float:
        if a == b:
            return float(a)
        value = super().random_range(a, b)
        self.draw()  # The runner makes a second draw, and drops it.
        return value

    def irandom(self, n: float) -> int:
        n = i32(n)
        value = i32(self._index(n - 1 if n < 0 else n + 1))
        self.draw()  # The runner makes a second draw, and drops it.
        return value

    def irandom_range(self, a: float, b: float) -> int:
        a, b = i32(a), i32(b)
        return min(a, b) + i32(self._index(abs(b - a) + 1))


class GameMakerHTML5(_HTML5Calls, StudioSeeding):
    name = "gamemaker-html5"
    title = "GameMaker's HTML5 runner, with the older seeding; the newer is gamemaker-html5-new"
    evidence = "the vendor's source of October 2024, run under Node"
    other_seeding = "gamemaker-html5-new"

    def _widen(self, half: int) -> int:
        return widen_signed(half)

    def _shift(self, word: int) -> int:
        return u32(i32(word) >> 11)  # JavaScript's >> copies the sign bit

    def random_set_seed(self, seed: float, fix_range_bug: bool | None = None) -> None:
        if fix_range_bug is not None:
            raise NotEstablished(
                "Any second argument of random_set_seed, even false, selects the newer seeding. "
                "Use the engine gamemaker-html5-new."
            )
        self.seed(seed)

    def randomize(self, clock: int | None = None) -> int:
        """Seeds from the clock's milliseconds within the second, which fill both halves of the seed."""
        self.seed(reading(clock, "milliseconds") % 1000 * 65537)
        return self.random_get_seed()


class NewGameMakerHTML5(_HTML5Calls, NewerSeeding):
    name = "gamemaker-html5-new"
    title = "GameMaker's HTML5 runner from 2024.14.4, with the newer seeding; the older is gamemaker-html5"
    evidence = "a public fork of the vendor's source, run under Node"
    popularity = 2  # randomize() selects it
    other_seeding = "gamemaker-html5"
    unported = dict.fromkeys(["random_set_seed"], "it stands for two seedings, and seed is the newer one")

    def random_set_seed(self, seed: float, fix_range_bug: bool | None = None) -> None:
        if fix_range_bug is None:
            raise NotEstablished(
                "With one argument, random_set_seed selects the older seeding. Use the engine gamemaker-html5."
            )
        self.seed(seed)

    def randomize(self, clock: int | None = None) -> int:
        low = u32(reading(clock, "milliseconds since 1970"))
        self.seed(u32(low ^ (low >> 16) ^ (low << 16)))
        return self.random_get_seed()
