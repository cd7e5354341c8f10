"""A rolls file tied to one engine: checked against its calls, and ready to replay.

`reader` turns the text into `Line`s without knowing the engine. `Binder.bind` turns each line into a step: a `Roll` or
a `Skip`. For `irandom(5) + 1 -> 3`, the roll has:

- `term`, the formula in a form that runs on a generator (see `building`);
- `reading`, the formula's analysis, which knows that it takes one draw and gives 1 to 6 (see `symbolic`);
- `allowed`, the results that fit what was typed, here only 3.

`_wrapped_as_machine_words` and `_allowed` decide what a typed result means, and `_check_possible` refuses one that the
call cannot give. A new way to write a result is parsed in `results`, and needs a change here only if its meaning
depends on the call.

A gap is a skip whose length is a range, as in `skip 0..3`. `skip ?` is the widest gap, and is called lost.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from reroll.engines import Engine
from reroll.errors import RerollError, shorten
from reroll.rolls.building import make_term
from reroll.rolls.habits import Habits, flat, habits_of
from reroll.rolls.languages import LANGUAGES
from reroll.rolls.reader import LOST, Document, Line, parse_call
from reroll.rolls.results import (
    UNSEEN,
    WHOLE_FROM,
    Allowed,
    Interval,
    Result,
    digits_interval,
    is_padded,
    without_padding,
)
from reroll.rolls.terms import Call, Term, call_in, choices_of, evaluate
from reroll.typography import plain

if TYPE_CHECKING:
    from reroll.rolls.symbolic import CallAnalysis


MAX_GAP_DRAWS = 100_000  # matching tries each length of a gap, for each state
PADDING_SAMPLE = 100  # this many of the first lines show whether a spreadsheet has padded the numbers


class Impossible(RerollError):
    """A result that its call can never give."""


@dataclass(frozen=True, eq=False)
class Roll:
    """One line's call, with the results that the line allows."""

    line: int
    written: str  # the formula as it was typed
    term: Term  # the formula to run
    reading: "CallAnalysis"  # what the formula says about its draws; all the lines with this formula share it
    allowed: Allowed | None  # None if no result was seen
    named: Term | None = None  # a shuffle of names as it was written; `term` then shuffles their indexes
    is_empty_row: bool = False  # the file has only an empty row here, which is read as a roll that was not seen

    @property
    def as_written(self) -> Term:
        return self.named or self.term

    def spelled(self, value: Any) -> Any:
        """A result of `term`, as the user would write it. For a shuffle of names, that turns indexes into names."""
        if self.named is None:
            return value
        names = flat(call_in(self.named).arguments)
        return [names[index] for index in value]

    def holds(self, rng: Engine) -> bool:
        """Make the call, and return whether its result is allowed."""
        value = self.term.value(rng)
        return self.allowed is None or self.allowed.admits(value)


@dataclass(frozen=True, eq=False)
class Skip:
    """From `least` to `most` draws that were not seen."""

    line: int
    least: int
    most: int

    @property
    def is_lost(self) -> bool:
        """Whether it is `skip ?`, which only `crack` can cross."""
        return (self.least, self.most) == LOST

    def holds(self, rng: Engine) -> bool:
        """Take the fewest draws, so that a skip can stand wherever a roll does."""
        rng.skip(self.least)
        return True


def is_gap(step: Roll | Skip) -> bool:
    """Whether it is a skip of an unknown length."""
    return isinstance(step, Skip) and step.least < step.most


@dataclass(frozen=True, eq=False)
class Rolls:
    """The steps of a file, in order. `label` names the file in messages. No method changes it."""

    label: str
    engine: type[Engine]
    steps: tuple[Roll | Skip, ...]

    @property
    def has_gaps(self) -> bool:
        return any(map(is_gap, self.steps))

    def keep(self, rng: Engine) -> bool:
        """Whether every line holds, where there are no gaps. It moves `rng` on. `matching` has the general case."""
        for step in self.steps:  # noqa: SIM110 (a plain loop traces faster)
            if not step.holds(rng):
                return False
        return True

    def with_gaps(self, gaps: range) -> "Rolls":
        """The same rolls, with unseen draws before each. The first roll gets none, nor does one after `skip ?`."""
        steps: list[Roll | Skip] = []
        is_first = True
        for step in self.steps:
            if isinstance(step, Roll) and not is_first:
                steps.append(Skip(step.line, gaps[0], gaps[-1]))
            if isinstance(step, Roll):
                is_first = False
            elif step.is_lost:
                is_first = True
            steps.append(step)
        return Rolls(self.label, self.engine, tuple(steps))

    @property
    def has_reseeding(self) -> bool:
        return any(map(self.reseeds, self.steps))

    def with_unseen_at(self, empty_rows: Collection[int]) -> "Rolls":
        """The same rolls, with an unseen one at each of these lines. It has the call of the roll above it."""
        steps: list[Roll | Skip] = []
        for step in self.steps:
            steps.append(step)
            while isinstance(last := steps[-1], Roll) and last.line + 1 in empty_rows:
                steps.append(replace(last, line=last.line + 1, allowed=None, is_empty_row=True))
        return Rolls(self.label, self.engine, tuple(steps))

    def repeats(self, at: int) -> bool:
        """Whether the step at this index is a roll, and says the same as the one before it, so may be a line typed
        twice.
        """
        before, step = self.steps[at - 1], self.steps[at]
        if not (at and isinstance(before, Roll) and isinstance(step, Roll)):
            return False
        return (before.written, before.allowed) == (step.written, step.allowed)

    def lost_places(self) -> list[int]:
        """The indexes in `steps` of each `skip ?`."""
        return [at for at, step in enumerate(self.steps) if isinstance(step, Skip) and step.is_lost]

    def part(self, start: int, stop: int | None = None) -> "Rolls":
        return Rolls(self.label, self.engine, self.steps[start:stop])

    def rolls(self) -> list[Roll]:
        return [step for step in self.steps if isinstance(step, Roll)]

    def written_calls(self) -> set[str]:
        return {roll.written for roll in self.rolls()}

    def reseeds(self, step: Roll | Skip) -> bool:
        """Whether the step seeds the generator, after which its state no longer follows from the earlier draws."""
        return isinstance(step, Roll) and call_in(step.term).name in self.engine.seeding_calls + self.engine.clock_calls


