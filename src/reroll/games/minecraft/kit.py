"""The declaration of the Minecraft kit, which gathers its conditions, its world and its map."""

from reroll.arithmetic import i64
from reroll.games.minecraft.conditions import CONDITIONS, check_together
from reroll.games.minecraft.seeding import seed_of
from reroll.games.minecraft.showing import picture, show
from reroll.games.minecraft.version import VERSIONS, load
from reroll.games.minecraft.world import World
from reroll.wishes import Kit

KIT = Kit(
    "minecraft",
    f"Minecraft Java Edition {', '.join(VERSIONS)}, or a version that you import",
    CONDITIONS,
    world=World,
    seeds=range(2**64),
    read_seed=seed_of,
    spell_seed=i64,
    check=check_together,
    data=lambda settings: load(settings["version"]).digest,
    show=show,
    picture=picture,
    evidence="the game's own data, and cubiomes, built and run. Nothing was compared with the game itself",
    examples=("structure(village, within=200)", "biome(cherry_grove, within=200)", "slime_chunks(5, within=48)"),
    usual_values={"version": VERSIONS},
)
