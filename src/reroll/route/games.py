"""The rules that a route is found in: from a Python file, or from a goal and actions of fixed lengths."""

import inspect
import math
import numbers
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from reroll import files, rolls
from reroll.engines import Engine
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.route.places import Places
from reroll.sweep import Filter, FilterLike, Source, filter_of, open_source

MAX_ACTIONS = 10_000  # Each is tried in every state, and an endless iterable must be refused.
MAX_ACTION_DRAWS = 10**12  # It limits frames too. After `far.MAX_STEPS` such actions, a position still fits in 63 bits.
_NAMES = ("ACTIONS", "START", "act", "goal")


@dataclass(frozen=True)
class Game:
    """A game's rules. Its own state, called `game`, is any hashable value, and is `start` at first."""

    actions: Sequence[Any]
    start: Hashable
    act: Callable[..., Any]  # of (rng, game, action): the frames and the next game, or None
    goal: Callable[..., object]  # of (rng, game): whether the goal holds


class Length(NamedTuple):
    draws: int
    frames: int


@dataclass(frozen=True)
class FixedGame(Game):
    """Each action has one length, and the goal is a filter."""

    lengths: Mapping[str, Length]
    keep: Filter
    wanted: rolls.Rolls | None  # if the goal is a rolls file


def open_game(
    given: Game | FilterLike,
    actions: Mapping[str, tuple[int, int]] | None,
    engine: type[Engine],
    note: Callable[[str], None],
) -> Game:
    """Return the checked rules: of a `Game`, of a Python file, or of a goal with these fixed actions."""
    if actions:
        if isinstance(given, Game) or _defines_actions(given):
            raise RerollError(f"This game has its own ACTIONS, so it takes no {option('action')}.")
        return _fixed(open_source(given), actions, engine, note)
    if isinstance(given, Game):
        return _checked(given, "The game")
    if isinstance(given, str | Path):
        data = files.read_limited(given)
        is_python = str(given).lower().endswith(".py") or re.search(rb"^def act\(", data, re.MULTILINE)
        module = files.run_module(files.decode_source(data, given), given) if is_python else None
        if module and (hasattr(module, "act") or not hasattr(module, "keep")):
            if missing := [name for name in _NAMES if not hasattr(module, name)]:
                raise RerollError(
                    f"{files.label(given)} has no `{missing[0]}`. A game needs ACTIONS, START, "
                    "`act(rng, game, action)` and `goal(rng, game)`."
                )
            return _checked(Game(*(getattr(module, name) for name in _NAMES)), files.label(given))
    raise RerollError(
        f"Say what the player can do, with {option('action')}: a name, its draws and its frames, as in jump=7/40."
    )


def _defines_actions(given: FilterLike) -> bool:
    if not isinstance(given, str | Path) or not Path(given).is_file():  # a pipe can be read only once
        return False
    defined = re.findall(rb"^def (act|keep)\(", files.read_limited(given), re.MULTILINE)
    return defined == [b"act"]


def _checked(game: Game, label: str) -> Game:
    """Return the game with its actions as a tuple, or raise an error that begins with `label`."""
    actions = game.actions
    if isinstance(actions, str | bytes) or not hasattr(actions, "__iter__"):
        raise RerollError(f'{label}: ACTIONS must list the actions, as in ("wait", "jump"). For one, write ("wait",).')
    listed = list(islice(actions, MAX_ACTIONS + 1))
    if not 0 < len(listed) <= MAX_ACTIONS:
        raise RerollError(f"{label}: ACTIONS must have from 1 to {MAX_ACTIONS:,} actions.")
    if isinstance(actions, set | frozenset):  # whose order, which settles ties, would differ from run to run
        listed.sort(key=repr)
    for name, function, parameters in (("act", game.act, "rng, game, action"), ("goal", game.goal, "rng, game")):
        try:
            inspect.signature(function).bind(*parameters.split())
            if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
                raise TypeError
        except (TypeError, ValueError):
            raise RerollError(f"{label}: write `def {name}({parameters})`, as a function that returns.") from None
    check_hashable(game.start, f"{label}: START")
    return Game(tuple(listed), game.start, game.act, game.goal)


