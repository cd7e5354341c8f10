"""GameMaker's HTML5 runner, up to the rewrite of its generator in runtime 2024.14.4."""

from reroll.arithmetic import i32, u32
from reroll.engines.calls.gml import GMLCalls, reading
from reroll.engines.calls.studio import StudioCalls
from reroll.engines.seedings.studio import StudioSeeding, widen_signed


class GameMakerHTML5(StudioCalls, StudioSeeding):
    name = "gamemaker-html5"
    title = "GameMaker's HTML5 runner, before 2024.14.4"
    evidence = "the vendor's source of October 2024, run under Node"
    dice_formulas = (*GMLCalls.dice_formulas, "irandom({n} - 1) + 1")
    refused = dict.fromkeys(
        ("ds_list_shuffle", "ds_grid_shuffle", "array_shuffle", "array_shuffle_ext"),
        "it uses the browser's own generator, which has no seed, and takes no draw from this one",
    )

    def _widen(self, half: int) -> int:
        return widen_signed(half)

    def _shift(self, word: int) -> int:
        return u32(i32(word) >> 11)  # JavaScript's >> copies the sign bit

    def _unit(self) -> float:
        return (self.draw() & 0x7FFFFFFF) / 2147483647  # it can be exactly 1

    def _index(self, count: int) -> int:
        return int(self._unit() * count)

    def choose(self, *values: object) -> object:
        # When the unit is 1, the index is past the end, and JavaScript gives `undefined`.
        return (*values, None)[self._index(len(values))] if values else 0

    def random_range(self, a: float, b: float) -> float:
        if a == b:
            return float(a)
        value = super().random_range(a, b)
        self.draw()
        return value

    def irandom(self, n: float) -> int:
        n = i32(n)
        value = i32(self._index(n - 1 if n < 0 else n + 1))
        self.draw()
        return value

    def irandom_range(self, a: float, b: float) -> int:
        a, b = i32(a), i32(b)
        return min(a, b) + i32(self._index(abs(b - a) + 1))

    def randomize(self, clock: int | None = None) -> int:
        self.seed(reading(clock, "milliseconds") % 1000 * 65537)
        return self.random_get_seed()
