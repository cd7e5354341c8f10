"""One world: its climate, its biomes and its spawn."""

from reroll.arithmetic import i64
from reroll.games.minecraft.boxes import Climate, nearest
from reroll.games.minecraft.climate import nether_climate, nether_octaves, overworld_climate
from reroll.games.minecraft.noise import Sheet
from reroll.games.minecraft.probe import Probe
from reroll.games.minecraft.questions import NO, OPEN, YES, Test
from reroll.games.minecraft.spawn import estimate_spawn
from reroll.games.minecraft.version import LATEST, load

TIE = -4  # an answer besides YES and NO: two biomes are equally near, and only one of them is wanted


class World:
    """A world of the default type. `version` is one of `VERSIONS`, or the path of an imported one.

    Coordinates are in blocks. Nothing is worked out before it is asked for.
    """

    def __init__(self, seed: int, version: str = LATEST) -> None:
        self.seed, self.version = i64(seed), load(version)
        self.probe = Probe(self.seed, self.version)
        self._nether: list[Sheet] | None = None
        self._spawn: tuple[int, int] | None = None

    def climate(self, x: int, y: int, z: int) -> Climate:
        """The temperature, humidity, continentalness, erosion, weirdness and depth, where 10,000 stands for 1."""
        return overworld_climate(self.version, self.probe.octave, x >> 2, y >> 2, z >> 2)

    def biomes(self, x: int, y: int, z: int) -> list[str]:
        """The biome of the cell that holds this block, or at a tie all that the game may give it."""
        overworld = self.version.overworld
        return overworld.names_in(nearest(overworld.tree, self.climate(x, y, z)))

    def biome(self, x: int, y: int, z: int) -> str:
        """The biome of the 4-block cell that holds this block. At a tie it is the first by name."""
        return self.biomes(x, y, z)[0]

    def nether_biome(self, x: int, z: int) -> str:
        return self.version.nether.names_in(self._nearest_in_nether(x, z))[0]

    def spawn(self) -> tuple[int, int]:
        """The middle of the chunk in which the game starts to look for ground to spawn on."""
        spawn = self._spawn
        if spawn is None:
            spawn = self._spawn = estimate_spawn(self.version, self.probe.octave)
        return spawn

    def passes(self, test: Test, x: int, z: int) -> int:
        """Say whether the block at the test's height has one of the test's biomes: YES, NO or TIE."""
        answer = self.probe.answer(test, x >> 2, z >> 2)
        if answer != OPEN:
            return answer
        return answer_for(nearest(self.version.overworld.tree, self.climate(x, 4 * test.y, z)), test.biomes)

    def passes_in_nether(self, biomes: int, x: int, z: int) -> int:
        return answer_for(self._nearest_in_nether(x, z), biomes)

    def _nearest_in_nether(self, x: int, z: int) -> int:
        octaves = self._nether
        if octaves is None:
            octaves = self._nether = nether_octaves(self.seed)
        return nearest(self.version.nether.tree, nether_climate(octaves, x >> 2, z >> 2))


def answer_for(found: int, wanted: int) -> int:
    """Compare the nearest biomes with the wanted ones. It is YES if all are wanted, NO if none is, and else TIE."""
    if not found & wanted:
        return NO
    return YES if found & wanted == found else TIE
