"""The exact distribution of a function's result. Paths that reach the same state go on from there as one.

This is dynamic programming over the function's own variables. Ten dice have 6**10 paths, but their running total has at
most 51 values at any point.

- `Walker` is the entry. It falls back on walking every path whole if the function cannot be merged.
- `_Walk` holds what is known of one function, and remembers the odds of its helpers.
- `Stepper` runs a rewritten function from one paused state, and gives the chance of each pause or result that follows.
- `_Flow` pushes chance through those states until all of it has reached results.

A *counter* is a variable that a loop only adds to, such as the pulls so far. It would make every round's state a new
one, so it is kept beside the state. A run is *carrying* if it starts with 0 for the counter and stands for all its
values.

Take this function:

    def outcome(rng):
        pulls = 1
        while rng.random() >= 0.1:
            pulls += 1
        return pulls

A *stop* is a statement before which the function may pause, here the loop's test among others. A *state* is a stop with
the values of its live variables, with 0 for the counter `pulls`. So the test has only one state. One carrying run for
each side of the comparison gives its *ends*: a chance of 0.9 to pause at the same state with the counter grown by 1,
and of 0.1 to pause before `return`. `_Flow` holds the chance of each value of the counter at each state, and applies
those ends again and again without running any more of the loop. Only `return pulls` needs the value, and is run once
for each.

The loop is endless, so it stops once what is still waiting is *faint* (see `paths`). That chance goes to `LEFT_OUT`.

Merging is only for speed. Wherever it is in doubt, there is a slower way that is still exact: a run does not pause,
`_NeedsCounter` repeats it for each value, or `_CannotMerge` walks the user's own function.
"""

import graphlib
import inspect
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

from reroll.errors import RerollError
from reroll.files.owners import is_users_file
from reroll.odds.ideal import loops
from reroll.odds.ideal.generator import Ideal
from reroll.odds.ideal.paths import (
    FAINT,
    LEFT_OUT,
    MAX_LEFT_OUT,
    RUN_WORK,
    TOO_MANY,
    Cut,
    Interruption,
    NeedsSampling,
    Paths,
)
from reroll.odds.ideal.resumable import UNBOUND, Resumable, resumable
from reroll.odds.ideal.states import Freezer, Unfreezable
from reroll.odds.ideal.surroundings import Surroundings
from reroll.progress import Watcher
from reroll.search.census import OutlivesARun
from reroll.sweep import SharedState

Chances = dict[Any, float]  # by result, or by how a run ended
State = tuple[Hashable, ...]  # the keys of the live variables
Counts = dict[int, float]  # the chance of being in one state, by the counter's value there

COPYING_COST = 3  # a run takes this many times as long if its state has lists or objects
TRIAL_STATES = 500  # this many of the states that wait at one stop show whether all of them can be afforded
ADDITIONS_A_DRAW = 6  # this many additions of chances take as long as a draw
FAINT_STATE_WORK = 4 * RUN_WORK  # the spare work that a faint state is charged, as for a few runs from it

# Reals that are multiples of 1/1024, and below 2**24, need 34 bits. A double adds very many of them with no rounding.
EXACT_DENOMINATOR = 1024
MAX_EXACT_SUMMAND = 2**24


class Walked(NamedTuple):
    chances: Chances
    left_out: float | None  # the chance of the paths that were cut, if any were
    is_merged: bool


class Walker:
    """Walks a function for one set of settings after another. What it learns of a state serves them all."""

    def __init__(self, convert: Callable[[object], Hashable], watcher: Watcher) -> None:
        self._convert, self._watcher = convert, watcher
        self._walk: _Walk | None = None

    def walk(self, function: Callable[..., object]) -> Walked:
        """The chance of each `convert(function(rng))`. It raises NeedsSampling if the paths cannot be walked."""
        keywords: dict[str, object] = {}
        if isinstance(function, partial) and not function.args and all(map(_is_simple, function.keywords.values())):
            keywords, function = function.keywords, function.func  # other settings belong to its surroundings
        if not (self._walk and self._walk.function is function):
            self._walk = _Walk(function, self._convert, self._watcher, may_merge=True)
        try:
            return self._walk.whole(keywords)
        except _CannotMerge:
            self._walk = _Walk(function, self._convert, self._watcher, may_merge=False)
            return self._walk.whole(keywords)
        except NeedsSampling:
            self._walk = None
            raise


