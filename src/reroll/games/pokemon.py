"""Pokémon's generations 4, 5 and 8. IVs are in the order HP, Attack, Defense, Sp. Atk, Sp. Def, Speed."""

import struct
from hashlib import sha1
from typing import Annotated, NamedTuple

from reroll.arithmetic import u32
from reroll.engines import U64, Engine
from reroll.engines.catalogue.pokemon_gen3 import PokemonGen3
from reroll.engines.cores.xoroshiro128 import Xoroshiro128PlusCore
from reroll.engines.seedings.genrand import GenrandSeeding
from reroll.errors import RerollError
from reroll.wishes import Condition, Kit, Settings

__all__ = [
    "BLACK", "BLACK2", "BUTTONS", "KIT", "WHITE", "WHITE2", "Console", "Gen5", "Gen8", "Pokemon", "Raid", "Time",
    "den_seed", "gen4_ids", "gen4_seed", "gen5_ivs", "gen5_random", "gen5_seed", "is_shiny", "method1", "raid",
    "seed_of", "seed_text",
]  # fmt: skip


class Time(NamedTuple):
    """The console's clock, in a year from 2000 to 2099. A filter that made a `datetime` would not compile."""

    year: int
    month: int
    day: int
    hour: int = 0
    minute: int = 0
    second: int = 0


class Pokemon(NamedTuple):
    pid: int
    ivs: tuple[int, ...]


def seed_of(text: str) -> int:
    """Read a seed in hexadecimal, as players write it. The games never show one."""
    return int(text, 16)


def seed_text(seed: int, generation: int) -> str:
    return f"{seed % 2**32:08X}" if generation <= 4 else f"{seed % 2**64:016X}"


def is_shiny(pid: int, trainer_id: int, secret_id: int, generation: int) -> bool:
    return ((pid >> 16) ^ (pid & 0xFFFF) ^ trainer_id ^ secret_id) < (8 if generation <= 5 else 16)


def _twister(seed: int, skipped: int) -> GenrandSeeding:
    """Return a Mersenne Twister with this seed, after `skipped` draws."""
    rng = GenrandSeeding()
    rng.seed(seed)
    for _ in range(skipped):
        rng.draw()
    return rng


# Generation 4 has the generator of the third, which is the engine `pokemon-gen3`.


def gen4_seed(time: Time, delay: int) -> int:
    """The seed of a game that is continued at that time, `delay` frames after it was started."""
    top = time.month * time.day + time.minute + time.second
    return u32((top << 24) + (time.hour << 16) + delay + time.year - 2000)


def gen4_ids(seed: int) -> tuple[int, int]:
    """The trainer id and the secret id of a new game."""
    both = _twister(seed, 1).draw()
    return both & 0xFFFF, both >> 16


def method1(rng: PokemonGen3) -> Pokemon:
    """A Pokémon from four draws in a row, as most gifts are made. Its nature is `pid % 25`."""
    low, high = rng.draw(), rng.draw()
    first, second = rng.draw(), rng.draw()  # each holds three IVs of five bits, and Speed is the lowest of the second
    ivs = first & 31, (first >> 5) & 31, (first >> 10) & 31, (second >> 5) & 31, (second >> 10) & 31, second & 31
    return Pokemon((high << 16) | low, ivs)


# Generation 5 hashes the state of the console for its seed.


class Gen5(Engine):
    name = "pokemon-gen5"
    title = "Pokémon Black and White, and their sequels"
    evidence = "the test data of a reimplementation (PokeFinder)"
    has_more_seeds = True
    dice_formulas = ("below({n}) + 1",)

    s: U64

    def seed(self, n: int) -> None:
        self.s = n % 2**64

    def draw(self) -> int:
        self.s = (self.s * 0x5D588B656C078965 + 0x269EC3) % 2**64
        return self.s >> 32

    def below(self, count: int) -> int:
        return (self.draw() * count) >> 32


# The five addresses that go into the hash, which players call nazos, for the English games on a DS.
BLACK = (0x022160B0, 0x022161AC, 0x022161AC, 0x022161F8, 0x022161F8)
WHITE = (0x022160D0, 0x022161CC, 0x022161CC, 0x02216218, 0x02216218)
BLACK2 = (0x0209AEE8, 0x02039DE9, 0x02200010, 0x02200064, 0x02200064)
WHITE2 = (0x0209AF28, 0x02039E15, 0x02200050, 0x022000A4, 0x022000A4)

BUTTONS = {name: 1 << bit for bit, name in enumerate("A B Select Start Right Left Up Down R L X Y".split())}


