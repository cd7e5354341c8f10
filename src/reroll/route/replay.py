"""Playing a route on a real generator. That checks it, and gives the rolls that the player should see.

A search runs on remembered results (see `places`), and gives only the actions' indices and the frames. `replayed` plays
them again, and makes the `Route` with its legs. A `Recorder` sees the calls by changing its generator's class to a
subclass whose methods are wrapped. Only the outermost call is noted, so `irandom(5)` shows, and the `draw()` inside it
is only counted.
"""

import inspect
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from reroll.engines import Engine
from reroll.rolls import Roll, bind_formula
from reroll.rolls.terms import Operation, Term
from reroll.route.answer import Leg, Route, Shown
from reroll.route.games import FixedGame, Game, Unrepeatable, outcome_of
from reroll.route.limits import Found
from reroll.route.places import subclass

MAX_SINGLE_LEGS = 200  # in a longer route of fixed actions, a run of equal steps is one leg
MAX_LEGS = 5000  # of a Python game; each has a state, which may be large
MAX_FIXED_ROLLS, MAX_ROLLS = 6, 100  # that are shown for a leg


class Recorder:
    """Notes the calls that a game makes on `rng`, a copy of `start`, and counts its draws."""

    def __init__(self, start: Engine) -> None:
        self._engine, self.rng, self.draws = type(start), start.copy(), 0
        self._rolls: list[Shown] = []
        self._is_in_call = False
        methods = {name: inspect.getattr_static(self._engine, name) for name in (*self._engine.calls(), "seed", "skip")}
        members = {name: self._noting(name, method) for name, method in methods.items() if inspect.isfunction(method)}
        # Python passes the generator only to a plain function. The bound `self._equal` would get just `other`.
        members["__eq__"] = lambda rng, other: self._equal(rng, other)
        self._class: type[Engine] = subclass(self._engine, members)
        self.rng.__class__ = self._class

    def take(self) -> list[Shown]:
        """Return the calls since the last time, and forget them."""
        rolls, self._rolls = self._rolls, []
        return rolls

    def _equal(self, rng: Engine, other: object) -> bool:
        """Compare two generators as if neither were recorded. Only generators of the same class are equal."""
        pair: list[object] = [each.copy() if isinstance(each, self._class) else each for each in (rng, other)]
        for each in pair:
            if isinstance(each, self._class):
                each.__class__ = self._engine
        return pair[0] == pair[1]

    def _noting(self, name: str, method: Callable[..., object]) -> Callable[..., object]:
        """Wrap a method so that it counts the draws and notes the outermost calls of `self.rng`.

        `skip` is counted by its argument, and is never noted. `draw` counts as one, wherever it is called from. A call
        other than `skip` is noted unless it is inside another, up to MAX_ROLLS between two calls of `take`.
        """

        def call(rng: Engine, *arguments: Any, **named: Any) -> object:
            is_subject = rng is self.rng  # It may instead be a copy, with which the game looks ahead.
            if name == "skip":
                rng.__class__ = self._engine  # Only the engine's own class is known to have a jump.
                try:
                    method(rng, *arguments, **named)
                finally:
                    rng.__class__ = self._class
                if is_subject:
                    self.draws += sum((*arguments, *named.values()))  # its one argument, however that is passed
                return None
            if is_subject and name == "draw":
                self.draws += 1
            if self._is_in_call or not is_subject:
                return method(rng, *arguments, **named)
            spelled = ", ".join([*map(repr, arguments), *(f"{key}={value!r}" for key, value in named.items())])
            self._is_in_call = True
            try:
                result = method(rng, *arguments, **named)
            finally:
                self._is_in_call = False
            if len(self._rolls) < MAX_ROLLS:
                self._rolls.append(Shown(f"{name}({spelled})", list(result) if isinstance(result, list) else result))
            return result

        return call


def replayed(game: Game, found: Found, starts: Sequence[Engine], show: str | None) -> Route:
    """Return the route as it goes from the first start at which it succeeds with no slip.

    A *slip* is a press that comes some draws early or late. A search offers only routes that have such a start. So if
    there is none, the game is not repeatable.
    """
    for start in starts:
        route = (
            _replay_fixed_game(game, found, start, show)
            if isinstance(game, FixedGame)
            else _replay_python_game(game, found, start)
        )
        if route:
            return route
    raise Unrepeatable


