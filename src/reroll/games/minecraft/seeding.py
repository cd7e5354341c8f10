"""The generators and derived seeds of Minecraft's Java Edition, from 1.13 on.

`world` is always the world's seed. The multipliers and salts are the game's, and `i32` marks where its ints wrap.
"""

from hashlib import md5
from typing import NamedTuple

from reroll.arithmetic import i32, i64
from reroll.engines.catalogue.java import Java
from reroll.engines.catalogue.minecraft import MinecraftXoroshiro


class Worldgen(MinecraftXoroshiro):
    """From 1.18 on, features are placed with Java's calls on the top half of each draw of xoroshiro128++."""

    name = "minecraft-worldgen"
    title = "Minecraft Java 1.18 and later: WorldgenRandom"
    evidence = "values from a reimplementation (cubiomes)"
    draw_bits = 32

    def draw(self) -> int:
        return super().draw() >> 32

    def nextInt(self, bound: int | None = None) -> int:
        if bound is None:
            return i32(self.draw())
        if not 0 < bound < 2**31:
            raise ValueError("the bound must be a positive int")
        u = self.draw() >> 1
        if (bound & (bound - 1)) == 0:
            return (bound * u) >> 31
        while u >= 2**31 - 2**31 % bound:
            u = self.draw() >> 1
        return u % bound

    def nextLong(self) -> int:
        return i64((i32(self.draw()) << 32) + i32(self.draw()))

    def nextDouble(self) -> float:
        return (((self.draw() >> 6) << 27) + (self.draw() >> 5)) / 2**53

    def nextFloat(self) -> float:
        return (self.draw() >> 8) / 2**24

    def nextBoolean(self) -> bool:
        return self.draw() >> 31 == 1


class Structure(NamedTuple):
    """How a structure is spread: one attempt in each square region, in the terms of a data pack's structure set."""

    salt: int
    spacing: int  # the side of a region, in chunks
    separation: int  # this many chunks at the far sides of a region stay empty
    is_triangular: bool = False  # each offset is the mean of two rolls


# These are the values of 1.21.
ANCIENT_CITY = Structure(20083232, 24, 8)
DESERT_PYRAMID = Structure(14357617, 32, 8)
END_CITY = Structure(10387313, 20, 11, True)
IGLOO = Structure(14357618, 32, 8)
JUNGLE_PYRAMID = Structure(14357619, 32, 8)
MANSION = Structure(10387319, 80, 20, True)
MONUMENT = Structure(10387313, 32, 5, True)
NETHER_COMPLEX = Structure(30084232, 27, 4)  # a fortress or a bastion
OCEAN_RUIN = Structure(14357621, 20, 8)
OUTPOST = Structure(165745296, 32, 8)
RUINED_PORTAL = Structure(34222645, 40, 15)
SHIPWRECK = Structure(165745295, 24, 4)
SWAMP_HUT = Structure(14357620, 32, 8)
TRAIL_RUINS = Structure(83469867, 34, 8)
TRIAL_CHAMBERS = Structure(94251327, 34, 12)
VILLAGE = Structure(10387312, 34, 8)


def seed_of(text: str) -> int:
    """Return the seed for what a player types: the number itself if it fits a long, or else Java's hash of the text."""
    text = text.strip(" ")
    if not text:
        raise ValueError("with no text, the game picks a seed at random")
    digits = text[1:] if text[0] in "+-" else text
    if digits.isdigit() and -(2**63) <= int(text) < 2**63:
        return int(text)
    value = 0
    for character in text:
        code = ord(character)
        if code > 0xFFFF:  # Java holds it as a UTF-16 surrogate pair
            # The high half is 0xD800 + ((code - 0x10000) >> 10), and it is hashed here. The low half is hashed below.
            value, code = 31 * value + 0xD7C0 + (code >> 10), 0xDC00 + code % 1024
        value = (31 * value + code) % 2**32
    return i32(value)


def seed_text(world: int) -> str:
    """The seed as the game shows it, which is signed."""
    return str(i64(world))


def java_random(seed: int) -> Java:
    rng = Java()
    rng.seed(seed)
    return rng


def is_slime_chunk(world: int, chunk_x: int, chunk_z: int) -> bool:
    x_part = i32(chunk_x * chunk_x * 4987142) + i32(chunk_x * 5947611)
    z_part = i32(chunk_z * chunk_z) * 4392871 + i32(chunk_z * 389711)
    return java_random((world + x_part + z_part) ^ 987234911).nextInt(10) == 0


def region_random(world: int, salt: int, region_x: int, region_z: int) -> Java:
    """Return the generator that picks a structure's chunk in a region. `salt` is that of the structure's set."""
    return java_random(world + salt + region_x * 341873128712 + region_z * 132897987541)


def structure_chunk(world: int, structure: Structure, region_x: int, region_z: int) -> tuple[int, int]:
    """The chunk in which the game tries to place the structure. Biomes and other tests decide whether it does."""
    rng = region_random(world, structure.salt, region_x, region_z)
    places = structure.spacing - structure.separation
    if structure.is_triangular:
        x = (rng.nextInt(places) + rng.nextInt(places)) // 2
        z = (rng.nextInt(places) + rng.nextInt(places)) // 2
    else:
        x, z = rng.nextInt(places), rng.nextInt(places)
    return region_x * structure.spacing + x, region_z * structure.spacing + z


def carver_random(world: int, chunk_x: int, chunk_z: int) -> Java:
    """The generator that lays out a structure which starts in that chunk."""
    rng = java_random(world)
    rng.seed((rng.nextLong() * chunk_x) ^ (rng.nextLong() * chunk_z) ^ world)
    return rng


def population_seed(world: int, block_x: int, block_z: int, legacy: bool = False) -> int:
    """The seed for decorating the chunk whose lowest corner is that block. `legacy` is for 1.13 to 1.17."""
    rng = Java() if legacy else Worldgen()
    rng.seed(world)
    return i64((block_x * (rng.nextLong() | 1) + block_z * (rng.nextLong() | 1)) ^ world)


def feature_seed(population: int, step: int, index: int) -> int:
    """The seed of one feature in a chunk, for `Worldgen`, or before 1.18 for the engine `java`."""
    return i64(population + 10000 * step + index)


def named_random(world: int, name: str) -> MinecraftXoroshiro:
    """From 1.18 on, the generator of a noise such as "minecraft:temperature"."""
    digest, rng = md5(name.encode(), usedforsecurity=False).digest(), MinecraftXoroshiro()
    rng.seed(world)
    low, high = rng.draw(), rng.draw()
    rng.a, rng.b = low ^ int.from_bytes(digest[:8], "big"), high ^ int.from_bytes(digest[8:], "big")
    return rng