class Console(NamedTuple):
    """What a player finds out once about a game and the console that runs it."""

    nazos: tuple[int, int, int, int, int]
    mac: int
    vcount: int
    timer0: int
    vframe: int
    gxstat: int = 6
    is_3ds: bool = False


def gen5_seed(console: Console, time: Time, buttons: int = 0) -> int:
    """The seed of a game that starts at that time. `buttons` is the sum of the held `BUTTONS`."""
    # The game takes the SHA-1 of these registers and addresses, laid out as they are in the console's memory.
    afternoon = 0x40 if time.hour >= 12 and not console.is_3ds else 0
    date = _decimal(time.year - 2000), _decimal(time.month), _decimal(time.day), _weekday(time)
    clock = _decimal(time.hour) + afternoon, _decimal(time.minute), _decimal(time.second), 0
    hardware = u32((console.mac >> 16) ^ (console.vframe << 24) ^ console.gxstat)
    message = (
        struct.pack("<5I2H", *console.nazos, console.timer0, console.vcount)
        + struct.pack(">2I8B", console.mac & 0xFFFF, hardware, *date, *clock)
        + struct.pack("<3I", 0, 0, 0x2FFF ^ buttons)
    )
    rng = Gen5()
    rng.seed(int.from_bytes(sha1(message, usedforsecurity=False).digest()[:8], "little"))
    rng.draw()
    return rng.s


def _decimal(number: int) -> int:
    """Convert to binary-coded decimal, in which the clock keeps a digit in each half of a byte."""
    return number // 10 * 16 + number % 10