def _replay_python_game(game: Game, found: Found, start: Engine) -> Route | None:
    """Play the route from one start, or return None if it fails there."""
    recorder, state, legs = Recorder(start), game.start, list[Leg]()
    steps = [game.actions[index] for index in found.actions]
    frames: float = 0
    for action in steps:
        if (outcome := outcome_of(game, recorder.rng, state, action)) is None:
            return None
        frames, state = frames + outcome[0], outcome[1]  # the action's frames, and the game's next state
        rolls = recorder.take()
        if len(legs) < MAX_LEGS:
            legs.append(Leg(action, 1, frames, recorder.draws, recorder.rng.save(), rolls))
    draws, end = recorder.draws, recorder.rng.save()
    # An action's frames may depend on its rolls, and so on the start. Those of a fixed game cannot, and need no check.
    if frames > found.frames or not game.goal(recorder.rng, state):
        return None
    return Route(found.frames, steps, found.chance, draws, end, start.save(), legs, recorder.take())


def _replay_fixed_game(game: FixedGame, found: Found, start: Engine, show: str | None) -> Route | None:
    """Play the route from one start, or return None if the goal does not hold after it."""
    steps = [game.actions[index] for index in found.actions]
    if len(steps) <= MAX_SINGLE_LEGS:
        runs = [(action, 1) for action in steps]
    else:
        runs = [(action, sum(1 for _ in run)) for action, run in groupby(steps)]
    rng, frames, draws, legs = start.copy(), 0, 0, []
    shown = _shown_call(game, show, type(start))
    for action, times in runs:
        length = game.lengths[action]
        rolls = _rolls_in(rng, length.draws * times, *shown, is_chosen=show is not None) if shown else []
        rng.skip(length.draws * times)
        frames += length.frames * times
        draws += length.draws * times
        legs.append(Leg(action, times, frames, draws, rng.save(), rolls))
    recorder = Recorder(rng)
    if not game.goal(recorder.rng, None):
        return None
    goal_rolls = recorder.take() if game.wanted is None else _wanted_rolls(game, rng)
    return Route(found.frames, steps, found.chance, draws, rng.save(), start.save(), legs, goal_rolls)


def _shown_call(game: FixedGame, show: str | None, engine: type[Engine]) -> tuple[str, Term] | None:
    """Return the formula whose results are shown for each leg, as its text and its term, or None if there is none.

    Fixed actions only skip draws, and make no calls that could be shown. So this picks a formula: `show` if the user
    gave it, else `draw()` if the goal is a function, and else the goal's first roll that is not a seeding.
    """
    if show is not None:
        return show, bind_formula(show, engine)
    if game.wanted is None:
        return "draw()", bind_formula("draw()", engine)
    rolls = [roll for roll in game.wanted.rolls() if not game.wanted.reseeds(roll)]
    # `written` is the roll's text, and `as_written` is the term that gives results as the user spells them.
    return (rolls[0].written, rolls[0].as_written) if rolls else None


def _rolls_in(start: Engine, draws: int, call: str, term: Term, is_chosen: bool) -> list[Shown]:
    """Return the first results of repeating a formula, as far as they lie within `draws` draws.

    A test such as `random(100) < 0.5` is nearly always false, so no slip would show in it. The results of its calls are
    given in its place, unless the user has chosen to see that formula.
    """
    recorder, rolls = Recorder(start), list[Shown]()
    while len(rolls) < MAX_FIXED_ROLLS:
        result = term.value(recorder.rng)
        if recorder.draws > draws:
            break
        calls = recorder.take()
        is_a_test = isinstance(term, Operation) and isinstance(result, bool)
        rolls += calls if is_a_test and calls and not is_chosen else [Shown(call, result)]
    return rolls


def _wanted_rolls(game: FixedGame, start: Engine) -> list[Shown]:
    """The results of the goal's lines, up to its first gap."""
    assert game.wanted
    rng, rolls = start.copy(), []
    for step in game.wanted.steps[:MAX_ROLLS]:
        if isinstance(step, Roll):
            rolls.append(Shown(step.written, step.as_written.value(rng)))
        elif step.least < step.most:
            break
        else:
            rng.skip(step.least)
    return rolls
