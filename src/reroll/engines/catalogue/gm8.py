"""Game Maker 8.0 and 8.1: Delphi's 32-bit linear congruential generator."""

from reroll.arithmetic import i32
from reroll.engines.calls.gml import GMLCalls, unknown
from reroll.engines.calls.shuffling import Item
from reroll.engines.cores.delphi import DelphiStep
from reroll.errors import NotEstablished


class GM8(GMLCalls, DelphiStep):
    name = "gm8"
    title = "Game Maker 8.0 and 8.1"
    evidence = "published values for random and seeding; a reimplementation (OpenGMK) for the other calls"
    popularity = 4
    language = "gml8"
    refused = unknown("ds_grid_shuffle", "randomize", "randomise") | dict.fromkeys(
        ("array_shuffle", "array_shuffle_ext"), "Game Maker 8 has no such function"
    )

    def seed(self, n: float) -> None:
        self.s = round(n) & 0xFFFFFFFF

    def _index(self, count: int) -> int:
        """Draw below `count` as Delphi's Random does, by the high half of a product."""
        return (self.draw() * (count & 0xFFFFFFFF)) >> 32

    def irandom(self, n: float) -> int:
        count = _whole(n) + 1
        index = self._index(count)
        return index if 0 <= count <= 2**31 else i32(index)

    def irandom_range(self, a: float, b: float) -> int:
        a, b = _whole(a), _whole(b)
        return min(a, b) + self._index(abs(b - a) + 1)

    def ds_list_shuffle(self, items: list[Item]) -> list[Item]:
        return self._swap_pairs(items, len(items) - 1)

    def random_get_seed(self) -> int:
        return i32(self.s)

    def shown_state(self) -> list[int]:
        return [self.random_get_seed()]


def _whole(bound: float) -> int:
    """Return a bound as an int, and refuse a fraction."""
    if bound != int(bound):
        raise NotEstablished(
            "How gm8 rounds a fractional bound of irandom or irandom_range is unknown: "
            "the sources disagree. Give whole numbers."
        )
    return int(bound)
