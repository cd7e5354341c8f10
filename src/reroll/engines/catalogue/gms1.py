"""GameMaker Studio 1.4, and the two earlier seedings that Undertale shipped with."""

from reroll.arithmetic import u32
from reroll.engines.calls.gml import reading, unknown
from reroll.engines.calls.shuffling import Item
from reroll.engines.calls.studio import StudioCalls
from reroll.engines.seedings.studio import StudioSeeding, widen_signed


class Studio1(StudioCalls, StudioSeeding):
    name = "gms1"
    title = "GameMaker Studio 1.4.9999 (Undertale 1.08)"
    evidence = "values captured from the runtime; a disassembly for irandom_range, choose and the shuffle"
    refused = unknown("ds_grid_shuffle", "array_shuffle", "array_shuffle_ext")

    def _widen(self, half: int) -> int:
        return widen_signed(half)

    def ds_list_shuffle(self, items: list[Item]) -> list[Item]:
        return self._swap_pairs(items, 8 * len(items))  # The runtime makes eight swaps for each item.

    def randomize(self, clock: int | None = None) -> int:
        microseconds = reading(clock, "microseconds")  # This raises if the user gave no reading of the clock.
        low, high = u32(microseconds), u32(microseconds >> 32)
        self.seed(u32((low + high) ^ ((low << 16) | (low >> 16))))  # The last term rotates `low` by 16 bits.
        return self.random_get_seed()


class EarlyStudio1(Studio1):
    name = "gms1-early"
    title = "Early GameMaker Studio 1 on Windows (Undertale 1.0, 1.001)"
    evidence = "values from a reimplementation (Undertale's speedrun tools)"
    popularity = 0.3  # `crack` tries this seeding after the others, which have the default of 1.

    def _widen(self, half: int) -> int:
        return half & 0x7FFF


class EarlyLinuxStudio1(Studio1):
    name = "gms1-early-linux"
    title = "Early GameMaker Studio 1 on Linux (Undertale 1.001)"
    evidence = "values from a reimplementation (the newer of two Undertale tools, which disagree)"

    def _first_word(self, half: int) -> int:
        return widen_signed(half)

    def _widen(self, half: int) -> int:
        return half