def _fixed(
    source: Source, actions: Mapping[str, tuple[int, int]], engine: type[Engine], note: Callable[[str], None]
) -> FixedGame:
    lengths = {name: _length(name, length) for name, length in actions.items()}
    keep = filter_of(source, False, engine, None, None, note)
    if keep.looks_at_seed:
        raise RerollError("The goal looks at its seed, which a route does not keep. Write `def keep(rng)`.")
    wanted = None if source.functions else rolls.load(source.text, source.label, [engine])[0][0]
    if wanted and all(roll.allowed is None for roll in wanted.rolls()):
        raise RerollError(f'{source.label} wants no result. Add one, as in "irandom(255) -> 0".')

    def act(rng: Engine, game: None, action: str) -> tuple[int, None]:
        draws, frames = lengths[action]
        rng.skip(draws)
        return frames, None

    return FixedGame(tuple(lengths), None, act, lambda rng, game: keep.run(rng, None), lengths, keep, wanted)


def _length(name: str, given: Any) -> Length:
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    if not (is_pair and all(type(each) is int and 0 <= each <= MAX_ACTION_DRAWS for each in given)):
        raise RerollError(f"The draws and frames of {shorten(str(name))} must be whole numbers from 0 to 10^12.")
    return Length(*given)


def check_hashable(game: object, subject: str) -> None:
    try:
        hash(game)
    except TypeError as error:
        raise RerollError(
            f"{subject} is {shorten(repr(game))}, which is not hashable ({error}). Use a tuple for a list, a frozenset "
            "for a set, and a NamedTuple or a frozen dataclass for a dict."
        ) from None


def checked_outcome(outcome: object, action: object) -> tuple[float, Hashable]:
    """Check what `act` returned, which is not None, and return it as the frames and the next game."""
    subject = f"For the action {shorten(repr(action))}, `act`"
    if not (isinstance(outcome, tuple | list) and len(outcome) == 2):
        raise RerollError(
            f"{subject} returned {shorten(repr(outcome))}. Return the frames and the next game, as in "
            "`return 8, game`, or None if the action is impossible."
        )
    frames, game = outcome
    if isinstance(frames, bool) or not isinstance(frames, numbers.Real) or not 0 <= float(frames) < math.inf:
        raise RerollError(
            f"{subject} returned {shorten(repr(frames))} for the frames. Return a number from 0 up, and then the game."
        )
    check_hashable(game, f"{subject} returned a game that")
    return int(frames) if isinstance(frames, numbers.Integral) else float(frames), game


def outcome_of(game: Game, rng: Engine, state: Hashable, action: object) -> tuple[float, Hashable] | None:
    outcome = game.act(rng, state, action)
    return None if outcome is None else checked_outcome(outcome, action)


class Unrepeatable(RerollError):
    def __str__(self) -> str:
        return (
            "The game gave two results for the same state and action. `act` and `goal` may depend only on their "
            "arguments: take all chance from `rng`, and return a new `game` in place of changing it or a global."
        )


def check_repeatable(game: Game, places: Places, place: int, state: Hashable) -> None:
    """Do each action on a cursor and again on a real generator, and raise Unrepeatable if they differ."""
    cursor = places.cursor()
    for action in game.actions:
        cursor.at_place = place
        first = outcome_of(game, cursor, state, action)
        places.settle(cursor)
        if not _are_alike(first, outcome_of(game, places.generator(place), state, action)):
            raise Unrepeatable


def _are_alike(first: tuple[float, Hashable] | None, second: tuple[float, Hashable] | None) -> bool:
    if first is None or second is None:
        return first is second
    is_compared_by_identity = inspect.getattr_static(first[1], "__eq__") is object.__eq__
    return first[0] == second[0] and (is_compared_by_identity or first[1] == second[1])
