"""A number for each state that a generator reaches, and a generator that is only such a number.

The number is a *place*, and that generator is a *cursor*. A search makes the same call at the same place once for each
state of the game. So each result is remembered with the place after it, and a repeated call is one look-up. Nothing is
copied, however large the engine's state is.

A large state is stored only at *landmarks*. A place between them is a landmark and a number of draws from it.
Places are numbered as they are met, so the next draw's place need not be this one plus 1. Equal places mean equal
states. But a large state may get several places, by way of different landmarks, which only costs time.

A search uses one cursor throughout: it sets `at_place`, calls the game, and must then `settle` the cursor before it
sets `at_place` again. Otherwise a cursor that has turned real would ignore the new place.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from reroll.engines import Engine, state
from reroll.engines.analysis.structure import congruential_step
from reroll.errors import RerollError

SMALL_WORDS = 8  # a state of no more words is kept at every place, and a larger one only at landmarks
LANDMARK_DRAWS = 64  # More would save memory, but each real generator would take longer to make.

# The longest skip that is made draw by draw. A longer one is left to the engine's own `skip`.
NEAR_DRAWS = 16  # for a congruential engine, whose jump is cheap
FAR_DRAWS = 2048  # for another that can rewind
RETRACED_DRAWS = 100_000  # for one that cannot, since the draws that were walked are its only way back

PLACE_BYTES, WORD_BYTES, RESULT_BYTES = 220, 44, 150  # as measured on CPython 3.11

_ATOMS = (int, float, str, bool, type(None))  # nothing can change one, so it can be handed out again
_ABSENT = object()  # an argument that was not given
Snapshot = tuple[object, ...]  # the values of a generator's fields
_Results = dict[object, dict[int | None, tuple[object, int]]]  # by arguments and place: a result and the place after it

if TYPE_CHECKING:

    class Cursor(Engine):
        """The type of a cursor. Its real class is made for each engine, by `Places`."""

        at_place: int | None


class Places:
    """The places of one engine, and the results of its calls at them. `sample` is any generator of that engine."""

    def __init__(self, sample: Engine) -> None:
        self.engine = type(sample)
        self._names = (*dict(state.fields(self.engine)), *sample.extras)
        self._lists = [name for name in self._names if isinstance(getattr(sample, name), list)]
        self._constants = {name: value for name, value in vars(sample).items() if name not in self._names}
        self._words = len(state.word_bits(self.engine))
        self._stride = 1 if self._words <= SMALL_WORDS else LANDMARK_DRAWS
        self._numbers: dict[Snapshot, int] = {}  # the place of each landmark
        self._landmarks: list[Snapshot] = []  # for each place: a state, and the draws from there to the place
        self._offsets: list[int] = []
        self._draws: list[tuple[int, int] | None] = []  # for each place: the next draw, and the place after it
        # The place that was drawn to last, and a real generator there. A run of new draws then needs no new generator.
        self._walker: tuple[int, Engine] = (-1, sample)
        self._before: dict[int, int | None] = {}  # the place a draw earlier, or None where two places lead to one
        self._tables: list[_Results] = []  # one for each method
        self._results = 0  # in all of those
        self._can_rewind = _can_rewind(sample)
        self._walked_draws = FAR_DRAWS if self._can_rewind else RETRACED_DRAWS
        if self._can_rewind and congruential_step(self.engine):
            self._walked_draws = NEAR_DRAWS
        self._cursor_class = self._make_cursor_class()

    @property
    def bytes(self) -> int:
        """About how much memory it holds."""
        snapshots = len(self._numbers) * self._words * WORD_BYTES
        return (len(self._draws) + len(self._before)) * PLACE_BYTES + snapshots + self._results * RESULT_BYTES

    def close(self) -> None:
        """Free the tables now. The cursor's class refers to them, and other modules' caches may keep a class."""
        for table in (self._numbers, self._landmarks, self._offsets, self._draws, self._before):
            table.clear()
        for results in self._tables:
            results.clear()

    def of(self, rng: Engine) -> int:
        """The place of a real generator."""
        values = [getattr(rng, name) for name in self._names]
        snapshot = tuple([tuple(value) if type(value) is list else value for value in values])
        if (place := self._numbers.get(snapshot)) is None:
            place = self._numbers[snapshot] = self._add(snapshot, 0)
        return place

    def generator(self, place: int) -> Engine:
        """A real generator at the place."""
        rng = object.__new__(self.engine)
        vars(rng).update(self._constants)
        vars(rng).update(zip(self._names, self._landmarks[place], strict=True))
        for name in self._lists:
            setattr(rng, name, list(getattr(rng, name)))
        for _ in range(self._offsets[place]):
            rng.draw()
        return rng

    def cursor(self) -> Cursor:
        """A generator of the engine whose whole state is its attribute `at_place`.

        If its fields are touched it turns into a real generator, and `at_place` is None until `settle` turns it back.
        """
        rng: Cursor = object.__new__(self._cursor_class)
        rng.at_place = 0
        return rng

    def settle(self, rng: Cursor) -> int:
        """Return the cursor's place. If it has turned into a real generator, turn it back."""
        place = rng.at_place
        if place is None:
            place = self.of(rng)
            vars(rng).clear()
            rng.__class__, rng.at_place = self._cursor_class, place
        return place

    def moved(self, place: int, draws: int) -> int | None:
        """Return the place that is `draws` draws on, or back if that is negative.

        An engine that cannot rewind goes back only the way that it came, and gives None if that is not known.
        """
        if draws < 0 and not self._can_rewind:
            earlier: int | None = place
            for _ in range(-draws):
                earlier = None if earlier is None else self._before.get(earlier)
            return earlier
        rng = self.cursor()
        rng.at_place = place
        rng.skip(draws)
        return self.settle(rng)

    def _add(self, landmark: Snapshot, offset: int) -> int:
        self._landmarks.append(landmark)
        self._offsets.append(offset)
        self._draws.append(None)
        return len(self._draws) - 1

    def _step(self, place: int) -> tuple[int, int]:
        """Make the draw at a place for the first time. Remember it and the place after it, and return both."""
        rng = self._walker[1] if self._walker[0] == place else self.generator(place)
        draw, offset = rng.draw(), self._offsets[place] + 1
        after = self.of(rng) if offset == self._stride else self._add(self._landmarks[place], offset)
        if not self._can_rewind:
            self._before[after] = None if after in self._before else place
        self._walker = after, rng
        found = self._draws[place] = draw, after
        return found

    def _turn_real(self, rng: Any) -> None:
        """Make a cursor a real generator at its place, by giving it that one's class and fields."""
        if rng.at_place is not None:
            fields = vars(self.generator(rng.at_place))
            rng.__class__ = self.engine
            vars(rng).update(fields, at_place=None)

    def _make_cursor_class(self) -> type[Cursor]:
        """Subclass the engine so that its calls are remembered, and all else first turns the cursor real."""
        engine, known, step = self.engine, self._draws, self._step

        def draw(rng: Cursor) -> int:
            if (place := rng.at_place) is None:
                return engine.draw(rng)
            result, rng.at_place = known[place] or step(place)
            return result

        def skip(rng: Cursor, draws: int) -> None:
            if (place := rng.at_place) is None or not 0 <= draws <= self._walked_draws:
                self._turn_real(rng)
                return engine.skip(rng, draws)
            for _ in range(draws):
                place = (known[place] or step(place))[1]
            rng.at_place = place
            return None

        members: dict[str, object] = {name: self._field(name) for name in (*self._names, *self._constants)}
        calls = {*engine.calls(), "seed"}
        for name in (*(name for name in dir(engine) if not name.startswith("_")), "__eq__", "__repr__"):
            if inspect.isfunction(method := inspect.getattr_static(engine, name)) and name != "copy":
                members[name] = self._remembering(method) if name in calls else self._on_real(method)
        members |= {"draw": draw, "skip": self._remembering(skip), "packed": self._field("packed")}
        cursor_class: type[Any] = subclass(engine, members)
        return cursor_class

    def _field(self, name: str) -> property:
        def read(rng: Cursor) -> object:
            self._turn_real(rng)
            return getattr(rng, name)

        def write(rng: Cursor, value: object) -> None:
            self._turn_real(rng)
            setattr(rng, name, value)

        return property(read, write)

    def _on_real(self, method: Callable[..., object]) -> Callable[..., object]:
        """Wrap a method so that each cursor among its arguments is turned real first."""

        def call(*arguments: object, **named: object) -> object:
            for rng in arguments:
                if isinstance(rng, self._cursor_class):
                    self._turn_real(rng)
            return method(*arguments, **named)

        return call

    def _remembering(self, method: Callable[..., object]) -> Callable[..., object]:
        """Wrap a call so that its result and the next place are looked up by its arguments and its place."""
        tables: _Results = {}
        self._tables.append(tables)

        # This is the innermost loop of a search, so the commonest arguments get the shortest way.
        def call(
            rng: Cursor, first: object = _ABSENT, second: object = _ABSENT, /, *rest: object, **named: object
        ) -> object:
            if type(first) is int and second is _ABSENT and not named:
                key: object = first
            elif named:
                return method(rng, *_given(first, second, *rest), **named)
            else:  # 6 and 6.0 are equal, but a call may treat them differently
                key = (first, second, type(first), type(second), rest and (*rest, *map(type, rest)))
            try:
                result, rng.at_place = tables[key][rng.at_place]
                return result
            except (KeyError, TypeError):  # The call is new, or has an argument such as a list that cannot be a key.
                pass
            return first_time(rng, key, _given(first, second, *rest))

        def first_time(rng: Cursor, key: object, arguments: list[object]) -> object:
            place = rng.at_place  # before the call moves it
            result = method(rng, *arguments)
            if place is not None and type(result) in _ATOMS and all(type(each) in _ATOMS for each in arguments):
                tables.setdefault(key, {})[place] = result, self.settle(rng)
                self._results += 1
            return result

        return call


def _given(*arguments: object) -> list[object]:
    return [each for each in arguments if each is not _ABSENT]


def _can_rewind(sample: Engine) -> bool:
    try:
        sample.copy().skip(-1)
    except RerollError:
        return False
    return True


def subclass(engine: type[Engine], members: Mapping[str, object]) -> type:
    """A subclass that keeps the engine's name and range of draws.

    `Engine.__init_subclass__` would reset those on seeing a new `draw`, so the members are set after it has run.
    """
    made = type(engine.__name__, (engine,), {"__module__": engine.__module__})
    for name, member in {"name": engine.name, "title": engine.title, **members}.items():
        setattr(made, name, member)
    return made