class _CannotMerge(Interruption):
    """The rewritten function might not give what the user's does."""


class _NeedsCounter(Interruption):
    """This run must be made for each value of the counter."""


class _Walk:
    """The walk of one function, with the helpers that it calls.

    `whole` is the entry. A helper's paths are walked in the middle of its caller's run, so `_running` is a stack, and
    the user's own function is the one that is running when that has one item.
    """

    def __init__(
        self, function: Callable[..., object], convert: Callable[[object], Hashable], watcher: Watcher, may_merge: bool
    ) -> None:
        self.function, self._convert = function, convert
        self.paths, self.surroundings = Paths(watcher), Surroundings(function)
        self._rng = Ideal(self.paths, splits_reals=not self.surroundings.asks_for_types)
        self.freezer = Freezer(self.surroundings, [UNBOUND, loops.Pairs], self._rng)
        self._may_merge = may_merge and self.surroundings.is_known
        self.is_merged = False  # whether any paths have met
        # If the surroundings alone cannot show that only `rng` decides a run, this watches the runs.
        self._shared = None if self.surroundings.are_plain else SharedState(function)
        self._steppers: dict[FunctionType, Stepper | None] = {}
        # The results of `_results_of`, by a helper and its arguments.
        self._results: dict[Hashable, tuple[list[Any], list[float]] | None] = {}
        self._running: list[object] = []  # the function, and the helpers whose paths are being walked

    def whole(self, keywords: dict[str, object]) -> Walked:
        """Walk the function with these settings."""
        if self._shared and self._shared.has_hidden_state:
            raise OutlivesARun
        self.paths.renew_budget()
        function = self.function
        arguments: tuple[object, ...] = ()
        if isinstance(function, partial):
            keywords, arguments, function = function.keywords | keywords, function.args, function.func
        chances = self._chances(function, (*arguments, self._rng), keywords)
        if self._shared and self._shared.has_changed():
            raise OutlivesARun
        left_out = chances.pop(LEFT_OUT, None)
        if left_out and left_out > MAX_LEFT_OUT:
            raise NeedsSampling(TOO_MANY)
        return Walked(chances, left_out, self.is_merged)

    def _chances(self, function: Any, arguments: tuple[object, ...], keywords: dict[str, object]) -> Chances:
        """Return the chance of each result of a call: by merging states if it can pause, and otherwise path by path."""
        stepper = self._stepper_of(function) if self._may_merge and _is_users(function) else None
        self._running.append(function)
        try:
            if stepper and (start := stepper.start(arguments, keywords)):
                return _Flow(self, stepper).chances_from(start)
            call = partial(function, *arguments, **keywords)
            return self.paths.ends_of(lambda: self.finish(self.run(call)))
        finally:
            self._running.pop()

    def _stepper_of(self, function: FunctionType) -> "Stepper | None":
        if function not in self._steppers:
            stepper = None
            if rewritten := resumable(function):
                stepper = Stepper(self, inspect.signature(function, follow_wrapped=False), *rewritten)
            self._steppers[function] = stepper
        return self._steppers[function]

    def run(self, call: Callable[[], object]) -> object:
        """Make a call of the user's code, and watch for chance that is not from `rng`."""
        return self._shared.watch.run(call) if self._shared and len(self._running) == 1 else call()

    def finish(self, result: object) -> Hashable:
        """Check a run that has returned, and give its outcome or, for a helper, the key of its result."""
        if self.surroundings.have_changed():
            raise OutlivesARun
        return self._convert(result) if len(self._running) == 1 else self.freezer.freeze([result])

    def call(self, function: Any, /, *arguments: object, **keywords: object) -> object:
        """Call a helper from the rewritten code.

        If the helper can change nothing, its paths are walked once, and each call is then one choice among its results.
        So a `roll_3d6(rng)` costs its caller 16 paths, and not 216.
        """
        odds = self._odds_of_helper(function, arguments, keywords)
        if not odds:
            return function(*arguments, **keywords)
        results, chances = odds
        result = results[self.paths.choose(len(results), chances)]
        if result is LEFT_OUT:
            self.paths.interrupt(Cut())
        return self.freezer.thaw(result)[0]

    def _odds_of_helper(
        self, function: Any, arguments: tuple[object, ...], keywords: dict[str, object]
    ) -> tuple[list[Any], list[float]] | None:
        """Return `_results_of` this call, from the cache if possible, or None if its results may not stand for it."""
        if not _is_users(function) or function in self._running or self.surroundings.have_changed():
            return None
        try:
            key = self.freezer.freeze([function, *arguments, *keywords.values()]), *keywords
        except Unfreezable:
            return None
        if self.freezer.has_copies:  # it gets a list or an object, which it may change
            return None
        if key not in self._results:
            self._results[key] = self._results_of(function, arguments, keywords)
        return self._results[key]

    def _results_of(
        self, function: FunctionType, arguments: tuple[object, ...], keywords: dict[str, object]
    ) -> tuple[list[Any], list[float]] | None:
        """Return the keys of a helper's results and their chances, or None if it must be called in the ordinary way."""
        try:
            chances = self._chances(function, arguments, keywords)
        except Interruption as interruption:
            self.paths.interrupt(interruption)
        except RerollError:
            raise
        except Exception:  # its result cannot be kept, or it raises an error that its caller may catch
            return None
        self.is_merged |= len(chances) > 1
        return list(chances), list(chances.values())


