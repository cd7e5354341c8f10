"""Stardew Valley 1.6: the events of its nights, its rain and its trains.

The game makes a new System.Random for nearly every decision, seeded by a hash of the game's id and the day. The chances
and the counts of draws are the game's, as stardew-predictor gives them.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from reroll.arithmetic import i32, u32
from reroll.engines.catalogue.dotnet import DotNet
from reroll.engines.cores.rotation import rotate32
from reroll.wishes import Condition, Impossible, Kit, Settings

__all__ = ["KIT", "Farm", "create_random", "day_random", "hash_of", "random_seed"]

_MODULUS = 2**31 - 1
_P1, _P2, _P3, _P4, _P5 = 2654435761, 2246822519, 3266489917, 668265263, 374761393  # xxHash32's five primes


def random_seed(a: float, b: float = 0, c: float = 0, d: float = 0, e: float = 0, legacy: bool = False) -> int:
    """The game's CreateRandomSeed. `legacy` is a farm's option for the randomization of 1.5."""
    parts = [_remainder(part) for part in (a, b, c, d, e)]
    if legacy:
        return int(_remainder(parts[0] + parts[1] + parts[2] + parts[3] + parts[4]))
    return _xxhash32([u32(part) for part in parts], ())


def create_random(a: float, b: float = 0, c: float = 0, d: float = 0, e: float = 0, legacy: bool = False) -> DotNet:
    rng = DotNet()
    rng.seed(random_seed(a, b, c, d, e, legacy))
    return rng


def day_random(game: int, day: int, a: float = 0, b: float = 0, c: float = 0, legacy: bool = False) -> DotNet:
    """The game's CreateDaySaveRandom. Days count from 1, and the game ids 2k and 2k + 1 share each stream."""
    return create_random(day, game // 2, a, b, c, legacy)


def hash_of(text: str) -> int:
    """The number that stands for a name among the parts of a seed."""
    data = text.encode()
    whole = len(data) // 4 * 4
    return _xxhash32([int.from_bytes(data[at : at + 4], "little") for at in range(0, whole, 4)], list(data[whole:]))


def _remainder(value: float) -> float:
    """Return C#'s `value % _MODULUS`, which keeps the sign of the value."""
    return -(-value % _MODULUS) if value < 0 else value % _MODULUS


def _xxhash32(words: Sequence[int], last_bytes: Sequence[int]) -> int:
    """Yann Collet's xxHash32 with the seed 0, as a signed int."""
    striped = len(words) // 4 * 4  # the words that fill whole stripes of 16 bytes
    value = _P5
    if striped:
        lanes = [u32(_P1 + _P2), _P2, 0, u32(-_P1)]
        for at in range(striped):
            lanes[at % 4] = u32(rotate32(u32(lanes[at % 4] + words[at] * _P2), 13) * _P1)
        value = rotate32(lanes[0], 1) + rotate32(lanes[1], 7) + rotate32(lanes[2], 12) + rotate32(lanes[3], 18)
    value = u32(value + 4 * len(words) + len(last_bytes))
    for word in words[striped:]:
        value = u32(rotate32(u32(value + word * _P3), 17) * _P4)
    for byte in last_bytes:
        value = u32(rotate32(u32(value + byte * _P5), 11) * _P1)
    value = u32((value ^ (value >> 15)) * _P2)
    value = u32((value ^ (value >> 13)) * _P3)
    return i32(value ^ (value >> 16))


SEASON, YEAR = 28, 112  # days
_SPRING, _SUMMER, _FALL, _WINTER = range(4)
_GREEN_RAIN_DAYS = (5, 6, 7, 14, 15, 16, 18, 23)  # the dates of Summer on which it can fall
_FESTIVALS = (13, 24, 39, 48, 49, 56, 72, 83)  # days of the year before winter, on which it does not rain
_EARTHQUAKE = 30  # the night after which trains can come
_ALL_WEATHER, _SUMMER_RAIN = hash_of("location_weather"), hash_of("summer_rain_chance")

Day = Annotated[int, range(1, 10 * YEAR + 1)]
Event = Literal["fairy", "witch", "meteor", "owl", "capsule"]


class Farm(NamedTuple):
    """One saved game, known by its id. Days count from 1, which is the first of Spring in year 1."""

    game: int
    legacy: bool = False
    greenhouse: bool = False  # once it is repaired, each night has one more roll

    def night(self, day: int) -> str | None:
        """The event of the night after that day."""
        if day == _EARTHQUAKE:
            return None
        rng = day_random(self.game, day + 1, legacy=self.legacy)
        # The game throws ten rolls away, and a repaired greenhouse takes one more.
        for _ in range(11 if self.greenhouse else 10):
            rng.NextDouble()
        for event, chance in ("fairy", 0.01), ("witch", 0.01), ("meteor", 0.01), ("owl", 0.005), ("capsule", 0.008):
            if rng.NextDouble() < chance and _can_happen(event, day):
                return event
        return None

    def green_rain(self, year: int) -> int:
        """Return the date of Summer on which that year's green rain falls."""
        return _GREEN_RAIN_DAYS[create_random(year * 777, self.game, legacy=self.legacy).Next(len(_GREEN_RAIN_DAYS))]

    def is_wet(self, day: int) -> bool:
        """Whether the valley has rain, a storm or green rain."""
        if day == 3 or _is_always_dry(day):  # the third day always has rain
            return day == 3
        if _season(day) != _SUMMER:
            return create_random(_ALL_WEATHER, self.game, day - 1, legacy=self.legacy).NextDouble() < 0.183
        date = (day - 1) % SEASON + 1
        if date % 13 == 0 or date == self.green_rain((day - 1) // YEAR + 1):  # the 13th and the 26th always have storms
            return True
        return day_random(self.game, day - 1, _SUMMER_RAIN, legacy=self.legacy).NextDouble() < 0.12 + 0.003 * (date - 1)

    def has_train(self, day: int) -> bool:
        rng = day_random(self.game, day, legacy=self.legacy)
        # The second roll is the train's time, written as HHMM. No train comes if its minutes are 60 or more.
        return day > _EARTHQUAKE and rng.NextDouble() < 0.2 and rng.Next(900, 1800) % 100 < 60


def _season(day: int) -> int:
    return (day - 1) // SEASON % 4


def _is_always_dry(day: int) -> bool:
    return day in (2, 4) or day % SEASON == 1 or day % YEAR in _FESTIVALS or _season(day) == _WINTER


def _can_happen(event: str, day: int) -> bool:
    if event == "fairy":
        return _season(day) != _WINTER
    if event == "witch":
        return day >= 20
    if event == "meteor":
        return day >= 5
    if event == "capsule":
        return day >= YEAR + 1
    return day >= 1


def night(farm: Farm, event: Event, day: Day) -> bool:
    """The night after that day has the event, if nothing such as a wedding takes its place."""
    return farm.night(day) == event


def _check_night(settings: Settings, event: str, day: int) -> None:
    if day == _EARTHQUAKE:
        raise Impossible("that night has the earthquake")
    if not _can_happen(event, day):
        raise Impossible(f"no {event} comes {'in winter' if event == 'fairy' else 'so early'}")


def rain(farm: Farm, day: Day) -> bool:
    """The valley has rain, a storm or green rain on that day."""
    return farm.is_wet(day)


def _check_rain(settings: Settings, day: int) -> None:
    if _is_always_dry(day):
        raise Impossible("it never rains in winter, at a festival, on a season's first day, or on days 2 and 4")


def green_rain(farm: Farm, date: Annotated[int, _GREEN_RAIN_DAYS], year: Annotated[int, range(1, 101)] = 1) -> bool:
    """The green rain falls on that date of Summer."""
    return farm.green_rain(year) == date


def train(farm: Farm, day: Day) -> bool:
    """A train passes on that day."""
    return farm.has_train(day)


def _check_train(settings: Settings, day: int) -> None:
    if day <= _EARTHQUAKE:
        raise Impossible(f"the railroad opens on day {_EARTHQUAKE + 1}")


def _calendar(world: Farm, days: Day = YEAR) -> dict[str, object]:
    span = range(1, days + 1)
    return {
        "rain": [day for day in span if world.is_wet(day)],
        "green rain": f"Summer {world.green_rain(1)} of year 1",
        "trains": [day for day in span if world.has_train(day)],
        "nights": [f"{event} after day {day}" for day in span if (event := world.night(day))],
    }


KIT = Kit(
    "stardew-valley",
    "Stardew Valley 1.6: nights, rain and trains, by days from the first of Spring in year 1",
    [
        Condition(night, check=_check_night),
        Condition(rain, check=_check_rain),
        green_rain,
        Condition(train, check=_check_train),
    ],
    world=Farm,
    seeds=range(10**9),
    read_seed=int,
    show=_calendar,
    examples=("night(fairy, 5)", "rain(7)", "train(40)"),
    evidence="stardew-predictor, run, and not the game. It leaves out the fairies that a fairy rose draws.",
)