def reads_clock(term: Term, engine: type[Engine]) -> bool:
    """Whether the call seeds from the clock, as `randomize()` does."""
    call = call_in(term)
    return call.name in engine.clock_calls and not call.arguments


def bind_formula(text: str, engine: type[Engine]) -> Term:
    """The term for a formula with no result, such as `irandom(5) + 1`. It raises RerollError for a faulty one."""
    line = parse_call(text, LANGUAGES[engine.language].has_lua_syntax)
    assert line.formula
    return make_term(line.formula, engine)


@dataclass
class _FormulaFacts:
    """What has been found out about one formula."""

    reading: "CallAnalysis"
    sample: object  # a result that it gave
    habits: Habits
    allowed: dict[str, Allowed] = field(default_factory=dict)  # by the repr of each result, which tells 3.0 from 3.00
    of_indexes: "CallAnalysis | None" = None  # for a shuffle of names: the same shuffle of their indexes


class Binder:
    """Binds lines to an engine. It analyses each different formula once."""

    def __init__(self, engine: type[Engine]) -> None:
        self.engine = engine
        self._formulas: dict[str, _FormulaFacts] = {}

    def _facts_of(self, line: Line) -> _FormulaFacts:
        from reroll.rolls.symbolic import CallAnalysis  # `reroll roll` starts sooner without the compiler

        if line.written not in self._formulas:
            term = bind_formula(line.written, self.engine)  # parsed again, by this language's rules
            rng = self.engine()
            rng.seed(1)
            sample = None if reads_clock(term, self.engine) else evaluate(term, rng)
            self._formulas[line.written] = _FormulaFacts(CallAnalysis(term, self.engine), sample, habits_of(term, rng))
        return self._formulas[line.written]

    def roll(self, line: Line) -> Roll:
        """Bind one line. Raise `Impossible` if its call cannot give its result."""
        facts = self._facts_of(line)
        reading = facts.reading
        if line.result is None or line.result == UNSEEN:
            return Roll(line.number, line.written, reading.term, reading, None)
        key = repr(line.result)
        if key not in facts.allowed:
            allowed = _allowed(_wrapped_as_machine_words(line.result, reading), reading.term, facts.habits.picks)
            _check_possible(line, facts, allowed)
            facts.allowed[key] = allowed
        roll = Roll(line.number, line.written, reading.term, reading, facts.allowed[key])
        return self._as_shuffle_of_indexes(roll, facts) if facts.habits.shuffles else roll

    def _as_shuffle_of_indexes(self, roll: Roll, facts: _FormulaFacts) -> Roll:
        """Turn a shuffle of different names into one of their indexes, since the solvers work on numbers.

        A shuffle of ["a", "b", "c"] that gave c, a, b becomes one of [0, 1, 2] that gave 2, 0, 1. The roll is returned
        as it is if a name is there twice, since its index is then not known, or if the items are all numbers already.
        """
        from reroll.rolls.symbolic import CallAnalysis

        assert isinstance(roll.term, Call) and roll.allowed
        names = flat(roll.term.arguments)
        orders = roll.allowed.values
        has_names = any(isinstance(name, str) for name in names) and len(set(names)) == len(names)
        if not has_names or len(roll.term.arguments) > 1:
            return roll
        if any(Counter(order) != Counter(names) for order in orders):  # an alternative that is no order of the names
            return roll
        if facts.of_indexes is None:
            facts.of_indexes = CallAnalysis(Call(roll.term.name, (tuple(range(len(names))),)), self.engine)
        allowed = replace(roll.allowed, values=tuple(tuple(map(names.index, order)) for order in orders))
        return Roll(roll.line, roll.written, facts.of_indexes.term, facts.of_indexes, allowed, roll.term)

    def sample(self, call: Line) -> object:
        """A result that the call can give."""
        return self._facts_of(call).sample

    def can_give(self, call: Line, result: Result) -> bool:
        try:
            self.roll(call._replace(result=result))
        except Impossible:
            return False
        return True

    def bind(self, document: Document, typos: int = 0) -> Rolls:
        """Bind every line. Up to `typos` lines may have impossible results, and then allow nothing."""
        steps: list[Roll | Skip] = []
        for line in _unpadded(document.lines):
            with document.at(line.number):
                least, most = line.draws
                if line.draws != LOST and most - least > MAX_GAP_DRAWS:
                    raise RerollError(f"A gap may vary by at most {MAX_GAP_DRAWS:,} draws. For more, write `skip ?`.")
                try:
                    steps.append(self.roll(line) if line.formula else Skip(line.number, least, most))
                except Impossible:
                    if typos <= 0:
                        raise
                    typos -= 1
                    steps.append(replace(self.roll(line._replace(result=None)), allowed=Allowed((), (), False)))
        return Rolls(document.label, self.engine, tuple(steps))