def _is_simple(value: object) -> bool:
    """Whether a setting is one that the function cannot change."""
    return type(value) in (int, float, bool, str, type(None))


def _is_users(function: object) -> bool:
    return type(function) is FunctionType and is_users_file(function.__code__.co_filename)


class Pause(NamedTuple):
    """Where a run has paused. If the counter is an int, the state has 0 for it."""

    stop: int  # a key of `Stepper.stops`
    state: int  # an index into `Stepper.states`, which is quicker to look up than the state itself
    counter: int | None  # what the counter has grown by or, if the run knew its value, what it is


class Stepper:
    """Runs a resumable function from one pause to the next, and numbers the states that it meets.

    The rewritten code knows this object as `_odds`, and uses its members by name: `resumable` writes `unbound`,
    `locals`, `paths`, `is_carrying`, `pause` and `call`, and `lowering` writes `items`, `has_item`, `summand` and
    `in_order`.

    `ends` and `counted_ends` are filled by `_Flow`. They are kept here so that they serve later settings too.
    """

    unbound, locals = UNBOUND, locals
    items, has_item = staticmethod(loops.items_of), staticmethod(loops.has_item)

    def __init__(
        self, walk: _Walk, signature: inspect.Signature, resume: Callable[..., object], plan: Resumable
    ) -> None:
        self.paths, self.call, self.stops = walk.paths, walk.call, plan.stops
        self._walk, self._signature, self._resume, self._start = walk, signature, resume, plan.start
        self.is_carrying = False  # The current run stands for every value of the counter, and started with 0 for it.
        # By a state's number: the chance of what follows it, or None if that depends on the counter's value.
        self.ends: dict[int, Chances | None] = {}
        self.counted_ends: dict[tuple[int, int], Chances] = {}  # the same for those, by state and the counter's value
        self.states: list[State] = []  # by their numbers
        self._numbers: dict[tuple[int, State], int] = {}  # by stop and state

    def start(self, arguments: tuple[object, ...], keywords: dict[str, object]) -> Pause | None:
        """Return the state in which a call begins, or None if its arguments cannot be kept in one."""
        bound = self._signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        self.is_carrying = False
        return self.pause(self._start, bound.arguments)

    def ends_from(self, stop: int, state: State, is_carrying: bool) -> Chances:
        """Return the chance of each way to go on from a state: a Pause, a result in a 1-tuple, or LEFT_OUT."""
        walk, freezer, names = self._walk, self._walk.freezer, self.stops[stop].variables

        def fresh_call() -> Callable[[], object]:
            return partial(self._resume, self, stop, **dict(zip(names, freezer.thaw(state), strict=True)))

        def run() -> Hashable:
            end = walk.run(fresh_call() if has_copies else call)
            return end if type(end) is Pause else (walk.finish(end),)

        call = fresh_call()
        has_copies = freezer.has_copies  # If so, a run may change its values, and the next needs new ones.
        self.is_carrying = is_carrying
        return self.paths.ends_of(run, RUN_WORK * (COPYING_COST if has_copies else 1))

    def pause(self, number: int, variables: dict[str, object]) -> Pause | None:
        """Return the Pause for these variables at stop `number`.

        If they cannot be kept, return None, and the rewritten function then runs on without pausing. A carrying run
        must never reach a use of its false counter, so it raises `_NeedsCounter` where that could follow.
        """
        stop = self.stops[number]
        values = [variables.get(name, UNBOUND) for name in stop.variables]
        count = None
        if stop.counter_index is not None:
            if type(counter := values[stop.counter_index]) is int:
                count = counter
                values[stop.counter_index] = 0
            elif self.is_carrying:  # it has become a real, say, which is not the same whatever it started from
                self.paths.interrupt(_NeedsCounter())
        state = self._frozen(values, stop.unordered)
        if state is None:
            if self.is_carrying and stop.needs_counter:
                self.paths.interrupt(_NeedsCounter())
            return None
        state_number = self._numbers.setdefault((number, state), len(self.states))
        if state_number == len(self.states):
            self.states.append(state)
        return Pause(number, state_number, count)

    def _frozen(self, values: list[object], unordered: frozenset[int]) -> State | None:
        """Return the values as a state, or None if a run could not be started again from that."""
        if self._walk.surroundings.have_changed():
            return None
        try:
            return self._walk.freezer.freeze(values, unordered)
        except Unfreezable:
            return None

    def summand(self, value: object) -> object:
        """Pass on an item of a `sum` that has become a loop, unless adding it could be rounded.

        Python 3.12 rounds a `sum` of reals otherwise than `+=` does.
        """
        is_round = type(value) is float and abs(value) < MAX_EXACT_SUMMAND and (value * EXACT_DENOMINATOR).is_integer()
        if not (type(value) is int or type(value) is bool or is_round):
            self.paths.interrupt(_CannotMerge())
        return value

    @staticmethod
    def in_order(items: list[Any]) -> list[Any]:
        """Sort the items so far if they are ints, so that their orders merge into one state."""
        return sorted(items) if all(type(item) is int for item in items) else items


