"""Pokémon Ruby, Sapphire, Emerald, FireRed and LeafGreen."""

from reroll.engines.arguments import c_unsigned
from reroll.engines.base import Engine
from reroll.engines.state import U32


class PokemonGen3(Engine):
    name = "pokemon-gen3"
    title = "Pokémon, third generation; the games also draw once each frame"
    evidence = "a reimplementation (the pret/pokeruby decompilation), which PokeFinder's data agrees with"
    language = "c32"
    seeds = range(65536)  # The games seed with 16 bits. A larger seed stands for a whole state.
    has_more_seeds = True
    draw_bits = 16
    seeding_calls = ("SeedRng",)
    dice_formulas = ("Random() % {n} + 1",)

    s: U32

    def seed(self, n: int) -> None:
        self.s = n & 0xFFFFFFFF

    def draw(self) -> int:
        self.s = (self.s * 0x41C64E6D + 0x6073) & 0xFFFFFFFF
        return self.s >> 16

    def seed_behind(self) -> int | None:
        return self.packed if self.packed in self.seeds else None

    def SeedRng(self, seed: int) -> None:
        self.seed(c_unsigned(seed) & 0xFFFF)

    def Random(self) -> int:
        return self.draw()

    def shown_state(self) -> list[int]:
        return [self.s]
