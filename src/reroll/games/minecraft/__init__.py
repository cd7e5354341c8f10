"""Minecraft's Java Edition: its seeds from 1.13 on, and its worlds from 1.18 on.

`version` loads the game's data. `noise`, `spline` and `climate` turn a place into six numbers, its climate, and `boxes`
turns a climate into a biome. `world` joins those steps. `conditions` has the wishes. A *cell* is a cube of 4 blocks
that has one biome, and a *chunk* is a square of 16 blocks.

Most of the work of a search is making octaves of noise. Each is a shuffle of 256 numbers, and a whole climate has 46.
The kit is fast because it makes few of them:

1. No noise is made for a seed whose structures are not tried near enough (`conditions`).
2. The biomes' boxes become a tree of questions, such as "is the temperature over 0.2?". The question that tells most
   for its cost comes first (`questions`).
3. A question adds octaves, the heaviest first, until the rest cannot change its answer. The bounds on the rest hold for
   any gradients, so the answer is exact (`probe`).
4. The noise that shifts each point is left out until it could matter (`probe`).
"""

from reroll.games.minecraft.conditions import biome, slime_chunks, structure
from reroll.games.minecraft.kit import KIT
from reroll.games.minecraft.seeding import (
    ANCIENT_CITY,
    DESERT_PYRAMID,
    END_CITY,
    IGLOO,
    JUNGLE_PYRAMID,
    MANSION,
    MONUMENT,
    NETHER_COMPLEX,
    OCEAN_RUIN,
    OUTPOST,
    RUINED_PORTAL,
    SHIPWRECK,
    SWAMP_HUT,
    TRAIL_RUINS,
    TRIAL_CHAMBERS,
    VILLAGE,
    Structure,
    Worldgen,
    carver_random,
    feature_seed,
    is_slime_chunk,
    named_random,
    population_seed,
    region_random,
    seed_of,
    seed_text,
    structure_chunk,
)
from reroll.games.minecraft.version import VERSIONS
from reroll.games.minecraft.world import World

__all__ = [
    "ANCIENT_CITY", "DESERT_PYRAMID", "END_CITY", "IGLOO", "JUNGLE_PYRAMID", "KIT", "MANSION", "MONUMENT",
    "NETHER_COMPLEX", "OCEAN_RUIN", "OUTPOST", "RUINED_PORTAL", "SHIPWRECK", "SWAMP_HUT", "TRAIL_RUINS",
    "TRIAL_CHAMBERS", "VERSIONS", "VILLAGE", "Structure", "World", "Worldgen", "biome", "carver_random", "feature_seed",
    "is_slime_chunk", "named_random", "population_seed", "region_random", "seed_of", "seed_text", "slime_chunks",
    "structure", "structure_chunk",
]  # fmt: skip