def _unpadded(lines: list[Line]) -> list[Line]:
    """The lines without the zeros that only fill up a spreadsheet's format, which are no digits that were seen."""
    if not is_padded(number for line in lines[:PADDING_SAMPLE] if line.result for number in line.result.numbers):
        return lines
    return [
        line._replace(result=replace(line.result, numbers=tuple(map(without_padding, line.result.numbers))))
        if line.result
        else line
        for line in lines
    ]


def _wrapped_as_machine_words(result: Result, reading: "CallAnalysis") -> Result:
    """Wrap the result's numbers into the call's range, if the call gives a whole machine word.

    A debugger or a log may show a word signed or unsigned. So for a call that gives 0 to 2**32 - 1, a typed -1 means
    4294967295. A range of 8 or 16 bits counts as a word only for a call with no arguments: -1 for `irandom(255)` is
    a mistake, and is left to be refused.
    """
    least, greatest = reading.bounds or (0, 0)
    size = greatest - least + 1
    has_no_arguments = isinstance(reading.term, Call) and not reading.term.arguments
    has_size_of_word = size in (2**32, 2**64) or (has_no_arguments and size in (2**8, 2**16))
    if not has_size_of_word or not isinstance(size, int):
        return result
    least_signed = -size // 2
    if least not in (0, least_signed):
        return result

    def wrapped(number: Decimal) -> Decimal:
        fits_a_word = number == int(number) and least_signed <= number < size
        if not fits_a_word or least <= number <= greatest:
            return number
        return Decimal((int(number) - least) % size + least)

    return replace(result, numbers=tuple(map(wrapped, result.numbers)))


def _allowed(result: Result, term: Term, picks: bool) -> Allowed:
    """What a typed result means for this call. `picks` says that the call returns one of its arguments.

    A name gets the call's own spelling, so `sword` matches `choose("Sword", "Axe")`. A number becomes the interval of
    values that could be shown with its digits (see `digits_interval`).
    """
    given = flat(choices_of(term) or call_in(term).arguments)
    spellings = {plain(item).casefold(): item for item in given if isinstance(item, str)}

    def spelled(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(spelled, value))
        if not isinstance(value, str) or value in given:  # an exact match wins, if two names differ only in case
            return value
        return spellings.get(plain(value).casefold(), value)

    choices = given if picks or choices_of(term) else ()

    def interval_of(number: Decimal) -> Interval:
        # A call that picks one of its arguments gives it whole: choose(0.5, 1, 1.5) -> 1 is not a rounded 0.5.
        if float(number) in choices and abs(number) < WHOLE_FROM:
            return float(number), float(number)
        return digits_interval(number)

    intervals = (*map(interval_of, result.numbers), *result.intervals)
    as_text = [str(number) for number in result.numbers if str(number) in spellings]  # for choose("1", "2") -> 1
    return Allowed(intervals, (*map(spelled, result.values), *as_text), result.is_negated)


def _check_possible(line: Line, facts: _FormulaFacts, allowed: Allowed) -> None:
    """Raise `Impossible` if the line's call can give no allowed result. In doubt, it lets the line pass."""
    reading, sample, is_shuffle = facts.reading, facts.sample, facts.habits.shuffles
    if isinstance(sample, list):
        orders = [value for value in allowed.values if isinstance(value, tuple)]
        is_possible = allowed.is_negated or any(not is_shuffle or Counter(order) == Counter(sample) for order in orders)
        extent = "a list of the same items" if is_shuffle else "a list"
    elif sample is None and call_in(reading.term).name in reading.engine.seeding_calls:
        is_possible, extent = False, "nothing"
    else:
        is_possible, extent = reading.can_give(allowed), reading.extent
    if not is_possible:
        raise Impossible(
            f"{shorten(line.written)} can never give this result"
            + (f": it gives {extent}." if extent else ".")
            + " Check the result, and the game's formula around the call."
        )
