"""Undertale: the naming screen, and the fun value that is rolled after it.

Each letter on that screen shakes by two draws, so what a player sees there tells where the stream is.
"""

import math
import re
from typing import Annotated

from reroll.engines.catalogue.gms1 import Studio1
from reroll.errors import RerollError
from reroll.wishes import Condition, Impossible, Kit, Settings

__all__ = ["KIT", "fun_value", "shakes"]

MAX_LETTERS = 26

Fun = Annotated[int, range(1, 101)]
Draws = Annotated[int, range(200_001)]  # plain Python must be able to confirm a hit in a few seconds


def fun_value(rng: Studio1) -> int:
    return math.floor(rng.random(100)) + 1


def shakes(rng: Studio1, count: int) -> str:
    """Return a digit for each letter, as speedrunners type them: 1 for no shift, 2 or 3 for one shift,
    and 4 for both.
    """
    return "".join(str(1 + 2 * _coin(rng) + _coin(rng)) for _ in range(count))


def _coin(rng: Studio1) -> int:
    return rng.draw() >> 31  # whether random(1) is at least a half


def _first_draw_of(rng: Studio1, seen: str, within: int) -> int:
    """Return the first position, up to `within`, at which the letters shake as in `seen`, or -1 if there is none."""
    size = 2 * len(seen)  # in draws, each of which gives one bit
    wanted = 0  # the bits that `seen` stands for
    latest = 0  # the bits of the last `size` draws
    for digit in seen:
        wanted = 4 * wanted + ord(digit) - ord("1")
    for drawn in range(1, within + size + 1):
        latest = (2 * latest + _coin(rng)) % 2**size
        if latest == wanted and drawn >= size:
            return drawn - size
    return -1


def letters(rng: Studio1, seen: str, within: Draws = 0) -> bool:
    """The letters from A on shake so, after at most `within` draws. Give a digit from 1 to 4 for each."""
    return _first_draw_of(rng, seen, within) >= 0


def _check_letters(settings: Settings, seen: str, within: int) -> None:
    if not re.fullmatch(f"[1-4]{{1,{MAX_LETTERS}}}", seen):
        raise RerollError(f"Give a digit from 1 to 4 for each of up to {MAX_LETTERS} letters, with no spaces.")


def _where_seen(rng: Studio1, seen: str, within: int) -> str | None:
    return f"the letters begin after {_first_draw_of(rng, seen, within)} draws" if within else None


def fun(rng: Studio1, low: Fun, high: Fun | None = None) -> bool:
    """The next draw gives this fun value, or one from `low` to `high`."""
    return low <= fun_value(rng) <= (high or low)


def _check_fun(settings: Settings, low: int, high: int | None) -> None:
    if high is not None and high < low:
        raise Impossible("`high` is below `low`")


def _after(world: Studio1, draws: Annotated[int, range(10**7)] = 0) -> dict[str, object]:
    world.skip(draws)
    return {"letters": shakes(world.copy(), MAX_LETTERS), "fun": fun_value(world)}


KIT = Kit(
    "undertale",
    "Undertale: the naming screen and the fun value",
    [Condition(letters, check=_check_letters, remark=_where_seen), Condition(fun, check=_check_fun)],
    engine={"1.001": "gms1-early", "1.0": "gms1-early", "1.001-linux": "gms1-early-linux", "1.08": "gms1"},
    show=_after,
    evidence="fun-manipulator and dust-manipulator, built and run, and not the game.",
    examples=("fun(66)", "letters(12341234)"),
)
