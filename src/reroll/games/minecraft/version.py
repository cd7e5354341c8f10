"""Loading a version of the game. A version is data: a JSON file in `versions`, or one that `importing` has made."""

import hashlib
import json
import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import accumulate, product
from pathlib import Path
from typing import Any, NamedTuple

from reroll.compiler_hints import cached_constant
from reroll.errors import RerollError
from reroll.files import read_text
from reroll.games.minecraft.boxes import PARAMETERS, Box, Span, Tree, tree_of
from reroll.games.minecraft.noise import Layer, layers_of
from reroll.games.minecraft.seeding import Structure
from reroll.games.minecraft.spline import Knot, knots_of

FORMAT = "reroll minecraft version 1"
FOLDER = Path(__file__).parent / "versions"
VERSIONS = ("1.18.2", "1.19.4", "1.20.6", "1.21.4")
LATEST = VERSIONS[-1]
# The first release that makes its worlds as the kit does, and those that changed each of `Rules`.
OLDEST, STRONGHOLDS_FORK, SPAWN_PREFERS_CLIMATE = (1, 18, 2), (1, 19, 3), (1, 21, 2)
# The game's names for the noises. The first five give the first five of PARAMETERS, in the same order.
NOISES = ("temperature", "vegetation", "continentalness", "erosion", "ridge", "offset")
SHIFT = 5  # the index of the last noise, which shifts each point before the others are sampled
MAX_BIOMES = 63  # in one dimension, so that a set of them fits in a signed 64-bit word


@dataclass(frozen=True, eq=False)
class Biomes:
    """The biomes of one dimension. A set of them is a number in which bit i stands for `names[i]`."""

    names: tuple[str, ...]
    boxes: tuple[Box, ...]
    tree: Tree

    def set_of(self, names: Container[str]) -> int:
        return sum(1 << number for number, name in enumerate(self.names) if name in names)

    def names_in(self, biomes: int) -> list[str]:
        return [name for number, name in enumerate(self.names) if biomes >> number & 1]


class Rules(NamedTuple):
    """What differs between versions in the game's code, and so is in none of its reports."""

    spawn_prefers_climate: bool  # a better climate outweighs nearness to the origin, however small the difference
    strongholds_fork: bool  # each stronghold looks for its biome with a generator of its own


def number_of(name: str) -> tuple[int, ...] | None:
    """The parts of a release's number, such as (1, 20, 1), or None if the name is no such number."""
    return tuple(map(int, name.split("."))) if re.fullmatch(r"\d{1,9}(\.\d{1,9})+", name) else None


def rules_of(number: tuple[int, ...]) -> Rules:
    return Rules(spawn_prefers_climate=number >= SPAWN_PREFERS_CLIMATE, strongholds_fork=number >= STRONGHOLDS_FORK)


@dataclass(frozen=True, eq=False)
class Version:
    name: str
    rules: Rules
    layers: tuple[Layer, ...]  # the layers of all the noises, one noise after another
    starts: tuple[int, ...]  # noise i has layers[starts[i] : starts[i + 1]]
    land: tuple[Knot, ...]  # the spline that gives the height of the land
    overworld: Biomes
    nether: Biomes
    placements: dict[str, Structure]  # by the game's names for sets of structures
    structure_biomes: dict[str, tuple[str, ...]]  # the biomes of each structure, by the game's name for it
    digest: str  # a hash of the file's contents, whatever their layout


@cached_constant
def load(version: str) -> Version:
    """`version` is one of `VERSIONS`, or the path of a version's file."""
    path = FOLDER / f"{version}.json" if version in VERSIONS else Path(version)
    if path.suffix.lower() != ".json":
        raise RerollError(_why_not_built_in(version))
    text = read_text(path)
    try:
        return _version_of(json.loads(text, parse_constant=int))  # which refuses NaN and Infinity
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise RerollError(f"{path} is no version of Minecraft in Reroll's form ({error!r}). Import it again.") from None


def _why_not_built_in(version: str) -> str:
    """The message for a version that is not built in. It names the nearest that is, and claims only what is known."""
    cure = (
        f"Give one of {', '.join(VERSIONS)}, or the .json file that "
        '"python -m reroll.games.minecraft" makes from the reports of another.'
    )
    number = number_of(version)
    if number is None:
        return f'There is no version "{version}". {cure}'
    built_in = {number_of(name) or (): name for name in VERSIONS}
    # There is one for each series, such as 1.20, from the first series to the last.
    nearest = next((each for each in built_in if each[:2] >= number[:2]), max(built_in))
    named = f"Minecraft {version} is not built in. The nearest that is built in is {built_in[nearest]}."
    if number[:2] < OLDEST[:2]:
        return f"{named} The game's way of making worlds changed in 1.18, so a seed gives another world there."
    rules, its_rules = rules_of(number), rules_of(nearest)
    likeness = "Reroll has not compared their worlds, so check any seed in your own game."
    if rules.spawn_prefers_climate != its_rules.spawn_prefers_climate:
        likeness = f"It chooses the spawn by another rule. Beyond that, {likeness}"
    elif rules.strongholds_fork != its_rules.strongholds_fork:
        likeness = f"It places strongholds by another rule. Beyond that, {likeness}"
    return f"{named} {likeness}" if number < OLDEST else f"{named} {likeness} {cure}"


def _version_of(data: dict[str, Any]) -> Version:
    if data["format"] != FORMAT:
        raise ValueError(f"its format is not {FORMAT}")
    noises = [layers_of(name, *data["noises"][name]) for name in NOISES]
    return Version(
        data["name"],
        Rules(**data["rules"]),
        tuple(layer for noise in noises for layer in noise),
        (0, *accumulate(map(len, noises))),
        knots_of(data["land"]),
        _biomes_of(data["overworld"]),
        _biomes_of(data["nether"]),
        {name: Structure(*numbers) for name, numbers in data["placements"].items()},
        {name: tuple(biomes.split()) for name, biomes in data["structure_biomes"].items()},
        hashlib.sha256(json.dumps(data).encode()).hexdigest(),
    )


@cached_constant
def latest_biomes() -> tuple[str, ...]:
    """Return the names of the latest version's biomes, which is quicker than loading that version."""
    data = json.loads((FOLDER / f"{LATEST}.json").read_text("utf-8"))
    return *data["overworld"], *data["nether"]


def _biomes_of(rows_by_name: dict[str, list[str]]) -> Biomes:
    """Expand the rows of a version's file into boxes. `importing` describes the rows."""
    if len(rows_by_name) > MAX_BIOMES:
        raise ValueError(f"a dimension has over {MAX_BIOMES} biomes")
    boxes = []
    for number, rows in enumerate(rows_by_name.values()):
        for row in rows:
            *columns, offset = row.split()
            if len(columns) != len(PARAMETERS):
                raise ValueError(f"the row {row} has not {len(PARAMETERS) + 1} columns")
            choices = [map(_span_of, column.split(",")) for column in columns]
            boxes += [Box(number, spans, int(offset)) for spans in product(*choices)]
    return Biomes(tuple(rows_by_name), tuple(boxes), tree_of(boxes))


def _span_of(text: str) -> Span:
    low, _, high = text.partition("..")
    return int(low), int(high or low)