def _weekday(time: Time) -> int:
    """Return the day of the week, with Sunday as 0. The year is counted from March, so that a leap day comes last."""
    year, month = time.year - (time.month < 3), (time.month + 9) % 12
    return (year + year // 4 + (153 * month + 2) // 5 + time.day + 1) % 7


# On loading, the game rolls from 0 to 100 along each row, and leaves the row at a roll that is within its limit.
_LOADING_LIMITS = ((), (50,), (30,), (25, 30), (20, 25, 33))


def gen5_random(seed: int, is_sequel: bool = False, has_memory_link: bool = False) -> Gen5:
    """The generator once a saved game has loaded. The sequels are Black 2 and White 2."""
    rng = Gen5()
    rng.seed(seed)
    for table in range(5):
        for limits in _LOADING_LIMITS:
            _roll_along(rng, limits)
        if is_sequel and table == 0:
            for _ in range(2 if has_memory_link else 3):
                rng.draw()
    # A sequel then rolls three numbers until they all differ, at most 100 times.
    for _ in range(100 if is_sequel else 0):
        a, b, c = rng.below(15), rng.below(15), rng.below(15)
        if a != b and a != c and b != c:
            break
    return rng


def _roll_along(rng: Gen5, limits: tuple[int, ...]) -> None:
    for limit in limits:
        if rng.below(101) <= limit:
            return
    rng.draw()


def gen5_ivs(seed: int, advances: int = 0, is_sequel: bool = False) -> tuple[int, ...]:
    """The IVs of a wild Pokémon or a gift. They come from a Mersenne Twister, which `advances` moves on.

    A gift egg starts one advance later. So does a roamer, which also takes its IVs in another order.
    """
    rng = _twister(seed >> 32, advances + (2 if is_sequel else 0))
    return tuple([rng.draw() >> 27 for _ in range(6)])


# Generation 8 is Sword and Shield.

_SECOND_WORD = 0x82A2B175229D6A5B  # the game fills the second word of the state with this constant


class Gen8(Xoroshiro128PlusCore):
    name = "pokemon-gen8"
    title = "Pokémon Sword and Shield: xoroshiro128+, with the seed as its first word"
    evidence = "the test data of a reimplementation (PokeFinder)"
    has_more_seeds = True
    dice_formulas = ("below({n}) + 1",)

    def seed(self, n: int) -> None:
        self.a, self.b = n % 2**64, _SECOND_WORD

    def below(self, count: int) -> int:
        if count < 1:
            raise ValueError("the range is empty")
        mask = (1 << (count - 1).bit_length()) - 1
        drawn = self.draw() & mask
        while drawn >= count:
            drawn = self.draw() & mask
        return drawn


class Raid(NamedTuple):
    encryption_constant: int
    pid: int  # as drawn, before the game alters it to be as shiny for its catcher as `is_shiny` says
    is_shiny: bool
    ivs: tuple[int, ...]
    rng: Gen8  # it goes on with the ability, the gender and the nature, whose rolls depend on the species


def den_seed(seed: int, advances: int) -> int:
    """Return a den's seed after `advances` days."""
    return (seed + advances * _SECOND_WORD) % 2**64


def raid(seed: int, perfect_ivs: int) -> Raid:
    """The Pokémon of a den that guarantees `perfect_ivs` IVs of 31, and leaves shininess to chance."""
    if not 0 <= perfect_ivs <= 6:
        raise ValueError("from 0 to 6 IVs can be perfect")
    rng = Gen8()
    rng.seed(seed)
    constant, trainer, pid = rng.below(2**32 - 1), rng.below(2**32 - 1), rng.below(2**32 - 1)
    perfect = 0  # a bit for each stat
    while perfect.bit_count() < perfect_ivs:
        perfect |= 1 << rng.below(6)
    ivs = tuple([31 if (perfect >> stat) & 1 else rng.below(32) for stat in range(6)])
    return Raid(constant, pid, is_shiny(pid, trainer & 0xFFFF, trainer >> 16, 8), ivs, rng)


# Wishes are for the Pokémon that Method 1 makes in generations 3 and 4.

_NATURES = tuple(
    "Hardy Lonely Brave Adamant Naughty Bold Docile Relaxed Impish Lax Timid Hasty Serious Jolly Naive Modest Mild "
    "Quiet Bashful Rash Calm Gentle Sassy Careful Quirky".split()
)
_TYPES = tuple(
    "Fighting Flying Poison Ground Rock Bug Ghost Steel Fire Water Grass Electric Psychic Ice Dragon Dark".split()
)
_STATS = ("hp", "attack", "defense", "sp_attack", "sp_defense", "speed")

_Iv = Annotated[int, range(32)]
_Id = Annotated[int, range(65536)]


class _Gift:
    """The kit's world: the Pokémon that a seed gives, and the trainer who gets it."""

    def __init__(self, rng: PokemonGen3, trainer_id: _Id | None = None, secret_id: _Id | None = None) -> None:
        self.pid, self.ivs = method1(rng)
        self.trainer_id, self.secret_id = trainer_id, secret_id


def _hidden_power(ivs: tuple[int, ...]) -> tuple[str, int]:
    """Return Hidden Power's type and power. The IVs' lowest bits give the type, and their next bits give the power."""
    type_bits = power_bits = 0
    for place, stat in enumerate((0, 1, 2, 5, 3, 4)):  # the game counts Speed before the special stats
        type_bits += (ivs[stat] & 1) << place
        power_bits += ((ivs[stat] >> 1) & 1) << place
    return _TYPES[type_bits * 15 // 63], power_bits * 40 // 63 + 30


def shiny(gift: _Gift) -> bool:
    """It is shiny for the trainer whose ids are set."""
    return is_shiny(gift.pid, gift.trainer_id or 0, gift.secret_id or 0, 3)


def _check_shiny(settings: Settings) -> None:
    if settings["trainer_id"] is None or settings["secret_id"] is None:
        raise RerollError("It depends on the trainer, so set both trainer_id and secret_id.")


def nature(gift: _Gift, name: Annotated[str, _NATURES]) -> bool:
    """It has this nature."""
    return gift.pid % 25 == _NATURES.index(name)


def ivs(
    gift: _Gift, hp: _Iv = 0, attack: _Iv = 0, defense: _Iv = 0, sp_attack: _Iv = 0, sp_defense: _Iv = 0, speed: _Iv = 0
) -> bool:
    """Each IV is at least so high."""
    least = hp, attack, defense, sp_attack, sp_defense, speed
    return all(gift.ivs[stat] >= least[stat] for stat in range(6))


def hidden_power(gift: _Gift, type: Annotated[str, _TYPES], power: Annotated[int, range(30, 71)] = 30) -> bool:
    """Its Hidden Power has this type, and at least this power."""
    found = _hidden_power(gift.ivs)
    return found[0] == type and found[1] >= power


def _summary(world: _Gift) -> dict[str, object]:
    has_ids = world.trainer_id is not None and world.secret_id is not None
    return {
        "PID": f"{world.pid:08X}",
        "nature": _NATURES[world.pid % 25],
        "IVs": dict(zip(_STATS, world.ivs, strict=True)),
        "Hidden Power": "{} {}".format(*_hidden_power(world.ivs)),
        "shiny": shiny(world) if has_ids else "not known without trainer_id and secret_id",
    }


KIT = Kit(
    "pokemon",
    "Pokémon, generations 3 and 4: a gift or a legend, made by Method 1",
    [Condition(shiny, check=_check_shiny), nature, ivs, hidden_power],
    world=_Gift,
    engine="pokemon-gen3",
    seeds=range(2**32),
    show=_summary,
    evidence="PokeFinder's source and test data, and not the games. Write a seed in hexadecimal as 0x1A2B.",
    examples=("ivs(hp=31, attack=31, speed=31)",),
)