class _Flow:
    """Moves chance from state to state, until all of it has reached a result.

    The counter is no part of a state. A state has a chance for each of the counter's values, and one run serves them
    all, until a statement needs the value.
    """

    def __init__(self, walk: _Walk, stepper: Stepper) -> None:
        self._walk, self._stops, self._stepper = walk, stepper.stops, stepper
        self._waiting: dict[int, dict[int, Counts]] = defaultdict(dict)  # by stop and state
        self._ends, self._counted_ends = stepper.ends, stepper.counted_ends
        self._results: Chances = {}
        self._has_looked_for_cycles = False

    def chances_from(self, start: Pause) -> Chances:
        """Return the chance of each result. The earliest stop goes first, so that paths gather before they go on."""
        paths = self._walk.paths
        self._spread({start: 1.0}, counts={0: 1.0})
        while self._waiting:
            stop = min(self._waiting)
            batch, work_before = self._waiting.pop(stop), paths.work
            for done, (state, counts) in enumerate(batch.items()):
                if done == TRIAL_STATES:
                    work_for_the_rest = (paths.work - work_before) * (len(batch) - done) // done
                    paths.give_up_unless_affordable(work_for_the_rest)
                if counts := self._cut_faint(counts):
                    self._go_on(stop, state, counts)
        return self._results

    def _go_on(self, stop: int, state: int, counts: Counts) -> None:
        """Pass a state's chance on: for all values of the counter at once if possible, or else for each."""
        if state not in self._ends:
            self._ends[state] = self._ends_for_any_count(stop, state)
        if (ends := self._ends[state]) is not None:
            return self._spread(ends, counts)
        keys, index = self._stepper.states[state], self._stops[stop].counter_index
        assert index is not None
        for count, chance in counts.items():
            if (state, count) not in self._counted_ends:
                counted = (*keys[:index], count, *keys[index + 1 :])
                self._counted_ends[state, count] = self._stepper.ends_from(stop, counted, is_carrying=False)
            # This run knew the counter, so its pauses hold the whole value, which is a growth from 0.
            self._spread(self._counted_ends[state, count], {0: chance})
        return None

    def _ends_for_any_count(self, stop: int, state: int) -> Chances | None:
        """Return what follows a state whatever the counter's value, or None if that value matters."""
        keys, index = self._stepper.states[state], self._stops[stop].counter_index
        has_count = index is not None and type(keys[index]) is int
        if has_count and self._stops[stop].needs_counter:
            return None
        try:
            ends = self._stepper.ends_from(stop, keys, has_count)
        except _NeedsCounter:
            return None
        unchanged = Pause(stop, state, 0 if has_count else None)
        # A run that comes back unchanged, as in "roll again on a 1", only delays the others, so they share its chance.
        if unchanged in ends and len(ends) > 1:
            del ends[unchanged]
            self._walk.is_merged = True
            rest = sum(ends.values())
            return {end: chance / rest for end, chance in ends.items()}
        return ends

    def _spread(self, ends: Chances, counts: Counts) -> None:
        """Add the chance in `counts`, times that of each end, to the results or to the states that wait.

        With the counts {3: 0.2, 4: 0.1}, an end of chance 0.5 that grows the counter by 1 adds {4: 0.1, 5: 0.05} to its
        state. This is the walk's innermost loop, which is why a state that is not waiting yet has a case of its own.
        """
        total = sum(counts.values())
        for end, chance in ends.items():
            if type(end) is not Pause:
                result = end if end is LEFT_OUT else end[0]
                self._results[result] = self._results.get(result, 0.0) + total * chance
                continue
            stop, state, growth = end
            waiting = self._waiting[stop]
            if (there := waiting.get(state)) is None:
                if growth is None:  # There is no counter there, so all of the chance is kept under 0.
                    waiting[state] = {0: total * chance}
                else:
                    waiting[state] = {count + growth: part * chance for count, part in counts.items()}
                continue
            self._walk.is_merged = True
            if growth is None:
                there[0] = there.get(0, 0.0) + total * chance
            else:
                for count, part in counts.items():
                    there[count + growth] = there.get(count + growth, 0.0) + part * chance
        self._walk.paths.spend(len(ends) * (1 + len(counts) // ADDITIONS_A_DRAW))

    def _cut_faint(self, counts: Counts) -> Counts:
        """Return the counts to go on with. Faint ones may be moved to LEFT_OUT instead.

        A faint state may be the worst case of a loop that ends, and walking on from it keeps the answer exact. So
        nothing is cut while there is spare work. If the states have a cycle, though, the walk cannot end without a cut,
        and the spare work is given up at once.
        """
        paths = self._walk.paths
        if paths.spare_work > 0:
            if sum(counts.values()) >= FAINT:
                return counts
            if self._look_for_cycle():
                paths.spare_work = 0
            elif paths.try_to_spare(FAINT_STATE_WORK):
                return counts
        if min(counts.values()) >= FAINT:
            return counts
        kept = {count: chance for count, chance in counts.items() if chance >= FAINT}
        faint = sum(chance for chance in counts.values() if chance < FAINT)
        self._results[LEFT_OUT] = self._results.get(LEFT_OUT, 0.0) + faint
        return kept

    def _look_for_cycle(self) -> bool:
        """Return whether a state leads back to itself, so that some paths must be cut anyway.

        Later calls return False.
        """
        if self._has_looked_for_cycles:
            return False
        self._has_looked_for_cycles = True
        graph = {start: [end.state for end in ends or () if type(end) is Pause] for start, ends in self._ends.items()}
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError:
            return True
        return False
